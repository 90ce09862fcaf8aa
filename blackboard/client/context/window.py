"""`ContextWindow`: a live message list that stays within a token budget."""

import copy
import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from blackboard.client.blocking import call_user
from blackboard.client.context.tokens import TokenCounter, estimate_tokens, longest_start
from blackboard.model.errors import InvalidInput, LimitExceeded, NotFound

Message = dict[str, Any]

_TOOL = "fetch_cleared"
_CLEARED = "[Cleared to save space."
_MESSAGE_TOKENS = 4
_EASED = 0.7
"""Once over budget it frees this much room at once, so that most turns keep the prompt's cache."""
_SUMMARY_SHARE = 0.2


@dataclass(slots=True)
class _Held:
    message: Message
    tokens: int


def _is_from_model(message: Message) -> bool:
    return message.get("role") == "assistant" or message.get("type") in (
        "function_call",
        "reasoning",
    )


def _is_instruction(message: Message) -> bool:
    return message.get("role") in ("system", "developer")


def _results_in(message: Message) -> Iterator[tuple[Message, str]]:
    """Each tool result, as the object that holds it and the name of its field."""
    if message.get("role") == "tool":
        yield message, "content"
    elif message.get("type") == "function_call_output":
        yield message, "output"
    elif isinstance(blocks := message.get("content"), list):
        for block in blocks:
            if (
                isinstance(block, dict)
                and block.get("type") == "tool_result"
                and "content" in block
            ):
                yield block, "content"


def _as_text(content: Any) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


