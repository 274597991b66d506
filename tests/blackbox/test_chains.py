"""Versions, their hashes, and what stays readable for how long."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests import check_chain as script
from tests.harness import wait_until

A = "/v1/tensors/a"


def history(server, name="a"):
    return server.request("GET", f"/v1/tensors/{name}/history").json()["versions"]


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "float64", "complex128"])
def test_an_independent_script_checks_a_chain(db, layout, dtype):
    values = np.random.default_rng(0).integers(0, 3, (40, 333))
    db.put("a", values, layout=layout, dtype=dtype, message="before the chain")
    db.request("PATCH", f"{A}/info", {"chain": "block"}).ok()
    db.request("PATCH", A, 7, slice="3,5", message="één element").ok()
    db.request("PATCH", A, 0, slice="10:30").ok()
    db.request("PATCH", A, 1, slice=":,::50", op="add").ok()
    db.query("a[0] = a[0]").ok()
    db.request("POST", f"{A}/append", values[:3]).ok()
    described = {"attrs": {"unit": "µm", "scale": [1, 0.5]}, "dims": ["y", "x"]}
    db.request("PATCH", f"{A}/info", described).ok()
    db.put("a", np.float32([0, 2.5]))
    db.query("a[0] = 1").ok()

    whole = [version["version"] for version in history(db) if version["whole"]]
    assert whole == [9, 2]
    assert script.check_chain(db.url + A) == 9
    assert db.request("GET", f"{A}/verify").json()["hashes"] == 9

    db.request("DELETE", f"{A}/history", before=4).ok()
    assert script.check_chain(db.url + A) == 6
    assert db.request("GET", f"{A}/verify").json()["versions"] == 7


def test_the_script_notices_a_changed_value(db, monkeypatch):
    db.put("a", np.int8([1, 2]), chain="block")
    honest = script.fetch
    monkeypatch.setattr(script, "fetch", lambda url: b"\1\3" if ".bin" in url else honest(url))
    with pytest.raises(ValueError, match="version 1"):
        script.check_chain(db.url + A)


def test_a_sync_chain_keeps_only_the_current_version(db):
    first = db.put("a", [1])["commit"]
    db.put("other", [0])
    assert db.get("a", commit=first).tolist() == [1]
    db.put("a", [1])
    assert [(v["version"], v["hash"]) for v in history(db)] == [(2, None)]
    db.request("GET", A, version=1).fails("version_gone")
    db.request("GET", A, commit=first).fails("version_gone")
    db.request("GET", A, commit=first - 1).fails("not_found")
    db.request("GET", A, commit=first + 100).fails("not_found")
    db.request("GET", A, at="1999-01-01T00:00:00Z").fails("not_found")
    assert db.get("a", at="2999-01-01T00:00:00Z").tolist() == [1]


def test_a_block_chain_is_hard_to_lose(db):
    commit = db.put("a", [1], chain="block")["commit"]
    db.request("PUT", A, [2], chain="sync").fails("conflict", "never")
    db.request("DELETE", A).fails("conflict", "force")
    db.request("DELETE", f"{A}/history", before=99).ok()
    assert db.get("a", version=1).tolist() == [1]
    db.request("DELETE", A, force=True).ok()
    db.request("GET", A, commit=commit).fails("version_gone")
    assert db.put("a", [3])["version"] == 1


def test_history_follows_a_rename(db):
    first = db.put("a", [1], chain="block")["commit"]
    db.put("taken", [0])
    db.query('rename("a", "taken")').fails("conflict")
    db.query('a += 1; rename("a", "b")').ok()
    assert [version["version"] for version in history(db, "b")] == [2, 1]
    assert db.evaluate('b - load("b", version=1)').tolist() == [1]
    assert (db.get("a", commit=first).tolist(), db.names()) == ([1], ["b", "taken"])


def test_revert_is_all_or_nothing_and_restores_descriptions(db):
    db.put("m/a", [1], chain="block")
    db.request("PATCH", "/v1/tensors/m%2Fa/info", {"attrs": {"k": 1}, "dims": ["i"]}).ok()
    db.put("m/dropped", [2], layout="sparse")
    commit = db.put("m/sync", [3])["commit"]
    snapshot = db.request("POST", "/v1/snapshots").json()
    db.query('save("m/a", [[1.5]]); drop("m/dropped"); save("m/sync", [4])').ok()

    db.request("POST", "/v1/revert", prefix="m/", commit=commit).ok()
    assert [db.get(name).tolist() for name in db.names()] == [[1], [2], [3]]
    assert [db.info("m/a")[key] for key in ["version", "attrs", "dims"]] == [4, {"k": 1}, ["i"]]

    db.request("DELETE", f"/v1/snapshots/{snapshot['id']}").ok()
    db.request("POST", "/v1/revert", prefix="m/", commit=commit).fails("version_gone")
    assert db.info("m/a")["version"] == 4


def test_attrs_merge_and_outlive_a_replacement(db):
    db.put("a", b"x,y\n1,2\n")
    patches = [{"attrs": {"a": {"b": 1}, "c": 2}, "dims": ["r", "c"]}, {"attrs": {"c": None}}]
    for patch in patches:
        db.request("PATCH", f"{A}/info", patch).ok()
    assert db.info("a")["attrs"] == {"a": {"b": 1}, "columns": ["x", "y"]}
    db.request("PATCH", f"{A}/info", {"dims": ["r"]}).fails("bad_request", "dims")
    replaced = db.put("a", [[1]])
    assert (replaced["attrs"], replaced["dims"]) == ({"a": {"b": 1}}, ["r", "c"])
    assert db.put("a", [1])["dims"] is None


def test_idle_snapshots_and_transactions_expire(serve):
    server = serve("--transaction-timeout", 0.5)
    server.put("a", [1])
    txn = server.begin()
    commit = server.request("POST", "/v1/snapshots", ttl=0.5).json()["commit"]
    server.put("a", [2])
    time.sleep(0.6)
    server.request("GET", A, commit=commit).fails("version_gone")
    server.request("POST", f"/v1/transactions/{txn}/commit").fails("not_found", "expired")


def test_a_slow_upload_keeps_its_transaction_open(serve):
    server = serve("--transaction-timeout", 2)

    def slowly():
        for digit in [b"[1", b",2", b"]"]:
            yield digit
            time.sleep(0.8)

    txn = server.begin()
    server.put("a", slowly(), txn=txn)
    server.request("POST", f"/v1/transactions/{txn}/commit").ok()
    assert server.get("a").tolist() == [1, 2]


def test_concurrent_appends_each_learn_their_own_row(db):
    def append(value):
        return db.request("POST", f"{A}/append", [[value, value]]).json()["start"]

    with ThreadPoolExecutor(8) as clients:
        starts = list(clients.map(append, range(160)))
    assert_array_equal(db.get("a")[starts, 1], np.arange(160))


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_a_reader_outlives_pruning_and_deleting(serve, layout):
    server = serve()
    values = np.arange(2_000_000.0)
    server.put("a", values, chain="block", layout=layout)
    server.put("a", [1])

    download = server.connect()
    download.request("GET", f"{A}.bin?version=1")
    response = download.getresponse()
    start = response.read(8)
    server.request("DELETE", f"{A}/history", before=2).ok()
    server.request("DELETE", A, force=True).ok()
    # Space that the reader has no claim on comes back, so the reclaimer has had its chance.
    server.put("later", np.ones(4_000_000), compression="none")
    stored = server.disk_bytes()
    server.request("DELETE", "/v1/tensors/later").ok()
    wait_until(lambda: server.disk_bytes() < stored - 24_000_000)
    assert_array_equal(np.frombuffer(start + response.read()), values)
    download.close()
