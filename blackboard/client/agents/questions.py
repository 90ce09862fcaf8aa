"""The decorators with which an agent answers questions and judges wordings."""

from collections.abc import Callable
from functools import wraps

from blackboard.client.agents.task import RunId, Task
from blackboard.client.agents.triggers import F, TriggerDecorators
from blackboard.client.sync_bridge import call_user, require_function
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.questions import Judge, ReadComparisons


class QuestionDecorators(TriggerDecorators):
    def answers(self, attribute: str, *, priority: int = 0, run: RunId = None) -> Callable[[F], F]:
        """Declares a handler that runs when this agent is asked about a topic.

        `task.event` has `subject`, `attribute` and the asker's `details`, but never the others'
        answers. The handler answers by observing. If it does not, the next agent is asked.

        Args:
            attribute: The pattern of attributes that it can answer.
            priority: Tasks with a higher priority start first.
            run: The id of `task.run`, or a function from the event to that id.

        Returns:
            A decorator for a sync or async function that takes a `Task`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
        """
        asked = {"type": "topic.asked", "attribute": attribute}
        return self._declare(run, conditions=[asked], priority=priority)

    def matches(self, attribute: str) -> Callable[[F], F]:
        """Declares a judge of whether two wordings mean the same. A match merges them.

        The judge is called when a topic that has values gains another. Verdicts are cached for the
        attribute, so a pair that comes again costs no call.

        Args:
            attribute: The pattern of attributes that it judges.

        Returns:
            A decorator for a sync or async function `(a, b) -> bool`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
        """
        compared = {"type": "topic.compared", "attribute": attribute}

        def decorate(function: F) -> F:
            require_function("judge", function)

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
            # A model's "no" is a truthy string, and would merge two values permanently.
            raise InvalidInput(f"A judge must return True or False, not a {type(same).__name__}.")
        await call(Judge.of(**topic, first=other.value, second=event.value, same=bool(same)))
        if same:
            return
