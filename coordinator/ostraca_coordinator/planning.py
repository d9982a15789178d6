"""From query texts to the batch that every shard server gets: plans, with global statistics."""

import asyncio
from collections.abc import Sequence
from itertools import chain

from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.options import value_fields
from ostraca_core import terms
from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.packing import pack_floats, pack_integers
from ostraca_core.query.plan import Plan, plan_query
from ostraca_core.schema import Text
from ostraca_protos.cluster_pb2 import Call, Queries
from ostraca_protos.ostraca_pb2 import SearchRequest

# Past these, a batch leaves the thread that answers quick ones.
_QUICK_QUERIES = 64
_QUICK_TERMS = 512
_QUICK_CHARACTERS = 16_000
_QUICK_POSTINGS = 50_000_000


async def plan_batch(
    attempt: Attempt,
    request: SearchRequest,
    texts: Sequence[str],
    batch: Queries,
    absent_fields: Sequence[str] | None = None,
) -> list[str]:
    """Fill in the batch, after gathering the statistics of its terms.

    Returns the names before a colon that were no text field. A later page passes those back.
    """
    schema = attempt.route.schema
    analysis = analysis_for(schema.analyzer)
    await attempt.check_fields_exist(value_fields(request))
    # Without declared fields, only the statistics can tell `title:fox` from `note:this`.
    guesses: dict[str, bool] = {}

    def has_field(name: str) -> bool:
        if schema.fields:
            return isinstance(schema.fields.get(name), Text)
        return (
            guesses.setdefault(name, True) if absent_fields is None else name not in absent_fields
        )

    def plan_all() -> list[Plan]:
        match_all, operators = request.match_all, not request.no_operators
        return [plan_query(text, analysis, has_field, match_all, operators) for text in texts]

    while True:
        is_long = sum(map(len, texts)) > _QUICK_CHARACTERS
        plans = await asyncio.to_thread(plan_all) if is_long else plan_all()
        asked = list(chain.from_iterable([plan.boosts for plan in plans]))
        markers = list(map(terms.text_field, guesses))
        if len(texts) > _QUICK_QUERIES or len(asked) > _QUICK_TERMS or terms.expanded_among(asked):
            attempt.expect(Call.HEAVY)
        statistics = await attempt.gather(asked + markers)
        facts = [statistics.frequencies[marker] > 0 for marker in markers]
        if facts == list(guesses.values()):
            break
        guesses.update(zip(list(guesses), facts, strict=True))

    frequencies = list(map(statistics.frequencies.__getitem__, asked))
    if sum(frequencies) > _QUICK_POSTINGS:
        attempt.expect(Call.HEAVY)
    batch.scorer, batch.documents, batch.words = (
        request.scorer,
        statistics.documents,
        statistics.words,
    )
    batch.terms.extend(asked)
    batch.frequencies = pack_integers(frequencies)
    _add_plans(batch, plans)
    return [name for name, exists in guesses.items() if not exists]


def _add_plans(batch: Queries, plans: list[Plan]) -> None:
    batch.boosts = pack_floats(chain.from_iterable([plan.boosts.values() for plan in plans]))
    batch.term_counts = pack_integers([len(plan.boosts) for plan in plans])
    batch.roles = b"".join([plan.roles or bytes(len(plan.boosts)) for plan in plans])
    programs: list[int] = []
    steps: list[int] = []
    for plan in plans:
        programs += len(plan.steps), plan.entry, plan.open
        steps += plan.steps
    batch.programs, batch.steps = pack_integers(programs), pack_integers(steps)
