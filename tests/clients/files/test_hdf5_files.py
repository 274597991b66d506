"""HDF5 in and out, as h5py sees it."""

import os

import numpy as np
import pytest
from eindb import errors
from numpy.testing import assert_array_equal, assert_equal

pytestmark = pytest.mark.full
h5py = pytest.importorskip("h5py")
pytest.importorskip("xarray")


def contents(path):
    """Every group and dataset, with dtypes in this machine's byte order."""

    def typed(value):
        array = np.asarray(value)
        return array.dtype.newbyteorder("=").descr, array.shape, array.tolist()

    def note(name, item):
        attrs = {key: typed(value) for key, value in item.attrs.items()}
        found[name] = (attrs, typed(item[()]) if isinstance(item, h5py.Dataset) else None)

    found = {}
    with h5py.File(path) as file:
        note("/", file)
        file.visititems(note)
    return found


@pytest.fixture
def file(tmp_path):
    with h5py.File(tmp_path / "in.H5", "w") as file:
        yield file


def closed(file):
    path = file.filename
    file.close()
    return path


def test_numbers_groups_and_attributes(client, file, round_trip):
    cube = np.random.default_rng(0).integers(0, 9, (30, 40, 50)).astype(">i2")
    file.create_dataset("scan/cube", data=cube, chunks=(30, 8, 8), compression="gzip", shuffle=True)
    file["scan/deep/er/scalar"] = np.float32(2.5)
    file["empty"] = np.empty((0, 3))
    for dtype in ["?", "u1", ">u8", "f2", ">f8", "c8", "c16"]:
        file[f"types/{dtype}"] = np.array([1, 0, 1], dtype)
    file.create_group("nothing")
    file.attrs.update(title="größe", nan=np.nan, matrix=np.int8([[1, 2], [3, 4]]), flag=True)
    file["scan"].attrs.update(names=["a", "bc"], fixed=np.bytes_(b"\xe9t\xe9"), z=1j)
    file["scan/cube"].attrs.update(limits=np.float32([-np.inf, np.nan]), none=np.empty(0, "i4"))
    path = closed(file)

    exported = round_trip(path, "out.hdf5")
    assert_equal(contents(exported), contents(path))
    assert_array_equal(client["in/scan/cube"].numpy(), cube)
    assert client["in/scan/cube"].attrs["limits"] == ["-Infinity", "NaN"]
    tiled = client.put("tiled", cube, chunks="auto").info["chunks"]
    assert client["in/scan/cube"].info["chunks"] == tiled
    with h5py.File(exported) as result:
        assert result["scan/cube"].compression == "gzip"


