"""What versions, appends and loops cost on disk and in memory."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import to_npy, wait_until

A = "/v1/tensors/a"
MEBIBYTE = 2**20


def sizes(quick, full):
    return [quick, pytest.param(full, marks=pytest.mark.full)]


def noise(mebibytes):
    return np.random.default_rng(0).random(mebibytes * MEBIBYTE // 4, dtype=np.float32)


@pytest.mark.parametrize("count", sizes(100, 1000))
def test_one_element_versions_share_their_blocks(serve, count):
    server = serve()
    values = noise(64 * count // 1000)
    server.put("a", values, chain="block")
    original, before = values.copy(), server.disk_bytes()
    for index in np.random.default_rng(1).integers(0, values.size, count):
        server.request("PATCH", A, 2, slice=index).ok()
        values[index] = 2
    assert server.disk_bytes() - before < count * 1024
    server.restart()
    assert_array_equal(server.get("a"), values)
    assert_array_equal(server.get("a", version=1), original)


@pytest.mark.parametrize("chain", ["sync", "block"])
@pytest.mark.parametrize("count", sizes(300, 10_000))
def test_appends_take_linear_space(serve, count, chain):
    server = serve()
    rows = np.random.default_rng(0).random((count, 128), dtype=np.float32)
    before = server.disk_bytes()
    for row in rows:
        server.request("POST", f"{A}/append", row[None], chain=chain).ok()
    # A row is kept as a patch and in the blocks that patches fold into, beside its version.
    assert server.disk_bytes() - before < 6 * rows.nbytes
    assert_array_equal(server.get("a"), rows)


@pytest.mark.parametrize("count", sizes(12, 200))
def test_overwriting_leaves_memory_and_disk_level(serve, count):
    server = serve()
    body = to_npy(noise(16))
    first_peak = 0
    for _ in range(count):
        server.put("a", body)
        server.query("a.max()").ok()
        first_peak = first_peak or server.peak_rss()
    wait_until(lambda: server.disk_bytes() < 26 * MEBIBYTE)
    server.assert_peak_under(first_peak + 160 * MEBIBYTE)


def test_space_comes_back_from_a_dropped_upload_and_from_a_crash(serve):
    server = serve()
    server.put("kept", noise(1))
    level = server.disk_bytes() + MEBIBYTE
    body = to_npy(noise(32))
    heading = f"PUT {A} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    for crash in [False, True]:
        with server.open_socket(heading.encode() + body[:-100]):
            wait_until(lambda: server.disk_bytes() > level + 16 * MEBIBYTE)
            if crash:
                server.kill()
                server.restart()
        wait_until(lambda: server.disk_bytes() < level)
    assert_array_equal(server.get("kept"), noise(1))


def test_zeros_take_no_space(db):
    assert db.put("a", np.zeros(100_000))["stored_bytes"] == 0
    db.put("vast", shape="1000000,1000000,1000")
    db.request("PATCH", "/v1/tensors/vast", 5, slice="-1,-1,-1").ok()
    assert db.get("vast", slice="-1,-1,-2:").tolist() == [0, 5]
    assert db.info("vast")["stored_bytes"] < 100


def test_a_float32_entry_takes_at_most_nine_bytes(serve):
    server = serve()
    count = 200_000
    before = server.disk_bytes()
    server.query(
        f"""at = astype(rand(2, {count}, seed=1) * [[20000], [1000000]], int64)
save("a", Sparse.load([1000000, 1000000], coords=at.T, values=ones({count})))"""
    ).ok()
    assert server.info("a")["stored_bytes"] < 7 * count
    wait_until(lambda: server.disk_bytes() - before < 9 * count)


@pytest.mark.parametrize("steps", sizes(1000, 10_000))
def test_a_loop_of_writes_commits_once(serve, steps):
    server = serve()
    server.put("w", np.zeros(10_000))
    server.put("x", shape=65_536, dtype="int64", chain="block")
    writes = 65_536 * steps // 10_000
    disk, memory = server.disk_bytes(), server.rss()
    server.query(
        f"for i in range({steps}):\n  w -= 0.5 * (w - i)\nfor i in range({writes}):\n  x[i] = i"
    ).ok()
    assert server.disk_bytes() - disk < MEBIBYTE
    server.assert_peak_under(memory + 64 * MEBIBYTE)
    assert (server.info("w")["version"], server.info("x")["version"]) == (2, 2)
    assert_array_equal(server.get("w"), np.full(10_000, steps - 2.0))
    assert_array_equal(server.get("x")[:writes], np.arange(writes))


@pytest.mark.full
def test_a_transaction_holds_more_than_memory(serve):
    server = serve("--memory", "256MiB")
    band = noise(12).reshape(1024, -1)[:1001]
    txn = server.begin()
    server.put("a", shape=f"{64 * 1001},{band.shape[1]}", txn=txn)

    def upload(part):
        rows = f"{part * 1001}:{(part + 1) * 1001}"
        server.request("PATCH", A, band + part, slice=rows, txn=txn).ok()

    with ThreadPoolExecutor(4) as clients:
        list(clients.map(upload, range(64)))
    server.request("POST", f"/v1/transactions/{txn}/commit").ok()
    expected = np.concatenate([band[:, -1] + part for part in range(64)])
    assert_array_equal(server.get("a", slice=":,-1"), expected)
    server.assert_peak_under(512 * MEBIBYTE)
