"""Indexing."""

import math

import numpy as np


def _within(indices, extent, mode, lowest=0):
    """Indices brought into an extent by wrapping or clipping, or checked to lie there."""
    _check_choice(mode, "the mode", ("raise", "wrap", "clip"))
    if mode != "raise" and extent > 0:
        return indices % extent if mode == "wrap" else np.clip(indices, 0, extent - 1)
    if ((indices < lowest) | (indices >= extent)).any():
        raise ValueError(f"an index is not from {lowest} up to {extent}")
    return indices


def _strides(shape, order):
    _check_choice(order, "the order", ("C", "F"))
    if math.prod(shape) >= 2**63:
        raise ValueError(f"the positions in the shape {shape} do not fit in int64")
    return [math.prod(shape[i + 1 :] if order == "C" else shape[:i]) for i in range(len(shape))]


@several
def unravel_index(indices, shape, order="C"):
    """For each axis of a shape, the indices of the cells at these flat positions."""
    shape = _extents(shape)
    strides = _strides(shape, order)
    flat = _within(_positions(indices, "indices"), math.prod(shape), "raise")
    return tuple(flat // max(step, 1) % max(n, 1) for step, n in zip(strides, shape, strict=True))


def ravel_multi_index(multi_index, dims, mode="raise", order="C"):
    """The flat positions of the cells that have these indices along each axis."""
    shape = _extents(dims)
    modes = [mode] * len(shape) if isinstance(mode, str) else mode
    if len(multi_index) != len(shape) or len(modes) != len(shape):
        raise ValueError(f"the shape {shape} needs {len(shape)} tensors of indices, and modes")
    flat = np.array(0)
    for axis, step in enumerate(_strides(shape, order)):
        along = _positions(multi_index[axis], "indices")
        flat = flat + _within(along, shape[axis], modes[axis]) * step
    return flat


@differentiable
def compress(condition, a, axis=None):
    """The slices along an axis for which a vector, which may be shorter, is true."""
    a, axis = _flat_without(axis, _with_rank(a, 1))
    return np.take(a, np.flatnonzero(_of_rank(condition, 1, 1)), axis)


@differentiable
def extract(condition, arr):
    """The elements for which the condition holds, with both flattened."""
    return np.compress(np.ravel(condition), arr)


@differentiable
def choose(a, choices, *, mode="raise"):
    """At each cell, the element of the choice that `a` names there."""
    if len(choices) == 0:
        raise ValueError("there are no choices")
    if not isinstance(choices, np.ndarray):
        dtype = np.result_type(*choices)
        choices = np.stack(np.broadcast_arrays(*[_converted(one, dtype) for one in choices]))
    picks = _within(_positions(a, "indices"), len(choices), mode)
    shape = np.broadcast_shapes(picks.shape, choices.shape[1:])
    aligned = choices[(slice(None),) + (None,) * (len(shape) + 1 - choices.ndim)]
    options = np.broadcast_to(aligned, (len(choices), *shape))
    return np.take_along_axis(options, np.broadcast_to(picks, (1, *shape)), 0)[0]


@differentiable
def select(condlist, choicelist, default=0):
    """At each cell, the choice for the first condition that holds there, or else the default."""
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError("there must be one or more conditions, and a choice for each")
    dtype = np.result_type(*choicelist, default)
    result = _converted(default, dtype)
    for i in reversed(range(len(condlist))):
        if _tensor(condlist[i]).dtype != bool:
            raise TypeError(f"condition {i} is {_tensor(condlist[i]).dtype}, not bool")
        result = np.where(condlist[i], _converted(choicelist[i], dtype), result)
    return result
