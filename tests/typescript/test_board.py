"""The TypeScript client's calls and subscriptions, against a real daemon."""

import pytest

from tests.proxy import proxy_to
from tests.typescript.node import needs_node
from tests.waits import listed

needs_node()


def with_board(code, options="{}"):
    return f"const board = await connect(BOARD, {options}); {code}; board.close();"


async def test_it_finds_the_local_server_and_gives_its_token_to_no_other(node, server):
    async with proxy_to(server) as proxy:
        code = f"""
            print(board.welcome.role);
            print((await failure(connect(BOARD, {{ url: "{proxy.url}" }}))).code);
            print((await failure(connect(BOARD, {{ token: "" }}))).code);
        """
        local = {"BLACKBOARD_URL": None, "BLACKBOARD_TOKEN": None}
        async with node(with_board(code), BLACKBOARD_DATA=str(server.folder), **local) as program:
            printed = [await program.printed() for _ in range(3)]
    assert printed == ["admin", "unauthorized", "unauthorized"]


async def test_connect_fails_at_once_and_leaves_nothing_running(node, server):
    async with proxy_to(server) as proxy:
        proxy.refusing = True
        code = f"""
            const options = [{{ url: "{proxy.url}" }}, {{ token: "bb_no" }}, {{ url: "ftp://x" }}];
            for (const each of options) print((await failure(connect(BOARD, each))).code);
        """
        async with node(code) as program:
            codes = [await program.printed() for _ in range(3)]
    assert codes == ["unavailable", "unauthorized", "invalid_input"]


async def test_bad_input_is_named_and_nothing_is_written(node, board):
    code = """
        const loop = {}; loop.self = loop;
        const values = [NaN, { a: new Map() }, [new Set()], 1n, sleep(0), new Date(NaN), loop,
                        undefined, "\\ud800", "x".repeat(17 << 20)];
        const errors = await Promise.all(values.map((v) => failure(board.observe("s", "a", v))));
        print(errors.map((error) => error.code));
        print((await failure(board.observe("s", "a", 1, { confidence: 2 }))).details);
    """
    async with node(with_board(code)) as program:
        assert await program.printed() == ["invalid_input"] * 9 + ["limit_exceeded"]
        assert await program.printed() == {"field": "confidence"}
    assert await listed(board.observations()) == []


async def test_writes_whose_replies_are_lost_are_applied_once_and_in_order(node, server, board):
    code = """
        const values = [...Array(50).keys()].map((number) => `value ${number}`);
        await Promise.all(values.map((value) => board.observe("s", value, value)));
        const read = [];
        for await (const { value } of board.list("observations", { limit: 7 })) read.push(value);
        print(read);
    """
    async with proxy_to(server) as proxy:
        proxy.lose_reply_with(b'"value 0"')
        async with node(with_board(code), BLACKBOARD_URL=proxy.url) as program:
            assert await program.printed() == [f"value {number}" for number in range(50)]
    assert proxy.lost == 1


async def test_a_call_gives_up_and_says_that_its_write_may_have_landed(node, server):
    code = """
        print("connected");
        await told();
        print((await failure(board.observe("s", "a", "lost"))).message);
        const signal = AbortSignal.timeout(1);
        print((await failure(board.call("summary", {}, { signal }))).name);
        await told();
        print((await board.call("observations")).items.length);
    """
    async with (
        proxy_to(server) as proxy,
        node(with_board(code, "{ reconnect_timeout: 0.1 }"), BLACKBOARD_URL=proxy.url) as program,
    ):
        await program.printed()
        proxy.refusing = True
        proxy.lose_reply_with(b'"lost"')
        await program.tell()
        assert "may or may not have landed" in await program.printed()
        assert await program.printed() == "TimeoutError"
        proxy.refusing = False
        await program.tell()
        assert await program.printed() == 1


@pytest.mark.parametrize("lost", [0, 5])
async def test_a_subscription_resumes_without_a_gap_or_a_repeat(node, server, board, lost):
    code = """
        const events = await board.subscribe({ types: ["observation.*"] });
        print("listening");
        for await (const { value } of events) {
          print(value);
          if (value === "push 8") break;
        }
        for await (const { value } of await board.subscribe({ after: events.cursor, subject: "s",
                                                              types: ["observation.*"] })) {
          print(value);
          break;
        }
    """
    await board.observe("s", "a", "before")
    async with proxy_to(server) as proxy, node(with_board(code), BLACKBOARD_URL=proxy.url) as run:
        await run.printed()
        proxy.lose_reply_with(b"push %d" % lost)
        # One push at a time, and more of them than the server sends unacknowledged.
        for number in range(10):
            await board.observe("s", "a", f"push {number}")
            assert await run.printed() == f"push {number}"
    assert proxy.lost == 1


async def test_a_loop_over_events_ends_with_the_board_or_throws_the_cause(node, board):
    token = await board.create_token("reader")
    code = """
        const drain = async (events) => { for await (const _ of events); };
        const [closed, revoked] = [await connect(BOARD), await connect(BOARD)];
        print((await failure(closed.subscribe({ after: "1@1" }))).code);
        const loops = [drain(await closed.subscribe()), drain(await revoked.subscribe())];
        closed.close();
        print(await failure(loops[0]));
        print((await failure(loops[1])).code);
        print((await failure(revoked.call("summary"))).code);
    """
    await board.observe("s", "a", 1)
    async with node(code, BLACKBOARD_TOKEN=token.secret) as program:
        assert [await program.printed() for _ in range(2)] == ["cursor_lost", "no error"]
        await board.revoke_token(token.id)
        assert [await program.printed() for _ in range(2)] == ["unauthorized"] * 2
