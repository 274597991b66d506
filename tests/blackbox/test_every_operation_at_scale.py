"""Every operation of the registry, on inputs of several times the memory budget.

Each stays within the memory bound, gives the same bits on any number of threads, and stops soon
after its time is up.
"""

from dataclasses import dataclass

import pytest

from tests.cases import all_cases

# How x, which is square, is made of the stored tensor a.
INPUTS = {
    "plain": "a",
    "transposed": "a.T",
    "reshaped": "a.reshape(len(a) // 2, -1).T.reshape(a.shape)",
    "chained": "(a.T.cumsum(1) / len(a) + a) / 2",
}

INTEGERS = "(x * 50).astype(int32)"
MATRICES = "x[:len(x) // 20].reshape(-1, 10, 10) + 10 * eye(10)"


def alike(names, arguments):
    return {name: f"{name}({arguments})" for name in names.split()}


# Elementwise operations and reductions need no entry if their parameters say how to call them.
CALLS = {
    **alike("left_shift right_shift", f"{INTEGERS}, 3"),
    **alike("bitwise_and bitwise_or bitwise_xor", f"{INTEGERS}, 5"),
    "invert": f"invert({INTEGERS})",
    "where": "where(x > 0.5, x, x.T)",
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
    **alike("array_equal isclose allclose", "x, x.T"),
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
    name = operation["name"]
    parameters = [parameter["name"] for parameter in operation["parameters"]]
    if name in CALLS:
        return CALLS[name]
    if operation["family"] == "Reductions":
        return f"{name}(x, axis=0) + {name}(x, axis=1)"
    return f"{name}(x, x.T)" if parameters[:2] == ["x", "y"] else f"{name}(x)"


def programs(server, inputs, in_turn=False):
    """Each sums its result in double precision, where a change of one last bit shows.

    With `in_turn`, each operation gets only one of the inputs.
    """
    for number, operation in enumerate(
        server.request("GET", "/v1/operations").json()["operations"]
    ):
        if operation["name"] in SMALL.split() or call_of(operation) is None:
            continue
        *effects, value = call_of(operation).split("; ")
        for form in [inputs[number % len(inputs)]] if in_turn else inputs:
            lines = ["seed(1)", f"x = {INPUTS[form]}", *effects]
            yield "\n".join([*lines, f"nansum(array({value}).astype(float64))"])


@dataclass
class Scale:
    side: int
    memory: int
    block_size: str
    inputs: list[str]
    threads: list[int]
    chunks: str = "rows"
    in_turn: bool = False
    stride: int = 1


SCALES = [
    pytest.param(Scale(1200, 2 << 20, "4KiB", ["transposed"], [1, 8], stride=5), id="small"),
    *(
        pytest.param(scale, id=name, marks=pytest.mark.full)
        for name, scale in {
            "every input": Scale(1200, 2 << 20, "4KiB", list(INPUTS), [1, 2, 8]),
            "tiles": Scale(1200, 2 << 20, "4KiB", ["plain"], [1, 8], chunks="200,10"),
            "large": Scale(7000, 64 << 20, "64KiB", list(INPUTS), [8], in_turn=True),
        }.items()
    ),
]


@pytest.mark.parametrize("scale", SCALES)
def test_memory_stays_bounded_and_threads_change_no_bit(serve, scale):
    flags = ["--memory", scale.memory, "--block-size", scale.block_size]
    server = serve(*flags)
    values = f"rand({scale.side}, {scale.side}, dtype=float32, seed=0)"
    server.query(f"save('a', {values}, chunks='{scale.chunks}')").ok()
    # The program's own code and libraries do not shrink with a tiny budget.
    bound = max(2 * scale.memory, 96 << 20)
    first_replies = {}
    for threads in scale.threads:
        server.restart(*flags, "--threads", threads)
        for program in list(programs(server, scale.inputs, scale.in_turn))[:: scale.stride]:
            reply = server.query(program, nonfinite="string", dry_run=True)
            assert reply.status == 200, f"{reply.text}\n{program}"
            assert first_replies.setdefault(program, reply.text) == reply.text, program
            server.assert_peak_under(bound, program)
        assert server.metrics()["eindb_disk_spilled_bytes_total"] > 0


@pytest.mark.parametrize("scale", SCALES[:2])
def test_work_stops_within_a_second_of_its_time_limit(serve, scale):
    """The second is one of the processor's time, so a busy machine changes nothing."""
    server = serve("--memory", "256MiB", "--threads", 1)
    server.put("a", shape="1000000,1000000", dtype="float32")
    server.restart(*server.flags, "--timeout", 0.03)
    for program in programs(server, scale.inputs, scale.in_turn):
        before = server.processor_seconds()
        reply = server.query(program, nonfinite="string", dry_run=True)
        assert reply.status in (200, 413, 504), f"{reply.text}\n{program}"
        server.assert_within(server.processor_seconds() - before, 1, program)
        server.assert_peak_under(512 << 20, program)
