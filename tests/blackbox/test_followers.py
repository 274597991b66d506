"""Followers, with real binaries on loopback."""

import http.client
import os
import random
import re
import shutil
import socket
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import eindb
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.examples import PRELUDE, code_blocks
from tests.harness import (
    BINARY,
    PATIENCE,
    ROOT,
    clean_environment,
    refusal_to_serve,
    tensor_path,
    wait_until,
)

SMALL = ("--block-size", "1KiB")
PARKED = "eindb_requests_parked"


class Link:
    """A relay to wherever the leader listens now, which can be cut, and can damage a byte."""

    def __init__(self, leader):
        self.leader = leader
        self.bytes_down = 0
        self.damage_at = None
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._relay, args=(near,), daemon=True).start()

    def _relay(self, near):
        address = ("127.0.0.1", self.leader.port)
        with suppress(OSError), near, socket.create_connection(address) as far:
            self._sockets += [near, far]
            threading.Thread(target=self._pump, args=(near, far, bytes), daemon=True).start()
            self._pump(far, near, self._pass_down)

    def _pass_down(self, data):
        data = bytearray(data)
        if self.damage_at is not None and self.damage_at < self.bytes_down + len(data):
            data[self.damage_at - self.bytes_down] ^= 1
            self.damage_at = None
        self.bytes_down += len(data)
        return data

    @staticmethod
    def _pump(source, sink, change):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(change(data))
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def leader(serve):
    return serve(*SMALL)


@pytest.fixture
def link(leader):
    with closing(Link(leader)) as relay:
        yield relay


def catch_up(follower, leader):
    follower.names(min_commit=leader.last_commit())


def contents(server):
    """The info, the values and the history of every tensor, and the tags."""
    found = {"": server.request("GET", "/v1/tags").json()}
    for name in server.names():
        server.request("GET", tensor_path(name, "/verify")).ok()
        values = server.evaluate(f"as_dense(load({name!r}))").tobytes()
        history = server.request("GET", tensor_path(name, "/history"), limit=1000).json()
        found[name] = (server.info(name), values, history)
    return found


def refusal_to_follow(folder, url, *flags):
    return refusal_to_serve(folder, "--follow", url, *flags)


def test_a_follower_serves_every_kind_of_read_and_refuses_writes(leader, serve):
    x = np.random.default_rng(0).random((40, 30))
    leader.put("x", x, chain="block")
    leader.put("s", np.eye(50), layout="sparse")
    leader.request("PUT", "/v1/tags/first").ok()
    follower = serve("--follow", leader.url)
    leader.query("x[3, 4] = 7\ns[0, 0] = 2").ok()

    commit = leader.last_commit()
    assert follower.evaluate("x[3, 4] + s.sum()", min_commit=commit) == 7 + 51
    assert_array_equal(follower.get("x", version=1), x)
    assert follower.evaluate("s.sum()", tag="first") == 50
    assert follower.request("GET", "/zarr/x/zarr.json", min_commit=commit).json()["shape"] == [
        40,
        30,
    ]
    assert contents(follower) == contents(leader)

    follower.request("PUT", tensor_path("y"), [1]).fails("forbidden", leader.url)
    follower.query("x[0, 0] = 1").fails("forbidden", leader.url)
    follower.request("DELETE", "/v1/tags/first").fails("forbidden", leader.url)
    assert follower.last_commit() == commit


def test_min_commit_waits_for_the_commit_or_times_out(leader, serve):
    follower = serve("--follow", leader.url)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(follower.evaluate, "x + y.sum()", {"y": np.ones(10**5)}, min_commit=2)
        leader.put("x", 1)
        catch_up(follower, leader)
        assert not waiting.done()
        leader.put("x", 5)
        assert waiting.result() == 5 + 10**5
    follower.query("x", min_commit=3, timeout=0.05).fails("timeout", "commit 3", "is at 2")


def test_the_clients_take_min_commit(leader, serve):
    follower = serve("--follow", leader.url)
    with eindb.connect(follower.url, timeout=0.1) as impatient:
        with pytest.raises(eindb.errors.QueryTimeoutError):
            impatient.query("0", min_commit=1)
        with pytest.raises(eindb.errors.QueryTimeoutError):
            impatient.load("x", min_commit=1)
    command = [BINARY, "query", "x + 1", "--url", follower.url, "--min-commit", "1"]
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE) as waiting:
        try:
            wait_until(lambda: waiting.poll() is not None or follower.metrics()[PARKED] == 1)
        finally:
            leader.put("x", 4)
        assert waiting.communicate()[0].strip() == b"5"


