"""The Python client's lazy tensors, against NumPy."""

import inspect
import io
import operator
import pickle

import eindb
import numpy as np
import pytest
import scipy.sparse
import scipy.special
from eindb import Dense, Sparse, errors
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from clients.python import generate_operations as generator

X = np.random.default_rng(0).random((4, 6), np.float32) + 0.5


@pytest.fixture
def x(client):
    return client.put("x", X)


@pytest.fixture
def sent(monkeypatch):
    """The bodies of the requests made from now on."""
    bodies = []
    real_open = eindb._http.Transport.open

    def spy(transport, request):
        bodies.append(b"".join(request.body.chunks()) if request.body else b"")
        return real_open(transport, request)

    monkeypatch.setattr(eindb._http.Transport, "open", spy)
    return bodies


def assert_matches(lazy, expected):
    assert isinstance(lazy, eindb.Tensor)
    assert_allclose(lazy.numpy(), expected, rtol=1e-5, strict=True)


def test_the_table_of_operations_is_the_servers(db):
    operations = db.request("GET", "/v1/operations").json()["operations"]
    advice = "run clients/python/generate_operations.py"
    assert generator.TABLE.read_text(encoding="utf-8") == generator.render(operations), advice


def test_every_operation_has_a_name_a_docstring_and_a_signature(db):
    assert set(dir(eindb.Tensor)) >= generator.OF_TENSOR
    for operation in db.request("GET", "/v1/operations").json()["operations"]:
        if operation["name"] in generator.LEFT_OUT or operation["name"].startswith("np."):
            continue
        for name in (operation["name"], *operation["aliases"]):
            function = operator.attrgetter(name.removeprefix("np."))(eindb)
            assert name.partition(".")[0] in dir(eindb)
            assert inspect.getdoc(function) == operation["description"]
            parameters = [parameter["name"] for parameter in operation["parameters"]]
            assert list(inspect.signature(function).parameters) == parameters


def test_methods_show_their_help(x):
    assert x.sum.__doc__ == eindb.sum.__doc__ and "tanh" in dir(x)
    assert next(iter(inspect.signature(x.sum).parameters)) == "axis"


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: (-2) ** (x > 1) - 2**-x,
        lambda x: abs(1 - x) / x // 0.25 % 3,
        lambda x: ~(x > 1) | (x <= 0.7) ^ (x == x) & (x != 1),
        lambda x: x * np.float64(2),
        lambda x: x * 2.0 + (1 - 2j),
        lambda x: np.minimum(x * -np.inf, -0.0),
        lambda x: X.T @ x + [1, 2, 3, 4, 5, 6],
        lambda x: x[::-1, None, np.int64(1) : -1][..., 0],
        lambda x: x[[0, 2], np.array([1, 3])],
        lambda x: x[x > 1],
        lambda x: x[()].T.reshape(2, -1).sum(axis=(0,), keepdims=True),
        lambda x: x.astype(np.float64).mean(np.int64(1)),
        lambda x: round(x.sum(), 1) if isinstance(x, eindb.Tensor) else x.sum().round(1),
        lambda x: np.exp(x) + np.true_divide(x, 2),
        lambda x: np.concatenate([x, X], axis=1).std(0),
        lambda x: np.where(x > 1, x, np.nan),
        lambda x: np.where(x > 1)[1],
        lambda x: x[np.where(x > 1)],
        lambda x: x[x[:, :4].nonzero()],
        lambda x: np.linalg.norm(x.reshape(2, 2, 6)),
        lambda x: np.split(x, [1, 3])[1],
        lambda x: np.einsum("ij,kj->ik", x, x),
    ],
)
def test_expressions_mean_what_they_mean_in_numpy(x, compute):
    assert_matches(compute(x), compute(X))


def test_building_an_expression_makes_no_request(x, sent):
    np.exp(x @ x.T).tanh().sum(0)[1:] + Dense.ones([3])
    assert sent == []


def test_what_the_server_lacks_is_left_to_numpy(x):
    assert np.array2string(x) == np.array2string(X)
    assert_allclose(np.add.accumulate(x), X.cumsum(0))
    total = np.zeros_like(X)
    total += x
    assert_array_equal(total, X)
    with pytest.raises(TypeError, match="cannot write"):
        np.exp(X, out=x)


def test_another_librarys_ufunc_is_not_taken_for_its_namesake(x):
    assert isinstance(scipy.special.log1p(x), np.ndarray)


def test_the_class_is_not_a_constructor():
    with pytest.raises(TypeError, match=r"eindb\.array"):
        eindb.Tensor([1, 2])


def test_facts_and_conversions(x):
    y = x[1:]
    assert (y.shape, np.shape(y), y.ndim, y.size, len(y)) == ((3, 6), (3, 6), 2, 18, 3)
    assert (y.dtype, y.nbytes, y.layout, y.nnz) == (np.float32, 72, "dense", 18)
    assert [row.tolist() for row in y] == X[1:].tolist()
    assert (float(x[0, 0]), int(x.argmax()), bool((x > 0).all())) == (X[0, 0], X.argmax(), True)
    assert X[2, 3] in x and -1 not in x
    assert f"{x[0, 0]:.2f}" == f"{X[0, 0]:.2f}"
    assert np.asarray(x, np.float64).dtype == np.float64 and np.allclose(x, X) is True
    assert any("tanh" in step for step in x.tanh().sum().explain())


