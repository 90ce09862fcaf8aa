"""Match rules, questions and abstentions, through a real server."""

from contextlib import AsyncExitStack

import pytest

from blackboard import Agent, NotFound
from tests.topics import events_of, findings_summary, import_rows, listed

TOPIC = ("checkout", "cause")
BOOKS = {
    "Middlemarch": "George Eliot",
    "Emma": "Jane Austen",
    "Beloved": "Toni Morrison",
    "Dracula": "Bram Stoker",
    "Ulysses": "James Joyce",
    "Lolita": "Vladimir Nabokov",
    "Ivanhoe": "Walter Scott",
    "Herzog": "Saul Bellow",
}
STYLES = {
    "terse": "{author}",
    "stop": "{author}.",
    "plain": "{book} was written by {author}.",
    "formal": "The author of {book} is {author}.",
}


async def say(board, *values, subject="checkout", first=0, **fields):
    """Each value from a source of its own."""
    rows = [(f"s{at}", subject, value) for at, value in enumerate(values, first)]
    await import_rows(board, rows, **{"confidence": 0.9} | fields)


async def finding_events(board):
    return [(e.type.partition(".")[2], e.value) for e in await events_of(board, "finding.*")]


async def test_agents_that_are_right_in_their_own_words_promote_and_gain_trust(
    board, agent_options
):
    asked = []
    async with AsyncExitStack() as stack:
        for name, style in STYLES.items():
            agent = Agent(name, **agent_options)

            @agent.answers("author")
            async def answer(task, style=style):
                book = task.event.subject
                asked.append(task.event.question)
                value = style.format(book=book, author=BOOKS[book])
                await task.board.observe(book, "author", value, confidence=0.9)

            await stack.enter_async_context(agent.running())
        for book, author in BOOKS.items():
            topic = await board.ask(book, "author", question=f"Who wrote {book}?")
            assert [author in finding.value for finding in topic.promoted] == [True], topic.why
            assert topic.question == f"Who wrote {book}?"
    assert asked == [f"Who wrote {book}?" for book in BOOKS for _ in range(2)]
    await board.settle()
    await board.observe("one", "vote", 1)
    ratings = {source.name: source.reliability async for source in board.sources()}
    unproven = ratings.pop(board.source)
    assert min(ratings.values()) > unproven


async def test_wordings_without_a_rule_cost_no_trust_and_the_missing_rule_is_named(board):
    rows = [
        (name, book, style.format(book=book, author=author))
        for book, author in BOOKS.items()
        for name, style in STYLES.items()
    ]
    await import_rows(board, [*rows, ("unproven", "other", "x")])
    await board.settle()
    assert len({round(source.reliability, 3) async for source in board.sources()}) == 1
    topic = await board.topic("Emma", "cause")
    assert topic.needs_rule
    assert "blackboard policy set cause --match answer" in topic.why
    assert [(each.attribute, each.topics) for each in await board.missing_rules()] == [("cause", 8)]

    await board.set_policy("cause", question="Who wrote {subject}?")
    topic = await board.topic("Emma", "cause")
    assert (topic.question, topic.needs_rule) == ("Who wrote Emma?", False)
    assert [finding.voices for finding in topic.promoted] == [4]
    assert await board.missing_rules() == []


async def test_sources_that_disagree_over_labels_are_still_rated(board):
    rows = [(source, f"mail/{n}", "not spam") for n in range(10) for source in "ab"]
    await import_rows(board, rows + [("liar", f"mail/{n}", "spam") for n in range(10)])
    await say(board, "spam", "not spam")
    await board.settle()
    ratings = {source.name: source.reliability async for source in board.sources()}
    assert ratings["liar"] < 0.5 < ratings["a"]
    assert not (await board.topic(*TOPIC)).needs_rule


async def test_spellings_are_one_finding_under_the_fitting_rule_and_until_it_is_removed(board):
    pairs = [
        ("text", "Jane Doe", "Jane Doe."),
        ("number", "1,200", 1200),
        ("number", "$4.2B", "4.2 billion dollars"),
        ("date", "2024-03-05", "March 5, 2024"),
        ("boolean", "yes", True),
    ]
    for at, (rule, *values) in enumerate(pairs):
        await say(board, *values, attribute=f"a{at}", first=2 * at)
        await board.set_policy(f"a{at}", match=rule)
        topic = await board.topic("checkout", f"a{at}")
        assert len(topic.promoted) == 1, topic.why
        (finding,) = topic.promoted
        assert [each.value for each in finding.observations] == values
        assert f'The rule "{rule}" joined' in topic.why
    matched_at = (await board.summary()).seq
    await board.remove_policy("a4")
    assert [voices for *_, voices in await findings_summary(board, attribute="a4")] == [1, 1]
    assert (await board.topic("checkout", "a4", at=matched_at)).findings == topic.findings


