"""Why an `ask` ended, and how that is told."""

from typing import Literal, NamedTuple

EndReason = Literal[
    "promoted", "timeout", "budget", "max_spend", "no_agents", "unavailable", "all_asked"
]

_NOBODY_ASKED: dict[EndReason, str] = {
    "timeout": "the time was up",
    "budget": "the budget is 0",
    "max_spend": "every agent is expected to cost more than max_spend",
    "no_agents": "no agent answers this attribute. Declare one with Agent.answers, or start one "
    'with "blackboard model"',
    "unavailable": "the agents that answer this attribute are not running, or their breakers are "
    'open. See "blackboard agents"',
    "all_asked": "every agent that answers this attribute has done so, or is the asker",
}
_STOPPED: dict[EndReason, str] = {
    "timeout": "the time was up",
    "budget": "the budget allows no more",
    "max_spend": "max_spend allows no more",
    "no_agents": "nobody is left to ask",
    "unavailable": "the others are not running, or their breakers are open",
    "all_asked": "nobody is left to ask",
}


class AskEnding(NamedTuple):
    """The data of the event `ask.closed`."""

    reason: EndReason
    asked: int
    """How many agents were asked."""
    usd: float
    """What they have reported so far, or else were expected to cost."""

    def explain(self, why: str) -> str:
        """Adds to the `why` of a topic on which nothing is promoted."""
        if self.reason == "promoted":
            return why
        if not self.asked:
            return f"Nobody could be asked: {_NOBODY_ASKED[self.reason]}. {why}"
        agents = "1 agent was" if self.asked == 1 else f"{self.asked} agents were"
        return f"{why} {agents} asked, and {_STOPPED[self.reason]}."
