"""DOTA text files: four corners a line, as labels of one image or as a detector's results for one class."""

from collections import defaultdict
from pathlib import Path

from skyprint.data.labels.marks import Annotation, Mark, positions
from skyprint.data.text import read_text
from skyprint.errors import SkyprintError

HEADERS = ("imagesource", "gsd", "acquisition")


def is_dota(file: Path) -> bool:
    """A YOLO line is all numbers, none far above 1 but its first."""
    words = next((line.split() for line in read_text(file).splitlines() if line.strip()), [""])
    numbers = [float(word) for word in words[1:8] if _is_number(word)]
    return words[0].startswith(HEADERS) or (len(words) in (9, 10) and max(numbers, default=0) > 2)


def read_dota(file: Path) -> dict[str, Annotation]:
    """By the name of each image."""
    marks = defaultdict(list)
    for number, line in enumerate(read_text(file).splitlines(), 1):
        words = line.split()
        if not words or words[0].startswith(HEADERS):
            continue
        try:
            if not _is_number(words[8]):
                marks[file.stem].append(Mark(outline=positions(words[:8]), label=words[8]))
            elif len(words) == 10 and not (_is_number(words[0]) and float(words[1]) > 1):  # image, score, corners
                marks[words[0]].append(Mark(outline=positions(words[2:]), label=file.stem.removeprefix("Task1_")))
            else:
                raise ValueError("it names no class")
        except (ValueError, IndexError) as error:
            raise SkyprintError(
                f"{file}, line {number}, is no DOTA box ({error}). Write x1 y1 x2 y2 x3 y3 x4 y4 CLASS."
            ) from error
    return {image: Annotation(file, found) for image, found in (marks or {file.stem: []}).items()}


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
