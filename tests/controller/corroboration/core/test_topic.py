"""The rules of weighing one topic, with no Redis."""

from dataclasses import replace
from random import Random

import pytest

from blackboard.model.findings import Policy
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.similar import similar_pairs
from blackboard.model.topics.versions import STATUSES, decode, encode
from blackboard.model.topics.votes import Provenance, Vote, link, number_in
from blackboard.model.values import topic_id, value_key
from controller.corroboration.core import updates
from controller.corroboration.core.background import BackgroundWork
from controller.corroboration.core.grouped_votes import TopicContent
from controller.corroboration.core.policies import Policies, Rules
from controller.corroboration.core.promotion import events_between
from controller.corroboration.core.topic import LogPoint, TopicState
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.core.weights import Weights
from controller.corroboration.core.weights.records import NEW_SOURCE

HOUR = 3600 * 10**6


class TopicDriver:
    """Applies changes to one topic, and records its versions and events."""

    def __init__(self, question=None, **policy):
        self.weights = Weights()
        content = question and TopicContent(question)
        self.topic = TopicState("cause", Rules.of(Policy(**policy), 0), content=content)
        self.values, self.votes, self.events, self.stored = {}, {}, [], []
        self.seq = 0

    def _change(self, act):
        old = self.topic.version
        self.seq += 1
        act(LogPoint(self.seq, self.seq))
        new = self.topic.version
        if new is not old:
            self.stored.insert(0, encode(topic_id("s", "cause"), new, old))
            self.events += [
                (kind, self.values[row.ref]) for kind, _, row in events_between(old, new)
            ]
        return self.seq

    def vote(self, source, value, confidence=0.8, *, origin=None, group=None, of=(), **fields):
        links = [link("source", name) for name in of]
        links += [link(kind, name) for kind, name in [("origin", origin), ("group", group)] if name]
        vote = Vote(self.seq + 1, source, value_key(value), confidence, number=number_in(value))
        vote = self.votes[vote.seq] = vote._replace(links=tuple(links), group=group, **fields)
        self.values[vote.seq] = value
        return self._change(lambda at: self.topic.add(vote, at, self.weights, value))

    def retract(self, seq):
        vote = self.votes[seq]
        self._change(lambda at: self.topic.remove(vote, at, self.weights))

    def command(self, kind, value=None, values=()):
        self.values[self.seq + 1] = value
        command = TopicCommand(self.seq + 1, 0, kind, "ann", "s", "cause", value, tuple(values))
        self._change(lambda _: self.topic.apply_command(command, self.weights))

    @property
    def findings(self):
        rows = self.topic.version.rows
        return [(self.values[row.ref], STATUSES[row.status], row.voices) for row in rows]


def counts(row):
    return row.voices, row.voices_against, row.votes_for, row.votes_against


def test_a_source_that_changes_its_mind_has_one_vote():
    driver = TopicDriver()
    driver.vote("a", "dns")
    latest = driver.vote("a", "disk")
    assert driver.findings == [("disk", "candidate", 1)]
    driver.retract(latest)
    assert driver.findings == []


POLICIES = [{}, {"min_voices": 1}, {"threshold": 0.2}, {"half_life": 60}, {"requires": ["s1"]}]


def decisions_after_random_changes(seed, policy):
    random, weights = (
        Random(seed),
        Weights({"s:s5": {**NEW_SOURCE, "copies": ["s4"], "bloc": "s4"}}),
    )
    updater = TopicUpdater(weights, Policies(), BackgroundWork())
    rules = Rules.of(Policy(**policy), 0)
    topics = {topic_id(str(n), "a"): TopicState("a", rules) for n in range(60)}
    for seq in range(1, 400):
        id, topic = random.choice(list(topics.items()))
        source, at, luck = f"s{random.randrange(7)}", LogPoint(seq, seq), random.random()
        if luck < 0.01:
            weights.set_muted(source, not weights.is_muted(source))
        elif luck < 0.15 and topic.version.rows:
            updater.rerank(id, topic, at)
        elif luck < 0.2 and topic.votes:
            updater.remove_vote(id, topic, next(iter(topic.votes)), at)
        else:
            key, confidence = value_key(random.choice("aaabc")), random.choice([None, 0.3, 0.9])
            odd = random.choice([{"refutes": True}, {"links": ("x",)}, *[{}] * 20])
            updater.add_vote(id, topic, Vote(seq, source, key, confidence, **odd), seq)
    return replace(updater.changes, topics={}), updater.work, weights.take_changes()


@pytest.mark.parametrize("policy", POLICIES)
def test_the_fast_path_for_independent_votes_changes_no_decision(policy, monkeypatch):
    fast = [decisions_after_random_changes(seed, policy) for seed in range(8)]
    monkeypatch.setattr(TopicState, "_independent_votes", lambda *_: None)
    monkeypatch.setattr(updates, "has_no_events", lambda *_: False)
    assert [decisions_after_random_changes(seed, policy) for seed in range(8)] == fast


