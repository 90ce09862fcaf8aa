"""The error for an adapter whose package is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from blackboard.model.errors import SetupError


class MissingExtra(SetupError, ImportError):
    """An adapter was imported without its extra."""


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Turns an `ImportError` in the block into `MissingExtra`, with the command to install it."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra(
            f'This needs the extra "{name}" of agent-blackboard ({error}). In a clone of '
            f'Blackboard, run: pip install ".[{name}]". Or by its git URL: '
            f'pip install "agent-blackboard[{name}] @ git+URL".'
        ) from error
