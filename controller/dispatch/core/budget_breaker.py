"""The budget breaker: limits how many tasks one root cause may spawn."""

from dataclasses import dataclass


@dataclass(slots=True)
class TaskBudgets:
    max_tasks: int
    spawned: dict[str, int]

    def try_spend(self, budget_key: str) -> bool:
        """Counts one more task, or returns False if the budget is used up."""
        count = self.spawned.get(budget_key, 0)
        if count >= self.max_tasks:
            return False
        self.spawned[budget_key] = count + 1
        return True
