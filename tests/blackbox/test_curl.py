"""What people type into the real curl simply works."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.first_minute import check_first_minute
from tests.harness import to_npy
from tests.wire import curl, run_curl


def test_the_first_minute(db, tmp_path):
    check_first_minute(db, tmp_path)


def test_an_upload_to_the_folder_takes_the_name_of_the_file(db, tmp_path):
    np.save(tmp_path / "w.npy", np.arange(3))
    assert curl(db, "/v1/tensors/", "-T", tmp_path / "w.npy").json()["name"] == "w"


def test_a_pipe_arrives_in_chunks(db):
    x = np.arange(200_000.0)
    curl(db, "/v1/tensors/x", "-T", "-", stdin=to_npy(x)).ok(201)
    assert_array_equal(db.get("x"), x)


def test_expect_is_answered(db, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(200_000))
    result = run_curl(db, "/v1/tensors/x", "-v", "-T", tmp_path / "x.npy")
    assert b"< HTTP/1.1 100 Continue" in result.stderr


def test_a_refused_upload_is_never_sent(db, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(200_000))
    arguments = ["-X", "PATCH", "-T", tmp_path / "x.npy", "--expect100-timeout", "100"]
    result = run_curl(db, "/v1/tensors/x", *arguments, "-w", "%{http_code} %{size_upload}")
    assert result.stdout.endswith(b"404 0")


def test_query_append_and_import_take_a_file_by_put(db, tmp_path):
    (tmp_path / "p.py").write_text("# the total\nx = arange(4)\nx.sum()\n")
    assert curl(db, "/v1/query", "-T", tmp_path / "p.py").json() == 6

    np.save(tmp_path / "rows.npy", np.ones((2, 3)))
    assert curl(db, "/v1/tensors/t/append", "-T", tmp_path / "rows.npy").json()["start"] == 0

    np.savez(tmp_path / "many.npz", u=np.ones(2))
    curl(db, "/v1/import", "-T", tmp_path / "many.npz").ok()
    assert db.names() == ["t", "u"]


def test_a_body_is_never_form_decoded(db):
    assert curl(db, "/v1/query", "-d", '[1+2, 50%20, 6&3, "a=%41"]').json() == [3, 10, 2, "a=%41"]


@pytest.mark.parametrize("text", ["1 # one\n2\n", "# one\n2\n", "x = 1\ny = 2 # two\ny\n"])
def test_a_commented_program_that_lost_its_newlines_is_refused(db, tmp_path, text):
    (tmp_path / "p.py").write_text(text)
    reply = curl(db, "/v1/query", "-d", f"@{tmp_path}/p.py")
    assert reply.status == 400
    assert "strips newlines" in reply.text
    assert curl(db, "/v1/query", "--data-binary", f"@{tmp_path}/p.py").json() == 2


def test_a_hash_in_a_string_is_no_comment(db):
    assert curl(db, "/v1/query", "-d", '"#1"').json() == "#1"


def test_a_json_query_may_come_as_a_form(db):
    body = json.dumps({"query": "(x * k).sum() # fine here", "params": {"x": [1, 2], "k": 3}})
    assert curl(db, "/v1/query", "-d", body).json() == 9


def test_parameters_come_as_fields_and_files(db, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(4, dtype=np.int8))
    (tmp_path / "y.csv").write_text("1,2\n3,4\n")
    parts = ["-F", f"x=@{tmp_path}/x.npy", "-F", f"y=@{tmp_path}/y.csv", "-F", "k=2", "-F", "s=hi"]
    program = "query=[(x * k).dtype, x.sum() * k, y.sum(), s]"
    assert curl(db, "/v1/query", "--form-string", program, *parts).json() == [
        "int8",
        12,
        10.0,
        "hi",
    ]


def test_brackets_and_accents_need_no_escapes(db):
    assert curl(db, "/v1/tensors/größe?shape=[2,3]", "-X", "PUT").json()["shape"] == [2, 3]
    assert db.names() == ["größe"]


def test_fail_stops_at_a_value_that_json_cannot_hold(db):
    arguments = ["-f", "-d", "array([1.0, inf])"]
    assert run_curl(db, "/v1/query", *arguments).returncode == 0
    assert run_curl(db, "/v1/query?nonfinite=error", *arguments).returncode == 22


def test_http_1_0_gets_a_long_reply_without_chunks(db):
    reply = curl(db, "/v1/query", "--http1.0", "--raw", "-d", "arange(300000)")
    assert reply.json()["data"] == list(range(300_000))
