"""The Python client's `Database`: storing, programs, history, transactions and files."""

import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import eindb
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import scipy.sparse
from eindb import errors
from numpy.testing import assert_array_equal

A = np.arange(6.0).reshape(2, 3)
AWKWARD_NAMES = [
    '"]; drop("a") #',
    "back\\slash",
    "a/b c?d#e%2F&+",
    "ü漢😀",
    "t_0",
    "{x}",
    "e",
    "'",
]


def test_it_is_a_mutable_mapping(client, db):
    client["b"] = [1, 2]
    client.update(a=A)
    assert (list(client), len(client)) == (["a", "b"], 2)
    assert "a" in client and "c" not in client and 5 not in client and client.get("c") is None
    with pytest.raises(KeyError, match="c"):
        client["c"]
    assert client.setdefault("b", [9]).tolist() == [1, 2]

    popped = client.pop("b")
    assert (popped.tolist(), client.pop("b", None), db.names()) == ([1, 2], None, ["a"])
    del client["a"]
    client["c"] = 1
    client.clear()
    assert db.names() == []


@pytest.mark.parametrize(
    "array",
    [
        *(A.astype(code) for code in "?bhilBHILefdFD"),
        np.float32(2.5),
        np.zeros((0, 3)),
        np.asfortranarray(A),
        A.astype(">f4"),
        np.broadcast_to(np.arange(3), (2, 2, 3))[..., ::-1],
        np.array([np.nan, -np.inf, -0.0]),
    ],
)
def test_arrays_make_the_round_trip(client, db, array):
    client["a"] = array
    native = np.asarray(array, array.dtype.newbyteorder("="))
    assert_array_equal(db.get("a"), native, strict=True)
    fetched = client["a"].numpy()
    assert_array_equal(fetched, native, strict=True)
    assert fetched.flags.writeable and (client["a"].dtype, client["a"].shape) == (
        native.dtype,
        native.shape,
    )


def test_arrays_longer_than_a_chunk(client, db, monkeypatch):
    monkeypatch.setattr("eindb._arrays.CHUNK_BYTES", 100)
    monkeypatch.setattr("eindb._http.CHUNK_BYTES", 100)
    array = np.arange(4 * 30 * 5).reshape(4, 30, 5).transpose(2, 1, 0)
    assert_array_equal(client.put("a", array).numpy(), array)


def test_bfloat16_stays_bfloat16(client):
    array = np.array([0.1, -3e30], ml_dtypes.bfloat16)
    assert client.put("a", array).dtype == "bfloat16" == (client["a"] + array).dtype
    assert_array_equal(client["a"].numpy(), array.astype(np.float32), strict=True)
    assert_array_equal(client.query("[a]")[0], array.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint64", "float16", "bfloat16", "complex64", "complex128"]
)
@pytest.mark.parametrize("values", [[[0, 96], [1, 0]], [[0, 0], [0, 0]]])
def test_sparse_entries_of_any_dtype_come_back(client, dtype, values):
    stored = client.put("s", eindb.array(values).astype(dtype), layout="sparse")
    expected = np.array(values, bool if dtype == "bool" else None)
    assert_array_equal(stored.to_scipy().toarray(), expected)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "lil"])
def test_scipy_matrices_make_the_round_trip(client, form):
    matrix = scipy.sparse.random(20, 30, 0.1, form, np.float32, random_state=1)
    stored = client.put("s", matrix)
    assert (stored.layout, stored.nnz) == ("sparse", matrix.count_nonzero())
    assert stored.to_scipy().format == "csr"
    assert_array_equal(stored.to_scipy().toarray(), matrix.toarray(), strict=True)
    assert_array_equal(client.query("s").toarray(), matrix.toarray(), strict=True)
    assert_array_equal(stored.numpy(), matrix.toarray())


def test_a_tall_sparse_matrix_costs_only_its_entries(client):
    tall = client.query("Sparse.load([10**12, 2], [([10**11, 1], 5)])")
    assert (tall.format, tall.shape, tall.row.tolist()) == ("coo", (10**12, 2), [10**11])


def test_put_converts_and_refuses_what_would_be_lost(client):
    assert client.put("a", [1, 2], dtype=np.uint8, layout="sparse").schema == ("uint8", (2,))
    assert client.put("b", client["a"] * 2, layout="dense").layout == "dense"
    assert client.put("c", client["b"] * 1.5, dtype=int).tolist() == [3, 6]
    assert client.put("a", client["a"], dtype="float16").info["layout"] == "sparse"
    assert (client["a"].tolist(), client["a"].dtype, client["a"].version) == ([1, 2], "float16", 2)
    for lossy in ([1.5], client["b"] / 3):
        with pytest.raises(errors.BadRequestError):
            client.put("d", lossy, dtype="int32")
    for not_values in (["x", 1], None, np.ma.masked_equal([1, 2], 1)):
        with pytest.raises(TypeError):
            client["d"] = not_values
    assert "d" not in client


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_is_only_a_name(client, db, name):
    db.put("a", [1])
    client[name] = [1, 2]
    client[name][0] = 5
    client[name] = client[name] * 2 + client["a"]
    assert client[name].tolist() == [11, 5]
    assert sorted(db.names()) == sorted(["a", name])


