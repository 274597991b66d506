"""TIFF stacks, with ImageJ's and OME's metadata, through tifffile. Each series is a tensor."""

from __future__ import annotations

import enum
import logging
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import zarr

from eindb import _attrs
from eindb._arrays import Array
from eindb._blocks import BLOCK_BYTES, Region
from eindb._converters.formats import ome_xml
from eindb._converters.report import Report, exporting, refusal
from eindb._converters.tree import Member, Node

_tiff: Any = tifffile  # Its annotations are narrower than what it takes.

# These tags say where and how the pixels are stored, or hold ImageJ's metadata.
_LAYOUT_TAGS = {254, 255, 256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 284, 317, 322, 323} | {
    *(324, 325, 330, 338, 339, 347, 529, 530, 531, 532, 32997, 32998, 50838, 50839)
}
_DEFAULT_TAGS = {
    "Software": "tifffile.py",
    "XResolution": (1, 1),
    "YResolution": (1, 1),
    "ResolutionUnit": 1,
}
_RATIONALS = (5, 10)
_IMAGEJ_LAYOUT = {"ImageJ", "images", "channels", "slices", "frames", "hyperstack"}
_IMAGEJ_BINARY = {"Info", "Labels", "Ranges", "LUTs", "Plot", "ROI", "Overlays", "Properties"}
_SHAPED_LAYOUT = {"shape", "axes", "name", "truncated"}
_SIGNS_OF_DAMAGE = re.compile("corrupted file|missing|out of range|no pages|invalid offset")
_MOST_CLASSIC_BYTES = 2**32 - 2**25


@contextmanager
def read(path: Path, report: Report) -> Iterator[Node]:
    # These would open the other files of a set.
    options = {"_multifile": False, "is_mmstack": False, "is_ndtiff": False}
    with _complaints(report) as check, _tiff.TiffFile(path, **options) as file:
        len(file.pages)  # It follows the chain of pages to its end.
        all_series = file.series
        check()
        node = Node()
        if file.is_ome:
            node.attrs[ome_xml.ATTR] = file.ome_metadata
            if all_series[0].kind != "ome":
                report.add(path.name, "is one file of a set, and only its own pages are stored")
        for index, name in enumerate(_names(all_series, path)):
            node.members[name] = _member(file, index, path)
            if all_series[index].is_pyramidal:
                report.add(name, "is stored without the smaller levels of its pyramid")
        if len(all_series) > 1:
            node.notes["order"] = list(node.members)
        check()
        yield node


@contextmanager
def _complaints(report: Report) -> Iterator[Any]:
    """tifffile only logs damage, and goes on with fewer pages or with zeros."""
    records: list[logging.LogRecord] = []

    def check() -> None:
        while records:
            record = records.pop(0)
            text = re.sub(r"^<.*?> ", "", record.getMessage())
            if record.levelno >= logging.ERROR or _SIGNS_OF_DAMAGE.search(text):
                raise ValueError(f"it is damaged: {text}")
            report.add("", f"has metadata that tifffile passes over: {text}")

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            records.append(record)
        return False

    logging.getLogger("tifffile").addFilter(keep)
    try:
        yield check
    finally:
        logging.getLogger("tifffile").removeFilter(keep)


def _names(all_series: list[Any], path: Path) -> list[str]:
    stem = re.sub(r"(?i)(\.ome)?\.\w+$", "", path.name) or "data"
    if len(all_series) == 1:
        return [stem]
    own = [series.name for series in all_series]
    is_usable = all(own) and len(set(own)) == len(own)
    return own if is_usable else [f"{stem}_{index}" for index in range(len(own))]


