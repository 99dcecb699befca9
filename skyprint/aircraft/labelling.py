"""Proposing labels: Labelme files to correct, in place of files to start from nothing."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from skyprint.aircraft.recognizer import Recognition, Recognizer
from skyprint.data.batches import OnError
from skyprint.data.files import PathName, create_new
from skyprint.data.images import Images, list_files, open_image
from skyprint.data.labels.labelme import MODEL_FLAG, labelme_text
from skyprint.data.labels.marks import Mark
from skyprint.data.labels.names import is_generic
from skyprint.errors import SkyprintError


def propose_labels(
    recognizer: Recognizer,
    images: Images,
    most: int | None = None,
    boxes: PathName | None = None,
    box_classes: Sequence[str] = (),
    on_error: OnError | None = None,
) -> list[Recognition]:
    """Write a Labelme file beside each image that has none, or beside the `most` least certain of them.

    Returns the least certain answer of each file that was written, the least certain first.
    """
    files = [file for file in dict.fromkeys(list_files(images)) if not file.with_suffix(".json").exists()]
    found = recognizer.stream(files, boxes, box_classes, on_error) if files else ()
    by_file = [sorted(answers, key=certainty) for _, answers in groupby(found, lambda answer: answer.file)]
    ranked = sorted(by_file, key=lambda answers: certainty(answers[0]))[:most]
    written = []
    for answers in ranked:
        try:
            _write(recognizer, answers)
            written.append(answers[0])
        except SkyprintError as error:
            if on_error is None:
                raise
            on_error(error)
    return written


def certainty(answer: Recognition) -> float:
    """From 0 to 1: that the chip shows a known aircraft, and that its type is right."""
    return (1 - answer.doubt) * (answer.confidence or 1)


def _write(recognizer: Recognizer, answers: list[Recognition]) -> None:
    image = Path(str(answers[0].file))
    with open_image(image, recognizer.reading) as picture:
        size = picture.width, picture.height
    # A type that the user gave, by a folder or on a box, stays.
    filed_as = image.parent.name if image.parent.name in recognizer.types and not answers[0].box else None
    marks = []
    for answer in answers:
        points = np.clip(answer.point_array(), 0, size)
        outline = np.stack([points.min(axis=0), points.max(axis=0)])
        on_box = answer.box.label if answer.box else ""
        boxed_as = "" if is_generic(on_box) or on_box.isdigit() else on_box
        marks.append(Mark(points, outline, boxed_as or filed_as or answer.type or "aircraft"))
    text = labelme_text(image, marks, *size, f"{MODEL_FLAG}, certainty {certainty(answers[0]):.2f}")
    if not create_new(file := image.with_suffix(".json"), text):
        raise SkyprintError(
            f"{image} gets no labels: {file.name} exists by now. Rename it if another image has its name."
        )
