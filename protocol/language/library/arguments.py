"""Helpers for every file."""

import numpy as np


def _axis(axis, rank):
    """One checked axis, counted from 0."""
    if not -rank <= axis < rank:
        raise np.exceptions.AxisError(f"axis {axis} is out of range for a tensor of rank {rank}")
    return [*range(rank)][axis]


def _axes(axes, rank):
    """A tuple of checked axes, from one, several, or None for all."""
    if axes is None:
        return tuple(range(rank))
    found = tuple(_axis(axis, rank) for axis in (axes if np.ndim(axes) > 0 else [axes]))
    if any(found.count(axis) > 1 for axis in found):
        raise ValueError(f"an axis is repeated in {axes}")
    return found


def _tensor(x):
    """Unlike `np.array`, this adds no step to the graph of a tensor."""
    return x if isinstance(x, np.ndarray) else np.array(x)


def _promoted(*operands):
    """The dtype of arithmetic on these tensors, dtypes and Python numbers."""
    numbers = [x for x in operands if isinstance(x, (int, float, complex))]
    total = np.zeros((), bool)
    for x in operands:
        if isinstance(x, (np.ndarray, list, tuple)):
            total = total + np.zeros((), _tensor(x).dtype)
        elif not isinstance(x, (int, float, complex)):
            total = total + np.zeros((), x)
    for x in numbers:
        total = total + (x if isinstance(x, bool) else x * 0)
    return total.dtype


def _broadcast_shape(operands):
    total = np.zeros((), bool)
    for x in operands:
        total = total | np.zeros(np.shape(x), bool)
    return total.shape
