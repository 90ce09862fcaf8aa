import base64
import hashlib
import random
import string
import uuid

import pytest

from blackboard.model.credentials import find_credential


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + noise(16, string.ascii_uppercase + "234567"),
        "use ghp_" + noise(36),
        "github_pat_" + noise(60),
        "xoxb-1234567890-" + noise(24),
        "key sk-ant-api03-" + noise(80),
        "OPENAI=sk-" + noise(48),
        "sk_live_" + noise(24),
        "AIza" + noise(35),
        "hf_" + noise(34),
        f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(43)}",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nabc",
        f"postgres://app:{noise(9)}@db.example/orders",
        f"redis://:{noise(9)}@cache.example",
        "Authorization: Bearer " + noise(32),
        "Authorization: Basic " + base64.b64encode(b"ann:opensesame1").decode(),
        "the password is hunter2",
        "DB_PASSWORD=Tr0ub4dor&3",
        '{"api_key": "' + noise(32, "0123456789abcdef") + '"}',
        "aws_secret_access_key = " + noise(40),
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
        "cache key: " + noise(32),
        "next_page_token=" + noise(32),
        "cus_" + noise(14) + " paid pi_" + noise(24),
        "the password is rotated every 90 days",
        "Password: required. The token is expired.",
        "password=${DB_PASSWORD} api_key=<your key> token: os.environ['TOKEN']",
        "the secret is vault:prod/payments/db-password",
        "secret: payments-db-credentials-v2",
        "password: argon2id",
        "postgres://app:${PASSWORD}@db and https://user:password@host:8080/a@b",
        "send a Bearer authentication-token in the header",
        "task-" + noise(40) + " and sk-learn",
        "ghp_" + "x" * 36,
        "-----BEGIN PUBLIC KEY-----",
        "eyJ-" * 200_000,
        "password " * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_hashes_ids_and_talk_about_credentials_pass(text):
    assert find_credential(text) is None
