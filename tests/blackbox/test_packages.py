"""Each way to install eindb ends in a server that works outside the checkout."""

import os
import platform
import re
import shutil
import subprocess

import pytest

from tests import systems
from tests.examples import code_blocks
from tests.first_minute import check_first_minute
from tests.harness import BINARY, ROOT, Server, clean_environment

pytestmark = [pytest.mark.full, pytest.mark.systems]


def output_of(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options)


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output_of("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    (file,) = folder.glob("eindb_*.deb")
    return file


def test_cmake_install(serve, tmp_path):
    output_of("cmake", "--install", BINARY.parent, "--prefix", tmp_path / "prefix")
    check_first_minute(serve(binary=tmp_path / "prefix" / "bin" / "eindb"), tmp_path)


def test_the_package_declares_what_it_needs(package):
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert "librocksdb" in depends
    assert "libopenblas0-pthread" in depends
    assert re.search(
        r"-rw------- root/root .* ./etc/default/eindb", output_of("dpkg", "-c", package)
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="installing a package needs root")
@pytest.mark.skipif(shutil.which("eindb") is not None, reason="eindb is installed already")
def test_the_package_installs_runs_and_goes(package, tmp_path):
    output_of("apt-get", "install", "--yes", "--no-install-recommends", package)
    try:
        if shutil.which("systemd-analyze"):
            output_of("systemd-analyze", "verify", "/usr/lib/systemd/system/eindb.service")
        with Server(tmp_path / "server", binary=shutil.which("eindb")) as server:
            check_first_minute(server, tmp_path)
    finally:
        output_of("dpkg", "--purge", "eindb")
    assert shutil.which("eindb") is None


SERVICE_PRELUDE = """
started() { curl -s --retry 200 --retry-delay 1 --retry-connrefused localhost:8702/health || :; }
sudo() { "$@"; [[ ! "$*" =~ start|enable ]] || started; }
ask() { curl -fsS localhost:8702/v1/query.csv -d "$@"; }

# The first release had a dynamic user, and its data must still be found.
mkdir /run/systemd/system/eindb.service.d
printf '[Service]\\nUser=\\nDynamicUser=yes\\n' >/run/systemd/system/eindb.service.d/old.conf
systemctl daemon-reload
sudo systemctl start eindb
ask 'save("x", array(1)); 0'
[ -d /var/lib/private/eindb ]
rm -r /run/systemd/system/eindb.service.d
systemctl daemon-reload
systemctl stop eindb

umask 077
mkdir /etc/eindb
echo secret >/etc/eindb/token
openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost \\
    -out /etc/eindb/cert.pem -keyout /etc/eindb/key.pem
umask 022
"""

# What must hold after each example of the page.
SERVICE_CHECKS = [
    """[ "$(ask x)" = 1 ]
    [ "$(stat -c %U "/proc/$(systemctl show -P MainPID eindb)")" = _eindb ]
    curl -f localhost:8702/v1/backup -o backup.tar
    ask 'save("x", array(100)); 0'
    """,
    """[ "$(ask 'save("x", x + 1); load("x")')" = 2 ]""",
    """[ "$(ask 'save("x", x + 1); load("x")')" = 3 ]; [ ! -e /var/lib/eindb/LOCK ]""",
    """secure() { curl -s --cacert /etc/eindb/cert.pem https://localhost:8702/v1/query.csv "$@"; }
    [ "$(secure -d x -H 'Authorization: Bearer secret')" = 3 ]
    [[ $(secure -d x) == *unauthorized* ]]
    dpkg --purge eindb
    [ -e /srv/eindb/LOCK ]; [ "$(systemctl is-active eindb)" = inactive ]
    """,
]


@systems.needs_root_on_debian
def test_the_service_as_its_page_describes_it(package, tmp_path):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    root = systems.bootstrap(release, tmp_path / "root", *systems.TO_BOOT, "curl", "openssl")
    shutil.copy(package, root / "eindb.deb")
    output_of(*systems.inside(root), "apt-get", "install", "--yes", "/eindb.deb")

    examples = code_blocks(ROOT / "docs/service.md", "sh")
    steps = [f"{example}{check}\n" for example, check in zip(examples, SERVICE_CHECKS, strict=True)]
    systems.boot_and_run(root, SERVICE_PRELUDE + "".join(steps))


def test_a_fresh_clone_builds_and_serves(serve, tmp_path):
    output_of("git", "clone", "--quiet", f"file://{ROOT}", "clone")
    output_of("./run", "build", cwd="clone", env=clean_environment())
    check_first_minute(serve(binary=tmp_path / "clone" / "build" / "eindb"), tmp_path)


def test_the_images_settings_and_health_check(serve):
    dockerfile = (ROOT / "docker" / "Dockerfile").read_text()
    settings = dict(re.findall(r"(\w+)=(\S+)", re.findall(r"^ENV .*", dockerfile, re.M)[0]))
    (health_check,) = re.findall(r"^HEALTHCHECK CMD (.*)", dockerfile, re.M)
    with pytest.raises(AssertionError, match="--token"):
        serve(env=settings)

    server = serve("--host", "127.0.0.1", env=settings | {"EINDB_TOKEN": "secret"})
    environment = server.env | {"EINDB_PORT": str(server.port)}
    assert subprocess.run(health_check, shell=True, env=environment).returncode == 0
    server.stop()
    assert subprocess.run(health_check, shell=True, env=environment).returncode != 0
