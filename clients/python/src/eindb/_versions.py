"""The past and the future of a prefix: its tags, its log, and its next changes."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from eindb import errors
from eindb._names import tag_path
from eindb._past import past_of
from eindb._session import Session

# Proxies tend to end a request that has been silent for a minute.
WATCH_SECONDS = 25.0
RECONNECT_SECONDS = 0.5


class Versions:
    """The methods of `Database` for those. Each gives the server's reply, as plain data."""

    _session: Session

    def tag(
        self,
        name: str,
        prefix: str = "",
        *,
        commit: int | None = None,
        at: datetime | str | None = None,
        tag: str | None = None,
        message: str | None = None,
    ) -> dict[str, Any]:
        """Names the tensors under `prefix` as they are, or were, and keeps that state readable.

        The reply has the tag's "name", "prefix", "commit", "time" and "message".
        """
        past = past_of(commit=commit, at=at, tag=tag)
        return dict(self._change_tag("PUT", name, prefix=prefix, message=message, **past))

    def tags(self, prefix: str = "") -> list[dict[str, Any]]:
        """The tags that can hold a name under `prefix`, in name order."""
        return list(self._session.manage("GET", "/v1/tags", prefix=prefix)["tags"])

    def untag(self, name: str) -> None:
        """Deletes a tag, and frees what only it kept."""
        self._change_tag("DELETE", name)

    def log(
        self, prefix: str = "", *, before: int | None = None, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """The commits of which something under `prefix` is still kept, newest first.

        Each has its "commit", "time", "message" and "author", the "tensors" that it wrote, and the
        names that it "deleted".
        """
        entries = self._session.pages(
            "/v1/log", "commits", "before", prefix=prefix, before=before, limit=limit
        )
        return list(itertools.islice(entries, limit))

    def revert(
        self,
        prefix: str = "",
        *,
        commit: int | None = None,
        at: datetime | str | None = None,
        tag: str | None = None,
        replace: bool = False,
        message: str | None = None,
    ) -> list[str]:
        """Writes the tensors under `prefix`, as they were, as new versions. Returns their names.

        With `replace`, the tensors that have been added since are deleted in the same commit.
        """
        options = {"prefix": prefix, "replace": replace or None, "message": message}
        past, txn = past_of(commit=commit, at=at, tag=tag), self._session.open_transaction
        reply = self._session.call("POST", "/v1/revert", None, txn=txn, **past, **options)
        return [info["name"] for info in reply["tensors"]]

    def prune(self, prefix: str, *, before: int) -> None:
        """Drops the versions under `prefix` that no tag or commit from `before` on sees."""
        self._session.call("DELETE", "/v1/history", None, prefix=prefix, before=before)

    def watch(
        self, prefix: str = "", *, since: int | None = None, timeout: float | None = None
    ) -> Iterator[dict[str, Any]]:
        """What changes under `prefix` after this call, or after the commit `since`.

        Each item has the "commit" that it reaches, and the names that were "changed" and "deleted"
        since the item before. It waits out a restart of the server and misses nothing. With a
        `timeout`, it ends once that many seconds pass without a change.
        """
        first = self._session.manage("GET", "/v1/changes", prefix=prefix, since=since)
        return self._changes_from(first, prefix, math.inf if timeout is None else timeout)

    def _changes_from(
        self, reply: dict[str, Any], prefix: str, timeout: float
    ) -> Iterator[dict[str, Any]]:
        deadline = time.monotonic() + timeout
        while True:
            since = reply["commit"]
            if reply["changed"] or reply["deleted"]:
                yield reply
                deadline = time.monotonic() + timeout
            reply = self._await_change(prefix, since, deadline)
            if not (reply["changed"] or reply["deleted"]) and time.monotonic() >= deadline:
                return

    def _await_change(self, prefix: str, since: int, deadline: float) -> dict[str, Any]:
        while True:
            wait = max(0.0, min(WATCH_SECONDS, deadline - time.monotonic()))
            try:
                return dict(
                    self._session.manage(
                        "GET", "/v1/changes", prefix=prefix, since=since, wait=wait
                    )
                )
            except (errors.UnreachableError, errors.BusyError, errors.QueryTimeoutError):
                if time.monotonic() >= deadline:
                    raise
                time.sleep(RECONNECT_SECONDS)

    def _change_tag(self, method: str, name: str, **parameters: Any) -> Any:
        if self._session.open_transaction is not None:
            raise RuntimeError("a tag is a commit of its own, and cannot join a transaction")
        return self._session.manage(method, tag_path(name), writes=True, **parameters)
