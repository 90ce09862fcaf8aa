"""`ContextWindow`: a message list that stays within a token budget."""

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

from blackboard.client.context.tokens import (
    TokenCounter,
    estimate_tokens,
    truncate,
    truncate_tokens,
)
from blackboard.client.sync_bridge import call_user
from blackboard.model.errors import InvalidInput, LimitExceeded, NotFound

ChatMessage = dict[str, Any]

_TOOL_NAME = "fetch_cleared"
_CLEARED_NOTE = "[Cleared to save space."
_MESSAGE_TOKENS = 4
_TARGET_SHARE = 0.7
"""Once over budget, shrink to this share of it, so that most turns keep the prompt cache valid."""
_SUMMARY_SHARE = 0.2


@dataclass(slots=True)
class _CountedMessage:
    message: ChatMessage
    tokens: int


def _is_from_model(message: ChatMessage) -> bool:
    return message.get("role") == "assistant" or message.get("type") in (
        "function_call",
        "reasoning",
    )


def _is_instruction(message: ChatMessage) -> bool:
    return message.get("role") in ("system", "developer")


def _results_in(message: ChatMessage) -> Iterator[tuple[ChatMessage, str]]:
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
    """A message list for Anthropic's or OpenAI's API. Append to it, and send what `fit` returns.

    Once over budget, it replaces old tool results with handles that `fetch` resolves, and then the
    oldest turns with a summary. It keeps the instructions and the opening message, and never
    separates a tool call from its result.

    Args:
        budget: The most tokens that the messages may take.
        messages: The first messages.
        summarize: A sync or async function from messages to text. Without it, only a handle stays.
        count_tokens: Counts the tokens in a text. The default is an estimate that errs high.
        keep_results: How many of the newest tool results are cleared only as a last resort.
        store: Holds what was cleared. By default a dict; pass a `shelve` to keep it on disk.

    Raises:
        InvalidInput: If `budget` is not a positive integer.
    """

    def __init__(
        self,
        budget: int,
        messages: Iterable[Any] = (),
        *,
        summarize: Callable[[list[ChatMessage]], Any] | None = None,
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
        self._entries: list[_CountedMessage] = []
        self._opening: ChatMessage | None = None
        """The last message before the model's first, as it was before it carried a summary."""
        self._summary = ""
        self.extend(messages)

    def append(self, message: Any) -> None:
        """Adds a message.

        Args:
            message: A dict, or a message object of either SDK.

        Raises:
            InvalidInput: If it has neither a `role` nor a `type`.
        """
        plain = to_jsonable_python(message, exclude_none=True, by_alias=True)
        if not isinstance(plain, dict) or not ("role" in plain or "type" in plain):
            raise InvalidInput('message must be a dict with a "role".', field="message")
        if plain.get("type") == "message" and "usage" in plain:
            plain = {"role": plain["role"], "content": plain["content"]}
        self._entries.append(self._counted(plain))

    def extend(self, messages: Iterable[Any]) -> None:
        """Adds several messages.

        Args:
            messages: Messages as for `append`.
        """
        for message in messages:
            self.append(message)

    @property
    def tokens(self) -> int:
        """How many tokens the messages take now."""
        return sum(entry.tokens for entry in self._entries)

    def fit(self) -> list[ChatMessage]:
        """Shrinks the messages to the budget, if they exceed it.

        Returns:
            A copy of the messages, to send to the model.

        Raises:
            LimitExceeded: If what must be kept is over the budget.
            InvalidInput: If `summarize` is async. Use `afit`.
        """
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

    async def afit(self) -> list[ChatMessage]:
        """Like `fit`, for async code. Cancelling it loses no message.

        Returns:
            A copy of the messages, to send to the model.

        Raises:
            LimitExceeded: If what must be kept is over the budget.
        """
        for dropped, accept in self._shrink():
            accept(await call_user(self._summarize, dropped) if self._summarize else None)
        return self._messages()

    def fetch(self, handle: str) -> Any:
        """Retrieves what was cleared.

        Args:
            handle: The handle in the note that took its place.

        Returns:
            The original tool result, or the messages that a summary replaced.

        Raises:
            NotFound: If nothing was cleared under that handle.
        """
        if not isinstance(handle, str) or handle not in self._store:
            raise NotFound("Nothing was cleared under that handle. Copy it from its note.")
        return copy.deepcopy(self._store[handle])

    @staticmethod
    def tool(api: Literal["anthropic", "openai"]) -> dict[str, Any]:
        """Defines a tool with which the model can fetch a handle. Answer its calls with `fetch`.

        Args:
            api: Whose format to use.

        Returns:
            The tool's definition.
        """
        about = {"name": _TOOL_NAME, "description": "Gives back what was cleared under a handle."}
        schema = {
            "type": "object",
            "properties": {"handle": {"type": "string"}},
            "required": ["handle"],
        }
        if api == "anthropic":
            return {**about, "input_schema": schema}
        return {"type": "function", "function": {**about, "parameters": schema}}

    def _messages(self) -> list[ChatMessage]:
        return copy.deepcopy([entry.message for entry in self._entries])

    def _counted(self, message: ChatMessage) -> _CountedMessage:
        return _CountedMessage(message, self._count(_as_text(message)) + _MESSAGE_TOKENS)

    def _store_cleared(self, kind: str, content: Any) -> str:
        handle = f"{kind}-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]}"
        self._store[handle] = content
        return handle

    def _shrink(self) -> Iterator[tuple[list[ChatMessage], Callable[[Any], None]]]:
        """Yields when it needs a summary. Nothing is dropped until that has been accepted."""
        if self.tokens <= self.budget:
            return
        target = int(self.budget * _TARGET_SHARE)
        with_results = [
            index for index, entry in enumerate(self._entries) if any(_results_in(entry.message))
        ]
        self._clear(with_results[: max(len(with_results) - self._keep_results, 0)], target)
        if self.tokens > target and (span := self._oldest_turns(target)):
            earlier = [{"role": "user", "content": self._summary}] if self._summary else []
            dropped = [*earlier, *(entry.message for entry in self._entries[span])]
            yield copy.deepcopy(dropped), partial(self._replace_with_summary, span, dropped)
        self._clear(range(len(self._entries)), self.budget, preview=True)
        if self.tokens > self.budget:
            raise LimitExceeded(
                f"The instructions, the opening message and the last turn take {self.tokens:,} "
                f"tokens, and the budget is {self.budget:,}. Raise the budget, or shorten them.",
                limit="budget",
            )

    def _clear(self, positions: Iterable[int], target: int, *, preview: bool = False) -> None:
        excess = self.tokens - target
        for index in positions:
            for container, field in _results_in(self._entries[index].message):
                if excess <= 0:
                    return
                before = self._entries[index].tokens
                self._clear_one(index, container, field, before - excess if preview else 0)
                excess -= before - self._entries[index].tokens

    def _clear_one(self, index: int, container: ChatMessage, field: str, max_tokens: int) -> None:
        """Replaces a result with a handle, and as much of its start as fits in `max_tokens`."""
        message, content = self._entries[index].message, container[field]
        text, note = _as_text(content), f'{_CLEARED_NOTE} Call {_TOOL_NAME} with "'
        if text.startswith(note) and (handle := text[len(note) :].partition('"')[0]) in self._store:
            text = _as_text(self._store[handle])
        elif self._count(text) > 2 * self._count(note):
            handle = self._store_cleared("result", content)
        else:
            return
        note += f'{handle}" to read it.]'

        def fits(start: str) -> bool:
            container[field] = f"{note} It starts: {start}"
            return self._counted(message).tokens <= max_tokens

        start = truncate(text, fits) if max_tokens > 0 else None
        container[field] = note if start is None else f"{note} It starts: {start}"
        self._entries[index] = self._counted(message)

    def _oldest_turns(self, target: int) -> slice | None:
        """From the model's first turn to the start of a later one, so roles still alternate."""
        starts = [
            index
            for index in range(1, len(self._entries))
            if _is_from_model(self._entries[index].message)
            and not _is_from_model(self._entries[index - 1].message)
        ]
        if len(starts) < 2:
            return None
        to_free = (
            self.tokens - target + int(self.budget * _SUMMARY_SHARE) - self._count(self._summary)
        )
        freed = list(accumulate(entry.tokens for entry in self._entries))
        enough = (
            index for index in starts[1:] if freed[index - 1] - freed[starts[0] - 1] >= to_free
        )
        return slice(starts[0], next(enough, starts[-1]))

    def _replace_with_summary(self, span: slice, dropped: list[ChatMessage], summary: Any) -> None:
        handle = self._store_cleared("turns", dropped)
        note = f'[Earlier turns were folded. Call {_TOOL_NAME} with "{handle}".]'
        text = "" if summary is None else str(summary)
        shortened = truncate_tokens(text, int(self.budget * _SUMMARY_SHARE), self._count)
        self._summary = f"{note}\n{shortened}" if shortened else note
        opening = self._opening = self._opening or self._entries[span.start - 1].message
        with_summary = {
            **opening,
            "content": _followed_by(opening.get("content", ""), self._summary),
        }
        self._entries[span.start - 1 : span.stop] = [
            *(entry for entry in self._entries[span] if _is_instruction(entry.message)),
            self._counted(with_summary),
        ]


def _needs_afit() -> InvalidInput:
    return InvalidInput("summarize is async: use `await window.afit()`.", field="summarize")


def _followed_by(content: Any, text: str) -> Any:
    if not isinstance(content, list):
        return f"{content}\n\n{text}"
    is_responses = any(str(block.get("type")).startswith("input_") for block in content)
    return [*content, {"type": "input_text" if is_responses else "text", "text": text}]
