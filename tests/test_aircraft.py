import json
import shutil

import numpy as np
import pytest
from conftest import BRIEF, read_csv, read_data, skyprint
from PIL import Image

from skyprint import Recognizer
from skyprint.aircraft.doubt import Doubt, Evidence
from skyprint.aircraft.explanation import explain, stitch
from skyprint.aircraft.geometry import heading
from skyprint.aircraft.scores import calibration_error, keypoint_scores
from skyprint.data.points import POINTS
from skyprint.data.synthetic import write_aircraft

COLUMNS = (
    "file,type,confidence,heading_deg,nose_x,nose_y,fuselage_x,fuselage_y,tail_x,tail_y,"
    "left_wing_x,left_wing_y,right_wing_x,right_wing_y,uncertain,doubt"
)


@pytest.fixture(scope="module")
def recognizer(aircraft_model):
    return Recognizer.load(aircraft_model)


@pytest.fixture(scope="module")
def chip(chips):
    return min(chips.glob("test/twin_airliner/*.jpg"))


def test_both_networks_learn_on_held_out_chips(aircraft_model, chips, tmp_path):
    skyprint("recognize", aircraft_model, chips / "test", "--out", tmp_path / "results.csv")
    rows, samples = read_csv(tmp_path / "results.csv"), read_data(chips)["test"]
    assert ",".join(rows[0]) == COLUMNS
    assert [row["file"] for row in rows] == [str(sample.path) for sample in samples]
    assert np.mean([row["type"] == sample.label for row, sample in zip(rows, samples, strict=True)]) > 0.8
    found = np.array([[[float(row[f"{name}_{axis}"]) for axis in "xy"] for name in POINTS] for row in rows])
    scores = keypoint_scores(found, np.stack([sample.points for sample in samples]))
    assert scores["pck"] > 60 and scores["heading_within_10"] > 85
    np.testing.assert_allclose([float(row["heading_deg"]) for row in rows], heading(found), atol=0.1)


def test_paths_arrays_and_pil_images_give_one_answer(recognizer, chip):
    image = Image.open(chip)
    answers = recognizer.predict([str(chip), image, np.asarray(image)]) + recognizer.predict(np.asarray(image))
    assert [answer.file for answer in answers] == [str(chip), None, None, None]
    for answer in answers:
        np.testing.assert_allclose(answer.point_array(), answers[0].point_array(), atol=0.01)
        assert answer.probabilities == pytest.approx(answers[0].probabilities, abs=1e-4)


def test_points_are_in_the_pixels_of_the_users_image(recognizer, chip):
    image = Image.open(chip)
    small, large = recognizer.predict([image, image.resize((320, 320), Image.Resampling.NEAREST)])
    np.testing.assert_allclose(large.point_array(), 5 * small.point_array(), atol=5)


def test_a_model_can_be_moved_and_holds_no_pickle(aircraft_model, recognizer, chip, tmp_path):
    moved = shutil.copytree(aircraft_model, tmp_path / "moved")
    assert sorted(path.suffix for path in moved.glob("[!.]*")) == [".json", ".safetensors"]
    assert Recognizer.load(moved).predict(chip) == recognizer.predict(chip)


def test_without_out_the_results_are_a_table(aircraft_model, recognizer, chip, capsys):
    skyprint("recognize", aircraft_model, chip)
    header, row = capsys.readouterr().out.splitlines()
    assert header.split() == [*COLUMNS.split(",")[:4], "uncertain"]
    assert row.split()[:2] == [str(chip), recognizer.predict(chip)[0].type]


def test_evaluate_scores_the_test_folder(aircraft_model, recognizer, chips, tmp_path):
    skyprint("evaluate", aircraft_model, chips, "--out", tmp_path)
    figures = json.loads((tmp_path / "figures.json").read_text())
    right = [f"/{answer.type}/" in answer.file for answer in recognizer.predict(chips / "test")]
    assert figures["images"] == 45 and figures["top1"] == pytest.approx(100 * np.mean(right))
    assert {path.name for path in tmp_path.glob("*.png")} == {"confusion.png", "reliability.png", "worst.png"}


