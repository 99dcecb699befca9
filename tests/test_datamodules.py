import sys
from collections import Counter

import numpy as np
import pytest
import torch

from skyprint.data.samples import Sample
from skyprint.data.splits import split
from skyprint.data.survey import survey
from skyprint.datamodules import AircraftDataModule, KeypointDataModule
from skyprint.datamodules.adaptation import Adaptation
from skyprint.datamodules.augment import ChipAugmentation, SceneAugmentation
from skyprint.datamodules.sampling import TrainingDraws, evaluation_draws
from skyprint.errors import SkyprintError

POINTS = np.array([[32, 12], [32, 28], [32, 52], [14, 36], [48, 40]], np.float32)
BLANK = np.zeros((64, 64, 3), np.uint8)


def test_a_mirror_swaps_the_wings():
    _, points = ChipAugmentation(mirror=1)(BLANK, POINTS, np.random.default_rng(0))
    np.testing.assert_allclose(points[3:], [[16, 40], [50, 36]], atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_points_move_with_their_pixels_and_wings_stay_on_their_sides(seed):
    image = BLANK.copy()
    image[10:14, 30:34] = 255  # around the nose
    augment = ChipAugmentation(rotate=180, scale=(0.8, 1.2), shift=0.05)
    moved, points = augment(image, POINTS, np.random.default_rng(seed))
    rows, columns = np.nonzero(moved[..., 0] > 127)
    np.testing.assert_allclose([columns.mean() + 0.5, rows.mean() + 0.5], points[0], atol=0.45)
    (ahead_x, ahead_y), (left_x, left_y) = points[0] - points[2], points[3] - points[2]
    assert ahead_x * left_y - ahead_y * left_x < 0


def test_points_that_leave_the_frame_are_masked_and_the_rest_keep_their_places():
    points = POINTS.copy()
    points[4] = np.nan
    _, moved = ChipAugmentation(mirror=0, scale=(1.7, 1.7))(BLANK, points, np.random.default_rng(0))
    assert np.isnan(moved).all(axis=1).tolist() == [True, False, True, False, True]
    np.testing.assert_allclose(moved[1], [32, 25.2], atol=1e-3)


def test_the_papers_scene_augmentation_has_sixteen_variants():
    image = np.random.default_rng(0).integers(0, 255, (16, 16, 3), np.uint8)
    augment = SceneAugmentation(diagonals=True)
    assert len({augment(image, np.random.default_rng(seed)).tobytes() for seed in range(300)}) == 16


def epochs(root, count=2, **options):
    augment = ChipAugmentation(rotate=180, colour=0.3)
    loader = KeypointDataModule(augment, root=str(root), size=32, steps_per_epoch=4, **options).train_dataloader()
    images = []
    for epoch in range(count):
        loader.sampler.set_epoch(epoch)
        images += [batch["image"] for batch in loader]
    return torch.cat(images)


def test_no_augmentation_repeats_across_workers_or_epochs_and_a_seed_repeats_all(few_chips):
    images = epochs(few_chips, workers=2)
    assert len(images.unique(dim=0)) == len(images) == 128
    assert torch.equal(images, epochs(few_chips, workers=0))
    assert not torch.equal(images, epochs(few_chips, seed=1))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_workers_share_the_decoded_images_and_get_no_copy(few_chips, monkeypatch):
    monkeypatch.setattr(Sample, "__reduce_ex__", lambda *_: pytest.fail("a sample was pickled"))
    assert len(epochs(few_chips, count=1, workers=1)) == 64


def test_ranks_share_out_the_draws_of_one_process():
    whole, first, second = (list(TrainingDraws(7, 20, 0, *place)) for place in [(0, 1), (0, 2), (1, 2)])
    assert whole[0::2] == first and whole[1::2] == second
    assert [[draw.sample for draw in evaluation_draws(5, rank, 2)] for rank in (0, 1)] == [[0, 2, 4], [1, 3, 0]]


def test_short_epochs_still_visit_all_samples_evenly():
    draws, seen = TrainingDraws(10, 4, 0), Counter()
    for epoch in range(5):
        draws.set_epoch(epoch)
        seen.update(draw.sample for draw in draws)
    assert seen == dict.fromkeys(range(10), 2)


def test_chips_without_points_train_the_classifier_on_detected_ones(few_chips, aircraft_model):
    labelled = {s.path: s.points for s in AircraftDataModule(root=str(few_chips)).samples("train")}
    bare = [path for path in labelled if path.parent.name == "twin_airliner"]
    for path in bare:
        path.with_suffix(".json").unlink()
    assert len(KeypointDataModule(adaptation=Adaptation(enough=0), root=str(few_chips)).samples("train")) == len(
        labelled
    ) - len(bare)
    samples = AircraftDataModule(root=str(few_chips), detector=str(aircraft_model)).samples("train")
    errors = {s.path: np.linalg.norm(s.points - labelled[s.path], axis=1).mean() for s in samples}
    assert {path for path, error in errors.items() if error > 0} == set(bare)
    assert np.median([errors[path] for path in bare]) < 4
    with pytest.raises(SkyprintError, match=r"data\.detector"):
        AircraftDataModule(root=str(few_chips)).samples("train")


def split_folder(folder, *fractions, seed):
    return split(survey(folder, None), *fractions, seed)


def test_missing_parts_are_split_off_by_class_and_seed(scenes):
    splits = split_folder(scenes / "train", 0.25, 0.2, seed=0)
    assert [set(Counter(s.label for s in part).values()) for part in vars(splits).values()] == [{9}, {3}, {3}]
    assert len({sample.path for part in vars(splits).values() for sample in part}) == 105
    assert splits.to_json() == split_folder(scenes / "train", 0.25, 0.2, seed=0).to_json()
    assert splits.to_json() != split_folder(scenes / "train", 0.25, 0.2, seed=1).to_json()


def test_a_test_folder_is_kept_as_it_is(scenes):
    splits = split_folder(scenes, 0.2, 0.5, seed=0)
    assert {sample.path for sample in splits.test} == set(scenes.glob("test/*/*"))
    assert {sample.path for sample in splits.train + splits.val} == set(scenes.glob("train/*/*"))
