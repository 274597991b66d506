"""The formats, and how a file's is told."""

from __future__ import annotations

import gzip
import importlib
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

from eindb import errors


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    module: str
    extra: str
    """The package's extra that installs the module's libraries."""
    endings: tuple[str, ...] = ()
    signatures: tuple[bytes, ...] = ()
    """How a file starts."""
    zip_signs: tuple[str, ...] = ()
    """How the name of one of its files ends, if it is a zip archive."""
    is_writable: bool = True
    is_cf: bool = False
    """Whether its attributes may tell packing, fill values and units of time."""
    options: Mapping[str, object] = field(default_factory=dict)
    """For the module's `write`."""

    def load(self) -> ModuleType:
        try:
            if self.is_cf:
                importlib.import_module("xarray")
            return importlib.import_module(f"eindb._converters.formats.{self.module}")
        except ModuleNotFoundError as error:
            advice = f'install it with pip install "eindb[{self.extra}]"'
            message = f"{self.title} needs the package {error.name}; {advice}"
            raise ModuleNotFoundError(message, name=error.name) from error


_HDF5 = b"\x89HDF\r\n\x1a\n"
_PICKLED_CHECKPOINT = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
GZIP = b"\x1f\x8b"

# Of the rows with one signature, an ending picks among them, and otherwise the first holds.
FORMATS = (
    Format("hdf5", "HDF5", "hdf5", "hdf5", (".h5", ".hdf5", ".he5", ".nxs"), (_HDF5,), is_cf=True),
    Format(
        *("netcdf", "NetCDF", "netcdf", "netcdf"),
        endings=(".nc", ".nc4", ".cdf", ".netcdf"),
        signatures=(b"CDF\x01", b"CDF\x02", b"CDF\x05", _HDF5),
        is_cf=True,
    ),
    Format("netcdf3", "NetCDF", "netcdf", "netcdf", (".nc3",), is_cf=True, options={"version": 3}),
    Format(
        *("zarr", "Zarr", "zarr", "zarr"),
        endings=(".zarr", ".zarr.zip"),
        zip_signs=(".zarray", ".zgroup", "zarr.json"),
        is_cf=True,
    ),
    Format("zarr2", "Zarr", "zarr", "zarr", is_cf=True, options={"version": 2}),
    Format(
        *("tiff", "TIFF", "tiff", "tiff"),
        endings=(".tif", ".tiff", ".btf"),
        signatures=(b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"),
    ),
    Format("ome", "OME-TIFF", "tiff", "tiff", (".ome.tif", ".ome.tiff"), options={"kind": "ome"}),
    Format("imagej", "TIFF", "tiff", "tiff", options={"kind": "imagej"}),
    Format("parquet", "Parquet", "parquet", "parquet", (".parquet", ".pq"), (b"PAR1\x15",)),
    Format(
        *("pt", "PyTorch", "pytorch", "torch"),
        endings=(".pt", ".pth", ".ckpt"),
        signatures=(_PICKLED_CHECKPOINT,),
        zip_signs=("/data.pkl",),
        is_writable=False,
    ),
)


def format_to_read(path: Path, name: str | None) -> Format | None:
    """The content decides where it can. None leaves the file to the server."""
    if name is not None:
        return _named(name)
    if path.is_dir():
        return _named("zarr")
    if not path.is_file():
        return None  # A pipe can be read only once.
    head, by_ending = head_of(path), _by_ending(path)
    if head.startswith(GZIP):
        with suppress(EOFError, OSError, zlib.error), gzip.open(path) as file:
            head = file.read(len(head))
        by_ending = _by_ending(path.with_suffix(""))
    if head[4:9] == b"\0\0\0\0{":
        return None  # Safetensors, whose first four bytes can be anything.
    if signed := [row for row in FORMATS if head.startswith(row.signatures)]:
        return by_ending if by_ending in signed else signed[0]
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        return next((row for row in FORMATS if any(n.endswith(row.zip_signs) for n in names)), None)
    # HDF5 may start after a block of the writer's own, as in MATLAB's files.
    is_hdf5 = any(head_of(path, offset).startswith(_HDF5) for offset in (512, 1024, 2048, 4096))
    return by_ending or (_named("hdf5") if is_hdf5 else None)


def format_to_write(path: Path, name: str | None) -> Format | None:
    """None leaves the file to the server."""
    row = _by_ending(path) if name is None else _named(name)
    if row is not None and not row.is_writable:
        raise errors.BadRequestError(f"{row.title} files are only read; export to .safetensors")
    if row is not None and path.suffix.lower() == ".zip" and row.zip_signs:
        return replace(row, options={**row.options, "zipped": True})
    return row


def head_of(path: Path, offset: int = 0) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(16)


def _named(name: str) -> Format | None:
    """By its name, or one of its endings."""
    wanted = name.lower().removeprefix(".")
    return next((row for row in FORMATS if wanted == row.name or f".{wanted}" in row.endings), None)


def _by_ending(path: Path) -> Format | None:
    name = path.name.lower()
    found = {ending: row for row in FORMATS for ending in row.endings if name.endswith(ending)}
    return found[max(found, key=len)] if found else None
