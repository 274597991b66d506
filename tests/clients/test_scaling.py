"""Dask on a real cluster of processes, over one server and two."""

import os
import signal

import eindb
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.harness import PATIENCE, ROOT, wait_until

pytestmark = pytest.mark.full

X = np.random.default_rng(0).random((60, 40))


@pytest.fixture(scope="module")
def da():
    import dask.array

    return dask.array


@pytest.fixture(scope="module")
def cluster():
    """A worker that dies is replaced, and its task is run again once."""
    import dask
    import distributed

    env = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "clients/python/src")])}
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "env": env}
    settings = {
        "distributed.scheduler.allowed-failures": 1,
        "distributed.deploy.lost-worker-timeout": PATIENCE,
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(dashboard_address=None, **options) as workers,
        distributed.Client(workers) as connection,
    ):
        yield connection


def test_a_round_trip_is_one_commit(cluster, client):
    client["x"] = X
    z = client.from_dask("z", client["x"].to_dask(chunks=(25, 16)) * 2, chain="block", message="m")
    assert_array_equal(z.numpy(), X * 2, strict=True)
    assert [(entry.version, entry.message) for entry in client.history("z")] == [(1, "m")]


def test_a_tensor_can_be_replaced_by_a_function_of_itself(cluster, client):
    client["x"] = X
    client.from_dask("x", client["x"].to_dask(chunks=20).T + 1)
    assert_array_equal(client["x"], X.T + 1)


def test_tasks_fetch_only_their_slice_of_the_expression(cluster, client):
    huge = eindb.arange(10**6)[:, None] * eindb.arange(10**6) + np.int64([1])
    corner = huge.to_dask(chunks=((999998, 2), (3, 2, 999995))).blocks[1, 1].compute()
    assert corner.tolist() == [[i * j + 1 for j in (3, 4)] for i in (999998, 999999)]


@pytest.mark.parametrize("values", [np.float32(3), np.zeros((0, 4)), X > 0.5])
def test_awkward_arrays(cluster, client, values):
    client["x"] = values
    for layout in ("dense", "sparse"):
        stored = client.from_dask("z", client["x"].to_dask(chunks=30), layout=layout)
        assert_array_equal(stored.numpy(), values, strict=True)


def test_tensors_on_two_servers_join(cluster, client, serve, da):
    other = eindb.connect(serve("--token", "t").url, token="t")
    client["part"], other["part"] = X[:25], X[25:]
    whole = da.concatenate([db["part"].tanh().to_dask(chunks=(10, 40)) for db in (client, other)])
    assert_allclose(whole.std(0).compute(), np.tanh(X).std(0))
    assert_allclose(
        other.from_dask("centred", whole - whole.mean(0)),
        np.tanh(X) - np.tanh(X).mean(0),
        atol=1e-12,
    )


def test_a_write_during_a_computation_does_not_change_its_answer(cluster, client, db):
    client["x"] = X
    url = db.url

    def overwrite(block):
        eindb.connect(url)["x"] = np.zeros(3)
        return block

    array = client["x"].to_dask(chunks=(2, 40))
    assert_array_equal(array.map_blocks(overwrite, meta=X[:0, :0]).compute(), X)
    assert client["x"].shape == (3,)
    assert_array_equal(array.compute(), X)


def killing_its_worker(array, tally, times):
    """The last chunk's task kills the process that runs it, the first `times` times."""

    def pass_on(block, block_id):
        if block_id[0] == array.numblocks[0] - 1 and len(os.listdir(tally)) < times:
            (tally / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    return array.map_blocks(pass_on, meta=X[:0, :0])


def test_after_a_killed_worker_the_result_is_whole(cluster, client, da, tmp_path):
    client.from_dask("z", killing_its_worker(da.from_array(X, chunks=(5, 40)), tmp_path, 1))
    assert len(os.listdir(tmp_path)) == 1
    assert_array_equal(client["z"], X)
    assert client["z"].version == 1


def test_if_dask_gives_up_nothing_is_written(cluster, client, da, tmp_path):
    import distributed

    client["z"] = [1, 2]
    with pytest.raises(distributed.KilledWorker):
        client.from_dask("z", killing_its_worker(da.from_array(X, chunks=(5, 40)), tmp_path, 9))
    assert (client["z"].tolist(), client["z"].version) == ([1, 2], 1)


def test_from_dask_joins_an_open_transaction(cluster, client, db, da):
    with client.transaction():
        client.from_dask("z", da.ones(10, chunks=3))
        client["total"] = client["z"].sum()
        assert db.names() == []
        with pytest.raises(RuntimeError, match="snapshot"):
            client["z"].to_dask()
    assert client["total"].item() == 10


def test_followers_share_the_tasks_at_one_commit(cluster, serve):
    leader = serve()
    followers = [serve("--follow", leader.url) for _ in range(2)]
    db = eindb.connect(leader.url)
    db["x"] = X
    array = (db["x"] + 1).to_dask(chunks=(15, 20), followers=[each.url for each in followers])
    db["x"] = -X
    queries = 'eindb_requests_total{route="query",status="200"}'
    before = [each.metrics()[queries] for each in followers]
    for follower in followers:
        assert_array_equal(follower.get("x", min_commit=2), -X)

    assert_array_equal(array.compute(), X + 1)
    wait_until(lambda: [each.metrics()[queries] - 4 for each in followers] == before)
    followers[0].kill()
    assert_array_equal(array.compute(), X + 1)
    with pytest.warns(eindb.errors.ServerWarning, match="left out"):
        array = db["x"].to_dask(followers=[followers[0].url])
    assert_array_equal(array.compute(), -X)


def test_a_follower_whose_history_has_diverged_gets_no_tasks(serve):
    old_leader = serve()
    old_leader.put("x", np.zeros_like(X))
    promoted = serve("--follow", old_leader.url)
    promoted.names(min_commit=1)
    promoted.flags = ()
    promoted.restart()
    old_leader.put("x", -X)
    promoted.put("x", X)
    with pytest.warns(eindb.errors.ServerWarning, match="its history"):
        array = eindb.connect(promoted.url)["x"].to_dask(followers=[old_leader.url])
    assert_array_equal(array.compute(scheduler="synchronous"), X)
