"""Suggests which values mean the same. It only suggests: "is down" resembles "is not down"."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations
from typing import Any

from blackboard.model.topics.votes import CurrentVotes
from blackboard.model.values import fold_text

_MAX_VALUES = 24
MAX_SIMILAR_CHARS = 200
_STEM_CHARS = 5
_WORD = re.compile(r"[^\W_]+")
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_SENTENCE_WORDS = 4
_STOP_WORDS = frozenset(
    {"a", "an", "and", "are", "at", "be", "by", "due", "for", "from", "has", "have", "in", "is"}
    | {"it", "its", "of", "on", "or", "out", "that", "the", "to", "was", "were", "with"}
)


def similar_pairs(values: Sequence[Any]) -> list[list[Any]]:
    """Pairs, among the first texts of `values`, that share most of their words or letters."""
    texts = [(value, *_forms(value)) for value in values[:_MAX_VALUES] if isinstance(value, str)]
    return [
        [first, second]
        for (first, letters, stems), (second, other_letters, other_stems) in combinations(texts, 2)
        if _share_words(stems, other_stems) or _share_letters(letters, other_letters)
    ]


def are_rewordings(votes: CurrentVotes, findings: int) -> bool:
    """Whether nearly all answers differ, and yet most of them resemble another.

    Sources that disagree over a few labels repeat one another's words exactly, so two short
    answers are not enough: they may be "spam" and "not spam".
    """
    if 4 * findings <= 3 * len(votes):
        return False
    if all(vote.number is not None or not vote.text or vote.text.isalnum() for vote in votes):
        return False
    texts = {
        vote.text or f"{vote.number:.15g}"
        for vote in votes
        if not vote.refutes and (vote.text or vote.number is not None)
    }
    if len(texts) < 3 and all(len(text.split()) < _SENTENCE_WORDS for text in texts):
        return False
    alike: set[str] = set()
    for (first, ours), (second, theirs) in combinations([(t, _terms(t)) for t in texts], 2):
        if (shared := len(ours & theirs)) and 2 * shared >= min(len(ours), len(theirs)):
            alike.update((first, second))
    return 2 * len(alike) > len(votes)


@lru_cache(maxsize=1024)
def _terms(text: str) -> frozenset[str]:
    return frozenset(term.replace(",", "") for term in _TERM.findall(text.lower())) - _STOP_WORDS


def _forms(text: str) -> tuple[str, frozenset[str]]:
    words = _WORD.findall(fold_text(text[:MAX_SIMILAR_CHARS]))
    stems = (word if word.isdigit() else word.removesuffix("s")[:_STEM_CHARS] for word in words)
    return "".join(words), frozenset(
        stem for word, stem in zip(words, stems, strict=True) if word not in _STOP_WORDS
    )


def _share_words(first: frozenset[str], second: frozenset[str]) -> bool:
    shared = {stem for stem in first & second if not stem.isdigit()}
    fewer = min(len(first), len(second))
    return bool(shared) and 2 * len(first & second) >= fewer


def _share_letters(first: str, second: str) -> bool:
    if min(len(first), len(second)) < 4 or first.isdigit() or second.isdigit():
        return False
    matcher = SequenceMatcher(None, first, second)
    return matcher.quick_ratio() >= 0.8 and matcher.ratio() >= 0.8
