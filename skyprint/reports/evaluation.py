"""Evaluating a saved model on labelled data."""

from pathlib import Path

from skyprint.aircraft.recognizer import Recognizer
from skyprint.data.labels.names import PointNames
from skyprint.data.reading import Reading
from skyprint.data.samples import Sample
from skyprint.data.saved_model import SavedModel
from skyprint.data.survey import survey
from skyprint.errors import SkyprintError
from skyprint.reports.aircraft import aircraft_report
from skyprint.reports.report import Report
from skyprint.reports.retrieval import Embedded, retrieval_report
from skyprint.retrieval.embedder import Embedder


def evaluate(
    saved: SavedModel, data: Path, reading: Reading, points: str | None, gallery: Path | None, device: str | None
) -> Report:
    """Score the test part of `data`, or else its validation part, or else all of it.

    Scenes search the training images of `gallery`, or else those of `data` if it has others to query with.
    """

    def read(folder: Path) -> dict[str, list[Sample]]:
        found = survey(folder, PointNames(points) if saved.kind == "aircraft" else None, reading, learn=False)
        found.problems.raise_errors()
        found.problems.announce()
        return found.parts

    if gallery and saved.kind == "aircraft":
        raise SkyprintError("An aircraft model searches nothing. Leave out --gallery.")
    parts = read(data)
    held_out = parts.get("test") or parts.get("val")
    samples = held_out or parts["train"]
    if saved.kind == "aircraft":
        return aircraft_report(Recognizer(saved, device), samples)

    embedder = Embedder(saved, device)

    def embedded(part: list[Sample]) -> Embedded:
        part = [sample for sample in part if sample.label] or part
        return Embedded(part, embedder.mapping(embedder.features_of(part)))

    searched = read(gallery).get("train") if gallery else parts.get("train") if held_out else None
    if searched and {s.path for s in searched} & {s.path for s in samples}:
        raise SkyprintError(f"{gallery} holds the queries, which would find themselves. Leave out --gallery.")
    return retrieval_report(embedded(samples), embedded(searched) if searched else None)
