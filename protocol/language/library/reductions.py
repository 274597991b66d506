"""Reductions."""

import numpy as np


def _nan_as(value, x):
    x = _tensor(x)
    return np.where(np.isnan(x), value, x) if x.dtype.kind in "fc" else x


@differentiable
def ptp(a, axis=None, *, keepdims=False):
    """The largest element less the smallest."""
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@differentiable
def nanprod(a, axis=None, dtype=None, *, keepdims=False):
    """The product, ignoring NaN."""
    return np.prod(_nan_as(1, a), axis, dtype, keepdims=keepdims)


def _position_ignoring_nan(find, worst, a, axis, keepdims):
    a = _tensor(a)
    if a.dtype.kind in "fc" and a.size != 0 and np.isnan(a).all(axis).any():
        raise ValueError("a slice has nothing but NaN")
    return find(_nan_as(worst, a), axis, keepdims=keepdims)


def nanargmin(a, axis=None, *, keepdims=False):
    """The first position of the smallest element, ignoring NaN."""
    return _position_ignoring_nan(np.argmin, np.inf, a, axis, keepdims)


def nanargmax(a, axis=None, *, keepdims=False):
    """The first position of the largest element, ignoring NaN."""
    return _position_ignoring_nan(np.argmax, -np.inf, a, axis, keepdims)
