"""The tools. A class's docstring and fields are what the model reads, so they say when to call."""

from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal

import anyio
from pydantic import Field

from blackboard import Board, Claim, ClaimInfo, NotFound
from blackboard.integrations.mcp import answers
from blackboard.integrations.mcp.answers import Answer
from blackboard.model.operations.base import Input

# Many hosts give up on a tool call after a minute.
Wait = Annotated[float, Field(gt=0, le=55, description="Seconds to wait at most.")]
Limit = Annotated[int, Field(ge=1, le=100)]
Pattern = Annotated[str | None, Field(description="A filter; * matches any text.")]
# Some hosts refuse a property that has no type.
Json = Annotated[
    Any,
    Field(
        json_schema_extra={
            "anyOf": [
                *({"type": kind} for kind in ("string", "number", "boolean", "object", "null")),
                {"type": "array", "items": {}},
            ]
        }
    ),
]

_LINGER_SECONDS = 0.05

TOOLS: dict[str, type["Tool"]] = {}


class Tool(Input):
    effect: ClassVar[Literal["reads", "adds", "erases"]]

    def __init_subclass__(cls, name: str = "", effect: Any = "reads") -> None:
        super().__init_subclass__()
        cls.effect = effect
        if name:
            TOOLS[name] = cls

    async def use(self, board: Board) -> Answer:
        raise NotImplementedError


class _OnTopic(Tool):
    subject: str
    """The thing concerned, named as the team names it: "checkout/inc-42", "tests/test_auth.py"."""
    attribute: str
    """The question about it: "root_cause", "owner"."""


class Observe(_OnTopic, name="observe", effect="adds"):
    """Tell the team what you found, or ruled out. It replaces your earlier say on this subject and
    attribute, and is promoted once independent agents agree. Answers with where the topic stands.
    """

    value: Json
    """The answer alone, in a few words, so that others can agree with it exactly."""
    confidence: float | None = None
    """From 0 to 1."""
    note: str | None = None
    """Your reasoning."""
    evidence: list[str] = Field(default_factory=list)
    """Files, links or commands that show it."""
    cites: list[str] = Field(default_factory=list)
    """Ids of observations or memories that you are repeating, and did not check yourself."""
    refutes: bool = False
    """You have ruled this value out."""

    async def use(self, board: Board) -> Answer:
        observation = await board.observe(**dict(self))
        topic = await board.topic(self.subject, self.attribute)
        return {"id": observation.id} | answers.conflict(topic)


class ReadTopic(_OnTopic, name="topic"):
    """See all that the team says on one subject and attribute: rival values, best first, with who
    said each and why. Call it before you investigate. Only a promoted value is corroborated.
    """

    async def use(self, board: Board) -> Answer:
        return answers.topic(await board.topic(self.subject, self.attribute))


class _Listing(Tool):
    subject: Pattern = None
    attribute: Pattern = None
    limit: Limit = 20


class Findings(_Listing, name="findings"):
    """List each topic's leading value, to learn what the team knows and how it names things."""

    async def use(self, board: Board) -> Answer:
        found = board.findings(subject=self.subject, attribute=self.attribute, best=True)
        return await answers.first("findings", found, self.limit, answers.finding)


class Conflicts(_Listing, name="conflicts"):
    """List the topics on which agents disagree. Checking one yourself can settle it."""

    async def use(self, board: Board) -> Answer:
        found = board.conflicts(subject=self.subject, attribute=self.attribute)
        return await answers.first("conflicts", found, self.limit, answers.conflict)


class Ask(_OnTopic, name="ask", effect="adds"):
    """Have the team's standing agents give their opinions on a topic, the most reliable first.
    Answers with the topic once a value is promoted, or the budget or the time is spent.
    """

    details: str | None = None
    """What they need to know. Leave out your own guess."""
    budget: int = 5
    """How many agents to ask at most."""
    timeout: Wait = 30

    async def use(self, board: Board) -> Answer:
        return answers.topic(await board.ask(**dict(self)))


class TakeClaim(Tool, name="claim", effect="adds"):
    """Reserve a piece of work before you start it, so that no other agent does it too. You get the
    first key that is free and not done. End it with update_claim.
    """

    keys: list[str] = Field(min_length=1)
    """Names of pieces of work, such as file paths, in the order that you prefer."""
    lease: float = 1800
    """Seconds until others may take it."""

    async def use(self, board: Board) -> Answer:
        if (claim := await board.claim(*self.keys, lease=self.lease)) is None:
            return {"key": None, "why": "Each key is held or done. The claims tool says by whom."}
        return {"key": claim.key, "id": claim.id}


class UpdateClaim(Tool, name="update_claim", effect="adds"):
    """Mark your claim done for good, release it for another agent, or renew its lease."""

    key: str
    id: str
    """As claim gave it."""
    action: Literal["done", "release", "renew"]
    result: Json = None
    """With done: what came of the work."""
    lease: float = 1800
    """With renew: seconds from now."""

    async def use(self, board: Board) -> Answer:
        taken = ClaimInfo(id=self.id, key=self.key, source=board.source, state="held", until=None)
        claim = Claim(board._connection, None, taken, self.lease)
        await (claim.done(self.result) if self.action == "done" else getattr(claim, self.action)())
        state = {"done": "done", "release": "released", "renew": "held"}[self.action]
        return {"key": self.key, "state": state}


