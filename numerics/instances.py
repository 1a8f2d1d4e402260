"""Small exact MDPs, each built to expose one thing. Call `.to_float()` on any for speed.

With their defaults, all meet Definition 2.1 under the norm ‖ν(S)‖₂. The bandits, `tilt` and `gamble` also
meet its integral reading.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction as F
from functools import lru_cache

import numpy as np

from numerics.arithmetic import Array, fractions
from numerics.errors import InputError
from numerics.mdp import MDP, finite_mdp, linear_mdp
from numerics.rewards import BERNOULLI, DETERMINISTIC, plus_or_minus


@dataclass(frozen=True, repr=False)
class Instance:
    """A hashable, picklable description of an MDP, made by `describe`."""

    builder: Callable[..., MDP]
    arguments: tuple[tuple[str, Hashable], ...] = ()

    def build(self) -> MDP:
        return _build(self)

    def __repr__(self) -> str:
        return f"{self.builder.__name__}({', '.join(f'{name}={value}' for name, value in self.arguments)})"


def describe(builder: Callable[..., MDP], **arguments: Hashable) -> Instance:
    """For example `describe(fork, gap=Fraction(1, 1000))`. The builder is any module-level function."""
    return Instance(builder, tuple(sorted(arguments.items())))


@lru_cache(maxsize=256)
def _build(instance: Instance) -> MDP:
    return instance.builder(**dict(instance.arguments))


def bandit(
    means: Sequence[F] = (F(3, 5), F(4, 5)), behaviour: Sequence[F] | None = None, noisy: bool = True
) -> MDP:
    """One state, H = 1 and φ = e_a. Rewards are Bernoulli, or without noise their means."""
    d = len(means)
    return linear_mdp(
        1,
        fractions(np.eye(d)[None]),
        np.ones((1, d)),
        means,
        [1],
        behaviour=None if behaviour is None else [behaviour],
        reward_law=BERNOULLI if noisy else DETERMINISTIC,
    )


def skewed_bandit(gap: F, kappa: F, noisy: bool = True) -> MDP:
    """Arm 0 has mean 1/2. Arm 1 has mean 1/2 − gap and is played with probability κ ≤ 1/2."""
    return bandit((F(1, 2), F(1, 2) - gap), (1 - kappa, kappa), noisy)


def tilt(horizon: int = 2) -> MDP:
    """Two states and d = 2, with features that are not orthogonal and transitions that depend on them."""
    p, q, z = (F(7, 25), F(24, 25)), (F(1), F(0)), (F(16, 25), F(12, 25))
    nu = [(F(7, 20), F(23, 40)), (F(13, 20), F(7, 40))]
    return linear_mdp(horizon, [[p, q], [q, z]], nu, [0, 1], [F(1, 2), F(1, 2)])


def gamble(horizon: int = 4, good: F = F(1, 2)) -> MDP:
    """d = 4, with a variance of V* up to good·(1 − good)·(H − 1)², so that the weights matter.

    State 0 is good and pays 1 a step, state 1 is bad and pays nothing, and state 2 is only a start.
    Action 0 stays in the good state. Actions 1 to 4 are gambles, which lead there with probability `good`
    and else to the bad state, for ever. In the start state action 0 repeats the last gamble.
    """
    side = 2 * good * (1 - good)
    gambles = [(good, 1 - good, i * side, j * side) for i in (1, -1) for j in (1, -1)]
    stay, stuck = (1, 0, 0, 0), (0, 1, 0, 0)
    features = fractions([[stay, *gambles], [stuck] * 5, [gambles[-1], *gambles]])
    theta = [(F(1, 2), F(1, 2), F(1, 4), F(1, 8))] + [stay] * (horizon - 1)
    # At H = 4 these rates put a third of the episodes on the gambles at every step, when good = 1/2.
    rates = [F(0), F(4, 9), F(4, 7), F(4, 5)] if horizon == 4 else [F(0)] + [F(1, 4)] * (horizon - 1)
    behaviour = [[[1 - rate] + [rate / 4] * 4, [1, 0, 0, 0, 0], [0] + [F(1, 4)] * 4] for rate in rates]
    start = [F(7, 12), F(1, 12), F(4, 12)]
    return linear_mdp(horizon, features, [stay, stuck, (0, 0, 0, 0)], theta, start, behaviour=behaviour)


def gamble35() -> MDP:
    """Uneven gambles. With even ones the estimated variance has no error of first order."""
    return gamble(good=F(3, 5))


def gamble8() -> MDP:
    """H = 8, where the variance of V* reaches 49/4."""
    return gamble(horizon=8)


def fork(gap: F = F(1, 100), horizon: int = 5, rare: F = F(1, 256)) -> MDP:
    """d = 4, with weights that vary and a choice whose gap is free, from 0 to 1/10.

    In state 0, action 0 pays 1/4 + gap and action 1 pays 1/4, each ± 1/4, and behaviour plays action 1
    with probability `rare`. Either stays with probability 1/2, or else falls into state 1, which pays 9/10
    for ever, or state 2, which pays nothing.
    """
    features = fractions(np.eye(4)[[[0, 1], [2, 2], [3, 3]]])
    move = [F(1, 2), F(1, 4), F(1, 4)]
    nu = [(move[0], move[0], 0, 0), (move[1], move[1], 1, 0), (move[2], move[2], 0, 1)]
    theta = fractions([F(1, 4) + gap, F(1, 4), F(9, 10), 0])
    law = plus_or_minus(features @ theta, fractions([[F(1, 4)], [0], [0]]))
    behaviour = [[1 - rare, rare], [1, 0], [1, 0]]
    return linear_mdp(horizon, features, nu, theta, move, behaviour=behaviour, reward_law=law)


def random_tabular(
    seed: int,
    states: int = 3,
    actions: int = 2,
    horizon: int = 3,
    normalised: bool = True,
    exact: bool = True,
) -> MDP:
    """One-hot features, Bernoulli rewards and a random behaviour policy that covers everything.

    If `normalised`, the mean rewards are scaled so that ‖θ‖ ≤ 1; if not, they fill [0, 1].
    """
    rng = np.random.default_rng(seed)
    shape = (horizon, states, actions)
    scale = _ceiling_root(states * actions) if normalised else 1
    return finite_mdp(
        horizon,
        _random_laws(rng, (*shape, states), exact),
        _random_laws(rng, (states,), exact),
        _ratio(rng.integers(0, 17, shape), 16 * scale, exact),
        behaviour=_random_laws(rng, shape, exact),
        reward_law=BERNOULLI,
    )


def random_linear(
    seed: int,
    states: int = 3,
    actions: int = 2,
    dimension: int = 3,
    horizon: int = 3,
    noisy: bool = True,
    exact: bool = True,
) -> MDP:
    """Features in the simplex, which mix d random laws of the next state. Its corners occur, so κ > 0."""
    if dimension > states * actions:
        raise InputError(f"{states * actions} state-action pairs cannot cover {dimension} dimensions")
    rng = np.random.default_rng(seed)
    features = _random_laws(rng, (states * actions, dimension), exact)
    features[rng.permutation(states * actions)[:dimension]] = np.eye(dimension, dtype=int)
    return linear_mdp(
        horizon,
        features.reshape(states, actions, dimension).astype(object if exact else float),
        _random_laws(rng, (horizon, dimension, states), exact).swapaxes(1, 2),
        _ratio(rng.integers(0, 17, (horizon, dimension)), 16 * _ceiling_root(dimension), exact),
        _random_laws(rng, (states,), exact),
        reward_law=BERNOULLI if noisy else DETERMINISTIC,
    )


def _random_laws(rng: np.random.Generator, shape: tuple[int, ...], exact: bool) -> Array:
    """Uneven laws of full support along the last axis, with small denominators."""
    weights = rng.integers(1, 5, shape) ** 2
    return _ratio(weights, weights.sum(axis=-1, keepdims=True), exact)


def _ratio(numerators: Array, denominators: Array | int, exact: bool) -> Array:
    return fractions(numerators) / fractions(denominators) if exact else numerators / denominators


def _ceiling_root(n: int) -> int:
    return math.isqrt(n - 1) + 1


NAMED: dict[str, Callable[[], MDP]] = {
    builder.__name__: builder for builder in (bandit, tilt, gamble, gamble35, gamble8, fork)
}
"""The instances that need no arguments."""
