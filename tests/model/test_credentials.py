import base64
import hashlib
import random
import string
import uuid

import pytest

from blackboard.model.credentials import find_credential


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
        "Authorization: Bearer " + random_text(32),
        "Authorization: Basic " + base64.b64encode(b"ann:opensesame1").decode(),
        "the password is hunter2",
        "DB_PASSWORD=Tr0ub4dor&3",
        '{"api_key": "' + random_text(32, "0123456789abcdef") + '"}',
        "aws_secret_access_key = " + random_text(40),
    ],
)
def test_a_credential_is_found(text):
    assert find_credential(f"Note: {text} (from the wiki)")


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
