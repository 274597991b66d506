"""Arrays have values, which the server keeps: what is sent, computed, freed and lost."""

import copy
import gc
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import eindb
import eindb.array_api as xp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.harness import ROOT, clean_environment, wait_until

V = np.array([1.0, 2.0, 3.0])


def test_a_result_does_not_follow_later_writes(client):
    stored, local = client.put("v", V), xp.asarray(V)
    assert stored.__array_namespace__() is xp
    results = [xp.asarray(stored), xp.positive(stored), stored * xp.ones(3), eindb.abs(local)]
    results += [local[:], +local, np.abs(local), copy.deepcopy(local), xp.asarray(local, copy=True)]
    lazy = stored + 0
    stored[0] = 9
    local[0] = 9
    local *= 2
    assert lazy.tolist() == [9, 2, 3] and local.tolist() == [18, 4, 6]
    del client["v"]
    for result in results:
        assert isinstance(result, xp.Array) and result.tolist() == [1, 2, 3]


def test_assigning_into_an_array_changes_nothing_else(client, db):
    stored = client.put("v", V)
    for array in (xp.asarray(stored), xp.reshape(stored, (3,)), xp.astype(stored, xp.float64)):
        alias = xp.asarray(array)
        array[1:] = 0
        array += 1
        assert alias.tolist() == [2, 1, 1]
    assert db.info("v")["version"] == 1
    assert xp.asarray(stored, copy=False) is stored


def test_a_mistake_is_raised_at_once_and_changes_nothing(client):
    x = xp.asarray([1, 2])
    with pytest.raises(ValueError, match="broadcast"):
        x + xp.ones(3)
    with pytest.raises(TypeError):
        x += 0.5
    with pytest.raises(IndexError):
        x[2] = 0
    with pytest.raises(ValueError, match="copied"):
        xp.asarray(V, copy=False)
    with pytest.raises(ValueError, match="device"):
        xp.ones(1, device="cpu")
    with pytest.raises(TypeError, match="lazy tensors"):
        eindb.grad(xp.sum(x * 1.0), x)
    assert x.tolist() == [1, 2]


def test_arrays_are_stored_and_given_to_programs_that_leave_no_locals(client, db):
    x = xp.asarray(V)
    client["w"] = x + 1
    client["w"] -= x
    assert client.query("u = 5; (x + u).sum()", {"x": x}) == 21
    client["u"] = 0
    assert client.query("(x + u + w).sum()", {"x": x}) == 9
    with client.transaction():
        client["w"][0] = 7
        assert xp.add(client["w"], x).tolist() == [8, 3, 4]
        assert db.get("w").tolist() == [1, 1, 1]


def test_a_local_array_is_sent_once_and_its_facts_are_remembered(client, traffic):
    x = xp.asarray(np.ones((100, 100)))
    sums = [x * k for k in range(10)]
    assert [float(xp.sum(each)) for each in sums] == [10_000 * k for k in range(10)]
    assert 80_000 < traffic.sent < 100_000
    before = len(traffic.requests)
    y = sums[3]
    assert (y.shape, y.dtype, y.ndim, y.size, len(y)) == ((100, 100), xp.float64, 2, 10_000, 100)
    assert (y.layout, y.nbytes, xp.result_type(y, 1)) == ("dense", 80_000, xp.float64)
    assert len(traffic.requests) == before


@pytest.mark.parametrize("is_watched", [False, True])
def test_iterating_keeps_requests_and_plans_short(client, traffic, is_watched):
    # The next request frees the arrays of earlier tests, which share the context.
    gc.collect()
    xp.asarray(0)
    traffic.requests.clear()
    x, expected, longest_plan = xp.asarray(V), V, 0
    one_iteration = len((xp.cumulative_sum(x) / 3).explain())
    for _ in range(150):
        x, expected = xp.cumulative_sum(x) / 3, np.cumsum(expected) / 3
        if is_watched:
            assert xp.max(x) > 0
        longest_plan = max(longest_plan, len(x.explain()))
    assert_allclose(x, expected, rtol=1e-12)
    # An iteration is two steps, and 64 steps are the most that stay lazy.
    assert longest_plan < one_iteration * (1 if is_watched else 32)
    assert max(traffic.requests) < 600


def test_a_large_array_stays_lazy_and_a_sparse_one_sparse(client):
    vast = xp.reshape(xp.arange(10**12), (10**6, -1)) * 2
    assert vast[7, :2].tolist() == [14_000_000, 14_000_002]
    identity = xp.asarray(eindb.Sparse.eye(10**5))
    assert identity.layout == "sparse" and int(xp.sum(identity)) == 10**5


