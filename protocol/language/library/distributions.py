"""Random values.

The distributions. Each is a lazy formula over uniform, normal and gamma values.
"""

import numpy as np


def _parameter(value, name, rule=None):
    """As float64, after checking that it is "positive", "not negative" or a "probability"."""
    x = value if isinstance(value, (int, float)) else _tensor(value).astype(np.float64)
    if rule is not None:
        is_wrong = x <= 0 if rule == "positive" else x < 0
        if rule == "a probability":
            is_wrong = is_wrong | (x > 1) | (x != x)
        if is_wrong if isinstance(is_wrong, bool) else is_wrong.any():
            raise ValueError(f"{name} must be {rule}")
    return np.array(x, np.float64)


def _open_uniforms(shape):
    """Never 0 and never 1."""
    return (np.random.randint(0, 2**52, shape) + 0.5) * 2.0**-52


def _exponentials(shape):
    return -np.log(_open_uniforms(shape))


def _gammas(k, shape):
    return np.exp(_log_gammas(k, shape))


@named("np.random.standard_exponential")
def _random_standard_exponential(size=None, dtype=np.float64, *, seed=None):
    """Exponential values with mean 1."""
    return _exponentials(_sample_shape(size)).astype(dtype)


@named("np.random.exponential")
def _random_exponential(scale=1.0, size=None, *, seed=None):
    """Exponential values with mean scale."""
    scale = _parameter(scale, "scale", "not negative")
    return scale * _exponentials(_sample_shape(size, scale))


@named("np.random.standard_gamma")
def _random_standard_gamma(shape, size=None, *, seed=None):
    """Gamma values of that shape, with scale 1."""
    shape = _parameter(shape, "shape", "not negative")
    return _gammas(shape, _sample_shape(size, shape))


@named("np.random.gamma")
def _random_gamma(shape, scale=1.0, size=None, *, seed=None):
    """Gamma values of that shape and scale."""
    shape = _parameter(shape, "shape", "not negative")
    scale = _parameter(scale, "scale", "not negative")
    return scale * _gammas(shape, _sample_shape(size, shape, scale))


@named("np.random.beta")
def _random_beta(a, b, size=None, *, seed=None):
    """Beta values, between 0 and 1."""
    a = _parameter(a, "a", "positive")
    b = _parameter(b, "b", "positive")
    extents = _sample_shape(size, a, b)
    return sigmoid(_log_gammas(a, extents) - _log_gammas(b, extents))


@named("np.random.chisquare")
def _random_chisquare(df, size=None, *, seed=None):
    """Chi-squared values with df degrees of freedom."""
    df = _parameter(df, "df", "positive")
    return 2 * _gammas(df / 2, _sample_shape(size, df))


@named("np.random.f")
def _random_f(dfnum, dfden, size=None, *, seed=None):
    """Values of the F distribution."""
    dfnum = _parameter(dfnum, "dfnum", "positive")
    dfden = _parameter(dfden, "dfden", "positive")
    extents = _sample_shape(size, dfnum, dfden)
    return np.exp(_log_gammas(dfnum / 2, extents) - _log_gammas(dfden / 2, extents)) * dfden / dfnum


@named("np.random.standard_t")
def _random_standard_t(df, size=None, *, seed=None):
    """Student's t with df degrees of freedom."""
    df = _parameter(df, "df", "positive")
    extents = _sample_shape(size, df)
    return np.random.standard_normal(extents) * np.sqrt(df / 2 / _gammas(df / 2, extents))


@named("np.random.standard_cauchy")
def _random_standard_cauchy(size=None, *, seed=None):
    """Cauchy values about 0, with scale 1."""
    return np.tan(np.pi * (_open_uniforms(_sample_shape(size)) - 0.5))


@named("np.random.lognormal")
def _random_lognormal(mean=0.0, sigma=1.0, size=None, *, seed=None):
    """Values whose logarithm is normal."""
    mean = _parameter(mean, "mean")
    sigma = _parameter(sigma, "sigma", "not negative")
    return np.exp(mean + sigma * np.random.standard_normal(_sample_shape(size, mean, sigma)))


@named("np.random.laplace")
def _random_laplace(loc=0.0, scale=1.0, size=None, *, seed=None):
    """Laplace, or double exponential, values."""
    loc = _parameter(loc, "loc")
    scale = _parameter(scale, "scale", "not negative")
    extents = _sample_shape(size, loc, scale)
    return loc + scale * (_exponentials(extents) - _exponentials(extents))


