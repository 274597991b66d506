"""Random values."""


@other
def default_rng(seed=None):
    """A generator, whose methods are the functions here and draw from its own sequence."""
    return _generator(seed)
