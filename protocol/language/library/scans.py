"""Scans."""

import numpy as np


@differentiable
def nancumsum(a, axis=None, dtype=None):
    """Running sums, with NaN as 0."""
    return np.cumsum(_nan_as(0, a), axis, dtype)


@differentiable
def nancumprod(a, axis=None, dtype=None):
    """Running products, with NaN as 1."""
    return np.cumprod(_nan_as(1, a), axis, dtype)


def _cumulative(scan, identity, x, axis, dtype, include_initial):
    x = _with_rank(x, 1)
    if axis is None and x.ndim > 1:
        raise ValueError(f"the axis is needed for the shape {x.shape}")
    running = scan(x, axis or 0, dtype)
    if not include_initial:
        return running
    return np.pad(running, {_axis(axis or 0, x.ndim): (1, 0)}, constant_values=identity)


@differentiable
def cumulative_sum(x, /, *, axis=None, dtype=None, include_initial=False):
    """Running sums along an axis, which may start with 0."""
    return _cumulative(np.cumsum, 0, x, axis, dtype, include_initial)


@differentiable
def cumulative_prod(x, /, *, axis=None, dtype=None, include_initial=False):
    """Running products along an axis, which may start with 1."""
    return _cumulative(np.cumprod, 1, x, axis, dtype, include_initial)


@differentiable
def ediff1d(ary, to_end=None, to_begin=None):
    """The differences between neighbours in the flattened tensor, with values before and after."""
    x = np.ravel(ary)
    parts = [np.ravel(part) for part in (to_begin, x[1:] - x[:-1], to_end) if part is not None]
    for part in parts:
        _check_cast(part, x.dtype, "same_kind")
    return np.concatenate(parts, dtype=x.dtype)


@differentiable
def unwrap(p, discont=None, axis=-1, *, period=2 * np.pi):
    """With whole periods added, so that no step exceeds `discont` or half a period."""
    p = _real_tensor(p)
    axis, dtype = _axis(axis, p.ndim), _promoted(p, period)
    steps = np.diff(p, axis=axis)
    half = period // 2 if dtype.kind in "iu" else period / 2
    shortest = (steps + half) % period - half
    if dtype.kind == "f" or period % 2 == 0:
        # Half a period is as short either way, so it keeps its sign.
        shortest = np.where((shortest == -half) & (steps > 0), half, shortest)
    is_small = np.abs(steps) < (period / 2 if discont is None else discont)
    added = np.where(is_small, 0, shortest - steps).cumsum(axis)
    rest = _between(p, axis, 1, None) + added
    return np.concatenate([_between(p, axis, 0, 1), rest], axis, dtype=dtype)
