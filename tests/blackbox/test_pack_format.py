"""The format `pack`, read and written here from its description in the docs."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

SIGNATURE = b"\x89EINDB\r\n"


def pack(outline, *arrays):
    text = json.dumps(outline).encode()
    return SIGNATURE + len(text).to_bytes(8, "little") + text + b"".join(map(bytes, arrays))


def unpack(body):
    assert body[:8] == SIGNATURE
    end = 16 + int.from_bytes(body[8:16], "little")
    return json.loads(body[16:end]), body[end:]


def dense(dtype, *shape, **more):
    return {"layout": "dense", "dtype": dtype, "shape": list(shape), **more}


def test_a_reply_is_its_outline_and_then_its_tensors_in_order(db):
    db.put("names", np.array(["é", "abc"]))
    db.put("s", np.array([[0, 2], [3, 0]], "i2"), layout="sparse")
    program = """{"z": [arange(3, dtype=int8), s.sum(), 2**53 - 1, 2**53, 0.5, inf],
                  "items": s, "a": (names, None, "text", True)}"""
    outline, elements = unpack(db.query(program, format="pack").ok().body)
    numbers = [dense("int64"), 2**53 - 1, dense("int64"), 0.5, dense("float64")]
    assert outline["items"] == [
        ["z", [dense("int8", 3), *numbers]],
        ["items", dense("int16", 2, 2, layout="sparse", nnz=2)],
        ["a", [dense("string", 2, width=3), None, "text", True]],
    ]
    expected = [np.arange(3, dtype="i1"), np.array([5, 2**53]), np.array([np.inf])]
    expected += [np.array([[0, 1], [1, 0]]), np.array([2, 3], "i2"), np.array(["é", "abc"])]
    assert elements == b"".join(array.tobytes() for array in expected)


def test_an_upload_is_recognised_and_converted(db):
    x = np.arange(6, dtype="i4").reshape(2, 3)
    db.put("x", pack(dense("int32", 2, 3), x), dtype="float64")
    assert_array_equal(db.get("x"), x.astype("f8"), strict=True)
    db.put("words", pack(dense("string", 2, width=2), np.array(["é", "ab"])))
    assert db.get("words").tolist() == ["é", "ab"]
    entries = np.array([[1, 0, 1], [2, 0, 2]]), np.array([1.0, 2.0, 4.0])
    db.put("s", pack(dense("float64", 2, 3, layout="sparse", nnz=3), *entries))
    assert db.info("s")["nnz"] == 2
    assert db.get("s").tolist() == [[2, 0, 0], [0, 0, 5]]


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        (pack(dense("int8", 3), b"ab"), "bad_request", "the pack"),
        (pack(dense("int8", 1), b"ab"), "bad_request", "the pack's tensor"),
        (pack([dense("int8", 1)], b"a"), "bad_request", "one tensor"),
        (pack(dense("int8", 1, layout="sparse")), "bad_request", "nnz"),
        (pack(dense("int8", 1, layout="sparse", nnz=-1)), "bad_request", "a count"),
        (pack(dense("int8", 1, layout="sparse", nnz=1), np.array([1]), b"a"), "index_error", "[1]"),
        (pack(dense("string", 1, layout="sparse", nnz=0, width=1)), "type_error", "numbers"),
        (pack(dense("string", 10**15)), "bad_request", "width"),
        (pack(dense("datetime64", 1), np.array([1])), "type_error", "unit"),
        (SIGNATURE + b"\xff" * 8, "too_large", "outline"),
        (pack(dense("int8", 1))[:20], "bad_request", "outline"),
    ],
)
def test_a_faulty_upload_is_refused(db, body, code, words):
    db.request("PUT", "/v1/tensors/x", body).fails(code, words)
    assert db.names() == []
