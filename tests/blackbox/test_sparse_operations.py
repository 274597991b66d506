"""Operations on sparse tensors against NumPy on their dense forms: values, dtype and layout.

Each runs twice: with room to work in memory, and with so little that sorts spill, joins go by
pieces, and dense operands are read box by box. Values are small integers, so sums are exact.
"""

import numpy as np
import pytest

from tests import oracle
from tests.coo import evaluate_sparse, put_sparse
from tests.harness import Server

random = np.random.default_rng(4)


def draw(shape, density=1.0, dtype=np.float32):
    values = random.integers(-3, 4, shape) * (random.random(shape) < density)
    return values.astype(dtype)


SPARSE = {
    "s": draw((90, 70), 0.2),
    "t": draw((90, 70), 0.3),
    "q": draw((70, 70), 0.1),
    "row": draw((70,), 0.5),
    "column": draw((90, 1), 0.5),
    "c": draw((12, 15, 20), 0.15),
    "k": draw((12, 20, 9), 0.2),
    "cube": draw((11, 11, 11), 0.4),
    # Rows of many batches, and rows without a gap.
    "wide": draw((5, 1500), 0.6),
    "filled": np.abs(draw((6, 300))) + 1,
    "large": draw((200, 200), 0.7),
    "nothing": draw((90, 70), 0),
    "hollow": draw((4, 0, 3)),
}
DENSE = {
    "d": draw((90, 70)),
    "v": draw((70,)),
    "u": draw((90,)),
    "m": draw((70, 37)),
    "w": draw((1500, 200)),
    "B": draw((15, 4)),
    "C": draw((20, 4)),
    "A": draw((12, 4)),
    "K": draw((12, 20, 9)),
}


@pytest.fixture(scope="module", params=["1GiB", "1MiB"])
def stocked(request, tmp_path_factory):
    flags = ["--block-size", "1KiB", "--memory", request.param]
    with Server(tmp_path_factory.mktemp("sparse"), *flags) as server:
        for name, values in SPARSE.items():
            put_sparse(server, name, values)
        for name, values in DENSE.items():
            server.put(name, values)
        yield server


def in_numpy(program, **more):
    return oracle.in_numpy(program, SPARSE | DENSE | more)


def check(db, program, layout, expected):
    assert db.query(program, discard=True).json()["layout"] == layout, program
    got = evaluate_sparse(db, program) if layout == "sparse" else db.evaluate(program)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), program
    np.testing.assert_allclose(got, expected, rtol=1e-5, err_msg=program)


def test_a_sort_spills_only_without_room(stocked):
    before = stocked.metrics()["eindb_disk_spilled_bytes_total"]
    assert stocked.query("tile(large, (3, 1)).T.copy()", discard=True).ok()
    has_spilled = stocked.metrics()["eindb_disk_spilled_bytes_total"] > before
    assert has_spilled == ("1MiB" in stocked.flags)


def programs(text):
    return [line.strip() for line in text.replace(";", "\n").splitlines() if line.strip()]


