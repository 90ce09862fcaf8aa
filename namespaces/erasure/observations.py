"""Erases observations. The controller then weighs their topics again."""

from collections.abc import AsyncIterator
from functools import partial

from pydantic_core import from_json, to_json

from blackboard.model.observations import observation_id
from blackboard.model.rights import is_private
from blackboard.model.values import attribute_id, subject_id
from namespaces.erasure import topics
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.subjects import Subject
from namespaces.redis.scripts import Script
from namespaces.stores import observations
from namespaces.stores.observations import StoredObservation
from namespaces.stores.topic_sections import listed_form
from namespaces.stores.writes import encoded

_ERASE = Script("erasure/erase_observations")

_NOT_CONTENT = frozenset(
    {"cites", "given", "refutes", "observed_at", "ttl", "group", "kind", "mark"}
)


async def erase_observations(erasure: Erasure) -> None:
    async for selected in selected_observations(erasure):
        for observation in selected:
            erasure.count("observations", observation_id(observation.seq))
        while selected:
            await topics.erase_merges_of(erasure, selected)
            await erasure.run(_ERASE, encoded(erasure.header), to_json(list(map(_row, selected))))
            seqs = [] if erasure.dry_run else [stored.seq for stored in selected]
            selected[:] = (await observations.fetch(erasure.board, seqs)).values()


async def selected_observations(erasure: Erasure) -> AsyncIterator[list[StoredObservation]]:
    """Also redacts an observation about something else, whose note or evidence has the subject."""
    if (records := erasure.tombstone.records) is not None:
        times = dict(records)
        found = await observations.fetch(erasure.board, list(times))
        yield [stored for seq, stored in found.items() if stored.time == times[seq]]
        return
    async for page in erasure.candidates("observations"):
        selected = []
        for seq, stored in page.items():
            observation = observations.decode(int(seq), from_json(stored))
            if matches(erasure, observation):
                selected.append(observation)
            elif (
                (subject := erasure.mentioned)
                and _passes_filters(erasure, observation)
                and await erasure.replace("observations", seq, stored, partial(_redact, subject))
            ):
                erasure.count("observations", observation_id(observation.seq))
        yield selected


def _passes_filters(erasure: Erasure, stored: StoredObservation) -> bool:
    return stored.time <= erasure.until and erasure.selects(stored.namespace, stored.source)


def matches(erasure: Erasure, stored: StoredObservation) -> bool:
    subject = erasure.tombstone.subject
    return _passes_filters(erasure, stored) and (
        subject is None
        or any(map(subject.names, [stored.subject, *stored.written[:1]]))
        or (
            erasure.tombstone.mentions
            and (
                subject.is_in([stored.subject, stored.value, stored.written])
                or any(map(subject.is_in_attribute, [stored.attribute, *stored.written[1:]]))
            )
        )
        or erasure.is_in_namespace(stored.namespace, stored.source)
    )


def _redact(subject: Subject, stored: bytes) -> bytes | None:
    record = from_json(stored)
    extras = record[2][6] if len(record[2]) > 6 else {}
    redacted = {
        name: subject.redact(value, is_name=name not in ("note", "question"))
        for name, value in extras.items()
        if name not in _NOT_CONTENT
    }
    if extras | redacted == extras:
        return None
    extras.update(redacted)
    return to_json(record)


def _row(stored: StoredObservation) -> tuple[int, str, str, str, str, str]:
    value = "" if is_private(stored.namespace) else stored.key
    ids = subject_id(stored.subject), attribute_id(stored.attribute)
    return stored.seq, *ids, value, stored.mark or "", listed_form(stored.subject)
