"""A progress bar on standard error, for transfers and computations that last."""

from __future__ import annotations

import sys
import threading
import time
from contextvars import ContextVar

from eindb._settings import settings

PATIENCE_SECONDS = 1.0
REDRAW_SECONDS = 0.1
BAR_WIDTH = 30

_outer: ContextVar[Progress | None] = ContextVar("outer", default=None)


def _is_wanted() -> bool:
    if settings.progress is not None:
        return settings.progress
    # Bars from several threads would overwrite each other.
    if threading.current_thread() is not threading.main_thread() or sys.stderr is None:
        return False
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def _bar(share: float) -> str:
    return f"[{'#' * int(share * BAR_WIDTH):-<{BAR_WIDTH}}] {share:4.0%}  "


class Progress:
    """Counts bytes. The bar appears after a moment, and leaves no trace.

    In a `with` block it stands for all the transfers inside, which show no bars of their own.
    """

    def __init__(self, verb: str, total: int | None) -> None:
        self._total = total
        self._verb = verb
        self._done = 0
        self._start = time.monotonic()
        self._next_draw = self._start + PATIENCE_SECONDS
        self._drawn = 0

    def __enter__(self) -> Progress:
        self._entry = _outer.set(_outer.get() or self)
        return self

    def __exit__(self, *exception: object) -> None:
        _outer.reset(self._entry)
        self.close()

    def is_due(self) -> bool:
        """Whether it is time to draw."""
        return time.monotonic() >= self._next_draw and _outer.get() in (None, self) and _is_wanted()

    def advance(self, count: int) -> None:
        self._done += count
        if self.is_due():
            self._draw(self._line(time.monotonic() - self._start))

    def show_work(self, is_waiting: bool, pass_number: int | None, share: float | None) -> None:
        """Draws what the server says of a request, in place of bytes."""
        verb = "waiting" if is_waiting else self._verb
        counted = "" if share is None else f"pass {pass_number} {_bar(share)}"
        self._draw(f"{verb} {counted}{time.monotonic() - self._start:.0f} s")

    def close(self) -> None:
        if self._drawn:
            self._draw("")

    def _line(self, seconds: float) -> str:
        mebibytes = self._done / 2**20
        bar = _bar(min(1.0, self._done / self._total)) if self._total else ""
        rate = mebibytes / max(seconds, 1e-9)
        return f"{self._verb} {bar}{mebibytes:,.1f} MiB  {rate:,.1f} MiB/s"

    def _draw(self, line: str) -> None:
        print("\r" + line.ljust(self._drawn), end="" if line else "\r", file=sys.stderr, flush=True)
        self._drawn = len(line)
        self._next_draw = time.monotonic() + REDRAW_SECONDS
