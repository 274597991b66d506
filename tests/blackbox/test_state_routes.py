"""The routes for history, transactions, snapshots, many tensors at once, and backups."""

import io
import tarfile

import numpy as np
from numpy.testing import assert_array_equal
from safetensors.numpy import load as load_safetensors

from tests.harness import Server, wait_until
from tests.samples import npz

A = "/v1/tensors/a"


def commit(server, txn):
    return server.request("POST", f"/v1/transactions/{txn}/commit")


def write_versions(server, count):
    return [server.put("a", [i], chain="block", message=f"v{i}")["commit"] for i in range(count)]


def test_every_read_can_see_the_past(db):
    first, _ = write_versions(db, 2)
    db.put("later", [0])
    time = db.request("GET", f"{A}/history").json()["versions"][-1]["time"]

    for past in [{"commit": first}, {"at": time}, {"at": time.replace("Z", " 00:00")}]:
        assert db.get("a", **past).tolist() == [0]
        assert db.info("a", **past)["version"] == 1
        assert db.names(**past) == ["a"]
        assert db.evaluate("a + 10", **past).tolist() == [10]
        assert db.request("GET", f"{A}/summary", format="json", **past).json()["max"] == 0
        assert len(db.request("GET", f"{A}/history", **past).json()["versions"]) == 1
        assert list(db.request("GET", "/v1/export", **past).array()) == ["a"]
    assert db.request("GET", A, version=1).headers["ETag"] == f'"{first}"'
    db.request("GET", A, version=3).fails("not_found")
    db.query("a += 1", commit=first).fails("forbidden")


def test_history_pages_prunes_and_verifies(db):
    commits = write_versions(db, 5)
    page = db.request("GET", f"{A}/history", limit=3).json()
    rest = db.request("GET", f"{A}/history", before=page["next"]).json()
    versions = page["versions"] + rest["versions"]
    assert rest["next"] is None
    assert [v["commit"] for v in versions] == commits[::-1]
    assert [v["message"] for v in versions] == ["v4", "v3", "v2", "v1", "v0"]
    assert [v["previous"] for v in versions] == [v["hash"] for v in versions[1:]] + [None]

    db.request("DELETE", f"{A}/history").fails("bad_request", "before=")
    db.request("DELETE", f"{A}/history", before=4).ok(204)
    db.request("GET", A, version=3).fails("version_gone")
    verdict = db.request("GET", f"{A}/verify").json()
    assert (verdict["ok"], verdict["versions"]) == (True, 2)


def test_revert(db):
    first, _ = write_versions(db, 2)
    db.put("later", [9])
    db.request("POST", "/v1/revert").fails("bad_request", "commit=")
    reverted = db.request("POST", "/v1/revert", commit=first).json()
    assert reverted == {"commit": db.info("a")["commit"], "tensors": [db.info("a")]}
    assert (db.get("a").tolist(), db.info("a")["version"], db.names()) == ([0], 3, ["a", "later"])


def test_a_transaction_is_unseen_until_it_commits(db):
    txn = db.begin()
    reply = db.request("PUT", A, shape="4", txn=txn).ok(201)
    assert (reply.json()["commit"], reply.headers["ETag"]) == (None, None)
    db.request("PATCH", A, 5, slice=":2", txn=txn).ok()
    assert db.request("POST", f"{A}/append", 1, txn=txn).json()["start"] == 4
    db.query("a += 1", txn=txn).ok()
    db.query("a += 1; assert False", txn=txn).fails("assertion_failed")
    assert (db.names(), db.names(txn=txn)) == ([], ["a"])

    assert commit(db, txn).json() == {"commit": db.info("a")["commit"], "tensors": [db.info("a")]}
    assert db.get("a").tolist() == [6, 6, 1, 1, 2]
    commit(db, txn).fails("not_found")


def test_an_abandoned_transaction_leaves_nothing(db):
    txn = db.begin()
    db.put("a", [1], txn=txn)
    db.request("DELETE", f"/v1/transactions/{txn}").ok(204)
    db.request("PUT", A, [1], txn=txn).fails("not_found")
    assert db.names() == []


def test_transactions_conflict_only_where_they_meet(db):
    db.put("a", [0, 0])
    left, right, reader = db.begin(), db.begin(), db.begin()
    db.request("PATCH", A, 1, slice="0", txn=left).ok()
    db.request("PATCH", A, 2, slice="1", txn=right).ok()
    db.query('save("b", a + 1)', txn=reader).ok()
    commit(db, left).ok()
    commit(db, right).ok()
    commit(db, reader).fails("conflict")
    assert (db.get("a").tolist(), db.names()) == ([1, 2], ["a"])


def test_a_snapshot_keeps_a_sync_tensor_readable(db):
    db.put("a", [1])
    snapshot = db.request("POST", "/v1/snapshots", ttl=1000).ok(201).json()
    db.put("a", [2])
    assert db.get("a", commit=snapshot["commit"]).tolist() == [1]
    db.request("DELETE", f"/v1/snapshots/{snapshot['id']}").ok(204)
    db.request("DELETE", f"/v1/snapshots/{snapshot['id']}").fails("not_found")
    wait_until(lambda: db.request("GET", A, commit=snapshot["commit"]).status == 410)
    db.request("POST", "/v1/snapshots", ttl=0).fails("bad_request", "ttl")


def test_import_adds_the_prefix_and_export_strips_it(db):
    arrays = {"b": np.arange(3, dtype=np.int16), "w": np.eye(40, dtype=np.float32)}
    file = npz(**arrays)
    db.put("other", [1])
    imported = db.request("POST", "/v1/import", file, prefix="m/", chain="block").json()
    assert imported["tensors"] == [db.info("m/b"), db.info("m/w")]
    assert {(t["commit"], t["chain"]) for t in imported["tensors"]} == {
        (imported["commit"], "block")
    }

    as_npz = db.request("GET", "/v1/export", prefix="m/").array()
    as_safetensors = load_safetensors(db.request("GET", "/v1/export.safetensors", prefix="m/").body)
    for exported in [as_npz, as_safetensors]:
        assert sorted(exported) == ["b", "w"]
        for name, array in arrays.items():
            assert_array_equal(exported[name], array, strict=True)
    db.request("GET", "/v1/export", format="csv").fails("bad_request")


def test_a_failed_import_stores_nothing(db):
    file = npz(a=np.ones(2), b=np.ones(2))
    db.put("b", [0])
    only_new = {"If-None-Match": "*"}
    db.request("POST", "/v1/import", file, headers=only_new).fails("precondition_failed")
    db.request("POST", "/v1/import", file, prefix="x" * 255).fails("bad_request")
    db.request("POST", "/v1/import", file[:200]).fails("bad_request")
    assert db.names() == ["b"]


def test_a_backup_unpacks_into_a_data_folder(serve, tmp_path):
    server = serve()
    x = np.random.default_rng(0).random(400_000)
    server.put("x", x)
    with tarfile.open(fileobj=io.BytesIO(server.request("GET", "/v1/backup").ok().body)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "restored" / "data")
    with Server(tmp_path / "restored") as restored:
        assert_array_equal(restored.get("x"), x)
