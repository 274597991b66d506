"""TinyChain sends einsum as a broadcast product and a sum, which must cost what `@` does."""

from collections.abc import Callable
from typing import Any

import tinychain as tc

from bench.harness import Bench, agree


def run(bench: Bench) -> None:
    side = bench.scaled(1024, rank=2)
    work = f"TinyChain's `einsum`, {side}² float64"
    if not bench.wants(work):
        return
    server = bench.serve()

    def request(product: Callable[[Any, Any], Any]) -> Callable[[], Any]:
        context = tc.Context()
        context.a = tc.tensor.Dense.arange([side, side], 0.0, 1.0)
        context.b = tc.tensor.Dense.arange([side, side], 1.0, -1.0)
        # The greatest of each row, so that the time is not that of sending the product.
        context.result = tc.tensor.Tensor.max(product(context.a, context.b), 1)
        body = {"op": tc.to_json(context)}
        return lambda: server.request("POST", "/transact/hypothetical", body).json()

    by_einsum = request(lambda a, b: tc.tensor.einsum("ij,jk->ik", [a, b]))
    by_matmul = request(lambda a, b: a @ b)
    ours, theirs = (next(iter(send().values()))[1] for send in (by_einsum, by_matmul))
    agree(ours, theirs, 1e-9)
    bench.compare(work, by_einsum, {"TinyChain's `@` on eindb": by_matmul}, 0.8)
