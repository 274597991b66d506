"""Searching, sorting and sets."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from eindb._array import Array
from eindb._tensor import Tensor
from eindb.array_api._calls import Operand, call, call_for_several


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def argmax(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The first position of the largest element."""
    return call("argmax", x, axis, keepdims=keepdims)


def argmin(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The first position of the smallest element."""
    return call("argmin", x, axis, keepdims=keepdims)


def nonzero(x: Tensor, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero."""
    return tuple(call_for_several("nonzero", x))


def where(condition: Tensor, x1: Operand, x2: Operand, /) -> Any:
    """`x1` where the condition holds, and `x2` elsewhere."""
    if isinstance(x1, np.ndarray) and x1.dtype == object:  # As `astype` gives them to xarray.
        return np.where(np.asarray(condition), x1, x2)
    return call("where", condition, x1, x2)


def searchsorted(
    x1: Tensor,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Tensor | None = None,
) -> Array:
    """Where each element of `x2` belongs in the sorted vector `x1`."""
    return call("searchsorted", x1, x2, side, sorter)


def sort(x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A sorted copy. Equal elements always keep their order."""
    if not descending:
        return call("sort", x, axis)
    return call("flip", call("sort", call("flip", x, axis), axis), axis)


def argsort(
    x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Array:
    """The indices that sort each row. Equal elements always keep their order."""
    if not descending:
        return call("argsort", x, axis)
    from_the_end = call("flip", call("argsort", call("flip", x, axis), axis), axis)
    return call("subtract", from_the_end.shape[axis] - 1, from_the_end)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False, **options: Any) -> Array:
    """Whether each element of `x1` is among those of `x2`."""
    return call("isin", x1, x2, invert=invert, **options)


def unique_all(x: Tensor, /) -> UniqueAllResult:
    """The distinct values in order, where each is first, how to rebuild `x`, and their counts."""
    return UniqueAllResult(*call_for_several("unique_all", x))


def unique_counts(x: Tensor, /) -> UniqueCountsResult:
    """The distinct values in order, and how often each occurs."""
    return UniqueCountsResult(*call_for_several("unique_counts", x))


def unique_inverse(x: Tensor, /) -> UniqueInverseResult:
    """The distinct values in order, and for each element its position among them."""
    return UniqueInverseResult(*call_for_several("unique_inverse", x))


def unique_values(x: Tensor, /) -> Array:
    """The distinct values in order. Each NaN is distinct."""
    return call("unique_values", x)
