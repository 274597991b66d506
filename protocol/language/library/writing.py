"""Writing in place."""

import numpy as np


def _target(x):
    if not isinstance(x, np.ndarray):
        raise TypeError("only a tensor can be written to")
    return x


def _check_cast(source, dtype, casting):
    """A Python number counts by its kind alone."""
    given = _promoted(dtype, source) if isinstance(source, (int, float, complex)) else source
    given = np.array(given).dtype if isinstance(given, str) else _dtype_from(given)
    if not np.can_cast(given, dtype, casting):
        raise TypeError(f"{given} cannot be cast to {dtype} by the rule '{casting}'")


def _mask_for(x, mask):
    if np.size(mask) != x.size:
        raise ShapeError(f"a mask of shape {np.shape(mask)} does not fit the shape {x.shape}")
    return np.reshape(mask, x.shape).astype(bool)


def _replaced(x, mask, values):
    """`where`, in the layout of x."""
    if x.layout == "dense":
        return np.where(mask, values, x)
    if values.any():
        return np.where(mask, values, x).as_sparse()
    # This reads the mask only at the entries.
    return np.where(x.astype(bool) & ~mask, x, False)


@differentiable
def fill(a, value):
    """Sets every element to one value."""
    value = _of_rank(_converted(value, _target(a).dtype), 0, 0)
    return _replaced(a, np.array(True), value)


@differentiable
def copyto(dst, src, casting="same_kind", where=True):
    """Sets dst to src, which is broadcast, where a mask holds."""
    _check_cast(src, _target(dst).dtype, casting)
    values = _converted(src, dst.dtype)
    while values.ndim > dst.ndim and len(values) == 1:
        values = values[0]
    if np.broadcast_shapes(dst.shape, values.shape, np.shape(where)) != dst.shape:
        raise ShapeError(f"the values and the mask must broadcast to the shape {dst.shape}")
    return _replaced(dst, _mask(where), values)


@differentiable
def putmask(a, /, mask, values):
    """Sets the elements where a mask holds to the values at the same flat positions, repeated."""
    mask = _mask_for(_target(a), mask)
    if isinstance(values, np.ndarray):
        _check_cast(values, a.dtype, "safe")
    values = _converted(values, a.dtype)
    if values.size == 0:
        return a
    return _replaced(
        a, mask, values.reshape(()) if values.size == 1 else np.resize(values, a.shape)
    )


@differentiable
def place(arr, mask, vals):
    """Sets the elements where a mask holds to the values in turn, repeated."""
    places = np.flatnonzero(_mask_for(_target(arr), mask))
    if np.size(vals) == 0 and len(places) > 0:
        raise ValueError("there are no values to place")
    return np.put(arr, places, vals)


@differentiable
def put(a, ind, v, mode="raise"):
    """Sets the elements at these flat positions to the values in turn, repeated."""
    flat, places = _target(a).flatten(), _positions(ind, "indices").flatten()
    if mode != "raise" and len(flat) > 0:
        places = _within(places, len(flat), mode)
    if np.size(v) == 0 or len(places) == 0:
        return a
    flat[places] = np.resize(_converted(v, a.dtype), len(places))
    return flat.reshape(a.shape)


@differentiable
def put_along_axis(arr, indices, values, axis):
    """Sets in each row along the axis the elements at that row's own indices."""
    x, axis = _flat_without(axis, _target(arr))
    indices = _of_rank(indices, x.ndim, x.ndim)
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {indices.dtype}")
    key = _with_extent(np.indices(x.shape, sparse=True), axis, indices)
    x[key] = _converted(values, x.dtype)
    return x.reshape(arr.shape)


@differentiable
def fill_diagonal(a, val, wrap=False):
    """Sets the main diagonal to the values in turn; with `wrap`, a tall matrix has several."""
    a = _of_rank(_target(a), 2)
    values = _converted(val, a.dtype).flatten()
    if a.ndim > 2:
        key = np.diag_indices_from(a)
    elif wrap and a.size != 0:
        key = divmod(np.arange(0, a.size, a.shape[1] + 1), a.shape[1])
    elif len(values) == 1 and (a.layout == "dense" or not values.any()):
        return _replaced(a, np.eye(*a.shape, dtype=bool), values[0])
    else:
        key = np.diag_indices(min(a.shape))
    if len(values) > 0:
        a[key] = np.resize(values, len(key[0]))
    return a
