"""What query files cannot show of the language: long loops, limits, and explaining."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.harness import Server, tensor_path

STEPS = 600

# Each leaves a few nodes in the graph at every step, unless the loop forgets them.
LOOPS = {
    "no gradient": ("x = zeros(2)", "x = 0.5 * x + 1", "x"),
    "descent on a local": ("x = zeros(2)", "x = x - 0.1 * grad(((x - 2) ** 2).sum(), x)", "x"),
    "descent from a stored start": (
        'save("start", zeros(2)); x = start',
        "x = (x - 0.1 * grad(((x - 2) ** 2).sum(), x)) * mask",
        "x",
    ),
    "a loss from the step before": (
        "x = zeros(2); loss = ((x - 2) ** 2).sum()",
        "x -= 0.1 * grad(loss, x); loss = ((x - 2) ** 2).sum()",
        "x",
    ),
    "momentum on a stored tensor": (
        'save("w", zeros(2)); v = 0',
        'v = 0.5 * v + grad(((w * mask - 2) ** 2).sum(), db["w"]); w -= 0.1 * v',
        "w",
    ),
    "parameters in a list": (
        "xs = [zeros(1), ones(1)]",
        "gs = grad(((concatenate(xs) * mask - 2) ** 2).sum(), xs); "
        "xs = [x - 0.1 * g for x, g in zip(xs, gs)]",
        "concatenate(xs)",
    ),
    "parameters in a dict": (
        "p = {'x': zeros(2)}",
        "p['x'] -= 0.1 * grad(((p['x'] * mask - 2) ** 2).sum(), p['x'])",
        "p['x']",
    ),
    "writes into a local": ("x = zeros(2)", "x[step % 2] = 0.5 * x[step % 2] + 1", "x"),
    "a state that is detached": (
        "h = zeros(2)",
        "h = 0.5 * detach(h) + mask; g = grad(h.sum(), mask)",
        "h",
    ),
}


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    flags = ["--max-program-memory", "256KiB", "--max-graph-nodes", 500]
    with Server(tmp_path_factory.mktemp("tight"), *flags) as server:
        yield server


@pytest.mark.parametrize("kind", LOOPS)
def test_a_loop_keeps_a_bounded_graph(tight, kind):
    setup, body, reply = LOOPS[kind]
    program = f"mask = ones(2) * 1; {setup}\nfor step in range({STEPS}): {body}\n{reply}"
    assert_allclose(tight.evaluate(program), [2, 2])


@pytest.mark.parametrize("kind", LOOPS)
def test_a_loop_in_a_function_keeps_a_bounded_graph(tight, kind):
    setup, body, reply = LOOPS[kind]
    function = f"def run(mask):\n  {setup}\n  for step in range({STEPS}): {body}\n  return {reply}"
    assert_allclose(tight.evaluate(f"{function}\nrun(ones(2) * 1)"), [2, 2])


@pytest.mark.parametrize(
    "loop",
    [
        "for i in range(STEPS): x = step(x, data)\nx",
        "def train(x):\n  for i in range(STEPS): x = step(x, data)\n  return x\ntrain(x)",
        "def run(f, x):\n  for i in range(STEPS): x = f(x, data)\n  return x\nx = run(step, x); x",
        "def advanced(): return step(x, data)\nfor i in range(STEPS): x = advanced()\nx",
    ],
)
def test_a_loop_over_calls_keeps_a_bounded_graph(tight, loop):
    program = f"""
