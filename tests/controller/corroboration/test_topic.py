"""The rules of weighing one topic, with no Redis."""

from random import Random

import pytest

from blackboard.model.findings import Policy
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.similar import similar_pairs
from blackboard.model.topics.versions import STATUSES, decode, encode
from blackboard.model.topics.votes import Provenance, Vote, link, number_in
from blackboard.model.values import topic_id, value_key
from controller.corroboration.policies import Policies, Rules
from controller.corroboration.topic import LiveTopic, Stamp, events_between
from controller.corroboration.weights import Weights

HOUR = 3600 * 10**6


class Desk:
    """One topic, fed by hand."""

    def __init__(self, **policy):
        self.weights = Weights()
        self.topic = LiveTopic("cause", Rules.of(Policy(**policy), 0))
        self.values, self.says, self.events, self.stored = {}, {}, [], []
        self.seq = 0

    def _change(self, act):
        old = self.topic.version
        self.seq += 1
        act(Stamp(self.seq, self.seq))
        new = self.topic.version
        if new is not old:
            self.stored.insert(0, encode(topic_id("s", "cause"), new, old))
            self.events += [(kind, self.values[row.ref]) for kind, row in events_between(old, new)]
        return self.seq

    def say(self, source, value, confidence=0.8, *, origin=None, group=None, of=(), **fields):
        links = [link("source", name) for name in of]
        links += [link(kind, name) for kind, name in [("origin", origin), ("group", group)] if name]
        say = Vote(self.seq + 1, source, value_key(value), confidence, number=number_in(value))
        say = self.says[say.seq] = say._replace(links=tuple(links), group=group, **fields)
        self.values[say.seq] = value
        return self._change(lambda stamp: self.topic.add(say, stamp, self.weights))

    def end(self, seq):
        say = self.says[seq]
        self._change(lambda stamp: self.topic.end(seq, say.source, say.key, stamp, self.weights))

    def order(self, kind, value=None, values=()):
        self.values[self.seq + 1] = value
        directive = TopicCommand(self.seq + 1, 0, kind, "ann", "s", "cause", value, tuple(values))
        self._change(lambda _: self.topic.follow(directive, self.weights))

    @property
    def standing(self):
        rows = self.topic.version.rows
        return [(self.values[row.ref], STATUSES[row.status], row.voices) for row in rows]


def test_a_source_that_changes_its_mind_has_one_say():
    desk = Desk()
    desk.say("a", "dns")
    latest = desk.say("a", "disk")
    assert desk.standing == [("disk", "candidate", 1)]
    desk.end(latest)
    assert desk.standing == []


@pytest.mark.parametrize("policy", [{}, {"half_life": 60}, {"requires": ["a"]}, {"threshold": 0}])
@pytest.mark.parametrize("fields", [{}, {"hand": Provenance.REPEATED}, {"group": "g"}])
def test_the_short_way_for_a_first_say_gives_what_the_long_way_does(policy, fields):
    long, short = Desk(**policy), Desk(**policy)
    long.say("a", "dns", **fields)
    assert short.topic.begin(long.says[1], 1, 1, short.weights)
    *head, (row,) = short.topic.version
    assert long.topic.version == (*head, [row._replace(confidence=pytest.approx(row.confidence))])


def test_a_late_report_of_the_past_does_not_replace_a_newer_one():
    desk = Desk()
    desk.say("a", "up", observed=2 * HOUR)
    desk.say("a", "down", observed=HOUR)
    assert desk.standing == [("up", "candidate", 1)]


def test_a_summary_that_cites_two_voices_does_not_join_them():
    desk = Desk()
    desk.say("a", "dns")
    desk.say("b", "dns")
    desk.say("c", "dns", of=["a", "b"], hand=Provenance.DERIVED)
    assert desk.standing == [("dns", "promoted", 2)]


def test_an_echo_does_not_keep_a_retracted_voice_alive():
    desk = Desk()
    first = desk.say("a", "dns")
    desk.say("echo", "dns", of=["a"], hand=Provenance.REPEATED)
    desk.say("b", "dns")
    desk.end(first)
    assert desk.standing == [("dns", "candidate", 1)]


def test_restating_a_promotion_does_not_undo_the_sources_own_evidence():
    desk = Desk()
    desk.say("a", "dns")
    desk.say("b", "dns")
    desk.say("a", "dns", hand=Provenance.REPEATED)
    assert desk.standing == [("dns", "promoted", 2)]


def test_origins_and_groups_chain_into_one_voice():
    desk = Desk()
    desk.say("a", "dns", origin="page-1", group="replicas")
    desk.say("c", "dns", origin="page-2")
    desk.say("b", "dns", origin="page-2", group="replicas")
    assert desk.standing == [("dns", "candidate", 1)]


def test_a_divided_group_has_one_sources_weight_in_all():
    desk = Desk()
    for index in range(10):
        desk.say(f"replica-{index}", "abc"[index % 3], group="model")
    assert sum(ballot.factor for ballot in desk.topic.ballots(desk.weights)) == pytest.approx(1)


def test_a_number_joins_a_finding_within_the_tolerance_and_never_drags_it():
    desk = Desk(tolerance=0.1)
    for source, value in [("a", 1.0), ("b", 1.1), ("c", "0.95"), ("d", 1.2), ("e", True)]:
        desk.say(source, value)
    voices = {repr(value): voices for value, _, voices in desk.standing}
    assert voices == {"1.0": 3, "1.2": 1, "True": 1}


def test_a_value_outside_the_choices_is_kept_and_rejected():
    desk = Desk(choices=["up", "down"])
    for source, value in [("a", "sideways"), ("b", "sideways"), ("c", "UP"), ("d", "up")]:
        desk.say(source, value)
    assert desk.standing == [("UP", "promoted", 2), ("sideways", "rejected", 2)]


