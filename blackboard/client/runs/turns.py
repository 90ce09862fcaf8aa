"""Numbers the sleeps and waits that repeat a name, so that a replay numbers them alike."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from blackboard.client.agents.async_branches import current_task
from blackboard.model.values import digest

_Call = tuple[str, ...]
_Series = tuple[str, str, _Call | None]


class Turns:
    """Concurrent branches reach a name in any order, so each branch counts for itself.

    A branch is an async task other than the main one. It is known by its first step, action or
    approval, and until then counts with the branch that started it. A step's function is a
    branch too, since a replay skips it.
    """

    def __init__(self, main_task: int) -> None:
        self._main_task = main_task
        self._branch: ContextVar[tuple[int, _Call]] = ContextVar("branch", default=(main_task, ()))
        self._counts: Counter[_Series] = Counter()
        self._unfinished: defaultdict[_Series, list[int]] = defaultdict(list)

    def name_branch(self, kind: str, name: str) -> None:
        """Names the caller's branch after this call, unless it has a name."""
        task = id(current_task())
        if task not in (self._main_task, self._branch.get()[0]):
            self._branch.set((task, (kind, name)))

    @contextmanager
    def in_step(self, name: str) -> Iterator[None]:
        self.name_branch("step", name)
        token = self._branch.set((id(current_task()), ("in step", name)))
        try:
            yield
        finally:
            self._branch.reset(token)

    @contextmanager
    def take(self, kind: str, name: str) -> Iterator[dict[str, Any]]:
        """Yields the request's fields. A turn that ends in an exception is taken again next."""
        branch = self._branch.get()[1]
        with self._next((kind, name, None)) as turn, self._next((kind, name, branch)) as own:
            label = digest(ascii(branch).encode(), 12) if branch else None
            yield {"turn": turn, "branch": label, "branch_turn": own}

    @contextmanager
    def _next(self, series: _Series) -> Iterator[int]:
        if self._unfinished.get(series):
            turn = heapq.heappop(self._unfinished[series])
        else:
            turn = self._counts[series] = self._counts[series] + 1
        try:
            yield turn
        except BaseException:
            heapq.heappush(self._unfinished[series], turn)
            raise
