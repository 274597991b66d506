"""Which state of the database a request reads."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import TypeAlias

Past: TypeAlias = Mapping[str, object]
"""One of `version`, `commit`, `at` and `tag`, as routes and programs take it; empty for now."""


def past_of(**given: object) -> Past:
    return {
        name: value.astimezone().isoformat() if isinstance(value, datetime) else value
        for name, value in given.items()
        if value is not None
    }


def parse_time(text: str) -> datetime:
    """A time in a reply. Python 3.10 does not read its Z."""
    return datetime.fromisoformat(text.replace("Z", "+00:00"))
