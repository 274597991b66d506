"""Every constructor and method of TinyChain's tensor module, through its client, beside NumPy."""

import math
import operator

import numpy as np
import pytest
import tinychain as tc
from tinychain.collection.tensor import Dense, Sparse, einsum, split, tile
from tinychain.math.operator import derivative_of, gradients

from tests.tinychain_client import CLASSES, NUMBER, assert_reply, decode, load, run

X = np.array([[[0.5, 0, -0.25, 0.75], [0, 0, 0, 0], [0.125, -0.5, 0, 0.25]]] * 2) * [[[1]], [[-1]]]
Y = np.array([[2.0, 0, -0.25, 4], [1, 0, 0, -3], [0, 0.5, 0, 0.25]])
LAYOUTS = ["dense", "sparse"]


@pytest.mark.parametrize(
    ("build", "layout", "expected"),
    [
        (lambda: Dense.create([2, 3], tc.I16), "dense", np.zeros((2, 3), "int16")),
        (lambda: Dense.zeros([2]), "dense", np.zeros(2)),
        (lambda: Dense.ones([2, 1]), "dense", np.ones((2, 1))),
        (lambda: Dense.zeros_like(load(Y)), "dense", np.zeros_like(Y)),
        (lambda: Dense.ones_like(load(Y) > 0), "dense", np.ones_like(Y)),
        (lambda: Dense.constant([2], 7), "dense", np.full(2, 7)),
        (lambda: Dense.constant([2], 1 - 2j), "dense", np.full(2, 1 - 2j)),
        (lambda: Dense.arange([2, 2], 8, 0), "dense", np.array([[8, 6], [4, 2]])),
        (lambda: Dense.arange([4], 0, 2), "dense", np.array([0, 0, 1, 1])),
        (lambda: Dense.arange([4], 0, 2.0), "dense", np.array([0, 0.5, 1, 1.5])),
        (lambda: load([2**63 - 1, -(2**63)]), "dense", np.array([2**63 - 1, -(2**63)])),
        (lambda: load(np.uint64([2**64 - 1])), "dense", np.uint64([2**64 - 1])),
        (lambda: Dense.concatenate([load(Y), load(Y, "sparse")], 1), "dense", np.hstack([Y, Y])),
        (lambda: Sparse.create([3, 2], tc.U8), "sparse", np.zeros((3, 2), "uint8")),
        (lambda: Sparse.zeros([3]), "sparse", np.zeros(3, "float32")),
        (lambda: Sparse.load([2], []), "sparse", np.zeros(2, "float32")),
        (lambda: Sparse.eye(3), "sparse", np.eye(3, dtype=bool)),
        (lambda: load(Y).as_sparse(), "sparse", Y),
        (lambda: load(Y, "sparse").as_dense(), "dense", Y),
        (lambda: load(Y).argsort(), "dense", np.argsort(Y, None, "stable").astype("uint64")),
    ],
)
def test_constructors(db, build, layout, expected):
    assert_reply(run(db, build), layout, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", CLASSES)
def test_every_dtype_is_loaded_cast_and_named(db, dtype, layout):
    x = abs(Y * 4).astype(dtype)
    loaded, cast, named = run(
        db,
        lambda x, y: (x, y.cast(CLASSES[dtype]), (x > 0).cond(x, x).dtype),
        x=load(x, layout),
        y=load(abs(Y * 4.1), layout),
    )
    assert_reply(loaded, layout, x)
    assert_reply(cast, layout, abs(Y * 4.1).astype(dtype))
    assert named == {"/state/object/class": {str(tc.URI(CLASSES[dtype])): {}}}


def test_random_constructors(db):
    shape = [60, 50]
    uniform, normal, truncated = (
        decode(run(db, build))[1]
        for build in [
            lambda: Dense.random_uniform(shape, 2, 4),
            lambda: Dense.random_normal(shape, 5.0, 2.0),
            lambda: Dense.truncated_normal(shape, 0.0, 1.0, -0.5, 1.5),
        ]
    )
    assert uniform.dtype == normal.dtype == truncated.dtype == np.float32
    # The margins are more than seven standard errors.
    assert uniform.min() >= 2 and uniform.max() <= 4 and abs(uniform.mean() - 3) < 0.1
    assert abs(normal.mean() - 5) < 0.3 and abs(normal.std() - 2) < 0.2
    assert -0.5 <= truncated.min() < -0.4 and 1.4 < truncated.max() <= 1.5
    assert run(db, lambda x: (x == x.copy()).all(), x=Dense.random_uniform(shape)) is True


def both(function):
    return function, function


# What the client is asked, and the same in NumPy. Each keeps the layout.
METHODS = {
    "copy": both(lambda x: x.copy()),
    "abs": both(abs),
    "negate": both(operator.neg),
    "scale": both(lambda x: 3 * x / 2),
    "square": both(lambda x: x**2),
    "round": (lambda x: (x * 3.3).round(), lambda x: np.round(x * 3.3)),
    "row": both(lambda x: x[1]),
    "element": both(lambda x: x[-1, 2, 3]),
    "ranges": both(lambda x: x[:, 1:, -3:-1]),
    "slice of a view": both(lambda x: x.transpose()[1:3, 0]),
    "transpose": both(lambda x: x.transpose([1, 2, 0])),
    "reshape": both(lambda x: x.reshape([4, 6])),
    "expand_dims": (lambda x: x.expand_dims(), lambda x: x[..., None]),
    "expand_dims twice": (lambda x: x.expand_dims([0, 2]), lambda x: x[None, :, :, None]),
    "broadcast": (lambda x: x.broadcast([2, 1, 3, 4]), lambda x: np.stack([x, x])),
    "tile": (lambda x: tile(x, 2), lambda x: np.tile(x, 2)),
    "tile by axis": (lambda x: tile(x, [2, 1, 3]), lambda x: np.tile(x, [2, 1, 3])),
    "split": (lambda x: split(x, 2, axis=2)[0], lambda x: x[..., :2]),
    "sum": both(lambda x: x[0].sum()),
    "sum of axes": (lambda x: x.sum([2, 1], True), lambda x: x.sum((2, 1), keepdims=True)),
    "product": (lambda x: x.product(0), lambda x: x.prod(0)),
    "mean": both(lambda x: x.mean(1)),
    "any": both(lambda x: x.any()),
    "all": both(lambda x: x.all()),
    "norm": (lambda x: x.norm(), lambda x: np.linalg.norm(x, axis=(1, 2))),
    "norm of an axis": (lambda x: x.norm(1, True), lambda x: np.linalg.norm(x, 2, 1, True)),
    "matmul": (lambda x: x @ x.transpose([0, 2, 1]), lambda x: x @ x.mT),
    **{
        name: (operator.methodcaller(name), getattr(np, name))
        for name in ["sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh"]
    },
}
REAL_METHODS = {
    "max": both(lambda x: x.max(2)),
    "min": both(lambda x: x.min()),
    "std": both(lambda x: x.std()),
    "positive": both(lambda x: x > 0),
}
# These do not map zero to zero.
FILLING_METHODS = {
    "shift": both(lambda x: 1 - x),
    "log": (lambda x: (x + 2).log(), lambda x: np.log(x + 2)),
    "acosh": (lambda x: (x + 2).acosh(), lambda x: np.acosh(x + 2)),
    "not": (lambda x: x.logical_not(), np.logical_not),
    **{
        name: (operator.methodcaller(name), getattr(np, name))
        for name in ["exp", "cos", "acos", "cosh"]
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", METHODS | REAL_METHODS | FILLING_METHODS)
def test_methods(db, name, layout):
    ours, theirs = (METHODS | REAL_METHODS | FILLING_METHODS)[name]
    for x in [X, X.astype("float32")] + ([] if name in REAL_METHODS else [X * (1 + 0.5j)]):
        reply = run(db, ours, x=load(x, layout))
        assert_reply(reply, "dense" if name in FILLING_METHODS else layout, theirs(x))


def test_attributes(db):
    reply = run(db, lambda x: (x.shape, x.ndim, x.size, x.shape[-1]), x=load(X) > 0)
    assert reply == [[2, 3, 4], 3, 24, 4]


def logical(name):
    return lambda a, b: getattr(a, name)(b), getattr(np, name)


@pytest.mark.parametrize("right", LAYOUTS)
@pytest.mark.parametrize("left", LAYOUTS)
@pytest.mark.parametrize(
    ("functions", "sparse_when"),
    [
        *[(both(op), all) for op in [operator.add, operator.sub]],
        *[(both(op), all) for op in [operator.ne, operator.gt, operator.lt]],
        *[(both(op), lambda _: False) for op in [operator.eq, operator.ge, operator.le]],
        (both(operator.mul), any),
        (logical("logical_and"), any),
        (logical("logical_or"), all),
        (logical("logical_xor"), all),
        (both(lambda a, b: abs(a) ** abs(b)), operator.itemgetter(0)),
        (both(lambda a, b: a / (b + 5)), operator.itemgetter(0)),
        (both(lambda a, b: a @ b.transpose()), any),
        ((lambda a, b: (a > 0).cond(a, b), lambda a, b: np.where(a > 0, a, b)), all),
        ((lambda a, b: einsum("bij,ij->jb", [a, b]), lambda a, b: (a * b).sum(1).T), any),
    ],
)
def test_two_operands_and_the_layout_of_the_result(db, functions, sparse_when, left, right):
    layout = LAYOUTS[sparse_when([left == "sparse", right == "sparse"])]
    reply = run(db, functions[0], a=load(X, left), b=load(Y, right))
    assert_reply(reply, layout, functions[1](X, Y))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda x: x / 2, np.int32([3, -3, 0])),
        (lambda x: x / -2, np.int32([-3, 3, 0])),
        (lambda x: x / load(np.int32([-2, -7, 5])), np.int32([-3, 1, 0])),
        (lambda x: x * 2.9, np.int32([14, -14, 0])),
        (lambda x: x * 1j, np.array([7j, -7j, 0])),
        (lambda x: x > 6.5, np.array([True, False, False])),
        (lambda x: x * load(np.float32([0.5])), np.float32([3.5, -3.5, 0])),
        (lambda x: x * load(np.uint64([2])), np.int32([14, -14, 0])),
        (lambda x: x.expand_dims().sum(1), np.int32([7, -7, 0])),
        (lambda x: x.sin(), np.sin(np.float32([7, -7, 0]))),
        (lambda x: x.cast(tc.I64).sin(), np.sin([7, -7, 0])),
    ],
)
def test_dtypes_follow_tinychain_rather_than_numpy(db, build, expected, layout):
    assert_reply(run(db, build, x=load(np.int32([7, -7, 0]), layout)), layout, expected)


