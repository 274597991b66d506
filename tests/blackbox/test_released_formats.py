"""A data folder of each released format keeps opening. The folders are never made again."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.check_chain import check_chain
from tests.harness import ROOT, Server, tensor_path

DENSE = np.arange(1200, dtype=np.float32).reshape(30, 40)
SPARSE = np.arange(600, dtype=np.int16).reshape(3, 10, 20) % 5
RAMP = np.arange(500) / 4


@pytest.fixture
def format_1(tmp_path):
    """It has 1 KiB blocks, a rewritten segment, patches, and commits that are only in the log."""
    shutil.copytree(ROOT / "tests" / "data" / "format-1", tmp_path / "data")
    with Server(tmp_path) as server:
        yield server


def test_format_1_holds_its_values(format_1):
    assert format_1.names() == [
        "dense/block",
        "dense/sync",
        "scalar",
        "sparse/block",
        "sparse/sync",
    ]
    assert_array_equal(format_1.get("dense/sync"), RAMP, strict=True)
    assert format_1.get("scalar") == 1 + 2j
    entries = format_1.request("GET", tensor_path("sparse/sync")).json()
    assert entries["shape"] == [2**62, 2**62]
    assert entries["data"] == [[[0, 2**61], 1.5], [[2**62 - 1, 3], -2.0]]

    patched = DENSE.copy()
    patched[1, 2] = -1
    for version, expected in enumerate([DENSE, patched, np.vstack([patched, DENSE[:1]])], 1):
        assert_array_equal(format_1.get("dense/block", version=version), expected, strict=True)
    info = format_1.info("dense/block")
    assert (info["version"], info["attrs"], info["dims"]) == (4, {"unit": "µm"}, ["y", "x"])

    cleared = SPARSE.copy()
    cleared[1] = 0
    format_1.request("GET", tensor_path("sparse/block"), version=1).fails("version_gone")
    assert_array_equal(format_1.get("sparse/block", version=2), SPARSE, strict=True)
    assert_array_equal(format_1.get("sparse/block"), cleared, strict=True)


def test_format_1_verifies_and_takes_writes(format_1):
    for name in format_1.names():
        format_1.query(f"db['{name}'] *= 2").ok()
        assert format_1.request("GET", tensor_path(name, "/verify")).json()["ok"]
    format_1.restart()
    assert_array_equal(format_1.get("dense/sync"), 2 * RAMP)
    assert check_chain(format_1.url + tensor_path("dense/block")) == 5
    assert check_chain(format_1.url + tensor_path("sparse/block")) == 3


@pytest.mark.parametrize("write", [("PUT", "new", [1]), ("DELETE", "dense/sync", None)])
def test_format_1_is_marked_only_by_its_first_commit(format_1, write):
    """Even a deletion starts a term, to which the release would add commits unnoticed."""

    def state():
        hashes = format_1.request("GET", tensor_path("dense/block", "/history")).json()
        return (format_1.data / "FORMAT").read_text(), hashes

    mark, hashes = state()
    assert format_1.query("db['dense/sync'].sum()").json() == RAMP.sum()
    format_1.restart()
    assert state() == ("eindb format 1\n", hashes) and mark == "eindb format 1\n"
    method, name, body = write
    format_1.request(method, tensor_path(name), body).ok()
    assert state() == ("eindb format 2\n", hashes)


def test_format_1_gets_tiles_and_compression_from_rechunk(format_1):
    before = format_1.info("dense/block")
    assert (before["chunks"], before["compression"]) == ([4, 40], "auto")
    values = format_1.get("dense/block")
    format_1.query("rechunk('dense/block', (16, 16))").ok()
    assert format_1.info("dense/block")["stored_bytes"] < values.nbytes / 2
    format_1.restart()
    assert_array_equal(format_1.get("dense/block"), values)
    assert check_chain(format_1.url + tensor_path("dense/block")) == 5