class Claims(Tool, name="claims"):
    """List who is working on what, and the results of work that is done."""

    state: Literal["held", "expired", "done"] | None = None
    limit: Limit = 50

    async def use(self, board: Board) -> Answer:
        found = board.claims(state=self.state)
        return await answers.first("claims", found, self.limit, answers.claim)


class Remember(Tool, name="remember", effect="adds"):
    """Keep a fact, an episode or a procedure for later sessions and other agents. Write it so that
    it makes sense alone. For a claim that others should check, use observe.
    """

    text: str
    title: str | None = None
    kind: Literal["semantic", "episodic", "procedural"] = "semantic"
    key: str | None = None
    """The same key again replaces the memory."""
    evidence: list[str] = Field(default_factory=list)
    namespace: str | None = None
    """By default your own, which the team can read. private/YOURNAME is yours alone."""

    async def use(self, board: Board) -> Answer:
        memory = await board.remember(**dict(self))
        return answers.said(id=memory.id, key=memory.key, namespace=memory.namespace)


class Recall(Tool, name="recall"):
    """Search the team's memories and promoted findings, best first. Call it when a task starts."""

    query: str
    """A question or keywords."""
    k: Limit = 5
    kind: Literal["semantic", "episodic", "procedural"] | None = None
    namespace: str | None = None

    async def use(self, board: Board) -> Answer:
        return {"hits": [answers.hit(hit) for hit in await board.recall(**dict(self))]}


class Feedback(Tool, name="feedback", effect="adds"):
    """Say whether a hit of recall helped. It moves the hit up or down for queries like that one."""

    id: str
    helpful: bool

    async def use(self, board: Board) -> Answer:
        await board.feedback(self.id, helpful=self.helpful)
        return {"id": self.id, "helpful": self.helpful}


class Forget(Tool, name="forget", effect="erases"):
    """Erase for good a memory or an observation of your own, with its history. Give id or key."""

    id: str | None = None
    key: str | None = None
    """A memory's key."""
    namespace: str | None = None
    """Where the key is, if not in your own namespace."""

    async def use(self, board: Board) -> Answer:
        # A namespace alone would erase all of it, which no slip of a model should do.
        namespace = (self.namespace or board.source) if self.key else None
        erased = await board.forget(id=self.id, key=self.key, namespace=namespace)
        return {"memories": erased.memories, "observations": erased.observations}


class SaveCheckpoint(Tool, name="checkpoint", effect="adds"):
    """Save where a long job stands, so that a later session can go on. Fields that you leave out
    keep their last values. Give run alone to read the last checkpoint.
    """

    run: str
    """A stable name for the job, such as "migrate-auth"."""
    stage: str | None = None
    goal: Json = None
    plan: Json = None
    state: Json = None
    decisions: dict[str, Any] | None = None
    """Added to those made before, by name."""
    revise: dict[str, str] | None = None
    """To change an earlier decision: its name, and the reason."""
    constraints: Json = None
    pending: Json = None
    """What is left to do."""

    async def use(self, board: Board) -> Answer:
        if fields := self.model_dump(exclude={"run"}, exclude_none=True):
            async with board.run(self.run) as run:
                return {"run": self.run, "version": (await run.checkpoint(**fields)).version}
        last = None
        with suppress(NotFound):
            async for checkpoint in board.checkpoints(self.run):
                last = checkpoint
        if last is None:
            return {"run": self.run, "version": 0, "why": "It has no checkpoint yet."}
        shown = {"version", "time", *type(self).model_fields}
        return last.model_dump(mode="json", include=shown, exclude_defaults=True)


class Subscribe(Tool, name="subscribe"):
    """Wait for what other agents do. Answers at the first matching events, or with none when the
    time is up. Pass its cursor as after in the next call, and you miss nothing.
    """

    types: list[str] = Field(default_factory=list)
    """Such as "finding.promoted", "conflict.*", "observation.added", "memory.added". Empty: all."""
    subject: Pattern = None
    attribute: Pattern = None
    source: Pattern = None
    after: str | int | None = None
    """A cursor, or 0 for the start. Without it, events come from now on."""
    timeout: Wait = 30
    limit: Limit = 20

    async def use(self, board: Board) -> Answer:
        cursor = (await board.summary()).seq if self.after is None else self.after
        filters = self.model_dump(include={"subject", "attribute", "source"})
        found = []
        async with board.subscribe(*self.types, after=cursor, **filters) as events:
            with anyio.move_on_after(self.timeout) as waiting:
                async for event in events:
                    found.append(answers.event(event))
                    cursor = event.cursor
                    if len(found) == self.limit:
                        break
                    waiting.deadline = anyio.current_time() + _LINGER_SECONDS
        return {"events": found, "cursor": str(cursor)}
