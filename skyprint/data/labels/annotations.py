"""All the aircraft annotations of a data set, whichever tool wrote them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from skyprint.data.labels.coco import read_coco
from skyprint.data.labels.dota import is_dota
from skyprint.data.labels.finder import ImageFinder
from skyprint.data.labels.labelme import MODEL_FLAG, read_labelme
from skyprint.data.labels.marks import Annotation
from skyprint.data.labels.names import PointNames
from skyprint.data.labels.yolo import USUAL_ORDERS, YoloSettings, label_file, read_yolo
from skyprint.data.points import FUSELAGE, has_aircraft_shape, is_known
from skyprint.data.problems import Problems
from skyprint.data.text import read_json
from skyprint.errors import SkyprintError

SHARE_THAT_MUST_FIT = 0.8


def read_annotations(
    json_files: list[Path], finder: ImageFinder, names: PointNames, yolo: YoloSettings | None, problems: Problems
) -> dict[Path, Annotation]:
    """By image. Of two annotations of one image, such as its boxes and its keypoints, the fuller counts.

    Beside a person's annotation, a model's proposal only gives points to the aircraft that have none.
    """
    found = list(_from_yolo(finder, names, yolo, problems).items())
    for file in json_files:
        with problems.collected():
            found += _from_json(file, finder, names, problems).items()
    found.sort(key=lambda pair: sum(1 + is_known(mark.points).sum() for mark in pair[1].marks))
    annotations = {image: annotation for image, annotation in found if not annotation.is_proposed}
    proposals = {image: annotation for image, annotation in found if annotation.is_proposed}
    for image, proposal in proposals.items():
        _lend_points(proposal, annotations.setdefault(image, proposal))
    if proposed := [proposal.file for proposal in proposals.values()]:
        problems.warnings.append(
            f"{len(proposed)} files, such as {proposed[0]}, are flagged as {MODEL_FLAG}. They are used, and flatter "
            "any score on them. Clear the flag of each that you have checked."
        )
    return annotations


def _lend_points(proposal: Annotation, own: Annotation) -> None:
    scale = np.array(proposal.size or np.nan if own.relative else 1, np.float32)
    offered = [mark.points / scale for mark in proposal.marks if mark.has_points]
    for mark in own.marks:
        if offered and not mark.has_points and mark.outline is not None:
            low, high = mark.outline.min(axis=0), mark.outline.max(axis=0)
            offsets = [
                np.abs((np.nanmean(points, axis=0) - (low + high) / 2) / (high - low + 1e-9)) for points in offered
            ]
            if np.max(offsets, axis=1).min() < 0.5:
                mark.points = offered[np.max(offsets, axis=1).argmin()]


@contextmanager
def malformed_as_message(file: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise SkyprintError(f"{file} is not a valid {kind} file ({reason}). Export it again, or remove it.") from error


def _from_json(file: Path, finder: ImageFinder, names: PointNames, problems: Problems) -> dict[Path, Annotation]:
    document: Any = read_json(file)
    keys = document.keys() if isinstance(document, dict) else set()
    if {"images", "annotations"} <= keys:
        with malformed_as_message(file, "COCO"):
            by_name = read_coco(document, file, names)
        annotations = {}
        for name, annotation in by_name.items():
            with problems.collected():
                if image := finder.find(name, file):
                    annotations[image] = annotation
                elif annotation.marks:
                    raise SkyprintError(f"{file} describes {name}, which is missing. Put the image in the folder.")
        return annotations
    is_beside_an_image = any(image.parent == file.parent for image in finder.candidates(file.stem))
    if keys & {"shapes", "imagePath"} or (is_beside_an_image and not keys):
        with malformed_as_message(file, "Labelme"):
            return read_labelme(document, file, finder, names)
    return {}  # some other JSON


def _from_yolo(
    finder: ImageFinder, names: PointNames, given: YoloSettings | None, problems: Problems
) -> dict[Path, Annotation]:
    settings_near = cache(YoloSettings.near)
    annotations, unnamed = {}, []
    for image in finder.images:
        with problems.collected():
            file = label_file(image)
            if file and (file.parent != image.parent or _holds_numbers(file)):  # not a caption beside its image
                settings = given or settings_near(file.parent)
                annotations[image] = read_yolo(file, settings, names)
                if not (names.order or settings.point_names):
                    unnamed.append(annotations[image])
    with problems.collected():
        _check_assumed_order(unnamed, problems)
    return annotations


def _holds_numbers(file: Path) -> bool:
    words = file.read_bytes().replace(b"\0", b"").split()
    return len(words) >= 5 and words[1].replace(b".", b"").isdigit() and not is_dota(file)


def _check_assumed_order(annotations: list[Annotation], problems: Problems) -> None:
    """YOLO files need not name their points. The usual order is taken only if it draws aircraft."""
    marks = [(a.file, mark) for a in annotations for mark in a.marks if mark.has_points]
    if not marks:
        return
    points = np.stack([mark.points for _, mark in marks])
    order = ",".join(USUAL_ORDERS[5 if is_known(points)[:, FUSELAGE].any() else 4])
    complete = points[np.delete(is_known(points), FUSELAGE, axis=1).all(axis=1)]
    if not len(complete) or has_aircraft_shape(complete).mean() < SHARE_THAT_MUST_FIT:
        raise SkyprintError(
            f"{marks[0][0]} and the other YOLO files do not name their points, and the order {order} does not fit "
            "them. Give their order with --points, or as kpt_names in data.yaml."
        )
    problems.notes.append(
        f"The YOLO files do not name their points. They fit the order {order}; --points gives another."
    )
