#include "core/inspect/picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "core/base/error.h"
#include "core/inspect/batches.h"
#include "core/inspect/shrink.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

using Color = std::array<std::uint8_t, 4>;

constexpr Color nan_color{255, 0, 255, 255};
constexpr Color positive_infinity_color{255, 0, 0, 255};
constexpr Color negative_infinity_color{0, 255, 255, 255};
constexpr Color unfilled_color{255, 255, 255, 255};

/// From dark violet through teal to yellow. It brightens steadily, and meets none of those above.
std::array<Color, 256> heat_colors() {
    constexpr std::array<std::array<int, 3>, 6> stops{{{60, 10, 90},
                                                       {65, 70, 135},
                                                       {40, 120, 140},
                                                       {35, 165, 130},
                                                       {120, 205, 80},
                                                       {250, 230, 40}}};
    constexpr int span = 255 / (stops.size() - 1);
    std::array<Color, 256> colors{};
    for (int level = 0; level < 256; ++level) {
        const int stop = std::min<int>(level / span, stops.size() - 2);
        for (std::size_t channel = 0; channel < 3; ++channel) {
            const int rise = stops[stop + 1][channel] - stops[stop][channel];
            colors[level][channel] = static_cast<std::uint8_t>(stops[stop][channel] +
                                                               rise * (level - stop * span) / span);
        }
    }
    return colors;
}

/// Maps values to the levels 0 to 255.
class Scale {
public:
    Scale(std::span<const double> values, const ImageOptions& options, bool is_bytes,
          bool skips_zeros) {
        for (const double value : values) {
            has_non_finite_ |= !std::isfinite(value);
            if (!std::isfinite(value) || (skips_zeros && value == 0)) continue;
            low_ = std::min(low_, value);
            high_ = std::max(high_, value);
        }
        low_ = options.vmin.value_or(is_bytes ? 0 : low_);
        high_ = options.vmax.value_or(is_bytes ? 255 : high_);
    }

    bool has_non_finite() const { return has_non_finite_; }

    std::uint8_t level(double value) const {
        if (value <= low_) return 0;
        if (value >= high_) return 255;
        // Halving keeps the widest ranges from overflowing.
        const double scale = std::isfinite(high_ - low_) ? 1 : 0.5;
        return static_cast<std::uint8_t>(
            std::lround(255 * ((value * scale - low_ * scale) / (high_ * scale - low_ * scale))));
    }

private:
    double low_ = std::numeric_limits<double>::infinity();
    double high_ = -std::numeric_limits<double>::infinity();
    bool has_non_finite_ = false;
};

std::optional<Color> non_finite_color(std::span<const double> channels) {
    for (const double value : channels) {
        if (std::isnan(value)) return nan_color;
        if (std::isinf(value)) return value > 0 ? positive_infinity_color : negative_infinity_color;
    }
    return std::nullopt;
}

Expr channels_last(const Expr& x) {
    const auto is_channels = [](Index extent) { return extent == 1 || extent == 3 || extent == 4; };
    if (try_element_count(x.shape()) != 0) {
        if (x.rank() == 2) return expand_dims(x, {2});
        if (x.rank() == 3 && is_channels(x.shape()[2])) return x;
        if (x.rank() == 3 && is_channels(x.shape()[0])) return move_axis(x, 0, 2);
    }
    fail(ErrorCode::shape_mismatch,
         "a picture needs the shape [h, w], or [h, w, c] or [c, h, w] with c of 1, 3 or 4, and not "
         "empty; but the shape is {}",
         to_string(x.shape()));
}

void check_image_options(const ImageOptions& options) {
    constexpr Index longest_side = 65'536;
    if (std::min(options.width, options.height) < 1 ||
        std::max(options.width, options.height) > longest_side) {
        fail(ErrorCode::bad_request, "width and height must be from 1 to {}, but are {} and {}",
             longest_side, options.width, options.height);
    }
    if (!std::isfinite(options.vmin.value_or(0)) || !std::isfinite(options.vmax.value_or(0)) ||
        (options.vmin && options.vmax && *options.vmin > *options.vmax)) {
        fail(ErrorCode::bad_request, "vmin and vmax must be finite, and vmin no more than vmax");
    }
}

}  // namespace

Array draw_picture(const Expr& x, const ImageOptions& options) {
    check_image_options(options);
    const Expr image = channels_last(real_values(x));
    const bool is_bytes = x.dtype() == DType::uint8;
    const bool is_heat_map = x.rank() == 2 && !is_bytes;
    Index rows = ceil_div(image.shape()[0], options.height);
    Index columns = ceil_div(image.shape()[1], options.width);
    // A photograph keeps its proportions; a long table keeps its columns.
    if (x.rank() == 3) rows = columns = std::max(rows, columns);

    const Array shrunk = shrink(plan(image), rows, columns);
    const std::span values(shrunk.data<double>(), shrunk.size());
    const bool is_pattern = is_heat_map && x.is_sparse();
    const Scale scale(values, options, is_bytes, is_pattern);
    const std::size_t channels = shrunk.shape()[2];
    const Index depth =
        channels == 1 && (is_heat_map || scale.has_non_finite()) ? 3 : shrunk.shape()[2];

    static const std::array<Color, 256> heat = heat_colors();
    const auto color_of = [&](std::span<const double> pixel) -> Color {
        if (const auto special = non_finite_color(pixel)) return *special;
        if (is_pattern && pixel[0] == 0) return unfilled_color;
        if (is_heat_map) return heat[scale.level(pixel[0])];
        Color color{};
        for (Index i = 0; i < depth; ++i) color[i] = scale.level(pixel[channels == 1 ? 0 : i]);
        return color;
    };
    Array pixels = Array::allocate(DType::uint8, {shrunk.shape()[0], shrunk.shape()[1], depth});
    auto* out = pixels.mutable_data<std::uint8_t>();
    for (std::size_t i = 0; i < values.size(); i += channels) {
        out = std::copy_n(color_of(values.subspan(i, channels)).begin(), depth, out);
    }
    return pixels;
}

}  // namespace eindb
