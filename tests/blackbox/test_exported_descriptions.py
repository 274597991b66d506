"""Attrs and dims travel in exported files, where other readers pass over them."""

import io
import json

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

from tests.harness import tensor_path

ATTRS = {"unit": 'é"\n', "id": 2**63 + 1, "deep": {"gaps": [None, 0.1]}}
X = np.arange(6.0).reshape(2, 3)


def describe(db, name, **patch):
    db.request("PATCH", tensor_path(name, "/info"), patch).ok()


def copy(db, format):
    exported = db.request("GET", "/v1/export", prefix="a/", format=format).ok()
    db.request("POST", "/v1/import", exported.body, prefix="b/").ok()
    return exported


@pytest.mark.parametrize("format", ["npz", "safetensors"])
@pytest.mark.parametrize("padding", [0, 60_000])
def test_they_survive_a_round_trip(db, format, padding):
    attrs = ATTRS | {"padding": "x" * padding}
    db.put("a/x", X)
    db.put("a/sparse", X, layout="sparse")
    db.put("a/plain", X)
    describe(db, "a/x", attrs=attrs, dims=["y", "x"])
    describe(db, "a/sparse", dims=["from", "to"])
    exported = copy(db, format)

    assert "Eindb-Warning" not in exported.headers
    found = [db.info(f"b/{name}") for name in ("x", "sparse", "plain")]
    assert [info["attrs"] for info in found] == [attrs, {}, {}]
    assert [info["dims"] for info in found] == [["y", "x"], ["from", "to"], None]
    body = exported.body
    theirs = dict(np.load(io.BytesIO(body))) if format == "npz" else safetensors.numpy.load(body)
    assert len(theirs) == 5
    assert_array_equal(theirs["x"], X)


def test_an_npz_that_has_no_room_for_them_says_so(db):
    db.put("a/x", X)
    describe(db, "a/x", attrs={"long": "x" * 70_000})
    assert "left out" in copy(db, "npz").headers["Eindb-Warning"]
    assert_array_equal(db.get("b/x"), X)
    assert "Eindb-Warning" not in copy(db, "safetensors").headers
    assert len(db.info("b/x")["attrs"]["long"]) == 70_000


def checkpoint(descriptions):
    return safetensors.numpy.save({"x": X}, {"format": "pt", "eindb.tensors": descriptions})


def test_a_files_own_metadata_stays_beside_them_and_what_no_longer_fits_is_passed_over(db):
    stale = {"x": {"attrs": {"k": 1}, "dims": ["only"]}, "gone": {"dims": []}}
    db.request("POST", "/v1/import", checkpoint(json.dumps(stale)), prefix="a/").ok()
    copy(db, "safetensors")
    assert db.info("b/x")["attrs"] == {"k": 1, "__metadata__": {"format": "pt"}}
    assert db.info("b/x")["dims"] is None


@pytest.mark.parametrize("text", ["", "[]", '{"x":{"attrs":3}}', '{"x":{"dims":[1,2]}}'])
def test_faulty_ones_are_refused(db, text):
    db.request("POST", "/v1/import", checkpoint(text)).fails("bad_request", "eindb.tensors")
    assert db.names() == []
