"""The main dense rows at a tenth of their size, and at ten times, which outgrows the cache."""

from bench.harness import Bench
from bench.rows.dense import store_operands

MEMORY = 4 << 30


def run(bench: Bench) -> None:
    for elements in [8192**2 / 10, 8192**2 * 10]:
        side = bench.scaled(round(elements**0.5), rank=2)
        server = bench.serve("--memory", MEMORY)
        for program, peers in store_operands(bench, server, side).items():
            work = f"`{program}`, {side:,}²"
            bench.query(server, program, peers, work=work, rounds=3 if side > 8192 else 7)
        peak, stored = server.peak_rss(), 3 * 4 * side**2
        print(f"<!-- {stored >> 20:,} MiB stored; resident memory peaked at {peak >> 20:,} MiB -->")
        assert peak < MEMORY, "memory passed the budget"
