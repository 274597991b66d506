"""Zarr 2 and 3 in and out, as zarr and xarray see them."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal

pytestmark = [
    pytest.mark.full,
    pytest.mark.filterwarnings("ignore:.*(specification|Zarr format 3)"),
]
xr, zarr = map(pytest.importorskip, ["xarray", "zarr"])

FORMATS = {2: "zarr2", 3: "zarr"}
CUBE = np.random.default_rng(0).integers(0, 5, (24, 20, 18))


def contents(path):
    group = zarr.open_group(path, mode="r")
    return {"": dict(group.attrs)} | {
        name: (dict(item.attrs), isinstance(item, zarr.Array) and np.asarray(item[...]))
        for name, item in group.members(max_depth=None)
    }


@pytest.mark.parametrize("version", [2, 3])
def test_what_xarray_wrote(client, round_trip, tmp_path, version):
    dataset = xr.Dataset(
        {
            "packed": (("t", "y", "x"), np.where(CUBE, CUBE / 4, np.nan), {"range": [0, np.inf]}),
            "floats": (("y", "x"), np.where(CUBE[0], CUBE[0], np.nan)),
            "good": ("x", CUBE[0, 0] > 2),
            "scalar": 3,
        },
        {
            "t": pd.date_range("2020-01-01", periods=24, freq="h"),
            "y": [f"site {n}é" for n in range(20)],
            "model": ("t", xr.date_range("2000", periods=24, calendar="noleap", use_cftime=True)),
        },
        {"title": "test", "nested": {"a": [1, None]}},
    )
    packing = {"dtype": "int16", "scale_factor": 0.25, "_FillValue": -1, "chunks": (6, 5, 6)}
    dataset.packed.encoding = packing | ({"shards": (12, 10, 18)} if version == 3 else {})
    dataset.floats.encoding = {"_FillValue": -999.0}
    tree = xr.DataTree.from_dict({"/": dataset, "/below": xr.Dataset({"v": ("n", [1.5])})})
    tree.to_zarr(tmp_path / "in.zarr", zarr_format=version)

    exported = round_trip(tmp_path / "in.zarr", "out.zarr", format=FORMATS[version])
    xr.testing.assert_identical(xr.open_datatree(exported, engine="zarr"), tree)
    xr.testing.assert_identical(client.open_dataset("in").as_numpy(), dataset)
    before, after = contents(tmp_path / "in.zarr"), contents(exported)
    assert zarr.open_group(exported).metadata.zarr_format == version
    for name in ("packed", "floats", "t", "model"):
        assert_array_equal(after[name][1], before[name][1], strict=True)


@pytest.mark.parametrize("version", [2, 3])
def test_what_zarr_wrote(client, round_trip, tmp_path, version):
    root = zarr.create_group(tmp_path / "in", zarr_format=version, attributes={"no": float("nan")})
    blosc = zarr.codecs.BloscCodec() if version == 3 else {"id": "blosc", "cname": "lz4"}
    layout = {"shards": (24, 10, 6)} if version == 3 else {"order": "F"}
    root.create_array("a/cube", data=CUBE, chunks=(12, 5, 3), compressors=blosc, **layout)
    root.create_array("big", data=np.array([1.5, 0], ">f4"), attributes={"unit": "m"})
    root.create_array("unwritten", shape=(3,), dtype="i1", fill_value=7)
    root.create_array("empty", shape=(0, 2), dtype="f8", chunks=(1, 1))
    root.create_array("scalar", data=np.array(1j))
    root.create_group("nothing")

    exported = round_trip(tmp_path / "in", "OUT.ZARR", format=FORMATS[version])
    assert_equal(contents(exported), contents(tmp_path / "in"))
    assert_array_equal(client["in/a/cube"].numpy(), CUBE, strict=True)  # Its zeros are not missing.


@pytest.mark.parametrize("version", [2, 3])
def test_strings_and_times(client, round_trip, tmp_path, version):
    root = zarr.create_group(tmp_path / "in.zarr", zarr_format=version)
    root.create_array("words", shape=(2,), dtype=str)[:] = ["é", ""]
    root.create_array("fixed", data=np.array([b"ab", b"c"]))
    root.create_array("days", data=np.array(["2020-01-01", "NaT"], "M8[D]"))
    exported = round_trip(tmp_path / "in.zarr", "out.zarr", format=FORMATS[version])
    assert_equal(contents(exported), contents(tmp_path / "in.zarr"))
    assert client["in/words"].tolist() == ["é", ""]


def test_a_pyramid_gives_one_name_to_axes_of_several_sizes(client, round_trip, tmp_path):
    root = zarr.create_group(tmp_path / "in.zarr")
    for level in range(2):
        root.create_array(str(level), data=CUBE[0, :: level + 1], dimension_names=["y", "x"])
    result = zarr.open_group(round_trip(tmp_path / "in.zarr", "out.zarr"))
    assert result["1"].metadata.dimension_names == client["in/1"].dims == ("y", "x")
    assert_array_equal(result["1"][...], CUBE[0, ::2])


def test_a_store_that_is_one_array(client, round_trip, tmp_path):
    zarr.create_array(tmp_path / "scan.zarr", data=CUBE)
    assert_array_equal(zarr.open_array(round_trip(tmp_path / "scan.zarr", "out.zarr")), CUBE)
    assert client.names() == ["in/scan"]


@pytest.mark.parametrize("folder", [".", "in.zarr"])
def test_zip_archives(round_trip, tmp_path, folder):
    zarr.create_group(tmp_path / "in.zarr").create_array("x", data=CUBE)
    root = tmp_path / "in.zarr" if folder == "." else tmp_path
    archive = shutil.make_archive(tmp_path / "archive", "zip", root, folder)
    with zarr.storage.ZipStore(round_trip(archive, "out.zarr.zip")) as store:
        assert_array_equal(zarr.open_group(store, mode="r")["x"], CUBE)


def test_only_a_store_is_replaced(client, tmp_path):
    zarr.create_group(tmp_path / "old.zarr").create_array("stale", data=CUBE)
    (tmp_path / "work.zarr").mkdir()
    (tmp_path / "work.zarr/thesis.tex").write_text("mine")
    client["x"] = [1]
    client.export_file(tmp_path / "old.zarr")
    assert list(zarr.open_group(tmp_path / "old.zarr", use_consolidated=False)) == ["x"]
    with pytest.raises(IsADirectoryError, match="other files"):
        client.export_file(tmp_path / "work.zarr")
    assert (tmp_path / "work.zarr/thesis.tex").read_text() == "mine"
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["old.zarr", "work.zarr"]


@pytest.mark.parametrize("victim", ["z/c/1/0/0", "z/zarr.json"])
def test_a_damaged_store_writes_nothing(refused, tmp_path, victim):
    root = zarr.create_group(tmp_path / "in.zarr")
    for name in "az":
        root.create_array(name, data=CUBE, chunks=(12, 20, 18))
    path = tmp_path / "in.zarr" / victim
    path.write_bytes(path.read_bytes()[:-9])
    refused(tmp_path / "in.zarr", "cannot be read")


def test_another_folder_is_refused(refused, tmp_path):
    refused(tmp_path, "only as a Zarr store")
