"""npy, bin, npz and safetensors, with their own libraries as the writers and readers."""

import gzip
import io
import json
import struct
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import scipy.sparse
from numpy.testing import assert_array_equal

from tests.harness import to_npy
from tests.samples import put, saved, stored

X = np.arange(-300, 300).reshape(4, 3, 50)
CHECKPOINT = {
    "layer/0.weight": X.astype(np.float16),
    "höhe 温度": X.astype(np.int8),
    "empty": np.zeros((2, 0), np.uint32),
    "step": np.array(7),
    "e\u0301\\x": np.ones(1),
    "mask": X > 0,
}


def npy_with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def safetensors_with_header(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def assert_same_arrays(found, expected):
    assert sorted(found) == sorted(expected)
    for name, x in expected.items():
        assert_array_equal(found[name], x, strict=True)


@pytest.mark.parametrize("code", ["b1", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16"])
def test_npy_in_either_byte_order_and_axis_order(db, code):
    x = (X + 0.5j * X if code.startswith("c") else X).astype(code)
    for byte_order in "<>":
        for order in "CF":
            put(db, x.astype(byte_order + code, order=order)).ok()
            assert_array_equal(db.get("t"), x, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (5,), (2, 3)])
def test_npy_versions_and_shapes(db, version, shape):
    x = np.full(shape, -0.0, np.float32)
    put(db, saved(np.lib.format.write_array, x, version)).ok()
    reply = db.request("GET", "/v1/tensors/t.npy")
    assert_array_equal(reply.array(), x, strict=True)
    assert reply.body.endswith(b"\n" + x.tobytes())
    assert (len(reply.body) - x.nbytes) % 64 == 0


def test_npy_from_other_writers(db):
    old = npy_with_header("{'descr': '<i2', 'fortran_order': False, 'shape': (2L,), }", b"\1\0\2\0")
    assert stored(db, old).tolist() == [1, 2]
    tight = npy_with_header('{"shape":(1,2),"fortran_order":False,"descr":"|b1"}', b"\0\xff")
    assert stored(db, tight).view(np.uint8).tolist() == [[0, 1]]


def test_options_convert_what_a_file_holds(db):
    converted = stored(db, X, dtype="float32", shape="12,50", layout="sparse")
    assert_array_equal(converted, X.reshape(12, 50).astype(np.float32), strict=True)
    assert db.info("t")["layout"] == "sparse"
    put(db, X, dtype="int8").fails("type_error", "-300")
    put(db, X, shape="7").fails("shape_mismatch", "[4, 3, 50]")


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (np.zeros(2, [("a", "i4"), ("b", "f4")]), "record"),
        (np.array([{}, 1], object), "pickled"),
        (np.array([b"\xff"]), "not UTF-8"),
        (np.array(["\ud800"]), "no character"),
        (np.array(["2020-01-01"], "datetime64[5m]"), "5m"),
    ],
)
def test_other_npy_dtypes_are_refused_by_name(db, x, words):
    put(db, x).fails("type_error", words)
    put(db, saved(np.savez, odd=x)).fails("type_error", "'odd'", words)


def test_dates_without_a_unit_can_only_be_nat(db):
    missing = np.array(["NaT", "NaT"], "M8")
    db.put("missing", missing, dtype="datetime64[s]")
    assert np.isnat(db.evaluate("missing")).tolist() == [True, True]
    counts = np.array([-(2**63), 5]).view("M8")
    for file in [counts, saved(np.savez, odd=counts)]:
        put(db, file, dtype="datetime64[s]").fails("type_error", "a date without a unit")


def test_headers_that_claim_too_much(db):
    claim = "{'descr': '<f8', 'fortran_order': False, 'shape': %s}"
    put(db, npy_with_header(claim % "(1000000, 1000000)", b"12")).fails("bad_request", "cut short")
    put(db, npy_with_header(claim % f"({2**62}, 4)")).fails("too_large")
    put(db, npy_with_header(claim % "(-1,)")).fails("bad_request")
    put(db, to_npy(X) + b"x").fails("bad_request", "more bytes")


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("npy", to_npy(X[0, 0, :3])),
        ("npy", gzip.compress(to_npy(X[0, 0, :3]))),
        ("npz", saved(np.savez, X[0, 0, :3])),
        ("npz", saved(np.savez_compressed, X[0, 0, :3])),
        ("safetensors", safetensors.numpy.save({"x": X[0, 0, :3]})),
    ],
    ids=["npy", "gzip", "npz", "deflated", "safetensors"],
)
def test_a_truncated_file_writes_nothing(db, name, body):
    for length in [*range(0, len(body), 5), len(body) - 1]:
        assert put(db, body[:length], format=name).status == 400, length
    assert db.names() == []
    assert stored(db, body).tolist() == [-300, -299, -298]


