"""Python's and pandas' dates, durations and strings, as NumPy's."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


def as_time(value: object) -> Any:
    """NumPy's scalar for a date or a duration, in UTC if it has a zone. None for anything else."""
    if not isinstance(value, _TIMES):
        return None
    if isinstance(value, np.generic):
        return value
    if hasattr(value, "to_numpy"):  # pandas' have nanoseconds, and NaT.
        return value.to_numpy()
    if isinstance(value, datetime.timedelta):
        return np.timedelta64(value)
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return np.datetime64(value)


def storable(array: NDArray[Any]) -> NDArray[Any]:
    """The same values in a dtype that travels as .npy."""
    if array.dtype.kind in "biufcmMU":
        return array
    if array.dtype.kind not in "OST":
        raise TypeError(f"a tensor holds numbers, times or strings, not {array.dtype} values")

    items = array.ravel().tolist()
    if all(isinstance(item, str | bytes) for item in items):
        texts = [item if isinstance(item, str) else item.decode() for item in items]
        if any(text.endswith("\0") for text in texts):
            raise ValueError("a tensor's string cannot end in a null character")
        return np.array(texts, str).reshape(array.shape)
    times = [as_time(item) for item in items if item is not None]
    if {type(time) for time in times} in ({np.datetime64}, {np.timedelta64}):
        missing = type(times[0])("NaT")
        return np.array([missing if x is None else as_time(x) for x in items]).reshape(array.shape)
    kinds = " and ".join(sorted({type(item).__name__ for item in items}))
    advice = "; fill in the missing strings" if any(isinstance(x, str) for x in items) else ""
    raise TypeError(f"a tensor holds numbers, times or strings, not objects of {kinds}{advice}")
