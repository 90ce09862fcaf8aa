from blackboard.model.dispatch_records import TaskOutcome
from controller.dispatch.core.failure_breaker import AgentHealth, apply_outcome


def is_open_after(*outcomes):
    health = AgentHealth()
    for task, ending, *probe in outcomes:
        health = apply_outcome(
            health, TaskOutcome(task, "a", [], ending, bool(probe), ""), 0, 3, 30
        )
    return health.breaker is not None


def test_only_different_tasks_failing_in_a_row_open_the_breaker():
    three = [(task, "failed") for task in (1, 2, 3)]
    assert is_open_after(*three)
    assert not is_open_after(*[(1, "failed"), (2, "failed")] * 5)
    assert not is_open_after(*three[:2], (4, "done"), three[2])
    assert not is_open_after(*[(task, "lost") for task in range(9)])
    assert is_open_after(*three, (4, "done")), "a late success is not the probe's"
    assert is_open_after(*three, (4, "failed", "probe"))
    assert not is_open_after(*three, (4, "done", "probe"))
