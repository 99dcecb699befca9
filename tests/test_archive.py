"""Whole scenes as tiles, their places on Earth, filters, and an index over time."""

import json
import os
import shutil
import unicodedata

import numpy as np
import pytest
import rasterio
from conftest import read_csv, skyprint, write_mosaic
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

from skyprint import Embedder, Index, SkyprintError
from skyprint.networks.scene_net import SceneSpec
from skyprint.retrieval import searching
from skyprint.retrieval.geojson import write_geojson
from skyprint.retrieval.tiles import Tiling
from skyprint.training import pretrained

KINDS = [["forest", "water", "forest"], [None, "suburb", "water"]]
DEGREES_A_TILE = 640 / 111_320 / 0.9996  # of longitude, on the equator at a UTM zone's middle


@pytest.fixture
def scene(tmp_path):
    return write_mosaic(tmp_path / "archive" / "coast.tif", KINDS)


@pytest.fixture
def index(retrieval_model, tmp_path):
    return Index.create(tmp_path / "index", Embedder.load(retrieval_model))


def everything(index, **filters):
    return index.nearest(np.ones(64, np.float32), 10_000, **filters)


@pytest.mark.parametrize(("size", "tile", "overlap", "count"), [(40, 64, 0, 1), (64, 64, 32, 1), (200, 64, 0.25, 16)])
def test_tiles_cover_an_image_at_one_size(size, tile, overlap, count):
    windows, covered = Tiling.asked(tile, overlap).windows(size, size), np.zeros((size, size), bool)
    for left, top, width, height in windows:
        assert covered[top : top + height, left : left + width].shape == (min(size, tile),) * 2
        covered[top : top + height, left : left + width] = True
    assert covered.all() and len(windows) == count


def test_a_window_finds_its_tile_and_its_place(retrieval_model, scene, few_scenes, tmp_path):
    skyprint("index", retrieval_model, scene, few_scenes, "--tile", 64, "--out", tmp_path / "index")
    for name in ("hits.csv", "hits.geojson"):
        skyprint("search", tmp_path / "index", scene, "--window", "64,0,64,64", "-k", 99, "--out", tmp_path / name)
    rows = read_csv(tmp_path / "hits.csv")
    assert len(rows) == 5 + 21  # the nodata tile is skipped
    assert [rows[0][name] for name in ("file", "x", "y", "width", "height")] == [str(scene), "64", "0", "64", "64"]
    assert (float(rows[0]["lon"]), float(rows[0]["lat"])) == pytest.approx((15 + DEGREES_A_TILE, 0), abs=1e-6)
    assert all((row["lon"] == row["lat"] == "") == row["file"].endswith(".jpg") for row in rows)

    features = json.loads((tmp_path / "hits.geojson").read_text())["features"]
    (ring,) = np.array(features[0]["geometry"]["coordinates"])
    assert (ring[0] == ring[-1]).all() and np.linalg.det(np.diff(ring[:3], axis=0)) > 0  # closed, anticlockwise
    assert [ring[:, 0].min(), ring[:, 0].max()] == pytest.approx(15 + np.array([0.5, 1.5]) * DEGREES_A_TILE, abs=1e-6)
    assert features[0]["properties"]["rank"] == 1 and sum(own["geometry"] is None for own in features) == 21


