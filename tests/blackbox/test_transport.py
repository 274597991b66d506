"""HTTP itself: framing, broken requests, clients that leave, and stopping."""

import http.client
import signal
import socket

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import run_eindb, to_npy, wait_until
from tests.wire import query_request, read_reply, read_to_end, request_head, send_bytes

PUT = "PUT /v1/tensors/a"
CHUNKED = "Transfer-Encoding: chunked"


def running(server):
    return sum(n for name, n in server.metrics().items() if "requests_running" in name)


def abandoned(server):
    return sum(n for name, n in server.metrics().items() if 'status="499"' in name)


def test_one_connection_serves_many_requests_and_survives_errors(db):
    with db.open_socket() as connection:
        for program, status in [("1", 200), ("1 +", 400), ("missing", 404), ("2", 200)]:
            connection.sendall(query_request(program))
            assert read_reply(connection).status == status


def test_pipelined_requests_are_answered_in_order(db):
    requests = query_request("10 + 1") + b"\r\n" + query_request("20 + 2")
    with db.open_socket(requests + request_head("GET /health", "Connection: close")) as connection:
        replies = read_to_end(connection).split(b"HTTP/1.1 200 OK")[1:]
    assert [reply.split(b"\r\n\r\n")[1] for reply in replies[:2]] == [b"11\n", b"22\n"]
    assert len(replies) == 3


def test_a_request_may_arrive_byte_by_byte(db):
    chunks = b"3;note=x\r\n[1,\r\n2\r\n2]\r\n0\r\nTrailer: yes\r\n\r\n"
    with db.open_socket() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in request_head(PUT, CHUNKED) + chunks:
            connection.sendall(bytes([byte]))
            db.request("GET", "/health")
        read_reply(connection).ok(201)
    assert db.get("a").tolist() == [1, 2]


def test_head_has_the_headers_of_get_and_no_body(db):
    db.put("a", np.arange(300_000))
    for path in ["/v1/tensors/a.npy", "/v1/tensors/a/info", "/v1/tensors/b"]:
        head, get = db.request("HEAD", path), db.request("GET", path)
        assert (head.status, head.body) == (get.status, b"")
        assert int(head.headers["Content-Length"]) == len(get.body)
        assert head.headers["ETag"] == get.headers["ETag"]


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"\x16\x03\x01\x02\x00 a TLS greeting",
        b"GET /a b HTTP/1.1\r\n\r\n",
        b"GET /health HTTP/9\r\n\r\n",
        request_head("GET /health", "No colon"),
        request_head(PUT, "Content-Length: -1"),
        request_head(PUT, "Content-Length: 1", "Content-Length: 2"),
        request_head(PUT, "Content-Length: 3", CHUNKED),
        request_head(PUT, CHUNKED, "Content-Length: 3"),
        request_head(PUT, "Transfer-Encoding: gzip"),
        request_head(PUT, CHUNKED) + b"xyz\r\n[1]\r\n0\r\n\r\n",
        request_head(PUT, CHUNKED) + b"1;" + b"x" * 400_000,
        request_head("GET /v1/tensors/a%"),
        request_head("GET /v1/tensors?prefix=%zz"),
    ],
    ids=lambda request: repr(request[-40:]),
)
def test_broken_http_is_a_400(db, request_bytes):
    send_bytes(db, request_bytes).fails("bad_request")
    assert db.names() == []


def test_an_unknown_route_and_method(db):
    db.request("GET", "/v2/tensors").fails("not_found", "/v2/tensors")
    db.request("GET", "/v1/tensors/a/b").fails("not_found", "%2F")
    reply = db.request("POST", "/v1/tensors/a")
    reply.fails("method_not_allowed")
    assert set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "PUT", "PATCH", "DELETE"}


def test_a_final_slash_is_forgiven_only_in_reads(db):
    db.put("a", [1])
    assert db.request("GET", "/v1/tensors/").json()["tensors"][0]["name"] == "a"
    db.request("DELETE", "/v1/tensors/").fails("method_not_allowed")
    assert db.request("DELETE", "/v1/tensors/a/").status >= 400
    assert db.names() == ["a"]


def test_a_refused_upload_is_drained_so_that_its_sender_sees_why(db):
    db.request("PATCH", "/v1/tensors/missing", bytes(40 << 20)).fails("not_found")


@pytest.mark.parametrize("size", [10, 100_000])
@pytest.mark.parametrize("framing", ["counted", "chunked"])
def test_a_dropped_upload_changes_nothing(db, framing, size):
    db.put("a", [7])
    # The tensor itself is whole: only the HTTP message is not.
    body = to_npy(np.ones(size))
    if framing == "counted":
        request = request_head(PUT, f"Content-Length: {len(body) + 1}") + body
    else:
        request = request_head(PUT, CHUNKED) + b"%x\r\n%b\r\n" % (len(body), body)

    before = abandoned(db)
    db.open_socket(request).close()
    wait_until(lambda: abandoned(db) > before)
    assert db.get("a").tolist() == [7]


def test_hanging_up_cancels_a_program_and_its_writes(db):
    db.put("n", 0)
    with db.open_socket(query_request("n += 1\nwhile True: pass")):
        wait_until(lambda: running(db) == 1)
    wait_until(lambda: running(db) == 0)
    assert db.get("n") == 0


def test_hanging_up_ends_a_download(db):
    with db.open_socket(query_request("zeros(10**11)", "/v1/query.bin")) as connection:
        assert connection.recv(15) == b"HTTP/1.1 200 OK"
    wait_until(lambda: running(db) == 0)


def test_a_stalled_download_keeps_its_snapshot_and_blocks_no_writer(serve):
    server = serve()
    x = np.arange(4 << 20)
    server.put("x", x)
    with server.open_socket(request_head("GET /v1/tensors/x.npy")) as connection:
        connection.recv(1, socket.MSG_PEEK)
        server.request("PATCH", "/v1/tensors/x", -1, slice="-1").ok()
        server.request("DELETE", "/v1/tensors/x").ok(204)
        assert_array_equal(read_reply(connection).array(), x)


def test_an_early_failure_has_a_status_and_a_late_one_aborts(db):
    db.query("1 // (arange(1000) - 999)", format="bin").fails("division_by_zero")
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        db.query("1 // (arange(3000000) - 2999999)", format="bin")


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_the_requests_under_way_finish(serve, stop_signal):
    server = serve()
    head = request_head(PUT, "Content-Length: 3", "Expect: 100-continue")
    with server.open_socket() as idle, server.open_socket(head) as busy:
        assert busy.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        server.process.send_signal(stop_signal)
        assert idle.recv(1) == b""
        busy.sendall(b"[5]")
        assert read_reply(busy).ok(201).headers["Connection"] == "close"
    assert server.process.wait() == 0
    server.start()
    assert server.get("a").tolist() == [5]


def test_stopping_does_not_wait_for_ever(serve):
    server = serve("--drain-timeout", 0.1)
    stalled = request_head(PUT, "Content-Length: 3")
    with server.open_socket(stalled), server.open_socket(query_request("while True: pass")):
        wait_until(lambda: running(server) == 1)
        server.stop()


def test_a_taken_port_is_named(db, tmp_path):
    result = run_eindb("serve", "--data", tmp_path, "--port", db.port)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"port {db.port}" in result.stderr
