"""Finite episodic MDPs with a behaviour policy and features, in Fractions or in floats.

Index 0 of a time axis is the paper's step 1. A table that is the same at every step is a read-only
view that repeats one copy.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from numerics.arithmetic import Array, floats, fractions, stored
from numerics.errors import InputError
from numerics.rewards import DETERMINISTIC, OnTransition, RewardLaw, TwoPoint

TOLERANCE = 1e-9
"""How far floats may stray from an equation that Fractions must meet exactly."""


@dataclass(frozen=True, eq=False)
class MDP:
    """Build one with `finite_mdp` or `linear_mdp`, which check their input."""

    transitions: Array
    """P_h(s' | s, a), [H,S,A,S]."""
    rewards: Array
    """The mean reward r_h(s, a), [H,S,A]."""
    initial: Array
    """d_1(s), [S]."""
    behaviour: Array
    """μ_h(a | s), [H,S,A]."""
    reward_law: RewardLaw
    terminal: Array
    """Where episodes end, [S] of bool. These states absorb and pay nothing."""
    features: Array | None
    """φ(s, a), [S,A,d]. None is one-hot, with coordinate s·A + a."""
    nu: Array | None = None
    """ν_h(s'), [H,S,d], if the MDP was built from it."""
    theta: Array | None = None
    """θ_h, [H,d], likewise."""

    @property
    def horizon(self) -> int:
        return int(self.transitions.shape[0])

    @property
    def states(self) -> int:
        return int(self.transitions.shape[1])

    @property
    def actions(self) -> int:
        return int(self.transitions.shape[2])

    @property
    def dimension(self) -> int:
        return self.states * self.actions if self.features is None else int(self.features.shape[-1])

    @property
    def exact(self) -> bool:
        return bool(self.transitions.dtype == object)

    def convert(self, values: Any) -> Array:
        """Numbers in this MDP's own arithmetic."""
        return fractions(values) if self.exact else floats(values)

    def to_float(self) -> "MDP":
        def table(array: Array) -> Array:
            return np.broadcast_to(floats(stored(array)), array.shape)

        law = self.reward_law
        if isinstance(law, TwoPoint):
            law = TwoPoint(table(law.low), table(law.high))
        elif isinstance(law, OnTransition):
            law = OnTransition(table(law.values))
        names = ("transitions", "rewards", "initial", "behaviour", "features", "nu", "theta")
        tables: dict[str, Any] = {n: table(getattr(self, n)) for n in names if getattr(self, n) is not None}
        return replace(self, reward_law=law, **tables)

    def with_behaviour(self, behaviour: Any) -> "MDP":
        """The same MDP under another behaviour policy, [S,A] or [H,S,A]."""
        table = _table("behaviour", behaviour, self.rewards.shape, self.convert)
        _check_laws("behaviour", stored(table))
        return replace(self, behaviour=table)


def finite_mdp(
    horizon: int,
    transitions: Any,
    initial: Any,
    rewards: Any = None,
    *,
    reward_law: RewardLaw = DETERMINISTIC,
    behaviour: Any = None,
    features: Any = None,
    terminal: Any = None,
) -> MDP:
    """An MDP from its tables, each with or without a time axis. It is exact if `transitions` holds Fractions.

    With an `OnTransition` law the mean rewards follow from it, and `rewards` is left out.
    Behaviour is uniform by default, and features are one-hot.
    """
    if horizon < 1:
        raise InputError(f"the horizon must be at least 1, not {horizon}")
    kernel = np.asarray(transitions)
    if kernel.ndim not in (3, 4) or kernel.size == 0:
        raise InputError(f"transitions must have shape [S,A,S] or [H,S,A,S], not {list(kernel.shape)}")
    convert = fractions if kernel.dtype == object else floats
    S, A = kernel.shape[-3:-1]
    kernel = _table("transitions", kernel, (horizon, S, A, S), convert)
    start = _table("initial", initial, (1, S), convert)[0]
    behaviour = np.full((S, A), Fraction(1, A)) if behaviour is None else behaviour
    policy = _table("behaviour", behaviour, (horizon, S, A), convert)
    _check_laws("transitions", stored(kernel))
    _check_laws("initial", start)
    _check_laws("behaviour", stored(policy))
    means, law = _reward_tables(kernel, rewards, reward_law, convert)
    if features is not None:
        features = _table("features", features, (1, S, A, *np.shape(features)[-1:]), convert)[0]
    ends = np.zeros(S, bool) if terminal is None else _table("terminal", terminal, (1, S), floats)[0] != 0
    for state in np.flatnonzero(ends):
        if not close(stored(kernel)[:, state, :, state], 1) or not close(stored(means)[:, state], 0):
            raise InputError(f"terminal state {state} must lead to itself with reward 0")
    return MDP(kernel, means, start, policy, law, ends, features)


def linear_mdp(
    horizon: int,
    features: Any,
    nu: Any,
    theta: Any,
    initial: Any,
    *,
    reward_law: RewardLaw = DETERMINISTIC,
    behaviour: Any = None,
) -> MDP:
    """P_h(s' | s, a) = ⟨φ(s, a), ν_h(s')⟩ and r_h(s, a) = ⟨φ(s, a), θ_h⟩. It is exact if φ holds Fractions.

    `features` is [S,A,d], `nu` is [S,d] or [H,S,d] and `theta` is [d] or [H,d]. The norms of
    Definition 2.1 are not demanded: `numerics.definition.check_definition` reports on them.
    """
    phi = np.asarray(features)
    if phi.ndim != 3:
        raise InputError(f"features must have shape [S,A,d], not {list(phi.shape)}")
    convert = fractions if phi.dtype == object else floats
    phi = convert(phi)
    S, A, d = phi.shape
    nu = _table("nu", nu, (horizon, S, d), convert)
    theta = _table("theta", theta, (horizon, d), convert)
    transitions = np.broadcast_to([phi @ step.T for step in stored(nu)], (horizon, S, A, S))
    rewards = np.broadcast_to([phi @ step for step in stored(theta)], (horizon, S, A))
    if phi.dtype != object:  # With signed features, a probability of zero can round to just below it.
        transitions = np.where(np.abs(stored(transitions)) < 1e-15, 0, stored(transitions))
        transitions = np.broadcast_to(transitions, (horizon, S, A, S))
    mdp = finite_mdp(
        horizon, transitions, initial, rewards, reward_law=reward_law, behaviour=behaviour, features=phi
    )
    return replace(mdp, nu=nu, theta=theta)


def close(left: Array, right: Any) -> bool:
    """Equality: exact for Fractions, to `TOLERANCE` for floats."""
    return bool(np.all(np.abs(left - right) <= (0 if left.dtype == object else TOLERANCE)))


def _table(name: str, values: Any, shape: tuple[int, ...], convert: Callable[[Any], Array]) -> Array:
    """A read-only table of the given shape, whose first axis the caller may have left out."""
    array = np.asarray(values)
    if array.shape not in (shape, shape[1:]):
        timed = f" or {list(shape)}" if shape[0] > 1 else ""
        raise InputError(f"{name} must have shape {list(shape[1:])}{timed}, not {list(array.shape)}")
    try:
        array = convert(stored(array) if array.shape == shape else array)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name} must hold finite numbers") from error
    if array.dtype != object and not np.isfinite(array).all():
        raise InputError(f"{name} must hold finite numbers")
    return np.broadcast_to(array, shape)


