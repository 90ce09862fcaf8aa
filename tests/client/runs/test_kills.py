import pytest

from benchmarks.run_kills import harness

pytestmark = pytest.mark.timeout(900)


async def test_a_worker_killed_at_seeded_points_repeats_and_loses_nothing(server, board, tmp_path):
    totals = await harness(server, board.name, tmp_path, kills=12, seed=1)
    assert (totals.kills, totals.duplicates, totals.lost, totals.unreconciled) == (12, 0, 0, 0)


async def test_the_same_check_fails_when_the_intent_is_not_stored_first(server, board, tmp_path):
    totals = await harness(
        server, board.name, tmp_path, kills=200, seed=1, intent_first=False, until_duplicate=True
    )
    assert totals.duplicates > 0
