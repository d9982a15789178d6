"""Kernels check no bounds, so a batch that would lead one astray is refused first."""

import pytest

from ostraca import InvalidRequest
from ostraca_core.packing import pack_floats, pack_integers
from ostraca_core.query.program import ACCEPT, NO_FIELD, REJECT
from ostraca_protos.cluster_pb2 import Queries
from ostraca_shard.jit import load_kernels
from ostraca_shard.search.batch import QueryBatch
from ostraca_shard.search.view import View

PHRASE = [ACCEPT, REJECT, NO_FIELD, 2, 0, 1]
SOUND = {"term_counts": [1, 2], "programs": [0, ACCEPT, 1, 6, 0, 0], "steps": PHRASE}


def read(**changes):
    load_kernels()
    columns = {name: pack_integers(values) for name, values in (SOUND | changes).items()}
    wire = Queries(terms=[b"a", b"b", b"c"], roles=bytes(3), documents=1, words=1, **columns)
    wire.frequencies, wire.boosts = pack_integers([1] * 3), pack_floats([1] * 3)
    return QueryBatch(View([], []), wire, (), 16)


def test_a_sound_batch_is_laid_out():
    assert read().queries.shapes.tolist() == [[0, 1, 0, ACCEPT, 1], [1, 2, 0, 0, 0]]


@pytest.mark.parametrize(
    "changes",
    [
        {"term_counts": [], "programs": []},
        {"term_counts": [1, 3]},
        {"term_counts": [0, 2]},
        {"term_counts": [-1, 4]},
        {"term_counts": [2, 1]},
        {"programs": [0, ACCEPT, 1]},
        {"programs": [0, 0, 1, 6, 0, 0]},
        {"programs": [0, ACCEPT, 1, 7, 0, 0]},
        {"programs": [0, ACCEPT, 1, 5, 0, 0]},
        {"programs": [0, ACCEPT, 1, 6, 1, 0]},
        {"programs": [0, -3, 1, 6, 0, 0]},
        {"steps": [0, *PHRASE[1:]]},
        {"steps": [ACCEPT, 6, *PHRASE[2:]]},
        {"steps": [ACCEPT, REJECT, 2, 2, 0, 1]},
        {"steps": [ACCEPT, REJECT, NO_FIELD, 0, 0, 1]},
        {"steps": [*PHRASE[:-1], -1]},
    ],
    ids=str,
)
def test_an_unsound_batch_is_refused(changes):
    with pytest.raises(InvalidRequest, match="malformed"):
        read(**changes)
