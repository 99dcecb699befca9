"""Images into and out of the API."""

import base64
import io
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from PIL import Image

from skyprint.data.images import open_image
from skyprint.data.reading import Reading
from skyprint.data.windows import Window

MOST_UPLOAD_BYTES = 32 * 2**20
MOST_UPLOAD_PIXELS = 50_000_000
PREVIEW_SIDE = 768
IMAGE_BODY = {"requestBody": {"required": True, "content": {"image/*": {"schema": {"format": "binary"}}}}}


async def _body(request: Request) -> bytes:
    """Counted as it arrives, since a client need not state its length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if max(len(body), int(request.headers.get("content-length", 0))) > MOST_UPLOAD_BYTES:
            raise HTTPException(413, f"The image is larger than {MOST_UPLOAD_BYTES >> 20} MB. Crop or compress it.")
    return bytes(body)


Upload = Annotated[bytes, Depends(_body)]


def decode(upload: bytes, reading: Reading) -> tuple[Image.Image, Window]:
    """Not an array, whose bands the models would choose from a second time."""
    with open_image(upload, reading, "The image", MOST_UPLOAD_PIXELS) as picture:
        return Image.fromarray(picture.read()), picture.whole


def encode(image: Image.Image, side: int) -> bytes:
    """As a JPEG of at most `side`, or a PNG if it has alpha."""
    image, file = image.copy(), io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "png" if image.mode == "RGBA" else "jpeg", quality=88)
    return file.getvalue()


def data_url(image: Image.Image) -> str:
    kind = "png" if image.mode == "RGBA" else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(encode(image, PREVIEW_SIDE)).decode()}"
