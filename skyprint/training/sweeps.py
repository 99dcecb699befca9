"""A W&B grid sweep over the aircraft classifier: through W&B's agent, or here with no account."""

import os
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np

from skyprint.console import console
from skyprint.data.files import absolute
from skyprint.data.points import is_known
from skyprint.data.text import read_yaml
from skyprint.errors import SkyprintError
from skyprint.reports.comparison import Comparison
from skyprint.training import tracking
from skyprint.training.pipelines import Job
from skyprint.training.recipes import as_overrides, configs_folder

FIGURES = ["val_loss", "val_accuracy"]


@dataclass(frozen=True)
class Sweep:
    document: dict[str, Any]
    grid: list[dict[str, Any]]

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        example = configs_folder() / "sweep_nonlocal.yaml"
        document = read_yaml(path or example)
        try:
            if document["method"] != "grid" or document["metric"]["name"] not in FIGURES:
                raise ValueError(f"its method must be grid, and its metric {' or '.join(FIGURES)}")
            choices = {
                name: p["values"] if "values" in p else [p["value"]] for name, p in document["parameters"].items()
            }
            return cls(document, [dict(zip(choices, values, strict=True)) for values in product(*choices.values())])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise SkyprintError(
                f"{path} is not a sweep that skyprint runs ({error}). Compare it with {example}."
            ) from error


def run_trial(job: Job, parameters: dict[str, Any], offline: bool) -> dict[str, float] | None:
    """Train one classifier as one W&B run. Returns its best epoch's figures, on the leader."""
    logged = job.changed(job.seed, {"detector.wandb": "false", "classifier.wandb": "true"})
    detector, classifier = logged.typed_aircraft_stages()
    classifier.check_weights()
    if not is_known(np.stack([sample.points for sample in classifier.splits.train + classifier.splits.val])).all():
        detector.train()
    classifier.train(parameters, offline)
    return classifier.network().provenance["figures"] if classifier.is_leader else None


def run_locally(sweep: Sweep, job: Job) -> Comparison | None:
    """Every trial as an offline run. Returns the variants in order of merit, on the leader."""
    comparison = Comparison(str(sweep.document.get("name", "Sweep")), [], FIGURES)
    for number, parameters in enumerate(sweep.grid, 1):
        overrides = as_overrides(parameters)
        seed = int(overrides.pop("seed", job.seed))
        if figures := run_trial(job.changed(seed, overrides), parameters, offline=True):
            row = ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in overrides.items())
            console.print(f"[{number}/{len(sweep.grid)}] {row}, seed {seed}: val_loss {figures['val_loss']:.4f}")
            comparison.add(row, "", figures)
    metric = sweep.document["metric"]
    rows = dict.fromkeys(row for row, _, _ in comparison.values)
    comparison.rows = sorted(
        rows, key=lambda row: comparison.summary(row, "", metric["name"])[0], reverse=metric.get("goal") == "maximize"
    )
    return comparison if rows else None


def run_by_agent(sweep: Sweep, job: Job) -> None:
    """Register the sweep with W&B, whose agent then starts a process for each trial."""
    import wandb

    os.environ |= {
        "SKYPRINT_DATA": str(absolute(job.data)),
        "SKYPRINT_RECIPE": job.recipe,
        "SKYPRINT_OUT": str(absolute(job.runs)),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # the agent calls plain `python`
    }
    command = list(sweep.document["command"])
    place = command.index("${args}")
    command[place:place] = [f"--devices={job.devices}", *(f"--{key}={value}" for key, value in job.overrides.items())]
    project = tracking.project()
    wandb.agent(wandb.sweep(sweep.document | {"command": command}, project=project), project=project)
