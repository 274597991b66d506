"""An array's dtype, shape and layout, and when they are known without asking the server.

xarray reduces groups one by one, so a climatology is a thousand steps of only a few kinds.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eindb._dtypes import item_size

# A larger array stays lazy, since all that is wanted of it may be a slice or a sum.
SMALL_BYTES = 16 << 20
MOST_DIMENSIONS = 32

_REDUCTIONS = ("max", "mean", "median", "min", "prod", "std", "sum", "var")
# For each, how many of its first arguments may be arrays. The facts about their results follow
# from those about the arrays, whatever their values.
_STEADY = {
    **dict.fromkeys(["all", "any", "full_like", "isnan", "logical_not"], 1),
    **dict.fromkeys([*_REDUCTIONS, *(f"nan{name}" for name in _REDUCTIONS)], 1),
    "where": 3,
}


@dataclass(frozen=True)
class Facts:
    dtype: str
    shape: tuple[int, ...]
    layout: str

    @property
    def is_small(self) -> bool:
        return math.prod(self.shape) * item_size(self.dtype) <= SMALL_BYTES


def kind_of_call(parts: Sequence[object]) -> Hashable | None:
    """What calls whose results have equal facts share, if that can be told.

    `parts` spell the call, with the facts about each array in its place.
    """
    if not all(isinstance(x, str) or (isinstance(x, Facts) and x.layout == "dense") for x in parts):
        return None
    name = str(parts[0]).removeprefix("np.").removesuffix("(")
    arrays = [place for place, part in enumerate(parts) if isinstance(part, Facts)]
    if not arrays or arrays[-1] >= 2 * _STEADY.get(name, 0):
        return None
    # Any other string may name an axis, which the facts do not tell.
    strings = [place for place, part in enumerate(parts) if str(part).startswith('"')]
    return tuple(parts) if all(parts[place - 1] == "dtype=" for place in strings) else None


def facts_of_index(facts: Facts, key: Any) -> Facts | None:
    """For basic subscripts, or slices beside one vector of indices. None leaves it to the server,
    which also words the errors.
    """
    subscripts = list(key) if isinstance(key, tuple) else [key]
    others = [place for place, each in enumerate(subscripts) if not _is_basic(each)]
    if facts.layout != "dense" or len(others) > 1:
        return None
    try:
        stand_in = np.broadcast_to(False, facts.shape)
        if others:
            shape = _shape_of_selection(stand_in, subscripts, others[0])
        else:
            shape = stand_in[tuple(subscripts)].shape
    except (IndexError, ValueError):
        return None
    return None if shape is None or len(shape) > MOST_DIMENSIONS else replace(facts, shape=shape)


def _is_integer(value: object) -> bool:
    if isinstance(value, np.generic):
        return value.dtype.kind in "iu"
    return type(value) is int and abs(value) < 2**63


def _is_basic(subscript: object) -> bool:
    if isinstance(subscript, slice):
        bounds = (subscript.start, subscript.stop, subscript.step)
        return all(bound is None or _is_integer(bound) for bound in bounds)
    return subscript is None or subscript is Ellipsis or _is_integer(subscript)


def _shape_of_selection(stand_in: Any, subscripts: list[Any], place: int) -> tuple[int, ...] | None:
    indices = subscripts[place]
    is_vector = type(indices) is np.ndarray and indices.ndim == 1 and indices.dtype.kind in "iu"
    if not is_vector or not indices.size or any(map(_is_integer, subscripts)):
        return None
    whole, nothing = (
        stand_in[(*subscripts[:place], each, *subscripts[place + 1 :])].shape
        for each in (slice(None), slice(0))
    )
    axis = next((axis for axis, extent in enumerate(whole) if extent != nothing[axis]), None)
    if axis is None or not -whole[axis] <= int(indices.min()) <= int(indices.max()) < whole[axis]:
        return None
    return (*whole[:axis], len(indices), *whole[axis + 1 :])
