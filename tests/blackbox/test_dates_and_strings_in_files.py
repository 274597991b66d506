"""Dates, durations and strings in each format, on each way in and out."""

import csv
import io
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

T = "/v1/tensors/t"
AWKWARD = [
    "",
    "plain",
    'a "b", [c]',
    "\\",
    "line\nbreak\t\x01",
    "naïve 😀",
    "a\0b",
    " x ",
    "é" * 2048,
]
STRINGS = np.array(AWKWARD)
DAYS = np.array([["1969-12-31", "NaT"], ["2024-02-29", "0001-01-01"]], "datetime64[D]")
UNITS = ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"]


def same(found, expected):
    assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("kind", ["M8", "m8"])
def test_times_of_every_unit_travel_in_every_format_that_holds_them(db, kind):
    for unit in UNITS:
        x = np.array([[-1], [0], [77], [np.iinfo(np.int64).min]]).astype(f"{kind}[{unit}]")
        assert db.put("t", x.astype(x.dtype.newbyteorder()))["dtype"] == str(x.dtype)
        same(db.get("t"), x)
        shown = [str(each) if kind == "M8" else int(each.astype(int)) for each in x[:3, 0]]
        assert db.request("GET", T).json()["data"] == [*shown, None]
        assert db.request("GET", f"{T}.csv").text.split() == [*map(str, shown), "NaT"]
        assert db.request("GET", f"{T}.bin").body == x.tobytes()
        for name in ["json", "csv", "bin", "npz"]:
            body = db.request("GET", T, format=name).ok().body
            db.put("back", body, format=name, dtype=x.dtype, shape="4,1")
            same(db.get("back"), x)


@pytest.mark.parametrize(
    "x",
    [
        STRINGS,
        STRINGS.astype(STRINGS.dtype.newbyteorder()),
        STRINGS.astype("U5000"),
        np.asfortranarray(STRINGS.reshape(3, 3)),
        np.array("alone"),
        np.zeros((0, 2), "U3"),
        np.array([*map(str, range(3000)), "x" * 20]),
    ],
    ids=["plain", "big-endian", "padded", "fortran", "rank-0", "empty", "late-long"],
)
def test_strings_travel_as_npy_and_json(db, x):
    narrowest = np.array(x.tolist(), str).reshape(x.shape)
    assert db.put("t", x)["dtype"] == "string"
    same(db.get("t"), narrowest)
    reply = db.request("GET", T, scalar="object")
    assert reply.json()["data"] == x.ravel().tolist()
    db.put("back", reply.body)
    same(db.get("back"), narrowest)


def test_bytes_are_read_as_utf8(db):
    db.put("t", np.strings.encode(STRINGS, "utf-8"))
    same(db.get("t"), STRINGS)
    db.request("PUT", T, np.array(["é" * 2049])).fails("too_large", "4096")
    db.request("PUT", T, db.request("GET", f"{T}.npy").body[:-1]).fails("bad_request", "cut short")


def test_an_archive_mixes_them_with_numbers(db):
    arrays = {"ids": STRINGS, "days": DAYS, "gap": np.diff(DAYS), "x": np.ones(2)}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    db.request("POST", "/v1/import", file.getvalue()).ok()
    exported = db.request("GET", "/v1/export").array()
    for name, array in arrays.items():
        same(exported[name], array)


@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        (json.dumps(AWKWARD), "string", STRINGS),
        (json.dumps({"data": AWKWARD, "dtype": "string"}), None, STRINGS),
        ('"two words, or three"', "string", np.array("two words, or three")),
        ('[["]", "["], [",", "\\""]]', "string", np.array([["]", "["], [",", '"']])),
        ("[[], []]", "string", np.zeros((2, 0), "U1")),
        ('["2024-01", null]', "datetime64[D]", np.array(["2024-01-01", "NaT"], "M8[D]")),
        (
            '["2024-01-02", "2024-01-02T03:04:05.6+01:00"]',
            "datetime64",
            np.array(["2024-01-02", "2024-01-02T02:04:05.600"], "M8[ms]"),
        ),
        ("[1, -2, null]", "timedelta64[h]", np.array([1, -2, "NaT"], "m8[h]")),
    ],
    ids=range(8),
)
def test_json_uploads(db, body, dtype, expected):
    db.put("t", body, dtype=dtype)
    same(db.get("t"), expected)


def test_long_json_is_read_across_its_pieces(db):
    words = [f'{i}"],[\\' * (i % 7) for i in range(30_000)]
    db.put("t", {"data": words, "dtype": "string"})
    assert db.request("GET", T).json()["data"] == words


