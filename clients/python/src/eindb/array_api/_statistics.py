"""Reductions and scans. `options` are NumPy's further keywords, which xarray passes."""

from __future__ import annotations

from typing import Any

from eindb._array import Array
from eindb._tensor import Tensor
from eindb.array_api._calls import Axes, DType, call


def all(x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, **options: Any) -> Array:
    """Whether no element is zero."""
    return call("all", x, axis, keepdims=keepdims, **options)


def any(x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, **options: Any) -> Array:
    """Whether some element is not zero."""
    return call("any", x, axis, keepdims=keepdims, **options)


def count_nonzero(
    x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, **options: Any
) -> Array:
    """How many elements are not zero."""
    return call("count_nonzero", x, axis, keepdims=keepdims, **options)


def max(x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, **options: Any) -> Array:
    """The largest element; NaN if there is one."""
    return call("max", x, axis, keepdims=keepdims, **options)


def min(x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, **options: Any) -> Array:
    """The smallest element; NaN if there is one."""
    return call("min", x, axis, keepdims=keepdims, **options)


def mean(
    x: Tensor, /, *, axis: Axes | None = None, keepdims: bool = False, **options: Any
) -> Array:
    """The arithmetic mean."""
    return call("mean", x, axis, keepdims=keepdims, **options)


def sum(
    x: Tensor,
    /,
    *,
    axis: Axes | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    **options: Any,
) -> Array:
    """The sum; integers give 64 bits."""
    return call("sum", x, axis, dtype=dtype, keepdims=keepdims, **options)


def prod(
    x: Tensor,
    /,
    *,
    axis: Axes | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    **options: Any,
) -> Array:
    """The product; integers give 64 bits."""
    return call("prod", x, axis, dtype=dtype, keepdims=keepdims, **options)


def var(
    x: Tensor,
    /,
    *,
    axis: Axes | None = None,
    correction: float = 0.0,
    keepdims: bool = False,
    **options: Any,
) -> Array:
    """The variance, dividing by the count less `correction`."""
    return call("var", x, axis, keepdims=keepdims, **{"ddof": correction, **options})


def std(
    x: Tensor,
    /,
    *,
    axis: Axes | None = None,
    correction: float = 0.0,
    keepdims: bool = False,
    **options: Any,
) -> Array:
    """The square root of the variance."""
    return call("std", x, axis, keepdims=keepdims, **{"ddof": correction, **options})


def cumulative_sum(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """Running sums along an axis."""
    return call("cumulative_sum", x, axis=axis, dtype=dtype, include_initial=include_initial)


def cumulative_prod(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """Running products along an axis."""
    return call("cumulative_prod", x, axis=axis, dtype=dtype, include_initial=include_initial)


def diff(
    x: Tensor,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Array:
    """The differences between neighbours along an axis, taken n times."""
    return call("diff", x, n, axis, prepend, append)
