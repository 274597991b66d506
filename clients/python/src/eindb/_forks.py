"""Comparing, forking and merging the tensors under a prefix."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from eindb._past import past_of
from eindb._session import Session


class Forks:
    """The methods of `Database` that do so. Each gives the server's reply, as plain data."""

    _session: Session

    def diff(
        self,
        prefix: str = "",
        from_: int | str | None = None,
        to: int | str | None = None,
        *,
        from_prefix: str | None = None,
    ) -> dict[str, Any]:
        """The names that were "added" and "removed", and how the rest "changed".

        `from_` and `to` are commits or tags. By default `to` is now, and for a fork `from_` is when
        it was made or last merged. With `from_prefix`, the earlier state is that of another prefix.
        """
        states = {"from": from_, "to": to, "from_prefix": from_prefix}
        reply: dict[str, Any] = self._session.call("GET", "/v1/diff", None, prefix=prefix, **states)
        return reply

    def fork(
        self,
        prefix: str,
        to: str,
        *,
        commit: int | None = None,
        at: datetime | str | None = None,
        tag: str | None = None,
        chain: str | None = None,
        message: str | None = None,
    ) -> int:
        """Copies the tensors under `prefix` to the prefix `to`, and returns the commit.

        The copies share every block, and are `sync` unless `chain` says otherwise. With `commit`,
        `at` or `tag`, they are of the state then.
        """
        options = {"chain": chain, "message": message, **past_of(commit=commit, at=at, tag=tag)}
        return int(self._commit_alone("fork", prefix=prefix, to=to, **options)["commit"])

    def merge(
        self,
        prefix: str,
        prefer: str | None = None,
        *,
        message: str | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Brings what changed in the fork `prefix` back to its origin, in one commit.

        Where both changed a thing differently, it raises a `ConflictError` whose `conflicts` are
        the places, unless `prefer` is "fork" or "origin". The reply has the "commit", and the
        origin's names that were "added", "removed" and "changed".
        """
        options = {"prefer": prefer, "message": message, "dry_run": dry_run or None}
        return self._commit_alone("merge", prefix=prefix, **options)

    def forks(self) -> list[dict[str, Any]]:
        """The "prefix" and "origin" of each fork, and the "commit" that made or last merged it."""
        return list(self._session.manage("GET", "/v1/forks")["forks"])

    def unfork(self, prefix: str, *, drop: bool = False, force: bool = False) -> None:
        """Ends a fork, and frees what it kept for a merge.

        Its tensors stay, unless `drop` is true; those with a `block` chain then need `force`.
        """
        self._session.call(
            "DELETE", "/v1/fork", None, prefix=prefix, drop=drop or None, force=force or None
        )

    def _commit_alone(self, verb: str, **parameters: Any) -> dict[str, Any]:
        if self._session.open_transaction is not None:
            raise RuntimeError(f"a {verb} is a commit of its own, and cannot join a transaction")
        reply: dict[str, Any] = self._session.call("POST", f"/v1/{verb}", None, **parameters)
        return reply
