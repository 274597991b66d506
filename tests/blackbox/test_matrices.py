"""The composites of numpy.linalg where random operands seldom go: low rank, and bad arguments."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

RNG = np.random.default_rng(0)
TALL = RNG.normal(size=(300, 5))
VALUES = {
    "tall": TALL,
    "low": TALL[:, :2] @ RNG.normal(size=(2, 5)),
    "y": RNG.normal(size=(300, 2)),
    "many": np.random.default_rng(1).normal(size=(300, 40)),
    "stack": np.array([np.eye(3), np.ones((3, 3)), np.zeros((3, 3)), TALL[:3, :3]]),
    "symmetric": np.diag([3.0, -2, 1e-20]),
}


def assert_as_numpy(db, call, part=""):
    expected = np.asarray(eval(f"np.linalg.{call}{part}", {"np": np, **VALUES}))
    found = db.evaluate(f"np.linalg.{call}{part}", VALUES)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), call + part
    slack = 1e3 * np.finfo(found.dtype).eps if found.dtype.kind in "fc" else 0
    assert_allclose(found, expected, slack, slack, err_msg=call + part)


@pytest.mark.parametrize(
    "arguments",
    [
        *["tall, y", "tall, y[:, 0]", "low, y", "tall.T, y[:5]", "tall[:6], y[:6]", "tall, y, 0.9"],
        *["tall[:0], y[:0]", "tall[:, :0], y", "tall * 0, y", "tall, y, -1", "tall + 1j * low, y"],
        *["tall.astype(np.float32), y.astype(np.float32)", "(9 * tall).astype(np.int8), y"],
        *["tall, many", "low, many"],
    ],
)
def test_least_squares(db, arguments):
    for part in range(4):
        assert_as_numpy(db, f"lstsq({arguments})", f"[{part}]")


@pytest.mark.parametrize("name", ["y", "many"])
def test_a_gap_spoils_only_the_fit_of_its_own_column(db, name):
    b = VALUES[name].copy()
    b[7, 0] = np.nan
    for part in range(2):
        found = db.evaluate(f"lstsq(a, b)[{part}]", {"a": TALL, "b": b})
        assert np.isnan(found[..., 0]).all()
        assert_allclose(found[..., 1:], np.linalg.lstsq(TALL, b[:, 1:])[part])


def test_least_squares_do_not_square_the_condition_number(db):
    a = np.vander(np.linspace(0, 1, 2000), 12)
    assert np.linalg.cond(a) > 1e8
    assert_allclose(db.evaluate("lstsq(a, a @ ones(12))[0]", {"a": a}), 1, atol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        *["matrix_rank(low)", "matrix_rank(stack)", "matrix_rank(stack, [0.5, 4, 0, 0.5])"],
        *["matrix_rank(symmetric, hermitian=True)", "matrix_rank(low.astype(np.float32))"],
        *[
            "cond(stack, 1)",
            "cond(stack[::3], 'nuc')",
            "cond(stack, -np.inf)",
            "cond(stack[2:], -2)",
        ],
        *["cond(stack * np.nan, 1)", "cond(tall)", "cond(stack[2])"],
        *["pinv(stack, rtol=np.full(4, 0.3))", "pinv(low, rtol=None)", "pinv(tall[:0])"],
        *["pinv(symmetric, hermitian=True)", "pinv(stack.astype(np.float32), np.full(4, 1e-3))"],
        *["matrix_power(stack.astype(np.int64), 7)", "matrix_power(stack[0], 2 ** 62)"],
        *["multi_dot([y[:, 0], tall, low.T, y, y[0]])", "multi_dot([tall[:4], low.T, y, y.T])"],
        *[f"vector_norm(stack, axis=(2, 0), keepdims=True, ord={p})" for p in [0, -1, "np.inf"]],
        "tensorsolve(tall.ravel()[:36].reshape(2, 6, 3), y[:6, 0], (0, 2))",
    ],
)
def test_results_are_numpys(db, call):
    with np.errstate(all="ignore"):
        assert_as_numpy(db, call)


def test_multi_dot_never_makes_the_vast_product(db):
    program = "tall = ones((10 ** 6, 1)); multi_dot([tall, tall.T, tall, tall.T, tall]).max()"
    assert db.query(program).json() == 1e12


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("lstsq(tall, y[:7])", "shape_mismatch"),
        ("lstsq(tall * nan, y)", "non_finite"),
        ("matrix_power(tall, 2)", "shape_mismatch"),
        ("matrix_power(stack, 0.5)", "type_error"),
        ("matrix_power(stack, -1)", "singular_matrix"),
        ("matrix_rank(tall, 1, rtol=1)", "bad_request"),
        ("cond(tall, 1)", "shape_mismatch"),
        ("multi_dot([tall])", "bad_request"),
        ("multi_dot([tall, y[0], y])", "shape_mismatch"),
        ("multi_dot([tall, tall, tall])", "shape_mismatch"),
        ("tensorinv(tall, 1)", "shape_mismatch"),
        ("outer(tall, tall)", "shape_mismatch"),
        ("cross(y, y)", "shape_mismatch"),
    ],
)
def test_what_numpy_refuses_is_refused(db, call, code):
    db.query(f"np.linalg.{call}", VALUES).fails(code)
