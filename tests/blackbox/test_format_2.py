"""A data folder in format 2 keeps opening. Once the format is released, it is never made again."""

import hashlib
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.check_chain import check_chain
from tests.harness import ROOT, Client, Server, tensor_path

# The folder's named token, which opens nothing else.
SECRET = "eindb_service_5d03dbf96da5dcb0695f29d33da6e91fa4211c1e9589bfbdd63c1f6c09eff11e"

CUBE = (np.arange(19 * 16 * 16).reshape(19, 16, 16) / 100).astype(np.float32)
WEIGHTS = np.frombuffer(hashlib.shake_128(b"noise").digest(4096), np.uint32)
DENSE = {
    "cube": CUBE,
    "levels": (np.arange(600) ** 2 % 7 * np.pi).reshape(20, 30),
    "holes": np.where(np.arange(600) % 11 == 0, np.nan, np.arange(600) / 8),
    "days": np.array(["2024-02-29", "NaT", "1969-12-31"], "datetime64[D]"),
    "words": np.array(["µm", "", "tensor"]),
}


@pytest.fixture
def format_2(tmp_path):
    """It has 1 KiB blocks, tiles with a tail, deltas, a tag, a fork that was merged once, a named
    token, a stored program, and commits that are only in the log."""
    shutil.copytree(ROOT / "tests" / "data" / "format-2", tmp_path / "data")
    with Server(tmp_path, "--token", "own", token="own") as server:
        yield server


def test_it_holds_its_values_and_statistics(format_2):
    for name, values in DENSE.items():
        assert_array_equal(format_2.get(name), values, strict=True)
    assert format_2.info("cube")["chunks"] == [8, 4, 8]
    assert format_2.evaluate("cube.max()") == CUBE.max()
    assert format_2.evaluate("np.isnan(holes).sum()") == np.isnan(DENSE["holes"]).sum()
    assert_array_equal(format_2.get("graph"), 3 * np.eye(40, k=1), strict=True)
    for name in format_2.names():
        assert format_2.request("GET", tensor_path(name, "/verify")).json()["ok"]


def test_it_holds_its_history_and_tags(format_2):
    for version, expected in enumerate([WEIGHTS, WEIGHTS + 1], 1):
        assert_array_equal(format_2.get("weights", version=version), expected, strict=True)
    assert_array_equal(format_2.get("model/w", tag="v1"), [0, 0, 0, 0])
    format_2.query("weights[0] = 1").ok()
    format_2.flags, format_2.token = (), None
    format_2.restart()
    assert check_chain(format_2.url + tensor_path("weights")) == 3


def test_its_fork_merges_again(format_2):
    """The first merge brought a 1, which the origin then made a 5. The fork has since set a 2."""
    format_2.request("POST", "/v1/merge", prefix="trial/").ok()
    assert_array_equal(format_2.get("model/w"), [5, 2, 0, 0])


def test_its_token_calls_its_program_and_may_do_no_more(format_2):
    service = Client(format_2.url, SECRET)
    assert service.request("POST", "/v1/programs/weight", {"i": 0}).json() == 5
    service.request("GET", tensor_path("cube")).fails("forbidden")
    service.close()
    (version,) = format_2.request("GET", tensor_path("log/x", "/history")).json()["versions"]
    assert version["author"] == "service"
