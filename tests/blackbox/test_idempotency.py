"""A write with an Idempotency-Key is made once, however often it is sent."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.blackbox.test_tinychain_services import PATH, installed
from tests.harness import Client, wait_until
from tests.samples import npz

APPEND = "/v1/tensors/log/append"


def keyed(client, key, method, path, body=None, **parameters):
    return client.request(method, path, body, headers={"Idempotency-Key": key}, **parameters)


def essence(reply):
    kept = ("Content-Type", "ETag", "Eindb-Commit", "Eindb-Warning")
    return reply.status, reply.body, [reply.headers.get_all(name) for name in kept]


def writes(server):
    """A request for each route that writes, by the route's id. They are sent in this order."""
    yield "put_tensor", "PUT", "/v1/tensors/a?chain=block", [1, 2]
    first = server.last_commit()
    yield "patch_tensor", "PATCH", "/v1/tensors/a?op=add&header=false", [10, 10]
    yield "append", "POST", "/v1/tensors/a/append", [3]
    yield "rechunk", "POST", "/v1/tensors/a/rechunk?chunks=2", None
    yield "patch_info", "PATCH", "/v1/tensors/a/info", {"attrs": {"unit": "K"}}
    yield "query", "POST", "/v1/query.npy", "a += 1\na.sort()\nnp.random.random(3)"
    yield "put_tag", "PUT", "/v1/tags/v1?message=first", None
    yield "delete_tag", "DELETE", "/v1/tags/v1", None
    yield "revert", "POST", f"/v1/revert?commit={first}", None
    yield "prune_history", "DELETE", "/v1/tensors/a/history?before=3", None
    yield "prune_prefix", "DELETE", f"/v1/history?before={server.last_commit()}", None
    yield "import", "POST", "/v1/import?prefix=m/", npz(w=np.ones(3))
    yield "fork", "POST", "/v1/fork?prefix=m/&to=f/", None
    server.put("f/w", np.zeros(3))
    yield "merge", "POST", "/v1/merge?prefix=f/", None
    yield "unfork", "DELETE", "/v1/fork?prefix=f/", None
    txn = server.begin()
    server.put("b", [1], txn=txn)
    yield "commit", "POST", f"/v1/transactions/{txn}/commit", None
    yield "delete_tensor", "DELETE", "/v1/tensors/b", None
    yield "put_program", "PUT", "/v1/programs/add", "def main(x):\n    return append('log', x)"
    yield "call_program", "POST", "/v1/programs/add", {"x": [1]}
    yield "delete_program", "DELETE", "/v1/programs/add", None
    installed(server)
    yield "tinychain_put", "PUT", f"{PATH}/fill?key=null", 4
    yield "tinychain_call", "POST", f"{PATH}/restock", {"amount": 1}


# These change only what the server holds in memory, or nothing.
STORE_NOTHING = """begin abort create_snapshot end_snapshot create_context end_context
    cancel_request tinychain_graph tinychain_state"""


def test_every_write_is_answered_again_without_being_made_again(serve):
    server = serve()
    sent = []
    for route, *request in writes(server):
        before = server.last_commit()
        first = keyed(server, route, *request).ok()
        assert "Eindb-Replayed" not in first.headers and first.headers["Eindb-Idempotency"] == "1"
        assert first.headers["Eindb-Commit"] == str(before + 1), route
        assert essence(keyed(server, route, *request)) == essence(first), route
        assert server.last_commit() == before + 1, route
        sent.append((route, request, first))

    end = server.last_commit()
    server.kill()
    server.restart()
    for route, request, first in sent:
        again = keyed(server, route, *request)
        assert essence(again) == essence(first) and again.headers["Eindb-Replayed"] == "reply"
    assert server.last_commit() == end

    paths = server.request("GET", "/openapi.json").json()["paths"].values()
    ids = {path[method]["operationId"] for path in paths for method in path if method != "get"}
    covered = {route for route, _, _ in sent} | set(STORE_NOTHING.split())
    assert {id.partition("_by_")[0] for id in ids} - covered == {"create_token", "revoke_token"}


def test_a_token_is_made_and_revoked_once_but_its_secret_is_not_kept(serve):
    server = serve("--token", "own", token="own")
    request = ("create", "POST", "/v1/tokens", {"name": "feeder", "write": ["log"]})
    first, again = keyed(server, *request).ok(201), keyed(server, *request).ok(201)
    assert first.json()["token"] and (again.body, again.headers["Eindb-Replayed"]) == (
        b"",
        "status",
    )
    for _ in range(2):
        keyed(server, "revoke", "DELETE", "/v1/tokens/feeder").ok(204)


@pytest.fixture
def key():
    """The shared server outlasts a test, and so do the keys that it has seen."""
    return os.urandom(8).hex()


