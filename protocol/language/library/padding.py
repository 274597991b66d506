"""Shape."""

import numpy as np

# For each mode, its one keyword and that keyword's default.
_PAD_MODES = {
    "constant": ("constant_values", 0),
    "edge": (None, None),
    "empty": (None, 0),
    "linear_ramp": ("end_values", 0),
    "maximum": ("stat_length", None),
    "mean": ("stat_length", None),
    "median": ("stat_length", None),
    "minimum": ("stat_length", None),
    "reflect": ("reflect_type", "even"),
    "symmetric": ("reflect_type", "even"),
    "wrap": (None, None),
}


def _pad_lengths(lengths, rank):
    """[before, after] for each axis."""
    if (lengths < 0).any():
        raise ValueError("a width or a length cannot be negative")
    return np.broadcast_to(lengths, (rank, 2)).tolist()


def _pad_widths(widths, rank):
    if isinstance(widths, dict):
        by_axis = {_axis(axis, rank): np.broadcast_to(one, 2) for axis, one in widths.items()}
        widths = [by_axis.get(axis, np.zeros(2, int)) for axis in range(rank)]
    return _pad_lengths(_positions(widths, "the widths"), rank)


def _pad_settings(keyword, value, rank):
    """The keyword's value for each side of each axis."""
    if value is None or keyword == "reflect_type":
        return [[value, value]] * rank
    if keyword == "stat_length":
        return _pad_lengths(np.array(np.round(value), np.int64), rank)
    return np.broadcast_to(_tensor(value), (rank, 2))


def _reflection(x, axis, count, skipped, is_odd):
    """The slices past the end of x, mirrored there and back without `skipped` at each turn."""
    back, forth = _between(np.flip(x, axis), axis, skipped, None), _between(x, axis, skipped, None)
    first, last = _between(x, axis, 0, 1), _between(x, axis, -1, None)
    back = 2 * last - back if is_odd else back
    if count <= back.shape[axis]:
        return _between(back, axis, 0, count)
    if not is_odd:
        return _cycled(np.concatenate([back, forth], axis), axis, count)
    # Two odd reflections leave the values as they were, but for this step.
    step = 2 * last - 2 * first
    period = np.concatenate([back, forth + step], axis)
    laps = _on_axis(np.arange(count) // period.shape[axis], axis, x.ndim)
    return _cycled(period, axis, count) + np.where(laps > 0, laps.astype(step.dtype) * step, 0)


def _extension(x, axis, count, mode, setting):
    """`count` slices that continue x past its end, or what broadcasts to them."""
    last = _between(x, axis, -1, None)
    if mode in ("constant", "empty"):
        is_unfilled = x.layout == "sparse" and setting == 0
        return _zeros_beside(x, (1,) * x.ndim) if is_unfilled else setting
    if x.shape[axis] == 0:
        raise ValueError(f"axis {axis} is empty, so only 'constant' and 'empty' can extend it")
    if mode == "wrap":
        return _cycled(x, axis, count)
    if mode in ("reflect", "symmetric") and x.shape[axis] > 1:
        return _reflection(x, axis, count, int(mode == "reflect"), setting == "odd")
    if mode in ("edge", "reflect", "symmetric"):
        return last
    if mode == "linear_ramp":
        ramp = np.linspace(setting, last.squeeze(axis), count, False, dtype=x.dtype, axis=axis)
        return np.flip(ramp, axis)
    statistic = {"maximum": np.max, "mean": np.mean, "median": np.median, "minimum": np.min}[mode]
    nearest = _between(np.flip(x, axis), axis, 0, setting)
    value = statistic(nearest, axis, keepdims=True)
    return np.round(value) if x.dtype.kind in "iu" else value


def _margin(x, axis, count, mode, setting):
    values = _extension(x, axis, count, mode, setting).astype(x.dtype)
    return np.broadcast_to(values, _with_extent(x.shape, axis, count))


@differentiable
def pad(array, pad_width, mode="constant", **kwargs):
    """With margins of these widths on each axis, filled by any of NumPy's modes."""
    x = _tensor(array)
    _check_choice(mode, "the mode", list(_PAD_MODES))
    keyword, default = _PAD_MODES[mode]
    for name in kwargs:
        if name != keyword:
            raise ValueError(f"the mode '{mode}' takes no '{name}'")
    value = default if keyword is None else kwargs.get(keyword, default)
    if keyword == "reflect_type":
        _check_choice(value, keyword, ("even", "odd"))
    if mode == "constant" and x.dtype.kind in "iu" and not np.isfinite(value).all():
        raise ValueError(f"{x.dtype} cannot hold NaN or an infinity; convert it to floats first")
    settings = _pad_settings(keyword, value, x.ndim)

    for axis, (before, after) in enumerate(_pad_widths(pad_width, x.ndim)):
        parts = [x]
        if before > 0:
            backward = _margin(np.flip(x, axis), axis, before, mode, settings[axis][0])
            parts.insert(0, np.flip(backward, axis))
        if after > 0:
            parts.append(_margin(x, axis, after, mode, settings[axis][1]))
        x = np.concatenate(parts, axis) if len(parts) > 1 else x
    return x
