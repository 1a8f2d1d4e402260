"""Algorithm 1 with one fault each. A check earns trust by telling these from the real thing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from numerics.algorithm import Algorithm, floored
from numerics.arithmetic import Array, at_least, ball, root
from numerics.bonuses import Bonus, NoBonus, Regression
from numerics.ridge import Function

_TINY = Fraction(1, 2**20)


def unit_weights(variance: Array) -> Array:
    return np.full_like(variance, ball(1) if variance.dtype == object else 1)


def deviation_for_variance(variance: Array) -> Array:
    return root(floored(variance))


def unfloored(variance: Array) -> Array:
    """The estimate is 0 at the last step and can be negative, so a floor of 2^−20 is left to divide by."""
    return at_least(variance, _TINY)


@dataclass(frozen=True)
class Optimistic:
    bonus: Bonus

    def __call__(self, fit: Regression) -> Function:
        penalty = self.bonus(fit)
        return lambda phi: -penalty(phi)


BROKEN: dict[str, Callable[[Algorithm], Algorithm]] = {
    "no-weights": lambda sound: replace(sound, weighting=unit_weights),
    "sigma-for-variance": lambda sound: replace(sound, weighting=deviation_for_variance),
    "no-floor": lambda sound: replace(sound, weighting=unfloored),
    "no-bonus": lambda sound: replace(sound, bonus=NoBonus()),
    "optimistic": lambda sound: replace(sound, bonus=Optimistic(sound.bonus)),
    "wrong-step": lambda sound: replace(sound, lookahead=2),
}
"""Each takes a sound algorithm and returns it with the fault."""
