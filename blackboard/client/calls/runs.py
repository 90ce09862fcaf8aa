"""A board's calls on runs."""

from blackboard.client.handles import Calls


class RunCalls(Calls):
    pass
