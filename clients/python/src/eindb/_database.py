"""A connection to a server, as a mapping from names to tensors."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from eindb import errors
from eindb._dtypes import dtype_name
from eindb._expression import Part, execute, identifier, program_of, session_of, spell, spell_call
from eindb._files import Files
from eindb._forks import Forks
from eindb._http import DEFAULT_RETRIES
from eindb._libraries import is_from
from eindb._many import Many
from eindb._names import tensor_path
from eindb._past import past_of
from eindb._session import Session, Snapshot
from eindb._sharing import Sharing
from eindb._stored import StoredTensor, Version
from eindb._storing import Chunks, body_of, is_on, saving, settings_of
from eindb._tensor import Tensor
from eindb._versions import Versions
from eindb._waiting import RunningRequest
from eindb._warnings import warn

_NOTHING: Any = object()


def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    ca_file: str | None = None,
    timeout: float | None = None,
    retries: int = DEFAULT_RETRIES,
) -> Database:
    """The database at `url`. No request is made yet.

    The defaults come from EINDB_URL (else http://127.0.0.1:8702), EINDB_TOKEN and EINDB_CA_FILE.
    `ca_file` holds the certificates to trust for https. A request that gets no word from the server
    for `timeout` seconds is cancelled. One that meets a lost connection or a busy server is sent
    again up to `retries` times, and a write is still made only once.
    """
    Session.latest = Session(url, token, ca_file, timeout, retries)
    return Database(Session.latest)


class Database(Files, Forks, Many, Sharing, Versions, MutableMapping[str, Any]):
    """Maps names to `StoredTensor`s; assigning is `put`. Threads may share it."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def url(self) -> str:
        return self._session.url

    @property
    def token(self) -> str | None:
        return self._session.transport.account[1]

    def __repr__(self) -> str:
        return f"eindb.connect({self.url!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Database) and other.url == self.url

    def __hash__(self) -> int:
        return hash(self.url)

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections. A later request opens a new one."""
        self._session.transport.close()

    # The mapping.

    def __getitem__(self, name: str) -> StoredTensor:
        return self.load(name)

    def __setitem__(self, name: str, value: Any) -> None:
        # `db[name] += 1` writes in place, and then assigns the tensor to itself.
        is_itself = isinstance(value, StoredTensor) and value._session is self._session
        if not (is_itself and value.name == name and not value._past):
            self.put(name, value)

    def __delitem__(self, name: str) -> None:
        self.drop(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self.names())

    def _ipython_key_completions_(self) -> list[str]:
        return self.names()

    def pop(self, name: str, default: Any = _NOTHING) -> Any:
        """Deletes a tensor, and gives its values as a lazy tensor held in this process."""
        if default is not _NOTHING and name not in self:
            return default
        kept = Tensor(spell(self[name]._values()), self._session)
        del self[name]
        return kept

    def popitem(self) -> tuple[str, Tensor]:
        for name in self:
            return name, self.pop(name)
        raise KeyError("the database is empty")

    def setdefault(self, name: str, default: Any = None) -> StoredTensor:
        return self[name] if name in self else self.put(name, default)

    def clear(self) -> None:
        """Deletes all tensors in one commit, or none if any has a `block` chain."""
        self.query("for name_ in names():\n    drop(name_)")

    # Single tensors.

    def names(self, prefix: str = "") -> list[str]:
        """The names that start with `prefix`, in order."""
        return [info["name"] for info in self._session.infos(prefix)]

    def load(
        self,
        name: str,
        *,
        version: int | None = None,
        commit: int | None = None,
        at: datetime | str | None = None,
        tag: str | None = None,
        min_commit: int | None = None,
    ) -> StoredTensor:
        """A tensor, lazily; with `version`, `commit`, `at` or `tag`, as it was then.

        With `min_commit`, a follower first waits until it has that commit.
        """
        past = past_of(version=version, commit=commit, at=at, tag=tag)
        try:
            self._session.call(
                "GET", tensor_path(name, "/info"), None, min_commit=min_commit, **past
            )
        except (errors.BadRequestError, errors.TooLargeError) as error:
            if past or min_commit is not None:
                raise
            # Only the name can be at fault, and a mapping says no more than that it lacks it.
            raise errors.NotFoundError(error.message) from None
        return StoredTensor(self._session, name, **self._session.without_tag(past))

    def put(
        self,
        name: str,
        value: Any,
        *,
        dtype: Any = None,
        layout: str | None = None,
        chain: str | None = None,
        chunks: Chunks = None,
        compression: str | None = None,
        message: str | None = None,
    ) -> StoredTensor:
        """Creates or replaces a tensor.

        `value` is an array of NumPy, SciPy or PyTorch, nested lists, a number, or a `Tensor`. A
        tensor of this database is stored without being fetched, and one of another is streamed
        through. `dtype` converts, refusing what would overflow or lose a fraction. `chain="block"`
        keeps every version, each with its `message`. `chunks` is "rows", "auto" or the extents of
        a tile, and `compression` is "auto", "none" or "max".
        """
        path = tensor_path(name)
        settings = settings_of(chain, chunks, compression)
        has_labels = is_from("xarray", "DataArray", value) and bool(value.coords or value.attrs)
        if is_from("xarray", "DataArray", value) and isinstance(value.data, Tensor):
            value = value.data
        if is_on(self._session, value):
            execute(self._session, saving(name, value, dtype, layout, settings), message)
        else:
            with body_of(value) as (body, own_dtype):
                wanted = own_dtype if dtype is None else dtype_name(dtype)
                options = {"dtype": wanted, "layout": layout, "message": message, **settings}
                self._session.call("PUT", path, body, **options)
        if has_labels:
            advice = "put_dataset keeps its coordinates and attrs, and .data says to drop them"
            warn(errors.LabelsWarning(f"{name!r} holds only the DataArray's values; {advice}"))
        return StoredTensor(self._session, name)

    def append(
        self, name: str, rows: Any, *, chunks: Chunks = None, compression: str | None = None
    ) -> int:
        """Appends along axis 0, and returns the first new row.

        A missing tensor is created, with `chunks` and `compression` as for `put`.
        """
        settings = settings_of(None, chunks, compression)
        return int(execute(self._session, spell_call("append", [name, rows], settings))["start"])

    def rechunk(
        self,
        name: str,
        chunks: Chunks = None,
        compression: str | None = None,
        *,
        message: str | None = None,
    ) -> StoredTensor:
        """Makes the next version from the same values, in other tiles or with other compression."""
        settings = settings_of(None, chunks, compression)
        self._session.call("POST", tensor_path(name, "/rechunk"), None, message=message, **settings)
        return StoredTensor(self._session, name)

    def rename(self, old: str, new: str) -> None:
        """The history follows the tensor."""
        execute(self._session, spell_call("rename", [old, new], {}))

    def drop(self, name: str, *, force: bool = False, keep_history: bool = False) -> None:
        """Deletes a tensor. One with a `block` chain needs `force`, or else `keep_history`, which
        leaves its past readable until that is pruned.
        """
        options = {"force": force or None, "keep_history": keep_history or None}
        self._session.call("DELETE", tensor_path(name), None, **options)

    def history(self, name: str) -> list[Version]:
        """The versions that are kept, newest first."""
        entries = self._session.pages(tensor_path(name, "/history"), "versions", "before")
        return [Version._from_json(entry) for entry in entries]

    # Programs and transactions.

    def query(
        self,
        program: str,
        params: Mapping[str, Any] | None = None,
        *,
        message: str | None = None,
        dry_run: bool = False,
        isolation: str | None = None,
        context: str | None = None,
        scan: bool = False,
        timeout: float | None = None,
        min_commit: int | None = None,
    ) -> Any:
        """Runs a program, as one transaction, with `params` as its first locals.

        In the reply a dense tensor is a NumPy array, a sparse one a SciPy array, and one of rank 0
        a Python number. `isolation` is as for `transaction`, and `context` is what `context` gave.
        `scan` reads every value, ignoring stored statistics. `timeout` replaces that of `connect`.
        With `min_commit`, a follower first waits until it has that commit.
        """
        program = textwrap.dedent(program)
        params = params or {}
        parts: list[Part] = []
        for name, value in params.items():
            parts += [f"{identifier(name)} = ", *spell(value), "\n"]
        session_of(parts, self._session)
        # A new local may not take the name of a stored tensor that has been read, and the values
        # are read first, through `db`. So the locals are made ahead of them.
        declarations = "".join(f"{name} = None\n" for name in params if name != "db")
        # A context keeps the locals that carry the parameters too, so they get unlikely names.
        whole = program_of([*parts, program], "_sent_" if context else "t_").preceded_by(
            declarations
        )
        options = {
            "message": message,
            "dry_run": dry_run or None,
            "isolation": isolation,
            "scan": scan or None,
            "timeout": timeout,
            "min_commit": min_commit,
        }
        try:
            return self._session.evaluate(whole, writes=not dry_run, context=context, **options)
        except errors.Error as error:
            if error.line is not None:
                line = error.line - (whole.text.count("\n") - program.count("\n"))
                error.line, error.column = (line, error.column) if line > 0 else (None, None)
                error._point_into(program)
            raise

    @contextmanager
    def transaction(
        self, *, message: str | None = None, isolation: str | None = None
    ) -> Iterator[None]:
        """Makes this thread's requests one serializable transaction, committed as the block ends.

        An exception undoes it. If others have meanwhile changed what it read, it raises
        `ConflictError` and writes nothing. With `isolation="snapshot"`, only changes to what it
        wrote are a conflict.
        """
        with self._session.transaction(message, isolation):
            yield

    @contextmanager
    def context(self, ttl: float | None = None) -> Iterator[str]:
        """An id for `query`, under which programs keep their locals and functions for later ones.

        It ends with the block, or after `ttl` seconds without a query: 600 by default.
        """
        context: str = self._session.manage("POST", "/v1/contexts", ttl=ttl)["id"]
        try:
            yield context
        finally:
            with suppress(errors.Error):  # It expires by itself.
                self._session.manage("DELETE", f"/v1/contexts/{context}")

    def snapshot(self) -> Snapshot:
        """Keeps the present state readable, by `load(name, commit=)` and through Zarr."""
        return Snapshot(self._session)

    def from_dask(
        self,
        name: str,
        array: Any,
        *,
        layout: str = "dense",
        chain: str | None = None,
        chunks: Chunks = None,
        compression: str | None = None,
        message: str | None = None,
    ) -> StoredTensor:
        """Stores a Dask array. The workers upload their chunks, and all appear in one commit."""
        from eindb import _dask

        settings = settings_of(chain, chunks, compression)
        _dask.from_dask(
            self._session, name, array, layout=layout, settings=settings, message=message
        )
        return StoredTensor(self._session, name)

    # Running requests.

    def ps(self) -> list[RunningRequest]:
        """The requests that the server is working on and this token may see, oldest first."""
        listing = self._session.manage("GET", "/v1/requests")
        return [RunningRequest._from_json(entry) for entry in listing["requests"]]

    def kill(self, id: str) -> None:
        """Cancels a request, which then raises `CancelledError`, unless it has written already."""
        self._session.manage("DELETE", f"/v1/requests/{quote(id, safe='')}")
