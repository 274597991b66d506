"""NetCDF in and out, as xarray and netCDF4 see it."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from eindb import errors
from numpy.testing import assert_array_equal, assert_equal

pytestmark = pytest.mark.full
h5py, netCDF4, xr, iris_sample_data = map(
    pytest.importorskip, ["h5py", "netCDF4", "xarray", "iris_sample_data"]
)

SAMPLES = sorted(Path(iris_sample_data.path).rglob("*.nc"))


def raw(path):
    """All that the file holds, undecoded."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        return {
            name: (variable.dimensions, str(variable.dtype), variable[...], typed(vars(variable)))
            for name, variable in file.variables.items()
        } | {"/": ({n: (len(d), d.isunlimited()) for n, d in file.dimensions.items()}, vars(file))}


def typed(attrs):
    return {name: (value, np.asarray(value).dtype.str) for name, value in attrs.items()}


def assert_identical(path, other, **options):
    with xr.open_datatree(path) as expected, xr.open_datatree(other, **options) as actual:
        xr.testing.assert_identical(actual.load(), expected.load())


def test_the_samples_are_all_there():
    assert len(SAMPLES) == 15


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_every_sample_comes_back_as_it_was(client, round_trip, path):
    exported = round_trip(path, "out.nc")
    assert_identical(path, exported)
    assert_equal(raw(exported), raw(path))
    with xr.open_dataset(path) as expected:
        xr.testing.assert_identical(client.open_dataset("in").as_numpy(), expected)
    assert len({client[name].commit for name in client.names()}) == 1


@pytest.mark.parametrize("format", ["netcdf3", "zarr", "zarr2"])
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_every_sample_converts(round_trip, path, format):
    exported = round_trip(path, "out", format=format)
    engine = "netcdf4" if format == "netcdf3" else "zarr"
    with xr.open_dataset(path) as expected, xr.open_dataset(exported, engine=engine) as actual:
        xr.testing.assert_identical(actual, expected)


@pytest.fixture
def write(tmp_path):
    def make(variables, format="NETCDF4", name="in.nc"):
        """Each variable is a vector with its attrs, along an axis of its own."""
        with netCDF4.Dataset(tmp_path / name, "w", format=format) as file:
            for key, (values, attrs) in variables.items():
                file.createDimension(f"{key}_axis", len(values))
                fill = attrs.get("_FillValue")
                variable = file.createVariable(key, values.dtype, f"{key}_axis", fill_value=fill)
                variable.setncatts({k: v for k, v in attrs.items() if k != "_FillValue"})
                variable.set_auto_maskandscale(False)
                variable[:] = values
        return tmp_path / name

    return make


PACKED = {
    "packed": (
        np.int16([-32767, 0, 32767, -32768]),
        {"scale_factor": np.float32(0.01), "add_offset": np.float32(280), "_FillValue": -32768},
    ),
    "wide": (np.int32([1, 2**31 - 1]), {"scale_factor": 1e-3, "add_offset": 0.5}),
    "masked": (np.int32([7, -1]), {"missing_value": np.int32(-1)}),
    "unsigned": (np.int8([-56, 3, -1]), {"_Unsigned": "true", "_FillValue": -1}),
    "bare": (np.int8([-56, 3]), {"_Unsigned": "true"}),
    "plain": (np.float32([1, np.nan]), {"limits": np.float32([np.nan, np.inf]), "no": np.nan}),
}


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_packed_values_are_decoded_and_go_back_as_they_came(client, write, round_trip, format):
    path = write(PACKED, format)
    assert_equal(raw(round_trip(path, "OUT.NC")), raw(path))
    with xr.open_dataset(path) as expected:
        for name in PACKED:
            assert_array_equal(client[f"in/{name}"].numpy(), expected[name].values, strict=True)
    assert_array_equal(client["in/unsigned"], [200, 3, np.nan])


@pytest.mark.filterwarnings("ignore:.*multiple fill values")
def test_two_fill_values_become_one(client, write, round_trip):
    path = write({"x": (np.int16([1, -1, -2]), {"_FillValue": -1, "missing_value": np.int16(-2)})})
    exported = round_trip(path, "out.nc")
    assert_array_equal(client["in/x"], [1, np.nan, np.nan])
    assert_equal(raw(exported)["x"][2:], ([1, -1, -1], raw(path)["x"][3]))


