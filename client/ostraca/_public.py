"""The blocking and the async face of the same operations."""

import asyncio
from collections.abc import AsyncIterable, Iterable
from typing import Self

from ostraca._exiting import pools_have_stopped
from ostraca._operations import ClientOperations, IndexOperations
from ostraca._steps import awaitable, blocking, iterating, iterating_async, run_async
from ostraca._upload import Document, Upload


class Index(IndexOperations):
    """An index, by name. Get one from `Client.create_index` or `Client.index`."""

    add = blocking(IndexOperations._add)
    get = blocking(IndexOperations._get)
    delete = blocking(IndexOperations._delete)
    search = blocking(IndexOperations._search)
    search_many = blocking(IndexOperations._search_many)
    count = blocking(IndexOperations._count)
    scan = iterating(IndexOperations._scan)
    term = blocking(IndexOperations._term)
    terms = iterating(IndexOperations._terms)
    stats = blocking(IndexOperations._stats)


class AsyncIndex(IndexOperations):
    """As `Index`, but awaited. `scan` and `terms` are async iterators."""

    get = awaitable(IndexOperations._get)
    delete = awaitable(IndexOperations._delete)
    search = awaitable(IndexOperations._search)
    search_many = awaitable(IndexOperations._search_many)
    count = awaitable(IndexOperations._count)
    scan = iterating_async(IndexOperations._scan)
    term = awaitable(IndexOperations._term)
    terms = iterating_async(IndexOperations._terms)
    stats = awaitable(IndexOperations._stats)

    async def add(
        self, docs: Document | Iterable[Document] | AsyncIterable[Document], *, merge: bool = False
    ) -> int:
        """As `Index.add`, and takes an async iterable too."""
        if not isinstance(docs, AsyncIterable):
            return await run_async(self._add(docs, merge=merge))
        upload = Upload(self._transport, self.name, merge)
        try:
            async for doc in docs:
                await run_async(upload.extend([doc]))
            return await run_async(upload.finish())
        except Exception:
            await run_async(upload.settle())
            raise


class Client(ClientOperations[Index]):
    """A cluster, through one or more coordinators. Safe to share between threads."""

    _index_type = Index

    create_index = blocking(ClientOperations[Index]._create_index)
    list_indexes = blocking(ClientOperations[Index]._list_indexes)
    drop_index = blocking(ClientOperations[Index]._drop_index)
    rename_index = blocking(ClientOperations[Index]._rename_index)
    rebalance = blocking(ClientOperations[Index]._rebalance)
    join = blocking(ClientOperations[Index]._join)
    drain = blocking(ClientOperations[Index]._drain)
    status = blocking(ClientOperations[Index]._status)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(ClientOperations[AsyncIndex]):
    """As `Client`, but awaited. It is tied to no event loop."""

    _index_type = AsyncIndex

    create_index = awaitable(ClientOperations[AsyncIndex]._create_index)
    list_indexes = awaitable(ClientOperations[AsyncIndex]._list_indexes)
    drop_index = awaitable(ClientOperations[AsyncIndex]._drop_index)
    rename_index = awaitable(ClientOperations[AsyncIndex]._rename_index)
    rebalance = awaitable(ClientOperations[AsyncIndex]._rebalance)
    join = awaitable(ClientOperations[AsyncIndex]._join)
    drain = awaitable(ClientOperations[AsyncIndex]._drain)
    status = awaitable(ClientOperations[AsyncIndex]._status)

    async def close(self) -> None:
        if pools_have_stopped():
            self._transport.close()
        else:
            await asyncio.to_thread(self._transport.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
