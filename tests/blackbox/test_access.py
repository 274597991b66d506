"""Tokens, web origins and TLS. The walks take their routes from the server's own table."""

import re
import ssl
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import Client, Server, refusal_to_serve, to_npy
from tests.wire import curl

WRITE, READ = "write-secret", "read-secret"
FRIEND = "https://friend.example"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    flags = ["--token", WRITE, "--read-token", READ, "--allow-origin", FRIEND]
    with Server(tmp_path_factory.mktemp("guarded"), *flags, token=WRITE) as server:
        server.put("a", [1])
        yield server


def all_routes(server):
    paths = server.request("GET", "/openapi.json").json()["paths"]
    return [
        (method.upper(), re.sub(r"\{\w+\}", "a", path), operation["x-access"])
        for path, methods in paths.items()
        for method, operation in methods.items()
    ]


def status(server, method, path, body=None, **headers):
    return server.request(method, path, body, headers=headers).status


def refusal_to_start(tmp_path, *flags):
    message = refusal_to_serve(tmp_path / "data", *flags)
    assert not (tmp_path / "data").exists()
    return message


@pytest.mark.parametrize(
    "credentials", ["", "Bearer ", f"Bearer {WRITE}x", f"Basic {WRITE}", WRITE]
)
def test_only_health_and_the_console_need_no_token(guarded, credentials):
    unrouted = [("GET", "/nowhere", ""), ("POST", "/health", ""), ("GET", "/v1/tensors/%", "")]
    for method, path, _ in all_routes(guarded) + unrouted:
        is_open = method == "GET" and (path in ["/health", "/"] or path.startswith("/console/"))
        assert (status(guarded, method, path, Authorization=credentials) != 401) == is_open, path


def test_a_401_names_its_scheme(guarded):
    reply = guarded.request("GET", "/v1/tensors", headers={"Authorization": ""})
    reply.fails("unauthorized")
    assert reply.headers["WWW-Authenticate"] == "Bearer"
    assert status(guarded, "GET", "/v1/tensors", Authorization=f"bearer {WRITE}") == 200


def check_that_nothing_writes(server, **headers):
    before = server.last_commit()
    for method, path, access in all_routes(server):
        refused = status(server, method, path, "[1]", **headers) == 403
        assert refused or access != "write", (method, path)
        assert refused or access != "admin" or method == "GET", (method, path)
        assert not refused or method != "GET" or access == "admin", path
    for program in ["a += 1", 'save("b", a)', 'drop("a")', 'rename("a", "b")', 'append("a", a)']:
        assert status(server, "POST", "/v1/query", program, **headers) == 403
    assert status(server, "POST", "/v1/query", "x = a * 2; x += 1; x", **headers) == 200
    assert status(server, "POST", "/v1/snapshots", **headers) == 201
    assert server.last_commit() == before


def test_a_read_token_cannot_write(guarded):
    check_that_nothing_writes(guarded, Authorization=f"Bearer {READ}")


def test_a_read_token_cannot_write_through_an_open_transaction(guarded):
    txn = guarded.begin()
    path = f"/v1/query?txn={txn}"
    assert status(guarded, "POST", path, "a += 1", Authorization=f"Bearer {READ}") == 403
    assert guarded.get("a", txn=txn).tolist() == [1]


def test_a_read_only_server_cannot_write(serve):
    server = serve()
    server.put("a", [1])
    server.restart("--read-only")
    check_that_nothing_writes(server)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "evil.example"},
        {"Host": "127.0.0.1.evil.example"},
        {"Host": "evil.example:8702", "Origin": "http://evil.example:8702"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
    ids=str,
)
def test_no_route_lets_a_web_page_in(db, headers):
    for method, path, _ in all_routes(db):
        assert status(db, method, path, **headers) == 403, (method, path)


def test_local_names_and_the_servers_own_pages_get_in(db):
    for host in ["localhost", "LOCALHOST:8702", "127.0.0.2:1", "[::1]", "[::1]:8702"]:
        assert status(db, "GET", "/v1/tensors", Host=host, Origin=f"http://{host}") == 200


def test_a_token_or_no_auth_lifts_the_host_rule_but_not_the_origin_rule(guarded, serve):
    for server in [guarded, serve("--no-auth")]:
        assert status(server, "GET", "/v1/tensors", Host="db.example") == 200
        assert status(server, "GET", "/v1/tensors", Origin="https://evil.example") == 403


def test_an_allowed_origin_gets_cors_and_still_needs_the_token(guarded):
    anonymous = {"Origin": FRIEND, "Authorization": ""}
    asking = anonymous | {"Access-Control-Request-Method": "PUT"}
    leave = guarded.request("OPTIONS", "/v1/tensors/a", headers=asking).ok(204)
    assert "Authorization" in leave.headers["Access-Control-Allow-Headers"]

    refusal = guarded.request("GET", "/v1/tensors/a", headers=anonymous).ok(401)
    answer = guarded.request("GET", "/v1/tensors/a", headers={"Origin": FRIEND}).ok(200)
    for reply in [leave, refusal, answer]:
        assert reply.headers["Access-Control-Allow-Origin"] == FRIEND


def test_tokens_stay_out_of_the_log(guarded):
    guarded.request("GET", "/v1/tensors", token=WRITE).fails("bad_request")
    guarded.request("GET", "/v1/tensors", headers={"Authorization": f"Bearer {READ}x"})
    guarded.request("GET", "/health")
    assert "/v1/tensors 401" in guarded.log()
    assert "secret" not in guarded.log()


def test_tokens_come_from_files_and_the_environment(serve, tmp_path):
    (tmp_path / "token").write_text(f"{WRITE}\r\n")
    server = serve("--token-file", tmp_path / "token", env={"EINDB_READ_TOKEN": READ})
    tokens = ["", READ, WRITE]
    statuses = [
        status(server, "PUT", "/v1/tensors/a", 1, Authorization=f"Bearer {t}") for t in tokens
    ]
    assert statuses == [401, 403, 201]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--host", "0.0.0.0"], "--no-auth"),
        (["--token", ""], "empty"),
        (["--token-file", "/nonexistent"], "/nonexistent"),
        (["--token", "t", "--read-token", "t"], "differ"),
        (["--tls-cert", "/nonexistent"], "--tls-key"),
        (["--tls-cert", "/nonexistent", "--tls-key", "/nonexistent"], "certificate"),
        (["--memory", "lots"], "4GiB"),
        (["--timeout", "-1"], "--timeout"),
    ],
    ids=str,
)
def test_unsafe_or_broken_flags_stop_the_start(tmp_path, flags, words):
    assert words in refusal_to_start(tmp_path, *flags)


def test_tls(serve, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=eindb"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True)
    server = serve("--tls-cert", certificate, "--tls-key", key)
    server.tls = ssl.create_default_context(cafile=certificate)
    assert server.url.startswith("https://")

    x = np.arange(1_000_000)
    curl(server, "/v1/tensors/x", "--cacert", certificate, "-T", "-", stdin=to_npy(x)).ok(201)
    with pytest.raises(ConnectionError):
        Client(server.url.replace("https", "http")).request("GET", "/health")
    assert_array_equal(server.get("x"), x)
    server.request("PATCH", "/v1/tensors/missing", x).fails("not_found")
