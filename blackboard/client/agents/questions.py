"""The decorators with which an agent answers questions and judges wordings."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

from blackboard.client.agents.task import RunId, Task
from blackboard.client.agents.triggers import F, TriggerDecorators
from blackboard.client.sync_bridge import call_user, require_function
from blackboard.model.errors import InvalidInput
from blackboard.model.fields import Name
from blackboard.model.operations.base import Input
from blackboard.model.operations.questions import Judge, ReadComparisons
from blackboard.model.spending import Dollars


@dataclass(frozen=True)
class JudgedTopic:
    """What a judge's third parameter gets: the topic whose values it compares."""

    subject: str
    attribute: str
    question: str | None
    task: Task
    """The task that the judge runs in, for `Task.spend`."""


class _Options(Input):
    cost: Dollars | None = None
    version: Name | None = None


class QuestionDecorators(TriggerDecorators):
    def __init__(self) -> None:
        super().__init__()
        self._costs: dict[str, float] = {}

    def answers(
        self, attribute: str, *, cost: float | None = None, priority: int = 0, run: RunId = None
    ) -> Callable[[F], F]:
        """Declares a handler that runs when this agent is asked about a topic.

        `task.event` has `subject`, `attribute`, `question` and the asker's `details`, but never the
        others' answers. The handler answers with `task.board.observe` or `task.board.abstain`. If
        it does neither, the next agent is asked.

        Args:
            attribute: The pattern of attributes that it can answer.
            cost: What an answer is expected to cost in dollars, until `Task.spend` has shown it.
            priority: Tasks with a higher priority start first.
            run: The id of `task.run`, or a function from the event to that id.

        Returns:
            A decorator for a sync or async function that takes a `Task`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
        """
        asked = {"type": "topic.asked", "attribute": attribute}
        declare = self._declare(run, conditions=[asked], priority=priority)
        expected = _Options.of(cost=cost).cost

        def decorate(function: F) -> F:
            declare(function)
            if expected is not None:
                self._costs[self._handlers[-1].trigger.handler] = expected
            return function

        return decorate

    def matches(self, attribute: str, *, version: str | int | None = None) -> Callable[[F], F]:
        """Declares a judge of whether two wordings mean the same. A match merges them.

        The judge is called when a topic that has values gains another. A verdict is cached for
        this judge, version and question, so it must not depend on the subject alone. The policy's
        `judges` says whose verdicts count.

        Args:
            attribute: The pattern of attributes that it judges.
            version: Change it when the judge changes, so that its cached verdicts are not used.

        Returns:
            A decorator for a sync or async function `(a, b) -> bool`. With a third parameter, it
            also gets a `JudgedTopic`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
        """
        compared = {"type": "topic.compared", "attribute": attribute}
        checked = _Options.of(version=str(version) if type(version) is int else version).version

        def decorate(function: F) -> F:
            require_function("judge", function)

            @wraps(function, assigned=("__name__",), updated=())
            async def compare(task: Task) -> None:
                await _compare(task, function, checked)

            self._declare(None, conditions=[compared], serial="topic")(compare)
            return function

        return decorate


def _takes_topic(judge: Callable[..., object]) -> bool:
    """A third parameter with a default other than None is the judge's own setting."""
    try:
        third = list(inspect.signature(judge).parameters.values())[2]
    except (IndexError, ValueError):
        return False
    is_positional = third.kind in (third.POSITIONAL_ONLY, third.POSITIONAL_OR_KEYWORD)
    return is_positional and (third.default is third.empty or third.default is None)


async def _compare(task: Task, judge: Callable[..., object], version: str | None) -> None:
    event, call = task.event, task.board._call
    if event.erased:
        return
    about = JudgedTopic(str(event.subject), str(event.attribute), event.more("question"), task)
    context = [about] if _takes_topic(judge) else []
    topic = {
        "subject": about.subject,
        "attribute": about.attribute,
        "question": about.question,
        "version": version,
    }
    for other in await call(ReadComparisons.of(**topic, value=event.value)):
        if other.same is False:
            continue
        same = other.same or await call_user(judge, other.value, event.value, *context)
        if not isinstance(same, bool) and same not in (0, 1):
            # A model's "no" is a truthy string, and would merge two values permanently.
            raise InvalidInput(f"A judge must return True or False, not a {type(same).__name__}.")
        await call(Judge.of(**topic, first=other.value, second=event.value, same=bool(same)))
        if same:
            return
