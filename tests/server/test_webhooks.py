import secrets

import anyio
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from blackboard import Forbidden, InvalidInput, LimitExceeded, NotFound
from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings, RetentionSettings, WebhookSettings
from controller.webhooks.delivery import _Sender
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.retention import sweep_if_due
from tests.cli.shell import Shell
from tests.waits import eventually, listed
from tests.webhook_receiver import receiving

ADDED = "observation.added"


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


async def webhook_when(board, condition):
    async def check():
        (webhook,) = await listed(board.webhooks())
        return condition(webhook) and webhook

    return await eventually(check)


async def test_events_arrive_in_order_and_the_standard_library_verifies_them(board, team, receiver):
    await team["a"].observe("earlier", "status", "up")
    hook = await board.add_webhook(f"{receiver.url}/in?key=1", "observation.*")
    subjects = [f"naïve {n}" for n in range(30)]
    for subject in subjects:
        await team["a"].observe(subject, "status", "down")
        await team["a"].claim(subject)
    await webhook_when(board, lambda each: each.delivered == 30)
    assert receiver.subjects == subjects
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 30
    for post in receiver.posts:
        body = Webhook(hook.secret).verify(post.body, post.headers)
        assert (post.path, body["type"], body["board"]) == ("/in?key=1", ADDED, board.name)
    with pytest.raises(WebhookVerificationError):
        Webhook(hook.secret).verify(post.body.replace(b"down", b"fine"), post.headers)


async def test_of_several_processes_one_sends_at_a_time(server, board, receiver):
    hook = await board.add_webhook(receiver.url, ADDED)
    async with open_redis(server.redis_url, RedisSettings()) as redis, background() as tasks:
        for _ in range(3):
            rival = _Sender(BoardStore(redis, board.name), hook.id, WebhookSettings())
            tasks.start_soon(rival.run, anyio.CancelScope())
        subjects = [f"s{number}" for number in range(40)]
        for subject in subjects:
            await board.observe(subject, "status", 1)
        await webhook_when(board, lambda each: each.delivered == 40)
    assert receiver.subjects == subjects


async def test_an_approval_is_told_in_a_line(board, team, receiver):
    await board.add_webhook(receiver.url, "approval.requested")
    async with team["a"].run("order-1") as run:
        await run.approval("refund", details={"usd": 40}, timeout=0.01)
    await receiver.gets("order-1")
    assert '"order-1" "refund" details={"usd":40} by "a"' in receiver.posts[0].json["text"]


async def test_what_is_private_or_was_forgotten_is_not_sent(board, team, receiver):
    await board.add_webhook(receiver.url, ADDED)
    receiver.answering.clear()
    await team["a"].observe("first", "status", 1)
    await team["a"].observe("hidden", "status", 1, namespace="private/a")
    await team["a"].observe("forgotten", "status", 1)
    await team["a"].observe("last", "status", 1)
    await receiver.gets("first")
    await board.forget(subject="forgotten")
    receiver.answering.set()
    await receiver.gets("last")
    assert receiver.subjects == ["first", "last"]


async def test_only_operators_manage_webhooks_and_none_sees_a_secret_again(
    server, board, team, receiver
):
    url = receiver.url.replace("//", "//ann:pass%20word@") + "/path-token?query-token"
    hook = await board.add_webhook(url, ADDED)
    viewer = await board.create_token(secrets.token_hex(4), role="viewer")
    async with server.connect(board.name, token=viewer.secret) as viewing:
        for other in (team["a"], viewing):
            for call in (other.add_webhook(url), other.remove_webhook(hook.id)):
                with pytest.raises(Forbidden):
                    await call
            with pytest.raises(Forbidden):
                await listed(other.webhooks())
    receiver.status = 410
    await team["a"].observe("s", "status", 1)
    disabled = await webhook_when(board, lambda each: each.state == "disabled")
    assert receiver.posts[0].headers["Authorization"] == "Basic YW5uOnBhc3Mgd29yZA=="
    assert disabled.url == f"{receiver.url}/…"
    shown = repr(hook) + disabled.model_dump_json() + server.log.read_text()
    assert hook.id in server.log.read_text()
    for secret in (hook.secret, "path-token", "query-token", "pass%20word"):
        assert secret not in shown

    receiver.status = 200
    await board.remove_webhook(hook.id)
    await board.add_webhook(receiver.url, ADDED, after=disabled.after)
    await webhook_when(board, lambda each: each.delivered == 1)
    assert receiver.subjects == ["s", "s"]


async def test_a_redirect_is_not_followed_and_retry_after_is_obeyed(board, team, receiver):
    await board.add_webhook(receiver.url, ADDED)
    receiver.replies = [(307, {"Location": f"{receiver.url}/other"}), (429, {"Retry-After": 900})]
    await team["a"].observe("s", "status", 1)
    hook = await webhook_when(board, lambda each: each.failures == 2)
    assert (hook.state, hook.error, hook.delivered) == ("retrying", "HTTP 429.", 0)
    assert (hook.retry_at - hook.created).total_seconds() > 900
    assert [post.path for post in receiver.posts] == ["/", "/"]