def test_the_server_frees_what_the_process_has_dropped(serve, monkeypatch):
    monkeypatch.setattr(eindb._session, "RENEWAL_SECONDS", 0.02)
    server = serve()
    client = eindb.connect(server.url)

    def is_held():
        return server.metrics()["eindb_memory_reserved_bytes"] > 800_000

    x = xp.arange(100_000) + 1
    assert x.numpy()[-1] == 100_000 and is_held()
    del x
    wait_until(lambda: not is_held())
    assert server.metrics()["eindb_contexts"] == 1
    del client
    eindb.connect(server.url + "/elsewhere")
    wait_until(lambda: server.metrics()["eindb_contexts"] == 0)


def test_arrays_are_lost_with_their_context_but_new_ones_work(client, db):
    old = xp.asarray(V)
    db.request("DELETE", f"/v1/contexts/{old._slot.context}").ok(204)
    with pytest.raises(eindb.errors.NotFoundError, match="context"):
        old.numpy()
    new = xp.asarray(V)
    assert (new + new).tolist() == [2, 4, 6]
    with pytest.raises(eindb.errors.NotFoundError, match="lost"):
        new + old


def test_each_server_is_a_device(client, serve):
    here = xp.asarray(V)
    again = eindb.connect(client.url).put("v", V)
    assert again.device == here.device and xp.add(again, here).tolist() == [2, 4, 6]
    elsewhere = eindb.connect(serve().url).put("v", V)
    assert xp.ones(3).device == elsewhere.device != here.device
    assert xp.ones(3, device=here.device).device == xp.ones_like(here).device == here.device
    with pytest.raises(ValueError, match="cannot meet"):
        here + elsewhere
    assert (here.to_device(elsewhere.device) + elsewhere).tolist() == [2, 4, 6]


def test_threads_forks_and_pickles(client):
    x = xp.asarray(V)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda k: float(xp.sum(x * k)), range(40))) == list(range(0, 240, 6))

    def in_child():
        nonlocal x
        x += 1
        sys.exit(int(xp.sum(x)))

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert child.exitcode == 9
    assert_array_equal(pickle.loads(pickle.dumps(x)) + x, 2 * V)


def test_without_a_connection_it_uses_the_environment_and_leaves_no_context(serve):
    server = serve()
    script = "import eindb.array_api as xp; print(int(xp.sum(xp.arange(5))))"
    options = {"cwd": ROOT / "clients/python/src", "capture_output": True, "text": True}
    environment = clean_environment() | {"EINDB_URL": server.url}
    assert (
        subprocess.run([sys.executable, "-c", script], env=environment, **options).stdout == "10\n"
    )
    assert server.metrics()["eindb_contexts"] == 0


@pytest.mark.parametrize(
    "key",
    [
        *[1, np.int8(-2), None, (..., 0), (slice(9, 1, -2), None), slice(5, 2), (0, 1, 2), True],
        *[np.array([2, -3, 2]), (..., np.array([4], "u1")), (None, slice(1), np.array([1, 0]))],
        *[(0, slice(None), np.array([1, 2])), np.array([], int), np.array([True, False, True])],
    ],
)
def test_the_facts_that_the_client_works_out_are_the_servers(client, key):
    values = np.arange(60, dtype="f4").reshape(3, 4, 5)
    x = xp.asarray(values)
    for _ in range(2):  # The second time, the reduction's facts are known too.
        for found, expected in [(x[key], values[key]), (xp.sum(x[key]), values[key].sum())]:
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            assert_array_equal(found.numpy(), expected, strict=True)


@pytest.mark.parametrize("key", [3, (0, 0), np.array([-4]), np.array([0, 3]), (..., ...)])
def test_a_bad_index_is_raised_at_once(client, key):
    with pytest.raises(eindb.Error):
        xp.asarray([1, 2, 3])[key]


def test_steps_that_wait_to_be_sent_have_their_values_already(client, traffic):
    x, indices = xp.arange(300), np.array([0, 1])
    traffic.requests.clear()
    sums = []
    for _ in range(299):
        sums.append(xp.sum(x[indices]))
        indices += 1
    assert len(traffic.requests) < 10
    x[...] = 0
    assert xp.stack(sums).tolist() == list(range(1, 599, 2))