@pytest.mark.parametrize(
    ("body", "dtype", "code", "words"),
    [
        ('["ann"]', None, "bad_request", "text needs dtype=string"),
        ('{"data": ["2024-01-31"]}', None, "bad_request", "dates needs dtype=datetime64"),
        ('["a",\n 1]', "string", "type_error", "line 2, column 2"),
        ("[null]", "string", "type_error", "is a string"),
        ('[["a"], "b"]', "string", "shape_mismatch", "ragged"),
        ('["a", "b"', "string", "bad_request", "cut short"),
        ('["a",]', "string", "bad_request", "expected a value"),
        ('["\\ud800"]', "string", "bad_request", "valid JSON string"),
        (json.dumps(["x" * 4097]), "string", "too_large", "4096"),
        (json.dumps(["x" * 300_000]), "string", "too_large", "4096"),
        ('["2023-02-29"]', "datetime64[D]", "type_error", "ISO 8601"),
        ('["2024-01-31T12"]', "datetime64[D]", "type_error", "too coarse"),
        ('["2500-01-01"]', "datetime64[ns]", "type_error", "range"),
        ("[2024]", "datetime64[Y]", "type_error", "ISO 8601"),
        ("[1.5]", "timedelta64[s]", "type_error", "whole number"),
        ('{"layout":"sparse","shape":[2],"data":[[[0],"a"]]}', "string", "type_error", "sparse"),
    ],
    ids=range(16),
)
def test_json_that_does_not_fit_is_refused(db, body, dtype, code, words):
    db.request("PUT", T, body, dtype=dtype).fails(code, words)
    assert db.names() == []


def test_patches_and_appends_take_the_stored_dtype(db):
    db.put("t", ["a", "b"], dtype="string")
    db.request("PATCH", T, '"longer than eight"', slice="0").ok()
    db.request("POST", f"{T}/append", ["c" * 100]).ok()
    db.request("POST", f"{T}/append", np.array([b"d"])).ok()
    same(db.get("t"), np.array(["longer than eight", "b", "c" * 100, "d"]))

    db.put("t", DAYS)
    db.request("PATCH", T, ["2000-01-01", None], slice="0").ok()
    db.request("POST", f"{T}/append", "from,to\n13/01/2020,\n").ok()
    db.request("POST", f"{T}/append", np.array(["2021-01", "2021-02"], "M8[M]")).ok()
    added = np.array([["2020-01-13", "NaT"], ["2021-01-01", "2021-02-01"]], "M8[D]")
    expected = np.vstack([np.array(["2000-01-01", "NaT"], "M8[D]"), DAYS[1], added])
    for body in [["2020-01-01T12", None], np.array(["2020-01-01T12"] * 2, "M8[h]"), [1, 2]]:
        db.request("POST", f"{T}/append", body).fails("type_error")
    same(db.get("t"), expected)


def test_a_program_takes_them_as_parameters(db):
    same(db.evaluate("x[::-1]", {"x": STRINGS}), STRINGS[::-1])
    days = {"dtype": "datetime64[D]", "data": ["2024-02-28", "2024-03-01"]}
    query = {"query": "[d[1] - d[0], d[0], s[0]]", "params": {"d": days, "s": ["x"]}}
    assert db.request("POST", "/v1/query", query).json() == [2, "2024-02-28", "x"]
    assert db.query("d", {"d": DAYS[0]}, format="txt").text == f"{DAYS[0]}\n"


def test_a_matrix_of_strings_travels_as_csv(db):
    x = np.array([*AWKWARD, "=1+1", "'=1", "12"]).reshape(-1, 2)
    db.put("t", x)
    db.request("PATCH", f"{T}/info", {"attrs": {"columns": ["a", "b"]}}).ok()
    text = db.request("GET", f"{T}.csv").text
    guarded = [*AWKWARD, "'=1+1", "''=1", "12"]
    assert sum(csv.reader(io.StringIO(text, newline="")), []) == ["a", "b", *guarded]
    db.put("back", text, dtype="string", header=True, format="csv")
    same(db.get("back"), x)
    assert db.request("POST", f"{T}/append", "a,b\nc,d\n").json()["shape"] == [7, 2]

    reply = db.request("PUT", T, "name\nann\n", dtype="string")
    assert reply.json()["shape"] == [2, 1]
    assert "header=true" in reply.headers["Eindb-Warning"]


@pytest.mark.parametrize("x", [DAYS, DAYS - DAYS, np.array([["a"]])], ids=["M", "m", "U"])
def test_formats_of_numbers_refuse_them(db, x):
    dtype = db.put("t", x)["dtype"]
    for name in ["safetensors", "mtx", "tns", "png"]:
        db.request("GET", T, format=name).fails("type_error", name, dtype)
    db.request("GET", "/v1/export.safetensors").fails("type_error", "'t'", "npz")
    mtx = "%%MatrixMarket matrix array integer general\n1 1\n1\n"
    db.request("PUT", T, mtx, dtype=dtype).fails("type_error", "mtx")
    db.request("PUT", T, "1 1 1\n", format="tns", dtype=dtype).fails("type_error", "tns")
    db.request("PUT", T, x, layout="sparse").fails("type_error")


def test_raw_bytes_need_a_size_and_a_unit(db):
    db.put("t", np.array(["a"]))
    db.request("GET", f"{T}.bin").fails("type_error", "strings")
    db.request("PUT", f"{T}.bin", bytes(8), dtype="string", shape=1).fails("type_error", "strings")
    db.request("PUT", f"{T}.bin", bytes(8), dtype="datetime64", shape=1).fails(
        "bad_request", "unit"
    )