def test_a_name_with_a_formats_ending_does_not_reach_another_tensor(client, db):
    db.put("a", [1])
    for name in ["a.npy", "", ".", "..", "a\n", "é" * 128, "\ud800"]:
        assert name not in client
    with pytest.raises(errors.BadRequestError, match="cannot name"):
        client["a.npy"] = [2]
    with pytest.raises(errors.BadRequestError, match="cannot name"):
        del client["a.npy"]
    assert db.get("a").tolist() == [1]


def test_writes_in_place(client):
    expected = A.astype(np.float32)
    client["x"] = expected
    for x in (client["x"], expected):
        x[0, :2] = 0
        x[x > 4] = -1
        x[[1], ::2] = np.array([7, 8])
        x[1] *= 2
    client["x"] += 1
    assert_array_equal(client["x"].numpy(), expected + 1, strict=True)
    assert client["x"].version == 6
    with pytest.raises(TypeError, match="one index"):
        client["x"][0][1] = 5


def test_history_and_the_past(client):
    first = client.put("w", [1, 2], chain="block", message="start").commit
    client["w"][0] = 9
    assert client.append("w", 3) == 2
    newest, _, oldest = client.history("w")
    assert (newest.version, newest.shape, oldest.message) == (3, (3,), "start")

    assert oldest.time < newest.time and oldest.time.utcoffset() == timedelta(0)
    for past in ({"version": 1}, {"commit": first}, {"at": oldest.time}):
        assert (client["w"][:2] - client.load("w", **past)).tolist() == [8, 0]
        assert client.load("w", **past).version == 1
    with pytest.raises(TypeError, match="past"):
        client.load("w", version=1)[0] = 1

    client["w"] = client.load("w", version=1)
    client.rename("w", "v")
    assert (client["v"].tolist(), client["v"].version) == ([1, 2], 4)
    with pytest.raises(errors.ConflictError):
        del client["v"]
    client.drop("v", force=True)


def test_a_snapshot_keeps_a_sync_tensor_readable(client):
    client["x"] = [1]
    with client.snapshot() as snapshot:
        client["x"] = [2]
        assert client.load("x", commit=snapshot.commit).tolist() == [1]


def test_attrs_and_dims(client):
    x = client.put("x", A)
    x.annotate({"unit": "K"}, dims=["lat", "lon"], chain="block")
    assert (x.attrs, x.dims, x.chain) == ({"unit": "K"}, ("lat", "lon"), "block")
    with pytest.raises(TypeError):
        x.attrs["unit"] = "would be lost"
    x.annotate({"loss": np.float32(0.5), "steps": np.arange(2)})
    assert x.attrs == {"unit": "K", "loss": 0.5, "steps": [0, 1]}


def test_query_gives_python_and_numpy_values(client):
    client["a"] = A
    assert_array_equal(client.query("a.T"), A.T, strict=True)
    assert client.query("\n    b = a\n    b.sum()\n") == 15.0
    assert client.query("a += 0") is None
    reply = client.query(
        '{"x": x / 0, "k": k, "s": s, "z": array([1j], complex64), "n": uint64(2**63), "t": t}',
        {"x": np.float32([0, 1, -1]), "k": -2, "s": 'a"\n\\\x01', "t": client["a"][0] + 1},
    )
    assert_array_equal(reply["x"], np.float32([np.nan, np.inf, -np.inf]), strict=True)
    assert_array_equal(reply["z"], np.complex64([1j]), strict=True)
    assert (reply["k"], reply["s"], reply["n"]) == (-2, 'a"\n\\\x01', 2**63)
    assert reply["t"].tolist() == [1, 2, 3]
    assert client.query("a += 1; a.sum()", dry_run=True) == 21 and client["a"].version == 2


def test_pythons_own_numbers_stay_numbers_inside_a_reply(client):
    reply = client.query('[-inf, {"z": 1j}, "NaN", 2, nan]')
    assert reply[:4] == [-np.inf, {"z": 1j}, "NaN", 2] and np.isnan(reply[4])