def test_gzip_members_and_checksum(db):
    body = to_npy(X)
    assert_array_equal(stored(db, gzip.compress(body[:99]) + gzip.compress(body[99:])), X)
    put(db, gzip.compress(body)[:-8] + bytes(8)).fails("bad_request", "gzip")


def test_bin(db):
    body = b"\x1f\x8b\x08\x00" + bytes(range(8))
    assert stored(db, body, format="bin", dtype="u16", shape="2,3").tobytes() == body
    assert db.request("GET", "/v1/tensors/t.bin").body == body
    put(db, body, format="bin", dtype="u16").fails("bad_request", "shape=")
    put(db, body, format="bin", dtype="u16", shape=7).fails("bad_request", "14 bytes")
    put(db, body, format="bin", dtype="u16", shape=5).fails("bad_request", "more bytes")
    put(db, bytes(range(12)), dtype="u16", shape=6).fails("bad_request", "format=")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_import_and_export(db, save):
    reply = db.request("POST", "/v1/import", saved(save, **CHECKPOINT), prefix="m/").json()
    assert {info["commit"] for info in reply["tensors"]} == {reply["commit"]}
    assert_same_arrays({name: db.get("m/" + name) for name in CHECKPOINT}, CHECKPOINT)
    exported = db.request("GET", "/v1/export", prefix="m/", format="npz")
    assert_same_arrays(exported.array(), CHECKPOINT)
    assert zipfile.ZipFile(io.BytesIO(exported.body)).testzip() is None
    db.request("POST", "/v1/import", exported.body, prefix="n/").ok()
    assert_same_arrays({name: db.get("n/" + name) for name in CHECKPOINT}, CHECKPOINT)


def test_npz_members(db):
    body = saved(np.savez, **CHECKPOINT)
    put(db, body).fails("bad_request", "6 tensors", "'step'", "member=", "/v1/import")
    assert stored(db, body, member="step") == 7
    put(db, body, member="other").fails("bad_request", "'other'")
    put(db, saved(np.savez)).fails("bad_request", "no tensors")
    assert_same_arrays(db.request("GET", "/v1/export", prefix="?", format="npz").array(), {})


def test_npz_checksums_are_checked(db):
    body = bytearray(saved(np.savez, X))
    body[1000] ^= 1
    put(db, bytes(body)).fails("bad_request", "damaged")


def test_replies_as_npz(db):
    named = db.query('{"a": arange(3), "b": 2.5}', format="npz").array()
    assert_same_arrays(named, {"a": np.arange(3), "b": np.array(2.5)})
    listed = db.query("[ones(2, dtype=bfloat16), True]", format="npz").array()
    assert_same_arrays(listed, {"arr_0": np.ones(2, np.float32), "arr_1": np.array(True)})


@pytest.mark.parametrize("kind", ["csr_array", "csc_array", "coo_array", "csr_matrix"])
def test_scipy_files(db, kind):
    matrix = scipy.sparse.random(300, 40, 0.05, dtype=np.float32, rng=3)
    body = saved(scipy.sparse.save_npz, getattr(scipy.sparse, kind)(matrix))
    assert_array_equal(stored(db, body), matrix.toarray(), strict=True)
    assert db.info("t")["nnz"] == matrix.nnz


def test_scipy_arrays_of_other_ranks_and_kinds(db):
    for x in (scipy.sparse.coo_array(X), scipy.sparse.csr_array(X[2, 0])):
        assert_array_equal(stored(db, saved(scipy.sparse.save_npz, x)), x.toarray())
    assert_array_equal(stored(db, saved(scipy.sparse.save_npz, scipy.sparse.eye(3))), np.eye(3))


def test_sparse_npz_both_ways(db):
    shape, coords = [10**9] * 3, [[5, 0, 5], [1, 2, 1], [0, 10**9 - 1, 0]]
    put(db, saved(np.savez, shape=shape, coords=coords, data=np.float32([1, 2, 3]))).ok()
    assert_same_arrays(
        db.request("GET", "/v1/tensors/t.npz").array(),
        {
            "shape": np.array(shape),
            "coords": np.array([[0, 5], [2, 1], [10**9 - 1, 0]]),
            "data": np.float32([2, 4]),
            "fill_value": np.array(0, np.float32),
        },
    )


COO = {"shape": [2, 2], "coords": [[0, 1], [1, 1]], "data": [1, 2]}
CSR = {"shape": [3, 2], "format": "csr", "indptr": [0, 1, 2, 2], "indices": [0, 1], "data": [1, 2]}


