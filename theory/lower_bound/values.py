"""Transitions, rewards and values of M_u."""

from functools import cache

import sympy as sp

from theory.lower_bound.blocks import Vector
from theory.lower_bound.family import INITIAL, NU, SUMS, THETA, a, feature, u


def squared_norm(vector: Vector) -> sp.Expr:
    return vector.dot(vector, SUMS)


def transition(state: int) -> sp.Expr:
    """P_h(s' | s, a) = ⟨φ(s, a), ν_h(s')⟩, for either s'."""
    return feature(state).dot(NU, SUMS)


def mean_reward(state: int, action: sp.Expr = a) -> sp.Expr:
    """r_h(s, a) = ⟨φ(s, a), θ_h⟩."""
    return feature(state, action).dot(THETA, SUMS)


def coordinate_reward(action: sp.Expr = a) -> sp.Expr:
    """What one coordinate of the action adds to the mean reward, in either state."""
    (share,) = {feature(state, action).entry * THETA.entry for state in INITIAL}
    return share


@cache
def state_law() -> dict[int, sp.Expr]:
    """The law of the state at every step under every policy: one step leaves the initial law unchanged."""
    following = sum(chance * transition(state) for state, chance in INITIAL.items())
    if any(chance != following for chance in INITIAL.values()):
        raise ValueError("the initial law is not stationary")
    return INITIAL


def coordinate_gap() -> sp.Expr:
    """The share of v* − v^π due to one step and coordinate, at which π plays `a` on average.

    No policy moves the state, so values are sums of such shares. Each is linear in a ∈ [−1, 1], so it
    is greatest at an end, and with u = ±1 that end is a = u.
    """
    return sp.factor(coordinate_reward(u).subs(u**2, 1) - coordinate_reward())


@cache
def next_variance(last_step: bool = False) -> sp.Expr:
    """Var_{P_h}(V*_{h+1})(s, a), which is the same for all s and a. V*_{H+1} is 0."""
    later = sum(sp.symbols("V_plus V_minus"))
    values = [0 if last_step else mean_reward(s, u) + transition(s) * later for s in INITIAL]
    moments = ([transition(s) * sum(v**power for v in values) for power in (1, 2)] for s in INITIAL)
    (variance,) = {sp.expand(second - first**2) for first, second in moments}
    return variance
