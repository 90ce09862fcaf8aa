"""A board's calls on findings, policies and rulings."""

from blackboard.client.handles import Calls


class FindingCalls(Calls):
    pass