def test_a_parameter_may_have_the_name_of_the_tensor_that_it_reads(client):
    client["w"] = [1, 2]
    params = {"db": 3, "w": client["w"] * 2, "options": {"shift": 1}}
    assert client.query('w * db + options["shift"]', params).tolist() == [7, 13]


def test_an_error_points_into_the_users_own_program(client):
    with pytest.raises(errors.NotFoundError) as caught:
        client.query("y = x\ny + missing", {"x": eindb.ones(2) * 2})
    assert (caught.value.line, caught.value.column, caught.value.status) == (2, 5, 404)
    assert str(caught.value).endswith("\n  2 | y + missing\n          ^")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_transaction_is_all_or_nothing(client, db):
    client["a"] = [1]
    with client.transaction(message="both"):
        client["a"] += 1
        client["b"] = client["a"] * 10
        assert client["b"].tolist() == [20] and db.names() == ["a"]
        with ThreadPoolExecutor() as elsewhere:
            assert elsewhere.submit(list, client).result() == ["a"]
    assert client["a"].commit == client["b"].commit
    assert client.history("b")[0].message == "both"

    with pytest.raises(ZeroDivisionError), client.transaction():
        del client["a"]
        client.query("1 // 0")
    assert db.names() == ["a", "b"]


def test_a_transaction_that_read_stale_values_conflicts(client, db):
    client["a"] = [1]
    with pytest.raises(errors.ConflictError), client.transaction():
        client["a"] = client["a"].numpy() + 1
        db.put("a", [100])
    assert client["a"].tolist() == [100]


def test_transactions_on_disjoint_slices_both_commit(client, db):
    other = eindb.connect(db.url)
    client["a"] = [0, 0]
    with client.transaction(), other.transaction():
        client["a"][0] += 1
        other["a"][1] += 2
    assert client["a"].tolist() == [1, 2]


def test_a_transaction_outlasts_the_idle_limit_while_its_block_runs(serve, monkeypatch):
    monkeypatch.setattr("eindb._session.RENEWAL_SECONDS", 0.05)
    server = serve("--transaction-timeout", 2)
    client = eindb.connect(server.url)
    with client.transaction():
        client["a"] = [1]
        threading.Event().wait(2.5)
    assert server.names() == ["a"]


def test_threads_share_a_connection_pool(client):
    client["n"] = 0

    def count(_):
        client["n"] += 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(40)))
    assert client["n"].item() == 40


def test_tensors_are_copied_between_servers_but_never_mixed(client, serve):
    other = eindb.connect(serve().url)
    other["d"] = A
    other["s"] = scipy.sparse.eye_array(3, dtype=np.int8)
    client["d"], client["s"] = other["d"].astype("bfloat16"), other["s"]
    assert (client["d"].dtype, client["s"].layout) == ("bfloat16", "sparse")
    assert_array_equal((client["d"] @ client["s"]).numpy(), A)
    with pytest.raises(ValueError, match="cannot meet"):
        client["d"] + other["d"]
    with pytest.raises(ValueError, match="cannot meet"):
        client["d"][...] = other["d"]


def test_import_and_export(client, tmp_path):
    np.savez(tmp_path / "in.npz", w=A, b=A[0])
    assert sorted(client.import_file(tmp_path / "in.npz", prefix="m/")) == ["m/b", "m/w"]
    assert client.names("m/w") == ["m/w"]
    client.export_file(tmp_path / "out.safetensors", prefix="m/")
    assert_array_equal(safetensors.numpy.load_file(tmp_path / "out.safetensors")["w"], A)
    with pytest.raises(errors.BadRequestError):
        client.export_file(tmp_path / "out.what")
    assert sorted(os.listdir(tmp_path)) == ["in.npz", "out.safetensors"]


@pytest.mark.full
def test_pytorch_tensors_make_the_round_trip(client):
    import torch

    dense = torch.arange(6.0).reshape(2, 3)
    for tensor in (
        dense.T,
        dense.bfloat16() / 3,
        dense.clone().requires_grad_(),
        (dense * 1j).conj(),
        dense.to_sparse(),
        dense.to_sparse(1),
    ):
        back = client.put("t", tensor).to_torch()
        assert (back.dtype, back.layout) == (tensor.dtype, tensor.layout)
        assert torch.equal(back.to_dense(), tensor.to_dense())
    assert (client["t"].astype(torch.int16) + dense).tolist() == (2 * dense).tolist()


def test_a_context_keeps_locals_until_its_block_ends(client):
    with client.context() as context:
        client.query("t_0 = 5\ndef f(x): return x * k + t_0", {"k": np.arange(2)}, context=context)
        assert client.query("f(y)", {"y": eindb.ones(2) * 3}, context=context).tolist() == [5, 8]
    with pytest.raises(errors.NotFoundError, match="context"):
        client.query("k", context=context)
