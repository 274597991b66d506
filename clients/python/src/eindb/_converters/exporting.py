"""Writes the tensors under a prefix as one file, all from one commit."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from eindb import _attrs, errors
from eindb._converters.names import original
from eindb._converters.report import Report, blamed, refusal
from eindb._converters.table import Format
from eindb._converters.tree import Member, Node
from eindb._drafts import drafted
from eindb._dtypes import numpy_dtype
from eindb._groups import Group, Info, list_groups
from eindb._past import Past
from eindb._session import Session, Snapshot
from eindb._stored import StoredTensor
from eindb._warnings import warn


def export_file(session: Session, target: Path, format: Format, prefix: str, past: Past) -> None:
    module, report = format.load(), Report()
    with ExitStack() as stack:
        if not past and session.open_transaction is None:
            past = {"commit": stack.enter_context(Snapshot(session)).commit}
        tree = _tree(session, prefix, past)
        draft = stack.enter_context(drafted(target, format.zip_signs))
        with blamed(f"{target} cannot be written as {format.title}"):
            module.write(tree, draft, report, **format.options)
        report.issue(target)
        if tree == Node():
            warn(errors.ConversionWarning(f"nothing is under {prefix!r}, so {target} is empty"))


def _tree(session: Session, prefix: str, past: Past) -> Node:
    groups = list_groups(session, prefix, **past)
    if prefix and groups == {"": Group(groups[""].prefix)}:
        with suppress(errors.NotFoundError, errors.BadRequestError):  # It may name one tensor.
            info = StoredTensor(session, prefix, **past).info
            groups[""].members[prefix.rpartition("/")[2]] = info

    past = session.without_tag(past)
    root = Node()
    for path, group in groups.items():
        node = root
        for name in path.split("/") if path else ():
            node = node.groups.setdefault(original(name), Node())
        node.attrs, node.notes = _attrs.from_json(group.attrs), dict(_attrs.notes_of(group.attrs))
        order = [name for name in node.notes.get("order", ()) if name in group.members]
        for name in dict.fromkeys([*order, *group.members]):
            node.members[original(name)] = _member(session, group, name, past)
        if "order" in node.notes:
            node.notes["order"] = list(map(original, node.notes["order"]))
    for path, node in root.walk():
        for name in node.members.keys() & node.groups.keys():
            raise refusal(path + name, "it is the name of both a tensor and a group")
    return root


def _member(session: Session, group: Group, name: str, past: Past) -> Member:
    info: Info = group.members[name]
    if info["layout"] == "sparse":
        raise refusal(info["name"], "it is sparse, and only npz and safetensors keep that")
    tensor = StoredTensor(session, info["name"], **past)
    dims = info["dims"] and [original(dim) if dim in group.members else dim for dim in info["dims"]]
    return Member(
        tuple(info["shape"]),
        np.dtype(object) if info["dtype"] == "string" else numpy_dtype(info["dtype"]),
        lambda region: tensor[region].numpy(),
        _attrs.from_json(info["attrs"]),
        None if dims is None else tuple(dims),
        [max(1, min(pair)) for pair in zip(info["chunks"], info["shape"], strict=True)],
        _attrs.notes_of(info["attrs"]),
    )
