"""Tags, the log, watching, and many tensors at once, from Python."""

from concurrent.futures import ThreadPoolExecutor

import eindb
import numpy as np
import pytest
import scipy.sparse
from eindb import errors
from numpy.testing import assert_array_equal

from tests.clients.stand_in import closed_port
from tests.harness import wait_until
from tests.waiting import parked_count


def lists(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def test_tags_and_the_log(client, tmp_path):
    client.put_many({"w": [1], "lora": [2]}, "py/", chain="block", message="base")
    made = client.tag("rel/1", "py/", message="first")
    assert client.tags() == [made] and (made["prefix"], made["message"]) == ("py/", "first")
    assert client.put_many({"w": [3], "head": [4]}, "py/", replace=True) == ["py/w", "py/head"]
    newest, oldest = client.log("py/")
    assert (newest["tensors"], newest["deleted"]) == (["py/head", "py/w"], ["py/lora"])
    assert oldest["message"] == "base" and client.log("py/", limit=1) == [newest]
    assert lists(client.get_many("py/", commit=oldest["commit"])) == {"lora": [2], "w": [1]}

    client.prune("py/", before=newest["commit"])
    assert lists(client.get_many("py/", tag="rel/1")) == {"lora": [2], "w": [1]}
    assert (client.load("py/lora", tag="rel/1") + client["py/w"]).numpy().tolist() == [5]
    client.export_file(tmp_path / "old.npz", prefix="py/", tag="rel/1")
    assert client.import_file(tmp_path / "old.npz", prefix="py/", replace=True)
    assert client.names() == ["py/lora", "py/w"]

    client.put_many({"w": [7], "head": [8]}, "py/")
    with client.transaction():
        assert client.revert(tag="rel/1", replace=True) == ["py/lora", "py/w"]
        assert client.log("py/")[0]["tensors"] == ["py/head", "py/w"]
        with pytest.raises(RuntimeError, match="transaction"):
            client.tag("v2")
    assert lists(client.get_many("py/")) == {"lora": [2], "w": [1]}

    with pytest.raises(errors.ConflictError):
        client.tag("rel/1")
    client.untag("rel/1")
    for use in [client.untag, lambda tag: client.get_many(tag=tag)]:
        with pytest.raises(errors.NotFoundError, match="rel/1"):
            use("rel/1")


def test_every_kind_of_value_passes_through(client):
    values = {
        "half": np.array([0x7C01, 0x8000, 1], np.uint16).view(np.float16),
        "scalar": np.array(7, np.int8),
        "empty": np.zeros((0, 3), np.float32),
        "turned": np.arange(6.0).reshape(2, 3).T,
        "complex": np.array([1 + 2j]),
        "deep/flags": np.array([True, False]),
        "day": np.array(["2020-02-29", "NaT"], "datetime64[D]"),
        "text": np.array(["é", "words"]),
    }
    matrix = scipy.sparse.random_array((9, 9), density=0.2, rng=0).tocsr()
    client.put_many({**values, "sparse": matrix}, "m/", chunks=(2, 2))
    assert len({client[name].commit for name in client}) == 1
    assert client["m/turned"].info["chunks"] == [2, 2]

    got = client.get_many("m/")
    assert_array_equal(got.pop("sparse").toarray(), matrix.toarray())
    assert got.keys() == values.keys()
    for name, value in values.items():
        assert (got[name].dtype, got[name].shape) == (value.dtype, value.shape)
        assert got[name].tobytes() == value.tobytes()


def test_lazy_values_read_the_state_before(client):
    client.put_many({"a": [1], "b": [2]})
    client.put_many({"a": [9], "b": client["a"] * 5, "c": client["b"]})
    assert lists(client.get_many()) == {"a": [9], "b": [5], "c": [2]}


def test_tensors_of_another_server_keep_their_layout_and_dtype(client, serve):
    other = eindb.connect(serve().url)
    other.put("s", np.eye(3), layout="sparse")
    other.put("h", [1.5, -2], dtype="bfloat16")
    client.put_many(other)
    assert (client["s"].layout, client["h"].dtype) == ("sparse", "bfloat16")
    assert (client["s"].tolist(), client["h"].tolist()) == (np.eye(3).tolist(), [1.5, -2])


def test_lazy_values_are_computed_by_the_connection_that_stores_them(client):
    client["a"] = [1]
    elsewhere = eindb.connect(client.url)["a"]
    with closed_port() as url, client.transaction():
        eindb.connect(url)  # It is now the default.
        client["a"] = [2]
        client.put_many({"b": elsewhere + 1, "c": eindb.arange(2)})
    assert lists(client.get_many()) == {"a": [2], "b": [3], "c": [0, 1]}


def test_names_do_not_disturb_fetching(client):
    values = {name: [1] for name in ["db", "dict", "name", "names", "prefix", "tensors", 'a"\\']}
    client.put_many(values)
    assert lists(client.get_many()) == values
    assert lists(client.get_many('a"')) == {"\\": [1]}


def test_a_failure_stores_nothing(client):
    client.put_many({"w": [1]}, "m/")
    with pytest.raises(TypeError, match="'m/state'"):
        client.put_many({"w": [2], "state": {"step": 1}}, "m/")
    with pytest.raises(TypeError, match="strings"):
        client.put_many({0: [2]}, "m/")
    with pytest.raises(errors.BadRequestError, match="prefix"):
        client.put_many({"w": [2]}, replace=True)
    with pytest.warns(errors.ServerWarning, match="'typo/'"):
        assert client.get_many("typo/") == {}
    assert lists(client.get_many()) == {"m/w": [1]}


def test_writers_of_one_prefix_take_turns(client):
    def write(number):
        for _ in range(5):
            client.put_many({"a": [number], "b": [number]}, "m/", replace=True)
            assert len({value.item() for value in client.get_many("m/").values()}) == 1

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))


