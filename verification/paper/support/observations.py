"""Run any variant of Algorithm 1 in balls on exact counts, and observe what Appendix D bounds."""

from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np
import sympy as sp
from flint import ctx

from numerics.algorithm import Algorithm, vapvi_improved
from numerics.arithmetic import Arithmetic, Array, balls, floats, fraction
from numerics.finite import solve
from numerics.instances import Instance, bandit, describe
from numerics.planning import occupancy, plan, suboptimality
from numerics.simulation import sample_counts
from theory.improved_bonus import REMAINDER, REMAINDER_RATE
from verification.methods.tail import Sampled
from verification.paper.support.regimes import Regime, regime
from verification.runs import Job
from verification.statement import evaluate_balls


def observe(
    rng: np.random.Generator, instance: Instance, episodes: int, algorithm: Algorithm, runs: int
) -> dict[str, Array]:
    """`error`, `bonus` and `width_hat` are [R,H,S,A], the rest [R]. `mean_width` is that of π*, in Λ̂⁻¹."""
    mdp = instance.build()
    data, variance_data = (sample_counts(rng, mdp, episodes, runs) for _ in range(2))
    fit = solve(algorithm, mdp, data, variance_data, Arithmetic.BALLS)
    with ctx.workprec(fit.bits):
        later = (balls(mdp.transitions) * fit.v_hat[:, 1:, None, None, :]).sum(axis=-1)
        error = np.abs(floats(balls(mdp.rewards) + later - fit.q_bar - fit.bonus))
    means = np.einsum(
        "hsa,sad->hd", floats(occupancy(mdp, plan(mdp).policy)), floats(np.asarray(mdp.features))
    )
    solved = np.linalg.solve(floats(fit.Lambda_hat), means[..., None])[..., 0]
    return {
        "error": error,
        "largest_error": error.max(axis=(1, 2, 3)),
        "bonus": floats(fit.bonus),
        "width_hat": floats(fit.width),
        "mean_width": np.sqrt((solved * means).sum(axis=-1)).sum(axis=-1),
        "regret": floats(suboptimality(mdp, fit.policy)),
    }


def observed(setting: Regime, algorithm: Algorithm, runs: int, thorough: int = 4) -> Sampled:
    job = Job(observe, (setting.instance, setting.episodes, algorithm, runs))
    return Sampled(setting.label, setting.values, job, (1, 1, thorough))


def rounded_up(expression: sp.Expr, setting: Regime) -> Fraction:
    return Fraction(ceil(fraction(evaluate_balls(expression, setting.values).upper())))


def with_constant(setting: Regime, constant: sp.Expr) -> Regime:
    return replace(setting, C=rounded_up(constant, setting))


def printed_improved(setting: Regime) -> Algorithm:
    """VAPVI-I, whose Õ hides the factor that the proof of Lemma D.1 would yield."""
    return vapvi_improved(setting.kappa, rounded_up(REMAINDER / REMAINDER_RATE, setting), setting.ridge)


def coin(episodes: int | None = None) -> Regime:
    return regime(
        "one action with a fair coin for its reward", describe(bandit, means=(Fraction(1, 2),)), episodes
    )
