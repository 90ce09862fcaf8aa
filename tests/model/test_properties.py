"""Our own parsers and the wire model, on generated input."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blackboard import BlackboardError, InvalidInput
from blackboard.model import errors, wire
from blackboard.model.errors import ERRORS_BY_CODE
from blackboard.model.events import cursor_at, parse_cursor
from blackboard.model.limits import Limits
from blackboard.model.operations.observations import Observe
from blackboard.model.patterns import escape, matcher
from blackboard.model.values import fold_text, topic_id, value_key
from blackboard.server.api import OPERATIONS
from namespaces.redis.keys import board_prefix


def trees(leaves):
    return st.recursive(
        leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
    )


finite = st.floats(allow_nan=False, allow_infinity=False)
values = trees(st.none() | st.booleans() | st.integers() | finite | st.text())
any_text = st.text(st.characters(exclude_categories=()))
junk = trees(st.none() | st.booleans() | st.integers() | st.floats() | any_text)


@given(values)
def test_a_value_crosses_the_wire_unchanged(value):
    sent = Observe.of(subject="s", attribute="a", value=value).model_dump_json()
    received = Observe.parse(wire.decode(sent), Limits())
    assert json.dumps(received.value) == json.dumps(value)


@given(st.binary() | any_text | st.text('[]{}",:\\1e-n '))
def test_any_message_parses_or_raises_value_error(message):
    try:
        decoded = wire.decode(message)
    except ValueError:
        return
    assert json.dumps(decoded) == json.dumps(json.loads(message))


@given(st.integers(100, 3000), st.sampled_from(["[", '{"k":', '["]",', '{"a":[],"\\"}":']))
def test_fields_next_to_very_deep_nesting_are_kept(depth, opening):
    closing = "]" if opening[0] == "[" else "}"
    assert wire.decode(f'{{"deep":{opening * depth}0{closing * depth},"id":7}}')["id"] == 7


@pytest.mark.parametrize("name", sorted(OPERATIONS))
@settings(max_examples=6)
@given(data=st.data())
def test_a_request_parses_or_raises_an_error_that_can_be_sent(name, data):
    request = OPERATIONS[name].request
    fields = st.dictionaries(st.sampled_from([*request.model_fields, "other"]), junk, max_size=5)
    try:
        assert request.parse(data.draw(fields | junk), Limits()).model_dump_json()
    except InvalidInput as error:
        assert json.loads(wire.failure(1, error))["error"]["message"]


@pytest.mark.parametrize("kind", ERRORS_BY_CODE.values())
def test_every_error_keeps_its_class_on_the_wire(kind):
    error = wire.decode_error(json.loads(wire.failure(1, kind("why", field="f")))["error"])
    assert (type(error), str(error), error.details["field"]) == (kind, "why", "f")


def test_every_error_class_is_listed_by_its_code():
    classes = {c for c in vars(errors).values() if isinstance(c, type) and issubclass(c, Exception)}
    assert classes - {BlackboardError} == set(ERRORS_BY_CODE.values())


def test_an_unknown_error_code_gives_the_base_class():
    assert type(wire.decode_error({"message": "new", "data": {"code": "new"}})) is BlackboardError


@given(st.text("ab*.[?", max_size=6), st.text("ab*.[?\n", max_size=8))
def test_a_pattern_matches_as_the_plain_regular_expression_does(pattern, text):
    plain = ".*".join(map(re.escape, pattern.split("*")))
    assert matcher(pattern)(text) == bool(re.fullmatch(plain, text, re.DOTALL))


@given(st.text("a*\\", max_size=5), st.text("a*\\", max_size=5))
def test_an_escaped_text_matches_itself_alone(text, other):
    assert matcher(escape(text))(other) == (text == other)


@given(st.integers(0, 2**40), st.integers(1, 2**52), st.text())
def test_a_cursor_round_trips_and_other_text_parses_or_is_rejected(seq, epoch, text):
    assert parse_cursor(cursor_at(seq, epoch)) == (seq, epoch)
    with suppress(InvalidInput):
        assert text.startswith(("0", str(parse_cursor(text)[0])))


@given(st.text())
def test_folding_is_idempotent(text):
    assert fold_text(fold_text(text)) == fold_text(text)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("DNS", " dns\n", True), ("Straße", "STRASSE", True), ("é", "e\u0301", True),
        ("ＤＮＳ", "dns", True), ("a\u00a0 b", "a b", True), (1, 1.0, True), (0, -0.0, True),
        ({"a": 1, "b": ["X"]}, {"b": ["x"], "a": 1.0}, True),
        (1, "1", False), (1, True, False), (None, "null", False), ("007", "7", False),
        (2**53 + 1, float(2**53), False), ([1, 2], [2, 1], False), ([], {}, False),
        ("10²", "102", False),
    ],
)  # fmt: skip
def test_which_values_are_the_same(one, other, same):
    assert (value_key(one) == value_key(other)) == same


@given(st.text("a:{}% ", min_size=2, max_size=5), st.text("a:{}%7B ", min_size=1, max_size=5))
def test_no_two_names_share_a_key(name, other):
    assert topic_id(name[:1], name[1:]) != topic_id(name[:2], name[2:])
    assert board_prefix(name).startswith(board_prefix(other)) == (name == other)
    assert board_prefix(name).count("}") == 1
