"""Differences, forks and merges: each documented case, their refusals, and what they cost."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

from tests import coo
from tests.harness import Client, Server, tensor_path, wait_until
from tests.samples import noise_matrix

MEBIBYTE = 2**20
GRID = np.arange(600.0).reshape(60, 10)


def fork(db, prefix="a/", to="b/", **parameters):
    return db.request("POST", "/v1/fork", prefix=prefix, to=to, **parameters)


def merge(db, prefix="b/", **parameters):
    return db.request("POST", "/v1/merge", prefix=prefix, **parameters)


def diff(db, prefix="b/", from_=None, **parameters):
    return db.request("GET", "/v1/diff", prefix=prefix, **{"from": from_}, **parameters)


def forks(db):
    return db.request("GET", "/v1/forks").json()["forks"]


@pytest.fixture
def forked(db):
    db.put("a/w", GRID)
    fork(db).ok()
    return db


def test_a_fork_has_the_values_attrs_dims_and_tiles(db):
    db.put("a/w", GRID, chunks="8,4", chain="block")
    db.request("PATCH", tensor_path("a/w", "/info"), {"attrs": {"k": 1}, "dims": ["y", "x"]}).ok()
    db.put("ab", [1])
    reply = fork(db, message="try").json()
    (info,) = reply["tensors"]
    assert (info["name"], info["attrs"], info["dims"]) == ("b/w", {"k": 1}, ["y", "x"])
    assert (info["chunks"], info["chain"], info["version"]) == ([8, 4], "sync", 1)
    assert_array_equal(db.get("b/w"), GRID)
    assert forks(db) == [{"prefix": "b/", "origin": "a/", "commit": reply["commit"]}]
    assert fork(db, to="c/", chain="block").json()["tensors"][0]["chain"] == "block"


def test_two_forks_fix_different_elements_of_one_block(forked):
    fork(forked, to="c/").ok()
    forked.query('db["b/w"][0, 1] = -1; db["c/w"][0, 2] = -2; db["a/w"][0, 3] = -3').ok()
    first, second = merge(forked).json(), merge(forked, "c/").json()
    assert first["changed"] == second["changed"] == ["a/w"]
    assert second["commit"] == second["tensors"][0]["commit"] == first["commit"] + 1
    assert forked.get("a/w")[0, :5].tolist() == [0, -1, -2, -3, 4]
    assert forked.get("b/w")[0, :5].tolist() == [0, -1, 2, 3, 4]


def test_a_conflict_lists_the_places_and_changes_nothing(forked):
    forked.query('db["b/w"][2:40, 3] = -1; db["a/w"][30:, 2:5] = -2; save("b/new", ones(2))').ok()
    before = forked.last_commit()
    error = merge(forked).fails("conflict", "'a/w' at [30, 3] and 9 more within [30:40,3:4]")
    first = [[row, 3] for row in range(30, 40)]
    assert error["conflicts"] == [
        {"name": "a/w", "kind": "elements", "elements": 10, "slice": "30:40,3:4", "first": first}
    ]
    rehearsal = merge(forked, prefer="origin", dry_run=True).json()
    assert (rehearsal["commit"], rehearsal["added"]) == (None, ["a/new"])
    assert forked.last_commit() == before

    merge(forked, prefer="origin").ok()
    assert forked.get("a/w")[28:32, 3].tolist() == [-1, -1, -2, -2]
    assert merge(forked).json()["commit"] is None, "a settled conflict came back"


@pytest.mark.parametrize("prefer", ["fork", "origin"])
def test_attrs_merge_by_name_and_dims_as_one(forked, prefer):
    for name, side in [("b/w", "fork"), ("a/w", "origin")]:
        patch = {"attrs": {side: 1, "same": 2, "who": {side: 3}}, "dims": [side, "x"]}
        forked.request("PATCH", tensor_path(name, "/info"), patch).ok()
    assert merge(forked).fails("conflict", "in the attrs 'who'", "in its dims")["conflicts"] == [
        {"name": "a/w", "kind": "attrs", "attrs": ["who"]},
        {"name": "a/w", "kind": "dims"},
    ]
    (info,) = merge(forked, prefer=prefer).json()["tensors"]
    assert info["attrs"] == {"fork": 1, "origin": 1, "same": 2, "who": {prefer: 3}}
    assert info["dims"] == [prefer, "x"]


def test_new_dims_conflict_with_a_new_rank(forked):
    forked.put("b/w", GRID.ravel())
    forked.request("PATCH", tensor_path("a/w", "/info"), {"dims": ["y", "x"]}).ok()
    assert merge(forked).fails("conflict")["conflicts"] == [{"name": "a/w", "kind": "type"}]
    (info,) = merge(forked, prefer="fork").json()["tensors"]
    assert (info["shape"], info["dims"]) == ([600], None)


def test_a_merge_does_not_undo_what_the_origin_did_since_the_last(forked):
    forked.query('db["b/w"][0, 0] = 7').ok()
    merge(forked).ok()
    forked.query('db["a/w"][0, 0] = 8; db["b/w"][0, 1] = 9').ok()
    merge(forked).ok()
    assert forked.get("a/w")[0, :2].tolist() == [8, 9]


def test_a_fork_of_a_fork_merges_step_by_step(forked):
    fork(forked, "b/", "c/").ok()
    forked.query('db["c/w"][1, 1] = -1').ok()
    assert merge(forked, "c/").json()["changed"] == ["b/w"]
    assert forked.get("a/w")[1, 1] == 11
    merge(forked).ok()
    assert forked.get("a/w")[1, 1] == -1


def test_a_fork_of_a_tag_brings_back_only_its_own_changes(db):
    db.put("a/w", [1, 2, 3])
    db.request("PUT", "/v1/tags/old", prefix="a/").ok()
    db.put("a/w", [1, 2, 30])
    db.put("other", [0])
    fork(db, None, tag="old").ok()
    db.query('db["b/w"][0] = 10').ok()
    assert db.get("b/w").tolist() == [10, 2, 3]
    merge(db).ok()
    assert db.get("a/w").tolist() == [10, 2, 30]

    change = {"name": "a/w", "elements": 2, "max_abs": 27, "non_finite": 0}
    assert diff(db, None, "old").json() == {"added": [], "removed": [], "changed": [change]}
    diff(db, "b/", "old").fails("not_found", "holds 'a/'")
    assert diff(db, "b/", "old", from_prefix="a/").json()["changed"][0]["max_abs"] == 9
    db.request("DELETE", "/v1/tags/old").ok()


def test_the_past_of_a_block_tensor_outlasts_the_merge_that_removes_it(db):
    commit = db.put("a/w", GRID, chain="block")["commit"]
    fork(db).ok()
    db.query('rename("b/w", "b/v")').ok()
    reply = merge(db).json()
    assert (reply["added"], reply["removed"]) == (["a/v"], ["a/w"])
    assert_array_equal(db.get("a/w", commit=commit), GRID)


def test_a_diff_takes_commits_in_either_order(db):
    first = db.put("a/w", GRID, chain="block")["commit"]
    db.put("a/v", [1])
    last = db.put("a/w", GRID[:50] + (GRID[:50] == 3))["commit"]
    change = {"name": "a/w", "elements": 1, "max_abs": 1, "non_finite": 0}
    assert diff(db, "a/", last, to=first).json() == {
        "added": [],
        "removed": ["a/v"],
        "changed": [change | {"shape": {"from": [50, 10], "to": [60, 10]}}],
    }
    assert "no name starts with 'z/'" in diff(db, "z/", first).ok().headers["Eindb-Warning"]


def test_every_nan_is_the_same_and_the_two_zeros_are_not(db):
    db.put("a/w", np.array([np.nan, 0, 1, 2], np.float32))
    fork(db).ok()
    db.put("b/w", np.array([-np.nan, -0.0, np.inf, 2.5], np.float32))
    assert diff(db).json()["changed"] == [
        {"name": "b/w", "elements": 3, "max_abs": 0.5, "non_finite": 1}
    ]


def test_a_scalar_with_an_empty_list_of_dims_is_the_same_after_an_export_and_an_import(db):
    db.put("a/s", 1.5)
    db.request("PATCH", tensor_path("a/s", "/info"), {"dims": []}).ok()
    fork(db).ok()
    file = db.request("GET", "/v1/export", prefix="b/").ok().body
    db.request("POST", "/v1/import", file, prefix="b/", replace=True).ok()
    assert diff(db).json()["changed"] == []
    db.request("DELETE", tensor_path("a/s")).ok()
    assert merge(db).json()["conflicts"] == []


def test_bfloat16_merges_to_the_bit(db):
    values = np.array([1, 2, np.nan, 4], ml_dtypes.bfloat16)
    db.request("POST", "/v1/import", safetensors.numpy.save({"w": values}), prefix="a/").ok()
    fork(db).ok()
    db.query('db["b/w"][0] = 1.0078125; db["a/w"][1] = -2').ok()
    assert diff(db).json()["changed"][0]["max_abs"] == 2**-7
    merge(db).ok()
    values[:2] = 1.0078125, -2
    assert db.request("GET", tensor_path("a/w", ".bin")).body == values.tobytes()


def test_huge_sparse_and_empty_tensors_cost_what_they_hold(db):
    far = 2**61
    db.put("a/s", coo.to_npz([2**62, 2**62], [[1, far], [2, far]], [1.0, 2.0]), format="npz")
    db.put("a/z", shape="1000000,1000000", dtype="float32")
    fork(db).ok()
    db.query(f'db["b/s"][{far}, {far}] = 0; db["b/s"][5, 5] = 3; db["a/s"][1, 2] = 4').ok()
    db.query('db["b/z"][999999, 5] = 1; db["a/z"][999999, 6] = 2').ok()
    assert [(c["elements"], c["max_abs"]) for c in diff(db).json()["changed"]] == [(2, 3), (1, 1)]
    merge(db).ok()
    _, coords, data = coo.entries_of(db, 'db["a/s"]')
    assert (coords.tolist(), data.tolist()) == ([[1, 5], [2, 5]], [4, 3])
    assert db.get("a/z", slice="999999,4:8").tolist() == [0, 1, 2, 0]


def test_refusals_change_nothing(forked):
    gone = forked.put("s/w", [1])["commit"]
    forked.put("s/w", [2])
    forked.put("n/npy", [1])
    before = forked.last_commit()
    for reply, code, words in [
        (fork(forked), "conflict", "'b/w' exists"),
        (fork(forked, "nothing/", "c/"), "not_found", "nothing to fork"),
        (fork(forked, "a/", "a/b/"), "bad_request", "one starts with the other"),
        (fork(forked, None, "c/"), "bad_request", "one starts with the other"),
        (fork(forked, "a/", None), "bad_request", "to="),
        (fork(forked, "a/", "c" * 255), "bad_request", "255 bytes"),
        (fork(forked, "n/", "c."), "bad_request", ".npy"),
        (fork(forked, "\1", "c/"), "not_found", "nothing to fork"),
        (fork(forked, "a/", "\1tag/"), "bad_request", "control character"),
        (fork(forked, "a/", "c/", tag="none"), "not_found", "no tag named 'none'"),
        (fork(forked, "s/", "c/", commit=gone), "version_gone", "'s/w'"),
        (merge(forked, "a/"), "not_found", "'a/' is not a fork"),
        (merge(forked, "b"), "not_found", "but 'b/' is"),
        (merge(forked, None), "bad_request", "prefix="),
        (merge(forked, prefer="ours"), "bad_request", "fork or origin"),
        (diff(forked, "a/"), "bad_request", "from="),
        (diff(forked, "a/", "none"), "not_found", "no tag named 'none'"),
        (diff(forked, "a/", before + 1), "not_found", "no commit"),
        (diff(forked, "s/", gone), "version_gone", "'s/w'"),
        (forked.request("DELETE", "/v1/fork", prefix="a/", drop=True), "not_found", "not a fork"),
    ]:
        reply.fails(code, words)
    assert forked.last_commit() == before


def test_an_ended_fork_leaves_ordinary_tensors_or_none(forked):
    fork(forked, to="c/", chain="block").ok()
    forked.request("DELETE", "/v1/fork", prefix="b/").ok(204)
    merge(forked).fails("not_found")
    forked.request("DELETE", "/v1/fork", prefix="c/", drop=True).fails("conflict", "force=true")
    assert [each["prefix"] for each in forks(forked)] == ["c/"]
    forked.request("DELETE", "/v1/fork", prefix="c/", drop=True, force=True).ok(204)
    assert (forks(forked), forked.names()) == ([], ["a/w", "b/w"])


def test_a_fork_that_is_dropped_by_force_leaves_no_history(forked):
    commit = fork(forked, to="c/", chain="block").json()["commit"]
    forked.request("DELETE", tensor_path("c/w"), keep_history=True).ok()
    forked.request("GET", tensor_path("c/w"), commit=commit).ok()
    forked.request("DELETE", "/v1/fork", prefix="c/", drop=True, force=True).ok(204)
    forked.request("GET", tensor_path("c/w"), commit=commit).fails("version_gone")
    assert forked.request("GET", "/v1/log", prefix="c/").json()["commits"] == []


def test_an_emptied_fork_can_be_made_again(forked):
    forked.request("DELETE", tensor_path("b/w")).ok()
    assert diff(forked).json()["removed"] == ["b/w"]
    forked.put("c/v", [1])
    commit = fork(forked, "c/").json()["commit"]
    assert forks(forked) == [{"prefix": "b/", "origin": "c/", "commit": commit}]
    assert merge(forked).json()["commit"] is None


def test_a_token_cannot_reach_past_its_prefixes_through_a_fork(serve):
    owner = serve("--token", "owner", token="owner")
    for name in ["a/open/w", "a/secret"]:
        owner.put(name, [1])
    fork(owner).ok()
    owner.query('db["b/open/w"][0] = 2; db["b/secret"][0] = 2').ok()
    grant = {"name": "guest", "read": ["a/open/"], "write": ["b/open/", "c/"]}
    token = owner.request("POST", "/v1/tokens", grant).json()["token"]

    with closing(Client(owner.url, token)) as guest:
        changed = diff(guest, from_prefix="a/").json()["changed"]
        assert [change["name"] for change in changed] == ["b/open/w"]
        fork(guest, "a/", "c/").fails("forbidden")
        fork(guest, "a/open/", "d/").fails("forbidden")
        merge(guest).fails("forbidden")
        guest.request("DELETE", "/v1/fork", prefix="b/").fails("forbidden")
        fork(guest, "a/open/", "c/").ok()
        guest.put("c/w", [3])
        merge(guest, "c/").fails("forbidden", "origin")
        assert [each["prefix"] for each in forks(guest)] == ["c/"]
    assert merge(owner, "c/").json()["changed"] == ["a/open/w"]


def test_merges_lose_no_write_that_races_with_them(db):
    db.put("a/w", np.zeros((4, 20), np.int64))
    for row in range(3):
        fork(db, to=f"f{row}/").ok()

    def fill(row):
        prefix = f"f{row}/" if row < 3 else "a/"
        for column in range(20):
            db.query(f'db["{prefix}w"][{row}, {column}] = 1').ok()
            if row < 2:
                merge(db, prefix).ok()

    def keep_merging(writer):
        while not writer.done():
            merge(db, "f2/").ok()
            diff(db, "f2/").ok()

    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(fill, row) for row in range(4)]
        for task in writers + [pool.submit(keep_merging, writers[2]) for _ in range(2)]:
            task.result()
    merge(db, "f2/").ok()
    assert (db.get("a/w") == 1).all()


def test_a_repeated_merge_gets_the_first_reply(forked):
    forked.query('db["b/w"][0, 0] = 7').ok()
    key = {"Idempotency-Key": uuid.uuid4().hex}
    first = merge(forked, headers=key).json()
    forked.query('db["b/w"][0, 0] = 8').ok()
    assert merge(forked, headers=key).json() == first
    assert forked.get("a/w")[0, 0] == 7


def test_a_fork_can_be_merged_after_a_crash_and_from_a_backup(serve, tmp_path):
    server = serve()
    server.put("a/w", GRID)
    fork(server).ok()
    server.put("b/w", np.where(GRID < 100, -1, GRID))
    server.put("a/w", np.where(GRID > 500, -2, GRID))
    server.kill()
    server.restart()
    (tmp_path / "copy/data").mkdir(parents=True)
    backup = server.request("GET", "/v1/backup").ok().body
    subprocess.run(["tar", "-x"], input=backup, cwd=tmp_path / "copy/data", check=True)
    with Server(tmp_path / "copy") as copy:
        for each in [server, copy]:
            merge(each).ok()
            assert_array_equal(each.get("a/w"), np.select([GRID < 100, GRID > 500], [-1, -2], GRID))


def test_a_fork_keeps_only_its_base_alive(serve):
    server = serve()
    empty = server.disk_bytes()

    def settles_at(mebibytes):
        wait_until(lambda: abs((server.disk_bytes() - empty) / MEBIBYTE - mebibytes) < 2)

    server.put("a/w", noise_matrix(8))
    server.put("bystander", noise_matrix(8, 1))
    fork(server).ok()
    server.put("bystander", [1])
    for seed in range(2, 5):
        server.put("b/w", noise_matrix(8, seed))
    settles_at(16)
    merge(server).ok()
    settles_at(8)

    server.put("a/w", [1])
    server.put("b/w", [1])
    assert diff(server).json()["changed"][0]["shape"]["from"] == [2048, 1024]
    server.request("DELETE", "/v1/fork", prefix="b/").ok()
    settles_at(0)


@pytest.mark.parametrize("chunks", ["rows", "auto"])
@pytest.mark.parametrize("mebibytes", [32, pytest.param(1024, marks=pytest.mark.full)])
def test_tags_forks_diffs_and_merges_cost_what_differs(serve, mebibytes, chunks):
    server = serve()
    for seed, name in enumerate(["a/v", "a/w"]):
        server.put(name, noise_matrix(mebibytes // 2, seed), chunks=chunks)
    server.restart()
    before = server.disk_bytes()
    server.request("PUT", "/v1/tags/v1", prefix="a/").ok()
    fork(server).ok()
    assert server.disk_bytes() - before < mebibytes * MEBIBYTE / 100
    server.query('db["b/w"][100, 5] ^= 1; db["a/w"][3000, 7] ^= 1').ok()

    def traffic_of(request):
        server.restart()
        start = server.file_traffic()
        reply = request().json()
        assert max(np.subtract(server.file_traffic(), start)) < 4 * MEBIBYTE
        return reply

    change = {"elements": 1, "max_abs": 1, "non_finite": 0}
    assert traffic_of(lambda: diff(server))["changed"] == [{"name": "b/w", **change}]
    assert traffic_of(lambda: diff(server, "a/", "v1"))["changed"] == [{"name": "a/w", **change}]
    assert traffic_of(lambda: merge(server))["changed"] == ["a/w"]
    assert diff(server, "a/", "v1").json()["changed"][0]["elements"] == 2


@pytest.mark.full
@pytest.mark.parametrize("chunks", ["rows", "-1,8"])
def test_a_merge_of_every_block_is_larger_than_memory(serve, chunks):
    server = serve("--memory", "128MiB")
    values = noise_matrix(384)
    server.put("a/w", values)
    fork(server).ok()
    server.query('db["a/w"][::2] ^= 1').ok()
    server.query('db["b/w"][1::2] ^= 1').ok()
    server.request("POST", tensor_path("b/w", "/rechunk"), chunks=chunks).ok()
    server.restart()
    assert diff(server).json()["changed"][0]["elements"] == values.size // 2
    merge(server).ok()
    server.assert_peak_under(256 * MEBIBYTE)
    assert np.array_equal(server.get("a/w"), values ^ 1)
