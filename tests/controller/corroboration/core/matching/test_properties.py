"""What holds for any values, under every rule."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.matching_pairs_files import DIFFERENT, RULES, read_pairs
from controller.corroboration.core.matching import Grouping, Matcher, Verdict, group

PAIRS = [pair for name in (*DIFFERENT, "same") for pair in read_pairs(name)]
TEXTS = [text for pair in PAIRS for text in (pair.first, pair.second)]
QUESTIONS = sorted({pair.question or "" for pair in PAIRS})
WORDS = [word for text in TEXTS + QUESTIONS for word in text.split()] + list("\"'(),.:;?=-/\n") * 99
ALL_RULES = [*RULES, {"a": "answer", "b": 2}, {"a": {"b": "5%"}, "b": "date"}]

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**400), 10**400)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.text("0123456789.,:/-+eE$% kmTZ"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


def check_grouping(matcher, values, random):
    forms = [matcher.parse(value) for value in values]
    shown = group(matcher, forms)
    for one in forms:
        for other in forms:
            verdict = matcher.compare(one, other)
            assert verdict is matcher.compare(other, one), values
            if one.key != other.key and shown.get(one.key, 0) == shown.get(other.key, 1):
                assert verdict is not Verdict.CONFLICT, values
    assert all(shown[key] == key for key in shown.values())
    random.shuffle(forms)
    grouping = Grouping(matcher)
    for size in range(len(forms)):
        grouping.group(forms[size // 2 : size])
    assert grouping.group(forms) == shown, values


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(json_values, max_size=4), st.text(max_size=30), st.sampled_from([None, 2, "10%"]))
def test_any_json_values_are_grouped_alike_in_any_order(values, question, tolerance):
    for rule in ALL_RULES:
        check_grouping(Matcher(rule, question=question, tolerance=tolerance), values, Random(0))


def jumbled(text, random):
    words = text.split()
    for _ in range(random.randrange(3)):
        at = random.randrange(len(words) + 1)
        words[at : at + random.randrange(3)] = random.choices(WORDS, k=random.randrange(3))
    return " ".join(words)


@pytest.mark.parametrize("rule", ["number", "date", "answer"])
def test_jumbled_sentences_are_grouped_alike_in_any_order(rule):
    random = Random(7)
    for at in range(0, len(PAIRS) - 3, 1 if rule == "answer" else 4):
        texts = [text for pair in PAIRS[at : at + 3] for text in (pair.first, pair.second)]
        question = jumbled(PAIRS[at].question or "", random)
        matcher = Matcher(rule, question=question, tolerance=random.choice([None, 3]))
        check_grouping(matcher, [jumbled(text, random) for text in texts], random)


def test_the_case_of_the_first_spelling_does_not_decide():
    matcher = Matcher("answer", question="Who wrote Emma?")
    texts = ["Austen", "Emma is by Jane Austen.", "emma is by jane austen.", "Jane Austen"]
    forms = [matcher.parse(text) for text in texts]
    assert group(matcher, forms) == group(matcher, forms[::-1])


def test_the_largest_run_of_combining_marks_is_read():
    # Normalized in one piece, it would outlast the test's timeout.
    assert Matcher("answer").parse("a" + "\u0301\u0316" * 2**18).reading is None
