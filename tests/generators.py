"""Seeded documents, histories of writes, queries and filters. Each takes a `random.Random`."""

from itertools import accumulate

from ostraca import BM25, Date, Keyword, Not, Number, Range, Text
from reference_queries import (
    Boost,
    Fuzzy,
    Group,
    InField,
    Negated,
    Operator,
    Phrase,
    Prefix,
    Required,
    Words,
)

SCORERS = ["bm25", "tfidf", "tfidf-unnormalized", "tfidf-linear"]
SCORERS += [BM25(k1=0), BM25(b=0), BM25(b=1), BM25(k1=0.9, b=0.4)]

# Common words, shared stems and prefixes, near spellings, and other scripts.
_TEXT = """the fox of run red a quick running box foxes who runs quack café Cafe quickly fix for
    缓存 reader read ready bread c++ c 缓 garden gardens graden harden warden 存在 мир мира Größe
    l'eau eau 42 x"""
WORDS = [*_TEXT.split(), *(f"w{number}" for number in range(150))]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

FIELDS = {
    "title": Text(weight=3),
    "body": Text(),
    "note": Text(weight=100, source="meta.note"),
    "tag": Keyword(),
    "size": Number(),
    "meta.rank": Number(),
    "day": Date(),
}
VALUES = {
    "tag": ["a", "A", "ab", "a b", "a\0", "b", "é", "\uffff", "🙂", "10", "9"],
    "size": [0, -0.0, 1, 1.0, -1, 2.5, -2.5, 1e300, 5e-324, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)],
    "meta.rank": [1, 2, 3],
    "day": [
        "1969-12-31",
        "2024-01-31",
        "2024-01-31T00:00:00Z",
        "2024-01-31T01:00:00+02:00",
        "2024-01-31T09:30:00.000001",
        "9999-12-31T23:59:59.999999",
    ],
}


def words(rng, count):
    return " ".join(rng.choices(WORDS, cum_weights=_ZIPF, k=count))


def document(rng, id):
    """Mostly short, so that many tie; a few are long, empty, or repeat one word 300 times."""
    doc = {"id": id, "body": words(rng, rng.choice([0, 1, 1, 2, 2, 3, 5, 8, 20, 90])), "meta": {}}
    if rng.random() < 0.02:
        doc["body"] += f" {words(rng, 1)}" * 300
    if rng.random() < 0.4:
        doc["title"] = [words(rng, rng.randint(0, 3)) for _ in range(rng.randint(1, 2))]
    if rng.random() < 0.05:
        doc["meta"]["note"] = words(rng, 4)
    for name, values in VALUES.items():
        value = rng.choice([None, rng.choice(values), rng.choices(values, k=rng.randint(0, 3))])
        (doc["meta"] if "." in name else doc)[name.removeprefix("meta.")] = value
    return doc


def write_history(rng, indexes, size):
    """Give each index the same adds, replaces and deletes, in ever smaller batches."""
    ids = [rng.choice(["", "d", "é", "\uffff", "🙂"]) + str(number) for number in range(size)]
    for share in (1, 3, 9, 27):
        docs = [document(rng, id) for id in rng.choices(ids, k=size // share)]
        doomed = rng.sample(ids, size // share // 8)
        for index in indexes:
            index.add(docs)
        assert len({index.delete(doomed) for index in indexes}) == 1


def word_query(rng):
    count = rng.choice([1, 2, 2, 3, 4, 6, 15])
    return " ".join(rng.choice([words(rng, 1), rng.choice([*WORDS, "none"])]) for _ in range(count))


def query_tree(rng, fields, depth=2):
    return Group([_clause(rng, fields, depth) for _ in range(rng.choice([1, 1, 2, 2, 3, 4]))])


def _clause(rng, fields, depth):
    def operand(*signs):
        sign, inner = rng.choice(["", "", "", *signs]), _operand(rng, fields, depth)
        return Required(inner) if sign == "+" else Negated(inner, sign) if sign else inner

    def conjunction():
        return Operator("AND", [operand("NOT ", "-") for _ in range(rng.randint(2, 3))])

    roll = rng.random()
    if roll < 0.12:
        return conjunction()
    if roll < 0.24:
        rest = [conjunction() if rng.random() < 0.2 else operand("NOT ") for _ in range(2)]
        return Operator("OR", [operand(), *rest[: rng.randint(1, 2)]])
    return operand("", "", "+", "+", "-", "NOT ")


def _operand(rng, fields, depth):
    word = words(rng, 1)
    spaced = "run" if word[0] in "缓存" else word
    node = rng.choice(
        [
            *[Words(word)] * 4,
            Words(rng.choice([*WORDS, "none", "???"])),
            Words(f"{spaced}-{words(rng, 1)}"),
            Phrase(words(rng, rng.choice([0, 1, 2, 2, 2, 3]))),
            Prefix(spaced[: rng.randint(1, 7)].rstrip("+'")),
            Fuzzy(rng.choice([spaced, "quikc", "gadren", "raeder", "fx", "мри"])),
        ]
    )
    if depth and rng.random() < 0.2:
        node = query_tree(rng, fields, depth - 1)
    if rng.random() < 0.15:
        node = Boost(node, rng.choice([0, 0.1, 0.3, 2, 7.5]))
    return InField(rng.choice(fields), node) if rng.random() < 0.15 else node


def where(rng, names):
    def entry(values):
        bounds = rng.sample(["gt", "gte", "lt", "lte"], rng.randint(0, 2))
        between = Range(**{bound: rng.choice(values) for bound in bounds})
        some = rng.sample(values, rng.randint(0, 3))
        chosen = rng.choice([rng.choice(values), some, between, [*some, between]])
        return Not(chosen) if rng.random() < 0.3 else chosen

    return {name: entry(VALUES[name]) for name in rng.sample(names, rng.choice([0, 1, 1, 2]))}


def sort(rng, names):
    return [rng.choice(["", "-"]) + name for name in rng.sample(names, rng.choice([0, 0, 1, 2]))]
