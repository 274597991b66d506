"""No request fails or stalls because another is waiting."""

import select
import socket
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import BINARY, to_npy, wait_until
from tests.wire import query_request, read_reply, request_head

MIB = 1 << 20


def has_reply(connection):
    return bool(select.select([connection], [], [], 0)[0])


@contextmanager
def endless_rerun(server):
    """A program that meets a conflict, and in its second run keeps the lock of `n` for ever.

    Gives its connection, and a moment at which the second run had not yet begun.
    """

    def metric(name):
        return server.metrics()[f"eindb_{name}"]

    server.put("n", 0)
    steps = 100_000
    while True:
        server.put("stay", 0)
        # The list shows in the metrics, once the run has its snapshot.
        program = f"n += 1\nwhile stay: pass\nsign = [0] * 10**5\nfor i in range({steps}): pass"
        with server.open_socket(query_request(program)) as connection:
            wait_until(lambda: metric("memory_reserved_bytes") > 0 or has_reply(connection))
            earlier = time.monotonic()
            server.request("PUT", "/v1/tensors/stay", 1).ok()
            while not has_reply(connection):
                now = time.monotonic()
                if metric("commit_reruns_total") > 0:
                    yield connection, earlier
                    return
                earlier = now
                time.sleep(0.01)
            steps = steps * 3 if read_reply(connection).status == 200 else steps // 2


def test_requests_that_wait_for_a_lock_hold_no_place(serve):
    server = serve("--max-running", 2, "--max-queued", 20)
    with endless_rerun(server) as (holder, _), ExitStack() as stack:
        before = server.get("n")
        waiters = [
            stack.enter_context(server.open_socket(query_request("n += 1"))) for _ in range(12)
        ]
        wait_until(lambda: server.gauge("paused", "work") == 12)
        assert server.query("1 + 1").json() == 2
        server.put("other", [1])
        assert not any(map(has_reply, waiters))

        holder.close()
        for waiter in waiters:
            read_reply(waiter).ok()
    assert server.get("n") == before + 12


def test_a_rerun_has_the_whole_time_limit_and_waiting_for_it_uses_none(serve):
    limit = 2
    server = serve("--timeout", limit)
    increment = query_request("n += 1")
    with endless_rerun(server) as (holder, earlier), server.open_socket(increment) as waiter:
        read_reply(holder).fails("timeout")
        assert time.monotonic() - earlier > 0.99 * limit
        read_reply(waiter).ok()


@pytest.mark.parametrize("ending", ["npy", "json"])
def test_slow_downloads_hold_no_place(serve, ending):
    server = serve("--memory", "256MiB", "--max-running", 2)
    x = np.arange(2 * MIB)
    server.put("x", x)
    with ExitStack() as stack:
        start = request_head(f"GET /v1/tensors/x.{ending}")
        slow = [stack.enter_context(server.open_socket(start)) for _ in range(16)]
        for connection in slow:
            connection.recv(1, socket.MSG_PEEK)
        server.put("y", x[:10_000])
        assert_array_equal(server.get("x"), x)
        reply = read_reply(slow[0])
        assert_array_equal(reply.array() if ending == "npy" else reply.json()["data"], x)


def test_nor_do_slow_uploads(serve):
    server = serve("--memory", "256MiB", "--max-running", 2)
    x = np.arange(100_000)
    body = to_npy(x)
    with ExitStack() as stack:
        heads = [
            request_head(f"PUT /v1/tensors/{i}", f"Content-Length: {len(body)}") for i in range(32)
        ]
        slow = [stack.enter_context(server.open_socket(head + body[:70_000])) for head in heads]
        wait_until(lambda: server.gauge("paused", "bulk") == 32)
        server.put("x", x)
        for connection in slow:
            connection.sendall(body[70_000:])
            read_reply(connection).ok(201)
    assert_array_equal(server.get("31"), x)


@pytest.mark.parametrize("ending", ["bin", pytest.param("json", marks=pytest.mark.full)])
def test_any_number_of_slow_downloads_keeps_the_memory_bound_and_lets_uploads_in(serve, ending):
    server = serve("--memory", "256MiB")
    with ExitStack() as stack:
        for _ in range(200):
            start = query_request("arange(10**11)", f"/v1/query.{ending}")
            stack.enter_context(server.open_socket(start))

        def have_all_stalled():
            running, paused = server.gauge("running", "bulk"), server.gauge("paused", "bulk")
            return running + server.gauge("queued", "bulk") == 200 and running >= paused + 16 > 32

        wait_until(have_all_stalled)
        server.put("x", np.arange(10_000))
        server.assert_peak_under(512 * MIB)


def test_idle_connections_leave_descriptors_for_the_rest(serve, tmp_path):
    limited = tmp_path / "limited"
    limited.write_text(f'#!/bin/sh\nulimit -n 256\nexec "{BINARY}" "$@"\n')
    limited.chmod(0o755)
    server = serve(binary=limited)
    with server.open_socket(query_request("1")) as regular, ExitStack() as stack:
        read_reply(regular).ok()
        for start in [b"", b"GET /v1/ten"] * 150:
            stack.enter_context(server.open_socket(start))
        server.put("x", np.arange(MIB))
        assert server.query("save('y', x + 1); y", format="npy").array()[-1] == MIB
        assert server.descriptor_count() < 128
        regular.sendall(query_request("2"))
        assert read_reply(regular).json() == 2


def test_the_default_budget_is_at_most_half_of_the_machine(serve):
    physical = int(Path("/proc/meminfo").read_text().split()[1]) * 1024
    assert 0 < serve().metrics()["eindb_memory_budget_bytes"] <= min(physical / 2, 4096 * MIB)


@pytest.mark.parametrize(
    ("program", "answer"),
    [
        ("array([" + "1," * 500_000 + "]).sum()", 500_000),
        ("(1" + "+ones(1)" * 100_000 + ")[0]", 100_001),
    ],
    ids=["literal", "sum"],
)
@pytest.mark.parametrize("memory", ["32MiB", pytest.param("256MiB", marks=pytest.mark.full)])
def test_an_idle_server_is_never_busy(serve, memory, program, answer):
    reply = serve("--memory", memory).query(program)
    if reply.status == 200:
        assert reply.json() == answer
    else:
        reply.fails("too_large")
