"""Another detector's boxes, in COCO, YOLO or DOTA files."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from skyprint.console import console
from skyprint.data.files import absolute, files_under
from skyprint.data.labels.annotations import malformed_as_message
from skyprint.data.labels.coco import read_coco
from skyprint.data.labels.dota import is_dota, read_dota
from skyprint.data.labels.finder import ImageFinder, folded
from skyprint.data.labels.marks import Annotation
from skyprint.data.labels.names import is_generic
from skyprint.data.labels.yolo import YoloSettings, read_yolo
from skyprint.data.picture import Picture
from skyprint.data.text import read_json
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

ALL_CLASSES = "all"


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    label: str


class Boxes:
    """The boxes in a file, or in a folder of files, matched by name to `images`.

    Where some classes are called plane or aircraft, only those are taken, unless `classes` names others, or "all".
    """

    def __init__(self, path: str | os.PathLike[str], images: Sequence[Path], classes: Sequence[str] = ()) -> None:
        path, finder = absolute(path), ImageFinder(images)
        if not path.exists():
            raise SkyprintError(f"{path} does not exist. Give --boxes a COCO, YOLO or DOTA file, or a folder of them.")
        files = (
            [file for file in files_under(path, {".json", ".txt"}) if _may_hold_boxes(file)]
            if path.is_dir()
            else [path]
        )
        if not files:
            raise SkyprintError(f"{path} holds no COCO, YOLO or DOTA file. Give --boxes one, or a folder of them.")
        named = list(_read(files, images))
        is_one_pair = len(images) == len(named) == 1 and path.suffix.lower() == ".txt"
        self.annotations: dict[str, list[Annotation]] = defaultdict(list)
        unmatched = []
        for name, annotation in named:
            if not (image := images[0] if is_one_pair else finder.find(name, annotation.file)):
                unmatched += [name] * bool(annotation.marks)
            elif any(other.file.name == annotation.file.name for other in self.annotations[str(image)]):
                raise SkyprintError(f"{path} has boxes for two images named like {image}. Give those of one folder.")
            else:
                self.annotations[str(image)].append(annotation)
        if unmatched and not self.annotations:
            raise SkyprintError(
                f"{path} names none of the images, but {unmatched[0]!r}. Name the boxes after their image's file."
            )
        if unmatched:
            console.print(
                f"{path} also has boxes for {len(unmatched)} images that were not given, such as {unmatched[0]}."
            )
        self.classes = self._choose(classes, path)

    def windows(self, picture: Picture) -> Iterator[tuple[Window, Box]]:
        outside = []
        for annotation in self.annotations.get(picture.name, []):
            annotation.check_size(picture)
            for mark in annotation.in_pixels(picture.width, picture.height):
                if mark.label in self.classes and mark.outline is not None:
                    window, (x, y) = Window.around(mark.outline), mark.outline.min(axis=0).tolist()
                    right, bottom = mark.outline.max(axis=0).tolist()
                    if window.within(picture.width, picture.height):
                        yield window, Box(x, y, right - x, bottom - y, mark.label)
                    else:
                        outside.append(f"{annotation.file} has a box at ({x:.0f}, {y:.0f})")
        if outside:
            raise SkyprintError(f"{outside[0]}, outside {picture.name}. Give the boxes in that image's pixels.")

    def _choose(self, wanted: Sequence[str], path: Path) -> set[str]:
        counts = Counter(m.label for found in self.annotations.values() for a in found for m in a.marks)
        if ALL_CLASSES in wanted:
            return set(counts)
        if wanted:
            if chosen := {label for label in counts if folded(label) in map(folded, wanted)}:
                return chosen
            raise SkyprintError(f"{path} has no box of class {wanted[0]!r}. Use {', '.join(counts)} or {ALL_CLASSES}.")
        chosen = set(filter(is_generic, counts)) or set(counts)
        if others := ", ".join(f"{count} {label}" for label, count in counts.items() if label not in chosen):
            console.print(
                f"Leaving out the boxes that are no aircraft: {others}. --box-class {ALL_CLASSES} takes them."
            )
        return chosen


def _may_hold_boxes(file: Path) -> bool:
    if file.suffix.lower() == ".json":
        return b'"imagePath"' not in file.read_bytes()  # a Labelme file, such as `label` writes
    return file.name != "classes.txt" and not file.name.lower().startswith(("readme", "license"))


def _read(files: list[Path], images: Sequence[Path]) -> Iterator[tuple[str, Annotation]]:
    settings_near = cache(YoloSettings.near)
    for file in files:
        if file.suffix.lower() == ".json":
            with malformed_as_message(file, "COCO"):
                document = read_json(file)
                if isinstance(document, list):
                    document = {"images": _images_of_results(document, file, images), "annotations": document}
                found = read_coco(document, file, None)
            yield from found.items()
        elif is_dota(file):
            yield from read_dota(file).items()
        else:
            yield file.stem, read_yolo(file, settings_near(file.parent), None)


def _images_of_results(results: list[Any], file: Path, images: Sequence[Path]) -> list[Any]:
    """A results list has only the ids of a data set's file. Where there is none, tools make them from file names."""
    stated = {str(entry["image_id"]): entry.get("file_name") for entry in results}
    if not all(stated.values()):
        finder = ImageFinder(images)
        folders = dict.fromkeys([*(image.parent for image in images[:1]), file.parent])
        for other in (other for folder in folders for other in sorted(folder.glob("*.json")) if other != file):
            if b'"file_name"' in other.read_bytes() and isinstance(document := read_json(other), dict):
                listed = document.get("images", [])
                knows_all = stated.keys() <= {str(image["id"]) for image in listed}
                if knows_all and any(finder.candidates(image["file_name"]) for image in listed):
                    return listed
        if unknown := [key for key in stated if key.isdecimal() and not finder.candidates(key)]:
            raise SkyprintError(
                f"{file} has the image_id {unknown[0]}, which is the name of none of the images. "
                "Put the COCO file that the ids come from beside it, or add a file_name to each result."
            )
    return [{"id": key, "file_name": name or key} for key, name in stated.items()]
