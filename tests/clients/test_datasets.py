"""xarray's datasets are stored, appended to and read back as they were."""

import pickle
import shutil
import subprocess
import sys
import tracemalloc

import eindb
import numpy as np
import pandas as pd
import pytest
from eindb import _blocks, errors
from numpy.testing import assert_array_equal

from tests.examples import code_blocks
from tests.harness import ROOT, clean_environment

xr = pytest.importorskip("xarray")
pytestmark = pytest.mark.full


def weather(days=6, start="2020-02-27"):
    rng = np.random.default_rng(0)
    time = pd.date_range(start, periods=days, unit="s")
    air = rng.normal(280, 9, (days, 3, 4)).astype("f4")
    air[0, 0, 0] = np.nan
    attrs = {"units": "K", "valid_range": np.array([0, 400], "i2"), "limit": np.float32("nan")}
    return xr.Dataset(
        {
            "air": (("time", "lat", "lon"), air, attrs),
            "rain": (("lat", "time"), rng.integers(0, 9, (3, days), "u1")),
            "land": (("lat", "lon"), rng.random((3, 4)) > 0.5),
            "note": ("time", ["é" * day for day in range(days)]),
            "lag": ("time", np.arange(days).astype("m8[s]")),
            "crs": ((), 7, {"name": None}),
        },
        {
            "time": time,
            "lat": ("lat", [10.0, 20.0, 30.0], {"units": "degrees_north"}),
            "station": ("lon", np.array([b"a", b"bc", b"", b"\xe9"])),
            "cell area": (("lat", "lon"), rng.random((3, 4))),
            "height": 2.0,
        },
        {"title": "weather", "version": np.int8(3)},
    )


def by_backend(client, prefix, **options):
    from eindb._datasets.backend import Backend

    return xr.open_dataset(f"{client.url}/{prefix}", engine=Backend, **options)


def assert_stored(client, prefix, expected):
    """By both ways of reading."""
    with by_backend(client, prefix) as sliced:
        for found in (sliced.load(), client.open_dataset(prefix).as_numpy()):
            xr.testing.assert_identical(found, expected)
            assert list(found.data_vars) == list(expected.data_vars)
            for name, variable in expected.variables.items():
                assert repr(sorted(found[name].attrs.items())) == repr(
                    sorted(variable.attrs.items())
                )
                assert variable.dtype.kind in "OU" or found[name].dtype == variable.dtype


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 40)


def in_chunks(dataset, **extents):
    for variable in dataset.variables.values():
        variable.encoding["preferred_chunks"] = extents
    return dataset


