"""What "the same answers" means for each kind of model, when int8 is tried in the place of float32."""

from collections.abc import Sequence

import numpy as np

from skyprint.aircraft.calibration import hard_evidence
from skyprint.aircraft.detector import point_gaps
from skyprint.aircraft.doubt import Evidence
from skyprint.aircraft.parts import aircraft_view, part_boxes
from skyprint.aircraft.recognizer import Recognizer
from skyprint.aircraft.scores import PCK_SHARE
from skyprint.data.samples import Sample, at_most
from skyprint.data.saved_model import SavedModel
from skyprint.networks.int8 import CALIBRATION_IMAGES, FEWEST_VALIDATION_IMAGES, use_int8
from skyprint.retrieval.embedder import Embedder
from skyprint.retrieval.views import scene_view

MOST_COMPARED = 256
LEAST_SHARE = 0.99  # of the validation images; one that lies on the border of two answers may fall either way
LEAST_COSINES = 0.99, 0.95  # of the vectors, and of the appearances, whose whitening amplifies noise
LEAST_OWN_COSINE = 0.9  # of any one vector
USUAL_GAP = 0.01  # the median, over chips, of the farthest that a point moves


def faster_recognizer(saved: SavedModel, train: Sequence[Sample], val: Sequence[Sample]) -> SavedModel:
    """The types must be the same, and the points all but the same."""
    if len(val) < FEWEST_VALIDATION_IMAGES:
        return saved

    def answers(model: SavedModel) -> Evidence:
        return hard_evidence(Recognizer(model, "cpu"), at_most(val, MOST_COMPARED))

    def answers_alike(trial: SavedModel) -> bool:
        found = answers(trial)
        same = found.logits.argmax(axis=1) == exact.logits.argmax(axis=1) if exact.logits.size else 1
        gaps = point_gaps(found.points, exact.points)
        return bool(np.mean(same & (gaps < PCK_SHARE)) >= LEAST_SHARE and np.median(gaps) < USUAL_GAP)

    exact, images = answers(saved), [sample.read() for sample in at_most(train, CALIBRATION_IMAGES)]
    points = Recognizer(saved, "cpu").evidence(images).points
    for component in ("detector", "classifier"):
        if spec := saved.settings.get(component, {}).get("spec"):
            postures = [spec["posture"]] if "posture" in spec else ["none", "nose_tail"]
            chips = zip(images, points, strict=True)
            views = [aircraft_view(*chip, spec["size"], posture) for chip in chips for posture in postures]
            examples = [[view.image[None], part_boxes(view.points, spec["size"])[None]] for view in views]
            saved = use_int8(saved, component, examples, answers_alike)
    return saved


def faster_embedder(saved: SavedModel, train: Sequence[Sample], val: Sequence[Sample]) -> SavedModel:
    """The nearest class must be the same, and the vectors and appearances all but the same."""
    if len(val) < FEWEST_VALIDATION_IMAGES:
        return saved

    def answers(model: SavedModel) -> list[np.ndarray]:
        embedder = Embedder(model, "cpu")
        features = embedder.features_of(at_most(val, MOST_COMPARED))
        return [embedder.mapping(features), embedder.cues.appearances(features)]

    def answers_alike(trial: SavedModel) -> bool:
        found, centres = answers(trial), saved.arrays["cues.centres"]
        same = (found[0] @ centres.T).argmax(axis=1) == (exact[0] @ centres.T).argmax(axis=1) if len(centres) else 1
        cosines = np.array([(ours * theirs).sum(axis=1) for ours, theirs in zip(found, exact, strict=True)])
        same = same & (cosines[0] >= LEAST_OWN_COSINE)
        return bool(np.mean(same) >= LEAST_SHARE and (cosines.mean(axis=1) >= LEAST_COSINES).all())

    exact, size = answers(saved), saved.settings["backbone"]["spec"]["size"]
    examples = [[scene_view(sample.read(), size)[None]] for sample in at_most(train, CALIBRATION_IMAGES)]
    return use_int8(saved, "backbone", examples, answers_alike)
