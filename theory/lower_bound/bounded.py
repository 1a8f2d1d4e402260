"""A variant of the family, not in the paper, with rewards in [0, 1] and nonnegative features.

Actions are {0, 1}^(d−2), both states have the same mean reward, rewards are Bernoulli, and the behaviour
policy is the balanced one. The optimal action is (u_h + 1)/2.
"""

import sympy as sp

from theory.lower_bound import family
from theory.lower_bound.blocks import Vector
from theory.lower_bound.covariance import mean_feature_norm
from theory.lower_bound.family import (
    BALANCED,
    INITIAL,
    SUMS,
    a,
    action_squares,
    action_sum,
    feature,
    overlap,
)
from theory.symbols import K, d

DELTA = d / (5 * sp.sqrt(K))
THETA = Vector(family.THETA.entry, family.THETA.tail.applyfunc(sp.Abs))


def mean_reward() -> sp.Expr:
    (mean,) = {feature(state).dot(THETA, SUMS) for state in INITIAL}
    return mean


def divergence_bound() -> sp.Expr:
    """The mean number of rewards for e_j, times the χ² divergence of one, which is at least its KL."""
    p, q = (mean_reward().subs(overlap, sign) for sign in (1, -1))
    return K * BALANCED.unit * (p - q) ** 2 / (q * (1 - q))


def optimal_norm() -> sp.Expr:
    """‖E φ‖² at an action of zeros and ones. V* is the same in both states, so σ² is the floor."""
    return mean_feature_norm(True, BALANCED, a).subs(action_squares, action_sum)
