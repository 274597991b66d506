"""The server's API as requests: what `Database` and `Tensor` are both built on."""

from __future__ import annotations

import copy
import json
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from eindb import _arrays, _pack, errors
from eindb._http import DEFAULT_RETRIES, Body, Request, Response, Transport
from eindb._names import tag_path, tensor_path
from eindb._past import Past
from eindb._program import Program

DEFAULT_URL = "http://127.0.0.1:8702"
SNAPSHOT_SECONDS = 600
RENEWAL_SECONDS = 10.0


@dataclass
class _Transaction:
    id: str
    failure: BaseException | None = None
    """What ended a write of several requests, and so may have left part of it."""


_transactions: ContextVar[Mapping[Session, _Transaction]] = ContextVar("transactions")


class Session:
    """Requests join the transaction that is open in the current thread or task, unless they name a
    `txn` or a `commit` themselves. Keyword arguments are query parameters.
    """

    latest: ClassVar[Session | None] = None

    def __init__(
        self,
        url: str | None,
        token: str | None,
        ca_file: str | None,
        timeout: float | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self.transport = Transport(
            url or os.environ.get("EINDB_URL") or DEFAULT_URL,
            token or os.environ.get("EINDB_TOKEN"),
            ca_file or os.environ.get("EINDB_CA_FILE") or None,
            timeout,
            retries,
        )
        self.url = self.transport.url

    @staticmethod
    def default() -> Session:
        """For tensors that read no database."""
        Session.latest = Session.latest or Session(None, None, None)
        return Session.latest

    def at(self, url: str) -> Session:
        """As `Transport.at`."""
        other = copy.copy(self)
        other.transport = self.transport.at(url)
        other.url = other.transport.url
        return other

    @property
    def open_transaction(self) -> str | None:
        transaction = _transactions.get({}).get(self)
        return transaction.id if transaction else None

    def open(self, request: Request) -> AbstractContextManager[Response]:
        if all(
            request.parameters.get(name) is None
            for name in ("txn", "commit", "at", "tag", "version")
        ):
            request = replace(
                request, parameters={**request.parameters, "txn": self.open_transaction}
            )
        return self.transport.open(request)

    def call(self, method: str, path: str, body: Body | None = None, **parameters: object) -> Any:
        """A request whose answer is JSON, or empty."""
        return _json(self.open(Request(method, path, parameters, body, writes=method != "GET")))

    def pages(self, path: str, member: str, cursor: str, **parameters: object) -> Iterator[Any]:
        """The items of a listing, from all of its pages."""
        while True:
            page = self.call("GET", path, None, **parameters)
            yield from page[member]
            if page["next"] is None:
                return
            parameters[cursor] = page["next"]

    def infos(self, prefix: str, **past: object) -> Iterator[dict[str, Any]]:
        """The info of each tensor whose name starts with `prefix`, in order."""
        return self.pages("/v1/tensors", "tensors", "after", prefix=prefix or None, **past)

    def stream(self, program: Program, **parameters: object) -> AbstractContextManager[Response]:
        """The reply of a program that writes nothing."""
        return self.open(_query(program, parameters))

    def fetch(self, program: Program, **parameters: object) -> _arrays.Array:
        with self.stream(program, format="npy", **parameters) as response:
            return _arrays.read_npy(response)

    def evaluate(self, program: Program, *, writes: bool = False, **parameters: object) -> Any:
        return self.result(replace(_query(program, parameters), writes=writes))

    def result(self, request: Request) -> Any:
        """The reply of any program, as Python's and NumPy's values."""
        parameters = {**request.parameters, "nonfinite": "string", "scalar": "object"}
        accept = f"application/x-npy, {_pack.MEDIA_TYPE}, application/json"
        with self.open(replace(request, parameters=parameters, accept=accept)) as response:
            if response.content_type == _pack.MEDIA_TYPE:
                return _pack.read_value(response)
            if response.content_type != "application/json":
                return _arrays.unwrap(_arrays.read_npy(response))
            return json.loads(response.read_all(), object_hook=_arrays.from_json)

    def manage(
        self,
        method: str,
        path: str,
        body: Body | None = None,
        *,
        writes: bool = False,
        **parameters: object,
    ) -> Any:
        """A request that is never part of a transaction."""
        return _json(self.transport.open(Request(method, path, parameters, body, writes=writes)))

    def without_tag(self, past: Past) -> Past:
        """The same state for later reads, even if its tag is by then made again for another."""
        if "tag" not in past:
            return past
        return {"commit": self.manage("GET", tag_path(str(past["tag"])))["commit"]}

    def has(self, name: str) -> bool:
        with suppress(errors.NotFoundError):
            self.call("GET", tensor_path(name, "/info"))
            return True
        return False

    @contextmanager
    def joined_transaction(self, message: str | None) -> Iterator[str]:
        """The open transaction, which cannot commit if the block fails; or else a new one."""
        if (joined := _transactions.get({}).get(self)) is None:
            with self.transaction(message) as txn:
                yield txn
            return
        try:
            yield joined.id
        except BaseException as error:
            joined.failure = error
            raise

    @contextmanager
    def transaction(self, message: str | None, isolation: str | None = None) -> Iterator[str]:
        if self.open_transaction is not None:
            raise RuntimeError("a transaction is already open, and transactions do not nest")
        txn: str = self.manage("POST", "/v1/transactions", isolation=isolation)["id"]
        transaction = _Transaction(txn)
        entry = _transactions.set({**_transactions.get({}), self: transaction})
        lease = Lease(self, txn=txn)
        try:
            yield txn
            if transaction.failure is not None:
                raise errors.BadRequestError(
                    "the transaction is undone, since a write in it failed and may have left a "
                    f"part: {transaction.failure}"
                ) from transaction.failure
        except BaseException:
            with suppress(errors.Error):  # It expires by itself.
                self.manage("DELETE", f"/v1/transactions/{txn}")
            raise
        finally:
            lease.release()
            _transactions.reset(entry)
        self.manage("POST", f"/v1/transactions/{txn}/commit", writes=True, message=message)


def _query(program: Program, parameters: Mapping[str, object]) -> Request:
    """A program that reads slots runs in their context, and leaves nothing there."""
    if program.slots:
        contexts = {slot.context for slot in program.slots} | {parameters.get("context")}
        if len(contexts - {None}) > 1:
            raise ValueError("an array cannot be used in another context; store it, or fetch it")
        for slot in program.slots:
            slot.send()
        parameters = {**parameters, "context": program.slots[0].context, "discard_locals": True}
    return Request("POST", "/v1/query", parameters, program.body())


def _json(answer: AbstractContextManager[Response]) -> Any:
    with answer as response:
        return json.loads(response.read_all() or "null")


class Lease:
    """Keeps a snapshot or a transaction from expiring, until it is released or garbage."""

    def __init__(self, session: Session, **scope: object) -> None:
        released = threading.Event()
        self.release = weakref.finalize(self, released.set)
        threading.Thread(target=_renew, args=(session, scope, released), daemon=True).start()


def _renew(session: Session, scope: Mapping[str, object], released: threading.Event) -> None:
    while not released.wait(RENEWAL_SECONDS):
        with suppress(errors.Error):  # The next real request will meet it too.
            session.fetch(Program("0", {}), **scope)


class Snapshot:
    """Keeps the latest commit readable while this object lives, and for a while after its last
    read, unless it is closed. A pickled copy leaves the renewing to the original.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        reply = session.manage("POST", "/v1/snapshots", ttl=SNAPSHOT_SECONDS)
        self._id: str = reply["id"]
        self.commit: int = reply["commit"]
        self._lease: Lease | None = Lease(session, commit=self.commit)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lease": None}

    def __enter__(self) -> Snapshot:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def zarr_url(self) -> str:
        """The dense tensors at this commit, as a Zarr group."""
        return f"{self._session.url}/v1/commits/{self.commit}/zarr"

    def close(self) -> None:
        if self._lease is not None:
            self._lease.release()
        with suppress(errors.NotFoundError):
            self._session.manage("DELETE", f"/v1/snapshots/{self._id}")
