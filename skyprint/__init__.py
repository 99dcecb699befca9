"""Aircraft recognition and scene search in overhead imagery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skyprint.errors import SkyprintError

if TYPE_CHECKING:
    from skyprint.aircraft.labelling import propose_labels
    from skyprint.aircraft.recognizer import Recognition, Recognizer
    from skyprint.reduction.elargevis import ELargeVis
    from skyprint.retrieval.embedder import Embedder
    from skyprint.retrieval.hits import Hit
    from skyprint.retrieval.index import Index
    from skyprint.training.pretrained import pretrained_embedder

__version__ = "0.1.0"
__all__ = [
    "ELargeVis",
    "Embedder",
    "Hit",
    "Index",
    "Recognition",
    "Recognizer",
    "SkyprintError",
    "pretrained_embedder",
    "propose_labels",
]

# Loaded on first use, so that `skyprint --help` does not wait for torch.
_HOMES = {
    "ELargeVis": "reduction.elargevis",
    "Embedder": "retrieval.embedder",
    "Hit": "retrieval.hits",
    "Index": "retrieval.index",
    "Recognition": "aircraft.recognizer",
    "Recognizer": "aircraft.recognizer",
    "pretrained_embedder": "training.pretrained",
    "propose_labels": "aircraft.labelling",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skyprint' has no attribute {name!r}")
    return getattr(import_module(f"skyprint.{_HOMES[name]}"), name)
