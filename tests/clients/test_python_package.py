"""The package installs from a wheel and from git, and runs the examples of the docs."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import eindb
import pytest

from tests.examples import code_blocks
from tests.harness import ROOT, clean_environment


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def examples(page):
    """All of a page's Python, as one script."""
    return "".join(code_blocks(ROOT / "docs" / page, "python"))


def test_the_version_is_the_servers(cli):
    assert cli("--version").out == f"eindb {eindb.__version__}\n"


def test_only_numpy_is_imported():
    script = "import sys, eindb; print(*sys.modules)"
    modules = run(sys.executable, "-c", script, cwd=ROOT / "clients/python/src").split()
    assert not {"scipy", "torch", "dask"} & set(modules)


def from_wheel(repository):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./clients/python", cwd=repository)
    return next(repository.glob("eindb-*.whl"))


def from_git(repository):
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "test", cwd=repository)
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.full
@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_installed_package_runs_the_manual(source, serve, tmp_path):
    shutil.copytree(ROOT / "clients/python", tmp_path / "repository/clients/python")
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", source(tmp_path / "repository"))

    # With NumPy alone it works. The extras are then borrowed, since PyTorch is gigabytes.
    options = {"cwd": tmp_path, "env": clean_environment() | {"EINDB_URL": serve().url}}
    options["env"].pop("PYTHONPATH", None)
    script = "import eindb; print(eindb.connect().query('6 * 7'), eindb.__file__)"
    answer, location = run(python, "-c", script, **options).split()
    package = (tmp_path / location).parent
    assert answer == "42" and (package / "py.typed").exists() and tmp_path in package.parents
    (licence,) = package.parent.glob("eindb-*.dist-info/licenses/LICENSE")
    assert licence.read_text() == (ROOT / "LICENSE").read_text()
    (package.parent / "extras.pth").write_text(sysconfig.get_path("purelib"))
    run(python, "-c", examples("python.md"), **options)


@pytest.mark.full
def test_the_examples_on_scaling_out(serve, tmp_path):
    script = examples("scaling.md")
    for port in (8702, 8703):
        script = script.replace(f"http://localhost:{port}", serve().url)
    env = clean_environment() | {"PYTHONPATH": str(ROOT / "clients/python/src")}
    run(sys.executable, "-c", script, cwd=tmp_path, env=env)