def test_operations_with_several_results(x):
    values, indices = x.topk(2)
    assert_array_equal(indices, np.argsort(-X)[:, :2])
    assert_array_equal(values, -np.sort(-X)[:, :2])
    assert [part.shape for part in eindb.split(x, [1, 3])] == [(1, 6), (3, 6)]
    assert_array_equal(x.histogram(3)[0], np.histogram(X, 3)[0])
    for compute in (np.nonzero, np.histogram, lambda x: np.split(x, 2)):
        assert type(compute(x)) is type(compute(X))


def test_constructors_and_functions_by_name(client, x):
    assert_matches(eindb.einsum("ij,kj->ik", [x, x]), X @ X.T)
    assert_matches(eindb.tile(x, [1, 2]), np.tile(X, [1, 2]))
    assert Dense.arange([2, 2], 0, 4).tolist() == [[0, 1], [2, 3]]
    client["h"] = Sparse.load([10**9] * 3, zip([(1, 2, 3)], [4.0], strict=True))
    assert client["h"].nbytes == 4 * 10**27 and x.astype("bfloat16").nbytes == 2 * X.size
    assert (client["h"].sum().item(), client["h"].size) == (4.0, 10**27)
    assert_matches(x @ scipy.sparse.eye(6, dtype=np.float32), X)


def test_gradients_see_one_variable_through_any_handle(client, x):
    client["b"] = np.float32(3)
    loss = (client["x"] * client["x"]).sum() * client["b"]
    assert_matches(eindb.grad(loss, x), 6 * X)
    by_x, by_b = eindb.grad(loss, [x, client["b"]])
    assert_matches(by_b, (X * X).sum())
    x -= 0.5 * by_x / 3
    assert_allclose(client["x"], 0, atol=1e-6)


def test_a_shared_subexpression_is_sent_once(x, sent):
    y = x[0, 0].astype("float64")
    for _ in range(40):
        y = y + y
    assert y.item() == float(X[0, 0]) * 2**40
    assert len(sent[0]) < 2000


def test_a_long_chain_needs_no_recursion(client):
    y = eindb.zeros(1)
    for _ in range(1500):
        y = y + 1
    assert y.item() == 1500


def test_a_tensor_keeps_the_local_values_that_it_was_made_from(x):
    local = np.ones(6, np.float32)
    y = x + local
    local[:] = 100
    assert_matches(y, X + 1)
    assert_matches(pickle.loads(pickle.dumps(y)), X + 1)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: eindb.randn(3, 2),
        lambda: Dense.random_uniform([5], seed=None),
        lambda: Dense.random_normal([5], 0, 1, "float32", None),
    ],
)
def test_a_random_tensor_has_one_value(client, draw):
    tensor = draw()
    client["r"] = tensor
    assert tensor.tolist() == tensor.tolist() == client["r"].tolist() != draw().tolist()


def test_a_given_seed_is_kept(client):
    expected = client.query("Dense.random_uniform([3], seed=7)").tolist()
    assert Dense.random_uniform([3], seed=7).tolist() == expected
    assert Dense.random_uniform([3], 0, 1, "float64", 7).tolist() == expected


def test_repr_is_the_summary_unless_turned_off(client, x, monkeypatch, sent):
    small = client.put("small", np.int8([1, 2, 3]))
    assert repr(small) == "Tensor[3] int8 x∈[1, 3] μ=2.000 σ=0.816 [1, 2, 3]"
    assert "ShapeMismatchError" in repr(x + small)
    monkeypatch.setattr(eindb.settings, "summaries", False)
    sent.clear()
    assert repr(small).startswith("Lazy") and repr(x + 1).startswith("Lazy") and sent == []


def test_plot_is_the_servers_picture(x, tmp_path):
    picture = x.T.plot()
    assert Image.open(io.BytesIO(picture._repr_png_())).size == (4, 6)
    picture.save(tmp_path / "x.png")
    assert (tmp_path / "x.png").read_bytes() == picture.png


@pytest.mark.parametrize(
    ("compute", "kinds"),
    [
        (lambda x: x @ x, (errors.ShapeMismatchError, ValueError)),
        (lambda x: x[9], (errors.TensorIndexError, IndexError)),
        (lambda x: ~x, (errors.TensorTypeError, TypeError)),
        (lambda x: x.astype(int) // 0, (errors.DivisionByZeroError, ZeroDivisionError)),
        (lambda x: eindb.inv(x[:, :4] * 0), (errors.SingularMatrixError, np.linalg.LinAlgError)),
        (lambda x: np.linalg.norm(x / 0, 2), (errors.NonFiniteError, ArithmeticError)),
    ],
)
def test_errors_are_typed(x, compute, kinds):
    with pytest.raises(kinds[0]) as caught:
        compute(x).numpy()
    assert isinstance(caught.value, kinds[1]) and str(caught.value) == caught.value.message


def test_a_number_wider_than_any_dtype_is_refused(x):
    with pytest.raises(errors.Error, match="f16"):
        (x * np.longdouble(2)).numpy()
