"""Reads array-like objects without losing their masks, as `np.asarray` would.

Under a mask lies a fill value, such as a NetCDF variable's 9.97e36, which would pass for data.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eindb._libraries import is_dask

_SCALARS = (int, float, complex, str, bytes, date, timedelta, type(None), np.generic)


def unmasked_array(source: Any, dtype: Any = None) -> NDArray[Any]:
    """Refuses a masked array, and anything else in which an element is masked."""
    if isinstance(source, np.ma.MaskedArray):
        raise TypeError("a tensor has no mask; fill the array first, as in a.filled(np.nan)")
    return np.asarray(_unmasked(source), dtype)


def _unmasked(source: Any) -> Any:
    if isinstance(source, list | tuple | deque):
        kinds = set(map(type, source))
        if not all(issubclass(kind, _SCALARS) for kind in kinds):
            return [_unmasked(item) for item in source]
        # NumPy would turn a number beside a string, such as the NaN for a missing one, into text.
        return np.array(source, object) if any(issubclass(x, str) for x in kinds) else source
    array = _read(source)
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise TypeError(
            f"a tensor has no mask, but this {type(source).__name__} has masked elements; fill "
            "them first, as in np.ma.filled(a[...], np.nan)"
        )
    return array


def _read(source: Any) -> Any:
    """Prefers a slice of everything, since `__array__` may leave out a mask that slices have."""
    if is_dask(source):
        return source.compute()
    if not isinstance(source, np.ndarray | np.generic | Mapping):
        with suppress(TypeError, ValueError, LookupError, AttributeError, NotImplementedError):
            if isinstance(whole := source[...], np.ndarray):
                return whole
    return np.asanyarray(source)
