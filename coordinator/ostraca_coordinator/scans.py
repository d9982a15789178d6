"""Reading every match, or every posting, a page at a time from one snapshot per shard.

The shard servers hold the snapshots. The client holds the place, so a coordinator holds nothing.
"""

import asyncio
import time
import uuid

from google.protobuf.message import DecodeError

from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster, soon
from ostraca_coordinator.options import filters_for
from ostraca_coordinator.planning import plan_batch
from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.errors import InvalidRequest, Unavailable
from ostraca_core.packing import unpack, unpack_floats
from ostraca_core.scoring import parse_scorer
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.ostraca_pb2 import (
    PostingsRequest,
    PostingsResponse,
    ScanResponse,
    SearchRequest,
)


async def open_matches(attempt: Attempt, request: SearchRequest) -> ScanResponse:
    parse_scorer(request.scorer)
    filters = await filters_for(request.where, attempt.route.schema)
    scan = pb.Scan(search=pb.Search(filters=filters, docs=int(not request.no_docs)))
    await plan_batch(attempt, request, [request.query], scan.search.queries)
    return ScanResponse(resume=(await _open(attempt, scan))[0])


async def open_postings(attempt: Attempt, request: PostingsRequest) -> PostingsResponse:
    word = request.word
    words = analysis_for(attempt.route.schema.analyzer).words_of(word)
    found = [each.term for each in words if not each.paired]
    if len(found) > 1:
        raise InvalidRequest(f"{word!r:.80} is {len(found)} words; ask for one at a time")
    # No word is a space, so that stands in for one that the analyzer removes.
    term = b"".join(found) or b" "
    limit = request.limit if request.HasField("limit") else None
    resume, replies = await _open(attempt, pb.Scan(term=term, shard_limit=limit))
    rows = sorted(
        row
        for target, scanned in zip(attempt.targets, replies, strict=True)
        for row in zip(
            map(attempt.route.numbers.get, target.shards),
            scanned.shard_sizes,
            scanned.shard_documents,
            strict=True,
        )
    )
    _, dfs, documents = zip(*rows, strict=True)
    return PostingsResponse(
        term=term.decode().strip(),
        documents=sum(documents),
        shard_dfs=dfs,
        shard_documents=documents,
        resume=resume,
    )


async def next_matches(cluster: Cluster, resume: bytes, deadline: float) -> ScanResponse:
    scanned, resume = await _next_page(cluster, resume, deadline)
    return ScanResponse(page=scanned.page, resume=resume)


async def next_postings(cluster: Cluster, resume: bytes, deadline: float) -> PostingsResponse:
    scanned, resume = await _next_page(cluster, resume, deadline)
    ids, tfs = unpack(scanned.page.ids), unpack_floats(scanned.page.scores)
    return PostingsResponse(
        ids=map(bytes.decode, ids), tfs=map(int, tfs), shards=scanned.shards, resume=resume
    )


async def close(cluster: Cluster, resume: bytes, deadline: float) -> None:
    state = _read_state(cluster, resume)
    scan = pb.Scan(id=state.id, close=True)
    await asyncio.gather(
        *(_send(cluster, part.server, scan, soon(deadline)) for part in state.parts)
    )


async def _open(attempt: Attempt, scan: pb.Scan) -> tuple[bytes, list[pb.Scanned]]:
    scan.id = uuid.uuid4().hex
    replies = [reply.scanned for reply in await attempt.ask_all(pb.Call(scan=scan))]
    state = pb.ScanState(id=scan.id)
    for target, scanned in zip(attempt.targets, replies, strict=True):
        if scanned.size:
            state.parts.add(server=target.server, size=scanned.size)
    return _token(state), replies


async def _next_page(cluster: Cluster, resume: bytes, deadline: float) -> tuple[pb.Scanned, bytes]:
    """Read from the first server that has any left, and renew the others' leases."""
    await cluster.ready(deadline)
    state = _read_state(cluster, resume)
    scans = [
        pb.Scan(id=state.id, read=not at, offset=state.offset) for at in range(len(state.parts))
    ]
    replies = await asyncio.gather(
        *(
            _send(cluster, part.server, scan, deadline)
            for part, scan in zip(state.parts, scans, strict=True)
        )
    )
    for part, reply in zip(state.parts, replies, strict=True):
        if reply.HasField("error"):
            server = cluster.addresses[part.server]
            raise Unavailable(f"the shard server {server}: {reply.error.message}")
    state.offset += replies[0].scanned.size
    if state.offset >= state.parts[0].size:
        del state.parts[0]
        state.offset = 0
    return replies[0].scanned, _token(state)


def _send(
    cluster: Cluster, server: str, scan: pb.Scan, deadline: float
) -> asyncio.Future[pb.Reply]:
    call = pb.Call(server=server, scan=scan, timeout_seconds=deadline - time.monotonic())
    return cluster.links[cluster.addresses[server]].call(call)


def _token(state: pb.ScanState) -> bytes:
    return state.SerializeToString() if state.parts else b""


def _read_state(cluster: Cluster, resume: bytes) -> pb.ScanState:
    try:
        state = pb.ScanState.FromString(resume)
    except DecodeError:
        state = pb.ScanState()
    if not state.parts or any(part.server not in cluster.addresses for part in state.parts):
        raise InvalidRequest("resume is not from a scan of this cluster")
    return state
