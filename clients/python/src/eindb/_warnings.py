"""Warnings that point at the user's own line."""

import inspect
import warnings

from eindb import errors
from eindb._settings import settings

_BETWEEN = ("contextlib", "eindb", "numpy", "pandas", "scipy", "xarray")


def warn(warning: Warning) -> None:
    """Python shows a warning once for each line, so a line of this package would hide repeats."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in _BETWEEN:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def warn_if_large(size: int) -> None:
    if size > settings.quiet_download_bytes:
        warn(
            errors.DownloadWarning(
                f"downloading {size / 2**20:,.0f} MiB, since this call needs a tensor's values in "
                "local memory; slice or reduce it first, or call .numpy() if you mean to"
            )
        )
