"""Long requests, from the clients: progress, time limits, listing and cancelling."""

import json
import os
import pickle
import re
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import eindb
import numpy as np
import pytest
from eindb import errors

from tests.clients.lossy_proxy import lossy_proxy
from tests.clients.terminal import Terminal
from tests.harness import wait_until

ENDLESS = "save('n', 1)\nwhile True: pass"
LONG = "sin(arange(10**12)).sum()"


def test_ps_and_kill(db, client, cli):
    with ThreadPoolExecutor() as pool:
        for kill in (client.kill, lambda id: cli("kill", id)):
            query = pool.submit(client.query, ENDLESS, timeout=60)
            wait_until(lambda: any(each.program for each in client.ps()))
            (request,) = client.ps()
            try:
                assert (request.route, request.program) == ("query", ENDLESS)
                heading, row = cli("ps").out.splitlines()
                assert heading.split() == ["ID", "AUTHOR", "SECONDS", "STATE", "REQUEST"]
                assert row.startswith(request.id) and row.endswith(ENDLESS.replace("\n", " "))
                assert json.loads(cli("ps", "--format", "json").out)[0]["id"] == request.id
            finally:
                kill(request.id)
            assert isinstance(query.exception(), errors.CancelledError)
    assert db.names() == [] and cli("ps").out == ""
    assert "not_found" in cli("kill", request.id, status=1).err


def test_a_timeout_cancels_the_request(db, cli):
    with lossy_proxy(db) as url:
        with pytest.raises(errors.QueryTimeoutError):
            eindb.connect(url, timeout=0.3).query(ENDLESS)
        with pytest.raises(TimeoutError):
            eindb.connect(url).query(ENDLESS, timeout=0.3)
        assert "timeout" in cli("query", ENDLESS, "--timeout", 0.2, status=1).err
        wait_until(lambda: not db.running())
    assert db.names() == []


def test_a_timeout_holds_against_a_frozen_server(serve, monkeypatch):
    monkeypatch.setattr("eindb._waiting.CANCEL_SECONDS", 0.1)
    server = serve()
    client = pickle.loads(pickle.dumps(eindb.connect(server.url, timeout=0.2)))
    with server.frozen():
        with pytest.raises(errors.QueryTimeoutError):
            client.names()
        with pytest.raises(errors.OutcomeUnknownError):
            client["a"] = [1]
        with pytest.raises(errors.UnreachableError, match="stalled"):
            client["a"] = bytearray(64 << 20)


def test_a_dead_peer_is_noticed_without_a_timeout(serve, monkeypatch):
    server = serve()
    client = eindb.connect(server.url)
    client.names()
    ((connection, _),) = client._session.transport._idle
    assert connection.sock.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)

    monkeypatch.setattr("eindb._waiting.CHECK_INTERVAL_SECONDS", 0.1)
    monkeypatch.setattr("eindb._waiting.CHECK_SECONDS", 0.1)
    with server.frozen():
        with pytest.raises(errors.UnreachableError, match="no other request"):
            client.names()
        with pytest.raises(errors.UnreachableError, match=r"stalled.*no other request"):
            client["a"] = bytearray(64 << 20)


def test_a_peer_that_takes_no_more_connections_is_dead_too(monkeypatch):
    monkeypatch.setattr("eindb._http.CONNECT_SECONDS", 0.1)
    monkeypatch.setattr("eindb._waiting.CHECK_INTERVAL_SECONDS", 0.1)
    monkeypatch.setattr("eindb._waiting.CHECK_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        client = eindb.connect(f"127.0.0.1:{listener.getsockname()[1]}", timeout=20)
        with pytest.raises(errors.UnreachableError, match="no other request"):
            client.names()


def test_an_upload_waits_for_a_server_that_lives(serve, monkeypatch):
    server = serve()
    monkeypatch.setattr("eindb._sockets.SILENCE_SECONDS", 0.01)
    silences = []
    monkeypatch.setattr("eindb._waiting.Wait.on_silence", lambda _, s: silences.append(s))
    values = np.arange(4 << 20)
    with ThreadPoolExecutor() as pool, eindb.connect(server.url) as client:
        with server.frozen():
            upload = pool.submit(client.put, "a", values)
            wait_until(lambda: len(silences) > 3)
        upload.result()
    assert np.array_equal(server.get("a"), values)


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": float("nan")}, {"retries": -1}])
def test_bad_settings_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        eindb.connect("http://127.0.0.1:1", **options)


def test_python_shows_progress_and_cancels_at_ctrl_c(db, monkeypatch):
    class Screen:
        text = ""

        def write(self, text):
            self.text += text
            if "%" in text:
                os.kill(os.getpid(), signal.SIGINT)

        def flush(self):
            pass

    monkeypatch.setattr("eindb._progress.PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(eindb.settings, "progress", True)
    monkeypatch.setattr(sys, "stderr", Screen())
    with lossy_proxy(db) as url:
        with pytest.raises(KeyboardInterrupt):
            eindb.connect(url).query(LONG)
        wait_until(lambda: not db.running())
    assert re.search(r"computing pass 1 \[[#-]{30}\] +\d+%", sys.stderr.text)


def test_the_command_line_shows_progress_and_cancels_at_ctrl_c(db, cli_environment, tmp_path):
    with (
        lossy_proxy(db) as url,
        Terminal("query", LONG, "--url", url, env=cli_environment, cwd=tmp_path) as terminal,
    ):
        terminal.expect("computing pass 1 [")
        terminal.press("\x03")
        assert terminal.exit_status() == 130
        wait_until(lambda: not db.running())
