"""A recipe is a folder with one LightningCLI config for each stage."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from skyprint.errors import SkyprintError

STAGES = {"aircraft": ("detector", "classifier"), "retrieval": ("retrieval",)}
ALL_STAGES = [stage for stages in STAGES.values() for stage in stages]


def configs_folder() -> Path:
    return Path(str(files("skyprint.configs")))


def as_overrides(settings: dict[str, Any]) -> dict[str, str]:
    """Values from YAML as they would be typed on the command line."""
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in settings.items()}


def stage_config(recipe: str, stage: str) -> Path:
    """`recipe` is the name of one that ships with skyprint, or the path of a folder like theirs."""
    shipped = sorted(path.parent.name for path in configs_folder().glob(f"*/{stage}.yaml"))
    config = (configs_folder() / recipe if recipe in shipped else Path(recipe)) / f"{stage}.yaml"
    if not config.is_file():
        raise SkyprintError(
            f"There is no recipe {recipe!r}. Use {', '.join(shipped)}, or a folder that holds a {stage}.yaml."
        )
    return config


def stage_overrides(overrides: dict[str, str], job: str, stage: str) -> list[str]:
    """The arguments for one stage: an override that names a stage is for that one, any other for all."""
    arguments = []
    for key, value in overrides.items():
        first, _, rest = key.partition(".")
        if first in ALL_STAGES and first not in STAGES[job]:
            raise SkyprintError(f"--{key} is for another job. This one has {' and '.join(STAGES[job])}.")
        if first == stage or first not in ALL_STAGES:
            arguments.append(f"--{rest if first == stage else key}={value}")
    return arguments
