"""`ContextWindow`: a message list that stays within a token budget."""

import copy
import hashlib
import inspect
import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from blackboard.client.context.media import without_images
from blackboard.client.context.messages import (
    ChatMessage,
    Slot,
    arguments_in,
    as_text,
    followed_by,
    is_instruction,
    results_in,
    without_results,
    without_thinking,
)
from blackboard.client.context.pages import can_cut, cut, page_of
from blackboard.client.context.turns import (
    current_request,
    first_unanswered,
    first_unseen,
    turn_starts,
)
from blackboard.client.sync_bridge import call_user
from blackboard.model.errors import InvalidInput, LimitExceeded, NotFound
from blackboard.model.token_counts import (
    TokenCounter,
    estimate_tokens,
    truncate_tokens,
)

_TOOL_NAME = "fetch_cleared"
_MESSAGE_TOKENS = 4
_TARGET_SHARE = 0.7
"""Once over budget, shrink to this share of it, so that most turns keep the prompt cache valid."""
_SUMMARY_SHARE = 0.2
_PAGE_SHARE = 0.25
_MAX_CHARS_PER_TOKEN = 20


@dataclass(slots=True)
class _CountedMessage:
    message: ChatMessage
    tokens: int


class ContextWindow:
    """A message list for Anthropic's or OpenAI's API. Append to it, and send what `fit` returns.

    Once over budget, it replaces old tool results with handles that `fetch` resolves, and then the
    oldest turns with a summary. It keeps the instructions, the opening message, the current request
    and the results that the model has not seen, and never separates a tool call from its result.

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
        self._folded_request: list[Any] = []
        """The contents of the current request, once the turns around it are in the summary."""
        self._originals: dict[str, str] = {}
        """By the hash of a result that was cut, the handle of the whole."""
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
        return copy.deepcopy(self._messages)

    async def afit(self) -> list[ChatMessage]:
        """Like `fit`, for async code. Cancelling it loses no message.

        Returns:
            A copy of the messages, to send to the model.

        Raises:
            LimitExceeded: If what must be kept is over the budget.
        """
        for dropped, accept in self._shrink():
            accept(await call_user(self._summarize, dropped) if self._summarize else None)
        return copy.deepcopy(self._messages)

    def fetch(self, handle: str, page: int | None = None) -> Any:
        """Retrieves what was cleared.

        Args:
            handle: The handle in the note that took its place.
            page: Which page of it to return, from 1. Each takes at most a quarter of the budget.

        Returns:
            The original tool result or arguments, or the messages that a summary replaced. With
            `page`, content for a tool result: a text that names the next page, or an image.

        Raises:
            NotFound: If nothing was cleared under that handle, or it has no such page.
        """
        if not isinstance(handle, str) or handle not in self._store:
            raise NotFound("Nothing was cleared under that handle. Copy it from its note.")
        content = self._store[handle]
        if page is not None:
            content = page_of(content, page, int(self.budget * _PAGE_SHARE), self._count)
        return copy.deepcopy(content)

    @staticmethod
    def tool(api: Literal["anthropic", "openai", "responses"]) -> dict[str, Any]:
        """Defines a tool with which the model can fetch a handle. Answer with `fetch(**arguments)`.

        Args:
            api: Whose format to use: Anthropic's, OpenAI's Chat Completions or its Responses.

        Returns:
            The tool's definition.

        Raises:
            InvalidInput: If `api` is none of those.
        """
        about = {"name": _TOOL_NAME, "description": "Gives back what was cleared under a handle."}
        page = {"type": "integer", "description": "Start at 1. Each page names the next."}
        schema = {
            "type": "object",
            "properties": {"handle": {"type": "string"}, "page": page},
            "required": ["handle", "page"],
            "additionalProperties": False,
        }
        if api == "anthropic":
            return {**about, "input_schema": schema}
        if api == "openai":
            return {"type": "function", "function": {**about, "parameters": schema}}
        if api == "responses":
            return {"type": "function", **about, "parameters": schema, "strict": True}
        raise InvalidInput('api must be "anthropic", "openai" or "responses".', field="api")

    @property
    def _messages(self) -> list[ChatMessage]:
        return [entry.message for entry in self._entries]

    def _counted(self, message: ChatMessage) -> _CountedMessage:
        return _CountedMessage(message, self._tokens_in(message) + _MESSAGE_TOKENS)

    def _tokens_in(self, content: Any) -> int:
        rest, image_tokens = without_images(content)
        return self._count(as_text(rest)) + image_tokens

    def _store_cleared(self, kind: str, content: Any) -> str:
        handle = _handle(kind, content)
        self._store[handle] = content
        return handle

    def _shrink(self) -> Iterator[tuple[list[ChatMessage], Callable[[Any], None]]]:
        """Yields when it needs a summary. Nothing is dropped until that has been accepted."""
        if self.tokens <= self.budget:
            return
        target = int(self.budget * _TARGET_SHARE)
        seen = self._slots(results_in, range(first_unseen(self._messages)))
        kept = max(self._keep_results - len(self._unseen_results()), 0)
        old = seen[: max(len(seen) - kept, 0)]
        self._clear(old, target)
        self._clear(self._slots(arguments_in, range(old[-1][0] if old else 0)), target)
        if self.tokens > target and (span := self._oldest_turns(target)):
            earlier = [{"role": "user", "content": self._summary}] if self._summary else []
            dropped = [*earlier, *(entry.message for entry in self._entries[span])]
            yield copy.deepcopy(dropped), partial(self._replace_with_summary, span, dropped)
        self._clear(self._slots(results_in, range(first_unseen(self._messages))), self.budget)
        self._clear(self._slots(arguments_in, range(first_unanswered(self._messages))), self.budget)
        self._cut_unseen()
        if self.tokens > self.budget:
            raise LimitExceeded(
                f"The instructions, the requests and the last turn take {self.tokens:,} "
                f"tokens, and the budget is {self.budget:,}. Raise the budget, or shorten them.",
                limit="budget",
            )

    def _unseen_results(self) -> list[tuple[int, Slot]]:
        return self._slots(results_in, range(first_unseen(self._messages), len(self._entries)))

    def _slots(
        self, find: Callable[[ChatMessage], Iterable[Slot]], positions: Iterable[int]
    ) -> list[tuple[int, Slot]]:
        return [(index, slot) for index in positions for slot in find(self._entries[index].message)]

    def _clear(self, slots: list[tuple[int, Slot]], target: int) -> None:
        """Replaces their content with handles, in order, until the messages fit the target."""
        excess = self.tokens - target
        for index, slot in slots:
            if excess <= 0:
                return
            content = self._original(slot)
            cleared = slot.form(_note(content), content)
            if self._tokens_in(slot.holder[slot.field]) > 2 * self._tokens_in(cleared):
                self._store_cleared("result", content)
                excess -= self._edit(index, slot, cleared)

    def _cut_unseen(self) -> None:
        """Cuts the texts of the largest unseen results to the same size. Images stay."""
        if self.tokens <= self.budget:
            return
        slots = [(n, slot) for n, slot in self._unseen_results() if can_cut(self._original(slot))]
        sizes = [self._tokens_in(slot.holder[slot.field]) for _, slot in slots]
        contents = [self._original(slot) for _, slot in slots]
        max_chars = max((len(as_text(without_images(each)[0])) for each in contents), default=0)
        max_chars = min(max_chars, self.budget * _MAX_CHARS_PER_TOKEN)
        before = [slot.holder[slot.field] for _, slot in slots]

        def fits(chars: int) -> bool:
            for (_, slot), content, size, old in zip(slots, contents, sizes, before, strict=True):
                shorter = cut(content, chars, _note(content))
                slot.holder[slot.field] = shorter if self._tokens_in(shorter) < size else old
            for index in {index for index, _ in slots}:
                self._entries[index] = self._counted(self._entries[index].message)
            return self.tokens <= self.budget

        too_many = bisect_left(range(max_chars + 1), True, key=lambda chars: not fits(chars))
        fits(max(too_many - 1, 0))
        for (_, slot), content, old in zip(slots, contents, before, strict=True):
            if slot.holder[slot.field] is not old:
                handle = self._store_cleared("result", content)
                self._originals[_handle("result", slot.holder[slot.field])] = handle

    def _original(self, slot: Slot) -> Any:
        """A field's content, as it was before it was cut."""
        content = slot.holder[slot.field]
        handle = self._originals.get(_handle("result", content)) if self._originals else None
        return content if handle is None else self._store[handle]

    def _edit(self, index: int, slot: Slot, content: Any) -> int:
        """Returns the tokens saved."""
        before = self.tokens
        slot.holder[slot.field] = content
        self._entries[index] = self._counted(self._entries[index].message)
        self._drop_thinking(index)
        return before - self.tokens

    def _drop_thinking(self, start: int) -> None:
        """Anthropic rejects a thinking block if anything before it has changed."""
        for index in range(start, len(self._entries)):
            message = self._entries[index].message
            if (plain := without_thinking(message)) is not message:
                self._entries[index] = self._counted(plain)

    def _oldest_turns(self, target: int) -> slice | None:
        """From the model's first turn to the start of a later one, so roles still alternate."""
        starts = [start for start in turn_starts(self._messages) if start > 0]
        if len(starts) < 2:
            return None
        to_free = (
            self.tokens - target + int(self.budget * _SUMMARY_SHARE) - self._count(self._summary)
        )
        requests = current_request(self._messages)
        freed = list(
            accumulate(
                0 if index in requests or is_instruction(entry.message) else entry.tokens
                for index, entry in enumerate(self._entries)
            )
        )
        enough = (
            index for index in starts[1:] if freed[index - 1] - freed[starts[0] - 1] >= to_free
        )
        return slice(starts[0], next(enough, starts[-1]))

    def _replace_with_summary(self, span: slice, dropped: list[ChatMessage], summary: Any) -> None:
        """The opening message takes the summary, and then any part of the current request."""
        handle = self._store_cleared("turns", dropped)
        note = f'[Earlier turns were folded. Call {_TOOL_NAME} with "{handle}".]'
        text = "" if summary is None else str(summary)
        shortened = truncate_tokens(text, int(self.budget * _SUMMARY_SHARE), self._count)
        self._summary = f"{note}\n{shortened}" if shortened else note
        head = self._entries[: span.start]
        users = [n for n, entry in enumerate(head) if entry.message.get("role") == "user"]
        first = users[-1] if users else span.start
        if self._opening is None:
            self._opening = head[first].message if users else {"role": "user", "content": "…"}
        requests = current_request(self._messages)
        if requests and requests[0] >= span.start:
            self._folded_request = []
        self._folded_request += [
            without_results(self._entries[n].message)["content"]
            for n in requests
            if span.start <= n < span.stop
        ]
        self._folded_request = self._within_share(self._folded_request)
        opening = reduce(followed_by, [self._summary, *self._folded_request], self._opening)
        instructions = [entry for entry in self._entries[span] if is_instruction(entry.message)]
        kept = [*head[first + 1 :], *instructions]
        self._entries[first : span.stop] = [*kept, self._counted(opening)]
        self._drop_thinking(first)

    def _within_share(self, parts: list[Any]) -> list[Any]:
        """Keeps a request, and of what the user added while it was worked on, the newest."""
        limit = self.budget * _SUMMARY_SHARE
        while len(parts) > 2 and self._tokens_in(parts[1:]) > limit:
            parts = [parts[0], *parts[2:]]
        return parts


def _needs_afit() -> InvalidInput:
    return InvalidInput("summarize is async: use `await window.afit()`.", field="summarize")


def _handle(kind: str, content: Any) -> str:
    return f"{kind}-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]}"


def _note(content: Any) -> str:
    handle = _handle("result", content)
    return f'[Cleared to save space. Call {_TOOL_NAME} with "{handle}" to read it.]'
