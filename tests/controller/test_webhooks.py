import json
import ssl
from contextlib import aclosing
from datetime import UTC, datetime

import pytest
import trustme

from blackboard import Event
from blackboard.model.events import EVENT_TYPES
from blackboard.model.operations.webhooks import AddWebhook
from blackboard.model.settings import WebhookSettings
from blackboard.model.webhooks import address_problem
from controller.webhooks import receiver as posting
from controller.webhooks.delivery import pause_after
from controller.webhooks.messages import Message, event_message
from tests.webhook_receiver import receiving


def body_of(type="finding.promoted", **fields):
    event = Event(seq=7, cursor="7@a", type=type, time=datetime.now(UTC), chain="c", **fields)
    return json.loads(event_message("hook-1", "ops", event).body)


async def post(url, **settings):
    async with aclosing(posting.Receiver(url, "whsec_AAAA", WebhookSettings(**settings))) as to:
        failure = await to.post(Message("id", b"{}"))
    return failure and failure.cause


@pytest.mark.parametrize(
    "written",
    ["<!channel> <@U1> <https://a.example|bank> &lt;", "a\nb\r\u2028\x85\x1b\u202e", "<" * 9000],
    ids=["markup", "controls", "long"],
)
def test_what_agents_wrote_stays_text_on_one_short_line(written):
    body = body_of(subject=written, attribute=written, value={written: 1}, source=written)
    assert body["text"].isprintable() and len(body["text"]) < 2500
    assert not set("<>") & set(body["text"]) and ' &lt;"' not in body["text"]
    assert body["mrkdwn"] is False


def test_an_agent_cannot_write_the_rest_of_the_line():
    text = body_of(subject='x" by "admin', value=False, confidence=0.9, source="eve")["text"]
    assert text == r'finding.promoted on "ops": "x\" by \"admin" = false (90%) by "eve" (seq 7)'


def test_every_type_of_event_has_a_line():
    assert all(body_of(type)["text"].startswith(type) for type in EVENT_TYPES)


def test_a_large_field_is_left_out_and_named():
    body = body_of(subject="s", value="x" * 100_000)
    assert (body["omitted"], body["data"]["subject"]) == (["value"], "s")
    assert len(json.dumps(body)) < 1000


@pytest.mark.parametrize(
    ("address", "by_default", "without_private"),
    [
        ("169.254.169.254", False, False),
        ("::ffff:169.254.169.254", False, False),
        ("64:ff9b::a9fe:a9fe", False, False),
        ("fe80::1%eth0", False, False),
        ("fd00:ec2::254", False, False),
        ("0.0.0.0", False, False),
        ("224.0.0.1", False, False),
        ("127.0.0.1", True, False),
        ("::1", True, False),
        ("10.1.2.3", True, False),
        ("100.64.0.1", True, False),
        ("93.184.216.34", True, True),
    ],
)
def test_the_address_rule(address, by_default, without_private):
    assert (address_problem(address, allow_private=True) is None) == by_default
    assert (address_problem(address, allow_private=False) is None) == without_private


def test_other_spellings_of_an_address_reach_the_rule_as_the_address():
    for host in ("2130706433", "0x7f.1", "127.1"):
        assert AddWebhook.of(url=f"http://{host}/é#part").url == "http://127.0.0.1/%C3%A9"


def test_pauses_double_and_are_bounded():
    pauses = [pause_after(n, WebhookSettings()) for n in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10**6)]
    assert pauses == [0.5, 1, 2, 4, 30, 60, 120, 240, 240, 240]


async def test_a_name_is_held_to_the_rule_for_its_addresses(system_proxy):
    with receiving() as receiver:
        url = f"http://localhost:{receiver.server_port}/"
        assert "private address" in await post(url, private_addresses=False)
        assert receiver.posts == []
        assert await post(url) is None
    assert system_proxy.requests == []


async def test_the_proxy_of_the_environment_is_used(system_proxy):
    assert await post("http://hooks.invalid/a") == "HTTP 502."
    assert system_proxy.requests == ["http://hooks.invalid/a"]


async def test_silence_is_a_failure_and_an_unfinished_body_is_not():
    with receiving() as receiver:
        receiver.replies = [(200, {"Content-Length": 10, "Connection": "close"})]
        assert await post(receiver.url) is None
        receiver.answering.clear()
        assert await post(receiver.url, timeout=0.05) == "No answer within 0.05 s."


async def test_a_certificate_is_checked(monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(tls)
    with receiving(tls) as receiver, authority.cert_pem.tempfile() as file:
        url = f"https://localhost:{receiver.server_port}/"
        assert "certificate was refused" in await post(url)
        monkeypatch.setenv("SSL_CERT_FILE", file)
        posting._tls_context.cache_clear()
        assert await post(url) is None
    posting._tls_context.cache_clear()
