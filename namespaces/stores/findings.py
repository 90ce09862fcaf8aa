"""Reads topics as callers see them: a stored version, joined with the records that it points to."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from blackboard.model.findings import Finding, Label, Merge, Policy, Ruling, Topic, Wait
from blackboard.model.observations import ABSTENTION_KEY, SET_KEY_PREFIX, observation_id
from blackboard.model.record import from_micros
from blackboard.model.topics import voices
from blackboard.model.topics.choices import choices_of
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.items import item_ref, record_seq
from blackboard.model.topics.placing import place_all
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.similar import similar_pairs
from blackboard.model.topics.versions import (
    ALIKE,
    HAS_COMMANDS,
    STATUSES,
    FindingState,
    TopicVersion,
)
from blackboard.model.topics.voices import Alias
from blackboard.model.topics.votes import Provenance, Vote
from blackboard.model.topics.why import explain
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import value_key
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.stores import early_versions, observations, policies, topic_commands, topics
from namespaces.stores.observations import StoredObservation

MAX_SHOWN = 200
"""Observations on one finding: the oldest and the newest."""
_MAX_EVIDENCE_BYTES = 3 * PAGE_BYTES
_DEFAULT_POLICY = Policy()

ValueRecord = StoredObservation | TopicCommand
RowFilter = Callable[[TopicVersion], Sequence[FindingState]]
AliasLoader = Callable[[set[str]], Awaitable[Alias]]


@dataclass(slots=True)
class _TopicRead:
    version: TopicVersion
    rows: Sequence[FindingState]
    policy: Policy
    commands: list[TopicCommand]
    overrides: Overrides
    record: TopicRecord
    shown: list[list[int]] = field(default_factory=list)
    """The seqs of the votes to show, in one list for each finding."""
    named: StoredObservation | None = None
    """One of its lists, which names a set that has no findings."""


class _Evidence(NamedTuple):
    """What one read has fetched for all its topics, by seq."""

    records: Mapping[int, ValueRecord]
    observations: Mapping[int, StoredObservation]
    votes: Mapping[int, Vote]
    alias: Alias


async def records(board: BoardStore, seqs: Iterable[int]) -> dict[int, ValueRecord]:
    """The observations and commands with these seqs, unless they were erased."""
    wanted = list(set(seqs))
    found: dict[int, ValueRecord] = dict(await observations.fetch(board, wanted))
    found.update(await topic_commands.fetch(board, (seq for seq in wanted if seq not in found)))
    return found


async def read(
    board: BoardStore,
    ids: Sequence[str],
    at: int | None = None,
    *,
    choose: RowFilter | None = None,
    aliases: AliasLoader | None = None,
) -> dict[str, Topic]:
    """Those of the topics that have findings, abstentions or a question, in the order of `ids`.

    With `choose`, a topic has only the chosen findings, and no abstentions, `why` or `similar`.
    `aliases` tells which of some sources copy each other, for grouping the evidence.
    """
    stored_topics, cursor = await topics.load(board, ids, at=at)
    policy_by_seq = await policies.fetch(board, (t.version.policy for t in stored_topics.values()))
    reads = {}
    for id, (version, current, _) in stored_topics.items():
        policy = policy_by_seq.get(version.policy, _DEFAULT_POLICY)
        has_commands = version.flags & HAS_COMMANDS
        commands = await topic_commands.of_topic(board, id, cursor) if has_commands else []
        if at is not None:
            current = [(s.seq, s.key) for s in await topics.replay(board, id, at, policy.many)]
        rows = choose(version) if choose else version.rows
        overrides, record = Overrides(commands, version.record.ignored_merges), version.record
        if early_versions.lacks_wordings(version, policy):
            record = await early_versions.record_of(board, version, policy, overrides, current)
        topic = reads[id] = _TopicRead(version, rows, policy, commands, overrides, record)
        if record.lists:
            current, topic.named = await _with_items(board, current)
        topic.shown = _sample(topic, current, with_abstentions=choose is None)

    # Interleaving gives every finding some evidence when there is no room for all of it.
    lists = [seqs for topic in reads.values() for seqs in topic.shown]
    wanted = [seq for seq in chain.from_iterable(zip_longest(*lists)) if seq]
    fetched, _ = await observations.fetch_some(board, wanted, _MAX_EVIDENCE_BYTES)
    shown = {stored.seq: stored.as_of(cursor) for stored in fetched}
    refs = {row.ref for each in reads.values() for row in each.rows}
    refs.update(each.record.question for each in reads.values() if each.record.question)
    by_ref = {**await records(board, refs - shown.keys()), **shown}
    echoes = await topics.echoes(board, fetched)
    votes = {stored.seq: topics.vote_of(stored, echoes.get(stored.seq)) for stored in fetched}
    alias = await aliases({stored.source for stored in fetched}) if aliases else str
    evidence = _Evidence(by_ref, shown, votes, alias)
    built = {
        id: _topic(id, topic, evidence, explained=choose is None) for id, topic in reads.items()
    }
    return {id: topic for id, topic in built.items() if topic is not None}


async def _with_items(
    board: BoardStore, current: list[tuple[int, str]]
) -> tuple[list[tuple[int, str]], StoredObservation | None]:
    """The votes, with the items of as many lists as a read has room for; and one of the lists."""
    seqs = [seq for seq, key in current if key.startswith(SET_KEY_PREFIX)]
    lists, _ = await observations.fetch_some(board, seqs, _MAX_EVIDENCE_BYTES)
    items = [
        (item_ref(stored.seq, index), value_key(item))
        for stored in lists
        for index, item in enumerate(stored.value)
    ]
    return current + items, lists[0]._replace(value=[], note=None, evidence=()) if lists else None


def _sample(
    topic: _TopicRead, current: Iterable[tuple[int, str]], *, with_abstentions: bool
) -> list[list[int]]:
    by_key: dict[str, list[int]] = {row.key: [] for row in topic.rows}
    if with_abstentions and topic.record.abstentions:
        by_key[ABSTENTION_KEY] = []
    for seq, wording in current:
        if (seqs := by_key.get(topic.record.finding_of(wording))) is not None:
            seqs.append(seq)
    half = MAX_SHOWN // 2
    return [s if len(s) <= MAX_SHOWN else s[:half] + s[-half:] for s in by_key.values()]


def _topic(id: str, topic: _TopicRead, evidence: _Evidence, *, explained: bool) -> Topic | None:
    version, policy, overrides, record = topic.version, topic.policy, topic.overrides, topic.record
    seqs = sorted(seq for seqs in topic.shown for seq in seqs if seq in evidence.votes)
    votes = [evidence.votes[seq] for seq in seqs]
    ruled = overrides.ruled(record, policy.many or record.lists > 0)
    excluded = overrides.excluded(record, policy.many or record.lists > 0)
    findings = _findings(id, topic, votes, evidence, ruled, excluded)
    abstentions = [
        evidence.observations[vote.seq].public()
        for vote in (votes if record.abstentions else ())
        if record.finding_of(vote.key) == ABSTENTION_KEY and not vote.refutes
    ]
    asked = evidence.records.get(record.question)
    named = findings[0] if findings else abstentions[0] if abstentions else asked or topic.named
    if named is None or not (findings or explained):
        return None
    by_seq = {command.seq: command for command in topic.commands}
    rulings = [
        ruling_of(by_seq[seq], version.challenges if key in ruled else 0)
        for seq, key in sorted((seq, key) for key, seq in (ruled | excluded).items())
    ]
    result = Topic(
        subject=named.subject,
        attribute=named.attribute,
        question=asked.question if asked else policy.question_for(named.subject),
        findings=findings,
        lists=record.lists,
        abstentions=abstentions,
        waiting=_wait(record, policy),
        needs_rule=bool(version.flags & ALIKE),
        contested=version.contested,
        ruling=next((each for each in reversed(rulings) if not each.rules_out), None),
        rulings=rulings,
        label=label_of(overrides.label, overrides.is_audit) if overrides.label else None,
        merges=_merges(overrides, by_seq),
        policy=policy,
        version=version.written,
        updated=from_micros(version.time),
    )
    if not explained:
        return result
    similar = similar_pairs([finding.value for finding in findings])
    return result.model_copy(update={"why": explain(result), "similar": similar})


def _wait(record: TopicRecord, policy: Policy) -> Wait | None:
    if not record.waiting:
        return None
    deadline = record.deadline(policy.within)
    return Wait(answered=record.answered, until=from_micros(deadline) if deadline else None)


def _findings(
    id: str,
    topic: _TopicRead,
    votes: list[Vote],
    evidence: _Evidence,
    ruled: Mapping[str, int],
    excluded: Mapping[str, int],
) -> list[Finding]:
    record = topic.record
    by_finding: dict[str, list[Vote]] = {}
    for key, vote in place_all(votes, record):
        by_finding.setdefault(key, []).append(vote)
    choices = choices_of(topic.policy.choices).values if topic.policy.choices else {}
    findings = []
    for row in topic.rows:
        shown = by_finding.get(row.key, [])[:MAX_SHOWN]
        # If the wording that it shows was erased, a surviving observation replaces it.
        held = evidence.records.get(row.ref) or (evidence.records[shown[0].seq] if shown else None)
        if held is not None:
            if row.key in choices and value_key(held.value) != row.key:
                held = held._replace(value=choices[row.key])
            matched = record.matched and any(
                vote.key != row.key and vote.key not in topic.overrides.merges for vote in shown
            )
            singles = sum(not vote.refutes and vote.seq == record_seq(vote.seq) for vote in shown)
            given = dict.fromkeys(premise for vote in shown for premise in vote.given)
            marks = {
                "id": id + record.id_of(row.key),
                "ruled": row.key in ruled,
                "ruled_out": row.key in excluded,
                "ruling": ruled.get(row.key) or excluded.get(row.key),
                "given": list(given),
                "fallen": [premise for premise in given if premise in record.fallen],
                "matched": matched,
                "left_out": record.lists and max(record.lists - row.votes_for + singles, 0),
            }
            findings.append(_finding(row, held, shown, evidence, marks))
    return findings


def _finding(
    row: FindingState,
    record: ValueRecord,
    shown: Sequence[Vote],
    evidence: _Evidence,
    marks: Mapping[str, Any],
) -> Finding:
    fallen = set(marks["fallen"])
    counted = [vote for vote in shown if fallen.isdisjoint(vote.given)] if fallen else shown
    sides = ([vote for vote in counted if vote.refutes is refutes] for refutes in (False, True))
    fields = {
        "subject": record.subject,
        "attribute": record.attribute,
        "value": record.value,
        "confidence": row.confidence,
        "status": STATUSES[row.status],
        "voices": row.voices,
        "voices_against": row.voices_against,
        "observations_for": row.votes_for,
        "observations_against": row.votes_against,
        "observations": [evidence.observations[vote.seq].fields() for vote in shown],
        "by_voice": [voice for side in sides for voice in _voices(side, evidence)],
        **marks,
    }
    return Finding.model_validate(fields)


def _voices(side: Sequence[Vote], evidence: _Evidence) -> list[dict[str, Any]]:
    if voices.are_independent(side, evidence.alias):
        return [
            {"sources": [s.source], "observations": [_id(s)], "refutes": s.refutes} for s in side
        ]
    return [_voice(voice, evidence) for voice in voices.voices_of(side, evidence.alias)]


def _voice(voice: voices.VoiceGroup, evidence: _Evidence) -> dict[str, Any]:
    votes = voice.members + voice.echoes
    sources = list(dict.fromkeys(vote.source for vote in votes))
    stored = [evidence.observations[vote.seq] for vote in votes]
    shared = {
        "origin": _has_duplicates(one.origin for one in stored),
        "group": _has_duplicates(one.group for one in stored),
        "cites": len(votes) > 1 and any(map(topics.is_echo, stored)),
        "restates": len(votes) > 1
        and any(_restates(*each) for each in zip(stored, votes, strict=True)),
        "copying": _has_duplicates(map(evidence.alias, sources)),
    }
    echoes = voice.echoes + [v for v in voice.members if v.provenance is Provenance.REPEATED]
    return {
        "sources": sources,
        "observations": [_id(vote) for vote in votes],
        "echoes": [_id(vote) for vote in echoes],
        "shared": [kind for kind, holds in shared.items() if holds],
        "refutes": votes[0].refutes,
    }


def _id(vote: Vote) -> str:
    return observation_id(record_seq(vote.seq))


def _restates(stored: StoredObservation, vote: Vote) -> bool:
    return stored.restates or (bool(stored.woken_by) and vote.provenance is Provenance.REPEATED)


def _has_duplicates(names: Iterable[str | None]) -> bool:
    given = [name for name in names if name is not None]
    return len(set(given)) < len(given)


def ruling_of(command: TopicCommand, challenges: int = 0) -> Ruling:
    return Ruling(
        rules_out=command.kind == "rule_out",
        seq=command.seq,
        time=from_micros(command.time),
        subject=command.subject,
        attribute=command.attribute,
        value=command.value,
        reason=command.reason or "",
        by=command.by,
        challenges=challenges,
    )


def label_of(command: TopicCommand, is_audit: bool) -> Label:
    return Label(
        seq=command.seq,
        time=from_micros(command.time),
        subject=command.subject,
        attribute=command.attribute,
        value=command.value,
        by=command.by,
        is_audit=is_audit,
    )


def _merges(overrides: Overrides, by_seq: Mapping[int, TopicCommand]) -> list[Merge]:
    merges = [each for each in reversed(list(by_seq.values())) if each.kind == "merge"]
    spelling = {value_key(v): v for merge in merges for v in (merge.value, *merge.values)}
    return [
        Merge(
            into=by_seq[seq].value,
            values=[spelling[k] for k, to in sorted(overrides.merges.items()) if to == into != k],
            by=by_seq[seq].by,
        )
        for into, seq in overrides.targets.items()
    ]