@pytest.mark.parametrize("way", ["control points", "world file and prj", "aux.xml"])
def test_other_ways_to_georeference_give_the_same_places(way, index, scene, tmp_path):
    with rasterio.open(scene) as source:
        pixels, crs, transform = source.read(), source.crs, source.transform
    copy = tmp_path / {"control points": "copy.tif", "aux.xml": "copy.png"}.get(way, "copy.jpg")
    options = {"transform": transform}
    if way == "control points":
        options = {
            "gcps": [
                GroundControlPoint(r, c, *rasterio.transform.xy(transform, r, c, offset="ul"))
                for r in (0, 128)
                for c in (0, 192)
            ]
        }
    if way == "world file and prj":
        Image.fromarray(np.moveaxis(pixels, 0, 2)).save(copy, quality=100, subsampling=0)
        copy.with_suffix(".jgw").write_text(
            "\r\n".join(map(str, (10, 0, 0, -10, *rasterio.transform.xy(transform, 0, 0))))
        )
        copy.with_suffix(".prj").write_text(crs.to_wkt(version="WKT1_ESRI"), encoding="utf-8-sig")
    else:
        with rasterio.open(copy, "w", None, 192, 128, 3, crs, dtype="uint8", **options) as file:
            file.write(pixels)
    index.add([scene, copy], tile=64)
    ours, theirs = (
        sorted((*hit.window, hit.lon, hit.lat) for hit in everything(index, folder=f)) for f in (scene, copy)
    )
    np.testing.assert_allclose(theirs, ours, atol=1e-6)


def test_a_raw_scene_is_placed_by_its_rpcs(index, tmp_path):
    one, lon, lat, height = np.eye(20)[:4]
    offsets = {"height_off": 900, "lat_off": 40, "long_off": 20, "line_off": 31.5, "samp_off": 31.5}
    scales = {"height_scale": 500, "lat_scale": 0.1, "long_scale": 0.1, "line_scale": 32, "samp_scale": 32}
    terms = {"line_num_coeff": -lat, "samp_num_coeff": lon + height / 9, "line_den_coeff": one, "samp_den_coeff": one}
    rpcs = RPC(**offsets, **scales, **{name: own.tolist() for name, own in terms.items()})
    with rasterio.open(tmp_path / "raw.tif", "w", "GTiff", 64, 64, 1, dtype="uint8", rpcs=rpcs) as file:
        file.write(np.ones((1, 64, 64), np.uint8))
    index.add(tmp_path / "raw.tif")
    (hit,) = everything(index)
    assert (hit.lon, hit.lat, *hit.corners[:2]) == pytest.approx((20, 40, 19.9, 40.1), abs=1e-3)


def test_a_scene_on_the_antimeridian(index, tmp_path):
    across = rasterio.Affine(0.01, 0, 179.1, 0, -0.01, 10)
    index.add(write_mosaic(tmp_path / "fiji.tif", [["forest"] * 3], "EPSG:4326", across), tile=64)
    hits = sorted(everything(index), key=lambda hit: hit.x)
    assert [hit.lon for hit in hits] == pytest.approx([179.42, -179.94, -179.3])
    assert np.ptp(hits[1].corners[::2]) == pytest.approx(0.64)
    assert {hit.x for hit in everything(index, bbox=(179, 0, -179.5, 20))} == {0, 64}


def test_filters(index, scene, few_scenes, tmp_path):
    odd = shutil.copytree(few_scenes / "water", few_scenes / "o'hare_%")
    shutil.copytree(few_scenes / "water", few_scenes / "o'hare_%2")
    index.add([scene, few_scenes], tile=64)
    query = min(few_scenes.glob("forest/*"))
    for rerank in (True, False):
        for filters in ({"folder": odd}, {"label": "O'Hare_%"}, {"folder": few_scenes, "label": "o'hare_%"}):
            (hits,) = index.search(query, 99, rerank, **filters)
            assert {hit.file for hit in hits} == set(map(str, odd.iterdir()))
        assert index.search(query, 5, rerank, label="x' OR '1'='1") == [[]]
    skyprint("search", tmp_path / "index", query, "--bbox", "-20,-0.001,15.008,1", "--out", tmp_path / "hits.csv")
    assert {(row["x"], row["y"]) for row in read_csv(tmp_path / "hits.csv")} == {("0", "0"), ("64", "0")}


