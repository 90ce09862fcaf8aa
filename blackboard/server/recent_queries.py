"""The query that last returned each hit to each caller, which `feedback` uses by default."""

from collections import OrderedDict

from blackboard.model.memories import Hit

_MAX_HITS = 20_000


class RecentQueries:
    def __init__(self) -> None:
        self._queries: OrderedDict[tuple[str, str, str], str] = OrderedDict()

    def add(self, board: str, caller: str, hits: list[Hit], query: str) -> None:
        for hit in hits:
            self._queries[key := (board, caller, hit.id)] = query
            self._queries.move_to_end(key)
        while len(self._queries) > _MAX_HITS:
            self._queries.popitem(last=False)

    def get(self, board: str, caller: str, hit_id: str) -> str | None:
        return self._queries.get((board, caller, hit_id))
