"""Labels."""

import numpy as np

_METHODS = ("nearest", "ffill", "pad", "bfill", "backfill")

# pandas' spellings of the units of a duration, as NumPy's.
_DURATION_UNITS = {
    "w": "W", "week": "W", "weeks": "W",
    "d": "D", "day": "D", "days": "D",
    "h": "h", "hour": "h", "hours": "h",
    "m": "m", "min": "m", "minute": "m", "minutes": "m",
    "s": "s", "sec": "s", "second": "s", "seconds": "s",
    "ms": "ms", "us": "us", "ns": "ns",
}  # fmt: skip


def _indexers(x, indexers, keywords):
    """By the names of axes, which are checked."""
    if indexers is not None and not isinstance(indexers, dict):
        raise TypeError("name each axis, as in time=..., or give a dict")
    if indexers is not None and keywords:
        raise ValueError("give the axes in a dict or as keywords, not both")
    found = keywords if indexers is None else indexers
    for name in found:
        _axis_named(x, name)
    return found


def _own_dims(name, key):
    """The names that an array of positions or labels brings, in place of the axis's."""
    dims = key.dims if isinstance(key, np.ndarray) and key.dtype != bool else None
    return () if dims is None or None in dims or dims == (name,) else dims


def _select_along(x, name, key):
    if not isinstance(key, slice) and np.ndim(key) > 1:
        raise IndexError(f"the positions for '{name}' have several axes, so those need names")
    if not isinstance(key, slice) and np.ndim(key) == 0 and _tensor(key).dtype == bool:
        raise IndexError(f"a mask for '{name}' needs one value for each position")
    key = list(key) if isinstance(key, tuple) else key
    return x[(*[slice(None)] * _axis_named(x, name), key)]


def _select_points(x, keys):
    """Arrays whose axes have the same names pick points together."""
    dims = list(keys.values())[0].dims
    if any(key.dims != dims for key in keys.values()):
        raise ValueError("arrays that pick points together must have the same dims")
    if any(name in x.dims for name in dims):
        raise ValueError(f"the tensor has an axis of one of the names {dims} already")
    axes = [_axis_named(x, name) for name in keys]
    first = min(axes)
    together = np.moveaxis(x, axes, [first + i for i in range(len(axes))])
    return together[(*[slice(None)] * first, *keys.values())]


def _select(x, keys):
    named = {name: key for name, key in keys.items() if _own_dims(name, key)}
    # Slices come first, since they cost nothing and leave less to gather.
    for name in sorted(keys, key=lambda one: isinstance(keys[one], (list, tuple, np.ndarray))):
        if name not in named:
            x = _select_along(x, name, keys[name])
    while named:
        dims = list(named.values())[0].dims
        shared = {name: key for name, key in named.items() if any(one in dims for one in key.dims)}
        x = _select_points(x, shared)
        named = {name: key for name, key in named.items() if name not in shared}
    return x


def isel(tensor, indexers=None, **positions):
    """The elements at these positions on the named axes, each axis by itself, as in xarray."""
    return _select(tensor, _indexers(tensor, indexers, positions))


def _digits(text):
    return "".join([c for c in text if c in "0123456789"])


def _iso_date(text):
    """Mends the spellings that pandas also reads: 2007/1/5 and 20070105."""
    if text == "NaT":
        return text
    day, *clock = text.strip().replace("T", " ").split(" ", 1)
    if len(day) == 8 and day == _digits(day):
        day = f"{day[:4]}-{day[4:6]}-{day[6:]}"
    year, *rest = day.replace("/", "-").split("-")
    if len(year) != 4 or year != _digits(year):
        raise ValueError(f"{text!r} is not a date such as '2007', '2007-01' or '2007-01-31T12:00'")
    day = "-".join([year, *["0" + one if len(one) == 1 else one for one in rest]])
    return "T".join([day, *clock])


def _duration(text):
    """From '12h' or '3 days'."""
    digits = _digits(text)
    unit = text.strip()[len(digits) :].strip()
    if not digits or unit == "M" or unit.lower() not in _DURATION_UNITS:
        raise ValueError(f"{text!r} is not a duration such as '12h' or '3 days'")
    return np.array(int(digits), f"timedelta64[{_DURATION_UNITS[unit.lower()]}]")


