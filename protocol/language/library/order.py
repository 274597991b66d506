"""Order."""

import numpy as np


def lexsort(keys, axis=-1):
    """The indices that sort by the last key, and break ties by the one before, and so on."""
    keys = [_tensor(key) for key in keys]
    if not keys:
        raise TypeError("at least one key is needed")
    if any(key.shape != keys[0].shape for key in keys):
        raise ShapeError("the keys must all have one shape")
    if keys[0].ndim == 0:
        return np.array(0)
    order = np.argsort(keys[0], _axis(axis, keys[0].ndim))
    for key in keys[1:]:
        by_key = np.argsort(np.take_along_axis(key, order, axis), axis)
        order = np.take_along_axis(order, by_key, axis)
    return order


def _to_partition(a, kth, axis, kind):
    a, axis = _flat_without(axis, a)
    if kind != "introselect":
        raise ValueError(f"kind is 'introselect', not {repr(kind)}")
    if _tensor(kth).dtype == bool:
        raise ValueError("kth cannot be bools")
    places, extent = _positions(_of_rank(kth, 0, 1), "kth"), a.shape[axis]
    if a.size != 0:
        _within(places, extent, "raise", -extent)
    return a, axis


@differentiable
def partition(a, kth, axis=-1, kind="introselect"):
    """A copy with the k-th elements in their sorted places; here all the others are too."""
    return np.sort(*_to_partition(a, kth, axis, kind))


def argpartition(a, kth, axis=-1, kind="introselect"):
    """The indices that `partition` would take."""
    return np.argsort(*_to_partition(a, kth, axis, kind))


def sort_complex(a):
    """Sorted along the last axis, as complex numbers."""
    a = _tensor(a)
    is_small = a.dtype.kind in "iu" and a.dtype.itemsize <= 2
    dtype = a.dtype if a.dtype.kind == "c" else np.complex64 if is_small else np.complex128
    return np.sort(a).astype(dtype)


def digitize(x, bins, right=False):
    """The number of the bin that each value lies in, for edges that rise or fall."""
    x, edges = _real_tensor(x), _of_rank(_real_tensor(bins), 1, 1)
    side = "left" if right else "right"
    if not (edges[1:] < edges[:-1]).any():
        return np.searchsorted(edges, x, side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("the edges must rise or fall throughout")
    return len(edges) - np.searchsorted(edges[::-1], x, side)
