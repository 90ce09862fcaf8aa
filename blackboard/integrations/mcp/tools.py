"""The MCP tools. The model reads each class's docstring and fields, so they say when to call it."""

from typing import Any, Literal, NamedTuple

import anyio
from pydantic import Field

from blackboard import Board
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.base import (
    GlobFilter,
    Json,
    Offset,
    ResultLimit,
    Tool,
    TopicInput,
    WaitSeconds,
)
from blackboard.integrations.mcp.claims import ClaimsTool, ClaimTool, UpdateClaimTool
from blackboard.integrations.mcp.context import ContextTool
from blackboard.integrations.mcp.objects import (
    AbstainTool,
    GetFieldsTool,
    ObserveFieldsTool,
    ObserveSetTool,
)
from blackboard.integrations.mcp.reading import ReadTool, last_checkpoint
from blackboard.integrations.mcp.results import ToolResult

_EVENT_BATCH_DELAY = 0.05


class ToolSpec(NamedTuple):
    tool: type[Tool]
    effect: Literal["reads", "adds", "erases"]


class ObserveTool(TopicInput):
    """Tell the team what you found, or ruled out. It replaces your last observation on this subject
    and attribute, and is promoted once independent agents agree. Returns the topic's state.
    """

    value: Json
    """The answer alone, in a few words, so that others can agree with it exactly."""
    question: str | None = None
    """The question in words. With it, answers that are worded differently can agree."""
    confidence: float | None = None
    """From 0 to 1."""
    note: str | None = None
    """Your reasoning."""
    evidence: list[str] = Field(default_factory=list)
    """Files, links or commands that show it."""
    cites: list[str] = Field(default_factory=list)
    """Ids of observations or memories that you are repeating, and did not check yourself."""
    given: list[str] = Field(default_factory=list)
    """Ids of the findings that you reasoned from. This counts only while they are promoted."""
    origin: str | None = None
    """The log, file or system in which you saw it yourself. Without one, agreeing with a value
    that you read on the board adds no voice."""
    refutes: bool = False
    """You have ruled this value out."""

    async def execute(self, board: Board) -> ToolResult:
        observation = await board.observe(**dict(self))
        topic = await board.topic(self.subject, self.attribute)
        return {"id": observation.id} | results.conflict(topic)


class TopicTool(TopicInput):
    """See all that the team says on one subject and attribute: rival values, best first, with who
    said each and why. Call it before you investigate. Only a promoted value is corroborated.
    """

    async def execute(self, board: Board) -> ToolResult:
        return results.topic(await board.topic(self.subject, self.attribute))


class _ListInput(Tool):
    subject: GlobFilter = None
    attribute: GlobFilter = None
    limit: ResultLimit = 20
    offset: Offset = 0


class FindingsTool(_ListInput):
    """List each topic's leading value, to learn what the team knows and how it names things."""

    async def execute(self, board: Board) -> ToolResult:
        found = board.findings(subject=self.subject, attribute=self.attribute, best=True)
        return await results.first_page("findings", found, self.limit, results.finding, self.offset)


class ConflictsTool(_ListInput):
    """List the topics on which agents disagree. Checking one yourself can settle it."""

    async def execute(self, board: Board) -> ToolResult:
        found = board.conflicts(subject=self.subject, attribute=self.attribute)
        return await results.first_page(
            "conflicts", found, self.limit, results.conflict, self.offset
        )


class AskTool(TopicInput):
    """Ask the team's registered agents for their opinions on a topic. Returns the topic once a
    value is promoted, or the budget or the time is spent.
    """

    question: str | None = None
    """The question in words. Give it, so that answers in different words count as one."""
    details: str | None = None
    """What they need to know. Leave out your own guess."""
    budget: int | None = None
    """How many agents to ask at most. By default 5."""
    max_spend: float | None = None
    """The most dollars that the answers may cost."""
    timeout: WaitSeconds = 30

    async def execute(self, board: Board) -> ToolResult:
        return results.topic(await board.ask(**dict(self)))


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
    given: list[str] = Field(default_factory=list)
    """Ids of findings. It is recalled only while they are promoted."""
    namespace: str | None = None
    """By default your own, which the team can read. private/YOURNAME is yours alone."""

    async def execute(self, board: Board) -> ToolResult:
        memory = await board.remember(**dict(self))
        return results.compact(id=memory.id, key=memory.key, namespace=memory.namespace)