async def test_a_receiver_that_never_answers_holds_up_nothing(board, team, receiver):
    with receiving() as stuck:
        stuck.answering.clear()
        hook = await board.add_webhook(stuck.url)
        await board.add_webhook(receiver.url, "finding.promoted")
        await team["a"].observe("s", "status", "down")
        await stuck.gets("s")
        await team["b"].observe("s", "status", "down")
        await board.settle()
        await receiver.gets("s")
        await board.remove_webhook(hook.id)
        stuck.answering.set()
        for name in "ab":
            await team[name].observe("t", "status", "down")
        await receiver.gets("t")
        assert stuck.subjects == ["s"]


async def test_events_that_retention_removed_are_told_as_a_gap(server, board, team, receiver):
    await board.add_webhook(receiver.url, ADDED)
    receiver.answering.clear()
    for number in range(1, 31):
        await team["a"].observe(f"s{number}", "status", 1)
    await receiver.gets("s1")
    await board.settle()
    async with open_redis(server.redis_url, RedisSettings()) as redis:
        assert await sweep_if_due(BoardStore(redis, board.name), RetentionSettings(entries=5))
    receiver.answering.set()
    await receiver.gets("s30")
    gap = receiver.posts[1].json
    last = gap["data"]["last"]
    assert (gap["type"], gap["data"]["first"]) == ("webhook.gap", 2)
    assert receiver.subjects[2:] == [f"s{number}" for number in range(last + 1, 31)]
    assert (await listed(board.webhooks()))[0].missed == last - 1


async def test_a_restored_board_sends_nothing_until_it_is_released_and_nothing_old(
    server, board, team, receiver, tmp_path
):
    hook = await board.add_webhook(receiver.url, ADDED)
    receiver.replies = [(503, {"Retry-After": 900})]
    await team["a"].observe("old", "status", 1)
    await webhook_when(board, lambda each: each.failures)
    await board.export(tmp_path / "board.sqlite")
    async with server.connect(f"{board.name}-copy") as copy:
        assert (await copy.restore(tmp_path / "board.sqlite")).held.webhooks == 1
        with receiving() as witness:
            added = await copy.add_webhook(witness.url, ADDED)
            await copy.observe("new", "status", 1)
            await witness.gets("new")
            await copy.remove_webhook(added.id)
        assert [each.state async for each in copy.webhooks()] == ["held"]
        assert [(item.kind, item.id) async for item in copy.held_work()] == [("webhook", hook.id)]
        assert receiver.subjects == ["old"]
        assert (await copy.release_held_work()).webhooks == 1
        await receiver.gets("new")
        assert receiver.subjects == ["old", "new"]
        Webhook(hook.secret).verify(receiver.posts[1].body, receiver.posts[1].headers)
        await copy.delete()


async def test_another_process_goes_on_after_a_kill_and_the_breaker_closes(
    redis_url, start_daemon, receiver
):
    config = "[webhooks]\nbackoff = 0.01\nmax_failures = 2\ncooldown = 0.2\n"
    first = start_daemon("--redis", redis_url, config=config)
    async with first.connect("ops") as board:
        receiver.status = 500
        await board.add_webhook(receiver.url, ADDED)
        for number in range(20):
            await board.observe(f"s{number}", "status", 1)
        await webhook_when(board, lambda each: each.state == "open")
        failed = len(receiver.posts)
        receiver.answering.clear()
        await eventually(lambda: len(receiver.posts) > failed)
        token = first.token
    second = start_daemon("--redis", redis_url, config=config)
    first.kill()
    receiver.status = 200
    receiver.answering.set()
    async with second.connect("ops", token=token) as board:
        hook = await webhook_when(board, lambda each: each.delivered == 20)
    assert (hook.state, hook.failures, hook.error) == ("active", 0, None)
    repeats = receiver.subjects.count("s0")
    assert receiver.subjects[repeats:] == [f"s{number}" for number in range(1, 20)]
    assert len({post.headers["webhook-id"] for post in receiver.posts[:repeats]}) == 1


async def test_bad_input_is_refused_with_its_cause(board, receiver):
    for url in ("hooks.example/token-1", "ftp://hooks.example/token-1", "http://", "", 5):
        with pytest.raises(InvalidInput, match="url") as caught:
            await board.add_webhook(url)
        assert "token-1" not in str(caught.value)
    with pytest.raises(InvalidInput, match=r'did you mean "conflict\.opened"'):
        await board.add_webhook(receiver.url, "conflict.open")
    with pytest.raises(InvalidInput, match="from 0 to 0"):
        await board.add_webhook(receiver.url, after=7)
    with pytest.raises(NotFound):
        await board.remove_webhook("hook-1")
    for _ in range(20):
        await board.add_webhook(receiver.url)
    with pytest.raises(LimitExceeded, match="20 webhooks"):
        await board.add_webhook(receiver.url)


async def test_the_command_adds_lists_and_removes(server, board, receiver):
    shell = Shell(server.env | {"BLACKBOARD_BOARD": board.name})
    secret = shell("webhook", "add", "-", ADDED, input=f"{receiver.url}/token\n").strip()
    await board.observe("s", "status", 1)
    hook = await webhook_when(board, lambda each: each.delivered)
    Webhook(secret).verify(receiver.posts[0].body, receiver.posts[0].headers)
    assert f"{hook.id}  {receiver.url}/…" in shell("webhook")
    shell("webhook", "remove", hook.id)
    assert await listed(board.webhooks()) == []