STAY_SPARSE = """
    s + t; s - s; -s; abs(s); s > 0; s != t; s * t; s * d; d * s; s * 2; s / 4; s ** 2; np.tanh(s)
    s * v; s * u[:, None]; column * d; column * v; s + row; row + column; s + nothing; s * nothing
    s * row; row * s; s * column; column * row; c[:, :, :1] * c[:1]
    large * large[0]; large[:, :1] * large; large[:, None, :3] * large[:9, :3]
    large[:, :, None] * large[:, None, :2]; large[:2, :, None] * large; wide * w.T[:5]
    wide * np.stack([wide, -wide]); wide[:, :, None] * np.stack([wide, -wide], axis=2)
    (s > 0) & (t < 0); (s > 0) | (t < 0); np.logical_and(d, s); np.where(s > 0, t, s)
    np.maximum(s, t); np.clip(s, -1, 2); s.astype(np.int8); (s / 8).astype(np.int32)
    q + q.T; large + large.T; s.T * t.T; s.T * d.T; s.T * u; abs(c.transpose(2, 0, 1))

    s.T; large.T; c.transpose(1, 2, 0); c.transpose(0, 2, 1); s.T.T; s.T[5]; s.T[3:60:4, ::-1]
    s[7]; s[:, 7]; s[5:80:3, 1::2]; s[::-1]; s[:, ::-3]; s[None, 3:4, None]; s[4:4]; c[2, :, 5]
    s.reshape(63, 100); s.T.reshape(-1); c.reshape(45, 80)[3:40:2, 7:]; s.reshape(3, 30, 70)[1, 4]
    np.broadcast_to(row, (40, 70)); np.broadcast_to(column, (3, 90, 5))
    np.broadcast_to(wide, (3, 5, 1500)); np.broadcast_to(row, (40, 70)) * t[:40]
    np.broadcast_to(wide[:, None], (5, 3, 1500))[1:, :, ::2]; np.broadcast_to(row, (40, 70)).T
    np.concatenate([s, t]); np.concatenate([s, column, t], axis=1); np.concatenate([s, t])[80:100:3]
    np.concatenate([s, t], axis=1)[:, 60:90:4]; np.stack([s] * 11, axis=1); np.tile(q, (2, 3))
    np.repeat(s, 2, axis=1); np.flip(c, (0, 2)); np.diagonal(q); np.diagonal(s, 3)
    np.diagonal(cube, 0, 0, 2); np.diagonal(cube, -1, 1, 0); s[[3, 1, 3]]; s[:, [5, 0]]; s[u > 0]
    np.tril(s); np.triu(s, 2); np.tril(c, -3); np.triu(s, -100); np.tril(row); np.kron(q[:9], q[:4])

    s[:, v > 0]; s[u > 9]; s[:, v > 9]; nothing[u > 0]; s[d > 0]; s[t > 0]; hollow[[3, 0]]
    s[u > 0][:, v < 0]; s[u > 0][3:20:2, 5:]; s[:, v > 0][4:, 1::3]; (s + t)[[8, 2, 2]][1:]
    wide[[4, 0, 4]]; wide[:, w[:, 0] > 0]; wide[:, np.arange(2000) * 7 % 1500]; wide[[2]][:, ::9]
    large[np.arange(500) * 7 % 200]; large[:, [9] * 300]; (-large)[[7, 3]]; large.copy()[[7, 3]]
    s.T[v > 0]; s.T[:, [8, 2, 2]]; c.transpose(2, 0, 1)[[3, 19, 3]]; c[[11, 0]]; c[:, [14, 2, 2]]
    c[..., C[:, 0] > 0]; c[[1, 1, 0], [4, 4, 9]]; c[:, [0, 1, 1], [5, 2, 3]]; c[[1, 0], :, [5, 7]]
    c[c != 0]; row[[69, 0, 0, 5]]; wide[np.arange(900) % 5, np.arange(900) * 7 % 1500]
    wide[[4, 0, 4]][:, 300:1100]; wide[[3, 1]][:, -1]; wide[[3, 1]][1:, 5:900:7]; s[u > 0][:, :1]
    c[[11, 0]][:, 3:9]; c[[11, 0]][:, 3:9, 4:6]; c[[11, 0]][:, 7, 5:]; c[[1, 0], [4, 9]][:, 2:15]
    large[::2]; large[::-1]; large[150:3:-7]; wide[::-1]; wide[::2]; c[::-2]; wide[:, ::-1]

    s @ q; s.T @ t; s @ t.T; s @ row; row @ s.T; c @ k; c @ k[0]; large @ large; wide @ wide.T
    wide.T[:60] @ wide; nothing @ q; np.outer(row, row); np.tensordot(c, k, ([0, 2], [0, 1]))
    np.einsum("ijk,ikl->lj", c, k); np.einsum("iji->j", cube); np.einsum("ij,ij->i", s, t)
    np.einsum("ij,jk,kl->il", s, q, q); np.einsum("ij,jkl->ikl", c[0], k.transpose(1, 0, 2))
    (s @ q)[::2, 5:50:3]; (c @ k)[3:, 2, 1:4]; (column * row)[4:80:5, 3:]
    hollow.sum(1); hollow.prod(1); hollow.sum(0); hollow.swapaxes(1, 2) @ hollow
"""