class RecallTool(Tool):
    """Search the team's memories and findings, best first. Call it when a task starts."""

    query: str
    """A question or keywords."""
    k: ResultLimit = 5
    kind: Literal["semantic", "episodic", "procedural"] | None = None
    namespace: str | None = None
    tz: str | None = None
    """The user's time zone, if the query names a day: "Asia/Tokyo"."""
    offset: Offset = 0

    async def execute(self, board: Board) -> ToolResult:
        hits = await board.recall(**self.model_dump(exclude={"offset"}), unconfirmed=True)
        return results.page("hits", list(map(results.hit, hits[self.offset :])), self.offset)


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
            # The job outlasts any task that makes this call, so its run is not tied to one.
            async with Board(board._connection).run(self.run) as run:
                return {"run": self.run, "version": (await run.checkpoint(**fields)).version}
        if (last := await last_checkpoint(board, self.run)) is None:
            return {"run": self.run, "version": 0, "why": "It has no checkpoint yet."}
        included = {"version", "time", *type(self).model_fields}
        return results.fit_fields(
            last.model_dump(mode="json", include=included, exclude_defaults=True)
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
    # OpenAI's Agents SDK gives up on a tool call after 5 s, unless it is told otherwise.
    timeout: WaitSeconds = 3
    limit: ResultLimit = 20

    async def execute(self, board: Board) -> ToolResult:
        cursor = (await board.summary()).seq if self.after is None else self.after
        filters = self.model_dump(include={"subject", "attribute", "source"})
        found: list[ToolResult] = []
        async with board.subscribe(*self.types, after=cursor, **filters) as events:
            with anyio.move_on_after(self.timeout) as waiting:
                async for event in events:
                    shown = results.event(event)
                    if found and not results.fits([*found, shown]):
                        break
                    found.append(shown)
                    cursor = event.cursor
                    if len(found) == self.limit:
                        break
                    waiting.deadline = anyio.current_time() + _EVENT_BATCH_DELAY
        return {"events": found, "cursor": str(cursor)}


TOOLS: dict[str, ToolSpec] = {
    "observe": ToolSpec(ObserveTool, "adds"),
    "abstain": ToolSpec(AbstainTool, "adds"),
    "observe_set": ToolSpec(ObserveSetTool, "adds"),
    "observe_fields": ToolSpec(ObserveFieldsTool, "adds"),
    "get_fields": ToolSpec(GetFieldsTool, "reads"),
    "context": ToolSpec(ContextTool, "reads"),
    "topic": ToolSpec(TopicTool, "reads"),
    "findings": ToolSpec(FindingsTool, "reads"),
    "conflicts": ToolSpec(ConflictsTool, "reads"),
    "ask": ToolSpec(AskTool, "adds"),
    "claim": ToolSpec(ClaimTool, "adds"),
    "update_claim": ToolSpec(UpdateClaimTool, "adds"),
    "claims": ToolSpec(ClaimsTool, "reads"),
    "remember": ToolSpec(RememberTool, "adds"),
    "recall": ToolSpec(RecallTool, "reads"),
    "read": ToolSpec(ReadTool, "reads"),
    "feedback": ToolSpec(FeedbackTool, "adds"),
    "forget": ToolSpec(ForgetTool, "erases"),
    "checkpoint": ToolSpec(CheckpointTool, "adds"),
    "subscribe": ToolSpec(SubscribeTool, "reads"),
}
