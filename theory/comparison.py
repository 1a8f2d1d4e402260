"""Whether a stated bound follows from a derived one."""

from functools import cache

import sympy as sp


@cache
def dominates(larger: sp.Expr, smaller: sp.Expr) -> bool:
    """True only if larger ≥ smaller for all values that the symbols' assumptions allow.

    Each positive integer is written as (1 + u)² with u ≥ 0, which clears its square roots. The difference
    must then be a ratio of sums of nonnegative terms. A maximum is replaced by each of its entries in turn.
    """
    difference = sp.sympify(larger - smaller)
    for maximum in difference.atoms(sp.Max):
        return all(dominates(difference.xreplace({maximum: entry}), 0) for entry in maximum.args)
    factors = sp.Mul.make_args(sp.factor_terms(difference))
    difference = sp.Mul(*(factor for factor in factors if not factor.is_positive))
    counts = [x for x in difference.free_symbols if x.is_Symbol and x.is_integer and x.is_positive]
    shifted = difference.xreplace({x: (1 + sp.Dummy(nonnegative=True)) ** 2 for x in counts})
    return all(sp.expand(part).is_nonnegative for part in sp.fraction(sp.together(shifted)))


def follows(stated: sp.Basic, derived: sp.Basic) -> bool:
    """Whether `stated` bounds the same quantity as `derived`, from the same side, and is no tighter."""
    if stated.func is not derived.func or stated.lhs != derived.lhs:
        return False
    if isinstance(stated, sp.Eq):
        return bool(sp.expand(stated.rhs - derived.rhs) == 0)
    if isinstance(stated, sp.Le):
        return dominates(stated.rhs, derived.rhs)
    return isinstance(stated, sp.Ge) and dominates(derived.rhs, stated.rhs)
