"""An archive in a real S3 server, which verifies signatures, and which fails now and then."""

import itertools
import threading
import time

import pytest
from numpy.testing import assert_array_equal

from tests.archives import failure_of_restore, restored, state_of, wait_for_archive
from tests.harness import run_eindb, tensor_path, wait_until
from tests.samples import noise

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def s3_server():
    from tests.s3 import S3Server

    with S3Server() as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    """With a new bucket, whose listings have two objects to a page."""
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    s3_server.fault = None
    s3_server.new_bucket()
    return s3_server


def assert_restores(s3, place, server, folder):
    wait_for_archive(server)
    with restored(place, folder, env=s3.env) as copy:
        assert state_of(copy) == state_of(server)


def test_listings_of_several_pages_under_an_awkward_prefix(serve, s3, tmp_path):
    later_pages = []

    def watch(request, answer):
        later_pages.extend(request.args.getlist("continuation-token"))
        return answer()

    s3.fault = watch
    place = f"{s3.place}/a b+c&<ä>=%20/db/"
    server = serve("--archive", place, env={name: f"{v}\r\n" for name, v in s3.env.items()})
    for number in range(5):
        server.put("w", noise(0.3, number), chain="block")
        server.restart()
    assert_restores(s3, place, server, tmp_path / "copy")
    assert later_pages and "failed" not in server.log()
    assert all(key.startswith("a b+c&<ä>=%20/db/") for key in s3.keys_in_bucket())

    key = sorted(key for key in s3.keys_in_bucket() if "/points/" in key)[2]
    s3.client.put_object(Bucket=s3.bucket, Key=key, Body=b"")
    assert "3 is damaged" in failure_of_restore(place, tmp_path / "none", env=s3.env)
    s3.client.delete_object(Bucket=s3.bucket, Key=key)
    assert "3 is missing" in failure_of_restore(place, tmp_path / "none", env=s3.env)


def test_failed_slow_and_lost_replies(serve, s3, tmp_path):
    def sound(answer):
        return answer()

    def lost(answer):
        answer()
        return s3.error(500, "InternalError")

    def slow(answer):
        time.sleep(1.2)
        return answer()

    def cut_short(answer):
        reply = answer()
        reply.response = [reply.get_data()[:-1]]
        return reply

    faults = [lambda _: s3.error(503, "SlowDown"), lost, cut_short, slow]
    # Every write is troubled, and every third read.
    turns = {
        "PUT": itertools.cycle(faults),
        "GET": itertools.cycle([turn for fault in faults for turn in (fault, sound, sound)]),
    }
    s3.fault = lambda request, answer: next(turns[request.method])(answer)

    server = serve("--archive", s3.place, env=s3.env)
    server.put("large", noise(17))
    for number in range(3):
        server.put("w", [number], chain="block")
        wait_for_archive(server)
    assert_restores(s3, s3.place, server, tmp_path / "copy")
    assert server.metrics()["eindb_archive_copies_total"] <= 1


def test_an_outage_stalls_no_write_and_sends_no_part_twice(serve, s3, tmp_path):
    server = serve("--archive", s3.place, env=s3.env)
    archived = wait_for_archive(server)
    parts, is_over = [], threading.Event()

    def fail_after_one_part(request, answer):
        if parts and not is_over.is_set():
            return s3.error(503, "ServiceUnavailable", str(request.headers))
        if request.method == "PUT" and "/changes/" in request.path:
            parts.append(request.path)
        return answer()

    s3.fault = fail_after_one_part
    server.put("large", noise(40))
    wait_until(lambda: server.metrics()["eindb_archive_errors_total"] > 1)
    server.put("small", [1])
    metrics = server.metrics()
    assert (metrics["eindb_archive_healthy"], metrics["eindb_archived_commit"]) == (0, archived)
    assert metrics["eindb_archive_lag_seconds"] > 1

    is_over.set()
    assert_restores(s3, s3.place, server, tmp_path / "copy")
    assert len(parts) == 2
    assert server.log().count("503: ServiceUnavailable") == 1 and "caught up" in server.log()
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]:
        assert s3.env[name][:40] not in server.log()


