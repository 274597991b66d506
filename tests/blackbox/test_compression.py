"""Blocks and pages are compressed without loss, and what has not changed is stored once."""

import io

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from tests.check_chain import check_chain
from tests.harness import tensor_path, to_npy, wait_until
from tests.samples import noise_matrix, npz

A = tensor_path("a")
MEBIBYTE = 2**20
DTYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float16 float32 float64 complex64 complex128"""


def field(rows=512):
    """Smooth, with two decimals, as many measurements are."""
    y, x = np.mgrid[:rows, :1024]
    return np.round(20 * np.sin(x / 90) * np.cos(y / 70), 2).astype(np.float32)


def segment_bytes(server):
    return sum(path.stat().st_size for path in (server.data / "segments").iterdir())


@pytest.mark.parametrize("compression", ["auto", "none", "max"])
def test_every_dtype_comes_back_to_the_bit(serve, compression):
    server = serve()
    sent = {dtype: np.abs(field(48)).astype(dtype) for dtype in DTYPES.split()}
    sent["float32"].view(np.uint32)[::5, ::7] = [[0xFFC00001], [0x80000000]] * 5
    for dtype, values in sent.items():
        stored = server.put(dtype, values, compression=compression)["stored_bytes"]
        assert (
            stored == values.nbytes if compression == "none" else stored < 0.75 * values.nbytes
        ), dtype
    server.restart()
    for dtype, values in sent.items():
        assert server.get(dtype).tobytes() == values.tobytes(), dtype


def test_auto_leaves_what_saves_little_and_max_does_not(serve):
    server = serve()
    values = np.random.default_rng(0).standard_normal((256, 1024), dtype=np.float32)
    assert server.put("a", values)["stored_bytes"] == values.nbytes
    assert (
        server.request("POST", f"{A}/rechunk", compression="max").json()["stored_bytes"]
        < 0.9 * values.nbytes
    )
    assert server.put("a", values, compression="none")["stored_bytes"] == values.nbytes


def test_computed_appended_and_patched_blocks_are_compressed_too(serve):
    server = serve()
    values = field()
    server.put("a", values)
    server.query("save('b', a.T); a[100:] *= -1; append('a', b.T); a[3, 4] = 9").ok()
    expected = np.concatenate([values[:100], -values[100:], values])
    expected[3, 4] = 9
    server.restart()
    for name, right in [("a", expected), ("b", values.T)]:
        assert server.info(name)["stored_bytes"] < right.nbytes / 2
        assert_array_equal(server.get(name), right)


def test_the_values_of_sparse_pages_are_compressed(serve):
    server = serve()
    counts = np.random.default_rng(0).poisson(0.3, (300, 500)).astype(np.float64)
    plain = server.put("plain", counts, layout="sparse", compression="none")
    packed = server.put("a", counts, layout="sparse")
    assert packed["stored_bytes"] < plain["stored_bytes"] - 6 * plain["nnz"]
    server.query("a[7, 8] = 0.1").ok()
    counts[7, 8] = 0.1
    server.restart()
    assert_array_equal(server.get("a"), counts)
    assert server.request("GET", f"{A}/verify").json()["ok"]


@pytest.mark.parametrize("place", [0, 0.001, 0.5, 0.999])
def test_a_damaged_compressed_block_is_corrupt_data_until_it_is_sent_again(serve, place):
    server = serve()
    server.put("a", field())
    assert_array_equal(server.get("a"), field())
    (segment,) = (server.data / "segments").iterdir()
    with segment.open("r+b") as file:
        file.seek(int(place * segment.stat().st_size))
        file.write(b"\xa5" * 16)
    server.request("GET", f"{A}/verify").fails("corrupt_data", "'a'")
    server.query("save('copy', a)").ok()
    # The cache still has the sound block, which must not pass for the one on disk.
    server.put("a", field())
    server.restart()
    assert_array_equal(server.get("a"), field())
    server.query("copy.sum()", scan=True).fails("corrupt_data", "'copy'")


REPLACEMENTS = {
    "put": lambda server, values: server.put("a", values),
    "import": lambda server, values: server.request("POST", "/v1/import", npz(a=values)).ok(),
    "converted": lambda server, values: server.put("a", values.astype(np.int64), dtype="uint32"),
    "fortran": lambda server, values: server.put("a", np.asfortranarray(values)),
    "save": lambda server, values: server.query("save('a', v + 0)", {"v": values}).ok(),
    "patch": lambda server, values: server.request("PATCH", A, values).ok(),
}


@pytest.mark.parametrize("chunks", ["rows", "256,256"])
@pytest.mark.parametrize("route", REPLACEMENTS)
def test_replacing_writes_only_the_blocks_that_changed(serve, route, chunks):
    server = serve()
    values = noise_matrix(10)
    server.put("a", values, chain="block", chunks=chunks)
    before = segment_bytes(server)
    values[5, 5] = 1
    REPLACEMENTS[route](server, values)
    assert segment_bytes(server) - before <= MEBIBYTE // 4
    server.request("DELETE", f"{A}/history", before=2).ok()
    server.restart()
    assert_array_equal(server.get("a"), values)
    assert server.request("GET", f"{A}/verify").json()["ok"]


@pytest.mark.parametrize("mebibytes", [2, 10])
def test_dropping_the_last_row_keeps_the_other_blocks(serve, mebibytes):
    server = serve()
    server.put("e", noise_matrix(mebibytes))
    before = server.file_traffic().written
    server.query("save('e', e[:-1])").ok()
    assert server.file_traffic().written - before < MEBIBYTE // 2
    server.restart()
    assert_array_equal(server.get("e"), noise_matrix(mebibytes)[:-1])


def test_replacing_a_sparse_tensor_keeps_its_pages(serve):
    server = serve()
    body = io.BytesIO()
    scipy.sparse.save_npz(body, scipy.sparse.random_array((2000, 2000), density=0.05, rng=0))
    stored = server.put("a", body.getvalue(), chain="block")["stored_bytes"]
    server.restart()  # or the catalog might flush its log meanwhile
    before = server.file_traffic().written
    server.put("a", body.getvalue())
    assert server.file_traffic().written - before < stored / 20
    assert check_chain(server.url + A) == 2


def test_an_upload_keeps_the_blocks_that_it_shares_though_their_tensor_goes(serve):
    server = serve()
    values = noise_matrix(8)
    server.put("a", values)
    body = to_npy(values)
    heading = f"PUT {A} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    before = server.file_traffic().read
    with server.open_socket(heading.encode() + body[:-100]) as upload:
        wait_until(lambda: server.file_traffic().read - before > 4 * MEBIBYTE)
        server.request("DELETE", A).ok()
        server.put("other", noise_matrix(1, seed=1))
        server.request("DELETE", tensor_path("other")).ok()
        wait_until(lambda: server.metrics()["eindb_disk_reclaimed_bytes_total"] > 0)
        upload.sendall(body[-100:])
        assert upload.recv(100).startswith(b"HTTP/1.1 201")
    server.restart()
    assert_array_equal(server.get("a"), values)


@pytest.mark.parametrize("route", ["put", "save", "patch"])
def test_a_block_chain_stores_differences_that_outlive_pruning(serve, route):
    server = serve()
    random = np.random.default_rng(1)
    versions = [noise_matrix(3)]
    server.put("a", versions[0], chain="block")
    for _ in range(3):
        versions.append(versions[-1] + random.integers(0, 8, versions[0].shape, dtype=np.uint32))
        before = segment_bytes(server)
        REPLACEMENTS[route](server, versions[-1])
        assert segment_bytes(server) - before < versions[0].nbytes / 4
    server.query("a[0, 0] = 1; save('copy', a)").ok()
    versions.append(versions[-1].copy())
    versions[-1][0, 0] = 1
    server.restart()
    for number, values in enumerate(versions, 1):
        assert_array_equal(server.get("a", version=number), values)
    assert check_chain(server.url + A) == 5

    server.request("DELETE", A, force=True).ok()
    wait_until(lambda: server.metrics()["eindb_disk_reclaimed_bytes_total"] > 0)
    server.restart()
    assert_array_equal(server.get("copy"), versions[-1])
    server.request("DELETE", tensor_path("copy")).ok()
    wait_until(lambda: not any((server.data / "segments").iterdir()))


def test_a_patched_block_is_kept_when_it_is_sent_again(serve):
    server = serve()
    values = noise_matrix(10)
    server.put("a", values)
    server.query("a[::50, ::100] = 1").ok()
    values[::50, ::100] = 1
    before = server.file_traffic().written
    server.put("a", values)
    assert server.file_traffic().written - before < MEBIBYTE / 4
    server.restart()
    assert_array_equal(server.get("a"), values)


def test_automatic_tiles_stay_when_a_tensor_is_replaced_by_a_similar_one(serve):
    server = serve()
    values = noise_matrix(16)
    tile = server.request("POST", f"{A}/append", values[:1], chunks="auto").json()["chunks"]
    server.request("POST", f"{A}/append", values[1:]).ok()
    before = server.file_traffic().written
    assert server.query("save('a', a[:-1])").json()["chunks"] == tile
    assert server.file_traffic().written - before < values.nbytes / 8
    assert_array_equal(server.get("a"), values[:-1])


@pytest.mark.parametrize("write", ["save('b', old)", "append('c', old)", "b[:] = old"])
def test_a_transaction_keeps_the_blocks_that_it_took_from_a_context(serve, write):
    server = serve()
    server.put("a", noise_matrix(1))
    server.put("b", noise_matrix(1, seed=1))
    context = server.request("POST", "/v1/contexts").json()["id"]
    server.query("old = a", context=context).ok()
    server.request("DELETE", A).ok()
    txn = server.begin()
    server.query(write, context=context, txn=txn).ok()
    server.request("DELETE", f"/v1/contexts/{context}").ok()
    server.put("other", noise_matrix(1, seed=2))
    server.request("DELETE", tensor_path("other")).ok()
    wait_until(lambda: server.metrics()["eindb_disk_reclaimed_bytes_total"] > 0)
    [written] = server.request("POST", f"/v1/transactions/{txn}/commit").json()["tensors"]
    assert_array_equal(server.get(written["name"]), noise_matrix(1))
