"""COCO files, as CVAT and Roboflow write them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from skyprint.data.labels.marks import Annotation, Mark, positions
from skyprint.data.labels.names import PointNames
from skyprint.errors import SkyprintError


def read_coco(document: Any, file: Path, names: PointNames | None) -> dict[str, Annotation]:
    """By the name that the file gives each image. Without `names`, only boxes are read."""
    categories = {str(category["id"]): category for category in document.get("categories") or []}
    some_have_points = any(category.get("keypoints") for category in categories.values())
    marks = defaultdict(list)
    for entry in document["annotations"]:
        category = categories.get(str(entry.get("category_id")), {})
        if entry.get("iscrowd") or (names and some_have_points and not category.get("keypoints")):
            continue
        mark = Mark(label=str(category.get("name", "" if names else entry.get("category_id", ""))).strip())
        if entry.get("bbox"):
            corner, size = positions(entry["bbox"])
            mark.outline = np.stack([corner, corner + size])
        if names:
            _read_points(mark, entry, category, file, names)
        marks[str(entry["image_id"])].append(mark)

    annotations = {}
    for image in document["images"]:
        size = (int(image["width"]), int(image["height"])) if image.get("width") and image.get("height") else None
        annotations[str(image["file_name"])] = Annotation(file, marks.pop(str(image["id"]), []), size)
    if marks:
        raise ValueError(f"an annotation has the image_id {min(marks)}, which no image has")
    return annotations


def _read_points(mark: Mark, entry: Any, category: Any, file: Path, names: PointNames) -> None:
    polygons = entry.get("segmentation")
    if entry.get("keypoints"):
        triples = np.array(entry["keypoints"], np.float32).reshape(-1, 3)
        own = names.order if len(names.order) == len(triples) else category.get("keypoints")
        if not own:
            raise SkyprintError(f"{file} does not name its keypoints. Give their order, as in --points nose,tail,...")
        places = np.where(triples[:, 2:] > 0, triples[:, :2], np.nan)
        mark.points = names.arrange([str(name) for name in own], places, file)
    elif names.order and isinstance(polygons, list) and polygons:  # RarePlanes draws its four points as a diamond
        corners = positions(polygons[0])
        corners = corners[:-1] if (corners[0] == corners[-1]).all() else corners
        if len(corners) == len(names.order):
            mark.points = names.arrange(names.order, corners, file)
