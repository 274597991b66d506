"""Sampled functions."""

import numpy as np


def _in_floats(x):
    """Integers would wrap when they are subtracted."""
    x = _tensor(x)
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def _half_step(low, high):
    """(high - low) / 2, which cannot overflow."""
    return high * 0.5 - low * 0.5


def _derivative(f, axis, spacing, edge_order):
    """Each slope is that of the parabola through three neighbours, or at an end of a line."""
    count = f.shape[axis]
    if count <= edge_order:
        raise ShapeError(f"axis {axis} has {count} elements, but needs {edge_order + 1} or more")

    def part(x, start, stop=None):
        return _between(x, axis, start, stop)

    if np.ndim(spacing) == 0:
        widths = np.broadcast_to(_in_floats(spacing), _with_extent((1,) * f.ndim, axis, count - 1))
    elif np.shape(spacing) == (count,):
        widths = _on_axis(np.diff(_in_floats(spacing)), axis, f.ndim)
    else:
        raise ShapeError(f"coordinates of shape {np.shape(spacing)} do not fit an axis of {count}")
    # All slopes are halved until the end.
    slopes = _half_step(part(f, 0, -1), part(f, 1)) / widths
    before, after = part(widths, 0, -1), part(widths, 1)
    share = before / (before + after)
    inner = _half_step(part(f, 0, -2), part(f, 2)) / before
    if np.ndim(spacing) > 0:
        # With even steps the middle element has no weight, even if it is NaN.
        uneven = part(slopes, 0, -1) * (after / (before + after)) + part(slopes, 1) * share
        inner = np.where((before == after).all(), inner, 2 * uneven)
    first, last = part(slopes, 0, 1), part(slopes, -1)
    if edge_order == 2:
        first = first + (first - part(slopes, 1, 2)) * part(share, 0, 1)
        last = last + (last - part(slopes, -2, -1)) * (1 - part(share, -1))
    return np.concatenate([2 * first, inner, 2 * last], axis, dtype=f.dtype)


@differentiable
@several
def gradient(f, *varargs, axis=None, edge_order=1):
    """The slopes along each axis by central differences, given spacings or coordinates."""
    if _tensor(f).dtype == bool:
        raise TypeError("bools have no differences")
    f = _in_floats(f)
    axes = _axes(axis, f.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and np.ndim(spacings[0]) == 0:
        spacings = spacings * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"got {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order is 1 or 2, not {edge_order}")
    return _one_or_tuple([_derivative(f, i, spacings[k], edge_order) for k, i in enumerate(axes)])


@differentiable
def trapezoid(y, x=None, dx=1.0, axis=-1):
    """The integral along an axis by the trapezoid rule, over coordinates x or steps of dx."""
    y = _tensor(y)
    dtype = _promoted(y, dx if x is None else x, 1.0)
    along = _axis(axis, y.ndim)
    if x is None:
        widths = dx
    elif np.ndim(x) == 1:
        widths = _on_axis(np.diff(x.astype(dtype)), along, y.ndim)
    else:
        widths = np.diff(x.astype(dtype), axis=axis)
    halves = y.astype(dtype) * 0.5
    return (widths * (_between(halves, along, 1, None) + _between(halves, along, 0, -1))).sum(axis)


def _one_period(xp, fp, period):
    """The samples in order from 0 to the period, and one more at each end."""
    order = np.argsort(xp % period)
    xp, fp = (xp % period)[order], fp[order]
    return np.concatenate([xp[-1:] - period, xp, xp[:1] + period]), np.pad(fp, 1, "wrap")


@differentiable
def interp(x, xp, fp, left=None, right=None, period=None):
    """The values at x of the straight lines between the points (xp, fp), where xp rises."""
    x, xp = np.array(_real_tensor(x), np.float64), np.array(_real_tensor(xp), np.float64)
    fp = np.array(fp, _promoted(_tensor(fp), np.float64))
    if xp.ndim != 1 or xp.shape != fp.shape or len(xp) == 0:
        raise ShapeError(f"expected vectors of one or more points, not {xp.shape} and {fp.shape}")
    if period is not None:
        if period == 0:
            raise ValueError("the period cannot be zero")
        x, left, right = x % abs(period), None, None
        xp, fp = _one_period(xp, fp, abs(period))

    low = np.maximum(np.searchsorted(xp, x, "right") - 1, 0)
    high = np.minimum(low + 1, len(xp) - 1)
    x0, x1, f0, f1 = xp[low], xp[high], fp[low], fp[high]
    run, width = _half_step(x0, x), np.where(x0 == x1, 1, _half_step(x0, x1))
    along_slope = f0 + 2 * (_half_step(f0, f1) / width * run)
    weighed = np.where(x0 == -np.inf, f1, f0 * (1 - run / width) + f1 * (run / width))
    inside = np.where(np.isfinite(along_slope), along_slope, np.where(x == x0, f0, weighed))
    inside = np.where(x > xp[-1], fp[-1] if right is None else right, inside)
    return np.where(x < xp[0], fp[0] if left is None else left, inside)


def _sliding_products(a, v, mode):
    """For each place of the shorter vector v along a, the sum of their products."""
    _check_choice(mode, "the mode", ("full", "same", "valid"))
    overhang = len(v) - 1
    margins = {"full": overhang, "same": (len(v) // 2, overhang // 2), "valid": 0}[mode]
    if margins == 0 or np.isfinite(v).all():
        return correlate_valid(np.pad(a, margins), v)
    # A NaN or an infinity that hangs over an end of a must not meet the padding.
    is_inside = sliding_window_view(np.pad(np.ones(len(a), bool), margins), len(v))
    products = sliding_window_view(np.pad(a.as_dense(), margins), len(v)) * v.as_dense()
    return np.where(is_inside, products, 0).sum(-1)


def _signal(x):
    x = _of_rank(_with_rank(x, 1), 1, 1)
    if len(x) == 0:
        raise ShapeError("a vector is empty")
    return x


@differentiable
def convolve(a, v, mode="full"):
    """The convolution of two vectors: all of it, its middle, or where they overlap wholly."""
    a, v = _signal(a), _signal(v)
    longer, shorter = (v, a) if len(v) > len(a) else (a, v)
    return _sliding_products(longer, shorter[::-1], mode)


@differentiable
def correlate(a, v, mode="valid"):
    """The sums of a[n + k] * conj(v[n]) for each lag k, in the modes of `convolve`."""
    a, v = _signal(a), _conjugate(_signal(v))
    return _sliding_products(v, a, mode)[::-1] if len(v) > len(a) else _sliding_products(a, v, mode)


def _window(M, shape):
    """`shape` at M places from -1 to 1."""
    count = float(M)
    if count <= 1:
        return np.ones(int(count == 1))
    return shape(np.arange(1 - count, count, 2) / (count - 1))


def bartlett(M):
    """The triangular window of M points."""
    return _window(M, lambda t: 1 - np.abs(t))


def blackman(M):
    """Blackman's window of M points."""
    return _window(M, lambda t: 0.42 + 0.5 * np.cos(np.pi * t) + 0.08 * np.cos(2 * np.pi * t))


def hamming(M):
    """Hamming's window of M points."""
    return _window(M, lambda t: 0.54 + 0.46 * np.cos(np.pi * t))


def hanning(M):
    """Hann's window of M points."""
    return _window(M, lambda t: 0.5 + 0.5 * np.cos(np.pi * t))


def kaiser(M, beta):
    """Kaiser's window of M points, which narrows as beta grows."""
    return _window(M, lambda t: np.i0(beta * np.sqrt(1 - t * t)) / np.i0(float(beta)))