@pytest.mark.parametrize("dtype", ["float64", "int32"])
def test_a_sparse_dividend_skips_what_it_leaves_unfilled(db, dtype):
    a, b = load(np.array([6, 0], dtype), "sparse"), load(np.array([3, 0], dtype))
    assert_reply(run(db, operator.truediv, a=a, b=b), "sparse", np.array([2, 0], dtype))


def test_numbers_have_methods_of_their_own(db):
    reply = run(
        db,
        lambda n, z: (n / 2, n % 4, n * 0.5, n**2, n > -8, z.real, z.imag, z.abs(), z * z),
        n=load([-3, -4]).sum(),
        z=tc.C64(tc.form_of(load([3 + 1j, 3j]).sum())),
    )
    assert reply == [-3, -3, -3.5, 49, True, 3, 4, 5, {f"{NUMBER}/complex/64": [-7, 24]}]


def test_arctangents_are_those_of_the_c_library(db):
    x = np.random.default_rng(0).standard_normal(500)
    assert decode(run(db, lambda: load(x).atan()))[1].tolist() == [math.atan(v) for v in x]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_writes(db, dtype, layout):
    def write(x, row):
        first = tc.after([x[0, 1].write(2.5), x[1, 1:3].write(0)], x[2].write(row))
        return tc.after(tc.after(first, x[:, 3].write(x[:, 0])), x)

    x = (Y * 4).astype(dtype)
    reply = run(db, write, x=load(x, layout), row=load([9, 0, 8, 0], layout))
    x[0, 1], x[1, 1:3], x[2] = 2.5, 0, [9, 0, 8, 0]
    x[:, 3] = x[:, 0]
    assert_reply(reply, layout, x)


