"""The parts of NumPy that are not plain functions, against NumPy itself."""

import numpy as np
import pytest

from tests.oracle import assert_like_numpy, check, sample

DTYPES = ["float64", "float32", "int8", "uint16", "bool"]
BINARY = """add subtract multiply divide minimum maximum fmin fmax logical_and logical_or
    logical_xor bitwise_and bitwise_or bitwise_xor hypot logaddexp gcd"""


def variables(dtype):
    x = sample((3, 4, 5), dtype)
    x = np.where(x == 0, x.dtype.type(1), x) if dtype != "bool" else x
    return {"x": x, "m": sample((4, 5), "bool", 1), "empty": x[:0]}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "calls",
    [
        "reduce(x); reduce(x, -1, keepdims=True); reduce(x, None); reduce(x, (0, 2))",
        "reduce(empty); reduce(x, 1, initial=1); reduce(x, 2, where=m); reduce(x[0, 0, 0])",
        "accumulate(x); accumulate(x, 2); accumulate(empty, 1); outer(x[0, 0], x[1])",
        "reduceat(x, [1, 2, 4], 2); reduceat(x, [2, 0, 0, 1]); reduceat(x, [3])",
    ],
)
def test_the_methods_of_ufuncs(db, dtype, calls):
    texts = [f"np.{ufunc}.{call}" for ufunc in BINARY.split() for call in calls.split("; ")]
    assert_like_numpy(db, texts, variables(dtype), ulps=64, scale=1)


@pytest.mark.parametrize("ufunc", ["add", "subtract", "multiply", "maximum", "power", "bitwise_or"])
@pytest.mark.parametrize(
    "arguments",
    ["[0, 2, 0, -1], 2", "[1, 1], x[:2] + 0", "([0, 0, 2], [1, 1, 3]), [1, 2, 3]", "x > 5, 3"],
)
def test_at_applies_a_ufunc_once_for_each_index(db, ufunc, arguments):
    x = np.arange(12).reshape(3, 4) % 7
    check(db, f"np.{ufunc}.at(x, {arguments})\nx", x=x)
    check(db, f"y = x + 1\nnp.{ufunc}.at(y, {arguments})\ny", x=x)


def test_at_with_one_operand(db):
    check(db, "np.negative.at(x, [0, 1, 1])\nx", x=[1.0, 2.0, 3.0])


@pytest.mark.parametrize("dtype", DTYPES)
def test_where_and_initial_on_reductions(db, dtype):
    options = ["where=m", "1, where=m, keepdims=True", "initial=1", "(0, 2), where=m, initial=1"]
    names = "sum prod min max any all mean var std nansum nanmin nanmax nanmean nanvar"
    texts = [f"np.{name}(x, {given})" for name in names.split() for given in options]
    texts += ["x.max(0, initial=1)", "np.min(empty, 0, initial=1)", "x.var(2, ddof=1, where=m)"]
    given = variables(dtype)
    if dtype == "float64":
        given["x"][0, 1, :] = np.nan
    assert_like_numpy(db, texts, given, ulps=256, scale=1)


@pytest.mark.parametrize(
    "program",
    [
        "np.divide(x, y, out=np.zeros(4), where=y != 0)",
        "np.floor_divide(x, y, out=np.full(4, -1), where=y != 0)",
        "np.add(x, 200, dtype=np.float32)",
        "np.sqrt(x, dtype=np.float32)",
        "np.multiply(x, y, out=x)\nx",
        "np.multiply(x, y, out=(x,), where=y != 0)\nx",
        "np.add(1, 2, out=x)\nx",
        "z = x * 1.0\nnp.exp(y * 0, out=z, where=y > 0)\nz",
        "z = np.zeros(2)\nnp.sum(x.reshape(2, 2), 0, out=z)\nz",
    ],
)
def test_where_out_and_dtype_on_ufuncs(db, program):
    check(db, program, x=[4, 9, 16, 25], y=[2, 0, -3, 0])


@pytest.mark.parametrize(
    "call",
    ["np.copyto(src=7, dst=x)", "np.put(a=x, ind=[1], v=7)", "np.place(arr=x, mask=x > 4, vals=7)"],
)
def test_the_argument_that_is_written_may_be_given_by_name(db, call):
    check(db, f"{call}\nx", x=[4, 9, 16])


