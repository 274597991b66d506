"""solve, inv and pinv, beside NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.oracle import check

TOLERANCES = {
    "int32": 1e-9,
    "float32": 1e-5,
    "float64": 1e-9,
    "complex64": 1e-5,
    "complex128": 1e-9,
}


def matrices(shape, dtype, seed):
    real, imag = np.random.default_rng(seed).standard_normal((2, *shape)) * 9
    return (real + 1j * imag if "complex" in dtype else real).astype(dtype)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    "call",
    [
        "solve(a[0], b[0, :, 0])",
        "solve(a, b[0, :, 0])",
        "solve(a, b)",
        "solve(a[:2, None], b)[1, 2:]",
        "solve(a[0, :0, :0], b[0, :0])",
        "solve(a.real, b.astype(np.complex64))",
        "inv(a)",
        "inv(a[0, :1, :1])",
        "pinv(b)",
        "pinv(b[0].T)",
        "pinv(b[:, :0] / 2)",
        "pinv(a[0], rcond=0.3)",
        "pinv(np.concatenate([b[0], b[0]], 1), 1e-10)",
        "pinv(b * 0)",
    ],
)
def test_solvers_give_what_numpy_gives(db, call, dtype):
    a, b = matrices((5, 20, 20), dtype, 0), matrices((5, 20, 3), dtype, 1)
    check(db, f"np.linalg.{call}", TOLERANCES[dtype], a=a, b=b)


@pytest.mark.parametrize(
    "function",
    [
        "solve(x[:, :3], x[:, 3:])",
        "solve(x[:, :3], x[:, 3])",
        "inv(x[:, :3] + 1j * x[:, 2:])",
        "pinv(x)",
        "pinv(x.T)",
        "pinv(x + 1j * x[::-1] ** 2)",
    ],
)
def test_gradients_match_finite_differences(db, function):
    x, direction = matrices((2, 3, 5), "float64", 2) / 9
    loss = f"abs({function} + 1).sum()"
    step = 1e-6
    up, down = (db.evaluate(loss, {"x": x + sign * step * direction}) for sign in [1, -1])
    gradient = db.evaluate(f"grad({loss}, x)", {"x": x})
    assert_allclose((gradient * direction).sum(), (up - down) / (2 * step), rtol=1e-5)
