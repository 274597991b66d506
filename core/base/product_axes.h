#pragma once

#include <cstddef>
#include <utility>

namespace eindb {

/// How the axes of one product pair up: [batch, left, inner] times [batch, inner, right] gives
/// [batch, left, right]. Each member counts axes, and may be 0.
struct ProductAxes {
    std::size_t batch = 0;
    std::size_t left = 0;
    std::size_t inner = 0;
    std::size_t right = 0;
};

/// The four groups of axes of a product, as extents or as ranges.
template <class List>
struct ProductParts {
    List batch;
    List left;
    List inner;
    List right;

    static ProductParts of_operands(const List& a, const List& b, const ProductAxes& axes) {
        return {part(a, 0, axes.batch), part(a, axes.batch, axes.left),
                part(b, axes.batch, axes.inner), part(b, axes.batch + axes.inner, axes.right)};
    }
    static ProductParts of_result(const List& result, List inner, const ProductAxes& axes) {
        return {part(result, 0, axes.batch), part(result, axes.batch, axes.left), std::move(inner),
                part(result, axes.batch + axes.left, axes.right)};
    }

    List a() const { return joined(left, inner); }
    List b() const { return joined(inner, right); }
    List result() const { return joined(left, right); }

private:
    static List part(const List& list, std::size_t first, std::size_t count) {
        return List(list.data() + first, list.data() + first + count);
    }
    List joined(const List& second, const List& third) const {
        List list = batch;
        list.insert(list.end(), second.begin(), second.end());
        list.insert(list.end(), third.begin(), third.end());
        return list;
    }
};

}  // namespace eindb
