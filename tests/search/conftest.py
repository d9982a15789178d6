from itertools import count

import pytest

from ostraca import Client


@pytest.fixture
def local():
    """An embedded cluster of two shard servers. Ask for `tiny` first to shrink its sizes."""
    with Client.local(shards=2) as client:
        yield client


@pytest.fixture
def index_of(local):
    """Makes an index of documents, or of texts, whose ids are then "0", "1", ..."""
    numbers = count()

    def make(*docs, **settings):
        index = local.create_index(f"index-{next(numbers)}", **settings)
        index.add(
            {"id": str(at), **(doc if isinstance(doc, dict) else {"body": doc})}
            for at, doc in enumerate(docs)
        )
        return index

    return make
