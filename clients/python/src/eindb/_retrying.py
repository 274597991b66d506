"""Which failures are worth another attempt, and when."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Iterator

from eindb import errors

FIRST_PAUSE_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 4.0

# Drawing from this leaves the sequence of a program that seeds `random` as it is.
_jitter = random.SystemRandom()


def pauses(retries: int, limit: float | None) -> Iterator[float]:
    """One for each retry, all of which start within `limit` seconds of the first failure."""
    deadline = time.monotonic() + (limit or math.inf)
    longest = FIRST_PAUSE_SECONDS
    for _ in range(retries):
        pause = longest * _jitter.uniform(0.5, 1)
        if time.monotonic() + pause > deadline:
            return
        yield pause
        longest = min(2 * longest, LONGEST_PAUSE_SECONDS)


def is_transient(error: errors.Error) -> bool:
    """Whether the answer was lost, or the server was busy."""
    is_lost = isinstance(error, errors.UnreachableError | errors.OutcomeUnknownError)
    return (is_lost and error.status is None) or isinstance(error, errors.BusyError)


def settles_doubt(error: errors.Error) -> bool:
    """Whether this failure of a retry shows what became of the earlier copies of a write."""
    # These can come before the server has looked up the key.
    premature = ("", "unauthorized", "forbidden", "busy", "cancelled", "timeout")
    is_refusal = error.status is not None and error.code not in premature
    return is_refusal or isinstance(error, errors.ReplyLostError)