class ContextWindow:
    """Messages for Anthropic's or OpenAI's API. Append each, and send what `fit` gives.

    Over `budget`, it first clears old tool results, leaving a handle that `fetch` resolves. Then it
    folds the oldest turns into a summary: `summarize(messages)`, sync or async, or else a bare note
    with their handle. It keeps instructions and the opening message, and never parts a tool call
    from its result. `store` holds what was cleared; pass a `shelve` to keep that on disk.
    """

    def __init__(
        self,
        budget: int,
        messages: Iterable[Any] = (),
        *,
        summarize: Callable[[list[Message]], Any] | None = None,
        count_tokens: TokenCounter = estimate_tokens,
        keep_results: int = 3,
        store: MutableMapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(budget, int) or budget < 1:
            raise InvalidInput("budget must be a number of tokens above 0.", field="budget")
        self.budget = budget
        self._summarize = summarize
        self._count = count_tokens
        self._keep_results = keep_results
        self._store: MutableMapping[str, Any] = {} if store is None else store
        self._held: list[_Held] = []
        self._opening: Message | None = None
        """The last message before the model's first, as it was before it carried a summary."""
        self._summary = ""
        self.extend(messages)

    def append(self, message: Any) -> None:
        """Adds a message: a dict, or an object of either SDK."""
        plain = to_jsonable_python(message, exclude_none=True, by_alias=True)
        if not isinstance(plain, dict) or not ("role" in plain or "type" in plain):
            raise InvalidInput('message must be a dict with a "role".', field="message")
        if plain.get("type") == "message" and "usage" in plain:
            plain = {"role": plain["role"], "content": plain["content"]}
        self._held.append(self._measured(plain))

    def extend(self, messages: Iterable[Any]) -> None:
        for message in messages:
            self.append(message)

    @property
    def tokens(self) -> int:
        return sum(held.tokens for held in self._held)

    def fit(self) -> list[Message]:
        """The messages to send. Raises `LimitExceeded` if what must be kept is over the budget."""
        if inspect.iscoroutinefunction(self._summarize):
            raise _needs_afit()
        for dropped, accept in self._shrink():
            summary = self._summarize(dropped) if self._summarize else None
            if inspect.isawaitable(summary):
                if inspect.iscoroutine(summary):
                    summary.close()
                raise _needs_afit()
            accept(summary)
        return self._messages()

    async def afit(self) -> list[Message]:
        """`fit`, for async code."""
        for dropped, accept in self._shrink():
            accept(await call_user(self._summarize, dropped) if self._summarize else None)
        return self._messages()

    def fetch(self, handle: str) -> Any:
        """A cleared result as it was, or the messages that a summary stands for."""
        if not isinstance(handle, str) or handle not in self._store:
            raise NotFound("Nothing was cleared under that handle. Copy it from its note.")
        return copy.deepcopy(self._store[handle])

    @staticmethod
    def tool(api: Literal["anthropic", "openai"]) -> dict[str, Any]:
        """A tool with which the model fetches a handle. Answer its calls with `fetch`."""
        about = {"name": _TOOL, "description": "Gives back what was cleared under a handle."}
        schema = {
            "type": "object",
            "properties": {"handle": {"type": "string"}},
            "required": ["handle"],
        }
        if api == "anthropic":
            return {**about, "input_schema": schema}
        return {"type": "function", "function": {**about, "parameters": schema}}

    def _messages(self) -> list[Message]:
        return copy.deepcopy([held.message for held in self._held])

    def _measured(self, message: Message) -> _Held:
        return _Held(message, self._count(_as_text(message)) + _MESSAGE_TOKENS)

    def _stow(self, kind: str, content: Any) -> str:
        handle = f"{kind}-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]}"
        self._store[handle] = content
        return handle

    def _shrink(self) -> Iterator[tuple[list[Message], Callable[[Any], None]]]:
        """Yields when it needs a summary. Nothing is dropped until that has been accepted."""
        if self.tokens <= self.budget:
            return
        goal = int(self.budget * _EASED)
        with_results = [at for at, h in enumerate(self._held) if any(_results_in(h.message))]
        self._clear(with_results[: max(len(with_results) - self._keep_results, 0)], goal)
        if self.tokens > goal and (span := self._oldest_turns(goal)):
            earlier = [{"role": "user", "content": self._summary}] if self._summary else []
            dropped = [*earlier, *(held.message for held in self._held[span])]
            yield copy.deepcopy(dropped), partial(self._fold, span, dropped)
        self._clear(range(len(self._held)), self.budget, preview=True)
        if self.tokens > self.budget:
            raise LimitExceeded(
                f"The instructions, the opening message and the last turn take {self.tokens:,} "
                f"tokens, and the budget is {self.budget:,}. Raise the budget, or shorten them.",
                limit="budget",
            )

    def _clear(self, positions: Iterable[int], goal: int, *, preview: bool = False) -> None:
        excess = self.tokens - goal
        for at in positions:
            for holder, field in _results_in(self._held[at].message):
                if excess <= 0:
                    return
                before = self._held[at].tokens
                self._clear_one(at, holder, field, before - excess if preview else 0)
                excess -= before - self._held[at].tokens

    def _clear_one(self, at: int, holder: Message, field: str, room: int) -> None:
        """Leaves a handle, and as much of the result's start as keeps its message within `room`."""
        message, content = self._held[at].message, holder[field]
        text, note = _as_text(content), f'{_CLEARED} Call {_TOOL} with "'
        if text.startswith(note) and (handle := text[len(note) :].partition('"')[0]) in self._store:
            text = _as_text(self._store[handle])
        elif self._count(text) > 2 * self._count(note):
            handle = self._stow("result", content)
        else:
            return
        note += f'{handle}" to read it.]'

        def fits(start: str) -> bool:
            holder[field] = f"{note} It starts: {start}"
            return self._measured(message).tokens <= room

        start = longest_start(text, fits) if room > 0 else None
        holder[field] = note if start is None else f"{note} It starts: {start}"
        self._held[at] = self._measured(message)

    def _oldest_turns(self, goal: int) -> slice | None:
        """From the model's first turn to the start of a later one, so roles still alternate."""
        starts = [
            at
            for at in range(1, len(self._held))
            if _is_from_model(self._held[at].message)
            and not _is_from_model(self._held[at - 1].message)
        ]
        if len(starts) < 2:
            return None
        to_free = (
            self.tokens - goal + int(self.budget * _SUMMARY_SHARE) - self._count(self._summary)
        )
        freed = list(accumulate(held.tokens for held in self._held))
        enough = (at for at in starts[1:] if freed[at - 1] - freed[starts[0] - 1] >= to_free)
        return slice(starts[0], next(enough, starts[-1]))

    def _fold(self, span: slice, dropped: list[Message], summary: Any) -> None:
        note = f'[Earlier turns were folded. Call {_TOOL} with "{self._stow("turns", dropped)}".]'
        most = int(self.budget * _SUMMARY_SHARE)
        text = "" if summary is None else str(summary)
        told = longest_start(text, lambda start: self._count(start) <= most)
        self._summary = f"{note}\n{told}" if told else note
        opening = self._opening = self._opening or self._held[span.start - 1].message
        carried = {**opening, "content": _followed_by(opening.get("content", ""), self._summary)}
        self._held[span.start - 1 : span.stop] = [
            *(held for held in self._held[span] if _is_instruction(held.message)),
            self._measured(carried),
        ]


def _needs_afit() -> InvalidInput:
    return InvalidInput("summarize is async: use `await window.afit()`.", field="summarize")


def _followed_by(content: Any, text: str) -> Any:
    if not isinstance(content, list):
        return f"{content}\n\n{text}"
    is_responses = any(str(block.get("type")).startswith("input_") for block in content)
    return [*content, {"type": "input_text" if is_responses else "text", "text": text}]
