"""Generated aircraft chips and scenes, for tests, demos and data without points."""

from .airframes import AIRFRAMES, Airframe
from .chips import draw_chip
from .folders import write_aircraft, write_scenes
from .lookalikes import draw_lookalike
from .scenes import SCENES, draw_scene

__all__ = [
    "AIRFRAMES",
    "SCENES",
    "Airframe",
    "draw_chip",
    "draw_lookalike",
    "draw_scene",
    "write_aircraft",
    "write_scenes",
]
