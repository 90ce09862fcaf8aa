import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import anyio
import pydantic
import pytest

from blackboard import Forbidden, InvalidInput, KeyReused, LimitExceeded, NotFound
from blackboard.model.operations.observations import ImportObservations
from tests.waits import listed, take

AWKWARD = [
    2**64, 2**53 + 1, -(2**70), 0.1 + 0.2, 1.0, 1e300, [], {}, "", None, True, False, 0,
    "a\0b", "🦊", "\\u0000", '"]', {"b": [], "a": {"": None}}, [[], {}], "007",
]  # fmt: skip


def exactly(value):
    return json.dumps(value)


async def test_every_value_comes_back_exactly_by_every_path(team):
    written = [await team["a"].observe(f"s{i}", "v", value) for i, value in enumerate(AWKWARD)]
    many = await team["b"].observe_many(
        {"subject": f"s{i}", "attribute": "v", "value": value} for i, value in enumerate(AWKWARD)
    )
    read = await listed(team["c"].observations(source="a"))
    events = await take(team["c"].subscribe("observation.added", after=0), len(AWKWARD))
    for path in (written, many, read, events):
        assert [exactly(item.value) for item in path] == [exactly(value) for value in AWKWARD]
    assert read == written


async def test_every_field_is_kept(team):
    then = datetime(2026, 1, 2, 3, 4, 5, 6, tzinfo=UTC)
    cited = await team["a"].remember("A lesson")
    fields = {
        "confidence": 0.8,
        "note": "why",
        "namespace": "a/x",
        "evidence": ["https://example.com/1", {"line": 3}],
        "origin": "dashboard",
        "cites": [cited.id],
        "refutes": True,
        "observed_at": then,
    }
    written = await team["a"].observe("s", "v", 1, ttl=timedelta(hours=1), **fields)
    assert written.model_dump(include={*fields, "ttl"}) == {**fields, "ttl": 3600}
    assert await listed(team["b"].observations()) == [written]


async def test_models_and_dataclasses_are_values(team):
    @dataclass
    class Host:
        name: str
        since: date

    class Fleet(pydantic.BaseModel):
        hosts: tuple[Host, ...]

    fleet = Fleet(hosts=(Host("db", date(2026, 1, 1)),))
    written = await team["a"].observe("s", "v", fleet)
    assert written.value == {"hosts": [{"name": "db", "since": "2026-01-01"}]}


async def test_observed_at_is_capped_at_now(team):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    written = await team["a"].observe("s", "v", 1, observed_at=tomorrow)
    assert written.observed_at == written.time


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("field", "bad"),
    [
        ("value", float("nan")),
        ("value", [float("inf")]),
        ("value", "\ud800"),
        ("value", {"\ud800": 1}),
        ("value", {1: "a", "1": "b"}),
        ("value", object()),
        pytest.param("value", 10**5000, id="huge-integer"),
        pytest.param("value", "x" * 2**21, id="2MiB"),
        pytest.param("value", "x" * 2**25, id="32MiB"),
        pytest.param("value", nested(65), id="65-deep"),
        pytest.param("value", nested(10_000), id="10000-deep"),
        ("confidence", 1.5),
        ("confidence", "high"),
        ("confidence", True),
        ("confidence", float("nan")),
        ("subject", ""),
        ("subject", "\udfff"),
        pytest.param("subject", "s" * 2049, id="long-subject"),
        pytest.param("attribute", "a" * 256, id="long-attribute"),
        ("attribute", 7),
        ("ttl", -1),
        ("observed_at", "yesterday"),
        pytest.param("evidence", ["e"] * 1001, id="much-evidence"),
    ],
)
async def test_bad_input_is_rejected_by_field_and_writes_nothing(board, field, bad):
    good = {"subject": "s", "attribute": "a", "value": 1}
    with pytest.raises(InvalidInput, match=field) as raised:
        await board.observe(**{**good, field: bad})
    assert raised.value.details["field"] == field
    with pytest.raises(InvalidInput, match=rf"observations\[600\]: {field}"):
        await board.observe_many([good] * 600 + [{**good, field: bad}])
    assert (await board.observe(**good)).seq == 1


async def test_a_colon_cannot_confuse_subject_and_attribute(team):
    await team["a"].observe("a:b", "c", 1)
    await team["a"].observe("a", "b:c", 2)
    assert [o.value for o in await listed(team["b"].observations(subject="a:b"))] == [1]
    found = await listed(team["b"].observations(subject="a", attribute="b:c"))
    assert [o.value for o in found] == [2]


async def test_lookalike_namespaces_and_boards_stay_apart(server, board):
    names = ["team_a", "team-a", "team*"]
    for name in names:
        async with server.connect(board.name, name) as agent:
            await agent.observe("s", "v", name)
            await agent.observe("s", "v", name, namespace=f"private/{name}")
    for name in names:
        async with server.connect(board.name, name) as agent:
            assert [o.value for o in await listed(agent.observations(namespace=name))] == [name]
            seen = await listed(agent.observations())
            assert [o.value for o in seen if o.namespace.startswith("private")] == [name]
    boards = ["x", "x}", "{x}", "%7Bx%7D", "x}:meta", "boards", "x y"]
    for name in boards:
        async with server.connect(name) as other:
            await other.observe("s", "v", name)
    for name in boards:
        async with server.connect(name) as other:
            assert [o.value for o in await listed(other.observations())] == [name]
            await other.delete()


