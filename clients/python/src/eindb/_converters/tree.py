"""What a file or a prefix holds: groups of arrays with attributes, not yet read."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eindb._arrays import Array, Values
from eindb._blocks import Region, Shape, block_shape, regions
from eindb._progress import Progress

# The limit of a tensor's string, in UTF-8.
MOST_STRING_BYTES = 4096


@dataclass(frozen=True)
class Member:
    """An array that is read a region at a time."""

    shape: Shape
    dtype: np.dtype[Any]
    read: Callable[[Region], Any]
    """It gets a slice with a start and a stop for each axis, and none of them is empty."""
    attrs: dict[str, Any] = field(default_factory=dict)
    dims: tuple[str, ...] | None = None
    chunk: Sequence[int] | None = None
    """The extents in which it is cheapest to read."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What an export needs to write it as it came, in JSON. See `eindb._attrs`."""
    stored_dtype: str | None = None
    """For a dtype that NumPy lacks."""
    entries: Callable[[], Values] | None = None
    """Reads all of it, if it is sparse."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def item_size(self) -> int:
        """Of a string whose length is not known, the most that a tensor allows."""
        is_unsized = self.dtype.kind in "OT" or self.dtype.itemsize == 0
        return MOST_STRING_BYTES if is_unsized else self.dtype.itemsize

    def __getitem__(self, key: Any) -> Array:
        """Takes `...`, or an integer or a slice without a step for each axis."""
        key = (slice(None),) * self.ndim if key is ... else key
        picks = [range(extent)[part] for extent, part in zip(self.shape, key, strict=True)]
        spans = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
        shape = [len(pick) for pick in picks if isinstance(pick, range)]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        values = self.read(tuple(slice(span.start, span.stop) for span in spans))
        return np.asarray(values, self.dtype).reshape(shape)

    def blocks(self, verb: str = "checking") -> Iterator[tuple[Region, Array]]:
        """All of it in bounded memory, with a progress bar."""
        block = block_shape(self.shape, self.item_size, self.chunk)
        total = math.prod(self.shape) * self.item_size
        progress = Progress(verb, total)
        try:
            for region in regions(self.shape, block):
                with progress:
                    values = self[region]
                yield region, values
                progress.advance(values.size * self.item_size)
        finally:
            progress.close()

    def copy_to(self, target: Any) -> None:
        for region, values in self.blocks("writing"):
            target[region or ...] = values

    def mapped(self, convert: Callable[[Array], Any], dtype: Any, **changes: Any) -> Member:
        """With `convert` applied to whatever is read."""
        return replace(
            self, dtype=np.dtype(dtype), read=lambda region: convert(self[region]), **changes
        )

    def cast(self, dtype: Any, **changes: Any) -> Member:
        return self.mapped(lambda values: values.astype(dtype, copy=False), dtype, **changes)


@dataclass
class Node:
    """A group. Its names are those of the file."""

    attrs: dict[str, Any] = field(default_factory=dict)
    members: dict[str, Member] = field(default_factory=dict)
    groups: dict[str, Node] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)

    def walk(self, path: str = "") -> Iterator[tuple[str, Node]]:
        """Itself and all groups below, each with a path that is empty or ends in a slash."""
        below = (group.walk(f"{path}{name}/") for name, group in self.groups.items())
        return itertools.chain([(path, self)], *below)

    def leaves(self) -> dict[str, Member]:
        """The members of all groups, by their paths."""
        return {path + n: m for path, node in self.walk() for n, m in node.members.items()}

    def children(self) -> dict[str, Member | Node]:
        """In the order of the file that they came from."""
        both: dict[str, Member | Node] = {**self.members, **self.groups}
        return {name: both[name] for name in [*self.notes.get("order", ()), *both] if name in both}
