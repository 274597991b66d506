"""Runs nginx on loopback, with the configuration that the project gives its users."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tests.harness import ROOT, Client, wait_until

# Edits that make it the usual proxy, which decodes %2F and does not say what the path was.
DECODING = {"http://eindb$eindb_target": "http://eindb/"}
SILENT = {"proxy_set_header X-Original-URI $request_uri;": ""}

MAIN = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    include eindb.conf;
}
"""


@contextmanager
def nginx(server: Client, folder: Path, edits: Mapping[str, str] | None = None) -> Iterator[str]:
    """Gives the address of `server` under the prefix. `edits` replace parts of the file."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    text = (ROOT / "deploy/nginx.conf").read_text()
    addresses = {":8702": f":{server.port}", "listen 8080": f"listen 127.0.0.1:{port}"}
    for old, new in {**addresses, **(edits or {})}.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "eindb.conf").write_text(text)
    (folder / "nginx.conf").write_text(MAIN)

    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    assert program, "these tests need nginx"
    command = [program, "-e", "stderr", "-p", str(folder), "-c", "nginx.conf"]
    with subprocess.Popen(command) as process:
        try:
            # It writes this file once it listens.
            wait_until(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}/db"
        finally:
            process.terminate()
