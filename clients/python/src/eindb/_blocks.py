"""Cuts an array into blocks that fit in memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

Shape: TypeAlias = tuple[int, ...]
Region: TypeAlias = tuple[slice, ...]

BLOCK_BYTES = 32 << 20


def block_shape(shape: Sequence[int], item_size: int, chunk: Sequence[int] | None = None) -> Shape:
    """As many whole chunks as fit in a block, and at least one. The last axes are filled first."""
    whole = [max(1, extent) for extent in shape]
    block = [min(pair) for pair in zip(chunk or [1] * len(whole), whole, strict=True)]
    for axis in reversed(range(len(block))):
        copies = max(1, BLOCK_BYTES // (math.prod(block) * max(1, item_size)))
        block[axis] = min(whole[axis], block[axis] * copies)
    return tuple(block)


def regions(shape: Sequence[int], block: Shape) -> Iterator[Region]:
    """The blocks in row-major order."""
    cuts = [
        [slice(start, min(start + step, extent)) for start in range(0, extent, step)]
        for extent, step in zip(shape, block, strict=True)
    ]
    return itertools.product(*cuts)


def is_run(shape: Sequence[int], block: Shape) -> bool:
    """Whether such a block is consecutive elements in row-major order."""
    first = next((axis for axis, extent in enumerate(block) if extent > 1), len(block))
    return block[first + 1 :] == tuple(shape[first + 1 :])
