"""Listing, cancelling and timing the requests that are under way."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tests.harness import Client, to_npy, wait_until

ENDLESS = "while True: pass"


def cancel(client, id):
    return client.request("DELETE", f"/v1/requests/{id}")


@contextmanager
def under_way(client, program, id="mine", **parameters):
    """Gives the future reply of a program that the server has begun, and cancels it at the end."""
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(client.query, program, headers={"X-Request-Id": id}, **parameters)
        try:
            wait_until(lambda: any(each["program"] for each in client.running(id=id)))
            yield reply
        finally:
            cancel(client, id)


def test_a_cancelled_program_writes_nothing_and_its_connection_goes_on(db):
    db.put("n", 0)
    program = f"n += 1\n{ENDLESS}"
    connection = db.connect()
    connection.request("POST", "/v1/query", program, {"X-Request-Id": "job-7"})
    wait_until(lambda: any(each["program"] for each in db.running()))
    (request,) = db.running()
    cancel(db, "job-7").ok(204)

    assert request.pop("seconds") > 0
    assert request == {
        "id": "job-7",
        "author": None,
        "route": "query",
        "method": "POST",
        "path": "/v1/query",
        "peer": "127.0.0.1",
        "program": program,
        "waiting": False,
        "pass": None,
        "progress": None,
    }
    reply = connection.getresponse()
    assert (reply.status, json.load(reply)["error"]["code"]) == (409, "cancelled")
    assert reply.headers["X-Request-Id"] == "job-7"
    connection.request("POST", "/v1/query", "n + 0")
    assert json.load(connection.getresponse()) == 0
    connection.close()
    cancel(db, "job-7").fails("not_found", "job-7")


def test_every_reply_has_an_id(db):
    unfit = [{}, {"X-Request-Id": "two words"}, {"X-Request-Id": "x" * 201}]
    ids = {db.request("GET", "/nowhere", headers=each).headers["X-Request-Id"] for each in unfit}
    assert len(ids) == 3 and all(re.fullmatch("[0-9a-f]+", id) for id in ids)


def test_a_queued_request_can_be_seen_and_cancelled(serve):
    server = serve("--max-running", 1)
    with under_way(server, ENDLESS), ThreadPoolExecutor(1) as pool:
        queued = pool.submit(server.query, "1", headers={"X-Request-Id": "next"})
        wait_until(lambda: [each["waiting"] for each in server.running()] == [False, True])
        cancel(server, "next").ok()
        queued.result().fails("cancelled")


def test_an_upload_can_be_cancelled(db):
    def pieces():
        data = to_npy(np.zeros(1 << 15))
        yield data[: len(data) // 2]
        wait_until(lambda: cancel(Client(db.url), "upload").status == 204)
        yield data[len(data) // 2 :]

    reply = db.request("PUT", "/v1/tensors/a", pieces(), headers={"X-Request-Id": "upload"})
    reply.fails("cancelled")
    assert db.names() == []


def test_only_the_servers_own_token_sees_the_requests_of_others(serve):
    server = serve("--token", "w", "--read-token", "r", token="w")
    reader = Client(server.url, "r")
    with under_way(server, ENDLESS, "writer"), under_way(reader, ENDLESS, "reader") as reply:
        assert [each["id"] for each in server.running()] == ["writer", "reader"]
        assert [each["id"] for each in reader.running()] == ["reader"]
        cancel(reader, "writer").fails("not_found")
        cancel(server, "reader").ok()
        reply.result().fails("cancelled")
    reader.close()


@pytest.mark.parametrize(
    "program",
    [
        "sin(arange(10**11)).sum()",
        "save('big', sin(arange(10**10)).reshape(-1, 10**4).max(1))",
        "x = ones((10**5, 10**5), dtype=float32)\n(x @ x).sum()",
        "t = 0\nfor i in range(10**10): t += i",
    ],
)
def test_progress_rises_from_near_zero(db, program):
    seen = []

    def has_risen():
        (request,) = db.running()
        if request["progress"] is not None:
            seen.append((request["pass"], request["progress"]))
        return len(set(seen)) >= 3

    with under_way(db, program):
        wait_until(has_risen)
    assert seen == sorted(seen) and seen[-1][1] < 0.5


def test_progress_is_the_share_of_the_work_that_is_done(db):
    """Each loop is stuck in a known step."""
    program = f"for i in range(4):\n for j in range(5):\n  if (i, j) == (2, 3):\n   {ENDLESS}"
    with under_way(db, program):
        wait_until(lambda: db.running()[0]["progress"] == pytest.approx(2 / 4 + 3 / 20))


def test_timeout_lowers_the_limit_and_never_raises_it(db, serve):
    db.query(ENDLESS, timeout=0.1).fails("timeout", "timeout=")
    assert db.query("1 + 1", timeout=1e-9).json() == 2
    for bad in (0, -1, "soon", "inf"):
        db.query("1", timeout=bad).fails("bad_request", "'timeout'")
    serve("--timeout", 0.1).query(ENDLESS, timeout=1e6).fails("timeout")


def test_a_slow_request_is_logged_with_the_start_of_its_program(serve):
    server = serve("--log-slow", 0.3, "--log-level", "warning", "--log-format", "json")
    program = f"# \x1b[2J\x9b2J\n{ENDLESS} # {'é' * 200}"
    server.query(program, timeout=0.4, headers={"X-Request-Id": "job-7"}).fails("timeout")
    server.stop()
    (entry,) = map(json.loads, server.log().splitlines())
    heading, _, start = entry["message"].partition(" s: ")
    assert heading.startswith("slow request job-7: POST /v1/query") and entry["level"] == "warning"
    assert start == program.encode()[:200].decode(errors="ignore")
    assert server.log().removesuffix("\n").isprintable()


def test_web_pages_may_send_ids_and_keys(serve):
    server = serve("--allow-origin", "https://app.example")
    asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    leave = server.request("OPTIONS", "/v1/query", headers=asking).ok(204)
    allowed = leave.headers["Access-Control-Allow-Headers"].split(", ")
    assert {"Idempotency-Key", "X-Request-Id"} <= set(allowed)
