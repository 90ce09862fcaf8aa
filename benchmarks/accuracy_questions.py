"""Replays a set through `ask`: each source is an agent that gives its recorded answer if asked."""

from collections import defaultdict
from contextlib import AsyncExitStack

from blackboard import Agent

BUDGET = 5


async def replay(daemon, board_name, rows, subjects):
    """Each subject's best value, and the calls made. A call that gets no answer counts too."""
    answers, calls, best = defaultdict(dict), [], {}
    for row in rows:
        answers[row["source"]][row["subject"]] = row

    def agent_for(source):
        agent = Agent(source, board=board_name, url=daemon.url, token=daemon.token)

        @agent.answers("value")
        async def answer(task):
            calls.append(source)
            if row := answers[source].get(task.event.subject):
                stated = float(row["confidence"]) if row.get("confidence") else None
                await task.board.observe(row["subject"], "value", row["value"], confidence=stated)

        return agent

    async with AsyncExitStack() as stack:
        board = await stack.enter_async_context(daemon.connect(board_name))
        for source in answers:
            await stack.enter_async_context(agent_for(source).running())
        for subject in subjects:
            topic = await board.ask(subject, "value", budget=BUDGET)
            if topic.findings:
                best[subject] = [topic.findings[0].value]
    return best, len(calls)