def test_a_place_that_never_answers_does_not_keep_the_server_from_stopping(serve, s3):
    server = serve("--archive", s3.place, "--drain-timeout", 1, env=s3.env)
    wait_for_archive(server)
    has_stopped = threading.Event()
    s3.fault = lambda request, answer: has_stopped.wait(60) and s3.error(500, "InternalError")
    server.put("a", [1])
    try:
        server.stop()
    finally:
        has_stopped.set()
    assert "stops before the archive" in server.log()


def test_wrong_settings_are_named(serve, s3, tmp_path):
    for place, change, words in [
        (s3.place, {"AWS_SECRET_ACCESS_KEY": "hunter2"}, "SignatureDoesNotMatch"),
        (s3.place, {"AWS_SESSION_TOKEN": "hunter2"}, "InvalidToken"),
        ("s3://no-such-bucket", {}, "NoSuchBucket"),
    ]:
        server = serve("--archive", place, "--log-level", "debug", env=s3.env | change)
        server.put("a", [1])
        server.stop()
        for text in server.log(), failure_of_restore(place, tmp_path / "none", env=s3.env | change):
            assert words in text and "hunter2" not in text


def test_a_server_that_overwrites_objects_is_refused(s3, tmp_path):
    s3.fault = lambda request, answer: s3.error(200, "") if request.method == "PUT" else answer()
    result = run_eindb("serve", "--port", 0, "--data", tmp_path, "--archive", s3.place, env=s3.env)
    assert result.returncode == 1 and "If-None-Match" in result.stderr


def test_the_archive_restores_after_every_single_change_to_it(serve, s3, tmp_path):
    """So a crash at any point leaves it restorable, also amid copying and removing."""
    changes, in_turn = [], threading.Lock()

    def record(request, answer):
        with in_turn:
            reply = answer()
            if request.method != "GET" and reply.status_code < 300:
                changes.append((request.method, request.path.split("/", 2)[2], request.get_data()))
        return reply

    s3.fault = record
    server = serve("--archive", s3.place, "--archive-keep", 0, env=s3.env)
    wait_for_archive(server)
    server.put("kept", noise(17, 1))
    server.put("gone", noise(34, 2))
    wait_for_archive(server)
    server.request("DELETE", tensor_path("gone")).ok()
    wait_until(lambda: not any(key.startswith("changes/") for key in s3.keys_in_bucket()))
    server.put("last", [1])
    server.stop()
    assert {method for method, _, _ in changes} == {"PUT", "DELETE"}

    place, commits = tmp_path / "place", []
    names = [[], ["kept"], ["gone", "kept"], ["kept"], ["kept", "last"]]
    for number, (method, name, body) in enumerate(changes):
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(body) if method == "PUT" else (place / name).unlink()
        if not any(place.glob("points/*")):
            assert not commits and "no archive" in failure_of_restore(place, tmp_path / "none")
            continue
        with restored(place, tmp_path / str(number)) as copy:
            commits.append(copy.last_commit())
            assert copy.names() == names[commits[-1]]
            if commits[-1] > 0:
                assert_array_equal(copy.get("kept"), noise(17, 1))
    assert commits == sorted(commits) and commits[-1] == 4


def test_the_parts_of_an_upload_that_was_cut_off_are_removed(serve, s3, tmp_path):
    def refuse_points(request, answer):
        is_refused = request.method == "PUT" and "/points/" in request.path
        return s3.error(403, "AccessDenied") if is_refused else answer()

    server = serve("--archive", s3.place, "--archive-keep", "30s", env=s3.env)
    wait_for_archive(server)
    s3.fault = refuse_points
    server.put("large", noise(17))
    wait_until(lambda: "AccessDenied" in server.log())
    server.kill()
    (left_over,) = (key for key in s3.keys_in_bucket() if key.startswith("changes/"))

    s3.fault = None
    server.restart()
    wait_until(lambda: left_over not in s3.keys_in_bucket())
    assert_restores(s3, s3.place, server, tmp_path / "copy")
