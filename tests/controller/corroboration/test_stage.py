"""What the controller decides depends on the log alone: not on its batches, cache or restarts."""

import secrets
from contextlib import asynccontextmanager
from random import Random

import pytest

from blackboard import Policy
from blackboard.model.settings import Settings
from blackboard.model.topics.premises import holds, topic_of
from blackboard.model.values import topic_id, value_key
from controller.corroboration.stage import Corroboration
from controller.loop import new_lease
from namespaces.board_store import BoardStore
from namespaces.embedded import embedded_redis
from namespaces.redis.client import open_redis
from namespaces.stores import aliases, commits, findings, leases, names, policies, topics
from namespaces.stores.commits import Commit
from tests.daemons import Daemon
from tests.topics import import_rows
from tests.waits import eventually

POLICIES = [{}, {"many": True}, {"tolerance": 1.0}, {"min_voices": 1}]
POLICIES += [{"match": "number", "tolerance": "30%", "abstain": ["0"], "quorum": 3}, {}]
HEADER = {"source": "operator", "max_bytes": 2**30}


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    """A gateway without a controller, so that the test can run the stage itself."""
    folder = tmp_path_factory.mktemp("gateway")
    async with embedded_redis(folder / "redis") as redis:
        daemon = Daemon(folder / "data", "--role", "gateway", "--redis", redis.url).start()
        daemon.redis_url = redis.url
        yield daemon
        daemon.stop()


async def write(board, random, count, *, in_words):
    """Random writes, on small topics and on one that grows large enough for running totals."""
    for _ in range(count):
        subject, value = random.choice(["x", "y", "crowd", "crowd", "crowd"]), random.randrange(4)
        head, roll = (await board.summary()).seq, random.random()
        if roll < 0.03:
            await board.make_ruling(subject, "cause", value, reason="r")
        elif roll < 0.12:
            ids = [o.id async for o in board.observations(subject=subject)]
            for id in random.sample(ids, min(len(ids), 1)):
                await board.retract(id)
        else:
            source = f"s{random.randrange(90 if subject == 'crowd' else 5)}"
            value, question = min(value, random.randrange(4)), None
            if in_words:
                value = random.choice(["{}", "{}.0", "It is {}.", "{} of them", "N/A"]).format(
                    value
                )
                question = random.choice([None] * 9 + ["How many are there?"])
            await import_rows(
                board,
                [(source, subject, value)],
                question=question,
                confidence=random.choice([None, 0.6, 0.95]),
                refutes=roll > 0.93,
                origin=random.choice([None, None, None, "page"]),
                cites=[f"obs-{random.randint(1, head + 1)}"] * (roll < 0.3),
            )


async def run_stage(store, lease, random, batch=None):
    """Runs the stage until it is idle. With `random`, in odd batches and with restarts."""
    settings = Settings.parse({"corroboration": {"cached_says": 1}} if random else {})
    stage, decided = Corroboration(store, settings), []
    while True:
        turn, commit = await commits.read_turn(store), Commit()
        turn.entries = turn.entries[: random.choice([1, 2, 7, 30]) if random else batch]
        await stage.decide(turn, commit)
        await leases.renew(store, [lease])
        assert await commit.apply(store, turn, lease.token, "")
        decided += [
            entry for entry in turn.entries if entry.type.startswith(("finding", "conflict"))
        ]
        if not turn.entries and not stage.busy():
            return [(entry.type, entry.ref, entry.chain, entry.data) for entry in decided]
        if random and random.random() < 0.3:
            stage = Corroboration(store, settings)


