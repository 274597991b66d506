"""Sorting, order statistics and scans, beside NumPy."""

import numpy as np
import pytest

from tests.oracle import DTYPES, assert_same, check, sample

SPECIAL = np.resize([np.nan, 0.0, np.inf, -0.0, 1.5, -np.inf, -np.nan, -2, -0.0, 0.0, 7], 700)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(db, dtype):
    x = sample((3, 300), dtype)
    for axis in [0, -1, None]:
        check(db, f"np.sort(x, {axis})", x=x)
        check(db, f"np.argsort(x, {axis}, kind='stable')", x=x)
        check(db, f"np.median(x, {axis})", x=x)
    check(db, "np.diff(x, 2)", x=x)
    check(db, "np.cumsum(x[:, :40], 1)", x=x)
    check(db, "np.cumsum(x.T, 1)", x=x)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("length", [11, 700])
def test_nan_comes_last_and_zeros_keep_their_order(db, dtype, length):
    x = SPECIAL[:length].astype(dtype)
    check(db, "np.argsort(x, kind='stable')", x=x)
    ours, theirs = db.evaluate("sort(x)"), np.sort(x, kind="stable")
    assert_same(ours, theirs)
    assert_same(np.signbit(ours[ours == 0]), np.signbit(theirs[theirs == 0]))


@pytest.mark.parametrize("dtype", ["int16", "uint64", "float32", "float64", "complex64"])
def test_long_rows_sort_alike_through_spills_and_on_many_threads(serve, dtype):
    x = sample((2, 150_000), dtype)
    if x.dtype.kind in "fc":
        x[0, 5000:5700] = SPECIAL
    for flags in [["--memory", "2MiB"], ["--threads", 7]]:
        server = serve(*flags, "--block-size", "4KiB")
        check(server, "np.argsort(x, kind='stable')", x=x)
        ours, theirs = server.evaluate("sort(x)"), np.sort(x, kind="stable")
        assert_same(ours, theirs)
        assert_same(np.signbit(ours[ours == 0].real), np.signbit(theirs[theirs == 0].real))


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "float64"])
def test_a_few_order_statistics_are_those_of_a_stable_sort(serve, dtype):
    length = 2**14 + 1
    distinct = np.random.default_rng(0).permutation(length)
    ties = sample(length, dtype)
    rows = [distinct, np.sort(distinct), distinct % 2, np.arange(length) % 128]
    rows += [ties, np.full(length, ties.max()), np.maximum(ties, 0)]
    if ties.dtype.kind == "f":
        rows += [np.resize(SPECIAL, length), np.copysign(0, ties)]
    x = np.array([row.astype(dtype) for row in rows])
    eighths = np.arange(9) / 8
    ordered = np.sort(x, kind="stable")
    last = np.count_nonzero(~np.isnan(x), 1, keepdims=True) - 1
    expected = np.take_along_axis(ordered, (last * eighths).astype(int), 1)

    for threads in [1, 30]:
        server = serve("--threads", threads, "--block-size", "4KiB")
        check(server, "np.median(x, 1)", x=x)
        ours = server.evaluate(f"nanquantile(x, {eighths.tolist()}, 1, method='lower').T")
        assert_same(ours, expected)
        assert_same(np.signbit(ours), np.signbit(expected))


@pytest.mark.parametrize("op", ["multiply", "subtract", "fmax", "minimum", "logaddexp"])
def test_any_function_accumulates_across_blocks(db, op):
    x = 1 + np.random.default_rng(0).standard_normal((600, 3)) / 50
    x[[0, 500], 1] = np.nan
    for call in [f"accumulate(x, '{op}')[7::40]", f"accumulate(x.T, '{op}', 1)"]:
        check(db, call, 1e-12, x=x)


def test_complex_nans_sort_as_in_numpy(db):
    parts = [np.nan, 1.0, -1.0]
    x = np.array([complex(a, b) for a in parts for b in parts])
    check(db, "np.argsort(x, kind='stable')", x=x)


@pytest.mark.parametrize(
    "program",
    [
        "np.sort(x, 0)[1::2, 3]",
        "np.sort(x, 1)[5::7]",
        "np.sort(x[:, :0], 1)",
        "np.argsort(x[:0], 1)",
        "np.median(x, (2, 0), keepdims=True)",
        "np.median(x, ())",
        "np.median(x[:, :0], 1)",
        "np.median(x[0, 0, 0])",
        "np.median(np.where(x > 9.5, np.nan, x), 2)",
        "np.quantile(np.where(x > 9.5, np.nan, x), 0.1, 2)",
        "np.quantile(x, 0.3)",
        "np.quantile(x, [0, 0.33, 1], axis=1, keepdims=True)",
        "np.quantile(x, [[0.5], [0.9]], axis=(0, 2))",
        "np.quantile(x.astype(np.float32), 0.25, 0)",
        "np.quantile(x.astype(np.float32), [0.25], 0)",
        "np.quantile(x.astype(np.int16), 0.25, 0)",
        "np.quantile(x.astype(np.int16), 1, 0)",
        "np.quantile(x.astype(np.int16), 0.4, 0, method='lower')",
        "np.quantile(x, 0.4, 0, method='higher')",
        "np.quantile(x, [0.1, 0.5], 1, method='nearest')",
        "np.quantile(x, [0.4, 1], 0, method='midpoint')",
        "np.percentile(x, [5, 95], 2)",
        "np.percentile(x.astype(np.float32), 75)",
        "np.diff(x, axis=0, prepend=0, append=x[:2])",
        "np.diff(x, 0)",
        "np.diff(x, 25, axis=0)",
        "np.diff(x, 50, axis=1)",
        "np.cumsum(x[0, 0, 0])",
        "np.cumsum(x[:0], 1)",
        "np.cumsum(x, 1, dtype=np.int8)",
        "np.cumsum(x > 9, 2, dtype=np.bool_)",
    ],
)
def test_axes_and_options(db, program):
    check(db, program, 1e-12, x=sample((40, 6, 11), "float64"))


@pytest.mark.parametrize("shape", [(5000,), (700, 3), (3, 700), (40, 300), (3, 200, 5)], ids=str)
def test_running_sums_have_numpys_bits_in_any_region(db, shape):
    x = np.random.default_rng(0).standard_normal(shape)
    for axis in range(len(shape)):
        for part in ["", "[2::3]", "[..., ::-7]", ".T"]:
            check(db, f"np.cumsum(x, {axis}){part}", x=x)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if "complex" not in dtype])
@pytest.mark.parametrize("largest", [True, False])
def test_topk_is_the_start_of_a_stable_sort(db, dtype, largest):
    x = sample((3, 6000), dtype)
    x[1] = np.sort(x[1])
    if x.dtype.kind == "f":
        x[2], x[2, -700:] = np.nan, SPECIAL
    db.put("x", x)
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(np.where(x != x, x.size, -ranks if largest else ranks), kind="stable")
    for k in [0, 1, 10, 800, 6000]:
        assert_same(db.evaluate(f"topk(x, {k}, largest={largest})[1]"), order[:, :k])
    values = db.evaluate(f"topk(x.T, 10, 0, {largest})[0]")
    assert_same(values, np.take_along_axis(x, order[:, :10], 1).T)
