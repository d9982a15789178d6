"""Running a cluster's servers as child processes, and starting again any that dies."""

import asyncio
import contextlib
import os
import re
import signal
import sys
from pathlib import Path

import typer

from ostraca_cli.terminal import warn
from ostraca_coordinator.map_file import read_map
from ostraca_core import files, local_layout
from ostraca_core.addresses import DEFAULT_HOST, check_can_listen
from ostraca_core.errors import Damaged
from ostraca_shard.storage.data_folder import read_state

_INHERITED = ("OSTRACA_CACHE", "OSTRACA_TUNING")
_STOP_SECONDS = 10.0
_LONGEST_PAUSE_SECONDS = 5.0


class _Child:
    def __init__(
        self, environment: dict[str, str], role: str, folder: Path, port: int, *arguments: str
    ) -> None:
        self._environment = environment
        self.address = f"{DEFAULT_HOST}:{port}"
        self.console = ""  # A coordinator's URL, once it has started.
        self._name = folder.name
        self._arguments = [role, "--data", str(folder), "--supervised", *arguments]
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> bool:
        """Returns whether it came up. If not, it has said why on standard error."""
        ports = [f"--listen={self.address}"]
        if self.console:
            ports.append(f"--http={self.console.removeprefix('http://')}")
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "ostraca_cli", *self._arguments, *ports),
            env=self._environment,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # Ctrl-C then reaches only this process, and the system ends a stopped orphan.
            process_group=0,
        )
        assert self._process.stdout
        if announcement := (await self._process.stdout.readline()).decode():
            self.address = announcement.split()[-1]
            if url := re.search(r"http://\S+", announcement):
                self.console = url[0]
        return bool(announcement)

    async def keep_running(self) -> None:
        pause = 0.0
        while self._process:
            status = await self._process.wait()
            print(f"{self._name} ended with status {status}; starting it again", file=sys.stderr)
            await asyncio.sleep(pause)
            pause = 0.0 if await self.start() else min(2 * pause + 0.25, _LONGEST_PAUSE_SECONDS)

    async def stop(self) -> None:
        if not self._process:
            return
        with contextlib.suppress(ProcessLookupError):
            self._process.terminate()
            self._process.send_signal(signal.SIGCONT)
            try:
                await asyncio.wait_for(self._process.wait(), _STOP_SECONDS)
            except TimeoutError:
                self._process.kill()
        await self._process.wait()


def run_cluster(
    root: Path, shards: int | None, least: int, port: int, settings: dict[str, str]
) -> None:
    """Run at least `least` shard servers. `settings` are the servers' environment variables."""
    # What is set for reaching some other cluster must not reach these servers.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("OSTRACA_") or name in _INHERITED
    }
    environment = inherited | settings
    for each in (port, port + 1) if port else ():
        check_can_listen(f"{DEFAULT_HOST}:{each}")
    with files.lock_folder(root):
        folders = _folders_to_run(root, shards, least)
        with contextlib.suppress(asyncio.CancelledError):
            asyncio.run(_supervise(root, folders, port, environment))


def _folders_to_run(root: Path, shards: int | None, least: int) -> list[Path]:
    """Every server that the folder has had and that was not drained, and new ones if need be."""
    present = local_layout.shard_server_folders(root, 0)
    drained = _drained(root, present)
    kept = len(present) - len(drained)
    if shards and kept > shards:
        warn(f"{root} has {kept} shard servers, so all will run; `ostraca drain` takes one out")
    count = max(shards or kept or min(max(os.cpu_count() or 0, 2), 8), least)
    folders = local_layout.shard_server_folders(root, count + len(drained))
    return [folder for folder in folders if folder not in drained]


def _drained(root: Path, folders: list[Path]) -> set[Path]:
    """A file that cannot be read is left for its own server to complain of."""
    retired, drained = set(), set()
    with contextlib.suppress(Damaged, OSError):
        servers = read_map(local_layout.coordinator_folder(root)).servers
        retired = {server.id for server in servers if server.state == server.RETIRED}
    for folder in folders:
        with contextlib.suppress(Damaged, OSError):
            if read_state(folder).id in retired:
                drained.add(folder)
    return drained


async def _supervise(
    root: Path, folders: list[Path], port: int, environment: dict[str, str]
) -> None:
    async def run() -> None:
        await _start(shards)
        addresses = [f"--shard={shard.address}" for shard in shards]
        front.append(
            _Child(
                environment, "coordinator", local_layout.coordinator_folder(root), port, *addresses
            )
        )
        await _start(front)
        servers = f"{len(shards)} shard server{'s' * (len(shards) > 1)}"
        # In one write, since a script may close the pipe once it has read the first line.
        sys.stdout.write(
            f"Ostraca is ready at {front[0].address} with {servers}; data in {root}\n"
            f"The console is at {front[0].console}/\n"
        )
        sys.stdout.flush()
        await asyncio.gather(*(child.keep_running() for child in front + shards))

    shards = [_Child(environment, "shard", folder, 0) for folder in folders]
    front: list[_Child] = []
    running = asyncio.create_task(run())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
    try:
        await running
    finally:
        for children in (front, shards):
            await asyncio.gather(*(child.stop() for child in children))


async def _start(children: list[_Child]) -> None:
    if not all(await asyncio.gather(*(child.start() for child in children))):
        raise typer.Exit(1)
