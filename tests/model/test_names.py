"""Which spellings are one name, and which names are only suggested. The pairs are model-written."""

import pytest

from blackboard.model.names import attribute_key, squeezed, subject_key
from blackboard.model.patterns import matches_attribute, matches_subject
from blackboard.model.topics.similar_names import look_alike


def pairs(text):
    return [pair.split("|") for pair in text.split("; ")]


@pytest.mark.parametrize(
    ("one", "other"),
    pairs(
        "Checkout service|checkout  SERVICE; checkout_service|Checkout-Service; API|api; "
        "GitHub Actions|github actions; Windows 11|windows 11; S3 bucket|s3 Bucket; "
        "Acme Inc.|ACME INC.; O'Brien|o'brien; Café Noir|cafe\u0301 noir; Москва|МОСКВА"
    ),
)
def test_subjects_in_words_are_one_in_any_spelling(one, other):
    assert subject_key(one) == subject_key(other) is not None
    assert matches_subject(one, other)
    assert squeezed(one) == squeezed(other)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs(
        "001A0000006Vm9r|001A0000006Vm9R; order 001A0000006Vm9r|order 001A0000006Vm9R; "
        "dQwXgcQ|dqwxgcq; src/App.py|src/app.py; README.md|readme.md; a_b/c|a-b/c; INC-42|inc_42; "
        "Ann@x.org|ann@x.org; Co|CO; now here|nowhere; offset -5|offset 5; rooms 1-2|rooms 1 2; "
        "Maße|Masse; _private|private; blood A-|blood A; C++|c; checkout-svc|Checkout service"
    ),
)
def test_ids_paths_and_other_words_stay_apart(one, other):
    assert not matches_subject(one, other)
    assert not matches_subject(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs(
        "root cause|Root_Cause; rootCause|ROOT-CAUSE; top_1|Top1; q1-2|Q1_2; "
        "Invoice.due date|invoice.due_date; size (MB)|size_(mb)"
    ),
)
def test_attributes_are_one_in_any_spelling(one, other):
    assert attribute_key(one) == attribute_key(other)
    assert squeezed(one) == squeezed(other)


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("q1_2|q12; offset_-1|offset_1; _id|id; rh-|rh; a.b|a_b; m²|m2; cause|root_cause"),
)
def test_separators_that_carry_meaning_keep_attributes_apart(one, other):
    assert attribute_key(one) != attribute_key(other)


def test_patterns_follow_the_same_rule():
    assert all(matches_attribute("root_*", each) for each in ("Root Cause", "rootCause"))
    assert not matches_attribute("root_*", "rootless")
    assert not matches_attribute("*rate*", "extra_temp")
    assert matches_subject("checkout_*", "Checkout service")
    assert not matches_subject("checkout*", "Checkout/42")


def test_abbreviations_slips_and_an_extra_word_are_suggested():
    alike = pairs(
        "checkout-svc|Checkout service; checkout|checkout service; cause|root_cause; "
        "payments db|payment database; postgres|postgers; CheckoutService|checkout service"
    )
    apart = pairs(
        "checkout service|payment service; node 1|node 2; min_price|max_price; "
        "invoice|invoice.total; us east|us west; owner|order"
    )
    assert [pair for pair in alike if not look_alike(*pair)] == []
    assert [pair for pair in apart if look_alike(*pair)] == []
