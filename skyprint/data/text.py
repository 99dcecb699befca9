"""Text files from users."""

import json
from pathlib import Path
from typing import Any

import yaml

from skyprint.errors import SkyprintError

MOST_BYTES = 2**30


def read_text(path: Path) -> str:
    try:
        return _read(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SkyprintError(f"{path} is not UTF-8 text. Save it as UTF-8; in a spreadsheet, as CSV UTF-8.") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(_read(path))
    except (ValueError, RecursionError) as error:
        raise SkyprintError(f"{path} is not valid JSON in UTF-8 ({error}). Save it again, or remove it.") from error


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(_read(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise SkyprintError(f"{path} is not valid YAML ({' '.join(str(error).split())}). Correct it.") from error
    if not isinstance(document, dict):
        raise SkyprintError(f"{path} holds no settings. Write them as `name: value`.")
    return document


def _read(path: Path) -> bytes:
    if path.stat().st_size > MOST_BYTES:
        raise SkyprintError(f"{path} is past the limit of 1 GB for a text file. Split it.")
    return path.read_bytes()
