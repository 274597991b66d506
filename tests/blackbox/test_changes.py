"""`GET /v1/changes` misses nothing, and waiting for it costs next to nothing."""

import http.client
import json
import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Client, tensor_path, wait_until
from tests.waiting import parked_count, waiting


def changes(server, **parameters):
    return server.request("GET", "/v1/changes", **parameters)


def answer(connection):
    response = connection.getresponse()
    assert response.status == 200
    return json.loads(response.read())


def thread_count(server):
    return len(os.listdir(f"/proc/{server.process.pid}/task"))


def test_without_since_it_gives_the_present_commit_at_once(db):
    commit = db.put("a", [1])["commit"]
    quiet = {"commit": commit, "changed": [], "deleted": []}
    assert changes(db, wait=280).json() == changes(db, since=commit).json() == quiet
    assert changes(db, since=commit - 1, wait=280).json() == quiet | {"changed": ["a"]}


def test_bad_requests(db):
    commit = db.put("a", [1])["commit"]
    changes(db, since=commit + 1).fails("not_found", f"the latest is {commit}")
    for wait in [-1, "nan", "inf", "soon"]:
        changes(db, since=commit, wait=wait).fails("bad_request", "wait")
    db.request("GET", "/v1/changes", "text", since=commit, wait=5).fails("bad_request", "body")


def test_it_waits_out_commits_that_change_nothing_under_its_prefix(db):
    db.put("m/w", [1], chain="block")
    since = db.put("m/w", [2])["commit"]
    with ThreadPoolExecutor(1) as pool:
        start = time.monotonic()
        reply = pool.submit(changes, db, prefix="m/", since=since, wait=0.5)
        db.put("m", [1])
        db.request("PUT", "/v1/tags/v1", prefix="m/").ok()
        db.request("DELETE", "/v1/history", prefix="m/", before=since).ok()
        assert reply.result().json()["changed"] == reply.result().json()["deleted"] == []
    assert time.monotonic() - start >= 0.5


@pytest.mark.parametrize("seed", [0, 1])
def test_any_since_gives_the_difference_from_then(serve, seed):
    """The model has, for each commit, the commit at which each name last changed."""
    server, chance = serve(), random.Random(seed)
    names = ["a", "m/a", "m/b", "m/b/c", "n/a"]
    states = [{}]

    def step():
        state, (name, other) = dict(states[-1]), chance.sample(names, 2)
        action = chance.choice(["write", "annotate", "rename", "delete", "leave", "tag"])
        if name not in state:
            server.put(name, [0], chain=chance.choice(["sync", "block"]))
        elif action == "annotate":
            server.request("PATCH", tensor_path(name, "/info"), {"attrs": {"k": 1}}).ok()
        elif action == "rename" and other not in state:
            server.query(f"rename({name!r}, {other!r})").ok()
            del state[name]
            name = other
        elif action in ("delete", "leave"):
            how = {"force" if action == "delete" else "keep_history": True}
            server.request("DELETE", tensor_path(name), **how).ok()
            return {key: commit for key, commit in state.items() if key != name}
        elif action == "tag":
            server.request("PUT", f"/v1/tags/v{len(states)}").ok()
            return state
        else:
            server.request("PATCH", tensor_path(name), len(states)).ok()
        return state | {name: len(states)}

    for _ in range(2):
        for _ in range(30):
            states.append(step())
        for _ in ["as it runs", "after a restart"]:
            for since, then in enumerate(states):
                prefix = chance.choice(["", "m/", "m/b", "n/a"])
                now = {name: at for name, at in states[-1].items() if name.startswith(prefix)}
                assert changes(server, prefix=prefix, since=since).json() == {
                    "commit": len(states) - 1,
                    "changed": sorted(name for name, at in now.items() if at > since),
                    "deleted": sorted(n for n in then if n.startswith(prefix) and n not in now),
                }
            server.restart()


def test_commits_that_memory_has_forgotten_are_found_too(serve):
    server = serve("--memory", "64MiB")
    server.put("m/first", [1])
    with waiting(server, ["m/"]) as (connection,):
        # These names take more than the share of memory that recent commits get.
        server.query("for i in range(1200):\n    save(f'm/{i:0>250}', zeros(0))").ok()
        assert len(answer(connection)["changed"]) == 1200
    server.request("DELETE", tensor_path("m/first")).ok()
    reply = changes(server, prefix="m/", since=1).json()
    assert (len(reply["changed"]), reply["deleted"]) == (1200, ["m/first"])


