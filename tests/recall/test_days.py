from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from blackboard import InvalidInput


async def test_a_day_is_the_memorys_own_or_else_the_callers(board):
    await board.remember_many(
        {"text": "Stand-up meeting", "key": f"{place} {day}", "namespace": place, "observed_at": at}
        for day in range(8, 13)
        for tokyo in [datetime(2026, 3, day, 7, tzinfo=ZoneInfo("Asia/Tokyo"))]
        for place, at in [("tokyo", tokyo), ("utc", tokyo.astimezone(ZoneInfo("UTC")))]
    )

    async def first(namespace, tz):
        return (await board.recall("meeting on 10 March 2026", namespace=namespace, tz=tz))[0].key

    assert await first("tokyo", "UTC") == "tokyo 10"
    assert await first("utc", "Asia/Tokyo") == await first("utc", "+09:00") == "utc 10"
    assert await first("utc", "UTC") == "utc 11"
    with pytest.raises(InvalidInput, match="time zone"):
        await first("utc", "Tokio")
