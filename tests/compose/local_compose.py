"""Runs a compose file's own commands and health checks as plain processes, with no Docker.

Each service gets a loopback address in place of its host name, and a folder in place of its
mounts. Nothing else in the files is changed.
"""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import yaml

from namespaces.embedded import find_redis_server
from tests.http_proxy import http_proxy

COMPOSE = Path(__file__).parents[2] / "compose"
_SUBNET = "172.29.77."


class LocalCompose(ExitStack):
    def __init__(self, file, folder):
        super().__init__()
        self._folder, self._processes = folder, {}
        self.variables = {}
        """The environment of the `docker compose` command."""
        self._proxy = self.enter_context(http_proxy())
        self._subnet = "127.{}.{}.".format(*random.SystemRandom().sample(range(1, 255), 2))
        self.files = folder / "compose"
        shutil.copytree(COMPOSE, self.files, ignore=shutil.ignore_patterns("secrets"))
        subprocess.run([self.files / "make-secrets.sh"], check=True)
        self._compose = yaml.safe_load((self.files / file).read_text())
        self.services = self._compose["services"]
        self.addresses = {
            name: service.get("networks", {})
            .get("default", {})
            .get("ipv4_address", f"{_SUBNET}{number}")
            .replace(_SUBNET, self._subnet)
            for number, (name, service) in enumerate(self.services.items(), 128)
        }
        server = find_redis_server()
        (folder / "bin").mkdir()
        (folder / "bin/redis-server").symlink_to(server)
        folders = [folder / "bin", Path(sys.executable).parent, os.environ["PATH"], server.parent]
        self._path = os.pathsep.join(map(str, folders))

    def secret(self, name):
        return (self.files / "secrets" / name).read_text().strip()

    def can_run(self, name):
        return shutil.which(self._command(name)[0], path=self._path) is not None

    def _command(self, name):
        return [*self.services[name].get("entrypoint", []), *self.services[name]["command"]]

    def _localize(self, name, text):
        """Replaces the containers' hosts and paths in `text` with local ones."""
        text = re.sub(r"0\.0\.0\.0|localhost", self.addresses[name], str(text))
        hosts = "|".join(self.addresses)
        text = re.sub(
            rf"(?<![\w-])({hosts})(?=:\d{{4}}| -p )", lambda m: self.addresses[m[1]], text
        )
        text = re.sub(r"^\$\{(\w+):-(\w+)\}$", lambda m: self.variables.get(m[1], m[2]), text)
        root = self._folder / name
        text = re.sub(r"/run/secrets|/etc/blackboard|(?<==)/prometheus", rf"{root}\g<0>", text)
        return text.replace(_SUBNET, self._subnet).replace("$$", "$")

    def _mount(self, name):
        service, root = self.services[name], self._folder / name
        mounts = [volume.split(":")[:2] for volume in service.get("volumes", [])]
        mounts += [
            (f"./{self._compose['secrets'][secret]['file']}", f"/run/secrets/{secret}")
            for secret in service.get("secrets", [])
        ]
        (root / "data").mkdir(parents=True, exist_ok=True)
        for source, target in mounts:
            if source.startswith("./"):
                file = root / target.lstrip("/")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(self._localize(name, (self.files / source).read_text()))

    def _spawn(self, name, command, **options):
        data = self._folder / name / "data"
        given = self.services[name].get("environment", {})
        environment = {key: self._localize(name, value) for key, value in given.items()}
        environment.update(PATH=self._path, BLACKBOARD_DATA=str(data), TMPDIR=str(data))
        environment.update(BLACKBOARD_EMBEDDINGS="none", PYTHONUNBUFFERED="1")
        # Docker passes its own proxy on to containers.
        environment.update(http_proxy=self._proxy.url)
        command = [self._localize(name, word) for word in command]
        return subprocess.Popen(command, cwd=data, env=environment, **options)

    def renew_secrets(self):
        shutil.rmtree(self.files / "secrets")
        subprocess.run([self.files / "make-secrets.sh"], check=True)

    def up(self):
        """Starts each service once those that it depends on are healthy."""
        waiting, healthy = [name for name in self.services if self.can_run(name)], set()
        while waiting:
            ready = [n for n in waiting if healthy >= set(self.services[n].get("depends_on", ()))]
            assert ready, f"{waiting} wait for services that cannot run"
            for name in ready:
                self.start(name)
                waiting.remove(name)
            for name in ready:
                self._await_health(name)
                healthy.add(name)

    def start(self, name):
        for port in (6379, 26379, 7477, 9090):
            socket.create_server((self.addresses[name], port)).close()  # Raises if it is taken.
        self._mount(name)
        with (self._folder / f"{name}.log").open("ab") as log:
            self._processes[name] = self._spawn(
                name, self._command(name), stdout=log, stderr=log, start_new_session=True
            )
        self.callback(self.kill, name)

    def _await_health(self, name):
        kind, *test = self.services[name]["healthcheck"]["test"]
        command = ["sh", "-c", *test] if kind == "CMD-SHELL" else test
        deadline = time.monotonic() + 120
        while self._spawn(name, command, stderr=subprocess.DEVNULL).wait():
            is_alive = self._processes[name].poll() is None and time.monotonic() < deadline
            assert is_alive, (self._folder / f"{name}.log").read_text()
            time.sleep(0.3)

    def kill(self, name):
        if process := self._processes.pop(name, None):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
