"""Composite operations and gradients where an intermediate would overflow or underflow.

The true values are computed in long double, whose range is far wider, or in fractions.
"""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.oracle import answers, difference, in_numpy

FLOATS = ["float16", "float32", "float64"]
LAYOUTS = ["dense", "sparse"]


def widened(x):
    return np.asarray(x).astype(np.result_type(x, np.longdouble))


def assert_true_values(db, cases, params=None, ulps=8, scale=0):
    """`cases` gives the true value of each expression, which counts wherever the dtype holds it."""
    faults = []
    for (text, true), got in zip(cases.items(), answers(db, list(cases), params), strict=True):
        with np.errstate(all="ignore"):
            expected = np.asarray(true).astype(got.values.dtype)
        if fault := difference(got.values, expected, ulps, scale):
            faults.append(f"{text}: {fault}")
    assert not faults, "\n".join(faults[:20])


def rows_of_every_size(dtype, columns=150):
    """Each row has a size of its own, from subnormal to the largest. The last two mix them all."""
    limits, rng = np.finfo(dtype), np.random.default_rng(0)
    exponents = np.linspace(limits.minexp - limits.nmant + 3, limits.maxexp, 41).astype(int)
    rising = np.sort(rng.choice(exponents, columns))
    exponents = np.vstack([np.repeat(exponents[:, None], columns, 1), rising, rising[::-1]])
    real, imag = np.ldexp(rng.uniform(-0.3, 0.99, (2, *exponents.shape)), exponents)
    x = (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)
    x[rng.random(x.shape) < 0.2] = 0
    x[::2, :70] = 0
    return x


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", "complex128"])
def test_statistics_at_every_size(db, dtype, layout):
    x = rows_of_every_size(dtype)
    gappy = np.where(np.random.default_rng(1).random(x.shape) < 0.3, np.nan, x)
    gappy[1::3, :140] = np.nan
    for name, values in {"x": x, "gappy": gappy}.items():
        db.put(name, values, layout=layout)
        db.put(f"{name}_t", np.ascontiguousarray(values.T), layout=layout)
    wide = {"x": widened(x), "gappy": widened(gappy)}
    wide |= {f"{name}_t": values.T for name, values in wide.items()}

    operands = ["{}, axis=1", "{}_t, axis=0", "{}", "{}[:, 140:143], axis=1"]
    texts = [
        f"np.{name}({operand.format('gappy' if 'nan' in name else 'x')})"
        for name in ["mean", "var", "std", "linalg.norm", "nanmean", "nanvar", "nanstd"]
        for operand in operands
        if not (name.endswith("mean") and "140" in operand)  # So few terms may cancel.
    ]
    texts += ["np.std(x, axis=1, ddof=1)", "np.nanstd(gappy, axis=1, ddof=1.5)"]
    assert_true_values(db, {text: in_numpy(text, wide) for text in texts})


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_norms_of_any_order_at_every_size(db, dtype, layout):
    x = rows_of_every_size(dtype)[:, 80:86]
    db.put("x", x, layout=layout)
    sizes = np.abs(widened(x))
    cases = {}
    with np.errstate(all="ignore"):
        for order in [1, 1.5, 3, 8, 200, -1, -2, -7]:
            unit = (np.max if order > 0 else np.min)(sizes, axis=1)
            relative = ((sizes / unit[:, None]) ** order).sum(1) ** (1 / np.longdouble(order))
            cases[f"np.linalg.norm(x, {order}, 1)"] = np.where(unit == 0, 0, unit * relative)
    assert_true_values(db, cases, ulps=16)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_statistics_of_the_largest_doubles(db, layout):
    top = np.finfo(np.float64).max
    db.put(
        "x", np.array([[top, top, top], [top, top, -np.inf], [top, -top, np.nan]]), layout=layout
    )
    cases = {
        "x.mean(1)": [top, -np.inf, np.nan],
        "x.T.mean(0)": [top, -np.inf, np.nan],
        "x.mean(0)": [top, top / 3, np.nan],
        "nanmean(x, 1)": [top, -np.inf, 0],
        "x.var(1)": [0, np.nan, np.nan],
        "nanstd(x, 1)": [0, np.nan, top],
        "x.norm(1)": [np.inf, np.inf, np.nan],
        "np.linalg.norm(x / 2, 3, 1)": [top / 2 * 3 ** (1 / 3), np.inf, np.nan],
        "median(x[:, :2], 1)": [top, top, 0],
        "logsumexp(x[:, :2], 1)": [top, top, top],
        "softmax(x[:, :2], 1)": [[0.5, 0.5], [0.5, 0.5], [1, 0]],
    }
    assert_true_values(db, cases, ulps=2)


