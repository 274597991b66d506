"""Heavy requests keep to the memory budget together, and none fails because of another."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from tests.wire import request_head

CLIENTS = 16


def all_at_once(server, program):
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(lambda _: server.query(program).json(), range(CLIENTS)))


def spilled(server):
    return server.metrics()["eindb_disk_spilled_bytes_total"]


# x is a permutation of 0 to n - 1. Each of these needs over half of the working memory.
@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("median(x)", lambda n: (n - 1) / 2),
        ("(sort(x) == arange(len(x))).all()", lambda n: True),
        ("x[x].sum()", lambda n: n * (n - 1) // 2),
        # Each holds one claim while it waits for another.
        ("numbers = list(range(20000)); median(x[:len(x) // 2] * 0 + 3) + numbers[1]", lambda n: 4),
    ],
)
@pytest.mark.parametrize("memory", [32, pytest.param(256, marks=pytest.mark.full)])
def test_requests_that_pass_alone_pass_together(serve, memory, program, expected):
    server = serve("--memory", f"{memory}MiB")
    count = memory * 40_000
    server.query(f"save('x', arange({count}) * 7919 % {count})").ok()
    assert all_at_once(server, program) == [expected(count)] * CLIENTS
    assert server.metrics()["eindb_memory_reserved_bytes"] == 0
    server.assert_peak_under(512 << 20)


@pytest.mark.full
def test_sparse_transposes_together_stay_within_the_bound(serve):
    server = serve("--memory", "256MiB")
    entries = "coords=randint(0, 1000000, (3000000, 2)), values=1"
    server.query(f"save('A', Sparse.load((1000000, 1000000), {entries}))").ok()
    assert all_at_once(server, "(A + A.T).sum()") == [6_000_000] * CLIENTS
    server.assert_peak_under(512 << 20)


@pytest.mark.parametrize(
    ("side", "memory"), [(4000, 64), pytest.param(12_000, 256, marks=pytest.mark.full)]
)
def test_running_sums_across_the_stored_order_stay_within_the_bound(serve, side, memory):
    server = serve("--memory", f"{memory}MiB")
    server.query(f"save('a', ones(({side}, {side}), float32))").ok()
    total = server.query("a.T.cumsum(1).sum(dtype=float64)").json()
    assert total == side * side * (side + 1) // 2
    assert spilled(server) > 0
    server.assert_peak_under(2 * memory << 20)


def test_running_sums_read_checkpoints_that_spilled(serve):
    server = serve("--memory", "1MiB", "--block-size", "1KiB")
    x = np.random.default_rng(0).integers(0, 9, (3, 1000, 400))
    server.put("x", x)
    assert_array_equal(server.evaluate("x.cumsum(1)[:, 5::3, 1::2]"), x.cumsum(1)[:, 5::3, 1::2])
    assert_array_equal(server.evaluate("x.cumsum(1)"), x.cumsum(1))
    assert spilled(server) > 0


def test_the_best_of_a_product_does_not_hold_the_product(serve):
    server = serve("--memory", "16MiB")
    x = np.random.default_rng(0).integers(-99, 99, (3000, 8)).astype(np.float32)
    server.put("X", x)
    assert_array_equal(server.evaluate("topk(X @ X.T, 15)[0]"), np.sort(x @ x.T)[:, :-16:-1])
    assert spilled(server) == 0


def test_a_small_sparse_product_of_many_terms_spills_less_than_its_terms(serve):
    server = serve("--memory", "16MiB", "--block-size", "16KiB")
    x = scipy.sparse.random_array((30_000, 100), density=0.25, rng=0)
    server.put("X", x.toarray(), layout="sparse")
    before = spilled(server)
    assert_allclose(server.evaluate("as_dense(X.T @ X)"), (x.T @ x).toarray(), rtol=1e-12)
    # Transposing sorts the entries once or twice; there are 25 times as many terms.
    assert spilled(server) - before < 5 * 16 * x.nnz


def test_products_have_the_same_bits_on_any_number_of_threads(serve):
    server = serve()
    server.query("save('a', randn(1200, 1200, dtype=float32))").ok()
    products = ["a[:200] @ a", "a[:100] @ a[:, :100]", "a @ a", "a[0] @ a", "a[:5] @ a.T"]
    results = set()
    for threads in [1, 2, 8]:
        server.restart("--threads", threads)
        results.add(tuple(server.evaluate(product).tobytes() for product in products))
    assert len(results) == 1


def test_stalled_readers_that_hold_memory_keep_nobody_waiting(serve):
    server = serve("--memory", "64MiB", "--idle-timeout", 3600)
    program = b"repeat(ones((2, 50)), [1300000, 1300001], axis=0)"
    head = request_head("POST /v1/query?format=bin", f"Content-Length: {len(program)}")
    with server.open_socket(head + program) as first, server.open_socket(head + program) as second:
        assert first.recv(12) == second.recv(12) == b"HTTP/1.1 200"
        assert server.metrics()["eindb_memory_reserved_bytes"] > 32 << 20
        assert server.query("median(arange(1000001))").json() == 500_000


def test_tiny_blocks_count_against_the_budget(serve):
    server = serve("--memory", "8MiB", "--block-size", "4KiB")
    assert server.query("x = zeros((1500, 1500)); x[1:] = 2; x[:, 3].sum()").json() == 2998
    assert spilled(server) > 0
