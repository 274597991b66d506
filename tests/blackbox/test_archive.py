"""An archive in a folder restores exactly what was committed, or says what it lacks."""

import itertools
import os
import random
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta
from http.client import HTTPException
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.archives import failure_of_restore, objects_in, restored, state_of, wait_for_archive
from tests.blackbox.test_durability import flip_byte
from tests.examples import check_shell_examples
from tests.harness import (
    BINARY,
    ROOT,
    Server,
    clean_environment,
    refusal_to_serve,
    run_eindb,
    tensor_path,
    wait_until,
)
from tests.samples import noise


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """An archive with a point for each of `states`, and parts of both kinds."""
    folder = tmp_path_factory.mktemp("past")
    states = {}

    def end_run():
        states[server.last_commit()] = state_of(server)
        server.restart("--archive", folder / "place")

    with Server(folder / "server") as server:
        server.put("w", noise(0.5), chain="block", message="first")
        server.put("gone", [1, 2])
        end_run()
        wait_for_archive(server)
        server.query("w[7] = 1; save('s', Sparse.eye(5))").ok()
        server.request("DELETE", tensor_path("gone")).ok()
        end_run()
        server.put("large", noise(17, 1))
        end_run()
        server.request("DELETE", tensor_path("large")).ok()
        server.put("words", np.array(["ä", "bc"]))
        end_run()
    return SimpleNamespace(place=folder / "place", states=states, commits=list(states))


@pytest.fixture
def place(past, tmp_path):
    """A copy of that archive."""
    return shutil.copytree(past.place, tmp_path / "place")


def serve_folder(serve, folder, *flags):
    server = serve()
    server.stop()
    server.data = folder
    server.restart(*flags)
    return server


def test_the_page_runs_as_written(serve, tmp_path):
    server = serve("--archive", tmp_path / "safe/archive")
    check_shell_examples(ROOT / "docs/archive.md", server, tmp_path)
    for folder, expected in [("restored", [10, 2, 3]), ("earlier", [1, 2, 3])]:
        assert serve_folder(serve, tmp_path / folder).get("w").tolist() == expected


def test_every_point_restores_with_its_history(past, tmp_path):
    for commit, state in past.states.items():
        with restored(past.place, tmp_path / str(commit), "--commit", commit) as copy:
            assert (copy.last_commit(), state_of(copy)) == (commit, state)


def test_a_restore_takes_the_latest_point_that_is_not_too_late(past, tmp_path):
    first, _, third, last = past.commits
    moment = datetime.fromisoformat(past.states[third]["large"][1][0]["time"])
    just_before = (moment - timedelta(microseconds=1)).isoformat()
    for number, (flags, expected) in enumerate(
        [
            ([], last),
            (["--commit", last + 100], last),
            (["--at", moment.isoformat()], third),
            (["--at", just_before], third - 1),
        ]
    ):
        with restored(past.place, tmp_path / str(number), *flags) as copy:
            assert copy.last_commit() == expected

    for flags in [["--commit", first - 1], ["--at", "2001-01-01T00:00:00Z"]]:
        message = failure_of_restore(past.place, tmp_path / "none", *flags)
        assert f"starts at commit {first} " in message
    for flag, text in itertools.product(["--at", "--commit"], ["yesterday", "", "-1"]):
        assert f"'{text}' is not a" in failure_of_restore(past.place, tmp_path / "none", flag, text)
    assert "no archive" in failure_of_restore(tmp_path / "nowhere", tmp_path / "none")


def harm(path, how):
    size = path.stat().st_size
    if how == "remove":
        path.unlink()
    elif how == "swap":
        shutil.copy(min(path.parent.iterdir()), path)
    elif how in ("cut", "empty"):
        os.truncate(path, size - 1 if how == "cut" else 0)
    else:
        flip_byte(path, 20 if how == "flip early" else size - 20)


