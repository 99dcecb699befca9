"""An aircraft model on labelled chips."""

from collections.abc import Sequence

import numpy as np

from skyprint.aircraft.recognizer import Recognition, Recognizer
from skyprint.aircraft.scores import keypoint_scores, point_errors
from skyprint.data.folders import Sample
from skyprint.data.images import read_batches, read_image
from skyprint.data.points import is_known
from skyprint.reports.drawing import RIGHT, WRONG
from skyprint.reports.pictures import SHEET_CHIPS, Chip, confusion_matrix, keypoint_sheet
from skyprint.reports.report import Report


def aircraft_report(recognizer: Recognizer, samples: Sequence[Sample]) -> Report:
    answers = recognizer.predict([sample.path for sample in samples])
    labels, types = [sample.label for sample in samples], [answer.type for answer in answers]
    found = np.stack([answer.point_array() for answer in answers])
    labelled = np.stack([sample.points for sample in samples])
    figures = {
        "images": len(samples),
        "top1": _percent_equal(labels, types),
        **keypoint_scores(found, labelled),
    }
    if complete := [sample for sample in samples if is_known(sample.points).all()]:
        figures["top1_labelled_points"] = _top1_with_labelled_points(recognizer, complete)

    farthest_point = np.nan_to_num(point_errors(found, labelled)).max(axis=1)
    worst = np.lexsort((-farthest_point, np.equal(labels, types)))[:SHEET_CHIPS]
    sheet = keypoint_sheet([_chip(samples[i], answers[i]) for i in worst])
    return Report(figures, {"confusion": confusion_matrix(labels, types), "worst": sheet})


def _top1_with_labelled_points(recognizer: Recognizer, samples: list[Sample]) -> float:
    points = np.stack([sample.points for sample in samples])
    types: list[str] = []
    for images in read_batches([sample.path for sample in samples], "Classifying"):
        probabilities = recognizer.classify(images, points[len(types) : len(types) + len(images)])
        types += [recognizer.types[best] for best in probabilities.argmax(axis=1)]
    return _percent_equal([sample.label for sample in samples], types)


def _percent_equal(labels: list[str], types: list[str]) -> float:
    return 100 * float(np.equal(labels, types).mean())


def _chip(sample: Sample, answer: Recognition) -> Chip:
    is_right = answer.type == sample.label
    title = f"{answer.type} {answer.confidence:.0%}" + ("" if is_right else f"\nlabel: {sample.label}")
    return Chip(read_image(sample.path), answer.point_array(), sample.points, title, RIGHT if is_right else WRONG)