SOURCES = {
    "memory": lambda dataset: dataset,
    "dask": lambda dataset: dataset.chunk(time=1, lat=2),
    "columns": lambda dataset: in_chunks(dataset, time=4, lon=1),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_dataset_comes_back_from_one_commit(client, source, small_blocks):
    dataset = weather()
    names = client.put_dataset("w", SOURCES[source](dataset), chain="block", message="first")
    assert sorted(names) == sorted(f"w/{name}" for name in dataset.variables)
    assert len({client[name].commit for name in client}) == 1
    assert client.history("w/air")[0].message == "first"
    assert_stored(client, "w/", dataset)


def test_other_clients_see_ordinary_tensors(client):
    client.put_dataset("w", weather()[["air"]])
    air = client["w/air"]
    assert air.dims == ("time", "lat", "lon") and client["w/time"].dtype == "M8[s]"
    assert air.attrs["coordinates"] == "station height"
    assert (air.attrs["units"], air.attrs["valid_range"]) == ("K", [0, 400])
    assert client.put_dataset("", xr.DataArray([1, 2], dims="x", attrs={"a": 1})) == ["data"]
    assert client["data"].attrs == {"a": 1} and "__group__" not in client


def test_tensors_that_were_stored_one_by_one_are_a_dataset(client):
    client.put("g/x", [5, 6]).annotate(dims=["x"])
    client.put("g/y", [1.5, 2], dtype="bfloat16").annotate({"coordinates": "z"}, dims=["x"])
    client["g/z"], client["g/w"], client["g/below/v"] = 1, [1], 0
    expected = xr.Dataset(
        {"w": ("w_dim_0", [1]), "y": ("x", np.float32([1.5, 2]))}, {"x": [5, 6], "z": 1}
    )
    assert_stored(client, "g", expected)


@pytest.mark.parametrize(
    "dataset",
    [
        weather().isel(time=slice(0)),
        weather().stack(cell=["lat", "lon"])[["air"]].drop_vars("station"),
        xr.Dataset({"a": ("x", [1], {"coordinates": "b"}), "b": ("x", [2])}),
        xr.Dataset({"t": ("x", [1], {"units": "days since 2000-01-01", "_FillValue": 1})}),
        xr.Dataset(coords={"gene": ["TP53", "BRCA1"], "orphan": ("y", [1])}),
        xr.Dataset(attrs={"only": "attrs"}),
    ],
)
def test_unusual_datasets(client, dataset):
    client.put_dataset("u", dataset)
    assert_stored(client, "u", dataset)


def test_times_come_back_in_their_zone(client):
    dataset = xr.Dataset(
        {"sent": ("t", pd.DatetimeIndex(["2020-01-01T00:00+05:30", None]))},
        {"t": pd.date_range("2020-03-29", periods=2, tz="Europe/Paris")},
    )
    for day in range(2):
        client.put_dataset("z", dataset.isel(t=[day]), append_dim="t")
    assert_array_equal(client["z/t"], np.array(["2020-03-28T23", "2020-03-29T22"], "M8[h]"))
    for found in (client.open_dataset("z"), by_backend(client, "z")):
        xr.testing.assert_identical(found, dataset)
        assert (found.t.dtype, found.sent.dtype) == (dataset.t.dtype, dataset.sent.dtype)


@pytest.mark.parametrize("calendar", ["360_day", "noleap", "julian", "standard"])
def test_calendars_that_datetime64_lacks(client, calendar):
    times = xr.date_range(
        "0001-02-27", periods=6, freq="90000000001us", calendar=calendar, use_cftime=True
    )
    dataset = xr.Dataset({"end": ("time", times.values[::-1])}, {"time": times, "first": times[0]})
    client.put_dataset("c", dataset.isel(time=slice(2)))
    client.put_dataset("c", dataset.isel(time=slice(2, None)), append_dim="time")
    assert_stored(client, "c", dataset)
    assert client["c/time"].attrs["calendar"] == calendar


def test_a_file_is_written_again_as_it_came(client, tmp_path):
    packing = {"dtype": "i2", "scale_factor": np.float32(0.01), "add_offset": 280, "_FillValue": -9}
    time = {"units": "hours since 1999-12-31", "calendar": "standard", "dtype": "f4"}
    encoding = {"air": packing, "time": time, "lat": {"_FillValue": None}}
    original = weather()[["air"]].drop_vars("cell area")
    original.to_netcdf(tmp_path / "a.nc", encoding=encoding, unlimited_dims=["time"])
    with xr.open_dataset(tmp_path / "a.nc") as opened:
        client.put_dataset("f", opened)
        opened.to_netcdf(tmp_path / "direct.nc")
    by_backend(client, "f").to_netcdf(tmp_path / "b.nc")
    raw, direct = (xr.load_dataset(tmp_path / f, decode_cf=False) for f in ("b.nc", "direct.nc"))
    xr.testing.assert_identical(raw, direct)
    assert (raw.air.dtype, raw.time.dtype, raw.encoding["unlimited_dims"]) == ("i2", "f4", {"time"})


@pytest.mark.parametrize("source", ["file", "dask"])
def test_memory_does_not_grow_with_the_data(serve, source, tmp_path, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 2**20)
    client = eindb.connect(serve().url)
    values = np.arange(2**23, dtype="f4").reshape(512, 128, 128)
    xr.DataArray(values, name="v").to_netcdf(tmp_path / "v.nc")
    chunks = {"dim_0": 8} if source == "dask" else None
    with xr.open_dataset(tmp_path / "v.nc", chunks=chunks) as dataset:
        client.put_dataset("warm", dataset.isel(dim_0=slice(1)))
        tracemalloc.start()
        client.put_dataset("m", dataset, chunks={"dim_0": 16, "dim_1": 32})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < values.nbytes / 3
    assert_array_equal(client["m/v"].numpy(), values)


@pytest.mark.parametrize("source", SOURCES)
def test_one_bar_shows_the_progress(client, source, monkeypatch, capsys):
    monkeypatch.setattr(eindb.settings, "progress", True)
    monkeypatch.setattr(eindb._progress, "PATIENCE_SECONDS", 0)
    client.put_dataset("w", SOURCES[source](weather()))
    shown = capsys.readouterr().err
    # Without patience, the small requests before and after the uploads show bars too.
    assert "sending" not in shown[shown.index("storing [") : shown.rindex("storing [")]


def test_chunks(client):
    cube = xr.Dataset({"a": (("t", "y", "x"), np.zeros((40, 30, 20))), "b": ("t", np.zeros(40))})
    auto, rows = (client.put(c, cube.a.data, chunks=c).info["chunks"] for c in ("auto", "rows"))
    cases = [(None, auto), ("rows", rows), ((4, 5, 6), [4, 5, 6]), ({"t": 2, "x": 3}, [2, 30, 3])]
    for chunks, expected in [*cases, (None, [2, 30, 3])]:
        client.put_dataset("c", cube, chunks=chunks)
        assert client["c/a"].info["chunks"] == expected != (rows if chunks is None else None)
    for chunks in ({"z": 1}, (1, 2)):
        with pytest.raises(ValueError, match="chunks"):
            client.put_dataset("c", cube, chunks=chunks)


@pytest.mark.filterwarnings("error::eindb.errors.ServerWarning")
def test_a_dataset_is_stored_back_in_another_order_without_a_warning(client):
    dataset = xr.Dataset({"a": ("t", [4, 5, 6])}, {"t": [3, 1, 2]})
    client.put_dataset("w", dataset)
    client.put_dataset("w", client.open_dataset("w").sortby("t"))
    assert_stored(client, "w", dataset.sortby("t"))


@pytest.mark.filterwarnings("error::eindb.errors.ServerWarning")
@pytest.mark.parametrize("source", [*SOURCES, "server"])
def test_appends(client, source, small_blocks):
    dataset = weather()
    client.put_dataset("all", dataset)
    whole = client.open_dataset("all") if source == "server" else SOURCES[source](dataset.copy())
    for part in (slice(1), slice(1, 1), slice(1, None)):
        piece = whole.isel(time=part)
        client.put_dataset("w", piece.transpose() if part.start else piece, append_dim="time")
    assert_stored(client, "w", dataset)


def test_an_append_forgets_a_packing_that_may_not_hold_it(client):
    first = xr.DataArray([1.0], dims="t", name="v")
    first.encoding = {"dtype": np.dtype("i1"), "scale_factor": 0.5, "zlib": True}
    for piece, kept in (
        (first, first.encoding),
        (first, first.encoding),
        (first * 999, {"zlib": True}),
    ):
        client.put_dataset("p", piece, append_dim="t")
        assert client.open_dataset("p").v.encoding == kept


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda new: new.assign_coords(lat=new.lat + 1), "'lat' differs"),
        (lambda new: new.assign_coords(height=10.0), "'height' differs"),
        (lambda new: new.assign(land=~new.land), "'land' differs"),
        (lambda new: new.drop_vars("rain"), "same variables"),
        (lambda new: new.assign(snow=new.rain), "same variables"),
        (lambda new: new.isel(lon=slice(2)), "do not continue"),
        (lambda new: new.assign(air=new.air.assign_attrs(units="degC")), "degC"),
        (lambda new: new.assign(rain=new.rain + 0.5), "uint8"),
        (lambda new: new.assign_coords(time=range(6)), "holds numbers, but was stored as dates"),
        (lambda new: new.assign(lag=new.lag.astype(int)), "stored as durations"),
        (lambda new: new.assign(note=new.note.str.encode("utf-8")), "holds bytes"),
        (lambda new: new.isel(time=0), "append_dim"),
    ],
)
def test_an_append_that_does_not_fit_writes_nothing(client, change, cause):
    client.put_dataset("w", weather())
    with pytest.raises(ValueError, match=cause):
        client.put_dataset("w", change(weather(start="2021")), append_dim="time")
    assert {client[name].version for name in client} == {1}


