"""Each function of `eindb.array_api` has the signature and the results of array-api-strict's."""

import inspect

import array_api_strict
import eindb.array_api
import numpy as np
import pytest
from numpy.testing import assert_allclose

RNG = np.random.default_rng(0)
SQUARE = RNG.normal(size=(2, 3, 3))
VALUES = {
    "x": RNG.uniform(0.1, 0.9, (3, 4)).astype(np.float32),
    "y": np.array([2.5, -0.5, 1.0, -3.0]),
    "z": RNG.normal(size=(3, 4)) + 1j * RNG.normal(size=(3, 4)),
    "i": np.array([[3, 1, 1, 0], [2, 2, 0, 2], [1, 3, 1, 3]], np.int8),
    "j": np.array([2, 0, 1, 2]),
    "b": RNG.random((3, 4)) < 0.5,
    "m": SQUARE,
    "h": SQUARE @ SQUARE.mT + np.eye(3),
}


def calls(names, *arguments):
    return [f"xp.{name}({each})" for name in names.split() for each in arguments]


def calls_in(module, names, *arguments):
    return calls(" ".join(f"{module}.{name}" for name in names.split()), *arguments)


CALLS = [
    *calls("abs acos asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2", "x", "z"),
    *calls("conj negative positive real reciprocal round sign sin sinh sqrt square", "x", "z"),
    *calls("tan tanh isfinite isinf isnan", "x", "z"),
    *calls("ceil floor trunc round sign", "y", "i"),
    *calls("acosh imag", "z"),
    *calls("signbit", "y"),
    *calls("add subtract multiply pow floor_divide remainder", "x, y", "i, j + 1", "2, x"),
    *calls("equal not_equal less less_equal greater greater_equal maximum minimum", "i, j", "x, 1"),
    *calls("atan2 copysign divide hypot logaddexp nextafter", "x, y", "x, 0.5"),
    *calls("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift", "i, j"),
    *calls("logical_and logical_or logical_xor", "b, b[0, :]", "b, True"),
    *calls("bitwise_invert logical_not", "b"),
    *calls("clip", "x", "x, 0.3, x[0, :] + 0.2", "i, max=2"),
    *calls("all any count_nonzero max min sum prod argmax argmin", "i", "x, axis=0, keepdims=True"),
    *calls("sum prod", "i, axis=(1, 0), dtype=xp.float32"),
    *calls("mean std var", "x", "x, axis=-1, keepdims=True"),
    *calls("std var", "x, correction=1.5"),
    *calls("cumulative_sum cumulative_prod", "y", "i, axis=1, include_initial=True"),
    *calls("diff", "x", "x, axis=0, n=2, prepend=x, append=x"),
    *calls("sort argsort", "i", "i, descending=True", "i, axis=0, descending=True"),
    *calls("unique_all unique_counts unique_inverse nonzero", "i"),
    "xp.sort(xp.unique_values(i))",
    *calls("searchsorted", "xp.sort(j), i", "y, 1.0, side='right', sorter=xp.argsort(y)"),
    *calls("isin", "i, j", "1, j"),
    *calls("where", "b, x, y", "b, i, 7"),
    *calls("take", "y, j", "x, -j, axis=1"),
    *calls("take_along_axis", "x, xp.astype(i, xp.int64)"),
    *calls("concat stack", "[x, x]", "(i, i), axis=-1"),
    *calls("unstack flip", "x", "x, axis=1"),
    *calls("broadcast_arrays meshgrid", "y, y[:1]"),
    *calls("broadcast_to tile", "y, (2, 4)"),
    *calls("broadcast_shapes", "", "(3, 1), (2, 1, 0), ()"),
    *calls("expand_dims", "x, -1", "x, (0, 3)"),
    *calls("squeeze", "x[:1, :], 0"),
    *calls("moveaxis", "m, 0, -1"),
    *calls("permute_dims", "m, (2, 0, 1)"),
    *calls("repeat", "x, 2", "x, j, axis=1"),
    *calls("reshape", "x, (2, -1)"),
    *calls("roll", "x, 5", "x, (1, -1), axis=(0, 1)"),
    *calls("tril triu", "m", "i, k=-1"),
    *calls("asarray", "True", "[1, 2.5]", "[2 ** 64 - 1, 1], dtype=xp.uint64", "i, dtype=xp.int16"),
    *calls("astype", "y, xp.int32", "b, xp.complex64"),
    *calls("from_dlpack", "x", "np.arange(3)"),
    *calls("arange", "4", "1, 0, -0.25", "5, dtype=xp.float32"),
    *calls("linspace", "0, 1j, 3", "1, 2, 4, endpoint=False, dtype=xp.float32"),
    *calls("eye", "2", "2, 3, k=1, dtype=xp.bool"),
    *calls("zeros ones", "2", "(0, 3), dtype=xp.uint8"),
    *calls("zeros_like ones_like", "i", "i, dtype=xp.complex64"),
    *calls("full", "2, True", "(), 7", "(1, 2), 1.5, dtype=xp.float32"),
    *calls("full_like", "x, 3"),
    *["xp.empty((2, 3)).shape", "xp.empty_like(i).dtype == xp.int8"],
    *["xp.result_type(i, xp.uint8, 1) == xp.int16", "xp.result_type(x, 1j) == xp.complex64"],
    *calls("can_cast", "i, xp.int16", "xp.float64, xp.float32"),
    *calls("isdtype", "xp.int8, 'integral'", "xp.bool, ('numeric', xp.int8)", "x.dtype, x.dtype"),
    *["xp.finfo(z).eps", "xp.finfo(xp.float32).smallest_normal", "xp.iinfo(i).min"],
    "sorted(xp.__array_namespace_info__().dtypes(kind=('bool', 'complex floating')))",
    *calls("matmul tensordot vecdot", "m[0, ...], h[0, ...]"),
    *calls("matrix_transpose", "m"),
    *calls_in("linalg", "matmul solve cross vecdot", "m, h"),
    *calls_in("linalg", "tensordot", "m, h, axes=((0, 1), (0, 2))"),
    *calls_in("linalg", "cholesky det inv pinv slogdet eigvalsh svdvals matrix_rank", "h"),
    *calls_in("linalg", "diagonal trace matrix_transpose matrix_norm vector_norm", "m", "z"),
    *calls_in("linalg", "pinv matrix_rank", "m, rtol=xp.asarray([0.5, 0.1])"),
    *calls_in("linalg", "matrix_power", "m, -2"),
    *calls_in("linalg", "outer", "y, y"),
    # Signs and order are free.
    *["xp.matmul(*xp.linalg.qr(x, mode='complete'))", "xp.abs(xp.linalg.eigh(h).eigenvectors)"],
    *["xp.abs(xp.linalg.svd(x, full_matrices=False).Vh)", "xp.sum(xp.linalg.eigvals(h))"],
    "xp.sum(xp.linalg.eig(m).eigenvalues, axis=-1)",
    *calls_in("fft", "fft ifft irfft hfft", "z", "z, n=5, axis=0, norm='ortho'"),
    *calls_in("fft", "rfft ihfft", "x", "x, n=5, axis=0, norm='forward'"),
    *calls_in("fft", "fftn ifftn irfftn", "z", "z, s=(2, 6), axes=(1, 0)"),
    *calls_in("fft", "rfftn fftshift ifftshift", "x", "x, axes=(0,)"),
    *calls_in("fft", "fftfreq rfftfreq", "5", "4, d=0.5, dtype=xp.float32"),
    *["x[b]", "x[1, ::-2]", "x[..., None]", "x[j, j]", "x.T", "m.mT", "m @ h", "1 - i", "~b"],
    *["bool(b[0, 0])", "int(y[0])", "float(i[0, 0])", "complex(z[0, 0])", "x.size", "x.ndim"],
]