def test_a_follower_tells_its_watchers(leader, serve):
    follower = serve("--follow", leader.url)
    leader.put("a/x", 1)
    leader.put("b/x", 1)
    catch_up(follower, leader)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(follower.request, "GET", "/v1/changes", prefix="a/", since=2, wait=60)
        leader.put("b/x", 2)
        leader.put("a/x", 2)
        assert waiting.result().json() == {"commit": 4, "changed": ["a/x"], "deleted": []}


def test_a_snapshot_of_the_leader_is_readable_on_followers(leader, serve):
    leader.put("x", 1)
    snapshot = leader.request("POST", "/v1/snapshots").json()
    leader.put("x", 2)
    follower = serve("--follow", leader.url)
    assert follower.get("x", commit=1, min_commit=1) == 1
    leader.request("DELETE", f"/v1/snapshots/{snapshot['id']}").ok()
    wait_until(lambda: follower.request("GET", tensor_path("x"), commit=1).status == 410)


def write_something(leader, choose):
    name, other = choose.sample("abcd", 2)
    size, chain = choose.randrange(50, 900), choose.choice(["sync", "block"])
    programs = [
        f"save('{name}', Dense.random_uniform([{size}]))",
        f"save('{name}', as_sparse(Dense.random_uniform([{size}]) > 0.5) * 1.0)",
        f"{name}[{choose.randrange(50)}] = {size}",
        f"{name}[:{size // 2}] = 0",
        f"append('{name}', Dense.random_uniform([{size}]))",
        f"save('{name}', {other})",
        f"rename('{name}', '{other}')",
    ]
    requests = [
        ("PUT", tensor_path(name), np.arange(size) / 7, {"chain": chain}),
        ("DELETE", tensor_path(name), None, {"force": True}),
        ("DELETE", "/v1/history", None, {"prefix": name, "before": leader.last_commit()}),
        (choose.choice(["PUT", "DELETE"]), f"/v1/tags/{name}", None, {}),
        *(("POST", "/v1/query", program, {}) for program in programs),
    ]
    method, path, body, parameters = choose.choice(requests)
    assert leader.request(method, path, body, **parameters).status in (200, 201, 204, 400, 404, 409)
    leader.query(f"left -= {size}\nright += {size}").ok()


@pytest.mark.parametrize("rounds", [6, pytest.param(150, marks=pytest.mark.full)])
def test_a_follower_equals_its_leader_after_kills_and_cuts(leader, link, serve, rounds):
    choose = random.Random(rounds)
    leader.query("save('left', Dense.zeros([999]))\nsave('right', Dense.zeros([999]))").ok()
    follower = serve("--follow", link.url)
    for round in range(rounds):
        with ThreadPoolExecutor(1) as pool:
            load = pool.submit(lambda: [write_something(leader, choose) for _ in range(12)])
            for _ in range(random.Random(round).randrange(1, 12)):
                assert follower.evaluate("abs(left + right).max()", min_commit=1) == 0
            victim = [leader, follower, None][round % 3]
            victim.kill() if victim else link.cut()
            with suppress(*([OSError, http.client.HTTPException] if victim is leader else [])):
                load.result()
        if victim:
            victim.restart()
    catch_up(follower, leader)
    assert contents(follower) == contents(leader)
    assert len(follower.names()) > 2


def test_only_what_is_lacking_is_sent_and_damage_is_noticed(leader, link, serve):
    x = np.random.default_rng(0).integers(0, 2**63, 2**16)
    leader.restart("--block-size", "64KiB")
    leader.put("x", x)
    link.damage_at = x.nbytes // 2
    follower = serve("--follow", link.url)
    assert_array_equal(follower.get("x", min_commit=1), x)
    assert "does not match its checksum" in follower.log()

    follower.stop()
    leader.query("x[5] = 1\nsave('copy', x)").ok()
    leader.restart()
    before = link.bytes_down
    follower.start()
    assert follower.get("copy", min_commit=2)[5] == 1
    assert link.bytes_down - before < x.nbytes / 20