@pytest.mark.parametrize("way", ["reranked", "by vector", "large"])
def test_overlapping_tiles_do_not_flood_the_hits(way, index, scene, few_scenes, monkeypatch):
    if way == "large":
        for name, value in {"RERANKED_WHOLE": 50, "NEAR_MEAN": 8, "NEAR_EACH_VIEW": 2}.items():
            monkeypatch.setattr(searching, name, value)
    index.add([scene, few_scenes], tile=64, overlap=56)
    (few,), (whole,) = (index.search(scene, k, way != "by vector", window=(64, 64, 64, 64)) for k in (12, 1000))
    windows = [hit.window for hit in few if hit.file == str(scene)]
    assert len(few) == 12 and few[0].window == (64, 64, 64, 64)
    assert all(a.overlap(b) <= 0.2 for a in windows for b in windows if a != b)
    assert len({hit.id for hit in whole}) == len(index) > 150


def test_a_changed_scene_or_tiling_replaces_the_old_tiles(index, scene):
    assert [index.add(scene, tile=64), index.add(scene), index.add(scene, tile=64)] == [5, 0, 0]
    write_mosaic(scene, [["water", None], [None, "forest"]])
    write_mosaic(scene.with_stem("new"), [["water", "water"]])
    assert (index.add(scene.parent), len(index)) == (4, 4)  # both are cut as the index's other scenes are
    assert (index.add(scene, tile=0), len(index)) == (1, 3)
    write_mosaic(scene, [[None, None]])
    assert (index.add(scene, tile=64), len(index)) == (0, 2)


def test_other_bands_embed_only_rasters_again(index, scene, few_scenes, tmp_path):
    index.add([scene, few_scenes])
    before = index.read(everything(index, folder=scene)[0].id)
    assert Index.open(tmp_path / "index", bands=[3, 2, 1]).add([scene, few_scenes]) == 1
    assert index.add([scene, few_scenes]) == 0
    np.testing.assert_array_equal(index.read(everything(index, folder=scene)[0].id), np.asarray(before)[..., ::-1])
    tile = everything(index, folder=scene)[0]
    assert index.search(index.read(tile.id), 1, rerank=False)[0][0].distance == pytest.approx(0, abs=1e-3)


def test_nothing_is_removed_unless_asked(retrieval_model, index, few_scenes, tmp_path, refusal):
    index.add(few_scenes)
    away = few_scenes.rename(tmp_path / "unmounted")
    (few_scenes / "water").mkdir(parents=True)
    (few_scenes / "water" / ".not_mounted").touch()
    assert "is empty" in refusal("remove", tmp_path / "index", "")
    assert "holds no images" in refusal("index", retrieval_model, few_scenes, "--out", tmp_path / "index")
    assert (index.remove(missing=True), len(index)) == (0, 21)
    shutil.rmtree(few_scenes)
    away.rename(few_scenes)
    min(few_scenes.glob("water/*")).unlink()
    assert (index.add(few_scenes), len(index), index.remove(few_scenes / "forest", missing=True)) == (0, 21, 0)
    skyprint("remove", tmp_path / "index", "--missing")
    skyprint("remove", tmp_path / "index", few_scenes / "forest", min(few_scenes.glob("water/*")))
    assert len(everything(index)) == 12 and len(list(few_scenes.glob("*/*"))) == 20
    assert "holds nothing under" in refusal("remove", tmp_path / "index", few_scenes / "desert", few_scenes / "wat")
    skyprint("index", tmp_path / "index", few_scenes, "--out", tmp_path / "index")
    assert len(everything(index)) == 20


def test_wrong_options_are_refused(retrieval_model, index, few_scenes, tmp_path, refusal):
    for options in (["--tile=4"], ["--overlap=8"], ["--tile=64", "--overlap=64"], ["--tile=64", "--overlap=-1"]):
        assert "tile" in refusal("index", retrieval_model, few_scenes, "--out", tmp_path / "other", *options)
    assert "does not exist" in refusal("index", retrieval_model, tmp_path / "typo", "--out", tmp_path / "other")
    assert not (tmp_path / "other").exists()
    index.add(few_scenes)
    search = "search", tmp_path / "index", min(few_scenes.glob("*/*"))
    assert "give a .csv or .geojson" in refusal(*search, "--out", tmp_path / "hits.gpkg")
    assert "the window at 64,0 lies outside" in refusal(*search, "--window=64,0,5,5")
    assert "width and height" in refusal(*search, "--window=1,2,3")
    assert "in degrees" in refusal(*search, "--bbox=500000,0,510000,1000")
    assert "No hit has a georeference" in refusal(*search, "--out", tmp_path / "hits.geojson")
    with pytest.raises(SkyprintError, match="no place for an index"):
        Index.open("gs://bucket/index")


