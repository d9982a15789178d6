"""Which queries may share a batch, judged by their text. A batch is as slow as its slowest."""

BATCH_QUERIES = 64
_LONGEST_SHARING = 200

PLAIN, EXPANDING, ALONE = range(3)


def company_of(query: str) -> int:
    if len(query) > _LONGEST_SHARING:
        return ALONE
    return EXPANDING if "*" in query or "~" in query else PLAIN