def _as_labels(name, coordinate, labels):
    """A tensor that compares with the coordinate."""
    kind = coordinate.dtype.kind
    if kind in "Mm" and isinstance(labels, str):
        return np.array(_iso_date(labels), "datetime64") if kind == "M" else _duration(labels)
    if kind in "Mm" and isinstance(labels, (list, tuple)) and labels:
        return np.stack([_as_labels(name, coordinate, one) for one in labels])
    labels = _tensor(labels)
    if labels.size == 0:
        return np.zeros(labels.shape, coordinate.dtype)
    if kind == "M" and labels.dtype.kind not in "biufcMm":
        return labels.astype("datetime64")
    if labels.dtype.kind != kind and not (kind in "biuf" and labels.dtype.kind in "biuf"):
        raise TypeError(f"'{name}' holds {coordinate.dtype}, so a label cannot be {labels.dtype}")
    # A float32 coordinate holds 0.1 as the nearest float32, and that is what the label means.
    return labels.astype(coordinate.dtype) if kind == "f" else labels


def _direction(coordinate):
    """1 if it never falls, -1 if it never rises, and otherwise 0."""
    if (coordinate[1:] >= coordinate[:-1]).all():
        return 1
    return -1 if (coordinate[1:] <= coordinate[:-1]).all() else 0


def _are_same(a, b):
    return (a == b) | ((a != a) & (b != b))


def _comparable(name, coordinate, label):
    """The coordinate and one label. Text for a date stands for all of its year, day or second."""
    value = _as_labels(name, coordinate, label)
    is_period = isinstance(label, str) and coordinate.dtype.kind == "M"
    return coordinate.astype(value.dtype) if is_period else coordinate, value


def _missing(name, label, advice):
    shown = label.item() if label.dtype.kind in "biu" else label
    raise KeyError(f"'{name}' has no label {shown}{advice}")


def _bound(name, coordinate, direction, label, is_end):
    """How many elements come before the label, or also at it if it ends a slice."""
    values, value = _comparable(name, coordinate, label)
    if isinstance(label, str) and coordinate.dtype.kind == "m":
        # As in pandas, a slice that ends at "2 days" has all of that day.
        units = [f"timedelta64[{unit}]" for unit in ("D", "h", "m", "s", "ms", "us", "ns")]
        values = values.astype([one for one in units if value.astype(one) == value][0])
    if direction != 0:
        before = values < value if direction > 0 else values > value
        return int(np.count_nonzero(before | (values == value) if is_end else before))
    found = np.flatnonzero(_are_same(values, value))
    if len(found) == 0 or found[-1] - found[0] >= len(found):
        raise KeyError(
            f"'{name}' is not sorted, so the bounds of a slice must be in it, each in one place, "
            f"and {label!r} is not"
        )
    return int(found[-1]) + 1 if is_end else int(found[0])


def _label_range(name, coordinate, labels):
    step = 1 if labels.step is None else labels.step
    first, last = (labels.start, labels.stop) if step > 0 else (labels.stop, labels.start)
    direction = _direction(coordinate)
    start = 0 if first is None else _bound(name, coordinate, direction, first, False)
    stop = len(coordinate) if last is None else _bound(name, coordinate, direction, last, True)
    if step > 0:
        return slice(start, stop, step)
    return slice(stop - 1, start - 1 if start > 0 else None, step) if stop > start else slice(0)


def _one_label(name, coordinate, label):
    """A position; or all of them for a repeated label, or for a period that could hold several."""
    values, value = _comparable(name, coordinate, label)
    found = np.flatnonzero(_are_same(values, value))
    is_period = values.dtype != coordinate.dtype and (
        value.dtype in ("datetime64[Y]", "datetime64[M]") or not _are_same(values, coordinate).all()
    )
    if len(found) == 0:
        if is_period and (values < value).any() and (values > value).any():
            return slice(0)
        _missing(
            name, value, "; method='nearest' takes the closest" if _has_distance(value) else ""
        )
    first, last = int(found[0]), int(found[-1])
    if first == last and not is_period:
        return first
    return slice(first, last + 1) if last - first < len(found) else found


