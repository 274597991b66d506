"""All that the usual writers of each format produce is read, and other files are named."""

import gzip
import io
import json
import pickle
import struct
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from tests.blackbox.test_binary_formats import entry, safetensors_with_header
from tests.samples import put, saved, stored

MATRIX = scipy.sparse.random_array((60, 84), density=0.1, rng=0)


@pytest.mark.filterwarnings("ignore:Constructing a DIA matrix")
@pytest.mark.parametrize(
    "make",
    [
        lambda: scipy.sparse.eye(2),
        lambda: scipy.sparse.eye_array(3, 5, k=-1, dtype=bool),
        lambda: scipy.sparse.dia_array(MATRIX),
        lambda: scipy.sparse.dia_array(MATRIX.T * 1j),
        lambda: scipy.sparse.dia_array((np.arange(1, 19).reshape(3, 6), [2, -1, 9]), (4, 5)),
        lambda: scipy.sparse.dia_array((np.ones((1, 2)), [0]), (4, 4)),
        lambda: scipy.sparse.dia_array((3, 4)),
        lambda: scipy.sparse.bsr_array(MATRIX, blocksize=(3, 7)),
        lambda: scipy.sparse.bsr_matrix(MATRIX, blocksize=(60, 1)),
        lambda: scipy.sparse.bsr_array((4, 6), blocksize=(2, 3)),
        lambda: scipy.sparse.kron(MATRIX, np.arange(1, 64).reshape(7, 9), "bsr"),
        lambda: scipy.sparse.csr_array((0, 3)),
    ],
)
def test_every_layout_that_scipy_saves(db, make):
    matrix = make()
    expected = matrix.toarray()
    assert_array_equal(stored(db, saved(scipy.sparse.save_npz, matrix)), expected, strict=True)
    assert db.info("t")["nnz"] == np.count_nonzero(expected)


def test_damaged_blocks_and_diagonals(db):
    bsr = {"format": "bsr", "shape": [2, 2], "indptr": [0, 1], "data": np.ones((1, 2, 2))}
    put(db, saved(np.savez, **bsr, indices=[2**62])).fails("index_error")
    put(db, saved(np.savez, **bsr | {"shape": [2, 3]}, indices=[0])).fails("shape_mismatch", "tile")
    dia = {"format": "dia", "shape": [2, 2], "data": np.ones((1, 2))}
    put(db, saved(np.savez, **dia, offsets=[0, 1])).fails("shape_mismatch", "'offsets'")
    assert not stored(db, saved(np.savez, **dia, offsets=[-(2**63)])).any()


@pytest.mark.parametrize("x", [MATRIX.toarray(), np.array([0, 3, 0], np.int8), np.zeros((2, 3))])
def test_scipy_opens_a_sparse_download(db, x):
    db.put("t", x, layout="sparse")
    body = db.request("GET", "/v1/tensors/t.npz").ok().body
    assert_array_equal(scipy.sparse.load_npz(io.BytesIO(body)).toarray(), x, strict=True)
    assert_array_equal(stored(db, body), x, strict=True)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("F8_E4M3", ml_dtypes.float8_e4m3fn),
        ("F8_E5M2", ml_dtypes.float8_e5m2),
        ("F8_E4M3FNUZ", ml_dtypes.float8_e4m3fnuz),
        ("F8_E5M2FNUZ", ml_dtypes.float8_e5m2fnuz),
        ("F8_E8M0", ml_dtypes.float8_e8m0fnu),
    ],
)
def test_every_8_bit_float(db, name, dtype):
    codes = np.tile(np.arange(256, dtype=np.uint8), (300, 1))
    body = safetensors_with_header(
        {"w": entry(name, codes.shape, (0, codes.size))}, codes.tobytes()
    )
    db.request("POST", "/v1/import", body).ok()
    found, expected = db.get("w"), codes.view(dtype).astype(np.float32)
    assert_array_equal(found, expected, strict=True)
    assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[expected == 0]))
    put(db, body[:-1]).fails("bad_request", "cut short")


