"""Random values.

The distributions of counts. Small means are drawn by summing the probabilities, and large ones by
Hörmann's transformed rejection.
"""

import math

import numpy as np

_SMALL_MEAN = 10


def _countable(value, name):
    """A parameter that is about as large as the counts, which must fit in int64."""
    x = _parameter(value, name, "not negative")
    if not (x < 9.2e18).all():
        raise ValueError(f"{name} is NaN, or too large for counts in int64")
    return x


def _by_summing(first, ratio, shape):
    """`first` is the probability of 0, and `ratio(k)` that of k over that of k - 1."""
    left = _open_uniforms(shape)
    term, count = first, 0
    for k in range(1, 6 * _SMALL_MEAN):
        left = left - term
        count = count + ((left > 0) & (ratio(k) > 0))
        term = term * ratio(k)
    return count


def _by_rejection(a, b, centre, height, log_probability, shape):
    def propose():
        u = _open_uniforms(shape) - 0.5
        margin = 0.5 - np.abs(u)
        k = np.floor((2 * a / margin + b) * u + centre)
        under_hat = _open_uniforms(shape) * height / (a / margin**2 + b)
        return np.maximum(k, 0), (k >= 0) & (np.log(under_hat) <= log_probability(k))

    return _first_accepted(propose, 24).astype(np.int64)


def _by_size_of_mean(mean, small, large):
    """For one mean, only the method that it needs is computed."""
    if mean.ndim == 0:
        return small() if mean < _SMALL_MEAN else large()
    return np.where(mean < _SMALL_MEAN, small(), large())


def _poissons(mean, shape):
    def large():
        m = np.maximum(mean, _SMALL_MEAN)
        b = 0.931 + 2.53 * np.sqrt(m)
        height = 1.1239 + 1.1328 / (b - 3.4)
        return _by_rejection(
            -0.059 + 0.02483 * b,
            b,
            m + 0.43,
            height,
            lambda k: k * np.log(m) - m - gammaln(k + 1),
            shape,
        )

    return _by_size_of_mean(
        mean, lambda: _by_summing(np.exp(-mean), lambda k: mean / k, shape), large
    )


def _binomials(n, chance, shape):
    p = np.minimum(chance, 1 - chance)
    odds = p / (1 - p)

    def small():
        return _by_summing(np.exp(n * np.log1p(-p)), lambda k: (n - k + 1) / k * odds, shape)

    def large():
        deviation = np.sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * deviation
        mode = np.floor((n + 1) * p)
        at_mode = gammaln(mode + 1) + gammaln(n - mode + 1)

        def over_mode(k):
            log_ratio = at_mode - gammaln(k + 1) - gammaln(n - k + 1) + (k - mode) * np.log(odds)
            return np.where(k <= n, log_ratio, -np.inf)

        height = (2.83 + 5.1 / b) * deviation
        return _by_rejection(
            -0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, height, over_mode, shape
        )

    count = _by_size_of_mean(n * p, small, large)
    return np.where(chance > 0.5, n.astype(np.int64) - count, count)


@named("np.random.poisson")
def _random_poisson(lam=1.0, size=None, *, seed=None):
    """Counts of events that come at random, lam of them on average."""
    lam = _countable(lam, "lam")
    return _poissons(lam, _sample_shape(size, lam))


@named("np.random.binomial")
def _random_binomial(n, p, size=None, *, seed=None):
    """Counts of successes in n trials, each with the chance p."""
    n = _countable(n, "n")
    p = _parameter(p, "p", "a probability")
    return _binomials(np.floor(n), p, _sample_shape(size, n, p))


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
    return _poissons(_gammas(n, extents) * (1 - p) / p, extents)


@named("np.random.multinomial")
def _random_multinomial(n, pvals, size=None, *, seed=None):
    """How n trials fall among outcomes with these chances; the last takes what is left."""
    n, pvals = _countable(n, "n"), _parameter(pvals, "pvals", "a probability")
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
    counts = np.broadcast_to(np.floor(n), shape)[..., None]
    for level in range(levels):
        halves = chances.reshape(*pvals.shape[:-1], 2**level, 2, 2 ** (levels - level - 1)).sum(-1)
        share = np.where(halves[..., 0] > 0, halves[..., 0] / halves.sum(-1), 0)
        first = _binomials(counts, share, counts.shape)
        counts = np.stack([first, counts - first], -1).reshape(*shape, 2 ** (level + 1))
    return counts[..., :outcomes].astype(np.int64)
