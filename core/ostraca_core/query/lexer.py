"""Query text to tokens that always parse: whatever is out of place becomes plain text."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ostraca_core import limits
from ostraca_core.errors import InvalidRequest

TEXT, PHRASE, FIELD, END = "text", "phrase", "field", "end"

_BOOST = r"\^([0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})"
_SIGN = re.compile(r"(?<![^\s(])[+-](?=[^\s)+-])")
# Names and phrases stop at any quote, so that no token makes us scan the rest of the query.
_FIELD = re.compile(r'([^\s:()"“”„]+):(?=[^\s)])')
_TOKEN = re.compile(rf'(?:["“„]([^"“”„]*)["”“]|(\)))(?:{_BOOST})?|(\()|[^\s()]+')
_TRAILING_BOOST = re.compile(_BOOST + "$")
_SPACE = re.compile(r"\s*")


class Token(NamedTuple):
    kind: str  # One of the names above, or the operator itself.
    text: str = ""
    boost: float | None = None


def tokenize(query: str, has_field: Callable[[str], bool]) -> list[Token]:
    return _demote_stray_operators(_balance(_scan(query, has_field)))


def _scan(query: str, has_field: Callable[[str], bool]) -> list[Token]:
    tokens: list[Token] = []
    at = 0
    while (space := _SPACE.match(query, at)) and (at := space.end()) < len(query):
        start = at
        if _SIGN.match(query, at):
            tokens.append(Token(query[at]))
            at += 1
        if (field := _FIELD.match(query, at)) and has_field(field[1]):
            tokens.append(Token(FIELD, field[1]))
            at = field.end()
        match = _TOKEN.match(query, at)
        assert match is not None
        phrase, closing, digits, opening = match.groups()
        boost = float(digits) if digits else None
        if phrase is not None:
            tokens.append(Token(PHRASE, phrase, boost))
        elif closing or opening:
            tokens.append(Token(closing or opening, "", boost))
        elif at == start and match[0] in ("AND", "OR", "NOT"):
            tokens.append(Token(match[0], match[0]))
        elif trailing := _TRAILING_BOOST.search(match[0], 1):
            tokens.append(Token(TEXT, match[0][: trailing.start()], float(trailing[1])))
        else:
            tokens.append(Token(TEXT, match[0]))
        at = match.end()
    return tokens


def _balance(tokens: list[Token]) -> list[Token]:
    """Drop the parentheses that have no partner, and any sign or field put on one."""
    opened: list[int] = []
    unmatched: set[int] = set()
    for at, token in enumerate(tokens):
        if token.kind == "(":
            opened.append(at)
        elif token.kind == ")" and opened:
            opened.pop()
        elif token.kind == ")":
            unmatched.add(at)
    for at in opened:
        unmatched.add(at)
        while (at := at - 1) >= 0 and tokens[at].kind in ("+", "-", FIELD):
            unmatched.add(at)
    balanced = [token for at, token in enumerate(tokens) if at not in unmatched]
    depth = 0
    for token in balanced:
        depth += (token.kind == "(") - (token.kind == ")")
        if depth > limits.QUERY_DEPTH:
            raise InvalidRequest("the query nests deeper than the limit of 64 levels")
    return balanced


def _demote_stray_operators(tokens: list[Token]) -> list[Token]:
    tokens = [*tokens, Token(END)]
    for at, token in enumerate(tokens):
        if token.kind in ("AND", "OR", "NOT"):
            has_left = token.kind == "NOT" or (at and tokens[at - 1].kind in (TEXT, PHRASE, ")"))
            if not has_left or tokens[at + 1].kind in ("AND", "OR", ")", END):
                tokens[at] = Token(TEXT, token.text)
    return tokens