def _has_distance(labels):
    return labels.dtype.kind in "iufMm"


def _distance(a, b):
    high, low = np.maximum(a, b), np.minimum(a, b)
    # Signed integers can be further apart than their dtype counts.
    return high.astype(np.uint64) - low.astype(np.uint64) if high.dtype.kind == "i" else high - low


def _neighbours(ascending, labels, side):
    """The last position at or below each label if `side` is -1, else the first at or above it."""
    if side < 0:
        return np.searchsorted(ascending, labels, "right") - 1
    return np.searchsorted(ascending, labels)


def _each_label(name, coordinate, labels, method, tolerance):
    """One position for each label."""
    direction, count = _direction(coordinate), len(coordinate)
    if method is not None and direction == 0:
        raise ValueError(f"method='{method}' needs '{name}' to be sorted, one way or the other")
    if (method == "nearest" or tolerance is not None) and not _has_distance(coordinate):
        raise TypeError(f"'{name}' holds {coordinate.dtype}, between which there is no distance")
    if count == 0:
        if labels.size > 0:
            _missing(name, labels.flatten()[0], ", since it is empty")
        return np.zeros(labels.shape, np.int64)
    order = np.argsort(coordinate) if direction == 0 else np.arange(count)[::direction]
    ascending = coordinate[order]
    if _are_same(ascending[1:], ascending[:-1]).any():
        raise ValueError(f"'{name}' repeats a label, so it takes only one label or a slice")

    side = {"ffill": -direction, "pad": -direction, "bfill": direction, "backfill": direction}
    exact = _neighbours(ascending, labels, side.get(method or "", 1))
    places = np.clip(exact, 0, count - 1)
    if method == "nearest":
        below = np.maximum(exact - 1, 0)
        # As in pandas, a tie goes to the larger label.
        is_nearer = _distance(ascending[below], labels) < _distance(ascending[places], labels)
        places = np.where(is_nearer, below, places)
    if method is None:
        is_found = _are_same(ascending[places], labels)
    else:
        is_found = (labels == labels) & ((places == exact) | (method == "nearest"))
    if tolerance is not None:
        limit = _duration(tolerance) if isinstance(tolerance, str) else _tensor(tolerance)
        is_found = is_found & (_distance(ascending[places], labels) <= limit)
    if not is_found.all():
        lacking = labels.flatten()[np.argmin(is_found.flatten())]
        _missing(
            name, lacking, "" if method is None else f", nor one that method='{method}' allows"
        )
    return order[places]


def _label_positions(name, coordinate, labels, method, tolerance):
    if isinstance(labels, slice):
        if method is not None:
            raise ValueError(f"a slice of '{name}' takes no method; call sel once for each")
        return _label_range(name, coordinate, labels)
    is_one = (
        isinstance(labels, str) or not isinstance(labels, (list, tuple)) and np.ndim(labels) == 0
    )
    if is_one and method is None:
        return _one_label(name, coordinate, labels)
    if not is_one and _is_mask(labels):
        return labels
    values = _unlabelled(_as_labels(name, coordinate, labels))
    found = _each_label(name, coordinate, values, method, tolerance)
    if is_one:
        return int(found)
    # The sum has the names of the labels' axes, which may pick points.
    return np.zeros_like(labels, np.int64) + found if _own_dims(name, labels) else found


def _is_mask(labels):
    if isinstance(labels, np.ndarray):
        return labels.dtype == bool
    return len(labels) > 0 and all(isinstance(one, bool) for one in labels)


def sel(tensor, indexers=None, method=None, tolerance=None, **labels):
    """The elements whose coordinates have these labels, as in xarray; a slice has both ends."""
    if method is not None:
        _check_choice(method, "the method", _METHODS)
    elif tolerance is not None:
        raise ValueError("a tolerance needs a method")
    keys = {
        name: _label_positions(name, _unlabelled(tensor.coords[name]), one, method, tolerance)
        for name, one in _indexers(tensor, indexers, labels).items()
    }
    return _select(tensor, keys)
