"""Programs in one context share their locals and functions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Client, wait_until


def open_context(server, **parameters):
    return server.request("POST", "/v1/contexts", **parameters).ok(201).json()["id"]


def runner(server, **parameters):
    context = open_context(server, **parameters)
    return lambda *program, **options: server.query(*program, context=context, **options)


@pytest.fixture
def run(db):
    return runner(db)


def test_locals_functions_and_parameters_last(db, run):
    run("import numpy as xp\ndef shifted(x): return x + by\nitems = [1]", {"by": 10}).ok()
    run("def scaler(k): return lambda x: k * x\ntriple = scaler(3); items.append(2)").ok()
    assert run("[shifted(1), triple(2), xp.sum(items)]").json() == [11, 6, 3]
    assert run("by = 20; shifted(1)").json() == 21
    db.query("by").fails("not_found")
    runner(db)("by").fails("not_found")


def test_a_local_keeps_the_value_that_it_was_bound_to(db, run):
    db.put("n", [1, 2])
    run("twice = n * 2; noise = rand(); n += 4; later = n").ok()
    noise = run("noise").json()
    db.query("n[...] = 0").ok()
    db.query("drop('n')").ok()
    assert run("[twice.tolist(), later.tolist(), noise]").json() == [[2, 4], [5, 6], noise]


@pytest.mark.parametrize(
    ("ending", "options"),
    [
        ("nothing", {}),
        ("arange(2) // 0", {}),
        ("save('t', 1); arange(2) // 0", {}),
        ("def g(): raise ValueError('no')\ng()", {}),
        ("0", {"dry_run": True}),
        ("0", {"explain": True}),
        ("0", {"discard_locals": True}),
    ],
)
def test_a_query_that_fails_or_is_only_tried_changes_nothing(db, run, ending, options):
    run("a = [1]; rng = default_rng(1)\ndef f(): return lambda: a\nh = f()").ok()
    reply = run(f"a.append(2); b = 3; h = f = None; rng.random()\n{ending}", **options)
    assert (reply.status == 200) == bool(options)
    first = db.query("default_rng(1).random()").json()
    assert run("[a, h(), f()(), rng.random()]").json() == [[1], [1], [1], first]
    run("b").fails("not_found")


def test_an_earlier_function_can_write(db, run):
    db.put("w", [1])
    run("def bump(): w += 1\nkeep = save").ok()
    run("bump()").ok()
    run("keep('v', w)").ok()
    assert db.get("v").tolist() == [2]


def test_an_error_in_an_earlier_function_is_at_the_call(run):
    run("def inner(x):\n  return x[5]\ndef outer(x):\n  return inner(x)").ok()
    error = run("0\n[outer([])]").fails("index_error", "(in 'inner'; in 'outer', called at line 2)")
    assert (error["line"], error["column"]) == (2, 2)


def test_gradients_reach_back_to_earlier_queries(db, run):
    db.put("w", 3.0)
    run("loss = w ** 2; x = array(2.0); power = 1").ok()
    run("for i in range(5): power = power * x").ok()
    assert run("[grad(loss, w), grad(power, x)]").json() == [6, 80]
    db.put("w", 4.0)
    run("grad(loss, w)").fails("type_error", "does not depend")


def test_what_is_persisted_is_computed_at_once_and_is_a_constant(run):
    run("persist(arange(2) // 0)").fails("division_by_zero")
    run("x = array(2.0); square, cube = persist([x ** 2, x ** 3])").ok()
    assert run("[cube, grad(square * x, x)]").json() == [8, 4]
    run("persist([x, 'x'])").fails("type_error", "must be a tensor")


def test_a_long_loop_leaves_no_history_rather_than_a_part(run):
    run("x = array(1.0); total = 0").ok()
    run("for i in range(2000): total = total + x").ok()
    assert run("total").json() == 2000
    run("grad(total, x)").fails("type_error", "does not depend")


def test_a_loop_keeps_what_an_earlier_functions_gradient_needs(run):
    run("def slope(y, x): return grad(y, x)").ok()
    program = "x = array(1.0) * 2; total = 0\nfor i in range(2000): total = total + x\n"
    assert run(program + "slope(total, x)").json() == 2000


def test_queries_on_one_context_take_turns(run):
    run("n = 0").ok()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: run("for i in range(200): n += 1").ok(), range(12)))
    assert run("n").json() == 2400


def test_a_context_ends_on_request_when_idle_and_with_the_server(serve):
    server = serve("--max-contexts", 2)
    ended, restarted = open_context(server), open_context(server)
    server.request("POST", "/v1/contexts").fails("busy", "2 contexts")
    server.query("b = 1; a = 2", context=ended).ok()
    assert server.request("GET", f"/v1/contexts/{ended}").json()["locals"] == ["a", "b"]
    server.request("DELETE", f"/v1/contexts/{ended}").ok(204)
    server.query("a", context=ended).fails("not_found", "no context")

    idle = runner(server, ttl=0.5)
    idle("text = 'a' * 10 ** 6").ok()
    assert server.metrics()["eindb_memory_reserved_bytes"] >= 10**6
    wait_until(lambda: server.metrics()["eindb_memory_reserved_bytes"] < 10**6)
    idle("0").fails("not_found", "no context")
    assert server.metrics()["eindb_contexts"] == 1

    server.restart()
    server.query("0", context=restarted).fails("not_found", "no context")
    server.request("POST", "/v1/contexts", ttl=0).fails("bad_request", "ttl")


def test_a_context_belongs_to_its_token(serve):
    server = serve("--token", "writer", "--read-token", "reader")
    writer, reader = Client(server.url, "writer"), Client(server.url, "reader")
    context = open_context(reader)
    reader.query("def store(): save('x', 1)", context=context).ok()
    reader.query("store()", context=context).fails("forbidden")
    writer.query("0", context=context).fails("not_found")
    for method in ["GET", "DELETE"]:
        writer.request(method, f"/v1/contexts/{context}").fails("not_found")


def test_contexts_cannot_take_more_than_the_working_memory(serve):
    server = serve("--memory", "16MiB")
    replies = [runner(server)("texts = ['a' * 10 ** 6] * 3") for _ in range(3)]
    assert [reply.status for reply in replies] == [200, 200, 503]