def test_both_ends_give_space_back_whatever_the_other_does(serve):
    leader = serve()
    follower = serve("--follow", leader.url)
    noise = np.random.default_rng(0).integers(0, 2**63, (8, 2**17))
    leader.put("x", noise[0])
    catch_up(follower, leader)
    with follower.frozen():
        for row in noise:
            leader.put("x", row)
        # The stopped follower may have been sent the start of one stream.
        wait_until(lambda: leader.metrics()["eindb_disk_segment_bytes"] <= 3 * noise[0].nbytes)
    leader.request("DELETE", tensor_path("x")).ok()
    catch_up(follower, leader)
    wait_until(lambda: follower.metrics()["eindb_disk_segment_bytes"] == 0)


def test_no_acknowledged_write_dies_with_the_leader(serve):
    leader = serve("--sync-followers", 1, "--sync-timeout", PATIENCE)
    follower = serve("--follow", leader.url)
    acknowledged = []

    def write(writer):
        with suppress(OSError, http.client.HTTPException):
            for number in range(writer, 10**6, 4):
                leader.put(f"t{number}", np.full(3000, number))
                acknowledged.append(number)

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(write, range(4))
        try:
            wait_until(lambda: len(acknowledged) >= 40)
        finally:
            follower.kill()
            leader.kill()
        list(writers)
    shutil.rmtree(leader.data)

    follower.restart(*SMALL)
    for number in acknowledged:
        assert_array_equal(follower.get(f"t{number}"), np.full(3000, number))
    follower.put("after", 1)


def test_a_write_that_too_few_followers_have_is_unknown(serve):
    leader = serve("--sync-followers", 2, "--sync-timeout", 0.3)
    follower = serve("--follow", leader.url)
    leader.request("PUT", tensor_path("x"), 1).fails("commit_unknown", "of the 2 followers")
    assert follower.get("x", min_commit=1) == 1
    follower.restart()
    txn = leader.begin()
    leader.put("x", 2, txn=txn)
    leader.request("POST", f"/v1/transactions/{txn}/commit").fails("commit_unknown")
    assert sum(name.startswith("eindb_follower_commit{") for name in leader.metrics()) == 1


def test_a_retry_waits_for_followers_and_writes_once_across_a_fail_over(serve):
    def add(server):
        return server.request("POST", "/v1/query", "x += 1", headers={"Idempotency-Key": "once"})

    leader = serve()
    leader.put("x", 0)
    leader.restart("--sync-followers", 1, "--sync-timeout", 0.1)
    add(leader).fails("commit_unknown")
    add(leader).fails("commit_unknown")
    follower = serve("--follow", leader.url)
    wait_until(lambda: add(leader).status < 300)
    follower.restart(*SMALL)
    assert add(follower).ok().headers["Eindb-Commit"] == "2"
    assert follower.get("x") == 1


def test_the_old_leader_is_refused_after_a_promotion(leader, serve):
    leader.put("x", 1)
    promoted = serve("--follow", leader.url)
    catch_up(promoted, leader)
    promoted.restart(*SMALL)
    promoted.put("x", 2)
    leader.put("x", 3)
    leader.stop()

    refusal = refusal_to_follow(leader.data, promoted.url)
    assert "diverged" in refusal and "follow from an empty folder" in refusal
    leader.start()
    assert leader.get("x") == 3


def test_a_backup_can_follow_unless_it_was_written_to(leader, serve, tmp_path):
    leader.put("x", np.arange(1000), chain="block")
    (tmp_path / "backup.tar").write_bytes(leader.request("GET", "/v1/backup").ok().body)
    leader.query("save('y', x)\nx[0] = 9").ok()
    copy = serve()

    def restore():
        copy.stop()
        shutil.rmtree(copy.data)
        copy.data.mkdir()
        with tarfile.open(tmp_path / "backup.tar") as backup:
            backup.extractall(copy.data)

    restore()
    copy.restart("--follow", leader.url)
    catch_up(copy, leader)
    assert contents(copy) == contents(leader)

    restore()
    copy.restart(*SMALL)
    copy.put("z", 1)
    copy.stop()
    assert "each has a commit 2 of its own" in refusal_to_follow(copy.data, leader.url)


def test_a_stranger_at_the_leaders_address_changes_nothing(leader, link, serve):
    leader.put("x", 1)
    follower = serve("--follow", link.url)
    catch_up(follower, leader)
    link.leader = stranger = serve()
    stranger.put("x", 2)
    stranger.put("x", 3)
    link.cut()
    wait_until(lambda: "another database" in follower.log())
    assert follower.get("x") == 1
    assert follower.metrics()["eindb_leader_connected"] == 0

    link.leader = leader
    link.cut()
    leader.put("x", 4)
    assert follower.get("x", min_commit=2) == 4