@pytest.mark.parametrize("change", ["*= 1000", "+= 0.003"])
def test_values_that_no_longer_fit_their_packing_are_not_packed(client, write, tmp_path, change):
    client.import_file(write({"packed": PACKED["packed"]}))
    client.query(f"packed {change}")
    with pytest.warns(errors.ConversionWarning, match="'packed' is written unpacked"):
        client.export_file(tmp_path / "out.nc")
    with xr.open_dataset(tmp_path / "out.nc") as result:
        assert_array_equal(result.packed.values, client["packed"].numpy(), strict=True)


def test_integers_that_a_mask_would_round_stay_integers(client, write, reported, tmp_path):
    path = write({"id": (np.int64([2**60 + 1, -1]), {"_FillValue": -1})})
    assert reported(path) == ["'id' keeps its fill values, since float64 would round its integers"]
    assert client["in/id"].tolist() == [2**60 + 1, -1]
    client.export_file(tmp_path / "out.nc", prefix="in/")
    assert_equal(raw(tmp_path / "out.nc"), raw(path))


@pytest.mark.filterwarnings("ignore:Unable to decode time axis")
@pytest.mark.parametrize("calendar", ["noleap", "360_day", "all_leap", "julian", "standard"])
@pytest.mark.parametrize("dtype", [np.int32, np.float64])
def test_calendars(write, round_trip, calendar, dtype):
    attrs = {"units": "hours since 0850-02-28 00:00:00", "calendar": calendar}
    path = write({"t": (dtype([0, 36, 10**6]), attrs)})
    assert_equal(raw(round_trip(path, "out.nc")), raw(path))


def test_missing_times(client, write, round_trip):
    path = write({"t": (np.int32([-9, 1]), {"units": "days since 2000-1-1", "_FillValue": -9})})
    assert_equal(raw(round_trip(path, "out.nc")), raw(path))
    assert_array_equal(client["in/t"].numpy(), np.array(["NaT", "2000-01-02"], "M8[ns]"))


def test_times_that_cannot_be_decoded_stay_numbers(client, write, reported, tmp_path):
    gaps = {"units": "days since 2000-01-01", "calendar": "noleap", "_FillValue": -9.0}
    months = {"units": "months since 1960-01-01"}
    path = write({"m": (np.float32([0.5, 1.5]), months), "g": (np.float64([1, -9, 3]), gaps)})
    first, second = reported(path)
    assert first.startswith("'m' keeps its times") and second.startswith("'g' keeps its times")
    assert_array_equal(client["in/g"], [1, np.nan, 3])
    client.export_file(tmp_path / "out.nc", prefix="in/")
    assert_equal(raw(tmp_path / "out.nc"), raw(path))


def test_groups_become_prefixes(client, round_trip, tmp_path):
    cube = xr.DataArray(np.random.default_rng(0).random((40, 30, 20)), dims=["t", "y", "x"])
    tree = {
        "/": xr.Dataset(coords={"t": np.arange(40)}, attrs={"title": "größe", "list": ["a", "b"]}),
        "/model/run": xr.Dataset({"cube": cube, "none": ("zero", np.empty(0)), "one": 1.5}),
        "/notes": xr.Dataset(attrs={"n": np.int16([1, 2])}),
        "/empty": xr.Dataset(),
    }
    xr.DataTree.from_dict(tree).to_netcdf(tmp_path / "in.nc")
    assert_identical(tmp_path / "in.nc", round_trip(tmp_path / "in.nc", "out.nc"))
    assert client["in/model/run/cube"].dims == ("t", "y", "x")
    tiled = client.put("tiled", cube.values, chunks="auto").info["chunks"]
    assert client["in/model/run/cube"].info["chunks"] == tiled


@pytest.mark.parametrize("format", ["NETCDF3_64BIT", "NETCDF4"])
def test_strings_bools_and_durations(client, round_trip, tmp_path, format):
    dataset = xr.Dataset(
        {
            "name": ("n", ["Zoë", "", "x"]),
            "code": ("n", np.array([b"ab", b"\xe9", b""], "S5")),
            "good": ("n", [True, False, True]),
            "wait": ("n", pd.to_timedelta([1, 2, 3], "h")),
        }
    )
    dataset.to_netcdf(tmp_path / "in.nc", format=format, engine="netcdf4")
    assert_identical(tmp_path / "in.nc", round_trip(tmp_path / "in.nc", "out.nc"))
    assert client["in/name"].tolist() == ["Zoë", "", "x"]