@pytest.mark.parametrize("rule", ["exact", "text", "number", "date", "boolean", "answer"])
async def test_values_that_only_look_alike_stay_apart(board, rule):
    pairs = [
        *(("dns", other) for other in ("not dns", "DNS was ruled out", "dns or the firewall")),
        ("cache", "cache is healthy, the queue is stuck"),
        ("node-1 crashed", "node-2 crashed"),
        ("api calls billing", "billing calls api"),
        ("5 ms", "5 s"),
        ("$1,200", "€1,200"),
        ("v1.2.3", "v1.2.4"),
    ]
    await board.set_policy("cause", match=rule, question="What is the cause of the outage?")
    rows = [(s, pair[1], value) for pair in pairs for s, value in zip("ab", pair, strict=True)]
    await import_rows(board, rows)
    assert [finding.voices async for finding in board.findings()] == [1] * len(rows)


async def test_a_clearer_wording_keeps_the_finding_and_wakes_nobody(board):
    await board.set_policy("cause", question="Who wrote Middlemarch?")
    await say(board, "Middlemarch was written by George Eliot.", "The author is George Eliot.")
    (before,) = (await board.topic(*TOPIC)).promoted
    await say(board, "George Eliot", first=2)
    (after,) = (await board.topic(*TOPIC)).promoted
    assert (after.id, after.value, after.voices) == (before.id, "George Eliot", 3)
    assert await board.get(*TOPIC) == "George Eliot"
    (event,) = await events_of(board, "finding.*")
    assert (event.finding, event.question) == (after.id, "Who wrote Middlemarch?")
    (trend,) = await board.trends(*TOPIC)
    assert [point.voices for point in trend.points][:3] == [1, 2, 3]


async def test_unmerge_parts_what_a_rule_joined_and_merge_joins_whole_groups(board):
    await board.set_policy("cause", match="number")
    await say(board, 1200, "1.2k", "1,200", "100 dozen boxes", 7)
    topic = await board.merge(*TOPIC, ["100 dozen boxes"], into="1.2k")
    assert [(finding.value, finding.voices) for finding in topic.findings] == [("1.2k", 4), (7, 1)]
    await board.unmerge(*TOPIC, ["100 dozen boxes"])
    topic = await board.unmerge(*TOPIC, ["1,200"])
    assert sorted(finding.voices for finding in topic.findings) == [1, 1, 1, 2]
    with pytest.raises(NotFound):
        await board.unmerge(*TOPIC, [7])
    assert [finding.voices for finding in (await board.unmerge(*TOPIC)).findings] == [1] * 5


async def test_rulings_choices_and_refutations_follow_the_rule(board):
    await board.set_policy("cause", match="boolean", choices=[True, False])
    await say(board, "Yes.", "yes, because it is down", "perhaps")
    assert await findings_summary(board) == [(True, "promoted", 2), ("perhaps", "rejected", 1)]
    assert await finding_events(board) == [("promoted", True)]
    await say(board, "true", refutes=True)
    (finding, _) = (await board.topic(*TOPIC)).findings
    assert (finding.voices, finding.voices_against) == (1, 1)

    await board.set_policy("cause", match="number")
    await say(board, "1,200", 7, subject="ruled")
    await board.make_ruling("ruled", "cause", "1.2k", reason="counted")
    await say(board, 1200, subject="ruled", first=2)
    topic = await board.topic("ruled", "cause")
    assert [(f.value, f.voices, f.ruled) for f in topic.promoted] == [("1.2k", 2, True)]
    assert not topic.contested


async def test_a_trigger_for_a_value_wakes_for_any_of_its_wordings(board, agent_options):
    agent, woken = Agent("watcher", **agent_options), []

    @agent.on("finding.promoted", value="1.2k")
    async def promoted(task):
        woken.append(("promoted", task.event.subject))

    @agent.on("observation.added", value="1.2k")
    async def observed(task):
        woken.append(("observed", task.event.value))

    await board.set_policy("cause", match="number")
    async with agent.running():
        await say(board, 1200, "1,200")
        await say(board, 1300, "1,300", subject="other")
        await say(board, 1200, 1200, attribute="no_rule")
        await board.settle()
    assert set(woken) == {("promoted", "checkout"), ("observed", 1200), ("observed", "1,200")}


