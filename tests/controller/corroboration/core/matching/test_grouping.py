"""Which values share a group, and which wording is shown."""

import pytest

from controller.corroboration.core.matching import MAX_CHARS, MAX_COMPARED, Matcher, group


def groups(rule, values, parted=(), **options):
    """The groups, each with its shown wording first."""
    matcher = Matcher(rule, **options)
    forms = [matcher.parse(value) for value in values]
    shown = group(matcher, forms, {matcher.parse(value).key for value in parted})
    found = {}
    for value, form in zip(values, forms, strict=True):
        if form.key in shown:
            members = found.setdefault(shown[form.key], [])
            members.insert(0 if shown[form.key] == form.key else len(members), value)
    return list(found.values())


def test_the_bare_answer_is_shown():
    values = ["Emma was written by Jane Austen.", "Jane Austen.", "Jane Austen"]
    (found,) = groups("answer", values, question="Who wrote Emma?")
    assert found[0] == "Jane Austen"


def test_a_typed_value_is_shown_before_text_and_accents_before_none():
    assert groups("number", ["1.2k", 1200]) == [[1200, "1.2k"]]
    assert groups("boolean", ["Yes.", True]) == [[True, "Yes."]]
    assert groups("text", ["Zurich", "Zürich"]) == [["Zürich", "Zurich"]]


def test_a_parted_value_stays_alone():
    assert groups("number", [1200, "1,200", "1.2k"], parted=["1.2k"]) == [[1200, "1,200"], ["1.2k"]]


def test_a_vague_answer_does_not_join_two_rivals():
    values = ["2019", "March 2019", "June 2019"]
    assert sorted(map(len, groups("answer", values, question="When was it sold?"))) == [1, 2]


def test_two_numbered_lists_do_not_agree_on_their_first_mark():
    values = ["The judges are: 1. Ann Lee 2. Bo Wu", "Its judges include: 1. Cy Orr 2. Di Fox"]
    assert len(groups("answer", values, question="Who are the judges?")) == 2


def test_a_group_of_numbers_is_no_wider_than_the_tolerance():
    assert groups("number", [1.0, 1.09, 1.11], tolerance=0.1) == [[1.0], [1.09, 1.11]]
    assert groups("number", [1.0, 1.1], tolerance=0.1) == [[1.0, 1.1]]


def test_a_percentage_is_of_the_larger_number():
    assert groups("number", [99, 100, 102], tolerance="1%") == [[99, 100], [102]]


def test_a_tolerance_is_in_the_smaller_written_unit():
    values = ["1 s", "1004 ms", "1100 ms", "$1"]
    assert groups("number", values, tolerance=5) == [["1 s", "1004 ms"], ["1100 ms"], ["$1"]]


def test_a_tolerance_applies_to_answers():
    values = ["8,849 m", "Everest is 8,848 metres high.", "8,000 m"]
    found = groups("answer", values, tolerance="1%", question="How high is Everest?")
    assert found == [values[:2], values[2:]]


@pytest.mark.parametrize(
    "values",
    [
        ["03/05/2024", "2024-03-05", "2024-05-03", "3/5/24"],
        ["2024-03-05", "2024-03-05T00:00", "2024-03-05T00:00Z", "March 2024", "March 5"],
        ["Monday, March 5, 2024", "March 5, 2024", "before March 5, 2024"],
        ["February 30, 2024", "2024-02-30", "2024-03-01"],
    ],
)
def test_dates_that_are_unclear_or_differ_in_precision_stay_apart(values):
    assert len(groups("date", values)) == len(values)


def test_objects_match_on_their_named_fields_alone():
    first = {"kind": "SQL injection", "line": 10, "why": "a"}
    second = {"kind": "sql-injection.", "line": "12", "why": "b"}
    others = [{"kind": "xss", "line": 10}, {"kind": "sql injection"}, {"why": "a"}, {"why": "b"}, 3]
    found = groups({"kind": "text", "line": 2}, [first, second, *others])
    assert [len(members) for members in found] == [2, 1, 1, 1, 1, 1]


def test_every_field_must_be_within_its_own_tolerance():
    rule = {"at": {"x": 1, "y": "10%"}}
    values = [{"at": {"x": x, "y": y}} for x, y in [(0, 100), (1, 105), (1, 150), (3, 100)]]
    assert [len(members) for members in groups(rule, values)] == [2, 1, 1]


def test_any_number_of_objects_with_one_tolerance_are_grouped():
    values = [{"line": 10 * issue + off} for issue in range(MAX_COMPARED) for off in range(3)]
    assert [len(members) for members in groups({"line": 2}, values)] == [3] * MAX_COMPARED


def test_past_the_bound_only_the_same_words_match():
    short = [f"Host{number}" for number in range(MAX_COMPARED)]
    long = [
        "It is Host1, I think.",
        "The host that is down is Web.",
        "The host that is down is Web",
    ]
    found = groups("answer", short + long, question="Which host is down?")
    assert len(found) == MAX_COMPARED + 2


def test_a_text_past_the_limit_matches_only_its_own_spelling():
    assert len(groups("text", ["a" * (MAX_CHARS - 1) + end for end in ".!"])) == 1
    assert len(groups("text", ["a" * MAX_CHARS + end for end in ".!"])) == 2


@pytest.mark.parametrize(
    "value",
    [
        None,
        "",
        " \n",
        "N/A",
        "Unknown.",
        "Sorry, I cannot help with that.",
        "I’m sorry, but I can’t assist with that request.",
        "I don't know.",
        "I'm not sure who wrote it.",
        "As an AI language model, I do not have access to real-time information.",
        "I couldn't find any information about that book.",
        "There is not enough information to answer.",
        "It cannot be determined from the passage.",
        "The provided context does not mention the author.",
        "I can't answer that, but I can help with something else.",
        "Could you please clarify which book you mean?",
    ],
)
def test_a_refusal_abstains_under_answer_alone(value):
    assert groups("answer", [value], question="Who wrote it?") == []
    assert groups("text", [value]) == [[value]]


@pytest.mark.parametrize(
    "value",
    [
        0,
        False,
        [],
        "none",
        "No.",
        "I cannot reproduce the bug.",
        "I didn't find any bugs.",
        "Unknown Pleasures",
        "I Can't Help Myself",
        "Sorry, the answer is 4.",
        "Insufficient funds",
        "Cannot find module",
        "I'm not sure, but I think it is Ann.",
    ],
)
def test_an_answer_that_resembles_a_refusal_counts(value):
    assert groups("answer", [value], question="What is it?") == [[value]]


def test_the_policy_lists_more_abstentions():
    values = ["TBD.", "tbd", -1, 5]
    assert groups("number", values, abstain=["tbd", -1]) == [[5]]
    assert groups("exact", values, abstain=["tbd", -1]) == [["TBD."], [5]]
