"""Every operation that the registry calls differentiable, against central differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.cases import all_cases

# x is [3, 4], with distinct values in (0.1, 0.9) that lie well away from every kink.
X = np.random.default_rng(7).permutation(np.linspace(0.11, 0.89, 12)).reshape(3, 4)
STEP = 1e-6

# Elementwise operations and reductions need no entry if their parameters say how to call them.
CALLS = {
    "acosh": ["acosh(x + 1)"],
    "abs": ["abs(x - 0.5)", "abs(x + 2j * x[0])"],
    "relu": ["relu(x - 0.5)"],
    "mod": ["mod(x * 7, x[0] + 0.37)"],
    "minimum": ["minimum(x, x[0] + 0.01)"],
    "maximum": ["maximum(x, x[0] + 0.01)"],
    "pow": ["pow(x, x[0])", "x ** 3", "2 ** x", "x ** -0.5"],
    "log": ["log(x)", "log(x, base=x[0] + 2)"],
    "clip": ["clip(x, 0.3, 0.7)", "clip(x, x[0] - 0.01, x[0] + 0.2)"],
    "where": ["where(x > 0.5, x * x, x[0])"],
    "real": ["real((x + 1j) ** 2)"],
    "imag": ["imag((x + 1j * x[0]) ** 2)"],
    "conj": ["(conj(x * 1j + 1) * (x + 2j)).real"],
    "angle": ["angle(x + 1j * x[0])"],
    "astype": ["(x.astype(complex128) ** 2).real"],
    "norm": ["x.norm()", "x.norm(0)", "x.norm(1, keepdims=True)"],
    "np.linalg.norm": [
        "np.linalg.norm(x)",
        "np.linalg.norm(x, 3, axis=1)",
        "np.linalg.norm(x, 1)",
        "np.linalg.norm(x, 2)",
        "np.linalg.norm(x, 'nuc')",
    ],
    "diff": ["diff(x, 2)", "diff(x, axis=0, prepend=x[:1] * 2)"],
    "reshape": ["x.T.reshape(2, -1)", "x.reshape(6, 2, order='F')"],
    "flatten": ["x.T.flatten()"],
    "transpose": ["x.reshape(3, 2, 2).transpose(1, 2, 0)"],
    "T": ["x.T"],
    "mT": ["x.mT"],
    "swapaxes": ["x.swapaxes(0, 1)"],
    "moveaxis": ["moveaxis(x.reshape(3, 2, 2), 0, 2)"],
    "expand_dims": ["x.expand_dims(1)"],
    "squeeze": ["x[:1].squeeze()"],
    "broadcast_to": ["broadcast_to(x[:, :1], (2, 3, 5))"],
    "slice": ["x.slice([1, [1, 3]])", "x[::-1, None, 3:0:-2]"],
    "flip": ["flip(x)", "flip(x, 1)"],
    "diagonal": ["x.diagonal()", "x.diagonal(-1)", "x.reshape(2, 3, 2).diagonal(0, 2, 0)"],
    "trace": ["x.trace(1)"],
    "np.linalg.diagonal": ["np.linalg.diagonal(x.reshape(3, 2, 2))"],
    "np.linalg.trace": ["np.linalg.trace(x.reshape(3, 2, 2))"],
    "copy": ["x.copy()"],
    "concatenate": ["concatenate([x, x[:, :1] * 2], 1)"],
    "stack": ["stack([x, x * x], 1)"],
    "vstack": ["vstack([x, x[0]])"],
    "hstack": ["hstack([x, x[:, :1]])"],
    "split": ["split(x, [1, 3], 1)[1]"],
    "np.split": ["np.split(x, [1, 3], 1)[1]"],
    "tile": ["tile(x, (2, 1, 3))"],
    "repeat": ["repeat(x, 2, 1)", "repeat(x, [2, 0, 3], 0)"],
    "as_dense": ["as_dense(as_sparse(x))"],
    "as_sparse": ["as_sparse(x) @ x.T"],
    "take": ["take(x, [[0, 3], [3, 3]], 1)", "x[[0, 0, 2], [1, 1, 3]]", "x[x > 0.5]"],
    "take_along_axis": ["take_along_axis(x, array([[0, 0], [1, 2], [3, 0]]), 1)"],
    "sort": ["sort(x)", "sort(x, 0)"],
    "topk": ["topk(x, 2)[0]", "topk(x, 1, 0, largest=False)[0]"],
    "median": ["median(x)", "median(x, 0)"],
    "quantile": ["quantile(x, [0.3, 0.9], 1)"],
    "percentile": ["percentile(x, 40)"],
    "einsum": [
        "einsum('ij,kj,kl->li', x, x, x)",
        "einsum('ii->i', x[:, :3])",
        "einsum('...j,ij->...', x, x[:, :1])",
    ],
    "matmul": ["x @ x.T", "x @ x[0]", "x.reshape(2, 3, 2) @ x[:2]"],
    "dot": ["dot(x, x.reshape(1, 4, 3))"],
    "tensordot": ["tensordot(x, x, ([0], [0]))"],
    "outer": ["outer(x[0], x[:, 1])"],
    "solve": ["solve(x[:, :3] + eye(3), x[:, 3])", "solve(x[:, :3] + eye(3), x)"],
    "inv": ["inv(x[:, :3] + eye(3))"],
    "pinv": ["pinv(x)", "pinv(x.T)"],
    "array": ["array([x[0], x[1] * x[2]])"],
    "Dense.concatenate": ["Dense.concatenate([x, x * x])"],
}
CALLS |= {case.name: case.gradient.split("; ") for case in all_cases() if case.gradient}


def usual_calls(operation):
    name = operation["name"]
    required = [one for one in operation["parameters"] if one["default"] is None]
    if operation["family"] == "Elementwise" and len(required) <= 2:
        return [f"{name}(x)" if len(required) == 1 else f"{name}(x, x[0] * 0.9)"]
    if len(required) == 1 and any(one["name"] == "axis" for one in operation["parameters"]):
        return [f"{name}(x)", f"{name}(x, axis=0)", f"{name}(x, axis=-1)"]
    return []


def gradient_and_differences(db, call):
    """The loss weighs each element of the result differently, so that none can be mistaken."""
    loss = f"y = as_dense({call}); loss = (y * cos(arange(y.size)).reshape(y.shape)).sum()"
    program = f"""
        x = start
        {loss}
        gradient = grad(loss, x)
        losses = []
        for step in [*eye({X.size}), *-eye({X.size})]:
            x = start + {STEP} * step.reshape(start.shape)
            {loss}
            losses.append(loss)
        concatenate([gradient[None], array(losses).reshape(2, *start.shape)])
    """
    gradient, above, below = db.evaluate(program, {"start": X})
    return gradient, (above - below) / (2 * STEP)


@pytest.fixture
def differentiable(db):
    operations = db.request("GET", "/v1/operations").json()["operations"]
    return {one["name"]: one for one in operations if one["differentiable"]}


def test_every_differentiable_operation_is_covered(differentiable):
    uncovered = [name for name, one in differentiable.items() if not usual_calls(one)]
    assert not set(uncovered) - set(CALLS), "add these to CALLS"


def test_gradients_match_finite_differences(db, differentiable, subtests):
    for name in differentiable | CALLS:
        for call in CALLS.get(name) or usual_calls(differentiable[name]):
            with subtests.test(call):
                gradient, differences = gradient_and_differences(db, call)
                assert_allclose(gradient, differences, rtol=1e-5, atol=1e-7, equal_nan=False)
