"""Detects credentials in text. Hashes, ids and prose about credentials are not flagged.

Randomness alone proves nothing: a commit hash is as random as a key. So a credential is either in a
vendor's own format, or is a random-looking value that the text itself calls a secret.
"""

import re
from collections.abc import Iterator

_B64 = r"[A-Za-z0-9_-]"
# A pattern is tried only if the text contains one of its keywords, which is much faster to check.
_VENDOR_FORMATS = [
    (kind, keywords.split(), re.compile(rf"(?<![A-Za-z0-9_-])(?:{pattern})"))
    for kind, keywords, pattern in (
        ("an AWS access key", "akia asia", r"A[KS]IA[A-Z0-9]{16}\b"),
        ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{30}"),
        ("a GitHub token", "github_pat_", r"github_pat_\w{30}"),
        ("a GitLab token", "glpat-", rf"glpat-{_B64}{{20}}"),
        ("a Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,40}"),
        ("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/T\w+/B\w+/\w{20}"),
        ("an API key", "sk-", rf"sk-(?:ant|proj|svcacct|admin|or)-{_B64}{{20,60}}"),
        ("an API key", "sk-", r"sk-[A-Za-z0-9]{32}"),
        ("a Stripe key", "k_live_ k_test_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16}"),
        ("a webhook secret", "whsec_", r"whsec_[A-Za-z0-9+/]{24}"),
        ("a Google API key", "aiza", rf"AIza{_B64}{{35}}"),
        ("a Google access token", "ya29.", rf"ya29\.{_B64}{{30}}"),
        ("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{34}"),
        ("an npm token", "npm_", r"npm_[A-Za-z0-9]{36}"),
        ("a PyPI token", "pypi-", rf"pypi-AgE{_B64}{{40}}"),
        ("a SendGrid key", "sg.", rf"SG\.{_B64}{{22}}\.{_B64}{{40}}"),
        ("a Vault token", "hvs.", rf"hvs\.{_B64}{{24}}"),
        ("a Blackboard token", "bb_", rf"bb_(?={_B64}{{0,40}}[A-Z]){_B64}{{32}}"),
        ("a JSON Web Token", "eyj", rf"eyJ{_B64}{{8,}}+\.eyJ{_B64}{{4,}}+\.{_B64}{{16}}"),
    )
]
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_PASSWORD_IN_URL = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{3,200})@")
_AUTHORIZATION_HEADER = re.compile(
    r"\b(?:bearer|authorization\W{1,4}(?:basic|token)) +([\w.+/=~-]{16,200})", re.I
)
_LABELLED_SECRET = re.compile(
    r"(?P<label>pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|account|private)[ _-]?key)"
    r"""["']?(?: {0,3}[:=]{1,2} {0,3}| is:? )["'`]?(?P<value>[^\s"'`,;&]{6,200})""",
    re.IGNORECASE,
)
_LABELS = ("passw", "passphrase", "secret", "token", "key")
_NOT_A_SECRET = re.compile(
    r"(?:page|next|continuation|cursor|sync|idempotency|lease|fencing|request|client)[ _-]?$", re.I
)
_PLACEHOLDER = re.compile(
    r"^[$<{%\[(/~]|://|^arn:|[(\[]|\*\*\*|\.\.\.|…|redacted|your[_-]|changeme|placeholder"
    r"|^(?:pass(?:word|wd)?|pwd|secret)$",
    re.IGNORECASE,
)
_WORDS = re.compile(r"(?:[A-Za-z]+|v?\d{1,4})(?:[-_./:#](?:[A-Za-z]+|v?\d{1,4}))*")
_ALGORITHM = re.compile(
    r"(?:sha|md|aes|argon|pbkdf|base|utf|[hre]s)-?\d+(?:id|i|d)?(?:-\w+)*", re.I
)


def find_credential(text: str) -> str | None:
    """Returns the kind of credential in the text, such as "an AWS access key", or None."""
    return next(_credentials(text, text.lower()), None)


def _credentials(text: str, lower: str) -> Iterator[str]:
    for kind, keywords, pattern in _VENDOR_FORMATS:
        for keyword in keywords:
            if keyword in lower and any(len(set(found[0])) > 8 for found in pattern.finditer(text)):
                yield kind
    if "private key" in lower and _PRIVATE_KEY.search(text):
        yield "a private key"
    if "://" in text and any(not _PLACEHOLDER.search(p) for p in _PASSWORD_IN_URL.findall(text)):
        yield "an address with a password"
    if ("bearer" in lower or "authorization" in lower) and any(
        not _PLACEHOLDER.search(value) and not _is_prose(value)
        for value in _AUTHORIZATION_HEADER.findall(text)
    ):
        yield "an authorization header"
    if any(label in lower for label in _LABELS):
        for found in _LABELLED_SECRET.finditer(text):
            label, value = found["label"].lower(), found["value"].rstrip(".):")
            before = text[max(0, found.start() - 16) : found.start()]
            if _PLACEHOLDER.search(value) or _ALGORITHM.fullmatch(value):
                continue
            if label.startswith("pass"):
                if not _is_prose(value):
                    yield "a password"
            elif label == "token" and _NOT_A_SECRET.search(before):
                continue
            elif len(value) >= 16 and not _is_prose(value):
                yield "a secret key or token"


def _is_prose(value: str) -> bool:
    """Whether the value is made of words, such as `rotated`, `DB_PASSWORD` or `vault:prod/db`."""
    value = value.rstrip(".!?")
    case_changes = len(re.findall("[a-z][A-Z]", value))
    return _WORDS.fullmatch(value) is not None and case_changes * 6 <= len(value)
