"""The universal constants that Appendix E leaves unnamed, as its proof yields them."""

from functools import cache

import sympy as sp

from theory.lower_bound import printed
from theory.lower_bound.covariance import average_norm, sigma_squared
from theory.lower_bound.family import LARGEST_DELTA, delta
from theory.lower_bound.testing import divergence
from theory.symbols import H, K, d

LEAST_DIMENSION = 3
"""Below this there are no signs to learn."""

LEAST_VALID_DIMENSION = 4
"""Below this the family breaks ‖ν(S)‖ ≤ √d."""


def extremes(ratio: sp.Expr, start: int) -> tuple[sp.Expr, sp.Expr]:
    """The infimum and supremum over d ≥ start of a rational function of d, once it is shown monotone."""
    ratio = sp.factor(ratio)
    slope = sp.factor(ratio.diff(d).subs(d, start + sp.Symbol("x", nonnegative=True)))
    if ratio.free_symbols - {d} or not (slope.is_nonnegative or slope.is_nonpositive):
        raise ValueError(f"{ratio} is not shown to be a monotone function of d alone")
    numerator, denominator = (sp.LT(part, d) for part in ratio.as_numer_denom())
    low, high = sorted([ratio.subs(d, start), (numerator / denominator).subs(d, sp.oo)])
    return low, high


@cache
def c1(start: int = LEAST_DIMENSION) -> sp.Expr:
    """Lemma E.1 for d ≥ start, from (26) and (27)."""
    ratio = printed.GAP_PER_WRONG_SIGN * printed.WRONG_SIGNS_PER_ERROR / printed.REDUCTION_RATE
    return extremes(ratio, start)[0]


@cache
def c2() -> sp.Expr:
    """Lemma E.2: the largest constant at which (28) gives (23)."""
    c = sp.Symbol("c", positive=True)
    error = printed.pinsker(divergence().subs(delta, c * printed.DELTA_RATE))
    (root,) = sp.roots(error - printed.LEAST_TESTING_ERROR, c)
    return root


def chosen_delta() -> sp.Expr:
    return c2() * printed.DELTA_RATE


def c_prime() -> sp.Expr:
    """Theorem 3.5: the chosen δ is within its range exactly when K ≥ c'·d³."""
    return (chosen_delta() / LARGEST_DELTA) ** 2 * K / d**3


def risk_constant(start: int = LEAST_DIMENSION) -> sp.Expr:
    """The c of (24), for d ≥ start."""
    reduction = c1(start) * printed.REDUCTION_RATE.subs(delta, chosen_delta())
    return reduction * printed.LEAST_TESTING_ERROR / printed.RISK_RATE


@cache
def printed_c3() -> sp.Expr:
    """Lemma E.3, if its last display were right. The floor scales that display by the ratio of the σ²."""
    return _uncertainty_constant(printed.NORM_BOUND * sigma_squared(True) / sigma_squared(False))


@cache
def c3() -> sp.Expr:
    """Lemma E.3 on average over u, with the floor. The mean of a norm is at most its root mean square."""
    return _uncertainty_constant(average_norm(True))


def c() -> sp.Expr:
    """Theorem 3.5, with the floor: (24) over √d times the averaged (25)."""
    risk = risk_constant(LEAST_VALID_DIMENSION) * printed.RISK_RATE
    return risk / (sp.sqrt(d) * c3() * printed.UNCERTAINTY_RATE)


def _uncertainty_constant(squared_norm: sp.Expr) -> sp.Expr:
    return sp.sqrt(extremes(H**2 * squared_norm / printed.UNCERTAINTY_RATE**2, LEAST_VALID_DIMENSION)[1])
