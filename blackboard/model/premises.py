"""Premises: the findings that an observation or a memory rests on."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from blackboard.model.fields import Items, field_error
from blackboard.model.findings import Finding
from blackboard.model.memories import FINDING_PREFIX, Hit
from blackboard.model.values import TOPIC_ID_CHARS, VALUE_KEY_CHARS

MAX_PREMISES = 32
"""Of one observation or memory."""

FindingRef = Finding | Hit | str
"""A finding, a hit that is a finding, or the id of either."""

_ID = re.compile(f"[A-Za-z0-9+/]{{{TOPIC_ID_CHARS + VALUE_KEY_CHARS}}}")


def _to_id(finding: Any) -> Any:
    if isinstance(finding, Finding | Hit):
        finding = finding.id
    id = finding.strip().removeprefix(FINDING_PREFIX) if isinstance(finding, str) else ""
    if len(id) == TOPIC_ID_CHARS:
        raise field_error(
            "names a topic, not one value. Read the topic, and pass one of its findings"
        )
    if not _ID.fullmatch(id):
        raise field_error("is not a finding. Pass one of a topic's findings, or its id")
    return id


def _listed(findings: Any) -> Any:
    return [findings] if isinstance(findings, Finding | Hit) else findings


def _distinct(ids: list[str]) -> list[str]:
    if len(ids := list(dict.fromkeys(ids))) > MAX_PREMISES:
        raise field_error(f"has {len(ids):,} findings, and no server takes over {MAX_PREMISES}")
    return ids


FindingId = Annotated[str, BeforeValidator(_to_id)]
Given = Annotated[Items[FindingId], BeforeValidator(_listed), AfterValidator(_distinct)]
