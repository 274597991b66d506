"""`sel` finds what pandas and xarray find, and `isel` takes what xarray takes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.harness import tensor_path

COORDINATES = {
    "days": pd.date_range("2006-11-25", "2008-01-10").to_numpy("datetime64[ns]"),
    "noons": pd.date_range("2007-01-30T12", periods=8).to_numpy("datetime64[s]"),
    "hours": pd.date_range("2007-01-30", periods=20, freq="6h").to_numpy("datetime64[ns]"),
    "months": pd.date_range("2006-01", periods=30, freq="MS").to_numpy("datetime64[ns]"),
    "gaps": np.array(["2007-01-05", "2007-01-20", "2007-03-02"], "datetime64[s]"),
    "leads": (np.arange(8) * 6).astype("timedelta64[h]").astype("timedelta64[ns]"),
    "rising": np.array([-10.0, 0, 2.5, 5, 20, 45]),
    "falling": np.array([90.0, 60, 45, 30, 0, -30]),
    "tenths": (np.arange(10) / 10).astype(np.float32),
    "levels": np.array([1000, 850, 500, 250], np.int16),
    "shuffled": np.array([30, 10, 50, 20, 40]),
    "repeats": np.array([1, 2, 2, 2, 3, 5]),
    "scattered": np.array([7, 1, 7, 2, 2]),
    "holes": np.array([1.0, np.nan, 3.0]),
    "genes": np.array(["TP53", "BRCA1", "a rather long name", "EGFR", "MYC"]),
    "letters": np.array(["a", "c", "e", "g"]),
}

NEAREST, FFILL, BFILL = ({"method": name} for name in ("nearest", "ffill", "bfill"))

FOUND = [
    ("days", slice("2007-01", "2007-12"), {}),
    ("days", slice("2007", None), {}),
    ("days", slice(None, "2006-12-03"), {}),
    ("days", slice("2007-02-01", "2007-03-01", 7), {}),
    ("days", slice("2007-03", "2007-02", -5), {}),
    ("days", slice("2007-03", "2007-02"), {}),
    ("days", slice("1800", "2200"), {}),
    ("days", slice("2007/1/5", "20070201"), {}),
    ("days", slice("2007-01-05 12:00", "2007-01-08T01"), {}),
    *[("days", label, {}) for label in ["2007", "2007-02", "2007-02-03", "2007-02-03T00:00"]],
    ("days", ["2007-05-01", "2006-12-24"], {}),
    ("days", "2007-02-03T13", NEAREST),
    ("days", "2007-02", NEAREST),
    ("days", ["2007-02-03T13", "2007-02-01"], FFILL),
    ("days", "2007-02-03T22", {**NEAREST, "tolerance": "3h"}),
    ("noons", "2007-02-01", {}),
    ("noons", "2007-02-01T12", {}),
    ("noons", slice("2007-01-31", "2007-02-02"), {}),
    ("hours", "2007-01-31", {}),
    ("hours", "2007-01-31T06", {}),
    ("months", "2007-03", {}),
    ("months", "2007-03-01", {}),
    ("gaps", "2007-02", {}),
    ("leads", slice("6h", "1 day"), {}),
    ("leads", "12h", {}),
    *[("rising", label, {}) for label in [5, 2.5, [20, 0, 0], [], slice(0, 20), slice(0.1, 19.9)]],
    *[("rising", label, {}) for label in [slice(20, 0), slice(20, 0, -2), slice(5, None, -1)]],
    *[("rising", [-10, 1.25, 12.5, 30, 45], how) for how in [NEAREST, FFILL, BFILL]],
    ("rising", [-99, 99], NEAREST),
    ("rising", 6, {**NEAREST, "tolerance": 1}),
    *[("falling", label, {}) for label in [45, slice(60, 0), slice(0, 60), slice(50, None)]],
    *[("falling", [90, 75, 37.5, 10, -30], how) for how in [NEAREST, FFILL, BFILL]],
    *[("tenths", label, {}) for label in [0.1, [0.7, 0.3], slice(0.1, 0.3), slice(0.7, 0.9)]],
    ("tenths", 0.3, FFILL),
    ("tenths", 0.7, BFILL),
    *[("levels", label, {}) for label in [500, 500.0, [250, 1000], slice(900, 300)]],
    ("levels", [600, 999], NEAREST),
    *[("shuffled", label, {}) for label in [50, [40, 30], slice(10, 20), slice(20, 10)]],
    *[("repeats", label, {}) for label in [2, 3, slice(2, 3), slice(0, 2)]],
    *[("scattered", label, {}) for label in [7, 1, slice(1, 2)]],
    *[("genes", label, {}) for label in ["MYC", ["EGFR", "TP53"], slice("BRCA1", "EGFR")]],
    ("genes", "a rather long name", {}),
    ("letters", slice("b", "e"), {}),
    ("letters", ["b", "g"], FFILL),
    ("holes", [3.0, 1.0], {}),
]

REFUSED = [
    ("days", "2009", {}, "index_error", "no label 2009"),
    ("days", "2007-02-03T12", {}, "index_error", "nearest"),
    ("days", ["2007-02-03", "2010-01-01"], {}, "index_error", "2010-01-01"),
    ("days", "2007-02-03T12", {**NEAREST, "tolerance": "3h"}, "index_error", "allows"),
    ("days", "spring", {}, "bad_request", "not a date"),
    ("days", 2007, {}, "type_error", "datetime64"),
    ("rising", 1, {}, "index_error", "no label 1"),
    ("rising", -11, FFILL, "index_error", "ffill"),
    ("rising", 46, BFILL, "index_error", "bfill"),
    ("rising", 7, {**NEAREST, "tolerance": 1}, "index_error", "allows"),
    ("rising", [5], {"tolerance": 1}, "bad_request", "needs a method"),
    ("rising", 5, {"method": "linear"}, "bad_request", "'nearest'"),
    ("rising", slice(0, 5), NEAREST, "bad_request", "no method"),
    ("rising", "2007", {}, "type_error", "float64"),
    ("falling", 91, FFILL, "index_error", "ffill"),
    ("levels", 500.5, {}, "index_error", "500.5"),
    ("levels", -1, {}, "index_error", "-1"),
    ("shuffled", slice(15, 20), {}, "index_error", "not sorted"),
    ("shuffled", 15, NEAREST, "bad_request", "sorted"),
    ("repeats", [1, 3], {}, "bad_request", "repeats"),
    ("repeats", 4, NEAREST, "bad_request", "repeats"),
    ("scattered", slice(7, 2), {}, "index_error", "one place"),
    ("genes", "tp53", {}, "index_error", "tp53"),
    ("letters", "b", NEAREST, "type_error", "no distance"),
]


def store(db, name, values, dims):
    db.put(name, values)
    db.request("PATCH", tensor_path(name, "/info"), {"dims": dims}).ok()


def selecting(db, name, label, options):
    """A program whose result is the positions that are selected."""
    db.put(f"g/{name}", COORDINATES[name])
    store(db, "g/x", np.arange(len(COORDINATES[name])), [name])
    return f"db['g/x'].sel({name}={label!r}, **{options!r})"


def found_by_pandas(name, label, options):
    index = pd.Index(COORDINATES[name])
    if isinstance(label, slice):
        return np.arange(len(index))[index.slice_indexer(label.start, label.stop, label.step)]
    if not options and not isinstance(label, list):
        return np.arange(len(index))[index.get_loc(label)]
    labels = np.array(label, index.dtype if index.dtype.kind in "fM" else None)
    return index.get_indexer(labels.ravel(), **options).reshape(labels.shape)


@pytest.mark.parametrize(("name", "label", "options"), FOUND, ids=repr)
def test_labels_are_found_as_pandas_finds_them(db, name, label, options):
    found = db.evaluate(selecting(db, name, label, options))
    assert_array_equal(found, found_by_pandas(name, label, options), strict=True)


@pytest.mark.parametrize(("name", "label", "options", "code", "words"), REFUSED, ids=repr)
def test_a_selection_that_fails_says_why(db, name, label, options, code, words):
    db.query(selecting(db, name, label, options)).fails(code, "sel", words)


@pytest.mark.full
def test_xarray_finds_and_refuses_the_same(db):
    import xarray as xr

    def select(name, label, options):
        values = COORDINATES[name]
        return xr.DataArray(np.arange(len(values)), {name: values}).sel({name: label}, **options)

    for name, label, options in FOUND:
        program, expected = selecting(db, name, label, options), select(name, label, options)
        assert_array_equal(db.evaluate(program), expected.values, program, strict=True)
        assert_array_equal(db.evaluate(f"{program}.coords[{name!r}]"), expected[name], program)
    for name, label, options, _, _ in REFUSED:
        with pytest.raises(Exception):  # noqa: B017
            select(name, label, options)


def test_labels_that_are_tensors(db):
    program = selecting(db, "days", None, {}).split(".sel")[0]
    for labels, expected in [
        ("datetime64('2006-11-27')", 2),
        ("slice(t[3], t[5])", [3, 4, 5]),
        ("slice(datetime64('2006-11'), datetime64('2006-12'))", range(7)),
        ("t[[9, 4]]", [9, 4]),
        ("t < '2006-11-27'", [0, 1]),
        ("array(['2006-11-26'])", [1]),
    ]:
        found = db.evaluate(f"x = {program}; t = x.coords['days']; x.sel(days={labels})")
        assert_array_equal(found, np.array(expected), labels, strict=True)
    assert db.evaluate(selecting(db, "holes", 1.0, {}).replace("1.0", "nan")) == 1


def test_unsigned_labels_have_true_distances(db):
    db.query("save('p', array([1000, 850, 500], uint16)); save('x', [0, 1, 2], dims='p')").ok()
    assert db.query("x.sel(p=array([600, 700], uint16), method='nearest').tolist()").json() == [
        2,
        1,
    ]


def test_falling_dates_are_sliced_from_the_later_to_the_earlier(db):
    program = selecting(db, "days", slice("2007-12", "2007-01"), {}).replace(".sel", "[::-1].sel")
    expected = np.flatnonzero(pd.Index(COORDINATES["days"]).year == 2007)[::-1]
    assert_array_equal(db.evaluate(program), expected)


CUBE = np.arange(4 * 5 * 6).reshape(4, 5, 6)
SELECTIONS = [
    ("isel(b=1)", CUBE[:, 1], "ac"),
    ("isel({'c': slice(1, None, 2), 'a': -1})", CUBE[-1, :, 1::2], "bc"),
    ("isel(a=[3, 0], c=[1, 2, 5])", CUBE[[3, 0]][..., [1, 2, 5]], "abc"),
    ("isel(a=0, c=[1, 2])", CUBE[0][:, [1, 2]], "bc"),
    ("isel(b=[True, False, True, False, False])", CUBE[:, [0, 2]], "abc"),
    ("isel(b=i, c=j)", CUBE[:, [0, 4, 2], [5, 1, 1]], "ap"),
    ("isel(c=j, a=j // 2)", CUBE[[2, 0, 0], :, [5, 1, 1]], "pb"),
    ("isel(a=[1, 2], c=j)", CUBE[1:3][..., [5, 1, 1]], "abp"),
    ("sel(b=i * 10 + 1, c=j * 10 - 2, method='nearest')", CUBE[:, [0, 4, 2], [5, 1, 1]], "ap"),
    ("sel(a=slice(10, 20), b=30, c=[50, 0])", CUBE[1:3, 3][:, [5, 0]], "ac"),
]


@pytest.fixture
def cube(db):
    store(db, "x", CUBE, list("abc"))
    for name, extent in zip("abc", CUBE.shape, strict=True):
        db.put(name, np.arange(extent) * 10)
    store(db, "i", [0, 4, 2], ["p"])
    store(db, "j", [5, 1, 1], ["p"])
    return db


@pytest.mark.parametrize(("call", "values", "dims"), SELECTIONS)
def test_several_axes_at_once(cube, call, values, dims):
    assert cube.query(f"y = x.{call}; [y.tolist(), y.dims]").json() == [values.tolist(), list(dims)]


@pytest.mark.full
@pytest.mark.parametrize(("call", "values", "dims"), SELECTIONS)
def test_xarray_selects_the_same_from_several_axes(call, values, dims):
    import xarray as xr

    coordinates = {name: np.arange(n) * 10 for name, n in zip("abc", CUBE.shape, strict=True)}
    i, j = xr.DataArray([0, 4, 2], dims="p"), xr.DataArray([5, 1, 1], dims="p")
    y = eval(f"x.{call}", {"x": xr.DataArray(CUBE, coordinates), "i": i, "j": j})
    assert (y.values.tolist(), y.dims) == (values.tolist(), tuple(dims))


def test_mistakes_in_naming_the_axes(cube):
    cube.query("x.sel(d=1)").fails("index_error", "no axis named 'd'", "'a', 'b', 'c'")
    cube.query("x.isel(1)").fails("type_error", "name each axis")
    cube.query("x.isel({'a': 1}, b=2)").fails("bad_request", "not both")
    cube.query("x.isel(a=[[0, 1]])").fails("index_error", "need names")
    cube.query("x[slice('a', 'b')]").fails("index_error", "only sel")
