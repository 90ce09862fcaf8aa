"""The MCP tools. The model reads each class's docstring and fields, so they say when to call it."""

from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple

import anyio
from pydantic import Field

from blackboard import Board, Claim, ClaimInfo, Forbidden, NotFound
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.results import ToolResult
from blackboard.model.operations.base import Input

# Many hosts give up on a tool call after a minute.
WaitSeconds = Annotated[float, Field(gt=0, le=55, description="Seconds to wait at most.")]
ResultLimit = Annotated[int, Field(ge=1, le=100)]
GlobFilter = Annotated[str | None, Field(description="A filter; * matches any text.")]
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

_EVENT_BATCH_DELAY = 0.05


class Tool(Input):
    async def execute(self, board: Board) -> ToolResult:
        raise NotImplementedError


class ToolSpec(NamedTuple):
    tool: type[Tool]
    effect: Literal["reads", "adds", "erases"]


class _TopicInput(Tool):
    subject: str
    """The thing concerned, named as the team names it: "checkout/inc-42", "tests/test_auth.py"."""
    attribute: str
    """The question about it: "root_cause", "owner"."""


class ObserveTool(_TopicInput):
    """Tell the team what you found, or ruled out. It replaces your last observation on this subject
    and attribute, and is promoted once independent agents agree. Returns the topic's state.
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

    async def execute(self, board: Board) -> ToolResult:
        observation = await board.observe(**dict(self))
        topic = await board.topic(self.subject, self.attribute)
        return {"id": observation.id} | results.conflict(topic)


class TopicTool(_TopicInput):
    """See all that the team says on one subject and attribute: rival values, best first, with who
    said each and why. Call it before you investigate. Only a promoted value is corroborated.
    """

    async def execute(self, board: Board) -> ToolResult:
        return results.topic(await board.topic(self.subject, self.attribute))


class _ListInput(Tool):
    subject: GlobFilter = None
    attribute: GlobFilter = None
    limit: ResultLimit = 20


class FindingsTool(_ListInput):
    """List each topic's leading value, to learn what the team knows and how it names things."""

    async def execute(self, board: Board) -> ToolResult:
        found = board.findings(subject=self.subject, attribute=self.attribute, best=True)
        return await results.first_page("findings", found, self.limit, results.finding)


class ConflictsTool(_ListInput):
    """List the topics on which agents disagree. Checking one yourself can settle it."""

    async def execute(self, board: Board) -> ToolResult:
        found = board.conflicts(subject=self.subject, attribute=self.attribute)
        return await results.first_page("conflicts", found, self.limit, results.conflict)


class AskTool(_TopicInput):
    """Ask the team's registered agents for their opinions on a topic. Returns the topic once a
    value is promoted, or the budget or the time is spent.
    """

    details: str | None = None
    """What they need to know. Leave out your own guess."""
    budget: int = 5
    """How many agents to ask at most."""
    timeout: WaitSeconds = 30

    async def execute(self, board: Board) -> ToolResult:
        return results.topic(await board.ask(**dict(self)))


class ClaimTool(Tool):
    """Reserve a piece of work before you start it, so that no other agent does it too. You get the
    first key that is free and not done. End it with update_claim.
    """

    keys: list[str] = Field(min_length=1)
    """Names of pieces of work, such as file paths, in the order that you prefer."""
    lease: float = 1800
    """Seconds until others may take it."""

    async def execute(self, board: Board) -> ToolResult:
        if (claim := await board.claim(*self.keys, lease=self.lease)) is None:
            return {"key": None, "why": "Each key is held or done. The claims tool says by whom."}
        return {"key": claim.key, "id": claim.id}


class UpdateClaimTool(Tool):
    """Mark your claim done for good, release it for another agent, or renew its lease."""

    key: str
    id: str
    """The id that claim returned."""
    action: Literal["done", "release", "renew"]
    result: Json = None
    """With done: what came of the work."""
    lease: float = 1800
    """With renew: seconds from now."""

    async def execute(self, board: Board) -> ToolResult:
        taken = ClaimInfo(id=self.id, key=self.key, source=board.source, state="held", until=None)
        claim = Claim(board._connection, None, taken, self.lease)
        await (claim.done(self.result) if self.action == "done" else getattr(claim, self.action)())
        state = {"done": "done", "release": "released", "renew": "held"}[self.action]
        return {"key": self.key, "state": state}


class ClaimsTool(Tool):
    """List who is working on what, and the results of work that is done."""

    state: Literal["held", "expired", "done"] | None = None
    limit: ResultLimit = 50

    async def execute(self, board: Board) -> ToolResult:
        found = board.claims(state=self.state)
        return await results.first_page("claims", found, self.limit, results.claim)


class RememberTool(Tool):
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

    async def execute(self, board: Board) -> ToolResult:
        memory = await board.remember(**dict(self))
        return results.compact(id=memory.id, key=memory.key, namespace=memory.namespace)


