"""The papers' tables: variants of a recipe, each trained and tested over several seeds."""

import json
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Self

from skyprint.aircraft.recognizer import Recognizer
from skyprint.console import console
from skyprint.data.files import written_whole
from skyprint.data.text import read_yaml
from skyprint.errors import SkyprintError, Unavailable
from skyprint.reports.aircraft import aircraft_report
from skyprint.reports.comparison import Comparison
from skyprint.training.pipelines import Job, aircraft_model
from skyprint.training.recipes import as_overrides, configs_folder
from skyprint.training.reducer_trials import ReducerTrials
from skyprint.training.stage import Stage

FIGURES = {"aircraft": ["top1", "top1_labelled_points"], "retrieval": ["map_gallery", "map_within"]}

Settings = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """Each trial's settings are the experiment's, then its column's, then its row's."""

    name: str
    title: str
    job: str
    rows: dict[str, Settings]
    seeds: int = 3
    against: str | None = None  # the row that the others are compared with
    settings: Settings = field(default_factory=dict)
    columns: dict[str, Settings] = field(default_factory=lambda: {"": {}})

    @classmethod
    def load(cls, name: str) -> Self:
        """`name` is that of an experiment that ships with skyprint, or the path of a file like theirs."""
        shipped = {path.stem: path for path in sorted(configs_folder().glob("experiments/*.yaml"))}
        path = shipped.get(name, Path(name))
        if not path.is_file():
            raise SkyprintError(f"There is no experiment {name!r}. Use a YAML file, or one of {', '.join(shipped)}.")
        document = read_yaml(path)
        try:
            for axis in document.keys() & {"rows", "columns"}:
                document[axis] = {str(label): dict(settings or {}) for label, settings in document[axis].items()}
            if document.get("against") is not None:
                document["against"] = str(document["against"])
            experiment = cls(path.stem, **document)
            if experiment.against not in (None, *experiment.rows):
                raise ValueError(f"it has no row {experiment.against!r} to compare against")
            if experiment.job not in FIGURES or not experiment.rows or experiment.seeds < 1:
                raise ValueError("job must be aircraft or retrieval, with at least one row and one seed")
        except (TypeError, ValueError, AttributeError) as error:
            example = shipped["aircraft-ablation"]
            raise SkyprintError(f"{path} is not a valid experiment ({error}). Compare it with {example}.") from error
        return experiment


def run_experiment(experiment: Experiment, job: Job) -> tuple[Comparison, list[str]] | None:
    """The comparison, and what could not be run; None on all ranks but the leader.

    It resumes by itself: finished stages, features, reductions and scores are all found again in `job.runs`.
    """
    rows, columns = list(experiment.rows), list(experiment.columns)
    comparison = Comparison(experiment.title, rows, FIGURES[experiment.job], columns, experiment.against)
    trials = _AircraftTrials() if experiment.job == "aircraft" else ReducerTrials()
    job = job.changed(job.seed, as_overrides(experiment.settings) | job.overrides)  # the command line wins
    plan = list(product(range(experiment.seeds), rows, columns))
    skipped, is_leader = {}, True
    for number, (seed, row, column) in enumerate(plan, 1):
        if (row, column) in skipped:
            continue
        settings = experiment.columns[column] | experiment.rows[row]
        stage = trials.prepare(job.changed(seed, {}), settings)
        if is_leader := stage.is_leader:
            console.print(f"[{number}/{len(plan)}] {' '.join(filter(None, (row, column)))}, seed {seed}")
        try:
            trials.train()
            if is_leader:
                comparison.add(row, column, trials.test())
        except Unavailable as error:  # the other rows are still worth having
            skipped[row, column] = f"{row}: {error}"
    return (comparison, list(dict.fromkeys(skipped.values()))) if is_leader else None


class _AircraftTrials:
    """All classifiers of a seed share its detector, which has not seen that seed's test chips."""

    def prepare(self, job: Job, settings: Settings) -> Stage:
        self.detector, self.classifier = job.changed(job.seed, as_overrides(settings)).typed_aircraft_stages()
        self.classifier.datamodule.check_part("test")
        return self.classifier

    def train(self) -> None:
        self.classifier.check_weights()
        self.detector.train()
        self.classifier.train()

    def test(self) -> dict[str, float]:
        scores = self.classifier.folder.path / "test.json"  # several experiments have the same trial
        if not scores.exists():
            recognizer = Recognizer(aircraft_model(self.detector, self.classifier))
            with written_whole(scores) as partial:
                partial.write_text(json.dumps(aircraft_report(recognizer, self.classifier.splits.test).figures))
        return json.loads(scores.read_text())
