"""A request that succeeds, but probably not as it was meant, says so in `Eindb-Warning`."""

import pytest


def run(server, program):
    return server.query(f"x = array([2, 1]); ps = [x, x]\n{program}").warnings()


@pytest.mark.parametrize(
    ("program", "line", "word"),
    [
        ("x.sort(); x", 2, "sort"),
        ("np.sort(x)\nx", 2, "sort"),
        ("x.resize(3)\nx", 2, "resize"),
        ("np.nan_to_num(x, copy=False)\nx", 2, "nan_to_num"),
        ("save('w', x)\nw.sort(0)\nw", 3, "sort"),
        ("for i in range(50):\n  ps[0].sort()", 3, "sort"),
        ("for p in ps: p -= 1\nps", 2, "'p'"),
        ("for p, g in zip(ps, ps):\n  p -= g * p", 3, "'p'"),
        ("for row in eye(2):\n  if row[0]: row[1] = 5", 3, "'row'"),
        ("for items in [[1], [2]]: items.append(3)", 2, "'items'"),
        ("for p in ps: p -= 1\n[p.sum() for p in ps]", 2, "'p'"),
        ("for p in ps: p -= 1\nfor p in ps: x = x + p", 2, "'p'"),
        ("for epoch in range(2):\n  for p in ps:\n    x = x + p\n    p -= 1", 5, "'p'"),
        ("for p in ps:\n  for k in range(2): p -= k", 3, "'p'"),
        ("def clear(v):\n  v[0] = 0\nclear(x)", 3, "own 'v'"),
    ],
)
def test_a_statement_without_effect(db, program, line, word):
    (warning,) = run(db, program)
    assert warning.startswith(f"line {line}: ")
    assert word in warning


@pytest.mark.parametrize(
    "program",
    [
        "x.sort()",
        "y = x.sort(); y",
        "items = [2, 1]; items.sort(); items",
        "if False: x.sort()",
        "for p in []: p -= 1",
        "for i in range(2): ps[i] -= 1",
        "for p in ps: x += p",
        "for p in ps:\n  p -= 1\n  p *= 2\n  x = x + p",
        "for p in ps: p -= 1\np",
        "for p in ps:\n  while p[0] > 0: p -= 1",
        "for p in ps:\n  for k in range(2):\n    x = x + p\n    p -= 1",
        "for items in [[1]]: last = items.pop()",
        "for p in ps: pass\np -= 1",
    ],
)
def test_a_statement_with_one(db, program):
    assert run(db, program) == []


def test_warnings_are_few_and_come_only_with_success(db):
    assert len(run(db, "x.sort()\n" * 100)) == 8
    assert "Eindb-Warning" not in db.query("x = arange(2); x.sort(); x // 0").headers


def test_a_prefix_that_matches_nothing(db):
    commit = db.put("m/a", [1])["commit"]
    for prefix, expected in [("m/", 0), ("größe, 5%\r\nX: y", 1)]:
        export = db.request("GET", "/v1/export", prefix=prefix)
        revert = db.request("POST", "/v1/revert", prefix=prefix, commit=commit)
        for reply in [export, revert]:
            assert [prefix in warning for warning in reply.warnings()] == [True] * expected