@pytest.mark.parametrize("seed", range(len(POLICIES)))
async def test_a_restart_at_any_point_gives_the_same_findings(gateway, seed, monkeypatch):
    # When a refit starts is a matter of timing, so both runs have theirs at the end of the log.
    monkeypatch.setattr(
        "controller.corroboration.refit_job.may_refit", lambda quiet_for, **_: quiet_for > 0
    )
    results = []
    async with open_redis(gateway.redis_url) as client:
        for random in (None, Random(seed)):
            async with gateway.connect(secrets.token_hex(6)) as board:
                store, lease = BoardStore(client, board.name), new_lease()._replace(seconds=120)
                await board.observe("first", "write", 0)
                await leases.take(store, lease)
                await policies.set_policy(
                    store, HEADER, "cause", Policy(attribute="cause", **POLICIES[seed])
                )
                events = await run_stage(store, lease, None)
                for round in range(2):
                    await write(board, Random(f"{seed} {round}"), 110, in_words=seed >= 4)
                    events += await run_stage(store, lease, random)
                versions, _ = await topics.scan(store)
                rows = {
                    id: (
                        list(v.rows),
                        v.flags,
                        v.challenges,
                        v.number,
                        v.record._replace(first_answer=0),
                    )
                    for id, v in versions.items()
                }
                results.append((rows, events, await topics.weights(store)))
    for steady, restarted in zip(*results, strict=True):
        assert steady == restarted
    assert any(kind == "finding.promoted" for kind, *_ in results[0][1])


@pytest.mark.parametrize("batch", [1, 500])
async def test_a_lagging_controller_ends_a_wait_where_the_log_says(gateway, batch):
    async with open_redis(gateway.redis_url) as client, gateway.connect(f"lag-{batch}") as board:
        store, lease = BoardStore(client, board.name), new_lease()._replace(seconds=120)
        await board.observe("first", "write", 0)
        await leases.take(store, lease)
        policy = Policy(attribute="cause", quorum=5, within=0.05)
        await policies.set_policy(store, HEADER, "cause", policy)
        await import_rows(board, [("a", "x", "bug"), ("b", "x", "bug")], confidence=0.9)
        deadline = (await commits.read_turn(store)).now + 50_000

        async def has_passed():
            return (await commits.read_turn(store)).now > deadline

        await eventually(has_passed)
        await import_rows(board, [("c", "x", "fine"), ("d", "x", "fine")], confidence=0.9)
        events = await run_stage(store, lease, None, batch)
    assert [kind for kind, *_ in events] == [
        "finding.promoted",
        "finding.demoted",
        "conflict.opened",
    ]


async def test_an_attribute_lists_its_topics_also_those_from_before_the_index(gateway):
    async with open_redis(gateway.redis_url) as client, gateway.connect("indexed") as board:
        store, lease = BoardStore(client, board.name), new_lease()._replace(seconds=120)
        await board.observe("first", "write", 0)
        await leases.take(store, lease)
        await import_rows(board, [("a", f"t{n}", "dns") for n in range(250)])
        await run_stage(store, lease, None)
        ids = sorted(topic_id(f"t{n}", "cause") for n in range(250))
        assert await topics.of_attribute(store, "cause") == ids
        await client.call("DEL", store.key("topics_by_attribute"), store.key("corroboration"))
        await run_stage(store, lease, None)
        assert await topics.of_attribute(store, "cause", after=ids[9]) == ids[10:]


@asynccontextmanager
async def board_of_premises(gateway, monkeypatch, topic_count, **policy):
    """Each topic has one vote for "yes", so that it can be a premise. Turns do very little."""
    for limit in ("_TOPICS_PER_TURN", "_BACKLOG_TOPICS_PER_TURN"):
        monkeypatch.setattr(f"controller.corroboration.premises.{limit}", 3)
    async with (
        open_redis(gateway.redis_url) as client,
        gateway.connect(secrets.token_hex(6)) as board,
    ):
        await import_rows(board, [(f"first-{n}", f"t{n}", "yes") for n in range(topic_count)])
        store, lease = BoardStore(client, board.name), new_lease()._replace(seconds=120)
        await leases.take(store, lease)
        await policies.set_policy(store, HEADER, "cause", Policy(attribute="cause", **policy))
        token = await board.create_token("team", independent_parts=True)
        async with gateway.connect(board.name, token=token.secret) as team:
            yield board, team, store, lease


def yes_of(number):
    return topic_id(f"t{number}", "cause") + value_key("yes")


