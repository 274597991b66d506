"""PyTorch's checkpoints, loaded with `weights_only`, so that no code in them runs.

A dict or a list that holds tensors is a group, and its other values are the group's attrs.
"""

from __future__ import annotations

import pickle
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from eindb._arrays import Array, Values
from eindb._blocks import BLOCK_BYTES, Region
from eindb._converters.report import Report
from eindb._converters.tree import Member, Node
from eindb._dtypes import dtype_name, numpy_dtype

_MOST_RESIDENT_BYTES = 4 * BLOCK_BYTES


class _Checkpoint:
    """What is read of a mapped file stays resident, so it is mapped anew now and then."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_archive = path, zipfile.is_zipfile(path)
        if self._is_archive:
            _verify(path)
        self._load()

    def _load(self) -> None:
        self._resident = 0
        try:
            self.content = torch.load(self._path, "cpu", weights_only=True, mmap=self._is_archive)
        except pickle.UnpicklingError as error:
            found = re.search(r"GLOBAL (\S+)", str(error))
            cause = f"it holds a {found[1]}" if found else "it is damaged, or an old kind of pickle"
            raise ValueError(
                f"{cause}, and loading that could run code; if you trust the file, load it "
                "yourself, and save only its state_dict"
            ) from error

    def read(self, keys: tuple[Any, ...], region: Region, dtype: Any) -> Array:
        if self._is_archive and self._resident > _MOST_RESIDENT_BYTES:
            self._load()
        tensor = self.content
        for key in keys:
            tensor = tensor[key]
        part = tensor.detach()[region] if not tensor.is_quantized else tensor.dequantize()[region]
        values: Array = part.to(dtype, copy=True).numpy(force=True)
        self._resident += values.nbytes
        return values


def _verify(path: Path) -> None:
    """PyTorch does not compare the checksums of what it maps. It may also leave them at zero."""
    with zipfile.ZipFile(path) as archive:
        for entry in (entry for entry in archive.infolist() if entry.CRC):
            with archive.open(entry) as file:
                while file.read(BLOCK_BYTES):
                    pass


@contextmanager
def read(path: Path, report: Report) -> Iterator[Node]:
    checkpoint = _Checkpoint(path)
    if isinstance(checkpoint.content, torch.Tensor):
        member = _member(checkpoint, (), checkpoint.content, path.stem, report)
        yield Node(members={path.stem: member} if member else {})
    else:
        yield _node(checkpoint, (), checkpoint.content, "", report)


def _items(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else []


def _has_tensors(value: Any) -> bool:
    return isinstance(value, torch.Tensor) or any(_has_tensors(item) for _, item in _items(value))


def _node(
    checkpoint: _Checkpoint, keys: tuple[Any, ...], content: Any, path: str, report: Report
) -> Node:
    node, names = Node(), set()
    for key, value in _items(content):
        name, own = str(key), (*keys, key)
        if name in names:
            raise ValueError(f"two of its keys are both spelled {path + name!r}")
        names.add(name)
        if not _has_tensors(value):
            node.attrs[name] = value
        elif not isinstance(value, torch.Tensor):
            node.groups[name] = _node(checkpoint, own, value, f"{path}{name}/", report)
        elif member := _member(checkpoint, own, value, path + name, report):
            node.members[name] = member
    return node


def _member(
    checkpoint: _Checkpoint, keys: tuple[Any, ...], tensor: Any, path: str, report: Report
) -> Member | None:
    name = dtype_name(tensor.dtype)
    if tensor.is_meta or tensor.is_nested or re.match(r"bits|float4|u?int[1-7]$", name):
        report.leave_out(path, "it has no values, or none that a tensor holds")
        return None
    if tensor.is_quantized or name.startswith("float8") or name == "complex32":
        wider = {"f": "bfloat16", "c": "complex64", "q": "float32"}[name[0]]
        report.add(path, f"is stored as {wider}, since no tensor holds {name}")
        name = wider
    dtype: np.dtype[Any] = numpy_dtype(name)
    travelling = getattr(torch, dtype.name)
    is_sparse = tensor.layout != torch.strided
    return Member(
        tuple(tensor.shape),
        dtype,
        lambda region: checkpoint.read(keys, region, travelling),
        stored_dtype=name if name != dtype.name else None,
        entries=(lambda: Values.of(tensor)) if is_sparse else None,
    )