def test_names_stay_text_in_tables_pictures_and_spreadsheets(few_chips, tmp_path, capsys):
    names = ["=1+1", "=[red]$\\oops$ 飞机", "@a, <script>"]
    for folder, name in zip(sorted(few_chips.iterdir()), names, strict=True):
        folder.rename(few_chips / name)
    skyprint("train-aircraft", few_chips, "--out", tmp_path / "model", *BRIEF)
    skyprint("recognize", tmp_path / "model", few_chips, "--out", tmp_path / "results.csv")
    assert {row["type"] for row in read_csv(tmp_path / "results.csv")} <= {f"'{name}" for name in names}
    skyprint("recognize", tmp_path / "model", few_chips)
    assert names[1] in capsys.readouterr().out
    page = next(tmp_path.glob("model.run/*/report/val/report.html")).read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_explanations_depend_on_what_is_asked(recognizer, chip):
    first = explain(recognizer, chip)
    other = explain(recognizer, chip, layer="stage2", point="nose", aircraft_type="delta_fighter")
    for heat in (first.whole, first.stitched, first.attention):
        assert heat.shape == (64, 64) and heat.min() >= 0 and 0.3 < heat.max() <= 1
    assert first.parts.shape == (5, 6, 6)
    for name in ("whole", "parts", "attention"):
        assert not np.allclose(getattr(first, name), getattr(other, name))
    by_position = explain(recognizer, chip, point=first.answer.points["nose"])
    np.testing.assert_array_equal(by_position.attention, other.attention)


def test_parts_are_stitched_into_their_boxes():
    stitched = stitch(
        np.ones((2, 6, 6), np.float32) * [[[0.5]], [[1]]], np.array([[-4, 0, 8, 8], [4, 4, 12, 20.0]]), 16
    )
    assert [stitched[0, 0], stitched[5, 5], stitched[15, 11], stitched[0, 12]] == [0.5, 1, 1, 0]


def test_the_explain_command(aircraft_model, chip, tmp_path, refusal):
    skyprint("explain", aircraft_model, chip, "--point=30,30", "--layer=layer1.0", "--out", tmp_path / "why.png")
    assert np.asarray(Image.open(tmp_path / "why.png")).std() > 10
    assert "stage3" in refusal("explain", aircraft_model, chip, "--layer=conv9")
    assert "twin_airliner" in refusal("explain", aircraft_model, chip, "--type=glider")
    assert "outside" in refusal("explain", aircraft_model, chip, "--point=900,900")


def test_the_answer_survives_turns_and_mirrors(recognizer, chips):
    images = [np.asarray(Image.open(path)) for path in sorted(chips.glob("test/*/*.jpg"))]
    before = recognizer.predict(images)
    turned = recognizer.predict([np.rot90(image[:, ::-1]) for image in images])
    assert np.mean([a.type == b.type for a, b in zip(before, turned, strict=True)]) > 0.85
    expected = np.array([(-answer.heading_deg - 90) % 360 for answer in before])
    assert np.median(np.abs(([answer.heading_deg for answer in turned] - expected + 180) % 360 - 180)) < 3


def test_a_chip_without_an_aircraft_is_uncertain(recognizer, chips, scenes):
    flagged = [np.mean([a.uncertain for a in recognizer.predict(folder / "test")]) for folder in (chips, scenes)]
    assert flagged[0] < 0.3 and flagged[1] > 0.85


def test_the_temperature_makes_confidence_mean_what_it_says():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 5))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # drawn from their softmax
    evidence = Evidence(np.zeros((4000, 5, 2)), np.zeros(4000), 3 * logits, np.zeros((4000, 0)))
    doubt = Doubt.fit(evidence, evidence, labels, 4000)
    is_right = logits.argmax(axis=1) == labels
    errors = [calibration_error(d.probabilities(3 * logits).max(axis=1), is_right) for d in (Doubt(), doubt)]
    assert doubt.temperature == pytest.approx(3, rel=0.06) and errors[0] > 15 and errors[1] < 3
    assert calibration_error(np.array([0.95, 0.95, 0.65, 0.65]), np.array([1, 1, 1, 0])) == pytest.approx(10)


def test_an_unknown_type_is_doubted_more(aircraft_model, tmp_path):
    write_aircraft(tmp_path / "chips", per_type=12, types=8, size=64, seed=5)
    skyprint("evaluate", aircraft_model, tmp_path / "chips", "--out", tmp_path)
    assert json.loads((tmp_path / "figures.json").read_text())["unknown_auroc"] > 65
