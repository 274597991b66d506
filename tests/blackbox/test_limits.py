"""Past a limit comes a clear answer, and the server carries on."""

import io
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import Server, to_npy, wait_until
from tests.wire import read_reply, request_head, send_bytes

ENDLESS = request_head("POST /v1/query", "Content-Length: 16") + b"while True: pass"
DOWNLOAD = request_head("POST /v1/query.bin", "Content-Length: 13") + b"zeros(10**11)"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    flags = """
        --max-header-size 1KiB --max-program-size 1KiB --max-nesting 10 --max-list-length 100
        --max-string-size 100 --max-graph-nodes 100 --max-dense-elements 1000000
        --max-transactions 2 --max-snapshots 2 --max-spill-size 2MiB
    """
    with Server(tmp_path_factory.mktemp("strict"), *flags.split()) as server:
        yield server


def assert_busy(reply):
    reply.fails("busy")
    assert int(reply.headers["Retry-After"]) > 0


@pytest.mark.parametrize(
    "program",
    [
        "1" + " " * 1024,
        "(" * 20 + "1" + ")" * 20,
        "[0] * 101",
        '"x" * 101',
        "x = arange(3)\nconcatenate([sin(x + i) * i for i in range(90)])",
        "arange(1000001)",
    ],
    ids=["program size", "nesting", "list length", "string size", "graph size", "dense extent"],
)
def test_a_program_past_a_limit_is_413(strict, db, program):
    strict.query(program, discard=True).fails("too_large")
    db.query(program, discard=True).ok()


def test_the_size_of_a_program_is_limited_however_it_comes(strict):
    strict.request("POST", "/v1/query", iter([b"1", b" " * 1024])).fails("too_large")
    claim = request_head("POST /v1/query", f"Content-Length: {10**15}")
    send_bytes(strict, claim).fails("too_large", "--max-program-size")
    assert strict.evaluate("x.sum()", {"x": np.ones(1000)}) == 1000


def test_the_deepest_program_fits_the_stack_whatever_the_shell_allows(serve):
    before = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, before[1]))
    try:
        server = serve("--max-nesting", 10**6)
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, before)
    assert server.query("abs(" * 450 + "1" + ")" * 450).json() == 1
    server.query("abs(" * 10_000 + "1" + ")" * 10_000).fails("too_large")


def test_header_size(strict, db):
    strict.request("GET", "/health", headers={"X": "x" * 1024}).fails("too_large")
    strict.request("GET", "/" + "x" * 1024).fails("too_large", "--max-header-size")
    db.request("GET", "/health", headers={"X": "x" * 60_000}).ok()
    db.request("GET", "/health", headers={"X": "x" * 1_000_000}).fails("too_large")


@pytest.mark.parametrize("path", ["/v1/transactions", "/v1/snapshots"])
def test_open_transactions_and_snapshots(strict, path):
    first, _ = (strict.request("POST", path).json()["id"] for _ in range(2))
    assert_busy(strict.request("POST", path))
    strict.request("DELETE", f"{path}/{first}").ok()
    strict.request("POST", path).ok()


def test_spill_space(strict):
    strict.query('save("a", zeros(1)); arange(500000)', format="bin").fails("too_large")
    assert strict.names() == []
    assert strict.metrics()["eindb_disk_spill_bytes"] == 0


def test_huge_claims_allocate_nothing(serve):
    server = serve("--memory", "256MiB")
    header = io.BytesIO()
    description = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**5)}
    np.lib.format.write_array_header_1_0(header, description)
    assert server.request("PUT", "/v1/tensors/a", header.getvalue() + bytes(8)).status == 400
    assert server.request("PUT", "/v1/tensors/a", {"shape": [10**11], "data": [1]}).status == 400
    server.request("PUT", "/v1/tensors/a", shape=f"{2**62},4").fails("too_large")
    server.query("[" * 100_000).fails("too_large")
    assert server.put("a", shape=f"{10**6},{10**5}")["stored_bytes"] == 0
    server.assert_peak_under(512 << 20)


@pytest.mark.parametrize("item", [{}, "", {"data": 1}])
def test_parameters_count_against_the_memory(serve, item):
    server = serve("--memory", "16MiB")

    def count(length):
        body = {"query": "len(x)", "params": {"x": [item] * length}}
        return server.request("POST", "/v1/query", body)

    count(100_000).fails("too_large", "the parameters")
    assert count(1000).json() == 1000
    assert server.metrics()["eindb_memory_reserved_bytes"] == 0


@pytest.mark.parametrize("route", ["/v1/export?prefix={}", "/zarr/{}zarr.json"])
def test_the_attrs_of_many_tensors_count_against_the_memory(serve, route):
    server = serve("--memory", "16MiB")
    for group in range(12):
        server.put(f"{group}/x", [1])
        attrs = {"text": "x" * 2**19}
        server.request("PATCH", f"/v1/tensors/{group}%2Fx/info", {"attrs": attrs}).ok()

    server.request("GET", route.format("")).fails("too_large", "--memory")
    server.request("GET", route.format("7/")).ok()
    wait_until(lambda: server.metrics()["eindb_memory_reserved_bytes"] == 0)


