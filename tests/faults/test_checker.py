"""The checker passes a valid history, and names the promise that each corrupted one breaks."""

import pytest

from blackboard import LeaseLost, Unavailable
from tests.faults.checker import PROMISES, violations
from tests.faults.history import (
    ADDED,
    CAUSE,
    JOB,
    PROGRESS,
    PROMOTED,
    RESULT,
    RETRACTED,
    TAGS,
    BulkWrites,
    Derived,
    Export,
    Journal,
    LoggedEvent,
    Received,
    RoundHistory,
    WriteCall,
)

LOST, TWICE, UNEXPECTED, ORDER, PROMOTION, TASK, FENCE, ACTION, FINDINGS, *_OTHERS = PROMISES
ERASURE, EXPORT, ERRORS = _OTHERS


def append(history, type, subject, attribute, value, tag=None, id=None):
    seq = len(history.log) + 1
    entry = LoggedEvent(seq, type, subject, attribute, value, tag, id=id or f"obs-{seq}")
    history.log.append(entry)
    history.received[0].entries.append(entry)
    if type == ADDED:
        history.stored[seq] = tag, False
    return seq


def observe(history, tag, subject, attribute, value, outcome="succeeded"):
    seq = append(history, ADDED, subject, attribute, value, tag)
    history.calls.append(WriteCall(tag, "observe", outcome, seq, value))


def valid_history():
    history = RoundHistory(received=[Received()], effects=["verified/5"])
    observe(history, "a", "s", TAGS, "dns")
    append(history, PROMOTED, "s", TAGS, "dns")
    observe(history, "b", "s", CAUSE, "disk")
    append(history, RETRACTED, "s", CAUSE, "disk", "b", "obs-3")
    history.stored[3] = "b", True
    history.calls.append(WriteCall("c", "retract", "succeeded", 3))
    observe(history, "d", "job/1", JOB, "verified")
    observe(history, "e", "job/2", JOB, "blind", "unknown")
    observe(history, "f", "of/5", PROGRESS, ["first", "begun"])
    observe(history, "g", "of/5", PROGRESS, ["second", "begun"])
    history.calls += [WriteCall("h", outcome="rejected"), WriteCall("i", outcome="unknown")]
    for seq in (2, 5, 6):
        append(history, ADDED, f"of/{seq}", RESULT, "x")
        history.tasks.append((seq, "done"))
    history.actions = {"verified/5": "succeeded", "blind/6": "unknown"}
    history.derived, history.recomputed = (
        Derived({"s tag dns": [1]}, {"s dns": [PROMOTED]}) for _ in range(2)
    )
    history.forgotten = ["secret-1"]
    history.exports = [Export("file", 3, {1: ("a", False), 3: ("b", False)})]
    history.bulk = BulkWrites([(1, "ann", "s1")], [(1, "ann", "s1"), (2, "ann", "s2")])
    return history


