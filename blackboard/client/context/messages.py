"""Reads the message forms of Anthropic's API, and of OpenAI's Chat Completions and Responses."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

ChatMessage = dict[str, Any]

_THINKING = ("thinking", "redacted_thinking")
_MODEL_ITEMS = ("reasoning", "program", "mcp_approval_request")
_SETUP_ITEMS = ("additional_tools", "configuration_update", "compaction", "mcp_list_tools")
_BLANK_SCREENSHOT = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class Slot(NamedTuple):
    """A field that can be cleared."""

    holder: ChatMessage
    field: str
    form: Callable[[str, Any], Any] = lambda note, old: note
    """Gives a note the form that the field must have."""


def kind_of(item: Any) -> str:
    return str(item.get("type") or "") if isinstance(item, dict) else ""


def blocks_of(message: ChatMessage) -> list[ChatMessage]:
    content = message.get("content")
    return [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []


def as_text(content: Any) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def is_from_model(message: ChatMessage) -> bool:
    kind = kind_of(message)
    return message.get("role") == "assistant" or kind.endswith("_call") or kind in _MODEL_ITEMS


def is_instruction(message: ChatMessage) -> bool:
    return message.get("role") in ("system", "developer") or kind_of(message) in _SETUP_ITEMS


def is_request(message: ChatMessage) -> bool:
    """Whether the user says something in it, beside any tool results."""
    return message.get("role") == "user" and bool(without_results(message).get("content"))


def without_results(message: ChatMessage) -> ChatMessage:
    if not isinstance(content := message.get("content"), list):
        return message
    return {**message, "content": [each for each in content if kind_of(each) != "tool_result"]}


def without_thinking(message: ChatMessage) -> ChatMessage:
    if not any(kind_of(block) in _THINKING for block in blocks_of(message)):
        return message
    kept = [block for block in message["content"] if kind_of(block) not in _THINKING]
    return {**message, "content": kept or [{"type": "text", "text": "[Thinking was cleared.]"}]}


def pairing_ids(message: ChatMessage) -> list[str]:
    """The ids of the calls that it makes or answers."""
    ids = [message.get(name) for name in ("call_id", "tool_call_id", "approval_request_id")]
    if kind_of(message) in ("mcp_approval_request", "local_shell_call_output"):
        ids.append(message.get("id"))
    ids += [call.get("id") for call in message.get("tool_calls") or ()]
    for block in blocks_of(message):
        is_call = kind_of(block).endswith("tool_use")
        ids.append(block.get("id" if is_call else "tool_use_id"))
    return [each for each in ids if isinstance(each, str)]


def results_in(message: ChatMessage) -> Iterator[Slot]:
    match kind_of(message):
        case _ if message.get("role") in ("tool", "function") and "content" in message:
            yield Slot(message, "content")
        case "shell_call_output" if message.get("output"):
            yield Slot(message, "output", _as_shell_output)
        case "computer_call_output":
            yield Slot(message, "output", _as_screenshot)
        case kind if kind.endswith("_call_output") and message.get("output"):
            yield Slot(message, "output")
    for block in blocks_of(message):
        if kind_of(block) == "tool_result" and "content" in block:
            yield Slot(block, "content")


def arguments_in(message: ChatMessage) -> Iterator[Slot]:
    """The arguments of its calls, and the results of those that the provider ran itself."""
    for call in (message, *(message.get("tool_calls") or ())):
        kind = kind_of(call)
        holder = call.get(kind) if kind in ("function", "custom") else call
        if not isinstance(holder, dict):
            continue
        if kind in ("function", "function_call", "mcp_call") and holder.get("arguments"):
            yield Slot(holder, "arguments", lambda note, old: json.dumps({"cleared": note}))
        if kind in ("custom", "custom_tool_call") and holder.get("input"):
            yield Slot(holder, "input")
    match message:
        case {"type": "apply_patch_call", "operation": {"diff": _}}:
            yield Slot(message["operation"], "diff")
        case {"type": "shell_call", "action": {"commands": _}}:
            yield Slot(message["action"], "commands", lambda note, old: [f"# {note}"])
        case {"type": "mcp_call", "output": str()}:
            yield Slot(message, "output")
    for block in blocks_of(message):
        if kind_of(block) == "tool_use" and block.get("input"):
            yield Slot(block, "input", lambda note, old: {"cleared": note})


def _as_shell_output(note: str, old: Any) -> Any:
    first, *rest = old
    blank = {"stdout": "", "stderr": ""}
    return [{**first, **blank, "stdout": note}, *({**each, **blank} for each in rest)]


def _as_screenshot(note: str, old: Any) -> Any:
    return {"type": "computer_screenshot", "image_url": _BLANK_SCREENSHOT}


def followed_by(message: ChatMessage, content: Any) -> ChatMessage:
    """The user's message with more content, text or blocks, at its end."""
    own = message.get("content", "")
    if not isinstance(own, list) and not isinstance(content, list):
        return {**message, "content": f"{own}\n\n{content}"}
    parts = [each if isinstance(each, list) else [each] for each in (own, content) if each]
    blocks = [block for part in parts for block in part]
    kind = "input_text" if any(kind_of(block).startswith("input_") for block in blocks) else "text"
    typed = [{"type": kind, "text": each} if isinstance(each, str) else each for each in blocks]
    return {**message, "content": typed}
