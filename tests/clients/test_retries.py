"""The clients try again after a lost reply or a 503, and never make a write twice."""

import json
import os
import random
import threading

import eindb
import numpy as np
import pytest
from eindb import errors

from tests.clients.lossy_proxy import losing, lossy_proxy
from tests.clients.stand_in import send, stand_in
from tests.harness import to_npy

BUSY = json.dumps({"error": {"code": "busy", "message": "try again"}}).encode()


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("eindb._retrying.LONGEST_PAUSE_SECONDS", 0.1)


def test_a_thousand_appends_land_once_each_through_lost_replies_and_a_kill(serve):
    server = serve("--log-level", "error")
    chance = random.Random(0)
    lost, restarts = [], []
    crash_now = threading.Event()

    def fate(data):
        if crash_now.is_set():
            # This append is on disk, and only the restarted server can tell the client so.
            crash_now.clear()
            server.kill()
            restarts.append(threading.Thread(target=server.start))
            restarts[-1].start()
            return b""
        if chance.random() < 0.1:
            lost.append(data)
            return data[: chance.choice([0, 20, len(data) - 1])]
        return data

    with lossy_proxy(server, fate) as url, eindb.connect(url, retries=1000) as client:
        for number in range(1000):
            if number == 500:
                crash_now.set()
            assert client.append("log", [number]) == number
    restarts[0].join()
    assert len(lost) > 50
    assert server.get("log").tolist() == list(range(1000))
    assert server.info("log")["version"] == 1000


def test_a_first_write_asks_whether_the_server_honours_keys(db):
    with lossy_proxy(db, losing(1)) as url:
        assert eindb.connect(url).append("log", [7]) == 0
    assert db.get("log").tolist() == [7]


def test_a_transaction_survives_the_loss_of_each_of_its_replies(db):
    with lossy_proxy(db, losing(2, 4)) as url:
        client = eindb.connect(url)
        with client.transaction():
            assert client.append("log", [7]) == 0
    assert db.get("log").tolist() == [7]


def test_a_file_is_sent_again_from_its_start(db, tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(5))
    with lossy_proxy(db, losing(1)) as url:
        assert eindb.connect(url).append_file("log", tmp_path / "rows.npy")["start"] == 0
    assert db.get("log").tolist() == [0, 1, 2, 3, 4]


def test_a_pipe_is_not_sent_again(db):
    reading, writing = os.pipe()
    os.write(writing, to_npy(np.arange(3)))
    os.close(writing)
    with lossy_proxy(db, losing(1)) as url, pytest.raises(errors.OutcomeUnknownError):
        eindb.connect(url).append_file("log", f"/dev/fd/{reading}")
    os.close(reading)
    assert db.get("log").tolist() == [0, 1, 2]


def test_a_change_to_a_context_is_not_repeated(db):
    with lossy_proxy(db, losing(3)) as url:
        client = eindb.connect(url)
        with client.context() as context:
            client.query("n = 0", context=context)
            with pytest.raises(errors.OutcomeUnknownError):
                client.query("n += 1", context=context)
            assert client.query("n", context=context) == 1


def test_a_long_reply_that_is_lost_is_reported_with_its_commit(db, cli):
    program = "append('log', [1])\narange(10**4) + 10**9"
    with lossy_proxy(db, losing(1)) as url, pytest.raises(errors.ReplyLostError) as caught:
        eindb.connect(url).query(program)
    assert caught.value.commit == db.info("log")["commit"]

    with lossy_proxy(db, losing(1)) as url:
        error = cli("query", program, "--format", "json", "--url", url, status=1).err
    assert f"was made (commit {db.info('log')['commit']})" in error
    assert db.get("log").tolist() == [1, 1]


def send_honouring_keys(request, status, body, *headers):
    request.send_response(status)
    for header in [("Eindb-Idempotency", "1"), ("Content-Type", "application/json"), *headers]:
        request.send_header(*header)
    request.send_header("Content-Length", str(len(body)))
    request.end_headers()
    request.wfile.write(body)


def answering(*statuses):
    """A server that honours keys, and repeats its last status. None drops the connection."""
    keys = []

    def answer(request):
        keys.append(request.headers["Idempotency-Key"])
        status = statuses[min(len(keys), len(statuses)) - 1]
        if status is not None:
            send_honouring_keys(request, status, BUSY if status == 503 else b"7")

    return stand_in(answer), keys


