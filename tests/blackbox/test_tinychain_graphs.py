"""TinyChain's op graphs: the order of evaluation, control flow, and the limits on both."""

import json

import numpy as np
import pytest
import tinychain as tc
from tinychain.collection.tensor import Dense
from tinychain.math import product

from tests.tinychain_client import NUMBER, TENSOR, assert_reply, connect, load, run

GRID = {f"{TENSOR}/dense/range": [[[3, 4], 0, 12]]}
FAILURE = {"/error/conflict": ["not needed"]}


def ref(name):
    return {f"${name}": []}


def graph(server, *entries):
    return server.request("POST", "/transact/hypothetical", {"op": entries})


def assert_error(reply, status, kind, words=""):
    ((found, message),) = json.loads(reply.body).items()
    assert (reply.status, found) == (status, kind), message
    assert words in message


def test_only_what_the_last_entry_needs_is_evaluated_and_in_any_order(db):
    choice = {"/state/scalar/ref/if": [ref("b"), ref("a"), ref("bad")]}
    entries = [("a", {"$b/add": [1]}), ("bad", FAILURE), ("b", 2), ("out", choice)]
    assert graph(db, *entries).json() == 3
    assert graph(db).json() is None


def test_an_id_is_evaluated_once_and_after_what_it_must_follow(db):
    increment = {"$x": [None, {"$x/add": [1]}]}
    result = {"/state/scalar/ref/after": [[ref("write"), ref("write")], ref("total")]}
    entries = [("total", {"$x/sum": {}}), ("write", increment), ("x", GRID), ("out", result)]
    assert graph(db, *entries).json() == 66 + 12


def test_a_long_chain_of_ids_needs_no_stack(db):
    chain = [(f"n{i + 1}", {f"$n{i}/add": {"r": ref("one")}}) for i in range(2000)]
    assert graph(db, ("one", 1), ("n0", GRID), *chain, ("out", {"$n2000/min": []})).json() == 2000


@pytest.mark.parametrize(
    ("bounds", "subscripts"),
    [
        (1, np.s_[1]),
        ([["ex", 0], None], np.s_[1:]),
        ([None, [["in", -3], ["in", -1]]], np.s_[:, 1:]),
        ([[2, 0], [3, 1, 1]], np.ix_([2, 0], [3, 1, 1])),
        ([None, [3, 0]], np.s_[:, [3, 0]]),
        ([-1, [3, 0]], np.s_[-1, [3, 0]]),
    ],
)
def test_bounds_that_the_client_does_not_spell(db, bounds, subscripts):
    x = np.arange(12).reshape(3, 4)
    assert_reply(graph(db, ("x", GRID), ("out", {"$x": [bounds]})).json(), "dense", x[subscripts])
    x[subscripts] = -1
    written = {"/state/scalar/ref/after": [{"$x": [bounds, -1]}, ref("x")]}
    assert_reply(graph(db, ("x", GRID), ("out", written)).json(), "dense", x)


def test_loops_closures_and_tuples(db):
    def powers(base):
        @tc.post
        def small(x: Dense):
            return x.sum() < 100

        @tc.closure(base)
        @tc.post
        def step(x: Dense):
            return {"x": x * base}

        return tc.while_loop(small, step, {"x": Dense.constant([2], 1.0)})

    assert_reply(run(db, powers, base=load([2.0, 3.0]))["x"], "dense", [32.0, 243.0])

    @tc.get
    def square(n: tc.Int):
        return n * n

    reply = run(db, lambda t: (t.map(square), t[-1], t.len(), product(t)), t=tc.Tuple.range((2, 5)))
    assert reply == [[4, 9, 16], 4, 3, 24]


