#include "core/inspect/element_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/number_text.h"
#include "core/base/strings.h"
#include "core/base/time.h"

namespace eindb {
namespace {

constexpr int most_decimals = 8;

/// A finite float as "whole.fraction", or "whole.fraction e exponent".
struct Digits {
    std::string whole;
    std::string fraction;
    int exponent = 0;
};

Digits split_digits(const std::string& text) {
    const std::size_t e = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), e);
    Digits digits{text.substr(0, point), point < e ? text.substr(point + 1, e - point - 1) : "",
                  e < text.size() ? std::stoi(text.substr(e + 1)) : 0};
    digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
    return digits;
}

/// The fewest digits that identify `value`, but no more than `most_decimals` after the point.
Digits float_digits(const Scalar& value, bool scientific) {
    const Digits shortest = split_digits(shortest_scientific(value));
    const int decimals =
        static_cast<int>(shortest.fraction.size()) - (scientific ? 0 : shortest.exponent);
    if (scientific) {
        return decimals <= most_decimals
                   ? shortest
                   : split_digits(fmt::format("{:.{}e}", value.real(), most_decimals));
    }
    return split_digits(
        fmt::format("{:.{}f}", value.real(), std::clamp(decimals, 0, most_decimals)));
}

bool needs_scientific(const std::vector<Scalar>& values) {
    double least = std::numeric_limits<double>::infinity();
    double most = 0;
    for (const Scalar& value : values) {
        const double size = std::abs(value.real());
        if (size == 0 || !std::isfinite(size)) continue;
        least = std::min(least, size);
        most = std::max(most, size);
    }
    const DType dtype = values[0].dtype();
    const double too_large = is_half(dtype) ? 1e3 : dtype == DType::float32 ? 1e6 : 1e8;
    const auto in_dtype = [&](double number) {
        return Scalar::floating(number).cast(dtype).real();
    };
    return most >= too_large ||
           (most > 0 && (least < in_dtype(1e-4) || in_dtype(most / least) > 1e3));
}

/// Every finite value gets as many places after the point, so that padding on the left aligns them.
std::vector<std::string> aligned_floats(const std::vector<Scalar>& values, bool with_sign) {
    const bool scientific = needs_scientific(values);
    const auto sign = [&](const Scalar& value) {
        return with_sign && (std::isnan(value.real()) || !std::signbit(value.real())) ? "+" : "";
    };
    std::vector<Digits> all(values.size());
    std::size_t decimals = 0;
    std::size_t exponent_digits = 2;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i].real())) continue;
        all[i] = float_digits(values[i], scientific);
        decimals = std::max(decimals, all[i].fraction.size());
        if (std::abs(all[i].exponent) >= 100) exponent_digits = 3;
    }

    std::vector<std::string> texts;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double value = values[i].real();
        std::string& text = texts.emplace_back(sign(values[i]));
        if (!std::isfinite(value)) {
            text += std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
        } else if (scientific) {
            // Where a neighbour needs more digits, they are the value's own rather than zeros.
            const Digits digits = all[i].fraction.size() == decimals
                                      ? all[i]
                                      : split_digits(fmt::format("{:.{}e}", value, decimals));
            text += fmt::format("{}.{:0<{}}e{:+0{}}", digits.whole, digits.fraction, decimals,
                                digits.exponent, exponent_digits + 1);
        } else {
            text += fmt::format("{}.{:<{}}", all[i].whole, all[i].fraction, decimals);
        }
    }
    return texts;
}

std::vector<std::string> padded_left(std::vector<std::string> texts, std::size_t width = 0) {
    for (const std::string& text : texts) width = std::max(width, text.size());
    for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
    return texts;
}

std::vector<std::string> aligned_complex(const std::vector<Scalar>& values) {
    std::vector<Scalar> reals;
    std::vector<Scalar> imaginaries;
    for (const Scalar& value : values) {
        reals.push_back(Scalar::floating(value.real()).cast(real_dtype(value.dtype())));
        imaginaries.push_back(Scalar::floating(value.imag()).cast(real_dtype(value.dtype())));
    }
    std::vector<std::string> texts = padded_left(aligned_floats(reals, false));
    std::vector<std::string> tails = padded_left(aligned_floats(imaginaries, true));
    for (std::size_t i = 0; i < texts.size(); ++i)
        texts[i] += tails[i].insert(tails[i].find_last_not_of(' ') + 1, "j");
    return texts;
}

}  // namespace

std::string listed_text(const Scalar& element) {
    const DType dtype = element.dtype();
    if (is_timedelta(dtype) && element.to_int64() != not_a_time) {
        return std::to_string(element.to_int64());
    }
    return is_numeric(dtype) ? to_string(element) : quoted_string(to_string(element));
}

std::vector<std::string> aligned_texts(const std::vector<Scalar>& elements) {
    if (elements.empty()) return {};
    const DType dtype = elements[0].dtype();
    if (is_complex(dtype)) return aligned_complex(elements);
    if (is_float(dtype)) return padded_left(aligned_floats(elements, false));
    std::vector<std::string> texts;
    texts.reserve(elements.size());
    for (const Scalar& element : elements) texts.push_back(listed_text(element));
    if (is_string(dtype)) return texts;
    return padded_left(std::move(texts),
                       dtype == DType::boolean ? std::string_view("False").size() : 0);
}

}  // namespace eindb
