from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from blackboard import Event
from blackboard.model.dispatch_records import StoredAgent
from blackboard.model.rights import Rights
from blackboard.model.triggers import AgentSpec
from controller.dispatch.core.triggers import TriggerIndex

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
    met = TriggerIndex([StoredAgent("x", spec, Rights("x"), 0)]).match(event, None)
    assert [match.target.trigger for match in met] == [
        trigger for trigger in spec.triggers if trigger.conditions[0].passes(event)
    ]