def assert_same(found, expected, call):
    if hasattr(expected, "__array_namespace__"):
        assert isinstance(found, eindb.array_api.Array), call
        expected = np.from_dlpack(expected)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), call
        slack = 200 * np.finfo(found.dtype).eps if found.dtype.kind in "fc" else 0
        assert_allclose(found.numpy(), expected, slack, slack, err_msg=call)
    elif isinstance(expected, tuple):
        assert isinstance(found, tuple), call
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None), call
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, call)
    else:
        assert (type(found), found) == (type(expected), expected), call


def names_for(xp):
    return {"xp": xp, "np": np, **{name: xp.asarray(x) for name, x in VALUES.items()}}


def test_results_are_those_of_the_strict_namespace(client):
    ours, strict = names_for(eindb.array_api), names_for(array_api_strict)
    for call in CALLS:
        assert_same(eval(call, ours), eval(call, strict), call)


@pytest.mark.parametrize(
    "statement",
    ["x[0, :] = 2", "x[b] = 0", "x[..., 1] = x[..., 0]", "x *= x[0, :]", "i <<= 2", "h @= m"],
)
def test_so_are_changes_in_place(client, statement):
    ours = names_for(eindb.array_api)
    strict = {name: array_api_strict.asarray(x, copy=True) for name, x in VALUES.items()}
    for names in (ours, strict):
        exec(statement, names)
    assert_same(ours[statement[0]], strict[statement[0]], statement)


def test_where_the_strict_namespace_departs_from_the_standard(client):
    xp = eindb.array_api
    assert xp.isin(xp.asarray([1, 2]), 2, invert=True).tolist() == [True, False]
    x, y = xp.asarray([xp.inf, xp.inf, 1, 7]), xp.asarray([2, -2, -xp.inf, 2])
    results = [xp.floor_divide(x, y), x // y]
    x //= y
    for result in [*results, x]:
        assert str(result.tolist()) == "[inf, -inf, -0.0, 3.0]"
    z = xp.expm1(xp.asarray([complex(-xp.inf, xp.nan), complex(xp.nan, 0)])).numpy()
    assert z[0] == -1 and np.isnan(z[1].real) and z[1].imag == 0


def outline(function):
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.kind) for each in parameters if each.kind != each.VAR_KEYWORD]


@pytest.mark.parametrize("module", ["", "linalg.", "fft."])
def test_every_function_is_there_and_tried(module):
    ours, strict = (
        eval(f"xp.{module}"[:-1], {"xp": xp}) for xp in (eindb.array_api, array_api_strict)
    )
    for name in strict.__all__:
        if inspect.isfunction(function := getattr(strict, name)) and "strict" not in name:
            assert outline(vars(ours)[name]) == outline(function), name
            assert any(f"xp.{module}{name}(" in call for call in CALLS), name
