"""A request that is sent again with the same id changes nothing, and gets the same answer."""

import json

import pytest

from hand_driven import HandDriven, documents, send, stored
from ostraca import InvalidRequest
from ostraca._filters import conditions
from ostraca_protos.cluster_pb2 import Written
from ostraca_protos.ostraca_pb2 import AddRequest, DeleteRequest, WriteResponse
from ostraca_shard.storage.receipts import MOST_BYTES, Receipts, receipt_for

INTERRUPTIONS = {
    "nothing": lambda cluster: None,
    "flush": lambda cluster: cluster.flush(),
    "restart": lambda cluster: cluster.restart(),
    "crash": lambda cluster: cluster.restart(flush=False),
}


@pytest.fixture
def local(monkeypatch, tmp_path):
    with HandDriven(monkeypatch, tmp_path, servers=2) as cluster:
        cluster.client.create_index("docs")
        yield cluster


def adding(docs, request_id):
    ids, texts = [doc["id"] for doc in docs], [json.dumps(doc).encode() for doc in docs]
    return AddRequest(index="docs", ids=ids, docs_json=texts, request_id=request_id)


@pytest.mark.parametrize("interruption", INTERRUPTIONS)
def test_a_late_retry_does_not_undo_what_came_after(local, interruption):
    add = adding([*documents(range(8)), {"id": "bad", "n": 1 << 70}], b"add")
    delete = DeleteRequest(index="docs", ids=["0", "1", "2"], request_id=b"delete")
    added, deleted = send(local.client, "Add", add), send(local.client, "Delete", delete)
    assert (added.count, len(added.failures), deleted.count) == (8, 1, 3)
    local.client.index("docs").add(documents(range(2, 6), seed=1))
    before = stored(local.client.index("docs"))
    INTERRUPTIONS[interruption](local)
    assert send(local.client, "Add", add) == added
    assert send(local.client, "Delete", delete) == deleted
    assert stored(local.client.index("docs")) == before


def test_a_retried_delete_may_have_removed_the_field_that_it_filters_on(local):
    index = local.client.index("docs")
    index.add([{"id": "a", "old": 1}, {"id": "b", "text": "kept"}])
    delete = DeleteRequest(index="docs", where=conditions({"old": 1}), request_id=b"delete")
    assert [send(local.client, "Delete", delete).count for _ in range(2)] == [1, 1]
    with pytest.raises(InvalidRequest, match="old"):
        index.delete(where={"old": 1})
    assert index.count() == 1


def test_receipts_are_bounded_by_bytes_and_the_oldest_go_first():
    receipts, ids = Receipts(), [number.to_bytes(16) for number in range(30_000)]
    for count, id in enumerate(ids):
        receipts.add(receipt_for(id, Written.Part(last=1, response={"count": count % 100})))
    assert len(bytes(receipts)) <= MOST_BYTES
    reloaded = Receipts(bytes(receipts))
    assert not reloaded.find(ids[0])
    assert not reloaded.find(ids[-1][:15])
    assert [reloaded.find(ids[at])[0].response.count for at in (-1, -100, -16_001)] == [99, 0, 99]


def test_a_batch_of_nothing_but_failures_crowds_out_no_other_receipt():
    response = WriteResponse()
    for position in range(20_000):
        response.failures.add(position=position, reason=f"{position} is wrong " * 10)
    receipts = Receipts()
    receipts.add(receipt_for(b"small", Written.Part(response={"count": 1})))
    receipts.add(receipt_for(b"large", Written.Part(response=response)))
    assert receipts.find(b"small")[0].response.count == 1
    failures = receipts.find(b"large")[0].response.failures
    assert [failure.position for failure in failures] == list(range(20_000))
    assert failures[0] == response.failures[0]
    assert "add it alone" in failures[-1].reason
