"""Time zones, by name or by offset."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator

from blackboard.model.fields import Name, field_error


def zone_of(name: str | None) -> tzinfo:
    if name and name[0] in "+-":
        return datetime.strptime(name, "%z").tzinfo or UTC
    return ZoneInfo(name) if name else UTC


def local_offset() -> str | None:
    """This machine's offset from UTC, or None if it has none."""
    now = datetime.now().astimezone()
    return f"{now:%z}" if now.utcoffset() else None


def _check(name: str) -> str:
    try:
        zone_of(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise field_error('is not a time zone such as "Asia/Tokyo" or "+09:00"') from None
    return name


TimeZone = Annotated[Name, AfterValidator(_check)]
