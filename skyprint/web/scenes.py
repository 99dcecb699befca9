"""The API of an index."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from skyprint.data.batches import cores
from skyprint.errors import SkyprintError
from skyprint.retrieval.hits import Hit
from skyprint.retrieval.index import Index
from skyprint.retrieval.overview import MapPoint, labels_of, map_of
from skyprint.web.pictures import IMAGE_BODY, Upload, data_url, decode, encode

MOST_HITS = 500
THUMBNAIL_SIDE = 256


@dataclass
class IndexSummary:
    images: int
    labels: list[str]
    has_places: bool


@dataclass
class Matches:
    hits: list[Hit]
    preview: str | None = None  # of an upload, which a browser may be unable to show as it is


def _options(
    k: Annotated[int, Query(ge=1, le=MOST_HITS)] = 10,
    label: str | None = None,
    folder: str | None = None,
    bbox: Annotated[str | None, Query(description="west,south,east,north, in degrees")] = None,
) -> dict[str, Any]:
    try:
        box = [float(word) for word in bbox.split(",")] if bbox else None
    except ValueError:
        raise SkyprintError("Give the box as four numbers: west, south, east and north.") from None
    return {"k": k, "label": label or None, "folder": folder or None, "bbox": box}


Options = Annotated[dict[str, Any], Depends(_options)]


def scene_routes(index: Index) -> APIRouter:
    routes = APIRouter()
    embedding, laying_out = threading.Semaphore(cores()), threading.Lock()
    map_at = lru_cache(1)(lambda _version: map_of(index.store))

    @routes.get("/index")
    def summary() -> IndexSummary:
        index.store.refresh()
        return IndexSummary(len(index), labels_of(index.store), index.store.count("lon IS NOT NULL") > 0)

    @routes.post("/search", openapi_extra=IMAGE_BODY)
    def search(upload: Upload, options: Options) -> Matches:
        with embedding:
            image, _ = decode(upload, index.reading)
            return Matches(index.search(image, **options)[0], data_url(image))

    @routes.get("/images/{id}/similar")
    def similar(id: str, options: Options) -> Matches:
        return Matches(index.similar(id, **options))

    @routes.get("/images/{id}/thumbnail", response_class=Response)
    def thumbnail(id: str) -> Response:
        headers = {"Cache-Control": "private, max-age=300"}
        return Response(encode(index.read(id), THUMBNAIL_SIDE), headers=headers, media_type="image/jpeg")

    @routes.get("/map")
    def scene_map() -> list[MapPoint]:
        with laying_out:
            index.store.refresh()
            return map_at(index.store.version)

    return routes
