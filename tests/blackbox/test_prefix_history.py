"""The log of a prefix, replacing imports, and pruning many tensors at once."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.blackbox.test_tags import MEBIBYTE, exported, tag, untag
from tests.harness import tensor_path, wait_until
from tests.samples import noise, npz
from tests.waiting import waiting


def import_npz(server, arrays, **parameters):
    return server.request("POST", "/v1/import", npz(**arrays), **parameters)


def log(server, **parameters):
    return server.request("GET", "/v1/log", **parameters).json()


def events(server, **parameters):
    commits = log(server, **parameters)["commits"]
    return [(entry["message"], entry["tensors"], entry["deleted"]) for entry in commits]


def prune(server, prefix, before):
    return server.request("DELETE", "/v1/history", prefix=prefix, before=before)


def test_the_log_tells_of_writes_renames_and_deletes(serve):
    server = serve()
    import_npz(server, {"a": [1], "b": [2]}, prefix="m/", chain="block", message="one").ok()
    server.put("other", [1], message="elsewhere")
    server.request("PATCH", tensor_path("m/b"), 3, message="two").ok()
    tag(server, "v1", prefix="m/", message="no tensor").ok()
    server.query("rename('m/a', 'm/c')", message="three").ok()
    server.request("DELETE", tensor_path("m/b"), keep_history=True, message="four").ok()
    server.query("rename('m/c', 'away')").ok()
    server.put("away", [9], message="outside")
    expected = [
        (None, [], ["m/c"]),
        ("four", [], ["m/b"]),
        ("three", ["m/c"], ["m/a"]),
        ("two", ["m/b"], []),
        ("one", ["m/a", "m/b"], []),
    ]
    assert events(server, prefix="m/") == expected
    server.restart()
    assert events(server, prefix="m/") == expected
    assert events(server, prefix="m/a") == [("three", [], ["m/a"]), ("one", ["m/a"], [])]
    assert log(server, prefix="nothing") == log(server, before=0) == {"commits": [], "next": None}

    commits = log(server)["commits"]
    assert [entry["commit"] for entry in commits] == [8, 7, 6, 5, 3, 2, 1]
    times = [entry["time"] for entry in commits]
    assert times == sorted(set(times), reverse=True)
    assert {entry["author"] for entry in commits} == {None}
    # A commit's time leads back to that commit, even where it made no version.
    assert server.names(at=times[3]) == ["m/b", "m/c", "other"]


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_the_log_comes_in_pages(db, limit):
    made = [db.put(f"paged/{i % 3}", [i], chain="block")["commit"] for i in range(7)]
    seen, before = [], None
    while True:
        page = log(db, prefix="paged/", limit=limit, before=before)
        assert 0 < len(page["commits"]) <= limit
        seen += [entry["commit"] for entry in page["commits"]]
        if (before := page["next"]) is None:
            break
    assert seen == made[::-1]


def test_the_log_has_only_what_is_kept(db):
    for message in ["one", "two", "three", "four"]:
        db.put("kept/w", [1], message=message)
        if message == "two":
            tag(db, "v1", prefix="kept/").ok()
    assert [event[0] for event in events(db, prefix="kept/")] == ["four", "two"]
    untag(db, "v1").ok()
    assert [event[0] for event in events(db, prefix="kept/")] == ["four"]


def test_a_page_of_the_log_costs_no_more_for_a_long_history(serve):
    server = serve()
    for i in range(200):
        server.put("m/w", [i], chain="block")
    before = server.metrics()["eindb_catalog_rows_read_total"]
    assert [entry["commit"] for entry in log(server, limit=2, before=100)["commits"]] == [99, 98]
    assert server.metrics()["eindb_catalog_rows_read_total"] - before < 50


def test_a_replacing_import_makes_the_prefix_exactly_the_file(db):
    import_npz(db, {"w": [1], "lora": [2]}, prefix="m/").ok()
    db.put("mine", [3])
    db.request("PATCH", tensor_path("m/w", "/info"), {"attrs": {"step": 1}, "dims": ["x"]}).ok()
    assert "deleted" not in import_npz(db, {"w": [4]}, prefix="m/").json()
    assert db.info("m/w")["attrs"] == {"step": 1}

    reply = import_npz(db, {"w": [5], "new": [6]}, prefix="m/", replace=True).json()
    assert reply["deleted"] == ["m/lora"]
    assert exported(db) == {"m/new": [6], "m/w": [5], "mine": [3]}
    assert (db.info("m/w")["attrs"], db.info("m/w")["dims"]) == ({}, None)


def test_a_replacing_import_that_fails_changes_nothing(db):
    import_npz(db, {"w": [1], "lora": [2]}, prefix="m/").ok()
    for prefix in [None, ""]:
        import_npz(db, {"w": [3]}, prefix=prefix, replace=True).fails("bad_request", "prefix")
        db.request("POST", "/v1/revert", prefix=prefix, commit=0, replace=True).fails("bad_request")
    cut_short = npz(w=np.arange(1000))[:-500]
    db.request("POST", "/v1/import", cut_short, prefix="m/", replace=True).fails("bad_request")
    txn = db.begin()
    import_npz(db, {"w": [3]}, prefix="m/", replace=True, txn=txn).ok()
    assert db.names(txn=txn) == ["m/w"]
    db.request("DELETE", f"/v1/transactions/{txn}").ok()
    assert exported(db, prefix="m/") == {"lora": [2], "w": [1]}


def test_the_past_of_a_tensor_that_left_is_readable_until_pruned(serve):
    server = serve()
    level = server.disk_bytes() + MEBIBYTE
    files = [{"w": [0], "lora": noise(2, 0)}, {"w": [1], "lora": noise(2, 1)}, {"w": [2]}]
    commits = [
        import_npz(server, file, prefix="m/", chain="block", replace=True).json()["commit"]
        for file in files
    ]
    server.restart()
    assert server.names() == ["m/w"]

    def check(first_kept):
        for i, (commit, file) in enumerate(zip(commits, files, strict=True)):
            reply = server.request("GET", "/v1/export", prefix="m/", commit=commit)
            if i < first_kept:
                reply.fails("version_gone")
                continue
            assert set(reply.array()) == set(file)
            for name, values in file.items():
                assert_array_equal(reply.array()[name], values)
        assert [entry["commit"] for entry in log(server)["commits"]] == commits[first_kept:][::-1]

    check(0)
    assert "nothing was pruned" in prune(server, "n/", 99).ok(204).headers["Eindb-Warning"]
    prune(server, "m/", commits[0]).ok(204)
    check(0)
    prune(server, "m/", commits[1]).ok(204)
    check(1)
    wait_until(lambda: server.disk_bytes() < level + 2 * MEBIBYTE)
    prune(server, "m/", commits[2]).ok(204)
    check(2)
    wait_until(lambda: server.disk_bytes() < level)
    server.request("DELETE", "/v1/history", prefix="m/").fails("bad_request", "before")


def test_pruning_keeps_every_state_from_its_commit_on(db):
    db.put("m/old", [1], chain="block")
    db.put("m/old", [2])
    db.put("mine", [1], chain="block")
    db.put("mine", [2])
    commit = db.put("m/new", [3], chain="block")["commit"]
    db.put("m/old", [4])
    prune(db, "m/", commit).ok(204)
    assert exported(db, prefix="m/", commit=commit) == {"new": [3], "old": [2]}
    db.request("GET", tensor_path("m/old"), version=1).fails("version_gone")
    assert db.get("mine", version=1).tolist() == [1]


def test_a_name_that_left_can_come_back_and_leave_again(db):
    commits = []
    for i in range(3):
        file = {"w": [i], "lora": [i]}
        commits.append(import_npz(db, file, prefix="back/", chain="block").json()["commit"])
        import_npz(db, {"w": [9]}, prefix="back/", replace=True).ok()
    assert [db.get("back/lora", commit=commit).tolist() for commit in commits] == [[0], [1], [2]]
    db.request("POST", "/v1/revert", prefix="back/", commit=commits[1]).ok()
    assert exported(db, prefix="back/") == {"lora": [1], "w": [1]}


def test_a_follower_has_the_same_past_and_tells_of_changes(serve):
    leader = serve()
    first = import_npz(leader, {"w": [1], "lora": noise(2)}, prefix="m/", chain="block").json()
    follower = serve("--follow", leader.url)
    follower.names(min_commit=first["commit"])
    with waiting(follower, ["m/"]) as (connection,):
        last = import_npz(leader, {"w": [2]}, prefix="m/", replace=True, message="merged").json()
        expected = {"commit": last["commit"], "changed": ["m/w"], "deleted": ["m/lora"]}
        assert json.load(connection.getresponse()) == expected
    leader.query("rename('m/w', 'm/v')", message="no version").ok()

    for copy in [follower, serve("--follow", leader.url)]:
        assert copy.names(min_commit=last["commit"] + 1) == ["m/v"]
        assert log(copy) == log(leader)
        assert_array_equal(copy.get("m/lora", commit=first["commit"]), noise(2))
    prune(leader, "m/", last["commit"]).ok(204)
    wait_until(lambda: follower.metrics()["eindb_disk_reclaimed_bytes_total"] >= 2 * MEBIBYTE)
    assert log(follower) == log(leader)
