"""Runs the same text in eindb and in NumPy, and compares what they give."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

from tests.beyond_numpy import BEYOND_NUMPY

DTYPES = [
    *["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
    *["float16", "float32", "float64", "complex64", "complex128"],
]

# What NumPy raises for operands that it does not take.
REFUSALS = (TypeError, ValueError, OverflowError, IndexError, ZeroDivisionError)


def _in_float(function):
    """Gives a function of real float64 values the dtypes of NumPy's `exp`."""

    def typed(x):
        dtype = np.exp(x).dtype
        return function(np.asarray(x).astype(np.float64, casting="same_kind")).astype(dtype)

    return typed


def _topk(x, k, axis):
    """Best first, ties by lower index, NaN last."""
    if x.dtype.kind == "c":
        raise TypeError("complex values have no largest")
    if k > x.shape[axis]:  # `take` lets this pass if another axis is empty
        raise ValueError("k is more than the axis has")
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(np.where(np.isnan(x), 1, -ranks), axis, kind="stable")
    indices = np.take(order, np.arange(k), axis)
    return [np.take_along_axis(x, indices, axis), indices]


def _statistic(function):
    """Computes in double precision, since NumPy's own sums drift, and rounds to NumPy's dtype."""

    def accurate(x, *args, **options):
        plain = np.asarray(function(x, *args, **options))
        if plain.dtype.kind not in "fc" or options.get("dtype") is not None:
            return plain
        wide = np.asarray(x).astype(np.result_type(x, np.float64))
        return np.asarray(function(wide, *args, **options)).astype(plain.dtype)

    return accurate


def _inexact(x):
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def _logsumexp(x, **options):
    """SciPy's own refuses empty tensors, and gives rank 0 an axis."""
    shape = np.sum(x, **options).shape
    if x.size == 0:
        return np.full(shape, -np.inf, _inexact(x).dtype)
    return np.reshape(scipy.special.logsumexp(_inexact(x), **options), shape)


def _norm(x, axis, keepdims=False):
    axis = tuple(range(x.ndim))[-2:] if axis is None else axis
    return np.sqrt(np.sum(np.abs(_inexact(x)) ** 2, axis=axis, keepdims=keepdims))


def _round(x, decimals=0):
    """NumPy's own overflows while scaling a value that is too large to have such decimals."""
    rounded = np.round(x, decimals)
    if decimals <= 0 or rounded.dtype.kind not in "fc":
        return rounded
    return np.where(np.isfinite(rounded), rounded, x)


def _beside_infinities(quantile):
    """NumPy's own gives NaN wherever one of the two nearest values is infinite."""

    def exact(x, *args, **options):
        plain = quantile(x, *args, **options)
        if not np.isinf(x).any():
            return plain
        low, high = (
            quantile(x, *args, **options | {"method": end}).astype(plain.dtype)
            for end in ("lower", "higher")
        )
        return np.where(np.isfinite(plain), plain, np.where(low == high, low, low + high))

    return exact


def _on_a_copy(write):
    """Makes a function that writes in place give the changed copy."""

    def changed(x, *args, **options):
        copy = np.array(x, order="C")
        write(copy, *args, **options)
        return copy

    return changed


class _NumPy:
    """NumPy, with true values where an intermediate of its own is not finite."""

    round = staticmethod(_round)
    quantile = staticmethod(_beside_infinities(np.quantile))
    percentile = staticmethod(_beside_infinities(np.percentile))

    def __getattr__(self, name):
        return getattr(np, name)


_WRITERS = "copyto fill_diagonal place put put_along_axis putmask"
_STATISTICS = "sum prod mean var std nansum nanmean nanvar nanstd quantile"

NAMES = {
    "np": _NumPy(),
    "inf": np.inf,
    "nan": np.nan,
    **{dtype: np.dtype(dtype) for dtype in DTYPES},
    **{name: _statistic(getattr(_NumPy(), name)) for name in _STATISTICS.split()},
    **{name: _on_a_copy(getattr(np, name)) for name in _WRITERS.split()},
    "fill": _on_a_copy(np.ndarray.fill),
    "norm": _statistic(_norm),
    "logsumexp": _statistic(_logsumexp),
    "softmax": _statistic(lambda x, **options: scipy.special.softmax(_inexact(x), **options)),
    "sigmoid": _in_float(scipy.special.expit),
    "softplus": _in_float(lambda x: np.logaddexp(x, 0)),
    # `floor` refuses complex numbers, as `relu` does.
    "relu": lambda x: np.maximum(x, np.zeros_like(np.floor(x))),
    "topk": _topk,
    **BEYOND_NUMPY,
    "nnz": np.count_nonzero,
    "as_dense": np.asarray,
    "as_sparse": lambda x: np.where(x == 0, np.zeros_like(x), x),
    "detach": np.asarray,
    "pinv": np.linalg.pinv,
    "persist": lambda x: x,
}


def in_numpy(program, variables):
    """The value of the last line. Earlier lines write to copies of the variables."""
    *statements, result = program.split("\n")
    names = NAMES | (
        {name: np.array(x) for name, x in variables.items()} if statements else variables
    )
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec("\n".join(statements), names)
        return np.asarray(eval(result, names))