def _member(file: Any, index: int, path: Path) -> Member:
    series = file.series[index]
    attrs, tags = _tags_of(series)
    notes = {"kind": series.kind, "tags": tags, "photometric": int(series.keyframe.photometric)}
    notes["extrasamples"] = [int(sample) for sample in series.keyframe.extrasamples]
    axes = series.axes.lower()
    dims = [x + str(axes[:n].count(x) + 1) * (x in axes[:n]) for n, x in enumerate(axes)]
    if series.kind == "imagej":
        attrs |= {k: v for k, v in file.imagej_metadata.items() if k not in _IMAGEJ_LAYOUT}
    elif series.kind == "ome":
        attrs |= ome_xml.attrs_of(file.ome_metadata, index)
        notes["image"] = [index, list(series.shape), series.dtype.name]
    elif series.kind == "shaped":
        document = file.shaped_metadata[index]
        attrs |= _attrs.from_json({k: v for k, v in document.items() if k not in _SHAPED_LAYOUT})
        dims = _attrs.notes_of(document).get("dims", dims)

    if series.dataoffset is not None and series.transform is None:
        dtype, chunk = series.dtype.newbyteorder(file.byteorder), None
        if series.dataoffset + series.nbytes > file.filehandle.size:
            raise ValueError("it is cut short")

        def read(region: Region) -> Array:
            # A new map each time, so that what has been read does not stay resident.
            return np.array(np.memmap(path, dtype, "r", series.dataoffset, series.shape)[region])
    else:
        for page in series:
            pieces = zip(page.dataoffsets, page.databytecounts, strict=True)
            if any(start + size > file.filehandle.size for start, size in pieces):
                raise ValueError("it is cut short")
        unit = "page" if series.keyframe.nbytes <= BLOCK_BYTES else "strile"
        array: Any = zarr.open(series.aszarr(level=0, chunkmode=unit), mode="r")
        read, chunk = array.__getitem__, array.chunks
    return Member(series.shape, series.dtype, read, attrs, tuple(dims), chunk, {"tiff": notes})


def _tags_of(series: Any) -> tuple[dict[str, Any], dict[str, list[int]]]:
    """The first page's, and the code and type of each."""
    page, attrs, tags = series.keyframe, {}, {}
    is_described = series.kind in ("imagej", "ome", "shaped")
    metadata = (page.imagej_description, page.shaped_description, page.is_ome and page.description)
    for tag in page.tags:
        value = int(tag.value) if isinstance(tag.value, enum.IntEnum) else tag.value
        is_default = tag.name in _DEFAULT_TAGS and value == _DEFAULT_TAGS[tag.name]
        is_metadata = is_described and isinstance(value, str) and value in metadata
        if tag.code not in _LAYOUT_TAGS and not is_default and not is_metadata:
            attrs[tag.name], tags[tag.name] = value, [tag.code, int(tag.dtype)]
    return attrs, tags


def write(tree: Node, path: Path, report: Report, kind: str | None = None) -> None:
    """Without a `kind`, it is the one that the tensors came in."""
    images = {name: _image(member, name) for name, member in tree.leaves().items()}
    if not images:
        raise refusal("", "a TIFF file needs at least one tensor")
    kinds = {_notes_of(image).get("kind") for image in images.values()}
    if kind is None and (kinds == {"ome"} or (kinds == {"imagej"} and len(images) == 1)):
        kind = kinds.pop()
    if kind == "imagej" and len(images) > 1:
        raise refusal(list(images)[1], "ImageJ's format holds one tensor; give its name as prefix")
    xml = ome_xml.reused(tree.attrs.get(ome_xml.ATTR), images) if kind == "ome" else None
    for place, node in tree.walk():
        for name in node.attrs.keys() - ({ome_xml.ATTR} if xml else set()):
            report.leave_out_attr(place, name, "TIFF has none for a group")

    size = sum(math.prod(image.shape) * image.item_size for image in images.values())
    flavour = {"imagej": kind == "imagej", "ome": kind == "ome" and not xml}
    offsets = {}
    is_big = size > _MOST_CLASSIC_BYTES and kind != "imagej"
    with _tiff.TiffWriter(path, bigtiff=is_big, **flavour) as writer:
        for index, (name, image) in enumerate(images.items()):
            options, attrs = _page_options(image, kind)
            options["metadata"] = _metadata(kind, name, image, attrs, report)
            if xml:
                options |= {"metadata": None, "description": xml if index == 0 else None}
            with exporting(name):
                options |= {"shape": image.shape, "dtype": image.dtype}
                if image.dtype == bool:  # The writer packs these into bits.
                    planes = np.ndindex(image.shape[:-2])
                    writer.write((image[(*at, *[slice(None)] * 2)] for at in planes), **options)
                else:
                    offsets[name], _ = writer.write(None, returnoffset=True, **options)

    # The writer has left room, in which the pixels follow each other in row-major order.
    with path.open("r+b") as file:
        for name, offset in offsets.items():
            file.seek(offset)
            for _, values in replace(images[name], chunk=None).blocks("writing"):
                file.write(values.data)


