"""How many axes an expression has, worked out without evaluating it."""

from collections.abc import Mapping

from verification.statement import nodes
from verification.statement.nodes import Tree
from verification.statement.vocabulary import REDUCTIONS

_FIXED = {
    **dict.fromkeys(["det", "trace", "len", "eigmin", "eigmax", *nodes.PREDICATES], 0),
    **dict.fromkeys(["eigenvalues", "eigabs", "range"], 1),
    **dict.fromkeys(["eye", "outer", "inv", "matrix_power"], 2),
}


def rank(node: Tree, ranks: Mapping[str, int]) -> int:
    """0 for a number, 1 for a vector, 2 for a matrix. Names that `ranks` leaves out are numbers."""
    if node.is_Symbol:
        return ranks.get(node.name, 0)
    if isinstance(node, nodes.Call):
        return _of_call(node, ranks)
    if isinstance(node, nodes.Each):
        inner = dict(ranks)
        for clause in node.args[1:]:
            inner[clause.args[0].name] = rank(clause.args[1], inner) - 1
        return 1 + rank(node.args[0], inner)
    if isinstance(node, nodes.Index):
        base, *subscripts = node.args
        added = int(subscripts.count(nodes.NEW_AXIS))
        kept = sum(isinstance(subscript, nodes.Slice) for subscript in subscripts)
        return rank(base, ranks) + added - (len(subscripts) - added - kept)
    return isinstance(node, nodes.Array) + max((rank(part, ranks) for part in node.args), default=0)


def _of_call(node: Tree, ranks: Mapping[str, int]) -> int:
    name, operands = node.name, node.operands
    if name in _FIXED:
        return _FIXED[name]
    inner = [rank(operand, ranks) for operand in operands]
    if name in REDUCTIONS:
        return inner[0] - 1 if len(operands) == 2 or isinstance(operands[0], nodes.Each) else 0
    if name == "norm":
        return inner[0] - 1 if len(operands) == 3 else 0
    if name == "matmul":
        return sum(inner) - 2
    if name == "diag":
        return 3 - inner[0]
    if name in ("ones", "zeros"):
        return len(operands)
    return max(inner[1:] if name == "if" else inner)
