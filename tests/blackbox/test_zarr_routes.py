"""Zarr v3 as its specification has it, read here without any Zarr library."""

import base64
import math
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def read_array(server, path):
    metadata = server.request("GET", f"{path}/zarr.json").json()
    shape, chunk = metadata["shape"], metadata["chunk_grid"]["configuration"]["chunk_shape"]
    counts = [math.ceil(n / c) for n, c in zip(shape, chunk, strict=True)]
    padded = np.empty([n * c for n, c in zip(counts, chunk, strict=True)], metadata["data_type"])
    separator = metadata["chunk_key_encoding"]["configuration"]["separator"]
    for position in np.ndindex(*counts):
        key = separator.join(["c", *map(str, position)])
        body = server.request("GET", f"{path}/{key}").ok().body
        place = tuple(slice(i * c, (i + 1) * c) for i, c in zip(position, chunk, strict=True))
        padded[place] = np.frombuffer(body, padded.dtype).reshape(chunk)
    return padded[(*map(slice, shape), ...)]


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 0), (5,), (5000,), (70, 90), (3, 2, 2500)])
def test_chunks_make_up_the_tensor(db, shape):
    x = np.random.default_rng(0).random(shape)
    db.put("g/c", np.asarray(x))
    assert_array_equal(read_array(db, "/zarr/g/c"), x, strict=True)


def test_dtypes_that_need_care(db):
    for dtype, served, fill in [("bool", "bool", False), ("c64", "complex64", [0, 0])]:
        db.put("a", [1], dtype=dtype)
        metadata = db.request("GET", "/zarr/a/zarr.json").json()
        assert (metadata["data_type"], repr(metadata["fill_value"])) == (served, repr(fill))
    db.put("a", [1.5], dtype="bfloat16")
    assert_array_equal(read_array(db, "/zarr/a"), np.float32([1.5]), strict=True)


def test_a_group_lists_what_zarr_can_name(db):
    for name in ["a", "a/hidden", "g/h/x", "g/y", "__reserved", "g//gap"]:
        db.put(name, [[1]])
    db.put("s", [[1]], layout="sparse")
    db.request("PATCH", "/v1/tensors/a/info", {"dims": ["i", "j"], "attrs": {"unit": "K"}}).ok()

    def nodes(path):
        return db.request("GET", f"{path}/zarr.json").json()["consolidated_metadata"]["metadata"]

    root = nodes("/zarr")
    assert list(root) == ["a", "g", "g/h", "g/h/x", "g/y"]
    assert list(nodes("/zarr/g")) == ["h", "h/x", "y"]
    assert root["a"] == db.request("GET", "/zarr/a/zarr.json").json()
    assert (root["a"]["dimension_names"], root["a"]["attributes"]) == (["i", "j"], {"unit": "K"})
    assert root["g/y"]["dimension_names"] == ["y_dim_0", "y_dim_1"]


def test_missing_metadata_is_404_but_a_missing_chunk_never_is(db):
    db.put("a", [1])
    for key in [".zgroup", ".zmetadata", "a/.zarray", "a/.zattrs", "b/zarr.json"]:
        db.request("GET", f"/zarr/{key}").fails("not_found")
    for path in ["/zarr/b/c/0", "/zarr/a/c/1", "/zarr/a/c/0/0", f"/v1/commits/{10**9}/zarr/a/c/0"]:
        db.request("GET", path).fails("version_gone")


def test_a_pinned_url_stays_at_its_commit(db):
    pinned = f"/v1/commits/{db.put('a', [1, 2], chain='block')['commit']}/zarr/a"
    db.put("a", [3.0])
    assert read_array(db, pinned).tolist() == [1, 2]
    db.request("DELETE", "/v1/tensors/a/history", before=2).ok()
    db.request("GET", f"{pinned}/c/0").fails("version_gone")


@pytest.mark.parametrize(("shape", "rows"), [((0,), 1), ((3,), 2), ((3, 5), 900), ((1, 0), 2)])
def test_an_append_keeps_the_chunks_of_an_open_reader(db, shape, rows):
    x = np.arange(math.prod(shape), dtype=float).reshape(shape)
    db.put("a", x)
    before = db.request("GET", "/zarr/a/zarr.json").json()["chunk_grid"]
    db.request("POST", "/v1/tensors/a/append", np.ones((rows, *shape[1:]))).ok()
    assert db.request("GET", "/zarr/a/zarr.json").json()["chunk_grid"] == before
    assert_array_equal(read_array(db, "/zarr/a")[: len(x)], x)


def chunks_of(server, path):
    metadata = server.request("GET", f"{path}/zarr.json").json()
    return metadata["chunk_grid"]["configuration"]["chunk_shape"], metadata["chunk_key_encoding"]