@pytest.mark.parametrize(
    ("pattern", "how"),
    [
        *itertools.product(["copies/*", "changes/*"], ["remove", "flip early", "cut"]),
        *itertools.product(["points/*1", "points/*2"], ["remove", "flip early", "flip late"]),
        ("points/*2", "swap"),
        ("points/*3", "empty"),
    ],
)
def test_a_restore_names_a_missing_or_damaged_object(past, place, tmp_path, pattern, how):
    path = min(place.glob(pattern))
    harm(path, how)
    message = failure_of_restore(place, tmp_path / "new", "--commit", past.commits[2])
    assert f"{path.relative_to(place)} is {'missing' if how == 'remove' else 'damaged'}" in message


def test_a_damaged_last_point_is_not_passed_over(past, place, tmp_path):
    path = max(place.glob("points/*"))
    harm(path, "flip early")
    message = failure_of_restore(place, tmp_path / "new")
    assert f"{path.name} is damaged; --commit " in message
    commit = int(message.split("--commit ")[1].split()[0])
    with restored(place, tmp_path / "before", "--commit", commit) as copy:
        assert copy.last_commit() == commit >= past.commits[2]


def test_a_restore_writes_only_into_an_empty_folder(past, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for target in [tmp_path, tmp_path / "notes", past.place]:
        before = sorted(target.rglob("*"))
        assert run_eindb("restore", past.place, "--data", target).returncode == 1
        assert sorted(target.rglob("*")) == before
    assert (tmp_path / "notes").read_text() == "mine"

    (tmp_path / "disk/data/lost+found").mkdir(parents=True)
    with restored(past.place, tmp_path / "disk") as copy:
        assert state_of(copy) == past.states[past.commits[-1]]


def test_a_restore_that_is_cut_off_leaves_a_folder_that_no_server_opens(past, place, tmp_path):
    # Opening a pipe waits for ever.
    part = min(place.glob("changes/*"))
    part.unlink()
    os.mkfifo(part)
    data = tmp_path / "data"
    command = [BINARY, "restore", place, "--data", data, "--commit", str(past.commits[2])]
    with subprocess.Popen(command, env=clean_environment()) as restore:
        try:
            wait_until(lambda: any(data.rglob("*.seg")))
        finally:
            restore.kill()
    assert "has not finished" in refusal_to_serve(data)


def test_only_what_is_new_is_sent(serve, tmp_path):
    server = serve("--archive", tmp_path / "place")
    server.put("a", noise(8))
    wait_for_archive(server)
    before = objects_in(tmp_path / "place")
    server.restart()
    server.restart()
    assert objects_in(tmp_path / "place") == before

    server.query("a[12345] = 1; save('b', a)").ok()
    wait_for_archive(server)
    new = objects_in(tmp_path / "place").items() - before.items()
    assert len(new) == 1 and 0 < new.pop()[1] < 2**20


def test_a_restored_copy_goes_on_with_the_archive_unless_it_went_back(past, place, tmp_path):
    restored(place, tmp_path / "early", "--commit", past.commits[0]).stop()
    message = refusal_to_serve(tmp_path / "early/data", "--archive", place)
    assert f"ends at commit {past.commits[-1]} " in message and "new place" in message

    with restored(place, tmp_path / "late") as copy:
        copy.restart("--archive", place)
        copy.put("more", [1])
        state = state_of(copy)
    with restored(place, tmp_path / "again") as copy:
        assert state_of(copy) == state


def test_a_folder_of_format_1_is_archived_before_and_after_its_first_write(tmp_path):
    shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "old/data")
    place, versions = tmp_path / "place", {}
    with Server(tmp_path / "old", "--archive", place) as server:
        for write in ["1", "w = load('dense/block'); w[0, 0] = 5; save('dense/block', w)"]:
            server.query(write).ok()
            server.restart()
            history = server.request("GET", tensor_path("dense/block", "/history")).json()
            versions[server.last_commit()] = history, server.get("dense/block"), server.names()
    assert len(versions) == 2
    for commit, (history, values, names) in versions.items():
        with restored(place, tmp_path / str(commit), "--commit", commit) as copy:
            assert copy.request("GET", tensor_path("dense/block", "/history")).json() == history
            assert_array_equal(copy.get("dense/block"), values)
            assert copy.names() == names


