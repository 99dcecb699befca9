"""Where on Earth the windows of an image lie."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skyprint.data.picture import Banded, Picture
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

WGS_84 = "EPSG:4326"
DRIVERS = ["GTiff", "JP2OpenJPEG", "JPEG", "PNG", "BMP", "GIF", "WEBP"]
CENTRE_AND_CORNERS = np.array([(0.5, 0.5), (0, 0), (0, 1), (1, 1), (1, 0)])


class Place(NamedTuple):
    """In degrees of WGS 84."""

    lon: float
    lat: float
    corners: list[float]  # longitude and latitude of each of the four in turn


def side_files(image: Path) -> list[Path]:
    """Those beside `image` that can name its coordinate system."""
    return [file for file in (Path(f"{image}.aux.xml"), image.with_suffix(".prj")) if file.is_file()]


def places(picture: Picture, file: Path, windows: Sequence[Window]) -> Sequence[Place | None]:
    """None for a window of an image without a georeference, or off the globe."""
    if not (isinstance(picture, Banded) or side_files(file)):  # most chips, which so need no GDAL
        return [None] * len(windows)

    import rasterio
    from rasterio._err import CPLE_BaseError

    boxes = np.array(windows, float).reshape(-1, 1, 4)
    columns, rows = (boxes[..., :2] + CENTRE_AND_CORNERS * boxes[..., 2:]).reshape(-1, 2).T
    try:
        # Opened again, since here GDAL may look at world files and the .aux.xml: it reads no pixels.
        with (
            rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE", GDAL_PAM_ENABLED=True),
            rasterio.io.DatasetReader(file, driver=DRIVERS) as dataset,
        ):
            degrees = _to_degrees(dataset, file.with_suffix(".prj"), columns, rows)
    except (ValueError, OSError, CPLE_BaseError) as error:
        raise SkyprintError(
            f"The georeference of {file} cannot be read ({error}). Correct or remove it, and any .prj or .aux.xml."
        ) from error
    return [None] * len(windows) if degrees is None else list(map(_place, degrees.reshape(-1, 5, 2)))


def _to_degrees(dataset: Any, projection: Path, columns: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    from rasterio import crs, transform, warp

    system, placing = dataset.crs, dataset.transform
    if placing.is_identity:
        placing, system = dataset.gcps
        if not placing and dataset.rpcs:
            placing, system = dataset.rpcs, crs.CRS.from_string(WGS_84)
    if not system and projection.is_file():
        system = crs.CRS.from_wkt(projection.read_text(encoding="utf-8-sig"))
    if not (placing and system and (system.is_geographic or system.is_projected)):
        return None
    heights = np.full(len(rows), getattr(placing, "height_off", 0))
    x, y = transform.xy(placing, rows, columns, heights, offset="ul")
    return np.transpose(warp.transform(system, WGS_84, x, y))


def _place(degrees: np.ndarray) -> Place | None:
    if not np.isfinite(degrees).all() or np.abs(degrees[:, 1]).max() > 90:
        return None
    centre = (degrees[0, 0] + 180) % 360 - 180
    degrees[:, 0] = centre + (degrees[:, 0] - centre + 180) % 360 - 180  # a tile on the antimeridian stays small
    (lon, lat), *corners = degrees.round(7).tolist()
    return Place(lon, lat, [value for corner in corners for value in corner])
