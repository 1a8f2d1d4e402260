"""The population matrix Λ* = K·E_μ[φφᵀ/σ²], its inverse, and norms in that inverse.

With `floor`, σ² = max{1, Var}, and the results hold at every step. Without, σ² = Var and they hold for h < H.
"""

from functools import cache

import sympy as sp

from theory.lower_bound.blocks import SIZE, Blocks, Vector
from theory.lower_bound.family import BEHAVIOUR, SUMS, Behaviour, a, feature, sign_sum, u
from theory.lower_bound.values import next_variance, state_law
from theory.symbols import K


@cache
def second_moment(behaviour: Behaviour = BEHAVIOUR) -> Blocks:
    """E_μ[φφᵀ], read off the features' last two coordinates and any two of the others."""
    moment = sp.zeros(4)
    for state, chance in state_law().items():
        for pair, share in behaviour.pair_law().items():
            phi = sp.Matrix([*(feature(state).entry.subs(a, x) for x in pair), *feature(state).tail])
            moment += chance * share * phi * phi.T
    moment = moment.as_immutable()
    pair = moment[0, 1]
    return Blocks(moment[0, 0] - pair, pair, moment[0, 2:], moment[2:, 0], moment[2:, 2:]).factored()


def sigma_squared(floor: bool) -> sp.Expr:
    if not floor:
        return next_variance()
    (weight,) = {sp.Max(1, next_variance(last_step)) for last_step in (False, True)}
    return weight


def covariance(floor: bool, behaviour: Behaviour = BEHAVIOUR) -> Blocks:
    scaled: Blocks = second_moment(behaviour) * (K / sigma_squared(floor))
    return scaled


@cache
def inverse(floor: bool, behaviour: Behaviour = BEHAVIOUR) -> Blocks:
    return covariance(floor, behaviour).inverse()


@cache
def feature_norm(state: int, floor: bool) -> sp.Expr:
    """‖φ(s, u_h)‖² in the inverse of Λ*."""
    return sp.factor(inverse(floor).quadratic(feature(state, u), SUMS))


def mean_feature(action: sp.Expr) -> Vector:
    parts: list[Vector] = [feature(state, action) * chance for state, chance in state_law().items()]
    return parts[0] + parts[1]


@cache
def mean_feature_norm(floor: bool, behaviour: Behaviour = BEHAVIOUR, action: sp.Expr = u) -> sp.Expr:
    """‖E φ(s, action)‖² in the inverse of Λ*. The default action is that of π*."""
    return sp.factor(inverse(floor, behaviour).quadratic(mean_feature(action), SUMS))


def average_over_signs(polynomial: sp.Expr) -> sp.Expr:
    """The mean over uniform u_h of a polynomial in 1ᵀu_h, whose moment generating function is cosh^(d−2)."""
    t = sp.Symbol("t")
    generating = sp.cosh(t) ** SIZE
    terms = sp.Poly(polynomial, sign_sum).terms()
    return sp.factor(sum(factor * generating.diff(t, power).subs(t, 0) for (power,), factor in terms))


@cache
def average_norm(floor: bool) -> sp.Expr:
    """The mean of ‖E_π* φ‖² over u."""
    return average_over_signs(mean_feature_norm(floor))


def at_all_minus(norm: sp.Expr) -> sp.Expr:
    """A norm at u_h = (−1, …, −1), where it is largest."""
    return sp.factor(norm.subs(sign_sum, -SIZE))


def completed_square(norm: sp.Expr) -> sp.Expr:
    """A quadratic in 1ᵀu_h as its least value plus a multiple of a square."""
    second, first, constant = sp.Poly(norm, sign_sum).all_coeffs()
    centre = sp.factor(-first / (2 * second))
    return sp.factor(constant - second * centre**2) + sp.factor(second) * (centre - sign_sum) ** 2


def average_norm_by_trace(floor: bool) -> sp.Expr:
    """`average_norm` by another road: the signs are centred and uncorrelated, so cross terms vanish."""
    matrix, mean = inverse(floor), mean_feature(u)
    head = SIZE * (matrix.identity + matrix.ones) * mean.entry.subs(u, 1) ** 2
    return head + mean.tail.dot(matrix.corner * mean.tail)
