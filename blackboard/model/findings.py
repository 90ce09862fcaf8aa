"""What the controller makes of observations: topics, their findings, and their sources."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field, computed_field

from blackboard.model.observations import Observation
from blackboard.model.record import Frozen

Status = Literal["candidate", "promoted", "outranked", "rejected"]

MatchRule = Literal["exact", "text", "number", "date", "boolean", "answer"]

_LATER_POLICY_FIELDS = (
    "precision",
    "match",
    "abstain",
    "question",
    "quorum",
    "within",
    "judges",
    "schema_",
)


class Policy(Frozen):
    """How the topics of an attribute are weighed."""

    model_config = ConfigDict(serialize_by_alias=True)

    attribute: str = "*"
    """A pattern. Of those that match, the one with the most literal text applies, alone."""
    many: bool = False
    """Values do not compete: several can be promoted."""
    tolerance: float | str | None = None
    """Numbers this close to a finding's value count as that value: a number, or such as "1%"."""
    choices: list[Any] | None = None
    """The only values that can be promoted. Others are kept, as `rejected`."""
    half_life: float | None = None
    """An observation this many seconds older than the topic's newest has half the weight."""
    threshold: float = 0.9
    precision: float | None = None
    """At least this share of promotions must be right. Audits then set each attribute's
    `threshold`, which its topics' `policy` shows. Until then it is 1, and nothing is promoted."""
    min_voices: int = 2
    requires: list[str] = Field(default_factory=list)
    """Sources that must be among a finding's voices."""
    ask: int = 0
    """When a conflict opens, ask up to this many agents for their opinion."""
    match: MatchRule | dict[str, Any] | None = None
    """When two values are one finding: a rule, or for objects a rule or tolerance by field.
    Unset, it is "answer" on a topic that has a question, and otherwise "exact"."""
    abstain: list[Any] = Field(default_factory=list)
    """Values that mean "I have no answer"."""
    question: str | None = None
    """The question of a topic that was given none. `{subject}` is filled in."""
    quorum: int | None = None
    """Nothing is promoted until this many voices have answered or abstained, or `within` ends."""
    within: float | None = None
    """Seconds after a topic's first answer at which it stops waiting for more."""
    judges: list[str] | None = None
    """The agents whose verdicts count."""
    schema_: dict[str, Any] | None = Field(default=None, alias="schema")

    @property
    def schema(self) -> dict[str, Any] | None:  # type: ignore[override]
        """The JSON Schema that values must fit."""
        return self.schema_

    @property
    def awaits_audits(self) -> bool:
        """It has a `precision`, and no certified threshold."""
        return self.precision is not None and self.threshold >= 1

    def rule_for(self, *, has_question: bool) -> MatchRule | dict[str, Any]:
        """The match rule of one of its topics."""
        if self.match is not None:
            return self.match
        if has_question:
            return "answer"
        return "number" if isinstance(self.tolerance, str) else "exact"

    def question_for(self, subject: str) -> str | None:
        """Its question, with the subject filled in."""
        return self.question and self.question.replace("{subject}", subject)

    def stored_json(self) -> str:
        """The text that identifies it. A field added since format 1 is left out while unset."""
        unset = {name for name in _LATER_POLICY_FIELDS if getattr(self, name) == _UNSET[name]}
        return self.model_dump_json(exclude=unset)


_UNSET = dict(Policy())


class Ruling(Frozen):
    """A person's decision on a topic. It is active until it is withdrawn."""

    seq: int
    time: datetime
    subject: str
    attribute: str
    value: Any
    reason: str
    by: str
    challenges: int = 0
    """How many current observations, made after the ruling, go against it."""
    rules_out: bool = False
    """It rejects the value, where others promote theirs."""


class TopicDecision(Frozen):
    """Something that an operator or a judge has done to a topic."""

    seq: int
    time: datetime
    kind: Literal["rule", "rule_out", "withdraw", "merge", "unmerge", "label", "unlabel"]
    by: str
    value: Any
    """What was ruled on or labelled, or the wording that a merge shows."""
    values: list[Any]
    """What was merged or parted."""
    reason: str | None


class Label(Frozen):
    """A topic's known right value. Unlike a ruling, it does not set the topic's value."""

    seq: int
    time: datetime
    subject: str
    attribute: str
    value: Any
    by: str
    is_audit: bool = False
    """`audit` drew the topic. The label then measures the board, which does not learn from it."""


class Merge(Frozen):
    """Wordings that count as one value on a topic."""

    into: Any
    values: list[Any]
    by: str


class Voice(Frozen):
    """One independent piece of support for a finding, or of opposition to it."""

    sources: list[str]
    observations: list[str]
    """Ids of its observations in `Finding.observations`, echoes included."""
    echoes: list[str] = Field(default_factory=list)
    """Those that only repeat another, and add no weight."""
    shared: list[Literal["origin", "group", "cites", "restates", "copying"]] = Field(
        default_factory=list
    )
    """Why several observations count as one."""
    refutes: bool = False


