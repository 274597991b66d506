"""Every operation of the registry, on inputs of several times the memory budget.

Each stays within the memory bound, gives the same bits on any number of threads, and stops soon
after its time is up.
"""

from dataclasses import dataclass

import pytest

from tests.at_scale import call_of

# How x, which is square, is made of the stored tensor a.
INPUTS = {
    "plain": "a",
    "transposed": "a.T",
    "reshaped": "a.reshape(len(a) // 2, -1).T.reshape(a.shape)",
    "chained": "(a.T.cumsum(1) / len(a) + a) / 2",
}


def programs(server, inputs, in_turn=False):
    """Each sums its result in double precision, where a change of one last bit shows.

    With `in_turn`, each operation gets only one of the inputs.
    """
    for number, operation in enumerate(
        server.request("GET", "/v1/operations").json()["operations"]
    ):
        if call_of(operation) is None:
            continue
        *effects, value = call_of(operation).split("; ")
        for form in [inputs[number % len(inputs)]] if in_turn else inputs:
            lines = ["seed(1)", f"x = {INPUTS[form]}", "y = x.T", *effects]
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
