"""How programs arrive and how their replies leave. The language has tests of its own."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

MULTIPART = {"Content-Type": 'multipart/form-data; boundary="b"'}
LATE_INFINITY = "1 / (arange(400000) - 399999.0)"


def part(name, content):
    return f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{content}\r\n'


def test_errors_give_their_place(db):
    error = db.query("x = zeros((2, 3))\nx + zeros(4)").fails("shape_mismatch", "[2, 3]", "[4]")
    assert error["line"] == 2
    assert db.query("1\n2\n1 // arange(3)").fails("division_by_zero")["line"] == 3
    db.query(" \n").fails("bad_request", "empty")


def test_json_is_a_program_unless_it_has_a_query(db):
    assert db.query('{"total": 1 + 2}').json() == {"total": 3}
    assert db.query('{"query": 5}').json() == {"query": 5}
    assert db.query('{"query": "x + 1", "params": {"x": 4}}').json() == 5


def test_a_form_field_is_not_taken_for_an_assignment(db):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    db.request("POST", "/v1/query", "query=1+1", headers=form).fails("bad_request", "'query='")
    assert db.request("POST", "/v1/query", "query=1+1; query", headers=form).json() == 2


def test_a_large_file_parameter_may_hold_what_looks_like_a_boundary(db):
    x = np.frombuffer(b"\r\n--\r\n-" * 100_000, np.uint8)
    assert_array_equal(db.evaluate("x", {"x": x}), x)


def test_multipart_may_have_a_preamble_and_arrive_in_any_pieces(db):
    body = f"hello\r\n{part('x', '[1,2]')}{part('query', 'x.sum()')}--b--\r\nbye".encode()
    pieces = (bytes([byte]) for byte in body)
    assert db.request("POST", "/v1/query", pieces, headers=MULTIPART).json() == 3


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (part("x", "1") + "--b--", "'query'"),
        (part("query", "1"), "closing boundary"),
        (part("query", "x") + part("x", "1") * 2 + "--b--", "twice"),
        (part("query", "x") + part("x", "1") + part("params.x", "1") + "--b--", "twice"),
        ("--b\r\n\r\n1\r\n--b--", "no name"),
        ("--b\r\n" + "x" * 100_000, "header line"),
    ],
    ids=range(6),
)
def test_broken_multipart(db, body, words):
    db.request("POST", "/v1/query", body, headers=MULTIPART).fails("bad_request", words)


def test_accept_falls_back_to_json_but_format_does_not(db):
    def media_type(program, accept):
        reply = db.request("POST", "/v1/query", program, headers={"Accept": accept})
        return reply.ok().headers["Content-Type"]

    both = "application/x-npy, application/json"
    assert media_type("arange(3)", both) == "application/x-npy"
    assert media_type("[arange(3), 1]", both) == "application/json"
    assert db.request("POST", "/v1/query.npy", "arange(3)").array().tolist() == [0, 1, 2]
    assert db.query('save("a", arange(3))', format="npy").status == 400
    assert db.names() == []


def test_a_write_names_its_commit(db):
    reply = db.query('save("a", arange(3))', message="first").ok()
    assert int(reply.headers["Eindb-Commit"]) == db.info("a")["commit"]
    assert db.query("a += 1").json() is None


def test_dry_run_discard_and_explain(db):
    db.put("a", [1, 2])
    assert db.evaluate("a += 1; a", dry_run=True).tolist() == [2, 3]
    assert db.query("a * 2", discard=True).json() == {
        "layout": "dense",
        "dtype": "int64",
        "shape": [2],
    }
    db.query("a // 0", discard=True).fails("division_by_zero")
    explanation = db.query("a // 0", explain=True).json()
    assert (explanation["shape"], bool(explanation["plan"])) == ([2], True)
    db.query("a += 1", explain=True).ok()
    assert db.info("a")["version"] == 1


def test_the_four_ways_with_values_that_are_not_finite(db):
    program = "array([1.0, inf, 2.0])"
    halted = db.query(program).json()
    assert halted["data"] == [1.0]
    assert halted["halted"] == {"value": "Infinity", "index": 1, "coord": [1]}
    assert db.query(program, nonfinite="null").json()["data"] == [1.0, None, 2.0]
    assert db.query(program, nonfinite="string").json()["data"] == [1.0, "Infinity", 2.0]
    db.query(program, nonfinite="error").fails("non_finite")


def test_nonfinite_error_has_a_status_at_any_size(db):
    assert db.query(LATE_INFINITY).json()["halted"]["index"] == 399_999
    db.query(LATE_INFINITY, nonfinite="error").fails("non_finite")
    db.query(f'save("a", {LATE_INFINITY})').ok()
    db.request("GET", "/v1/tensors/a", nonfinite="error").fails("non_finite")
    reply = db.request("GET", "/v1/tensors/a", nonfinite="error", slice=":-1")
    assert_array_equal(reply.json()["data"], 1 / (np.arange(399_999) - 399_999.0))


def test_a_writing_program_commits_only_with_its_whole_reply(db):
    db.put("n", 0)
    db.query(f"n += 1; {LATE_INFINITY}", nonfinite="error").fails("non_finite")
    db.query("n += 1; 1 // (arange(10**6) - 999999)", format="bin").fails("division_by_zero")
    db.query('n += 1; assert n < 0, "no"').fails("assertion_failed", "no")
    assert db.get("n") == 0

    assert_array_equal(db.evaluate("n += 1; arange(500000) + n"), np.arange(500_000) + 1)
    assert "halted" in db.query("n += 1; array([nan])").json()
    assert db.get("n") == 2


def test_random_values_differ_between_requests(db):
    assert db.query("rand(4)").json() != db.query("rand(4)").json()


def test_operations_are_listed(db):
    operations = db.request("GET", "/v1/operations").json()["operations"]
    assert {"einsum", "sum", "save"} <= {operation["name"] for operation in operations}
