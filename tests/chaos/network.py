"""Partitions without root: every server is reached through a loopback proxy of its own.

All callers share a server's address, since the cluster map holds only one. So a proxy asks /proc
which of our processes owns each connection.
"""

import asyncio
import contextlib
import os
import threading
from pathlib import Path

CLIENT = "client"  # The test's own process.
_POLL_SECONDS = 0.02


class Network:
    """A node has a `name`, a `process` and the `address` at which that listens."""

    def __init__(self):
        self._nodes = []
        self._held, self._refused = [], []  # Of (sender, receiver). Two cuts may share a pair.
        self._connections = {}  # Each one's task, and its two ends.
        self._listening = threading.Event()
        self._listeners = []

    def __enter__(self):
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True)
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def attach(self, node):
        """Return the address at which others should call the node."""
        self._nodes.append(node)
        opening = asyncio.start_server(lambda *ends: self._relay(node, *ends), "127.0.0.1", 0)
        self._listeners.append(asyncio.run_coroutine_threadsafe(opening, self._loop).result())
        return f"127.0.0.1:{self._listeners[-1].sockets[0].getsockname()[1]}"

    @contextlib.contextmanager
    def cut(self, senders, receivers, manner):
        """Part two lists of names, in one of three manners.

        `one-way` holds up the senders' bytes, and `silent` the receivers' too. As with TCP, those
        arrive late once the cut heals. `refused` closes the connections instead.
        """
        pairs = [(sender, receiver) for sender in senders for receiver in receivers]
        if manner != "one-way":
            pairs += [pair[::-1] for pair in pairs]
        cuts = self._refused if manner == "refused" else self._held
        cuts += pairs
        self._loop.call_soon_threadsafe(self._close_refused)
        try:
            yield
        finally:
            for pair in pairs:
                cuts.remove(pair)

    async def _serve(self):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        self._listening.set()
        await self._closing.wait()
        for listener in self._listeners:
            listener.close()

    def _close_refused(self):
        for task, ends in self._connections.items():
            if ends in self._refused:
                task.cancel()

    async def _relay(self, node, from_caller, to_caller):
        with contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.suppress(OSError, asyncio.CancelledError))
            stack.callback(to_caller.close)
            if not node.is_listening:
                return
            ports = [to_caller.get_extra_info(end)[1] for end in ("peername", "sockname")]
            caller = await asyncio.to_thread(self._owner, *ports)
            if not caller or not node.is_listening or (caller, node.name) in self._refused:
                return
            self._connections[asyncio.current_task()] = caller, node.name
            stack.callback(self._connections.pop, asyncio.current_task())
            from_node, to_node = await asyncio.open_connection(*node.address.split(":"))
            stack.callback(to_node.close)
            pumps = [
                asyncio.create_task(self._pump(from_caller, to_node, (caller, node.name))),
                asyncio.create_task(self._pump(from_node, to_caller, (node.name, caller))),
            ]
            for pump in pumps:
                stack.callback(pump.cancel)
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)

    async def _pump(self, reader, writer, direction):
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                await self._until_open(direction)
                writer.write(data)
                await writer.drain()
        await self._until_open(direction)  # Nor does the news of a closing cross a cut.

    async def _until_open(self, direction):
        while direction in self._held:
            await asyncio.sleep(_POLL_SECONDS)

    def _owner(self, local_port, remote_port):
        """The name of the process at the calling end, or None if it has gone."""
        link = f"socket:[{_inode(local_port, remote_port)}]"
        running = {node.name: process.pid for node in self._nodes if (process := node.process)}
        pids = running | {CLIENT: os.getpid()}
        return next((name for name, pid in pids.items() if link in _open_files(pid)), None)


def _inode(local_port, remote_port):
    local, remote = f":{local_port:04X}", f":{remote_port:04X}"
    for table in ("tcp6", "tcp"):  # gRPC reaches IPv4 through IPv6 sockets where it can.
        with contextlib.suppress(FileNotFoundError):
            for line in Path("/proc/net", table).read_text().splitlines():
                if local in line and (row := line.split())[1].endswith(local):  # noqa: SIM102
                    if row[2].endswith(remote) and row[9] != "0":
                        return row[9]
    return None


def _open_files(pid):
    with contextlib.suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{number}")
