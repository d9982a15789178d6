"""Every operation on a cluster and on an index, as steps that do no waiting of their own."""

import contextlib
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, Unpack

from ostraca import _reports
from ostraca._filters import Where, conditions
from ostraca._remote import RemoteConnection
from ostraca._reports import ClusterStatus, IndexStats, Posting, TermFrequency, TermInfo
from ostraca._results import Hit, Results, decode_document, read_hits
from ostraca._searching import (
    Searches,
    SearchOptions,
    read_query,
    search_all,
    search_request,
)
from ostraca._steps import Steps, Stream
from ostraca._transport import SEARCH, Connection, Transport
from ostraca._upload import Document, Upload, new_request_id, read_id
from ostraca_core import limits
from ostraca_core.addresses import DEFAULT_ADDRESS, normalize_address
from ostraca_core.errors import InvalidRequest, OstracaError
from ostraca_core.schema import Analyzer, Field, Schema
from ostraca_core.security import Credentials
from ostraca_protos import ostraca_pb2 as pb

_IDS_PER_DELETE = 10_000
_LONGEST_TIMEOUT_SECONDS = 1e6


class IndexOperations:
    """An index, by name. After a rename it reaches whichever index has the name then."""

    def __init__(self, transport: Transport, name: str) -> None:
        limits.check_index_name(name)
        self._transport = transport
        self.name = name
        self._plain_request = search_request(name).SerializeToString()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def _add(self, docs: Document | Iterable[Document], *, merge: bool = False) -> Steps[int]:
        """Insert or replace documents by id, and return how many, once durable and searchable.

        With `merge`, only the given keys of an existing document are replaced. Bad documents
        raise BulkError at the end, and the good ones are stored.
        """
        if isinstance(docs, str | bytes) or not isinstance(docs, Iterable):
            raise InvalidRequest("add takes a dict or an iterable of dicts")
        upload = Upload(self._transport, self.name, merge)
        try:
            yield from upload.extend([docs] if isinstance(docs, Mapping) else docs)
            return (yield from upload.finish())
        except Exception:
            yield from upload.settle()
            raise

    def _get(self, id: str | int) -> Steps[dict[str, Any] | None]:
        """Return the document as it was added, or None."""
        response = yield from self._transport.call(
            "Get", pb.GetRequest(index=self.name, id=read_id(id))
        )
        return decode_document(response.doc_json) if response.doc_json else None

    def _delete(
        self, ids: str | int | Iterable[str | int] | None = None, *, where: Where | None = None
    ) -> Steps[int]:
        """Delete documents by id or by filter, and return how many there were."""
        if (ids is None) == (where is None):
            raise InvalidRequest("delete takes exactly one of ids and where")
        if ids is None and not where:
            raise InvalidRequest("an empty where would delete everything; drop the index instead")
        if isinstance(ids, bytes | Mapping):
            raise InvalidRequest("ids is an id or a list of ids; pass a filter as where=")
        several = isinstance(ids, Iterable) and not isinstance(ids, str)
        remaining = map(read_id, ids if several else [] if ids is None else [ids])  # type: ignore[arg-type]
        count = 0
        while True:
            request = pb.DeleteRequest(
                index=self.name,
                ids=list(islice(remaining, _IDS_PER_DELETE)),
                where=conditions(where),
                request_id=new_request_id(),
            )
            response: pb.WriteResponse = yield from self._transport.write("Delete", request)
            count += response.count
            if len(request.ids) < _IDS_PER_DELETE:
                return count

    def _search(self, query: str, **options: Unpack[SearchOptions]) -> Steps[Results]:
        """Return the best hits for a query. docs/python.md describes the options."""
        request = (
            search_request(self.name, **options).SerializeToString()
            if options
            else self._plain_request
        )
        searches = Searches(request, [read_query(query)])
        answers: list[Results] = yield from self._transport.call(SEARCH, searches)
        return answers[0]

    def _search_many(
        self, queries: Iterable[str], **options: Unpack[SearchOptions]
    ) -> Steps[list[Results]]:
        """Search for each query with the same options. Much faster than one by one."""
        if isinstance(queries, str) or not isinstance(queries, Iterable):
            raise InvalidRequest("search_many takes a list of queries")
        return (
            yield from search_all(self._transport, search_request(self.name, **options), queries)
        )

    def _count(
        self,
        query: str = "",
        *,
        where: Where | None = None,
        match: str = "any",
        operators: bool = True,
    ) -> Steps[int]:
        """Return exactly how many documents match."""
        results = yield from self._search(
            query, where=where, match=match, operators=operators, limit=0, count=True, docs=False
        )
        return results.total or 0

    def _scan(
        self,
        query: str = "",
        *,
        where: Where | None = None,
        match: str = "any",
        operators: bool = True,
        docs: bool = True,
    ) -> Stream[Hit]:
        """Yield every matching document once, in no order, from one snapshot of each shard."""
        search = search_request(self.name, where=where, match=match, operators=operators, docs=docs)
        search.query, process = read_query(query), os.getpid()
        response = yield from self._transport.call("Scan", pb.ScanRequest(search=search))
        try:
            while response.resume:
                response = yield from self._transport.call(
                    "Scan", pb.ScanRequest(resume=response.resume)
                )
                yield read_hits(response.page)
        finally:
            # A forked child that drops its copy of this scan must not end its parent's.
            if response.resume and process == os.getpid() and not sys.is_finalizing():
                with contextlib.suppress(OstracaError):
                    self._transport.send("CloseScan", pb.CloseScanRequest(resume=response.resume))

    def _term(self, word: str, *, limit: int | None = None) -> Steps[TermInfo]:
        """Return a word's df and postings: all of them, or up to `limit` from each shard."""
        if limit is not None:
            limit = _whole_number("limit", limit, least=0)
        request = pb.PostingsRequest(index=self.name, word=read_query(word), limit=limit)
        first = page = yield from self._transport.call("Postings", request)
        postings: list[Posting] = []
        while page.resume:
            page = yield from self._transport.call(
                "Postings", pb.PostingsRequest(resume=page.resume)
            )
            postings += map(Posting, page.ids, page.tfs, page.shards, strict=True)
        postings.sort(key=lambda posting: (posting.shard, posting.id))
        dfs = list(first.shard_dfs)
        return TermInfo(
            first.term, sum(dfs), first.documents, dfs, list(first.shard_documents), postings
        )

    def _terms(self, prefix: str = "") -> Stream[TermFrequency]:
        """Yield the indexed words that begin with `prefix`, in order, each with its df."""
        request = pb.TermsRequest(index=self.name, prefix=read_query(prefix))
        while True:
            page = yield from self._transport.call("Terms", request)
            yield map(TermFrequency, page.terms, page.dfs, strict=True)
            if not page.resume:
                return
            request.resume = page.resume

    def _stats(self) -> Steps[IndexStats]:
        """Return the documents, words and bytes of the index and of each shard, and its schema."""
        return _reports.read_stats(
            (yield from self._transport.call("Stats", pb.IndexName(index=self.name)))
        )