def test_another_database_cannot_use_the_place(serve, place):
    before = objects_in(place)
    other = serve()
    assert "another database" in refusal_to_serve(place.parent / "empty", "--archive", place)
    other.put("a", [1])
    other.stop()
    assert "another database" in refusal_to_serve(other.data, "--archive", place)
    assert objects_in(place) == before


@pytest.mark.parametrize("are_related", [False, True])
def test_of_two_servers_the_first_to_write_keeps_the_place(serve, place, tmp_path, are_related):
    if are_related:
        for name in "ab":
            restored(place, tmp_path / name).stop()
    else:
        shutil.rmtree(place)
    first, second = (serve_folder(serve, tmp_path / n / "data", "--archive", place) for n in "ab")
    for server in first, second:
        wait_for_archive(server)

    first.put("mine", [1])
    wait_for_archive(first)
    for _ in range(3):
        second.put("mine", [2])
    wait_until(lambda: "archiving failed" in second.log())
    assert second.metrics()["eindb_archive_healthy"] == 0
    assert second.metrics()["eindb_archived_commit"] < second.last_commit()
    first.put("more", [3])
    state = state_of(first)
    second.stop()
    first.stop()
    with restored(place, tmp_path / "copy") as copy:
        assert state_of(copy) == state


def test_a_promoted_follower_goes_on_with_the_archive_unless_it_was_behind(serve, tmp_path):
    place = tmp_path / "place"
    leader = serve("--archive", place)
    current, behind = serve("--follow", leader.url), serve("--follow", leader.url)
    leader.put("w", noise(0.5), chain="block")
    behind.get("w", min_commit=1)
    behind.stop()
    leader.query("w[0] = 1").ok()
    current.get("w", min_commit=2)
    leader.stop()
    assert "ends at commit 2 " in refusal_to_serve(behind.data, "--archive", place)

    current.restart("--archive", place)
    current.query("w[1] = 2").ok()
    state = state_of(current)
    current.stop()
    assert "ends at commit 3 " in refusal_to_serve(leader.data, "--archive", place)
    with restored(place, tmp_path / "copy") as copy:
        assert state_of(copy) == state


def test_a_follower_can_keep_the_archive_with_what_tags_hold(serve, tmp_path):
    leader = serve()
    leader.put("a", noise(0.5, 1))
    leader.request("PUT", "/v1/tags/first").ok()
    follower = serve("--follow", leader.url, "--archive", tmp_path / "place")
    leader.put("a", noise(0.5, 2))
    follower.get("a", min_commit=leader.last_commit())
    follower.stop()
    with restored(tmp_path / "place", tmp_path / "copy") as copy:
        assert state_of(copy) == state_of(leader)
        assert_array_equal(copy.get("a", tag="first"), noise(0.5, 1))


def test_writes_go_on_while_the_place_is_unusable(serve, tmp_path):
    (tmp_path / "mount").write_text("not a folder")
    server = serve("--archive", tmp_path / "mount/place")
    server.put("a", [1, 2])
    metrics = server.metrics()
    assert (metrics["eindb_archive_healthy"], metrics["eindb_archived_commit"]) == (0, 0)
    assert metrics["eindb_archive_errors_total"] > 0 and metrics["eindb_archive_lag_seconds"] > 0
    assert "archiving failed" in server.log() and "mount/place" in server.log()

    (tmp_path / "mount").unlink()
    wait_for_archive(server)
    assert server.metrics()["eindb_archive_lag_seconds"] == 0
    with restored(tmp_path / "mount/place", tmp_path / "copy") as copy:
        assert copy.get("a").tolist() == [1, 2]


