#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "core/tensor/tensor.h"

namespace eindb {

/// The kinds of value met in a text that names no dtype.
struct ValueKinds {
    bool boolean = false;
    bool integer = false;
    bool negative = false;
    bool above_int64 = false;
    bool real = false;

    ValueKinds& operator|=(const ValueKinds& other);
    /// Whether no integer dtype holds them all.
    bool need_floats() const { return real || (negative && above_int64); }
    /// The first of bool, int64, uint64 and float64 that holds them all; float64 if there are none.
    DType dtype() const;
};

/// Turns numbers in text into elements, rounding once. A value that the dtype cannot hold throws a
/// `Misread`. For a complex dtype, each number is one component.
class ValueBuffer {
public:
    /// Without a dtype, the elements are int64 (or the bits of uint64) until one needs float64.
    ValueBuffer(std::optional<DType> dtype, std::size_t expected_count);

    /// Adds the number at `text`, and returns its end; or returns null if there is none. It takes
    /// all that `strtod` takes in decimal: "+1", "-.5", "1E+03", "nan", "-Infinity".
    const char* parse(const char* text, const char* end);
    /// Adds `text` if all of it is a number. Faults are placed at the `origin` of the text.
    bool parse_respelled(std::string_view text, const char* origin);
    /// Adds a value that `word` stands for.
    void add(double value, std::string_view word);
    void add(bool value);
    /// Takes back the last number.
    void undo() { next_ -= width_; }

    /// The numbers added.
    std::size_t count() const { return (next_ - buffer_.get()) / width_; }
    const ValueKinds& kinds() const { return kinds_; }
    /// The elements, flat.
    Array elements() const;

    /// Copies them out, and starts again with none.
    void move_to(std::byte* out) {
        std::memcpy(out, buffer_.get(), next_ - buffer_.get());
        next_ = buffer_.get();
    }

    /// Without a dtype, makes the elements float64.
    void widen();

private:
    template <class T>
    void push(T element) {
        if (next_ == limit_) [[unlikely]]
            grow();
        std::memcpy(next_, &element, sizeof element);
        next_ += sizeof element;
    }
    void grow();

    template <class T>
    const char* parse_float(const char* text, const char* end);
    const char* parse_other(const char* text, const char* end);
    void add_integer(bool negative, std::uint64_t magnitude, std::string_view word);
    void add_whole(double value, std::string_view word);
    [[noreturn]] void refuse(std::string_view word) const;

    bool infers_;
    DType dtype_;
    DType component_;
    std::size_t width_;
    ValueKinds kinds_;
    Buffer buffer_;
    std::byte* next_ = nullptr;
    std::byte* limit_ = nullptr;
};

/// Parses the digits at `text`, up to 19 of them so that they cannot overflow. Returns their end.
inline const char* parse_digits(const char* text, const char* end, std::uint64_t& value) {
    constexpr std::ptrdiff_t most = 19;
    if (end - text > most) end = text + most;
    for (value = 0; text != end && *text >= '0' && *text <= '9'; ++text) {
        value = value * 10 + static_cast<std::uint64_t>(*text - '0');
    }
    return text;
}

/// Entries from flat `values`, and from `coordinates` that are listed one entry after another.
Entries to_entries(const std::vector<Index>& coordinates, std::size_t rank, const Array& values);

}  // namespace eindb
