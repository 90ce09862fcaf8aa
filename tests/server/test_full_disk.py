"""A full disk under the embedded Redis gives a clear error, loses nothing, and has a way out."""

import itertools
import secrets
import signal
from contextlib import suppress

import pytest

from blackboard import LimitExceeded, Unavailable
from blackboard.model.limits import KIB, MIB
from namespaces.embedded.disk import RESERVE_FILE
from tests.daemons import Daemon
from tests.disks import file_size_limit, small_disk
from tests.metrics import readiness, scrape
from tests.waits import eventually, listed


async def can_write(board):
    with suppress(LimitExceeded):
        return await board.observe("s", "later", 1)


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with small_disk(tmp_path_factory.mktemp("small") / "data", 16) as mounted:
        yield mounted


@pytest.fixture(scope="module")
def daemon(disk):
    daemon = Daemon(disk.folder).start()
    yield daemon
    assert daemon.stop() == 0
    assert not (disk.folder / RESERVE_FILE).exists()
    assert "Traceback" not in daemon.log.read_text()


async def test_writes_stop_while_there_is_room_to_delete_a_board(disk, daemon):
    redis_pid = daemon.redis_pid
    async with daemon.connect("large") as large, daemon.connect("small") as small:
        await small.observe("s", "a", "kept")
        with pytest.raises(LimitExceeded, match=f"disk of the data folder {disk.folder}") as error:
            for number in itertools.count():
                await large.observe("s", f"a{number}", 1, note=secrets.token_hex(50 * KIB))
        assert error.value.details["limit"] == "disk"
        assert number > 20
        assert (await large.summary()).seq >= number

        await large.delete()
        await eventually(lambda: disk.free > 13 * MIB)
        await eventually(lambda: can_write(small))
        assert [each.value for each in await listed(small.observations())] == ["kept", 1]
    assert daemon.redis_pid == redis_pid


async def test_reads_and_deletions_go_on_when_another_program_fills_the_disk(disk, daemon):
    async with daemon.connect("kept") as kept, daemon.connect("unwanted") as unwanted:
        await eventually(lambda: can_write(unwanted))
        await kept.observe("s", "a", "before")
        reserve = disk.folder / RESERVE_FILE
        await eventually(lambda: reserve.exists() and reserve.stat().st_size == MIB)
        # A daemon that gave up its reserve during the filling would lose that room too.
        daemon.process.send_signal(signal.SIGSTOP)
        with disk.filled():
            daemon.process.send_signal(signal.SIGCONT)
            await eventually(lambda: readiness(daemon)[0] == 503)
            assert "is full" in readiness(daemon)[1]
            with pytest.raises(LimitExceeded, match="is full"):
                await kept.observe("s", "a", "refused")
            assert [each.value for each in await listed(kept.observations())] == ["before"]
            await unwanted.delete()
            metrics = scrape(daemon)
            assert metrics["disk_free_bytes"] < metrics["disk_needed_bytes"]
            assert metrics["ready"] == 0
        await eventually(lambda: can_write(kept))
        assert readiness(daemon) == (200, "ok\n")


async def test_a_failed_write_to_the_disk_is_named_and_loses_nothing(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("ops") as board:
        with (
            file_size_limit(MIB, daemon.process.pid, daemon.redis_pid),
            pytest.raises((LimitExceeded, Unavailable), match=r"disk .* Redis could not write"),
        ):
            for number in itertools.count():
                await board.observe("s", f"a{number}", 1, note="x" * 100 * KIB)
        await eventually(lambda: can_write(board))
        stored = [each.attribute for each in await listed(board.observations())]
    assert number > 0
    assert stored == [*(f"a{n}" for n in range(number)), "later"]
