"""Runs the real eindb binary for black-box tests, and talks to it as any client would."""

from __future__ import annotations

import functools
import http.client
import io
import json
import os
import re
import select
import signal
import socket
import ssl
import subprocess
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode, urlsplit

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("EINDB_BINARY", ROOT / "build" / "eindb")).resolve()

# Only a hung server comes near this, even under a sanitizer on a loaded machine.
PATIENCE = 300.0

STATUS_CODES = {
    400: "bad_request syntax_error shape_mismatch type_error index_error",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict cancelled",
    410: "version_gone",
    412: "precondition_failed",
    413: "too_large",
    422: "non_finite division_by_zero singular_matrix assertion_failed",
    500: "corrupt_data commit_unknown internal",
    501: "not_implemented",
    503: "busy",
    504: "timeout",
    507: "disk_full",
}


def to_npy(array: ArrayLike) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def tensor_path(name: str, suffix: str = "") -> str:
    return f"/v1/tensors/{quote(name, safe='')}{suffix}"


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def clean_environment() -> dict[str, str]:
    """The environment without the variables that eindb reads as flags, or curl as proxies."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("EINDB_") and not name.lower().endswith("_proxy")
    }


def run_eindb(
    *words: object, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(word) for word in (BINARY, *words)],
        env=clean_environment() | dict(env or {}),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def refusal_to_serve(
    data: Path, *flags: object, env: Mapping[str, str] | None = None, status: int | None = None
) -> str:
    """Asserts that a server does not start, with this status if given, and gives its message."""
    result = run_eindb("serve", "--data", data, "--port", 0, *flags, env=env)
    assert result.returncode > 0 and status in (None, result.returncode), result.stderr
    assert "listening" not in result.stdout
    return result.stderr


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def ok(self, status: int | None = None) -> Reply:
        """Asserts this status, or any 2xx."""
        expected = range(200, 300) if status is None else [status]
        assert self.status in expected, f"{self.status}: {self.body[:2000]!r}"
        return self

    def json(self) -> Any:
        return json.loads(self.ok().body)

    def array(self) -> Any:
        """An .npy body as an array, or an .npz body as a mapping of them."""
        return np.load(io.BytesIO(self.ok().body))

    def warnings(self) -> list[str]:
        lines = self.ok().headers.get_all("Eindb-Warning", [])
        return [unquote(item.strip()) for line in lines for item in line.split(",")]

    def fails(self, code: str, *words: str) -> Any:
        """Asserts the error's code, its status and words of its message, and returns the error."""
        assert self.status >= 400, f"expected {code}, got {self.status}: {self.body[:2000]!r}"
        error = json.loads(self.body)["error"]
        assert error["code"] == code, error
        assert code in STATUS_CODES[self.status].split(), self.status
        for word in words:
            assert word in error["message"], error
        return error


class Client:
    """Keeps one connection alive for each thread. Keyword arguments become query parameters."""

    def __init__(self, url: str, token: str | None = None, tls: ssl.SSLContext | None = None):
        self.url = url
        self.token = token
        self.tls = tls
        self._connections: dict[int, http.client.HTTPConnection] = {}

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or 80

    def connect(self) -> http.client.HTTPConnection:
        """A new connection, which the caller closes."""
        address = urlsplit(self.url).netloc
        if self.url.startswith("https:"):
            return http.client.HTTPSConnection(address, timeout=PATIENCE, context=self.tls)
        return http.client.HTTPConnection(address, timeout=PATIENCE)

    def open_socket(self, first_bytes: bytes = b"") -> socket.socket:
        raw = socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)
        raw.sendall(first_bytes)
        return raw

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        headers: Mapping[str, str] | None = None,
        **parameters: Any,
    ) -> Reply:
        """An array goes as .npy; a list, dict or number as JSON; an iterator or file in chunks."""
        if isinstance(body, np.ndarray | np.generic):
            body = to_npy(body)
        elif isinstance(body, list | dict | int | float):
            body = json.dumps(body)
        if isinstance(body, str):
            body = body.encode()
        if given := {name: value for name, value in parameters.items() if value is not None}:
            path += ("&" if "?" in path else "?") + urlencode(given)
        credentials = {"Authorization": f"Bearer {self.token}"} if self.token else {}

        connection = self._own_connection()
        try:
            connection.request(method, path, body, {**credentials, **(headers or {})})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except BaseException:
            connection.close()
            raise

    def put(self, name: str, body: Any = None, **parameters: Any) -> Any:
        """Stores a tensor and returns its info."""
        return self.request("PUT", tensor_path(name), body, **parameters).json()

    def get(self, name: str, **parameters: Any) -> NDArray[Any]:
        return np.asarray(self.request("GET", tensor_path(name, ".npy"), **parameters).array())

    def info(self, name: str, **parameters: Any) -> Any:
        return self.request("GET", tensor_path(name, "/info"), **parameters).json()

    def names(self, **parameters: Any) -> list[str]:
        listing = self.request("GET", "/v1/tensors", **parameters).json()
        return [info["name"] for info in listing["tensors"]]

    def query(
        self, program: str, params: Mapping[str, ArrayLike] | None = None, **parameters: Any
    ) -> Reply:
        """Runs a program. Each of `params` is bound as a local, with its exact dtype."""
        if params is None:
            return self.request("POST", "/v1/query", program, **parameters)
        boundary = uuid.uuid4().hex
        heading = f"--{boundary}\r\nContent-Disposition: form-data; name="
        body = f'{heading}"query"\r\n\r\n{program}\r\n'.encode()
        for name, array in params.items():
            body += f'{heading}"{name}"; filename="x.npy"\r\n\r\n'.encode()
            body += to_npy(array) + b"\r\n"
        body += f"--{boundary}--\r\n".encode()
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self.request("POST", "/v1/query", body, headers=headers, **parameters)

    def evaluate(
        self, program: str, params: Mapping[str, ArrayLike] | None = None, **parameters: Any
    ) -> NDArray[Any]:
        """The reply of a program, as an array."""
        return np.asarray(self.query(program, params, format="npy", **parameters).array())

    def begin(self, **parameters: Any) -> str:
        """Opens a transaction, and returns its id."""
        return str(self.request("POST", "/v1/transactions", **parameters).ok(201).json()["id"])

    def running(self, **parameters: Any) -> list[Any]:
        return list(self.request("GET", "/v1/requests", **parameters).json()["requests"])

    def last_commit(self) -> int:
        return int(self.metrics()["eindb_last_commit"])

    def gauge(self, state: str, queue: str) -> float:
        """How many requests of a queue are in a state, such as "running"."""
        return self.metrics()[f'eindb_requests_{state}{{lane="{queue}"}}']

    def metrics(self) -> dict[str, float]:
        lines = self.request("GET", "/metrics").ok().text.splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def _own_connection(self) -> http.client.HTTPConnection:
        connection = self._connections.get(threading.get_ident())
        if connection is None:
            connection = self._connections[threading.get_ident()] = self.connect()
        elif connection.sock is not None and _is_readable(connection.sock):
            connection.close()  # The server has closed it; the next request reopens it.
        return connection


