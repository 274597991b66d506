"""Gathers, scatters, scans, sorts and groups on tensors of several times the memory budget."""

import numpy as np
import pytest

# Each element tells its position, so the server can check all of a result by itself.
SETUP = """
save("x", arange({rows} * 8).reshape(-1, 8))
save("i", arange({rows}) * 7919 % {rows})
"""

CLAIMS = [
    "(x[i] == i[:, None] * 8 + arange(8)).all()",
    "(x.flatten()[i * 8] == i * 8).all()",
    "y = zeros_like(x); y[i] = x; (y[i] == x).all()",
    "x[x % 3 == 0].sum() == arange(0, x.size, 3).sum()",
    "n = arange(x.size); (cumsum(x) == n * (n + 1) // 2).all()",
    "(diff(cumsum(x, 0), axis=0) == x[1:]).all()",
    "(topk(x, 3, axis=0)[0] == x[:-4:-1]).all()",
    "topk(x.flatten(), 2, largest=False)[1].sum() == 1",
    "(sort(-x) == -x[:, ::-1]).all()",
    "(sort(x[i], None) == x.flatten()).all()",
    "(i[argsort(i.astype(float32))] == x[:, 0] // 8).all()",
    "median(x[i]) == (x.size - 1) / 2",
    "(sort(permutation(2 * len(x))) == arange(2 * len(x))).all()",
    "values, counts = unique(x[i] // 2 * 0.5, return_counts=True); (counts == 2).all()",
    "(searchsorted(x.flatten(), i * 8 + 0.5) == i * 8 + 1).all()",
    "(bincount(x[i].flatten() // 2) == 2).all()",
    "(rolling(x, 1000, 'min')[999:] == x[:-999]).all()",
]


def check_claims(server, rows):
    server.query(SETUP.format(rows=rows)).ok()
    for claim in CLAIMS:
        assert server.query(claim).json() is True, claim
    assert server.metrics()["eindb_disk_spilled_bytes_total"] > 0


@pytest.mark.full
def test_a_gibibyte_under_a_budget_of_256_mebibytes(serve):
    server = serve("--memory", "256MiB")
    check_claims(server, rows=2**24)
    server.assert_peak_under(2 * 256 * 2**20)


def test_a_tensor_as_large_as_a_tiny_budget(serve):
    check_claims(serve("--memory", "16MiB", "--block-size", "16KiB"), rows=2**18)


def test_a_column_under_a_broadcast_is_read_once(serve):
    server = serve("--memory", "2MiB", "--block-size", "4KiB")
    values = np.random.default_rng(0).integers(0, 2**20, (700, 700))
    server.put("a", values, compression="none")
    before = server.file_traffic().read
    assert (
        server.query("outer(a[:, 0], a[:, 1]).max()").json()
        == values[:, 0].max() * values[:, 1].max()
    )
    assert server.file_traffic().read - before < 3 * values.nbytes


@pytest.mark.parametrize(
    "call",
    [
        "abs(np.fft.ifft(a.T)).sum()",
        "np.interp(a.T, np.linspace(0, 1, 50), a[0, :50]).sum()",
        "(np.linspace(0, 1, 50)[(a.T * 50).astype(int)] * a.T).sum()",
    ],
)
def test_a_large_transpose_is_read_only_a_few_times(serve, call):
    server = serve("--memory", "2MiB", "--block-size", "4KiB")
    a = np.random.default_rng(0).random((900, 900))
    server.put("a", a)
    before = server.file_traffic().read
    assert server.evaluate(call) == pytest.approx(eval(call), rel=1e-10)
    assert server.file_traffic().read - before < 40 * a.nbytes


@pytest.mark.parametrize(
    "view", ["s", "s.T", "s.T * 1.5", "s[:, 3:900]", "s[::-1, ::-1]", "s[:, ::2].T"]
)
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_sum_has_the_same_bits_whether_or_not_a_sort_found_room(serve, view, axis):
    a = np.sin(np.arange(70 * 1024.0) * 1.37).reshape(70, 1024)
    sums = []
    for threads in [1, 16]:
        server = serve("--memory", "2MiB", "--block-size", "4KiB", "--threads", threads)
        server.put("a", a)
        sums.append(server.evaluate(f"s = sort(a); ({view}).sum({axis})"))
    assert np.array_equal(*sums)
    assert sums[0] == pytest.approx(eval(view, {"s": np.sort(a)}).sum(axis), abs=1e-9)


def test_a_slice_of_long_thin_tiles_takes_no_more_memory_than_the_whole(serve):
    server = serve("--memory", "1GiB", "--threads", 2)
    x = np.random.default_rng(0).integers(0, 256, (2**20, 64), dtype="uint8")
    server.put("x", x, chunks="-1,1")
    server.restart()
    assert np.array_equal(server.evaluate("x"), x)
    peak = server.peak_rss()
    assert np.array_equal(server.evaluate("x[1:]"), x[1:])
    server.assert_peak_under(peak + x.nbytes // 2)
