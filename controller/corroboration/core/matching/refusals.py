"""Recognizes text that declines to answer."""

import re

from controller.corroboration.core.matching.tokens import plain

_OPENING_CHARS = 400
_CONTRACTIONS = {"can't": "cannot", "can not": "cannot", "won't": "will not", "n't": " not"} | {
    "i'm": "i am", "it's": "it is", "that's": "that is", "there's": "there is", "dont": "do not",
}  # fmt: skip
_CONTRACTION = re.compile("|".join(_CONTRACTIONS))
_PLACEHOLDER = re.compile(
    r"\W{0,3}(?:(?:the answer is|answer:|it is) )?"
    r"(?:unknown|unclear|unsure|not sure|not known|no idea|no answer|no comment|n/a|null|idk|"
    r"do not know|cannot (?:say|tell|answer)|unanswerable|(?:i am )?sorry)\W{0,3}|[\s.?…]*"
)
_APOLOGY = re.compile(
    r"(?:(?:(?:i am )?(?:so |really |very )?sorry(?: about that)?|i apologi[sz]e|(?:my )?apologies|"
    r"unfortunately|i am afraid|honestly|hmm+|well|but|"
    r"as an? (?:ai|(?:large )?language model)[^,.]{0,40}|"
    r"(?:based on|from|given|without) [^,.]{1,60},)[,.!]? ){0,4}"
)
_FACTS = r"(?:\w+[ -]){0,4}(?:information|data|context|details|access|knowledge|answer|ability)\b"
# "I cannot reproduce it" and "I did not find any bugs" are answers.
_REFUSAL = re.compile(
    r"(?:i (?:really |simply |just )?"
    r"(?:cannot|could not|will not|(?:am|was) (?:unable|not able|not allowed|not going) to) |"
    r"(?:unable to|cannot) )"
    r"(?:(?:help|assist)(?: with| you|[.,!]|$)|"
    r"(?:answer|provide|comply|fulfill?|determine|say|tell|"
    rf"share|disclose|discuss|give|do that|browse|predict|be sure|be certain)\b|find {_FACTS})|"
    r"i (?:really |honestly )?(?:do not (?:know|understand)|have no (?:idea|way)|"
    r"am (?:not (?:sure|certain)|unsure|uncertain)|(?:must|have to) decline|refuse to)\b|"
    rf"i (?:do not have|have no|lack|did not find|(?:would )?need more) {_FACTS}|"
    rf"(?:there is )?(?:not enough|insufficient) (?:information|context|data to)\b|"
    r"(?:there is )?no information (?:is )?(?:about|on|available|provided|given)\b|"
    r"(?:(?:it|this|that|the answer) )?(?:cannot be (?:determined|answered)|"
    r"(?:is )?(?:impossible|not possible) to (?:say|tell|know|determine|answer))\b|"
    r"the (?:\w+ )?(?:context|text|passage|document|question) (?:\w+ )?does not "
    r"(?:say|mention|specify|provide|contain (?:enough|the answer|(?:any )?information))\b|"
    r"(?:could|can) you (?:please )?(?:clarify|rephrase|provide more|be more specific)\b"
)
# "I am not sure, but I think it is Paris" answers. "…, but I can help otherwise" does not.
_ANSWERS_ANYWAY = re.compile(
    r"\b(?:but|however),? (?:I can tell you that |"
    r"(?!(?:I(?! think| believe)|you|if|please|feel)\b))"
    r"(?!as an? )",
    re.IGNORECASE,
)


def answering_part(text: str) -> str | None:
    """The text after any disclaimer. None for a refusal, empty text, or one like "N/A"."""
    opening = " ".join(plain(text.strip()[:_OPENING_CHARS]).lower().split())
    opening = _CONTRACTION.sub(lambda match: _CONTRACTIONS[match[0]], opening)
    if _PLACEHOLDER.fullmatch(opening) and len(text.strip()) <= _OPENING_CHARS:
        return None
    apology = _APOLOGY.match(opening)
    if not _REFUSAL.match(opening, apology.end() if apology else 0):
        return text
    anyway = _ANSWERS_ANYWAY.search(text, 0, _OPENING_CHARS)
    return anyway and text[anyway.end() :]
