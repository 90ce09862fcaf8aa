"""The package's types, and the TypeScript of the docs, as a user's compiler sees them."""

import shutil
from pathlib import Path

from tests.docs.pages import blocks_of, pages_with
from tests.typescript.node import needs_node, running, tsc
from tests.waits import eventually, listed

needs_node()


async def test_the_docs_compile_and_run_and_mistakes_do_not_compile(project, server):
    client, agent = (block for page in pages_with("ts") for block in blocks_of(page, "ts"))
    (project / "client.ts").write_text(client)
    (project / "agent.ts").write_text(agent)
    shutil.copy(Path(__file__).with_name("types.ts"), project)
    options = ["--strict", "--module", "nodenext", "--target", "es2022"]
    tsc(*options, "client.ts", "agent.ts", "types.ts", cwd=project)

    async with (
        server.connect("ops") as board,
        running(project, 'await import("./agent.js");', server.env) as worker,
    ):
        await eventually(lambda: listed(board.agents()))
        async with running(project, 'await import("./client.js");', server.env):
            (fix,) = await eventually(lambda: listed(board.observations(attribute="mitigation")))
        assert (fix.source, fix.value) == ("fixer", "restart dns")
        assert (await board.ask("checkout", "owner")).findings[0].value == "platform"
        worker.process.terminate()
        await worker.process.wait()
        await board.delete()
