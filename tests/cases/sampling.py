from tests.cases import Case

# Few values, since some methods draw dozens for each.
SIZE = "size=x[::16, ::8].shape"

ARGUMENTS = {
    "": "standard_exponential exponential standard_cauchy lognormal laplace",
    "1, ": "logistic gumbel rayleigh",
    "2, ": "standard_gamma gamma chisquare standard_t weibull pareto power poisson integers",
    "2, 3, ": "beta f wald",
    "40, 0.5, ": "binomial negative_binomial",
    "0.5, ": "geometric",
    "0, 1, 3, ": "triangular",
    "[1, 2], ": "dirichlet",
    "9, [0.5, 0.5], ": "multinomial",
    "[0, 1], eye(2), ": "multivariate_normal",
}

AT_SCALE = {
    **{
        f"np.random.{name}": f"np.random.{name}({arguments}{SIZE})"
        for arguments, names in ARGUMENTS.items()
        for name in names.split()
    },
    "default_rng": "default_rng(1).normal(x)",
    "choice": "choice(x, len(x), p=ones(len(x)) / len(x))",
    "shuffle": "shuffle(x)[::2]",
    "np.random.permutation": "np.random.permutation(x, 1)",
    "np.random.permuted": "np.random.permuted(x, axis=1)",
}

REASON = "Random values have no NumPy twin; test_sampling.py checks their distributions."
CASES = [Case(name, not_drawn=REASON, at_scale=call) for name, call in AT_SCALE.items()]