async def test_a_promotion_restated_in_other_words_is_an_echo(board, team, agent_options):
    await board.set_policy("cause", match="number")
    async with AsyncExitStack() as stack:
        for name, value in [("a", "1.2k"), ("parrot", "1.2 thousand"), ("critic", 7)]:
            agent = Agent(name, **agent_options)

            @agent.on("finding.promoted")
            async def restate(task, value=value):
                await task.board.observe(*TOPIC, value, confidence=0.6)

            await stack.enter_async_context(agent.running())
        first = await team["a"].observe(*TOPIC, 1200, confidence=0.95)
        await team["b"].observe(*TOPIC, "1,200", confidence=0.95)
        await board.settle()
    await team["c"].observe(*TOPIC, "1200.0", cites=[first.id])
    topic = await team["c"].topic(*TOPIC)
    agreed, other = topic.findings
    assert (agreed.status, agreed.voices, other.voices) == ("promoted", 2, 1)
    assert [each.value for each in agreed.observations] == [1200, "1,200", "1.2 thousand", "1200.0"]
    assert (await board.topic(*TOPIC, at=topic.version)).findings[0].by_voice == agreed.by_voice
    await team["a"].retract(first.id)
    assert [voices for *_, voices in await findings_summary(board)] == [1, 1]


async def test_refusals_and_listed_values_abstain_and_change_no_rating(board, team):
    await board.set_policy("cause", abstain=["no idea yet"])
    refusal = "Sorry, I cannot help with that."
    for number in range(10):
        values = refusal, refusal, None, None, "No idea yet", "dns", "dns"
        await say(board, *values, subject=f"t{number}", question="What broke?")
    await team["a"].abstain("t0", "cause", note="No access to the logs")
    assert await findings_summary(board, "t0") == [("dns", "promoted", 2)]
    topic = await board.topic("t0", "cause")
    assert [each.source for each in topic.abstentions] == ["s0", "s1", "s2", "s3", "s4", "a"]
    assert {s.name async for s in board.sources() if s.checked} == {"s5", "s6"}


async def test_an_abstention_replaces_its_sources_answer(board, team):
    for name in "ab":
        await team[name].observe(*TOPIC, "dns", confidence=0.9)
    for name in "ab":
        await team[name].abstain(*TOPIC)
    assert await findings_summary(board) == []
    assert (await board.topic(*TOPIC)).why.endswith("No answer from a and b, who abstained.")
    assert await listed(board.findings()) == []


async def test_the_first_question_stands_and_joins_the_answers_before_it(board, team):
    await say(board, "George Eliot", "Middlemarch is by George Eliot.")
    assert await board.get(*TOPIC) is None
    before = (await board.summary()).seq
    await board.ask(*TOPIC, question="Who wrote Middlemarch?")
    await team["a"].abstain(*TOPIC, question="Who read it?")
    await board.set_policy("cause", question="What is {subject}?")
    topic = await board.topic(*TOPIC)
    assert (topic.question, topic.promoted[0].value) == ("Who wrote Middlemarch?", "George Eliot")
    assert (await board.topic(*TOPIC, at=before)).question is None


async def test_forgetting_reaches_questions_and_wordings(board, team):
    await team["a"].observe(*TOPIC, "George Eliot", question="Who wrote Ann's Middlemarch?")
    await say(board, "It was written by George Eliot.", "It was written by George Eliot.")
    await board.forget(subject="Ann", mentions=True)
    assert "Ann" not in (await board.topic(*TOPIC)).question
    await board.forget(source="a")
    assert await findings_summary(board) == [("It was written by George Eliot.", "promoted", 2)]
    topic = await board.topic(*TOPIC)
    assert (topic.question, topic.findings[0].matched) == (None, False)
    assert [kind for kind, _ in await finding_events(board)] == ["promoted"]


async def test_a_restart_remembers_the_number_that_was_promoted(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("ops") as board:
        await board.set_policy("cause", match="number", tolerance=2.5, min_voices=1, threshold=0.5)
        for number in (100, 102):
            await board.observe(*TOPIC, number, confidence=0.9)
        await board.settle()
        await daemon.restart()
        await board.observe(*TOPIC, 104, confidence=0.9)
        assert await finding_events(board) == [
            ("promoted", 100),
            ("demoted", 102),
            ("promoted", 104),
        ]
