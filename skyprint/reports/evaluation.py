"""Evaluating a saved model on a labelled folder."""

from pathlib import Path

from skyprint.aircraft.recognizer import Recognizer
from skyprint.data.folders import Sample, read_parts, with_points
from skyprint.data.saved_model import SavedModel
from skyprint.errors import SkyprintError
from skyprint.reports.aircraft import aircraft_report
from skyprint.reports.report import Report
from skyprint.reports.retrieval import Embedded, retrieval_report
from skyprint.retrieval.embedder import Embedder


def evaluate(model: Path, data: Path, gallery: Path | None = None, device: str | None = None) -> Report:
    """Score the test/ of `data`, or else its val/, or else all of it.

    Scenes search the training images of `gallery`, or else those of `data` if it has others to query with.
    """
    saved = SavedModel.load(model, "aircraft", "retrieval")
    parts = read_parts(data)
    held_out = parts.get("test") or parts.get("val")
    samples = held_out or parts["train"]
    if saved.kind == "aircraft":
        if gallery:
            raise SkyprintError(f"{model} is an aircraft model, which searches nothing. Leave out --gallery.")
        return aircraft_report(Recognizer.from_saved(saved, device), with_points(samples))

    embedder = Embedder(saved, device)

    def embedded(part: list[Sample]) -> Embedded:
        return Embedded(part, embedder.embed([sample.path for sample in part]))

    searched = read_parts(gallery).get("train") if gallery else parts.get("train") if held_out else None
    if searched and {s.path for s in searched} & {s.path for s in samples}:
        raise SkyprintError(f"{gallery} holds the queries, which would find themselves. Leave out --gallery.")
    return retrieval_report(embedded(samples), embedded(searched) if searched else None)
