"""Constructors beside NumPy's, and random tensors beside the distributions that they claim."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from tests.oracle import DTYPES, check


@pytest.mark.parametrize(
    "program",
    [
        "np.array(3)",
        "np.array(3) * np.ones(1, np.int8)",
        "np.array([[1, 2.5], [True, 0]])",
        "np.array([1.9, -1.9], dtype=np.int16)",
        "np.array([])",
        "np.zeros(())",
        "np.zeros((2, 0, 3))",
        "np.full((2, 3), [1, 2, 3])",
        "np.full(2, 1 + 2j)",
        "np.full(2, True)",
        "np.full_like(np.arange(3), 2.7)",
        "np.zeros_like([[1.0, 2.0]], dtype=np.uint8)",
        "np.ones_like(np.arange(3), shape=(2, 2))",
        "np.arange(1000)[997:3:-7]",
        "np.arange(1001).reshape(7, 11, 13)[1::2, :, ::3]",
        "np.arange(10, -10, -3)",
        "np.arange(5, 1)",
        "np.arange(stop=3)",
        "np.arange(2.5)",
        "np.arange(1, 2, 0.1)",
        "np.arange(-1, 100, 0.3, dtype=np.float32)",
        "np.arange(0, 9, 0.7, dtype=np.float16)",
        "np.arange(-3, 3, 0.5, dtype=np.int64)",
        "np.arange(0.5, 9, 2.5, dtype=np.int32)",
        "np.arange(0, 1, np.inf)",
        "np.arange(2**62, 2**62 + 9, 4)",
        "np.arange(-(2**63), 2**63 - 1, 2**62)",
        "np.arange(300, dtype=np.uint8)",
        "np.linspace(0, 1)",
        "np.linspace(-3.3, 7.1, 1001)",
        "np.linspace(2, 3, 5, endpoint=False)",
        "np.linspace(2, 3, 1)",
        "np.linspace(2, 3, 0)",
        "np.linspace(-5, 5, 8, dtype=np.int32)",
        "np.linspace(0, 2j, 3)",
        "np.linspace([0, 10], 20, 3, axis=1)",
        "np.eye(40)",
        "np.eye(30, 50, k=-7)",
        "np.eye(2, 3, 10**12)",
        "np.eye(0)",
        "np.identity(3)",
    ],
)
def test_constructors_give_what_numpy_gives(db, program):
    check(db, program)


@pytest.mark.parametrize("dtype", DTYPES)
def test_constructors_take_every_dtype(db, dtype):
    for call in ["zeros(3", "ones((2, 1)", "full(2, 7", "arange(2", "eye(2", "array([0, 3]"]:
        check(db, f"np.{call}, dtype='{dtype}')")


def truncated(low, high):
    call = f"Dense.truncated_normal([5000], 1, 2, minval={low}, maxval={high}"
    return call, stats.truncnorm((low - 1) / 2, (high - 1) / 2, 1, 2)


@pytest.mark.parametrize(
    ("call", "distribution"),
    [
        ("rand(5000", stats.uniform()),
        ("np.random.random((50, 100), dtype=float32", stats.uniform()),
        ("np.random.uniform(-2, 6, size=5000", stats.uniform(-2, 8)),
        ("Dense.random_uniform([5000], minval=3, maxval=4", stats.uniform(3, 1)),
        ("randn(50, 100", stats.norm()),
        ("np.random.standard_normal(5000", stats.norm()),
        ("np.random.normal(full(5000, 5), 3", stats.norm(5, 3)),
        ("Dense.random_normal([5000], mean=-1, std=0.5", stats.norm(-1, 0.5)),
        ("Dense.truncated_normal([5000], mean=100, std=3", stats.truncnorm(-2, 2, 100, 3)),
        truncated(0, 2.5),
        truncated(2, 3),
        truncated(2, 9),
        truncated(41, np.inf),
        truncated(-np.inf, -9),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_random_values_follow_their_distribution(db, call, distribution):
    values = db.evaluate(f"{call}, seed=1)").ravel()
    low, high = distribution.support()
    assert low <= values.min() and values.max() <= high
    assert stats.kstest(values, distribution.cdf).pvalue > 1e-3
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 4 / np.sqrt(len(values))


def test_random_integers_are_equally_likely(db):
    values = db.evaluate("np.random.randint(-3, 4, size=7000, seed=1)")
    found, counts = np.unique(values, return_counts=True)
    assert found.tolist() == list(range(-3, 4))
    assert stats.chisquare(counts).pvalue > 1e-3


def test_a_seed_gives_the_same_values_at_any_thread_count_and_block_size(db, serve):
    program = "stack([rand(9000, seed=7), randn(9000, seed=7)])"
    assert_array_equal(db.evaluate(program), serve("--threads", 1).evaluate(program))
    assert not np.any(db.evaluate("rand(9, seed=7)") == db.evaluate("rand(9, seed=8)"))
    assert not np.any(db.evaluate("rand(9)") == db.evaluate("rand(9)"))
