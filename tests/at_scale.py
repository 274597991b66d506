"""A call of each operation of the registry, for the tests at scale and for the benchmarks.

x and y are large squares of float32 between 0 and 1, and x is made of the stored tensor a.
"""

from tests.cases import all_cases

INTEGERS = "(x * 50).astype(int32)"
MATRICES = "x[:len(x) // 20].reshape(-1, 10, 10) + 10 * eye(10)"


def alike(names, arguments):
    return {name: f"{name}({arguments})" for name in names.split()}


# Elementwise operations and reductions need no entry if their parameters say how to call them.
CALLS = {
    **alike("left_shift right_shift", f"{INTEGERS}, 3"),
    **alike("bitwise_and bitwise_or bitwise_xor", f"{INTEGERS}, 5"),
    "invert": f"invert({INTEGERS})",
    "where": "where(x > 0.5, x, y)",
    "clip": "clip(x, 0.2, 0.7)",
    "astype": "x.astype(float16)",
    "np.linalg.norm": "np.linalg.norm(x, 3, axis=0)",
    "reshape": "x.reshape(-1, 20)",
    "swapaxes": "x.swapaxes(0, 1)",
    "moveaxis": "moveaxis(x.reshape(len(x), -1, 4), 0, 2)",
    "expand_dims": "x.expand_dims(1)",
    "broadcast_to": "broadcast_to(x, (2, *x.shape))",
    "slice": "x.slice([[1, -1], [2, -3]])",
    **alike("concatenate stack vstack hstack", "[x, x]"),
    "Dense.concatenate": "Dense.concatenate([x, x], 1)",
    "split": "split(x, 2, 1)[1]",
    "np.split": "np.split(x, 2, 1)[1]",
    "tile": "tile(x, (1, 2))",
    "repeat": "repeat(x, 2, 0)",
    "take": "take(x, arange(len(x)) * 7919 % len(x), 1)",
    "take_along_axis": "take_along_axis(x, (arange(len(x)) * 31 % len(x))[None], 1)",
    **alike("argwhere flatnonzero", "x > 0.9"),
    "nonzero": "nonzero(x > 0.9)[1]",
    "check": "check(x, x > 0.9)",
    "topk": "topk(x, 5)[0]",
    "median": "median(x, 1)",
    "quantile": "quantile(x, [0.1, 0.6], 0)",
    "percentile": "percentile(x, 30, 1)",
    "cumsum": "cumsum(x, 0) + cumsum(x, 1)",
    "einsum": "einsum('ij,jk->ik', x[:40], x)",
    "matmul": "x[:200] @ x[:, :600]",
    "dot": "dot(x, x[0])",
    "tensordot": "tensordot(x, x)",
    "outer": "outer(x[0], x[1])",
    "solve": f"solve({MATRICES}, ones(10))",
    "inv": f"inv({MATRICES})",
    "pinv": f"pinv(({MATRICES})[::20])",
    **alike("zeros ones rand randn Dense.zeros Dense.ones", "x.shape"),
    **alike("Dense.random_uniform Dense.random_normal Dense.truncated_normal", "x.shape"),
    **alike("random standard_normal uniform normal", "size=x.shape"),
    **alike("eye identity permutation", "len(x)"),
    "full": "full(x.shape, 3.0)",
    "full_like": "full_like(x, 3)",
    "arange": "arange(x.size)",
    "Dense.arange": "Dense.arange(x.shape, 0, 1)",
    "linspace": "linspace(x[0], x[1], len(x))",
    "randint": "randint(0, 9, x.shape)",
    "array": "array([x, x])",
    **alike("array_equal isclose allclose", "x, y"),
    "item": "x.item(5)",
    "Sparse.zeros": "Sparse.zeros(x.shape) + x",
    "Sparse.eye": "Sparse.eye(len(x)) * x",
    "Sparse.load": "Sparse.load(x.shape, coords=argwhere(x > 0.9), values=1)",
    "as_sparse": "as_sparse(x * (x > 0.8)).T",
    "as_dense": "as_dense(as_sparse(x * (x > 0.8)).T)",
    "grad": "grad((tanh(x) * x.sum(0)).sum(), a)",
    "summary": "summary(x, format='json')['std']",
    "to_string": "len(to_string(x))",
    "histogram": "histogram(x)[0]",
    "save": "save('saved', x); load('saved')",
    "rechunk": "rechunk('a', (100, 100)); load('a')",
    "append": "append('grown', x); load('grown')",
}
CALLS |= {case.name: case.at_scale for case in all_cases() if case.at_scale != ""}

# These read no elements of a tensor.
SMALL = "shape ndim size dtype nbytes layout schema len seed Dense.load load names rename drop"


def call_of(operation):
    """Statements with semicolons between them, or None for an operation that reads no elements."""
    name = operation["name"]
    parameters = [parameter["name"] for parameter in operation["parameters"]]
    if name in SMALL.split():
        return None
    if name in CALLS:
        return CALLS[name]
    if operation["family"] == "Reductions":
        return f"{name}(x, axis=0) + {name}(x, axis=1)"
    return f"{name}(x, y)" if parameters[:2] == ["x", "y"] else f"{name}(x)"
