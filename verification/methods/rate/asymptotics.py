"""Limits and signs of expressions as one positive parameter tends to infinity."""

from collections import defaultdict
from functools import cache

import sympy as sp
from sympy.series.gruntz import gruntz, sign


@cache
def limit(expression: sp.Expr, parameter: sp.Symbol) -> sp.Expr:
    return gruntz(settled(expression, parameter), parameter, sp.oo)


@cache
def settled(expression: sp.Expr, parameter: sp.Symbol) -> sp.Expr:
    """The expression for large values of the parameter, with each max, min and abs resolved."""
    if not expression.has(sp.Max, sp.Min, sp.Abs):
        return expression
    arguments = [settled(argument, parameter) for argument in expression.args]
    if isinstance(expression, sp.Abs):
        return _sign(arguments[0], parameter) * arguments[0]
    if not isinstance(expression, sp.Max | sp.Min):
        return expression.func(*arguments)
    wanted = 1 if isinstance(expression, sp.Max) else -1
    best, *others = arguments
    for other in others:
        best = other if _sign(other - best, parameter) == wanted else best
    return best


def holds_eventually(relation: sp.Basic, left: sp.Expr, right: sp.Expr, parameter: sp.Symbol) -> bool:
    """Whether `left` and `right` stand in the order of `relation` for all large values of the parameter."""
    found = _sign(settled(left, parameter) - settled(right, parameter), parameter)
    return bool(sp.Rel(found, 0, relation.rel_op))


@cache
def _sign(expression: sp.Expr, parameter: sp.Symbol) -> int:
    """The eventual sign. Gruntz's algorithm is slow, so a sum of powers is read off its leading term."""
    coefficients: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for term in sp.Add.make_args(sp.expand(expression, log=False, power_base=False)):
        coefficient, exponent = term.as_coeff_exponent(parameter)
        coefficients[exponent] += coefficient
    if any(coefficient.has(parameter) for coefficient in coefficients.values()):
        return 1 if expression.is_positive else int(sign(expression, parameter))
    leading = max((exponent for exponent, value in coefficients.items() if value != 0), default=None)
    return 0 if leading is None else int(sp.sign(coefficients[leading]))
