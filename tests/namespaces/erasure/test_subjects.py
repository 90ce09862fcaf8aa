from dataclasses import replace

import pytest

from namespaces.erasure.subjects import Subject

ANN = "ann@example.com"


def both_forms(subject):
    """As a live erasure has it, and as a tombstone keeps it."""
    return Subject.of(subject), replace(Subject.of(subject), text=None)


@pytest.mark.parametrize(
    ("subject", "text", "redacted"),
    [
        (ANN, "Write to Ann@Example.COM.", "Write to [erased]."),
        (ANN, f"<{ANN}>, mailto:{ANN}?x", "<[erased]>, mailto:[erased]?x"),
        (ANN, f"'Hello\\n{ANN}'", "'Hello\\n[erased]'"),
        (ANN, f"请联系{ANN}谢谢", "请联系[erased]谢谢"),
        (ANN, "Straße \uff41nn@example.com x", "Straße [erased] x"),
        ("Zoë Müller", "ZOE\u0308 \n MÜLLER's  order", "[erased]'s  order"),
        ("+1 555 0100", "call +1 555 0100", "call [erased]"),
    ],
)
def test_a_subject_is_found_as_a_whole_word_in_any_case_and_form(subject, text, redacted):
    for form in both_forms(subject):
        assert form.may_be_in(text.encode())
        assert form.redact(text) == redacted


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        (ANN, f"jo{ANN} mary.{ANN} jo-{ANN} jo_{ANN} x+{ANN} é{ANN} {ANN}.au {ANN}munity"),
        ("10.0.0.1", "10.0.0.12 110.0.0.1 10.0.0.1.5"),
        ("payments", "payments-db"),
    ],
)
def test_a_longer_word_is_not_the_subject(subject, text):
    assert not any(form.is_in(text) for form in both_forms(subject))


def test_a_dash_divides_the_words_of_a_name():
    assert Subject.of(ANN).redact(f"welcome-{ANN}_2", is_name=True) == "welcome-[erased]_2"
    assert not Subject.of(ANN).is_in(f"welcome-jo{ANN}", is_name=True)


def test_keys_and_numbers_in_json_are_searched():
    value = {"123456": [123456, 1234567, True, None]}
    assert Subject.of("123456").redact(value) == {"[erased]": ["[erased]", 1234567, True, None]}
