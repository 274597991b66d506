"""What sharing a server costs: the check of a named token, and the call of a stored program."""

from __future__ import annotations

import json
import statistics
from typing import Any

import numpy as np

from bench.harness import Bench, Row, agree
from bench.rows.transport import seconds_for_a_thousand
from tests.harness import Client

OWN_TOKEN = "bench"
CALLS = 500
ROUNDS = 7

SEARCH = """
scores = where(price <= max_price, vectors @ vector, -inf)
best, rows = topk(scores, k)
"""


def run(bench: Bench) -> None:
    server = bench.serve("--token", OWN_TOKEN)
    server.token = OWN_TOKEN
    vectors = bench.random.standard_normal((100, 16))
    price = bench.random.uniform(0, 100, 100)
    server.put("vectors", vectors)
    server.put("price", price)
    terms = {"name": "service", "read": ["price", "vectors"], "call": ["search"]}
    service = Client(server.url, server.request("POST", "/v1/tokens", terms).json()["token"])

    compare_tokens(bench, service)
    indented = SEARCH.replace("\n", "\n    ")
    source = f"def main(vector, k, max_price):{indented}return rows"
    server.request("PUT", "/v1/programs/search", source).ok()
    vector = bench.random.standard_normal(16)
    expected = np.argsort(-np.where(price <= 50, vectors @ vector, -np.inf))[:5]
    compare_calls(bench, service, {"vector": vector.tolist(), "k": 5, "max_price": 50}, expected)
    service.close()


def compare_tokens(bench: Bench, service: Client) -> None:
    work = "1,000 one-element reads with a named token"
    if not bench.wants(work):
        return
    url = f"{service.url}/v1/tensors/vectors?slice=0,0"
    headers = [f"Authorization: Bearer {token}" for token in (service.token, OWN_TOKEN)]
    rounds = [[seconds_for_a_thousand(url, "-H", one) for one in headers] for _ in range(ROUNDS)]
    named, own = map(statistics.median, zip(*rounds, strict=True))
    bench.report(Row(work, named, "the server's own token", own, 0.95))


def compare_calls(bench: Bench, service: Client, arguments: dict[str, Any], expected: Any) -> None:
    def repeat(path: str, body: object) -> Any:
        text = json.dumps(body)
        return [service.request("POST", path, text) for _ in range(CALLS)][-1].json()["data"]

    def call() -> Any:
        return repeat("/v1/programs/search", arguments)

    def query() -> Any:
        return repeat("/v1/query", {"query": SEARCH + "rows", "params": arguments})

    work = f"{CALLS} calls of a stored top-k search"
    if bench.wants(work):
        agree(call(), expected, 0)
        agree(query(), expected, 0)
    bench.compare(work, call, {"the same query": query}, 1, rounds=15)
