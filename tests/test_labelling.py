"""Fewer clicks: proposed labels, and training without points."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import read_csv, read_data, skyprint
from PIL import Image

from skyprint import Recognizer, propose_labels
from skyprint.aircraft.geometry import heading
from skyprint.aircraft.scores import keypoint_scores
from skyprint.data.labels.names import PointNames
from skyprint.data.survey import survey
from skyprint.datamodules import KeypointDataModule
from skyprint.datamodules.adaptation import Adaptation
from skyprint.engines import load_engine


@pytest.fixture
def bare(chips, tmp_path):
    """Types, and no points."""
    return shutil.copytree(chips / "test", tmp_path / "bare", ignore=shutil.ignore_patterns("*.json"))


def test_proposals_read_back_as_the_models_answers(aircraft_model, bare, tmp_path):
    (tmp_path / "flat").mkdir()
    files = [shutil.copy(file, tmp_path / "flat") for file in sorted(bare.glob("*/*"))]
    skyprint("label", aircraft_model, tmp_path / "flat", "--out", tmp_path / "list.csv")
    certainties = [float(row["certainty"]) for row in read_csv(tmp_path / "list.csv")]
    assert len(certainties) == 45 and certainties == sorted(certainties) and certainties[0] < certainties[-1]
    found = survey(tmp_path / "flat", PointNames())
    assert any("45 files" in warning and "model-labelled" in warning for warning in found.problems.warnings)
    for sample, answer in zip(
        found.parts["train"], Recognizer.load(aircraft_model).predict(sorted(files)), strict=True
    ):
        assert sample.label == answer.type
        np.testing.assert_allclose(np.sort(sample.points, 0), np.sort(answer.point_array().clip(0, 64), 0), atol=0.01)


def test_the_least_certain_come_first_and_no_file_is_overwritten(aircraft_model, bare, scenes):
    recognizer, mine = Recognizer.load(aircraft_model), min(bare.glob("*/*")).with_suffix(".json")
    mine.write_text("half finished")
    no_aircraft = shutil.copy(min(scenes.glob("test/forest/*")), bare)
    assert no_aircraft in [answer.file for answer in propose_labels(recognizer, bare, most=3)]
    written = {file: file.read_bytes() for file in bare.rglob("*.json")}
    assert len(written) == 4 and len(propose_labels(recognizer, bare)) == 42 and not propose_labels(recognizer, bare)
    assert (
        all(file.read_bytes() == content for file, content in written.items()) and mine.read_text() == "half finished"
    )


def test_a_proposed_type_never_overrules_a_folder(aircraft_model, bare):
    for folder, name in zip(sorted(bare.iterdir()), ("new", "other", "delta_fighter"), strict=True):
        folder.rename(bare / name)
    skyprint("label", aircraft_model, bare)
    assert all(sample.label == sample.path.parent.name for sample in read_data(bare)["train"])
    document = json.loads(min(bare.glob("delta_fighter/*.json")).read_text())
    assert document["flags"] == {"model-labelled": True} and document["shapes"][0]["label"] == "delta_fighter"


def test_each_box_of_a_scene_gets_its_own_points(aircraft_model, bare, tmp_path):
    (tmp_path / "scene").mkdir()
    chips = [np.asarray(Image.open(min(folder.iterdir()))) for folder in sorted(bare.iterdir())]
    Image.fromarray(np.hstack(chips)).save(tmp_path / "scene" / "apron.png")
    (tmp_path / "apron.txt").write_text("".join(f"0 {(i + 0.5) / 3} 0.5 0.24 0.72\n" for i in range(3)))
    skyprint("label", aircraft_model, tmp_path / "scene", "--boxes", tmp_path / "apron.txt")
    centres = [sample.window.to_image(sample.points).mean(axis=0) for sample in read_data(tmp_path / "scene")["train"]]
    np.testing.assert_allclose(sorted(map(tuple, centres)), [(32, 32), (96, 32), (160, 32)], atol=12)


def test_types_alone_train_a_model_that_finds_points(chips, tmp_path):
    data = shutil.copytree(chips / "train", tmp_path / "data", ignore=shutil.ignore_patterns("*.json"))
    steps = "--detector.trainer.max_epochs=4", "--detector.data.steps_per_epoch=200"
    skyprint("train-aircraft", data, "--out", tmp_path / "model", "--recipe=smoke", *steps)
    samples = read_data(chips)["test"]
    answers = Recognizer.load(tmp_path / "model").predict([sample.path for sample in samples])
    scores = keypoint_scores(np.stack([a.point_array() for a in answers]), np.stack([s.points for s in samples]))
    assert scores["heading_within_10"] > 80  # by chance, 6
    assert np.mean([answer.type == sample.label for answer, sample in zip(answers, samples, strict=True)]) > 0.85


def test_a_detector_proposes_more_of_each_type_as_it_learns(aircraft_model, chips):
    detector, samples = load_engine(Recognizer.load(aircraft_model).saved, "detector"), read_data(chips)["test"]
    none, early, late = (Adaptation().proposed(detector, samples, progress, seed=0) for progress in (0.1, 0.3, 0.9))
    assert not none and len({sample.label for sample in early}) == 3 and len(early) < len(late) <= len(samples)
    true = {sample.path: heading(sample.points) for sample in samples}
    assert all(abs((heading(own.points) - true[own.path] + 180) % 360 - 180) < 15 for own in early)


def test_a_few_labelled_chips_keep_their_share_among_the_generated(few_chips):
    for file in sorted(few_chips.glob("*/*.json"))[4:]:
        file.unlink()
    samples = KeypointDataModule(adaptation=Adaptation(generated=20), root=str(few_chips), size=32).samples("train")
    assert 0.3 < np.mean([sample.label != "generated" for sample in samples]) < 0.5


def test_proposals_only_add_points_to_a_users_boxes(aircraft_model, bare, tmp_path):
    chips = [np.asarray(Image.open(min(folder.iterdir()))) for folder in sorted(bare.iterdir())]
    (data := tmp_path / "scene").mkdir()
    Image.fromarray(np.hstack(chips)).save(data / "apron.png")
    boxes = [{"id": i, "image_id": 1, "category_id": i, "bbox": [64 * i + 9, 9, 46, 46]} for i in range(3)]
    coco = {"images": [{"id": 1, "file_name": "apron.png"}], "annotations": boxes}
    (data / "coco.json").write_text(json.dumps(coco | {"categories": [{"id": i, "name": f"B{i}"} for i in range(3)]}))
    skyprint("label", aircraft_model, data, "--boxes", data / "coco.json", "--box-class=all")
    samples = read_data(data)["train"]
    assert [sample.label for sample in samples] == ["B0", "B1", "B2"] and all(
        np.isfinite(s.points).all() for s in samples
    )
    (data / "coco.json").unlink()
    assert sorted(sample.label for sample in read_data(data)["train"]) == ["B0", "B1", "B2"]


@pytest.mark.parametrize("command", ["label", "recognize"])
def test_our_own_results_are_never_taken_for_labels(command, aircraft_model, bare):
    (bare / "delta_fighter").rename(bare / "mine")
    skyprint(command, aircraft_model, bare / "mine", "--out", bare / "labels_to_check.csv")
    assert all(sample.label == sample.path.parent.name for sample in read_data(bare)["train"])


@pytest.mark.parametrize(("checked", "new_type"), [(1, "folder"), (6, "folder"), (6, "A-10")])
def test_a_corrected_type_counts_and_costs_no_other_chip(checked, new_type, aircraft_model, bare):
    files = [Path(own.file).with_suffix(".json") for own in propose_labels(Recognizer.load(aircraft_model), bare, 6)]
    if new_type == "folder":
        new_type = min(folder.name for folder in bare.iterdir() if folder != files[0].parent)
    for file in files[:checked]:
        document = json.loads(file.read_text()) | {"flags": {"model-labelled": False}}
        document["shapes"][0]["label"] = new_type if file == files[0] else file.parent.name
        file.write_text(json.dumps(document))
    expected = {path: path.parent.name for path in bare.glob("*/*.jpg")} | {files[0].with_suffix(".jpg"): new_type}
    assert {sample.path: sample.label for sample in read_data(bare)["train"]} == expected


def test_a_proposal_for_a_loose_chip_costs_no_other_chip(aircraft_model, bare):
    skyprint("label", aircraft_model, bare, "--most=6")
    skyprint("label", aircraft_model, shutil.copy(min(bare.glob("*/*.jpg")), bare / "loose.jpg"))
    assert sum(bool(sample.label) for sample in read_data(bare)["train"]) == 46


def test_proposals_beside_yolo_boxes_are_not_taken_for_boxes(aircraft_model, bare, tmp_path):
    for image in (folder := min(bare.iterdir())).glob("*.jpg"):
        image.with_suffix(".txt").write_text("0 0.5 0.5 0.7 0.7\n")
    skyprint("label", aircraft_model, folder, "--boxes", folder, "--most=2")
    skyprint("recognize", aircraft_model, folder, "--boxes", folder, "--out", tmp_path / "answers.csv")
    assert len(read_csv(tmp_path / "answers.csv")) == 15


def test_an_image_that_cannot_get_its_file_is_named(aircraft_model, bare, tmp_path, refusal, monkeypatch):
    first, locked, touch = min(bare.glob("*/*")), max(bare.iterdir()), Path.touch
    Image.open(first).save(first.with_suffix(".png"))

    def touch_unless_locked(path, **options):
        if path.parent == locked:
            raise PermissionError(13, "Permission denied")
        touch(path, **options)

    monkeypatch.setattr(Path, "touch", touch_unless_locked)
    message = refusal("label", aircraft_model, bare, "--out", tmp_path / "list.csv")
    assert "Skipped 16" in message and "gets no labels" in message and len(read_csv(tmp_path / "list.csv")) == 30
