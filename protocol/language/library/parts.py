"""Helpers that check an argument, or take a part of a tensor."""

import numpy as np


def _integer(value, name):
    """A Python integer, from one or from a tensor of rank 0."""
    if not isinstance(value, (int, np.integer)):
        raise TypeError(f"{name} must be an integer")
    return int(value)


def _integers(values, name):
    """A tuple of Python integers, from one or several."""
    several = isinstance(values, (tuple, list)) or np.ndim(values) > 0
    return tuple(_integer(one, name) for one in (values if several else [values]))


def _extents(shape):
    extents = _integers(shape, "an extent")
    if any(n < 0 for n in extents):
        raise ValueError(f"the shape {extents} has a negative extent")
    return extents


def _positions(indices, name):
    """A tensor of indices as int64. An empty list counts, though it has no integer dtype."""
    indices = _tensor(indices)
    if indices.dtype.kind in "fc" and indices.size != 0:
        raise TypeError(f"{name} must be integers, not {indices.dtype}")
    return np.array(indices, np.int64)


def _check_choice(value, name, choices):
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(repr(one) for one in choices[:-1])
        raise ValueError(f"{name} is {listed} or {repr(choices[-1])}, not {repr(value)}")


def _of_rank(x, lowest, highest=None):
    """x as a tensor, whose rank is checked."""
    x = _tensor(x)
    if x.ndim < lowest or (highest is not None and x.ndim > highest):
        wanted = f"{lowest} or more" if highest is None else f"{lowest} to {highest}"
        wanted = lowest if lowest == highest else wanted
        raise ShapeError(f"expected a tensor of rank {wanted}, but got the shape {x.shape}")
    return x


def _real_tensor(x):
    x = _tensor(x)
    if x.dtype.kind == "c":
        raise TypeError(f"expected real values, but got {x.dtype}")
    return x


def _flat_without(axis, x):
    """x and a checked axis. For None, x is flattened."""
    x = _tensor(x)
    return (x.flatten(), 0) if axis is None else (x, _axis(axis, x.ndim))


def _with_rank(x, rank):
    """x with leading axes of extent 1 added, up to this rank."""
    x = _tensor(x)
    return x[(None,) * (rank - x.ndim)] if x.ndim < rank else x


def _with_extent(shape, axis, extent):
    return (*shape[:axis], extent, *shape[axis + 1 :])


def _on_axis(vector, axis, rank):
    """A vector, made to broadcast along one of `rank` axes."""
    return vector.reshape(_with_extent((1,) * rank, axis, len(vector)))


def _at(x, axis, key):
    return x[(slice(None),) * axis + (key,)]


def _between(x, axis, start, stop):
    return _at(x, axis, slice(start, stop))


def _cycled(x, axis, count):
    """`count` slices of x, which starts over as often as it must."""
    if count > x.shape[axis]:
        x = np.tile(x, _with_extent((1,) * x.ndim, axis, -(-count // x.shape[axis])))
    return _between(x, axis, 0, count)


def _zeros_beside(x, shape):
    """Zeros in the dtype and layout of x."""
    return Sparse.zeros(shape, x.dtype) if x.layout == "sparse" else np.zeros(shape, x.dtype)
