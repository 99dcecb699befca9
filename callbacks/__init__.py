"""What follows a fit."""

from .export import ExportNetwork
from .fit_reducer import FitReducer
from .previews import ConfusionPreview, KeypointPreview

__all__ = ["ConfusionPreview", "ExportNetwork", "FitReducer", "KeypointPreview"]
