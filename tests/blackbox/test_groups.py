"""Distinct values, searches, groups and windows, where random programs seldom go."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.beyond_numpy import groupby
from tests.examples import code_blocks
from tests.harness import ROOT
from tests.oracle import DTYPES, answers, assert_same, check, sample

STATISTICS = ["sum", "mean", "min", "max", "var", "std"]
OPS = ["count", *STATISTICS, *(f"nan{name}" for name in STATISTICS)]
GAPPY = np.where(sample((700, 40), "int8", 1) > 30, np.nan, sample((700, 40), "float64"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique_and_searchsorted_for_every_dtype(db, dtype):
    x = sample((300, 3), dtype)
    # NumPy puts NaN first among slices of float16, and last everywhere else.
    if x.dtype.kind in "fc" and dtype != "float16":
        x[::7, 1] = np.nan
    for axis in [None, 0, 1]:
        for part in range(4):
            check(db, f"np.unique(x, True, True, True, {axis})[{part}]", x=x)
    for side in ["left", "right"]:
        check(db, f"np.searchsorted(np.sort(x[:250], None), x, '{side}')", x=x)


def test_unique_of_many_values_and_of_close_integers(db):
    random = np.random.default_rng(0)
    for x in [random.integers(0, 2000, 3000) / 2, random.integers(-50, 50, 3000) * 3]:
        for part in range(4):
            check(db, f"np.unique(x, True, True, True)[{part}]", x=x)


def test_a_search_reads_little_of_a_long_vector(db):
    assert db.evaluate("searchsorted(arange(10**15) * 2, [7, 10**15])").tolist() == [4, 5 * 10**14]


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("axis", [0, 1])
def test_groups_of_either_layout(db, op, axis):
    x = GAPPY * (sample(GAPPY.shape, "int8", 2) > 10)
    labels = np.random.default_rng(0).choice([2.5, -1, np.nan, 7, 9], x.shape[axis])
    keys, values = groupby(x, labels, op, axis)
    db.put("x", x)
    for operand in ["x", "as_sparse(x)"]:
        call = f"g = groupby({operand}, labels, '{op}', {axis})"
        ours = answers(db, ["g.keys", "g.values"], {"labels": labels}, call)
        assert_same(ours[0].values, keys)
        assert_same(ours[1].values, values, 1e-12)
        assert ours[1].is_sparse == (operand != "x" and op != "count")


def test_groups_of_a_sparse_tensor_cost_its_entries(db):
    program = """
        x = Sparse.load([4, 10**15], coords=[[0, 7], [2, 7], [3, 10**14]], values=[1.0, 5, -8])
        means, highs = (groupby(x, [1, 0, 1, 0], op)[1] for op in ['mean', 'max'])
        array([means.nnz, means[1, 7], means[0, 10**14], highs.nnz])
    """
    assert db.evaluate(program).tolist() == [2, 3, -4, 1]


def test_groups_have_the_same_bits_when_their_states_do_not_fit(db, serve):
    program = "x = rand(60000, 2, seed=0); groupby(x, randint(0, 40000, 60000, seed=1), 'var')[1]"
    tight = serve("--memory", "2MiB", "--block-size", "4KiB")
    assert_same(tight.evaluate(program), db.evaluate(program))


@pytest.mark.parametrize("threads", [1, 7])
def test_threads_share_the_integers_of_a_few_bins(serve, threads):
    server = serve("--threads", threads, "--block-size", "4KiB")
    x, bins = sample(9000, "int64"), np.random.default_rng(0).integers(0, 5, 9000) * 2
    check(server, "np.bincount(bins)", bins=bins)
    for op in ["sum", "prod", "bitwise_and", "bitwise_xor"]:
        check(server, f"scatter_reduce(x | 1, bins, '{op}', 10)", x=x, bins=bins)
    for op in ["min", "max"]:
        check(server, f"groupby(x // 3, bins, '{op}')[1]", x=x, bins=bins)


def test_the_example_in_the_docs(db):
    (program,) = code_blocks(ROOT / "docs" / "groups-and-windows.md", "python")
    db.query(program).ok()


def test_empty_bins(db):
    def bin(op, dtype):
        return db.evaluate(f"scatter_reduce(ones(1, {dtype}), [1], '{op}', 2)")[0]

    assert (bin("min", "int8"), bin("max", "uint16"), bin("max", "bool")) == (127, 0, False)
    assert (bin("min", "float32"), bin("prod", "float32")) == (np.inf, 1)
    assert np.isnan([bin("nanmax", "float32"), bin("mean", "int8"), bin("var", "int8")]).all()


@pytest.mark.parametrize("op", ["count", *STATISTICS])
def test_rolling_as_in_pandas(db, op):
    x = GAPPY[:, :9].copy()
    x[100, 0], x[300, 1] = np.inf, -np.inf
    for arguments in ["3, OP", "50, OP, 0, True, 7", "4, OP, 1, True, 0", "5000, OP, 0, True, 1"]:
        call = f"rolling(x, {arguments.replace('OP', repr(op))})"
        check(db, call, 1e-6 if op == "std" else 1e-10, x=x)
        assert_same(db.evaluate(f"{call}[5::97, ::-2]"), db.evaluate(call)[5::97, ::-2])


@pytest.mark.parametrize("op", ["sum", "mean", "var"])
def test_a_large_value_leaves_no_trace_in_later_windows(db, op):
    x = np.random.default_rng(0).random(500)
    x[20], x[30] = 1e150, np.nan
    windows = np.lib.stride_tricks.sliding_window_view(x[31:], 9)
    exact = windows.var(1, ddof=1) if op == "var" else getattr(windows, op)(1)
    assert_allclose(db.evaluate(f"rolling(x, 9, '{op}')", {"x": x})[39:], exact, rtol=1e-13)


@pytest.mark.parametrize("part", ["", "[::50]", "[3::70, :, ::9]", "[:9:4, 1, ::30]"])
def test_any_region_of_windows_and_correlations(db, part):
    x = sample((400, 3, 70), "float64")
    check(db, f"np.lib.stride_tricks.sliding_window_view(x[..., 0], 90, 0){part}", x=x)
    for kernel in ["x[:40, :1, :1]", "x[:3, :2, :5]"]:
        check(db, f"correlate_valid(x, {kernel}){part}", x=x)


@pytest.mark.parametrize(
    ("program", "code", "words"),
    [
        ("groupby([1, 2], [0], 'sum')", "shape_mismatch", "2 labels"),
        ("groupby([1, 2], [0, 1], 'mode')", "bad_request", "'mode'"),
        ("groupby([1j], [0], 'max')", "type_error", "no order"),
        ("scatter_reduce([1, 2], [0, 2], 'sum', 2)", "index_error", "out of bounds"),
        ("bincount([1, -3])", "bad_request", "-3"),
        ("bincount([0.5])", "type_error", "integers"),
        ("bincount([0], [1j])", "type_error", "real weights"),
        ("bincount([10**18])", "too_large", ""),
        ("rolling([1, 2], 0, 'sum')", "bad_request", "at least 1"),
        ("rolling([1, 2], 2, 'sum', min_periods=3)", "bad_request", "min_periods"),
        ("rolling(arange(10**11), 10**10, 'sum')[-1]", "too_large", "window"),
        ("sliding_window_view([1, 2], 3)", "bad_request", "does not fit"),
        ("correlate_valid([1, 2], [1, 2, 3])", "shape_mismatch", "fit within"),
        ("accumulate([1, 2], 'exp')", "bad_request", "two operands"),
        ("accumulate([1, 2], 'less')", "type_error", "cannot accumulate"),
        ("searchsorted([1], 1, 'middle')", "bad_request", "'left'"),
    ],
)
def test_bad_arguments(db, program, code, words):
    db.query(program).fails(code, words)
