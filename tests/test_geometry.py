import numpy as np
import pytest
import torch

from skyprint.aircraft import geometry, heatmaps
from skyprint.aircraft.parts import SMALLEST_SIDE, part_boxes
from skyprint.aircraft.scores import keypoint_scores
from skyprint.lightning_modules.losses import heatmap_targets

# Nose up in a 224 px view: 160 wide and 160 high.
SWEPT = np.array([[112, 32], [112, 80], [112, 192], [32, 160], [192, 160]], np.float32)


def with_tips_at(y):
    points = SWEPT.copy()
    points[3:, 1] = y
    return points


def test_body_boxes_match_the_rules_worked_by_hand():
    nose, fuselage, tail = part_boxes(SWEPT, 224)[:3].tolist()
    assert nose == [72, 27, 152, 107]  # 80 x 80, from 5 px above the point
    assert fuselage == [72, 75, 152, 155]
    assert tail == [72, 132, 152, 212]  # 60 above and 20 below


@pytest.mark.parametrize(
    ("tip_y", "top", "bottom"),
    [
        (160, 80, 160),  # 45 degrees from the tail: fuselage to tip
        (127, 80, 127),  # 59.6 degrees
        (126, 57, 149),  # 60.1 degrees: twice as high
        (80, 64, 96),  # straight: two cells
        (60, 50, 90),  # swept forward
    ],
)
def test_wing_boxes_match_the_rules_worked_by_hand(tip_y, top, bottom):
    assert part_boxes(with_tips_at(tip_y), 224)[3:].tolist() == [[32, top, 112, bottom], [112, top, 192, bottom]]


def test_headroom_scales_with_the_view():
    assert part_boxes(2 * SWEPT, 448)[0].tolist() == [144, 54, 304, 214]


@pytest.mark.parametrize(("nose", "degrees"), [((0, -1), 0), ((1, 0), 90), ((0, 1), 180), ((-1, -1), 315)])
def test_heading_is_clockwise_from_up(nose, degrees):
    points = np.zeros((5, 2))
    points[0] = nose
    assert geometry.heading(points) == pytest.approx(degrees)


@pytest.mark.parametrize("seed", range(50))
def test_any_points_give_an_upright_view_that_inverts_and_has_valid_boxes(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, rng.choice([3, 100, 2000]), (5, 2)).astype(np.float32)
    posture, base = [("nose_tail", 2), ("nose_fuselage", 1)][seed % 2]
    matrix = geometry.upright(points, 128, posture)
    seen = geometry.transform(matrix, points)
    assert seen[0, 0] == pytest.approx(seen[base, 0], abs=1e-2) and seen[0, 1] < seen[base, 1]
    assert ((seen > 0) & (seen < 128)).all()
    np.testing.assert_allclose(geometry.transform_back(matrix, seen), points, atol=1e-2)
    np.testing.assert_allclose(geometry.mirror_points(geometry.mirror_points(seen, 128), 128), seen, atol=1e-4)
    boxes = part_boxes(seen, 128)
    assert (boxes[:, 2:] - boxes[:, :2] >= SMALLEST_SIDE - 1e-3).all()


def test_points_that_coincide_still_give_a_view():
    assert np.isfinite(geometry.upright(np.ones((5, 2)), 128)).all()


@pytest.mark.parametrize("size", [40, 128, 500])
def test_a_warp_moves_pixels_as_it_moves_points(size):
    image = np.zeros((200, 300, 3), np.uint8)
    image[90:110, 160:180] = 255
    matrix = geometry.upright(np.array([[200, 50], [170, 100], [140, 140], [130, 80], [210, 130.0]]), size)
    bright = geometry.warp(image, matrix, size)[..., 0].astype(float)
    rows, columns = np.indices(bright.shape) + 0.5
    centre = np.array([(columns * bright).sum(), (rows * bright).sum()]) / bright.sum()
    np.testing.assert_allclose(centre, geometry.transform(matrix, np.array([170.0, 100])), atol=0.1)


def test_a_chip_that_is_not_square_keeps_its_shape():
    corners = geometry.transform(geometry.letterbox(np.zeros((50, 200, 3)), 100), np.array([[0, 0], [200, 50.0]]))
    assert corners.tolist() == [[0, 37.5], [100, 62.5]]


@pytest.mark.parametrize("side", [15, 32])
def test_heatmaps_decode_between_cells(side):
    points = torch.rand(20, 5, 2, generator=torch.Generator().manual_seed(0)) * side * 4
    points[0, :2] = torch.tensor([[0, 0], [side * 4, side * 4]])
    as_logits = heatmap_targets(points, side, 2).clamp(min=1e-30).log()
    assert (decode(as_logits) - points).abs().max() < 0.01
    inner = points.clamp(4, side * 4 - 4)
    assert (decode(heatmap_targets(inner, side, 2)) - inner).abs().max() < 0.3


def test_a_missing_point_has_an_empty_heatmap_and_a_flat_one_decodes():
    empty = heatmap_targets(torch.full((1, 5, 2), torch.nan), 8, 2)
    assert (empty == 0).all() and decode(empty).isfinite().all()


def test_keypoint_scores_count_only_labelled_points():
    true, found = np.stack([SWEPT, SWEPT]), np.stack([SWEPT, SWEPT])
    true[0, 1] = np.nan
    found[0, 3] += (7.9, 0)  # 5% of 160 is 8
    found[1, 0] += (160, 0)  # turns the heading by 45 degrees
    assert keypoint_scores(found, true) == pytest.approx(
        {"pck": 800 / 9, "heading_error": 22.5, "heading_within_10": 50}
    )


def decode(maps):
    return torch.from_numpy(heatmaps.decode(maps.numpy()))