@pytest.mark.parametrize(
    "lost",
    [
        "copies/*",
        *(pytest.param(lost, marks=pytest.mark.full) for lost in ["*/*", "points/*1", "points/*2"]),
    ],
)
def test_an_archive_that_lost_objects_gets_a_new_copy(serve, tmp_path, lost):
    place = tmp_path / "place"
    server = serve()
    server.put("a", noise(0.1))
    server.restart("--archive", place, "--archive-keep", "20s")
    wait_for_archive(server)
    server.put("b", [1])
    wait_for_archive(server)
    for path in list(place.glob(lost)):
        path.unlink()

    wait_until(lambda: server.metrics()["eindb_archive_copies_total"] == 2)
    assert "has lost" in server.log()
    with restored(place, tmp_path / "copy") as copy:
        assert state_of(copy) == state_of(server)


def test_deleted_data_leaves_the_archive_once_it_is_past_keeping(serve, tmp_path):
    place = tmp_path / "place"
    server = serve("--archive", place, "--archive-keep", "1h")
    server.put("kept", noise(0.5))
    server.put("large", noise(40, 1))
    before = wait_for_archive(server)
    server.request("DELETE", tensor_path("large")).ok()
    wait_until(lambda: server.metrics()["eindb_archive_copies_total"] == 2)

    (place / "points/notes.txt").write_text("not eindb's")
    server.restart()
    wait_for_archive(server)
    with restored(place, tmp_path / "old", "--commit", before) as copy:
        assert_array_equal(copy.get("large"), noise(40, 1))

    server.restart("--archive", place, "--archive-keep", "0")
    wait_until(lambda: not os.listdir(place / "changes"))
    server.stop()
    assert sum(objects_in(place).values()) < 2**20 and (place / "points/notes.txt").exists()
    message = failure_of_restore(place, tmp_path / "none", "--commit", before)
    assert f"starts at commit {before + 1} " in message
    with restored(place, tmp_path / "new") as copy:
        assert copy.names() == ["kept"]
        assert_array_equal(copy.get("kept"), noise(0.5))


def test_flags_that_would_not_keep_the_data_safe_are_refused(tmp_path):
    data, place = tmp_path / "data", tmp_path / "place"
    for flags, words in [
        (["--archive", ""], "empty"),
        (["--archive", data / "archive"], "outside the data folder"),
        (["--archive", "s3:/bucket"], "s3://bucket/prefix"),
        (["--archive", "ftp://me:hunter2@127.0.0.1/x"], "s3://bucket/prefix"),
        (["--archive", "s3://me:hunter2@bucket/x"], "AWS_SECRET_ACCESS_KEY"),
        (["--archive", "s3://bucket/x"], "needs AWS_SECRET_ACCESS_KEY"),
        (["--archive", place, "--archive-keep", "1M"], "such as"),
        (["--archive", place, "--archive-keep", "-1d"], "such as"),
    ]:
        env = {
            "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "",
        }
        message = refusal_to_serve(data, *flags, env=env)
        assert words in message and "hunter2" not in message
    assert "not an archive" in refusal_to_serve(tmp_path / "other", "--archive", data)


@pytest.mark.full
def test_a_server_that_is_killed_leaves_a_whole_commit(serve, tmp_path):
    place = tmp_path / "place"
    server = serve("--archive", place, "--archive-keep", "1s")
    server.query("save('count', array(0)); save('a', zeros(10**6)); save('log', zeros(1))").ok()
    archived = wait_for_archive(server)

    def write():
        step = "count += 1; save('a', random([10**6])); a[0] = count; append('log', a[:1])"
        with suppress(OSError, HTTPException):
            while server.query(step).status < 300:
                time.sleep(0.05)

    chance = random.Random(0)
    for number in range(8):
        writer = threading.Thread(target=write)
        writer.start()
        time.sleep(chance.uniform(1, 4))
        archived = max(archived, server.metrics()["eindb_archived_commit"])
        assert writer.is_alive()
        server.kill()
        writer.join()
        with restored(place, tmp_path / str(number)) as copy:
            count = copy.get("count")
            assert count + 1 == copy.last_commit() >= archived and copy.get("a")[0] == count
            assert_array_equal(copy.get("log"), np.arange(count + 1))
        server.restart()
    assert archived > 1
