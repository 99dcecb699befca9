"""The Labelme file beside a chip."""

import json
from pathlib import Path

import numpy as np

from skyprint.data.points import POINTS, is_known, mask_outside, no_points
from skyprint.errors import SkyprintError


def read_points(image: Path, width: int, height: int) -> np.ndarray:
    """The points of the chip `image`: NaN where one is not labelled, or lies outside the chip."""
    path = image.with_suffix(".json")
    points = no_points()
    if not path.exists():
        return points
    try:
        document = json.loads(path.read_bytes())
        labelled_size = int(document.get("imageWidth") or width), int(document.get("imageHeight") or height)
        marks = [
            (str(shape["label"]), np.array(shape["points"], np.float32).reshape(2))
            for shape in document["shapes"]
            if shape.get("shape_type") == "point" or len(shape["points"]) == 1
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SkyprintError(
            f"{path} is not a valid Labelme file ({type(error).__name__}: {error}). "
            "Save it again from Labelme, or remove it to train on detected points."
        ) from error
    if labelled_size != (width, height):
        raise SkyprintError(
            f"{path} describes an image of {labelled_size[0]} x {labelled_size[1]} px, but {image.name} is "
            f"{width} x {height}. Label the image again at its present size."
        )
    for label, position in marks:
        if label not in POINTS:
            raise SkyprintError(f"{path} has a point named {label!r}. Use the names {', '.join(POINTS)}.")
        if is_known(points)[POINTS.index(label)]:
            raise SkyprintError(f"{path} has two points named {label!r}. Label one aircraft in each chip.")
        points[POINTS.index(label)] = position
    return mask_outside(points, width, height)


def write_points(image: Path, points: np.ndarray, width: int, height: int) -> None:
    shapes: list[dict[str, object]] = [
        {
            "label": name,
            "points": [[round(float(x), 2), round(float(y), 2)]],
            "group_id": None,
            "description": "",
            "shape_type": "point",
            "flags": {},
        }
        for name, (x, y), known in zip(POINTS, points, is_known(points), strict=True)
        if known
    ]
    document: dict[str, object] = {
        "version": "5.5.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": image.name,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    image.with_suffix(".json").write_text(json.dumps(document, indent=2))