def test_a_commit_wakes_those_whom_it_concerns_and_no_others(db):
    concerned = ["", "m", "m/", "m/", "m/b", "m/bc"]
    with waiting(db, [*concerned, "a", "m/a", "m/ba", "m/bcd", "n"]) as connections:
        commit = db.put("m/bc", [1])["commit"]
        for connection in connections[: len(concerned)]:
            assert answer(connection) == {"commit": commit, "changed": ["m/bc"], "deleted": []}
        assert parked_count(db) == 5
        # The connection goes on as any other.
        connections[0].request("GET", "/health")
        assert answer(connections[0]) == {"status": "ok"}
    wait_until(lambda: parked_count(db) == 0)


def test_a_request_sent_behind_a_waiting_one_is_answered_after_it(db):
    since = changes(db).json()["commit"]
    first = f"GET /v1/changes?since={since}&wait=280 HTTP/1.1\r\nHost: localhost\r\n\r\n"
    second = "GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    with db.open_socket((first + second).encode()) as raw:
        wait_until(lambda: parked_count(db) == 1)
        db.put("a", [1])
        text = b"".join(iter(lambda: raw.recv(4096, socket.MSG_WAITALL), b"")).decode()
    assert text.index('"changed":["a"]') < text.index('"status":"ok"')


def test_a_thousand_waiting_requests_hold_no_thread_and_no_place(serve):
    server = serve("--max-running", 2, "--max-queued", 32, "--log-level", "error")
    server.put("m/w", [0])
    threads = thread_count(server)
    with waiting(server, ["m/"] * 500 + [f"m/w{i}" for i in range(500)]) as connections:
        assert thread_count(server) < threads + 50
        assert server.put("other", [1]) and server.evaluate("other + 1") == 2
        assert parked_count(server) == 1000

        rows = server.metrics()["eindb_catalog_rows_read_total"]
        commit = server.put("m/w", [1])["commit"]
        for connection in connections[:500]:
            assert answer(connection) == {"commit": commit, "changed": ["m/w"], "deleted": []}
        assert server.metrics()["eindb_catalog_rows_read_total"] - rows < 100
        assert thread_count(server) < threads + 50
        assert parked_count(server) == 500
    wait_until(lambda: server.metrics()["eindb_connections"] == 1)


def test_a_waiting_request_is_listed_and_can_be_cancelled(db):
    db.put("m/w", [1], chain="block")
    commit = db.put("m/w", [2])["commit"]
    with waiting(db, ["m/"]) as (connection,):
        (listed,) = db.request("GET", "/v1/requests").json()["requests"]
        assert (listed["route"], listed["waiting"]) == ("changes", True)
        # This wakes it in vain, and it stays the same request.
        db.request("DELETE", "/v1/history", prefix="m/", before=commit).ok()
        db.request("DELETE", f"/v1/requests/{listed['id']}").ok()
        response = connection.getresponse()
        assert (response.status, response.headers["X-Request-Id"]) == (409, listed["id"])
        assert json.load(response)["error"]["code"] == "cancelled"
        connection.request("GET", "/v1/changes")
        assert answer(connection)["commit"] == commit + 1


def test_stopping_answers_those_who_wait(serve):
    server = serve()
    with waiting(server, ["m/"] * 3) as connections:
        server.stop()
        for connection in connections:
            assert answer(connection) == {"commit": 0, "changed": [], "deleted": []}


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_watcher_that_passes_on_each_commit_keeps_a_true_copy(serve, ending):
    server = serve()
    copy, is_over = {}, []

    def watch():
        since = 0
        while not is_over or since < is_over[0]:
            client = Client(server.url)
            try:
                reply = changes(client, prefix="m/", since=since, wait=0.2).json()
                fetched = [client.request("GET", tensor_path(name)) for name in reply["changed"]]
            except (OSError, http.client.HTTPException):
                time.sleep(0.02)
                continue
            finally:
                client.close()
            for name in reply["deleted"]:
                del copy[name]
            for name, values in zip(reply["changed"], fetched, strict=True):
                copy[name] = values.json()["data"] if values.status == 200 else "deleted since"
            since = reply["commit"]

    expected, chance = {}, random.Random(0)
    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            for i in range(120):
                if i % 40 == 39:
                    getattr(server, ending)()
                    server.restart()
                name = f"m/{chance.randrange(30)}"
                if name in expected and chance.random() < 0.5:
                    server.request("DELETE", tensor_path(name)).ok()
                    del expected[name]
                else:
                    server.put(name, [i])
                    expected[name] = [i]
        finally:
            is_over.append(changes(server).json()["commit"])
        watcher.result()
    assert copy == expected