class RecallTool(Tool):
    """Search the team's memories and promoted findings, best first. Call it when a task starts."""

    query: str
    """A question or keywords."""
    k: ResultLimit = 5
    kind: Literal["semantic", "episodic", "procedural"] | None = None
    namespace: str | None = None

    async def execute(self, board: Board) -> ToolResult:
        return {"hits": [results.hit(hit) for hit in await board.recall(**dict(self))]}


class FeedbackTool(Tool):
    """Say whether a hit of recall helped. It moves the hit up or down for queries like that one."""

    id: str
    helpful: bool

    async def execute(self, board: Board) -> ToolResult:
        await board.feedback(self.id, helpful=self.helpful)
        return {"id": self.id, "helpful": self.helpful}


class ForgetTool(Tool):
    """Erase for good a memory or an observation of your own, with its history. Give id or key."""

    id: str | None = None
    key: str | None = None
    """A memory's key."""
    namespace: str | None = None
    """Where the key is, if not in your own namespace."""

    async def execute(self, board: Board) -> ToolResult:
        # A namespace alone would erase all of it, which a model's mistake must not do.
        namespace = (self.namespace or board.source) if self.key else None
        erased = await board.forget(id=self.id, key=self.key, namespace=namespace)
        return {"memories": erased.memories, "observations": erased.observations}


class CheckpointTool(Tool):
    """Save the state of a long job, so that a later session can resume. Fields that you leave out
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

    async def execute(self, board: Board) -> ToolResult:
        if fields := self.model_dump(exclude={"run"}, exclude_none=True):
            async with board.run(self.run) as run:
                return {"run": self.run, "version": (await run.checkpoint(**fields)).version}
        last = None
        with suppress(NotFound):
            await self._require_own_run(board)
            async for checkpoint in board.checkpoints(self.run):
                last = checkpoint
        if last is None:
            return {"run": self.run, "version": 0, "why": "It has no checkpoint yet."}
        included = {"version", "time", *type(self).model_fields}
        return last.model_dump(mode="json", include=included, exclude_defaults=True)

    async def _require_own_run(self, board: Board) -> None:
        """Anyone may read an open run, but a model would resume from it as if it were its own."""
        access = await board.run_access(self.run)
        is_agent = board._connection.welcome.role == "agent"
        if is_agent and access.owner and board.source not in (access.owner, *access.members):
            raise Forbidden(
                f'Run "{self.run}" belongs to "{access.owner}". Give your job another name, or '
                "have an operator share this one: blackboard runs grant RUN NAME."
            )


class SubscribeTool(Tool):
    """Wait for what other agents do. Returns the first matching events, or none when the
    time is up. Pass its cursor as after in the next call, and you miss nothing.
    """

    types: list[str] = Field(default_factory=list)
    """Such as "finding.promoted", "conflict.*", "observation.added", "memory.added". Empty: all."""
    subject: GlobFilter = None
    attribute: GlobFilter = None
    source: GlobFilter = None
    after: str | int | None = None
    """A cursor, or "oldest" for all that is kept. Without it, events come from now on."""
    timeout: WaitSeconds = 30
    limit: ResultLimit = 20

    async def execute(self, board: Board) -> ToolResult:
        cursor = (await board.summary()).seq if self.after is None else self.after
        filters = self.model_dump(include={"subject", "attribute", "source"})
        found = []
        async with board.subscribe(*self.types, after=cursor, **filters) as events:
            with anyio.move_on_after(self.timeout) as waiting:
                async for event in events:
                    found.append(results.event(event))
                    cursor = event.cursor
                    if len(found) == self.limit:
                        break
                    waiting.deadline = anyio.current_time() + _EVENT_BATCH_DELAY
        return {"events": found, "cursor": str(cursor)}


TOOLS: dict[str, ToolSpec] = {
    "observe": ToolSpec(ObserveTool, "adds"),
    "topic": ToolSpec(TopicTool, "reads"),
    "findings": ToolSpec(FindingsTool, "reads"),
    "conflicts": ToolSpec(ConflictsTool, "reads"),
    "ask": ToolSpec(AskTool, "adds"),
    "claim": ToolSpec(ClaimTool, "adds"),
    "update_claim": ToolSpec(UpdateClaimTool, "adds"),
    "claims": ToolSpec(ClaimsTool, "reads"),
    "remember": ToolSpec(RememberTool, "adds"),
    "recall": ToolSpec(RecallTool, "reads"),
    "feedback": ToolSpec(FeedbackTool, "adds"),
    "forget": ToolSpec(ForgetTool, "erases"),
    "checkpoint": ToolSpec(CheckpointTool, "adds"),
    "subscribe": ToolSpec(SubscribeTool, "reads"),
}
