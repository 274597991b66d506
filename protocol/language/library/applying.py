"""Applying functions."""

import math

import numpy as np


@differentiable
def apply_along_axis(func1d, axis, arr, *args, **kwargs):
    """Calls a function on each vector along an axis, and puts its results in that axis's place."""
    arr = _tensor(arr)
    axis = _axis(axis, arr.ndim)
    rows = np.moveaxis(arr, axis, -1)
    others = rows.shape[:-1]
    if math.prod(others) == 0:
        raise ValueError("there is no vector to call the function on")
    rows = rows.reshape(math.prod(others), rows.shape[-1])
    results = [_tensor(func1d(row, *args, **kwargs)) for row in rows]
    first = results[0]
    joined = np.stack([x.astype(first.dtype) for x in results]).reshape(others + first.shape)
    own = range(first.ndim)
    return np.moveaxis(joined, [len(others) + i for i in own], [axis + i for i in own])


@differentiable
def apply_over_axes(func, a, axes):
    """Calls `func(x, axis)` for each axis in turn, keeping the rank."""
    a = _tensor(a)
    for given in axes if np.ndim(axes) > 0 else [axes]:
        axis = _axis(given, max(a.ndim, 1))
        result = _tensor(func(a, axis))
        if result.ndim not in (a.ndim, a.ndim - 1):
            raise ShapeError(f"the function turned the shape {a.shape} into {result.shape}")
        a = result if result.ndim == a.ndim else np.expand_dims(result, axis)
    return a


def fromfunction(function, shape, *, dtype=float, **kwargs):
    """Calls a function once, with a tensor of the coordinates along each axis."""
    axes = _along_own_axes([np.arange(n).astype(dtype) for n in shape])
    return function(*[np.broadcast_to(x, shape) for x in axes], **kwargs)


@differentiable
def piecewise(x, condlist, funclist, *args, **kw):
    """Where each condition holds, its function or constant; one more of those covers the rest."""
    x = _tensor(x)
    if np.ndim(condlist) <= x.ndim and not (x.ndim == 0 and np.ndim(condlist) == 1):
        condlist = [condlist]
    conditions = [np.broadcast_to(_tensor(one).astype(bool), x.shape) for one in condlist]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~np.stack(conditions).any(0))
    if len(funclist) != len(conditions):
        raise ValueError(f"{len(conditions)} conditions do not suit {len(funclist)} functions")
    values = x.flatten()
    result = np.zeros(x.size, x.dtype)
    for condition, piece in zip(conditions, funclist, strict=True):
        chosen = condition.flatten()
        result[chosen] = piece(values[chosen], *args, **kw) if callable(piece) else piece
    return result.reshape(x.shape)


@other
def vectorize(pyfunc, otypes=None):
    """A function that calls this one for each element of its broadcast arguments, which is slow."""

    def on_each(*args, **kwargs):
        given = [_tensor(x) for x in (*args, *kwargs.values())]
        shape = _broadcast_shape(given)
        columns = [np.broadcast_to(x, shape).flatten().tolist() for x in given]
        results = [
            pyfunc(*row[: len(args)], **dict(zip(kwargs, row[len(args) :], strict=True)))
            for row in zip(*columns, strict=True)
        ]
        if not results and otypes is None:
            raise ValueError("empty arguments need otypes")
        is_several = isinstance(results[0], tuple) if results else len(otypes) > 1
        rows = results if is_several else [(x,) for x in results]
        dtypes = [_tensor(x).dtype for x in rows[0]] if otypes is None else otypes
        outputs = [
            np.array([row[i] for row in rows], dtype).reshape(shape)
            for i, dtype in enumerate(dtypes)
        ]
        return tuple(outputs) if is_several else outputs[0]

    return on_each
