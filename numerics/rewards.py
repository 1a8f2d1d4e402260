"""Laws of the realised reward around its mean r_h(s, a)."""

from dataclasses import dataclass
from typing import TypeAlias

from numerics.arithmetic import Array, Number


@dataclass(frozen=True)
class Deterministic:
    """The reward is its mean."""


@dataclass(frozen=True, eq=False)
class TwoPoint:
    """The reward is `low` or `high`, whatever the next state. Both broadcast to [H,S,A]."""

    low: Array | Number
    high: Array | Number


@dataclass(frozen=True, eq=False)
class OnTransition:
    """The reward is `values[h, s, a, s']`, which broadcasts to [H,S,A,S]."""

    values: Array


@dataclass(frozen=True)
class Gaussian:
    """The reward is normal about its mean."""

    deviation: Number = 1


RewardLaw: TypeAlias = Deterministic | TwoPoint | OnTransition | Gaussian

DETERMINISTIC = Deterministic()
BERNOULLI = TwoPoint(0, 1)


def plus_or_minus(means: Array, noise: Array | Number) -> TwoPoint:
    """The mean plus or minus `noise`, with equal chances."""
    return TwoPoint(means - noise, means + noise)