def test_a_late_report_of_the_past_does_not_replace_a_newer_one():
    driver = TopicDriver()
    driver.vote("a", "up", observed=2 * HOUR)
    driver.vote("a", "down", observed=HOUR)
    assert driver.findings == [("up", "candidate", 1)]


def test_a_summary_that_cites_two_voices_does_not_join_them():
    driver = TopicDriver()
    driver.vote("a", "dns")
    driver.vote("b", "dns")
    driver.vote("c", "dns", of=["a", "b"], provenance=Provenance.DERIVED)
    assert driver.findings == [("dns", "promoted", 2)]


def test_an_echo_does_not_keep_a_retracted_voice_alive():
    driver = TopicDriver()
    first = driver.vote("a", "dns")
    driver.vote("echo", "dns", of=["a"], provenance=Provenance.REPEATED)
    driver.vote("b", "dns")
    driver.retract(first)
    assert driver.findings == [("dns", "candidate", 1)]


def test_restating_a_promotion_does_not_undo_the_sources_own_evidence():
    driver = TopicDriver()
    driver.vote("a", "dns")
    driver.vote("b", "dns")
    driver.vote("a", "dns", provenance=Provenance.REPEATED)
    assert driver.findings == [("dns", "promoted", 2)]


def test_origins_and_groups_chain_into_one_voice():
    driver = TopicDriver()
    driver.vote("a", "dns", origin="page-1", group="replicas")
    driver.vote("c", "dns", origin="page-2")
    driver.vote("b", "dns", origin="page-2", group="replicas")
    assert driver.findings == [("dns", "candidate", 1)]


def test_a_divided_group_has_one_sources_weight_in_all():
    driver = TopicDriver()
    for index in range(10):
        driver.vote(f"replica-{index}", "abc"[index % 3], group="model")
    assert sum(
        vote.factor for vote in driver.topic.weighted_votes(driver.weights)
    ) == pytest.approx(1)


def test_a_number_joins_a_finding_within_the_tolerance_and_never_drags_it():
    driver = TopicDriver(tolerance=0.1)
    for source, value in [("a", 1.0), ("b", 1.1), ("c", "0.95"), ("d", 1.2), ("e", True)]:
        driver.vote(source, value)
    voices = {repr(value): voices for value, _, voices in driver.findings}
    assert voices == {"1.0": 3, "1.2": 1, "True": 1}


def test_a_value_outside_the_choices_is_kept_and_rejected():
    driver = TopicDriver(choices=["up", "down"])
    for source, value in [("a", "sideways"), ("b", "sideways"), ("c", "UP"), ("d", "up")]:
        driver.vote(source, value)
    assert driver.findings == [("UP", "promoted", 2), ("sideways", "rejected", 2)]


def test_a_required_source_must_observe_first_hand():
    driver = TopicDriver(requires=["sre"])
    driver.vote("a", "dns")
    driver.vote("b", "dns")
    driver.vote("sre", "dns", of=["a"], provenance=Provenance.REPEATED)
    assert driver.findings == [("dns", "candidate", 2)]
    driver.vote("sre", "dns")
    assert driver.findings == [("dns", "promoted", 3)]


def test_a_source_can_rule_out_many_values_beside_its_own():
    driver = TopicDriver()
    driver.vote("a", "dns")
    driver.vote("a", "disk", refutes=True)
    driver.vote("a", "cpu", refutes=True)
    assert {status for _, status, _ in driver.findings[1:]} == {"rejected"}
    assert not driver.topic.version.contested
    driver.vote("b", "dns", refutes=True)
    assert driver.topic.version.contested
    driver.vote("a", "dns", refutes=True)
    assert {status for _, status, _ in driver.findings} == {"rejected"}


def test_a_finding_just_under_the_threshold_stays_promoted_and_is_not_promoted_afresh():
    def weakened(driver, first):
        driver.vote("a", "dns", first)
        driver.vote("b", "dns", first)
        driver.vote("a", "dns", 0.75)
        driver.vote("b", "dns", 0.75)
        return driver.topic.version.rows[0]

    threshold = weakened(TopicDriver(), 0.75).confidence + 0.01
    assert STATUSES[weakened(TopicDriver(threshold=threshold), 0.95).status] == "promoted"
    assert STATUSES[weakened(TopicDriver(threshold=threshold), 0.75).status] == "candidate"


def test_a_low_threshold_never_promotes_two_rivals():
    driver = TopicDriver(threshold=0.1, min_voices=1)
    driver.vote("a", "dns")
    driver.vote("b", "disk")
    assert driver.findings == [("dns", "promoted", 1), ("disk", "outranked", 1)]
    driver.vote("c", "disk")
    assert driver.events[1:] == [("finding.demoted", "dns"), ("finding.promoted", "disk")]