def test_a_large_attribute(round_trip, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w", libver="latest") as file:
        file.attrs["wavelengths"] = np.arange(20_000.0)
    assert_equal(contents(round_trip(tmp_path / "in.h5", "out.h5")), contents(tmp_path / "in.h5"))


def test_strings_and_times(client, file, round_trip):
    file["genes"] = np.array(["TP53", "β-actin", ""], h5py.string_dtype())
    file["fixed"] = np.array([[b"ab", b"caf\xe9"]], "S9")
    file["one"] = "a scalar"
    file["none"] = np.empty(0, h5py.string_dtype())
    file["days"] = np.array(["2020-01-01", "NaT"], "M8[D]").astype(h5py.opaque_dtype("M8[D]"))
    path = closed(file)
    assert_equal(contents(round_trip(path, "out.h5")), contents(path))
    assert client["in/genes"].tolist() == ["TP53", "β-actin", ""]
    assert client["in/fixed"].tolist() == [["ab", "café"]]
    assert client["in/days"].dtype == "M8[D]"


def test_records_become_a_tensor_for_each_field(client, file, round_trip):
    place = [("y", ">f4"), ("x", "f8")]
    dtype = [("n", "u2"), ("tag", "S4"), ("place", place), ("wave", "i4", (2, 3))]
    rows = [(n, b"r%d" % n, (n, -n), np.arange(6).reshape(2, 3) * n) for n in range(5)]
    file["events"] = np.array(rows, dtype)
    file["events"].attrs["run"] = 7
    file["single"] = np.array((1, "text"), [("a", "i1"), ("b", h5py.string_dtype())])
    path = closed(file)
    assert_equal(contents(round_trip(path, "out.h5")), contents(path))
    assert client["in/events/place/x"].tolist() == [0, -1, -2, -3, -4]
    assert_array_equal(client["in/events/wave"][4], np.arange(6).reshape(2, 3) * 4)
    assert client["in/single/b"].item() == "text"


def test_enums_and_elements_that_are_arrays(client, file, round_trip):
    file["state"] = np.array([1, 0], h5py.enum_dtype({"off": 0, "on": 1}, "i1"))
    file.create_dataset("points", (2,), np.dtype(("f4", (3,))))[...] = [[1, 2, 3], [4, 5, 6]]
    with h5py.File(round_trip(closed(file), "out.h5")) as result:
        assert h5py.check_enum_dtype(result["state"].dtype) == {"off": 0, "on": 1}
    assert client["in/points"].tolist() == [[1, 2, 3], [4, 5, 6]]


def test_packed_values(client, file, round_trip):
    file["t"] = np.int16([100, -9999])
    file["t"].attrs.update(scale_factor=np.float32([0.5]), _FillValue=np.int16(-9999), units="K")
    file["clock"] = [0.1234567890123]
    file["clock"].attrs["units"] = "seconds since 2020-01-01"
    path = closed(file)
    assert_equal(contents(round_trip(path, "out.h5")), contents(path))
    assert_array_equal(client["in/t"].numpy(), np.float32([50, np.nan]), strict=True)


def test_scales_and_labels_name_the_axes(client, file, round_trip):
    file["x"], file["image"] = [0.5, 1.5, 2.5], np.ones((2, 3))
    file["x"].make_scale("position")
    file["image"].dims[0].label = "frame"
    file["image"].dims[1].attach_scale(file["x"])
    with h5py.File(round_trip(closed(file), "out.h5")) as result:
        assert result["image"].dims[0].label == "frame"
        assert result["image"].dims[1]["position"] == result["x"]
    assert client.open_dataset("in").image.sel(x=1.5).dims == ("frame",)


def test_links_never_lead_to_another_file(client, file, reported, tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["secret"] = [42]
    np.int64([42]).tofile(tmp_path / "raw.bin")
    file["g/x"] = [1, 2]
    file["g/again"], file["soft"] = file["g/x"], h5py.SoftLink("g/x")
    file["g/up"], file["latest"] = file["g"], h5py.SoftLink("/g")
    file["dangling"], file["circle"] = h5py.SoftLink("/nowhere"), h5py.SoftLink("/circle")
    file["outside"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
    file["through"] = h5py.SoftLink("/outside/secret")
    file.create_dataset("raw", (1,), "i8", external=[(str(tmp_path / "raw.bin"), 0, 8)])
    for name, source in [("far", (tmp_path / "other.h5", "secret")), ("near", (".", "g/x"))]:
        layout = h5py.VirtualLayout((1,), "i8")
        layout[:] = h5py.VirtualSource(*source, shape=(1 if name == "far" else 2,))[-1:]
        file.create_virtual_dataset(name, layout)

    reasons = dict(line.split(" is left out: ") for line in reported(closed(file)))
    assert {name for name, why in reasons.items() if "another file" in why} == {
        *("'outside'", "'through'", "'raw'", "'far'")
    }
    assert {"'g/up'", "'latest'", "'dangling'", "'circle'"} < reasons.keys()
    stored = {name: client[name].tolist() for name in client.names()}
    assert stored == {"in/g/x": [1, 2], "in/g/again": [1, 2], "in/soft": [1, 2], "in/near": [2]}


def test_what_no_tensor_holds_is_named(client, file, reported):
    file["good"] = [1]
    file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2]
    file.create_dataset("refs", (1,), h5py.ref_dtype)[0] = file["good"].ref
    file["long"], file["null"] = np.ones(1, np.longdouble), h5py.Empty("f4")
    file["blob"], file["essay"], file["type"] = np.void(b"\0\1"), "x" * 4097, np.dtype("f4")
    file["n" * 300] = [1]
    file["good"].attrs.update(ref=file["good"].ref, kept=np.array((1, 2.5), "i4,f4"))
    lines = reported(closed(file))
    assert {line.split("'")[1] for line in lines} == {
        *("ragged", "refs", "long", "null", "blob", "essay", "type", "n" * 300, "ref")
    }
    assert client.names() == ["in/good"]
    assert client["in/good"].attrs["kept"] == {"f0": 1, "f1": 2.5}


def test_names_that_a_tensor_cannot_have(client, file, reported, tmp_path):
    names = ["table.csv", "table%2Ecsv", "a\tb", "..", "__group__", b"caf\xe9", "100%", "a b?#"]
    for number, name in enumerate(names):
        file[name] = [number]
    path = closed(file)
    assert len(reported(path)) == 6
    stored = ["table%2Ecsv", "table%252Ecsv", "a%09b", "%2E.", "%5F_group__", "caf%E9", *names[6:]]
    assert [client[f"in/{name}"].item() for name in stored] == list(range(8))
    client.export_file(tmp_path / "out.h5", prefix="in/")
    assert_equal(contents(tmp_path / "out.h5"), contents(path))


def test_a_warning_that_is_an_error_refuses_the_file(client, file):
    file["good"], file["null"] = [1], h5py.Empty("f4")
    with pytest.raises(errors.ConversionWarning, match="'null' is left out"):
        client.import_file(closed(file))
    assert client.names() == []


def test_a_file_with_nothing_to_store_is_refused(file, refused):
    file["null"] = h5py.Empty("f4")
    refused(closed(file), "nothing that can be stored\n  'null' is left out")


def test_damage_in_the_last_chunk_writes_nothing(file, refused):
    file["a"] = [1]
    last = file.create_dataset("z", data=np.arange(9000), chunks=(100,), compression="gzip")
    offset = last.id.get_chunk_info(89).byte_offset
    path = closed(file)
    with open(path, "r+b") as raw:
        raw.seek(offset + 5)
        raw.write(b"\xff" * 20)
    refused(path, "'z' cannot be read")
    os.truncate(path, offset)
    refused(path, "cannot be read as HDF5.*truncated")


def test_the_options_of_an_import(client, file, tmp_path):
    file["cube"], file["line"] = np.ones((8, 8, 8)), np.ones(8)
    file["cube"].attrs["old"] = 1
    path = closed(file)
    client.import_file(path, chunks=(2, 4, 8), chain="block", compression="none", message="first")
    info = client["cube"].info
    assert (info["chunks"], info["chain"], info["compression"]) == ([2, 4, 8], "block", "none")
    assert client.history("line")[0].message == "first"
    with pytest.raises(errors.BadRequestError, match="2 extents"):
        client.import_file(path, chunks=(2, 4))

    with h5py.File(path, "w") as second:
        second["cube"] = [5]
    client.import_file(path)
    assert (client["cube"].tolist(), dict(client["cube"].attrs)) == ([5], {})
    client.export_file(tmp_path / "then.h5", commit=info["commit"])
    with h5py.File(tmp_path / "then.h5") as then:
        assert (then["cube"].shape, then["cube"].attrs["old"]) == ((8, 8, 8), 1)


def test_a_transaction_takes_in_both_directions(client, file, tmp_path):
    file["x"] = [1, 2]
    with pytest.raises(KeyError, match="undo"), client.transaction():
        client.import_file(closed(file), prefix="in")
        client["in/x"] *= 2
        client.export_file(tmp_path / "out.h5", prefix="in/x")
        raise KeyError("undo")
    assert client.names() == []
    with h5py.File(tmp_path / "out.h5") as result:
        assert result["x"][:].tolist() == [2, 4]


def test_conventions_in_strings_of_a_fixed_length(client, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["time"], file["x"], file["depth"] = [1, 2], [3, 4], 5
        file["time"].make_scale()
        file["time"].attrs["units"] = np.bytes_("days since 2000-01-01")
        file["x"].dims[0].attach_scale(file["time"])
        file["x"].attrs["coordinates"] = np.bytes_("depth")
    client.import_file(tmp_path / "a.h5", prefix="in")
    assert_array_equal(client["in/time"], np.array(["2000-01-02", "2000-01-03"], "M8[D]"))
    assert set(client.open_dataset("in").coords) == {"time", "depth"}


def test_a_file_that_starts_with_a_block_of_its_own(client, tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["a"] = [7]
    assert client.import_file(tmp_path / "a.mat") == ["a"] and client["a"].tolist() == [7]
