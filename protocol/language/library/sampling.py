"""Random values.

A keyword-only `seed` decides every draw that its function makes.
"""

import math

import numpy as np


@other
def default_rng(seed=None):
    """A generator, whose methods are the functions here and draw from its own sequence."""
    return _generator(seed)


def _sample_shape(size, *parameters):
    if size is None:
        return _broadcast_shape(parameters)
    shape = tuple(size) if np.ndim(size) > 0 else (size,)
    if _broadcast_shape([np.zeros(shape, bool), *parameters]) != shape:
        raise ShapeError(f"the parameters do not broadcast to the size {shape}")
    return shape


@named("np.random.integers")
def _random_integers(low, high=None, size=None, dtype=np.int64, endpoint=False, *, seed=None):
    """Random integers from low up to high, or with `endpoint` up to and with it."""
    if high is None:
        low, high = 0, low
    if np.ndim(low) == 0 and np.ndim(high) == 0:
        return np.random.randint(low, high + 1 if endpoint else high, size, dtype)
    span = _tensor(high).astype(np.int64) - _tensor(low).astype(np.int64) + int(endpoint)
    if (span <= 0).any():
        raise ValueError("low is not below high")
    last = _tensor(high).astype(np.int64) - int(not endpoint)
    if any((end.astype(dtype) != end).any() for end in (_tensor(low), last)):
        raise ValueError(f"low or high is out of range for {_as_dtype(dtype)}")
    offsets = np.random.randint(0, 2**63 - 1, _sample_shape(size, span)) % span
    return (_tensor(low).astype(np.int64) + offsets).astype(dtype)


def choice(a, size=None, replace=True, p=None, axis=0, shuffle=True, *, seed=None):
    """Random slices of a, or integers below it, with equal chances or those of p."""
    a = _tensor(a)
    count = a.item() if a.ndim == 0 else a.shape[_axis(axis, a.ndim)]
    if not isinstance(count, int):
        raise ValueError("a must be an integer, or have at least one axis")
    shape = _sample_shape(size)
    wanted = math.prod(shape)
    if p is not None:
        p = _chances(p, count)
    available = count if p is None or replace else np.count_nonzero(p).item()
    if wanted > available and (available <= 0 or not replace):
        raise ValueError(f"{wanted} cannot be drawn from {available}")

    if replace and p is None:
        chosen = np.random.randint(0, max(count, 1), shape)
    elif replace:
        bounds = np.cumsum(p)
        chosen = np.searchsorted(bounds / bounds[-1], np.random.random(shape), side="right")
    else:
        # Of waiting times that are exponential, each is the first in proportion to its rate.
        order = permutation(count) if p is None else np.argsort(_exponentials([count]) / p)
        chosen = order[:wanted].reshape(shape)
    return chosen if a.ndim == 0 else np.take(a, chosen, axis)


def _chances(p, count):
    given = _tensor(p)
    p = given.astype(np.float64)
    if p.shape != (count,):
        raise ShapeError(f"p has the shape {p.shape}, for {count} choices")
    if not (p >= 0).all():
        raise ValueError("a probability is negative or NaN")
    if abs(p.sum() - 1) > np.sqrt(np.finfo(given if given.dtype.kind == "f" else p).eps):
        raise ValueError(f"the probabilities sum to {p.sum()}, not to 1")
    return p


@named("np.random.permutation")
def _random_permutation(x, axis=0, *, seed=None):
    """The slices of x along an axis, or the integers below x, in random order."""
    if axis == 0 or np.ndim(x) == 0:
        return permutation(x, seed=seed)
    return np.take(x, permutation(np.shape(x)[_axis(axis, np.ndim(x))], seed=seed), axis)


def shuffle(x, axis=0, *, seed=None):
    """Puts the slices of x, or the items of a list, in random order; as a statement, in place."""
    if isinstance(x, list):
        return [x[i] for i in permutation(len(x)).tolist()]
    if np.ndim(x) == 0:
        raise TypeError("it needs at least one axis")
    return _random_permutation(x, axis)


@named("np.random.permuted")
def _random_permuted(x, *, axis=None, seed=None):
    """Each vector along an axis in a random order of its own; by default, all the elements."""
    x = _tensor(x)
    if axis is None:
        return permutation(x.flatten()).reshape(x.shape)
    return np.take_along_axis(x, np.argsort(np.random.random(x.shape), axis), axis)
