"""`eindb.open`: a database whose server this process starts and ends."""

from __future__ import annotations

import atexit
import logging
import os
import secrets
import shutil
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eindb import errors
from eindb._database import Database
from eindb._files import FilePath
from eindb._session import Session

_READY = "listening on "
_USAGE_STATUS = 2

_log = logging.getLogger("eindb")


def open(folder: FilePath, *, memory: int | str | None = None) -> Database:
    """Starts a private server on `folder`, which is created if need be, and gives its database.

    The server listens on a free loopback port and has a random token; other programs reach it by
    the database's `url` and `token`. It ends at `close()`, at the end of a `with` block, or with
    this process. `memory` is its budget, in bytes or as in "2GiB".

    Raises `BusyError` if another server has the folder.
    """
    if not os.fspath(folder):
        raise ValueError("the folder has an empty name")
    server = _Server(Path(folder).expanduser().absolute(), memory)
    Session.latest = Session(server.url, server.token, None)
    return _OpenedDatabase(Session.latest, server)


class _OpenedDatabase(Database):
    def __init__(self, session: Session, server: _Server) -> None:
        super().__init__(session)
        self._server = server

    def __repr__(self) -> str:
        return f"eindb.open({str(self._server.folder)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is an ordinary connection, whose `close` leaves the server running."""
        return Database, (self._session,)

    def close(self) -> None:
        """Ends the server, and returns once the folder can be opened again."""
        super().close()
        self._server.stop()
        if Session.latest is self._session:
            Session.latest = None


def _find_program() -> str:
    """The one that the wheel holds, or else the one on the PATH."""
    folders = [str(Path(__file__).parent / "bin"), *os.get_exec_path()]
    if program := shutil.which("eindb", path=os.pathsep.join(folders)):
        return program
    raise FileNotFoundError(
        "this package is only the client, and the server `eindb` is not on the PATH; "
        "install the wheel that `./run wheel` makes, which holds both"
    )


class _Server:
    def __init__(self, folder: Path, memory: int | str | None) -> None:
        self.folder = folder
        self.token = secrets.token_hex(32)
        self._owner = os.getpid()
        flags = [f"--data={folder}", "--port=0", "--log-level=error", f"--parent={self._owner}"]
        if memory is not None:
            flags.append(f"--memory={memory}")
        # Settings that are meant for some other server must not reach this one.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("EINDB_")}
        self._process = subprocess.Popen(
            [_find_program(), "serve", *flags],
            env=variables | {"EINDB_TOKEN": self.token},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,  # A buffer has a lock, which a fork would copy while it is held.
            start_new_session=True,  # Ctrl-C interrupts a cell or a query, not the server.
        )
        atexit.register(self.stop)
        output = self._output()
        try:
            self.url = self._await_url(output)
        except BaseException:
            self.stop()
            raise
        threading.Thread(target=_log_lines, args=(output,), daemon=True).start()

    def stop(self) -> None:
        if os.getpid() == self._owner:
            self._process.terminate()
            self._process.wait()
            atexit.unregister(self.stop)

    def _output(self) -> Iterator[str]:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                yield line.decode(errors="replace").rstrip()

    def _await_url(self, output: Iterator[str]) -> str:
        said: list[str] = []
        for line in output:
            if line.startswith(_READY):
                _log_lines(iter(said))
                return line.removeprefix(_READY)
            said.append(line.removeprefix("eindb: "))

        status = self._process.wait()
        if status == _USAGE_STATUS:
            raise ValueError(said[0])
        reason = "\n".join(said) or f"it ended with status {status}"
        if reason.endswith("is in use by another server"):
            raise errors.BusyError(f"{reason}; close() the database that has it, or connect to it")
        raise errors.Error(f"the server did not start: {reason}")


def _log_lines(lines: Iterator[str]) -> None:
    for line in lines:
        _log.error("%s", line)
