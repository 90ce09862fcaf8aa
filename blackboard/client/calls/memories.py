"""A board's calls on long-term memory."""

from blackboard.client.handles import Calls


class MemoryCalls(Calls):
    pass
