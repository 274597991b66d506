"""Integer arrays and masks, for reads and writes, beside NumPy."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.oracle import DTYPES, assert_same, check, in_numpy, sample

SUBSCRIPTS = [
    "[2, 0, -1, 2]",
    "[]",
    "[[0, 1], [4, 3]]",
    ":, [1, 1, 5]",
    "..., [8, 0]",
    "[0, 1], [2, 3]",
    "[0, 1], :, [2, 3]",
    "1, :, [2, 3]",
    ":, 1, [2, 3]",
    ":, [0], ..., [1]",
    "[[0], [3]], [1, 2, 6], ::-2",
    "None, ::-1, [1, 2], None",
    "[1, 0], None, [2, 2]",
    "np.array(3), 1:",
    "x > 3",
    "x > 100",
    "x[:, :, 0] > 0",
    ":, x[0] > 0",
    "x[:, 0, 0] > 0, 2:, 1",
    "[True, False, False, False, True], :, [1, 2]",
    "np.array(True)",
    "np.array(False), 0",
]


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize("subscripts", SUBSCRIPTS)
def test_reads_and_writes(db, subscripts, layout):
    x = sample((5, 7, 9), "float64").round(-1)
    read = f"x[{subscripts}]"
    selected = in_numpy(read, {"x": x})
    db.put("x", x, layout=layout)
    assert_same(db.evaluate(read), selected)
    assert db.query(read).json()["layout"] == layout

    db.put("v", np.arange(selected.size).reshape(selected.shape))
    for value in ["0", "2.5", "v"]:
        db.put("x", x, layout=layout)
        for program in [f"y = x + 0\ny[{subscripts}] = {value}\ny", f"{read} = {value}\nx"]:
            assert_same(db.evaluate(program), in_numpy(program, {"x": x, "v": db.get("v")}))
        assert db.info("x")["layout"] == layout


@st.composite
def indexed_shapes(draw):
    """A shape, and subscripts for it with at least one array."""
    shape = draw(st.lists(st.integers(1, 9), min_size=1, max_size=4))
    count = draw(st.integers(0, 4))
    items = []
    for extent in shape:
        index = st.integers(-extent, extent - 1)
        indices = st.lists(index, min_size=count, max_size=count)
        column = st.lists(index, min_size=2, max_size=2).map(lambda pair: [[i] for i in pair])
        part = st.slices(extent).map(lambda s: f"{s.start}:{s.stop}:{s.step}")
        items.append(str(draw(st.one_of(indices, column, index, part) if items else indices)))
    order = draw(st.permutations(range(len(shape))))
    items = [items[axis] for axis in order]
    if draw(st.booleans()):
        items.insert(draw(st.integers(0, len(items))), draw(st.sampled_from(["None", "..."])))
    return [shape[axis] for axis in order], ", ".join(items)


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(indexed_shapes(), st.sampled_from(DTYPES), st.sampled_from(["dense", "sparse"]))
def test_random_subscripts(db, indexed, dtype, layout):
    shape, subscripts = indexed
    x, read = sample(shape, dtype), f"x[{subscripts}]"
    selected = in_numpy(read, {"x": x})
    v = sample(selected.shape, dtype, seed=1)
    db.put("x", x, layout=layout)
    assert_same(db.evaluate(read), selected)
    program = f"{read} = v\nx"
    assert_same(db.evaluate(program, {"v": v}), in_numpy(program, {"x": x, "v": v}))


@pytest.mark.parametrize(
    "program",
    [
        "x[i]",
        "x[np.sort(i)]",
        "x[i[:9]][::-2, 1]",
        "x.T[:, i]",
        "x.flatten()[i * 3]",
        "(x * 2)[i, i % 3]",
        "x[:, [2, 0]]",
        "x[i] = np.arange(len(i))[:, None]\nx",
        "x[i[:50], i[:50] % 3] = i[:50]\nx",
        "x[i[:50], ::-2] += 1\nx",
        "y = x.T + 0\ny[:, i] = i\ny[::2, 5::3]",
        "wide[[3, 0, 3], 1:] = np.arange(3)[:, None]\nwide",
        "np.take(x, i, axis=0)",
        "np.take(x, [[-1, 5]])",
        "np.take(x, [-7, 9], axis=1, mode='wrap')",
        "np.take(x, [-7, 9], axis=1, mode='clip')",
        "np.take_along_axis(x, i[:, None] % [3, 2], 1)",
        "np.take_along_axis(x, i.reshape(-1, 3), axis=0)",
        "np.argwhere(x > 30)",
        "np.argwhere(x.reshape(10, 1, 30, 30))",
        "np.argwhere(x[0, 0] > 1000)",
        "np.argwhere(x[:0])",
        "np.nonzero(x)[1]",
        "np.flatnonzero(x < -38)",
    ],
)
def test_across_many_blocks(db, program):
    indices = np.random.default_rng(0).integers(-3000, 3000, 3000)
    x = sample((3000, 3), "float32") * 4
    check(db, program, x=x, i=indices, wide=np.ones((4, 1500)))


def test_a_gradient_sums_over_repeated_rows(db):
    random = np.random.default_rng(0)
    indices, weights = random.integers(0, 500, 4000), random.integers(0, 9, (2, 4000, 3))
    expected = np.zeros((2, 500, 3), np.float32)
    np.add.at(expected, (slice(None), indices), weights)
    db.put("w", np.ones_like(expected))
    program = "grad((w[:, i] * c).sum(), w)"
    assert_same(db.evaluate(program, {"i": indices, "c": weights}), expected)


def test_a_few_elements_cost_what_they_touch(db):
    db.put("x", shape="1000000,1000000", dtype="int8")
    db.query("x[[3, 999999], [5, 0]] = [1, 2]").ok()
    assert db.evaluate("x[[999999, 3, 4], [0, 5, 5]]").tolist() == [2, 1, 0]
    assert db.info("x")["stored_bytes"] < 2**20


def test_a_list_of_indices_does_not_stop_an_explanation(db):
    db.put("x", np.zeros((5, 3)))
    assert db.query("x[[4, 0]].sum(1)", explain=True).json()["shape"] == [2]
