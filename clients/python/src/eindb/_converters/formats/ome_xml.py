"""The XML that describes the images of an OME-TIFF file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from eindb._converters.tree import Member

# The group's attribute that keeps all of it.
ATTR = "ome_xml"

_SIZES = ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement")
_UNITS = tuple(f"{size}Unit" for size in _SIZES)
# What is also an attribute of each image's tensor.
KEYS = ("Name", *_SIZES, *_UNITS, "ChannelNames")


def _pixels_of(root: ElementTree.Element) -> list[tuple[ElementTree.Element, ElementTree.Element]]:
    """Each image that has values, with the element that describes them."""
    images = root.findall("{*}Image")
    return [
        (image, pixels) for image in images for pixels in image.findall("{*}Pixels/{*}TiffData/..")
    ]


def attrs_of(xml: str, index: int) -> dict[str, Any]:
    image, pixels = _pixels_of(ElementTree.fromstring(xml))[index]
    channels = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]
    attrs: dict[str, Any] = {"Name": image.get("Name"), "ChannelNames": any(channels) and channels}
    attrs |= {key: float(pixels.attrib[key]) for key in _SIZES if key in pixels.attrib}
    attrs |= {key: pixels.get(key) for key in _UNITS}
    return {key: value for key, value in attrs.items() if value}


def metadata_of(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """As tifffile takes them, to write XML of its own."""
    metadata = dict(attrs)
    if "ChannelNames" in metadata:
        metadata["Channel"] = {"Name": list(metadata.pop("ChannelNames"))}
    return metadata


def reused(xml: object, images: Mapping[str, Member]) -> bytes | None:
    """The XML that the images came with, for a file of their planes in order. None if it no longer
    describes them.
    """
    if not isinstance(xml, str):
        return None
    root = ElementTree.fromstring(xml)
    described, first_page = _pixels_of(root), 0
    now = [[index, list(x.shape), x.dtype.name] for index, x in enumerate(images.values())]
    then = [member.notes.get("tiff", {}).get("image") for member in images.values()]
    if now != then or len(described) != len(images):
        return None

    for (image, pixels), member in zip(described, images.values(), strict=True):
        image.set("Name", member.attrs.get("Name", image.get("Name", "")))
        for key in member.attrs.keys() & {*_SIZES, *_UNITS}:
            pixels.set(key, str(member.attrs[key]))
        channels = pixels.findall("{*}Channel")
        for channel, name in zip(channels, member.attrs.get("ChannelNames", ()), strict=False):
            channel.set("Name", name)
        if "BigEndian" in pixels.attrib:
            pixels.set("BigEndian", "false")

        samples = int(channels[0].get("SamplesPerPixel", 1)) if channels else 1
        pages = math.prod(int(pixels.attrib[f"Size{axis}"]) for axis in "ZCT") // samples
        place, *others = pixels.findall("{*}TiffData")
        for other in others:
            pixels.remove(other)
        place.clear()
        place.attrib = {"IFD": str(first_page), "PlaneCount": str(pages)}
        first_page += pages

    # Readers look for the elements' names without a prefix.
    namespace = root.tag[: root.tag.find("}") + 1]
    for element in root.iter():
        element.tag = element.tag.removeprefix(namespace)
    root.set("xmlns", namespace[1:-1])
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