def test_ufuncs_refuse_what_numpy_does(db):
    texts = [
        "np.add(x, 1.5, dtype=np.int64)",
        "np.add(x, 1.5, out=x + 0)",
        "np.add(x, 1, where=x)",
        "np.sum(x, out=x + 0)",
        "np.add.reduce(x, out=x + 0)",
        "np.argmax(x, where=x > 0)",
        "np.sin.reduce(x)",
    ]
    assert_like_numpy(db, texts, {"x": np.arange(3)})
    db.query("np.sum.reduce([1])").fails("type_error", "not elementwise")


def test_indexers(db):
    texts = """np.r_[1:4, 0, x]; np.r_[0:1:5j]; np.r_[0:1:0.25, 7]; np.r_[f, 1.5]; np.r_[:3]
        np.r_["1", m, m]; np.r_["0,2", x, x]; np.r_["0,2,0", x, x]; np.r_["1,3,1", x, x]
        np.c_[x, x]; np.c_[m, x[:2]]; np.c_[1:3]; np.c_[1, 2]; np.r_[m, x]
        np.mgrid[0:2, 1:4]; np.mgrid[-1:1:5j]; np.mgrid[0:1:3j, 0:2]; np.mgrid[0:1:0.5, 5:1:-2]
        np.ogrid[0:2, 1:4][0]; np.ogrid[0:2, 0:1:3j][0]; np.ogrid[0:3]
        m[np.s_[::-1, 1]]; x[np.s_[1:]]; m[np.index_exp[1:]]; m[np.ix_([1, 0], x > 1)]
        np.ix_([], x)[0]; np.ix_(m)[0]
        np.lib.stride_tricks.sliding_window_view(x, 2)"""
    given = {"x": np.arange(1, 4), "m": np.arange(6).reshape(2, 3), "f": np.ones(2, np.float32)}
    assert_like_numpy(db, [text.strip() for text in texts.replace("\n", ";").split(";")], given)


def test_limits_of_dtypes(db):
    floats = """bits eps epsneg max min tiny smallest_normal smallest_subnormal precision resolution
        nexp nmant machep negep maxexp minexp"""
    texts = [
        f"np.array(np.finfo({dtype}).{name})"
        for dtype in ["float16", "float32", "float64", "complex64", "int8"]
        for name in floats.split()
    ]
    assert_like_numpy(db, texts, {})
    for dtype in ["int8", "uint8", "int64", "uint64"]:
        limits = np.iinfo(dtype)
        reply = db.query(f"i = np.iinfo({dtype}); [i.min, i.max, i.bits]")
        assert reply.json() == [limits.min, limits.max, limits.bits]


def test_functions_that_take_functions(db):
    texts = [
        "np.apply_along_axis(lambda v, k: np.outer(v, v[:k]), 1, x, 2)",
        "np.apply_along_axis(np.sort, -1, x)",
        "np.apply_along_axis(np.sum, 0, x[:, :0])",
        "np.apply_over_axes(np.sum, x, [0, -1])",
        "np.fromfunction(lambda i, j: 10 * i + j, (2, 3), dtype=np.int8)",
        "np.piecewise(x, [x < 3, x > 20], [-1, lambda v: v - v.min()])",
        "np.piecewise(x[0, 2], x[0, 2] < 3, [lambda v, k: v * k, 9], 5)",
        "np.piecewise(np.array(2.5), [True, False], [1, 2])",
        "np.vectorize(lambda a, b: a if a > b else 0)(x, b=x[0, 0] * 4)",
        "np.vectorize(divmod)(x, 5)[1]",
        "np.vectorize(abs, otypes=[np.float32])(x[:0])",
    ]
    assert_like_numpy(db, texts, {"x": np.arange(24).reshape(2, 3, 4)[:, ::-1]})


def test_ufuncs_whose_operands_have_an_order(db):
    names = ["floor_divide", "mod", "power", "lcm", "left_shift", "copysign"]
    texts = [f"np.{name}.{method}(x, 1)" for name in names for method in ["reduce", "accumulate"]]
    assert_like_numpy(db, texts, {"x": np.array([[7, 3, 2], [5, 2, 1]])}, ulps=4)
