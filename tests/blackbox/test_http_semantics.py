"""Header fields mean what RFC 9110 and RFC 9112 say, or the request is refused."""

import gzip
import json
import signal
import socket
import zlib

import numpy as np
import pytest

from tests.harness import PATIENCE, refusal_to_serve, to_npy
from tests.wire import curl, read_reply, read_to_end, request_head, send_bytes

A = "/v1/tensors/a"
GZIP = {"Content-Encoding": "gzip"}
JSON, NPY, CSV = "application/json", "application/x-npy", "text/csv"


def test_a_resumed_upload_is_refused(db, tmp_path):
    file = tmp_path / "t.csv"
    file.write_text("1,2\n3,4\n5,6\n")
    curl(db, A, "-C", "-", "-T", file).ok(201)
    curl(db, A, "-C", "8", "-T", file).fails("bad_request", "Content-Range")
    assert db.get("a").tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("route", [f"PUT {A}", f"PATCH {A}", f"POST {A}/append", "POST /v1/query"])
@pytest.mark.parametrize("part", ["bytes 0-2/9", "bytes 6-8/9", "bytes 0-2/*", "items 0-2/3"])
def test_no_write_takes_a_part_for_the_whole(db, route, part):
    db.put("a", [1])
    db.request(*route.split(), "[7]", headers={"Content-Range": part}).fails("bad_request")
    assert db.get("a").tolist() == [1]


def test_any_body_may_be_gzipped(db):
    x = np.random.default_rng(0).integers(0, 256, 300_000, np.uint8)
    packed = gzip.compress(x.tobytes())
    db.put("a", packed, headers=GZIP, format="bin", dtype="uint8", shape=x.size)
    assert np.array_equal(db.get("a"), x)
    db.put("b", iter([gzip.compress(gzip.compress(to_npy([5])))]), headers=GZIP)
    assert db.get("b").tolist() == [5]

    for coding in ["gzip", "X-GZIP", "identity, gzip"]:
        headers = {"Content-Encoding": coding}
        assert db.request("POST", "/v1/query", gzip.compress(b"1 + 1"), headers=headers).json() == 2
    patch = gzip.compress(b'{"attrs": {"k": 1}}')
    assert db.request("PATCH", f"{A}/info", patch, headers=GZIP).json()["attrs"] == {"k": 1}
    form = b'--b\r\nContent-Disposition: form-data; name="query"\r\n\r\n3\r\n--b--\r\n'
    headers = GZIP | {"Content-Type": "multipart/form-data; boundary=b"}
    assert db.request("POST", "/v1/query", gzip.compress(form), headers=headers).json() == 3


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("br", b"1234"),
        ("deflate", zlib.compress(b"1234")),
        ("gzip, gzip", gzip.compress(gzip.compress(b"1234"))),
        ("gzip", b"1234"),
        ("gzip", gzip.compress(b"1234")[:-4]),
    ],
)
def test_a_body_that_cannot_be_decoded_is_not_stored(db, coding, body):
    headers = {"Content-Encoding": coding}
    reply = db.request("PUT", A, body, headers=headers, format="bin", dtype="uint8", shape=4)
    reply.fails("bad_request", "gzip")
    assert db.names() == []


def test_the_size_of_a_program_counts_after_decoding(serve):
    server = serve("--max-program-size", "64KiB")
    bomb = gzip.compress(b"1" + b" " * 10**7)
    server.request("POST", "/v1/query", bomb, headers=GZIP).fails("too_large")


@pytest.mark.parametrize(
    "head",
    [
        b"GET /health HTTP/1.1\r\n\r\n",
        b"GET /health HTTP/1.1\r\nHost: local host\r\n\r\n",
        b"GET /health HTTP/1.1\nHost: localhost\n\n",
        b"PUT /v1/tensors/a HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n1\r\n0\r\n\r\n",
        request_head("GET /health", "Host: localhost"),
        request_head("GET /health", "Authorization: Bearer a", "Authorization: Bearer b"),
        request_head("GET /health", "Origin: http://localhost", "Origin: http://a.example"),
        request_head(f"PUT {A}?shape=1", "Content-Type: text/csv", f"Content-Type: {JSON}"),
        request_head(f"PUT {A}", "Transfer-Encoding: chunked", "Transfer-Encoding: gzip"),
    ],
)
def test_an_ambiguous_header_is_a_400(db, head):
    send_bytes(db, head).fails("bad_request")


@pytest.mark.parametrize("lines", [["gzip, chunked"], ["gzip", "chunked"]])
def test_a_transfer_coding_is_not_ignored(db, lines):
    head = request_head(f"PUT {A}", *(f"Transfer-Encoding: {line}" for line in lines))
    send_bytes(db, head + b"1\r\n1\r\n0\r\n\r\n").fails("not_implemented")


