"""Runs the shell commands of a page, against that page's daemon."""

import os
import re
import shlex
import signal
import subprocess
import sysconfig
import tomllib

import trustme

from tests.docs.pages import ROOT, blocks_of
from tests.forks import run_forked

# These install packages, need a program or a model that tests lack, or take minutes.
# `check_without_running` checks the names in them.
NOT_RUN = re.compile(
    r"pip install|uv (tool|sync|export)|uvx? .*(pytest|pre-commit|mkdocs|benchmarks|model_agent)"
    r"|.*docker compose|cd compose|.*secrets/admin_token|claude mcp|\.ci/|scripts/|.*npm "
)
NEEDS_NO_SHELL = re.compile(r"""blackboard(?: +(?:[\w./:%=,-]+|"[^"$`\\]*"|'[^']*'))+""")
# These go on until they are stopped. Each is run until it prints the text.
UNTIL_STOPPED = {
    "blackboard serve": "Serving at",
    "blackboard demo": "───",  # Its first heading. tests/cli runs each demo to its end.
    "blackboard model ": "Running",
    "blackboard run ": "cashier",
    "blackboard watch": "finding.",
}


def commands_of(page):
    lines = "".join(blocks_of(page, "sh")).replace("\\\n", "").splitlines()
    return [re.sub(r"( &)?( +# .*)?$", "", line) for line in lines if line.strip()]


def check_without_running(command):
    """The extras, groups, files, modules and options that the command names exist."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for extra in re.findall(r'"\.\[([\w-]+)\]"', command):
        assert extra in project["project"]["optional-dependencies"], command
    for group in re.findall(r"--group (\w+)", command):
        assert group in project["dependency-groups"], command
    for path in re.findall(r"(?:agents|scripts|tests|\.ci)/[\w./-]+|[\w-]+\.(?:sh|yaml)", command):
        assert (ROOT / path).exists() or (ROOT / "compose" / path).exists(), command
    if program := re.search(r"python (?:-m ([\w.]+)|(\S+))(.*)", command):
        module, script, arguments = program.groups()
        path = ROOT / (script or module.replace(".", "/"))
        source = (path / "__main__.py" if path.is_dir() else path.with_suffix(".py")).read_text()
        for option in re.findall(r"--[\w-]+", arguments):
            assert f'"{option}"' in source, command


class Shell:
    """One reader's terminal, with the files that the pages assume in its folder."""

    def __init__(self, page, daemon, folder):
        self._daemon, self._folder = daemon, folder
        self._address = daemon.url.removeprefix("http://")
        self._servers = []
        self._env = daemon.env | {
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "TOKEN": daemon.token,
            "BLACKBOARD_DATA": str(folder / "data"),
            "BLACKBOARD_LISTEN_PORT": "0",
            "PYTHONUNBUFFERED": "1",
            "no_proxy": "127.0.0.1",
        }
        _write_inputs(page, daemon, folder)

    def run(self, command):
        if NOT_RUN.match(command):
            return check_without_running(command)
        command = command.removeprefix("uv run ").replace("--host 0.0.0.0", "--host 127.0.0.1")
        command = re.sub(r"(127\.0\.0\.1|board\.example):7477", self._address, command)
        for start, text in UNTIL_STOPPED.items():
            if command.startswith(start):
                return self._run_until(command, text)
        if NEEDS_NO_SHELL.fullmatch(command):
            ran = run_forked(shlex.split(command)[1:], self._env, cwd=self._folder)
            assert ran.returncode == 0, f"{command}\n{ran.stdout}{ran.stderr}"
            return None
        script = f"set -e; {command.replace('curl ', 'curl --fail-with-body ')}; env -0 > .env"
        ran = subprocess.run(
            ["bash", "-c", script], cwd=self._folder, env=self._env, capture_output=True, text=True
        )
        assert ran.returncode == 0, f"{command}\n{ran.stdout}{ran.stderr}"
        exported = (self._folder / ".env").read_text().split("\0")[:-1]
        self._env = dict(entry.split("=", 1) for entry in exported)
        return None

    def _run_until(self, command, text):
        process = subprocess.Popen(
            ["bash", "-c", f"exec {command}"],
            cwd=self._folder,
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._servers.append(process)
        printed = ""
        while text not in printed:
            line = process.stdout.readline()
            assert line, f"{command}\n{printed}"
            printed += line
        if "--tls-cert" in command:
            # The next command of the page speaks to this server.
            self._address = re.search(r"https://(\S+)", printed)[1]
            self._env["BLACKBOARD_TOKEN"] = (self._folder / "data/admin.token").read_text().strip()
        else:
            self.close()

    def close(self):
        while self._servers:
            process = self._servers.pop()
            process.send_signal(signal.SIGTERM)
            assert "Traceback" not in process.communicate(timeout=60)[0]


def _write_inputs(page, daemon, folder):
    agents = [block for block in blocks_of(page, "python") if "= Agent(" in block]
    files = {
        "answers.csv": "".join(blocks_of(page, "csv")),
        "labels.csv": "worker,item,label\nann,photo-1,cat\n",
        "runbooks/restart.md": "# Restart\n\nDrain the pool first.\n",
        "notes.txt": "The resolver runs on Osprey.\n",
        "chat.jsonl": '{"text": "Who restarted checkout?"}\n',
        "team.py": "\n".join(agents),
        "blackboard.toml": "",
        "redis_url": daemon.redis_url,
    }
    (folder / "runbooks").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(folder / "chain.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
