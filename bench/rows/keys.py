"""What an idempotency key adds to a small write."""

import itertools

from bench.harness import Bench

PATH = "/v1/tensors/log/append"


def run(bench: Bench) -> None:
    server = bench.serve("--log-level", "error")
    count = bench.scaled(500)
    keys = itertools.count()

    def with_keys() -> None:
        for _ in range(count):
            server.request("POST", PATH, "[1]", headers={"Idempotency-Key": str(next(keys))}).ok()

    def without() -> None:
        for _ in range(count):
            server.request("POST", PATH, "[1]").ok()

    bench.compare(f"{count} appends with idempotency keys", with_keys, {"without": without}, 0.85)
