"""All that differs between fitting with a table of features and with a feature function."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from numerics import continuous, finite
from numerics.algorithm import Algorithm
from numerics.arithmetic import Array
from numerics.continuous import FeatureFunction
from numerics.data import Rows, Transitions
from numerics.features import Dense
from numerics.fitting.evaluation import batches, function_values, table_values
from numerics.fitting.policy import FunctionPolicy, Policy, Score, TablePolicy
from numerics.fitting.summary import Summary
from numerics.maximisers import Maximiser
from numerics.tabulation import FeatureTable


@dataclass(frozen=True, eq=False)
class Learnt:
    """One run of Algorithm 1, seen at each of its own rows, step after step."""

    v_hat: Array
    width: Array
    """At the policy's action."""
    sigma2: Array
    """At the logged action."""
    policy: Callable[[Summary], Policy]


@dataclass(frozen=True, eq=False)
class TableLearner:
    table: FeatureTable
    states: Array
    actions: Array
    added_constant: bool

    @property
    def dimension(self) -> int:
        return self.table.dimension

    def estimate(
        self, algorithms: Iterable[Algorithm], data: Rows, variance: Rows | None, held: Rows
    ) -> Array:
        """The value, estimated on `held`, of the policy that each algorithm learns."""
        policies = [finite.solve(algorithm, self.table, data, variance).policy for algorithm in algorithms]
        return table_values(np.array(policies), self.table, held)

    def learn(self, algorithm: Algorithm, data: Rows, variance: Rows | None) -> Learnt:
        fit = finite.solve(algorithm, self.table, data, variance)
        h = np.repeat(np.arange(data.horizon), [len(rows) for rows in data.steps])
        s = np.concatenate([rows.states for rows in data.steps])
        a = np.concatenate([rows.actions for rows in data.steps])

        def policy(summary: Summary) -> Policy:
            q = summary.reward_scale.restore(fit.q_hat, np.arange(data.horizon, 0, -1)[:, None, None])
            return TablePolicy(summary, fit.w_hat, fit.policy, q, self.states, self.actions)

        return Learnt(fit.v_hat[h, s], fit.width[h, s, fit.policy[h, s]], fit.sigma2[h, s, a], policy)

    def spectrum(self, rows: Transitions) -> Array:
        """The eigenvalues of Σ φφᵀ."""
        S, A = self.table.states, self.table.actions
        visits = np.bincount(rows.states * A + rows.actions, minlength=S * A)
        if self.table.features is None:
            return visits
        return np.linalg.eigvalsh(Dense(self.table.features.reshape(S * A, -1)).gram(visits))


@dataclass(frozen=True, eq=False)
class FunctionLearner:
    features: FeatureFunction
    maximiser: Maximiser
    dimension: int
    added_constant: bool

    def estimate(
        self, algorithms: Iterable[Algorithm], data: Rows, variance: Rows | None, held: Rows
    ) -> Array:
        runs = (continuous.solve(a, self.features, self.maximiser, data, variance) for a in algorithms)
        return function_values([[step.policy for step in steps] for steps in runs], self.features, held)

    def learn(self, algorithm: Algorithm, data: Rows, variance: Rows | None) -> Learnt:
        steps = continuous.solve(algorithm, self.features, self.maximiser, data, variance)
        seen = []
        for step, rows in zip(steps, data.steps, strict=True):
            for part in batches(len(rows)):
                states = rows.states[part]
                logged, own = self._phi(states, rows.actions[part]), self._phi(states, step.policy(states))
                sigma2 = step.weights.sigma2(logged) if step.weights else np.ones(len(states))
                seen.append(np.array([step.q_hat(own), step.width(own), sigma2]))

        def policy(summary: Summary) -> Policy:
            w = np.array([step.w_hat for step in steps])
            return FunctionPolicy(summary, w, _score(steps, summary), self.features, self.maximiser)

        v_hat, width, sigma2 = np.hstack(seen)
        return Learnt(v_hat, width, sigma2, policy)

    def spectrum(self, rows: Transitions) -> Array:
        grams = (self._phi(rows.states[part], rows.actions[part]).gram(None) for part in batches(len(rows)))
        return np.linalg.eigvalsh(sum(grams, np.zeros((self.dimension, self.dimension))))

    def _phi(self, states: Array, actions: Array) -> Dense:
        return Dense(np.asarray(self.features(states, actions), dtype=float))


Learner: TypeAlias = TableLearner | FunctionLearner


def _score(steps: Sequence[Any], summary: Summary) -> Score:
    """Read Q̄ off as plain arrays, which can be saved and which do not keep the data alive."""
    d, setting = summary.dimension, summary.setting
    constant = float(steps[0].bonus(Dense(np.zeros((1, d))))[0])
    if unit := setting.variant.unit(d, summary.horizon):
        spread = np.array([step.Lambda_hat.whitener for step in steps]) * unit * (setting.C or 0)
        return Score(np.array([step.w_hat for step in steps]), spread, constant)
    linear = np.array([step.q_bar(Dense(np.eye(d))) + constant for step in steps])
    return Score(linear, np.zeros((len(steps), d, d)), constant)
