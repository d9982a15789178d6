"""A segment finds an id by half of its hash, which other ids may share."""

import random
from collections import defaultdict

from hand_driven import HandDriven, stored
from ostraca_core.hashing import hash_id


def twins():
    by_hash = defaultdict(list)
    for id in map(str, range(300_000)):
        by_hash[hash_id(id.encode()) >> 32].append(id)
    return [id for ids in by_hash.values() if len(ids) > 1 for id in ids]


def test_ids_that_share_a_hash_are_told_apart_in_batches_of_any_size(monkeypatch, tmp_path):
    rng, shared, model = random.Random(0), twins(), {}
    assert len(shared) >= 10
    ids = [*shared, *(f"other {number}" for number in range(100))]
    with HandDriven(monkeypatch, tmp_path) as cluster:
        index = cluster.client.create_index("docs")
        for step in range(120):
            chosen = rng.sample(rng.choice([shared, ids]), rng.choice([1, 2, 10]))
            chosen = ids if step % 40 == 0 else chosen
            if step % 3 == 2:
                assert index.delete(chosen) == sum(bool(model.pop(id, None)) for id in chosen)
            else:
                model |= {id: {"id": id, "step": step} for id in chosen}
                index.add(map(model.get, chosen))
            if step % 25 == 0:
                cluster.flush()
            assert list(map(index.get, shared)) == list(map(model.get, shared))
            assert stored(index) == model
