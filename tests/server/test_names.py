"""Spellings of one name make one topic, and an operator joins and parts the rest."""

import asyncio
import secrets
from random import Random

import pytest

from blackboard import Agent, Forbidden, InvalidInput, NotFound, TopicName
from blackboard.model.operations.observations import Observe
from blackboard.model.rights import Rights
from namespaces.board_store import BoardStore
from namespaces.erasure import erase
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.tombstones import Tombstone
from namespaces.redis.client import open_redis
from namespaces.redis.keys import board_prefix
from namespaces.stores import observations
from tests.topics import events_of, findings_summary, import_rows, listed


async def test_rival_causes_under_two_spellings_are_one_contested_topic(board, team):
    for name in "ab":
        await team[name].observe("Checkout service", "root cause", "dns")
    for name in "cd":
        made = await team[name].observe("checkout service", "Root_Cause", "expired certificate")
    await board.settle()
    (topic,) = await listed(board.conflicts(subject="CHECKOUT*", attribute="root-cause"))
    assert (topic.subject, topic.attribute) == (made.subject, made.attribute)
    assert (topic.subject, topic.attribute) == ("Checkout service", "root cause")
    assert not topic.promoted
    assert len(await listed(board.observations(subject="checkout_service"))) == 4
    await board.make_ruling("CHECKOUT SERVICE", "rootCause", "dns", reason="seen")
    assert await board.get("checkout-service", "root_cause") == "dns"


async def test_spellings_that_arrive_together_are_one_topic(board, team):
    spellings = ["Big shop", "big shop", "BIG_SHOP", "big-shop", "Big Shop"]
    writers = zip(team.values(), spellings, strict=True)
    await asyncio.gather(*(agent.observe(name, name, "dns") for agent, name in writers))
    assert await findings_summary(board, "big shop", "big shop") == [("dns", "promoted", 5)]


async def test_policies_and_triggers_apply_to_any_spelling_and_alias(board, team, agent_options):
    await board.set_policy("ROOT CAUSE", min_voices=5)
    await board.set_policy("root_cause", requires=["c"])
    assert len(await listed(board.policies())) == 1
    agent, woken = Agent("fixer", **agent_options), []

    @agent.on("finding.promoted", subject="checkout*", attribute="root_cause")
    async def by_spelling(task):
        woken.append("spelling")

    @agent.on("finding.promoted", subject="shop", attribute="cause")
    async def by_alias(task):
        woken.append("alias")

    async with agent.running(), board.subscribe("finding.*", subject="Shop") as events:
        for name in "ab":
            await team[name].observe("Checkout service", "Root_Cause", "dns")
        await board.settle()
        assert not (await board.topic("Checkout service", "Root_Cause")).promoted
        await board.alias(subject="shop", into="checkout service")
        await board.alias(attribute="cause", into="root cause")
        await team["c"].observe("shop", "Cause", "dns")
        await board.settle()
        assert (await anext(events)).subject == "Checkout service"
    assert sorted(woken) == ["alias", "spelling"]


async def test_a_look_alike_is_suggested_and_one_call_joins_it(board, team):
    first = await team["a"].observe("checkout-svc", "cause", "dns")
    await team["b"].observe("Checkout service", "cause", "dns")
    await team["a"].observe("001A0000006Vm9r", "cause", "dns")
    await team["b"].observe("001A0000006Vm9R", "cause", "dns")
    assert await findings_summary(board, "001A0000006Vm9r") == [("dns", "candidate", 1)]
    assert (await board.topic("001A0000006Vm9r", "cause")).similar_topics == []
    topic = await board.topic("checkout-svc", "cause")
    assert topic.similar_topics == [TopicName(subject="Checkout service", attribute="cause")]
    assert "alias --subject checkout-svc --into 'Checkout service'" in topic.why

    await board.alias(subject="checkout-svc", into="Checkout service")
    topic = await board.topic("checkout-svc", "cause")
    assert (topic.subject, topic.promoted[0].voices) == ("Checkout service", 2)
    assert topic.similar_topics == []
    assert [hit.subject for hit in await board.recall("dns")] == ["Checkout service"]
    assert len(await listed(board.findings(subject="checkout-s*", attribute="cause"))) == 1
    await team["a"].retract(first.id)
    assert await findings_summary(board, "checkout-svc") == [("dns", "candidate", 1)]


