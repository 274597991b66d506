"""A backup never passes damage on unasked."""

import io
import os
import subprocess
import tarfile
from urllib.parse import unquote

import pytest
from numpy.testing import assert_array_equal

from tests.blackbox.test_durability import flip_byte, noise
from tests.harness import BINARY, Server, clean_environment


def restored(archive, folder):
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        members.extractall(folder / "restored" / "data", filter="data")
    return Server(folder / "restored")


def largest(folder, pattern):
    return max(folder.glob(pattern), key=lambda path: path.stat().st_size)


def damaged(server, damage="flip"):
    """Leaves `sound` whole and `hurt` damaged, though its values are cached."""
    server.put("sound", noise(1))
    server.restart()
    server.put("hurt", noise(3, 1), layout="sparse" if damage == "page" else "dense", chain="block")
    if damage == "history":
        server.put("hurt", [1])
    server.restart()
    server.get("hurt")

    file = largest(server.data, "catalog/*.sst" if damage == "page" else "segments/*")
    if damage == "truncate":
        os.truncate(file, file.stat().st_size - 1)
    elif damage == "remove":
        file.unlink()
        server.restart()
    else:
        flip_byte(file, file.stat().st_size // 2)
    return server


@pytest.mark.parametrize("damage", ["flip", "truncate", "remove", "history", "page"])
def test_damage_fails_a_backup_unless_it_is_allowed(serve, tmp_path, damage):
    server = damaged(serve(), damage)
    error = server.request("GET", "/v1/backup").fails("corrupt_data", "'hurt'", "allow_damaged")
    assert "sound" not in error["message"]

    reply = server.request("GET", "/v1/backup", allow_damaged=True).ok()
    assert "'hurt'" in unquote(reply.headers["Eindb-Warning"])
    with restored(reply.body, tmp_path) as copy:
        assert_array_equal(copy.get("sound"), noise(1))
        copy.request("GET", "/v1/tensors/hurt/verify").fails("corrupt_data", "'hurt'")


@pytest.mark.parametrize("damage", ["flip", "page"])
def test_backups_resume_once_the_damaged_tensor_is_deleted(serve, tmp_path, damage):
    server = damaged(serve(), damage)
    server.request("DELETE", "/v1/tensors/hurt", force=True).ok()
    reply = server.request("GET", "/v1/backup").ok()
    assert "Eindb-Warning" not in reply.headers
    with restored(reply.body, tmp_path) as copy:
        assert copy.names() == ["sound"]
        assert_array_equal(copy.get("sound"), noise(1))


def test_damage_to_the_log_of_a_running_server_is_not_copied(serve, tmp_path):
    server = serve()
    for name in "abc":
        server.put(name, [1, 2, 3])
    log = largest(server.data, "catalog/*.log")
    flip_byte(log, log.stat().st_size // 2)
    with restored(server.request("GET", "/v1/backup").ok().body, tmp_path) as copy:
        assert copy.names() == ["a", "b", "c"]


def test_the_command_line_keeps_the_last_good_backup(serve, tmp_path):
    server = damaged(serve())
    file = tmp_path / "backup.tar"
    file.write_text("last night's")
    command = [BINARY, "backup", file, "--url", server.url]
    refused = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    assert refused.returncode == 1
    assert "'hurt'" in refused.stderr
    assert file.read_text() == "last night's"

    subprocess.run([*command, "--allow-damaged"], check=True, env=clean_environment())
    with restored(file.read_bytes(), tmp_path) as copy:
        assert_array_equal(copy.get("sound"), noise(1))