ODD = {"/state/scalar/op/get": ["n", [["odd", {"$n/mod": [2]}]]]}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ({"$t": [[["in", 1], None]]}, [2, 3]),
        ({"$t/-1": []}, 3),
        ({"$t/contains": [2.0]}, True),
        ({"$t/eq": {"eq": [1, 2, 4]}}, False),
        ({"$t/zip": [["a", "b", "c"]]}, [[1, "a"], [2, "b"], [3, "c"]]),
        ({"$t/filter": {"op": ODD}}, [1, 3]),
        ({"$t/for_each": {"op": ODD}}, None),
        ({"/state/tuple/concatenate": {"l": ref("t"), "r": [None]}}, [1, 2, 3, None]),
        ({"$m/inner/len": []}, 3),
        ({"$m/len": []}, 1),
        ({"/state/scalar/ref/case": [2, [1, 2], [FAILURE, "two", FAILURE]]}, "two"),
        ({"/state/scalar/ref/case": [5, [1, 2], [FAILURE, FAILURE, "other"]]}, "other"),
    ],
)
def test_tuples_maps_and_cases(db, expression, expected):
    entries = [("t", [1, 2, 3]), ("m", {"inner": ref("t")}), ("out", expression)]
    assert graph(db, *entries).json() == expected


def test_a_graph_raises_errors_of_its_own(db):
    with pytest.raises(tc.error.Conflict, match="too many"):
        run(
            db,
            lambda n: tc.cond(n > 1, tc.error.Conflict("too many"), n),
            n=load([5]).sum(),
        )


def test_constructors_can_be_called_directly_and_replies_sent_back(db):
    reply = connect(db).get(f"{TENSOR}/dense/constant", ([2], 1.5j))
    assert reply == {f"{TENSOR}/dense": [[f"{NUMBER}/complex/64", [2]], [0, 1.5, 0, 1.5]]}
    assert graph(db, ("x", reply)).json() == reply


@pytest.mark.parametrize(
    ("expression", "status", "kind", "words"),
    [
        (ref("missing"), 404, "not_found", "'missing'"),
        (ref("out"), 400, "bad_request", "depends on itself"),
        ({"$x/spin": []}, 404, "not_found", "'spin'"),
        ({"$x/shape": [2, 3]}, 405, "method_not_allowed", "PUT"),
        ({"$x/shape/2": []}, 404, "not_found", "no item 2"),
        ({"$x/add": {}}, 400, "bad_request", "'r' is missing"),
        ({"$x/add": {"r": 1, "s": 2}}, 400, "bad_request", "'s'"),
        ({"$x/reshape": [[-1]]}, 400, "bad_request", "-1"),
        ({"/state/collection/table": [None]}, 501, "not_implemented", "table"),
        ({"/state/collection/btree/load": [None]}, 501, "not_implemented", "btree"),
        ({"/state/tuple/range": [10**15]}, 413, "too_large", "range"),
        ({f"{TENSOR}/dense/constant": [[[2**31] * 2, 1]]}, 413, "too_large", ""),
    ],
)
def test_errors(db, expression, status, kind, words):
    assert_error(graph(db, ("x", GRID), ("out", expression)), status, kind, words)


@pytest.mark.parametrize("body", ["", "{", '{"op": [1]}', '{"op": [], "more": 1}', "[] x", "[1,]"])
def test_malformed_bodies(db, body):
    assert_error(db.request("POST", "/transact/hypothetical", body), 400, "bad_request")


def test_nesting_recursion_and_doubling_are_bounded(db):
    assert_error(db.request("POST", "/transact/hypothetical", "[" * 10**5), 413, "too_large")
    recursive = {"/state/scalar/op/get": ["f", [["again", {"$f": [ref("f")]}]]]}
    assert_error(graph(db, ("f", recursive), ("out", {"$f": [ref("f")]})), 413, "too_large")
    for copies in [1, 2]:
        levels = [(f"t{i + 1}", [ref(f"t{i}")] * copies) for i in range(1000)]
        assert_error(graph(db, ("t0", 0), *levels), 413, "too_large")


def test_an_endless_loop_runs_out_of_time(serve):
    server = serve("--timeout", 0.2)
    always, same = ({"/state/scalar/op/post": [["result", value]]} for value in [True, {}])
    with pytest.raises(tc.error.Timeout):
        connect(server).hypothetical([("loop", {"/state/scalar/ref/while": [always, same, {}]})])
