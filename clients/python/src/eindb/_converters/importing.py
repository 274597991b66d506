"""Stores a file's tree under a prefix, in one commit."""

from __future__ import annotations

import gzip
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from eindb import _attrs, errors
from eindb._converters.report import Report, blamed
from eindb._converters.screening import screened
from eindb._converters.table import GZIP, Format, head_of
from eindb._converters.tree import Member, Node
from eindb._groups import (
    GROUP,
    Group,
    describe,
    describe_group,
    drop_others,
    group_prefix,
    list_groups,
    require_replaceable,
)
from eindb._names import tensor_path
from eindb._session import Session
from eindb._stored import StoredTensor
from eindb._storing import rank_of, settings_for
from eindb._uploading import Upload, upload_all


def import_file(
    session: Session,
    path: Path,
    format: Format,
    prefix: str,
    settings: Mapping[str, Any],
    message: str | None,
    replace: bool,
) -> list[str]:
    """`settings` are those of `settings_of`. Returns the names of the tensors."""
    module, prefix, report = format.load(), group_prefix(prefix), Report()
    if replace:
        require_replaceable(prefix)
    path.stat()  # The libraries differ in what they make of a missing file.
    with ExitStack() as stack, blamed(f"{path} cannot be read as {format.title}"):
        plain = stack.enter_context(_unzipped(path))
        tree = screened(stack.enter_context(module.read(plain, report)), prefix, report)
        if not any(node.members or node.attrs for _, node in tree.walk()):
            raise errors.BadRequestError(f"{path} has nothing that can be stored{report}")
        _check_extents(settings, tree)

        datasets, nodes = {}, {}
        for place, node in tree.walk():
            if format.is_cf:
                from eindb._converters.decoding import decoded

                datasets[place], node = decoded(node, place, report)
            nodes[place] = node
        report.issue(path)

        with session.joined_transaction(message):
            if replace:
                kept = {p + n for p in nodes for n in [*nodes[p].members, GROUP]}
                kept |= {p + n for p in datasets for n in getattr(datasets[p], "variables", ())}
                drop_others(session, prefix, {prefix + name for name in kept})
            names = []
            for place, node in tree.walk():
                if (dataset := datasets.get(place)) is not None:
                    names += _store_dataset(session, prefix + place, dataset, node, settings)
            members = {prefix + p + n: m for p in nodes for n, m in nodes[p].members.items()}
            _store_members(session, members, settings)
            groups = list_groups(session, prefix)
            for place, node in nodes.items():
                _store_group(session, groups.get(place[:-1], Group(prefix + place)), node)
        return [*names, *members]


@contextmanager
def _unzipped(path: Path) -> Iterator[Path]:
    """The libraries need to seek, so a gzipped file goes through a temporary one."""
    if path.is_dir() or not head_of(path).startswith(GZIP):
        yield path.resolve()
        return
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, path.stem)
        with gzip.open(path) as source, plain.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield plain


def _check_extents(settings: Mapping[str, Any], tree: Node) -> None:
    if (rank := rank_of(settings.get("chunks"))) and all(
        m.ndim != rank for m in tree.leaves().values()
    ):
        raise errors.BadRequestError(
            f"chunks has {rank} extents, but no tensor of the file has that many axes"
        )


def _store_dataset(
    session: Session, prefix: str, dataset: Any, node: Node, settings: Mapping[str, Any]
) -> list[str]:
    from eindb._datasets import put_dataset

    ranks = {variable.ndim for variable in dataset.variables.values()}
    names = put_dataset(session, prefix, dataset, **settings_for(settings, ranks))
    for name in dataset.variables:
        if notes := {k: v for k, v in node.members[name].notes.items() if k != "encoding"}:
            StoredTensor(session, prefix + name).annotate({_attrs.NOTES: notes})
    return names


def _store_members(
    session: Session, members: Mapping[str, Member], settings: Mapping[str, Any]
) -> None:
    uploads = []
    for name, member in members.items():
        own = settings_for(settings, [member.ndim], member.entries is not None)
        if member.stored_dtype is not None:
            own["dtype"] = member.stored_dtype
        if member.entries is not None:
            session.call("PUT", tensor_path(name), member.entries().body(), **own)
            continue
        if member.ndim >= 3:
            own.setdefault("chunks", "auto")
        uploads.append(Upload(name, member, own, member.chunk))
    upload_all(session, uploads)
    for name, member in members.items():
        describe(session, name, _attrs.to_json(member.attrs, member.notes), member.dims)


def _store_group(session: Session, group: Group, node: Node) -> None:
    """The old attrs stay beside the tensors that they describe, as with `put_dataset`."""
    old = group.attrs if group.members.keys() - node.members.keys() else {}
    notes = _attrs.notes_of(old) | node.notes
    if not group.members and not node.groups:
        notes["empty"] = True  # Or no tensor would tell of it.
    describe_group(session, group, _attrs.to_json(_attrs.from_json(old) | node.attrs, notes))
