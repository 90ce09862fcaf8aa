"""The TypeScript `Agent`, against a real daemon and beside Python's."""

import signal

from blackboard import Agent
from tests.typescript.node import needs_node
from tests.waits import eventually, listed

needs_node()


def serving(handler, options=""):
    """A worker that handles observations of "job", and prints "ready" once it has started."""
    return f"""
        const agent = new Agent("node", {{ board: BOARD, onError() {{}}, {options} }});
        agent.on("observation.added", {{ attribute: "job" }}, {handler});
        const worker = await agent.start();
        print("ready");
    """


async def tasks_in(board, state):
    return await eventually(lambda: listed(board.tasks(state=state)))


async def test_a_failed_task_is_retried_and_its_writes_are_not_repeated(node, board):
    handler = """async ({ board, attempt }) => {
        await board.observe("s", "result", 1);
        if (attempt < 3) throw new Error("no luck \\ud800", { cause: new Error("the cause") });
    }"""
    code = serving(handler, "attempts: 2, backoff: 0.01") + "await told(); await worker.stop();"
    async with node(code) as program:
        await program.printed()
        await board.observe("s", "job", 1)
        (dead,) = await tasks_in(board, "dead")
        assert "Error: no luck" in dead.error and "Caused by: Error: the cause" in dead.error
        await board.retry_task(dead.id)
        await tasks_in(board, "done")
        await program.tell()
    assert len(await listed(board.observations(attribute="result"))) == 1


async def test_a_task_outlasts_its_lease_until_it_is_discarded(node, board):
    handler = """async ({ id, board, signal, attempt }) => {
        await sleep(3000);
        print([id, attempt, signal.aborted]);
        if (!signal.aborted) await once(signal, "abort");
        print((await failure(board.observe("s", "result", 1))).code);
    }"""
    async with node(serving(handler, "lease: 2") + "await told(); await worker.stop();") as program:
        await program.printed()
        await board.observe("s", "job", 1)
        id, attempt, is_aborted = await program.printed()
        assert (attempt, is_aborted, (await board.task(id)).state) == (1, False, "running")
        await board.discard_task(id)
        assert await program.printed() == "lease_lost"
        await program.tell()


async def test_sigterm_lets_tasks_finish_and_a_second_one_requeues_the_rest(node, board):
    code = """
        const agent = new Agent("node", { board: BOARD, concurrency: 2, grace: 600 });
        agent.on("observation.added", async ({ event, signal }) => {
          print(event.value);
          await (event.value === "quick" ? told() : once(signal, "abort"));
        });
        await agent.serveForever();
    """

    async def workers():
        return sum(agent.processes for agent in await listed(board.agents()))

    async def has_left():
        return not await workers()

    async with node(code) as program:
        await eventually(workers)
        for value in ("quick", "endless", "never started"):
            await board.observe(value, "job", value)
        assert {await program.printed(), await program.printed()} == {"quick", "endless"}
        program.process.terminate()
        await eventually(has_left)
        await program.tell()
        await tasks_in(board, "done")
        program.process.send_signal(signal.SIGINT)
    tasks = await listed(board.tasks())
    assert [task.state for task in tasks] == ["done", "ready", "ready"]
    assert [task.error for task in tasks] == [None] * 3


async def test_a_queued_task_finds_its_handler_in_changed_code_or_says_how(node, board):
    code = """
        const version = (...subjects) => {
          const agent = new Agent("node", { board: BOARD, attempts: 1, onError() {} });
          for (const subject of subjects) {
            agent.on("observation.added", { subject }, (t) => print([subject, t.event.value]));
          }
          return agent.start();
        };
        await (await version("kept", "removed")).stop();
        print("stopped");
        await told();
        const worker = await version("added", "kept");
        await told();
        await worker.stop();
    """
    async with node(code) as program:
        await program.printed()
        await board.observe("removed", "job", 1)
        await board.observe("kept", "job", 2)
        await board.topic("kept", "job")
        await program.tell()
        assert await program.printed() == ["kept", 2]
        assert "has its handler" in (await tasks_in(board, "waiting"))[0].reason
        await program.tell()


async def test_two_versions_each_get_their_own_tasks(node, board):
    code = """
        const version = (attribute) =>
          new Agent("node", { board: BOARD })
            .on("observation.added", { attribute }, (t) => print([attribute, t.event.attribute]))
            .start();
        const workers = await Promise.all([version("old"), version("new")]);
        print("ready");
        await told();
        await Promise.all(workers.map((worker) => worker.stop()));
    """
    async with node(code) as program:
        await program.printed()
        for attribute in ("old", "new") * 3:
            await board.observe("s", attribute, 1)
            assert await program.printed() == [attribute, attribute]
        await board.settle()
        await program.tell()
    assert [task.attempt async for task in board.tasks()] == [1] * 6


async def test_it_answers_the_questions_and_handoffs_of_python(node, board, team):
    code = """
        const agent = new Agent("node", { board: BOARD })
          .answers("owner", ({ event, board }) => board.observe(event.subject, "owner", "ann"))
          .on("run.handoff", () => ({ accepted: true }));
        const worker = await agent.start();
        print("ready");
        await told();
        await worker.stop();
    """
    async with node(code) as program:
        await program.printed()
        topic = await team["a"].ask("checkout", "owner")
        assert [finding.value for finding in topic.findings] == ["ann"]
        async with team["a"].run("job") as run:
            assert await run.handoff("node", wait=True) == {"accepted": True}
        await program.tell()


async def test_a_revoked_token_stops_the_worker_with_the_cause(node, board):
    token = await board.create_token("node")
    code = serving("() => {}") + "print((await failure(worker.stopped)).code);"
    async with node(code, BLACKBOARD_TOKEN=token.secret) as program:
        await program.printed()
        await board.revoke_token(token.id)
        assert await program.printed() == "unauthorized"


async def test_work_passes_between_python_and_node_through_a_kill_of_the_server(node, start_daemon):
    daemon = start_daemon()
    python = Agent("python", board="ops", url=daemon.url, token=daemon.token)

    @python.on("observation.added", attribute="doubled")
    async def add_one(task):
        await task.board.observe(task.event.subject, "result", task.event.value + 1)

    code = """
        const agent = new Agent("node", { board: "ops", concurrency: 4 });
        let restarted;
        agent.on("observation.added", { attribute: "job" }, async ({ event, board }) => {
          if (event.value >= 10) await (restarted ??= (print("halfway"), told()));
          await board.observe(event.subject, "doubled", event.value * 2);
        });
        const worker = await agent.start();
        const results = await worker.board.subscribe({
          types: ["observation.added"], attribute: "result",
        });
        const user = await connect("ops", { name: "user" });
        await Promise.all([...Array(20).keys()].map((n) => user.observe(`job ${n}`, "job", n)));
        const seen = [];
        for await (const { value } of results) if (seen.push(value) === 20) break;
        print(seen.sort((a, b) => a - b));
        user.close();
        await worker.stop();
    """
    async with (
        python.running() as board,
        node(code, BLACKBOARD_URL=daemon.url, BLACKBOARD_TOKEN=daemon.token) as program,
    ):
        assert await program.printed() == "halfway"
        daemon.kill()
        await program.tell()
        await daemon.restart()
        assert await program.printed() == [2 * number + 1 for number in range(20)]
        assert len(await listed(board.observations())) == 60
