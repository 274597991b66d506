"""Shape."""

import numpy as np


@differentiable
def column_stack(tup):
    """Vectors and matrices joined as columns."""
    return np.concatenate([_with_rank(x, 2).T if np.ndim(x) < 2 else x for x in tup], 1)


@differentiable
def dstack(tup):
    """Tensors joined along their third axis."""
    return np.concatenate([_with_depth(x) for x in tup], 2)


def _nesting(blocks):
    """How deep the lists go, and the highest rank of a tensor in them."""
    if isinstance(blocks, tuple):
        raise TypeError("blocks are arranged by lists, not by tuples")
    if not isinstance(blocks, list):
        return 0, np.ndim(blocks)
    if not blocks:
        raise ValueError("a list of blocks is empty")
    found = [_nesting(one) for one in blocks]
    if any(depth != found[0][0] for depth, _ in found):
        raise ValueError("the lists of blocks are not all equally deep")
    return found[0][0] + 1, max([rank for _, rank in found])


def _assembled(blocks, depth, rank):
    if depth == 0:
        return _with_rank(blocks, rank)
    return np.concatenate([_assembled(one, depth - 1, rank) for one in blocks], -depth)


@differentiable
def block(arrays):
    """One tensor from nested lists of blocks; the innermost are joined along the last axis."""
    depth, rank = _nesting(arrays)
    return _assembled(arrays, depth, max(depth, rank))


@differentiable
@pieces
def array_split(ary, indices_or_sections, axis=0):
    """As `np.split`, but the parts may differ in size by one."""
    if np.ndim(indices_or_sections) > 0:
        return np.split(ary, indices_or_sections, axis)
    count = int(indices_or_sections)
    if count <= 0:
        raise ValueError(f"the number of parts is {count}, not positive")
    size, larger = divmod(np.shape(ary)[_axis(axis, np.ndim(ary))], count)
    steps = np.arange(1, count)
    return np.split(ary, steps * size + np.minimum(steps, larger), axis)


@differentiable
@pieces
def hsplit(ary, indices_or_sections):
    """`np.split` along the second axis, or along a vector."""
    return np.split(_of_rank(ary, 1), indices_or_sections, min(np.ndim(ary) - 1, 1))


@differentiable
@pieces
def vsplit(ary, indices_or_sections):
    """`np.split` along the first of two or more axes."""
    return np.split(_of_rank(ary, 2), indices_or_sections, 0)


@differentiable
@pieces
def dsplit(ary, indices_or_sections):
    """`np.split` along the third axis."""
    return np.split(_of_rank(ary, 3), indices_or_sections, 2)


@differentiable
@several
def unstack(x, /, *, axis=0):
    """A tuple of the slices along an axis."""
    return tuple(np.moveaxis(_of_rank(x, 1), axis, 0))


def _checked_places(places, extent, highest):
    """Indices from -extent to `highest`, counted from 0."""
    outside = (places < -extent) | (places > highest)
    if outside.any():
        first = places.flatten()[outside.flatten()].item(0)
        raise IndexError(f"index {first} is out of range for an axis of {extent}")
    return np.where(places < 0, places + extent, places)


@differentiable
def delete(arr, obj, axis=None):
    """Without the slices that an index, a slice, indices or a mask pick along an axis."""
    x, axis = _flat_without(axis, arr)
    extent = x.shape[axis]
    if isinstance(obj, slice):
        keep = np.ones(extent, bool)
        keep[obj] = False
    elif _tensor(obj).dtype == bool:
        if np.shape(obj) != (extent,):
            raise ShapeError(f"a mask of shape {np.shape(obj)} does not fit an axis of {extent}")
        keep = ~np.array(obj)
    elif _tensor(obj).dtype.kind in "fc" and np.size(obj) != 0:
        raise IndexError(f"indices must be integers, not {_tensor(obj).dtype}")
    elif np.size(obj) == 1:
        at = _checked_places(np.array(obj, np.int64), extent, extent - 1).item()
        return np.concatenate([_between(x, axis, 0, at), _between(x, axis, at + 1, None)], axis)
    else:
        keep = np.ones(extent, bool)
        keep[np.array(obj, np.int64)] = False
    return _at(x, axis, keep)


def _as_slices(values, x, axis, count):
    """`values` as `count` slices of x, broadcast as an assignment would."""
    while values.ndim > x.ndim and len(values) == 1:
        values = values[0]
    slices = np.broadcast_to(values, _with_extent(x.shape, axis, count))
    return slices.as_sparse() if x.layout == "sparse" else slices


@differentiable
def insert(arr, obj, values, axis=None):
    """With values put in before these indices along an axis."""
    x, axis = _flat_without(axis, arr)
    extent = x.shape[axis]
    places = np.arange(extent)[obj] if isinstance(obj, slice) else _of_rank(obj, 0, 1)
    places = np.flatnonzero(_of_rank(places, 1)) if places.dtype == bool else places
    places = _checked_places(_positions(places, "indices"), extent, extent)
    values = _with_rank(_converted(values, x.dtype), x.ndim)
    if places.size == 1:
        at = places.item()
        values = np.moveaxis(values, 0, axis) if places.ndim == 0 else values
        added = _as_slices(values, x, axis, values.shape[axis - x.ndim])
        return np.concatenate([_between(x, axis, 0, at), added, _between(x, axis, at, None)], axis)

    count, order = len(places), np.argsort(places)
    added = np.take(_as_slices(values, x, axis, count), order, axis)
    is_added = np.zeros(extent + count, bool)
    is_added[places[order] + np.arange(count)] = True
    so_far = is_added.cumsum()
    sources = np.where(is_added, so_far - 1, np.arange(count, extent + 2 * count) - so_far)
    return np.take(np.concatenate([added, x], axis), sources, axis)
