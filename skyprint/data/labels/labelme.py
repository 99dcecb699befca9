"""Labelme files, of any version."""

import base64
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skyprint.data.labels.finder import ImageFinder
from skyprint.data.labels.marks import Annotation, Mark, positions
from skyprint.data.labels.names import IGNORE, PointNames
from skyprint.data.points import POINTS, is_known
from skyprint.errors import SkyprintError

MODEL_FLAG = "model-labelled"
BOX_SLACK = 0.1  # a tip is often clicked just outside its box


class Shape(NamedTuple):
    label: str
    places: np.ndarray
    group: object


def read_labelme(document: Any, file: Path, finder: ImageFinder, names: PointNames) -> dict[Path, Annotation]:
    points, rectangles, polygons = [], [], []
    for entry in document["shapes"]:
        shape = Shape(str(entry["label"]).strip(), positions(entry["points"]), entry.get("group_id"))
        kind = entry.get("shape_type") or "polygon"
        if len(shape.places) == 1:
            points.append(shape._replace(label=names.meaning(shape.label, file)))
        elif kind in ("polygon", "points"):
            polygons.append(shape)
        elif kind in ("rectangle", "rotation", "oriented_rectangle"):
            rectangles.append(shape)
    points = [point for point in points if point.label != IGNORE]
    ticked = [str(flag) for flag, is_ticked in (document.get("flags") or {}).items() if is_ticked]
    is_proposed = MODEL_FLAG in ticked
    ticked = [flag for flag in ticked if flag != MODEL_FLAG]
    marks = []
    for outline, own in _objects(points, rectangles or polygons, file):
        mark = Mark(names.arrange([point.label for point in own], [point.places[0] for point in own], file))
        mark.label = outline.label if outline else ticked[0] if len(ticked) == 1 else ""
        mark.outline = outline.places if outline else None
        if outline and not points and not rectangles and len(outline.places) == len(names.order):
            mark.points = names.arrange(names.order, outline.places, file)
        marks.append(mark)

    width, height = document.get("imageWidth"), document.get("imageHeight")
    annotation = Annotation(file, marks, (int(width), int(height)) if width and height else None)
    annotation.is_proposed = is_proposed
    if image := _image_of(file, str(document.get("imagePath") or ""), finder, bool(document.get("imageData"))):
        return {image: annotation}
    if not document.get("imageData"):
        raise SkyprintError(f"{file} describes {document.get('imagePath')}, which is missing. Put the image beside it.")
    annotation.embedded = base64.b64decode(document["imageData"])
    return {file: annotation}


def _image_of(file: Path, stated: str, finder: ImageFinder, is_embedded: bool) -> Path | None:
    """The image beside the file comes first: pairs get renamed and moved, and `imagePath` goes stale."""
    beside = [image for image in finder.candidates(file.stem) if image.with_suffix(file.suffix) == file]
    if beside:
        return next((image for image in beside if image in finder.candidates(stated)), beside[0])
    # A namesake in another class's folder is another picture.
    is_near = (file.parent / stated.replace("\\", "/")).is_file()
    image = finder.find(stated, file) if is_near or not is_embedded else None
    return image if image and (is_near or not image.with_suffix(".json").exists()) else None


def _objects(points: list[Shape], outlines: list[Shape], file: Path) -> list[tuple[Shape | None, list[Shape]]]:
    """Each aircraft's outline and points: by group id where there is one, else by the outline around them."""
    if points and len({point.label for point in points}) == len(points):
        around = [o for o in outlines if 2 * sum(_encloses(o, point.places[0]) for point in points) > len(points)]
        own = min(around, key=lambda outline: np.ptp(outline.places, axis=0).prod(), default=None)
        return [(own, points), *((outline, []) for outline in outlines if not any(outline is o for o in around))]
    if not points and not outlines:
        return [(None, [])]
    groups = defaultdict(list)
    for point in points:
        groups[point.group].append(point)
    loose = groups.pop(None, [])
    owned = [groups.pop(outline.group, []) for outline in outlines]
    alone = []
    for group in groups.values():
        centre = np.mean([point.places[0] for point in group], axis=0)
        free = [i for i, outline in enumerate(outlines) if not owned[i] and _encloses(outline, centre)]
        if free:
            owned[min(free, key=lambda i: float(np.linalg.norm(outlines[i].places.mean(axis=0) - centre)))] = group
        else:
            alone.append(group)
    if left_over := _deal_out(loose, outlines, owned):
        is_one_more = len({point.label for point in left_over}) == len(left_over) and not outlines
        if not is_one_more:
            x, y = left_over[0].places[0]
            raise SkyprintError(
                f"{file} does not say which aircraft the {left_over[0].label} at ({x:.0f}, {y:.0f}) belongs to. "
                "Give the points of each aircraft one group id."
            )
        alone.append(left_over)
    return [*zip(outlines, owned, strict=True), *((None, group) for group in alone)]


def _deal_out(points: list[Shape], outlines: list[Shape], owned: list[list[Shape]]) -> list[Shape]:
    """Add each point to the one outline that can take it, which may settle others. Returns those that are left."""
    while True:
        left = []
        for point in points:
            free = [i for i, own in enumerate(owned) if all(other.label != point.label for other in own)]
            around = [i for i in free if _encloses(outlines[i], point.places[0], slack=0)]
            around = around or [i for i in free if _encloses(outlines[i], point.places[0])]
            if len(around) == 1:
                owned[around[0]].append(point)
            else:
                left.append(point)
        if len(left) in (0, len(points)):
            return left
        points = left


def _encloses(outline: Shape, place: np.ndarray, slack: float = BOX_SLACK) -> bool:
    low, high = outline.places.min(axis=0), outline.places.max(axis=0)
    margin = slack * (high - low) + 1
    return bool(((low - margin <= place) & (place <= high + margin)).all())


def labelme_text(image: Path, marks: list[Mark], width: int, height: int, proposal: str | None = None) -> str:
    """The file for beside `image`. With `proposal`, which describes each shape, it is flagged as a model's work."""

    def shape(label: str, kind: str, places: np.ndarray, group: int) -> dict[str, object]:
        return {
            "label": label,
            "points": places.astype(float).round(2).tolist(),
            "group_id": group + 1 if len(marks) > 1 else None,
            "description": proposal or "",
            "shape_type": kind,
            "flags": {},
        }

    shapes = []
    for group, mark in enumerate(marks):
        if mark.outline is not None:
            shapes.append(shape(mark.label, "rectangle", mark.outline, group))
        named = zip(POINTS, mark.points, strict=True)
        shapes += [shape(name, "point", point[None], group) for name, point in named if is_known(point)]
    document = {
        "version": "5.5.0",
        "flags": {MODEL_FLAG: True} if proposal else {},
        "shapes": shapes,
        "imagePath": image.name,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    return json.dumps(document, indent=2)


def write_labelme(image: Path, points: np.ndarray, width: int, height: int) -> None:
    image.with_suffix(".json").write_text(labelme_text(image, [Mark(points)], width, height))
