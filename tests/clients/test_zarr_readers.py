"""Stock zarr, xarray and TensorStore read the server, with no eindb code."""

import string

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.full

CUBE = np.random.default_rng(0).random((7, 50, 61), np.float32)
ARRAYS = {
    "cube": CUBE,
    "scalar": np.float64(2.5),
    "empty": np.zeros((0, 3), np.int16),
    "deep/er/odd": np.array([np.nan, -np.inf]),
    **{f"types/{np.dtype(code).name}": (CUBE[0] * 3).astype(code) for code in "?bhilBHILefdFD"},
}


def open_zarr(url, **options):
    import zarr

    return zarr.open_group(url, mode="r", **options)


def read_with_tensorstore(url):
    import tensorstore

    store = {"driver": "zarr3", "kvstore": {"driver": "http", "base_url": url}}
    return tensorstore.open(store, read=True).result().read().result()


def test_every_dense_tensor_is_read(client, db):
    client.update(ARRAYS)
    client["half"] = CUBE.astype(ml_dtypes.bfloat16)
    client.put("sparse", CUBE[0], layout="sparse")
    group = open_zarr(f"{db.url}/zarr")
    assert sorted(group) == ["cube", "deep", "empty", "half", "scalar", "types"]
    for name, array in ARRAYS.items():
        assert_array_equal(group[name][...], array, strict=True)
        assert_array_equal(read_with_tensorstore(f"{db.url}/zarr/{name}"), array, strict=True)
    assert_array_equal(group["half"][3:, 40:], CUBE.astype(ml_dtypes.bfloat16)[3:, 40:].astype("f"))


def test_xarray_sees_dimensions_coordinates_and_attrs(client, db):
    import xarray

    client.put("climate/t", CUBE).annotate({"units": "K"}, dims=["day", "lat", "lon"])
    client.put("climate/day", np.arange(10, 17)).annotate(dims=["day"])
    client["climate/unnamed"] = [1, 2, 3]
    dataset = xarray.open_zarr(f"{db.url}/zarr/climate")
    assert (dataset.t.dims, dataset.t.attrs) == (("day", "lat", "lon"), {"units": "K"})
    assert_array_equal(dataset.t.sel(day=12), CUBE[2])
    assert_array_equal(dataset.unnamed, [1, 2, 3])


def test_tiles_dates_and_strings_are_read(db):
    words = np.array([f"é{i}" * (i % 9) for i in range(600)]).reshape(20, 30)
    arrays = {"cube": CUBE, "words": words, "word": np.array("alone")}
    for dtype in ["M8[D]", "M8[ns]", "m8[h]"]:
        arrays[dtype[:2] + dtype[3:-1]] = np.array([-1, "NaT", 5], "m8").astype(int).astype(dtype)
    for name, array in arrays.items():
        commit = db.put(name, array, chunks=["auto", "auto", "4,8", "4,8,8"][array.ndim])["commit"]
    for url in [f"{db.url}/zarr", f"{db.url}/v1/commits/{commit}/zarr"]:
        group = open_zarr(url)
        assert group["cube"].chunks == (4, 8, 8)
        assert_array_equal(read_with_tensorstore(f"{url}/cube"), CUBE, strict=True)
        for name, array in arrays.items():
            assert_array_equal(group[name][...], array, strict=array.dtype.kind != "U")


def test_xarray_opens_the_dataset_that_was_stored(client, db):
    import xarray

    days = np.arange("1500-01-01", "1500-01-08", dtype="M8[D]").astype("M8[s]")
    dataset = xarray.Dataset(
        {
            "t": (("time", "station", "depth"), CUBE, {"units": "K"}),
            "seen": ("time", np.array(["2024-01-01T00:00:00.000000001", *["NaT"] * 6], "M8[ns]")),
            "lag": ("time", days - days[0]),
            "model": ("step", xarray.date_range("2000", periods=3, calendar="360_day").values),
        },
        {
            "time": days,
            "station": [f"st {i}é" for i in range(50)],
            "height": ("station", np.arange(50.0)),
            "unused": ("other", [1, 2]),
        },
        {"title": "A survey", "sizes": [1, 2]},
    )
    client.put_dataset("survey", dataset, chunks="auto")
    xarray.testing.assert_identical(xarray.open_zarr(f"{db.url}/zarr/survey").load(), dataset)
    assert open_zarr(f"{db.url}/zarr")["survey"].attrs["title"] == "A survey"


def test_a_pinned_url_keeps_its_values(client):
    client["cube"] = CUBE
    with client.snapshot() as snapshot:
        array = open_zarr(snapshot.zarr_url)["cube"]
        client["cube"] += 1
        assert_array_equal(array[...], CUBE)
        assert_array_equal(read_with_tensorstore(f"{snapshot.zarr_url}/cube"), CUBE)


def test_a_deleted_tensor_is_an_error_and_not_zeros(client, db):
    client["cube"] = CUBE
    array = open_zarr(f"{db.url}/zarr")["cube"]
    del client["cube"]
    with pytest.raises(Exception, match="410"):
        array[...]


def test_a_token_goes_in_a_header(serve):
    server = serve("--token", "t", token="t")
    server.put("cube", CUBE)
    options = {"headers": {"Authorization": "Bearer t"}}
    assert_array_equal(open_zarr(f"{server.url}/zarr", storage_options=options)["cube"][...], CUBE)


def test_xarray_masks_fill_values(client, db):
    import xarray

    dtypes = ["float16", "float32", "float64", "int16", "complex64"]
    for dtype in dtypes:
        client.put(dtype, np.array([1, -999], dtype)).annotate({"_FillValue": -999.0})
    dataset = xarray.open_zarr(f"{db.url}/zarr")
    for dtype in dtypes:
        assert dataset[dtype].isnull().values.tolist() == [False, True]


def test_xarray_masks_a_fill_value_that_the_dtype_rounds(client, db):
    import xarray

    client.put("a", np.array([1, 1e20], "float32")).annotate({"_FillValue": 1e20})
    assert xarray.open_zarr(f"{db.url}/zarr").a.isnull().values.tolist() == [False, True]


def test_every_name_that_is_listed_gives_its_own_values(db):
    marks = [*string.punctuation.replace("/", ""), " ", "é", "%20", "%2F", "%zz", "::"]
    names = [form.format(mark) for mark in marks for form in ["a{}b", "{}x", "x{}"]]
    for number, name in enumerate(names, 1):
        db.put(name, [number])
    listed = dict(open_zarr(f"{db.url}/zarr").arrays())
    assert len(listed) > 0.8 * len(names)
    for name, array in listed.items():
        assert array[...].tolist() == [names.index(name) + 1], name


def test_an_open_reader_survives_an_append(client, db):
    client["log"] = [[1.0, 2.0]]
    array = open_zarr(f"{db.url}/zarr")["log"]
    db.request("POST", "/v1/tensors/log/append", [[3, 4], [5, 6]]).ok()
    assert array[...].tolist() == [[1, 2]]
