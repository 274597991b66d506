"""The commands tag, log, revert, prune and watch."""

import json
import signal
import subprocess

import numpy as np

from tests.harness import BINARY, PATIENCE, wait_until
from tests.waiting import parked_count


def test_a_checkpoint_is_tagged_replaced_and_rolled_back(cli, db, tmp_path):
    np.savez(tmp_path / "one.npz", w=[1], lora=[2])
    np.savez(tmp_path / "two.npz", w=[3], head=[4])
    cli("import", "one.npz", "--prefix", "rolled/", "--chain", "block", "-m", "base")
    first = db.info("rolled/w")["commit"]
    made = cli("tag", "v1", "rolled/", "--commit", first, "-m", "\x1b[2Jfirst").out
    assert made == f"v1: rolled/ at commit {first}\n"
    replaced = cli("import", "two.npz", "--prefix", "rolled/", "--replace", "-m", "next").out
    assert replaced.splitlines()[-1] == "rolled/lora: deleted"

    heading, newest, oldest = cli("log", "rolled/").out.splitlines()
    assert heading.split() == ["COMMIT", "TIME", "AUTHOR", "TAGS", "TENSORS", "MESSAGE"]
    assert (
        newest.endswith("rolled/head, rolled/w; deleted rolled/lora  next") and "v1" not in newest
    )
    assert oldest.split()[2:] == ["-", "v1", "rolled/lora,", "rolled/w", "base"]
    commits = db.request("GET", "/v1/log", prefix="rolled").json()["commits"]
    assert json.loads(cli("log", "--prefix", "rolled", "--format", "json").out) == commits
    assert len(cli("log", "-n", 1).out.splitlines()) == 2

    listing = cli("tag").out
    assert listing.splitlines()[1].split()[:3] == ["v1", "rolled/", str(first)]
    assert "\x1b" not in listing
    tags = db.request("GET", "/v1/tags").json()["tags"]
    assert json.loads(cli("tag", "--format", "json").out) == tags

    cli("prune", "rolled/", "--before", 10**9)
    assert cli("get", "rolled/lora", "--tag", "v1").out == "[2]\n"
    assert cli("query", "db['rolled/w'] * 5", "--tag", "v1").out == "[5]\n"
    cli("export", "old.npz", "--prefix", "rolled/", "--tag", "v1")
    assert sorted(np.load(tmp_path / "old.npz")) == ["lora", "w"]

    assert "rolled/head: deleted" in cli("revert", "--tag", "v1", "--replace").out
    assert db.names() == ["rolled/lora", "rolled/w"] and db.get("rolled/w").tolist() == [1]
    cli("tag", "-d", "v1")
    assert cli("tag").out == ""


def test_mistakes_are_named(cli, db):
    db.put("m/w", [1])
    cli("tag", "v1")
    assert "exists" in cli("tag", "v1", status=1).err
    assert "cannot name a tag" in cli("tag", "", status=1).err
    assert "give the tag a name" in cli("tag", "-d", status=1).err
    assert "give the tag a name" in cli("tag", "-m", "note", status=1).err
    assert "no tag named 'v2'" in cli("revert", "--tag", "v2", status=1).err
    assert "which prefix" in cli("revert", "--commit", 1, status=1).err
    assert "required" in cli("prune", "--before", 1, status=2).err
    assert "no tensor named 'm'" in cli("log", "m", status=1).err
    assert "no commit" in cli("watch", "--since", 10**9, status=1).err


def test_watch_catches_up_from_a_commit(cli, db):
    since = db.put("m/old", [1])["commit"]
    db.query("rename('m/old', 'm/new')").ok()
    now = since + 1
    lines = cli("watch", "m/", "--since", since, "-n", 1).out
    assert lines == f"{now}  changed  m/new\n{now}  deleted  m/old\n"
    reply = json.loads(cli("watch", "m/", "--since", since, "-n", 1, "--format", "json").out)
    assert reply == {"commit": now, "changed": ["m/new"], "deleted": ["m/old"]}


def test_watch_goes_on_across_a_restart_until_it_is_interrupted(serve, cli_environment):
    server = serve()
    command = [BINARY, "watch", "m/", "--url", server.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=cli_environment) as watch:
        try:
            wait_until(lambda: parked_count(server) == 1)
            server.put("m/a", [1])
            assert watch.stdout.readline() == "1  changed  m/a\n"
            server.kill()
            server.start(server.port)
            server.put("m/b", [1])
            assert watch.stdout.readline() == "2  changed  m/b\n"
            wait_until(lambda: parked_count(server) == 1)
            watch.send_signal(signal.SIGINT)
            assert watch.wait(PATIENCE) == 130
        finally:
            watch.kill()
