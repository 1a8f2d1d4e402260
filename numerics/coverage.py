"""The population quantities in the theorems' hypotheses: Σ^p, Λ^p, κ and ξ."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat

from numerics.arithmetic import Array, ball, floats, fraction, fractions, stored
from numerics.mdp import MDP
from numerics.planning import occupancy, variance
from numerics.rewards import Gaussian, OnTransition, TwoPoint


def second_moment(mdp: MDP, weights: Array) -> Array:
    """Σ_{s,a} weights(s, a) φφᵀ for weights [...,S,A], as [...,d,d]; for one-hot features its diagonal."""
    flat = weights.reshape(*weights.shape[:-2], -1)
    if mdp.features is None:
        return flat
    phi = mdp.features.reshape(-1, mdp.dimension)
    return np.asarray((phi.T * flat[..., None, :]) @ phi)


def covariance(mdp: MDP) -> Array:
    """Σ_h^p = E_{μ,h} φφᵀ, [H,d,d]; for one-hot features its diagonal, [H,d]."""
    return second_moment(mdp, occupancy(mdp))


def weighted_covariance(mdp: MDP, v: Array) -> Array:
    """Λ_h^p = E_{μ,h} φφᵀ / max{1, Var V_{h+1}} for values [H+1,S], shaped as `covariance`."""
    return second_moment(mdp, occupancy(mdp) / np.maximum(variance(mdp, v), 1))


def spectrum(mdp: MDP) -> Array:
    """The eigenvalues of each Σ_h^p in rising order, [H,d] of floats."""
    matrices = floats(covariance(mdp))
    return np.sort(matrices) if mdp.features is None else np.maximum(np.linalg.eigvalsh(matrices), 0)


def kappa(mdp: MDP) -> float:
    """κ = min_h λ_min(Σ_h^p), in floating point."""
    return float(spectrum(mdp).min())


def kappa_enclosure(mdp: MDP) -> tuple[Fraction, Fraction]:
    """Certified bounds low ≤ κ ≤ high for an exact MDP. They are equal when κ is rational."""
    matrices = covariance(mdp)
    if mdp.features is None:
        return fraction(matrices.min()), fraction(matrices.min())
    lows, highs = zip(*map(smallest_eigenvalue, matrices), strict=True)
    return min(lows), min(highs)


def smallest_eigenvalue(matrix: Array) -> tuple[Fraction, Fraction]:
    """Certified bounds on λ_min of a symmetric rational matrix, from its characteristic polynomial."""
    entries = [[fmpq(x.numerator, x.denominator) for x in row] for row in fractions(matrix)]
    bounds: list[tuple[Fraction, Fraction]] = []
    for factor, _ in fmpq_mat(entries).charpoly().factor()[1]:
        if factor.degree() == 1:
            rational = fraction(-factor[0] / factor[1])
            bounds.append((rational, rational))
        else:
            roots: Any = factor.complex_roots()  # The stubs leave out the multiplicities.
            bounds += [(fraction(z.real.lower()), fraction(z.real.upper())) for z, _ in roots]
    return min(low for low, _ in bounds), min(high for _, high in bounds)


def xi(mdp: MDP, *, reward_noise: bool = True) -> float:
    """ξ = sup |r + V(s') − (T_h V)(s, a)| / σ_V(s, a) over V in [0, H], in floating point.

    Fix a next state of probability p, with reward noise up to b. Averaging V over the other states keeps
    the numerator and lowers the variance, so V takes two values, g ≤ H apart. The ratio
    (b + g(1 − p)) / max{1, g √(p(1 − p))} rises until the variance reaches 1 and never after, so

        ξ = max [ b + min{H(1 − p), √((1 − p)/p)} ].

    Without `reward_noise`, r is read as the mean reward and b = 0.
    """
    if reward_noise and isinstance(mdp.reward_law, Gaussian):
        return math.inf
    p, b = map(floats, _outcomes(mdp, reward_noise))
    rest = np.maximum(1 - p, 0)
    return float((b + np.minimum(mdp.horizon * rest, np.sqrt(rest / p))).max())


def xi_enclosure(mdp: MDP, *, reward_noise: bool = True) -> arb:
    """A ball that contains `xi`, for an exact MDP."""
    if reward_noise and isinstance(mdp.reward_law, Gaussian):
        return arb.pos_inf()
    largest = arb(0)
    for p, b in set(zip(*_outcomes(mdp, reward_noise), strict=True)):
        largest = largest.max(ball(b) + ball(mdp.horizon * (1 - p)).min(ball((1 - p) / p).sqrt()))
    return largest


def _outcomes(mdp: MDP, reward_noise: bool) -> tuple[Array, Array]:
    """The probability and the largest reward noise of each transition that can happen, as flat arrays."""
    law, means = mdp.reward_law, stored(mdp.rewards)
    noise = 0 * means[..., None]
    if reward_noise and isinstance(law, OnTransition):
        noise = np.abs(stored(law.values) - means[..., None])
    elif reward_noise and isinstance(law, TwoPoint):
        down, up = means - stored(law.low), stored(law.high) - means
        noise = np.where((down > 0) & (up > 0), np.maximum(down, up), 0 * means)[..., None]
    chances, noise = np.broadcast_arrays(stored(mdp.transitions), noise)
    return chances[chances > 0], noise[chances > 0]
