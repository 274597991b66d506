"""The size that a NetCDF 3 file should have. netCDF4 does not notice if it falls short."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import BinaryIO

# By their numbers: byte, char, short, int, float, double, and then those of version 5.
_TYPE_SIZES = dict(enumerate([1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8], start=1))


class _Header:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        version = self.integer(4) & 0xFF
        self.count_bytes = 8 if version == 5 else 4
        self.offset_bytes = 4 if version == 1 else 8

    def integer(self, size: int) -> int:
        if len(data := self._file.read(size)) < size:
            raise ValueError("its header is cut short")
        return int.from_bytes(data, "big")

    def count(self) -> int:
        return self.integer(self.count_bytes)

    def items(self) -> range:
        self.integer(4)  # What it is a list of.
        return range(self.count())

    def skip(self, item_size: int = 1) -> None:
        """A name, or an attribute's values."""
        self._file.seek(_padded(self.count() * item_size), os.SEEK_CUR)

    def skip_attrs(self) -> None:
        for _ in self.items():
            self.skip()
            self.skip(_TYPE_SIZES[self.integer(4)])


def _padded(size: int) -> int:
    return size + -size % 4


def size_promised(path: Path) -> int:
    """Where the last value ends."""
    with path.open("rb") as file:
        header = _Header(file)
        record_count, lengths = header.count(), []
        for _ in header.items():
            header.skip()
            lengths.append(header.count())
        header.skip_attrs()

        ends, in_record = [0], []
        for _ in header.items():
            header.skip()
            shape = [lengths[header.count()] for _ in range(header.count())]
            header.skip_attrs()
            size = _TYPE_SIZES[header.integer(4)] * math.prod(filter(None, shape))
            header.count()  # The size again, which is wrong for a large variable.
            start = header.integer(header.offset_bytes)
            if 0 in shape:  # The unlimited dimension's length is given as 0.
                in_record.append((start, size))
            else:
                ends.append(start + size)

    # A writer that could not seek leaves the count at its largest.
    if 0 < record_count < 2 ** (8 * header.count_bytes) - 1:
        sizes = [size for _, size in in_record]
        stride = sum(sizes if len(sizes) == 1 else map(_padded, sizes))
        ends += [start + (record_count - 1) * stride + size for start, size in in_record]
    return max(ends)
