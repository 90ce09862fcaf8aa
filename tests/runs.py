"""What tests of runs have in common."""

from tests.waits import eventually, listed


class Destination:
    """Keeps every message that it gets, however often it has seen the key."""

    def __init__(self, *faults):
        self.keys = []
        self.faults = list(faults)
        self.calls = 0

    async def send(self, key):
        self.calls += 1
        if self.faults:
            raise self.faults.pop(0)
        self.keys.append(key)
        return f"receipt-{len(self.keys)}"

    async def find(self, key):
        return "found" if key in self.keys else None


async def until_free(board, run="job"):
    async def is_free():
        return any(not found.held for found in await listed(board.runs(id=run)))

    await eventually(is_free)


async def pending_approval(board):
    (approval,) = await eventually(lambda: listed(board.approvals()))
    return approval


async def only_action(board, run="job"):
    (action,) = await listed(board.actions(run))
    return action