@pytest.mark.parametrize("seed", range(2))
async def test_what_rests_on_premises_does_not_depend_on_order_batches_or_restarts(
    gateway, seed, monkeypatch
):
    plan = Random(seed)
    given = {n: plan.sample(range(n), min(n, plan.choice([1, 1, 2]))) for n in range(14)}
    rulings = {given[13][0] or 1: "no", plan.randrange(6, 10): "yes"}
    expected = set()
    for n, premises in given.items():
        if rulings.get(n, "yes" if expected.issuperset(premises) else "no") == "yes":
            expected.add(n)
    assert 2 < len(expected) < 13
    for random in (None, Random(seed), Random(seed + 100)):
        writes = [*((n, None) for n in given), *rulings.items()]
        if random:
            random.shuffle(writes)
        async with board_of_premises(gateway, monkeypatch, len(given)) as parts:
            board, team, store, lease = parts
            for n, ruled in writes:
                if ruled:
                    await board.make_ruling(f"t{n}", "cause", ruled, reason="r")
                else:
                    await team.speaking_as(f"s{n}").observe(
                        f"t{n}", "cause", "yes", given=list(map(yes_of, given[n]))
                    )
            await run_stage(store, lease, random)
            versions, _ = await topics.scan(store)
            assert {n for n in given if holds(yes_of(n), versions[topic_of(yes_of(n))])} == expected


@pytest.mark.parametrize("seed", [0, 1, 3, 4])
async def test_no_finding_is_promoted_on_fallen_premises_alone(gateway, seed, monkeypatch):
    random, written, suspended, resting = Random(seed), [], 0, 0
    async with board_of_premises(gateway, monkeypatch, 6, **POLICIES[seed]) as parts:
        board, team, store, lease = parts
        for _ in range(3):
            for _ in range(30):
                n, roll = random.randrange(6), random.random()
                value = random.choice(["yes"] * 5 + ["no"])
                if roll < 0.05:
                    await board.make_ruling(f"t{n}", "cause", value, reason="r")
                elif roll < 0.15 and written:
                    await board.retract(written.pop(random.randrange(len(written))).id)
                else:
                    premises = [yes_of(m) for m in range(n) if random.random() < 0.3]
                    source = team.speaking_as(f"s{random.randrange(5)}")
                    fields = {"given": premises, "refutes": roll > 0.93}
                    written.append(await source.observe(f"t{n}", "cause", value, **fields))
            await run_stage(store, lease, random)
            versions, _ = await topics.scan(store)
            for topic in (await findings.read(store, list(versions))).values():
                for finding in topic.findings:
                    fallen = {id for id in finding.given if not holds(id, versions[topic_of(id)])}
                    support = [o for o in finding.observations if not o.refutes]
                    counted = [o for o in support if fallen.isdisjoint(o.given)]
                    assert set(finding.fallen) == fallen
                    assert finding.voices <= len(counted)
                    assert counted or finding.ruled or finding.status != "promoted"
                    suspended += len(support) - len(counted)
                    resting += sum(bool(o.given) for o in counted)
    assert suspended and resting


@pytest.mark.parametrize("seed", [0, 1, 4])
async def test_an_alias_and_its_removal_survive_restarts_and_lag(gateway, seed):
    random = Random(seed)
    rows = [
        (f"s{random.randrange(6)}", random.choice("xy"), random.randrange(3)) for _ in range(40)
    ]

    async def counts(store, subject):
        (topic,) = (await topics.load(store, [topic_id(subject, "cause")]))[0].values()
        return len(topic.votes), sorted((row.key, row.voices) for row in topic.version.rows)

    async with open_redis(gateway.redis_url) as client, gateway.connect(f"alias-{seed}") as board:
        store, lease = BoardStore(client, board.name), new_lease()._replace(seconds=120)
        await policies.set_policy(
            store, HEADER, "cause", Policy(attribute="cause", **POLICIES[seed])
        )
        await leases.take(store, lease)
        # What the same rows give under one name, and under two that are never joined.
        await import_rows(board, [(source, "both", value) for source, _, value in rows])
        await import_rows(board, [(source, f"only {name}", value) for source, name, value in rows])
        await import_rows(board, rows[:15])
        await run_stage(store, lease, None)
        await import_rows(board, rows[15:30])
        assert await aliases.add(store, HEADER, await names.lookup(store), "subject", "x", "y")
        await import_rows(board, rows[30:])
        await run_stage(store, lease, random)
        assert await counts(store, "y") == await counts(store, "both")
        assert await counts(store, "x") == (0, [])
        assert await aliases.remove(store, HEADER, await names.lookup(store), "subject", "x")
        await run_stage(store, lease, random)
        for name in "xy":
            assert await counts(store, name) == await counts(store, f"only {name}")
