"""OpenSearch's side of a row. It must run on this machine, so that its CPU can be read."""

import asyncio
import contextlib
import sys
import time
from itertools import islice
from urllib.parse import urlsplit

import msgspec

from benchmarks.drivers import Target
from benchmarks.features import COMBINED
from benchmarks.processes import ProcessTree
from benchmarks.raw_http import Pool, request

_BULK_DOCUMENTS = 5000
_BULKS_IN_FLIGHT = 4
_HIT_KEYS = ("_id", "_score", "_source", "highlight", "_explanation", "sort")
_WANTED = [*(f"hits.hits.{key}" for key in _HIT_KEYS), "hits.total", "aggregations", "error"]
_COPIED = {"type": "text", "index": False, "copy_to": COMBINED}
# Ostraca ranks title and text as one bag of words, and indexes each word once.
_MAPPINGS = {
    "dynamic": False,
    "properties": {
        "title": _COPIED,
        "text": _COPIED,
        COMBINED: {"type": "text", "analyzer": "standard", "position_increment_gap": 100},
        "source": {"type": "keyword"},
        "words": {"type": "long"},
    },
}
_SETTINGS = {
    "number_of_replicas": 0,
    "requests.cache.enable": False,
    "refresh_interval": -1,
    "store.stats_refresh_interval": "0s",  # Or the size on disk may be ten seconds old.
    "translog.durability": "request",
    "translog.flush_threshold_size": "2gb",
}


class _Identified(msgspec.Struct):
    id: str | int


class OpenSearch:
    def __init__(self, url, shards):
        self._url, self._shards = url, shards
        self._index = f"ostraca-benchmark-{shards}"
        address = urlsplit(url)
        if address.scheme != "http" or address.hostname not in ("localhost", "127.0.0.1", "::1"):
            sys.exit(f"OpenSearch must be on this machine, as http://127.0.0.1:9200, not {url}")
        self.pool = Pool(address.hostname, address.port or 80)
        # It shortens responses, but makes the server parse each _source. See the warm-up.
        self.use_filter_path = False

    async def connect(self):
        try:
            nodes = await self._call("GET", "/_nodes/_local/process")
        except OSError as error:
            sys.exit(f"no OpenSearch at {self._url}: {error}")
        (node,) = nodes["nodes"].values()
        self.version = node["version"]
        self.processes = ProcessTree(node["process"]["id"])

    async def holds(self, documents):
        counted = await self._call("GET", f"/{self._index}/_count?ignore_unavailable=true")
        return counted["count"] == documents

    async def drop(self):
        await self._call("DELETE", f"/{self._index}?ignore_unavailable=true")

    async def load(self, lines):
        """Index afresh, and return the seconds until all was durable and searchable."""
        read_id = msgspec.json.Decoder(_Identified).decode

        async def send_bulks():
            while chunk := list(islice(lines, _BULK_DOCUMENTS)):
                body = b"".join(
                    b'{"index":{"_id":%b}}\n%b\n'
                    % (msgspec.json.encode(read_id(line).id), line.rstrip())
                    for line in chunk
                )
                path = f"/{self._index}/_bulk?filter_path=errors"
                if (await self._call("POST", path, body))["errors"]:
                    raise ConnectionError("OpenSearch refused some documents")

        await self.drop()
        started = time.perf_counter()
        settings = {**_SETTINGS, "number_of_shards": self._shards}
        await self._call("PUT", f"/{self._index}", {"settings": settings, "mappings": _MAPPINGS})
        await asyncio.gather(*(send_bulks() for _ in range(_BULKS_IN_FLIGHT)))
        await self._call("POST", f"/{self._index}/_refresh")
        return time.perf_counter() - started

    async def merge(self):
        for step in ("_forcemerge?max_num_segments=1", "_refresh", "_flush"):
            await self._call("POST", f"/{self._index}/{step}")

    async def disk_megabytes(self):
        stats = await self._call("GET", f"/{self._index}/_stats/store")
        return stats["_all"]["primaries"]["store"]["size_in_bytes"] / 1e6

    async def count_matches(self, searches):
        path = f"/{self._index}/_count"
        return [(await self._call("POST", path, search.body))["count"] for search in searches]

    def searching(self, searches, global_idf=False):
        """Return a target and its prepared requests."""
        path = f"/{self._index}/_search?allow_partial_search_results=false"
        path += "&search_type=dfs_query_then_fetch" * global_idf
        path += f"&filter_path={','.join(_WANTED)}" * self.use_filter_path

        async def ask(prepared):
            first, search = prepared
            hits = page = _hits(await self.pool.send(first))
            for _ in range(1, search.pages):
                if len(page) < 10:
                    break
                body = {**_body(search), "search_after": page[-1]["sort"]}
                page = _hits(await self._call("POST", path, body))
                hits = hits + page
            return [hit["_source"] for hit in hits]

        prepared = [(request("POST", path, _body(search)), search) for search in searches]
        return Target(ask, self.processes), prepared

    def multi_searching(self, batches):
        path = f"/{self._index}/_msearch"
        filters = ",".join(f"responses.{each}" for each in _WANTED)
        path += f"?filter_path=took,{filters}" * self.use_filter_path

        async def ask(prepared):
            responses = (await self.pool.send(prepared)).get("responses", ())
            return [hit["_source"] for response in responses for hit in _hits(response)]

        def lines(batch):
            header = {"allow_partial_search_results": False}
            return [line for search in batch for line in (header, _body(search))]

        encode = msgspec.json.Encoder().encode_lines
        prepared = [request("POST", path, encode(lines(batch))) for batch in batches]
        return Target(ask, self.processes), prepared

    @contextlib.contextmanager
    def official_client(self, search_type):
        """Yields a function like `searching`, through opensearch-py."""
        import opensearchpy

        def ask(body):
            response = client.search(index=self._index, body=body, search_type=search_type)
            return [hit["_source"] for hit in _hits(response)]

        with opensearchpy.OpenSearch(self._url, pool_maxsize=64) as client:
            yield lambda searches: (Target(ask, self.processes), list(map(_body, searches)))

    async def _call(self, method, path, body=b""):
        return await self.pool.send(request(method, path, body))


def _body(search):
    return {"track_total_hits": False, **search.body}


def _hits(response):
    if "error" in response:
        raise ConnectionError(f"OpenSearch failed a search: {response['error']}")
    return response.get("hits", {}).get("hits", [])