@pytest.mark.parametrize("dtype", FLOATS)
def test_rounding_at_every_size(db, dtype):
    x = rows_of_every_size(dtype, 80)[:, 70:].ravel()
    x = np.append(x, [np.finfo(dtype).max, np.inf, -np.inf, np.nan]).astype(dtype)
    for decimals in [1, 2, 4, 5, 7, 20, 38, 39, 44, 300, 309, 320, 999, -1, -5, -39, -300, -309]:
        step = np.longdouble(10) ** -decimals
        got = db.evaluate(f"round(x, {decimals})", {"x": x})
        assert got.dtype == dtype
        # Scaling rounds too, so a value within an ulp or so of a tie may go either way.
        slack = 2 * np.longdouble(np.finfo(dtype).eps)
        with np.errstate(all="ignore"):
            ends = [np.rint(widened(x) / step * (1 + side * slack)) * step for side in (-1, 1)]
            least, most = (np.abs(ends[0]) * (1 - slack), np.abs(ends[1]) * (1 + slack))
            within = (least.astype(dtype) <= np.abs(got)) & (np.abs(got) <= most.astype(dtype))
        assert within[:-1].all(), (decimals, x[~within], got[~within])
        assert_array_equal(got[-3:], x[-3:])
        assert_array_equal(np.signbit(got[:-1]), np.signbit(x[:-1]))
        if decimals > 0:
            assert got[-4] == x[-4]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64"])
def test_integers_round_exactly(db, dtype, layout):
    limits = np.iinfo(dtype)
    ties = [digits * 10**power for digits in (5, 15, 25) for power in (0, 7, 17, 18)]
    near = [n + off for n in [*ties, 2**53, 2**62, limits.max - 1] for off in (-1, 0, 1)]
    numbers = [
        n for n in [0, limits.min, *near, *(-n for n in near)] if limits.min <= n <= limits.max
    ]
    db.put("x", np.array(numbers, dtype), layout=layout)
    places = [1, 2, 8, 18, 19, 20, 400]
    for count, got in zip(places, answers(db, [f"round(x, -{n})" for n in places]), strict=True):
        wrapped = np.array([round(n, -count) % 2**64 for n in numbers], np.uint64).astype(dtype)
        assert_array_equal(got.values, wrapped, strict=True)
        assert got.is_sparse == (layout == "sparse")


