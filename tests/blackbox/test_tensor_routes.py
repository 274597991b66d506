"""Storing, reading, patching, listing and deleting dense tensors."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.harness import tensor_path, to_npy

A = "/v1/tensors/a"
NUMPY_DTYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]


def test_put_creates_then_replaces(db):
    created = db.request("PUT", A, [[1, 2, 3], [4, 5, 6]], chain="block").ok(201)
    info = created.json()
    assert created.headers["ETag"] == f'"{info["commit"]}"'
    assert db.info("a") == info
    assert info | {"commit": 0, "stored_bytes": 0} == {
        **{"name": "a", "layout": "dense", "dtype": "int64", "shape": [2, 3], "ndim": 2},
        **{"size": 6, "nbytes": 48, "stored_bytes": 0, "chain": "block", "version": 1},
        **{"commit": 0, "attrs": {}, "dims": None, "chunks": [32, 3], "compression": "auto"},
    }

    new = db.request("PUT", A, [1.5], dtype="f32").ok(200).json()
    assert (new["version"], new["dtype"], new["shape"], new["chain"]) == (
        2,
        "float32",
        [1],
        "block",
    )
    assert new["commit"] > info["commit"]


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_values_come_back_as_they_went(db, dtype):
    for shape in [(), (0,), (3, 0), (1025,), (7, 11, 13), (1,) * 32]:
        x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
        db.put("a", x)
        assert_array_equal(db.get("a"), x, strict=True)


def test_values_outlive_a_kill(serve):
    server = serve()
    x = np.random.default_rng(0).random((300, 300))
    server.put("a", x)
    server.kill()
    server.restart()
    assert_array_equal(server.get("a"), x)


@pytest.mark.parametrize("text", ["0:2,::2", "-1", "...,3", "::-3,None,5:", "1,2,3", "9:2"])
def test_slices_mean_what_they_mean_in_numpy(db, text):
    x = np.arange(10 * 20 * 30).reshape(10, 20, 30)
    db.put("a", x)
    assert_array_equal(db.get("a", slice=text), eval(f"x[{text}]"), strict=True)


@pytest.mark.parametrize(
    ("text", "shape"),
    [("2,3", [2, 3]), ("(2, 3)", [2, 3]), ("[2,3]", [2, 3]), ("(4,)", [4]), ("()", []), ("0", [0])],
)
def test_a_shape_without_a_body_creates_zeros_and_never_replaces(db, text, shape):
    info = db.put("a", shape=text)
    assert (info["shape"], info["stored_bytes"]) == (shape, 0)
    assert_array_equal(db.get("a"), np.zeros(shape, np.float32), strict=True)
    db.request("PUT", A, shape=text).fails("conflict")


def test_an_empty_file_is_not_a_wish_for_zeros(db):
    db.request("PUT", A).fails("bad_request", "shape=")
    assert db.request("PUT", f"{A}.bin", b"", shape="2", dtype="int8").status == 400
    assert db.put("a", b"", format="bin", shape="0", dtype="int8")["shape"] == [0]


def test_format_beats_the_ending_which_beats_the_headers(db):
    csv = {"Content-Type": "text/csv", "Accept": "text/csv"}
    db.request("PUT", f"{A}.npy", "[[1,2]]", headers=csv, format="json").ok(201)
    db.request("PUT", f"{A}.json", "[[1,2]]", headers=csv).ok(200)
    assert db.request("GET", A).headers["Content-Type"] == "application/json"
    assert db.request("GET", A, headers=csv).text.strip() == "1,2"
    assert db.request("GET", f"{A}.npy", headers=csv).array().tolist() == [[1, 2]]
    assert db.request("GET", f"{A}.npy", format="json").json()["data"] == [1, 2]
    db.request("GET", A, format="xml").fails("bad_request", "xml")


@pytest.mark.parametrize("name", ["a/b", "a b+c", "100%", "<img>", "é" * 127, "info", "a.b", "?#"])
def test_odd_names(db, name):
    assert db.put(name, [1])["name"] == name
    assert db.names() == [name]
    assert db.get(name).tolist() == [1]


@pytest.mark.parametrize("name", ["%2E", "%2E%2E", "a%0Ab", "a%00", "%FF", "x" * 256, "a.npy.json"])
def test_invalid_names(db, name):
    db.request("PUT", f"/v1/tensors/{name}", [1]).fails("bad_request")


@pytest.mark.parametrize(
    ("body", "parameters"),
    [
        ("[[1,2],[3]]", {}),
        ("[[1,2],[3,", {}),
        ("[1] 2", {}),
        ('{"shape":[3],"data":[1]}', {}),
        ('{"data":[1],"halted":{}}', {}),
        (to_npy(np.arange(5000))[:-1], {}),
        ("[300]", {"dtype": "uint8"}),
        ("[1.5]", {"dtype": "int32"}),
        ("[1]", {"dtype": "float7"}),
        ("[1]", {"shape": "-1"}),
        ("[1]", {"chain": "merkle"}),
        ("[1]", {"layout": "ragged"}),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_input_changes_nothing(db, body, parameters):
    before = db.put("a", [7])
    assert db.request("PUT", A, body, **parameters).status == 400
    assert db.info("a") == before


def test_parameters_are_checked(db):
    db.put("a", [1, 2])
    db.request("PATCH", A, 0, slise="0").fails("bad_request", "slise")
    db.request("PATCH", A, 0, slice="").fails("bad_request", "slice")
    db.request("PATCH", f"{A}?slice=0&slice=1", 0).fails("bad_request", "twice")
    db.request("PATCH", A, 0, op="mul").fails("bad_request", "mul")
    for name in ["slice", "version", "commit", "at", "txn"]:
        db.request("GET", A, **{name: ""}).fails("bad_request", name)
    db.request("DELETE", f"{A}/history", before="").fails("bad_request", "before")
    db.request("GET", A, version=1, commit=1).fails("bad_request", "not both")
    db.request("GET", A, nested="perhaps").fails("bad_request", "nested")
    assert db.request("GET", A, nested="True").json()["data"] == [1, 2]


def test_patch_sets_adds_and_broadcasts(db):
    x = np.zeros((40, 50), np.int16)
    db.put("a", x)
    db.request("PATCH", A, list(range(25)), slice="3:30,::-2").ok()
    x[3:30, ::-2] = range(25)
    reply = db.request("PATCH", A, 5, op="add")
    assert reply.json()["version"] == 3
    assert_array_equal(db.get("a"), x + 5, strict=True)

    db.request("PATCH", A, 1, slice="40").fails("index_error", "40")
    db.request("PATCH", A, [1, 2], slice="0").fails("shape_mismatch")
    db.request("PATCH", A, 0.5, slice="0").fails("type_error")
    assert db.info("a")["version"] == 3


def test_a_sparse_patch_touches_only_its_entries(db):
    db.put("a", [[1, 2], [3, 4]])
    body = {"layout": "sparse", "data": [[[0, 1], 0], [[1, 0], 9]]}
    db.request("PATCH", A, body).ok()
    assert db.get("a").tolist() == [[1, 0], [9, 4]]
    db.request("PATCH", A, body | {"shape": [2, 3]}).fails("shape_mismatch")


def test_append_creates_then_takes_rows_or_one_row(db):
    assert db.request("POST", f"{A}/append", [[1, 2], [3, 4]]).json()["start"] == 0
    info = db.request("POST", f"{A}/append", [5, 6]).json()
    assert (info["start"], info["shape"], info["version"]) == (2, [3, 2], 2)
    db.request("POST", f"{A}/append", [1, 2, 3]).fails("shape_mismatch")
    assert db.get("a").tolist() == [[1, 2], [3, 4], [5, 6]]


def test_delete(db):
    db.put("a", [1], chain="block")
    db.request("DELETE", A).fails("conflict", "force")
    assert db.request("DELETE", A, force=True).ok(204).body == b""
    db.request("DELETE", A).fails("not_found")
    db.request("GET", A).fails("not_found")


def test_listing_pages_in_name_order(db):
    names = sorted(f"p/{i}" for i in range(70))
    db.query(f"for name in {json.dumps([*names, 'o', 'q'])}: save(name, zeros(1))").ok()
    first = db.request("GET", "/v1/tensors", prefix="p/", limit=40).json()
    rest = db.request("GET", "/v1/tensors", prefix="p/", limit=30, after=first["next"]).json()
    assert [info["name"] for info in first["tensors"] + rest["tensors"]] == names
    assert (len(first["tensors"]), rest["next"]) == (40, None)


def test_the_info_patch(db):
    db.put("a", [[1]])
    db.request("PATCH", f"{A}/info", {"attrs": {"x": 1, "y": 2}, "dims": ["i", "j"]}).ok()
    info = db.request("PATCH", f"{A}/info", {"attrs": {"x": None}, "chain": "block"}).json()
    assert (info["attrs"], info["dims"], info["chain"]) == ({"y": 2}, ["i", "j"], "block")
    assert db.request("PATCH", f"{A}/info", {"dims": None}).json()["dims"] is None

    for body in ["{", [], {"shape": [1]}, {"attrs": 1}, {"dims": [1, 2]}, {"dims": ["i"]}]:
        db.request("PATCH", f"{A}/info", body).fails("bad_request")
    db.request("PATCH", f"{A}/info", '{"attrs":' + "[" * 100_000).fails("too_large")
    assert db.info("a")["version"] == 4


def test_attrs_may_be_wide_but_not_deep(db):
    db.put("a", [[1]])
    attrs = {"labels": {f"k{i:06}": i for i in range(100_000)}, "runs": [{}] * 100_000}
    assert db.request("PATCH", f"{A}/info", {"attrs": attrs}).json()["attrs"] == attrs
    for depth in (80, 100_000):
        body = '{"attrs":{"x":' + "[" * depth + "]" * depth + "}}"
        db.request("PATCH", f"{A}/info", body).fails("too_large")


def test_summary(db):
    db.put("a", np.array([[1, 2, 3], [0, 0, 0]], np.int8))
    line = "Tensor[3] int8 x∈[1, 3] μ=2.000 σ=0.816 [1, 2, 3]\n"
    assert db.request("GET", f"{A}/summary", slice=0).ok().text == line
    assert len(db.request("GET", f"{A}/summary", depth=1).ok().text.splitlines()) == 3
    assert db.request("GET", f"{A}/summary", format="json").json()["zeros"] == 3


WRITES = [
    ("PUT", A, [5]),
    ("PATCH", A, 5),
    ("POST", f"{A}/append", [5]),
    ("PATCH", f"{A}/info", {"attrs": {"x": 1}}),
    ("DELETE", f"{A}/history?before=1", None),
    ("DELETE", A, None),
]


@pytest.mark.parametrize(("method", "path", "body"), WRITES)
def test_every_write_honours_preconditions(db, method, path, body):
    stale, current = (f'"{db.put("a", [1])["commit"]}"' for _ in range(2))
    for headers in [{"If-Match": stale}, {"If-Match": ""}, {"If-None-Match": "*"}]:
        db.request(method, path, body, headers=headers).fails("precondition_failed")
    assert db.info("a")["version"] == 2
    db.request(method, path, body, headers={"If-Match": f"{stale}, {current}"}).ok()


def test_preconditions_on_a_missing_tensor_and_on_reads(db):
    db.request("PUT", A, [1], headers={"If-Match": "*"}).fails("precondition_failed")
    tag = db.request("PUT", A, [1], headers={"If-None-Match": "*"}).ok(201).headers["ETag"]
    assert db.request("GET", A, headers={"If-None-Match": tag}).ok(304).body == b""
    db.request("PATCH", A, 2).ok()
    db.request("GET", A, headers={"If-None-Match": tag}).ok(200)
    db.request("POST", "/v1/query", "a += 1", headers={"If-Match": tag}).fails("bad_request")


def in_parallel(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def test_no_increment_is_lost(db):
    db.put("n", 0)
    in_parallel(16, lambda _: [db.query("n += 1").ok() for _ in range(100)])
    assert (db.get("n"), db.info("n")["version"]) == (1600, 1601)


def test_patches_of_interleaved_columns_all_land(db):
    db.put("a", shape="50,64", dtype="int32")
    in_parallel(16, lambda i: db.request("PATCH", A, i + 1, slice=f":,{i}::16").ok())
    assert_array_equal(db.get("a"), np.broadcast_to(np.arange(64) % 16 + 1, (50, 64)))


def test_parallel_appends_each_learn_their_own_start(db):
    replies = in_parallel(16, lambda i: db.request("POST", f"{A}/append", [[i], [i]]).json())
    rows = db.get("a")[:, 0].tolist()
    assert [rows[reply["start"] :][:2] for reply in replies] == [[i, i] for i in range(16)]


def test_of_racing_creators_one_wins(db):
    def statuses(name, headers):
        path = tensor_path(name)
        return sorted(in_parallel(8, lambda i: db.request("PUT", path, i, headers=headers).status))

    assert statuses("a", {"If-None-Match": "*"}) == [201] + [412] * 7
    assert statuses("b", {}) == [200] * 7 + [201]
