"""How the Python client connects, and what it does when the connection fails."""

import os
import socket
import tracemalloc

import eindb
import numpy as np
import pytest
from eindb import errors

from tests.clients.stand_in import closed_port, send, stand_in
from tests.harness import to_npy

EMPTY_LISTING = b'{"tensors":[],"next":null}'


def test_the_environment_names_the_server_and_its_token(serve, monkeypatch):
    server = serve("--token", "write", "--read-token", "read")
    monkeypatch.setenv("EINDB_URL", server.url.removeprefix("http://") + "/")
    with pytest.raises(errors.UnauthorizedError):
        eindb.connect()["a"] = np.zeros(1 << 21)
    monkeypatch.setenv("EINDB_TOKEN", "write")
    eindb.connect()["a"] = [1]

    reader = eindb.connect(token="read")
    assert reader["a"].tolist() == [1] and "read" not in repr(reader)
    with pytest.raises(errors.ForbiddenError):
        reader["a"] += 1


def test_no_server_says_how_to_start_one():
    with closed_port() as url, pytest.raises(ConnectionError, match="eindb serve"):
        eindb.connect(url)["a"] = [1]


def test_the_address_of_a_page_of_the_console_will_do(db):
    client = eindb.connect(f"{db.url}/#/tensor?name=a")
    assert (client.url, client.names()) == (db.url, [])


@pytest.mark.parametrize(
    "url", ["ftp://127.0.0.1", "http://", "127.0.0.1:port", "127.0.0.1:70000", "me:secret@[::1]"]
)
def test_a_bad_address_is_refused_at_once(url):
    with pytest.raises(ValueError, match="not an address|password") as caught:
        eindb.connect(url)
    assert "secret" not in str(caught.value)


def test_a_connection_that_the_server_has_closed_is_not_used(serve):
    server = serve("--idle-timeout", 0.5)
    client = eindb.connect(server.url)
    client["n"] = 1
    ((kept, _),) = client._session.transport._idle
    assert kept.sock.recv(1, socket.MSG_PEEK) == b""
    client["n"] += 1
    assert client["n"].item() == 2


def answers_only(numbers, requests):
    """Keeps the connection after the requests with these numbers, and drops it on others."""

    def answer(request):
        if len(requests()) in numbers:
            send(request, EMPTY_LISTING)
        return len(requests()) in numbers

    return answer


def test_a_read_is_retried_when_a_kept_connection_dies():
    with stand_in(answers_only({1, 3}, lambda: requests)) as (url, requests):
        client = eindb.connect(url)
        assert client.names() == client.names() == []
    assert len(requests) == 3


@pytest.mark.parametrize(
    "write",
    [
        lambda client: client.put("a", [1]),
        lambda client: client.query("a += 1"),
        lambda client: client.drop("a"),
    ],
)
def test_a_write_without_an_answer_is_not_retried(write):
    with stand_in(answers_only({1, 3}, lambda: requests)) as (url, requests):
        client = eindb.connect(url)
        client.names()
        with pytest.raises(errors.OutcomeUnknownError) as caught:
            write(client)
    assert len(requests) == 2 and not isinstance(caught.value, ConnectionError)


def test_a_proxys_failure_leaves_a_write_in_doubt():
    with (
        stand_in(lambda request: send(request, b"<h1>Gateway", status=504)) as (url, _),
        pytest.raises(errors.OutcomeUnknownError, match="504"),
    ):
        eindb.connect(url, retries=2)["a"] = [1]


def test_an_answer_that_is_cut_short_is_never_taken_for_whole(tmp_path):
    with stand_in(lambda request: send(request, to_npy(np.ones(9))[:-8], missing=8)) as (url, _):
        client = eindb.connect(url)
        with pytest.raises(errors.UnreachableError):
            eindb.ones(9).numpy()
        with pytest.raises(errors.UnreachableError):
            client.export_file(tmp_path / "all.npz")
    assert os.listdir(tmp_path) == []


def test_transfers_make_no_copy(serve):
    client = eindb.connect(serve().url)
    array = np.ones(1 << 21)
    tracemalloc.start()
    try:
        client["a"] = array
        assert tracemalloc.get_traced_memory()[1] < array.nbytes / 10
        assert client["a"].numpy().shape == array.shape
        assert tracemalloc.get_traced_memory()[1] < array.nbytes * 1.1
    finally:
        tracemalloc.stop()


def test_long_transfers_show_a_bar(client, monkeypatch, capsys):
    monkeypatch.setattr("eindb._progress.PATIENCE_SECONDS", 0)
    client.put("a", np.ones(1000)).numpy()
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(eindb.settings, "progress", True)
    client.put("a", np.ones(1000)).numpy()
    shown = capsys.readouterr().err
    assert "\rsending [" in shown and "\rreceiving " in shown and shown.endswith(" \r")
