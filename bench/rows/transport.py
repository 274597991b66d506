"""Moving bytes: uploads, downloads, and many small requests."""

from __future__ import annotations

import os
import re
import shutil
import socket
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bench.harness import Bench, Row, agree, dropping
from tests.harness import clean_environment, wait_until

NGINX_SETTINGS = """
daemon off;
worker_processes auto;
pid nginx.pid;
events {{}}
http {{
    access_log access.log;
    sendfile on;
    keepalive_requests 1000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root .; }}
}}
"""


@contextmanager
def nginx(folder: Path) -> Iterator[str]:
    """Serves `folder` on loopback, logging each request as eindb does, and gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Started by root, its workers would become a user who cannot read the folder.
    user = "user root;" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(user + NGINX_SETTINGS.format(port=port))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until((folder / "nginx.pid").exists)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def curl(*arguments: str | Path) -> bytes:
    return subprocess.check_output(["curl", "-qsSf", *arguments], env=clean_environment())


def seconds_for_a_thousand(url: str, *options: str) -> float:
    report = subprocess.check_output(["wrk", "-t1", "-c32", "-d2s", *options, url], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return 1000 / float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def run(bench: Bench) -> None:
    side = bench.scaled(8192, 2)
    a = bench.random.random((side, side), np.float32)
    file, copy = bench.folder / "a.npy", bench.folder / "copy.npy"
    np.save(file, a)
    server = bench.serve()
    tensor = f"{server.url}/v1/tensors/a"

    def save_durably() -> None:
        with copy.open("wb") as output:
            np.save(output, a)
            output.flush()
            os.fsync(output.fileno())

    curl("-T", file, tensor)
    agree(server.get("a"), a, 0)
    peers = {"`np.save` and fsync": save_durably}
    bench.compare(
        "durable upload", lambda: curl("-T", file, tensor), peers, 0.8, before=dropping(server, "a")
    )

    with nginx(bench.folder) as files:
        bench.compare(
            "download as .npy",
            lambda: curl(f"{tensor}.npy", "-o", os.devnull),
            {"nginx": lambda: curl(f"{files}/a.npy", "-o", os.devnull)},
            0.7,
        )

        work = "1,000 one-element reads, 32 connections"
        if bench.wants(work):
            urls = [f"{tensor}?slice=0,0", f"{files}/element.json"]
            (bench.folder / "element.json").write_bytes(curl(urls[0]))
            assert np.float32(float(curl(urls[1]))) == a[0, 0]
            rounds = [[seconds_for_a_thousand(url) for url in urls] for _ in range(3)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            bench.report(Row(work, ours, "nginx, a small file", theirs, 0.5))