def test_copies_that_race_write_once(db, key):
    with ThreadPoolExecutor(8) as pool:
        for number in range(10):
            copies = [
                pool.submit(keyed, db, f"{key}{number}", "POST", APPEND, [number]) for _ in range(8)
            ]
            replies = [copy.result() for copy in copies]
            assert {reply.json()["start"] for reply in replies} == {number}
            assert sum("Eindb-Replayed" not in reply.headers for reply in replies) == 1
    assert db.get("log").tolist() == list(range(10))


def test_a_long_upload_is_answered_again_on_a_connection_that_goes_on(db, key):
    rows = np.arange(1 << 16)
    for _ in range(2):
        reply = keyed(db, key, "POST", APPEND, rows)
        assert reply.json()["start"] == 0 and "Connection" not in reply.headers
    assert db.info("log")["shape"] == [1 << 16]


def test_a_key_belongs_to_one_method_and_url(db, key):
    keyed(db, key, "POST", APPEND, [1]).ok()
    for method, path in [("PUT", APPEND), ("POST", f"{APPEND}?message=x"), ("POST", "/v1/query")]:
        keyed(db, key, method, path, "[1]").fails("bad_request", "another method or URL")
    for unfit in ("", "k" * 256):
        keyed(db, unfit, "POST", APPEND, [1]).fails("bad_request", "Idempotency-Key")
    assert db.get("log").tolist() == [1]


def test_a_key_belongs_to_one_token(serve):
    server = serve("--token", "w", "--read-token", "r", token="w")
    assert keyed(server, "k", "POST", "/v1/query", "save('a', 1)\n'mine'").json() == "mine"
    reader = Client(server.url, "r")
    assert keyed(reader, "k", "POST", "/v1/query", "2").json() == 2
    reader.close()


def test_a_failure_or_a_dry_run_does_not_spend_the_key(db, key):
    keyed(db, key, "POST", "/v1/query", "append('log', [0])", dry_run=True).ok()
    keyed(db, key, "POST", APPEND, "[1,").fails("bad_request")
    assert keyed(db, key, "POST", APPEND, [1]).json()["start"] == 0


def test_a_write_that_changed_nothing_changes_nothing_when_repeated(db, key):
    db.put("n", 0)
    program = "if n > 0:\n  n += 1\nn"
    assert keyed(db, key, "POST", "/v1/query", program).json() == 0
    db.put("n", 5)
    assert keyed(db, key, "POST", "/v1/query", program).json() == 0
    assert db.get("n") == 5


def test_of_a_long_reply_only_the_status_and_the_commit_are_kept(db, key):
    request = (key, "POST", "/v1/query.npy", "append('log', [1])\narange(10**5)")
    first, again = keyed(db, *request), keyed(db, *request)
    assert first.array().tolist() == list(range(10**5))
    assert (again.status, again.body, again.headers["Eindb-Replayed"]) == (200, b"", "status")
    assert again.headers["Eindb-Commit"] == first.headers["Eindb-Commit"]
    assert db.get("log").tolist() == [1]


def test_a_write_in_a_transaction_is_made_once(db, key):
    txn = db.begin()
    for _ in range(2):
        assert keyed(db, key, "POST", APPEND, [1], txn=txn).json()["start"] == 0
    db.request("POST", f"/v1/transactions/{txn}/commit").ok()
    assert db.get("log").tolist() == [1]


def test_repeating_a_commit_gets_its_outcome_whatever_that_was(db, key):
    db.put("n", 0)
    loser, idle = db.begin(), db.begin()
    db.query("n *= 2", txn=loser).ok()
    db.put("n", 5)
    for _ in range(2):
        keyed(db, key, "POST", f"/v1/transactions/{loser}/commit").fails("conflict", "serialized")
        empty = keyed(db, f"{key}-idle", "POST", f"/v1/transactions/{idle}/commit")
        assert empty.json() == {"commit": None, "tensors": []}
    assert db.get("n") == 5


def test_keys_expire_and_give_their_space_back(serve):
    server = serve("--idempotency-ttl", 3600)
    program = "append('log', [1])\nnp.random.random(7000, dtype=float64)"
    for number in range(100):
        keyed(server, str(number), "POST", "/v1/query.npy", program).ok()
    server.restart()
    assert server.disk_bytes() > 100 * 56000
    full = server.disk_bytes()

    server.restart("--idempotency-ttl", 0.01)
    wait_until(lambda: server.disk_bytes() < full - 90 * 56000)
    assert "Eindb-Replayed" not in keyed(server, "0", "POST", "/v1/query.npy", program).ok().headers
    assert server.info("log")["shape"] == [101]
