"""Cuts a tool result short, and divides a cleared one into pages. Images stay images."""

from typing import Any

from blackboard.client.context.media import is_image, without_images
from blackboard.client.context.messages import as_text, kind_of
from blackboard.model.errors import NotFound
from blackboard.model.token_counts import TokenCounter

_TEXT_FIELDS = ("text", "stdout", "stderr")
_FOOTER_TOKENS = 30
_MIN_PAGE_TOKENS = 20


def can_cut(content: Any) -> bool:
    return isinstance(content, str | list)


def cut(content: Any, max_chars: int, note: str) -> Any:
    """Keeps about `max_chars` of the content's text, and says where the rest is."""
    if isinstance(content, str):
        return content if len(content) <= max_chars else _start(content, max_chars, note)
    blocks, left, is_cut = [], max_chars, False
    for block in content:
        fields = [name for name in _TEXT_FIELDS if isinstance(block, dict) and block.get(name)]
        if is_image(block):
            blocks.append(block)
        elif not fields:
            # A document or a search result is whole, or cleared.
            left -= len(as_text(block))
            kind = "input_text" if kind_of(block).startswith("input_") else "text"
            if left >= 0 or (isinstance(block, dict) and "outcome" in block):
                blocks.append(block)
            elif not is_cut:
                blocks.append({"type": kind, "text": note})
                is_cut = True
        elif not is_cut or "text" not in block:
            blocks.append(block := dict(block))
            for name in fields:
                if len(text := block[name]) > left:
                    block[name], is_cut = "" if is_cut else _start(text, left, note), True
                left -= len(text)
    return blocks


def _start(text: str, chars: int, note: str) -> str:
    return f"{note} It starts: {text[:chars]}…" if chars > 0 else note


def page_of(content: Any, page: int, max_tokens: int, count: TokenCounter) -> Any:
    """The pages of its text come first, and then a page for each image."""
    rest = without_images(content)[0]
    if isinstance(rest, list) and all(kind_of(b).endswith("text") for b in rest if b is not None):
        rest = "\n".join(block.get("text", "") for block in rest if block is not None)
    limit = max(max_tokens - _FOOTER_TOKENS, _MIN_PAGE_TOKENS)
    texts = _split(as_text(rest), limit, count) if rest else []
    images = _images_in(content)
    total = len(texts) + len(images)
    if type(page) is not int or not 1 <= page <= total:
        raise NotFound(f"That handle has the pages 1 to {total}.")
    footer = f"[Page {page} of {total}. Fetch page {page + 1} to read on.]" if page < total else ""
    if page <= len(texts):
        return f"{texts[page - 1]}\n{footer}" if footer else texts[page - 1]
    image = _as_input(images[page - len(texts) - 1])
    kind = "input_text" if image["type"] == "input_image" else "text"
    return [image, {"type": kind, "text": footer}] if footer else [image]


def _split(text: str, max_tokens: int, count: TokenCounter) -> list[str]:
    pages, start = [], 0
    while start < len(text):
        size = max_tokens * 4
        # Counted as the window will count it, with its escapes.
        while size > 1 and count(as_text([text[start : start + size]])) > max_tokens:
            size = size * 3 // 4
        pages.append(text[start : start + size])
        start += size
    return pages


def _images_in(value: Any) -> list[dict[str, Any]]:
    if is_image(value):
        return [value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [image for part in parts for image in _images_in(part)]


def _as_input(image: dict[str, Any]) -> dict[str, Any]:
    """The form in which a function's result may hold the image."""
    if image["type"] == "image_generation_call":
        url = f"data:image/{image.get('output_format', 'png')};base64,{image['result']}"
        return {"type": "input_image", "image_url": url}
    return {**image, "type": "input_image"} if image["type"] == "computer_screenshot" else image
