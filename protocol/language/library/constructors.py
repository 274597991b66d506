"""Constructors."""

import numpy as np


@differentiable
@named("ascontiguousarray", "asfortranarray")
def ascontiguousarray(a, dtype=None):
    """As `array`, with at least one axis."""
    return np.array(a, dtype, ndmin=1)


@differentiable
def require(a, dtype=None, requirements=None):
    """As `array`; a tensor has no order in memory, so it meets any requirements."""
    return np.array(a, dtype)


@differentiable
def asarray_chkfinite(a, dtype=None, order=None):
    """As `array`, but NaN and the infinities are an error."""
    a = np.array(a, dtype, order=order)
    if not np.isfinite(a).all():
        raise ValueError("the tensor has a NaN or an infinity")
    return a


def fromiter(iter, dtype, count=-1):
    """A vector of the items, or of the first `count`."""
    items = iter if isinstance(iter, np.ndarray) else list(iter)
    if count > len(items):
        raise ValueError(f"expected {count} items, but there are {len(items)}")
    return _of_rank(np.array(items if count < 0 else items[:count], dtype), 1, 1)


def logspace(start, stop, num=50, endpoint=True, base=10.0, dtype=None, axis=0):
    """`base` to the powers that `linspace` gives."""
    if not isinstance(base, (int, float)):
        rank = max(np.ndim(start), np.ndim(stop), np.ndim(base))
        start, stop = _with_rank(start, rank), _with_rank(stop, rank)
    powers = np.moveaxis(np.power(base, np.linspace(start, stop, num, endpoint)), 0, axis)
    return powers if dtype is None else powers.astype(dtype)


def geomspace(start, stop, num=50, endpoint=True, dtype=None, axis=0):
    """num values from start to stop, each a constant multiple of the last."""
    working = _promoted(_tensor(start), _tensor(stop), np.float64, dtype or np.float64)
    start, stop = np.broadcast_arrays(np.array(start, working), np.array(stop, working))
    if ((start == 0) | (stop == 0)).any():
        raise ValueError("a geometric sequence cannot include zero")
    sign = np.sign(start)
    values = sign * np.logspace(np.log10(start / sign), np.log10(stop / sign), num, endpoint)
    step = _on_axis(np.arange(num), 0, values.ndim)
    values = np.where(step == num - 1, stop, values) if endpoint else values
    return np.moveaxis(np.where(step == 0, start, values), 0, axis).astype(dtype or working)


@differentiable
@several
def meshgrid(*xi, copy=True, sparse=False, indexing="xy"):
    """Each vector along an axis of its own, broadcast to the whole grid unless `sparse`."""
    _check_choice(indexing, "indexing", ("xy", "ij"))
    axes = [*range(len(xi))]
    if indexing == "xy" and len(xi) > 1:
        axes = [1, 0, *axes[2:]]
    lines = [_on_axis(np.ravel(x), axis, len(xi)) for x, axis in zip(xi, axes, strict=True)]
    return tuple(lines) if sparse else np.broadcast_arrays(*lines)


@several
def indices(dimensions, dtype=int, sparse=False):
    """Each cell's index along each axis, stacked, or with `sparse` as a tuple that broadcasts."""
    lines = [np.arange(n).astype(dtype) for n in _extents(dimensions)]
    grids = np.meshgrid(*lines, sparse=sparse, indexing="ij")
    if sparse:
        return grids
    return np.stack(grids) if grids else np.zeros(0, dtype)
