"""Linear algebra."""


@differentiable
def kron(a, b):
    """The Kronecker product: a copy of b for each element of a, times that element."""
    a, b = _tensor(a), _tensor(b)
    rank = max(a.ndim, b.ndim)
    outer = (1,) * (rank - a.ndim) + a.shape
    inner = (1,) * (rank - b.ndim) + b.shape
    spread_a = a.reshape([n for extent in outer for n in (extent, 1)])
    spread_b = b.reshape([n for extent in inner for n in (1, extent)])
    return (spread_a * spread_b).reshape([m * n for m, n in zip(outer, inner, strict=True)])
