"""`eindb.open` starts a private server, which lives exactly as long as it should."""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import eindb
import pytest

from tests.examples import code_blocks
from tests.harness import BINARY, PATIENCE, ROOT, Client, wait_until


@pytest.fixture(autouse=True)
def program_on_the_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(BINARY.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients/python/src"))
    monkeypatch.chdir(tmp_path)


def python(*words):
    return subprocess.check_output([sys.executable, *words], text=True, timeout=PATIENCE)


def can_open(folder):
    with suppress(eindb.errors.BusyError), eindb.open(folder):
        return True
    return False


def test_the_data_outlasts_the_server():
    with eindb.open("new/-da ta") as db:
        db["a/b"] = [1, 2, 3]
        assert eindb.arange(3).numpy().tolist() == [0, 1, 2]
    with pytest.raises(eindb.errors.UnreachableError):
        db.names()
    db.close()
    with eindb.open("new/-da ta") as again:
        assert again["a/b"].numpy().tolist() == [1, 2, 3]
        assert again.token != db.token


def test_only_its_token_gets_in_whatever_the_environment_says(monkeypatch):
    for name, value in {"TOKEN": "other", "READ_ONLY": "true", "TLS_CERT": "none.pem"}.items():
        monkeypatch.setenv(f"EINDB_{name}", value)
    with eindb.open("data", memory=64 << 20) as db:
        assert db.url.startswith("http://127.0.0.1:") and db.token not in repr(db)
        Client(db.url, "other").request("GET", "/v1/tensors").fails("unauthorized")
        Client(db.url, db.token).put("x", [1])
        assert Client(db.url, db.token).metrics()["eindb_memory_budget_bytes"] == 64 << 20


def test_a_failure_to_start_names_its_cause(tmp_path, monkeypatch):
    with eindb.open("data") as db:
        with pytest.raises(eindb.errors.BusyError, match=f"{tmp_path}/data is in use"):
            eindb.open(tmp_path / "data")
        assert db.names() == []
    with pytest.raises(ValueError, match="lots is not a size"):
        eindb.open("data", memory="lots")
    with pytest.raises(ValueError, match="empty"):
        eindb.open("")
    (tmp_path / "file").touch()
    with pytest.raises(eindb.Error, match=f"did not start.*{tmp_path}/file"):
        eindb.open("file")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="wheel"):
        eindb.open("data")


def test_it_outlives_its_thread_and_its_copies():
    with ThreadPoolExecutor(1) as thread:
        db = thread.submit(eindb.open, "data").result()
    with db:
        with pickle.loads(pickle.dumps(db)) as copy:
            copy["x"] = [1]
        assert db.names() == ["x"]


def test_it_outlives_ctrl_c_and_a_forked_child_and_ends_with_the_script():
    script = """
import eindb, os, signal, sys, time
os.setpgrp()
db = eindb.open("data")
try:
    os.killpg(0, signal.SIGINT)
    time.sleep(60)
except KeyboardInterrupt:
    pass
if os.fork() == 0:
    db.close()
    sys.exit()
os.wait()
print(db.query("6 * 7"))
"""
    assert python("-c", script) == "42\n"
    assert can_open("data")


def test_it_ends_when_its_process_is_killed():
    script = "import eindb, os; eindb.open('data')['x'] = [1]; os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    wait_until(lambda: can_open("data"))
    with eindb.open("data") as db:
        assert db.names() == ["x"]


def test_the_manuals_script_and_fixture(tmp_path):
    script, fixture = code_blocks(ROOT / "docs/installing.md", "python")
    python("-c", script)
    (tmp_path / "test_own.py").write_text(fixture)
    assert "1 passed" in python("-m", "pytest", "--basetemp", "temporary", "test_own.py")
