"""Counts images as providers charge for them, by their size in pixels and not in bytes."""

import base64
import math
import struct
from contextlib import suppress
from typing import Any

from blackboard.client.context.messages import kind_of

_IMAGES = ("image", "image_url", "input_image", "computer_screenshot", "image_generation_call")
_MAX_IMAGE_TOKENS = 1600
"""What Anthropic charges for an image that it has scaled down. Also used if the size is unknown."""
_HEADER_CHARS = 100_000


def is_image(block: Any) -> bool:
    if kind_of(block) not in _IMAGES:
        return False
    return any(name in block for name in ("source", "image_url", "file_id", "result"))


def without_images(value: Any) -> tuple[Any, int]:
    """Returns a JSON value with null for each image, and the tokens that those take."""
    if is_image(value):
        return None, _image_tokens(value)
    if not isinstance(value, dict | list):
        return value, 0
    parts = list(map(without_images, value.values() if isinstance(value, dict) else value))
    rest = [part for part, _ in parts]
    tokens = sum(tokens for _, tokens in parts)
    return dict(zip(value, rest, strict=True)) if isinstance(value, dict) else rest, tokens


def _image_tokens(block: dict[str, Any]) -> int:
    image = block.get("source") or block.get("image_url") or block.get("result")
    details = image if isinstance(image, dict) else {"url": image, "detail": block.get("detail")}
    if details.get("detail") == "low":
        return 85
    width, height = _size(str(details.get("data") or details.get("url")).rpartition(",")[2])
    if not (width and height):
        return _MAX_IMAGE_TOKENS
    if block["type"] == "image":
        scale = min(1, 1568 / max(width, height))
        return min(math.ceil(width * height * scale**2 / 750), _MAX_IMAGE_TOKENS)
    scale = min(1, 2048 / max(width, height), 768 / min(width, height))
    return 85 + 170 * math.ceil(width * scale / 512) * math.ceil(height * scale / 512)


def _size(encoded: str) -> tuple[int, ...]:
    """The width and height of a PNG, GIF or JPEG in base64. Zeros for anything else."""
    with suppress(ValueError, struct.error):
        data = base64.b64decode(encoded[:_HEADER_CHARS], validate=True)
        if data.startswith(b"\x89PNG") and data[12:16] == b"IHDR":
            return struct.unpack_from(">II", data, 16)
        if data.startswith(b"GIF8"):
            return struct.unpack_from("<HH", data, 6)
        offset = 2
        while data.startswith(b"\xff\xd8"):
            marker, length, _, height, width = struct.unpack_from(">HHBHH", data, offset)
            if marker in (0xFFC0, 0xFFC1, 0xFFC2):
                return width, height
            offset += 2 + length
    return 0, 0
