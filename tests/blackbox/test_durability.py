"""The real binary against kills, damage, a full disk, and folders that it must refuse."""

import http.client
import io
import os
import random
import subprocess
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import Server, refusal_to_serve, wait_until

CELLS = 40_000
MEBIBYTE = 2**20


def noise(mebibytes, seed=0):
    return np.random.default_rng(seed).random(int(mebibytes * MEBIBYTE) // 8)


def open_accounts(server):
    server.put("d", np.full(CELLS, 100), chain="block")
    server.put("s", shape=CELLS, dtype="int64", layout="sparse")
    server.put("n", 0)


@contextmanager
def transferring(server):
    """Moves amounts from a dense to a sparse tensor, and yields the counts acknowledged so far."""
    acknowledged, stop = [], threading.Event()

    def transfer(seed):
        choose = random.Random(seed)
        with suppress(OSError, http.client.HTTPException):
            while not stop.is_set():
                start = choose.randrange(CELLS)
                cells = f"{start}:{start + choose.choice([1, 50, 5000])}"
                program = f"d[{cells}] -= 1; s[{cells}] += 1; n += 1; n"
                acknowledged.append(server.query(program).json())

    with ThreadPoolExecutor(3) as clients:
        running = [clients.submit(transfer, random.random()) for _ in range(3)]
        try:
            yield acknowledged
        finally:
            stop.set()
    for client in running:
        client.result()


def check_accounts(server, at_least):
    assert_array_equal(server.get("d") + server.get("s"), np.full(CELLS, 100))
    count = server.get("n").item()
    assert count >= at_least
    assert server.info("d")["version"] == server.info("s")["version"] == count + 1
    return count


def refusal(data):
    return refusal_to_serve(data, status=1)


def flip_byte(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 0x10]))


@pytest.mark.parametrize("rounds", [3, pytest.param(40, marks=pytest.mark.full)])
def test_kill_during_transfers(serve, rounds):
    server = serve()
    open_accounts(server)
    for _ in range(rounds):
        with transferring(server) as acknowledged:
            wait_until(lambda: len(acknowledged) >= 5)
            time.sleep(random.random() * 0.3)
            server.kill()
        server.restart()
        assert check_accounts(server, max(acknowledged)) <= max(acknowledged) + 3
    for name in "dsn":
        assert server.request("GET", f"/v1/tensors/{name}/verify").json()["ok"]


