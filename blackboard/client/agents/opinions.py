"""The decorators with which an agent offers its opinion to the controller."""

from blackboard.client.agents.declaring import Declaring


class Opinions(Declaring):
    pass