UNDONE = LoggedEvent(12, ADDED, "s", CAUSE, "deploy", "i")
CORRUPTIONS = [
    (LOST, lambda h: h.calls.append(WriteCall("z", "observe", "succeeded", 40))),
    (LOST, lambda h: h.stored.pop(1)),
    (LOST, lambda h: setattr(h.calls[0], "seq", 3)),
    (LOST, lambda h: setattr(h.calls[0], "value", "other")),
    (LOST, lambda h: h.stored.update({3: ("b", False)})),
    (LOST, lambda h: h.calls.append(WriteCall("z", "retract", "succeeded", 1))),
    (TWICE, lambda h: append(h, ADDED, "s", TAGS, "dns", "a")),
    (TWICE, lambda h: [append(h, ADDED, "s", TAGS, "dns", "i") for _ in range(2)]),
    (TWICE, lambda h: append(h, RETRACTED, "s", CAUSE, "disk", "b", "obs-3")),
    (UNEXPECTED, lambda h: append(h, ADDED, "s", TAGS, "dns", "h")),
    (UNEXPECTED, lambda h: append(h, ADDED, "s", TAGS, "dns", "nobody's")),
    (UNEXPECTED, lambda h: h.stored.update({40: ("i", False)})),
    (ORDER, lambda h: h.received[0].entries.pop(3)),
    (ORDER, lambda h: h.received[0].entries.pop()),
    (ORDER, lambda h: h.received[0].entries.append(h.log[-1])),
    (ORDER, lambda h: h.received[0].entries.reverse()),
    (ORDER, lambda h: [log.append(LoggedEvent(13, "x")) for log in (h.log, h.received[0].entries)]),
    (ORDER, lambda h: h.received[0].rolled_back.append(UNDONE)),
    (ORDER, lambda h: (h.faults.append("failover"), h.received[0].rolled_back.append(h.log[0]))),
    (PROMOTION, lambda h: [append(h, PROMOTED, "s", CAUSE, "dns") for _ in range(2)]),
    (PROMOTION, lambda h: h.recomputed.promotions.update({"s disk": [PROMOTED]})),
    (TASK, lambda h: h.tasks.append((5, "done"))),
    (TASK, lambda h: h.tasks.append((1, "done"))),
    (TASK, lambda h: h.tasks.pop()),
    (TASK, lambda h: h.tasks.append((h.tasks.pop()[0], "dead"))),
    (TASK, lambda h: append(h, ADDED, "of/2", RESULT, "y")),
    (FENCE, lambda h: observe(h, "z", "of/5", PROGRESS, ["first", "resumed"])),
    (ACTION, lambda h: h.effects.append("verified/5")),
    (ACTION, lambda h: h.effects.extend(["blind/6"] * 2)),
    (ACTION, lambda h: h.effects.clear()),
    (ACTION, lambda h: h.effects.append("blind/40")),
    (ACTION, lambda h: h.actions.update({"verified/5": "unknown"})),
    (ACTION, lambda h: (h.effects.append("blind/6"), h.actions.update({"blind/6": "failed"}))),
    (FINDINGS, lambda h: h.derived.findings.update({"s tag dns": [2]})),
    (FINDINGS, lambda h: h.derived.findings.clear()),
    (LOST, lambda h: h.bulk.stored.pop(0)),
    (TWICE, lambda h: h.bulk.stored.append((3, "ann", "s2"))),
    (ERASURE, lambda h: h.traces.update(topics=["secret-1"])),
    (EXPORT, lambda h: h.exports[0].stored.pop(1)),
    (EXPORT, lambda h: h.exports[0].stored.update({3: ("b", True)})),
    (EXPORT, lambda h: h.exports[0].stored.update({5: ("d", False)})),
    (ERRORS, lambda h: h.tracebacks.append("Traceback")),
]
HARMLESS = [
    lambda h: None,
    lambda h: append(h, ADDED, "s", CAUSE, "deploy", "i"),
    lambda h: h.effects.append("blind/6"),
    lambda h: h.actions.update({"blind/6": "failed"}),
    lambda h: (h.faults.append("failover"), h.received[0].rolled_back.append(UNDONE)),
]


@pytest.mark.parametrize(("promise", "corrupt"), CORRUPTIONS)
def test_a_corrupted_history_breaks_only_its_promise(promise, corrupt):
    corrupt(history := valid_history())
    assert {violation.promise for violation in violations(history)} == {promise}


@pytest.mark.parametrize("change", HARMLESS)
def test_an_unknown_outcome_may_go_either_way(change):
    change(history := valid_history())
    assert violations(history) == []


def test_a_journal_tells_a_rejected_write_from_an_unknown_one(tmp_path):
    journal = Journal(tmp_path / "calls")
    with journal.recording(WriteCall("acknowledged")):
        assert journal.read() == [WriteCall("acknowledged", outcome="unknown")]
    for error in (LeaseLost, Unavailable, TimeoutError):
        with pytest.raises(error), journal.recording(WriteCall(error.__name__)):
            raise error
    outcomes = [call.outcome for call in journal.read()]
    assert outcomes == ["succeeded", "rejected", "unknown", "unknown"]
