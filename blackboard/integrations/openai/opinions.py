"""The form in which a model is asked for its opinion, and reading what it really writes."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, field_validator

from blackboard.model.findings import Topic
from blackboard.model.values import value_key

_MAX_OBJECTS_TRIED = 1000
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?(?:so )?sorry|I apologi[sz]e|unfortunately|as an AI[\w ]{0,30})?\W{0,3}"
    r"(?:but )?I(?: can ?not| can['’]t| won['’]t| do not| don['’]t|(?: am|['’]m) (?:not |un)able"
    r" to| must) (?:help|assist|answer|provide|comply|know|tell|determine|decline|do that)\b",
    re.IGNORECASE,
)


class Opinion(BaseModel):
    value: Any
    note: str | None = None
    confidence: float | None = None

    @field_validator("note", mode="before")
    @classmethod
    def _text_only(cls, note: Any) -> str | None:
        return note if isinstance(note, str) else None

    @field_validator("confidence", mode="before")
    @classmethod
    def _as_share(cls, stated: Any) -> float | None:
        """Models often give a percentage or a word, whatever the prompt says."""
        with suppress(ValueError):
            if 0 <= (number := float(str(stated).removesuffix("%"))) <= 100:
                return number / 100 if number > 1 or str(stated).endswith("%") else number
        return None


def reply_format(value: dict[str, Any], *, strict: bool) -> dict[str, Any]:
    """`value` is a JSON Schema. Providers refuse most users' schemas if `strict` is set."""
    inner = {name: part for name, part in value.items() if name != "$defs"}
    fields = {
        "note": {"type": "string"},
        "value": {"anyOf": [inner, {"type": "null"}]},
        "confidence": {"type": "number"},
    }
    definitions = {"$defs": value["$defs"]} if "$defs" in value else {}
    return object_format("opinion", fields, strict=strict, **definitions)


def object_format(
    name: str, fields: dict[str, Any], *, strict: bool = True, **keywords: Any
) -> dict[str, Any]:
    schema = {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
    return {"name": name, "strict": strict, "schema": schema | keywords}


def without_thoughts(reply: str) -> str:
    return _THOUGHTS.sub("", reply).strip()


def is_refusal(text: Any) -> bool:
    return isinstance(text, str) and _REFUSAL.match(text.strip()) is not None


def read_opinion(reply: str) -> Opinion | None:
    """The last opinion in a reply, which may have thoughts or a code fence around it."""
    reply = without_thoughts(reply)
    decoder, found, end = json.JSONDecoder(strict=False), None, 0
    for _ in range(_MAX_OBJECTS_TRIED):
        if (start := reply.find("{", end)) < 0:
            break
        try:
            content, end = decoder.raw_decode(reply, start)
            found = Opinion.model_validate(content)
        except (ValueError, RecursionError):
            end = start + 1
    if found is None:
        return Opinion(value=None, note=reply) if is_refusal(reply) else None
    if is_refusal(found.value) or (isinstance(found.value, str) and not found.value.strip()):
        return Opinion(value=None, note=found.value or found.note)
    return found


def typed_as_on_topic(value: Any, topic: Topic) -> Any:
    """A model writes 42 and "42" at random. Gives it the type that the topic has, or a number's."""
    typed = value
    if isinstance(value, str):
        text = value
        with suppress(ValueError, RecursionError):
            # Only if nothing is lost: "007" and "3.10" stay text.
            read = json.loads(text, parse_constant=str)
            if isinstance(read, int | float) and json.dumps(read) == text:
                typed = read
    elif isinstance(value, int | float):
        text = json.dumps(value)
    else:
        return value
    known = set(map(value_key, topic.policy.choices or [each.value for each in topic.findings]))
    return text if value_key(text) in known and value_key(typed) not in known else typed
