"""Sparse tensors that outgrow memory or a thread, against SciPy."""

import os

import numpy as np
import pytest
import scipy.sparse

from tests.coo import entries_of, to_npz


def random_matrix(side, count, dtype=np.float32, seed=0):
    """Entries in no order, some of them repeated."""
    random = np.random.default_rng(seed)
    coords = random.integers(0, side, (2, count), dtype=np.int32)
    return coords, random.integers(1, 9, count, dtype=np.int8).astype(dtype)


def assert_equals_matrix(db, program, expected):
    expected = expected.tocsr()
    expected.sum_duplicates()
    expected = expected.tocoo()
    shape, coords, data = entries_of(db, program)
    assert shape == expected.shape
    assert np.array_equal(coords, expected.coords)
    assert np.array_equal(data, expected.data)


def ingest_transpose_and_sum(db, side, count):
    coords, data = random_matrix(side, count)
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (side, side)).tocsr()
    assert db.put("a", to_npz((side, side), coords, data), format="npz")["nnz"] == matrix.nnz
    del coords, data

    assert db.query('save("t", a.T)').json()["nnz"] == matrix.nnz
    assert_equals_matrix(db, "t[:1000]", matrix[:, :1000].T)
    assert_equals_matrix(db, "a.T[-1000:]", matrix[:, -1000:].T)
    assert db.query("(t - a.T).nnz").json() == 0
    assert np.array_equal(db.evaluate("a.sum(0)"), matrix.sum(0))
    assert np.array_equal(db.evaluate("t.sum(0)"), matrix.sum(1))
    assert np.array_equal(db.evaluate("a.max(0)"), matrix.max(0).toarray())
    assert db.evaluate("a.sum()") == np.float32(matrix.data.sum(dtype=np.float64))


def test_sorts_spill_past_the_budget(serve):
    db = serve("--memory", "2MiB", "--block-size", "8KiB")
    ingest_transpose_and_sum(db, 30_000, 100_000)
    assert db.metrics()["eindb_disk_spilled_bytes_total"] > 0


@pytest.mark.full
def test_fifty_million_unsorted_entries_stay_in_the_budget(serve):
    db = serve("--memory", "256MiB")
    ingest_transpose_and_sum(db, 10**6, int(os.environ.get("EINDB_TEST_ENTRIES", 50_000_000)))
    db.assert_peak_under(512 * 2**20)


@pytest.mark.parametrize("memory", ["1MiB", "1GiB"])
@pytest.mark.parametrize("extents", [(40, 50), (2**62, 3, 2**40)], ids=["narrow", "wide"])
def test_repeats_are_summed_in_the_order_they_came(serve, memory, extents):
    random = np.random.default_rng(1)
    places = np.unique(np.stack([random.integers(0, n, 700) for n in extents]), axis=1)
    choices = random.integers(0, places.shape[1], 40_000)
    data = random.standard_normal(len(choices))
    expected = np.zeros(places.shape[1])
    np.add.at(expected, choices, data)

    db = serve("--memory", memory, "--block-size", "1KiB")
    db.put("a", to_npz(extents, places[:, choices], data), format="npz")
    _, coords, sums = entries_of(db, "a")
    assert np.array_equal(coords, places)
    assert np.array_equal(sums, expected)


def test_a_skewed_matrix_at_full_block_size(serve):
    """Nearly all entries share a bucket of the sort's first pass."""
    coords, data = random_matrix(2000, 150_000)
    coords[:, 0] = 10**6 - 1
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (10**6, 10**6)).tocsr()
    db = serve()
    db.put("a", to_npz(matrix.shape, coords, data), format="npz")
    assert_equals_matrix(db, "a + a.T", matrix + matrix.T)
    assert_equals_matrix(db, "a[:50] @ a", matrix[:50] @ matrix)


def test_results_have_the_same_bits_at_any_thread_count(serve):
    random = np.random.default_rng(2)
    coords, _ = random_matrix(300, 20_000)
    body = to_npz((300, 300), coords, random.standard_normal(20_000).astype(np.float32))
    programs = ["a.sum()", "a.sum(0)", "a.mean(1)", "a.var()", "a.std(0)", "a[:20] @ a"]
    programs += ["a @ sin(arange(300, dtype=float32))", "sin(arange(300, dtype=float32)) @ a"]
    replies = []
    for threads in (1, 3):
        db = serve("--threads", threads, "--block-size", "1KiB")
        db.put("a", body, format="npz")
        replies.append([db.query(program, format="npy").ok().body for program in programs])
    assert replies[0] == replies[1]


def test_cached_rows_follow_writes(db):
    coords, data = random_matrix(200, 3000)
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (200, 200)).toarray()
    db.put("a", to_npz((200, 200), coords, data), format="npz")
    for row in (3, 150, 3):
        assert np.array_equal(db.evaluate("a @ ones(200, dtype=float32)"), matrix.sum(1))
        assert np.array_equal(db.evaluate("a.sum(0)"), matrix.sum(0))
        matrix[row] += 1
        reply = db.evaluate(f"a[{row}] += 1; a @ ones(200, dtype=float32)")
        assert np.array_equal(reply, matrix.sum(1))