def test_a_server_does_not_follow_itself(leader, link, serve):
    follower = serve("--follow", link.url)
    wait_until(lambda: follower.metrics()["eindb_leader_connected"] == 1)
    link.leader = follower
    link.cut()
    wait_until(lambda: "own address" in follower.log())
    assert follower.metrics()["eindb_leader_connected"] == 0


def test_following_takes_a_token_of_the_servers_own(serve, tmp_path):
    leader = serve("--token", "writes", "--read-token", "reads", token="writes")
    leader.put("a/x", 1)
    grant = {"name": "some", "read": ["a/"]}
    named = leader.request("POST", "/v1/tokens", grant).json()["token"]
    file = tmp_path / "token"
    assert "--follow-token-file" in refusal_to_follow(tmp_path / "copy", leader.url)
    file.write_text(named)
    refusal = refusal_to_follow(tmp_path / "copy", leader.url, "--follow-token-file", file)
    assert "--read-token" in refusal and named not in refusal

    file.write_bytes(b"\xef\xbb\xbfreads\r\n")
    flags = ("--follow", leader.url + "/", "--follow-token-file", file, "--token", "own")
    follower = serve(*flags, token="own")
    catch_up(follower, leader)
    follower.token = named
    assert follower.get("a/x") == 1
    leader.request("DELETE", "/v1/tokens/some").ok()
    wait_until(lambda: follower.request("GET", tensor_path("a/x")).status == 401)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://me:secret@127.0.0.1", "http://"])
def test_a_bad_address_is_refused(url, tmp_path):
    refusal = refusal_to_follow(tmp_path / "data", url)
    assert "--follow" in refusal and "secret" not in refusal


def test_the_route_refuses_bad_arguments(db):
    for arguments in ({"since": "7"}, {"bookmark": "0.0.0.0.0.f"}, {"follower": 'a"b'}):
        db.request("GET", "/v1/stream", **arguments).fails("bad_request")


def test_both_ends_report_their_lag(leader, link, serve):
    def seen_by_leader(name):
        return [v for key, v in leader.metrics().items() if key.startswith(f"eindb_{name}{{")]

    follower = serve("--follow", link.url)
    leader.put("x", 1)
    wait_until(lambda: seen_by_leader("follower_commit") == [1])
    assert seen_by_leader("follower_lag_commits") == [0]
    names = ["leader_connected", "leader_commit", "lag_commits", "lag_seconds"]
    assert [follower.metrics()[f"eindb_{name}"] for name in names] == [1, 1, 0, 0]
    assert "/v1/stream 200" not in leader.log()

    follower.stop()
    leader.put("x", 2)
    leader.put("x", 3)
    assert seen_by_leader("follower_lag_commits") == [2]
    leader.stop()
    follower.start()
    assert follower.get("x") == 1
    assert follower.metrics()["eindb_leader_connected"] == 0
    assert follower.metrics()["eindb_lag_seconds"] > 0


def test_the_lag_grows_while_the_leader_is_silent(leader, serve):
    follower = serve("--follow", leader.url)
    wait_until(lambda: follower.metrics()["eindb_leader_connected"] == 1)
    seen = {}

    def has_lag():
        seen.update(follower.metrics())
        return seen["eindb_lag_seconds"] > 0

    with leader.frozen():
        wait_until(has_lag)
    # The request that hangs has not been given up yet.
    assert seen["eindb_leader_connected"] == 1


def test_the_fail_over_in_the_docs(tmp_path):
    script = "".join(code_blocks(ROOT / "docs/followers.md", "sh"))
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = {"8702": a.getsockname()[1], "8703": b.getsockname()[1]}
    script = re.sub("870[23]", lambda port: str(ports[port[0]]), script)
    (tmp_path / "eindb").symlink_to(BINARY)
    prelude = PRELUDE + "unset -f eindb\ntrap 'kill $(jobs -p) || true' EXIT\n"
    environment = clean_environment() | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run = subprocess.run(
        ["bash", "-c", prelude + script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert run.returncode == 0, run.stderr
    shown = re.findall(r"^# (.*)$", script, re.MULTILINE)
    printed = [line for line in run.stdout.splitlines() if not line.startswith("listening on")]
    assert shown and printed == shown