@pytest.mark.parametrize(
    ("arrays", "code", "words"),
    [
        (COO | {"coords": [[0, 1], [1, 2]]}, "index_error", "entry 1"),
        (COO | {"coords": [[0, 1]]}, "shape_mismatch", "'coords'"),
        (COO | {"coords": [[0.0, 1], [1, 1]]}, "shape_mismatch", "integers"),
        (COO | {"fill_value": np.nan}, "bad_request", "fill_value"),
        (CSR | {"indptr": [0, 1, 1, 1]}, "bad_request", "'indptr'"),
        (CSR | {"indptr": [0, 1, 0, 2]}, "bad_request", "'indptr'"),
        (CSR | {"indptr": [0, 2, 1, 2]}, "bad_request", "'indptr'"),
        (CSR | {"indices": [0, -1]}, "index_error", "[1, -1]"),
    ],
)
def test_bad_sparse_arrays(db, arrays, code, words):
    put(db, saved(np.savez, **arrays)).fails(code, words)


@pytest.mark.parametrize("name", ["npz", "safetensors"])
def test_sparse_tensors_stay_sparse_through_export(db, name):
    db.put("a/s", X, layout="sparse")
    db.put("a/d", X)
    body = db.request("GET", "/v1/export", prefix="a/", format=name).ok().body
    imported = db.request("POST", "/v1/import", body, prefix="b/").json()["tensors"]
    assert {info["name"]: info["layout"] for info in imported} == {"b/s": "sparse", "b/d": "dense"}
    assert_array_equal(db.get("b/s"), X)


def test_safetensors_import_and_export(db, tmp_path):
    arrays = CHECKPOINT | {"brain": X.astype(ml_dtypes.bfloat16)}
    body = safetensors.numpy.save(arrays, {"format": "pt", "note": 'é "quoted"'})
    db.request("POST", "/v1/import", body).ok()
    assert db.info("brain")["dtype"] == "bfloat16"
    assert_same_arrays({name: db.get(name) for name in CHECKPOINT}, CHECKPOINT)

    path = tmp_path / "exported.safetensors"
    path.write_bytes(db.request("GET", "/v1/export", format="safetensors").ok().body)
    with safetensors.safe_open(path, "numpy") as file:
        assert file.metadata() == {"format": "pt", "note": 'é "quoted"'}
        assert_same_arrays({name: file.get_tensor(name) for name in file.offset_keys()}, arrays)
    assert_array_equal(stored(db, body, member="mask"), X > 0)
    alone = db.request("GET", "/v1/tensors/mask.safetensors").ok().body
    assert_same_arrays(safetensors.numpy.load(alone), {"mask": X > 0})


def entry(dtype="U8", shape=(2,), offsets=(0, 2)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize(
    ("header", "code", "words"),
    [
        ({"a": entry("F6_E2M3")}, "type_error", "F6_E2M3"),
        ({"a": entry(shape=[3])}, "bad_request", "data_offsets"),
        ({"a": entry(shape=[2**62, 2**62])}, "bad_request", "data_offsets"),
        ({"a": entry(offsets=[1, 3])}, "bad_request", "starts at byte 1"),
        ({"a": entry(), "b": entry()}, "bad_request", "starts at byte 0"),
        ({"a": entry(shape=[1], offsets=[0, 1])}, "bad_request", "more bytes"),
        ({"a": 5}, "bad_request", "'a' needs"),
        ({"a": entry(), "__metadata__": {"n": 1}}, "bad_request", "string"),
    ],
)
def test_bad_safetensors(db, header, code, words):
    db.request("POST", "/v1/import", safetensors_with_header(header, b"12")).fails(code, words)
    assert db.names() == []


def test_formats_that_cannot_do_what_is_asked(db):
    db.put("t", X.astype(complex))
    db.request("GET", "/v1/export", format="safetensors").fails("type_error", "complex128")
    db.request("GET", "/v1/tensors/t.parquet").fails("bad_request", "reserved")
    db.request("GET", "/v1/tensors/t", format="xls").fails("bad_request", "'xls'", "npy")
    put(db, b"1", format="png").fails("bad_request", "output only")
    db.request("POST", "/v1/import", X).fails("bad_request", "npz or safetensors")


@pytest.mark.parametrize(
    ("program", "accept", "chosen"),
    [
        ("ones(2)", "*/*", "application/json"),
        ("ones(2)", "*/*, text/csv", "text/csv"),
        ("ones(2)", "text/csv;q=0.5, application/x-npy", "application/x-npy"),
        ("ones(2)", "text/html,image/png,*/*;q=0.8", "application/json"),
        ("ones(2)", "application/x-npy, application/json", "application/x-npy"),
        ("[ones(2), 1]", "application/x-npy, application/json", "application/json"),
        ("as_sparse(ones(2))", "application/x-npy, application/json", "application/json"),
        ("as_sparse(ones(2))", "application/x-npy", "application/x-npy"),
    ],
)
def test_accept(db, program, accept, chosen):
    reply = db.request("POST", "/v1/query", program, headers={"Accept": accept}).ok()
    assert reply.headers.get_content_type() == chosen
