"""The law of total variance for an episode, and the bounds on sums of variances that it gives.

For any start law, policy and horizon, with rewards that may depend on the next state,

    Var(Σ_h r_h) = Var V_1(s_1) + Σ_h E Var(r_h + V_{h+1} | s_h, a_h) + Σ_h E Var(Q_h | s_h).
"""

from enum import StrEnum
from functools import cache

import sympy as sp

from theory.induction import Induction
from theory.sums import Law, Summand, assumed, certify
from theory.symbols import H

return_variance, start_term, transition_term, action_term = sp.symbols(
    "return_variance start_term transition_term action_term", nonnegative=True
)
variance_sum = sp.Symbol("variance_sum", nonnegative=True)
"""Σ_h E[variance(s_h, a_h)] along a policy, under one of the readings of `Variance`."""

LAW = sp.Eq(return_variance, start_term + transition_term + action_term)

SHARP_FLOORED_SUM_BOUND = sp.Le(variance_sum, H - 1 + sp.Max(1, (H - 1) ** 2 / 4), evaluate=False)
"""What a single coin flip attains with the floor. `sum_bound` derives a constant that is up to 1 larger."""


class Variance(StrEnum):
    """The three things that the paper calls the variance at a state and action."""

    FLOORED = "floored"
    """max{1, Var V_{h+1}}, as in Algorithm 1 and the theorems."""
    VALUE = "value"
    """Var V_{h+1}, as in Appendix F.1."""
    TARGET = "target"
    """Var(r + V_{h+1}), as in Example 3.1 and equation (4)."""


@cache
def induction() -> Induction:
    """The four quantities from their definitions, for any numbers of states, actions, rewards and futures."""
    states, actions, rewards, futures = sp.symbols("S A R F", integer=True, positive=True)
    start, policy, transition = Law("d_1", states), Law("pi", actions), Law("P", states)
    reward_law, future_law = Law("p_reward", rewards), Law("p_future", futures)
    r, later_return, later_transition, later_action = (
        sp.IndexedBase(name, real=True) for name in ("r", "G", "T", "U")
    )

    def over_outcomes(value: Summand, s: sp.Expr, a: sp.Expr) -> sp.Expr:
        """The mean of value(reward, next state)."""
        return transition.mean(lambda t: reward_law.mean(lambda j: value(r[s, a, t, j], t), s, a, t), s, a)

    def over_returns(value: Summand, s: sp.Expr, a: sp.Expr) -> sp.Expr:
        return over_outcomes(lambda x, t: future_law.mean(lambda f: value(x + later_return[t, f]), t), s, a)

    def over_pairs(value: Summand) -> sp.Expr:
        return start.mean(lambda s: policy.mean(lambda a: value(s, a), s))

    def q(s: sp.Expr, a: sp.Expr) -> sp.Expr:
        return over_returns(lambda g: g, s, a)

    def later_value(t: sp.Expr) -> sp.Expr:
        return future_law.mean(lambda f: later_return[t, f], t)

    def target_variance(s: sp.Expr, a: sp.Expr) -> sp.Expr:
        return over_outcomes(lambda x, t: (x + later_value(t)) ** 2, s, a) - q(s, a) ** 2

    def average(value: Summand) -> sp.Expr:
        return over_pairs(lambda s, a: transition.mean(value, s, a))

    return Induction(
        now={
            return_variance: over_pairs(lambda s, a: over_returns(lambda g: g**2, s, a)) - over_pairs(q) ** 2,
            start_term: start.variance(lambda s: policy.mean(lambda a: q(s, a), s)),
            transition_term: over_pairs(target_variance) + average(lambda t: later_transition[t]),
            action_term: start.mean(lambda s: policy.variance(lambda a: q(s, a), s))
            + average(lambda t: later_action[t]),
        },
        later=lambda t: {
            return_variance: future_law.variance(lambda f: later_return[t, f], t),
            start_term: sp.S.Zero,
            transition_term: later_transition[t],
            action_term: later_action[t],
        },
        average=average,
        future=(later_return, later_transition, later_action),
        laws=(start, policy, transition, reward_law, future_law),
    )


@cache
def decomposition() -> sp.Expr:
    """The variance of the return in terms of the other three quantities, with coefficients solved for."""
    return induction().derive(return_variance)


@cache
def largest_variance(width: sp.Expr) -> sp.Expr:
    """The largest variance of a quantity in [0, width]: at mean m it is at most m (width - m)."""
    law, x = Law("p", sp.Symbol("n", integer=True, positive=True)), sp.IndexedBase("x", nonnegative=True)
    w, m = sp.Dummy("width", nonnegative=True), sp.Dummy("mean", real=True)
    parabola = m * (w - m)
    slack = parabola.subs(m, law.mean(lambda i: x[i])) - law.variance(lambda i: x[i])
    certify(slack, law.mean(lambda i: x[i] * assumed(w - x[i])), [law])
    (peak,) = sp.solve(parabola.diff(m), m)
    certify(parabola.subs(m, peak) - parabola, (m - peak) ** 2)
    return parabola.subs(m, peak).subs(w, width)


@cache
def sum_bound(reading: Variance) -> sp.Expr:
    """A bound on Σ_h E[variance] for any policy, when rewards lie in [0, 1].

    The transition term is at most the variance of the return, which lies in [0, H]. With each reward
    replaced by its mean and the first by 0, the term is Σ_h E Var V_{h+1} and the return lies in [0, H - 1].
    The floor adds at most 1 at each step.
    """
    if reading is Variance.FLOORED:
        return H + sum_bound(Variance.VALUE)
    weight = decomposition().coeff(transition_term)
    certify(decomposition() - weight * transition_term, start_term + action_term)
    return largest_variance(H if reading is Variance.TARGET else H - 1) / weight