class Finding(Frozen):
    """One value of a topic, with the observations for and against it."""

    subject: str
    attribute: str
    value: Any
    """In its first spelling; under a match rule, in its clearest wording."""
    id: str = ""
    """It stays the same when a clearer wording replaces `value`."""
    confidence: float
    status: Status
    voices: int
    """How many independent voices support it."""
    voices_against: int = 0
    """How many have ruled it out."""
    observations_for: int = 0
    observations_against: int = 0
    observations: list[Observation] = Field(default_factory=list)
    """The current ones, for and against, oldest first. Where there are very many or they are very
    large, only some: the two counts above are always complete."""
    by_voice: list[Voice] = Field(default_factory=list)
    """`observations`, grouped."""
    left_out: int = 0
    """In a set, how many current lists do not have it."""
    ruled: bool = False
    """A ruling promoted it."""
    ruled_out: bool = False
    """A ruling rejected it."""
    ruling: int | None = None
    """The `seq` of that ruling, which may have named another of its wordings."""
    matched: bool = False
    """A match rule joined several wordings into it. `unmerge` parts them."""
    given: list[str] = Field(default_factory=list)
    """The ids of the premises of its `observations`."""
    fallen: list[str] = Field(default_factory=list)
    """Those that are not promoted. The observations that rest on them do not count."""


class Premise(Frozen):
    """A finding that others rest on. If it was forgotten or has been deleted, it has only an id."""

    id: str
    subject: str | None = None
    attribute: str | None = None
    value: Any = None
    status: Status | None = None
    """None if no current observation or ruling has its value."""
    given: list[str] = Field(default_factory=list)
    fallen: list[str] = Field(default_factory=list)
    """Its own premises, as in `Finding`."""


class Wait(Frozen):
    """How far a topic is from its quorum."""

    answered: int
    """How many voices have answered or abstained."""
    until: datetime | None
    """When the policy's `within` ends."""


class TopicName(Frozen):
    """A subject and an attribute."""

    subject: str
    attribute: str


class Topic(Frozen):
    """A subject's attribute, with all its findings."""

    subject: str
    attribute: str
    question: str | None = None
    """Its question in words: the first that was given."""
    findings: list[Finding] = Field(default_factory=list)
    """Best first. Losers are kept."""
    abstentions: list[Observation] = Field(default_factory=list)
    """The current observations that give no answer. Where there are very many, only some."""
    waiting: Wait | None = None
    """Set while the policy's `quorum` or `within` keeps anything from being promoted."""
    needs_rule: bool = False
    """Its values all differ, yet look like wordings of one answer. No source's reliability is
    changed by them. A question, or a policy's `match`, would settle it."""
    lists: int = 0
    """How many sources have given a whole list. With any, the topic is a set."""
    contested: bool = False
    """Sources disagree and nothing is promoted, or later evidence goes against a ruling."""
    similar: list[list[Any]] = Field(default_factory=list)
    """Pairs of values that look like wordings of one thing. A suggestion: see `merge`."""
    premises: list[Premise] = Field(default_factory=list)
    """What its findings rest on, nearest first: up to 10 levels, and 10 on each. Only `topic`
    gives them."""
    similar_topics: list[TopicName] = Field(default_factory=list)
    """Separate topics whose names look like its own. A suggestion: see `alias`. Only `topic`
    fills it in."""
    why: str = ""
    """The topic's state, and what a promotion still needs, in words."""
    ruling: Ruling | None = None
    """The last active ruling for a value."""
    rulings: list[Ruling] = Field(default_factory=list)
    """All that are active, for and against values, oldest first."""
    label: Label | None = None
    muted: list[str] = Field(default_factory=list)
    """The muted sources among those of its findings' observations. They are no voices."""
    merges: list[Merge] = Field(default_factory=list)
    policy: Policy = Field(default_factory=Policy)
    version: int = 0
    """The `seq` of its last change. Pass it to `make_ruling` as `if_version`."""
    updated: datetime | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def promoted(self) -> list[Finding]:
        """The findings in `shared`: at most one, unless it is a set or the policy says `many`."""
        return [finding for finding in self.findings if finding.status == "promoted"]


class Point(Frozen):
    """A finding's confidence and status from one moment on."""

    seq: int
    time: datetime
    confidence: float
    status: Status
    voices: int


class Trend(Frozen):
    """One value's confidence over time."""

    value: Any
    points: list[Point]


class Source(Frozen):
    """What a board has learned about one source."""

    name: str
    reliability: float
    """The estimated chance that one of its observations is right."""
    checked: float = 0
    """How many of its observations could be checked, against other sources or a ruling."""
    right: float = 0
    """How many of those are thought right."""
    copies: list[str] = Field(default_factory=list)
    """Sources whose mistakes it shares too often for chance. They count as one voice."""
    muted: bool = False
    """Its observations count for nothing."""
    version: str | None = None
    """The version that it last declared. The figures are those of this version."""
    earlier: float | None = None
    """Its reliability before its record restarted: after drift, a reset or a new version."""


class MissingRule(Frozen):
    """An attribute whose sources seem to give one answer in many wordings, and have no rule."""

    attribute: str
    topics: int
    """How many of its topics have `needs_rule`."""
    subject: str
    """The subject of one of them."""