def test_connections(serve):
    server = serve("--max-connections", 3)
    with server.open_socket(), server.open_socket(), server.open_socket():
        assert_busy(server.request("GET", "/health"))
    wait_until(lambda: server.request("GET", "/health").status == 200)


def test_work_queues_up_to_its_limit_and_holds_up_no_read(serve):
    server = serve("--max-running", 1, "--max-queued", 1)
    with server.open_socket(ENDLESS) as hog:
        wait_until(lambda: server.gauge("running", "work") == 1)
        with server.open_socket(request_head("PUT /v1/tensors/a?shape=1")) as waiting:
            wait_until(lambda: server.gauge("queued", "work") == 1)
            assert_busy(server.query("1"))
            assert server.names() == []
            server.request("GET", "/health").ok()
            hog.close()
            read_reply(waiting).ok()


def test_a_request_leaves_the_queue_with_its_client_or_its_patience(serve):
    server = serve("--max-running", 1, "--idle-timeout", 1)
    with server.open_socket(ENDLESS):
        wait_until(lambda: server.query("1").status == 503)
        server.open_socket(request_head("PUT /v1/tensors/a?shape=1")).close()
        wait_until(
            lambda: 'eindb_requests_total{route="put_tensor",status="499"}' in server.metrics()
        )


def test_the_time_limit_ends_programs_but_not_slow_transfers(serve):
    server = serve("--timeout", 0.5)
    server.put("n", 0)
    server.query("n += 1\nwhile True: pass").fails("timeout")
    server.query("sin(arange(10**11)).sum()").fails("timeout")
    server.query("arange(10**6)[arange(10**12) // 10**7].sum()").fails("timeout")
    assert server.get("n") == 0

    def slowly(data):
        for piece in np.array_split(np.frombuffer(data, np.uint8), 8):
            time.sleep(0.1)
            yield piece.tobytes()

    x = np.arange(2 << 20)
    server.put("x", slowly(to_npy(x)))
    with server.open_socket(request_head("GET /v1/tensors/x.npy")) as connection:
        time.sleep(0.7)
        assert_array_equal(read_reply(connection).array(), x)


def test_a_reply_that_swells_as_text_is_bounded(serve):
    """Each of these characters takes six as JSON: 72 MB in all, past a quarter of the memory."""
    server = serve("--memory", "256MiB")
    server.query(r"['\x01' * 12_000] * 1000").fails("too_large", "--memory")
    assert server.query(r"['\x01' * 12] * 1000").json() == ["\x01" * 12] * 1000


def test_whatever_idles_is_ended(serve):
    server = serve("--idle-timeout", 0.3, "--transaction-timeout", 0.1)
    send_bytes(server, request_head("POST /v1/transactions")).ok()
    stalled = [b"", b"GET /hea", request_head("PUT /v1/tensors/a", "Content-Length: 9") + b"[1"]
    with ExitStack() as stack:
        stack.enter_context(server.open_socket(DOWNLOAD)).recv(1, socket.MSG_PEEK)
        for connection in [stack.enter_context(server.open_socket(start)) for start in stalled]:
            assert connection.recv(1) == b""
        wait_until(lambda: server.gauge("running", "bulk") == 0)
    wait_until(lambda: server.metrics()["eindb_transactions"] == 0)
    assert server.names() == []


def test_200_reads_sent_40_at_a_time_all_succeed(serve):
    server = serve("--memory", "256MiB")
    x = np.arange(200_000)
    server.put("x", x)
    with ThreadPoolExecutor(40) as pool:
        assert all(
            pool.map(lambda i: np.array_equal(server.get("x", slice=f"{i}:"), x[i:]), range(200))
        )


def test_a_thousand_slow_clients_and_a_heavy_query_starve_nobody(serve):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = serve("--memory", "256MiB", "--idle-timeout", 1000)
    upload = request_head("PUT /v1/tensors/slow", f"Content-Length: {10**9}")
    slow_clients = [b"", b"GET /v1/ten", upload + b"[1,", upload + b"[" + b"1," * 35_000, DOWNLOAD]
    heavy = b"sin(arange(10**12)).sum()"

    with ExitStack() as stack:
        for start in slow_clients * 200:
            stack.enter_context(server.open_socket(start))
        head = request_head("POST /v1/query", f"Content-Length: {len(heavy)}")
        stack.enter_context(server.open_socket(head + heavy))
        wait_until(lambda: server.gauge("running", "bulk") + server.gauge("queued", "bulk") == 400)

        for i in range(20):
            server.put("a", [i, i])
            assert server.query("a.sum()").json() == 2 * i
        assert server.metrics()["eindb_connections"] == 1002
        server.assert_peak_under(512 << 20)
    wait_until(lambda: server.metrics()["eindb_connections"] == 1)