@pytest.mark.full
def test_a_state_dict_passes_through_bit_for_bit(client):
    import torch

    def network():
        return torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4)).bfloat16()

    model = network()
    model(torch.randn(5, 3).bfloat16())
    every_pattern = torch.arange(-(2**15), 2**15).short()
    state = model.state_dict() | {
        "bfloat16": every_pattern.view(torch.bfloat16).reshape(256, 256).T,
        "float16": every_pattern.view(torch.float16),
        "scale": torch.tensor(0.1, dtype=torch.bfloat16),
        "sparse": torch.eye(3).bfloat16().to_sparse(),
    }
    client.put_many(state, "m/")
    client.tag("v1", "m/")
    client.put_many(network().state_dict(), "m/", replace=True)

    got = client.get_many("m/", tag="v1")
    assert got.keys() == state.keys() and got["sparse"].is_sparse
    for name, tensor in state.items():
        assert (got[name].dtype, got[name].shape) == (tensor.dtype, tensor.shape)
        ours, theirs = (x.to_dense().flatten().view(torch.uint8) for x in (got[name], tensor))
        assert torch.equal(ours, theirs), name
    network().load_state_dict(client.get_many("m/"))
    assert client.get_many("m/", framework="numpy")["0.weight"].dtype == np.float32


def test_watch_starts_when_it_is_called(client):
    client["m/old"] = [1]
    changes = client.watch("m/", timeout=0.1)
    client.rename("m/old", "m/new")
    commit = client["m/new"].commit
    expected = [{"commit": commit, "changed": ["m/new"], "deleted": ["m/old"]}]
    assert list(changes) == list(client.watch("m/", since=commit - 1, timeout=0)) == expected


def test_watch_waits_out_a_restart(serve):
    server = serve()
    with eindb.connect(server.url) as client, ThreadPoolExecutor(1) as pool:
        change = pool.submit(next, client.watch("m/", timeout=60))
        wait_until(lambda: parked_count(server) == 1)
        server.stop()
        server.start(server.port)
        server.put("m/w", [1])
        assert change.result() == {"commit": 1, "changed": ["m/w"], "deleted": []}


def test_a_lazy_tensor_does_not_follow_a_tag_that_is_made_again(client):
    client.put_many({"kept": [1]}, "m/", chain="block")
    client["m/lost"] = [1]
    client.tag("best", "m/")
    kept, lost = client.load("m/kept", tag="best"), client.load("m/lost", tag="best")
    client.put_many({"kept": [2], "lost": [2]}, "m/")
    assert lost.numpy().tolist() == [1]

    client.untag("best")
    client.tag("best", "m/")
    assert kept.numpy().tolist() == [1]
    with pytest.raises(errors.VersionGoneError):
        lost.numpy()


@pytest.mark.full
def test_datasets_and_their_files_take_tags(client, db, tmp_path):
    import xarray as xr
    import zarr
    from eindb._datasets.backend import Backend

    first = xr.Dataset({"t": ("x", [1.0, 2.0]), "u": ("x", [3, 4])}, {"x": [10, 20]}, {"n": 1})
    client.put_dataset("sst", first)
    client.tag("v1", "sst/")
    second = xr.Dataset({"t": ("x", [5.0, 6.0, 7.0])}, attrs={"m": 2})
    second.to_netcdf(tmp_path / "second.nc")
    client.import_file(tmp_path / "second.nc", prefix="sst", replace=True)
    xr.testing.assert_identical(xr.open_dataset(f"{db.url}/sst", engine=Backend).load(), second)

    assert float(client.open_dataset("sst", tag="v1").t.sel(x=20) * 2) == 4
    xr.testing.assert_identical(xr.open_dataset(f"{db.url}/sst", engine=Backend, tag="v1"), first)
    client.export_file(tmp_path / "first.nc", prefix="sst", tag="v1")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "first.nc"), first)
    assert zarr.open_group(f"{db.url}/v1/tags/v1/zarr", mode="r")["sst/u"][:].tolist() == [3, 4]

    lazy = xr.open_dataset(f"{db.url}/sst", engine=Backend, tag="v1")
    client.tag("old", tag="v1")
    client.untag("v1")
    client.tag("v1", "sst/")
    xr.testing.assert_identical(lazy, first)
