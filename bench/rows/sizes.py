"""The main dense rows at a tenth of their size, and at ten times, which outgrows the cache."""

from bench.harness import Bench
from bench.rows.dense import FUSED, REDUCTIONS, compiled_peer, eager_peers, store_operands

MEMORY = 4 << 30

# Each row's program, peers, and target at ten times the size.
ROWS = [
    *((program, eager_peers, None) for program in REDUCTIONS),
    ("(a*b+c).sum()", compiled_peer, None),
    ("(tanh(a)*b+sin(c)).sum()", compiled_peer, None),
    ("(a + b.T).sum()", compiled_peer, None),
    ("(a + b.T).sum()", eager_peers, 1),
]


def run(bench: Bench) -> None:
    for factor in [0.1, 10]:
        side = bench.scaled(round(8192 * factor**0.5), rank=2)
        server = bench.serve("--memory", MEMORY)
        operands = store_operands(bench, server, side)
        for program, peers, target in ROWS:
            formula, _ = (REDUCTIONS | FUSED)[program]
            bench.query(
                server,
                program,
                peers(formula, operands),
                target if factor == 10 else None,
                work=f"`{program}`, {side:,}²",
                rounds=3 if side > 8192 else 7,
            )
        peak, stored = server.peak_rss(), 3 * 4 * side**2
        print(f"<!-- {stored >> 20:,} MiB stored; resident memory peaked at {peak >> 20:,} MiB -->")
        assert peak < MEMORY, "memory passed the budget"
