"""A board's calls on tasks, agents, breakers and claims."""

from blackboard.client.handles import Calls


class DispatchCalls(Calls):
    pass
