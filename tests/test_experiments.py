from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import BRIEF, read_csv, skyprint

from skyprint import ELargeVis
from skyprint.data.saved_model import SavedModel
from skyprint.data.synthetic import write_aircraft, write_scenes
from skyprint.lightning_modules.base import StageModule
from skyprint.reports.comparison import Comparison
from skyprint.training.recipes import configs_folder

EXPERIMENTS = sorted(configs_folder().glob("experiments/*.yaml"))
SMALL = (*BRIEF, "--data.batch_size=4")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that the experiments reuse each other's stages as they would for a user."""
    folder = tmp_path_factory.mktemp("experiments")
    write_aircraft(folder / "aircraft", per_type=7, types=2, size=64)
    write_scenes(folder / "retrieval", per_class=12, classes=3, size=64)
    return folder


@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_each_experiment_fills_its_table(path, folder):
    experiment = yaml.safe_load(path.read_text())
    if "columns" in experiment:  # the wider ones need hundreds of images
        experiment["columns"] = {k: v for k, v in experiment["columns"].items() if k in (16, "unreduced")}
    (folder / path.name).write_text(yaml.safe_dump(experiment, sort_keys=False))
    skyprint("experiment", folder / path.name, folder / experiment["job"], "--out", folder, "--seeds=1", *SMALL)
    rows = read_csv(folder / f"{path.stem}.csv")
    assert len(rows) == 2 * len(experiment["rows"]) * len(experiment.get("columns", [""]))
    assert all(0 <= float(row["mean"]) <= 100 for row in rows)
    assert all(f"| {row} " in (folder / f"{path.stem}.md").read_text() for row in experiment["rows"])
    assert (folder / f"{path.stem}.png").stat().st_size > 1000


def test_the_ablation_trains_what_it_names_on_one_detector_a_seed_and_resumes(few_chips, tmp_path, monkeypatch):
    command = ("experiment", "aircraft-ablation", few_chips, "--out", tmp_path, *SMALL)
    skyprint(*command, "--seeds=1")
    assert len(list(tmp_path.glob("runs/detector-*"))) == 1
    saved = [SavedModel.load(path, "classifier").arrays for path in tmp_path.glob("runs/classifier-*/network")]
    parts = [("classifier.non_local.key.weight" in arrays, "classifier.pfc.4.1.weight" in arrays) for arrays in saved]
    assert sorted(parts) == [(False, False), (False, True), (True, False), (True, True)]

    first = read_csv(tmp_path / "aircraft-ablation.csv")
    monkeypatch.setattr(StageModule, "on_fit_start", lambda _: pytest.fail("trained again"))
    skyprint(*command, "--seeds=1")
    assert read_csv(tmp_path / "aircraft-ablation.csv") == first


def test_reductions_share_features_and_distances_share_reductions(few_scenes, tmp_path, monkeypatch):
    fits, fit = [], ELargeVis.fit
    monkeypatch.setattr(ELargeVis, "fit", lambda self, *data: fits.append(self.n_components) or fit(self, *data))
    skyprint("experiment", "retrieval-distances", few_scenes, "--out", tmp_path, "--seeds=2", *SMALL)
    assert fits == [16, 32, 64, 128, 256] * 2 and len(list(tmp_path.glob("runs/*/features.npz"))) == 2
    rows = read_csv(tmp_path / "retrieval-distances.csv")
    values = {name: [row["values"] for row in rows if row["row"] == name] for name in ("Euclidean", "Cosine")}
    assert values["Euclidean"] == values["Cosine"] and {row["seeds"] for row in rows} == {"2"}


def test_a_row_without_weights_does_not_cost_the_others(few_scenes, tmp_path, refusal):
    rows = {"Absent": {"model.weights": "pretrained", "model.network.backbone": "test_resnet"}, "Fine": {}}
    experiment = {"title": "T", "job": "retrieval", "seeds": 1, "settings": {"data.test_fraction": 0.3}, "rows": rows}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(experiment))
    assert "Absent: The weights" in refusal("experiment", tmp_path / "mine.yaml", few_scenes, "--out", tmp_path, *SMALL)
    assert {row["row"] for row in read_csv(tmp_path / "mine.csv")} == {"Fine"}
    assert "not run" in (tmp_path / "mine.md").read_text()


def test_wrong_experiments_are_named(few_chips, tmp_path, refusal):
    assert "aircraft-ablation" in refusal("experiment", "ablation", few_chips)
    heads = ("job: cars\nrows: {A: {}}", "job: aircraft\nrows: [A]", "job: aircraft\nrows: {A: {}}\nagainst: B")
    for text in ("rows: [", *(f"title: T\n{head}" for head in heads)):
        Path(tmp_path / "bad.yaml").write_text(text)
        assert "bad.yaml is not" in refusal("experiment", tmp_path / "bad.yaml", few_chips)


def test_the_interval_is_students():
    comparison = Comparison("T", ["a"], ["top1"])
    for value in (90, 92, 94):
        comparison.add("a", "", {"top1": value})
    assert comparison.summary("a", "", "top1") == pytest.approx((92, 4.3027 * 2 / np.sqrt(3)), abs=1e-3)
    assert "| 92.0 ± 5.0 |" in comparison.markdown()


def test_a_row_is_marked_where_it_leads_or_trails_seed_by_seed(tmp_path):
    scores = {"base": (80, 90, 95), "ahead": (81, 91, 96.2), "behind": (78, 88.1, 93), "noisy": (85, 89, 99)}
    comparison = Comparison("T", [*scores, "absent"], ["top1"], against="base")
    for row, values in scores.items():
        for value in values:
            comparison.add(row, "", {"top1": value})
    comparison.write(tmp_path / "t")
    lines = (tmp_path / "t.md").read_text("utf-8").splitlines()[-5:]
    assert [line.rstrip(" |")[-1] for line in lines] == ["0", "↑", "↓", "9", "n"]
    base, ahead, *_ = read_csv(tmp_path / "t.csv")
    assert base["difference"] == ""
    assert [float(ahead[f"difference{end}"]) for end in ("_low", "", "_high")] == pytest.approx(
        [0.7798, 1.0667, 1.3535], abs=1e-3
    )
