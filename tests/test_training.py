import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from conftest import BRIEF, read_csv, skyprint
from pytorch_lightning import Callback

from skyprint import ELargeVis, Embedder
from skyprint.data.saved_model import SavedModel
from skyprint.lightning_modules import RetrievalBackbone
from skyprint.training.pipelines import Job
from skyprint.training.recipes import configs_folder

STAGE_CONFIGS = sorted(p for p in configs_folder().glob("*/*.yaml") if p.parent.name != "experiments")


def fingerprint(model):
    return json.loads((model / "model.json").read_text())["fingerprint"]


def run_folder(model):
    (folder,) = Path(f"{model}.run").iterdir()
    return folder


@pytest.mark.parametrize("config", STAGE_CONFIGS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_recipe_trains_its_real_architecture_through_fit(config, few_chips, tmp_path):
    short = ["--trainer.max_epochs=1", "--data.steps_per_epoch=2", "--data.batch_size=2", "--model.weights=random"]
    place = [f"--data.root={few_chips}", f"--trainer.default_root_dir={tmp_path}", "--model.network.size=64"]
    skyprint("fit", "--config", config, *short, *place)
    folder = tmp_path / "lightning_logs" / "version_0"
    saved = SavedModel.load(folder / "network", "detector", "classifier", "backbone")
    wanted = yaml.safe_load(config.read_text())["model"]["init_args"]["network"] | {"size": 64}
    assert wanted.items() <= saved.settings[saved.kind]["spec"].items()
    assert np.isfinite(saved.provenance["figures"]["val_loss"])
    if config.stem == "retrieval":
        assert Embedder.load(folder / "model").dimensions == 64
    for checkpoint in folder.glob("checkpoints/*"):
        checkpoint.unlink()  # hundreds of megabytes


def test_the_default_recipe_has_every_part(few_chips, tmp_path):
    job = Job(few_chips, tmp_path)
    network = job.aircraft_stages()[1].model.network
    assert network.non_local is not None and len(network.pfc) == 5
    stage = job.retrieval_stage()
    gates = [p for name, p in stage.model.named_parameters() if ".se." in name]
    assert [gate.requires_grad for gate in gates] == [False] * 4 * 7 + [True] * 4 * 6
    assert stage.config_init["reducer"].fit.reducer.regressor == "svr"


def test_training_ends_with_figures_the_model_and_the_next_command(few_chips, tmp_path, capsys):
    skyprint("train-aircraft", few_chips, "--out", tmp_path / "model", *BRIEF, "--classifier.model.loss", "ghm")
    figures, model, _, following = capsys.readouterr().out.splitlines()
    assert "top-1" in figures and "PCK" in figures and str(tmp_path / "model") in model
    assert f"skyprint recognize {tmp_path / 'model'}" in following
    (folder,) = tmp_path.glob("model.run/classifier-*")
    assert yaml.safe_load((folder / "config.yaml").read_text())["model"]["init_args"]["loss"] == "ghm"
    assert [len(files) for files in json.loads((folder / "split.json").read_text()).values()] == [18, 3, 0]
    assert "val_accuracy" in read_csv(folder / "metrics.csv")[0]


def test_a_seed_repeats_a_model_and_a_model_is_replaced_only_when_asked(few_scenes, tmp_path, refusal):
    first, second = tmp_path / "first", tmp_path / "second"
    for out in (first, second):
        skyprint("train-retrieval", few_scenes, "--out", out, *BRIEF)
    assert "--overwrite" in refusal("train-retrieval", few_scenes, "--out", first, *BRIEF, "--seed=1")
    assert fingerprint(first) == fingerprint(second)
    skyprint("train-retrieval", few_scenes, "--out", first, *BRIEF, "--seed=1", "--overwrite")
    assert fingerprint(first) != fingerprint(second) and len(list(first.glob("[!.]*"))) == 2
    assert "not a model" in refusal("train-retrieval", few_scenes, "--out", few_scenes, *BRIEF, "--overwrite")


def test_a_failed_reducer_does_not_cost_the_training(few_scenes, tmp_path, monkeypatch, refusal):
    command = ("train-retrieval", few_scenes, *BRIEF, "--out")
    skyprint(*command, tmp_path / "expected")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ELargeVis, "fit", lambda *_: 1 / 0)
        skyprint(*command, tmp_path / "model")
    monkeypatch.setattr(RetrievalBackbone, "training_loss", lambda *_: pytest.fail("trained again"))
    skyprint("reduce", tmp_path / "model.run", "--out", tmp_path / "alone")
    skyprint(*command, tmp_path / "model")
    assert fingerprint(tmp_path / "alone") == fingerprint(tmp_path / "model") == fingerprint(tmp_path / "expected")
    skyprint("reduce", run_folder(tmp_path / "model"), "--out", tmp_path / "narrow", "--reducer.n_components=8")
    assert Embedder.load(tmp_path / "narrow").dimensions == 8

    assert "no checkpoint" in refusal("reduce", tmp_path / "model", "--out", tmp_path / "other")
    second = shutil.copytree(run_folder(tmp_path / "model"), tmp_path / "model.run" / "retrieval-second")
    assert str(second) in refusal("reduce", tmp_path / "model.run", "--out", tmp_path / "other")


class SpoilSecondEpoch(Callback):
    def on_train_epoch_start(self, trainer, module):
        if trainer.current_epoch == 1:
            module.head.bias.data[0] = 50


def test_the_model_has_the_best_weights_not_the_last(few_scenes, tmp_path):
    options = ["--trainer.max_epochs=2", "--trainer.callbacks+=test_training.SpoilSecondEpoch"]
    skyprint("train-retrieval", few_scenes, "--out", tmp_path / "model", *BRIEF, *options)
    checkpoints = run_folder(tmp_path / "model") / "checkpoints"
    best, last = (torch.load(checkpoints / name, weights_only=True) for name in ("best.ckpt", "last.ckpt"))
    assert (best["epoch"], last["epoch"]) == (0, 1)
    saved = SavedModel.load(tmp_path / "model", "retrieval").arrays["backbone.trunk.net.conv1.weight"]
    same = [np.array_equal(saved, c["state_dict"]["network.trunk.net.conv1.weight"]) for c in (best, last)]
    assert same == [True, False]


def test_validate_repeats_the_figures_of_the_best_epoch(retrieval_model, tmp_path):
    folder = run_folder(retrieval_model)
    checkpoint = f"--ckpt_path={folder / 'checkpoints' / 'best.ckpt'}"
    skyprint("validate", "--config", folder / "config.yaml", checkpoint, f"--trainer.default_root_dir={tmp_path}")
    (row,) = read_csv(tmp_path / "lightning_logs" / "version_0" / "metrics.csv")
    figures = SavedModel.load(folder / "network", "backbone").provenance["figures"]
    assert {name: float(row[name]) for name in figures} == pytest.approx(figures)


def test_changed_data_is_trained_on_again(few_chips, tmp_path):
    before = Job(few_chips, tmp_path, "smoke").aircraft_stages()[1].folder
    assert Job(few_chips, tmp_path, "smoke", devices=2).aircraft_stages()[1].folder == before
    min(few_chips.glob("*/*.json")).unlink()
    assert Job(few_chips, tmp_path, "smoke").aircraft_stages()[1].folder != before
