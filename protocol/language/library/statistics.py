"""Statistics."""

import math

import numpy as np


def _weights_along(weights, shape, axis):
    """Weights with the extents of the given axes, made to broadcast against `shape`."""
    if weights.shape == shape:
        return weights
    if axis is None:
        raise TypeError("the axis is needed when the weights have another shape than the values")
    axes = _axes(axis, len(shape))
    if weights.shape != tuple(shape[i] for i in axes):
        raise ShapeError(f"weights of shape {weights.shape} do not fit axis {axis} of {shape}")
    in_order = weights.transpose([axes.index(i) for i in sorted(axes)])
    return in_order.reshape([n if i in axes else 1 for i, n in enumerate(shape)])


@differentiable
@several
def average(a, axis=None, weights=None, returned=False, *, keepdims=False):
    """The weighted mean; with `returned`, the sum of the weights too."""
    a = _tensor(a)
    if weights is None:
        mean = a.mean(axis, keepdims=keepdims)
        total = np.array(math.prod(a.shape[i] for i in _axes(axis, a.ndim)), mean.dtype)
    else:
        weights = _weights_along(_tensor(weights), a.shape, axis)
        dtype = _promoted(a, weights, a if a.dtype.kind in "fc" else np.float64)
        total = weights.sum(axis, dtype, keepdims=keepdims)
        if (total == 0).any():
            raise ZeroDivisionError("the weights sum to zero")
        mean = (a.astype(dtype) * weights.astype(dtype)).sum(axis, keepdims=keepdims) / total
    return (mean, np.broadcast_to(total, mean.shape)) if returned else mean


def _variables(x, rowvar, dtype):
    """A dense matrix with a row for each variable."""
    if x.ndim > 2:
        raise ShapeError(f"expected a vector or a matrix, but got the shape {x.shape}")
    x = x.as_dense().astype(dtype)
    if x.ndim < 2:
        return x.reshape(1, x.size)
    return x if rowvar else x.T


def _observation_weights(weights, name, count):
    weights = np.array(weights, np.float64)
    if weights.shape != (count,):
        raise ShapeError(f"{name} has the shape {weights.shape}, for {count} observations")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    if name == "fweights" and (weights != np.rint(weights)).any():
        raise TypeError("fweights must be whole numbers")
    return weights


@differentiable
def cov(m, y=None, rowvar=True, bias=False, ddof=None, fweights=None, aweights=None, *, dtype=None):
    """The covariances of the rows, or without `rowvar` of the columns."""
    parts = [_tensor(x) for x in (m, y) if x is not None]
    dtype = _promoted(np.float64, *parts) if dtype is None else dtype
    rows = [_variables(x, rowvar, dtype) for x in parts]
    x = rows[0] if y is None else np.concatenate(rows)
    if len(x) == 0:
        return np.zeros((0, 0))
    if ddof is None:
        ddof = 0 if bias else 1
    if ddof != int(ddof):
        raise ValueError("ddof must be a whole number")

    count = x.shape[1]
    if fweights is None and aweights is None:
        centred = x - x.mean(1, keepdims=True)
        return (centred @ centred.T.conj() / max(count - ddof, 0)).squeeze()
    repeats = 1 if fweights is None else _observation_weights(fweights, "fweights", count)
    trust = 1 if aweights is None else _observation_weights(aweights, "aweights", count)
    weights = repeats * trust
    centred = x - average(x, 1, weights, keepdims=True)
    freedom = weights.sum() - ddof * (weights * trust).sum() / weights.sum()
    return (centred @ (centred * weights).T.conj() / np.maximum(freedom, 0)).squeeze()


def _binary_scale(x, axis):
    """Powers of two near the largest magnitudes. Dividing by one rounds nothing."""
    if x.size == 0:
        return np.array(1.0)
    largest = np.abs(np.detach(x)).max(axis, keepdims=axis is not None).astype(np.float64)
    exponent = np.where(np.isfinite(largest), np.frexp(largest)[1], 1)
    return np.ldexp(1.0, exponent - 1)


@differentiable
def corrcoef(x, y=None, rowvar=True, *, dtype=None):
    """Pearson's correlations of the rows, or without `rowvar` of the columns."""
    parts = [_tensor(one) for one in (x, y) if one is not None]
    dtype = _promoted(np.float64, *parts) if dtype is None else dtype
    rows = [_variables(one, rowvar, dtype) for one in parts]
    rows = rows[0] if y is None else np.concatenate(rows)
    # Scaling changes no correlation, and keeps the squares in range.
    scaled = rows / _binary_scale(rows, 1).astype(rows.real.dtype)
    c = np.cov(scaled, dtype=dtype).reshape(len(rows), len(rows))
    spread = np.sqrt(c.diagonal().real)
    c = (c / spread[:, None] / spread).squeeze()
    if c.dtype.kind == "c":
        return np.clip(c.real, -1, 1) + 1j * np.clip(c.imag, -1, 1)
    return np.clip(c, -1, 1)
