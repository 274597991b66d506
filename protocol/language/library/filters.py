"""Groups and windows."""

import numpy as np

# SciPy's names for what lies beyond an edge, and those of `np.pad`.
_BORDER_MODES = {
    "reflect": "symmetric",
    "grid-mirror": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "grid-wrap": "wrap",
    "constant": "constant",
    "grid-constant": "constant",
}


def _for_each_axis(value, count, name):
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, (list, tuple)):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} values, for {count} axes")
    return value


def _truncated(x, dtype):
    """SciPy drops the fraction for bools, as it does for integers."""
    return (np.trunc(x) if dtype.kind == "b" else x).astype(dtype)


def _correlated(x, kernel, before, mode, cval, skip_zeros=False):
    """In the shape of x. On each axis, `before` elements of the kernel precede its centre.

    As in SciPy the dtype is kept too, unless only the kernel is complex.
    """
    kept = _promoted(x, np.complex64) if kernel.dtype.kind == "c" else x.dtype
    if x.size == 0:
        return x.astype(kept)
    dtype = _promoted(kept, np.float32 if kept.kind in "fc" else np.float64)
    widths = [(n, extent - 1 - n) for n, extent in zip(before, kernel.shape, strict=True)]
    options = {"constant_values": cval} if _BORDER_MODES[mode] == "constant" else {}
    padded = np.pad(x.as_dense().astype(dtype), widths, _BORDER_MODES[mode], **options)
    kernel = kernel.as_dense().astype(dtype)
    if not skip_zeros:
        return _truncated(correlate_valid(padded, kernel), kept)
    total = np.zeros(x.shape, dtype)
    for corner in np.argwhere(kernel).tolist():
        window = tuple(slice(i, i + n) for i, n in zip(corner, x.shape, strict=True))
        total = total + kernel[tuple(corner)] * padded[window]
    return _truncated(total, kept)


@differentiable
def convolve_nd(x, kernel, mode="reflect", cval=0.0, origin=0, *, axes=None):
    """As `scipy.ndimage.convolve`, whose modes are reflect, constant, nearest, mirror and wrap."""
    x, kernel = _tensor(x), _tensor(kernel)
    _check_choice(mode, "the mode", list(_BORDER_MODES))
    axes = _axes(axes, x.ndim)
    if kernel.ndim != len(axes) or kernel.size == 0:
        raise ShapeError(f"a kernel of the shape {kernel.shape} does not suit {len(axes)} axes")
    if x.ndim == 0:
        return convolve_nd(x[None], kernel[None])[0]

    flipped = np.expand_dims(np.flip(kernel), [i for i in range(x.ndim) if i not in axes])
    before = [0] * x.ndim
    for axis, shift in zip(axes, _for_each_axis(origin, len(axes), "origin"), strict=True):
        extent = flipped.shape[axis]
        if not -(extent // 2) <= shift <= (extent - 1) // 2:
            raise ValueError(f"the origin {shift} lies outside a kernel of extent {extent}")
        before[axis] = (extent - 1) // 2 - shift
    # A NaN or an infinity under a zero of the kernel must not spread.
    is_finite = mode not in ("constant", "grid-constant") or np.isfinite(cval)
    skip_zeros = not kernel.all() and not (is_finite and np.isfinite(x).all())
    return _correlated(x, flipped, before, mode, cval, skip_zeros)


def _gaussian_weights(sigma, order, radius):
    """To correlate with: the sampled bell, times the Hermite polynomial of that order."""
    position = np.arange(-radius, radius + 1) / sigma
    bell = np.exp(-0.5 * position**2)
    lower, polynomial = 0.0, 1.0
    for degree in range(order):
        lower, polynomial = polynomial, position * polynomial - degree * lower
    return bell / bell.sum() * polynomial / sigma**order


@differentiable
def gaussian_filter(
    x, sigma, order=0, *, mode="reflect", cval=0.0, truncate=4.0, radius=None, axes=None
):
    """As in `scipy.ndimage`: blurs x, or with `order` gives derivatives of the blurred values."""
    x = _tensor(x)
    axes = _axes(axes, x.ndim)
    given = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    columns = [_for_each_axis(value, len(axes), name) for name, value in given.items()]
    for axis, width, degree, border, reach in zip(axes, *columns, strict=True):
        _check_choice(border, "the mode", list(_BORDER_MODES))
        if not 0 <= width < np.inf or degree < 0:
            raise ValueError(f"sigma and order must be finite and not negative: {width}, {degree}")
        reach = int(truncate * width + 0.5) if reach is None else _integer(reach, "the radius")
        if reach < 0:
            raise ValueError(f"the radius cannot be negative, but is {reach}")
        if width > 1e-15:
            weights = _on_axis(_gaussian_weights(width, degree, reach), axis, x.ndim)
            before = [reach if i == axis else 0 for i in range(x.ndim)]
            x = _correlated(x, weights, before, border, cval)
    return x
