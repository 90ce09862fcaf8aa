"""Matches a value that holds sets with what a run has stored, where a set may have any order."""

import json
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from blackboard.client.runs.lease import RunLease
from blackboard.client.runs.results import to_json_value
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.runs.queries import ListApprovals
from blackboard.model.sets import sets_in, sort_sets


def _sets(value: Any) -> list[set[Any] | frozenset[Any]]:
    # The request that carries an invalid value reports it, under the right field's name.
    with suppress(InvalidInput):
        return list(sets_in(value, to_json_value(value)))
    return []


def is_form_of(value: Any, stored: Any) -> bool:
    """Whether `value` holds sets, and `stored` is its JSON with them in some order."""
    if not _sets(value):
        return False
    forms = to_json_value(value), sort_sets(value, stored)
    return len({json.dumps(form, sort_keys=True) for form in forms}) == 1


async def approval_details(lease: RunLease, name: str, details: Any) -> Any:
    """Returns the details in the form in which the run has asked with them, if it has."""
    if not _sets(details):
        return details
    await lease.acquire()
    forms, after = [], None
    while True:
        page = await lease.call(ListApprovals(run=lease.id, state=None, page=after, limit=1000))
        forms += [a for a in page.items if a.name == name and is_form_of(details, a.details)]
        if (after := page.next) is None:
            return max(forms, key=lambda each: each.requested).details if forms else details


def handoff_value(value: Any) -> Any:
    """Keeps Python's order for sets of numbers. Every process has it, as do stored handoffs."""
    sets = _sets(value)
    is_numeric = all(isinstance(item, int | float) for each in sets for item in each)
    return to_jsonable_python(value) if sets and is_numeric else value
