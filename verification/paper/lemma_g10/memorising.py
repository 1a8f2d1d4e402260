"""Algorithm 1 with a bonus that adds 1 on the states in the data of step 2.

There is one action, φ = 1, every reward is 1, H = 2, and the next state is uniform.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numerics.algorithm import backward_pass, vapvi
from numerics.arithmetic import Arithmetic, Array
from numerics.data import Rows, Transitions
from numerics.ridge import Function
from numerics.tabulation import FeatureTable, FiniteProblem


@dataclass(frozen=True, eq=False)
class _Memorising(FiniteProblem):
    """A bonus of `numerics` sees only φ, so the part that depends on the state is taken off in line 14."""

    seen: Array

    def greedy(self, q_bar: Function, truncate: Callable[[Array], Array]) -> tuple[Array, Array]:
        return np.zeros(self.table.states, int), truncate(self.tabulate(q_bar)[:, 0] - self.seen)


def memorised_error(
    rng: np.random.Generator, episodes: int, states: int, ridge: float, separate: bool, runs: int
) -> dict[str, Array]:
    """The largest Bellman error of each run. If `separate`, step 2 has other episodes than step 1."""
    table = FeatureTable(states, 1, np.ones((states, 1, 1)))
    actions, rewards = np.zeros(episodes, int), np.ones(episodes)

    def draw() -> Rows:
        first, second, own, third = rng.integers(states, size=(4, episodes))
        moves = ((first, second), (own if separate else second, third))
        return Rows(episodes, tuple(Transitions(here, actions, rewards, there) for here, there in moves))

    def error() -> float:
        data = draw()
        seen = np.bincount(data.steps[1].states, minlength=states) > 0
        problem = _Memorising(table, Arithmetic.FLOATS, seen)
        first, second = backward_pass(vapvi(0, ridge), problem, data, draw())
        return float(max(abs(1 + second.v_hat.mean() - first.w_hat[0]), abs(1 - second.w_hat[0])))

    return {"largest_error": np.array([error() for _ in range(runs)])}
