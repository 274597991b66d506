"""The exceptions of this package: one for each error code that a caller can act on.

Its warnings are at the end.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.linalg import LinAlgError


class Error(Exception):
    """What a request raises when it fails.

    `code` is the server's stable code and `message` its explanation. `line` and `column` count from
    1 in the program or the uploaded text, if the server named a place.
    """

    code = ""
    status: int | None = None
    line: int | None = None
    column: int | None = None

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        self._excerpt = ""

    def __str__(self) -> str:
        return self.message + self._excerpt

    def _point_into(self, program: str) -> None:
        """Adds the program's offending line, and a caret, to the exception's text."""
        lines = program.split("\n")
        if self.line is not None and 1 <= self.line <= len(lines):
            margin = f"  {self.line} | "
            caret = " " * (len(margin) + (self.column or 1) - 1) + "^"
            self._excerpt = f"\n{margin}{lines[self.line - 1].expandtabs(1)}\n{caret}"


class UnreachableError(Error, ConnectionError):
    """No whole answer came. Nothing was changed, so it is safe to try again."""


class OutcomeUnknownError(Error):
    """A write was made either whole or not at all. Look before repeating it."""

    code = "commit_unknown"


class ReplyLostError(Error):
    """A write was made, but its reply was lost, and was too long or too secret for the server to
    keep. `commit` is the write's commit, if it made one.
    """

    commit: int | None = None


class BadRequestError(Error, ValueError):
    """The request or its data makes no sense."""

    code = "bad_request"


class QuerySyntaxError(BadRequestError):
    """The program does not parse."""

    code = "syntax_error"


class ShapeMismatchError(BadRequestError):
    """The shapes do not fit the operation."""

    code = "shape_mismatch"


class TensorTypeError(BadRequestError, TypeError):
    """A dtype, or the kind of an argument, does not fit the operation."""

    code = "type_error"


class TensorIndexError(BadRequestError, IndexError):
    """An index or an axis is out of range."""

    code = "index_error"


class UnauthorizedError(Error):
    """The token is missing or wrong."""

    code = "unauthorized"


class ForbiddenError(Error):
    """The token, or the server, does not allow this."""

    code = "forbidden"


class NotFoundError(Error, KeyError):
    """There is no such tensor."""

    code = "not_found"


class ConflictError(Error):
    """The write conflicts with the state of the database, or with another transaction.

    For a merge, `conflicts` lists the places.
    """

    code = "conflict"
    conflicts: Sequence[dict[str, Any]] = ()


class CancelledError(Error):
    """Someone cancelled the request, so nothing was written."""

    code = "cancelled"


class VersionGoneError(Error):
    """That version is no longer kept."""

    code = "version_gone"


class TooLargeError(Error):
    """The request passes one of the server's limits."""

    code = "too_large"


class NonFiniteError(Error, ArithmeticError):
    """An operation that needs finite values met a NaN or an infinity."""

    code = "non_finite"


class DivisionByZeroError(Error, ZeroDivisionError):
    """An integer was divided by zero."""

    code = "division_by_zero"


class SingularMatrixError(Error, LinAlgError):
    """The matrix has no inverse."""

    code = "singular_matrix"


class AssertionFailedError(Error):
    """An `assert` in the program was false, so nothing was written."""

    code = "assertion_failed"


class CorruptDataError(Error):
    """Stored data failed its checksum."""

    code = "corrupt_data"


class BusyError(Error):
    """The server has no room for the request just now."""

    code = "busy"


class QueryTimeoutError(Error, TimeoutError):
    """The request ran longer than the server, or `timeout`, allows."""

    code = "timeout"


class DiskFullError(Error):
    """The server's disk is full."""

    code = "disk_full"


class ServerWarning(UserWarning):
    """The request succeeded, but the server doubts that it did what was meant."""


class DownloadWarning(UserWarning):
    """Many values are being fetched for NumPy or another library, which may not have been meant."""


class ConversionWarning(UserWarning):
    """Part of a file, or of what was exported to one, is left out or changed."""


class LabelsWarning(UserWarning):
    """The values of a labelled array were stored, and its labels were not."""


_BY_CODE = {
    kind.code: kind
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Error) and kind.code
}


def _for_code(code: str, message: str) -> Error:
    """The exception for one of the server's codes; a plain `Error` if it has no class."""
    error = _BY_CODE.get(code, Error)(message)
    error.code = code
    return error