def test_a_backup_is_consistent_while_writes_go_on(serve, tmp_path):
    server = serve()
    open_accounts(server)
    server.put("ballast", noise(24))
    with transferring(server) as acknowledged:
        wait_until(lambda: len(acknowledged) >= 10)
        before = max(acknowledged)
        download = server.connect()
        download.request("GET", "/v1/backup")
        response = download.getresponse()
        archive = response.read(100)
        server.request("DELETE", "/v1/tensors/ballast").ok()
        time.sleep(0.5)
        archive += response.read()
        download.close()

    restored = tmp_path / "restored"
    (restored / "data").mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", restored / "data"], input=archive, check=True)
    with Server(restored) as copy:
        check_accounts(copy, before)
        assert_array_equal(copy.get("ballast"), noise(24))
        assert copy.request("GET", "/v1/tensors/d/verify").json()["ok"]
        copy.put("new", [1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        assert members.getnames()[-1] == "FORMAT"


@pytest.mark.parametrize("damage", ["flip", "truncate"])
def test_a_damaged_block_names_its_tensor_and_spares_the_rest(serve, damage):
    server = serve()
    server.put("sound", noise(1))
    server.put("hurt", noise(1, seed=1))
    assert_array_equal(server.get("hurt"), noise(1, seed=1))
    (segment,) = (server.data / "segments").iterdir()
    if damage == "flip":
        flip_byte(segment, segment.stat().st_size - 1000)
    else:
        os.truncate(segment, segment.stat().st_size - 1000)

    server.request("GET", "/v1/tensors/hurt/verify").fails("corrupt_data", "'hurt'", segment.name)
    server.restart()
    server.query("hurt.sum()").fails("corrupt_data", "'hurt'")
    server.query("hurt += 1").fails("corrupt_data", "'hurt'")
    assert_array_equal(server.get("sound"), noise(1))
    server.put("hurt", [1])
    assert server.request("GET", "/v1/tensors/hurt/verify").json()["ok"]


def test_a_damaged_page_names_its_tensor_and_spares_the_rest(serve):
    server = serve()
    server.put("hurt", noise(1), layout="sparse")
    server.put("sound", [0, 1], layout="sparse")
    server.restart()
    server.stop()
    table = max((server.data / "catalog").glob("*.sst"), key=lambda path: path.stat().st_size)
    flip_byte(table, table.stat().st_size // 2)
    server.start()
    server.query("hurt.sum()").fails("corrupt_data", "'hurt'")
    server.request("GET", "/v1/tensors/hurt/verify").fails("corrupt_data", "'hurt'")
    assert server.get("sound").tolist() == [0, 1]


def test_a_second_server_is_refused(serve):
    server = serve()
    assert "in use by another server" in refusal(server.data)
    server.put("a", [1])


@pytest.mark.parametrize(
    ("pattern", "contents", "words"),
    [
        ("FORMAT", b"eindb format 3\n", "newer"),
        ("FORMAT", None, "no FORMAT file"),
        ("catalog/CURRENT", None, "missing or damaged"),
        ("catalog/MANIFEST-*", b"nonsense" * 100, "damaged"),
        ("catalog/*.log", None, "damaged"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_left_alone(serve, pattern, contents, words):
    server = serve()
    server.put("a", noise(1))
    server.kill()
    for path in list(server.data.glob(pattern)):
        path.unlink() if contents is None else path.write_bytes(contents)

    def files():
        return {path: path.read_bytes() for path in server.data.rglob("*") if path.is_file()}

    before = files()
    assert words in refusal(server.data)
    assert files() == before


def mounted(folder, mebibytes):
    """The body of a fixture that makes `folder` a disk of that size."""
    folder.mkdir(exist_ok=True)
    command = ["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m", "tmpfs", folder]
    if subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("mounting a tmpfs needs root")
    yield folder
    # A sanitizer's symbolizer outlives the server for a moment, with the log still open.
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def small_disk(tmp_path):
    yield from mounted(tmp_path / "disk", 24)


def take_free_space(disk):
    with (disk / "filler").open("ab", buffering=0) as filler, suppress(OSError):
        while True:
            filler.write(bytes(4096))


def fill(disk, server):
    """Fills the disk at one stroke, as the server sees it."""
    with server.frozen():
        take_free_space(disk)


def succeeds(server, name, values, **parameters):
    reply = server.request("PUT", f"/v1/tensors/{name}", values, **parameters)
    if reply.status >= 300:
        reply.fails("disk_full")
    return reply.status < 300


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_uploads_fill_the_disk_and_deleting_empties_it(small_disk, layout):
    with Server(small_disk) as server:
        assert not succeeds(server, "huge", noise(30), layout=layout)
        wait_until(lambda: succeeds(server, "t0", noise(1), layout=layout))
        count = 1
        while succeeds(server, f"t{count}", noise(1, count), layout=layout):
            count += 1
        assert len(server.names()) == count
        assert_array_equal(server.get("t0"), noise(1))

        for name in server.names():
            server.request("DELETE", f"/v1/tensors/{name}").ok()
        wait_until(lambda: succeeds(server, "again", noise(6), layout=layout))
        server.restart()
        assert_array_equal(server.get("again"), noise(6))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_another_program_fills_the_disk(small_disk, layout, restart):
    with Server(small_disk) as server:
        server.put("kept", noise(1))
        server.put("large", noise(6), layout=layout)
        fill(small_disk, server)
        if restart:
            server.restart()
        server.query("kept[0] = 0").fails("disk_full")
        assert_array_equal(server.get("kept"), noise(1))

        server.request("DELETE", "/v1/tensors/large").ok()
        wait_until(lambda: succeeds(server, "new", noise(1)))
        (small_disk / "filler").unlink()
        server.kill()
        server.restart()
        assert server.names() == ["kept", "new"]
        assert_array_equal(server.get("kept"), noise(1))