def test_two_commands_search_a_folder_without_training(retrieval_model, scene, scenes, tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(pretrained, "SPEC", SceneSpec("test_resnet", 64, max_stride=8, stages=1))
    skyprint("index", "pretrained", scene, "--tile=64", "--weights=random", "--out", tmp_path / "index")
    skyprint("index", "pretrained", scenes / "train", "--out", tmp_path / "index")  # with the same model: no download
    skyprint("search", tmp_path / "index", scenes / "test" / "water", "-k", 5, "--out", tmp_path / "hits.csv")
    assert sum("water" in row["file"] or "coast" in row["file"] for row in read_csv(tmp_path / "hits.csv")) > 15
    assert "--weights=FILE" in refusal("index", "pretrained", scene, "--weights", scene, "--out", tmp_path / "new")
    skyprint("index", retrieval_model, scene, "--out", tmp_path / "trained")
    assert "has a trained model" in refusal("index", "pretrained", scene, "--out", tmp_path / "trained")


def test_new_rasters_and_queries_are_read_as_the_indexed_ones_were(retrieval_model, index, scene, tmp_path):
    with (
        rasterio.open(scene) as source,
        rasterio.open(tmp_path / "a.gtiff", "w", **source.profile | {"count": 5}) as five,
    ):
        five.write(source.read()[[0, 2, 1, 0, 1]])
    skyprint("index", retrieval_model, tmp_path / "a.gtiff", "--bands=4,3,2", "--out", tmp_path / "index")
    assert index.add([shutil.copy(tmp_path / "a.gtiff", tmp_path / "b.tif"), scene]) == 2
    assert index.add([shutil.copy(scene, tmp_path / f"rgb{number}.tif") for number in range(2)]) == 2  # now the most
    for query in (tmp_path / "b.tif", scene):
        assert [hit.distance for hit in index.search(query, rerank=False)[0]] == pytest.approx([0] * 5, abs=1e-3)


def test_tiling_leaves_small_images_as_they_are(index, scene, few_scenes):
    assert [index.add([scene, few_scenes], tile) for tile in (None, 64, 256)] == [22, 5, 1]


def test_a_corrected_world_file_moves_the_hits(index, few_scenes):
    image = min(few_scenes.glob("*/*"))
    image.with_suffix(".prj").write_text(rasterio.CRS.from_epsg(4326).to_wkt())
    for west in (None, 10, 120):
        if west:
            image.with_suffix(".jgw").write_text(f"0.01\n0\n0\n-0.01\n{west + 0.005}\n50\n")
        assert index.add(image) == 1 and everything(index)[0].lon == (west and pytest.approx(west + 0.32))


def test_images_of_the_whole_globe(index, tmp_path):
    disc = "+proj=geos +h=35785831 +lon_0=0 +datum=WGS84", rasterio.Affine(40_000, 0, -6.4e6, 0, -40_000, 6.4e6)
    index.add(write_mosaic(tmp_path / "disc.tif", [["water"] * 5] * 5, *disc), tile=64)
    places = {(hit.x, hit.y): hit.lon for hit in everything(index)}
    assert len(places) == 25 and places[0, 0] is None and places[128, 128] == pytest.approx(0)
    plate = rasterio.Affine(360 / 128, 0, -180, 0, -180 / 64, 90)
    index.add(world := write_mosaic(tmp_path / "world.tif", [["water"] * 2], "EPSG:4326", plate), tile=0)
    assert everything(index, folder=world)[0].corners == [-180, 90, -180, -90, 180, -90, 180, 90]


def test_a_tile_around_a_pole_has_an_area(index, tmp_path):
    around = rasterio.Affine(1000, 0, -20_000, 0, -1000, 32_000)
    index.add(write_mosaic(tmp_path / "pole.tif", [["water"]], "EPSG:3031", around))
    write_geojson(tmp_path / "pole.geojson", [(everything(index)[0], {})])
    (ring,) = np.array(json.loads((tmp_path / "pole.geojson").read_text())["features"][0]["geometry"]["coordinates"])
    assert ring.min(axis=0).tolist() == [-180, -90] and ring.max(axis=0) == pytest.approx([180, -89.5], abs=0.01)
    assert (ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1]) / 2 == pytest.approx(360 * 0.43, rel=0.1)


