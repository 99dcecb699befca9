"""Hits as a GeoJSON layer."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from skyprint.data.files import written_whole
from skyprint.errors import SkyprintError
from skyprint.retrieval.hits import Hit


def write_geojson(path: Path, hits: Iterable[tuple[Hit, Mapping[str, object]]]) -> None:
    """A feature for each hit and its properties. One without a georeference has no geometry."""
    features = [{"type": "Feature", "geometry": _footprint(hit), "properties": own} for hit, own in hits]
    if features and not any(feature["geometry"] for feature in features):
        raise SkyprintError(f"No hit has a georeference, so {path} would show nothing. Write a .csv file instead.")
    with written_whole(path) as partial:
        partial.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _footprint(hit: Hit) -> dict[str, object] | None:
    if hit.corners is None:
        return None
    ring = np.reshape(hit.corners, (4, 2))[[0, 1, 2, 3, 0]]
    if abs(np.unwrap(ring[:, 0], period=360)[-1] - ring[0, 0]) > 180:
        ring = _around_pole(ring[:4])
    x, y = (ring - ring[0]).T
    is_clockwise = x[:-1] @ y[1:] < x[1:] @ y[:-1]  # the standard wants the other way round
    return {"type": "Polygon", "coordinates": [(ring[::-1] if is_clockwise else ring).tolist()]}


def _around_pole(corners: np.ndarray) -> np.ndarray:
    """In degrees, a tile that holds a pole is a band along the edge of the map."""
    lons, lats = (corners[:, 0] + 180) % 360 - 180, corners[:, 1]
    edge, pole = np.interp(180, lons, lats, period=360), 90 * np.sign(lats.sum())
    along = sorted(zip(lons, lats, strict=True))
    return np.array([(-180, edge), *along, (180, edge), (180, pole), (-180, pole), (-180, edge)])
