"""Fresh Debian systems in folders, to run programs in or to boot."""

from __future__ import annotations

import os
import platform
import subprocess
from pathlib import Path

import pytest

from tests.harness import PATIENCE

TO_BOOT = ["linux-image-cloud-amd64", "systemd", "udev"]

needs_root_on_debian = pytest.mark.skipif(
    os.geteuid() != 0
    or platform.machine() != "x86_64"
    or platform.freedesktop_os_release()["ID"] != "debian",
    reason="making a system needs root, on Debian for x86-64",
)


def inside(root: Path) -> list[str]:
    """What to put before a command so that it runs in `root`. Its mounts end with it."""
    environment = ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND=noninteractive"]
    return ["unshare", f"--root={root}", "--mount-proc", "env", "-i", *environment]


def bootstrap(release: str, root: Path, *packages: str) -> Path:
    """The least that Debian installs, and `packages`."""
    subprocess.run(["debootstrap", "--variant=minbase", release, root], check=True)
    (root / "etc/apt/apt.conf.d/least").write_text('APT::Install-Recommends "false";')
    subprocess.run([*inside(root), "apt-get", "install", "--yes", *packages], check=True)
    return root


def boot_and_run(root: Path, script: str) -> None:
    """Runs bash as root under systemd, in a virtual machine without a network."""
    (root / "script").write_text(
        f"set -eux\ncd /root\ntrap 'journalctl -n 40 --no-pager' ERR\n{script}\necho PASSED $?\n"
    )
    disk = root.with_suffix(".disk")
    subprocess.run(["mkfs.ext4", "-q", "-d", root, disk, "4G"], check=True)
    kernel_flags = [
        "root=/dev/vda rw console=ttyS0 quiet no_timer_check panic=-1 init=/lib/systemd/systemd",
        'systemd.run="/bin/bash /script" systemd.default_timeout_start_sec=infinity',
        "systemd.run_success_action=poweroff-immediate",
        "systemd.run_failure_action=poweroff-immediate",
    ]
    command = ["qemu-system-x86_64", "-cpu", "max", "-m", "2G"]
    command += ["-nographic", "-nic", "none", "-no-reboot"]
    command += ["-kernel", str(root / "vmlinuz"), "-initrd", str(root / "initrd.img")]
    command += ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
    command += ["-append", " ".join(kernel_flags)]
    try:
        console = subprocess.check_output(command, stdin=subprocess.DEVNULL, timeout=6 * PATIENCE)
    finally:
        disk.unlink()
    assert b"PASSED 0" in console, console[-8000:].decode(errors="replace")