def test_sums_have_the_same_bits_however_the_entries_were_written(serve):
    coords = np.unique(random_matrix(300, 20_000)[0], axis=1)
    data = np.random.default_rng(3).standard_normal(coords.shape[1]).astype(np.float32)
    db = serve("--block-size", "1KiB")
    db.put("whole", to_npz((300, 300), coords, data), format="npz")
    db.put("patched", to_npz((300, 300), coords[:, ::3], data[::3]), format="npz")
    programs = ["sin(arange(300, dtype=float32)) @ {}", "{} @ sin(arange(300, dtype=float32))"]
    programs += ["{}.sum()", "{}.sum(0)", "{}.sum(1)", "{}.max()"]
    for first in range(0, 300, 70):
        db.query(f"patched[{first}:{first + 70}] = whole[{first}:{first + 70}]").ok()
        db.query(programs[0].format("patched")).ok()
    for program in programs:
        expected = db.evaluate(program.format("whole"))
        assert np.array_equal(db.evaluate(program.format("patched")), expected), program


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.complex128])
def test_a_long_vector_gives_the_bits_of_one_column_among_several(serve, dtype):
    """A vector of many blocks is multiplied in stripes of columns, and a matrix row by row."""
    random = np.random.default_rng(6)
    side = 20_000 // np.dtype(dtype).itemsize + 3
    coords, _ = random_matrix(side, 12 * side)
    coords[0, : side // 2] = 77
    coords[0, coords[0] % 50 == 0] += 1
    coords[0] %= side
    data, v = ((30 * random.standard_normal(n)).astype(dtype) for n in (12 * side, side))
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (side, side)).tocsr()
    db = serve("--block-size", "1KiB")
    db.put("a", to_npz(matrix.shape, coords, data), format="npz")
    db.put("v", v)
    np.testing.assert_allclose(db.evaluate("a @ v"), matrix @ v, rtol=1e-4, atol=0.1)
    for row in (5, 77):
        db.query(f"a[{row}, {side - 1}] = 3").ok()
        expected = db.evaluate("(a @ stack([v, v], 1))")[:, 0]
        assert np.array_equal(db.evaluate("a @ v"), expected)
        assert np.array_equal(db.evaluate("(a @ v)[70:901]"), expected[70:901])


def test_more_points_than_fit_in_memory(serve):
    coords, data = random_matrix(3000, 20_000)
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (3000, 3000)).tocsr()
    db = serve("--memory", "1MiB", "--block-size", "4KiB")
    db.put("a", to_npz(matrix.shape, coords, data), format="npz")
    numbers = np.arange(50_000) * 7 % 3000
    assert_equals_matrix(db, "a[:, arange(50000) * 7 % 3000]", matrix[:, numbers])
    assert_equals_matrix(db, "a[arange(50000) * 7 % 3000]", matrix[numbers])


def test_triangles_cost_only_the_entries(db):
    coords, data = random_matrix(10**6, 200_000)
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (10**6, 10**6))
    db.put("a", to_npz(matrix.shape, coords, data), format="npz")
    assert_equals_matrix(db, "tril(a, 5)", scipy.sparse.tril(matrix, 5))
    assert_equals_matrix(db, "triu(a, -5)", scipy.sparse.triu(matrix, -5))


@pytest.mark.parametrize("k", [-(2**63), -5, 0, 5, 2**63 - 1])
def test_triangles_at_the_greatest_extent(db, k):
    side = 2**63 - 1
    offsets = np.arange(-7, 8)
    coords = np.stack([np.full(15, side - 8), side - 8 + offsets])
    db.put("a", to_npz((side, side), coords, np.ones(15)), format="npz")
    assert np.array_equal(entries_of(db, f"tril(a, {k})")[1], coords[:, offsets <= k])
    assert np.array_equal(entries_of(db, f"triu(a, {k})")[1], coords[:, offsets >= k])


def test_a_slice_with_a_long_step_reads_only_its_rows(serve):
    coords, data = random_matrix(30_000, 300_000)
    matrix = scipy.sparse.coo_array((data, tuple(coords)), (30_000, 30_000)).tocsr()
    db = serve()
    stored = db.put("a", to_npz(matrix.shape, coords, data), format="npz")["stored_bytes"]
    db.restart()
    before = db.file_traffic().read
    assert_equals_matrix(db, "a[::10000]", matrix[::10_000])
    assert_equals_matrix(db, "a[::-10000]", matrix[::-10_000])
    assert db.file_traffic().read - before < stored / 4


def test_coordinates_of_every_width_are_stored(db):
    random = np.random.default_rng(5)
    for bits in range(1, 63):
        steps = random.integers(1, 2 ** min(bits, 57), 29)
        coords = np.stack([np.cumsum(steps), random.integers(0, 2**bits, 29)])
        db.put("a", to_npz((2**62, 2**62), coords, np.ones(29, np.int8)), format="npz")
        assert np.array_equal(entries_of(db, "a")[1], coords)
