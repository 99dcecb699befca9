"""The LightningModules of the three stages."""

from .keypoint_detector import KeypointDetector
from .nlffnet_classifier import NLFFNetClassifier
from .retrieval_backbone import RetrievalBackbone

__all__ = ["KeypointDetector", "NLFFNetClassifier", "RetrievalBackbone"]