def test_side_files_count_in_capitals_and_beside_a_links_target(index, few_scenes, tmp_path):
    image = shutil.copy(min(few_scenes.glob("*/*")), tmp_path / "UP.JPG")
    image.with_suffix(".PRJ").write_text(rasterio.CRS.from_epsg(4326).to_wkt())
    image.with_suffix(".JGW").write_text("0.01\n0\n0\n-0.01\n10.005\n50\n")
    (link := few_scenes / "link.jpg").symlink_to(image)
    assert index.add([image, link]) == 2 and [hit.lon for hit in everything(index)] == pytest.approx([10.32] * 2)


def test_nothing_is_embedded_again_for_statistics_or_an_overlap_left_out(index, scene):
    count = index.add(scene, tile=64, overlap=32)
    with rasterio.open(scene) as source:
        source.stats()
    assert scene.with_suffix(".tif.aux.xml").exists()
    assert (index.add(scene), index.add(scene, tile=64), len(index)) == (0, 0, count)
    assert index.add(scene, tile=64, overlap=0) == 5 < count


def test_links_to_a_folder_index_it_once(index, few_scenes, tmp_path, monkeypatch):
    (few_scenes / "latest").symlink_to("water")
    (door := tmp_path / "door").symlink_to(few_scenes)
    assert index.add(door) == 21 and {hit.label for hit in everything(index)} == {"desert", "forest", "water"}
    shutil.copy(min(few_scenes.glob("water/*")), few_scenes / "water" / "new.jpg")
    assert index.add(few_scenes) == 1
    monkeypatch.chdir(door)
    monkeypatch.setenv("PWD", str(door))
    assert (index.add("."), len(everything(index, folder="water")), index.remove(".")) == (0, 8, 22)


def test_a_file_out_of_reach_is_named_and_kept(index, few_scenes, monkeypatch):
    index.add(few_scenes)

    def refusing(look):
        def refuse(path, **options):
            if f"water{os.sep}" in str(path):
                raise PermissionError(13, "Permission denied")
            return look(path, **options)

        return refuse

    for name in ("stat", "lstat"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    errors = []
    assert (index.add(few_scenes, on_error=errors.append), index.remove(missing=True), len(index)) == (0, 0, 21)
    assert len(errors) == 7 and all("water" in str(error) for error in errors)


def test_a_label_matches_however_its_accents_are_stored(index, few_scenes):
    index.add((few_scenes / "forest").rename(few_scenes / unicodedata.normalize("NFD", "forêt")))
    assert len(everything(index, label=unicodedata.normalize("NFC", "Forêt"))) == 7


def test_an_index_that_was_made_anew_gives_no_stale_hits(index, few_scenes, tmp_path):
    query = min(few_scenes.glob("*/*"))
    assert index.add(few_scenes / "water") == len(index.search(query)[0])
    shutil.rmtree(tmp_path / "index")
    Index.create(tmp_path / "index", index.embedder).add(few_scenes / "forest")
    with pytest.raises(SkyprintError, match="made anew"):
        index.search(query)
