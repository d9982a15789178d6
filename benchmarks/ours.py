"""Ostraca's side of a row: each way in to a running cluster, as a target for the drivers."""

import contextlib

import grpc
import msgspec

from benchmarks.corpus import INDEX
from benchmarks.drivers import Target
from ostraca import AsyncClient, Client
from ostraca_core import rpc
from ostraca_protos import ostraca_pb2 as pb


@contextlib.asynccontextmanager
async def async_client(cluster):
    async def ask(search):
        results = await index.search(search.text, **search.options)
        documents = [hit.doc for hit in results]
        if "facets" in search.options:
            results.facets  # noqa: B018 (reading them decodes them)
        for _ in range(1, search.pages):
            if not (cursor := results.cursor):
                break
            results = await index.search(search.text, after=cursor, **search.options)
            documents += [hit.doc for hit in results]
        return documents

    async with AsyncClient(cluster.address) as client:
        index = client.index(INDEX)
        yield Target(ask, cluster.processes)


@contextlib.asynccontextmanager
async def batches(cluster):
    async def ask(searches):
        answers = await index.search_many([search.text for search in searches])
        return [hit.doc for results in answers for hit in results]

    async with AsyncClient(cluster.address) as client:
        index = client.index(INDEX)
        yield Target(ask, cluster.processes)


@contextlib.asynccontextmanager
async def blocking_client(cluster):
    with Client(cluster.address) as client:
        yield blocking_target(client, cluster.processes)


@contextlib.asynccontextmanager
async def client_per_thread(cluster):
    def ask(search):
        try:
            target = idle.pop()
        except IndexError:
            target = blocking_target(clients.enter_context(Client(cluster.address)), None)
        try:
            return target.ask(search)
        finally:
            idle.append(target)

    idle = []
    with contextlib.ExitStack() as clients:
        yield Target(ask, cluster.processes)


def blocking_target(client, processes):
    index = client.index(INDEX)
    return Target(lambda search: [hit.doc for hit in index.search(search.text)], processes)


@contextlib.asynccontextmanager
async def unary_grpc(cluster):
    async def ask(search):
        response = await call(pb.SearchRequest(index=INDEX, query=search.text), timeout=30)
        return [msgspec.json.decode(hit.doc_json) for hit in response.hits]

    async with grpc.aio.insecure_channel(cluster.address, rpc.CHANNEL_OPTIONS) as channel:
        call = rpc.bind(
            channel, pb.DESCRIPTOR.services_by_name["Ostraca"].methods_by_name["Search"]
        )
        yield Target(ask, cluster.processes)


def count_matches(cluster, searches):
    with Client(cluster.address) as client:
        return [client.index(INDEX).count(search.text) for search in searches]
