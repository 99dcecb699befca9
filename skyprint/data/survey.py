"""Reading a whole data set once: its samples, and all that is wrong with it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from skyprint.console import track
from skyprint.data.batches import cores, in_threads
from skyprint.data.duplicates import duplicate_pairs, signature
from skyprint.data.folders import PARTS
from skyprint.data.images import open_image
from skyprint.data.labels.marks import Mark
from skyprint.data.labels.names import PointNames
from skyprint.data.listing import Listed, list_data
from skyprint.data.picture import Banded, Picture
from skyprint.data.points import MIRRORED_ORDER, POINTS, has_swapped_wings, is_known, mask_outside
from skyprint.data.problems import Problems
from skyprint.data.reading import WHITES, Reading
from skyprint.data.samples import Sample, has_classes
from skyprint.data.windows import Window

CACHE_BYTES = 2**30
FILES_TO_LEARN_FROM = 200
SMALLEST_SHARE_OF_CHIP = 0.25  # an aircraft that is smaller in its image is cut out


@dataclass
class Survey:
    parts: dict[str, list[Sample]]  # "train", "val" and "test", as far as they exist
    reading: Reading
    problems: Problems
    duplicates: list[tuple[Sample, Sample]]


def survey(data: Path, names: PointNames | None, reading: Reading = Reading(), learn: bool = True) -> Survey:
    """With `names`, the samples are the annotated aircraft. With `learn`, the training images complete `reading`."""
    problems = Problems()
    entries = list_data(data, names, problems)
    if learn:
        reading = _learn_reading([entry for entry in entries if entry.part == "train"], reading)
    has_aircraft = any(entry.annotation and entry.annotation.marks for entry in entries)
    has_types = has_classes(entry.label for entry in entries)
    inspect = partial(_inspect, reading=reading, keep_bare=has_types or not has_aircraft)

    part_of, signatures, room = {}, [], CACHE_BYTES
    inspected = track(in_threads(inspect, entries, cores()), len(entries), "Checking images")
    for entry, (found, own) in zip(entries, inspected, strict=True):
        problems.errors += own.errors
        problems.warnings += own.warnings
        for sample, mark in found:
            room -= sample.read().nbytes
            part_of[sample if room > 0 else replace(sample, pixels=None)] = str(entry.part)
            signatures.append(mark)
    samples = list(part_of)
    duplicates = [(samples[i], samples[j]) for i, j in duplicate_pairs(np.array(signatures))]
    _report_duplicates(duplicates, part_of, problems)
    parts = {part: [sample for sample in samples if part_of[sample] == part] for part in PARTS}
    _report_classes(parts, problems)
    return Survey({part: members for part, members in parts.items() if members}, reading, problems, duplicates)


def _learn_reading(entries: list[Listed], reading: Reading) -> Reading:
    whites, band_counts = defaultdict(list), []
    for entry in entries[:: max(len(entries) // FILES_TO_LEARN_FROM, 1)]:
        with Problems().collected(), open_image(entry.path, reading) as picture:  # the full pass reports the errors
            if isinstance(picture, Banded):
                band_counts.append(len(picture.tags))
                if picture.is_deep and picture.black_and_white in [(0, white) for white in WHITES]:
                    whites[picture.dtype].append(picture.black_and_white[1])
    return replace(
        reading,
        band_count=max(band_counts) if reading.bands and band_counts else None,
        usual_whites={dtype: float(np.quantile(own, 0.9, method="higher")) for dtype, own in whites.items()},
    )


def _inspect(entry: Listed, reading: Reading, keep_bare: bool) -> tuple[list[tuple[Sample, np.ndarray]], Problems]:
    """The samples of one image, each with its signature."""
    problems, found, annotation = Problems(), [], entry.annotation
    embedded = annotation.embedded if annotation else None
    with problems.collected(), open_image(embedded or entry.path, reading, str(entry.path)) as picture:
        marks = []
        if annotation:
            annotation.check_size(picture)
            marks = annotation.in_pixels(picture.width, picture.height)
            for mark in marks:
                _mend_points(mark, picture, f"{annotation.file}: in {entry.path.name},", problems)
        for mark in marks or [Mark(label=entry.label)] * keep_bare:
            window = _window(mark, picture, is_alone=len(marks) <= 1)
            if window is None:
                problems.warnings.append(f"{entry.path} has an aircraft with no usable box or points. It is left out.")
                continue
            pixels = picture.read(window)
            own_window = None if window == picture.whole else window
            pixels = pixels.copy() if own_window else pixels  # a view would keep the whole scene in memory
            sample = Sample(
                entry.path, mark.label, window.from_image(mark.points), own_window, reading, embedded, pixels
            )
            found.append((sample, signature(pixels)))
    return found, problems


def _mend_points(mark: Mark, picture: Picture, where: str, problems: Problems) -> None:
    if has_swapped_wings(mark.points):
        mark.points = mark.points[MIRRORED_ORDER]
        x, y = np.nanmean(mark.points, axis=0)
        problems.warnings.append(
            f"{where} the wings near ({x:.0f}, {y:.0f}) are swapped, and are read the other way round. "
            "With the nose up, the left wing is on the left."
        )
    # Labelling tools let a point on the edge lie a fraction of a pixel outside.
    size = np.array([picture.width, picture.height])
    inside = np.clip(mask_outside(mark.points + 1, *(size + 2)) - 1, 0, size).astype(np.float32)
    for index in np.flatnonzero(is_known(mark.points) & ~is_known(inside)):
        x, y = mark.points[index]
        problems.warnings.append(f"{where} the {POINTS[index]} at ({x:.0f}, {y:.0f}) is out of frame, and is left out.")
    mark.points = inside


def _window(mark: Mark, picture: Picture, is_alone: bool) -> Window | None:
    corners = mark.points if mark.outline is None else mark.outline
    if mark.outline is None and is_known(corners).sum() < 3:  # too few to show the aircraft's size
        return picture.whole if is_alone else None
    size = (np.nanmax(corners, axis=0) - np.nanmin(corners, axis=0)).max()
    if is_alone and size >= SMALLEST_SHARE_OF_CHIP * max(picture.width, picture.height):
        return picture.whole
    window = Window.around(corners)
    return window if size >= 2 and window.within(picture.width, picture.height) else None


def _report_duplicates(pairs: list[tuple[Sample, Sample]], part_of: dict[Sample, str], problems: Problems) -> None:
    leaks, others = [], []
    for first, second in pairs:
        both = f"{first.name} and {second.name} are duplicates"
        if part_of[first] != part_of[second]:
            leaks.append(f"{both} across {part_of[first]} and {part_of[second]}, which flatters the score. Remove one.")
        elif first.label != second.label:
            others.append(f"{both} with different labels. Remove one, or correct its label.")
        else:
            others.append(f"{both}. A split keeps them together.")
    problems.warnings[:0] = leaks
    problems.warnings += others


def _report_classes(parts: dict[str, list[Sample]], problems: Problems) -> None:
    counts = Counter(sample.label for sample in parts["train"] if sample.label)
    unlabelled = [sample for sample in parts["train"] if not sample.label]
    if len(counts) > 1:
        for label in sorted(label for label, count in counts.items() if count == 1):
            problems.warnings.append(f"The class {label!r} has one training image, so it cannot be validated.")
        if unlabelled:
            problems.warnings.append(
                f"{len(unlabelled)} training images, such as {unlabelled[0].name}, have no label, and teach no class."
            )
        for label in sorted({sample.label for sample in parts["val"] + parts["test"]} - {"", *counts}):
            problems.warnings.append(f"The class {label!r} has no training images, so it cannot be learnt.")