@pytest.fixture(params=["python", "cli"])
def write(request, cli):
    """Runs a program with up to three retries, and returns its result or its error's text."""

    def by_python(url, fails):
        try:
            return str(eindb.connect(url, retries=3).query("n += 1"))
        except errors.Error as error:
            assert fails
            return str(error)

    def by_cli(url, fails):
        result = cli("query", "n += 1", "--url", url, "--retries", 3, status=int(fails))
        return result.err if fails else result.out

    return by_python if request.param == "python" else by_cli


def test_a_busy_server_is_asked_again_with_the_same_key(write):
    server, keys = answering(503, 503, 200)
    with server as (url, _):
        assert write(url, fails=False) == "7"
    assert len(keys) == 3 and len(set(keys)) == 1 and keys[0]


def test_retries_are_bounded(write):
    server, keys = answering(503)
    with server as (url, _):
        error = write(url, fails=True)
    assert len(keys) == 4 and "try again" in error and "whole or not" not in error


def test_a_busy_server_does_not_settle_an_earlier_doubt(write):
    server, keys = answering(503, None, 503)
    with server as (url, _):
        assert "whole or not at all" in write(url, fails=True)
    assert len(keys) == 4


def test_a_write_is_not_repeated_to_a_server_without_keys(write):
    def answer(request):
        if request.path == "/health":
            send(request, b"{}")

    with stand_in(answer) as (url, requests):
        assert "whole or not at all" in write(url, fails=True)
    assert [request.split("?")[0] for request in requests] == ["POST /v1/query", "GET /health"]


def test_a_proxys_failure_after_a_write_is_an_unknown_outcome(write):
    with stand_in(lambda request: send(request, b"<h1>Gateway", status=502)) as (url, requests):
        error = write(url, fails=True)
    assert "502" in error and "whole or not at all" in error
    assert sum(request.startswith("POST") for request in requests) == 1


def test_a_first_write_waits_for_a_server_that_restarts_behind_a_proxy(write):
    keys, checks = [], []

    def answer(request):
        (checks if request.path == "/health" else keys).append(request.headers["Idempotency-Key"])
        if len(checks) < 2:
            return send(request, b"<h1>Gateway", status=502)
        send_honouring_keys(request, 200, b"7")

    with stand_in(answer) as (url, _):
        assert write(url, fails=False) == "7"
    assert len(keys) == 2 and keys[0] == keys[1]


def test_a_failure_that_the_server_has_kept_settles_the_doubt(write):
    stopped = json.dumps({"error": {"code": "timeout", "message": "it was stopped"}}).encode()
    copies = []

    def answer(request):
        if request.path == "/health":
            return send_honouring_keys(request, 200, b"{}")
        copies.append(request.path)
        if len(copies) > 1:
            send_honouring_keys(request, 504, stopped, ("Eindb-Replayed", "reply"))

    with stand_in(answer) as (url, _):
        error = write(url, fails=True)
    assert "it was stopped" in error and "whole or not" not in error


@pytest.mark.parametrize("keep", [0, 20, -1])
def test_the_command_line_repeats_a_write_once_it_is_safe(db, cli, tmp_path, keep):
    with lossy_proxy(db, losing(1, keep=keep)) as url:
        result = cli("query", "append('log', [7])['start']", "--url", url)
    assert result.out.strip() == "0" and db.get("log").tolist() == [7]

    np.save(tmp_path / "a.npy", np.arange(3))
    with lossy_proxy(db, losing(1, keep=keep)) as url:
        assert "version 1" in cli("put", "a", "a.npy", "--url", url).out
    with lossy_proxy(db, losing(1, keep=keep)) as url:
        assert cli("get", "a", "--url", url).out == "[0 1 2]\n"
    assert db.info("a")["version"] == 1


def test_the_command_line_does_not_send_a_pipe_again(db, cli):
    with lossy_proxy(db, losing(1)) as url:
        error = cli("put", "a", "-", "--url", url, stdin="[1]", status=1).err
    assert "whole or not at all" in error and db.info("a")["version"] == 1