def _image(member: Member, name: str) -> Member:
    if member.dtype.kind not in "biufc" or member.ndim < 2 or 0 in member.shape:
        raise refusal(name, "TIFF holds only numbers, with two or more axes, none of them empty")
    return member


def _notes_of(image: Member) -> dict[str, Any]:
    return dict(image.notes.get("tiff", {}))


def _axes_of(image: Member) -> str | None:
    """tifffile's letters, if the axes are named by them."""
    is_lettered = image.dims and all(re.fullmatch(r"[a-z]\d*", dim) for dim in image.dims)
    axes = "".join(dim[0] for dim in image.dims or ()).upper()
    return axes if is_lettered and axes.endswith(("YX", "YXS")) else None


def _page_options(image: Member, kind: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """For `TiffWriter.write`, and the attrs that are not tags."""
    notes, attrs, axes = _notes_of(image), dict(image.attrs), _axes_of(image)
    options: dict[str, Any] = {"photometric": "minisblack", "extratags": []}
    is_colour = image.dtype == np.uint8 and image.ndim > 2 and image.shape[-1] in (3, 4)
    if "S" in axes if axes else is_colour:
        axis = axes.index("S") - len(axes) if axes else -1
        options["planarconfig"] = "contig" if axis == -1 else "separate"
        if image.shape[axis] in (3, 4) and notes.get("photometric", 2) in (2, 6):
            options["photometric"] = "rgb"
            if len(notes.get("extrasamples", ())) == image.shape[axis] - 3 > 0:
                options["extrasamples"] = notes["extrasamples"]  # What kind of alpha it has.
    if notes.get("photometric") in (0, 3, 5):  # White as zero, a palette, and inks.
        options["photometric"] = notes["photometric"]

    tags = {name: tag for name, tag in notes.get("tags", {}).items() if name in attrs}
    if {"XResolution", "YResolution"} & tags.keys():
        options["resolution"] = [attrs.pop(f"{axis}Resolution", (1, 1)) for axis in "XY"]
    options["resolutionunit"] = attrs.pop("ResolutionUnit") if "ResolutionUnit" in tags else 1
    options |= {name.lower(): attrs.pop(name) for name in ("ColorMap", "Software") if name in tags}
    # The writer makes this tag itself, and ImageJ and OME need it for their metadata.
    if tags.pop("ImageDescription", None) and kind is None:
        text = attrs.pop("ImageDescription")
        options["description"] = text if isinstance(text, bytes) else str(text).encode()
    for name, (code, dtype) in tags.items():
        value: Any = attrs.get(name)
        if isinstance(value, str | bytes):
            count, value = len(value), value.encode() if isinstance(value, str) else value
        elif np.asarray(value).dtype.kind in "iuf":
            value = np.ravel(value).tolist()
            count = len(value) // (2 if dtype in _RATIONALS else 1)
        else:
            continue
        options["extratags"].append((code, dtype, count, value, True))
        del attrs[name]
    return options, attrs


def _metadata(
    kind: str | None, name: str, image: Member, attrs: Mapping[str, Any], report: Report
) -> dict[str, Any]:
    axes = _axes_of(image)
    if kind == "ome":
        kept = {key: value for key, value in attrs.items() if key in ome_xml.KEYS}
        metadata = {"Name": name} | ome_xml.metadata_of(kept)
    elif kind == "imagej":
        metadata = kept = {k: v for k, v in attrs.items() if k in _IMAGEJ_BINARY or _is_line(k, v)}
    else:
        kept = {key: value for key, value in attrs.items() if key not in _SHAPED_LAYOUT}
        metadata = {"name": name} | _attrs.to_json(kept, {"dims": None if axes else image.dims})
    for key in attrs.keys() - kept.keys():
        report.leave_out_attr(name, key, "this kind of TIFF has no place for it")
    if kind and image.dims and not axes:
        report.add(name, "loses the names of its axes, which are not among t, z, c, y, x and s")
    return metadata | ({"axes": axes} if axes else {})


def _is_line(key: str, value: Any) -> bool:
    """ImageJ's description has one line of ASCII for each."""
    is_free = key not in _IMAGEJ_LAYOUT | _SHAPED_LAYOUT and "=" not in key
    text = f"{key}{value}"
    return is_free and np.isscalar(value) and text.isascii() and text.isprintable()
