"""The same picture reads the same, however it was saved."""

import struct
import zlib

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from conftest import BRIEF, SHARED, skyprint
from PIL import Image
from rasterio.enums import ColorInterp

from skyprint import Embedder
from skyprint.data import windows
from skyprint.data.images import open_image, read_image
from skyprint.data.reading import Reading
from skyprint.data.synthetic import draw_scene
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError
from skyprint.retrieval.views import scene_view

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

RGB = draw_scene("suburb", np.random.default_rng(0), 64)[:48].copy()
GREY = RGB[..., [1, 1, 1]]
WIDE = RGB.astype(np.uint16)


def raster(path, pixels, tags=None, driver="GTiff", **options):
    bands = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    count, height, width = bands.shape
    with rasterio.open(path, "w", driver, width, height, count, dtype=bands.dtype, **options) as file:
        if tags:
            file.colorinterp = [ColorInterp[tag] for tag in tags.split()]
        file.write(bands)
    return path


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (RGB, {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "lzw", "bigtiff": "yes"}),
        (RGB, {"driver": "COG"}),
        (RGB, {"photometric": "minisblack"}),
        (RGB, {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}),
        (RGB[..., ::-1], {"tags": "blue green red", "photometric": "minisblack"}),
        (np.dstack([RGB, RGB[..., 0] // 2]), {"tags": "red green blue undefined", "alpha": "unspecified"}),
        (np.dstack([RGB, RGB[..., 0] // 2 + 1]), {}),  # near infrared that GDAL tagged as alpha
        (WIDE, {}),
        (WIDE * 8, {}),
        ((WIDE / 255 * 2047).round().astype(np.uint16), {}),
        ((WIDE / 255 * 2047).round().astype(np.uint16), {"nbits": 11}),
        (WIDE * 256, {}),
        (WIDE * 257, {"endianness": "big"}),
        (WIDE * 257, {"driver": "PNG"}),
        (WIDE * 8, {"driver": "PNG"}),
        (WIDE * 257, {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}),
        (np.dstack([WIDE * 8, np.full((48, 64), 255, np.uint16)]), {"tags": "red green blue alpha"}),
        (RGB.astype(np.float32), {}),
        (RGB.astype(np.float32) / 255, {}),
        (RGB.astype(np.int16) * 16, {"nodata": -9999}),
    ],
)
def test_rasters_of_any_depth_and_band_order(tmp_path, pixels, options):
    path = raster(tmp_path / "picture", pixels, **options).rename(tmp_path / "wrong suffix.JPG")
    np.testing.assert_array_equal(read_image(path), RGB)
    np.testing.assert_array_equal(read_image(path.read_bytes()), RGB)


@pytest.mark.parametrize("scale", [1 / 255, 8, 257])
def test_a_dark_picture_stays_as_dark(scale):
    dark = RGB // 9
    np.testing.assert_array_equal(read_image(dark * scale if scale < 1 else dark.astype(np.uint16) * scale), dark)


@pytest.mark.parametrize("kind", ["png", "tiff", "bmp", "webp", "jpeg2000"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "CMYK", "1"])
def test_colour_modes(tmp_path, kind, mode):
    image = Image.fromarray(RGB).convert(mode)
    if kind != "tiff" and (mode == "CMYK" or (kind in ("bmp", "jpeg2000") and mode in ("LA", "P", "1"))):
        image = image.convert("RGB")  # the format has no such mode
    image.save(tmp_path / "picture", kind, lossless=True)
    np.testing.assert_array_equal(read_image(tmp_path / "picture"), image.convert("RGB"))


def test_a_cmyk_jpeg(tmp_path):
    Image.fromarray(RGB).convert("CMYK").save(tmp_path / "a.jpg", quality=100, subsampling=0)
    np.testing.assert_allclose(read_image(tmp_path / "a.jpg"), RGB.astype(int), atol=3)


@pytest.mark.parametrize("kind", ["png", "tiff", "webp"])
@pytest.mark.parametrize(("orientation", "stored"), [(3, 3), (6, 2), (8, 4), (5, 5), (2, 0)])
def test_exif_orientation(tmp_path, kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).transpose(stored).save(tmp_path / "a", kind, exif=exif, lossless=True)
    with open_image(tmp_path / "a") as picture:
        assert (picture.width, picture.height) == (64, 48)
        np.testing.assert_array_equal(picture.read(), RGB)


def test_arrays_and_pil_images():
    for source in (WIDE * 257, RGB / 255, RGB.astype(int), np.dstack([RGB, np.full((48, 64), 255, np.uint8)])):
        np.testing.assert_array_equal(read_image(source), RGB)
    for source in (RGB[..., 1], Image.fromarray(WIDE[..., 1] * 257), Image.fromarray(RGB[..., 1].astype("f4") / 255)):
        np.testing.assert_array_equal(read_image(source), GREY)
    with pytest.raises(SkyprintError, match="height, width, bands"):
        read_image(RGB.transpose(2, 0, 1))


@pytest.mark.parametrize(
    ("pixels", "hole", "nodata"),
    [
        (RGB.astype(np.float32) / 255, np.nan, 0),
        (RGB.astype(np.float32) / 255, -3.4e38, -3.4e38),
        (WIDE * 8, 65535, 65535),
        (RGB, 255, 255),
    ],
)
def test_nodata_is_black_and_does_not_change_the_scale(tmp_path, pixels, hole, nodata):
    pixels, expected = pixels.copy(), RGB.copy()
    pixels[:20], expected[:20] = hole, 0
    np.testing.assert_array_equal(read_image(raster(tmp_path / "a.tif", pixels, nodata=nodata)), expected)


def test_what_is_transparent_is_black(tmp_path):
    rgba, expected = np.dstack([RGB, np.full((48, 64), 255, np.uint8)]), RGB.copy()
    rgba[:9, :, 3], expected[:9] = 0, 0
    Image.fromarray(rgba).save(tmp_path / "a.png")
    for source in (rgba, tmp_path / "a.png", raster(tmp_path / "a.tif", rgba)):
        np.testing.assert_array_equal(read_image(source), expected)


def test_decibels_are_stretched_and_a_range_can_be_given():
    decibels = RGB[..., 1] / 10 - 30.0
    assert np.corrcoef(read_image(decibels).ravel(), GREY.ravel())[0, 1] > 0.99
    np.testing.assert_array_equal(read_image(decibels, Reading(value_range=(-30, -4.5))), GREY)


def test_more_than_three_untagged_bands_need_the_option(tmp_path):
    path = raster(tmp_path / "six.tif", np.dstack([RGB[..., ::-1], RGB // 2]), photometric="minisblack")
    with pytest.raises(SkyprintError, match=r"six\.tif has 6 bands.*--bands"):
        read_image(path)
    with pytest.raises(SkyprintError, match="no band 7"):
        read_image(path, Reading([7, 2, 1]))
    np.testing.assert_array_equal(read_image(path, Reading([3, 2, 1])), RGB)
    np.testing.assert_array_equal(read_image(path, Reading([2])), GREY)


def test_all_windows_of_a_scene_share_one_scale(tmp_path):
    scene = np.vstack([WIDE * 8 + 1, WIDE // 2 + 1])  # alone, the dark half would pass for 8 bits
    with open_image(raster(tmp_path / "a.tif", scene)) as picture:
        np.testing.assert_array_equal(picture.read(Window(0, 48, 64, 48)), picture.read()[48:])
        assert picture.read()[48:].max() <= 16
        assert picture.read(Window(-4, 90, 10, 10)).shape == (10, 10, 3)


def test_the_model_keeps_the_rule_that_it_was_trained_with(few_scenes, tmp_path):
    def deep(pixels):
        return np.dstack([(pixels[..., ::-1] / 255 * 2047).round().astype(np.uint16)] * 2)

    for path in few_scenes.glob("*/*.jpg"):
        raster(path, deep(read_image(path)))
    skyprint("train-retrieval", few_scenes, "--out", tmp_path / "model", "--bands=3,2,1", *BRIEF)
    embedder = Embedder.load(tmp_path / "model")
    dark = RGB // 8
    vectors = embedder.embed([dark, raster(tmp_path / "dark.tif", deep(dark)), dark.astype(np.uint16) * 257])
    np.testing.assert_allclose(vectors, vectors[[0, 0, 0]], atol=1e-5)


def test_a_huge_raster_is_read_smaller_by_strips(tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "LONGEST_SIDE", 64)
    monkeypatch.setattr("skyprint.data.picture.STRIP_PIXELS", 3000)
    with open_image(raster(tmp_path / "a.tif", RGB.repeat(3, 0).repeat(3, 1))) as picture:
        np.testing.assert_array_equal(picture.read(), RGB)
        np.testing.assert_array_equal(picture.whole.to_image(np.array([[10, 20]])), [[30, 60]])


def test_sizes_past_the_limits_are_refused_from_the_header(tmp_path):
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", 200_000, 200_000, 1, dtype="uint8", sparse_ok=True).close()
    Image.fromarray(RGB).save(tmp_path / "a.png")
    png = bytearray((tmp_path / "a.png").read_bytes())
    png[16:24] = struct.pack(">II", 50_000, 50_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    for source in (tmp_path / "a.tif", bytes(png)):
        with pytest.raises(SkyprintError, match="past the limit"):
            read_image(source)


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff", "webp", "bmp", "jpeg2000"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_truncated_file_is_named(tmp_path, kind, kept):
    Image.fromarray(RGB).save(tmp_path / "cut.jpg", kind)
    whole = (tmp_path / "cut.jpg").read_bytes()
    (tmp_path / "cut.jpg").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(SkyprintError, match=r"cut\.jpg cannot be read"):
        read_image(tmp_path / "cut.jpg")


def test_a_file_that_points_elsewhere_is_not_followed(tmp_path):
    rasterio.shutil.copy(raster(tmp_path / "other.tif", RGB), tmp_path / "a.tif", driver="VRT")
    with pytest.raises(SkyprintError, match="cannot be read"):
        read_image(tmp_path / "a.tif")


def test_a_scene_that_is_not_square_keeps_its_shape():
    np.testing.assert_array_equal(scene_view(RGB, 64)[8:56], RGB)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real rasters")
def test_real_rasters_all_give_a_picture():
    for path in (SHARED / "rasters").iterdir():
        pixels = read_image(path, Reading([3, 2, 1] if "6band" in path.name else None))
        assert pixels.std() > 2 and 1 < pixels.mean() < 240, path


def test_an_untagged_collar_a_wide_bit_depth_or_an_empty_tile_does_not_spoil_the_scale(tmp_path):
    reflectance = (RGB / 255 * 4095).round()
    for dtype, fill in ((np.int16, -9999), (np.uint16, 65535), (np.float32, -3.4e38)):
        collared = reflectance.astype(dtype)
        collared[:3] = fill
        np.testing.assert_array_equal(read_image(collared)[3:], RGB[3:])
    np.testing.assert_array_equal(read_image(raster(tmp_path / "a.tif", reflectance.astype("u2"), nbits=15)), RGB)
    assert not read_image(raster(tmp_path / "empty.tif", 0 * WIDE, nodata=0)).any()


def test_the_trained_white_holds_for_all_tiles_of_its_type_and_for_no_other():
    reading = Reading(usual_whites={"uint16": 10_000})
    assert [read_image(np.array([[551, top]], np.uint16), reading)[0, 0, 0] for top in (600, 3000, 14_000)] == [14] * 3
    np.testing.assert_array_equal(read_image(RGB.astype(np.float32), reading), RGB)


def test_dark_infrared_is_no_hole_and_white_may_be_zero(tmp_path):
    infrared = RGB[..., 0] * (np.arange(48) > 20)[:, None].astype(np.uint8)
    np.testing.assert_array_equal(read_image(raster(tmp_path / "a.tif", np.dstack([RGB, infrared]))), RGB)
    np.testing.assert_array_equal(read_image(raster(tmp_path / "b.tif", ~RGB[..., 1], photometric="miniswhite")), GREY)