def test_types_of_its_own(client, reported, tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("n", 2)
        pair = file.createCompoundType(np.dtype([("a", "i4"), ("b", "f8")]), "pair")
        file.createVariable("pairs", pair, "n")[:] = np.array([(1, 0.5), (2, 1.5)], pair.dtype)
        file.createVariable("ragged", file.createVLType(np.int32, "row"), "n")[0] = np.int32([1, 2])
        sky = file.createEnumType(np.uint8, "sky_t", {"clear": 0, "cloudy": 1})
        file.createVariable("sky", sky, "n")[:] = np.uint8([1, 0])
    (line,) = reported(tmp_path / "in.nc")
    assert line.startswith("'ragged' is left out") and "varying length" in line
    assert client["in/pairs/b"].tolist() == [0.5, 1.5]
    client.export_file(tmp_path / "out.nc", prefix="in/")
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["sky"].datatype.enum_dict == {"clear": 0, "cloudy": 1}
        assert file["pairs/a"][:].tolist() == [1, 2]


@pytest.mark.parametrize("format", ["netcdf", "netcdf3"])
def test_tensors_that_never_were_in_a_file(client, tmp_path, format):
    values = {
        "half": np.float16([0.5]),
        "big": np.int64([[2**40, 1]]),
        "byte": np.uint8([200]),
        "when": np.array(["2020-02-29T12:00:01", "NaT"], "M8[s]"),
        "month": np.array(["2020-02"], "M8[M]"),
        "word": np.array(["é", "abc"]),
    }
    for name, array in values.items():
        client[f"p/{name}"] = array
    client["p/half"].annotate({"nested": {"a": 1}, "flag": True})
    with pytest.warns(errors.ConversionWarning, match="'nested' of 'half' is written as JSON"):
        client.export_file(tmp_path / "out", prefix="p", format=format)
    with xr.open_dataset(tmp_path / "out") as result:
        assert result.half.attrs == {"nested": '{"a": 1}', "flag": 1}
        for name, array in values.items():
            assert_array_equal(result[name].values, array)


def test_complex_numbers(client, tmp_path):
    client["z"] = np.complex64([1 + 2j, 3])
    client.export_file(tmp_path / "z.nc")
    client.import_file(tmp_path / "z.nc", prefix="back")
    assert_array_equal(client["back/z"].numpy(), np.complex64([1 + 2j, 3]), strict=True)


@pytest.mark.parametrize("name", ["wrfout_d01_2020-01-01_00:00:00", "A.NC", "a.h5", "a.nc.gz"])
@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_the_content_tells_the_format(client, write, name, format):
    path = write({"x": (np.int16([4]), {"scale_factor": 0.5})}, format, name)
    if name.endswith(".gz"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert client.import_file(path, prefix="in") == ["in/x"]
    assert (client["in/x"].tolist(), client["in/x"].dims) == ([2.0], ("x_axis",))


@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize(
    "format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
)
def test_a_file_that_is_cut_short_writes_nothing(client, refused, tmp_path, format, records):
    path = tmp_path / "in.nc"
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.title = "odd"
        file.createDimension("t", None if records else 5)
        file.createDimension("x", 3)
        for name, dtype in [("a", "i1"), ("b", "f4")]:
            file.createVariable(name, dtype, ("t", "x"))[:5] = np.ones((5, 3))
    whole = path.read_bytes()
    for length in (len(whole) - 1, len(whole) // 2, 20, 3, 0):
        path.write_bytes(whole[:length])
        refused(path, "in.nc cannot be read as NetCDF")
    path.write_bytes(whole)
    assert client.import_file(path) == ["a", "b"]


def test_a_link_to_another_file_is_not_followed(write, refused):
    other, path = write({"x": (np.ones(2), {})}, name="other.nc"), write({"y": (np.ones(2), {})})
    with h5py.File(path, "a") as file:
        file["outside"] = h5py.ExternalLink(str(other), "/")
    refused(path, "'outside' is refused: it is a link to another file")
