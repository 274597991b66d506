"""Each rewrite rule is reported by `explain`, and changes neither values nor gradients."""

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

from tests.oracle import answers

RNG = np.random.default_rng(0)
A = RNG.normal(size=(6, 8))
B = RNG.normal(size=(8, 5))
S = np.where(A > 0.5, A, 0)


@pytest.fixture
def stored(db):
    db.put("a", A)
    db.put("b", B)
    db.put("s", S, layout="sparse")
    return db


def plan_of(db, program):
    return "\n".join(db.query(program, explain=True).json()["plan"])


@pytest.mark.parametrize(
    ("rule", "program", "expected"),
    [
        ("merge views", "a[1:, ::-2].T[::2]", A[1:, ::-2].T[::2]),
        ("merge views", "s.T[2:].T", S[:, 2:]),
        ("merge reshapes", "a.reshape(4, 12).reshape(16, 3)", A.reshape(16, 3)),
        ("merge reshapes", "s.reshape(4, 12).reshape(6, 8)", S),
        ("merge concatenations", "vstack([vstack([s, -s]), s])", np.vstack([S, -S, S])),
        ("sum of squares", "(a ** 2).sum(0)", (A**2).sum(0)),
        ("sum of products", "(a[:, :, None] * b).sum(1)", A @ B),
        ("cheaper form", "logsumexp(s, axis=1)", scipy.special.logsumexp(S, axis=1)),
    ],
)
def test_a_rule_is_reported_and_keeps_the_values(stored, rule, program, expected):
    assert f"rule '{rule}' applied" in plan_of(stored, program)
    assert_allclose(answers(stored, [program])[0].values, expected, rtol=1e-12)


def test_a_gradient_reaches_a_node_that_a_rule_skips(stored):
    preamble = "terms = a[:, :, None] * b; loss = terms.sum(1).sum(); float(loss)"
    [gradient] = answers(stored, ["grad(loss, terms)"], preamble=preamble)
    assert_allclose(gradient.values, np.ones((6, 8, 5)))


def test_hoisting_is_reported(stored):
    program = "c = a @ b\nfor i in range(3): d = c + i"
    assert "rule 'hoist loop invariants' applied" in plan_of(stored, program)


def test_a_plan_without_rules_names_none(stored):
    assert "rule" not in plan_of(stored, "(a + 1).sum()")
