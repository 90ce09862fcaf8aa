"""Reads a retry delay, which often comes straight from an HTTP `Retry-After` header."""

import math
import time
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

RetryAfter = float | timedelta | datetime | str
"""A duration, a time, or a `Retry-After` header: seconds, or an HTTP date."""


def retry_seconds(retry_after: Any) -> float | None:
    """Returns the seconds from now, which are 0 for a past time, or None if it cannot be read."""
    try:
        seconds = _to_seconds(retry_after)
    except (TypeError, ValueError, OverflowError):
        return None
    return None if math.isnan(seconds) else max(0.0, seconds)


def _to_seconds(given: Any) -> float:
    if isinstance(given, timedelta):
        return given.total_seconds()
    if isinstance(given, datetime):
        return given.timestamp() - time.time()
    try:
        return float(given)
    except ValueError:
        moment = parsedate_to_datetime(given.decode() if isinstance(given, bytes) else given)
        # HTTP dates are in GMT, and the asctime form does not say so.
        return _to_seconds(moment.replace(tzinfo=moment.tzinfo or UTC))
