"""The two jobs, from a data folder to a model.

With several devices every rank runs the whole pipeline, whether Lightning, torchrun or SLURM started it.
Only the leader writes the model and returns an outcome.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from skyprint.aircraft.calibration import calibrate
from skyprint.aircraft.recognizer import Recognizer
from skyprint.console import console
from skyprint.data.files import absolute
from skyprint.data.saved_model import SavedModel, check_destination
from skyprint.data.text import read_yaml
from skyprint.errors import SkyprintError
from skyprint.networks.graphs import add_graphs
from skyprint.reports.aircraft import aircraft_report
from skyprint.training.recipes import stage_config, stage_overrides
from skyprint.training.run_folder import RunFolder
from skyprint.training.speedups import faster_recognizer
from skyprint.training.stage import Stage


@dataclass(frozen=True)
class Job:
    """What to train on, and how. `runs` is the folder for checkpoints, curves and reports."""

    data: Path
    runs: Path
    recipe: str = "default"
    seed: int = 0
    devices: int = 1
    wandb: bool = False
    int8: bool = True  # whether it may be tried
    overrides: dict[str, str] = field(default_factory=dict)

    def changed(self, seed: int, overrides: dict[str, str]) -> Self:
        return replace(self, seed=seed, overrides=self.overrides | overrides)

    def stage(self, job: str, name: str, *arguments: str) -> Stage:
        arguments = (
            f"--config={stage_config(self.recipe, name)}",
            f"--data.root={absolute(self.data)}",
            f"--seed_everything={self.seed}",
            f"--trainer.devices={self.devices}",
            f"--wandb={self.wandb}",
            *arguments,
            *stage_overrides(self.overrides, job, name),
        )
        return Stage(name, list(arguments), absolute(self.runs))

    def retrieval_stage(self) -> Stage:
        return _with_reducer(self.stage("retrieval", "retrieval", *["--reducer.int8=false"] * (not self.int8)))

    def aircraft_stages(self) -> tuple[Stage, Stage | None]:
        """Both are set up before either trains, so that a wrong option shows at once. No types, no classifier."""
        detector = self.stage("aircraft", "detector")
        if not detector.splits.classes:
            return detector, None
        classifier = self.stage("aircraft", "classifier", f"--data.detector={detector.folder.network}")
        if detector.splits.to_json() != classifier.splits.to_json():
            raise SkyprintError(
                "The detector would train on chips that the classifier holds out. "
                "Give both stages the same data.val_fraction and data.test_fraction."
            )
        return detector, classifier

    def typed_aircraft_stages(self) -> tuple[Stage, Stage]:
        detector, classifier = self.aircraft_stages()
        if classifier is None:
            raise SkyprintError(f"{self.data} has no types to compare classifiers on. Give at least two.")
        return detector, classifier


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, dict[str, float]]  # by part: "val", and "test" if there is one
    report: Path


def train_aircraft(job: Job, out: Path, overwrite: bool = False) -> Outcome | None:
    check_destination(out, overwrite)
    stages = [stage for stage in job.aircraft_stages() if stage]
    last = stages[-1]
    if len(stages) == 1 and last.is_leader:
        console.print("The data has fewer than two types, so only the detector is trained.")
    last.check_weights()
    for stage in stages:
        stage.train()
    if not last.is_leader:
        return None
    saved, splits = aircraft_model(*stages), last.splits
    saved = faster_recognizer(saved, splits.train, splits.val) if job.int8 else saved
    recognizer = Recognizer(saved)
    recognizer.doubt = calibrate(recognizer, splits.train, splits.val)
    parts = {"val": splits.val, "test": splits.test}
    reports = {part: aircraft_report(recognizer, samples) for part, samples in parts.items() if samples}
    for part, report in reports.items():
        report.write(last.folder.report / part)
    saved.provenance["figures"] = {part: report.figures for part, report in reports.items()}
    return _deliver(recognizer.doubt.add_to(saved), job, last.folder, out, overwrite)


def aircraft_model(*stages: Stage) -> SavedModel:
    saved = SavedModel("aircraft")
    for network in (stage.network() for stage in stages):
        saved.settings |= network.settings
        saved.arrays |= network.arrays
    return add_graphs(stages[0].datamodule.survey.reading.add_to(saved))


def train_retrieval(job: Job, out: Path, overwrite: bool = False) -> Outcome | None:
    check_destination(out, overwrite)
    stage = job.retrieval_stage()
    if not stage.splits.classes:  # unguided, the earlier stages would sort scenes by colour and grain
        stage = replace(job, overrides={"model.network.stages": "1"} | job.overrides).retrieval_stage()
    if stage.splits.classes and not stage.is_trained:
        stage.train()
    else:  # the reducer may have failed, or have other settings now
        if stage.is_leader and not stage.splits.classes:
            console.print("The data has fewer than two classes, so the backbone keeps its starting weights.")
        stage.repeat_after_fit()
    if not stage.is_leader:
        return None
    return _deliver(SavedModel.load(stage.folder.model, "retrieval"), job, stage.folder, out, overwrite)


def refit_reducer(run: Path, out: Path, overrides: dict[str, str], overwrite: bool = False) -> Outcome:
    """Fit the reducer on the best checkpoint in `run`, even if its training was interrupted."""
    check_destination(out, overwrite)
    folder = _trained_backbone(absolute(run))
    settings = read_yaml(folder.config)
    settings.pop("ckpt_path", None)
    settings.pop("weights_only", None)
    settings["trainer"] |= {"devices": 1, "num_nodes": 1}
    arguments = [f"--config={json.dumps(settings)}", *stage_overrides(overrides, "retrieval", "retrieval")]
    stage = _with_reducer(Stage("retrieval", arguments, folder.path.parent))
    if stage.splits.to_json() != folder.split.read_text():
        raise SkyprintError(f"The data no longer matches {folder.split}. Restore it, or train again.")
    stage.folder = folder
    stage.repeat_after_fit()
    saved = SavedModel.load(folder.model, "retrieval")
    saved.save(out, overwrite)
    return Outcome(saved.provenance["figures"], folder.report)


def _trained_backbone(run: Path) -> RunFolder:
    """`run` is a stage's folder, or the run folder that holds it."""
    folders = map(RunFolder, [run, *sorted(run.glob("retrieval-*"))])
    trained = [folder for folder in folders if folder.config.is_file() and folder.best.is_file()]
    if not trained:
        raise SkyprintError(f"{run} has no checkpoint of a backbone. Give the MODEL.run that train-retrieval left.")
    if len(trained) > 1:
        listed = "".join(f"\n  {folder.path}" for folder in trained)
        raise SkyprintError(f"{run} holds several trainings. Give one; its config.yaml has its settings:{listed}")
    return trained[0]


def _with_reducer(stage: Stage) -> Stage:
    if not stage.config["reducer"]:
        raise SkyprintError("The config has no reducer section, so it makes no retrieval model. Add one.")
    return stage


def _deliver(saved: SavedModel, job: Job, folder: RunFolder, out: Path, overwrite: bool) -> Outcome:
    saved.provenance |= {"recipe": Path(job.recipe).name, "seed": job.seed, "run": folder.path.name}
    saved.save(out, overwrite)
    return Outcome(saved.provenance["figures"], folder.report)