@functools.cache
def _is_sanitized(binary: Path) -> bool:
    return b"__sanitizer_" in binary.read_bytes()


def _is_readable(source: Any, seconds: float = 0) -> bool:
    watch = select.poll()
    watch.register(source, select.POLLIN)
    return bool(watch.poll(seconds * 1000))


class Traffic(NamedTuple):
    read: int
    written: int


class Server(Client):
    """A running `eindb serve` on a free port, with its data and its log under `folder`."""

    def __init__(
        self,
        folder: Path,
        *flags: object,
        token: str | None = None,
        env: Mapping[str, str] | None = None,
        binary: Path = BINARY,
    ):
        """`token` is what requests carry; the server's own tokens are among `flags`."""
        super().__init__("", token)
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        self.log_file = folder / "server.log"
        self.flags = flags
        self.env = clean_environment() | dict(env or {})
        self.binary = binary
        self.start()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self, port: int = 0) -> None:
        command = [self.binary, "serve", "--data", self.data, "--port", port, *self.flags]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command], stdout=subprocess.PIPE, stderr=log, env=self.env
            )
        assert self.process.stdout is not None
        with self.process.stdout as output:
            line = output.readline().decode() if _is_readable(output, PATIENCE) else ""
        if not line.startswith("listening on "):
            self.kill()
            raise AssertionError(f"the server did not start:\n{self.log()}")
        self.url = line.split()[-1]

    def stop(self, stop_signal: int = signal.SIGTERM) -> None:
        """Asserts a clean exit, so that a crash or a sanitizer's report fails the test."""
        self.close()
        if self.process.returncode == -signal.SIGKILL:
            return
        self.process.send_signal(stop_signal)
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.kill()
        assert status == 0, f"the server exited with {status}:\n{self.log()[-4000:]}"

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Stops the process for a while. It keeps its connections, and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def restart(self, *flags: object) -> None:
        """Starts again on the same data, also after `kill`; with new flags, if any are given."""
        self.stop()
        self.flags = flags or self.flags
        self.start()

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def rss(self) -> int:
        return self._status_bytes("VmRSS")

    def peak_rss(self) -> int:
        return self._status_bytes("VmHWM")

    def assert_peak_under(self, limit: int, after: str = "") -> None:
        """Of resident memory. A sanitizer's own dwarfs the server's, so only plain builds tell."""
        if not _is_sanitized(self.binary):
            assert self.peak_rss() < limit, f"the peak was {self.peak_rss() >> 20} MiB\n{after}"

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def assert_within(self, seconds: float, limit: float, doing: str) -> None:
        """Sanitized builds are many times slower, so only plain ones tell."""
        if not _is_sanitized(self.binary):
            assert seconds < limit, f"{seconds:.2f} s\n{doing}"

    def descriptor_count(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def disk_bytes(self) -> int:
        usage = subprocess.run(["du", "-sB1", self.data], capture_output=True, text=True)
        return int(usage.stdout.split()[0])

    def file_traffic(self) -> Traffic:
        """The bytes read from files and written to them since the start, cached or not."""
        counters = Path(f"/proc/{self.process.pid}/io").read_text()
        read, written = re.findall(r"^[rw]char: (\d+)", counters, re.MULTILINE)
        return Traffic(int(read), int(written))

    def _status_bytes(self, field: str) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024
