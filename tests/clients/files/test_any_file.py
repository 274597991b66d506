"""What holds for every format, and the command line."""

import os
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from eindb import _http, errors
from eindb._converters import names
from hypothesis import given, strategies

from tests.harness import PATIENCE, ROOT

WRITTEN = ["nc", "nc3", "h5", "zarr", "zarr.zip", "tif", "ome.tif", "parquet"]


@pytest.fixture
def python(cli_environment, tmp_path):
    def run(*words, status=0):
        result = subprocess.run(
            [sys.executable, *words],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=cli_environment | {"PYTHONPATH": str(ROOT / "clients/python/src")},
            timeout=PATIENCE,
        )
        assert result.returncode == status, result.stderr
        return result

    return run


PIECES = ["a", "%", "%25", "%2F", "%2E", "/", ".", "csv", "\n", "__group__", "\udce9", "é"]


@given(strategies.lists(strategies.sampled_from(PIECES), max_size=5).map("".join))
def test_any_name_has_one_that_a_tensor_can_have_and_comes_back(name):
    escaped = names.escaped(name)
    assert escaped.isprintable() and "/" not in escaped and not escaped.endswith(".csv")
    assert escaped not in ("", ".", "..", "__group__")
    assert names.original(escaped) == name


@pytest.mark.parametrize("name", ["w.pt", "w.bin", "w.h5", "W.SAFETENSORS"])
def test_the_servers_formats_are_told_by_their_content(client, tmp_path, name):
    safetensors.numpy.save_file({"w": np.ones(2)}, tmp_path / name)
    assert client.import_file(tmp_path / name, prefix="a.") == ["a.w"]
    with open(tmp_path / name, "wb") as file:
        np.savez(file, w=[3])
    assert client.import_file(tmp_path / name, prefix="b.") == ["b.w"]
    client.export_file(tmp_path / "OUT.NPZ", prefix="b.")
    assert np.load(tmp_path / "OUT.NPZ")["w"].tolist() == [3]


def test_a_tables_options_reach_the_server(client, tmp_path):
    (tmp_path / "t.csv").write_text("day,mm\n01/02/2020,?\n03/02/2020,0.5\n")
    client.import_file(tmp_path / "t.csv", prefix="t/", missing=["?"], date_format="%d/%m/%Y")
    assert client["t/day"].numpy()[0] == np.datetime64("2020-02-01")
    np.testing.assert_array_equal(client["t/mm"], [np.nan, 0.5])


@pytest.mark.parametrize(
    ("name", "package", "extra"),
    [
        ("a.nc", "xarray", "netcdf"),
        ("a.h5", "xarray", "hdf5"),
        ("a.zarr", "xarray", "zarr"),
        ("a.tif", "tifffile", "tiff"),
        ("a.parquet", "pyarrow", "parquet"),
        ("a.pt", "torch", "torch"),
    ],
)
def test_a_missing_package_says_what_to_install(client, monkeypatch, name, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    for module in [module for module in sys.modules if "_converters.formats." in module]:
        monkeypatch.delitem(sys.modules, module)
    with pytest.raises(ImportError, match=rf'{package}; .*pip install "eindb\[{extra}\]"'):
        client.import_file(name, format=name[2:])
    assert f"\n{extra} = [" in (ROOT / "clients/python/pyproject.toml").read_text()


def test_an_export_keeps_the_permissions_of_what_it_replaces(client, tmp_path):
    client["a"], path = [1], tmp_path / "private.npz"
    path.touch(0o600)
    client.export_file(path)
    assert (np.load(path)["a"].tolist(), path.stat().st_mode & 0o777) == ([1], 0o600)


def test_an_export_names_a_place_that_it_cannot_take(client, tmp_path):
    os.mkfifo(tmp_path / "pipe.npz")
    with pytest.raises(FileExistsError, match="pipe.npz is a pipe"):
        client.export_file(tmp_path / "pipe.npz")
    assert (tmp_path / "pipe.npz").is_fifo()
    with pytest.raises(FileNotFoundError, match="absent'$"):
        client.export_file(tmp_path / "absent/a.npz")


def test_the_command_line(client, python, tmp_path):
    np.savez(tmp_path / "in.npz", a=[1], b=[2])
    arguments = ["in.npz", "--prefix", "p/", "--chain", "block", "-m", "first"]
    assert python("-m", "eindb", "import", *arguments).stdout == "p/a\np/b\n"
    assert client.history("p/a")[0].message == "first"
    python("-m", "eindb", "export", "out.npz", "--prefix", "p/")
    assert np.load(tmp_path / "out.npz")["b"].tolist() == [2]
    (line,) = python("-m", "eindb", "import", "absent.npz", status=1).stderr.splitlines()
    assert line.startswith("error: ") and "absent.npz" in line


@pytest.mark.full
def test_the_command_line_warns_or_refuses(client, python, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"a": [1], "b": [b"\xff"]}), tmp_path / "t.parquet")
    refusal = python("-m", "eindb", "import", "t.parquet", "--strict", status=1).stderr
    assert refusal.startswith("error: in t.parquet:\n  'b' is left out") and not client.names()
    result = python("-m", "eindb", "import", "t.parquet")
    assert (result.stdout, result.stderr) == ("a\n", refusal.replace("error", "warning"))


@pytest.mark.full
@pytest.mark.parametrize("ending", WRITTEN)
def test_a_failed_export_leaves_what_was_there(client, tmp_path, monkeypatch, ending):
    def seen():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    client["a"], client["b"] = np.ones((2, 5), "f4"), np.ones((2, 7), "f4")
    client.export_file(tmp_path / f"old.{ending}")
    before, real_fill = seen(), _http.Response.fill

    def fill(response, buffer):
        if len(buffer) == 2 * 7 * 4:
            raise errors.UnreachableError("cut off")
        real_fill(response, buffer)

    monkeypatch.setattr(_http.Response, "fill", fill)
    for name in ("old", "new"):
        with pytest.raises(errors.UnreachableError, match="cut off"):
            client.export_file(tmp_path / f"{name}.{ending}")
    assert seen() == before


@pytest.mark.full
@pytest.mark.parametrize("ending", WRITTEN)
def test_what_a_format_cannot_hold_is_refused_by_name(client, tmp_path, ending):
    client.put("p/s", np.eye(2), layout="sparse")
    client["q/a"], client["q/a/b"] = np.eye(2), np.eye(2)
    for prefix, words in [("p", "'p/s' .* sparse"), ("q", "'a' .* both a tensor and a group")]:
        with pytest.raises(errors.BadRequestError, match=words):
            client.export_file(tmp_path / f"out.{ending}", prefix=prefix)
    assert os.listdir(tmp_path) == []


@pytest.mark.full
def test_a_strict_export_of_nothing_leaves_what_was_there(client, tmp_path):
    (tmp_path / "old.h5").write_text("precious")
    with pytest.raises(errors.ConversionWarning, match="nothing is under"):
        client.export_file(tmp_path / "old.h5", prefix="mistyped")
    assert (tmp_path / "old.h5").read_text() == "precious"


@pytest.mark.full
@pytest.mark.parametrize("ending", ["nc", "h5", "zarr", "tif", "parquet", "pt"])
def test_a_missing_file(client, tmp_path, ending):
    with pytest.raises(FileNotFoundError):
        client.import_file(tmp_path / f"absent.{ending}")
