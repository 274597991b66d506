"""A tag keeps what was under its prefix, and nothing else, until it is deleted."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.blackbox.test_backups import largest, restored
from tests.blackbox.test_durability import flip_byte
from tests.harness import tensor_path, wait_until
from tests.samples import noise

MEBIBYTE = 2**20


def tag(server, name, **parameters):
    return server.request("PUT", f"/v1/tags/{quote(name, safe='')}", **parameters)


def untag(server, name):
    return server.request("DELETE", f"/v1/tags/{quote(name, safe='')}")


def exported(server, **parameters):
    members = server.request("GET", "/v1/export", **parameters).array()
    return {name: members[name].tolist() for name in members}


def test_tags_are_listed_and_deleted(db):
    first = db.put("m/w", [1])["commit"]
    second = db.put("n/w", [2])["commit"]
    made = tag(db, "rel/1 é", prefix="m/", commit=first, message="the first").ok(201).json()
    assert made | {"time": None} == {
        "name": "rel/1 é",
        "prefix": "m/",
        "commit": first,
        "time": None,
        "message": "the first",
    }
    other = tag(db, "all", commit=second).json()
    assert other["time"] > made["time"] and other["message"] is None
    assert db.request("GET", "/v1/tags").json() == {"tags": [other, made]}
    assert db.request("GET", "/v1/tags", prefix="n/").json() == {"tags": [other]}
    assert db.request("GET", "/v1/tags/all").json() == other
    assert db.names() == ["m/w", "n/w"]

    untag(db, "all").ok(204)
    untag(db, "all").fails("not_found", "'all'")
    assert db.request("GET", "/v1/tags").json() == {"tags": [made]}


def test_a_refused_request_changes_nothing(db):
    gone = db.put("m/w", [1])["commit"]
    db.put("m/w", [2])
    tag(db, "v1", prefix="m/").ok()
    last = db.last_commit()

    tag(db, "v1", prefix="m/").fails("conflict", "'v1'")
    tag(db, "12", prefix="m/").fails("bad_request", "digits")
    tag(db, "a\nb", prefix="m/").fails("bad_request", "control character")
    tag(db, "x" * 256).fails("bad_request", "255")
    tag(db, "v2", prefix="\x01").fails("bad_request", "prefix", "control character")
    tag(db, "v2", prefix="x" * 256).fails("bad_request", "prefix", "255")
    tag(db, "v2", prefix="m/", commit=gone).fails("version_gone", "'m/w'")
    tag(db, "v2", commit=10**9).fails("not_found", "commit")
    tag(db, "v2", prefix="n/", tag="v1").fails("not_found", "'m/'")
    for method, path in [
        ("GET", tensor_path("m/w")),
        ("GET", "/v1/tensors"),
        ("GET", "/v1/export"),
        ("GET", "/zarr/zarr.json"),
        ("POST", "/v1/revert"),
        ("PUT", "/v1/tags/v2"),
    ]:
        db.request(method, path, tag="v9").fails("not_found", "no tag named 'v9'")
    db.query("load('m/w', tag='v9')").fails("not_found", "'v9'")
    db.query("save('x', load('m/w', tag='v9'))").fails("not_found", "'v9'")
    db.query("load('m/w', version=1, tag='v1')").fails("bad_request", "only one")
    db.query("save('x', ones(1))", tag="v1").fails("forbidden")
    db.request("GET", tensor_path("m/w"), tag="v1", commit=gone).fails("bad_request", "tag")
    assert db.last_commit() == last


def test_a_tag_of_nothing_warns(db):
    assert "empty" in tag(db, "v1", prefix="typo/").ok(201).headers["Eindb-Warning"]


def test_every_read_takes_a_tag(db):
    db.put("m/t", [10, 20])
    db.put("m/w", [1, 2])
    db.put("other", [5], chain="block")
    db.request("PATCH", tensor_path("m/w", "/info"), {"dims": ["t"], "attrs": {"k": 1}}).ok()
    tag(db, "v1", prefix="m/").ok()
    db.query("save('m/w', zeros((3, 1))); save('m/t', ones(7)); save('m/new', ones(1))").ok()

    assert db.get("m/w", tag="v1").tolist() == [1, 2]
    assert db.info("m/w", tag="v1")["attrs"] == {"k": 1}
    assert db.names(tag="v1") == db.names(tag="v1", prefix="m") == ["m/t", "m/w"]
    assert exported(db, tag="v1", prefix="m/") == {"t": [10, 20], "w": [1, 2]}
    assert db.evaluate("db['m/w'] * 2", tag="v1").tolist() == [2, 4]
    assert db.evaluate("load('m/w', tag='v1').sel(t=20)") == 2
    for route in ["/summary", "/history", "/verify"]:
        db.request("GET", tensor_path("m/w", route), tag="v1").ok()
    for path in ["/v1/tags/v1/zarr/m/w/c/0", "/zarr/m/w/c/0?tag=v1"]:
        assert np.frombuffer(db.request("GET", path).ok().body, "<i8").tolist() == [1, 2]
    tree = db.request("GET", "/v1/tags/v1/zarr/zarr.json").json()
    assert set(tree["consolidated_metadata"]["metadata"]) == {"m", "m/t", "m/w"}
    # A reader of Zarr would take a 404 for zeros.
    db.request("GET", "/v1/tags/v9/zarr/m/w/c/0").fails("version_gone", "'v9'")

    db.request("GET", tensor_path("other"), tag="v1").fails("not_found", "only what is under 'm/'")
    db.query("load('other', tag='v1')").fails("not_found", "only what is under 'm/'")
    db.request("GET", tensor_path("m/new"), tag="v1").fails("not_found")

    db.query("save('copy', load('m/w', tag='v1') + 1)").ok()
    assert db.get("copy").tolist() == [2, 3]
    tag(db, "alias", tag="v1").ok()
    untag(db, "v1").ok()
    assert exported(db, tag="alias") == {"m/t": [10, 20], "m/w": [1, 2]}


def test_reverting_to_a_tag_stays_within_it(db):
    db.put("m/w", [1])
    db.put("other", [1])
    tag(db, "v1", prefix="m/").ok()
    db.query("db['m/w'][0] = 2; other[0] = 2; save('m/new', ones(1, int)); save('z', other)").ok()

    db.request("POST", "/v1/revert", tag="v1").ok()
    assert exported(db) == {"m/new": [1], "m/w": [1], "other": [2], "z": [2]}
    db.request("POST", "/v1/revert", tag="v1", prefix="z", replace=True).fails("not_found", "'m/'")
    assert db.request("POST", "/v1/revert", tag="v1", replace=True).json()["deleted"] == ["m/new"]
    assert exported(db) == {"m/w": [1], "other": [2], "z": [2]}


def test_a_replacing_revert_to_before_the_prefix_began_deletes_nothing(db):
    tag(db, "early", prefix="m/").ok()
    commit = db.put("m/w", [1])["commit"]
    for past in [{"commit": commit - 1}, {"at": "2001-01-01T00:00:00Z"}, {"tag": "early"}]:
        reply = db.request("POST", "/v1/revert", prefix="m/", replace=True, **past)
        reply.fails("not_found", "would only delete")
    assert exported(db) == {"m/w": [1]}


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("chain", ["sync", "block"])
def test_a_tag_outlasts_all_that_happens_to_its_tensors(serve, tmp_path, chain, layout):
    server = serve("--block-size", "1KiB")
    names = ["patched", "replaced", "appended", "renamed", "deleted", "rechunked"]
    values = {name: np.random.default_rng(i).random((40, 40)) for i, name in enumerate(names)}
    for name in names:
        server.put(f"m/{name}", values[name], chain=chain, layout=layout)
    server.request("PATCH", tensor_path("m/patched"), 7, slice="3,3").ok()
    values["patched"][3, 3] = 7
    tag(server, "v1", prefix="m/").ok()

    server.query(
        "db['m/patched'][::2] = 1; save('m/replaced', ones(3)); append('m/appended', ones(40))\n"
        "rename('m/renamed', 'away'); away[...] = 2; drop('m/deleted', force=True)\n"
        "rechunk('m/rechunked', compression='none')"
    ).ok()
    for prefix in ["m/", "away"]:
        server.request("DELETE", "/v1/history", prefix=prefix, before=10**9).ok(204)
    # Tensors are swept in the order of their ids, so this one's space comes back after theirs.
    server.put("last", noise(1))
    server.request("DELETE", tensor_path("last")).ok()
    wait_until(lambda: server.metrics()["eindb_disk_reclaimed_bytes_total"] >= MEBIBYTE)

    def check(reader):
        assert reader.names(tag="v1") == sorted(f"m/{name}" for name in names)
        for name in names:
            assert_array_equal(reader.get(f"m/{name}", tag="v1"), values[name])

    check(server)
    server.kill()
    server.restart()
    check(server)
    with restored(server.request("GET", "/v1/backup").ok().body, tmp_path) as copy:
        check(copy)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_tag_holds_only_its_prefix_and_gives_the_space_back(serve, restarts):
    server = serve()
    level = server.disk_bytes() + MEBIBYTE
    server.put("m/w", noise(4))
    server.put("mine", noise(4, 1))
    for name in ["v1", "twin"]:
        tag(server, name, prefix="m/").ok()
    for name in ["m/w", "mine"]:
        server.put(name, [0])
    wait_until(lambda: server.disk_bytes() < level + 4 * MEBIBYTE)

    untag(server, "twin").ok()
    if restarts:
        server.restart()
    commit = server.request("GET", "/v1/tags/v1").json()["commit"]
    assert_array_equal(server.get("m/w", commit=commit), noise(4))
    server.request("GET", tensor_path("mine"), commit=commit).fails("version_gone")

    untag(server, "v1").ok()
    if restarts:
        server.kill()
        server.restart()
    server.request("GET", tensor_path("m/w"), commit=commit).fails("version_gone")
    wait_until(lambda: server.disk_bytes() < level)


@pytest.mark.parametrize("mebibytes", [16, pytest.param(1024, marks=pytest.mark.full)])
def test_tagging_adds_under_a_hundredth_to_the_disk(serve, mebibytes):
    server = serve()
    for layer in range(16):
        server.put(f"m/{layer}", noise(mebibytes // 16, layer))
    before = server.disk_bytes()
    tag(server, "v1", prefix="m/").ok()
    assert server.disk_bytes() - before < mebibytes * MEBIBYTE / 100


def test_tags_that_race_with_writes_and_the_reclaimer_are_whole(serve):
    server = serve("--block-size", "1KiB")
    server.query("save('m/a', zeros(1000)); save('m/b', zeros(1000))").ok()
    with ThreadPoolExecutor(1) as pool:
        step = "db['m/a'] += 1; save('m/b', db['m/a'] * 1)"
        writer = pool.submit(lambda: [server.query(step).ok() for _ in range(150)])
        count = 0
        while not writer.done() or count == 0:
            tag(server, "passing", prefix="m/").ok()
            tag(server, f"v{count}", tag="passing").ok()
            untag(server, "passing").ok()
            count += 1
        writer.result()
    server.restart()

    # Each round made three commits, and all others after the first were steps.
    made = {
        each["name"]: each["commit"] for each in server.request("GET", "/v1/tags").json()["tags"]
    }
    for i in range(count):
        expected = [made[f"v{i}"] - 1 - 3 * i] * 1000
        assert exported(server, tag=f"v{i}", prefix="m/") == {"a": expected, "b": expected}


def test_a_backup_finds_damage_in_what_only_a_tag_keeps(serve):
    server = serve()
    server.put("m/w", noise(2))
    tag(server, "v1", prefix="m/").ok()
    server.put("m/w", [1])
    server.restart()
    flip_byte(largest(server.data, "segments/*"), MEBIBYTE)
    server.request("GET", "/v1/backup").fails("corrupt_data", "'m/w'")
    untag(server, "v1").ok()
    server.request("GET", "/v1/backup").ok()
