"""Fixtures for the clients. `db` is the harness's own view of the same server, as a witness."""

import shutil
import subprocess
import threading
from types import SimpleNamespace

import eindb
import pytest

from tests.harness import BINARY, PATIENCE, clean_environment

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-proxy-server",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on the PATH"
    expect.set_options(timeout=PATIENCE * 100)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture
def client(db):
    with eindb.connect(db.url) as database:
        yield database


@pytest.fixture
def cli_environment(db, tmp_path):
    own = {"EINDB_URL": db.url, "HOME": str(tmp_path), "LC_ALL": "C.UTF-8", "TERM": "xterm"}
    return clean_environment() | own


@pytest.fixture
def cli(cli_environment, tmp_path):
    """Runs the binary in `tmp_path` and checks its exit status. `out` and `err` are its text."""

    def run(*words, stdin=b"", status=0, env=None):
        result = subprocess.run(
            [BINARY, *map(str, words)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=tmp_path,
            env=cli_environment | (env or {}),
            timeout=PATIENCE,
        )
        result.out, result.err = result.stdout.decode(errors="replace"), result.stderr.decode()
        assert result.returncode == status, result.err
        return result

    return run


@pytest.fixture
def downloads(monkeypatch):
    """The sizes of the arrays of rank 1 or more that the Python client fetches from now on."""
    sizes = []
    real_read = eindb._arrays.read_npy

    def spy(*arguments):
        array = real_read(*arguments)
        if array.ndim > 0:
            sizes.append(array.size)
        return array

    monkeypatch.setattr(eindb._arrays, "read_npy", spy)
    return sizes


@pytest.fixture
def traffic(monkeypatch):
    """The bytes of the bodies that the Python client sends and receives from now on."""
    counts = SimpleNamespace(sent=0, received=0, requests=[])
    real_advance, real_send = eindb._progress.Progress.advance, eindb._http.Transport._send
    sending = []

    def is_renewal():
        """Daemons keep contexts and snapshots alive, at moments of their own."""
        return threading.current_thread().daemon

    def advance(progress, count):
        if is_renewal():
            return real_advance(progress, count)
        if sending:
            counts.sent += count
            counts.requests[-1] += count
        else:
            counts.received += count
        real_advance(progress, count)

    def send(*arguments):
        if is_renewal():
            return real_send(*arguments)
        counts.requests.append(0)
        sending.append(True)
        try:
            return real_send(*arguments)
        finally:
            sending.pop()

    monkeypatch.setattr(eindb._progress.Progress, "advance", advance)
    monkeypatch.setattr(eindb._http.Transport, "_send", send)
    return counts
