"""What each release stored opens whole. `sample_board.py` wrote the files, under that release."""

import json
import tarfile
from pathlib import Path

import pytest

from blackboard import Agent, connect
from tests.daemons import Daemon
from tests.released.sample_board import BOARD, CONFIG, cashier, read_all

RELEASES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=["data folder", "export"])
async def opened(request, release, tmp_path):
    """The keywords that reach a server which holds the released board."""
    if request.param == "data folder":
        with tarfile.open(release / "data.tar.gz") as archive:
            archive.extractall(tmp_path / "data", filter="data")
    daemon = Daemon(tmp_path / "data", config=CONFIG).start()
    try:
        server = {"url": daemon.url, "token": daemon.token}
        if request.param == "export":
            async with connect(BOARD, **server) as board:
                await board.restore(release / "export.sqlite")
                await board.release_held_work()
        else:
            async with connect(BOARD, **server) as board:
                assert "auditor" in [token.name async for token in board.tokens()]
        yield server
    finally:
        daemon.stop()
    assert "Traceback" not in daemon.log.read_text()


def limited_to(actual, expected):
    """`actual` without the fields that were added since, and without explanations in prose."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {
            key: expected[key] if key == "why" else limited_to(actual[key], expected[key])
            for key in actual.keys() & expected.keys()
        }
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(limited_to, actual, expected))
    return actual


async def test_a_released_board_reads_the_same_and_its_run_resumes(opened, release):
    expected = json.loads((release / "expected.json").read_text())
    reads = await read_all(opened)
    for name, released in expected["reads"].items():
        assert released, name
        assert limited_to(reads[name], released) == released, name

    async with connect(BOARD, **opened) as board:
        topics = {(each.subject, each.attribute) async for each in board.findings()}
        context = await board.context(50_000)
        assert sum(id.startswith("finding-") for id in context.citations) == len(topics) > 0

    effects = []
    async with connect(BOARD, **opened) as board, cashier(opened, effects).running():
        await board.decide("order/2", "refund?", approved=True)
        await board.settle()
        assert (await board.run_summary("order/2")).outcome == "refunded"
        keys = {action.name: action.key async for action in board.actions("order/2")}
    assert effects == [("pay", keys["pay"])]
    assert ["reserve", keys["reserve"]] in expected["effects"]

    async with connect(BOARD, name="intern", **opened) as intern:
        await intern.observe("order/3", "cause", "dns", confidence=0.99)
        leader = (await intern.topic("order/3", "cause")).findings[0]
    assert (leader.value, leader.voices) == ("dns", 2)


async def test_a_later_event_does_not_act_on_what_a_released_run_had_approved(opened):
    cashier, sent = Agent("cashier", board=BOARD, **opened), []

    @cashier.on("finding.promoted", attribute="parcel", run=lambda event: event.subject)
    @cashier.on("observation.added", attribute="complaint", run=lambda event: event.subject)
    async def refund(task):
        await task.run.approval("refund?", {"amount": 40})
        await task.run.action(f"reserve/{task.event.seq}", sent.append, was="reserve")

    async with connect(BOARD, **opened) as board, cashier.running():
        await board.decide("order/2", "refund?", approved=True)
        await board.settle()
        assert sent == []
        await board.observe("order/2", "complaint", "lost again")
        await board.settle()
        assert sent == []
        await board.decide("order/2", "refund?", approved=True)
        await board.settle()
        keys = [action.key async for action in board.actions("order/2")]
    assert sent == keys[1:] != keys[:1]
    assert len(sent) == 1
