"""Groups: the tensors under a prefix that ends in a slash, with no further slash in their names."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from eindb import errors
from eindb._http import Body
from eindb._names import tensor_path
from eindb._session import Session

Info: TypeAlias = dict[str, Any]

# The empty tensor whose attrs are its group's. Zarr allows no array this name.
GROUP = "__group__"


@dataclass
class Group:
    prefix: str
    members: dict[str, Info] = field(default_factory=dict)
    """By their names within the group."""
    attrs: dict[str, Any] = field(default_factory=dict)
    """As they are stored."""


def group_prefix(prefix: str) -> str:
    return prefix if not prefix or prefix.endswith("/") else prefix + "/"


def list_groups(session: Session, prefix: str, **past: object) -> dict[str, Group]:
    """The groups that hold anything, by their paths below `prefix`. Its own is "", and is there."""
    prefix = group_prefix(prefix)
    groups = {"": Group(prefix)}
    for info in session.infos(prefix, **past):
        path, _, name = info["name"].removeprefix(prefix).rpartition("/")
        group = groups.setdefault(path, Group(prefix + group_prefix(path)))
        if name == GROUP:
            group.attrs = info["attrs"]
        else:
            group.members[name] = info
    return groups


def require_replaceable(prefix: str) -> None:
    if not prefix:
        raise errors.BadRequestError(
            "replace needs a prefix that is not empty, or it would delete every other tensor"
        )


def drop_others(session: Session, prefix: str, kept: Collection[str]) -> None:
    """Deletes the rest of `prefix`, but not its history. It needs an open transaction."""
    for info in list(session.infos(prefix)):
        if info["name"] not in kept:
            session.call("DELETE", tensor_path(info["name"]), keep_history=True)


def describe(
    session: Session, name: str, attrs: Mapping[str, Any], dims: Sequence[str] | None = None
) -> None:
    """Replaces a tensor's attrs, which are JSON, and its dims. It needs an open transaction."""
    path = tensor_path(name, "/info")
    if old := session.call("GET", path)["attrs"]:
        # A patch would merge the new into the old.
        session.call("PATCH", path, Body.of_json({"attrs": dict.fromkeys(old)}))
    session.call("PATCH", path, Body.of_json({"attrs": attrs, "dims": dims}))


def describe_group(session: Session, group: Group, attrs: Mapping[str, Any]) -> None:
    """Replaces a group's attrs, which are JSON. It needs an open transaction."""
    if attrs != group.attrs:
        name = group.prefix + GROUP
        if not session.has(name):
            session.call("PUT", tensor_path(name), shape="0", dtype="bool")
        describe(session, name, attrs)