def test_a_trailer_is_no_header(db):
    head = request_head(f"PUT {A}", "Transfer-Encoding: chunked")
    send_bytes(db, head + b'1\r\n1\r\n0\r\nIf-Match: "0"\r\n\r\n').ok(201)


def test_the_host_of_an_absolute_target_wins(db):
    send_bytes(db, request_head("GET http://a.example/v1/tensors")).fails("forbidden", "a.example")
    send_bytes(db, b"GET http://localhost HTTP/1.1\r\nHost: a.example\r\n\r\n").ok()


def old_download(program):
    return f"POST /v1/query HTTP/1.0\r\nContent-Length: {len(program)}\r\n\r\n{program}".encode()


def test_a_whole_download_ends_cleanly_in_http_1_0(db):
    with db.open_socket(old_download("arange(400000)")) as connection:
        assert read_reply(connection).json()["data"] == list(range(400_000))


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGTERM])
def test_a_cut_one_does_not(serve, stop_signal):
    server = serve("--drain-timeout", 0)
    with server.open_socket(old_download("zeros(10**11, int8)")) as connection:
        connection.recv(1, socket.MSG_PEEK)
        server.process.send_signal(stop_signal)
        server.process.wait(PATIENCE)
        with pytest.raises(ConnectionResetError):
            read_to_end(connection)


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("*/*, text/csv;q=0.1", JSON),
        ("text/csv;q=0.1, */*", JSON),
        ("*/*;q=0.1, text/csv;q=0.2", CSV),
        ("TEXT/CSV ; Q=0.5 , application/json ; Q=0.4", CSV),
        ("text/csv;q=0", JSON),
        ("application/json;q=0, */*", NPY),
        ("text/*", CSV),
        ("image/*, */*;q=0.5", "image/png"),
        ("text/*;q=0.2, application/*;q=0.3", JSON),
        ("text/html;q=0.1, text/csv", CSV),
        ('text/csv;note="a,application/json;q=0";q=0.9, application/x-npy;q=0.8', CSV),
        ("text/csv, application/x-npy", CSV),
        ("application/json, text/plain, */*", JSON),
        ("video/mp4", JSON),
    ],
)
def test_reads_and_programs_negotiate_alike(db, accept, chosen):
    db.put("a", [[1.0]])
    for request in [("GET", A), ("POST", "/v1/query", "a"), ("POST", "/v1/query", "a += 0; a")]:
        headers = db.request(*request, headers={"Accept": accept}).ok().headers
        assert (headers.get_content_type(), headers["Vary"]) == (chosen, "Accept")


@pytest.mark.parametrize(
    ("path", "accept", "chosen"),
    [
        (f"{A}/summary", "application/json, text/plain, */*", JSON),
        (f"{A}/summary", "application/json; charset=utf-8", JSON),
        (f"{A}/summary", "application/json;q=0.1, */*", "text/plain"),
        (f"{A}/summary", "text/html, */*;q=0.8", "text/plain"),
        ("/v1/export", f"{JSON}, application/x-safetensors;q=0.5", "application/x-safetensors"),
        ("/v1/export", "application/x-safetensors;q=0.5, */*", "application/x-npz"),
    ],
)
def test_and_so_do_summaries_and_exports(db, path, accept, chosen):
    db.put("a", [1.0])
    headers = db.request("GET", path, headers={"Accept": accept}).ok().headers
    assert (headers.get_content_type(), headers["Vary"]) == (chosen, "Accept")


def test_accept_may_come_in_several_lines(db):
    db.put("a", [1])
    reply = send_bytes(db, request_head(f"GET {A}", f"Accept: {JSON};q=0.5", f"Accept: {CSV}"))
    assert reply.headers.get_content_type() == CSV


def test_a_reply_varies_by_origin_whether_or_not_one_was_sent(serve):
    server = serve("--allow-origin", "https://app.example")
    tag = json.dumps(str(server.put("a", [1])["commit"]))
    for headers in [{}, {"Origin": "https://app.example"}, {"If-None-Match": tag}]:
        assert server.request("GET", A, headers=headers).headers.get_all("Vary") == [
            "Origin, Accept"
        ]


@pytest.mark.parametrize("value", ["", " "])
@pytest.mark.parametrize(
    "name", ["TOKEN", "TOKEN_FILE", "READ_TOKEN", "READ_TOKEN_FILE", "TLS_CERT", "TLS_KEY"]
)
def test_an_empty_variable_does_not_leave_the_server_open(tmp_path, name, value):
    assert "is empty" in refusal_to_serve(tmp_path / "data", env={f"EINDB_{name}": value}, status=2)


def test_a_flag_wins_over_an_empty_variable(serve):
    server = serve("--token", "t", env={"EINDB_TOKEN": ""})
    server.request("GET", "/v1/tensors").fails("unauthorized")
