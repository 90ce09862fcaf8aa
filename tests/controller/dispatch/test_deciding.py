"""The pure parts of dispatch."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blackboard import Event, Schedule
from blackboard.model.record import from_micros, to_micros
from blackboard.model.rights import Rights
from blackboard.model.triggers import AgentSpec
from controller.dispatch.failures import Health, judge
from controller.dispatch.matching import Triggers
from controller.dispatch.schedules import next_tick
from namespaces.stores.agents import StoredAgent
from namespaces.stores.commits import Outcome

texts = st.text("ab*", min_size=1, max_size=3)
patterns = st.none() | st.lists(
    st.sampled_from(["a", "b", "*", "\\*"]), min_size=1, max_size=3
).map("".join)
conditions = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["observation.added", "observation.*", "finding.*", "*"]),
        "subject": patterns,
        "attribute": patterns,
        "values": st.lists(st.sampled_from([1, 1.0, "A", None]), max_size=2),
    }
)


@given(st.lists(conditions, max_size=12), texts, st.none() | texts, st.sampled_from([1, "a", None]))
def test_the_index_finds_exactly_the_triggers_that_pass(wanted, subject, attribute, value):
    spec = AgentSpec.of(
        triggers=[{"handler": str(n), "conditions": [c]} for n, c in enumerate(wanted)]
    )
    event = Event(
        seq=1, cursor="1", type="observation.added", time=datetime.now(UTC), chain="chain-1",
        subject=subject, attribute=attribute, value=value,
    )  # fmt: skip
    met = Triggers([StoredAgent("x", spec, Rights("x"), 0)]).met_by(event, None)
    assert [match.armed.trigger for match in met] == [
        trigger for trigger in spec.triggers if trigger.conditions[0].passes(event)
    ]


@pytest.mark.parametrize(
    ("cron", "now", "then"),
    [
        ("0 9 * * *", "2026-03-28T08:00Z", "2026-03-29T07:00Z"),
        ("30 2 * * *", "2026-03-28T12:00Z", "2026-03-29T01:00Z"),
        ("30 2 * * *", "2026-10-25T00:30Z", "2026-10-26T01:30Z"),
        ("30 2 * * *", "2026-10-25T01:15Z", "2026-10-26T01:30Z"),
    ],
)
def test_cron_follows_its_zone_and_ticks_once_when_the_clocks_change(cron, now, then):
    moment = to_micros(datetime.fromisoformat(now))
    tick = next_tick(Schedule(cron=cron, tz="Europe/Berlin"), 0, moment)
    assert from_micros(tick) == datetime.fromisoformat(then)


def test_an_interval_keeps_its_beat_and_skips_what_was_missed():
    assert next_tick(Schedule(interval=10), 5_000_000, 47_000_000) == 55_000_000


def after(*outcomes):
    health = Health()
    for task, ending, *probe in outcomes:
        health = judge(health, Outcome(task, "a", [], ending, bool(probe), ""), 0, 3, 30)
    return health.breaker is not None


def test_only_different_tasks_failing_in_a_row_open_the_breaker():
    three = [(task, "failed") for task in (1, 2, 3)]
    assert after(*three)
    assert not after(*[(1, "failed"), (2, "failed")] * 5)
    assert not after(*three[:2], (4, "done"), three[2])
    assert not after(*[(task, "lost") for task in range(9)])
    assert after(*three, (4, "done")), "a late success is not the probe's"
    assert after(*three, (4, "failed", "probe"))
    assert not after(*three, (4, "done", "probe"))
