"""Long loops beside shorter ones: a ratio near 1 means that time grows linearly."""

import numpy as np

from bench.harness import Bench, agree
from tests.harness import Server

DESCENT = """
for step in range({steps}):
    w -= 0.01 * grad(((x @ w - y) ** 2).mean(), w)
"""

FILL = """
for i in range({rows}):
    for j in range(256):
        {name}[i, j] = i - j
{name}
"""


def run(bench: Bench) -> None:
    server = bench.serve()
    descent(bench, server)
    fill(bench, server, "a stored tensor", 'save("m", zeros([256, 256]))', "m")
    fill(bench, server, "a local", "t = zeros([256, 256])", "t")


def descent(bench: Bench, server: Server) -> None:
    x, truth = bench.random.standard_normal((200, 20)), bench.random.standard_normal(20)
    for name, values in {"x": x, "y": x @ truth, "w": np.zeros(20)}.items():
        server.put(name, values)

    def descend(steps: int, times: int) -> None:
        for _ in range(times):
            server.query(DESCENT.format(steps=steps)).ok()

    descend(2000, 1)
    agree(server.get("w"), truth)
    shorter = {"eindb, 10 × 1,000 steps": lambda: descend(1000, 10)}
    bench.compare("10,000 steps of gradient descent", lambda: descend(10_000, 1), shorter, rounds=3)


def fill(bench: Bench, server: Server, what: str, start: str, name: str) -> None:
    def program(rows: int) -> str:
        return (start + FILL).format(rows=rows, name=name)

    agree(server.evaluate(program(256)), np.subtract.outer(range(256), range(256)), 0)
    shorter = {"eindb, 4 × 16,384": lambda: [server.evaluate(program(64)) for _ in range(4)]}
    work = f"65,536 one-element writes to {what}"
    bench.compare(work, lambda: server.evaluate(program(256)), shorter, rounds=3)
