"""Sparse tensors through the HTTP routes."""

import io

import numpy as np
import pytest
import scipy.sparse

from tests.coo import entries_of, to_npz
from tests.harness import tensor_path

HUGE = [10**9] * 3


def body(shape, data, dtype="float32"):
    return {"layout": "sparse", "dtype": dtype, "shape": shape, "data": data}


def read(db, name, **parameters):
    return db.request("GET", tensor_path(name), **parameters).json()


def patch(db, name, values, **parameters):
    return db.request("PATCH", tensor_path(name), values, **parameters)


def test_entries_come_back_ordered_summed_and_without_zeros(db):
    data = [[[1, 2], 5], [[0, 1], 1], [[1, 0], 0], [[0, 1], 1], [[0, 0], -0.0], [[0, 1], 1]]
    assert db.put("s", body([2, 3], data))["nnz"] == 2
    assert read(db, "s") == body([2, 3], [[[0, 1], 3], [[1, 2], 5]])
    assert read(db, "s", slice="::-1,1:") == body([2, 2], [[[0, 1], 5], [[1, 0], 3]])
    assert read(db, "s", slice="1,2") == 5
    assert read(db, "s", layout="dense")["data"] == [0, 3, 0, 0, 0, 5]
    assert db.get("s").tolist() == [[0, 3, 0], [0, 0, 5]]


def test_layout_converts_on_writes_and_reads(db):
    assert db.put("s", [[0, 2], [0, 0]], layout="sparse")["nnz"] == 1
    assert db.put("d", body([2], [[[1], 4]]), layout="dense")["layout"] == "dense"
    assert read(db, "d", layout="sparse") == body([2], [[[1], 4]])


def test_values_that_round_to_zero_are_not_stored(db):
    tiny = to_npz([3], [[0, 2]], np.array([1e-300, 1.0]))
    assert db.put("s", tiny, format="npz", dtype="float32")["nnz"] == 1


@pytest.mark.parametrize("kind", ["csr", "csc", "coo"])
def test_scipy_files_are_read(db, kind):
    matrix = scipy.sparse.random_array((60, 50), density=0.2, format=kind, rng=0)
    file = io.BytesIO()
    scipy.sparse.save_npz(file, matrix)
    assert db.put("s", file.getvalue())["layout"] == "sparse"
    assert np.array_equal(db.get("s"), matrix.toarray())


@pytest.mark.parametrize("place", [[2, 0], [0, -1], [0], [0, 0, 0]])
def test_a_bad_coordinate_is_named_and_nothing_is_written(db, place):
    db.put("s", body([2, 2], [[[0, 0], 1]]))
    bad = body([2, 2], [[[1, 1], 7], [place, 1]])
    for method, suffix in [("PUT", ""), ("PATCH", ""), ("POST", "/append")]:
        reply = db.request(method, tensor_path("s", suffix), bad)
        assert reply.status == 400 and "entry 1" in reply.text
    assert db.info("s")["version"] == 1


def test_json_halts_at_a_value_that_is_not_finite(db):
    db.put("s", body([2, 2], [[[0, 1], 1], [[1, 0], "NaN"], [[1, 1], 2]]))
    reply = read(db, "s")
    assert reply["data"] == [[[0, 1], 1]]
    assert reply["halted"] == {"value": "NaN", "index": 1, "coord": [1, 0]}


def test_a_huge_tensor_takes_every_route(db):
    last = 10**9 - 1
    info = db.put("h", layout="sparse", shape=",".join(map(str, HUGE)))
    assert (info["size"], info["nbytes"], info["nnz"]) == (None, None, 0)
    patch(db, "h", body(HUGE, [[[1, 2, 3], 4], [[last, 0, 0], 1], [[5, 5, 5], 1]])).ok()
    patch(db, "h", body(HUGE, [[[1, 2, 3], 1], [[last, 0, 0], -1]]), op="add").ok()
    patch(db, "h", [7, 8], slice="2,2,-2:").ok()
    patch(db, "h", body(HUGE[1:], [[[6, 6], 6]]), slice="6").ok()
    patch(db, "h", 0, slice="5").ok()
    patch(db, "h", 0, slice="1", op="add").ok()
    appended = db.request("POST", tensor_path("h", "/append"), body(HUGE[1:], [[[0, 9], 9]]))
    assert appended.json()["start"] == 10**9
    assert read(db, "h")["data"] == [
        [[1, 2, 3], 5],
        [[2, 2, last - 1], 7],
        [[2, 2, last], 8],
        [[6, 6, 6], 6],
        [[10**9, 0, 9], 9],
    ]
    assert read(db, "h", slice=":,2,3")["data"] == [[[1], 5]]
    assert "sparse nnz=5" in db.request("GET", tensor_path("h", "/summary")).ok().text
    assert db.request("GET", tensor_path("h", ".tns")).ok().text.count("\n") >= 5
    assert db.request("GET", tensor_path("h", "/verify")).json()["ok"]


def test_walking_a_huge_extent_is_refused(db):
    db.put("h", body(HUGE, [[[1, 2, 3], 4]]))
    db.request("GET", tensor_path("h"), layout="dense").fails("too_large")
    db.request("GET", tensor_path("h", ".npy")).fails("too_large")
    db.request("GET", tensor_path("h", ".csv"), slice="1").fails("too_large")
    db.request("PUT", tensor_path("d"), body(HUGE, []), layout="dense").fails("too_large")
    patch(db, "h", 1, slice="0").fails("too_large")
    patch(db, "h", 1, slice="0", op="add").fails("too_large")
    for program in ["h + 1", 'save("x", h == 0)', "h += 1", "sort(h)", "softmax(h)", "h @ h + 1"]:
        db.query(program).fails("too_large")
    assert db.names() == ["h"] and db.info("h")["version"] == 1


def test_the_limit_on_dense_extents_is_adjustable(serve):
    db = serve("--max-dense-elements", 1000)
    db.query("(Sparse.eye(31) + 1).sum()").ok()
    db.query("(Sparse.eye(32) + 1).sum()").fails("too_large", "1000")
    assert db.query("Sparse.eye(500).sum()").json() == 500


def test_random_upserts_and_deletes_follow_a_model(serve):
    db = serve("--block-size", "1KiB")
    random = np.random.default_rng(7)
    model = np.zeros((120, 120), np.int32)
    db.put("s", layout="sparse", dtype="int32", shape="120,120")
    for step in range(40):
        # The tensor grows past several pages, and then shrinks, so pages split and merge.
        count = random.choice([1, 30, 3000])
        places = np.unravel_index(random.choice(model.size, count, replace=False), model.shape)
        values = random.integers(-2, 3, count, np.int32) * np.int32(step < 25)
        op = random.choice(["set", "add"]) if step < 25 else "set"
        patch(db, "s", to_npz(model.shape, places, values), format="npz", op=op).ok()
        model[places] = values + (model[places] if op == "add" else 0)
        if step % 7 == 6:
            first = random.integers(120)
            patch(db, "s", 0, slice=f"{first}:{first + 30},::2").ok()
            model[first : first + 30, ::2] = 0
        if step % 16 == 15:
            db.restart()
        _, coords, data = entries_of(db, "s")
        assert np.array_equal(coords.T, np.argwhere(model)), step
        assert np.array_equal(data, model[model != 0]), step
        assert db.info("s")["nnz"] == len(data)
