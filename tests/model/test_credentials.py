import base64
import hashlib
import random
import string
import uuid

import pytest

from blackboard.model.credentials import find_credential, mask_credentials


def random_text(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + random_text(16, string.ascii_uppercase + "234567"),
        "use ghp_" + random_text(36),
        "github_pat_" + random_text(60),
        "xoxb-1234567890-" + random_text(24),
        "key sk-ant-api03-" + random_text(80),
        "OPENAI=sk-" + random_text(48),
        "sk_live_" + random_text(24),
        "AIza" + random_text(35),
        "hf_" + random_text(34),
        f"eyJ{random_text(20)}.eyJ{random_text(30)}.{random_text(43)}",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nabc",
        f"postgres://app:{random_text(9)}@db.example/orders",
        f"redis://:{random_text(9)}@cache.example",
        f"postgres://app@corp:p@{random_text(9)}@db.example/orders",
        "bb_" + random_text(43),
        "bb_" + random_text(64, "0123456789abcdef"),
        "GET /?auth%3Dbb_" + random_text(43),
        "Authorization: Bearer " + random_text(32),
        "Authorization: Basic " + base64.b64encode(b"ann:opensesame1").decode(),
        "the password is hunter2",
        "DB_PASSWORD=Tr0ub4dor&3",
        '{"api_key": "' + random_text(32, "0123456789abcdef") + '"}',
        "aws_secret_access_key = " + random_text(40),
    ],
)
def test_a_credential_is_found_and_masked(text):
    note = f"Note: {text} (from the wiki)"
    assert find_credential(note)
    masked = mask_credentials(note)
    assert masked.startswith("Note: ") and "***" in masked
    assert find_credential(masked) is None and mask_credentials(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("no route to postgres://app:SECRET@db/shop", "no route to postgres://app:***@db/shop"),
        ("redis://:p@ss@a and redis://:0ther@b", "redis://:***@a and redis://:***@b"),
        (f"key sk-ant-api03-{random_text(95)}. Try again.", "key ***. Try again."),
        (f"Bearer eyJ{random_text(20)}.eyJ{random_text(300)}.{random_text(43)}!", "Bearer ***!"),
        (f"b'x\\nbb_{random_text(43)}'", "b'x\\n***'"),
        ("host=db password=Tr0ub4dor&3 port=5432", "host=db password=*** port=5432"),
        ("a -----BEGIN " + "PRIVATE KEY-----\nabc\n-----END PRIVATE KEY----- z", "a *** z"),
        ("KeyError: 'token' in task-12", "KeyError: 'token' in task-12"),
    ],
    ids=lambda text: text[:20],
)
def test_masking_hides_all_of_a_credential_and_keeps_the_rest(text, masked):
    assert mask_credentials(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit " + hashlib.sha1(b"a").hexdigest(),
        "image@sha256:" + hashlib.sha256(b"a").hexdigest(),
        "integrity sha512-" + base64.b64encode(hashlib.sha512(b"a").digest()).decode(),
        f"request {uuid.UUID(int=7**45)}, idempotency key: {uuid.UUID(int=5**55)}",
        "cache key: " + random_text(32),
        "next_page_token=" + random_text(32),
        "cus_" + random_text(14) + " paid pi_" + random_text(24),
        "the password is rotated every 90 days",
        "Password: required. The token is expired.",
        "password=${DB_PASSWORD} api_key=<your key> token: os.environ['TOKEN']",
        "the secret is vault:prod/payments/db-password",
        "secret: payments-db-credentials-v2",
        "password: argon2id",
        "postgres://app:${PASSWORD}@db and https://user:password@host:8080/a@b",
        'http://host:8080?to=ann@example.com {"url":"http://host:80","to":"ann@example.com"}',
        "send a Bearer authentication-token in the header",
        "task-" + random_text(40) + " and sk-learn",
        "ghp_" + "x" * 36,
        "-----BEGIN PUBLIC KEY-----",
        "eyJ-" * 200_000,
        "password " * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_hashes_ids_and_prose_about_credentials_are_not_flagged(text):
    assert find_credential(text) is None