@pytest.mark.parametrize("dtype", ["float64", "int32"])
@pytest.mark.parametrize(
    "notation", ["ij,jk->ik", "ij,kj->ki", "ij,jk->k", "ij,ij->", "ij,jk->ijk"]
)
@pytest.mark.parametrize("layouts", [("dense", "dense"), ("dense", "sparse"), ("sparse", "sparse")])
def test_einsum(db, notation, dtype, layouts):
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 12, 12)).astype(dtype)
    reply = run(
        db, lambda a, b: einsum(notation, [a, b]), a=load(a, layouts[0]), b=load(b, layouts[1])
    )
    assert_reply(reply, layouts[1], np.einsum(notation, a, b))


def test_einsum_is_a_contraction_and_not_a_walk_over_the_product(serve):
    # The product would have 2^27 elements, which this server refuses to walk.
    server = serve("--max-dense-elements", 2**20)
    for one in [1.0, 1]:
        a, b = Dense.constant([512, 512], one), Dense.constant([512, 512], 2 * one)
        assert run(server, lambda a, b: einsum("ij,jk->ik", [a, b]).min(), a=a, b=b) == 1024
    a = Sparse.eye(512).cast(tc.I64)
    assert run(server, lambda a, b: einsum("ij,jk->ik", [a, b]).min(), a=a, b=b) == 2
    a, b = Sparse.eye(10**5).cast(tc.F32), Sparse.eye(10**5).cast(tc.F64)
    assert run(server, lambda a, b: einsum("ij,jk->ik", [a, b]).sum(), a=a, b=b) == 10**5


