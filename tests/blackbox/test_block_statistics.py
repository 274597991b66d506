"""Stored statistics give NumPy's answers, with the bits of a scan, and spare the reading."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.harness import Server, tensor_path

A = tensor_path("a")
SHAPE = (60, 300)
REDUCTIONS = """min max sum mean var std nanmin nanmax nansum nanmean nanvar nanstd
    argmin argmax any all count_nonzero"""
VIEWS = ["a", "a[7:-3].T", "a[:, 1:]", "a[::-1].ravel()"]
TESTS = [
    "x > 40",
    "40 >= x",
    "x == 0",
    "x != 0",
    "x == 17",
    "x != 300",
    "isnan(x)",
    "isinf(x)",
    "isfinite(x)",
]


def ramp(dtype):
    """Rising from 0 to 100, with some noise, so that comparisons settle most blocks."""
    steps = np.linspace(0, 100, np.prod(SHAPE)).reshape(SHAPE)
    return (steps + np.random.default_rng(0).random(SHAPE)).astype(dtype)


def placed(values, *specials):
    for i, special in enumerate(specials):
        values[11 + 9 * i, 5 : 5 + 140 * (i + 1)] = special
    return values


TENSORS = {
    **{
        dtype: ramp(dtype)
        for dtype in ["int8", "uint8", "int16", "uint32", "int64", "float16", "float32", "float64"]
    },
    "bool": ramp(int) > 60,
    "zeros": np.zeros(SHAPE, np.float32),
    "signed zeros": placed(np.zeros(SHAPE), -0.0, -0.0, -0.0),
    "negative": placed(-ramp(np.float32), 0, -0.0),
    "nan": placed(ramp(np.float32), np.nan, -np.nan, np.nan),
    "only nan": np.full(SHAPE, np.nan),
    "inf": placed(ramp(np.float64), np.inf, np.nan),
    "both infs": placed(ramp(np.float32), -np.inf, np.inf),
    "huge": ramp(np.float64) * 1e300,
    "tiny": ramp(np.float64) * 1e-300,
    "tiny spread": 1e9 + ramp(np.float64) * 1e-4,
    "outlier": placed(ramp(np.float64), 1e12),
    "huge int64": ramp(np.int64) + (2**63 - 200),
    "huge uint64": ramp(np.uint64) + np.uint64(2**64 - 200),
}


def in_numpy(program, a):
    with warnings.catch_warnings(action="ignore"):
        return eval(program, vars(np) | {"a": a, "np": np})


def both_ways(db, programs):
    """The results of the programs, which must have the same bits with and without statistics."""
    text = f"[{', '.join(programs)}]"
    recalled, scanned = (db.query(text, format="npz", scan=scan).array() for scan in [False, True])
    for program, name in zip(programs, recalled, strict=True):
        assert recalled[name].tobytes() == scanned[name].tobytes(), program
    return [recalled[name] for name in recalled]


def store(db, values, state):
    if state != "edited":
        db.put("a", values, chunks="rows" if state == "rows" else "16,32")
        return
    db.put("a", np.concatenate([values[:2], values[:1], values[3:41]]), chunks="8,64")
    db.request("POST", f"{A}/append", values[41:]).ok()
    db.request("PATCH", A, values[2], slice="2").ok()


@pytest.mark.parametrize("state", ["rows", "tiles", "edited"])
@pytest.mark.parametrize("name", TENSORS)
def test_reductions_agree_with_numpy_and_with_a_scan(db, name, state):
    values = TENSORS[name]
    store(db, values, state)
    programs = [f"np.{reduce}({view})" for reduce in REDUCTIONS.split() for view in VIEWS]
    for program, got in zip(programs, both_ways(db, programs), strict=True):
        expected = in_numpy(program, values)
        assert got.dtype == np.asarray(expected).dtype, program
        if got.dtype.kind != "f":
            assert got == expected, program
            continue
        # Integers are rounded to doubles first, as NumPy does; only the arithmetic is wider.
        exact = in_numpy(program, values.astype(np.float64).astype(np.longdouble))
        with np.errstate(over="ignore"):
            assert_allclose(
                got, exact.astype(got.dtype), 16 * np.finfo(got.dtype).eps, err_msg=program
            )


@pytest.mark.parametrize("state", ["rows", "tiles", "edited"])
@pytest.mark.parametrize(
    "name",
    ["uint32", "bool", "float16", "zeros", "negative", "nan", "only nan", "inf", "both infs"],
)
def test_comparisons_agree_with_numpy(db, name, state):
    values = TENSORS[name]
    store(db, values, state)
    uses = ["np.sum({})", "np.any({})", "np.all({})", "np.mean({})", "np.argwhere({})", "x[{}]"]
    programs = [
        use.format(test).replace("x", f"({view})")
        for test in TESTS
        for use in uses
        for view in VIEWS[:2]
    ]
    for program, got in zip(programs, both_ways(db, programs), strict=True):
        assert_array_equal(got, in_numpy(program, values), program, strict=True)


@pytest.mark.parametrize("name", TENSORS)
def test_topk_and_summary_are_those_of_the_same_values_in_memory(db, name):
    db.put("a", TENSORS[name])
    for call in ["topk(x.ravel(), 3)", "topk(x.ravel(), 30, largest=False)"]:
        for part in [0, 1]:
            [got] = both_ways(db, [f"{call.replace('x', 'a')}[{part}]"])
            assert_array_equal(got, db.evaluate(f"{call}[{part}]", {"x": TENSORS[name]}))
    summary = db.request("GET", f"{A}/summary", format="json")
    assert summary.body == db.request("GET", f"{A}/summary", format="json", scan=True).ok().body
    in_memory = db.query("summary(x, format='json')", {"x": TENSORS[name]}, nonfinite="null").json()
    assert summary.json() == {
        key: pytest.approx(value, rel=1e-13, abs=0) if isinstance(value, float) else value
        for key, value in in_memory.items()
    }


def test_rows_of_zeros_that_lengthen_a_block_are_counted(db):
    db.put("a", np.ones((1003, 4), np.float32))
    db.query("append('a', zeros((2, 4), float32))").ok()
    assert db.query("[a.min(), (a == 0).sum(), summary(a, format='json')['zeros']]").json() == [
        0,
        8,
        8,
    ]


@pytest.mark.parametrize(
    "program", ["a.max()", "(a > 200).any()", "argwhere(a > 200)", "a.argmax()"]
)
def test_using_statistics_counts_as_reading(db, program):
    db.put("a", ramp(np.float32))
    txn = db.begin()
    db.query(f"save('b', {program})", txn=txn).ok()
    db.request("PATCH", A, 999, slice="3,3").ok()
    db.request("POST", f"/v1/transactions/{txn}/commit").fails("conflict")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """2,048 blocks of 16 KiB, of which one has a NaN and one is patched."""
    with Server(tmp_path_factory.mktemp("large"), "--block-size", "16KiB") as server:
        server.query(
            "x = arange(2**23, dtype=float32); x[5000000] = nan\n"
            "save('a', x.reshape(2048, -1), compression='none')"
        ).ok()
        server.query("a[100, 0] = -1").ok()
        yield server


@pytest.mark.parametrize(
    "program",
    [
        *(f"{reduce}(a)" for reduce in REDUCTIONS.split()),
        "a.ravel().max()",
        "a[3:-3].std()",
        "isnan(a).sum()",
        "summary(a)",
        "(a > 4e6).sum()",
        "(a < 0).any()",
        "(a >= -1).all()",
        "argwhere(a == 77)",
        "a[(a > 8e6) & (a < 8.00001e6)]",
        "check(a, 'nan')",
        "topk(a.ravel(), 5)",
    ],
)
def test_few_blocks_are_read(large, program):
    large.restart()
    before = large.file_traffic().read
    large.query(program, nonfinite="null").ok()
    assert large.file_traffic().read - before < 2**20


def test_scan_reads_every_block_and_explain_tells_both(large):
    def bytes_planned(**scan):
        plan = large.query("a.max()", explain=True, **scan).json()["plan"]
        return next(int(line.split()[2]) for line in plan if line.endswith("from storage"))

    assert bytes_planned() < 2 * 16384 and bytes_planned(scan=True) >= 2**25
    large.restart()
    before = large.file_traffic().read
    large.query("a.max()", nonfinite="null", scan=True).ok()
    assert large.file_traffic().read - before >= 2**25


def test_the_first_read_of_one_element_loads_little_of_the_table(large):
    large.restart()
    before = large.metrics()["eindb_catalog_rows_read_total"]
    assert large.query("[a[2000, 1], a[100, 0]]").json() == [2000 * 4096 + 1, -1]
    assert large.metrics()["eindb_catalog_rows_read_total"] - before < 20
