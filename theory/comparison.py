"""Whether a stated bound follows from a derived one."""

from functools import cache

import sympy as sp


@cache
def dominates(larger: sp.Expr, smaller: sp.Expr) -> bool:
    """True only if larger ≥ smaller, with no division by 0, wherever the symbols' assumptions allow.

    Each positive integer is written as (1 + u)² with u ≥ 0, which clears its square roots. The difference
    must then be a ratio of sums of nonnegative terms. A maximum is replaced by each of its entries in turn.
    """
    powers = sp.Tuple(larger, smaller).atoms(sp.Pow)
    divisors = (power.base for power in powers if not power.exp.is_nonnegative)
    return all(_shifted(divisor).is_positive for divisor in divisors) and _nonnegative(larger - smaller)


def follows(stated: sp.Basic, derived: sp.Basic) -> bool:
    """Whether `stated` bounds the same quantity as `derived`, from the same side, and is no tighter."""
    if stated.func is not derived.func or stated.lhs != derived.lhs:
        return False
    if isinstance(stated, sp.Eq):
        return bool(sp.expand(stated.rhs - derived.rhs) == 0)
    if isinstance(stated, sp.Le):
        return dominates(stated.rhs, derived.rhs)
    return isinstance(stated, sp.Ge) and dominates(derived.rhs, stated.rhs)


def _nonnegative(difference: sp.Expr) -> bool:
    for maximum in difference.atoms(sp.Max):
        return all(_nonnegative(difference.xreplace({maximum: entry})) for entry in maximum.args)
    factors = sp.Mul.make_args(sp.factor_terms(difference))
    shifted = _shifted(sp.Mul(*(factor for factor in factors if not factor.is_positive)))
    return all(sp.expand(part).is_nonnegative for part in sp.fraction(sp.together(shifted)))


def _shifted(expression: sp.Expr) -> sp.Expr:
    counts = [x for x in expression.free_symbols if x.is_Symbol and x.is_integer and x.is_positive]
    return expression.xreplace({x: (1 + sp.Dummy(nonnegative=True)) ** 2 for x in counts})