def test_the_clients_own_gradients(db):
    w, x = Y / 4 + 2, Y[::-1] + 5
    variable = tc.ml.Variable.load(list(w.shape), w.ravel().tolist(), tc.F64)

    def gradient(w, x):
        return gradients((w * x).tanh() + w.log() / x, Dense.ones([3, 4]), w)

    expected = x / np.cosh(w * x) ** 2 + 1 / (w * x)
    assert_reply(run(db, gradient, w=variable, x=load(x)), "dense", expected)
    assert_reply(run(db, lambda w: derivative_of(w**3), w=variable), "dense", 3 * w**2)
    assert_reply(run(db, lambda w: tc.after(w.update(w / 4), w), w=variable), "dense", w * 0.75)


@pytest.mark.parametrize(
    "build",
    [
        lambda x: Dense.load([2, 2], [1, 2, 3]),
        lambda x: Dense.create([2, 0]),
        lambda x: Sparse.load([2], [([2], 1)]),
        lambda x: Sparse.load([2], [([-1], 1)]),
        lambda x: x[3],
        lambda x: x[1:4],
        lambda x: x[2:2],
        lambda x: x / x[0, 1],
        lambda x: x / x.as_sparse(),
        lambda x: x @ x,
        lambda x: x.transpose().write(1),
        lambda x: x.as_sparse().copy().write(x),
        lambda x: (x / x).sum(),
        lambda x: Dense(x / x).as_sparse(),
    ],
)
def test_bad_requests(db, build):
    with pytest.raises(tc.error.BadRequest):
        run(db, build, x=load(Y))


def test_a_dense_reply_stops_before_the_first_value_that_is_not_finite(db):
    for x, data in [([1.0, np.inf, 2], [1]), ([1 + 2j, complex(3, np.nan), 4], [1, 2])]:
        ((schema, found),) = run(db, lambda x=x: load(x)).values()
        assert (schema[1], found) == ([3], data)
