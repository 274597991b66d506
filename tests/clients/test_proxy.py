"""Every client works under a path prefix, and a proxy that decodes paths does no harm."""

import eindb
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import Client, tensor_path
from tests.proxy import DECODING, SILENT, nginx
from tests.wire import curl, run_curl

NAMES = ["log/append", "log/history", "a/../log", "a//b/", "50%/%2F", "größe/x y?#+"]


@pytest.fixture
def proxy(db, tmp_path):
    with nginx(db, tmp_path) as url:
        yield url


def test_python_reaches_every_name(db, proxy):
    client = eindb.connect(proxy)
    client["log"] = [0]
    for number, name in enumerate(NAMES):
        client[name] = [number]
        client.append(name, [7])
        assert client[name].numpy().tolist() == db.get(name).tolist() == [number, 7]
        del client[name]
    assert db.names() == ["log"] and db.get("log").tolist() == [0]


def test_the_command_line_reaches_every_name(db, proxy, cli):
    for name in NAMES:
        cli("--url", proxy, "put", name, "-", stdin="[1, 2]")
        assert cli("--url", proxy, "get", name, "--format", "csv").out.split() == ["1", "2"]
    assert db.names() == sorted(NAMES)


def test_large_bodies_long_urls_and_tokens_pass(serve, tmp_path):
    x = np.random.default_rng(0).random(1 << 20)
    with nginx(serve("--token", "secret"), tmp_path) as url:
        client = eindb.connect(url, "secret")
        client["deep/x"] = x
        assert_array_equal(client["deep/x"].numpy(), x)
        assert client.names("x" * 20_000) == []
        curl(Client(url), "/v1/tensors").fails("unauthorized")


def test_a_reply_that_fails_halfway_does_not_look_whole(proxy):
    program = "1 // (arange(20_000_000) - 19_999_999)"
    result = run_curl(Client(proxy), "/v1/query.csv", "-d", program, "-o", "/dev/null")
    assert result.returncode == 18, "curl's status for a partial transfer"


def test_a_decoded_slash_is_refused_for_our_clients(db, cli, tmp_path):
    db.put("log", [1], chain="block")
    db.put("log", [2])
    db.put("log/history", [3])
    with nginx(db, tmp_path, DECODING | SILENT) as url:
        client = eindb.connect(url)
        assert client["log"].numpy().tolist() == [2]
        for name in ["log/history", "a/../log", "deep/x"]:
            with pytest.raises(eindb.errors.ForbiddenError, match="a proxy has changed the path"):
                client.drop(name, force=True)
            with pytest.raises(eindb.errors.ForbiddenError, match="a proxy has changed the path"):
                client.get(name)
            assert "a proxy has changed" in cli("--url", url, "get", name, status=1).err
    assert db.names() == ["log", "log/history"]
    assert len(db.request("GET", "/v1/tensors/log/history").json()["versions"]) == 2


def test_a_decoded_slash_is_refused_for_any_client_if_the_proxy_tells(db, tmp_path):
    db.put("log", [1])
    with nginx(db, tmp_path, DECODING) as url:
        for path in [tensor_path("log/append"), "/v1/tensors/log%2fappend"]:
            curl(Client(url), path, "-d", "[2]").fails("forbidden", "proxy", "%2F")
        curl(Client(url), "/v1/tensors/log/append?message=a%2Fb", "-d", "[3]").ok()
    assert db.get("log").tolist() == [1, 3]


@pytest.mark.parametrize(
    ("origin", "site", "status"),
    [
        ("http://localhost:8080", "same-origin", 200),
        ("http://localhost:8080", "same-site", 403),
        ("http://localhost:8080", "", 403),
        ("http://localhost", "same-origin", 200),
        ("http://localhost", "same-site", 403),  # A page on port 80 calls a proxy on another.
        ("http://rebound.example:8080", "same-origin", 403),
    ],
)
def test_a_host_without_its_port_needs_the_browsers_word(db, origin, site, status):
    headers = {"Host": "localhost", "Origin": origin, "Sec-Fetch-Site": site}
    assert db.request("POST", "/v1/query", "1", headers=headers).status == status


@pytest.mark.full
def test_zarr(db, proxy):
    import zarr

    x = np.random.default_rng(0).random((40, 50))
    db.put("deep/er/x", x)
    group = zarr.open_group(f"{proxy}/zarr", mode="r")
    assert list(group) == ["deep"]
    assert_array_equal(group["deep/er/x"][...], x)
    with eindb.connect(proxy).snapshot() as snapshot:
        db.put("deep/er/x", [0])
        assert_array_equal(zarr.open_group(snapshot.zarr_url, mode="r")["deep/er/x"][...], x)