class ClientOperations[AnyIndex: IndexOperations]:
    _index_type: type[AnyIndex]

    def __init__(
        self,
        address: str | Sequence[str] = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        tls: bool | str | os.PathLike[str] | None = None,
        timeout: float = limits.DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        """Connects on first use. `timeout` is in seconds, for each call or each batch of one.

        TLS is used beyond loopback unless `tls` is False. A path names the authority to trust.
        """
        addresses = list(address) if isinstance(address, list | tuple) else [str(address)]
        if not addresses:
            raise InvalidRequest("a client needs the address of a coordinator")
        credentials = Credentials.of_client(token, tls)
        connectors = [
            partial(RemoteConnection, normalize_address(each), credentials, len(addresses) > 1)
            for each in addresses
        ]
        self._transport = Transport(connectors, _checked_timeout(timeout), is_local=False)

    @classmethod
    def local(
        cls,
        path: str | os.PathLike[str] | None = None,
        shards: int = 1,
        *,
        timeout: float = limits.DEFAULT_TIMEOUT_SECONDS,
    ) -> Self:
        """Run a whole cluster inside this process, in a temporary folder if given no path."""
        root = None if path is None else Path(path).expanduser().absolute()
        client = cls.__new__(cls)
        connect = partial(_embed, root, _whole_number("shards", shards, least=1))
        client._transport = Transport([connect], _checked_timeout(timeout), is_local=True)
        return client

    def index(self, name: str) -> AnyIndex:
        """Refer to an index by its name, without asking whether it exists."""
        return self._index_type(self._transport, name)

    def _create_index(
        self,
        name: str,
        *,
        fields: Mapping[str, Field] | None = None,
        analyzer: str | Analyzer = "english",
        shards: int | None = None,
        replicas: int | None = None,
    ) -> Steps[AnyIndex]:
        """Create an index, by default with one shard on each shard server, and return it."""
        index = self.index(name)
        request = pb.CreateIndexRequest(
            index=name,
            schema=Schema.declare(fields, analyzer).to_wire(),
            **_layout(shards, replicas),
        )
        yield from self._transport.call("CreateIndex", request)
        return index

    def _list_indexes(self) -> Steps[list[str]]:
        """Return the indexes' names, in order."""
        return list((yield from self._transport.call("ListIndexes", pb.Empty())).indexes)

    def _drop_index(self, name: str) -> Steps[None]:
        """Delete an index and all its documents."""
        limits.check_index_name(name)
        yield from self._transport.call("DropIndex", pb.IndexName(index=name))

    def _rename_index(self, old: str, new: str, *, replace: bool = False) -> Steps[None]:
        """Rename an index in one step. With `replace`, any index that had the name is dropped."""
        limits.check_index_name(old)
        limits.check_index_name(new)
        request = pb.RenameIndexRequest(index=old, new_name=new, replace=bool(replace))
        yield from self._transport.call("RenameIndex", request)

    def _rebalance(
        self, name: str, *, shards: int | None = None, replicas: int | None = None
    ) -> Steps[None]:
        """Begin spreading an index evenly over the servers. `status` shows how far it has got."""
        limits.check_index_name(name)
        request = pb.RebalanceRequest(index=name, **_layout(shards, replicas))
        yield from self._transport.call("Rebalance", request)

    def _join(self, address: str) -> Steps[None]:
        """Add a running shard server to the cluster."""
        yield from self._transport.call("Join", pb.ServerAddress(address=str(address)))

    def _drain(self, address: str) -> Steps[None]:
        """Begin moving every shard off a server. Once it is empty, `status` no longer lists it."""
        yield from self._transport.call("Drain", pb.ServerAddress(address=str(address)))

    def _status(self) -> Steps[ClusterStatus]:
        """Return the cluster's health, its servers, and each index's size, shards and copies."""
        return _reports.read_status((yield from self._transport.call("Status", pb.Empty())))


def _embed(root: Path | None, servers: int, timeout: float) -> Connection:
    from ostraca._embedded import EmbeddedConnection

    return EmbeddedConnection(root, servers, timeout)


def _layout(shards: int | None, replicas: int | None) -> dict[str, Any]:
    given = {"shards": shards, "replicas": replicas}
    return {name: _whole_number(name, n, least=1) for name, n in given.items() if n is not None}


def _whole_number(name: str, value: int, least: int) -> int:
    if type(value) is not int or not least <= value < 1 << 31:
        raise InvalidRequest(f"{name} must be a whole number from {least}, not {value!r:.80}")
    return value


def _checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
        raise InvalidRequest("timeout must be a finite, positive number of seconds")
    return min(float(timeout), _LONGEST_TIMEOUT_SECONDS)