def test_an_unknown_dtype_blocks_only_its_own_tensor(db):
    body = safetensors_with_header({"a": entry("F4", [4]), "b": entry(offsets=(2, 4))}, b"\0\0\1\2")
    assert stored(db, body, member="b").tolist() == [1, 2]
    put(db, body, member="a").fails("type_error", "'a'", "'F4'")


def test_metadata_is_that_of_the_latest_file(db):
    def attrs_after(method, path, metadata):
        db.request(method, path, safetensors.numpy.save({"t": np.ones(1)}, metadata)).ok()
        return db.info("t")["attrs"]

    db.put("t", [0])
    db.request("PATCH", "/v1/tensors/t/info", {"attrs": {"unit": "K"}}).ok()
    for route in (("POST", "/v1/import"), ("PUT", "/v1/tensors/t")):
        attrs_after(*route, {"old": "1", "step": "1"})
        assert attrs_after(*route, {"step": "2"}) == {"unit": "K", "__metadata__": {"step": "2"}}
        assert attrs_after(*route, None) == {"unit": "K"}


MTX = "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 {}\n"


@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        (MTX.format(10**20), "float64", 1e20),
        (MTX.format(10**20), "complex128", 1e20),
        (MTX.format(2**70), "bfloat16", 2.0**70),
        (MTX.format(2**64 - 1), "uint64", 2**64 - 1),
        (MTX.replace("integer", "real").format(2**64 - 1), "uint64", 2**64 - 1),
        (MTX.replace("integer", "unsigned-integer").format(2**65), "float64", 2.0**65),
        (json.dumps({"dtype": "int64", "shape": [1], "data": [2**63]}), "uint64", 2**63),
        (json.dumps([10**20]), "float64", 1e20),
        (saved(np.savez, shape=[1], coords=[[0, 0]], data=np.int8([100, 100])), "int32", 200),
    ],
)
def test_only_the_range_of_the_asked_dtype_counts(db, body, dtype, expected):
    assert stored(db, body, dtype=dtype).item() == expected


def zipped(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, "content")
    return file.getvalue()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"CDF\x01" + bytes(28), ["NetCDF", "python -m eindb import"]),
        (gzip.compress(b"CDF\x02" + bytes(28)), ["NetCDF"]),
        (b"\x89HDF\r\n\x1a\n" + bytes(40), ["HDF5", "import_file"]),
        (saved(scipy.io.savemat, {"x": [1]}), ["MATLAB", "loadmat"]),
        (pickle.dumps([1.0], 2), ["pickle", "safetensors"]),
        (zipped("model/data.pkl", "model/data/0"), ["PyTorch", "import_file"]),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), ["xlsx", "CSV"]),
        (zipped("prices.csv"), ["zip", "unpack"]),
        (b"PAR1\x15\x04" + bytes(20), ["Parquet", "import_file"]),
        (b"version https://git-lfs.example/spec/v1\noid sha256:0\nsize 9\n", ["git lfs pull"]),
    ],
)
def test_files_that_are_not_read_are_named(db, body, words):
    put(db, body).fails("bad_request", *words)
    put(db, body, format="npz").fails("bad_request", *words)
    db.request("POST", "/v1/import", body).fails("bad_request", *words)


def test_a_signature_is_not_found_where_there_is_none(db):
    assert stored(db, "PAR1,CDF\n1,2\n").tolist() == [[1, 2]]
    header = json.dumps({"a": entry()}).ljust(0x0280).encode()
    assert stored(db, struct.pack("<Q", len(header)) + header + b"\1\2").tolist() == [1, 2]
    put(db, zipped("xl/workbook.xml"), format="csv").fails("bad_request", "Excel")


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        ("x[i]", [0, 3]),
        ("x[:, i]", [2, 0]),
        ("x[i, i]", [0]),
        ("take(x, i, axis=1)", [2, 0]),
        ("y = x + 0; y[i] = 7; y", [2, 3]),
        ("x.sum(axis=i)", [2, 3]),
        ("zeros(i).reshape(1)", [1]),
    ],
)
def test_an_empty_json_parameter_does_what_the_literal_does(db, program, shape):
    db.put("x", np.ones((2, 3)))
    reply = db.request("POST", "/v1/query", {"query": program, "params": {"i": []}}).json()
    assert reply["shape"] == shape
    assert reply == db.query(f"i = []; {program}").json()
