"""YOLO text files: a line an object, in shares of the image, with the names in a YAML file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from skyprint.data.labels.marks import Annotation, Mark, positions
from skyprint.data.labels.names import PointNames
from skyprint.data.points import POINTS
from skyprint.data.text import read_text, read_yaml
from skyprint.errors import SkyprintError

USUAL_ORDERS = {5: POINTS, 4: ("nose", "left_wing", "tail", "right_wing")}  # ours, and RarePlanes' diamond
LARGEST_SHARE = 1.5  # an object may reach a little past the image; a larger number is in pixels


@dataclass
class YoloSettings:
    classes: dict[int, str] = field(default_factory=dict)
    point_names: list[str] = field(default_factory=list)
    point_count: int = 0

    @classmethod
    def near(cls, folder: Path) -> Self:
        """From the data.yaml, or classes.txt, in `folder` or in one of the three above it."""
        for place in [folder, *folder.parents][:4]:
            for path in sorted([*place.glob("[!.]*.yaml"), *place.glob("[!.]*.yml")]):
                if b"names" in path.read_bytes().replace(b"\0", b"") and "names" in (settings := read_yaml(path)):
                    return cls._parse(settings, path)
            if (place / "classes.txt").is_file():
                return cls(dict(enumerate(map(str.strip, read_text(place / "classes.txt").splitlines()))))
        return cls()

    @classmethod
    def _parse(cls, settings: dict[str, Any], path: Path) -> Self:
        classes, points = settings["names"], settings.get("kpt_names") or []
        try:
            numbered = classes.items() if isinstance(classes, dict) else enumerate(classes)
            points = next(iter(points.values())) if isinstance(points, dict) else points
            count = int(settings.get("kpt_shape", [len(points)])[0])
            return cls({int(key): str(name).strip() for key, name in numbered}, list(map(str, points)), count)
        except (TypeError, ValueError, IndexError) as error:
            raise SkyprintError(f"{path} has no valid names, kpt_names or kpt_shape ({error}). Correct it.") from error


def label_file(image: Path) -> Path | None:
    """In labels/ for an image in images/, or else beside it."""
    places = [image.with_suffix(".txt")]
    for depth, name in enumerate(image.parts[:-1]):
        if name.lower() == "images":
            places[:0] = [
                Path(*image.parts[:depth], labels, *image.parts[depth + 1 :]).with_suffix(".txt")
                for labels in ("labels", "Labels")
            ]
    return next((place for place in places if place.is_file()), None)


def read_yolo(file: Path, settings: YoloSettings, names: PointNames | None) -> Annotation:
    """Without `names`, only boxes are read."""
    marks = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if line.strip():
            try:
                marks.append(_read_line([float(word) for word in line.split()], file, settings, names))
            except ValueError as error:
                raise SkyprintError(f"{file}, line {number}, is no YOLO label ({error}). Export it again.") from error
    return Annotation(file, marks, relative=True)


def _read_line(numbers: list[float], file: Path, settings: YoloSettings, names: PointNames | None) -> Mark:
    if len(numbers) < 5 or not numbers[0].is_integer():
        raise ValueError("it needs a class number and at least four more")
    centre, size = positions(numbers[1:5])
    if max(numbers[1:5]) > LARGEST_SHARE:
        raise ValueError("its positions must be shares of the image, from 0 to 1")
    kind, rest = int(numbers[0]), np.array(numbers[5:], np.float32)
    mark = Mark(outline=np.stack([centre - size / 2, centre + size / 2]), label=settings.classes.get(kind, str(kind)))
    if len(rest) <= 1:  # a box, perhaps with a confidence
        return mark
    stated = (names.order if names else []) or settings.point_names
    count = len(stated) or settings.point_count
    if not count and _is_outline(rest, centre, size):
        mark.outline = positions(numbers[1 : len(numbers) - (len(numbers) + 1) % 2])
    elif names:
        count = count or next((n for n in USUAL_ORDERS if len(rest) in (2 * n, 3 * n)), 0)
        order = stated or USUAL_ORDERS.get(count)
        if not order or len(rest) not in (2 * count, 3 * count):
            raise SkyprintError(
                f"{file} has {len(rest)} numbers for the points of an object, and no names that fit them. "
                "Give the order of all of them, as in --points nose,tail,ignore,left_wing,right_wing."
            )
        rows = rest.reshape(count, -1)
        is_labelled = rows[:, 2:] > 0 if rows.shape[1] == 3 else rows.any(axis=1, keepdims=True)
        mark.points = names.arrange(order, np.where(is_labelled, rows[:, :2], np.nan), file)
    return mark


def _is_outline(rest: np.ndarray, centre: np.ndarray, size: np.ndarray) -> bool:
    """Whether a line is an oriented box or a polygon. The points of a pose would lie in its box."""
    if len(rest) in (4, 5):
        return True
    for width in (3, 2):
        places = rest[: len(rest) - len(rest) % width].reshape(-1, width)[:, :2]
        if len(rest) % width <= 1 and (np.abs(places[places.any(axis=1)] - centre) <= 0.7 * size).all():
            return False
    return True
