"""Builds the npm package, and runs programs that use it."""

import json
import os
import shutil
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream

from tests.docs.pages import ROOT

PACKAGE = ROOT / "agents/typescript"
TSC = PACKAGE / "node_modules/.bin/tsc"

_PRELUDE = """
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, connect } from "agent-blackboard";
const print = (value) => console.log(JSON.stringify(value));
const failure = (promise) => promise.then(() => "no error", (error) => error);
const told = () => once(process.stdin.resume(), "data").then(() => process.stdin.unref());
"""


def needs_node():
    """Skips the calling file without Node, unless `BLACKBOARD_TEST_REQUIRE` lists typescript."""
    is_required = "typescript" in os.environ.get("BLACKBOARD_TEST_REQUIRE", "").split(",")
    if not is_required and not (shutil.which("node") and TSC.exists()):
        reason = "the TypeScript client's tests need Node, and `npm install` in agents/typescript"
        pytest.skip(reason, allow_module_level=True)


def tsc(*arguments, cwd):
    ran = subprocess.run([TSC, *arguments], cwd=cwd, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def install(project):
    """Makes the folder a project that has the package, as npm would install it."""
    installed = project / "node_modules/agent-blackboard"
    tsc("--outDir", installed / "dist", cwd=PACKAGE)
    shutil.copy(PACKAGE / "package.json", installed)
    (project / "node_modules/ws").symlink_to(PACKAGE / "node_modules/ws")
    (project / "package.json").write_text('{"type": "module"}')


class Program:
    def __init__(self, process):
        self.process = process
        self._lines = BufferedByteReceiveStream(process.stdout)

    async def printed(self):
        """What it next passes to `print`."""
        return json.loads(await self._lines.receive_until(b"\n", 1 << 20))

    async def tell(self):
        """Lets it go on from `await told()`."""
        await self.process.stdin.send(b"\n")


@asynccontextmanager
async def running(project, code, env, status=0):
    """Runs the code. At the end of the block it must exit by itself, with this status."""
    command = ["node", "--input-type=module", "-e", _PRELUDE + code]
    with anyio.fail_after(120):
        async with await anyio.open_process(command, cwd=project, env=env, stderr=None) as process:
            try:
                yield Program(process)
                await process.wait()
            except BaseException:
                if process.returncode is None:
                    process.kill()
                raise
    assert process.returncode == status
