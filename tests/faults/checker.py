"""Decides whether a history keeps the promises. Pure: it sees nothing but the history."""

from collections import Counter, defaultdict
from itertools import groupby, zip_longest
from typing import NamedTuple

from tests.faults.history import ADDED, DEMOTED, JOB, PROGRESS, PROMOTED, RESULT, RETRACTED, TAGS


class Violation(NamedTuple):
    promise: str
    evidence: str


def violations(history):
    return [
        Violation(promise, evidence)
        for promise, check in PROMISES.items()
        for evidence in check(history)
    ]


def _entries_by_call(history):
    """Yields each call with the log entries that it created."""
    added, retracted = defaultdict(list), defaultdict(list)
    for entry in history.log:
        if entry.type == ADDED:
            added[entry.tag].append(entry)
        elif entry.type == RETRACTED:
            retracted[entry.id].append(entry)
    for call in history.calls:
        yield call, added[call.tag] if call.kind == "observe" else retracted[f"obs-{call.seq}"]


def _lost_writes(history):
    for call, entries in _entries_by_call(history):
        if call.outcome != "succeeded":
            continue
        tag, is_retracted = history.stored.get(call.seq, (None, False))
        if call.kind == "observe":
            is_logged = any((e.seq, e.value) == (call.seq, call.value) for e in entries)
            is_stored = tag == call.tag
        else:
            is_logged, is_stored = bool(entries), is_retracted
        if not (is_logged and is_stored):
            yield f"{call} is not in the {'store' if is_logged else 'log'}"
    for write in sorted(set(history.bulk.acknowledged).difference(history.bulk.stored)):
        yield f"the bulk write {write} is not in the store"


def _duplicate_writes(history):
    for write, count in Counter(write[1:] for write in history.bulk.stored).items():
        if count > 1:
            yield f"the bulk write {write} was applied {count} times"
    for call, entries in _entries_by_call(history):
        if len(entries) > 1:
            yield f"{call} was applied at {[entry.seq for entry in entries]}"


def _unexpected_writes(history):
    explained = set()
    for call, entries in _entries_by_call(history):
        explained.update(entry.seq for entry in entries)
        if entries and call.outcome == "rejected":
            yield f"{call} was applied at {entries[0].seq}"
    for entry in history.log:
        if entry.type in (ADDED, RETRACTED) and entry.tag and entry.seq not in explained:
            yield f"no call made {entry}"
    logged = {entry.seq for entry in history.log if entry.type == ADDED}
    for seq in sorted(history.stored.keys() - logged):
        yield f"observation {seq} is stored and not logged"


def _order_violations(history):
    for position, entry in enumerate(history.log, 1):
        if entry.seq != position:
            yield f"the log has {entry.seq} at position {position}"
            break
    failed_over = any("failover" in fault for fault in history.faults)
    for number, received in enumerate(history.received):
        for seen, logged in zip_longest(received.entries, history.log):
            if seen != logged:
                yield f"reader {number} saw {seen} where the log has {logged}"
                break
        # Only a failover may undo an event, whose write was then never acknowledged.
        for entry in received.rolled_back:
            if not failed_over or entry in history.log:
                yield f"reader {number} lost its cursor at {entry}"


def _promotions(history):
    changes = defaultdict(list)
    for entry in history.log:
        if entry.type in (PROMOTED, DEMOTED):
            changes[entry.subject, entry.attribute, entry.value].append(entry)
    for entries in changes.values():
        for position, entry in enumerate(entries):
            if entry.type != (PROMOTED, DEMOTED)[position % 2]:
                yield f"{entry} changes nothing"
                break
    yield from _differences(history.derived.promotions, history.recomputed.promotions)


def _trigger_events(history):
    kinds = {(ADDED, JOB), (PROMOTED, TAGS)}
    return [entry for entry in history.log if (entry.type, entry.attribute) in kinds]


def _tasks(history):
    states = defaultdict(list)
    for seq, state in history.tasks:
        states[seq].append(state)
    results = Counter(e.subject for e in history.log if (e.type, e.attribute) == (ADDED, RESULT))
    for entry in _trigger_events(history):
        tasks, written = states.pop(entry.seq, []), results[f"of/{entry.seq}"]
        if (tasks, written) != (["done"], 1):
            yield f"{entry} has the tasks {tasks} and {written} results"
    for seq in states:
        yield f"event {seq} has a task, and should trigger none"


def _unfenced_writes(history):
    writers = defaultdict(list)
    for entry in history.log:
        if (entry.type, entry.attribute) == (ADDED, PROGRESS):
            writers[entry.subject].append(entry.value[0])
    for subject, deliveries in writers.items():
        owners = [delivery for delivery, _ in groupby(deliveries)]
        if len(owners) > len(set(owners)):
            yield f"a holder wrote to {subject} after its successor: {owners}"


def _actions(history):
    arrivals = Counter(history.effects)
    jobs = {f"{e.value}/{e.seq}": e.value for e in _trigger_events(history) if e.attribute == JOB}
    for name in sorted(jobs.keys() | arrivals.keys()):
        allowed = {("succeeded", 1)}
        if jobs.get(name) == "blind":
            # It becomes `failed` if its first holder reports, late, that it never started.
            allowed |= {("unknown", 0), ("unknown", 1), ("failed", 0)}
        state = history.actions.get(name)
        if name not in jobs or (state, arrivals[name]) not in allowed:
            yield f"{name} arrived {arrivals[name]} times, and the ledger says {state}"


def _findings(history):
    return _differences(history.derived.findings, history.recomputed.findings)


def _traces(history):
    for key, subjects in history.traces.items():
        for subject in sorted(set(subjects).intersection(history.forgotten)):
            yield f"{subject} is in {key}"


def _exports(history):
    """An export holds exactly what the log had up to its seq."""
    for export in history.exports:
        entries = [entry for entry in history.log[: export.seq] if entry.subject]
        retracted = {entry.id for entry in entries if entry.type == RETRACTED}
        logged = {e.seq: (e.tag, e.id in retracted) for e in entries if e.type == ADDED}
        for seq in sorted(logged.keys() | export.stored.keys()):
            if (found := export.stored.get(seq)) != logged.get(seq):
                yield f"{export.file} has {found} at {seq}, and the log {logged.get(seq)}"


def _differences(found, recomputed):
    for key in sorted(found.keys() | recomputed.keys()):
        if found.get(key) != recomputed.get(key):
            yield f"{key} is {found.get(key)}, and {recomputed.get(key)} when recomputed"


PROMISES = {
    "no acknowledged write is lost": _lost_writes,
    "no write is applied twice": _duplicate_writes,
    "a rejected write leaves nothing": _unexpected_writes,
    "subscribers see one gapless order": _order_violations,
    "a promotion takes effect once": _promotions,
    "a task takes effect once": _tasks,
    "a former holder writes nothing": _unfenced_writes,
    "no action is repeated": _actions,
    "findings equal a recomputation": _findings,
    "what is forgotten stays gone": _traces,
    "an export is the board at one moment": _exports,
    "no server logs an unexpected error": lambda history: history.tracebacks,
}
