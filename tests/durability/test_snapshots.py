"""Reads that take several rounds stay on one snapshot per shard, however much is written."""

import json

from hand_driven import FIELDS, HandDriven, document, documents, send, stored
from ostraca_core.hashing import hash_id
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.ostraca_pb2 import ScanRequest, SearchRequest
from ostraca_shard.service import ShardService
from reference import Reference, pairs


def test_a_search_with_a_write_before_every_round_is_exact_and_not_starved(monkeypatch, tmp_path):
    answer, rounds, states = ShardService.call, [], []
    reference, query = Reference(FIELDS), "w0 w3 w7"
    options = {"limit": 300}  # So many that the documents come in a third round.

    async def write_first(service, call):
        if (operation := call.WhichOneof("operation")) in ("gather", "search", "fetch"):
            doc = document(len(rounds) % 5, len(rounds))
            rounds.append(operation)
            write = pb.Call(server=call.server, index=call.index, timeout_seconds=30)
            write.map_version = call.map_version
            write.shards.append(hash_id(doc["id"].encode()) >> 63)
            write.write.ids.append(doc["id"])
            write.write.docs.append(json.dumps(doc).encode())
            assert (await answer(service, write)).written.parts[0].response.count == 1
            reference.add(doc)
            if operation == "gather":
                hits = reference.search(query, **options)
                states.append((hits, [reference.get(id) for id, _ in hits]))
        return await answer(service, call)

    monkeypatch.setattr(ShardService, "call", write_first)
    with HandDriven(monkeypatch, tmp_path) as cluster:
        index = cluster.client.create_index("docs", fields=FIELDS, shards=2)
        index.add(documents(range(40)))
        reference.add(documents(range(40)))
        for _ in range(20):
            results = index.search(query, snippets=True, **options)
            assert (pairs(results), [hit.doc for hit in results]) == states[-1]
    # Only the first remembered statistics are tried in vain.
    assert rounds.count("fetch") == 20
    assert len(rounds) <= 3 * 20 + 2


def test_a_scan_sees_one_snapshot_through_writes_flushes_and_merges(monkeypatch, tmp_path):
    monkeypatch.setattr("ostraca_shard.search.scans._PAGE_HITS", 7)
    with HandDriven(monkeypatch, tmp_path, servers=2) as cluster:
        index = cluster.client.create_index("docs", fields=FIELDS)
        index.add(documents(range(100)))
        cluster.flush()
        before, seen = stored(index), []
        for number, hit in enumerate(index.scan()):
            seen.append((hit.id, hit.doc))
            if number % 20 == 0:
                index.delete(range(number, number + 10))
                index.add(documents(range(50, 150), number + 1))
                cluster.flush()
                cluster.merge()
        assert sorted(seen) == sorted(before.items())
        assert stored(index) != before


def test_scans_that_nobody_reads_do_not_keep_others_out(monkeypatch, tmp_path):
    monkeypatch.setattr("ostraca_shard.search.scans._MOST_OPEN", 3)
    monkeypatch.setattr("ostraca_shard.search.scans._PAGE_HITS", 2)
    monkeypatch.setattr("ostraca_shard.search.scans._UNCLAIMED_SECONDS", 0)
    with HandDriven(monkeypatch, tmp_path) as cluster:
        index = cluster.client.create_index("docs")
        index.add(documents(range(9)))
        next(reading := index.scan())
        for _ in range(5):
            send(cluster.client, "Scan", ScanRequest(search=SearchRequest(index="docs")))
        assert len(stored(index)) == 9
        assert len(list(reading)) == 8