def test_variables_are_replaced_or_added_but_never_relabelled(client):
    dataset = weather()
    client.put_dataset("w", dataset)
    dataset["air"] = (dataset.air - 273).drop_attrs(deep=False).assign_attrs(scale="Celsius")
    dataset["wet"] = dataset.rain > 0
    client.put_dataset("w", dataset.air)
    client.put_dataset("w", dataset.wet)
    assert_stored(client, "w", dataset)
    with pytest.raises(ValueError, match="also labels"):
        client.put_dataset("w", weather(start="2021").air)
    with pytest.raises(ValueError, match="would stay"):
        client.put_dataset("w", weather(days=2).air)
    other = weather(days=2).assign(wet=1).drop_attrs(deep=False)
    client.put_dataset("w", other)
    assert_stored(client, "w", other)


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        ({"a": 1}, "Dataset or DataArray"),
        (xr.Dataset({"a/b": 1}), "'a/b'"),
        (xr.Dataset({1: 1}), "strings"),
        (xr.Dataset({"a": ((), 1, {"b": {1}})}), "variable 'a'.*attribute 'b'"),
        (xr.Dataset({"a": 1, "b": ("x", np.array(["", 1], object))}), "'p/b'.*int and str"),
    ],
)
def test_what_cannot_be_stored_is_named_and_nothing_is_written(client, dataset, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        client.put_dataset("p", dataset)
    assert client.names() == []


def test_groups_share_a_transaction(client):
    with client.transaction():
        client.put_dataset("a", weather())
        client.put_dataset("a/b", client.open_dataset("a").air.max("time"))
    assert len({client[name].commit for name in client}) == 1
    assert_stored(client, "a", weather())
    assert_stored(client, "a/b", weather().air.max("time").to_dataset())


def test_a_transaction_does_not_commit_half_an_append(client):
    client.put_dataset("w", weather())
    new = weather(start="2021")
    with pytest.raises(errors.BadRequestError, match="undone.*uint8"), client.transaction():
        with pytest.raises(errors.TensorTypeError):
            client.put_dataset("w", new.assign(rain=new.rain + 0.5), append_dim="time")
        client["other"] = 1
    assert "other" not in client
    assert_stored(client, "w", weather())


@pytest.mark.parametrize("old", [[b"a"], xr.date_range("2000", periods=1, calendar="noleap")])
def test_a_replaced_tensor_is_not_decoded_as_the_old_one_was(client, old):
    client.put_dataset("r", xr.Dataset({"v": ("x", old)}))
    client["r/v"] = [1.5]
    for dataset in (client.open_dataset("r"), by_backend(client, "r")):
        assert dataset.v.values.tolist() == [1.5]


@pytest.mark.filterwarnings("ignore:.*(specification|Zarr format 3)")
@pytest.mark.parametrize("writer", ["to_netcdf", "to_zarr"])
def test_xarray_writes_an_opened_dataset(client, tmp_path, writer):
    dataset = weather().drop_vars("cell area").assign(crs=7)
    dataset["issued"] = dataset.time + dataset.lag
    dataset.air.attrs = {"units": "K"}
    client.put_dataset("w", dataset)
    getattr(client.open_dataset("w").isel(time=slice(1, None)), writer)(tmp_path / "out")
    found = xr.load_dataset(tmp_path / "out", engine="zarr" if writer == "to_zarr" else "netcdf4")
    xr.testing.assert_identical(found, dataset.isel(time=slice(1, None)))


@pytest.mark.filterwarnings("ignore:Unable to decode time")
@pytest.mark.parametrize("days", [[0, 9, 120_000], [0, 120_000, 9]])
def test_times_of_which_only_some_fit_datetime64(client, tmp_path, days, small_blocks):
    raw = xr.Dataset({"end": ("run", days, {"units": "days since 2000-01-01"})})
    raw.to_netcdf(tmp_path / "a.nc")
    expected = xr.decode_cf(raw, decode_times=xr.coders.CFDatetimeCoder(use_cftime=True))
    client.import_file(tmp_path / "a.nc", prefix="imported")
    assert_stored(client, "imported", expected)
    client.export_file(tmp_path / "b.nc", prefix="imported")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "b.nc", decode_cf=False), raw)
    if days == sorted(days):  # xarray itself tells the dtype by the first and the last.
        with xr.open_dataset(tmp_path / "a.nc") as opened:
            client.put_dataset("put", opened)
        assert_stored(client, "put", expected)