@named("np.random.logistic")
def _random_logistic(loc=0.0, scale=1.0, size=None, *, seed=None):
    """Logistic values."""
    loc = _parameter(loc, "loc")
    scale = _parameter(scale, "scale", "not negative")
    u = _open_uniforms(_sample_shape(size, loc, scale))
    return loc + scale * np.log(u / (1 - u))


@named("np.random.gumbel")
def _random_gumbel(loc=0.0, scale=1.0, size=None, *, seed=None):
    """Gumbel values, as of maxima."""
    loc = _parameter(loc, "loc")
    scale = _parameter(scale, "scale", "not negative")
    return loc - scale * np.log(_exponentials(_sample_shape(size, loc, scale)))


@named("np.random.rayleigh")
def _random_rayleigh(scale=1.0, size=None, *, seed=None):
    """Rayleigh values, whose mode is scale."""
    scale = _parameter(scale, "scale", "not negative")
    return scale * np.sqrt(2 * _exponentials(_sample_shape(size, scale)))


@named("np.random.weibull")
def _random_weibull(a, size=None, *, seed=None):
    """Weibull values of the shape a."""
    a = _parameter(a, "a", "not negative")
    return np.where(a == 0, 0, _exponentials(_sample_shape(size, a)) ** (1 / a))


@named("np.random.pareto")
def _random_pareto(a, size=None, *, seed=None):
    """Lomax values: Pareto's, less 1."""
    a = _parameter(a, "a", "positive")
    return np.expm1(_exponentials(_sample_shape(size, a)) / a)


@named("np.random.power")
def _random_power(a, size=None, *, seed=None):
    """Values from 0 to 1 with the density a * x ** (a - 1)."""
    a = _parameter(a, "a", "positive")
    return _open_uniforms(_sample_shape(size, a)) ** (1 / a)


@named("np.random.triangular")
def _random_triangular(left, mode, right, size=None, *, seed=None):
    """Values whose density rises from left to mode and falls to right."""
    left = _parameter(left, "left")
    mode = _parameter(mode, "mode")
    right = _parameter(right, "right")
    if ((left > mode) | (mode > right) | (left == right)).any():
        raise ValueError("mode must lie from left to right, and those must differ")
    u = _open_uniforms(_sample_shape(size, left, mode, right))
    rising = left + np.sqrt(u * (mode - left) * (right - left))
    falling = right - np.sqrt((1 - u) * (right - mode) * (right - left))
    return np.where(u * (right - left) < mode - left, rising, falling)


@named("np.random.wald")
def _random_wald(mean, scale, size=None, *, seed=None):
    """Inverse Gaussian values."""
    mean = _parameter(mean, "mean", "positive")
    scale = _parameter(scale, "scale", "positive")
    extents = _sample_shape(size, mean, scale)
    y = mean * np.random.standard_normal(extents) ** 2 / (2 * scale)
    ratio = 1 + y + np.sqrt(y * (y + 2))
    return np.where(_open_uniforms(extents) * (1 + ratio) < ratio, mean / ratio, mean * ratio)


@named("np.random.dirichlet")
def _random_dirichlet(alpha, size=None, *, seed=None):
    """Vectors of shares that sum to 1."""
    alpha = _parameter(alpha, "alpha", "not negative")
    if alpha.ndim != 1:
        raise ShapeError(f"alpha must be a vector, not of the shape {alpha.shape}")
    return softmax(_log_gammas(alpha, _sample_shape(size) + alpha.shape), -1)


@named("np.random.multivariate_normal")
def _random_multivariate_normal(mean, cov, size=None, *, seed=None):
    """Normal vectors with that mean and that matrix of covariances."""
    mean, cov = _parameter(mean, "mean"), _parameter(cov, "cov")
    if mean.ndim != 1 or cov.shape != mean.shape * 2:
        raise ShapeError(f"a mean of shape {mean.shape} does not suit covariances of {cov.shape}")
    variances, axes = np.linalg.eigh(cov)
    if (variances < -1e-8 * np.max(np.abs(variances), initial=1)).any():
        raise ValueError("the covariances are not positive semidefinite")
    z = np.random.standard_normal(_sample_shape(size) + mean.shape)
    return mean + (z * np.sqrt(np.maximum(variances, 0))) @ axes.T