async def test_an_idempotency_key_returns_the_first_result_and_rejects_another_body(team):
    first = await team["a"].observe("s", "v", 1, idempotency_key="k")
    assert await team["a"].observe("s", "v", 1, idempotency_key="k") == first
    same = {"subject": "s", "attribute": "v", "value": 1, "idempotency_key": "k"}
    assert await team["a"].observe_many([same]) == [first]
    with pytest.raises(KeyReused):
        await team["a"].observe("s", "v", 2, idempotency_key="k")
    assert (await team["b"].observe("s", "v", 2, idempotency_key="k")).source == "b"
    assert len(await listed(team["a"].observations())) == 2


async def test_concurrent_calls_each_get_their_own_answer(team):
    answers = {}

    async def write(number):
        try:
            namespace = "b" if number % 7 == 0 else None
            answers[number] = (
                await team["a"].observe("s", f"v{number}", number, namespace=namespace)
            ).value
        except Forbidden:
            answers[number] = "refused"

    async with anyio.create_task_group() as tasks:
        for number in range(1500):
            tasks.start_soon(write, number)
    assert answers == {n: "refused" if n % 7 == 0 else n for n in range(1500)}


async def test_listings_page_through_everything_in_order(team):
    rows = [{"subject": f"s{n % 2}", "attribute": f"a{n % 3}", "value": n % 5} for n in range(2600)]
    written = await team["a"].observe_many(rows)
    assert await listed(team["b"].observations()) == written
    assert await listed(team["b"].observations(subject="s1")) == written[1::2]
    assert await listed(team["b"].observations(subject="s*", attribute="a0")) == written[::3]
    assert await listed(team["b"].observations(subject="s0", attribute="a0")) == written[::6]


async def test_at_shows_the_board_as_it_was(team):
    first = await team["a"].observe("s", "v", 1)
    between = datetime.now(UTC)
    second = await team["a"].observe("t", "v", 2)
    assert (await team["a"].retract(first.id)).ended == "retracted"
    assert await listed(team["b"].observations()) == [second]
    assert await listed(team["b"].observations(at=between)) == [first]
    assert await listed(team["b"].observations(at=second.seq)) == [first, second]
    assert await listed(team["b"].observations(at=between - timedelta(days=1))) == []
    assert [o.ended for o in await listed(team["b"].observations(ended=True))] == [
        "retracted",
        None,
    ]


async def test_only_its_source_or_an_operator_retracts(board, team):
    written = await team["a"].observe("s", "v", 1)
    with pytest.raises(Forbidden, match="may not retract"):
        await team["b"].retract(written.id)
    with pytest.raises(NotFound):
        await team["a"].retract("obs-999")
    await board.retract(written.id)
    await board.retract(written.id)
    await board.observe("end", "v", 1)
    events = await take(board.subscribe("observation.*", after=0), 3)
    assert [event.type.partition(".")[2] for event in events] == ["added", "retracted", "added"]
    assert (events[1].source, events[1].by) == ("a", "operator")


async def test_an_observation_expires_with_an_event(team):
    events = team["a"].subscribe("observation.expired")
    written = await team["a"].observe("s", "v", 1, ttl=0.05)
    assert [event.id for event in await take(events, 1)] == [written.id]
    assert await listed(team["a"].observations()) == []


async def test_a_topic_has_a_limit_on_distinct_values(start_daemon):
    daemon = start_daemon(config="[limits]\ntopic_findings = 5")
    async with daemon.connect("b") as board:
        rows = [
            {"source": f"w{n}", "subject": "s", "attribute": "v", "value": n, "mark": str(n)}
            for n in range(6)
        ]
        with pytest.raises(LimitExceeded, match=r"topic_findings.*first 5 of 6") as raised:
            await board._call(ImportObservations.of(file="f", rows=rows))
        assert raised.value.details == {"limit": "topic_findings", "written": 5}
        assert (await board.observe("s", "v", 3)).value == 3


async def test_the_size_and_rate_limits_are_named_in_their_errors(start_daemon):
    daemon = start_daemon(config="[limits]\nboard_bytes = 100000\nwrites_per_second = 5")
    async with daemon.connect("b") as board:
        with pytest.raises(LimitExceeded, match="board_bytes"):
            await board.observe("s", "v", "x" * 100_000)
        with pytest.raises(LimitExceeded, match="writes_per_second") as raised:
            await board.observe_many([{"subject": "s", "attribute": "v", "value": 1}] * 50)
        assert raised.value.code == "rate_limited"


async def test_an_observation_keeps_its_question_and_its_kind(team):
    asked = await team["a"].observe("book/7", "author", "Eliot", question="Who wrote it?")
    await team["b"].abstain("book/7", "author", note="no cover")
    assert (asked.kind, asked.question) == ("value", "Who wrote it?")
    first, second = await listed(team["c"].observations())
    assert first == asked
    assert (second.kind, second.value, second.note) == ("abstention", None, "no cover")


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "abstention", "value": "dns"},
        {"kind": "abstention", "value": None, "refutes": True},
        {"kind": "set", "value": "dns"},
        {"kind": "guess", "value": "dns"},
    ],
)
async def test_a_kind_that_does_not_fit_the_value_is_refused(board, fields):
    with pytest.raises(InvalidInput, match="kind"):
        await board.observe_many([{"subject": "s", "attribute": "a", **fields}])
