"""What a conversion could not carry over, and the errors that end one."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from eindb import errors
from eindb._warnings import warn


class Unfit(Exception):
    """Says why no tensor can hold an array of a file."""


class Report:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, path: str, remark: str) -> None:
        self.lines.append(f"{_shown(path)} {remark}")

    def leave_out(self, path: str, reason: object) -> None:
        self.add(path, f"is left out: {reason}")

    def add_attr(self, path: str, name: str, remark: str) -> None:
        self.lines.append(f"the attribute {name!r} of {_shown(path)} {remark}")

    def leave_out_attr(self, path: str, name: str, reason: object) -> None:
        self.add_attr(path, name, f"is left out: {reason}")

    def __str__(self) -> str:
        return "".join(f"\n  {line}" for line in self.lines)

    def issue(self, file: object) -> None:
        """Call it before the result appears, so that a warning that is an error refuses it."""
        if self.lines:
            warn(errors.ConversionWarning(f"in {file}:{self}"))


def _shown(path: str) -> str:
    return repr(path or "/")


def refusal(path: str, reason: object) -> errors.Error:
    return errors.BadRequestError(f"{_shown(path)} cannot be exported: {reason}")


@contextmanager
def blamed(failure: str) -> Iterator[None]:
    """The libraries raise nearly any type for a bad file, and seldom say what they were doing."""
    try:
        yield
    except (errors.Error, ImportError, MemoryError, Warning):
        raise
    except Exception as error:
        # The system's own, such as a full disk, pass. EINVAL comes from seeking to a bad offset.
        if isinstance(error, OSError) and (error.errno or 0) > 0 and error.errno != errno.EINVAL:
            raise
        raise errors.BadRequestError(f"{failure}: {error or type(error).__name__}") from error


def exporting(path: str) -> AbstractContextManager[None]:
    """Turns a library's error into the `refusal` of this path."""
    return blamed(f"{_shown(path)} cannot be exported")
