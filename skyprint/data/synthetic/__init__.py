"""Generated aircraft chips and scenes, for tests and demos that need no download."""

from .airframes import AIRFRAMES, Airframe
from .chips import draw_chip
from .folders import write_aircraft, write_scenes
from .scenes import SCENES, draw_scene

__all__ = ["AIRFRAMES", "SCENES", "Airframe", "draw_chip", "draw_scene", "write_aircraft", "write_scenes"]
