"""Indexing.

`_subscript_name` is what `np.name[key]` does. Its slices are named tuples, with any bounds.
"""

import math

import numpy as np


def _is_range(item):
    return isinstance(item, slice) or (isinstance(item, tuple) and "step" in item._fields)


def _key_items(key):
    return key if isinstance(key, tuple) and not _is_range(key) else (key,)


def _as_slice(item):
    return slice(item.start, item.stop, item.step) if _is_range(item) else item


def _subscript_s_(key):
    is_several = isinstance(key, tuple) and not _is_range(key)
    return _subscript_index_exp(key) if is_several else _as_slice(key)


def _subscript_index_exp(key):
    return tuple(_as_slice(item) for item in _key_items(key))


def _range_values(item):
    """An imaginary step is a count, and then the stop is included."""
    start = 0 if item.start is None else item.start
    step = 1 if item.step is None else item.step
    if item.stop is None:
        raise ValueError("a range needs its stop")
    if isinstance(step, complex):
        return np.linspace(start, item.stop, int(abs(step)))
    return np.arange(start, item.stop, step)


def _joined_items(items, axis, rank, place):
    """Parts of a lower rank get axes of extent 1, with their own starting at `place`."""
    if items and isinstance(items[0], str):
        axis, rank, place = ([int(n) for n in items[0].split(",")] + [None, None])[:3]
        rank, place, items = rank or 1, -1 if place is None else place, items[1:]
    parts = [_range_values(item) if _is_range(item) else item for item in items]
    dtype = _promoted(*parts)
    padded = []
    for part in parts:
        x = np.array(part, dtype)
        added = max(rank - x.ndim, 0)
        before = place if place >= 0 else place + added + 1
        before = min(max(before, 0), added)
        padded.append(x.reshape((1,) * before + x.shape + (1,) * (added - before)))
    return np.concatenate(padded, axis)


def _subscript_r_(key):
    return _joined_items(_key_items(key), 0, 1, -1)


def _subscript_c_(key):
    return _joined_items(_key_items(key), -1, 2, 0)


def _along_own_axes(vectors):
    rank = len(vectors)
    return tuple(
        x.reshape([len(x) if i == k else 1 for i in range(rank)]) for k, x in enumerate(vectors)
    )


def _subscript_ogrid(key):
    if not all(_is_range(item) for item in _key_items(key)):
        raise TypeError("it takes only ranges, such as 0:1:0.25 or 0:1:5j")
    if _is_range(key):
        return _range_values(key)
    vectors = [_range_values(item) for item in key]
    dtype = _promoted(*vectors)
    return _along_own_axes([x.astype(dtype) for x in vectors])


def _subscript_mgrid(key):
    axes = _subscript_ogrid(key)
    if _is_range(key):
        return axes
    shape = [math.prod(x.shape) for x in axes]
    return np.stack([np.broadcast_to(x, shape) for x in axes])


@several
def ix_(*args):
    """Vectors of indices or bools, shaped so that together they index their cross product."""
    vectors = []
    for given in args:
        x = _tensor(given)
        if x.ndim != 1:
            raise ValueError(f"each index must be a vector, not of the shape {x.shape}")
        if len(x) == 0 and not isinstance(given, np.ndarray):
            x = x.astype(np.int64)
        vectors.append(np.flatnonzero(x) if x.dtype == bool else x)
    return _along_own_axes(vectors)
