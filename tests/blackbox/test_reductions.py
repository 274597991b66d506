"""The reductions against NumPy, on tensors that span many blocks."""

import itertools
import math

import numpy as np
import pytest

from tests.oracle import DTYPES, answers, assert_like_numpy, difference, random_array

EXACT = ["np.min", "np.max", "np.any", "np.all", "np.count_nonzero", "np.nanmin", "np.nanmax"]
ROUNDED = [
    "sum",
    "mean",
    "var",
    "std",
    "norm",
    "logsumexp",
    "nansum",
    "nanmean",
    "nanvar",
    "nanstd",
]
AXES = [None, 0, 1, -1, (0, 1), (2, 0), (1, 2), ()]


def store(db, **tensors):
    for name, values in tensors.items():
        db.put(name, values)
    return tensors


def over_axes(names, operand, axes=AXES):
    return [f"{name}({operand}, axis={axis})" for name in names for axis in axes]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_reduction_on_every_dtype(db, dtype):
    rng = np.random.default_rng(1)
    x = store(db, x=random_array(rng, dtype, (5, 7, 33)))
    positions = over_axes(["np.argmin", "np.argmax"], "x", [None, 0, 1, -1])
    assert_like_numpy(db, over_axes(EXACT, "x") + positions, x, stored=True)
    rounded = [name for name in ROUNDED if name != "logsumexp" or "complex" not in dtype]
    assert_like_numpy(db, over_axes(rounded, "x"), x, ulps=8, scale=40, stored=True)
    assert_like_numpy(db, over_axes(["prod"], "x[:3, :3]", [0, 1, (0, 1)]), x, ulps=8, stored=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nan_and_infinities(db, dtype):
    values = random_array(np.random.default_rng(2), dtype, (6, 5, 70), non_finite=0.02)
    values[2, 3] = values[:, 1, 1] = np.nan
    values[4, 0] = -np.inf
    x = store(db, x=values)
    names = [*EXACT, *ROUNDED, "np.argmin", "np.argmax"]
    assert_like_numpy(db, over_axes(names, "x", [None, 0, 1, 2]), x, ulps=8, scale=40, stored=True)


@pytest.mark.parametrize(
    "shape", [(1500, 1), (900, 3), (3, 900), (41, 53), (300, 2, 2), (2, 3, 5, 7, 11)]
)
def test_shapes_and_views(db, shape):
    x = store(db, x=random_array(np.random.default_rng(3), "float32", shape).round())
    views = ["x", "x.T", "x[::-1]", "x[1:, ::2]", "(x + 1)", "np.broadcast_to(x[:1], x.shape)"]
    texts = []
    for view in views:
        texts += over_axes(["sum", "np.max", "np.argmax"], view, [None, *range(len(shape))])
        texts += [f"sum({view}, axis=0)[::2]", f"np.argmin({view}, axis=-1, keepdims=True)[-1]"]
    assert_like_numpy(db, texts, x, stored=True)


def test_empty_and_rank_zero(db):
    shapes = {"none": (0,), "rows": (0, 3), "columns": (3, 0), "one": ()}
    variables = {name: np.full(shape, 2, np.float32) for name, shape in shapes.items()}
    names = [*EXACT, *ROUNDED, "prod", "np.argmax"]
    texts = [
        f"{name}({x}, axis={axis}, keepdims={keepdims})"
        for name, x, keepdims in itertools.product(names, shapes, [False, True])
        for axis in [None, *range(len(shapes[x]))]
    ]
    assert_like_numpy(db, texts, variables)


def test_options(db):
    rng = np.random.default_rng(4)
    variables = {
        "i": random_array(rng, "int8", (40, 9)),
        "f": random_array(rng, "float32", (4, 5, 6)),
    }
    texts = [f"sum(i, axis=0, dtype={dtype})" for dtype in DTYPES]
    texts += [
        "i.prod(1, int16)",
        "f.mean(dtype=float64)",
        "f.var(1, float64)",
        "i.mean(0, float32)",
    ]
    texts += [
        f"{name}(f, axis=0, ddof={ddof})" for name in ("var", "nanstd") for ddof in (1, 1.5, 4, 9)
    ]
    texts += over_axes(["softmax"], "f", AXES[:-1]) + [
        "softmax(i, axis=1)",
        "softmax(f * 1000, axis=0)",
    ]
    for order in [None, 0, 1, -1, 2, -2, 3, 0.5, "inf", "-inf", "'fro'", "'nuc'"]:
        texts += [f"np.linalg.norm(i[0], {order})", f"np.linalg.norm(f, {order}, 1, True)"]
        texts += [f"np.linalg.norm(i, {order})", f"np.linalg.norm(f, {order}, (2, 0))"]
    texts += ["np.linalg.norm(f)", "np.linalg.norm(f, 1)"]
    assert_like_numpy(db, texts, variables, ulps=16, scale=1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_do_not_drift_along_any_axis(serve, dtype):
    server = serve()
    x = (np.random.default_rng(5).random((300_000, 3)) + 1000).astype(dtype)
    columns = [column.tolist() for column in x.T]
    sums = np.array([math.fsum(column) for column in columns])
    shifted = x.astype(np.float64) - 1000
    squares = [math.fsum((column - column.mean()) ** 2) for column in shifted.T]
    store(server, x=x, wide=np.ascontiguousarray(x.T))

    got = answers(server, ["x.sum(0)", "wide.sum(1)", "x.var(0)", "wide.var(1)"])
    for answer, exact in zip(got, [sums, sums, *[np.array(squares) / len(x)] * 2], strict=True):
        assert difference(answer.values, exact.astype(dtype), ulps=2) is None


def test_the_bits_are_the_same_at_any_thread_count(serve):
    x = np.random.default_rng(6).normal(size=(300, 700)) * np.logspace(-8, 8, 700)
    texts = over_axes(["sum", "var", "logsumexp"], "x", [None, 0, 1]) + ["(x.T * 3).mean(1)"]
    results = []
    for threads in (1, 2, 7):
        server = serve("--threads", threads, "--block-size", "4KiB")
        server.put("x", x)
        results.append([answer.values.tobytes() for answer in answers(server, texts)])
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("chunks", [None, "1,32"])
@pytest.mark.parametrize("threads", [1, 8])
def test_rows_that_are_reduced_in_pieces_serve_any_reader(serve, threads, chunks):
    server = serve("--threads", threads, "--block-size", "1KiB")
    x = np.random.default_rng(7).integers(-999, 999, (139, 139)).astype("float32")
    server.put("x", x, chunks=chunks)
    texts = [
        "x - x.max(1)[:, None]",
        "x - x.max(1)",
        "x - x.sum(1)[::-1, None]",
        "(x - x.min(1)[:, None]).T",
        "(x - x.max(1)[:, None] + x.min(1)).sum(0)",
    ]
    for text in texts:
        assert "at a time as it is read" in server.query(text, explain="true").text
        assert_like_numpy(server, [text], {"x": x}, stored=True)
