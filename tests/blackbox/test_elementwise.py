"""Every elementwise operation against NumPy, on every dtype and pair of dtypes."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest

from tests.oracle import DTYPES, answers, assert_like_numpy, difference

PAIRS = list(itertools.product(DTYPES, DTYPES))
PYTHON_NUMBERS = ["True", "1", "2", "-1", "3", "300", "70000", "0.5", "2.0", "0.1", "1e30", "2j"]

EXACT_UNARY = """negative positive invert logical_not floor ceil trunc rint round isnan isinf
    isfinite nan_to_num real imag conj"""
ROUNDED_UNARY = """abs sign square sqrt exp expm1 log log1p log2 log10 sin cos tan arcsin arccos
    arctan sinh cosh tanh arcsinh arccosh arctanh angle"""
EXACT_BINARY = """add subtract equal not_equal less less_equal greater greater_equal minimum
    maximum logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor left_shift
    right_shift"""
ROUNDED_BINARY = "multiply divide arctan2 hypot logaddexp"
OPERATORS = "+ - * / // % ** & | ^ == != < <= > >="


def with_ulps(exact, rounded):
    return [(name, 0) for name in exact.split()] + [(name, 4) for name in rounded.split()]


def edge_values(dtype):
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.array([False, True])
    if kind in "iu":
        limits = np.iinfo(dtype)
        negatives = [limits.min, -7, -1] if kind == "i" else [limits.max // 2 + 1]
        return np.array([0, 1, 2, 7, limits.max - 1, limits.max, *negatives], dtype)
    if kind == "f":
        limits = np.finfo(dtype)
        finite = [0.0, -0.0, 0.1, -0.5, 1, 2.5, -7, limits.smallest_subnormal, limits.max]
        return np.array([*finite, np.inf, -np.inf, np.nan], dtype)
    return np.array([0, 1, -2, 0.5j, 1 - 3j, 1 + 2j, -0.25 + 0.1j, complex(np.nan, 1)], dtype)


def operands(keep=lambda y: y):
    """A column `x_dtype` and a row `y_dtype` of each dtype's edge values."""
    columns = {f"x_{dtype}": edge_values(dtype)[:, None] for dtype in DTYPES}
    return columns | {f"y_{dtype}": keep(edge_values(dtype)) for dtype in DTYPES}


def on_all_pairs(name):
    return [f"np.{name}(x_{a}, y_{b})" for a, b in PAIRS]


@pytest.mark.parametrize(("name", "ulps"), with_ulps(EXACT_UNARY, ROUNDED_UNARY))
def test_unary(db, name, ulps):
    texts = [f"np.{name}(y_{dtype})" for dtype in DTYPES]
    assert_like_numpy(db, texts, operands(), ulps)


@pytest.mark.parametrize("name", ["sigmoid", "softplus", "relu"])
def test_activations(db, name):
    texts = [f"{name}(y_{dtype})" for dtype in DTYPES if "complex" not in dtype]
    assert_like_numpy(db, texts, operands(), ulps=4)


@pytest.mark.parametrize(("name", "ulps"), with_ulps(EXACT_BINARY, ROUNDED_BINARY))
def test_binary(db, name, ulps):
    assert_like_numpy(db, on_all_pairs(name), operands(), ulps)


@pytest.mark.parametrize("name", ["floor_divide", "remainder"])
def test_floor_division(db, name):
    divisors = operands(lambda y: y if y.dtype.kind in "fc" else y[y != 0])
    assert_like_numpy(db, on_all_pairs(name), divisors)


def test_power(db):
    def modest(y):
        return y[~(np.abs(y) > 10) & ((y.real >= 0) | (y.dtype.kind != "i"))]

    variables = operands(modest)
    real = [text for text in on_all_pairs("power") if "complex" not in text]
    assert_like_numpy(db, real, variables, ulps=2)
    mixed = [f"x_{dtype} ** y_{b}" for dtype in ("complex64", "complex128") for b in DTYPES]
    assert_like_numpy(db, mixed, variables, ulps=16)


def test_small_whole_powers(db):
    exponents = ["3", "4", "3.0", "16", "17", "2.5", "-2", "-3", "-16"]
    texts = [f"y_float{bits} ** {exponent}" for bits in (16, 32, 64) for exponent in exponents]
    assert_like_numpy(db, [*texts, "y_int8 ** 3", "y_int8 ** 3.0"], operands(), ulps=2)


