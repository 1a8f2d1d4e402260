"""The limits on nesting and magnitude that keep any text quick to read."""

import math

from flint import arb

from verification.statement.errors import StatementError
from verification.statement.nodes import Plus, Power, Times, Tree
from verification.statement.tokens import MAX_DIGITS

MAX_DEPTH = 80


def check_depth(tree: Tree) -> None:
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.args]
        if not level:
            return
    raise StatementError(f"the nesting is past the limit of {MAX_DEPTH} levels")


def is_enormous(tree: Tree) -> bool:
    """Whether plain arithmetic on numbers, such as 9**9**9, has too many digits before or after the point."""
    value = _constant(tree)
    return value is not None and bool(abs(abs(value).log()) > MAX_DIGITS * math.log(10))


def _constant(tree: Tree) -> arb | None:
    if tree.is_Rational:
        return arb(tree.p) / arb(tree.q)
    if not isinstance(tree, Plus | Times | Power):
        return None
    parts = []
    for argument in tree.args:
        if (part := _constant(argument)) is None:
            return None
        parts.append(part)
    if isinstance(tree, Power):
        return arb(parts[0] ** parts[1])
    return arb(sum(parts) if isinstance(tree, Plus) else math.prod(parts))