def test_readers_stay_at_their_commit_and_never_write(client):
    dataset = weather()
    client.put_dataset("w", dataset)
    opened, sliced = client.open_dataset("w"), by_backend(client, "w")
    commit = client["w/air"].commit
    changed = client.open_dataset("w")
    changed["air"] += 1
    changed.rain[0] = 9
    changed.rain.loc[20.0] = 8
    assert changed.rain[:2, 0].values.tolist() == [9, 8] and client["w/rain"].version == 1
    client.put_dataset("w", weather(days=2))
    past = [client.open_dataset("w", commit=commit), by_backend(client, "w", commit=commit)]
    for found in (opened, pickle.loads(pickle.dumps(sliced)), sliced.chunk(), *past):
        xr.testing.assert_identical(found.as_numpy(), dataset)


def test_the_backend_fetches_only_slices(client, downloads):
    dataset = weather()
    client.put_dataset("a b/é", dataset)
    sliced = by_backend(client, "a%20b/é", drop_variables="rain")
    assert "rain" not in sliced
    downloads.clear()
    picked = {"time": slice(None, None, -3), "lat": [2, 0], "lon": [1, 3]}
    assert_array_equal(sliced.air.isel(picked).values, dataset.air.isel(picked).values)
    assert downloads == [8]
    with pytest.raises(errors.NotFoundError, match="one under 'a b/é/'"):
        by_backend(client, "a b")


def test_put_stores_the_values_of_a_data_array_and_says_so(client, downloads):
    client.put_dataset("w", weather())
    air = client.open_dataset("w").air
    downloads.clear()
    with pytest.warns(errors.LabelsWarning, match="put_dataset"):
        client["air"] = air
    assert downloads == [] and client["air"].attrs == {}
    assert_array_equal(client["air"], weather().air)


def test_the_manual_with_the_installed_backend(db, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT / "clients/python", source)
    install = ["-m", "pip", "install", "-q", "--no-deps", "--target", target, source]
    subprocess.run([sys.executable, *install], check=True)
    script = "".join(code_blocks(ROOT / "docs/xarray.md", "python"))
    own = {"EINDB_URL": db.url, "PYTHONPATH": str(target)}
    subprocess.run([sys.executable, "-c", script], env=clean_environment() | own, check=True)
    assert db.info("climate/anomaly/air")["dims"] == ["time", "lat", "lon"]