TURN_DENSE = """
    s + 1; np.exp(s); s + d; s == t; s >= 0; d / (abs(s) + 1); s.T + 1; large.T - 1; (s @ q).T + 1
    s[3, 4]; s.sum(); s.T.max(); filled.min(); wide.var(); s.argmin(); s.T.argmax(); row @ row
    np.trace(q); np.concatenate([s, d]); np.cumsum(s, 1); np.sort(s, 0); np.where(s > 0, d, s)
    s @ v; s @ m; u @ s; d.T @ s; s.T @ u; s.T @ d; v @ s.T; row @ m; row @ v; c @ K; c @ C
    (s @ m)[5:70:3, 2:30]; (s @ m).T; wide @ w; wide.T @ d[:5]; large.T @ w[:200]; nothing @ m
    np.tensordot(c, K, ([2], [1])); np.tensordot(K, c, ([0, 1], [0, 2])); np.outer(row, u)
    np.einsum("ijk,jr,kr->ir", c, B, C); np.einsum("ijk,ir,kr->jr", c, A, C)
    np.einsum("ijk,ir,jr->kr", c, A, B); np.einsum("ijk,ir,jr,kr->", c, A, B, C)
    np.einsum("ij,ij->", s, t); np.einsum("ij,ij->j", s, d); np.einsum("ijk,k->ji", c, C[:, 0])
"""


@pytest.mark.parametrize("program", programs(STAY_SPARSE))
def test_sparse_results(stocked, program):
    check(stocked, program, "sparse", in_numpy(program))


@pytest.mark.parametrize("program", programs(TURN_DENSE))
def test_dense_results(stocked, program):
    check(stocked, program, "dense", in_numpy(program))


@pytest.mark.parametrize("left", ["s", "column", "row"])
@pytest.mark.parametrize("right", ["t", "d", "row", "column", "v"])
def test_a_quotient_is_zero_where_the_dividend_is(stocked, left, right):
    expected = in_numpy(f"np.where({left} != 0, {left} / {right}, 0)")
    check(stocked, f"{left} / {right}", "sparse", expected)


@pytest.mark.parametrize(
    "name", ["sum", "mean", "var", "std", "min", "max", "any", "all", "count_nonzero"]
)
def test_reductions_count_unfilled_cells(stocked, name):
    operands = {
        "s": [0, 1],
        "s.T": [0],
        "c": [1, (0, 2)],
        "c.transpose(2, 0, 1)": [0, 1, (1, 2)],
        "wide": [1],
        "filled": [0, 1],
        "-filled": [1],
        "large": [0],
    }
    for operand, choices in operands.items():
        for axis in choices:
            program = f"np.{name}({operand}, axis={axis})"
            check(stocked, program, "sparse", in_numpy(program))


@pytest.mark.parametrize("name", ["argmin", "argmax"])
@pytest.mark.parametrize("operand", ["s", "abs(s)", "-abs(wide)", "filled", "c.transpose(2, 0, 1)"])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_the_first_extreme_may_be_an_unfilled_cell(stocked, name, operand, axis):
    program = f"np.{name}({operand}, axis={axis})"
    check(stocked, program, "dense", in_numpy(program))


