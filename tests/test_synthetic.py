import numpy as np
import pytest
from conftest import read_data
from PIL import Image

from skyprint.data.synthetic import (
    AIRFRAMES,
    SCENES,
    chips,
    draw_chip,
    draw_scene,
    write_aircraft,
    write_scenes,
)
from skyprint.data.synthetic.canvas import Canvas


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def centroid(weights):
    rows, columns = np.indices(weights.shape) + 0.5
    return np.array([np.average(columns, weights=weights), np.average(rows, weights=weights)])


@pytest.mark.parametrize("write", [write_aircraft, write_scenes])
def test_a_seed_repeats_and_another_shares_nothing(write, tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        write(tmp_path / name, 2, size=48, seed=seed)
    first, again, other = (contents(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert len(set(first.values())) == len(first) >= 16
    assert not first.keys() & other.keys()
    assert not set(first.values()) & set(other.values())


@pytest.mark.parametrize(("write", "names"), [(write_aircraft, AIRFRAMES), (write_scenes, SCENES)])
def test_the_first_classes_are_written_as_folders(write, names, tmp_path):
    write(tmp_path, 2, 3, size=50)
    images = list(tmp_path.glob("*/*.jpg"))
    assert sorted(path.parent.name for path in images) == sorted(list(names)[:3] * 2)
    with Image.open(images[0]) as image:
        assert (image.size, image.mode) == ((50, 50), "RGB")


@pytest.mark.parametrize("count", [0, 9])
def test_an_impossible_number_of_classes_is_refused(count, tmp_path):
    with pytest.raises(ValueError, match="1 to 8"):
        write_scenes(tmp_path, 1, classes=count)


def test_labelme_files_hold_the_drawn_points(tmp_path):
    write_aircraft(tmp_path, 1, types=1, size=64, seed=5)
    (image,) = tmp_path.glob("*/*.jpg")
    _, points = draw_chip(AIRFRAMES[image.parent.name], np.random.default_rng([5, 0, 0]), 64)
    np.testing.assert_allclose(
        next(s.points for s in read_data(tmp_path)["train"] if s.path == image), points, atol=0.06
    )


@pytest.mark.parametrize("name", AIRFRAMES)
def test_points_are_in_the_frame_with_wings_on_their_own_sides(name):
    rng = np.random.default_rng(0)
    for _ in range(8):
        chip, points = draw_chip(AIRFRAMES[name], rng, 48)
        assert (chip.shape, chip.dtype) == ((48, 48, 3), np.uint8)
        assert (points.shape, points.dtype) == ((5, 2), np.float32)
        assert ((points > 0) & (points < 48)).all()
        nose, fuselage, tail, left, right = points
        x, y = nose - tail
        starboard = np.array([-y, x])  # nose up, (0, -1), puts it on the image's right, (1, 0)
        assert (left - fuselage) @ starboard < 0 < (right - fuselage) @ starboard


@pytest.mark.parametrize("name", AIRFRAMES)
def test_points_lie_on_the_edge_of_the_drawn_aircraft(name, monkeypatch):
    # On black ground and with no camera, whatever is bright is aircraft.
    monkeypatch.setattr(chips, "apron", lambda rng, size, level: np.zeros((size, size, 3), np.float32))
    monkeypatch.setattr(chips, "photograph", lambda image, rng: image)
    chip, points = draw_chip(AIRFRAMES[name], np.random.default_rng(len(name)), 256)

    def painted(point):
        column, row = point.astype(int)
        return chip[row, column].max() > 20

    nose, fuselage, tail, left, right = points
    assert painted(fuselage)
    for end, opposite in ((nose, tail), (tail, nose), (left, right), (right, left)):
        outward = (end - opposite) / np.linalg.norm(end - opposite)
        assert painted(end - outward)
        assert not painted(end + 1.5 * outward)


def test_shapes_land_where_their_coordinates_say():
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(40):
        canvas = Canvas(np.zeros((32, 32, 3)), rng.uniform(0, 7), 8, rng.uniform(14, 18, 2))
        canvas.polygon([(-1, -0.5), (1, -0.5), (1, 0.5), (-1, 0.5)], (255, 255, 255))
        errors.append(centroid(canvas.image()[..., 0]) - canvas.to_pixels((0, 0)))
    assert np.abs(errors).max() < 0.25
    assert np.abs(np.mean(errors, axis=0)).max() < 0.05


@pytest.mark.parametrize("size", [48, 101, 256])
@pytest.mark.parametrize("name", SCENES)
def test_scenes_are_textured_at_any_size(name, size):
    scene = draw_scene(name, np.random.default_rng(0), size)
    assert (scene.shape, scene.dtype) == ((size, size, 3), np.uint8)
    assert scene.mean(axis=2).std() > 4  # above the sensor's noise


def test_the_first_three_scenes_differ_in_colour():
    rng = np.random.default_rng(0)
    for name, channel in zip(SCENES, (1, 2, 0), strict=False):
        assert {draw_scene(name, rng, 48).mean(axis=(0, 1)).argmax() for _ in range(5)} == {channel}
