"""Tokens to a tree and the terms that score. NOT binds tightest, then AND, then OR and a space."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ostraca_core import terms
from ostraca_core.analysis.analyzer import Analysis, Word, loose_terms
from ostraca_core.query.lexer import END, FIELD, PHRASE, TEXT, Token
from ostraca_core.query.tree import AllOf, AnyOf, Node, Run, join, negate

_EXPANSION = re.compile(r"(?<=[^*~])(\*+|~[0-9]?)$")
_LETTERS_FOR_TWO_EDITS = 6
# Keeps nested boosts, and so every score, far from overflow and underflow.
_LARGEST_BOOST = 1e100


@dataclass(slots=True)
class Part:
    """A piece of a query: what it matches, and its (term, boost) pairs by whether they score."""

    node: Node
    scored: list[tuple[bytes, float]]
    negated: list[tuple[bytes, float]] = field(default_factory=list)

    def negation(self) -> Part:
        return Part(negate(self.node), self.negated, self.scored)


class _Operand(NamedTuple):
    part: Part | None  # None if it holds no words.
    sign: str = ""  # "+", "-" or "NOT". The part is already negated for the last two.


def _combine(kind: type[AllOf] | type[AnyOf], parts: list[Part | None]) -> Part | None:
    present = [part for part in parts if part]
    if len(present) < 2:
        return present[0] if present else None
    return Part(
        join(kind, [part.node for part in present]),
        [pair for part in present for pair in part.scored],
        [pair for part in present for pair in part.negated],
    )


def _run(words: list[bytes], field: bytes | None) -> Part | None:
    return Part(Run(words, field), [(term, 1.0) for term in words]) if words else None


def _boosted(part: Part | None, boost: float | None) -> Part | None:
    if part is None or boost is None:
        return part

    def scale(pairs: list[tuple[bytes, float]]) -> list[tuple[bytes, float]]:
        products = [(term, min(old * boost, _LARGEST_BOOST)) for term, old in pairs]
        return [(term, new if new > 1 / _LARGEST_BOOST else 0.0) for term, new in products]

    return Part(part.node, scale(part.scored), scale(part.negated))


class Parser:
    def __init__(
        self, tokens: list[Token], analysis: Analysis, match_all: bool, keep_common: bool
    ) -> None:
        self._tokens = tokens
        self._at = 0
        self._analysis = analysis
        self._space: type[AllOf] | type[AnyOf] = AllOf if match_all else AnyOf
        self._keep_common = keep_common

    def group(self, field: bytes | None = None) -> Part | None:
        """Read up to a closing parenthesis or the end."""
        typed: list[Part | None] = []
        required: list[Part | None] = []
        excluded: list[Part | None] = []
        optional: list[Part | None] = []
        while self._next() not in (")", END):
            chains = [self._chain(field)]
            while self._take("OR"):
                chains.append(self._chain(field))
            # `x NOT a` is `x -a`, but in `NOT a OR b` and `b OR NOT a` it is the complement.
            if chains[0].sign == "NOT" and (typed or len(chains) == 1):
                chains[0] = _Operand(chains[0].part, "-")
            alternatives: list[Part | None] = []
            for part, sign in chains:
                typed.append(part)
                {"+": required, "-": excluded}.get(sign, alternatives).append(part)
            optional.append(_combine(AnyOf, alternatives))
        # Beside a required part, the others only add to the score.
        loose = None if self._space is AnyOf and any(required) else _combine(self._space, optional)
        nodes = [part.node for part in (*required, loose, *excluded) if part]
        whole = _combine(AllOf, typed)  # Terms stay as typed, since that orders equal weights.
        return whole and replace(whole, node=join(AllOf, nodes))

    def _next(self) -> str:
        return self._tokens[self._at].kind

    def _take(self, kind: str) -> Token | None:
        if self._next() != kind:
            return None
        self._at += 1
        return self._tokens[self._at - 1]

    def _chain(self, field: bytes | None) -> _Operand:
        operands = [self._operand(field)]
        while self._take("AND"):
            operands.append(self._operand(field))
        if len(operands) == 1:
            return operands[0]
        return _Operand(_combine(AllOf, [operand.part for operand in operands]))

    def _operand(self, field: bytes | None) -> _Operand:
        negations = 0
        while self._take("NOT"):
            negations += 1
        sign = self._take("+") or self._take("-")
        if named := self._take(FIELD):
            field = terms.text_field(named.text)
        part = self._primary(field)
        if part and (negations + (sign is not None and sign.kind == "-")) % 2:
            part = part.negation()
        return _Operand(part, "NOT" if negations else sign.kind if sign else "")

    def _primary(self, field: bytes | None) -> Part | None:
        before, token = self._tokens[self._at - 1].kind, self._tokens[self._at]
        self._at += 1
        if token.kind == "(":
            part = self.group(field)
            self._at += 1
            return _boosted(part, self._tokens[self._at - 1].boost)
        if token.kind == PHRASE:
            return _boosted(self._phrase(self._analysis.words_of(token.text), field), token.boost)
        after_operator = before not in (TEXT, PHRASE, "(", ")", END)
        loose = not (field or after_operator or self._next() in ("AND", "OR"))
        return _boosted(self._text(token, field, loose), token.boost)

    def _phrase(self, words: list[Word], field: bytes | None) -> Part | None:
        return _run([word.term for word in words if word.term], field)

    def _text(self, token: Token, field: bytes | None, loose: bool) -> Part | None:
        suffix = _EXPANSION.search(token.text)
        words = self._analysis.words_of(token.text[: suffix.start()] if suffix else token.text)
        expanded = None
        if suffix and words and not words[-1].paired:
            *words, last = words
            expanded = self._expansion(last, suffix[0], field)
        if not loose:
            return _combine(AllOf, [self._phrase(words, field), expanded])
        kept = loose_terms(words, self._keep_common or token.boost is not None)
        return _combine(self._space, [*(_run([term], None) for term in kept), expanded])

    def _expansion(self, word: Word, suffix: str, field: bytes | None) -> Part | None:
        if suffix.startswith("*"):
            return _run([terms.prefix_term(word.folded.encode(), word.term)], field)
        if not word.term:
            return None
        edits = 2 if len(word.folded) >= _LETTERS_FOR_TWO_EDITS else 1
        near = terms.fuzzy_term(word.term, edits)
        return Part(Run([near], field), [(word.term, 1.0), (near, 1.0)])
