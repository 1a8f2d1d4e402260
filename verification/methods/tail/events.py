"""Conditions on random quantities, evaluated in floats entry by entry."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.errors import InputError
from verification.statement import compare, evaluate_floats, nodes, to_text
from verification.statement.nodes import Tree

Array = NDArray[Any]
Quantities = Mapping[str, Array]

TIE = 1e-9
"""Sides that differ by less than this, relative to their sizes, are not told apart in floats."""


def value(expression: Tree, quantities: Quantities) -> Array:
    """Broadcast over only those quantities that the expression names."""
    return evaluate_floats(expression, {name: quantities[name] for name in nodes.names_in(expression)})


def negation(condition: Tree) -> Tree:
    if condition.is_Relational:
        return compare(nodes.NEGATED[condition.rel_op], *condition.args)
    if nodes.is_call(condition, "not"):
        return condition.operands[0]
    if nodes.is_call(condition, "and", "or"):
        return nodes.call("or" if condition.name == "and" else "and", *map(negation, condition.operands))
    raise InputError(f"{to_text(condition)} is not made of comparisons with and, or and not")


def slack(condition: Tree, quantities: Quantities, tie: float = TIE) -> Array:
    """In [-1, 1]: positive where the condition holds, and NaN where it is undefined.

    At a near tie, `<=` and `>=` have the slack `tie`, and `<` and `>` do not hold.
    """
    if nodes.is_call(condition, "and", "or"):
        sign = 1 if condition.name == "and" else -1
        result = np.ones(())
        for operand in condition.operands:
            part = sign * slack(operand, quantities, tie)
            result = np.where(result < 0, np.fmin(result, part), np.minimum(result, part))
        return sign * result
    if nodes.is_call(condition, "not"):
        return slack(negation(condition.operands[0]), quantities, tie)
    if not condition.is_Relational:
        return np.where(value(condition, quantities), 1.0, -1.0)
    small, large = _sides(condition, quantities)
    with np.errstate(all="ignore"):
        gap = (large - small) / (np.abs(large) + np.abs(small))
        gap = np.where(np.isinf(large) | np.isinf(small), np.sign(large - small), gap)
    gap = np.where(large == small, 0.0, gap)
    if condition.rel_op in ("==", "!="):
        gap = np.abs(gap) * (1 if condition.rel_op == "!=" else -1)
    return np.where(np.abs(gap) <= TIE, tie if condition.rel_op in ("<=", ">=", "==") else -TIE, gap)


def occurs(event: Tree, quantities: Quantities, tie: float = TIE) -> Array:
    margin = slack(event, quantities, tie)
    if np.isnan(margin).any():
        raise FloatingPointError(f"NaN in {to_text(event)[:200]}")
    return margin > 0


def tightness(relation: Tree, quantities: Quantities) -> Array:
    """The share of its bound that a statistic uses: above 1 where the relation fails.

    It is 0 where no scaling of the bound makes the relation fail.
    """
    small, large = _sides(relation, quantities)
    with np.errstate(all="ignore"):
        is_scaled = (small > 0) & (large > 0) & np.isfinite(large)
        return np.where(is_scaled, small / large, np.where(small > large, np.inf, 0.0))


def by_run(entries: Array, runs: int) -> Array:
    """The largest entry of each run."""
    return np.broadcast_to(entries.max(axis=tuple(range(1, entries.ndim))), (runs,))


def _sides(relation: Tree, quantities: Quantities) -> tuple[Array, Array]:
    """The side that is said to be smaller, then the other."""
    left, right = (value(side, quantities) for side in relation.args)
    return (right, left) if relation.rel_op in (">", ">=") else (left, right)
