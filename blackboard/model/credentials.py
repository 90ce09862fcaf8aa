"""Finds, rejects and masks credentials. Hashes, ids and prose about credentials are not flagged.

Randomness alone proves nothing: a commit hash is as random as a key. So a credential is either in a
vendor's own format, or is a random-looking value that the text itself calls a secret.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from blackboard.model.errors import InvalidInput
from blackboard.model.fields import Text
from blackboard.model.rights import IMPORT, PRIVATE, SHARED, is_private

_MASK = "***"
_B64 = r"[A-Za-z0-9_-]"
# A key starts a word, or follows an escape such as `\n` or `%3D`.
_START = rf"(?:(?<!{_B64})|(?<=\\[nrt])|(?<=%[0-9A-F]{{2}}))"
# A pattern is tried only if the text contains one of its keywords, which is much faster to check.
_VENDOR_FORMATS = [
    (kind, keywords.split(), re.compile(rf"{_START}(?:{pattern})"))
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
        ("a Blackboard token", "bb_", r"bb_[0-9a-f]{64}"),
        ("a JSON Web Token", "eyj", rf"eyJ{_B64}{{8,}}+\.eyJ{_B64}{{4,}}+\.{_B64}{{16}}"),
    )
]
_REST_OF_KEY = re.compile(r"(?:\.?[A-Za-z0-9_+/=~-])*+")
_REST_OF_PASSWORD = re.compile(r"""[^\s"'`]*""")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z ]*-----|\Z)", re.DOTALL
)
# Digits before a delimiter are a port: `http://host:80?to=ann@example.com` has no password.
_PASSWORD_IN_URL = re.compile(r"""://[^\s/:",]{0,100}:(?!\d{1,5}[?#"',;)>])([^\s/"]{3,2000})@""")
_AUTHORIZATION_HEADER = re.compile(
    r"\b(?:bearer|authorization\W{1,4}(?:basic|token)) +([\w.+/=~-]{16,200})", re.I
)
_LABELLED_SECRET = re.compile(
    r"(?P<label>pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|account|private)[ _-]?key)"
    r"""["']?(?: {0,3}[:=]{1,2} {0,3}| is:? )["'`]?(?P<value>[^\s"'`,;&]{6,200})""",
    re.IGNORECASE,
)
_LABELS = ("passw", "passphrase", "secret", "token", "key")
_KEYWORDS = frozenset(
    ["@", "bearer", "authorization", *_LABELS, *(k for _, ks, _ in _VENDOR_FORMATS for k in ks)]
)
"""Every credential comes with one of these."""
_ANY_KEYWORD = re.compile("|".join(map(re.escape, sorted(_KEYWORDS))))
_MAX_REGEX_CHARS = 80
"""In a longer text, looking for each keyword is faster than the regular expression."""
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


class _Credential(NamedTuple):
    kind: str
    start: int
    end: int
    rest: re.Pattern[str] | None = None
    """Matches what may follow `end` and still belong to it."""


def find_credential(text: str) -> str | None:
    """Returns the kind of credential in the text, such as "an AWS access key", or None."""
    return next((found.kind for found in _credentials(text)), None)


def mask_credentials(text: str) -> str:
    """Replaces each credential with `***`. Mask before shortening: half of one is not found."""
    # A needless mask costs little, so in an address even a likely placeholder is masked.
    in_urls = (_Credential("", *found.span(1)) for found in _PASSWORD_IN_URL.finditer(text))
    parts, done = [], 0
    for _, start, end, rest in sorted([*_credentials(text), *in_urls], key=lambda c: c.start):
        if start >= done:
            parts += [text[done:start], _MASK]
        if end > done:
            done = found.end() if rest and (found := rest.match(text, end)) else end
    return "".join([*parts, text[done:]])


ErrorText = Annotated[Text, AfterValidator(mask_credentials)]
"""An error's message or traceback. A credential in it is masked, since it cannot be sent again."""


def reject_credentials(
    fields: Mapping[str, Any], namespace: str, source: str, prefix: str = ""
) -> None:
    """Raises `InvalidInput` if a field would put a credential where every agent can read it."""
    if is_private(namespace) or not may_hold_credential(str([*filter(None, fields.values())])):
        return
    for field, value in fields.items():
        if value and (found := find_credential("\n".join(_texts(value)))):
            is_fixed = namespace in (IMPORT, SHARED)
            alternative = "" if is_fixed else f', or write to "{PRIVATE}/{source}"'
            raise InvalidInput(
                f"{prefix}{field} seems to hold a credential ({found}), and every agent can read "
                f'the namespace "{mask_credentials(namespace)}". Leave it out and say where it is '
                f"kept{alternative}.",
                field=prefix + field,
                credential=found,
            )


def _texts(value: Any, label: str = "") -> Iterator[str]:
    """Yields each string in a value. One in an object is prefixed with its key, as a label."""
    if isinstance(value, str):
        yield f"{label}: {value}" if label else value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, label)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _texts(item, key)


def may_hold_credential(text: str) -> bool:
    """A quick test, which most texts fail."""
    if len(lower := text.lower()) <= _MAX_REGEX_CHARS:
        return _ANY_KEYWORD.search(lower) is not None
    return any(map(lower.__contains__, _KEYWORDS))


def _credentials(text: str) -> Iterator[_Credential]:
    if not may_hold_credential(text):
        return
    lower = text.lower()
    for kind, keywords, pattern in _VENDOR_FORMATS:
        if any(map(lower.__contains__, keywords)):
            for found in pattern.finditer(text):
                if len(set(found[0])) > 8:
                    yield _Credential(kind, *found.span(), _REST_OF_KEY)
    for found in _PRIVATE_KEY.finditer(text):
        yield _Credential("a private key", *found.span())
    for found in _PASSWORD_IN_URL.finditer(text):
        # People do choose "secret" as a password, and an address leaves no doubt that it is one.
        if found[1].lower() == "secret" or not _PLACEHOLDER.search(found[1]):
            yield _Credential("an address with a password", *found.span(1))
    if "bearer" in lower or "authorization" in lower:
        for found in _AUTHORIZATION_HEADER.finditer(text):
            if not _PLACEHOLDER.search(found[1]) and not _is_prose(found[1]):
                yield _Credential("an authorization header", *found.span(1), _REST_OF_KEY)
    if any(label in lower for label in _LABELS):
        yield from _labelled_secrets(text)


def _labelled_secrets(text: str) -> Iterator[_Credential]:
    for found in _LABELLED_SECRET.finditer(text):
        label, value = found["label"].lower(), found["value"].rstrip(".):")
        if _PLACEHOLDER.search(value) or _ALGORITHM.fullmatch(value) or _is_prose(value):
            continue
        before = text[max(0, found.start() - 16) : found.start()]
        if label.startswith("pass"):
            yield _Credential("a password", *found.span("value"), _REST_OF_PASSWORD)
        elif len(value) >= 16 and not (label == "token" and _NOT_A_SECRET.search(before)):
            yield _Credential("a secret key or token", *found.span("value"), _REST_OF_KEY)


def _is_prose(value: str) -> bool:
    """Whether the value is made of words, such as `rotated`, `DB_PASSWORD` or `vault:prod/db`."""
    value = value.rstrip(".!?")
    case_changes = len(re.findall("[a-z][A-Z]", value))
    return _WORDS.fullmatch(value) is not None and case_changes * 6 <= len(value)
