"""Which documents a query matches. How they score does not depend on this tree."""

from collections.abc import Container
from dataclasses import dataclass


@dataclass(slots=True)
class Run:
    """These terms, one straight after the other; inside the text field, if there is one."""

    terms: list[bytes]
    field: bytes | None = None


@dataclass(slots=True)
class AllOf:
    children: list[Node]


@dataclass(slots=True)
class AnyOf:
    children: list[Node]


@dataclass(slots=True)
class Without:
    child: Node


Node = Run | AllOf | AnyOf | Without


def join(kind: type[AllOf] | type[AnyOf], nodes: list[Node]) -> Node:
    children = [
        child
        for node in nodes
        for child in (
            node.children if isinstance(node, AllOf | AnyOf) and type(node) is kind else [node]
        )
    ]
    return children[0] if len(children) == 1 else kind(children)


def negate(node: Node) -> Node:
    return node.child if isinstance(node, Without) else Without(node)


def required_terms(node: Node) -> set[bytes]:
    """Terms that every matching document holds."""
    if isinstance(node, Run):
        return set(node.terms)
    if isinstance(node, AllOf):
        return set().union(*map(required_terms, node.children))
    return set()


def can_be(outcome: bool, node: Node, absent: Container[bytes]) -> bool:
    """Whether the node might have this outcome on a document without the `absent` terms."""
    if isinstance(node, Run):
        return not (outcome and any(term in absent for term in node.terms))
    if isinstance(node, Without):
        return can_be(not outcome, node.child, absent)
    combine = all if isinstance(node, AllOf) == outcome else any
    return combine(can_be(outcome, child, absent) for child in node.children)


def lone_term(node: Node) -> bytes | None:
    """The term, if holding it is all that the node asks."""
    if isinstance(node, Run) and len(node.terms) == 1 and node.field is None:
        return node.terms[0]
    return None
