"""Polynomials."""

import numpy as np


def _coefficients(p):
    return _of_rank(_with_rank(p, 1), 1, 1)


def _without_leading(p, is_zero):
    """The last coefficient stays in any case."""
    used = np.flatnonzero(~is_zero)
    return p[int(used[0]) :] if len(used) > 0 else p[-1:]


@differentiable
def vander(x, N=None, increasing=False):
    """A column for each of N powers of the vector x, by default the highest first."""
    x = _of_rank(x, 1, 1)
    [count] = _extents(len(x) if N is None else N)
    dtype = _promoted(x, int)
    factors = np.where(np.arange(count) == 0, 1, x.astype(dtype)[:, None])
    powers = np.cumprod(factors, 1, dtype)
    return powers if increasing else powers[:, ::-1]


@differentiable
def polyval(p, x):
    """The values at x of the polynomial whose coefficients are p, the highest power first."""
    p, x = _of_rank(p, 1), _tensor(x)
    total = np.zeros_like(x)
    for coefficient in p:
        total = total * x + coefficient
    return total


def _aligned(a1, a2):
    a1, a2 = _with_rank(a1, 1), _with_rank(a2, 1)
    count = max(len(a1), len(a2))
    return [np.pad(p, {0: (count - len(p), 0)}) for p in (a1, a2)]


@differentiable
def polyadd(a1, a2):
    """The sum of two polynomials."""
    return np.add(*_aligned(a1, a2))


@differentiable
def polysub(a1, a2):
    """The difference of two polynomials."""
    return np.subtract(*_aligned(a1, a2))


@differentiable
def polymul(a1, a2):
    """The product of two polynomials."""
    factors = [_coefficients(p) for p in (a1, a2)]
    factors = [p if len(p) > 0 else np.zeros(1, p.dtype) for p in factors]
    return np.convolve(*[_without_leading(p, p == 0) for p in factors])


@several
def polydiv(u, v):
    """The quotient and the remainder of two polynomials."""
    u, v = _signal(u) + 0.0, _signal(v) + 0.0
    rest = np.array(u, _promoted(u, v))
    quotient = np.zeros(max(len(u) - len(v) + 1, 1), rest.dtype)
    for k in range(len(u) - len(v) + 1):
        term = 1 / v[0] * rest[k]
        quotient[k] = term
        rest[k : k + len(v)] -= term * v
    return quotient, _without_leading(rest, np.abs(rest) <= 1e-8)


def _order_of(m):
    if int(m) < 0:
        raise ValueError(f"the order is {m}, but cannot be negative")
    return int(m)


@differentiable
def polyder(p, m=1):
    """The m-th derivative of a polynomial."""
    p = _of_rank(p, 1, 1)
    for _ in range(min(_order_of(m), len(p) + 1)):
        p = p[:-1] * np.arange(len(p) - 1, 0, -1)
    return p


@differentiable
def polyint(p, m=1, k=None):
    """The m-th antiderivative of a polynomial, with the constants k."""
    p, order = _of_rank(p, 1, 1), _order_of(m)
    constants = _coefficients(0.0 if k is None else k)
    if len(constants) != 1 and len(constants) < order:
        raise ValueError(f"k must be one constant, or {order} of them")
    for i in range(order):
        p = np.concatenate([p / np.arange(len(p), 0, -1), constants[i % len(constants)][None]])
    return p


def poly(seq_of_zeros):
    """The polynomial with these roots, or the characteristic one of a square matrix."""
    zeros = _of_rank(_with_rank(seq_of_zeros, 1), 1, 2)
    if zeros.ndim == 2 and (zeros.shape[0] != zeros.shape[1] or len(zeros) == 0):
        raise ShapeError(f"expected a vector or a square matrix, but got the shape {zeros.shape}")
    zeros = np.linalg.eigvals(zeros) if zeros.ndim == 2 else zeros
    if len(zeros) == 0:
        return np.array(1.0)
    is_kept = zeros.dtype.kind in "fc" and zeros.dtype.itemsize > 2
    zeros = np.array(zeros, zeros.dtype if is_kept else np.float64)
    p = np.ones(1, zeros.dtype)
    for zero in zeros:
        p = np.convolve(p, np.stack([np.ones_like(zero), -zero]))
    is_real = p.dtype.kind == "c" and np.array_equal(np.sort(zeros), np.sort(zeros.conj()))
    return p.real if is_real else p


def roots(p):
    """The roots of a polynomial, as the eigenvalues of its companion matrix."""
    p = np.array(_coefficients(p))
    used = np.flatnonzero(p)
    if len(used) == 0:
        return np.zeros(0)
    at_zero = len(p) - 1 - int(used[-1])
    p = _in_floats(p[int(used[0]) : int(used[-1]) + 1])
    if len(p) == 1:
        return np.zeros(at_zero)
    below = np.eye(len(p) - 2, len(p) - 1, dtype=p.dtype)
    return np.pad(np.linalg.eigvals(np.vstack([-p[1:] / p[0], below])), (0, at_zero))


@several
def polyfit(x, y, deg, rcond=None, full=False, w=None, cov=False):
    """The polynomial of this degree that fits the points, or each column of y, by least squares."""
    x, y, count = _of_rank(x, 1, 1) + 0.0, _of_rank(y, 1, 2) + 0.0, _order_of(deg) + 1
    if len(x) == 0 or len(x) != len(y) or (w is not None and np.shape(w) != x.shape):
        raise TypeError("x, y and any weights must have one length, which is not zero")
    rcond = len(x) * np.finfo(x.dtype).eps if rcond is None else rcond

    # A power of two brings x near 1 without rounding, so that no power of it overflows.
    powers = np.vander(x.astype(_promoted(x, np.float64)) / _binary_scale(x, None), count)
    if w is not None:
        powers, y = powers * _tensor(w)[:, None], y * _on_axis(_tensor(w), 0, y.ndim)
    lengths = np.linalg.norm(powers, axis=0)
    columns = powers / lengths
    solution, residuals, rank, singular_values = np.linalg.lstsq(columns, y, rcond)
    exponents = -np.log2(_binary_scale(x, None)).round().astype(int) * np.arange(count)[::-1]

    def unscaled(values, axis):
        # In two halves, either of which fits even where the whole factor does not.
        halves = [_on_axis(2.0**e, axis, values.ndim) for e in (exponents // 2, -(-exponents // 2))]
        return values / _on_axis(lengths, axis, values.ndim) * halves[0] * halves[1]

    if full:
        return unscaled(solution, 0), residuals, rank, singular_values, rcond
    if not cov:
        return unscaled(solution, 0)
    spread = unscaled(unscaled(np.linalg.inv(columns.T @ columns), 0), 1)
    if cov != "unscaled" and len(x) <= count:
        raise ValueError("scaling the covariances needs more points than coefficients")
    factor = 1 if cov == "unscaled" else residuals / (len(x) - count)
    return unscaled(solution, 0), (spread if y.ndim == 1 else spread[:, :, None]) * factor
