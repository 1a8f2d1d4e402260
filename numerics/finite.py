"""Algorithm 1 on finitely many states and actions, from rows or from counts, in floats or in balls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, ctx

from numerics.algorithm import Algorithm, Step, Weights, backward_pass
from numerics.arithmetic import Arithmetic, Array
from numerics.data import Counts, Rows
from numerics.errors import InputError
from numerics.mdp import MDP
from numerics.ridge import Function
from numerics.tabulation import FeatureTable, FiniteProblem

_SPARE_BITS = 128
_DOUBLINGS = 8


@dataclass(frozen=True, eq=False)
class Tables:
    """Every intermediate of Algorithm 1. Leading axes are those of the counts; index 0 of H is step 1.

    Matrices are [...,H,d,d], or for one-hot features their diagonals [...,H,d]. Vectors are [...,H,d], and
    functions of (s, a) are [...,H,S,A].
    """

    problem: FiniteProblem
    steps: tuple[Step[Array], ...]
    bits: int
    """The precision of the balls. Compute further with them inside `flint.ctx.workprec(bits)`."""

    @cached_property
    def policy(self) -> Array:
        """π̂, [...,H,S]. Among balls that overlap the greatest, it takes the lowest index."""
        return self._stack(lambda step: step.policy)

    @cached_property
    def policy_certain(self) -> Array:
        """[...,H,S]: whether π̂ is strictly better in Q̄ than every action with other features."""
        which = np.broadcast_to(self.problem.table.index, self.q_bar.shape)
        chosen = self.policy[..., None]
        same = which == np.take_along_axis(which, chosen, axis=-1)
        return np.asarray(
            (same | (self.q_bar < np.take_along_axis(self.q_bar, chosen, axis=-1))).all(axis=-1)
        )

    @cached_property
    def v_hat(self) -> Array:
        """V̂, [...,H+1,S], with a last row of zeros."""
        values = [step.v_hat for step in self.steps]
        return np.stack([*values, np.broadcast_to(self.problem.zero(), values[0].shape)], axis=-2)

    @cached_property
    def Sigma_bar(self) -> Array:
        return self._stack(lambda step: _weights(step).Sigma_bar.matrix)

    @cached_property
    def beta_bar(self) -> Array:
        return self._stack(lambda step: _weights(step).beta_bar)

    @cached_property
    def theta_bar(self) -> Array:
        return self._stack(lambda step: _weights(step).theta_bar)

    @cached_property
    def variance(self) -> Array:
        """Line 7, before the floor."""
        return self._tabulate(lambda step: _weights(step).variance)

    @cached_property
    def sigma2(self) -> Array:
        """σ̂², which is 1 for an algorithm without weights."""
        if self.steps[0].weights is None:
            return np.full_like(self.q_bar, self.problem.arithmetic.number(1))
        return self._tabulate(lambda step: _weights(step).sigma2)

    @cached_property
    def Lambda_hat(self) -> Array:
        return self._stack(lambda step: step.Lambda_hat.matrix)

    @cached_property
    def w_hat(self) -> Array:
        return self._stack(lambda step: step.w_hat)

    @cached_property
    def width(self) -> Array:
        """(φᵀΛ̂⁻¹φ)^½."""
        return self._tabulate(lambda step: step.width)

    @cached_property
    def bonus(self) -> Array:
        """Γ."""
        return self._tabulate(lambda step: step.bonus)

    @cached_property
    def q_bar(self) -> Array:
        return self._tabulate(lambda step: step.q_bar)

    @cached_property
    def q_hat(self) -> Array:
        return self._tabulate(lambda step: step.q_hat)

    def _stack(self, part: Callable[[Step[Array]], Array]) -> Array:
        return np.stack([part(step) for step in self.steps], axis=self.steps[0].w_hat.ndim - 1)

    def _tabulate(self, part: Callable[[Step[Array]], Function]) -> Array:
        with ctx.workprec(self.bits):
            return self._stack(lambda step: self.problem.tabulate(part(step)))


def solve(
    algorithm: Algorithm,
    features: MDP | FeatureTable,
    data: Rows | Counts,
    variance_data: Rows | Counts | None = None,
    arithmetic: Arithmetic = Arithmetic.FLOATS,
) -> Tables:
    """Run Algorithm 1. Of an MDP, only the features are used.

    Floats round at 1e-16 while the statistical error is K^−½ and the ridge term 1/K, so past K = 1e15 or so
    use balls. These enclose the exact result, at a precision raised until each Q̄ is within 2^−64/K.
    """
    table = FeatureTable.of(features) if isinstance(features, MDP) else features
    for dataset in (data, variance_data):
        if dataset is not None:
            table.check(dataset)
    if variance_data is not None and _runs(variance_data) != _runs(data):
        raise InputError("the two data sets must hold the same number of runs")
    if arithmetic is Arithmetic.FLOATS:
        problem = FiniteProblem(table, arithmetic)
        return Tables(problem, backward_pass(algorithm, problem, data, variance_data), 53)
    size = int(data.episodes).bit_length()
    tolerance = arb(2) ** (-64 - size)
    for doubling in range(_DOUBLINGS):
        bits = (size + _SPARE_BITS) << doubling
        with ctx.workprec(bits):
            problem = FiniteProblem(table, arithmetic)
            steps = backward_pass(algorithm, problem, data, variance_data)
            if all(q.rad() < tolerance for step in steps for q in step.q_bar(problem.phi).flat):
                return Tables(problem, steps, bits)
    raise ArithmeticError(f"the balls of Algorithm 1 are still wide at {bits} bits")


def _runs(data: Rows | Counts) -> tuple[int, ...]:
    return data.transitions.shape[:-4] if isinstance(data, Counts) else ()


def _weights(step: Step[Any]) -> Weights:
    if step.weights is None:
        raise InputError("this algorithm estimates no variance")
    return step.weights
