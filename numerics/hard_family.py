"""The family of Appendix E, on which the lower bound is proved, in floats.

State index 0 is the paper's s = +1, and index 1 is s = −1. An action is a vector in {−1, 0, 1}^(d−2).
Only `listed` writes all of them out.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from numerics.arithmetic import Array
from numerics.errors import InputError
from numerics.mdp import MDP, linear_mdp
from numerics.rewards import Gaussian

LARGEST_LISTED_DIMENSION = 12


@dataclass(frozen=True)
class HardInstance:
    """The MDP M_u. It is hashable and picklable, so it is its own description."""

    signs: tuple[tuple[int, ...], ...]
    """u, H rows of d − 2 signs."""
    delta: float

    def __post_init__(self) -> None:
        if len({len(row) for row in self.signs}) != 1 or {x for row in self.signs for x in row} - {-1, 1}:
            raise InputError("u must be rows of −1 and +1, all of one length")
        if self.dimension < 3 or not 0 <= self.delta <= (1 + 1e-12) / math.sqrt(3 * self.dimension):
            raise InputError("the family needs d ≥ 3 and 0 ≤ δ ≤ 1/√(3d)")

    @classmethod
    def random(cls, rng: np.random.Generator, dimension: int, horizon: int, delta: float) -> "HardInstance":
        return cls(tuple(map(tuple, rng.choice([-1, 1], (horizon, dimension - 2)).tolist())), delta)

    @property
    def horizon(self) -> int:
        return len(self.signs)

    @property
    def dimension(self) -> int:
        return len(self.signs[0]) + 2

    @property
    def theta(self) -> Array:
        """θ_{u,h} = (δ u_h, 1/√3, −1/√3), [H,d]."""
        tail = np.tile([1 / math.sqrt(3), -1 / math.sqrt(3)], (self.horizon, 1))
        return np.hstack([self.delta * np.array(self.signs), tail])

    @property
    def nu(self) -> Array:
        """ν(+1) = ν(−1) = (0, 1/√2, 1/√2), [2,d]."""
        return np.hstack([np.zeros((2, self.dimension - 2)), np.full((2, 2), 1 / math.sqrt(2))])

    def features(self, states: Array, actions: Array) -> Array:
        """φ = (a/√(2d), e_s/√2) for state indices [...] and actions [...,d−2], as [...,d]."""
        shape = np.broadcast_shapes(np.shape(states), np.shape(actions)[:-1])
        head = np.broadcast_to(actions, (*shape, self.dimension - 2)) / math.sqrt(2 * self.dimension)
        return np.concatenate([head, np.eye(2)[np.broadcast_to(states, shape)] / math.sqrt(2)], axis=-1)

    @property
    def optimal_policy(self) -> Array:
        """[H,2,d−2]. No action moves the state and rewards are linear in it, so each coordinate is a sign."""
        return np.repeat(np.sign(self.theta[:, None, :-2]).astype(int), 2, axis=1)

    def value(self, policy: Array) -> Array:
        """v^π for (mean) actions [...,H,2,d−2], as [...]. The state is uniform at every step."""
        rewards = np.einsum("...hsi,hi->...hs", self.features(np.arange(2), policy), self.theta)
        return np.asarray(rewards.mean(axis=-1).sum(axis=-1))

    def suboptimality(self, policy: Array) -> Array:
        return np.asarray(self.value(self.optimal_policy) - self.value(policy))

    @property
    def played_actions(self) -> Array:
        """The d − 1 actions that behaviour plays: e_1, …, e_{d−2}, then 0."""
        return np.eye(self.dimension - 1, self.dimension - 2, dtype=int)

    @property
    def listed_actions(self) -> Array:
        """All 3^(d−2) actions, beginning with `played_actions`."""
        if self.dimension > LARGEST_LISTED_DIMENSION:
            raise InputError(f"actions are listed only up to d = {LARGEST_LISTED_DIMENSION}")
        every = itertools.product((-1, 0, 1), repeat=self.dimension - 2)
        return np.array([*self.played_actions, *(a for a in every if min(a) < 0 or sum(a) > 1)])

    def played(self) -> MDP:
        """The MDP on `played_actions`. Its data, Σ^p and κ are those of M_u; its optimum is not."""
        return self._on(self.played_actions)

    def listed(self) -> MDP:
        """The whole of M_u, on `listed_actions`."""
        return self._on(self.listed_actions)

    def _on(self, actions: Array) -> MDP:
        d = self.dimension
        behaviour = np.zeros((2, len(actions)))
        behaviour[:, : d - 2], behaviour[:, d - 2] = 1 / d, 2 / d
        phi = self.features(np.arange(2)[:, None], actions)
        return linear_mdp(
            self.horizon, phi, self.nu, self.theta, [0.5, 0.5], behaviour=behaviour, reward_law=Gaussian()
        )