def test_merges_chain_and_come_apart():
    driver = TopicDriver()
    for source, value in [("a", "x"), ("b", "y"), ("c", "z")]:
        driver.vote(source, value)
    driver.command("merge", "y", ["x"])
    driver.command("merge", "all", ["x", "z"])
    assert driver.findings == [("all", "promoted", 3)]
    driver.command("unmerge", values=["z"])
    assert [(value, voices) for value, _, voices in driver.findings] == [("all", 2), ("z", 1)]
    driver.command("unmerge")
    assert sorted(value for value, _, _ in driver.findings) == ["x", "y", "z"]


@pytest.mark.parametrize("policy", [{}, {"many": True}, {"tolerance": 1.0}, {"requires": ["s3"]}])
def test_a_large_topic_counts_as_a_recount_would_and_reads_back_from_its_versions(policy):
    random, driver = Random(7), TopicDriver(**policy)
    for step in range(600):
        if step % 7 == 6:
            driver.retract(random.choice(list(driver.topic.votes)).seq)
        else:
            driver.vote(
                f"s{random.randrange(200)}",
                random.choice([0] * 40 + list(range(40))),
                origin=random.choice([None, None, f"only-{step}"]),
                refutes=random.random() < 0.1,
            )
        version = driver.topic.version
        assert decode(driver.stored[: version.depth + 1]) == version
    followed = {row.key: counts(row) for row in version.rows}
    driver.topic.forget((), LogPoint(driver.seq, 0), driver.weights)
    assert followed == {row.key: counts(row) for row in driver.topic.version.rows}


@pytest.mark.parametrize("seed", range(12))
def test_no_mix_of_writes_and_policies_loses_a_vote_or_promotes_two_rivals(seed):
    random = Random(seed)
    options = {
        "many": True,
        "tolerance": 1.0,
        "half_life": 3600,
        "choices": [0, 1, 2],
        "threshold": 0.3,
        "min_voices": 1,
        "requires": ["s1"],
    }
    policy = {name: value for name, value in options.items() if random.random() < 0.4}
    driver, sources = TopicDriver(**policy), random.choice([4, 70])
    for step in range(300):
        roll, value = random.random(), random.randrange(12)
        if roll < 0.08:
            kind = random.choice(["rule", "withdraw", "merge", "unmerge"])
            driver.command(kind, value, random.sample(range(12), random.randrange(3)))
        elif roll < 0.2 and driver.votes:
            driver.retract(random.choice(list(driver.votes)))
        else:
            driver.vote(
                f"s{random.randrange(sources)}",
                value,
                random.choice([None, 0.0, 0.8, 1.0]),
                origin=random.choice([None, None, "x", "y"]),
                group=random.choice([None, None, "g"]),
                of=random.choice([[], [], ["s1"]]),
                provenance=random.choice([Provenance.ORIGINAL] * 4 + list(Provenance)),
                refutes=random.random() < 0.15,
                observed=step * HOUR // 50 + random.randrange(HOUR // 10),
            )
        version = driver.topic.version
        assert sum(row.votes_for + row.votes_against for row in version.rows) == len(
            driver.topic.votes
        )
        assert (
            policy.get("many") or [status for _, status, _ in driver.findings].count("promoted") < 2
        )
        assert all(0 <= row.confidence <= 1 for row in version.rows)
        if driver.stored:
            assert decode(driver.stored[: version.depth + 1]) == version


def test_the_bytes_of_a_version_do_not_grow_with_votes_or_findings():
    driver = TopicDriver()
    for index in range(2000):
        driver.vote(f"s{index}", index % 200)
    assert sum(map(len, driver.stored[:1000])) / 1000 < 12 * len(driver.stored[-1])


def test_the_most_specific_policy_applies():
    patterns = ["cause", "cause*", "*", "c*"]
    policies = Policies(Rules.of(Policy(attribute=p), seq) for seq, p in enumerate(patterns, 1))
    applied = [policies.rules(name).policy.attribute for name in ["cause", "causes", "cpu", "disk"]]
    assert applied == ["cause", "cause*", "c*", "*"]


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("DNS lookups time out", "the dns lookup timed out", True),
        ("dns", "DNS resolution failure", True),
        ("connection pool exhausted", "exhausted DB connection pool", True),
        ("postgres", "postgre-sql", True),
        ("dns", "disk", False),
        ("the disk is full", "the certificate is expired", False),
        ("12345", "12346", False),
        (1, 1.5, False),
    ],
)
def test_wordings_of_one_thing_are_suggested(first, second, alike):
    assert similar_pairs([first, second]) == ([[first, second]] if alike else [])
