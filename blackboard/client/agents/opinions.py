"""The decorators with which an agent offers its opinion to the controller."""

from collections.abc import Callable
from functools import wraps

from blackboard.client.agents.declaring import Declaring, F
from blackboard.client.agents.task import RunId, Task
from blackboard.client.blocking import call_user
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.questions import Judge, ReadComparisons


class Opinions(Declaring):
    def answers(self, attribute: str, *, priority: int = 0, run: RunId = None) -> Callable[[F], F]:
        """Runs the function, with a `Task`, when the controller wants this agent's opinion.

        `task.event` has `subject`, `attribute` and the asker's `details`, and never the others'
        answers. Answer by observing; return without, and the next agent is asked.
        """
        asked = {"type": "topic.asked", "attribute": attribute}
        return self._declare(run, conditions=[asked], priority=priority)

    def matches(self, attribute: str) -> Callable[[F], F]:
        """Makes `(a, b) -> bool` the judge of whether two wordings mean the same.

        It is called when a topic gains a value beside others, and a match merges the two. Its
        verdicts are kept for the attribute, so a pair that comes again costs no call.
        """
        compared = {"type": "topic.compared", "attribute": attribute}

        def decorate(function: F) -> F:
            @wraps(function, assigned=("__name__",), updated=())
            async def compare(task: Task) -> None:
                await _compare(task, function)

            self._declare(None, conditions=[compared], serial="topic")(compare)
            return function

        return decorate


async def _compare(task: Task, judge: Callable[..., object]) -> None:
    event, call = task.event, task.board._call
    if event.erased:
        return
    topic = {"subject": event.subject, "attribute": event.attribute}
    for other in await call(ReadComparisons.of(**topic, value=event.value)):
        if other.same is False:
            continue
        same = other.same or await call_user(judge, other.value, event.value)
        if not isinstance(same, bool) and same not in (0, 1):
            # A model's "no" is a true string, and would merge two values for good.
            raise InvalidInput(f"A judge must return True or False, not a {type(same).__name__}.")
        await call(Judge.of(**topic, first=other.value, second=event.value, same=bool(same)))
        if same:
            return
