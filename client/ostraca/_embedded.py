"""`Client.local`: a coordinator and shard servers on a thread of the caller's process."""

import asyncio
import contextlib
import shutil
import tempfile
import threading
from pathlib import Path
from typing import Any

import uvloop

from ostraca._exiting import pools_have_stopped
from ostraca._searching import read_reply
from ostraca._steps import Pending
from ostraca._transport import SEARCH
from ostraca_core import local_layout
from ostraca_core.errors import InvalidRequest, Unavailable, as_ostraca_error
from ostraca_protos.cluster_pb2 import Call, Reply
from ostraca_protos.ostraca_pb2 import SearchCalls

_IMPATIENT_SECONDS = 2.0


class _LastingLoop(uvloop.Loop):
    """Does the thread pools' work itself once the main thread has ended."""

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        try:
            return super().run_in_executor(executor, func, *args)
        except RuntimeError:
            if not pools_have_stopped():
                raise
        done = self.create_future()
        try:
            done.set_result(func(*args))
        except Exception as error:
            done.set_exception(error)
        return done


class EmbeddedConnection:
    withdrawn = False

    def __init__(self, path: Path | None, servers: int, timeout: float) -> None:
        self._timeout = timeout
        self.broken = self._stopping = False
        self._loop = _LastingLoop()
        self._coordinator: asyncio.Future[Any] = self._loop.create_future()
        self._stop = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._lock = threading.RLock()
        serving = self._serve(path, servers)
        self._thread = threading.Thread(
            target=self._run, args=[serving], name="ostraca", daemon=True
        )
        self._thread.start()

    def send(self, method: str, request: Any) -> Pending:
        # The coordinator keeps the deadline, which so leaves out compiling the kernels.
        pending = Pending()
        with self._lock:
            if self._stopping:
                pending.settle(InvalidRequest("this client is closed"))
            else:
                self._loop.call_soon_threadsafe(self._begin, method, request, pending)
        return pending

    def close(self, patiently: bool) -> None:
        with self._lock:
            if not self._stopping:
                self._stopping = self.broken = True
                self._loop.call_soon_threadsafe(self._stop.set)
        if threading.current_thread() is not self._thread:
            self._thread.join(None if patiently else _IMPATIENT_SECONDS)

    def _run(self, serving: Any) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serving)

    async def _serve(self, path: Path | None, servers: int) -> None:
        # At interpreter exit no thread can be started to flush. The log has every write anyway.
        with contextlib.suppress(RuntimeError):
            async with contextlib.AsyncExitStack() as stack:
                try:
                    self._coordinator.set_result(_start(stack, path, servers))
                except Exception as error:
                    await stack.aclose()
                    self._coordinator.set_exception(as_ostraca_error(error))
                    self.broken = True
                await self._stop.wait()
                await asyncio.gather(*self._tasks)

    def _begin(self, method: str, request: Any, pending: Pending) -> None:
        task = self._loop.create_task(self._answer(method, request, pending))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, method: str, request: Any, pending: Pending) -> None:
        try:
            coordinator = await self._coordinator
            if method == SEARCH:
                options, queries = request
                call = SearchCalls.Call(
                    request=options, queries=queries, timeout_seconds=self._timeout
                )
                pending.settle(read_reply(await coordinator.searches.search(call)))
            else:
                pending.settle(await coordinator.call(method, request, self._timeout))
        except Exception as error:
            pending.settle(as_ostraca_error(error))


def _start(stack: contextlib.AsyncExitStack, path: Path | None, servers: int) -> Any:
    # Imported here, on the cluster's own thread, since loading Numba would stall an event loop.
    from ostraca_coordinator.map_file import MapFile
    from ostraca_coordinator.service import Coordinator, Settings
    from ostraca_core.link import LocalLink
    from ostraca_shard.service import ShardService

    root = path or Path(tempfile.mkdtemp(prefix="ostraca-"))
    if path is None:
        stack.callback(shutil.rmtree, root, ignore_errors=True)
    services: dict[str, ShardService] = {}

    def connect(name: str) -> LocalLink:
        async def answer(call: Call) -> Reply:
            if name in services:
                return await services[name].call(call)
            return Reply(error=Unavailable(f"its data folder is no longer in {root}").to_wire())

        return LocalLink(answer)

    for folder in local_layout.shard_server_folders(root, servers):
        service = services[folder.name] = ShardService(folder, connect)
        service.start()
        stack.push_async_callback(service.close)
    store = MapFile(local_layout.coordinator_folder(root))
    stack.push_async_callback(store.close)  # Even if the coordinator refuses to start.
    coordinator = Coordinator(store, list(services), connect, Settings())
    coordinator.start()
    stack.push_async_callback(coordinator.close)
    return coordinator
