"""What a tail bound asserts, in either of its two forms, and how it is read from text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import sympy as sp

from numerics.errors import InputError
from verification.methods.tail.events import Array, Quantities, negation, slack, tightness
from verification.statement import compare, nodes, ordinary, parse, to_text, written
from verification.statement.nodes import Tree
from verification.statement.tokens import Kind, tokenize
from verification.statement.vocabulary import CONSTANTS

_PROBABILITY = re.compile(r"\s*(?:Pr?|ℙ)\s*[(\[{]")
_ORDER = re.compile(r"\s*(<=|≤|>=|≥)")


def probability(event: Tree) -> Tree:
    """The node P(event), for the left side of a claim."""
    return nodes.call("P", written(event))


@dataclass(frozen=True)
class Assertion:
    """Some event has probability at most `allowed`.

    The event is `event` if there is one, and otherwise that one of `relations` fails. It counts only at
    entries that meet `where`. The hypotheses `given` are about quantities that are not random.
    """

    relations: tuple[Tree, ...]
    event: Tree | None
    allowed: Tree
    given: tuple[Tree, ...] = ()
    where: tuple[Tree, ...] = ()

    def events(self) -> list[Tree]:
        """The ways in which the event can occur."""
        ways = map(negation, self.relations) if self.event is None else [self.event]
        return [nodes.call("and", *self.where, way) if self.where else way for way in ways]

    def measured(self) -> frozenset[str]:
        """The names on which the event and its allowed probability depend."""
        return frozenset().union(*map(nodes.names_in, (*self.events(), self.allowed)))

    def names(self) -> frozenset[str]:
        return self.measured().union(*map(nodes.names_in, self.given))

    def tightness(self, relation: Tree, quantities: Quantities) -> Array:
        result = tightness(relation, quantities)
        for condition in self.where:
            result = np.where(slack(condition, quantities) > 0, result, 0.0)
        return result


def read_claim(
    claim: str | Tree | Sequence[str | Tree], failure: Tree, names: Mapping[str, Tree], is_open: bool
) -> tuple[tuple[Tree, ...], Tree]:
    """The relations of a claim, and the probability with which they may fail."""
    relations: list[Tree] = []
    pieces = claim if isinstance(claim, list | tuple) else [claim]
    for piece in pieces:
        tree: Tree = _read_relation(piece, names, is_open) if isinstance(piece, str) else piece
        if getattr(tree, "is_Relational", False) and nodes.is_call(tree.lhs, "P"):
            if len(pieces) > 1:
                raise InputError("a claim about P(…) stands alone, not in a list")
            if tree.rel_op == "<=":
                return (tree,), tree.rhs
            tree, failure = tree.lhs.operands[0], 1 - ordinary(tree.rhs)
        relations += nodes.conjuncts(tree)
    if not relations or any(getattr(r, "rel_op", None) not in ("<=", "<", ">=", ">") for r in relations):
        raise InputError("a tail bound reads 'statistic <= bound' or 'P(event) <= bound'")
    return tuple(relations), read(failure, names, is_open)


def read(text: str | Tree, names: Mapping[str, Tree], is_open: bool) -> Tree:
    """Parse text, and pass anything else through. If `is_open`, an unknown name is a new symbol."""
    if not isinstance(text, str):
        return text if isinstance(text, sp.Basic) else written(text)
    return parse(text, {**_symbols_in(text), **names} if is_open else names)


def read_condition(text: str | Tree, names: Mapping[str, Tree], is_open: bool) -> Tree:
    condition = read(text, names, is_open)
    if not nodes.is_condition(written(condition)):
        raise InputError(f"{to_text(condition)} is not a condition")
    return condition


@lru_cache(maxsize=1024)
def read_definition(text: str) -> Tree:
    return read(text, {}, is_open=True)


def _symbols_in(text: str) -> dict[str, Tree]:
    tokens = tokenize(text)
    return {
        token.text: sp.Symbol(token.text)
        for token, following in pairwise(tokens)
        if token.kind is Kind.NAME and following.text != "(" and token.text not in CONSTANTS
    }


def _read_relation(text: str, names: Mapping[str, Tree], is_open: bool) -> Tree:
    if not (opening := _PROBABILITY.match(text)):
        return read(text, names, is_open)
    depth = 1
    for end in range(opening.end(), len(text)):
        depth += (text[end] in "([{") - (text[end] in ")]}")
        if depth == 0 and (order := _ORDER.match(text, end + 1)):
            event = read_condition(text[opening.end() : end], names, is_open)
            bound = read(text[order.end() :], names, is_open)
            if not nodes.is_condition(bound):
                return compare("<=" if order[1] in ("<=", "≤") else ">=", probability(event), bound)
        if depth == 0:
            break
    raise InputError("a claim about a probability reads 'P(event) <= bound' or 'P(relation) >= 1 - delta'")