def loss(x, data): return ((x - data[0]) ** 2).sum()
def step(x, data): return x - 0.1 * grad(loss(x, data), x)
STEPS = {STEPS}; data = [ones(2) * 2]; x = zeros(2)
{loop}"""
    assert_allclose(tight.evaluate(program), [2, 2])


def test_closures_that_die_cost_nothing_and_closures_that_live_do(tight):
    program = """
        def total(n):
            items = [0] * 100
            def count(k): return 0 if k == 0 else count(k - 1) + len(items)
            return count(n)
        sum([total(1) for i in range(1000)])
    """
    assert tight.query(program).json() == 100_000
    tight.query("def wrap(f): return lambda: f\nf = 0\nwhile True: f = wrap(f)").fails("too_large")


def test_a_graph_that_grad_needs_is_kept_up_to_the_limit(tight, db):
    program = "x = array(1.0); h = 0\nfor i in range(3000): h = h + x\ngrad(h, x)"
    assert db.query(program).json() == 3000
    tight.query(program).fails("too_large")


def test_lists_that_die_cost_nothing_and_lists_that_live_do(tight):
    assert tight.query("for i in range(500): row = [i] * 1000\nrow[0]").json() == 499
    for hoard in [
        "rows = []\nwhile True: rows.append([0] * 1000)",
        "[[0] * 1000 for i in range(10 ** 6)]",
        "[ones(1) + i for i in range(10 ** 6)]",
        "d = {}\nfor i in range(10 ** 6): d[i] = 'a' * 1000",
        "x = array(1.0); g = sin(x)" + "; g = grad(sin(g) * g, x)" * 40,
    ]:
        tight.query(hoard).fails("too_large")


def test_a_loop_of_large_values_keeps_its_memory_level(serve):
    server = serve("--memory", "256MiB", "--max-spill-size", "1MiB")
    program = """
        x = zeros(2 ** 20)
        for step in range(60):
            x = x - 0.25 * grad(((x - 2) ** 2).sum(), x)
        x[-1]
    """
    assert server.query(program).json() == pytest.approx(2)


@pytest.mark.parametrize("side", [24, pytest.param(256, marks=pytest.mark.full)])
def test_single_element_writes_commit_once(db, side):
    db.put("stored", shape=f"{side},{side}", dtype="int32")
    program = f"""
        local = zeros_like(stored)
        for i in range({side}):
            for j in range({side}):
                stored[i, j] = i * {side} + j
                local[j, i] += i * {side} + j
        local.T
    """
    expected = np.arange(side * side).reshape(side, side)
    assert_array_equal(db.evaluate(program), expected)
    assert_array_equal(db.get("stored"), expected)
    assert db.info("stored")["version"] == 2


def test_long_flat_programs_are_not_deep(db):
    assert db.query("x = array(0)\n" + "x = x + 1\n" * 5000 + "x").json() == 5000
    assert db.query("x = array(1); " + " + ".join(["x"] * 5000)).json() == 5000
    assert db.query(" and ".join(["1"] * 5000)).json() == 1
    assert db.query("if 0: pass\n" + "elif 0: pass\n" * 5000 + "else: x = 7\nx").json() == 7


def nested_blocks(depth):
    return "".join(" " * i + "for i in [1]:\n" for i in range(depth)) + " " * depth + "pass"


NESTINGS = {
    "parentheses": lambda n: "(" * n + "1" + ")" * n,
    "calls": lambda n: "abs(" * n + "1" + ")" * n,
    "signs": lambda n: "-" * n + "1",
    "nots": lambda n: "not " * n + "1",
    "powers": lambda n: "1**" * n + "1",
    "conditionals": lambda n: "1 if 0 else " * n + "1",
    "methods": lambda n: "ones(1)" + ".T" * n,
    "subscripts": lambda n: "x = [0]; " + "x[" * n + "0" + "]" * n,
    "targets": lambda n: "x = ones(1); x" + "[:]" * n + " = 2",
    "clauses": lambda n: "[1 " + "for i in [1] " * n + "]",
    "formats": lambda n: 'f"' + "{1:" * (n // 2) + "}" * (n // 2) + '"',
    "lambdas": lambda n: "f = " + "lambda: " * n + "1",
    "blocks": nested_blocks,
}


def test_nesting_never_overflows_the_stack(serve, subtests):
    server = serve("--max-nesting", 10**6)
    for kind, nested in NESTINGS.items():
        with subtests.test(kind):
            server.query(nested(190)).ok()
            # Whether this fits the stack depends on the build.
            assert server.query(nested(990)).status in (200, 413)
            server.query(nested(1500 if kind == "blocks" else 50_000)).fails("too_large", "nested")


def test_deep_calls_of_deep_expressions_never_overflow_the_stack(db):
    db.query(f"def f(): return {'-' * 190}f()\nf()").fails("too_large", "nested")


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_any_line_end_is_a_newline(db, end):
    program = "x = 1  # one\nx = 2\n-1\n[x, 'a\\\nb', '''c\nd''']"
    assert db.query(program.replace("\n", end)).json() == [2, "ab", "c\nd"]


def test_text_from_other_editors(db):
    assert db.query("\ufeffx = 1\r\nif x:\r\n\tx = 2 \\\r\n + 1\r\n\r\nx\r\n").json() == 3
    assert db.query("    x = 1\n\n  # note\n    x + 1").json() == 2
    error = db.request("POST", "/v1/query", b"1\n'\xff'").fails("syntax_error", "UTF-8")
    assert (error["line"], error["column"]) == (2, 2)
    db.query("1 +\0 2").fails("syntax_error", "U+0000")


def test_a_write_into_a_parameter_needs_no_right_to_write(serve):
    server = serve("--read-only")
    assert_array_equal(server.evaluate("x[0] += 1; x", {"x": [1, 2]}), [2, 2])
    server.query('save("x", 1)').fails("forbidden")


def test_a_seed_fixes_what_follows(db):
    program = "np.random.seed(3); [rand(), rand()]"
    first, second = db.query(program).json()
    assert first != second and db.query(program).json() == [first, second]


def explained(db, program):
    reply = db.query(program, explain=True).json()
    return reply["shape"], "\n".join(reply["plan"])


def test_explain_follows_writes_without_making_them(db):
    db.put("a", [[1, 2, 3]])
    program = 'a += 1; save("b", a.T // 0); append("b", [5]); rename("b", "c"); drop("a"); c'
    shape, plan = explained(db, program)
    assert shape == [4, 1] and "save 'b'" in plan and "stopped" not in plan
    assert db.names() == ["a"] and db.info("a")["version"] == 1


@pytest.mark.parametrize(
    "program",
    [
        "x = a // 0\nif x.sum() > 0: pass",
        "x = a // 0\nx[x > 0]",
        "x = a\nfor i in range(9): x = x // 0",
        "x = a\nwhile True: a += 1",
        "a += 1\nint(a[0])",
    ],
)
def test_explain_stops_at_the_first_forced_value(db, program):
    db.put("a", [1, 2, 3])
    shape, plan = explained(db, program)
    assert shape is None and "stopped at line 2" in plan


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("1", np.s_[1]),
        ("-1,::-2", np.s_[-1, ::-2]),
        (" 0:2 , 1: ,", np.s_[0:2, 1:]),
        ("[:,None,+1]", np.s_[:, None, 1]),
        ("(...,newaxis)", np.s_[..., None]),
        ("None:2:None", np.s_[:2]),
        ("()", ()),
    ],
)
def test_slices_in_urls(db, text, key):
    a = np.arange(12).reshape(3, 4)
    db.put("a", a)
    assert_array_equal(db.get("a", slice=text), a[key], strict=True)


@pytest.mark.parametrize(
    "text", ["a", "1.5", "1:2:3:4", ",", "0,,1", "1+1", "True", "[]", "0#", "*"]
)
def test_slices_hold_only_literals(db, text):
    db.put("a", [1, 2])
    db.request("GET", tensor_path("a"), slice=text).fails("syntax_error", "slice")
