"""YOLO text files: a line an object, in shares of the image, with the names in a YAML file."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Self

import numpy as np

from skyprint.data.files import absolute
from skyprint.data.folders import PARTS
from skyprint.data.labels.finder import ImageFinder
from skyprint.data.labels.marks import Annotation, Mark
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
    parts: dict[str, list[Path]] = field(default_factory=dict)  # folders of images, or files that list them

    @classmethod
    def near(cls, folder: Path, levels: int = 4) -> Self:
        """From the data.yaml, or classes.txt, in `folder` or in one of those above it."""
        for place in [folder, *folder.parents][:levels]:
            for path in sorted([*place.glob("[!.]*.yaml"), *place.glob("[!.]*.yml")], key=lambda p: p.stem != "data"):
                if b"names" in path.read_bytes().replace(b"\0", b"") and "names" in read_yaml(path):
                    return cls.read(path)
            if (place / "classes.txt").is_file():
                return cls(dict(enumerate(map(str.strip, read_text(place / "classes.txt").splitlines()))))
        return cls()

    @classmethod
    def read(cls, path: Path) -> Self:
        settings = read_yaml(path)
        try:
            classes, points = settings["names"], settings.get("kpt_names") or []
            numbered = classes.items() if isinstance(classes, dict) else enumerate(classes)
            points = next(iter(points.values())) if isinstance(points, dict) else points
            count = int(settings.get("kpt_shape", [len(points)])[0])
            parts = {part: _located(settings.get(part), path.parent, settings.get("path") or "") for part in PARTS}
            return cls({int(key): str(name).strip() for key, name in numbered}, list(map(str, points)), count, parts)
        except (TypeError, ValueError, LookupError) as error:
            raise SkyprintError(f"{path} has no valid names, kpt_names or kpt_shape ({error}). Correct it.") from error

    def parts_of(self, finder: ImageFinder) -> dict[Path, str]:
        """The part of each image that the file places. One that is in several is in the first."""
        found: dict[Path, str] = {}
        for part, places in self.parts.items():
            for place in places:
                lines = read_text(place).splitlines() if place.is_file() else []
                listed = [finder.find(line.strip(), place) for line in lines if line.strip()]
                inside = [image for image in finder.images if image.is_relative_to(place)]
                found = dict.fromkeys(filter(None, listed + inside), part) | found
        return found


def _located(stated: str | list[str] | None, folder: Path, base: str) -> list[Path]:
    """The paths were written on another machine, and Roboflow's start with a "../" too many."""
    places = []
    for entry in [stated] if isinstance(stated, str) else stated or []:
        names = PureWindowsPath(base, entry).parts
        tails = (absolute(folder.joinpath(*names[start:])) for start in range(len(names)))
        places += [tail for tail in tails if tail.is_relative_to(folder) and tail.exists()][:1]
    return places


def label_file(image: Path) -> Path | None:
    """In labels/ for an image in images/, or else beside it."""
    places = [image.with_suffix(".txt")]
    for depth, name in enumerate(image.parts[:-1]):
        if name.lower() in ("images", "jpegimages"):
            places[:0] = [
                Path(*image.parts[:depth], labels, *image.parts[depth + 1 :]).with_suffix(".txt")
                for labels in ("labels", "Labels")
            ]
    return next((place for place in places if place.is_file()), None)


def read_yolo(file: Path, settings: YoloSettings, names: PointNames | None) -> Annotation:
    """Without `names`, only boxes are read."""
    lines = []
    for number, text in enumerate(read_text(file).splitlines(), 1):
        try:
            lines += [_numbers(text)] if text.strip() else []
        except ValueError as error:
            raise SkyprintError(f"{file}, line {number}, is no YOLO label ({error}). Export it again.") from error
    order = (names.order if names else []) or settings.point_names
    count = len(order) or settings.point_count
    # One line can deceive, but a file holds one kind.
    votes = [_is_outline(line[5:], line[1:3], line[3:5]) for line in lines if not _is_box(line)]
    are_outlines = not count and 2 * sum(votes) > len(votes)
    marks = []
    for line in lines:
        (centre, size), kind = line[1:5].reshape(2, 2), int(line[0])
        mark = Mark(
            outline=np.stack([centre - size / 2, centre + size / 2]), label=settings.classes.get(kind, str(kind))
        )
        if are_outlines and not _is_box(line):
            mark.outline = line[1 : len(line) - (len(line) + 1) % 2].reshape(-1, 2)
        elif names and not _is_box(line):
            mark.points = _points(line[5:], order, count, names, file)
        marks.append(mark)
    return Annotation(file, marks, relative=True)


def _numbers(line: str) -> np.ndarray:
    numbers = np.array(line.split(), np.float32)
    if len(numbers) < 5 or numbers[0] % 1 or not np.isfinite(numbers[:5]).all():
        raise ValueError("it needs a class number and at least four more")
    if numbers[1:5].max() > LARGEST_SHARE:
        raise ValueError("its positions must be shares of the image, from 0 to 1")
    return numbers


def _is_box(line: np.ndarray) -> bool:
    """A confidence and a track's number may follow it."""
    return len(line) <= 6 or (len(line) == 7 and line[6] % 1 == 0)


def _points(numbers: np.ndarray, stated: list[str], count: int, names: PointNames, file: Path) -> np.ndarray:
    count = count or next((n for n in USUAL_ORDERS if len(numbers) in (2 * n, 3 * n)), 0)
    order = stated or USUAL_ORDERS.get(count)
    if not order or len(numbers) not in (2 * count, 3 * count):
        raise SkyprintError(
            f"{file} has {len(numbers)} numbers for the points of an object, and no names that fit them. "
            "Give the order of all of them, as in --points nose,tail,ignore,left_wing,right_wing."
        )
    rows = numbers.reshape(count, -1)
    is_labelled = rows[:, 2:] > 0 if rows.shape[1] == 3 else rows.any(axis=1, keepdims=True)
    return names.arrange(order, np.where(is_labelled, rows[:, :2], np.nan), file)


def _is_outline(rest: np.ndarray, centre: np.ndarray, size: np.ndarray) -> bool:
    """Whether a line is an oriented box or a polygon. The points of a pose would lie in its box, and span it."""
    if len(rest) in (4, 5):
        return True
    if len(rest) % 3 == 0 and np.isin(rest[2::3], (0, 1, 2)).all():  # a pose's visibility flags
        return False
    for width in (3, 2):
        places = rest[: len(rest) - len(rest) % width].reshape(-1, width)[:, :2]
        if len(rest) % width <= 1 and len(places := places[places.any(axis=1)]):
            corners = np.stack([places.min(axis=0), places.max(axis=0)])
            if (np.abs(corners - [centre - size / 2, centre + size / 2]) <= 0.3 * size).all():
                return False
    return True