@pytest.mark.parametrize(
    "dtype",
    [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    + ["bool", "float16", "float64", "complex64", "complex128"],
)
def test_every_dtype(stocked, dtype):
    twist = " * (1 - 2j)" if dtype.startswith("complex") else ""
    setup = (
        f"x = (q.astype(np.int64){twist}).astype(np.{dtype}); "
        f"y = (m.astype(np.int64){twist}).astype(np.{dtype}); "
    )
    names = {"np": np, **SPARSE, **DENSE}
    exec(setup, names)
    cases = {
        "sparse": "x + x.T; x * x[3]; x @ x; x.sum(0); x.sum(1); x.max(0); x[:3].prod(0)",
        "dense": "x @ y; x.T @ y; x @ y[:, 0]; y[:, 0] @ x; x.argmax(1)",
    }
    for layout, text in cases.items():
        for program in programs(text):
            check(stocked, setup + program, layout, in_numpy(program, **names))


def test_writes_to_a_local_pile_up_in_order(stocked):
    program = """
x = s.copy()
for i in range(200):
    x[i * 7 % 90, i * 11 % 70] = i % 5
    if i % 40 == 0:
        x[i % 90] = row
        x[10:80:3, i % 70 :] = 0
x[20:40, ::-2] = d[:20, :35]
x"""
    names = {**SPARSE, **DENSE}
    exec(program, names)
    check(stocked, program, "sparse", names["x"])


@pytest.mark.parametrize(
    ("name", "key", "values"),
    [
        ("s", "[5, 80, 5]", "t[:3]"),
        ("s", "u > 0", "0"),
        ("s", ":, [69, 0, 69, 3]", "d[:, :4]"),
        ("s", "[]", "1"),
        ("c", ":, [1, 1, 0], [5, 5, 7]", "A[:, :3]"),
        ("wide", ":, np.arange(2000) * 7 % 1500", "np.arange(2000) % 3"),
    ],
)
def test_writes_at_points_keep_the_last(stocked, name, key, values):
    program = f"x = {name} * 1\nx[{key}] = {values}\nx"
    check(stocked, program, "sparse", in_numpy(program))


def test_gradients_reach_dense_operands(stocked):
    s, d, m, c, b, k = map(in_numpy, "sdmcBC")
    cases = {
        "grad(((s @ m) ** 2).sum(), m)": 2 * s.T @ (s @ m),
        "grad(((d.T @ s) ** 2).sum(), d)": 2 * s @ (s.T @ d),
        "grad(((s * d) ** 2).sum(), d)": 2 * s * s * d,
        "grad((s * v).sum(), v)": s.sum(0),
        "grad(((s + d) ** 2).sum(), d)": 2 * (s + d),
        "grad((s * (d @ m @ m.T)).sum(), d)": s @ m @ m.T,
        'grad((einsum("ijk,jr,kr->ir", c, B, C) ** 2).sum(), B)': np.einsum(
            "ir,ijk,kr->jr", 2 * np.einsum("ijk,jr,kr->ir", c, b, k), c, k
        ),
    }
    for program, expected in cases.items():
        check(stocked, program, "dense", expected)


@pytest.mark.parametrize("axes", [[0] * 40, [0, 1] * 20])
def test_doubling_costs_only_the_entries(db, axes):
    steps = "".join(f"x = concatenate([x, x], {axis})\n" for axis in axes)
    assert db.query(f"x = Sparse.zeros([1, 1])\n{steps}x.nnz").json() == 0


def with_gaps_and_non_finite(dtype):
    """Rows with no entry, with every entry, with ties, and with NaN or infinities."""
    x = oracle.random_array(np.random.default_rng(7), dtype, (12, 300), zeros=0.7)
    x[0], x[1], x[2, 3:] = 0, 2, 0
    if x.dtype.kind in "fc":
        x[3], x[4], x[5] = -np.abs(x[3]), -1000 - np.abs(x[4]), np.nan
        x[6, 9], x[7, 9], x[8, 9], x[9, 2:] = np.nan, np.inf, -np.inf, np.nan
    return np.where(x == 0, np.zeros_like(x), x)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "float64"])
def test_what_is_computed_from_the_entries_alone(db, dtype):
    x = with_gaps_and_non_finite(dtype)
    put_sparse(db, "x", x)
    exact = [f"np.diff(x, {n}, {axis})" for n in (1, 3) for axis in (0, 1)]
    exact += ["np.diff(x, prepend=0, append=3)", "np.array_equal(x, x, equal_nan=True)"]
    exact += [f"topk(x, {k}, 1)[{part}]" for k in (0, 1, 40, 300) for part in (0, 1)]
    exact += ["topk(x, 5, 0)[1]", "topk(x.reshape(4, 3, 300), 2, 1)[1]"]
    for options in ["", "equal_nan=True", "atol=2", "rtol=0.5", "atol=inf", "rtol=nan", "atol=-1"]:
        exact += [f"np.isclose(x, {y}, {options})" for y in ("x", "x[::-1]", "x[2]", "0", "2")]
        exact += [f"np.allclose(x[:3], x[:3] * 1.25, {options})"]
    oracle.assert_like_numpy(db, exact, {"x": x}, stored=True)
    rounded = [
        f"{name}({operand}, axis={axis})"
        for name in ("logsumexp", "nanvar", "nanstd")
        for operand in ("x", "x[:4]", "x[:0]")
        for axis in (None, 0, 1, ())
    ]
    oracle.assert_like_numpy(db, rounded, {"x": x}, ulps=8, scale=1, stored=True)


def test_the_smallest_may_be_unfilled_cells(stocked):
    expected = np.argsort(SPARSE["s"], kind="stable")[:, :20]
    check(stocked, "topk(s, 20, largest=False)[1]", "dense", expected)


def test_gradients_reach_unfilled_cells(stocked):
    x = SPARSE["row"]
    check(stocked, "grad(logsumexp(row), row)", "dense", np.exp(x) / np.exp(x).sum())
    check(stocked, "grad(nanvar(row), row)", "dense", 2 * (x - x.mean()) / x.size)
