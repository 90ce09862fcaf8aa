import pytest

from blackboard import Agent


@pytest.fixture
def agent(agent_options):
    return lambda name="worker", **options: Agent(
        name, **{"backoff": 0.01, **agent_options, **options}
    )
