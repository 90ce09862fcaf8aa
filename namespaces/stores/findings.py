"""Reads topics as callers see them: a stored version, joined with the records that it points to."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any

from blackboard.model.findings import Finding, Merge, Policy, Ruling, Topic, Voice
from blackboard.model.observations import observation_id
from blackboard.model.record import from_micros
from blackboard.model.topics import voices
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.similar import similar_pairs
from blackboard.model.topics.versions import DIRECTED, STATUSES, FindingState, TopicVersion
from blackboard.model.topics.voices import Alias
from blackboard.model.topics.votes import Provenance, Vote, number_in
from blackboard.model.topics.why import explain
from blackboard.model.topics.wordings import Overrides, anchors_of, finding_key, rulings_of
from blackboard.model.values import value_key
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.stores import observations, topic_commands, topics
from namespaces.stores import policies as policies_store
from namespaces.stores.observations import StoredObservation

MAX_SHOWN = 200
"""Observations on one finding: the oldest and the newest."""
_EVIDENCE_BYTES = 3 * PAGE_BYTES
_DEFAULT = Policy()

Record = StoredObservation | TopicCommand
Choose = Callable[[TopicVersion], Sequence[FindingState]]
Aliases = Callable[[set[str]], Awaitable[Alias]]


@dataclass(slots=True)
class _Reading:
    version: TopicVersion
    rows: Sequence[FindingState]
    policy: Policy
    directives: list[TopicCommand]
    orders: Overrides
    shown: list[list[int]] = field(default_factory=list)
    """The seqs of the says to show, in one list for each value."""


async def records(board: BoardStore, seqs: Iterable[int]) -> dict[int, Record]:
    """The observations and directives with these seqs, unless they were erased."""
    wanted = list(set(seqs))
    found: dict[int, Record] = dict(await observations.fetch(board, wanted))
    found.update(await topic_commands.fetch(board, (seq for seq in wanted if seq not in found)))
    return found


async def read(
    board: BoardStore,
    ids: Sequence[str],
    at: int | None = None,
    *,
    choose: Choose | None = None,
    aliases: Aliases | None = None,
) -> dict[str, Topic]:
    """Those of the topics that have findings, in the order of `ids`.

    With `choose`, a topic has only the chosen findings, and no `why` or `similar`.
    `aliases` tells which of some sources copy each other, for grouping the evidence.
    """
    kept, cursor = await topics.load(board, ids, at=at)
    policies = await policies_store.policy_records(board, (k.version.policy for k in kept.values()))
    readings = {}
    for id, (version, standing, _) in kept.items():
        policy = policies.get(version.policy, _DEFAULT)
        ordered = (
            await topic_commands.of_topic(board, id, cursor) if version.flags & DIRECTED else []
        )
        if at is not None:
            standing = [(s.seq, s.key) for s in await topics.replay(board, id, at, policy.many)]
        rows = choose(version) if choose else version.rows
        readings[id] = reading = _Reading(version, rows, policy, ordered, Overrides(ordered))
        reading.shown = _sample(reading, standing)

    # Taking turns gives every finding some evidence when there is no room for all of it.
    lists = [seqs for reading in readings.values() for seqs in reading.shown]
    wanted = [seq for seq in chain.from_iterable(zip_longest(*lists)) if seq]
    some, _ = await observations.fetch_some(board, wanted, _EVIDENCE_BYTES)
    evidence = {stored.seq: stored.as_of(cursor) for stored in some}
    refs = {
        row.ref
        for each in readings.values()
        for row in (each.rows if each.policy.tolerance is None else each.version.rows)
    }
    spelled = {**await records(board, refs - evidence.keys()), **evidence}
    echoes = await topics.echoes(board, some)
    says = {stored.seq: topics.vote_of(stored, echoes.get(stored.seq)) for stored in some}
    alias = await aliases({stored.source for stored in some}) if aliases else str
    built = {
        id: _topic(reading, spelled, evidence, says, alias, whole=choose is None)
        for id, reading in readings.items()
    }
    return {id: topic for id, topic in built.items() if topic is not None}


def _sample(reading: _Reading, standing: Iterable[tuple[int, str]]) -> list[list[int]]:
    by_key: dict[str, list[int]] = {row.key: [] for row in reading.rows}
    for seq, wording in standing:
        key = reading.orders.merges.get(wording, wording)
        if key in by_key or reading.policy.tolerance is not None:
            by_key.setdefault(key, []).append(seq)
    half = MAX_SHOWN // 2
    return [s if len(s) <= MAX_SHOWN else s[:half] + s[-half:] for s in by_key.values()]


def _topic(
    reading: _Reading,
    spelled: Mapping[int, Record],
    evidence: Mapping[int, StoredObservation],
    says: Mapping[int, Vote],
    alias: Alias,
    *,
    whole: bool,
) -> Topic | None:
    version, policy, orders, anchors = reading.version, reading.policy, reading.orders, None
    if policy.tolerance is not None:
        numbers = {r.ref: number_in(spelled[r.ref].value) for r in version.rows if r.ref in spelled}
        anchors = anchors_of(version, policy.tolerance, numbers, orders)
    heard: dict[str, list[Vote]] = {}
    for seq in sorted(seq for seqs in reading.shown for seq in seqs if seq in says):
        say = says[seq]
        heard.setdefault(finding_key(say.key, say.number, orders, anchors), []).append(say)
    ruled = rulings_of(orders, anchors, policy.many)

    findings = []
    for row in reading.rows:
        shown = heard.get(row.key, [])[:MAX_SHOWN]
        # Where the first spelling was erased, a surviving observation stands in.
        record = spelled.get(row.ref) or (evidence[shown[0].seq] if shown else None)
        if record is not None:
            findings.append(_finding(row, record, shown, evidence, alias, row.key in ruled))
    if not findings:
        return None
    by_seq = {directive.seq: directive for directive in reading.directives}
    topic = Topic(
        subject=findings[0].subject,
        attribute=findings[0].attribute,
        findings=findings,
        contested=version.contested,
        ruling=ruling_of(by_seq[max(ruled.values())], version.challenges) if ruled else None,
        merges=_merges(orders, by_seq),
        policy=policy,
        version=version.written,
        updated=from_micros(version.time),
    )
    if not whole:
        return topic
    similar = similar_pairs([finding.value for finding in findings])
    return topic.model_copy(update={"why": explain(topic), "similar": similar})


def _finding(
    row: FindingState,
    record: Record,
    shown: Sequence[Vote],
    evidence: Mapping[int, StoredObservation],
    alias: Alias,
    ruled: bool,
) -> Finding:
    sides = ([say for say in shown if say.refutes is refutes] for refutes in (False, True))
    fields = {
        "subject": record.subject,
        "attribute": record.attribute,
        "value": record.value,
        "confidence": row.confidence,
        "status": STATUSES[row.status],
        "voices": row.voices,
        "voices_against": row.voices_against,
        "observations_for": row.says_for,
        "observations_against": row.says_against,
        "observations": [evidence[say.seq].fields() for say in shown],
        "by_voice": [voice for side in sides for voice in _voices(side, evidence, alias)],
        "ruled": ruled,
    }
    return Finding.model_validate(fields)


def _voices(
    side: Sequence[Vote], evidence: Mapping[int, StoredObservation], alias: Alias
) -> list[Any]:
    if voices.are_independent(side, alias):
        return [
            {"sources": [s.source], "observations": [observation_id(s.seq)], "refutes": s.refutes}
            for s in side
        ]
    return [_voice(voice, evidence, alias) for voice in voices.voices_of(side, alias)]


def _voice(
    voice: voices.VoiceGroup, evidence: Mapping[int, StoredObservation], alias: Alias
) -> Voice:
    says = voice.members + voice.echoes
    sources = list(dict.fromkeys(say.source for say in says))
    stored = [evidence[say.seq] for say in says]
    shared = {
        "origin": _repeats(one.origin for one in stored),
        "group": _repeats(one.group for one in stored),
        "cites": len(says) > 1 and any(map(topics.is_echo, stored)),
        "restates": len(says) > 1 and any(one.restates for one in stored),
        "copying": _repeats(map(alias, sources)),
    }
    echoes = voice.echoes + [say for say in voice.members if say.hand is Provenance.REPEATED]
    return Voice.model_validate(
        {
            "sources": sources,
            "observations": [observation_id(say.seq) for say in says],
            "echoes": [observation_id(say.seq) for say in echoes],
            "shared": [kind for kind, holds in shared.items() if holds],
            "refutes": says[0].refutes,
        }
    )


def _repeats(names: Iterable[str | None]) -> bool:
    given = [name for name in names if name is not None]
    return len(set(given)) < len(given)


def ruling_of(directive: TopicCommand, challenges: int = 0) -> Ruling:
    return Ruling(
        seq=directive.seq,
        time=from_micros(directive.time),
        subject=directive.subject,
        attribute=directive.attribute,
        value=directive.value,
        reason=directive.reason or "",
        by=directive.by,
        challenges=challenges,
    )


def _merges(orders: Overrides, by_seq: Mapping[int, TopicCommand]) -> list[Merge]:
    merges = [each for each in reversed(list(by_seq.values())) if each.kind == "merge"]
    spelling = {value_key(v): v for merge in merges for v in (merge.value, *merge.values)}
    return [
        Merge(
            into=by_seq[seq].value,
            values=[spelling[k] for k, to in sorted(orders.merges.items()) if to == into != k],
            by=by_seq[seq].by,
        )
        for into, seq in orders.targets.items()
    ]
