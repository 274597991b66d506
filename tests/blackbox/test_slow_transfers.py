"""A transfer that lasts holds only the space that it needs."""

import io
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.blackbox.test_backups import restored
from tests.blackbox.test_durability import noise
from tests.harness import to_npy, wait_until

MEBIBYTE = 2**20


def stalled_reply(connection, method, path, body=None):
    connection.request(method, path, body)
    reply = connection.getresponse()
    assert reply.status == 200
    return reply


def test_a_backup_holds_nothing_that_is_written_after_it_began(serve, tmp_path):
    server = serve()
    server.put("a", noise(24))
    with closing(server.connect()) as connection:
        reply = stalled_reply(connection, "GET", "/v1/backup")
        for _ in range(6):
            server.put("a", noise(16, seed=1))
        wait_until(lambda: server.disk_bytes() < (24 + 16 + 8) * MEBIBYTE)
        archive = reply.read()
    wait_until(lambda: server.disk_bytes() < (16 + 8) * MEBIBYTE)
    with restored(archive, tmp_path) as copy:
        assert_array_equal(copy.get("a"), noise(24))


def test_an_upload_holds_only_its_own_blocks(serve):
    server = serve()
    body, part = to_npy(noise(12)), 2 * MEBIBYTE
    with closing(server.connect()) as connection:
        connection.putrequest("PUT", "/v1/tensors/slow")
        connection.putheader("Content-Length", len(body))
        connection.endheaders()
        for start in range(0, 5 * part, part):
            connection.send(body[start : start + part])
            server.put("a", noise(16, seed=1))
        wait_until(lambda: server.disk_bytes() < (10 + 16) * 4 / 3 * MEBIBYTE + 4 * MEBIBYTE)
        connection.send(body[5 * part :])
        assert connection.getresponse().status == 201
    server.kill()
    server.restart()
    assert_array_equal(server.get("slow"), noise(12))


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/v1/tensors/slow.npy", None),
        ("POST", "/v1/query?format=npy", "slow * 1"),
        ("GET", "/v1/export?prefix=s", None),
    ],
)
def test_a_download_holds_only_the_tensors_that_it_sends(serve, method, path, body):
    server = serve()
    server.put("slow", noise(24))
    server.put("other", noise(24, seed=1))
    with closing(server.connect()) as connection:
        reply = stalled_reply(connection, method, path, body)
        server.query('drop("slow"); drop("other")').ok()
        wait_until(lambda: server.disk_bytes() < 30 * MEBIBYTE)
        values = np.load(io.BytesIO(reply.read()))
    assert_array_equal(values["low"] if "export" in path else values, noise(24))


def test_a_snapshot_holds_only_its_commit(serve):
    server = serve()
    server.put("a", noise(16))
    commit = server.request("POST", "/v1/snapshots").json()["commit"]
    for _ in range(6):
        server.put("a", noise(16, seed=1))
    wait_until(lambda: server.disk_bytes() < (16 + 16 + 8) * MEBIBYTE)
    assert_array_equal(server.get("a", commit=commit), noise(16))