def test_a_required_source_must_speak_first_hand():
    desk = Desk(requires=["sre"])
    desk.say("a", "dns")
    desk.say("b", "dns")
    desk.say("sre", "dns", of=["a"], hand=Provenance.REPEATED)
    assert desk.standing == [("dns", "candidate", 2)]
    desk.say("sre", "dns")
    assert desk.standing == [("dns", "promoted", 3)]


def test_a_source_can_rule_out_many_values_beside_its_own():
    desk = Desk()
    desk.say("a", "dns")
    desk.say("a", "disk", refutes=True)
    desk.say("a", "cpu", refutes=True)
    assert {status for _, status, _ in desk.standing[1:]} == {"rejected"}
    assert not desk.topic.version.contested
    desk.say("b", "dns", refutes=True)
    assert desk.topic.version.contested
    desk.say("a", "dns", refutes=True)
    assert {status for _, status, _ in desk.standing} == {"rejected"}


def test_a_finding_just_under_the_threshold_stays_promoted_and_is_not_promoted_afresh():
    def weakened(desk, first):
        desk.say("a", "dns", first)
        desk.say("b", "dns", first)
        desk.say("a", "dns", 0.75)
        desk.say("b", "dns", 0.75)
        return desk.topic.version.rows[0]

    threshold = weakened(Desk(), 0.75).confidence + 0.01
    assert STATUSES[weakened(Desk(threshold=threshold), 0.95).status] == "promoted"
    assert STATUSES[weakened(Desk(threshold=threshold), 0.75).status] == "candidate"


def test_a_low_threshold_never_promotes_two_rivals():
    desk = Desk(threshold=0.1, min_voices=1)
    desk.say("a", "dns")
    desk.say("b", "disk")
    assert desk.standing == [("dns", "promoted", 1), ("disk", "outranked", 1)]
    desk.say("c", "disk")
    assert desk.events[1:] == [("finding.demoted", "dns"), ("finding.promoted", "disk")]


def test_merges_chain_and_come_apart():
    desk = Desk()
    for source, value in [("a", "x"), ("b", "y"), ("c", "z")]:
        desk.say(source, value)
    desk.order("merge", "y", ["x"])
    desk.order("merge", "all", ["x", "z"])
    assert desk.standing == [("all", "promoted", 3)]
    desk.order("unmerge", values=["z"])
    assert [(value, voices) for value, _, voices in desk.standing] == [("all", 2), ("z", 1)]
    desk.order("unmerge")
    assert sorted(value for value, _, _ in desk.standing) == ["x", "y", "z"]


@pytest.mark.parametrize("policy", [{}, {"many": True}, {"tolerance": 1.0}, {"requires": ["s3"]}])
def test_a_large_topic_counts_as_a_census_would_and_reads_back_from_its_versions(policy):
    chance, desk = Random(7), Desk(**policy)
    for step in range(600):
        if step % 7 == 6:
            desk.end(chance.choice(list(desk.topic.says)).seq)
        else:
            desk.say(
                f"s{chance.randrange(200)}",
                chance.choice([0] * 40 + list(range(40))),
                origin=chance.choice([None, None, f"only-{step}"]),
                refutes=chance.random() < 0.1,
            )
        version = desk.topic.version
        assert decode(desk.stored[: version.depth + 1]) == version
    followed = {row.key: row[4:] for row in version.rows}
    desk.topic.recount(Stamp(desk.seq, 0), desk.weights)
    assert followed == {row.key: row[4:] for row in desk.topic.version.rows}


@pytest.mark.parametrize("seed", range(12))
def test_no_mix_of_writes_and_policies_loses_a_say_or_promotes_two_rivals(seed):
    chance = Random(seed)
    options = {
        "many": True,
        "tolerance": 1.0,
        "half_life": 3600,
        "choices": [0, 1, 2],
        "threshold": 0.3,
        "min_voices": 1,
        "requires": ["s1"],
    }
    policy = {name: value for name, value in options.items() if chance.random() < 0.4}
    desk, sources = Desk(**policy), chance.choice([4, 70])
    for step in range(300):
        roll, value = chance.random(), chance.randrange(12)
        if roll < 0.08:
            kind = chance.choice(["rule", "withdraw", "merge", "unmerge"])
            desk.order(kind, value, chance.sample(range(12), chance.randrange(3)))
        elif roll < 0.2 and desk.says:
            desk.end(chance.choice(list(desk.says)))
        else:
            desk.say(
                f"s{chance.randrange(sources)}",
                value,
                chance.choice([None, 0.0, 0.8, 1.0]),
                origin=chance.choice([None, None, "x", "y"]),
                group=chance.choice([None, None, "g"]),
                of=chance.choice([[], [], ["s1"]]),
                hand=chance.choice([Provenance.FIRST] * 4 + list(Provenance)),
                refutes=chance.random() < 0.15,
                observed=step * HOUR // 50 + chance.randrange(HOUR // 10),
            )
        version = desk.topic.version
        assert sum(row.says_for + row.says_against for row in version.rows) == len(desk.topic.says)
        assert (
            policy.get("many") or [status for _, status, _ in desk.standing].count("promoted") < 2
        )
        assert all(0 <= row.confidence <= 1 for row in version.rows)
        if desk.stored:
            assert decode(desk.stored[: version.depth + 1]) == version


def test_the_bytes_of_a_version_do_not_grow_with_says_or_findings():
    desk = Desk()
    for index in range(2000):
        desk.say(f"s{index}", index % 200)
    assert sum(map(len, desk.stored[:1000])) / 1000 < 12 * len(desk.stored[-1])


def test_the_most_precise_policy_applies():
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
