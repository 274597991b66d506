"""summary, to_string, check, histogram and pictures, checked against NumPy and Pillow."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

RANDOM = np.random.RandomState(1337).randn(100).astype(np.float32)
SPICY = RANDOM[:12] * np.float32([1e4, 1e-4] + [1] * 10)
SPICY[3:6] = np.inf, -np.inf, np.nan
ODD = np.array([[0, np.nan, -1.5], [np.inf, 2, -np.inf]])


def summary(db, x, layout=None, **parameters):
    db.put("t", x, layout=layout)
    return db.request("GET", "/v1/tensors/t/summary", **parameters).ok()


@pytest.mark.parametrize(
    ("x", "line"),
    [
        (RANDOM[:2], "Tensor[2] μ=-0.597 σ=0.151 [-0.703, -0.490]"),
        (
            RANDOM[:6].reshape(2, 3),
            "Tensor[2, 3] n=6 x∈[-2.011, 0.207] μ=-0.846 σ=0.862 "
            "[[-0.703, -0.490, -0.322], [-1.755, 0.207, -2.011]]",
        ),
        (np.int8([1, 2, 3]), "Tensor[3] int8 x∈[1, 3] μ=2.000 σ=0.816 [1, 2, 3]"),
        (
            SPICY.reshape(2, 6),
            "Tensor[2, 6] n=12 x∈[-7.032e+03, 1.549] μ=-781.232 σ=2.210e+03 +Inf! -Inf! NaN!",
        ),
        (np.full(11, np.nan, np.float32), "Tensor[11] NaN!"),
        (RANDOM[0], "Tensor -0.703"),
        (np.zeros(0, np.float32), "Tensor[0] empty"),
        (np.zeros((1, 20)), "Tensor[1, 20] float64 all_zeros"),
        (np.array([True, False]), "Tensor[2] bool μ=0.500 σ=0.500 [True, False]"),
        (np.float32([1e-5, np.inf]), "Tensor[2] +Inf! [1.000e-05, inf]"),
        (np.complex64([3 - 4j]), "Tensor[1] complex64 [3.000-4.000j]"),
    ],
    ids=range(11),
)
def test_summary_lines(db, x, line):
    assert summary(db, x).text == line + "\n"
    assert db.query("summary(t)").json() == line


def test_summary_of_sparse_tensors(db):
    line = summary(db, np.eye(4, dtype=np.int8), "sparse").text
    assert line == "Tensor[4, 4] int8 sparse nnz=4 n=16 x∈[0, 1] μ=0.250 σ=0.433\n"
    db.put("h", {"layout": "sparse", "shape": [10**9] * 3, "data": [[[1, 2, 3], 5.0]]})
    found = db.request("GET", "/v1/tensors/h/summary", format="json").json()
    assert (found["min"], found["max"]) == (0, 5)
    assert "nnz=1 n=1e+27 x∈[0.000, 5.000]" in db.query("summary(h)").json()
    assert_allclose([found["count"], found["mean"], found["std"]], [1e27, 5e-27, 5 / 1e27**0.5])


def test_summary_options(db):
    x = np.zeros((10, 2, 11), np.float32)
    x[0, 1] = np.nan
    lines = summary(db, x, depth=5).text.splitlines()
    assert lines[1:4] == [
        "  Tensor[2, 11] n=22 x∈[0.000, 0.000] μ=0.000 σ=0.000 NaN!",
        "    Tensor[11] all_zeros",
        "    Tensor[11] NaN!",
    ]
    assert (len(lines), lines[-1]) == (1 + 9 * 3 + 1, "  ...")
    assert summary(db, x, slice="0,1", color=True).text == "Tensor[11] \x1b[31mNaN!\x1b[0m\n"
    assert summary(db, x, slice="1,1", verbose=True).text == f"Tensor[11] all_zeros\n{x[1, 1]}\n"


def samples():
    random = np.random.default_rng(0)
    normal = random.normal(size=(101, 99))
    holed = np.where(normal > 1, 0, normal)
    holed.flat[[0, 5000, 5001, -1]] = np.nan, np.inf, np.nan, -np.inf
    for dtype in ("float16", "float32", "float64"):
        yield holed.astype(dtype)
    yield normal + 1e9
    yield normal * 1e300
    yield normal * 1e-300
    yield normal > 0
    yield (normal * 30).astype(np.int8)
    yield (normal * 1e8).astype(np.int32)
    yield random.integers(-(2**63), 2**63, 999)
    yield random.integers(0, 2**64, 999, np.uint64)


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("x", list(samples()), ids=lambda x: str(x.dtype))
def test_summary_as_json(db, x, layout):
    finite = x[np.isfinite(x)]
    precise = finite.astype(np.longdouble)
    assert summary(db, x, layout, format="json").json() == {
        "shape": list(x.shape),
        "dtype": x.dtype.name,
        "count": finite.size,
        "min": finite.min().item(),
        "max": finite.max().item(),
        "mean": pytest.approx(float(precise.mean()), rel=1e-10, abs=0),
        "std": pytest.approx(float(precise.std()), rel=1e-10, abs=0),
        "nan": np.isnan(x).sum(),
        "posinf": (x == np.inf).sum(),
        "neginf": (x == -np.inf).sum(),
        "zeros": (x == 0).sum(),
    }


def test_summary_without_finite_values(db):
    found = db.query("summary(full(3, nan), format='json')").json()
    assert [found[key] for key in ("count", "min", "mean", "std", "nan")] == [
        0,
        None,
        None,
        None,
        3,
    ]


def printable():
    random = np.random.default_rng(0)
    for shape in [(), (0,), (3,), (40,), (4, 5), (2, 3, 30), (1001,), (40, 50), (7, 2, 8, 10)]:
        x = random.normal(size=shape)
        yield from (x, np.float32(x), np.int64(x * 100), x > 0, np.round(x, 1) + 1j * np.round(x))
    yield from (ODD, SPICY, np.float16([0.1, 200]), np.array([1e-5, 1e100]), np.array([1e8, 2e8]))
    yield from (np.float32([0.1, 1e-7, 1.2345678]), np.array([-0.0, 1]), np.array([np.nan]))
    yield from (np.float32([1e6, 2e6]), np.ones(2, bool), np.array([complex(np.nan, np.inf), 1j]))


def test_values_print_as_in_numpy(db):
    for x in printable():
        assert db.query("to_string(x)", {"x": x}).json() == str(x)


def test_text_replies(db):
    assert db.query("to_string(arange(2000), None)").json().count(" ") > 2000
    assert db.query("arange(10**11)", format="txt").text.split()[-1] == "99999999999]"
    assert db.query("Sparse.eye(10**9)[:, 1:]", format="txt").text.count("True") == 5
    assert db.query('"plain"', format="txt").text == "plain\n"
    assert db.query('[1.5, None, ("a",)]', format="txt").text == '[1.5, None, ("a",)]\n'
    nested = db.query('{"m": eye(2), "n": 1}', format="txt").text
    assert nested == '{"m": [[1. 0.]\n       [0. 1.]],\n "n": 1}\n'


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_check(db, layout):
    db.put("x", ODD, layout=layout)
    masks = {
        "'nan'": np.isnan(ODD),
        "'inf'": np.isinf(ODD),
        "'positive_inf'": np.isposinf(ODD),
        "'negative_inf'": np.isneginf(ODD),
        "'zero'": ODD == 0,
        "'positive'": ODD > 0,
        "'negative'": ODD < 0,
        "'finite'": np.isfinite(ODD),
        "'normal'": np.isfinite(ODD),
        "'abnormal'": ~np.isfinite(ODD),
        "x > 1": ODD > 1,
    }
    for kind, mask in masks.items():
        assert_array_equal(db.evaluate(f"check(x, {kind})"), np.argwhere(mask), strict=True)
    assert db.evaluate("x.check('abnormal', limit=2)").tolist() == [[0, 1], [1, 0]]
    assert db.evaluate("check(arange(3), 'abnormal')").shape == (0, 1)
    db.query("check(x, 'odd')").fails("bad_request", "'odd'", "negative_inf")


def test_check_follows_the_entries_of_a_huge_tensor(db):
    db.put("h", {"layout": "sparse", "shape": [10**9] * 3, "data": [[[1, 2, 3], "NaN"]]})
    assert db.evaluate("check(h, 'abnormal')").tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
@pytest.mark.parametrize(
    "arguments",
    [
        "x",
        "x, 77",
        "x, 7, (-1, 2.5)",
        "x, [-3, 0, 0.5, 10]",
        "x, 5, density=True",
        "x, 4, weights=x",
        "x * 0",
        "x[:0], 2",
    ],
)
def test_histogram(db, dtype, arguments):
    x = np.round(np.random.default_rng(0).normal(0, 3, (50, 30)), 1).astype(dtype)
    counts, edges = eval(f"np.histogram({arguments})")
    for layout in ("dense", "sparse"):
        db.put("x", x, layout=layout)
        found = db.query(f"histogram({arguments})", format="npz").array()
        assert_allclose(found["arr_0"], counts, rtol=1e-6, strict=True)
        assert_array_equal(found["arr_1"], edges, strict=True)


@pytest.mark.parametrize("start", [np.int64(2**60), np.int64(-(2**60)), np.uint64(2**63)])
@pytest.mark.parametrize("weights", ["None", "np.arange(9.0)"])
def test_histogram_tells_large_integers_apart(db, start, weights):
    x = start + np.arange(9, dtype=start.dtype)
    db.put("x", x)
    call = f"np.histogram(x, x[[1, 2, 5, 7, 7]], weights={weights})[0]"
    assert_array_equal(db.evaluate(call), eval(call), strict=True)


def test_histogram_of_unsigned_values_between_signed_edges_loses_none(db):
    call = "np.histogram(np.array([0, 5, 2**60 - 1], np.uint64), [0, 10, 2**60])[0]"
    assert_array_equal(db.evaluate(call), eval(call), strict=True)


def test_histogram_refusals(db):
    db.put("x", ODD)
    db.query("histogram(x)").fails("non_finite", "range=")
    assert db.evaluate("histogram(x, 2, (-2, 2))[0]").tolist() == [1, 2]
    db.query("histogram(x, 0)").fails("bad_request", "positive")
    db.query("histogram(x, [2, 1])").fails("bad_request", "rising")
    db.query("histogram([1], [2**60 + 3, 2**60 + 1])").fails("bad_request", "rising")
    db.query("histogram(x, 10**12, (0, 1))").fails("too_large")


def picture(db, x=None, **parameters):
    if x is not None:
        db.put("t", x)
    body = db.request("GET", "/v1/tensors/t.png", **parameters).ok().body
    return np.asarray(Image.open(io.BytesIO(body)))


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_bytes_are_drawn_as_they_are(db, channels):
    x = np.random.default_rng(0).integers(50, 200, (30, 70, channels), np.uint8)
    assert_array_equal(picture(db, x), x.squeeze(), strict=True)
    assert_array_equal(picture(db, x.transpose(2, 0, 1)), x.squeeze())
    assert_array_equal(picture(db, x[..., 0]), x[..., 0])


def test_other_values_are_scaled(db):
    x = np.array([[[-1.0], [0.6], [3]]])
    assert picture(db, x[:, :, [0, 0, 0]])[0, :, 0].tolist() == [0, 102, 255]
    assert picture(db, x, vmin=0, vmax=1).tolist() == [[0, 153, 255]]
    assert picture(db, x * 5e307).tolist() == [[0, 102, 255]]


def test_heat_maps_brighten_and_mark_non_finite_values(db):
    colours = picture(db, np.array([[*range(256), np.nan, np.inf, -np.inf]]))[0].astype(int)
    assert np.all(np.diff(colours[:256:5] @ [0.3, 0.59, 0.11]) > 0)
    marks = {tuple(colour) for colour in colours[256:]}
    assert len(marks - {tuple(colour) for colour in colours[:256]}) == 3


def test_shrinking_takes_means_and_loses_no_nan(db):
    x = np.random.default_rng(0).integers(0, 256, (100, 301), np.uint8)
    means = [[x[i : i + 10, j : j + 7].mean() for j in range(0, 301, 7)] for i in range(0, 100, 10)]
    assert_allclose(picture(db, x, height=10, width=50), means, atol=0.501)
    holed = x.astype(np.float32)
    holed[55, 300] = np.nan
    marked = np.all(picture(db, holed, height=7, width=8) == [255, 0, 255], axis=2)
    assert np.argwhere(marked).tolist() == [[3, 7]]


def test_the_pattern_of_a_huge_sparse_matrix(db):
    entries = [[[0, 0], 1], [[10**9 - 1, 5 * 10**8], -1]]
    db.put("t", {"layout": "sparse", "shape": [10**9] * 2, "data": entries})
    filled = np.any(picture(db, width=100, height=100) != 255, axis=2)
    assert np.argwhere(filled).tolist() == [[0, 0], [99, 50]]


def test_what_cannot_be_drawn(db):
    for program in ("ones(3)", "ones((2, 2, 2))", "ones((0, 2))"):
        db.query(program, format="png").fails("shape_mismatch", "[h, w]")
    db.query("eye(2)", format="png", width=0).fails("bad_request", "width")
    db.query("eye(2)", format="png", vmin=2, vmax=1).fails("bad_request", "vmin")
