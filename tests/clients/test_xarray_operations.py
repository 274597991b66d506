"""On an opened dataset, xarray computes in the server, and only results travel."""

import warnings

import eindb
import numpy as np
import pandas as pd
import pytest

from tests.harness import Server

xr = pytest.importorskip("xarray")
pytestmark = pytest.mark.full

# `a` is a cube with missing values, and `ds` the dataset that holds it.
OPERATIONS = """
a.sel(time=slice('2007-01', '2007-02')).sel(lat=45, method='nearest')
a.isel(time=[4, 1], lon=slice(None, None, -2)); a.sel(time=a.time.dt.month == 2)
a.T; a.sortby(-a.lat)
a.mean('time'); a.mean(); a.sum('time'); a.sum('lat', min_count=6); a.sum(skipna=False)
a.std('time', ddof=1); a.var('lon', skipna=False); a.max('lon'); a.count('time'); a.prod('lon')
ds.mean('time'); ds.max('lat'); ds.counts.mean('time'); a.isnull().any('time')
a.weighted(np.cos(np.deg2rad(a.lat))).mean(('lat', 'lon')); a.weighted(ds.area).std('lat')
a.groupby('time.month').mean(); a.groupby('time.season').std(); a.groupby('time.month').sum()
a.groupby('time.month').max(); a.groupby('time.month').count(); a.groupby('time.year').median()
a.groupby('time.month') - a.groupby('time.month').mean(); ds.groupby('time.month').mean()
a.groupby('zone').mean(); a.groupby('time.month').map(lambda x: x - x.min('time'))
a.resample(time='MS').mean(); a.resample(time='YS').sum()
a.resample(time='QS').first(skipna=False)
a.rolling(time=7).mean(); a.rolling(time=30, center=True, min_periods=3).std()
a.rolling(time=5).max(); a.rolling(lat=2, lon=3).sum(); ds.counts.rolling(time=3).mean()
a.coarsen(time=7, boundary='trim').mean(); a.coarsen(time=4, lon=5, boundary='pad').max()
a.where(a > 0); a.where(ds.area > 0.5, -1); xr.where(a > 0, a, ds.counts); a.fillna(0); a.clip(0, 1)
a.quantile(0.3, 'time'); a.quantile([0.1, 0.9], ('lat', 'lon')); a.median('time'); a.cumsum('time')
a.diff('time'); a.shift(time=2); ds.counts.shift(time=-1); a.roll(lon=2); a.pad(lat=1)
a.pad(lon=2, mode='wrap'); a.differentiate('lat'); a.differentiate('time', datetime_unit='D')
a.integrate('lat'); a.integrate('time', datetime_unit='D'); a.cumulative_integrate('lon')
xr.corr(a, a * a, 'time'); xr.cov(a, ds.counts, 'time'); a.argmax('time'); a.argmin('lon')
a.stack(cell=['lat', 'lon']); xr.concat([a, a], 'run'); xr.concat([a[:5], a[-5:]], 'time')
a.reindex(lat=[30, 99]); a.dot(ds.area); xr.dot(a, a, dim='lon'); a.round(1); a.isin([1.0])
xr.zeros_like(a); a.astype('float32'); np.sqrt(abs(a)) * a.lat
a.where(ds.issued > np.datetime64('2007-06')); a.where(ds.source == 'buoy'); ds.issued.shift(time=1)
ds.source.where(ds.lon > 0, 'ship')
"""
CALLS = [call.strip() for call in OPERATIONS.strip().replace("\n", ";").split(";")]


@pytest.fixture(scope="module")
def local():
    rng = np.random.default_rng(0)
    time = pd.date_range("2006-11-01", periods=300, freq="2D")
    cube = rng.normal(size=(len(time), 6, 24))
    cube[rng.random(cube.shape) < 0.05] = np.nan
    dims = ("time", "lat", "lon")
    return xr.Dataset(
        {
            "a": (dims, cube, {"units": "K"}),
            "counts": (dims, rng.integers(0, 9, cube.shape, "i2")),
            "area": (dims[1:], rng.random(cube.shape[1:])),
            "issued": ("time", time + pd.Timedelta(hours=6)),
            "source": ("lon", ["buoy", "ship"] * 12),
        },
        {
            "time": time,
            "lat": [-50.0, -20, 0, 30, 44, 70],
            "lon": np.arange(24) * 15,
            "zone": ("lat", ["cold", "warm", "warm", "warm", "cold", "cold"]),
        },
    )


@pytest.fixture(scope="module")
def client(local, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("xarray"), "--block-size", "8KiB") as server:
        database = eindb.connect(server.url)
        database.put_dataset("ds", local)
        yield database


