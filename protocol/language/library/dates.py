"""Dates."""

import numpy as np

_UNITS_OF_WHOLE_DAYS = ("Y", "M", "W", "D")


def _times(x):
    x = _tensor(x)
    if x.dtype.kind not in "Mm":
        raise TypeError(f"expected datetime64 or timedelta64, but got {x.dtype}")
    return x


def isnat(x, /):
    """Whether a datetime or a timedelta is NaT."""
    return np.isnan(_times(x))


@other
def datetime_data(dtype, /):
    """The unit of a dtype of times, and 1 for how many of it make a step."""
    name = _times(np.zeros((), dtype)).dtype.name
    return (name.split("[")[1][:-1] if "[" in name else "generic", 1)


def datetime_as_string(arr, unit=None, timezone="naive"):
    """Each date in ISO 8601, to its own unit or another; "UTC" puts a Z after a time of day."""
    _check_choice(timezone, "timezone", ("naive", "UTC"))
    dates = _tensor(arr)
    if dates.dtype.kind != "M":
        raise TypeError(f"expected datetime64, but got {dates.dtype}")
    if unit is not None:
        dates = dates.astype(f"datetime64[{unit}]")
    text = dates.astype(str)
    if timezone == "naive" or np.datetime_data(dates.dtype)[0] in _UNITS_OF_WHOLE_DAYS:
        return text
    return np.where(np.isnat(dates), text, text + "Z")
