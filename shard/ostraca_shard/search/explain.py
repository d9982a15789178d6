"""How each term adds to a hit's score, by the same arithmetic as the ranking kernel."""

from typing import NamedTuple

from ostraca_core import terms
from ostraca_core.scoring import gain, idf
from ostraca_protos.ostraca_pb2 import Explanation
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.search.batch import QueryBatch
from ostraca_shard.search.expansion import expand
from ostraca_shard.search.frequencies import expanded_term_frequency, term_frequency


class Weighted(NamedTuple):
    at: int  # In the batch's term columns.
    term: bytes
    df: int
    idf: float
    boost: float
    weight: float


def weigh_terms(batch: QueryBatch, query: int) -> list[Weighted]:
    """A query's scored terms, in the order in which the kernel adds them."""
    weighted = []
    for at in batch.scored_terms(query):
        df, boost = int(batch.queries.frequencies[at]), float(batch.queries.boosts[at])
        rarity = idf(batch.formula.kind, batch.documents, df)
        weighted.append(Weighted(at, batch.terms[at], df, rarity, boost, boost * rarity))
    return sorted(weighted, key=lambda each: -each.weight)


def explain(batch: QueryBatch, weighted: list[Weighted], reference: int) -> Explanation:
    number, doc = reference >> SEGMENT_SHIFT, reference & DOC_MASK
    length = batch.view.segments[number].lengths.item(doc)
    explanation = Explanation(
        documents=batch.documents,
        length=length,
        average_length=batch.words / batch.documents,
        shard=batch.view.shards[number],
    )
    for at, term, df, rarity, boost, weight in weighted:
        if tf := _tf(batch, at, number, doc):
            score = weight * gain(batch.formula, float(tf), float(length))
            explanation.terms.add(
                term=terms.spell(term), tf=tf, df=df, idf=rarity, boost=boost, score=score
            )
    return explanation


def _tf(batch: QueryBatch, at: int, number: int, doc: int) -> int:
    if (ordinal := batch.queries.ordinals.item(at, number)) >= 0:
        return term_frequency(batch.view.table, number, ordinal, doc)
    if not terms.is_expanded(batch.terms[at]):
        return 0
    packed = expand(batch.view.segments[number], batch.terms[at]).packed
    return expanded_term_frequency(batch.view.table, number, packed, doc)
