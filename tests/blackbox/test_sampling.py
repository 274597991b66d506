"""Each distribution against SciPy's, and the generators that draw from them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

COUNT = 20_000
# The seeds are fixed, so this is the chance that a right method fails on its first run.
LEVEL = 1e-4

CONTINUOUS = {
    "standard_exponential(": stats.expon(),
    "exponential(2, ": stats.expon(scale=2),
    "standard_gamma(0.2, ": stats.gamma(0.2),
    "gamma(1, 3, ": stats.gamma(1, scale=3),
    "gamma(40, 0.5, ": stats.gamma(40, scale=0.5),
    "beta(0.5, 3, ": stats.beta(0.5, 3),
    "chisquare(3, ": stats.chi2(3),
    "f(3, 7, ": stats.f(3, 7),
    "standard_t(2.5, ": stats.t(2.5),
    "standard_cauchy(": stats.cauchy(),
    "lognormal(1, 0.5, ": stats.lognorm(0.5, scale=np.e),
    "laplace(1, 2, ": stats.laplace(1, 2),
    "logistic(1, 2, ": stats.logistic(1, 2),
    "gumbel(1, 2, ": stats.gumbel_r(1, 2),
    "rayleigh(2, ": stats.rayleigh(scale=2),
    "weibull(1.5, ": stats.weibull_min(1.5),
    "pareto(3, ": stats.lomax(3),
    "power(2.5, ": stats.powerlaw(2.5),
    "triangular(1, 2, 5, ": stats.triang(0.25, 1, 4),
    "wald(2, 3, ": stats.invgauss(2 / 3, scale=3),
    "normal(1, 2, ": stats.norm(1, 2),
    "uniform(1, 3, ": stats.uniform(1, 2),
}

DISCRETE = {
    "integers(-3, 4, ": stats.randint(-3, 4),
    "integers([2], 5, endpoint=True, ": stats.randint(2, 6),
    "poisson(0.3, ": stats.poisson(0.3),
    "poisson(9.9, ": stats.poisson(9.9),
    "poisson([10], ": stats.poisson(10),
    "poisson(1000, ": stats.poisson(1000),
    "poisson(1e6, ": stats.poisson(1e6),
    "binomial(5, 0.7, ": stats.binom(5, 0.7),
    "binomial([20], 0.5, ": stats.binom(20, 0.5),
    "binomial(10**6, 0.9, ": stats.binom(10**6, 0.9),
    "binomial(10**9, 1e-9, ": stats.binom(10**9, 1e-9),
    "binomial(2000, 0.5, ": stats.binom(2000, 0.5),
    "binomial(10**15, 2e-14, ": stats.poisson(20),
    "binomial(10**18, 2e-17, ": stats.poisson(20),
    "geometric(0.2, ": stats.geom(0.2),
    "negative_binomial(4, 0.25, ": stats.nbinom(4, 0.25),
    "choice(3, p=[0.2, 0, 0.8], ": stats.rv_discrete(values=([0, 2], [0.2, 0.8])),
    "choice([5, 6, 7], ": stats.randint(5, 8),
}


def drawn(db, call, size=COUNT):
    return db.evaluate(f"np.random.default_rng(7).{call}size={size})")


@pytest.mark.parametrize("call", CONTINUOUS)
def test_continuous_distributions(db, call):
    values = drawn(db, call)
    assert values.dtype == np.float64
    assert stats.kstest(values, CONTINUOUS[call].cdf).pvalue > LEVEL


def assert_discrete(values, law):
    """Spread evenly over its own step of the distribution function, each value is uniform."""
    assert values.dtype == np.int64
    jitter = np.random.default_rng(0).random(len(values))
    assert (law.pmf(values) > 0).all()
    assert stats.kstest(law.cdf(values) - jitter * law.pmf(values), "uniform").pvalue > LEVEL


@pytest.mark.parametrize("call", DISCRETE)
def test_discrete_distributions(db, call):
    assert_discrete(drawn(db, call), DISCRETE[call])


@pytest.mark.parametrize(
    ("call", "mean", "variance"),
    [
        ("poisson(1e16, ", 1e16, 1e16),
        ("poisson(9e18, ", 9e18, 9e18),
        ("binomial(10**16, 0.5, ", 5e15, 2.5e15),
        ("binomial(9 * 10**18, 0.9, ", 8.1e18, 8.1e17),
        ("negative_binomial(1e17, 0.5, ", 1e17, 2e17),
    ],
)
def test_huge_counts_are_normal(db, call, mean, variance):
    assert stats.kstest((drawn(db, call) - mean) / variance**0.5, "norm").pvalue > LEVEL


@pytest.mark.parametrize("trials", [5, 2**53 + 3, 2**62 + 1])
def test_every_trial_is_counted(db, trials):
    assert db.evaluate(f"np.random.binomial({trials}, 1)") == trials
    assert (drawn(db, f"multinomial({trials}, [0.2, 0.7, 0.1], ", 50).sum(1) == trials).all()


def test_distributions_of_vectors(db):
    counts = drawn(db, "multinomial(50, [0.1, 0.5, 0, 0.15, 0.25], ", 4000)
    assert (counts.sum(1) == 50).all() and not counts[:, 2].any()
    for column, chance in [(0, 0.1), (1, 0.5), (4, 0.25)]:
        assert_discrete(counts[:, column], stats.binom(50, chance))

    shares = drawn(db, "dirichlet([0.5, 2, 3], ")
    assert_allclose(shares.sum(1), 1)
    assert stats.kstest(shares[:, 0], stats.beta(0.5, 5).cdf).pvalue > LEVEL

    points = drawn(db, "multivariate_normal([1, 2], [[4, -1], [-1, 2]], ")
    for weights, law in [([1, 0], stats.norm(1, 2)), ([1, 1], stats.norm(3, 2))]:
        assert stats.kstest(points @ weights, law.cdf).pvalue > LEVEL


def test_the_edges_of_parameters(db):
    program = """[np.random.binomial([0, 7, 7, 50], [0.5, 0, 1, 1]), np.random.poisson([0]),
        np.random.geometric([1]), np.random.gamma([0]), np.random.multinomial(3, [1])]"""
    assert [one["data"] for one in db.query(program).json()] == [[0, 0, 7, 50], [0], [1], [0], [3]]


@pytest.mark.parametrize(
    "call",
    [
        "exponential(-1)",
        "beta([1, 0], 1)",
        "binomial(3, 1.5)",
        "poisson([1, 2], 3)",
        "choice(3, 4, False)",
        "choice(0)",
        "choice(2, p=[0.5, 0.6])",
        "choice(3, 2, False, [1, 0, 0])",
        "multinomial(3, [0.7, 0.7, 0.1])",
        "integers([3], 3)",
        "integers([0, 0], [9, 257], dtype=np.uint8)",
        "integers([0, -1], 9, dtype=np.uint8)",
        "poisson([1, np.nan])",
        "poisson(1e30)",
        "negative_binomial(1, 1e-30)",
    ],
)
def test_what_numpy_refuses(db, call):
    with pytest.raises(ValueError):
        eval(f"np.random.default_rng().{call}")
    assert db.query(f"default_rng().{call}").status == 400


def test_a_generator_moves_on_and_repeats_from_its_seed(db):
    program = """
        def draw(rng): return rng.exponential()
        rng = default_rng(3)
        [draw(rng), draw(rng), rng.random(), default_rng(3).exponential(), rand()]
    """
    first, second = db.query(program).json(), db.query(program).json()
    assert first[:4] == second[:4] and first[4] != second[4]
    assert len(set(first[:3])) == 3 and first[0] == first[3]
    db.query("default_rng().sum(1)").fails("bad_request", "no method 'sum'")


def test_drawing_without_replacement(db):
    assert sorted(db.evaluate("np.random.choice(9, 9, replace=False)")) == list(range(9))
    program = "seed(1); array([choice(3, 2, False, [0.7, 0.2, 0.1]) for i in range(1000)])"
    pairs = db.evaluate(program)
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert stats.chisquare(np.bincount(pairs[:, 0]), [700, 200, 100]).pvalue > LEVEL


def test_shuffling(db):
    x = np.arange(60).reshape(20, 3)
    db.put("x", x)
    db.query("default_rng(1).shuffle(x)").ok()
    shuffled = db.get("x")
    assert not np.array_equal(shuffled, x)
    assert_array_equal(shuffled[np.argsort(shuffled[:, 0])], x)

    items = db.query("items = list(range(20)); np.random.shuffle(items); items").json()
    assert items != sorted(items) == list(range(20))

    columns = db.evaluate("default_rng(1).permutation(x, axis=1)", {"x": x.T})
    assert_array_equal(columns - columns[0], np.broadcast_to([[0], [1], [2]], (3, 20)))
    apart = db.evaluate("default_rng(1).permuted(x, axis=0)", {"x": x})
    assert_array_equal(np.sort(apart, 0), x)
    assert len(set(apart[:, 1] - apart[:, 0])) > 1
