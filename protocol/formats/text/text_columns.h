#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/expr.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/staging.h"

namespace eindb {

/// Appends a text of under 64 KiB, after its length.
void pack_text(std::string& packed, std::string_view text);
/// Removes the first of the texts.
std::string_view unpack_text(std::string_view& packed);

/// Columns of short texts, put aside until the last has come, since any may decide a dtype, a unit
/// or a width. They are kept in groups of a few MiB, in memory or a spill, and within a group by
/// column. So reading one column reads little else, however many there are.
class TextColumns {
public:
    explicit TextColumns(std::size_t width);

    void add(std::size_t column, std::string_view text);

    void for_each(std::size_t column, const std::function<void(std::string_view)>& visit) const;

    using Put = std::function<void(std::byte* element, std::string_view text)>;
    /// A tensor with one element for each text of the column, which `put` makes.
    Expr convert(std::size_t column, DType dtype, const Shape& shape, Stager& stager,
                 const Put& put) const;

private:
    void close_group();

    BufferPool pool_;
    /// Each starts with the offsets of its columns, and of its end.
    std::vector<HeldBuffer> groups_;
    std::vector<std::string> open_group_;
    std::size_t open_bytes_ = 0;
};

}  // namespace eindb