def _check_laws(name: str, laws: Array) -> None:
    if (laws < 0).any():
        raise InputError(f"{name} has a negative probability")
    totals = laws.sum(axis=-1, keepdims=True)
    if not close(totals, 1):
        worst = totals.flat[np.argmax(np.abs(totals - 1))]
        raise InputError(f"{name} has probabilities that sum to {worst}, not 1")


def _reward_tables(
    kernel: Array, rewards: Any, law: RewardLaw, convert: Callable[[Any], Array]
) -> tuple[Array, RewardLaw]:
    """The mean rewards, and the law with its tables at full shape."""
    shape = kernel.shape[:3]
    if isinstance(law, OnTransition) == (rewards is not None):
        raise InputError("give either mean rewards or rewards on transitions")
    if isinstance(law, OnTransition):
        values = _table("transition rewards", law.values, kernel.shape, convert)
        return np.broadcast_to((stored(kernel) * stored(values)).sum(axis=-1), shape), OnTransition(values)
    means = _table("rewards", rewards, shape, convert)
    if isinstance(law, TwoPoint):
        low, high = (np.broadcast_to(convert(end), shape) for end in (law.low, law.high))
        if not ((low <= means) & (means <= high)).all():
            raise InputError("a mean reward lies outside the two points of its law")
        law = TwoPoint(low, high)
    return means, law
