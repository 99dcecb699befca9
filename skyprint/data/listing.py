"""DATA's images with their parts, labels and annotations, before any image is opened."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from skyprint.data.files import IMAGE_SUFFIXES, absolute, files_under
from skyprint.data.folders import Place, part_in_name, part_named, places
from skyprint.data.labels.annotations import read_annotations
from skyprint.data.labels.finder import ImageFinder, folded
from skyprint.data.labels.marks import Annotation
from skyprint.data.labels.names import PointNames, is_generic
from skyprint.data.labels.table import read_table
from skyprint.data.problems import Problems
from skyprint.errors import SkyprintError

TABLE_SUFFIXES = {".csv", ".tsv"}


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
    files = files_under(root, IMAGE_SUFFIXES | TABLE_SUFFIXES | {".json"})
    finder = ImageFinder(file for file in files if file.suffix.lower() in IMAGE_SUFFIXES)
    is_one_file = data.is_file() and data.suffix.lower() not in (".yaml", ".yml")
    json_files = [file for file in files if file.suffix.lower() == ".json"]
    json_files = [data] if data in json_files else json_files
    annotations = read_annotations(json_files, finder, names, problems) if names else {}

    placed = places(sorted({*finder.images, *annotations}), root)
    listed = {path: Listed(path, *place, annotations.get(path)) for path, place in placed.items()}
    for path, annotation in annotations.items():
        if annotation.file.stem != path.stem:
            listed[path].part = listed[path].part or part_in_name(annotation.file)
    if is_one_file and data in json_files:
        listed = {path: listed[path] for path in annotations}
    elif labelled := _from_tables([data] if is_one_file else _tables(files, placed), finder, listed, problems):
        listed = (
            labelled if is_one_file else {p: Listed(p, e.part, "", e.annotation) for p, e in listed.items()} | labelled
        )
    elif is_one_file:
        listed = {}
    if not listed:
        problems.raise_errors()
        raise SkyprintError(
            f"{data} {'names' if is_one_file else 'holds'} no images. Give class folders, as in DATA/<class>/<image>, "
            "or images with a CSV of file and label, or with Labelme, COCO or YOLO annotations."
        )
    entries = _with_parts(list(listed.values()), root, problems)
    _settle_types(entries)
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


def _tables(files: list[Path], placed: dict[Path, Place]) -> list[Path]:
    """Beside class folders, a table is more likely a result than the labels, unless its name says so."""
    tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    named = [table for table in tables if "label" in table.stem.lower()]
    return named if named or len({place.label for place in placed.values()} - {""}) > 1 else tables


def _from_tables(
    tables: list[Path], finder: ImageFinder, listed: dict[Path, Listed], problems: Problems
) -> dict[Path, Listed]:
    labelled: dict[Path, Listed] = {}
    for table in tables:
        with problems.collected():
            for path, (label, part) in read_table(table, finder, problems).items():
                if part and not part_named(part):
                    raise SkyprintError(f"{table} puts {path.name} in the split {part!r}. Use train, val or test.")
                if path in labelled and labelled[path].label != label:
                    raise SkyprintError(f"{table} and another table label {path} differently. Give one as DATA.")
                known = listed.get(path, Listed(path, None, ""))
                part_of_file = part_in_name(table) if len(tables) > 1 else None
                labelled[path] = Listed(path, part_named(part) or known.part or part_of_file, label, known.annotation)
    return labelled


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


def _settle_types(entries: list[Listed]) -> None:
    """Give each mark its type: its own label where labels tell types apart better than folders, else its folder's."""
    marked = [(entry, mark) for entry in entries if entry.annotation for mark in entry.annotation.marks]
    named = [(entry, mark) for entry, mark in marked if not is_generic(mark.label)]
    by_folder = defaultdict(set)
    for entry, mark in named:
        by_folder[entry.label].add(folded(mark.label))
    has_folders = len({entry.label for entry in entries} - {""}) > 1
    says_more = 2 * len(named) > len(marked) and any(len(labels) > 1 for labels in by_folder.values())
    by_label = len(set().union(*by_folder.values())) > 1 and (says_more or not has_folders)
    aircraft_labels = {mark.label for _, mark in marked if mark.has_points}
    for entry in entries:
        if annotation := entry.annotation:
            if not by_label and aircraft_labels:  # a box of another name, with no points, is a hangar or a lorry
                kept = aircraft_labels | {entry.label}
                annotation.marks = [mark for mark in annotation.marks if mark.label in kept or is_generic(mark.label)]
            for mark in annotation.marks:
                mark.label = entry.label if not by_label else "" if is_generic(mark.label) else mark.label
        if by_label:
            entry.label = ""


def _unify_spellings(entries: list[Listed]) -> None:
    """Labels that differ only in case, or in how accents are stored, are one class under its commonest spelling."""
    holders = [*entries, *(mark for entry in entries if entry.annotation for mark in entry.annotation.marks)]
    commonest = Counter(holder.label for holder in holders).most_common()  # type: ignore[attr-defined]
    spellings = {folded(label): unicodedata.normalize("NFC", label) for label, _ in reversed(commonest)}
    for holder in holders:
        holder.label = spellings[folded(holder.label)]  # type: ignore[attr-defined]
