"""Grouping a topic's wordings under a match rule, with no Redis."""

from random import Random

import pytest

from blackboard.model.topics.versions import decode
from blackboard.model.values import value_key
from controller.corroboration.core.topic import LogPoint
from tests.controller.corroboration.core.test_topic import TopicDriver, counts

AMOUNTS = [100, "100.0", 101, "102", 103.5, "0.1k", 200, "two hundred", "unknown", "lots", None]
ANSWERS = [
    *("George Eliot", "george eliot", "Eliot", "It was written by George Eliot.", "T. S. Eliot"),
    *("Not George Eliot", "Jane Austen", "Jane Austen wrote it.", "I don't know.", None),
]
CASES = [
    ({"match": "number", "tolerance": "2%", "abstain": ["unknown"]}, AMOUNTS),
    ({"match": "number", "tolerance": 1.5, "choices": [100, 200]}, AMOUNTS),
    ({"match": "answer"}, ANSWERS),
    ({"match": {"line": 2}, "many": True}, [{"line": n, "why": n % 2} for n in range(12)]),
]


def outcome(driver):
    rows = driver.topic.version.rows
    return {
        repr(driver.values[r.ref]): (r.status, *counts(r), round(r.confidence, 9)) for r in rows
    }


@pytest.mark.parametrize(("policy", "values"), CASES)
def test_with_a_quorum_the_outcome_does_not_depend_on_the_order_of_arrival(policy, values):
    random = Random(1)
    for _ in range(25):
        answers = [(f"s{n}", random.choice(values)) for n in range(random.randint(2, 9))]
        outcomes = []
        for _ in range(4):
            driver = TopicDriver("Who wrote Middlemarch?", **policy, quorum=len(answers))
            for source, value in random.sample(answers, len(answers)):
                driver.vote(source, value)
            ratings = [round(driver.weights.reliability(source), 9) for source, _ in answers]
            outcomes.append((outcome(driver), ratings, sorted(map(repr, driver.events))))
        assert all(each == outcomes[0] for each in outcomes), answers


@pytest.mark.parametrize(("policy", "values"), CASES)
@pytest.mark.parametrize("sources", [5, 90])
def test_groups_follow_the_current_values_whatever_came_before(policy, values, sources):
    random, driver = Random(2), TopicDriver("Who wrote Middlemarch?", **policy)
    for step in range(300):
        if step % 6 == 5 and driver.topic.votes:
            driver.retract(random.choice(list(driver.topic.votes)).seq)
        else:
            source, refutes = f"s{random.randrange(sources)}", random.random() < 0.1
            driver.vote(source, random.choice(values), refutes=refutes)
        version = driver.topic.version
        assert decode(driver.stored[: version.depth + 1]) == version
        assert len({version.record.id_of(row.key) for row in version.rows}) == len(version.rows)
        if step % 30 == 29:
            fresh = TopicDriver("Who wrote Middlemarch?", **policy)
            for vote in driver.topic.votes:
                fresh.vote(vote.source, driver.values[vote.seq], refutes=vote.refutes)
            assert fresh.topic.record.wordings == version.record.wordings
            expected = {row.key: counts(row) for row in fresh.topic.version.rows}
            assert {row.key: counts(row) for row in version.rows} == expected


def test_a_source_that_rewords_its_answer_causes_no_event():
    driver = TopicDriver(match="number", min_voices=1, threshold=0.5)
    driver.vote("a", "1.2k")
    driver.vote("a", 1200)
    assert driver.findings == [(1200, "promoted", 1)]
    driver.vote("a", 1300)
    assert [value for _, value in driver.events] == ["1.2k", 1200, 1300]


def test_a_promoted_finding_outlives_the_wording_that_it_showed():
    driver = TopicDriver(match="number")
    seqs = {value: driver.vote(repr(value), value, 0.95) for value in (1200, "1.2k", "1,200")}
    ((shown, _, _),) = driver.findings
    driver.retract(seqs.pop(shown))
    ((shown, status, voices),) = driver.findings
    assert (shown in seqs, status, voices, len(driver.events)) == (True, "promoted", 2, 1)


def test_an_echo_stays_one_when_the_wording_that_it_read_is_retracted():
    driver = TopicDriver(match="number")
    driver.vote("a", "1,200")
    read = driver.vote("b", "1.2k")
    driver.vote("echo", 1200, shown=(value_key("1.2k"),))
    driver.retract(read)
    assert [(status, voices) for _, status, voices in driver.findings] == [("candidate", 1)]


@pytest.mark.parametrize("policy", [{}, {"match": "number"}])
def test_a_topic_with_very_many_values_is_tallied_once_for_a_batch(policy):
    driver = TopicDriver(**policy)
    for number in range(1000):
        driver.vote(f"s{number}", number)
    driver.vote("again", 999)
    assert len(driver.stored) < 100
    driver.topic.catch_up(LogPoint(driver.seq, 0), driver.weights)
    assert [row.voices for row in driver.topic.version.rows] == [2] + [1] * 999


def test_a_number_that_creeps_past_the_tolerance_is_promoted_anew():
    driver = TopicDriver(match="number", tolerance=2.5, min_voices=1, threshold=0.5)
    for number in range(100, 107):
        driver.vote("meter", number)
    promoted = [value for kind, value in driver.events if kind == "finding.promoted"]
    assert promoted == [100, 103, 106]


@pytest.mark.parametrize("step", [1, -1])
def test_only_the_shortest_of_very_many_long_texts_are_read(step):
    driver = TopicDriver(match="text")
    texts = [f"{n} {'x' * (7000 + 10 * n)}{end}" for n in range(20) for end in ("", ".")]
    for at, text in enumerate(texts[::step]):
        driver.vote(f"s{at}", text)
    joined = sorted(int(value.split()[0]) for value, _, voices in driver.findings if voices == 2)
    assert joined == list(range(14))
