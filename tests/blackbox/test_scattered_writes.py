"""Writes that touch a little of many blocks cost a small multiple of their bytes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

MEBIBYTE = 2**20


@pytest.fixture(params=["alone", "beside an idle transaction"])
def server(request, serve):
    server = serve("--memory", "64MiB")
    if request.param != "alone":
        # It takes all the memory in which uncommitted writes may wait.
        txn = server.begin()
        server.query('for i in range(600):\n  save("idle" + str(i), ones(2048))', txn=txn).ok()
    return server


def table(rows, seed=0):
    return np.random.default_rng(seed).random((rows, 384), dtype=np.float32)


@pytest.mark.parametrize("rows", [20_000, pytest.param(80_000, marks=pytest.mark.full)])
def test_a_column_of_zeros(server, rows):
    server.put("z", shape=f"{rows},65536")
    server.query('z[:, 7] = 1; save("copy", z)').ok()
    server.restart()
    server.query('save("later", z)').ok()
    for name in ["z", "copy", "later"]:
        # An element's run is its 4 bytes and a header of 8.
        assert server.info(name)["stored_bytes"] == 12 * rows
        assert server.get(name, slice="::1000,6:9").tolist() == [[0, 1, 0]] * (rows // 1000)
    assert server.disk_bytes() < 32 * MEBIBYTE


@pytest.mark.parametrize("count", [400, 1500, 3000])
def test_random_rows_of_a_table(server, count):
    values, rows = table(30_000), table(count, seed=1)
    at = np.random.default_rng(2).choice(len(values), count, replace=False)
    server.put("e", values, chain="block")
    before = server.disk_bytes()
    server.query("e[at] = rows", {"at": at, "rows": rows}).ok()
    assert server.disk_bytes() - before < 5 * rows.nbytes

    server.restart()
    assert_array_equal(server.get("e", version=1), values)
    values[at] = rows
    assert_array_equal(server.get("e"), values)
    assert server.request("GET", "/v1/tensors/e/verify").json()["ok"]


def test_more_patches_than_memory_holds(serve):
    server = serve("--memory", "64MiB")
    server.put("z", shape="1500,65536")
    server.query("z[:, :15000] = 1").ok()
    server.assert_peak_under(128 * MEBIBYTE)
    assert server.get("z", slice="::50,14999:15001").tolist() == [[1, 0]] * 30
