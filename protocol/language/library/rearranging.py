"""Shape."""

import math

import numpy as np


def _one_or_tuple(tensors):
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def _with_depth(x):
    x = _with_rank(x, 2)
    return x[:, :, None] if x.ndim == 2 else x


@differentiable
@several
def atleast_1d(*arys):
    """Each tensor with at least one axis."""
    return _one_or_tuple([_with_rank(x, 1) for x in arys])


@differentiable
@several
def atleast_2d(*arys):
    """Each tensor with at least two axes; a vector becomes a row."""
    return _one_or_tuple([_with_rank(x, 2) for x in arys])


@differentiable
@several
def atleast_3d(*arys):
    """Each tensor with at least three axes; a matrix gets a last one."""
    return _one_or_tuple([_with_depth(x) for x in arys])


@other
def broadcast_shapes(*args):
    """The shape that these shapes broadcast to."""
    shapes = [_extents(shape) for shape in args]
    common = []
    for axis in range(-max([len(shape) for shape in shapes], default=0), 0):
        extents = [shape[axis] for shape in shapes if len(shape) >= -axis and shape[axis] != 1]
        if any(n != extents[0] for n in extents):
            raise ShapeError(f"the shapes {shapes} do not broadcast together")
        common.append(extents[0] if extents else 1)
    return tuple(common)


@differentiable
@several
def broadcast_arrays(*args):
    """The tensors, each broadcast to their common shape."""
    shape = np.broadcast_shapes(*[np.shape(x) for x in args])
    return tuple(np.broadcast_to(_tensor(x), shape) for x in args)


@differentiable
def fliplr(m):
    """Reversed along the second axis."""
    return _of_rank(m, 2)[:, ::-1]


@differentiable
def flipud(m):
    """Reversed along the first axis."""
    return _of_rank(m, 1)[::-1]


@differentiable
def rot90(m, k=1, axes=(0, 1)):
    """Turned k times by a right angle, from the first of two axes toward the second."""
    m = _tensor(m)
    if len(axes) != 2:
        raise ValueError(f"expected two axes, but got {axes}")
    first, second = _axes(axes, m.ndim)
    turns = _integer(k, "k") % 4
    flipped = np.flip(m, [(), (second,), (first, second), (first,)][turns])
    return flipped.swapaxes(first, second) if turns % 2 else flipped


@differentiable
def rollaxis(a, axis, start=0):
    """One axis moved to lie before the one at `start`."""
    a = _tensor(a)
    axis = _axis(axis, a.ndim)
    start = start if start == a.ndim else _axis(start, a.ndim)
    return np.moveaxis(a, axis, start - 1 if axis < start else start)


@differentiable
def roll(a, shift, axis=None):
    """Shifted along these axes, or as if flattened; what leaves at one end enters at the other."""
    a = _tensor(a)
    if axis is None:
        return np.roll(a.flatten(), shift, 0).reshape(a.shape)
    steps, axes = _integers(shift, "a shift"), _integers(axis, "an axis")
    [count] = np.broadcast_shapes(len(steps), len(axes))
    for i in range(count):
        along = _axis(axes[i % len(axes)], a.ndim)
        cut = -steps[i % len(steps)] % max(a.shape[along], 1)
        if cut != 0:
            a = np.concatenate([_between(a, along, cut, None), _between(a, along, 0, cut)], along)
    return a


@differentiable
def resize(a, new_shape):
    """The elements in any shape, repeated or cut short to fill it."""
    a, shape = _tensor(a).flatten(), _extents(new_shape)
    if len(a) == 0:
        return _zeros_beside(a, shape)
    return _cycled(a, 0, math.prod(shape)).reshape(shape)


@differentiable
def trim_zeros(filt, trim="fb", axis=None):
    """Without the slices of zeros at the front ('f') and the back ('b') of these axes."""
    x, trim = _tensor(filt), trim.lower()
    _check_choice(trim, "trim", ("fb", "bf", "f", "b"))
    kept = [slice(None)] * x.ndim
    for along in _axes(axis, x.ndim):
        used = np.flatnonzero(x.any(tuple(i for i in range(x.ndim) if i != along)))
        if len(used) == 0:
            kept[along] = slice(0, 0)
        else:
            start = int(used[0]) if "f" in trim else None
            kept[along] = slice(start, int(used[-1]) + 1 if "b" in trim else None)
    return x[tuple(kept)]
