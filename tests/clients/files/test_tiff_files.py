"""TIFF stacks in and out, as tifffile sees them."""

import os

import numpy as np
import pytest
from eindb import errors
from numpy.testing import assert_array_equal, assert_equal
from PIL import Image

pytestmark = pytest.mark.full
tifffile, _ = map(pytest.importorskip, ["tifffile", "zarr"])

STACK = np.random.default_rng(0).integers(0, 4000, (3, 4, 2, 40, 33), np.uint16)
PHOTO = STACK[0, :3, 0].transpose(1, 2, 0).astype(np.uint8)


def series_of(path):
    with tifffile.TiffFile(path) as file:
        return [
            (each.axes, each.dtype.name, each.keyframe.photometric, each.asarray())
            for each in file.series
        ]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (STACK, {}),
        (STACK, {"compression": "zlib", "predictor": True, "rowsperstrip": 7}),
        (STACK, {"tile": (16, 16), "bigtiff": True}),
        (STACK.astype("f4"), {"byteorder": ">", "metadata": {"axes": "TZCYX"}}),
        (STACK[0, :, 0], {"metadata": None}),
        (STACK[:1, :1] > 2000, {"photometric": "miniswhite"}),
        (PHOTO, {"photometric": "rgb"}),
        (PHOTO.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_stacks(client, round_trip, tmp_path, values, options):
    tifffile.imwrite(tmp_path / "Scan.TIF", values, **{"photometric": "minisblack"} | options)
    exported = round_trip(tmp_path / "Scan.TIF", "out.tiff")
    assert_array_equal(client["in/Scan"].numpy(), values, strict=True)
    assert_equal(series_of(exported), series_of(tmp_path / "Scan.TIF"))


def test_tags_and_metadata(client, round_trip, tmp_path):
    scale, colours = (33550, "d", 3, (30.0, 30.0, 0.0)), np.uint16([range(256)] * 3)
    tifffile.imwrite(
        tmp_path / "map.tif",
        PHOTO[..., 0],
        colormap=colours,
        resolution=(2.5, 4),
        resolutionunit="centimeter",
        software="scope",
        datetime="2020:01:02 03:04:05",
        extratags=[scale, (315, "s", 0, "me")],
        metadata={"gain": 2.5, "filters": ["a", "b"]},
    )
    with tifffile.TiffFile(round_trip(tmp_path / "map.tif", "out.tif")) as result:
        page = result.pages[0]
        assert (page.resolution, page.resolutionunit, page.software) == ((2.5, 4), 3, "scope")
        assert (page.tags[33550].value, page.tags["Artist"].value) == (scale[3], "me")
        assert page.tags["DateTime"].value == "2020:01:02 03:04:05"
        assert_array_equal(page.colormap, colours)
        assert result.shaped_metadata[0]["filters"] == ["a", "b"]
    assert client["in/map"].attrs["gain"] == 2.5


def test_pages_that_another_library_wrote(client, round_trip, tmp_path):
    first, *rest = map(Image.fromarray, STACK[0, :, 0])
    first.save(tmp_path / "in.tif", save_all=True, append_images=rest, description="run 4")
    with Image.open(round_trip(tmp_path / "in.tif", "out.tif")) as result:
        result.seek(3)
        assert_array_equal(result, STACK[0, 3, 0])
    assert_array_equal(client["in/in"], STACK[0, :, 0])
    assert client["in/in"].attrs["ImageDescription"] == "run 4"


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej(client, round_trip, tmp_path, truncate):
    luts = [np.uint8([range(256)] * 3)] * 2
    metadata = {"axes": "TZCYX", "spacing": 0.5, "unit": "um", "Info": "é\nb", "LUTs": luts}
    path = tmp_path / "cells.tif"
    options = {"resolution": (4, 4), "metadata": metadata, "truncate": truncate}
    tifffile.imwrite(path, STACK, imagej=True, **options)
    exported = round_trip(path, "out.tif")
    assert_equal(series_of(exported), series_of(path))
    with tifffile.TiffFile(path) as before, tifffile.TiffFile(exported) as after:
        assert_equal(after.imagej_metadata, before.imagej_metadata)
        assert after.pages[0].resolution == (4, 4)
    assert client["in/cells"].dims == ("t", "z", "c", "y", "x")
    assert client["in/cells"].attrs["spacing"] == 0.5


def write_ome(path):
    channels = {"Name": ["DAPI", "GFP"], "EmissionWavelength": [461, 509]}
    metadata = {"axes": "TZCYX", "Name": "well", "PhysicalSizeX": 0.25, "Channel": channels}
    with tifffile.TiffWriter(path, ome=True, byteorder=">") as writer:
        writer.write(STACK, metadata=metadata | {"Description": "größe"}, compression="zlib")
        writer.write(PHOTO, photometric="rgb", metadata={"Name": "label"})
    return path


def test_ome(client, round_trip, tmp_path):
    path = write_ome(tmp_path / "plate.ome.tif")
    exported = round_trip(path, "out.ome.tif")
    assert_equal(series_of(exported), series_of(path))
    with tifffile.TiffFile(path) as before, tifffile.TiffFile(exported) as after:
        assert tifffile.xml2dict(after.ome_metadata) == tifffile.xml2dict(before.ome_metadata)
    attrs = client["in/well"].attrs
    assert (attrs["PhysicalSizeX"], attrs["ChannelNames"]) == (0.25, ["DAPI", "GFP"])


def test_ome_that_no_longer_describes_the_images_is_written_anew(client, tmp_path):
    client.import_file(write_ome(tmp_path / "plate.ome.tif"))
    client["well"] = client["well"][:2, :3]
    with pytest.warns(errors.ConversionWarning, match="'ome_xml' of '/' is left out"):
        client.export_file(tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as result:
        assert_array_equal(result.series[0].asarray(), STACK[:2, :3])
        assert 'PhysicalSizeX="0.25"' in result.ome_metadata and "GFP" in result.ome_metadata


def test_a_pyramid_is_stored_at_its_full_size(client, reported, tmp_path):
    with tifffile.TiffWriter(tmp_path / "slide.ome.tif") as writer:
        writer.write(PHOTO, subifds=1, tile=(16, 16))
        writer.write(PHOTO[::2, ::2], subfiletype=1, tile=(16, 16))
    (line,) = reported(tmp_path / "slide.ome.tif")
    assert "pyramid" in line
    assert_array_equal(client["in/slide"], PHOTO)


def test_any_tensor_of_numbers_keeps_its_axes_and_attrs(client, tmp_path):
    client.put("p/air", STACK[0, :, 0] / 7).annotate({"unit": "K"}, dims=["time", "lat", "lon"])
    client["p/lat"] = np.arange(40)
    with pytest.raises(errors.BadRequestError, match="'lat' cannot be exported"):
        client.export_file(tmp_path / "air.tif", prefix="p/")
    client.export_file(tmp_path / "air.tif", prefix="p/air")
    client.import_file(tmp_path / "air.tif")
    assert (client["air"].dims, client["air"].attrs["unit"]) == (("time", "lat", "lon"), "K")
    assert_array_equal(client["air"], STACK[0, :, 0] / 7)


@pytest.mark.parametrize(
    "options", [{}, {"imagej": True}, {"ome": True}, {"compression": "zlib", "metadata": None}]
)
@pytest.mark.parametrize("share", [0.0001, 0.5, 0.99])
def test_a_stack_that_is_cut_short_writes_nothing(refused, tmp_path, options, share):
    path = tmp_path / "in.tif"
    tifffile.imwrite(path, STACK, photometric="minisblack", **options)
    os.truncate(path, int(path.stat().st_size * share))
    refused(path, "cannot be read as TIFF")


def test_the_description_and_the_kind_of_alpha_come_back(client, round_trip, tmp_path):
    options = {"photometric": "rgb", "extrasamples": ["assocalpha"], "metadata": None}
    pixels = np.arange(120, dtype="u1").reshape(5, 6, 4)
    tifffile.imwrite(tmp_path / "a.tif", pixels, description="5 µm".encode(), **options)
    with tifffile.TiffFile(round_trip(tmp_path / "a.tif", "b.tif")) as file:
        assert (file.pages[0].description, file.pages[0].extrasamples) == ("5 µm", (1,))
        assert_array_equal(file.asarray(), pixels)
    client.import_file(tmp_path / "b.tif")
    assert client["b"].attrs["ImageDescription"] == "5 µm"
