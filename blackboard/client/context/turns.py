"""Finds the turns, the current request and what is unseen in a list of messages."""

from collections.abc import Sequence

from blackboard.client.context.messages import (
    ChatMessage,
    is_from_model,
    is_instruction,
    is_request,
    pairing_ids,
)


def turn_starts(messages: Sequence[ChatMessage]) -> list[int]:
    """Where the model starts a turn, and no earlier call is answered later."""
    next_use, later = [0] * len(messages), dict[str, int]()
    for index in reversed(range(len(messages))):
        ids = pairing_ids(messages[index])
        next_use[index] = max((later.get(id, 0) for id in ids), default=0)
        later |= dict.fromkeys(ids, index)
    starts, open_until, is_in_turn = [], -1, False
    for index, message in enumerate(messages):
        if is_from_model(message) and not is_in_turn and open_until < index:
            starts.append(index)
        is_in_turn = is_from_model(message) or (is_in_turn and is_instruction(message))
        if is_in_turn:
            open_until = max(open_until, next_use[index])
    return starts


def current_request(messages: Sequence[ChatMessage]) -> list[int]:
    """The positions of what the user has said since the model last answered without a call."""
    found: list[int] = []
    is_answered = False
    for index, message in enumerate(messages):
        if is_from_model(message):
            is_answered = not pairing_ids(message)
        elif is_request(message):
            found = [index] if is_answered else [*found, index]
            is_answered = False
    return found


def first_unseen(messages: Sequence[ChatMessage]) -> int:
    """The position after the model's last message."""
    return max((n for n, message in enumerate(messages, 1) if is_from_model(message)), default=0)


def first_unanswered(messages: Sequence[ChatMessage]) -> int:
    """The position of the model's last turn if nothing follows it yet, and otherwise its end."""
    end = first_unseen(messages)
    return end if end < len(messages) else max(turn_starts(messages), default=0)