@pytest.mark.parametrize("chunks", ["auto", "4,8,8", "-1,8,8", "1,2,2"])
@pytest.mark.parametrize("rows", [0, 1, 5])
def test_live_chunks_are_whole_tiles_through_appends(db, chunks, rows):
    x = np.random.default_rng(0).random((40, 12, 20))
    tile = db.put("a", x[:rows], chunks=chunks)["chunks"]
    before = chunks_of(db, "/zarr/a")
    for extent, along, whole in zip(before[0], tile, [None, 12, 20], strict=True):
        assert extent % along == 0 or extent == whole
    assert math.prod(before[0]) <= max(math.prod(tile), 128)
    for part in [x[rows : rows + 1], x[rows + 1 :]]:
        db.request("POST", "/v1/tensors/a/append", part).ok()
        assert chunks_of(db, "/zarr/a") == before
    assert_array_equal(read_array(db, "/zarr/a"), x)


def test_a_reader_of_rows_outlasts_tiling_and_one_of_tiles_is_told(db):
    db.put("a", np.random.default_rng(0).random((10, 40, 40)))
    rows = db.request("GET", "/zarr/a/c/1/0/0").ok().body
    db.request("POST", "/v1/tensors/a/rechunk", chunks="2,8,8").ok()
    assert db.request("GET", "/zarr/a/c/1/0/0").ok().body == rows
    db.request("GET", "/zarr/a/c.1.0.0").ok()
    # The first has as many elements, so that a reader could not tell it apart.
    for chunks in ["8,2,8", "rows", "8,8,2"]:
        db.request("POST", "/v1/tensors/a/rechunk", chunks=chunks).ok()
        db.request("GET", "/zarr/a/c.1.0.0").fails("version_gone", "open it again")
        assert db.request("GET", "/zarr/a/c/1/0/0").ok().body == rows
        assert_array_equal(read_array(db, "/zarr/a"), db.get("a"))


def test_strings_are_vlen_utf8_in_chunks_that_no_width_changes(db):
    db.put("a", ["é", ""], dtype="string")
    before = chunks_of(db, "/zarr/a")
    db.request("POST", "/v1/tensors/a/append", ["x" * 300]).ok()
    assert chunks_of(db, "/zarr/a") == before
    (count,) = before[0]
    items = ["é".encode(), b"", b"x" * 300, *[b""] * (count - 3)]
    expected = struct.pack("<I", count) + b"".join(struct.pack("<I", len(s)) + s for s in items)
    assert db.request("GET", "/zarr/a/c/0").ok().body == expected


def test_at_a_commit_a_small_array_is_not_padded(db):
    commit = db.put("a", [1, 2, 3])["commit"]
    assert len(db.request("GET", f"/v1/commits/{commit}/zarr/a/c/0").ok().body) == 3 * 8


def test_names_that_a_url_would_garble_are_not_listed(db):
    for name in ["a#b", "g#/x", "what?", "a%20b", "a\\b", "5%", "a b"]:
        db.put(name, [1])
    listed = db.request("GET", "/zarr/zarr.json").json()["consolidated_metadata"]["metadata"]
    assert list(listed) == ["5%", "a b"]
    assert read_array(db, "/zarr/a%23b").tolist() == [1]


def in_base64(number):
    return base64.b64encode(struct.pack("<d", number)).decode()


@pytest.mark.parametrize(
    ("dtype", "given", "served"),
    [
        ("float32", -999.5, in_base64(-999.5)),
        ("float64", -999, in_base64(-999)),
        ("float64", [1e20], in_base64(1e20)),
        ("float64", "NaN", in_base64(math.nan)),
        ("float16", "-Infinity", in_base64(-math.inf)),
        ("float64", in_base64(3), in_base64(3)),
        ("bfloat16", -999, in_base64(-1000)),
        ("float32", 1e20, in_base64(np.float32(1e20))),
        ("float32", in_base64(0.1), in_base64(np.float32(0.1))),
        ("float16", "-999.9", in_base64(-1000)),
        ("float16", 1e20, None),
        ("complex64", 1e20, [in_base64(np.float32(1e20)), in_base64(0)]),
        ("complex64", [1, 2], [in_base64(1), in_base64(2)]),
        ("int16", -999, -999),
        ("int16", "NaN", None),
        ("float32", "none", None),
    ],
)
def test_a_fill_value_is_spelled_as_xarray_reads_it(db, dtype, given, served):
    db.put("a", [1], dtype=dtype)
    db.request("PATCH", "/v1/tensors/a/info", {"attrs": {"_FillValue": given}}).ok()
    attributes = db.request("GET", "/zarr/a/zarr.json").json()["attributes"]
    assert attributes.get("_FillValue") == served
    assert db.info("a")["attrs"] == {"_FillValue": given}