def evaluate(call, dataset):
    # xarray's reductions of a whole dataset fetch its times and strings.
    ds = dataset[["a", "counts", "area"]] if call.startswith(("ds.m", "ds.g")) else dataset
    return eval(call, {"xr": xr, "np": np, "ds": ds, "a": dataset.a})


def expectation(call, local):
    with xr.set_options(use_flox=False, use_numbagg=False), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return evaluate(call, local)


@pytest.fixture
def operations(monkeypatch):
    """A list with an item for each array that an operation makes from now on."""
    made = []
    real_bind = eindb._array.Array._bind
    monkeypatch.setattr(eindb._array.Array, "_bind", lambda *a: made.append(1) or real_bind(*a))
    return made


@pytest.mark.parametrize("accelerators", [True, False])
@pytest.mark.parametrize("call", CALLS)
def test_only_the_result_travels(client, local, call, accelerators, traffic, operations, downloads):
    opened = client.open_dataset("ds")
    for counter in (traffic.requests, operations, downloads):
        counter.clear()
    traffic.received = 0
    with xr.set_options(use_flox=accelerators, use_numbagg=accelerators):
        lazy = evaluate(call, opened)
    assert downloads == []
    # To check that weights have no NaN, xarray fetches one boolean, which is computed and kept.
    assert len(traffic.requests) <= len(operations) + 2 * ("weighted(ds" in call)
    assert sum(traffic.requests) <= 400 * len(operations) + 3 * local.time.nbytes
    assert traffic.received <= 64 * len(operations)

    expected = expectation(call, local)
    traffic.received = 0
    found = lazy.as_numpy()
    assert traffic.received < expected.nbytes + 1024
    xr.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
    assert getattr(found, "dtype", None) == getattr(expected, "dtype", None)


@pytest.mark.parametrize("call", [c for c in CALLS if " - " in c or c.startswith(("ds", "a.st"))])
def test_a_result_is_stored_without_travelling(client, local, call, downloads):
    lazy, prefix = evaluate(call, client.open_dataset("ds")), f"out{CALLS.index(call)}"
    downloads.clear()
    client.put_dataset(prefix, lazy)
    assert downloads == []
    expected = expectation(call, local)
    stored = client.open_dataset(prefix).as_numpy()
    stored = stored[expected.name] if isinstance(expected, xr.DataArray) else stored
    xr.testing.assert_allclose(stored, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "compute",
    [
        lambda ds: ds.mean(),
        lambda ds: ds.min(),
        lambda ds: ds.resample(time="YS").mean(),
        lambda ds: ds.where(ds.area > 0.5),
        lambda ds: ds.reindex(lon=[15, 1]),
        lambda ds: (ds.issued - ds.time).mean(),
    ],
)
def test_times_and_strings_are_fetched_where_xarray_must_have_them(client, local, compute):
    with xr.set_options(use_flox=False, use_numbagg=False):
        found = compute(client.open_dataset("ds").isel(time=slice(40)))
        xr.testing.assert_allclose(found.as_numpy(), compute(local.isel(time=slice(40))))


@pytest.mark.parametrize("reduction", ["count", "max", "mean", "std", "sum"])
def test_the_planner_recognises_what_xarray_sends(client, reduction):
    a = client.open_dataset("ds").a
    groups = [a.groupby("time.month"), a.resample(time="MS")]
    for rule, source in [*(("group", each) for each in groups), ("roll", a.rolling(time=30))]:
        assert f"'{rule} in one pass'" in "".join(getattr(source, reduction)().data.explain())


def test_many_groups_need_few_requests(client, local, traffic):
    a = client.open_dataset("ds").a
    traffic.requests.clear()
    days = a.groupby("time.dayofyear")
    anomaly = days - days.mean()
    assert len(days) > 200 and len(traffic.requests) < 30
    expected = expectation("a.groupby('time.dayofyear').map(lambda x: x - x.mean('time'))", local)
    xr.testing.assert_allclose(anomaly.as_numpy().drop_vars("dayofyear"), expected)


def test_a_choice_between_strings(client, local):
    found, expected = (
        xr.where(ds.area > 0.5, "wet", "arid") for ds in (client.open_dataset("ds"), local)
    )
    xr.testing.assert_identical(found.as_numpy(), expected)


def test_showing_a_dataset_computes_nothing(client, traffic):
    opened = client.open_dataset("ds")
    traffic.requests.clear()
    assert "eindb.Array" in repr(opened)
    assert traffic.requests == []
