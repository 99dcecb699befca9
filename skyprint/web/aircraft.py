"""The API of an aircraft model."""

import threading
from dataclasses import dataclass

import cv2
import numpy as np
from fastapi import APIRouter
from PIL import Image

from skyprint.aircraft.explanation import Explanation, explain
from skyprint.aircraft.parts import part_outlines
from skyprint.aircraft.recognizer import Recognizer
from skyprint.data.points import POINTS
from skyprint.networks.nlffnet import NLFFNet
from skyprint.web.pictures import IMAGE_BODY, Upload, data_url, decode

HEATMAP_SIDE = 192
HEATMAP_OPACITY = 0.75

Position = list[float]  # x and y


@dataclass
class ModelSummary:
    types: list[str]


@dataclass
class Likelihood:
    type: str
    probability: float


@dataclass
class Aircraft:
    """Positions are pixels of the upload. The two images are data URLs, and each covers all of it."""

    types: list[Likelihood]
    uncertain: bool
    doubt: float
    heading_deg: float
    points: dict[str, Position]
    parts: dict[str, list[Position]]
    width: int
    height: int
    preview: str
    heatmap: str | None


def aircraft_routes(recognizer: Recognizer) -> APIRouter:
    routes, one_at_a_time = APIRouter(), threading.Lock()
    network = NLFFNet.from_saved(recognizer.saved) if recognizer.types else None  # Grad-CAM needs PyTorch

    @routes.get("/model")
    def summary() -> ModelSummary:
        return ModelSummary(recognizer.types)

    @routes.post("/recognize", openapi_extra=IMAGE_BODY)
    def recognize(upload: Upload) -> Aircraft:
        with one_at_a_time:
            image, whole = decode(upload, recognizer.reading)
            explanation = explain(recognizer, image, network=network) if network else None
            answer = explanation.answer if explanation else recognizer.predict(image)[0]
        points, parts = whole.to_image(answer.point_array()), {}
        if network and network.spec.parts:
            outlines = part_outlines(points, network.spec.size, network.spec.posture)
            parts = dict(zip(POINTS, outlines.tolist(), strict=True))
        return Aircraft(
            [Likelihood(*pair) for pair in sorted(answer.probabilities.items(), key=lambda pair: -pair[1])],
            answer.uncertain,
            answer.doubt,
            answer.heading_deg,
            dict(zip(POINTS, points.tolist(), strict=True)),
            parts,
            whole.width,
            whole.height,
            data_url(image),
            data_url(_heatmap(explanation)) if explanation else None,
        )

    return routes


def _heatmap(explanation: Explanation) -> Image.Image:
    """Grad-CAM, turned back from the upright view onto the chip, and clear where it is cold."""
    shape = np.array(explanation.image.shape[1::-1])
    size = np.maximum(HEATMAP_SIDE * shape // shape.max(), 1)
    to_view = explanation.view.matrix @ np.diag([*shape / size, 1])
    heat = cv2.warpAffine(explanation.whole, to_view[:2], size.tolist(), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return Image.fromarray(np.dstack([colours, (255 * HEATMAP_OPACITY * heat).astype(np.uint8)]))
