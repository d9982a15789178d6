"""Real servers for tests: each its own process on a loopback port that the system picks."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import sys
import time

OSTRACA = [sys.executable, "-m", "ostraca_cli"]


class Server:
    """A shard server or a coordinator. It keeps its addresses across restarts."""

    def __init__(self, role, folder, *arguments, environment=None):
        self.role, self.folder, self.arguments = role, folder, arguments
        self.address = "127.0.0.1:0"
        self.http = None  # A started coordinator's URL, such as "http://127.0.0.1:41234".
        self.environment = dict(environment or {})
        self.process = None

    def launch(self):
        command = [self.role, "--listen", self.address, "--supervised"]
        command += ["--data", self.folder] if self.folder else []
        http = {"OSTRACA_HTTP": self.http.partition("://")[2] if self.http else "127.0.0.1:0"}
        self.process = subprocess.Popen(
            [*OSTRACA, *command, *self.arguments],
            env=os.environ | http | self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def wait_until_listening(self):
        announcement = self.process.stdout.readline()
        assert announcement, f"the {self.role} server did not start"
        self.address = announcement.split()[-1]
        if url := re.search(r"https?://\S+", announcement):
            self.http = url[0]

    def start(self, file_size_limit=None):
        self.launch()
        if file_size_limit is not None:
            self.limit_files(file_size_limit)
        self.wait_until_listening()

    def limit_files(self, size=resource.RLIM_INFINITY):
        """Make writing past this offset fail in every file, much as on a full disk."""
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    @contextlib.contextmanager
    def stopped(self):
        self.kill()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self, number=signal.SIGKILL):
        if self.process:
            self.process.send_signal(number)
            self.process.wait()
            self.process.stdin.close()
            self.process.stdout.close()
            self.process = None


class Cluster:
    def __init__(self, root, shard_servers, *flags):
        """`flags` are the coordinator's."""
        self._flags = flags
        self.shards = [Server("shard", root / f"shard-{n}") for n in range(shard_servers)]
        self.coordinator = Server("coordinator", root / "coordinator")

    @property
    def address(self):
        return self.coordinator.address

    def __enter__(self):
        try:
            for shard in self.shards:
                shard.launch()
            for shard in self.shards:
                shard.wait_until_listening()
            addresses = [f"--shard={shard.address}" for shard in self.shards]
            self.coordinator.arguments = [*addresses, *self._flags]
            self.coordinator.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for server in (self.coordinator, *self.shards):
            server.kill()


def eventually(check, seconds=15.0, errors=()):
    """Return the first truthy result of `check`, which may raise `errors` meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
        except errors:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() <= deadline, "the condition never held"
        time.sleep(0.05)
