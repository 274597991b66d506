#pragma once

#include <algorithm>
#include <charconv>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/number_text.h"
#include "core/graph/expr.h"
#include "core/tensor/traverse.h"
#include "protocol/formats/base/bytes.h"

namespace eindb {

/// Consecutive elements of a dense tensor, or entries of a sparse one.
struct Items {
    Index first = 0;  ///< How many came before.
    Entries entries;  ///< For a dense tensor, only the values.

    Index count() const { return entries.count(); }
    const std::byte* value(Index i) const {
        return entries.values.data() + i * item_size(entries.values.dtype());
    }
};

/// Prints a tensor's items in order, a batch at a time and in parallel.
class TextEncoder final : public ByteStream {
public:
    /// Prints items at `out`, which it advances, and returns how many. Fewer than all ends the
    /// text. It is called from several threads at once.
    using Print = std::function<Index(char*& out, const Items& items)>;

    TextEncoder(const TensorPtr& tensor, std::size_t max_item_length, Print print);

    Chunks next() override;

    /// If the text ended early, the item that was not printed.
    const std::optional<Items>& refused() const { return refused_; }

private:
    std::optional<Items> take_items(Index limit);

    std::optional<RowMajorReader> elements_;
    std::unique_ptr<EntryCursor> entries_;
    std::size_t max_item_length_;
    Print print_;
    std::optional<Entries> batch_;
    Index batch_used_ = 0;
    Index taken_ = 0;
    std::optional<Items> refused_;
};

inline char* put(char* out, std::string_view text) {
    return std::copy(text.begin(), text.end(), out);
}

inline char* put_index(char* out, Index index) {
    return std::to_chars(out, out + max_number_length, index).ptr;
}

/// Prints one component of an element, spelling the non-finite as "nan", "inf" and "-inf".
class PlainNumber {
public:
    explicit PlainNumber(DType dtype) : dtype_(real_dtype(dtype)), print_(number_printer(dtype)) {}

    char* operator()(char* out, const std::byte* component) const {
        char* end = print_(out, component);
        return end != nullptr ? end : put_non_finite(out, component);
    }

private:
    char* put_non_finite(char* out, const std::byte* component) const;

    DType dtype_;
    NumberPrinter print_;
};

/// Room for any one time.
inline constexpr std::size_t max_time_length = 64;

/// Prints a datetime as ISO 8601 and a timedelta as its count, or either as "NaT".
char* put_time(char* out, const std::byte* element, DType dtype);

/// Visits the strings in row-major order, for as long as `visit` returns true.
void for_each_string(const DensePtr& strings, const std::function<bool(std::string_view)>& visit);

/// Throws `type_error` for times and strings, which `format` cannot hold.
void check_holds_numbers(std::string_view format, DType dtype);

/// `x` with rank 2: a vector is one column. Throws `shape_mismatch`, naming `format`.
Expr as_matrix(const Expr& x, std::string_view format);

}  // namespace eindb
