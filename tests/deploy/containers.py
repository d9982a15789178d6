"""A deployment's containers as plain processes, with their hosts, ports and paths made local."""

import contextlib
import os
import random
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from ostraca import Client, OstracaError
from ostraca_core.local_layout import cache_folder
from processes import eventually

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
ADDRESS = re.compile(r"([\w.-]+):(\d{4})\b")
_PATH = re.compile(r"(?:^|(?<==))(/\w+)")


def tool(name):
    if not (path := shutil.which(name)):
        give_up = pytest.fail if os.environ.get("OSTRACA_NO_SKIPS") else pytest.skip
        give_up(f"{name} is not on PATH")
    return path


def output_of(*command, **options):
    run = subprocess.run(command, capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@dataclass
class Container:
    host: str
    command: list[str]
    environment: dict[str, str]
    mounts: dict[str, dict[str, bytes]] = field(default_factory=dict)  # Each with its files.
    spec: dict = field(default_factory=dict)

    @property
    def role(self):
        return self.command[1] if self.command[0] == "ostraca" else self.command[0]

    @property
    def addresses(self):
        found = ADDRESS.findall(" ".join([*self.command, *self.environment.values()]))
        return [(host, int(port)) for host, port in found]

    @property
    def ports(self):
        ports = [port for host, port in self.addresses if host == "0.0.0.0"]
        return [*ports, ports[0] + 1] if self.role == "coordinator" else ports


class Deployment(contextlib.ExitStack):
    def __init__(self, containers, root):
        super().__init__()
        self.containers, self.root, self.processes = containers, root, {}
        wanted = [(each.host, port) for each in containers for port in each.ports]
        self.ports = dict(zip(wanted, _free_ports(len(wanted)), strict=True))

    def of_role(self, role):
        return [each for each in self.containers if each.role == role]

    def address(self, container):
        return f"127.0.0.1:{self.ports[container.host, container.ports[0]]}"

    def folder(self, container, mount):
        folder = self.root / container.host / mount.lstrip("/")
        if not folder.exists():
            folder.mkdir(parents=True)
            for name, content in container.mounts[mount].items():
                (folder / name).write_bytes(content)
        return folder

    def start(self, *containers):
        for container in containers:
            command, environment = self.invocation(container, container.command)
            process = self.processes[container.host] = subprocess.Popen(command, env=environment)
            self.callback(self.end, process)

    def end(self, process):
        process.kill()
        process.wait()

    def run(self, container, command):
        """Run a command to its end, as if inside the container."""
        command, environment = self.invocation(container, command)
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    def invocation(self, container, command):
        def localize(text):
            text = _PATH.sub(lambda path: str(self.folder(container, path[1])), text)
            return self.on_loopback(container, text)

        environment = {name: localize(value) for name, value in container.environment.items()}
        environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment["OSTRACA_CACHE"] = str(cache_folder())
        return list(map(localize, command)), environment

    def on_loopback(self, container, text):
        """An address at which no container listens is a KeyError."""

        def local(address):
            host = container.host if address[1] == "0.0.0.0" else address[1]
            return f"127.0.0.1:{self.ports[host, int(address[2])]}"

        return ADDRESS.sub(local, text)

    def connect(self, token, tls):
        """Return a client, once every coordinator has found every shard server."""
        addresses = [self.address(each) for each in self.of_role("coordinator")]

        def is_whole(client):
            assert all(process.poll() is None for process in self.processes.values())
            servers = client.status().servers
            return sum(server.up for server in servers) == len(self.of_role("shard"))

        for address in addresses:
            with Client(address, token=token, tls=tls) as client:
                eventually(lambda: is_whole(client), 90, OstracaError)
        return self.enter_context(Client(addresses, token=token, tls=tls))


def _free_ports(count):
    """In a row, and below those that the system gives to outgoing connections."""
    while True:
        ports = range(first := random.SystemRandom().randrange(10_000, 30_000), first + count)
        with contextlib.suppress(OSError):
            for port in ports:
                socket.create_server(("127.0.0.1", port)).close()
            return ports
