"""What NumPy lacks, from SciPy, from pandas or by its definition, with eindb's dtypes."""

import numpy as np
import pandas as pd
import scipy.ndimage
import scipy.special


def _real_function(function):
    """Computes in double precision. Integers give float64, and floats keep their dtype."""

    def typed(x, *args, **options):
        x = np.asarray(x)
        wide = x.astype(np.float64, casting="same_kind")
        result = np.asarray(function(wide, *args, **options))
        return result.astype(x.dtype if x.dtype.kind == "f" else np.float64)

    return typed


def _gelu(x, approximate="none"):
    if approximate == "none":
        return x * scipy.special.ndtr(x)
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def accumulate(x, op, axis=0):
    ufunc = getattr(np, op)
    return ufunc.accumulate(x, axis, ufunc(x, x).dtype)


def _aggregate(slices, op):
    """Over axis 0. Floats are reduced in double precision, since NumPy's own sums drift."""
    if op == "count":
        return np.sum(~np.isnan(slices), 0)
    if op.startswith("bitwise"):
        return getattr(np, op).reduce(slices, 0, slices.dtype)
    if slices.dtype.kind == "c" and op.endswith(("min", "max")):
        raise TypeError("complex values have no order")
    plain = np.asarray(getattr(np, op)(slices, 0))
    if slices.dtype.kind not in "fc":
        return plain
    wide = slices.astype(np.result_type(slices, np.float64))
    return np.asarray(getattr(np, op)(wide, 0)).astype(plain.dtype)


def scatter_reduce(x, indices, op, size, axis=0):
    slices = np.moveaxis(x, axis, 0)
    bins = np.arange(size)[indices]
    like = _aggregate(np.zeros((1, *slices.shape[1:]), x.dtype), op)
    results = [_aggregate(slices[bins == bin], op) for bin in range(size)]
    return np.moveaxis(np.array(results, like.dtype).reshape(size, *like.shape), 0, axis)


def groupby(x, labels, op, axis=0):
    keys, bins = np.unique(labels, return_inverse=True)
    return keys, scatter_reduce(x, bins, op, len(keys), axis)


def rolling(x, window, op, axis=0, center=False, min_periods=None):
    rows = np.moveaxis(x, axis, 0).astype(np.float64, casting="same_kind")
    if rows.size == 0:
        return np.zeros(x.shape)
    frame = pd.DataFrame(rows.reshape(len(rows), -1))
    results = getattr(frame.rolling(window, min_periods, center), op)()
    return np.moveaxis(results.to_numpy().reshape(rows.shape), 0, axis)


def correlate_valid(x, kernel):
    dtype = np.result_type(x, kernel)
    if kernel.size == 0:
        raise ValueError("the kernel is empty")
    wide = np.result_type(dtype, np.float64) if dtype.kind in "fc" else np.int64
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(wide), kernel.shape)
    return np.sum(windows * kernel.astype(wide), tuple(range(x.ndim, 2 * x.ndim))).astype(dtype)


def _convolve(x, kernel, mode="reflect", **options):
    """SciPy overlooks a kernel's empty axes, and gives garbage if it must reflect many times."""
    x, kernel = np.asarray(x), np.asarray(kernel)
    if kernel.size == 0:
        raise ValueError("the kernel is empty")
    if mode != "reflect" or x.size == 0 or x.ndim == 0 or x.ndim != kernel.ndim:
        return scipy.ndimage.convolve(x, kernel, mode=mode, **options)
    padded = np.pad(x, [(n // 2, n // 2) for n in kernel.shape], "symmetric")
    inside = tuple(slice(n // 2, n // 2 + m) for n, m in zip(kernel.shape, x.shape, strict=True))
    return scipy.ndimage.convolve(padded, kernel, mode="constant", **options)[inside]


def _filter(function):
    """SciPy refuses shapes by a RuntimeError."""

    def checked(x, *args, **options):
        try:
            return function(x, *args, **options)
        except RuntimeError as error:
            raise ValueError(error) from None

    return checked


def svds(x, k):
    u, s, vt = np.linalg.svd(x, False)
    if x.ndim != 2 or k > len(s):
        raise ValueError("there are not so many singular values")
    return u[:, :k], s[:k], vt[:k]


BEYOND_NUMPY = {
    "svds": svds,
    "gaussian_filter": _filter(scipy.ndimage.gaussian_filter),
    "convolve_nd": _filter(_convolve),
    "erf": _real_function(scipy.special.erf),
    "erfc": _real_function(scipy.special.erfc),
    # SciPy's own gives -inf for -inf, where the C standard says inf.
    "gammaln": _real_function(lambda x: np.where(np.isinf(x), np.inf, scipy.special.gammaln(x))),
    # NumPy's own overflows early in float16 and float32, and gives NaN for an infinity.
    "i0": _real_function(lambda x: np.where(np.isinf(x), np.inf, np.i0(x))),
    "log_softmax": _real_function(scipy.special.log_softmax),
    "gelu": _real_function(_gelu),
    "silu": _real_function(lambda x: x * scipy.special.expit(x)),
    "accumulate": accumulate,
    "scatter_reduce": scatter_reduce,
    "groupby": groupby,
    "rolling": rolling,
    "correlate_valid": correlate_valid,
}
