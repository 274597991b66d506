"""What the client does while a request gets no answer: show progress, and know when to give up."""

from __future__ import annotations

import json
import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from eindb._progress import Progress

CANCEL_SECONDS = 2.0
CHECK_INTERVAL_SECONDS = 15.0
CHECK_SECONDS = 45.0

SideRequest = Callable[[str, str, float], bytes]
"""Takes a method, a target and a time limit, and gives the body of the answer. Raises `OSError`."""


@dataclass(frozen=True)
class RunningRequest:
    """A request that the server is working on. `progress` is of its present pass over the data."""

    id: str
    author: str | None
    route: str
    method: str
    path: str
    peer: str
    program: str | None
    seconds: float
    waiting: bool
    pass_number: int | None
    progress: float | None

    @staticmethod
    def _from_json(entry: dict[str, Any]) -> RunningRequest:
        names = RunningRequest.__dataclass_fields__.keys() - {"pass_number"}
        return RunningRequest(pass_number=entry["pass"], **{name: entry[name] for name in names})


class Wait:
    """One request's wait for its answer, through all attempts. `limit` is the longest silence."""

    def __init__(self, side_request: SideRequest, limit: float | None) -> None:
        self.request_id = secrets.token_hex(8)
        self.limit = limit
        self.has_timed_out = False
        self.is_server_dead = False
        self.was_replayed = False
        """Whether a refusal has come that the server first gave to an earlier copy."""
        self._side_request = side_request
        self._bar: Progress | None = None
        self._checked_at = 0.0

    @property
    def is_over(self) -> bool:
        return self.has_timed_out or self.is_server_dead

    def begin(self) -> None:
        """The request has been sent."""
        self._bar = Progress("computing", None)

    def end(self) -> None:
        """The answer has begun, or none will come."""
        if self._bar is not None:
            self._bar.close()
        self._bar = None

    def cancel(self) -> None:
        """Hanging up cancels a request too, but a proxy may not pass that on."""
        with suppress(OSError):
            self._side_request("DELETE", f"/v1/requests/{self.request_id}", CANCEL_SECONDS)

    def on_silence(self, seconds: float) -> None:
        """Raises `TimeoutError` to give up."""
        left = math.inf if self.limit is None else self.limit - seconds
        if self.is_server_dead:
            raise TimeoutError("the server answers no other request either")
        if left <= -CANCEL_SECONDS:
            self.has_timed_out = True
            raise TimeoutError(f"the server said nothing for {self.limit} s")
        if left <= 0:
            # The wait goes on for a moment, since the answer says whether a write was made.
            if not self.has_timed_out:
                self.has_timed_out = True
                self.cancel()
            return

        self._checked_at = min(self._checked_at, seconds)
        shows_bar = self._bar is not None and self._bar.is_due()
        if shows_bar or seconds - self._checked_at >= CHECK_INTERVAL_SECONDS:
            self._checked_at = seconds
            running = self._look(min(left, CHECK_SECONDS))
            if running is not None and self._bar is not None and shows_bar:
                self._bar.show_work(running.waiting, running.pass_number, running.progress)

    def _look(self, seconds: float) -> RunningRequest | None:
        start = time.monotonic()
        try:
            listing = self._side_request("GET", f"/v1/requests?id={self.request_id}", seconds)
            return RunningRequest._from_json(json.loads(listing)["requests"][0])
        except OSError:
            # A process that is frozen keeps its connections open.
            self.is_server_dead = time.monotonic() - start >= CHECK_SECONDS
        except (ValueError, LookupError, TypeError):
            pass  # The request has just ended, or the server is too old to list it.
        return None