@dataclass
class Answer:
    values: np.ndarray
    is_sparse: bool


def _elements(items, dtype):
    if dtype.kind == "c":
        return np.array([complex(float(real), float(imag)) for real, imag in items], dtype)
    return np.array([float(item) for item in items] if dtype.kind == "f" else items, dtype)


def _answer(tensor):
    dtype, shape = np.dtype(tensor["dtype"]), tensor["shape"]
    if tensor["layout"] == "dense":
        return Answer(_elements(tensor["data"], dtype).reshape(shape), False)
    coordinates = [tuple(coordinate) for coordinate, _ in tensor["data"]]
    entries = _elements([value for _, value in tensor["data"]], dtype)
    assert coordinates == sorted(set(coordinates)), "entries are out of order, or repeated"
    assert np.all(entries != 0), "a zero is listed"
    values = np.zeros(shape, dtype)
    for coordinate, value in zip(coordinates, entries, strict=True):
        values[coordinate] = value
    return Answer(values, True)


def answers(db, texts, params=None, preamble=""):
    """eindb's values for these expressions, from one request."""
    program = f"{preamble}\n[{', '.join(texts)}]"
    reply = db.query(program, params, nonfinite="string", scalar="object")
    assert reply.status == 200, f"{reply.text}\n{program[:2000]}"
    return [_answer(tensor) for tensor in reply.json()]


def difference(got, expected, ulps=0, scale=0):
    """Says how the arrays differ, or None. Errors count in ULP of the value, plus `scale`."""
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"got {got.dtype}{list(got.shape)}, not {expected.dtype}{list(expected.shape)}"
    agree = got == expected
    if got.dtype.kind in "fc":
        limits = np.finfo(got.dtype)
        with np.errstate(all="ignore"):
            a, b = got.astype(np.complex128), expected.astype(np.complex128)
            unit = float(limits.eps) * (np.abs(b) + scale) + float(limits.smallest_subnormal)
            agree = agree | (np.isfinite(a) & np.isfinite(b) & (np.abs(a - b) <= ulps * unit))
        if got.dtype.kind == "f":
            agree |= np.isnan(got) & np.isnan(expected)
        else:
            # Which part is NaN and which infinite depends on the order of the arithmetic.
            agree |= ~np.isfinite(got) & ~np.isfinite(expected)
    if np.all(agree):
        return None
    at = tuple(int(i) for i in np.argwhere(~np.atleast_1d(agree))[0])[: got.ndim]
    return f"at {list(at)} got {got[at]!r}, not {expected[at]!r}"


def assert_like_numpy(db, texts, variables, ulps=0, scale=0, stored=False):
    """Each expression gives NumPy's dtype, shape and values, or is refused as NumPy refuses it."""
    params = None if stored else variables
    expected, faults = {}, []
    for text in texts:
        try:
            expected[text] = in_numpy(text, variables)
        except REFUSALS as refusal:
            used = {name: x for name, x in (params or {}).items() if name in text}
            reply = db.query(text, used or None)
            if reply.status != 400:
                faults.append(f"{text}: got {reply.text[:100]}, though NumPy says {refusal}")
    for text, got in zip(expected, answers(db, list(expected), params), strict=True):
        if fault := difference(got.values, expected[text], ulps, scale):
            faults.append(f"{text}: {fault}")
    assert not faults, "\n".join(faults[:12])


def assert_same(ours, theirs, tolerance=0.0):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if tolerance:
        assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    else:
        assert_array_equal(ours, theirs)


def check(db, program, tolerance=0.0, **arrays):
    """Stores `arrays`, so that reads cross the edges of blocks, and compares the last line."""
    arrays = {name: np.asarray(x) for name, x in arrays.items()}
    for name, x in arrays.items():
        db.put(name, x)
    assert_same(db.evaluate(program), in_numpy(program, arrays), tolerance)


def sample(shape, dtype, seed=0):
    """Values with many ties, and with the extremes of the dtype among them."""
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    values = random.integers(-40, 40, shape) / (4 if dtype.kind in "fc" else 1)
    if dtype.kind == "b":
        return values > 0
    if dtype.kind == "c":
        return (np.trunc(values / 4) + 1j * random.integers(-3, 3, shape)).astype(dtype)
    if dtype.kind == "f":
        return values.astype(dtype)
    values = values.astype(np.int64).astype(dtype)
    values.flat[1::17], values.flat[5::17] = np.iinfo(dtype).min, np.iinfo(dtype).max
    return values


def random_array(rng, dtype, shape, zeros=0.2, non_finite=0.0):
    """Modest values, with the given shares of zeros and of NaNs and infinities."""
    dtype, size = np.dtype(dtype), math.prod(shape)
    if dtype.kind in "fc":
        parts = rng.integers(-40, 41, (2, size)) / rng.choice([1, 4, 10])
        values = parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]
        odd = rng.random(size) < non_finite
        values[odd] = rng.choice([np.nan, np.inf, -np.inf], odd.sum())
    else:
        values = rng.integers(0 if dtype.kind == "u" else -12, 13, size)
    values[rng.random(size) < zeros] = 0
    return values.astype(dtype).reshape(shape)
