"""The DataModules of the three stages."""

from .aircraft import AircraftDataModule, KeypointDataModule
from .scenes import SceneDataModule

__all__ = ["AircraftDataModule", "KeypointDataModule", "SceneDataModule"]