@pytest.mark.parametrize("operator", OPERATORS.split())
def test_python_numbers_are_weak(db, operator):
    variables = {f"x_{dtype}": np.array([1, 3, 100]).astype(dtype) for dtype in DTYPES}
    cases = list(itertools.product(variables, PYTHON_NUMBERS))
    texts = [f"{x} {operator} {number}" for x, number in cases]
    texts += [f"({number}) {operator} {x}" for x, number in cases]
    if operator == "**":
        # A huge power of a complex number turns by an angle that rounding makes meaningless.
        texts = [text for text in texts if not re.search("(complex|2j).*(00|e30)", text)]
    assert_like_numpy(db, texts, variables, ulps=256 if operator == "**" else 2)


def test_integers_compare_exactly_with_any_python_integer(db):
    numbers = [-(2**63), -129, -1, 256, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1]
    texts = [
        text
        for dtype, operator, number in itertools.product(DTYPES[1:9], ["==", "<", ">="], numbers)
        for text in (f"y_{dtype} {operator} {number}", f"{number} {operator} y_{dtype}")
    ]
    assert_like_numpy(db, texts, operands())


def test_where_and_clip(db):
    texts = [f"np.where(x_{a}, x_{a}, y_{b})" for a, b in PAIRS]
    texts += [f"np.clip(x_{a}, y_{b}, 7)" for a, b in PAIRS]
    for dtype, number in itertools.product(DTYPES, ["1", "-1", "300", "0.5"]):
        texts += [
            f"np.where(y_bool, x_{dtype}, {number})",
            f"np.clip(y_{dtype}, {number}, None)",
            f"np.clip(y_{dtype}, None, {number})",
        ]
    assert_like_numpy(db, texts, operands())


def test_options(db):
    variables = {f"x_{dtype}": np.array([0, 1.26, 15, 25, 104.5]).astype(dtype) for dtype in DTYPES}
    texts = [f"np.round(x_{dtype}, {decimals})" for dtype in DTYPES[1:] for decimals in (-1, 1, 2)]
    texts += [f"np.angle(x_{dtype} * 1j, deg=True)" for dtype in DTYPES]
    assert_like_numpy(db, texts, variables, ulps=1)
    texts = [f"np.nan_to_num(y_{dtype}, nan=1, posinf=2, neginf=-3)" for dtype in DTYPES]
    assert_like_numpy(db, texts, operands())


def test_a_sparse_tensor_of_rank_zero_counts_as_a_number(db):
    db.put("z", np.array(3.0), layout="sparse")
    got = answers(db, ["z * ones(2)", "z + Sparse.eye(2)", "z * Sparse.eye(2)"])
    assert [answer.is_sparse for answer in got] == [False, False, True]
    assert [answer.values.sum() for answer in got] == [6, 14, 6]


def test_casts(db):
    def defined(x, dtype):
        """NumPy leaves open which integer a float becomes if the type cannot hold it."""
        if x.dtype.kind in "fc" and np.dtype(dtype).kind in "iu":
            return x[(np.abs(x.real) < 100) & (x.real > -1 if dtype[0] == "u" else True)]
        return x

    variables = {f"{a}_{b}": np.tile(defined(edge_values(a), b), 9) for a, b in PAIRS}
    assert_like_numpy(db, [f"{a}_{b}.astype({b})" for a, b in PAIRS], variables)


@pytest.mark.parametrize("text", ["a + b", "a * b - a", "a / b + 0.1", "np.sqrt(np.abs(a)) * b"])
def test_bfloat16_rounds_after_each_operation(db, text):
    a, b = np.random.default_rng(0).normal(size=(2, 700)).astype(np.float32)
    preamble = "a = a.astype(bfloat16); b = b.astype(bfloat16)"
    [got] = answers(db, [f"({text}).astype(float32)"], {"a": a, "b": b}, preamble)
    half = ml_dtypes.bfloat16
    expected = eval(
        text.replace("0.1", "half(0.1)"),
        {"np": np, "half": half, "a": a.astype(half), "b": b.astype(half)},
    )
    assert difference(got.values, expected.astype(np.float32)) is None
