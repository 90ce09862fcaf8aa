"""Operations on policies."""

import re
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    ValidationInfo,
    field_validator,
)

from blackboard.model.fields import Duration, Items, Name, Share, Text, Value, field_error
from blackboard.model.findings import MatchRule, Policy
from blackboard.model.operations.base import Input, Listing, Request, Write, operation
from blackboard.model.operations.questions import MAX_ASKED
from blackboard.model.quality import PolicyPreview
from blackboard.model.rights import Permission
from blackboard.model.typed import to_json_schema

_RULES = get_args(MatchRule)
_RULE_NAMES = ", ".join(f'"{rule}"' for rule in _RULES)
_PERCENTAGE = re.compile(r"\s*([0-9]{1,2}(?:\.[0-9]{1,12})?|\.[0-9]{1,12})\s*%\s*")
_A_TOLERANCE = 'a number from 0 up, or a percentage under 100 such as "1%"'
_MAX_MATCHED_FIELDS = 64
_THRESHOLD = 0.9


def _as_tolerance(given: Any) -> float | str | None:
    if isinstance(given, str):
        percentage = _PERCENTAGE.fullmatch(given)
        return percentage and f"{percentage[1]}%"
    is_number = isinstance(given, int | float) and not isinstance(given, bool)
    return float(given) if is_number and 0 <= given < 1e308 else None


def _validate_tolerance(given: Any) -> float | str:
    if (tolerance := _as_tolerance(given)) is None:
        raise field_error(f"must be {_A_TOLERANCE}")
    return tolerance


def _validate_match(rule: Any, path: str = "") -> Any:
    if isinstance(rule, dict) and 0 < len(rule) <= _MAX_MATCHED_FIELDS:
        prefix = path and f"{path}."
        return {name: _validate_match(each, f"{prefix}{name}") for name, each in rule.items()}
    if rule in _RULES:
        return rule
    if path and (tolerance := _as_tolerance(rule)) is not None:
        return tolerance
    objects = f"an object with a rule for each of 1 to {_MAX_MATCHED_FIELDS} fields"
    if path:
        raise field_error(
            f'has a bad rule for the field "{path[:80]}": give one of {_RULE_NAMES}; '
            f"or as its tolerance {_A_TOLERANCE}; or {objects}"
        )
    raise field_error(f"must be one of {_RULE_NAMES}, or {objects}")


def _validate_question(question: str) -> str:
    if not question.strip():
        raise field_error("must not be empty")
    return question


def _validate_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        raise field_error("must be a JSON Schema object")
    return schema


_Schema = Annotated[Value, BeforeValidator(to_json_schema), AfterValidator(_validate_schema)]


class PolicyFields(Input):
    """See `Policy`."""

    model_config = ConfigDict(serialize_by_alias=True)

    many: StrictBool = False
    match: Annotated[Value, AfterValidator(_validate_match)] | None = None
    """One of "exact", "text", "number", "date", "boolean", "answer", or rules by field."""
    tolerance: Annotated[float | str, BeforeValidator(_validate_tolerance)] | None = None
    """A number, or a percentage such as "1%"."""
    choices: Annotated[Items[Value], Field(min_length=1)] | None = None
    half_life: Duration | None = None
    threshold: Share = _THRESHOLD
    precision: Annotated[Share, Field(gt=0, le=0.999)] | None = None
    """The share of promotions that must be right. Audits then set the threshold."""
    min_voices: StrictInt = Field(default=2, ge=1, le=1_000_000)
    requires: Items[Name] = Field(default_factory=list)
    ask: StrictInt = Field(default=0, ge=0, le=MAX_ASKED)
    abstain: Items[Value] = Field(default_factory=list)
    question: Annotated[Text, AfterValidator(_validate_question)] | None = None
    quorum: Annotated[StrictInt, Field(ge=1, le=1_000_000)] | None = None
    within: Duration | None = None
    judges: Items[Name] | None = None
    schema_: _Schema | None = Field(default=None, alias="schema")

    @field_validator("tolerance")
    @classmethod
    def _check_rule_takes_tolerance(cls, tolerance: Any, info: ValidationInfo) -> Any:
        rule = info.data.get("match")
        if tolerance is not None and isinstance(rule, dict):
            raise field_error('belongs in the rule of a field, as in match={"total": "1%"}')
        if tolerance is not None and rule in ("text", "date", "boolean"):
            raise field_error(f'is for numbers, and has no meaning with match="{rule}"')
        if isinstance(tolerance, str) and rule == "exact":
            raise field_error('can be a percentage only with match="number" or "answer"')
        return tolerance

    @field_validator("precision")
    @classmethod
    def _check_audits_can_certify(cls, precision: Any, info: ValidationInfo) -> Any:
        if precision is not None and info.data.get("many"):
            raise field_error("needs topics with one right value, so it cannot go with many")
        if precision is not None and info.data.get("threshold", 1) not in (_THRESHOLD, 1):
            raise field_error("sets the threshold from audits, so leave out threshold")
        return precision

    def policy_of(self, attribute: str) -> Policy:
        fields = self.model_dump(include=set(PolicyFields.model_fields))
        if self.precision is not None:
            fields["threshold"] = 1.0
        return Policy(attribute=attribute, **fields)


@operation("set_policy", Permission.OPERATE)
class SetPolicy(Write[Policy], PolicyFields):
    """Sets the policy of an attribute pattern, replacing its last. Topics are weighed again."""

    attribute: Name
    wake: StrictBool = True
    """If false, what it changes on the topics that there are wakes no agent."""
    if_revision: Annotated[StrictInt, Field(ge=0, le=2**53)] | None = None
    """Fails unless this is still the `policies_revision` that `attributes` gave."""


class PreviewPage(PolicyPreview):
    next: str | None = None
    """Pass it as `page` for the rest of the board. Null on the last page."""


@operation("preview_policy", Permission.OPERATE)
class PreviewPolicy(Request[PreviewPage], PolicyFields):
    """What `set_policy` would promote and demote. It changes nothing."""

    attribute: Name
    page: Name | None = None


@operation("remove_policy", Permission.OPERATE)
class RemovePolicy(Write[None]):
    """Removes the policy of an attribute pattern. Topics are weighed again."""

    attribute: Name


@operation("policies", Permission.READ)
class ListPolicies(Listing[Policy]):
    """The board's policies, by pattern."""