async def test_a_finding_that_holds_after_a_join_is_not_announced_as_demoted(board):
    await import_rows(board, [("a", "shop", "dns"), ("b", "shop", "dns"), ("c", "store", "dns")])
    await board.settle()
    await board.alias(subject="shop", into="store")
    assert await events_of(board, "finding.demoted") == []


async def test_a_bad_alias_is_refused_and_changes_nothing(board, team):
    await board.alias(subject="one", into="two")
    await board.alias(subject="two", into="three")
    await board.set_policy("cause", requires=["c"])
    await board.settle()
    before = (await board.summary()).seq, await listed(board.aliases())
    for names, message in [
        ({"subject": "x/1", "into": "x/1"}, "itself"),
        ({"attribute": "Root cause", "into": "root_cause"}, "itself"),
        ({"subject": "three", "into": "One"}, "cycle"),
        ({"subject": "one", "into": "four"}, "already an alias"),
        ({"attribute": "cause", "into": "reason"}, "no longer apply"),
        ({"into": "two"}, "either"),
        ({"subject": "a", "attribute": "b", "into": "c"}, "either"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            await board.alias(**names)
    with pytest.raises(NotFound, match="not an alias"):
        await board.unalias(subject="three")
    with pytest.raises(Forbidden):
        await team["a"].alias(subject="five", into="two")
    assert await board.alias(subject="ONE", into="two") == before[1][0]
    assert ((await board.summary()).seq, await listed(board.aliases())) == before


async def test_a_schema_holds_through_an_alias(board, team):
    await board.set_policy("total", schema={"type": "number"})
    await team["a"].observe("bill", "sum", "much")
    await board.alias(attribute="sum", into="total")
    with pytest.raises(InvalidInput):
        await team["a"].observe("bill", "Sum", "more")


async def test_sets_and_fields_follow_the_same_rule(board, team):
    for name, subject, field in ("a", "Big bill", "Due date"), ("b", "big_bill", "due_date"):
        await team[name].observe_fields(subject, "invoice", {field: "May"})
        await team[name].observe_set(name + " list", "tags", ["x", "y"])
    await board.alias(subject="a list", into="b list")
    assert await board.get_fields("BIG BILL", "Invoice") == {"Due date": "May"}
    assert sorted(await board.get("a list", "Tags")) == ["x", "y"]
    with pytest.raises(InvalidInput, match="differ only"):
        await team["a"].observe_fields("bill", "invoice", {"Total": 1, "total": 2})


async def test_context_follows_spellings_and_aliases(board):
    await import_rows(board, [("a", "Big Shop", "dns"), ("b", "s/1", "dns"), ("a", "big/2", "x")])
    await board.alias(subject="s/1", into="big shop")
    await board.alias(attribute="why", into="cause")
    for pattern, count in ("BIG_SHOP", 1), ("s/*", 1), ("big*", 2), ("BIG*", 1), ("*", 2):
        found = await board.context(500, subject=pattern)
        assert (len(found.citations), found.left_out) == (count, 0), pattern
    assert "dns" not in (await board.context(500, blind=["why"])).text


async def test_a_moved_conclusion_still_falls_with_its_premise(board, team):
    await board.make_ruling("shop", "cause", "dns", reason="seen")
    given = (await board.topic("shop", "cause")).promoted
    for name in "ab":
        await team[name].observe("shop", "fix", "fail over", given=given)
    await board.alias(attribute="fix", into="cause")
    await board.unalias(attribute="fix")
    await board.alias(attribute="fix", into="remedy")
    assert await board.get("shop", "remedy") == "fail over"
    await board.make_ruling("shop", "cause", "cert", reason="seen")
    await board.settle()
    assert not (await board.topic("shop", "remedy")).promoted


async def test_a_label_follows_spellings_and_returns_with_its_name(board):
    await import_rows(board, [("a", "Big Shop", "dns"), ("b", "s/1", "cert")])
    await board.alias(subject="s/1", into="big shop")
    await board.label("s/1", "Cause", "cert")
    assert (await board.topic("BIG SHOP", "cause")).label.value == "cert"
    await board.unalias(subject="s/1")
    assert (await board.topic("big_shop", "cause")).label is None
    assert (await board.topic("s/1", "cause")).label.value == "cert"
    assert [topic.subject for topic in await board.audit("CAUSE", 5)] == ["Big Shop"]


async def test_spellings_that_a_release_stored_apart_stay_apart_until_joined(board, team, server):
    async with open_redis(server.redis_url) as client:
        store = BoardStore(client, board.name)
        for source, subject, attribute in ("a", "Big Shop", "Cause"), ("b", "big shop", "cause"):
            statement = Observe.of(subject=subject, attribute=attribute, value=source)
            row = observations.prepare(statement, source, source)
            await observations.add(store, [({"source": source, "max_bytes": 10**9}, [row])], 10)
        await store.read("DEL", "names")  # As the release left a board.
    await team["c"].observe("Big Shop", "Cause", "a")
    await team["d"].observe("big shop", "cause", "b")
    assert await findings_summary(board, "Big Shop", "Cause") == [("a", "promoted", 2)]
    assert await findings_summary(board, "big shop", "cause") == [("b", "promoted", 2)]
    assert (await team["e"].observe("BIG_SHOP", "owner", "ann")).subject == "Big Shop"
    assert (await board.topic("big shop", "cause")).similar_topics[0].subject == "Big Shop"
    await board.alias(subject="big shop", into="Big Shop")
    await board.alias(attribute="cause", into="Cause")
    assert (await board.topic("big shop", "cause")).contested


async def test_aliases_and_spellings_are_exported_and_restored(board, tmp_path):
    await import_rows(board, [("a", "Big Shop", "dns"), ("b", "s/1", "dns")])
    await board.alias(subject="s/1", into="big shop")
    await board.export(tmp_path / "board.sqlite")
    await board.unalias(subject="s/1")
    await board.restore(tmp_path / "board.sqlite", replace=True)
    assert await findings_summary(board, "s/1") == [("dns", "promoted", 2)]
    await board.unalias(subject="s/1")
    assert await findings_summary(board, "BIG SHOP") == [("dns", "candidate", 1)]


async def test_forget_erases_a_record_that_moves_after_it_was_read(board, server, monkeypatch):
    await import_rows(board, [("a", "s/1", "dns"), ("b", "s/2", "dns")])
    await board.settle()
    moves = [board.alias(subject="s/1", into="s/2")]

    async def move_meanwhile(*_):
        if moves:
            await moves.pop()

    monkeypatch.setattr("namespaces.erasure.topics.erase_merges_of", move_meanwhile)
    tombstone = Tombstone.of(Rights("operator", "operator"), None, "a", None, mentions=True)
    async with open_redis(server.redis_url) as client:
        header = {"source": "operator", "max_bytes": 10**9}
        await erase(Erasure(BoardStore(client, board.name), header, tombstone))
    assert not moves
    assert await findings_summary(board, "s/2") == [("dns", "candidate", 1)]


async def test_a_private_spelling_is_not_shown_to_others(board, team):
    await team["a"].observe("Secret Plan", "Owner", "ann", namespace="private/a")
    shared = await team["b"].observe("secret plan", "owner", "bob")
    assert (shared.subject, shared.attribute) == ("secret plan", "owner")
    own = await listed(team["a"].observations(subject="Secret Plan", attribute="Owner"))
    assert [each.value for each in own] == ["ann", "bob"]


async def test_forget_reaches_every_spelling_and_alias(board, team, server):
    await team["a"].observe("Zebra_Quartz", "cause", "x", namespace="private/a")
    await team["a"].observe("Zebra-Quartz", "cause", "x")
    await team["b"].observe("yak", "cause", "x")
    await team["b"].observe("other", "cause", "x")
    await board.alias(subject="yak", into="zebra quartz")
    assert (await board.forget(subject="yak", wait=False)).observations == 3
    assert await listed(board.aliases()) == []
    with server.redis() as client:
        names = client.zrange(board_prefix(board.name) + "names", 0, -1)
    assert not any(word in str(names).lower() for word in ("zebra", "yak"))
    assert [each.subject for each in await listed(board.observations())] == ["other"]


async def test_an_alias_over_many_topics_holds_up_no_other(board, team):
    await import_rows(board, [(source, f"t/{n}", "dns") for n in range(80) for source in "ab"])
    await board.settle()
    async with board.subscribe("alias.applied") as events:
        joining = asyncio.create_task(board.alias(attribute="cause", into="reason"))
        await anext(events)
    await board.make_ruling("other", "owner", "ann", reason="known")
    await joining
    seen = await events_of(board, "alias.applied", "finding.promoted")
    other = next(at for at, event in enumerate(seen) if event.subject == "other")
    assert any(event.type == "alias.applied" for event in seen[other:])
    moved = await listed(board.findings(status="promoted", attribute="cause"))
    assert [each.attribute for each in moved] == ["reason"] * 80


SUBJECTS = {"shop": ["Shop", "SHOP"], "web shop": ["Web_Shop", "web shop"], "s/1": ["s/1"]}
ATTRIBUTES = {"cause": ["Cause", "cause"], "root cause": ["root_cause", "RootCause"]}
ALIASES = [
    {"subject": "s/1", "into": "shop"},
    {"subject": "shop", "into": "web shop"},
    {"attribute": "cause", "into": "root cause"},
]


def random_writes(random):
    """Each with its own time, so that their order says nothing."""
    writes = []
    for day in range(1, 15):
        subject = random.choice(random.choice(list(SUBJECTS.values())))
        attribute = random.choice(random.choice(list(ATTRIBUTES.values())))
        row = random.choice("abcdef"), subject, random.choice(["dns", "dns", "cert"])
        fields = {"attribute": attribute, "observed_at": f"2020-01-{day:02}T00:00:00Z"}
        writes.append(lambda board, row=row, fields=fields: import_rows(board, [row], **fields))
    ruled = random.choice(list(SUBJECTS)), random.choice(list(ATTRIBUTES))
    return [*writes, lambda board: board.make_ruling(*ruled, "disk", reason="seen")]


async def outcome(board):
    await board.settle()
    found = {}
    for name in [(subject, attribute) for subject in SUBJECTS for attribute in ATTRIBUTES]:
        topic = await board.topic(*name)
        support = {
            f.value: (f.voices, sorted(o.source for o in f.observations)) for f in topic.findings
        }
        found[name] = support, topic.ruling and [f.value for f in topic.promoted]
    return found


@pytest.mark.parametrize("seed", range(3))
async def test_the_order_does_not_matter_and_unalias_restores(server, seed):
    random = Random(seed)
    writes, chosen = random_writes(random), random.sample(ALIASES, 2 + seed % 2)
    joins = [lambda board, names=names: board.alias(**names) for names in chosen]

    async def run(steps):
        async with server.connect(f"names-{secrets.token_hex(6)}") as board:
            for step in steps:
                await step(board)
            joined = await outcome(board)
            for each in await listed(board.aliases()):
                await board.unalias(subject=each.subject, attribute=each.attribute)
            parted = await outcome(board)
            await board.delete()
            return joined, parted

    steps = joins + writes
    (never_joined, _), first, *others = await asyncio.gather(
        run(writes), run(steps), run(writes + joins), run(random.sample(steps, len(steps)))
    )
    assert first[0] != never_joined
    assert first[1] == never_joined
    assert others == [first, first]