@pytest.mark.parametrize("dtype", FLOATS)
def test_quantiles_across_the_range_and_beside_infinities(db, dtype):
    top, inf = float(np.finfo(dtype).max), np.inf
    x = np.array([[-top, top], [top, top], [1, inf], [-inf, 1], [inf, inf], [-inf, inf]], dtype)
    cases = {
        "quantile(x, 0.0, 1)": x[:, 0],
        "quantile(x, 0.25, 1)": [-top / 2, top, inf, -inf, inf, np.nan],
        "percentile(x, 75, 1)": [top / 2, top, inf, -inf, inf, np.nan],
        "quantile(x, 0.1, 1, method='midpoint')": [0, top, inf, -inf, inf, np.nan],
        "median(x, 1)": [0, top, inf, -inf, inf, np.nan],
        "quantile(x, 1.0, 1)": x[:, 1],
    }
    assert_true_values(db, cases, {"x": x}, ulps=2)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_statistics_of_the_ends_of_an_integer_dtype(db, dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    cases = {
        "quantile(x, 0.25)": float(Fraction(3 * low + high, 4)),
        "median(x[[1, 1]])": float(high),
        "x.std()": (high - low) / 2,
        "np.linalg.norm(x, 1)": float(high - low),
        "x.norm()": float(low**2 + high**2) ** 0.5,
        "histogram(x, x, density=True)[0]": [1 / (high - low)],
        "histogram(x, x, density=True, weights=x[[1, 1]])[0]": [1 / (high - low)],
    }
    params = {"x": np.array([low, high], dtype)}
    assert_true_values(db, cases, params, ulps=2)
    assert db.evaluate(f"linspace(x[0], x[1], 5, dtype={dtype})[::4]", params).tolist() == [
        low,
        high,
    ]


@pytest.mark.parametrize("dtype", FLOATS)
def test_spans_wider_than_the_dtype(db, dtype):
    limits = np.finfo(dtype)
    top = 1.5 * 2.0 ** (limits.maxexp - 1)
    params = {"top": np.array(top, dtype), "tiny": np.array(limits.smallest_subnormal * 5)}
    cases = {
        "linspace(-top, top, 5)": np.linspace(-1, 1, 5) * top,
        "linspace(top, -top, 4, endpoint=False)": np.linspace(1, -0.5, 4) * top,
        "linspace(-top, top, 1)": [-top],
        "linspace(0, top, 2**17 + 1)[::2**15]": np.linspace(0, 1, 5) * top,
        "linspace(0, tiny, 21)[::4]": np.arange(6.0) * float(limits.smallest_subnormal),
        f"arange({-top}, {top}, {top / 2}, dtype={dtype})": np.arange(-1, 1, 0.5) * top,
        f"Dense.arange([4], {-top}, {top})": np.arange(-1, 1, 0.5) * top,
        "histogram([-top, top], 1, density=True)[0]": [0.5 / top],
        "isclose(-top, top, rtol=1.9)": False,
        "isclose(-top, top, rtol=2.1)": True,
        "isclose(0, top + top * 1j)": False,
    }
    assert_true_values(db, cases, params, ulps=1)
    draws = f"uniform({-top}, {top}, 99, {dtype}, seed=1)", f"uniform(-1, 1, 99, {dtype}, seed=1)"
    wide, narrow = (db.evaluate(text).astype(float) for text in draws)
    assert_allclose(wide / top, narrow, atol=2 * float(limits.eps))


def test_a_logarithm_to_a_base_that_the_dtype_cannot_hold(db):
    cases = {"log(x, 1e60)": [0.5, -0.25], "log(x, 1e-60)": [-0.5, 0.25]}
    assert_true_values(db, cases, {"x": np.array([1e30, 1e-15], np.float32)})


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_functions_at_the_ends_of_the_range(db, dtype):
    limits = np.finfo(dtype)
    variables = {
        "huge": np.array([0.9 + 0.9j, -0.6 + 1j], dtype) * limits.max,
        "tiny": np.array([3 + 1j, -1 + 2j], dtype) * limits.smallest_subnormal,
        "small": np.array([1e-20 + 1e-20j, -1e-6 + 1e-3j], dtype),
        "steep": np.array([np.log(limits.max) + 0.2 + 0.8j], dtype),
    }
    texts = ["huge / huge[::-1]", "huge / (2 + 2j)", "(8 + 8j) / huge", "np.reciprocal(huge)"]
    texts += ["np.sqrt(huge) ** -3", "np.sign(huge)", "np.sign(tiny)"]
    wide = {name: widened(z) for name, z in variables.items()}
    cases = {text: in_numpy(text, wide) for text in texts}
    cases["log1p(small)"] = sum(-((-wide["small"]) ** n) / n for n in range(1, 9))
    cases["expm1(steep) / 4"] = np.exp(wide["steep"]) / 4
    assert_true_values(db, cases, variables)


def sizes_of(dtype):
    limits = np.finfo(dtype)
    root = np.sqrt(limits.max)
    sizes = [
        limits.tiny / 2,
        limits.tiny * 9,
        0.1 / root,
        0.3,
        2,
        20,
        40,
        1e12,
        root * 9,
        limits.max,
    ]
    return np.array([*sizes, *(-size for size in sizes)], dtype)


SLOPES = {
    "atan": lambda x: 1 / (1 + x * x),
    "asinh": lambda x: 1 / np.sqrt(1 + x * x),
    "acosh": lambda x: np.where(x > 1, 1 / np.sqrt(x * x - 1), np.nan),
    "tanh": lambda x: 1 / np.cosh(x) ** 2,
    "sigmoid": lambda x: 0.25 / np.cosh(x / 2) ** 2,
    "softplus": lambda x: 1 / (1 + np.exp(-x)),
    "expm1": np.exp,
    "log2": lambda x: 1 / (x * np.log(np.longdouble(2))),
    "log10": lambda x: 1 / (x * np.log(np.longdouble(10))),
    "reciprocal": lambda x: -1 / (x * x),
    "sqrt": lambda x: 0.5 / np.sqrt(x),
}

PARTIAL_SLOPES = {
    "atan2(x, y)": lambda x, y: (y / (x * x + y * y), -x / (x * x + y * y)),
    "hypot(x, y)": lambda x, y: (x / np.hypot(x, y), y / np.hypot(x, y)),
    "logaddexp(x, y)": lambda x, y: (1 / (1 + np.exp(y - x)), 1 / (1 + np.exp(x - y))),
    "stack([x, y]).prod(0)": lambda x, y: (y, x),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_elementwise_gradients_at_every_size(db, dtype):
    x, y = np.array(list(itertools.product(sizes_of(dtype), repeat=2))).T.copy()
    with np.errstate(all="ignore"):
        cases = {f"grad({name}(x).sum(), x)": slope(widened(x)) for name, slope in SLOPES.items()}
        for call, slopes in PARTIAL_SLOPES.items():
            for name, slope in zip("xy", slopes(widened(x), widened(y)), strict=True):
                cases[f"grad({call}.sum(), {name})"] = slope
    assert_true_values(db, cases, {"x": x, "y": y}, ulps=24)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gradients_of_statistics_do_not_depend_on_the_size(db, dtype, layout):
    limits = np.finfo(dtype)
    row = np.array([-0.75, 0.5, 0, 0.25])
    exponents = np.linspace(limits.minexp + 4, limits.maxexp, 9).astype(int)
    db.put("x", np.ldexp(row, exponents[:, None]).astype(dtype), layout=layout)
    slopes = {
        "x.norm(1)": row / np.linalg.norm(row),
        "(x * (0.6 + 0.8j)).norm(1)": row / np.linalg.norm(row),
        "np.linalg.norm(x, 3, 1)": row * np.abs(row) / np.linalg.norm(row, 3) ** 2,
        "x.std(1)": row / row.std() / 4,
        "nanstd(x, 1)": row / row.std() / 4,
        "nanstd(where(x == 0, nan, x), 1)": row / row[row != 0].std() / 3,
    }
    cases = {f"grad({call}.sum(), x)": np.tile(slope, (9, 1)) for call, slope in slopes.items()}
    assert_true_values(db, cases, scale=1)


@pytest.mark.parametrize(
    ("call", "x", "expected"),
    [
        ("x.prod()", [np.inf, -2, 3], [-6, np.inf, -np.inf]),
        ("x.prod()", [np.inf, 0], [0, np.inf]),
        ("x.prod()", [1e200, 1e200, 0], [0, 0, np.inf]),
        ("x.prod()", [1e-150, -1e-150, 1e-150], [-1e-300, 1e-300, -1e-300]),
        ("x.std()", [1.7e308, -1.7e308, -1.7e308], np.array([2, -1, -1]) / 18**0.5),
        ("hypot(x, 1)", [np.inf, -np.inf], [1, -1]),
        ("hypot(x, 0)", [0], [0]),
        ("atan2(x, 1) + atan2(1, x) + atan(x) + asinh(x) + tanh(x)", [np.inf, -np.inf], [0, 0]),
        ("logaddexp(x, -inf)", [-np.inf, 0], [0.5, 1]),
        ("x ** 2.0**-20", [2.0**-1030], [2.0**1010 * 2 ** (-1030 / 2**20)]),
        ("x ** inf", [0.5], [0]),
        ("inf ** x", [-1], [0]),
        ("1e300 / x", [1e200], [-1e-100]),
        ("round(x, 3)", [1e308, 1.5], [0, 0]),
    ],
)
def test_gradients_beside_infinities_and_overflow(db, call, x, expected):
    got = db.evaluate(f"grad(({call}).sum(), x)", {"x": np.array(x, float)})
    assert_allclose(got, expected, rtol=1e-14)


@pytest.mark.parametrize(
    "call",
    [
        *["tanh(x)", "sigmoid(x)", "atan(x)", "asinh(x)", "x ** 3", "hypot(x, x[1])"],
        *["atan2(x, x[1])", "logaddexp(x, x[1])", "(x + 3).prod()", "x.norm()", "x.std()"],
        *["np.linalg.norm(x * 1e9, 4) / 1e9", "nanstd(x + [0, 0, nan, 0])"],
    ],
)
def test_guarded_gradients_have_gradients_themselves(db, call):
    program = f"g = grad(({call}).sum(), x); slope = (g * [1, 2, 3, 5]).sum()"
    x, step = np.array([0, 0.7, -1.3, 0.2]), 1e-6
    slopes = [
        [db.evaluate(f"{program}; slope", {"x": x + side * shift}) for shift in step * np.eye(4)]
        for side in (1, -1)
    ]
    got = db.evaluate(f"{program}; grad(slope, x)", {"x": x})
    assert_allclose(got, np.subtract(*slopes) / (2 * step), rtol=1e-5, atol=1e-7, equal_nan=False)
