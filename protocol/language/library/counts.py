"""Random values.

The distributions of counts.
"""

import math

import numpy as np


def _countable(value, name):
    """A parameter that is about as large as the counts, which must fit in int64."""
    x = _parameter(value, name, "not negative")
    if not (x < 9.2e18).all():
        raise ValueError(f"{name} is NaN, or too large for counts in int64")
    return x


def _trials(n):
    """As int64, since float64 would round a number beyond 2^53."""
    _countable(n, "n")
    return _tensor(n).astype(np.int64)


def _binomials(n, chance, shape):
    count = _rare_successes(n, np.minimum(chance, 1 - chance), shape).astype(np.int64)
    return np.where(chance > 0.5, n - count, count)


@named("np.random.poisson")
def _random_poisson(lam=1.0, size=None, *, seed=None):
    """Counts of events that come at random, lam of them on average."""
    lam = _countable(lam, "lam")
    return _poissons(lam, _sample_shape(size, lam)).astype(np.int64)


@named("np.random.binomial")
def _random_binomial(n, p, size=None, *, seed=None):
    """Counts of successes in n trials, each with the chance p."""
    n = _trials(n)
    p = _parameter(p, "p", "a probability")
    return _binomials(n, p, _sample_shape(size, n, p))


@named("np.random.geometric")
def _random_geometric(p, size=None, *, seed=None):
    """Counts of trials up to and with the first success."""
    p = _parameter(p, "p", "a probability")
    if (p == 0).any():
        raise ValueError("p must be positive")
    trials = np.ceil(_exponentials(_sample_shape(size, p)) / -np.log1p(-p))
    return np.clip(trials, 1, 2.0**62).astype(np.int64)


@named("np.random.negative_binomial")
def _random_negative_binomial(n, p, size=None, *, seed=None):
    """Counts of failures before n successes."""
    n = _parameter(n, "n", "positive")
    p = _parameter(p, "p", "a probability")
    extents = _sample_shape(size, n, p)
    if (p == 0).any():
        raise ValueError("p must be positive")
    _countable((n + 10 * np.sqrt(n)) * (1 - p) / p, "n / p")
    return _poissons(_gammas(n, extents) * (1 - p) / p, extents).astype(np.int64)


@named("np.random.multinomial")
def _random_multinomial(n, pvals, size=None, *, seed=None):
    """How n trials fall among outcomes with these chances; the last takes what is left."""
    n, pvals = _trials(n), _parameter(pvals, "pvals", "a probability")
    if pvals.ndim == 0 or pvals.shape[-1] == 0:
        raise ShapeError("there must be at least one outcome")
    if (pvals[..., :-1].sum(-1) > 1 + 1e-12).any():
        raise ValueError("the chances sum to more than 1")
    shape = _sample_shape(size, n, pvals[..., 0])
    outcomes = pvals.shape[-1]
    # Halving the outcomes takes a logarithmic number of draws, each for all groups at once.
    levels = math.ceil(math.log2(outcomes))
    last = np.maximum(1 - pvals[..., :-1].sum(-1, keepdims=True), 0)
    padding = np.zeros((*pvals.shape[:-1], 2**levels - outcomes))
    chances = np.concatenate([pvals[..., :-1], last, padding], -1)
    counts = np.broadcast_to(n, shape)[..., None]
    for level in range(levels):
        halves = chances.reshape(*pvals.shape[:-1], 2**level, 2, 2 ** (levels - level - 1)).sum(-1)
        share = np.where(halves[..., 0] > 0, halves[..., 0] / halves.sum(-1), 0)
        first = _binomials(counts, share, counts.shape)
        counts = np.stack([first, counts - first], -1).reshape(*shape, 2 ** (level + 1))
    return counts[..., :outcomes]
