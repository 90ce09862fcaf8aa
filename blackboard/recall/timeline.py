"""Ranks entries by their times: those of the days that a query names, and newer before older."""

import math
import re
from datetime import UTC, date, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from blackboard.recall import dates, relative_dates
from blackboard.recall.bm25 import TermScores
from blackboard.recall.columns import Floats, Mask, Slots, grow, top_slots
from blackboard.recall.entry import IndexEntry, Query

_DAY = 86_400
_EPOCH = date(1970, 1, 1)
_SHORTLIST = 10_000
_RECENCY_SHORTLIST = 100
_TURN_BONUS, _BONUS = 0.33, 0.6
_LATE_SHARE = 0.4
"""Outside a conversation, an entry's time is seldom that of a late report."""
_UNMATCHED_SHARE = 0.3
_BY_DEFAULT, _WHEN_ASKED = (0.8, 30 * _DAY), (0.35, 3600)
"""The share of an older entry's score that a far newer one needs, and the gap at half effect."""
_MIN_COSINE_SHARE = 0.8
_LEAD = 1e-3

_ASKS_FOR_PRESENT = re.compile(
    r"\b(?:now|today|nowadays|current|currently|presently|latest|newest|most recent|these days"
    r"|still|at present|at the moment|any ?more|الآن|حاليا)\b|现在|現在|目前|最新|今は|지금|현재",
    re.IGNORECASE,
)
_ASKS_FOR_PAST = re.compile(
    r"\b(?:did|was|were|had|used to|before|first|oldest|earliest|earlier|previous(?:ly)?"
    r"|former(?:ly)?|original(?:ly)?)\b|以前|之前|曾经|最初",
    re.IGNORECASE,
)


class Timeline:
    def __init__(self) -> None:
        self._times = np.zeros(0, np.float64)
        """When it was observed, or else stored. NaN for a finding, which is always current."""
        self._is_dated = np.zeros(0, np.bool_)
        self._offsets = np.zeros(0, np.float32)
        """Seconds east of UTC where it was observed, or NaN."""

    def reserve(self, slot: int) -> None:
        self._times, self._offsets = grow(self._times, slot), grow(self._offsets, slot)
        self._is_dated = grow(self._is_dated, slot)

    def add(self, slot: int, entry: IndexEntry) -> None:
        self._is_dated[slot] = entry.observed_at is not None
        stored = entry.time or math.nan
        self._times[slot] = stored if entry.observed_at is None else entry.observed_at
        self._offsets[slot] = entry.utc_offset or math.nan

    def match(self, query: Query, visible: Mask) -> tuple[str, Floats | None]:
        """Returns the query's words to search for, and how well each slot fits its dates.

        A relative date is not searched for as a word: last year's "yesterday" is another day.
        """
        periods, relative = dates.periods(query.text), relative_dates.find(query.text)
        if not periods and not relative:
            return query.text, None
        close, text = np.zeros(len(visible), np.float32), query.text
        slots = np.flatnonzero(visible & ~np.isnan(self._times[: len(visible)]))
        offsets = self._local_offsets(slots, query)
        days = np.floor((self._times[slots] + offsets) / _DAY).astype(np.int64)
        if periods:
            distinct, inverse = _distinct(days)
            fit = dates.closeness(dates.spans(periods, distinct), distinct)[inverse]
            close[slots] = fit * self._is_dated[slots]
        if relative and len(slots):
            # Today is not the same day everywhere.
            now = query.now + np.nan_to_num(self._offsets[slots], nan=_offset_at(query.now, query))
            todays = np.floor(now / _DAY).astype(np.int64)
            for found in reversed(relative):
                fit = dates.closeness([_span(found, todays)], days)
                close[slots] = np.maximum(close[slots], fit)
                if (fit == 1).any():
                    text = text[: found.start()] + " " + text[found.end() :]
        return text, close if close.any() else None

    def _local_offsets(self, slots: Slots, query: Query) -> NDArray[np.float64]:
        """An entry's own offset, or else that of the caller's zone on the entry's day."""
        days, inverse = _distinct(np.floor(self._times[slots] / _DAY).astype(np.int64))
        moments = (days + 0.5) * _DAY if len(days) <= _SHORTLIST else np.full(1, query.now)
        callers = np.resize([_offset_at(moment, query) for moment in moments], len(days))[inverse]
        return np.where(np.isnan(self._offsets[slots]), callers, self._offsets[slots])

    def boost(self, scores: Floats, close: Floats, turns: Mask) -> None:
        """Adds to the scores of the entries that fit the dates, even if they match no word."""
        slots = top_slots(scores, _SHORTLIST)
        bonus = np.where(turns, _TURN_BONUS, np.where(close < 1, _LATE_SHARE, 1) * _BONUS) * close
        is_wanted = self._is_dated[: len(scores)] if len(slots) else True
        unmatched = (scores == 0) & (close == 1) & is_wanted
        scores[slots] += bonus[slots]
        scores[unmatched] = _UNMATCHED_SHARE * bonus[unmatched]

    def prefer_newer(
        self, scores: Floats, query: str, found: TermScores, cosines: Floats | None, turns: Mask
    ) -> None:
        """Lifts an entry just above an older one that it may replace.

        It must answer the query as fully as the older one does, so a recent remark about the same
        person never displaces an old fact that still holds.
        """
        is_asked = _ASKS_FOR_PRESENT.search(query) is not None
        if not is_asked and (_ASKS_FOR_PAST.search(query) or dates.periods(query)):
            return
        has_age = ~np.isnan(self._times[: len(scores)]) & (is_asked | ~turns)
        slots = top_slots(scores * has_age, _RECENCY_SHORTLIST)
        # In each matrix, a row is the newer entry and a column the older.
        has = found.scores[:, slots] > 0
        covers = ~(~has.T @ has) & has.any(axis=0)
        if is_asked and cosines is not None:
            near = cosines[slots]
            covers |= (near[:, None] >= _MIN_COSINE_SHARE * near) & (near > 0)
        gaps = np.maximum(self._times[slots, None] - self._times[slots], 0)
        floor, half_life = _WHEN_ASKED if is_asked else _BY_DEFAULT
        reach = scores[slots, None] / (floor + (1 - floor) / (1 + gaps / half_life))
        above = scores[slots] * (1 + _LEAD * np.log1p(1000 * gaps))
        wins = covers & (gaps > 0) & (reach >= scores[slots])
        scores[slots] = np.maximum(scores[slots], (above * wins).max(axis=1, initial=0))


def _distinct(days: dates.Days) -> tuple[dates.Days, Slots]:
    """`np.unique` with its inverse. Days lie close together, so counting beats sorting."""
    first = days.min() if len(days) else 0
    is_present = np.bincount(days - first) > 0
    return np.flatnonzero(is_present) + first, (np.cumsum(is_present) - 1)[days - first]


def _offset_at(moment: float, query: Query) -> float:
    local = datetime.fromtimestamp(max(moment, 0), UTC).astimezone(query.zone)
    return (local.utcoffset() or timedelta()).total_seconds()


def _span(found: re.Match[str], todays: dates.Days) -> dates.Span:
    distinct, inverse = _distinct(todays)
    periods = [relative_dates.period(found, _EPOCH + timedelta(int(day))) for day in distinct]
    numbers = np.array([[(day - _EPOCH).days for day in period] for period in periods])[inverse]
    return numbers[:, 0], numbers[:, 1]
