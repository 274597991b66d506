"""The wheel works on a bare Debian 13 that has only Python, far from the checkout."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests import systems
from tests.examples import check_shell_examples, code_blocks
from tests.first_minute import check_first_minute
from tests.harness import BINARY, PATIENCE, ROOT

pytestmark = [pytest.mark.full, pytest.mark.systems, systems.needs_root_on_debian]

# What every manylinux system has, and so a wheel does not hold.
SYSTEM_LIBRARY = r"/(ld-linux-x86-64|lib(c|dl|gcc_s|m|pthread|resolv|rt|stdc\+\+|z))\.so"


def run_in(root, *command, status=0):
    result = subprocess.run(
        [*systems.inside(root), *map(str, command)],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "deploy/wheel/build.py", BINARY, folder], check=True)
    (file,) = folder.glob("eindb-*-py3-none-manylinux_*.whl")
    return file


@pytest.fixture(scope="module")
def root(wheel, tmp_path_factory):
    root = systems.bootstrap("trixie", tmp_path_factory.mktemp("debian13"), "python3-venv")
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", root / "wheels"]
    subprocess.run([*download, "--python-version=3.13", "--only-binary=:all:", "numpy"], check=True)
    shutil.copy(wheel, root / "wheels")
    run_in(root, "python3", "-m", "venv", "/venv")
    run_in(root, "/venv/bin/pip", "install", "--no-index", "-f", "/wheels", f"/wheels/{wheel.name}")
    yield root
    shutil.rmtree(root)


@pytest.fixture
def serve_there(root, serve, tmp_path):
    command = tmp_path / "eindb"
    command.write_text(f'#!/bin/sh\nexec {shlex.join(systems.inside(root))} /venv/bin/eindb "$@"')
    command.chmod(0o755)
    return lambda *flags: serve(*flags, binary=command)


def test_the_first_minute_runs_on_the_wheels_own_libraries(serve_there, tmp_path):
    check_shell_examples(ROOT / "README.md", serve_there(), tmp_path)
    server = serve_there()
    check_first_minute(server, tmp_path)
    loaded = set(re.findall(r"/\S+\.so\S*", Path(f"/proc/{server.process.pid}/maps").read_text()))
    foreign = [path for path in loaded if not re.search(f"/eindb.libs/|{SYSTEM_LIBRARY}", path)]
    assert any("openblas" in path for path in loaded) and foreign == []


def test_open_and_linear_algebra(root):
    script = code_blocks(ROOT / "docs/installing.md", "python")[0]
    script += """
m = np.random.default_rng(0).normal(size=(300, 300))
db["m"] = m
np.testing.assert_allclose(db.query("m @ m.T"), m @ m.T, atol=1e-9)
np.testing.assert_allclose(db.query("np.linalg.inv(m)"), np.linalg.inv(m), atol=1e-6)
print("done")
"""
    assert run_in(root, "/venv/bin/python", "-c", script) == "done\n"


def test_https_trusts_what_the_system_does(root, serve_there):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=eindb -out /c.pem -keyout /k.pem"
    run_in(root, *make.split(), "-addext", "subjectAltName=IP:127.0.0.1")
    server = serve_there("--tls-cert", "/c.pem", "--tls-key", "/k.pem")
    ask = ["/venv/bin/eindb", "--url", server.url, "query", "6 * 7"]
    assert "certificate" in run_in(root, *ask, status=1)

    bundle = root / "etc/ssl/certs/ca-certificates.crt"
    shutil.copy(root / "c.pem", bundle)
    assert run_in(root, *ask) == "42\n"

    # As on the systems that keep their authorities elsewhere.
    bundle.unlink()
    assert run_in(root, "SSL_CERT_FILE=/c.pem", *ask) == "42\n"


def test_it_holds_the_licences_and_names_the_sources(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (notice,) = [name for name in names if name.endswith("bundled/NOTICE")]
        bundled = zipfile.Path(archive, notice).parent
        sources = {line.split("=")[0] for line in (bundled / "sources.txt").read_text().split()}
        assert {"boost" if name.startswith("boost") else name for name in sources} >= {
            *("boost", "cli11", "curl", "gmp", "gnutls28", "openblas", "openssl", "rocksdb")
        }
        assert "Lesser" in (bundled / "libgmp10/copyright").read_text()
        assert "Version 3" in (bundled / "common-licenses/LGPL-3").read_text()
    # The usual ways for a library that is only under the GPL to slip in.
    assert not [name for name in names if re.search("lib(readline|gdbm|fftw|gsl|lzo)", name)]
