"""DATA's images with their parts, labels and annotations, before any image is opened."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from skyprint.data.aircraft_types import settle_types
from skyprint.data.files import IMAGE_SUFFIXES, absolute, files_under
from skyprint.data.folders import part_in_name, part_named, places
from skyprint.data.labels.annotations import read_annotations
from skyprint.data.labels.finder import ImageFinder, folded
from skyprint.data.labels.marks import Annotation
from skyprint.data.labels.names import PointNames
from skyprint.data.labels.table import read_table
from skyprint.data.labels.yolo import YoloSettings
from skyprint.data.problems import Problems
from skyprint.data.samples import has_classes
from skyprint.errors import SkyprintError

TABLE_SUFFIXES = {".csv", ".tsv"}
UNREAD_SUFFIXES = {".xlsx", ".xls", ".ods", ".xml", ".geojson"}


@dataclass
class Listed:
    path: Path
    part: str | None
    label: str
    annotation: Annotation | None = None


def list_data(data: Path, names: PointNames | None, problems: Problems) -> list[Listed]:
    """`data` is a folder, or a CSV, COCO or YOLO data.yaml file in one. Without `names`, annotations are not read."""
    data = absolute(data)
    root = _root(data)
    files = files_under(root, IMAGE_SUFFIXES | TABLE_SUFFIXES | UNREAD_SUFFIXES | {".json", ".txt"})
    finder = ImageFinder(file for file in files if file.suffix.lower() in IMAGE_SUFFIXES)
    yolo = YoloSettings.read(data) if data.suffix.lower() in (".yaml", ".yml") and data.is_file() else None
    is_one_file = data.is_file() and not yolo
    json_files = [file for file in files if file.suffix.lower() == ".json"]
    json_files = [data] if data in json_files else json_files
    annotations = read_annotations(json_files, finder, names, yolo, problems) if names else {}

    listed = _placed(sorted({*finder.images, *annotations}), root, annotations, problems)
    for path, part in (yolo or YoloSettings.near(root, levels=1)).parts_of(finder).items():
        listed[path] = Listed(path, part, "", annotations.get(path))
    if is_one_file and data in json_files:
        listed = {path: entry for path, entry in listed.items() if path in annotations}
    elif labelled := _from_tables([data] if is_one_file else _tables(files, listed), data, finder, listed, problems):
        others = {} if is_one_file else {path: replace(entry, label="") for path, entry in listed.items()}
        listed = others | labelled
    elif is_one_file:
        listed = {}
    elif names:
        _warn_of_unused(files, annotations, listed, problems)
    if not listed:
        problems.raise_errors()
        raise SkyprintError(
            f"{data} {'names' if is_one_file else 'holds'} no images. Give class folders, as in DATA/<class>/<image>, "
            "or images with a CSV of file and label, or with Labelme, COCO or YOLO annotations."
        )
    entries = _with_parts(list(listed.values()), root, problems)
    settle_types(entries, problems)
    _unify_spellings(entries)
    return entries


def _root(data: Path) -> Path:
    if data.is_dir():
        return data
    if not data.exists():
        raise SkyprintError(f"{data} does not exist. Give a folder that holds one folder of images a class.")
    if data.suffix.lower() not in {*TABLE_SUFFIXES, ".txt", ".json", ".yaml", ".yml"}:
        raise SkyprintError(f"{data} is no folder, nor a CSV, COCO or YOLO file. Save a spreadsheet as CSV UTF-8.")
    return data.parent.parent if data.parent.name.lower() == "annotations" else data.parent


def _placed(
    images: list[Path], root: Path, annotations: dict[Path, Annotation], problems: Problems
) -> dict[Path, Listed]:
    listed = {path: Listed(path, *place, annotations.get(path)) for path, place in places(images, root).items()}
    for path, annotation in annotations.items():
        entry = listed.setdefault(path, Listed(path, None, "", annotation))
        if annotation.file.stem != path.stem:
            entry.part = entry.part or part_in_name(annotation.file)
    if strays := [image for image in images if image not in listed]:
        problems.warnings.append(
            f"{len(strays)} images, such as {strays[0]}, lie apart from the rest, and are left out."
        )
    return listed


def _warn_of_unused(
    files: list[Path], annotations: dict[Path, Annotation], listed: dict[Path, Listed], problems: Problems
) -> None:
    used = {annotation.file for annotation in annotations.values()}
    for file in files:
        if file.suffix.lower() == ".txt" and "labels" in file.parts[-3:-1] and file not in used:
            if file.name != "classes.txt" and used and file.stat().st_size:
                problems.warnings.append(f"{file} belongs to no image, and is left out.")
        elif file.suffix.lower() in UNREAD_SUFFIXES and not used and not _has_class_folders(listed):
            problems.warnings.append(f"{file} is in no format that skyprint reads. Export labels as CSV UTF-8 or COCO.")
            return


def _has_class_folders(listed: dict[Path, Listed]) -> bool:
    return has_classes(entry.label for entry in listed.values())


def _tables(files: list[Path], listed: dict[Path, Listed]) -> list[Path]:
    """Beside class folders, a table is more likely a result than the labels, unless its name says so."""
    tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES or file.name.lower() == "labels.txt"]
    tables = [table for table in tables if "submission" not in table.stem.lower()]
    return [table for table in tables if "label" in table.stem.lower()] if _has_class_folders(listed) else tables


def _from_tables(
    tables: list[Path], data: Path, finder: ImageFinder, listed: dict[Path, Listed], problems: Problems
) -> dict[Path, Listed]:
    labelled: dict[Path, Listed] = {}
    for table in tables:
        is_meant = table == data or (table.name.lower() == "labels.csv" and not _has_class_folders(listed))
        with problems.collected():
            entries = read_table(table, finder, problems, is_meant)
            if count := sum(bool(entry.label) for entry in entries.values()):
                problems.notes.append(f"{table} gives the labels of {count} images.")
            elif is_meant:
                raise SkyprintError(f"{table} gives no image a label. Give it a column of files and one of labels.")
            else:
                problems.notes.append(f"{table} is not taken for labels. If it holds them, give it as DATA.")
            for path, (label, part) in entries.items():
                if part and not part_named(part):
                    raise SkyprintError(f"{table} puts {path.name} in the split {part!r}. Use train, val or test.")
                known = labelled.get(path) or replace(listed.get(path, Listed(path, None, "")), label="")
                if label and known.label and known.label != label:
                    raise SkyprintError(f"{table} and another table label {path} differently. Give one as DATA.")
                own_part = part_named(part) or known.part or (part_in_name(table) if len(tables) > 1 else None)
                labelled[path] = replace(known, part=own_part, label=label or known.label)
    return labelled if any(entry.label for entry in labelled.values()) else {}


def _with_parts(entries: list[Listed], root: Path, problems: Problems) -> list[Listed]:
    """What belongs to no part is for training, unless there is a training part."""
    outside = [entry for entry in entries if entry.part is None]
    if outside and any(entry.part == "train" for entry in entries):
        problems.warnings.append(
            f"{len(outside)} images of {root}, such as {outside[0].path}, are in none of train, val and test, "
            "and are left out."
        )
        return [entry for entry in entries if entry.part]
    for entry in outside:
        entry.part = "train"
    return entries


def _unify_spellings(entries: list[Listed]) -> None:
    """Labels that differ only in case, or in how accents are stored, are one class under its commonest spelling."""
    holders = [*entries, *(mark for entry in entries if entry.annotation for mark in entry.annotation.marks)]
    commonest = Counter(holder.label for holder in holders).most_common()  # type: ignore[attr-defined]
    spellings = {folded(label): unicodedata.normalize("NFC", label) for label, _ in reversed(commonest)}
    for holder in holders:
        holder.label = spellings[folded(holder.label)]  # type: ignore[attr-defined]
