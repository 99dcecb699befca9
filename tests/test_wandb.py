"""W&B, with no account and no server."""

import copy
import os

import pytest
import wandb
import yaml
from conftest import BRIEF, read_csv, skyprint
from wandb.sdk.launch.sweeps.utils import create_sweep_command, create_sweep_command_args

from skyprint.data.saved_model import SavedModel
from skyprint.training import tracking
from skyprint.training.sweeps import Sweep

POSITION = "classifier.model.network.non_local"
POSITIONS = ["none", "stage1", "stage2", "stage3", "stage4", "stage5"]


def trained_position(folder):
    saved = SavedModel.load(folder / "network", "classifier")
    position = saved.settings["classifier"]["spec"]["non_local"]
    learnt = saved.arrays.get("classifier.non_local.output.weight")
    assert learnt is None if position == "none" else learnt.any()
    return position


def offline_run(folder):
    """The run's log, and the names of its pictures."""
    (run,) = folder.glob("wandb/offline-run-*")
    pictures = {path.name.rsplit("_", 2)[0] for path in run.glob("files/media/images/*")}
    return next(run.glob("*.wandb")).read_bytes(), pictures


def test_runs_carry_config_curves_and_pictures_without_a_login(few_chips, tmp_path):
    skyprint("train-aircraft", few_chips, "--out", tmp_path / "a", *BRIEF, "--wandb")
    skyprint("train-retrieval", few_chips, "--out", tmp_path / "r", *BRIEF, "--wandb")
    for stage, curve, picture in [
        ("detector", b"val_pck", "keypoints"),
        ("classifier", b"val_accuracy", "confusion"),
        ("retrieval", b"val_map_gallery", "val_matches"),
    ]:
        log, pictures = offline_run(*tmp_path.glob(f"*.run/{stage}-*"))
        assert curve in log and b"train_loss" in log and b"trunk_lr" in log and picture in pictures


def test_the_shipped_sweep_crosses_positions_with_seeds():
    assert [(trial[POSITION], trial["seed"]) for trial in Sweep.load().grid] == [
        (position, seed) for position in POSITIONS for seed in range(3)
    ]


def test_a_local_sweep_trains_each_position_that_it_names_and_ranks_them(few_chips, tmp_path):
    document = Sweep.load().document
    document["parameters"]["seed"] = {"value": 4}
    (tmp_path / "sweep.yaml").write_text(yaml.safe_dump(document))
    skyprint("sweep", few_chips, "--online", "--config", tmp_path / "sweep.yaml", "--out", tmp_path, *BRIEF)

    losses = {}
    for folder in tmp_path.glob("classifier-*"):
        name = f"non_local={trained_position(folder)}"
        losses[name] = SavedModel.load(folder / "network", "classifier").provenance["figures"]["val_loss"]
        assert POSITION.encode() in offline_run(folder)[0]
        assert yaml.safe_load((folder / "config.yaml").read_text())["seed_everything"] == 4
    assert sorted(losses) == [f"non_local={position}" for position in POSITIONS]
    table = {
        row["row"]: float(row["mean"]) for row in read_csv(tmp_path / "ranking.csv") if row["figure"] == "val_loss"
    }
    assert table == pytest.approx(losses, abs=1e-4)
    ranked = [line.split()[1] for line in (tmp_path / "ranking.md").read_text().splitlines() if "non_local=" in line]
    assert ranked == sorted(sorted(losses), key=losses.get)  # ties, which bfloat16 makes likely, keep the grid's order


def test_the_agents_command_trains_the_position_that_it_names(few_chips, tmp_path, monkeypatch):
    registered = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", dict(os.environ))
        patch.setattr(tracking, "is_logged_in", lambda: True)
        patch.setattr(wandb, "sweep", lambda document, project: registered.append(document) or "id")
        patch.setattr(wandb, "agent", lambda sweep, project: registered.append(sweep))
        skyprint("sweep", few_chips, "--online", "--out", tmp_path, *BRIEF)
        document, started = registered
        command = create_sweep_command(copy.copy(document["command"]))  # W&B's own expansion
    assert started == "id" and command[:3] == ["${interpreter}", "-m", "${program}"] and command[-1] == "${args}"

    for position in ("none", "stage4"):
        arguments = create_sweep_command_args({"args": {POSITION: {"value": position}, "seed": {"value": 1}}})["args"]
        before = set(tmp_path.glob("classifier-*"))
        skyprint(*command[3:-1], *arguments)
        assert trained_position(*set(tmp_path.glob("classifier-*")) - before) == position
