"""Off-policy evaluation by fitted Q-evaluation, which needs no knowledge of the behaviour policy.

Going backwards, Q_h is regressed on r + Q_{h+1}(s', π(s')), for P policies at once. What the data has not
seen is valued at the average of what it has. Valuing it at zero, as Algorithm 1 does, would make the policy
that copies the log win every comparison.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from numerics.arithmetic import Array
from numerics.continuous import FeatureFunction, StateFunction
from numerics.data import Rows, Transitions
from numerics.tabulation import FeatureTable

_BATCH = 4096


def table_values(policies: Array, table: FeatureTable, data: Rows) -> Array:
    """The estimated values [P] of policies [P,H,S].

    A pair that occurs at a step is valued at its mean target, so poor features cannot mislead the estimate
    there. Any other is valued by regression on the features or, if they are one-hot, at its state's mean.
    """
    S, A = table.states, table.actions
    v = np.zeros((len(policies), S))
    for h, rows in reversed(list(enumerate(data.steps))):
        if not len(rows):
            v = np.zeros_like(v)
            continue
        y = _targets(rows, v[:, rows.next_states[going(rows)]])
        pairs, chosen = rows.states * A + rows.actions, np.arange(S) * A + policies[:, h]
        visits = np.bincount(pairs, minlength=S * A)
        sums = np.array([np.bincount(pairs, targets, S * A) for targets in y])
        if table.features is None:
            by_state = sums.reshape(-1, S, A).sum(axis=-1), visits.reshape(S, A).sum(axis=-1)
            guess = _mean(*by_state, otherwise=y.mean(axis=1, keepdims=True))
        else:
            phi, seen = table.features.reshape(S * A, -1), visits > 0
            line = _regress([(phi[seen], visits[seen], sums[:, seen])])
            guess = np.array([line(p, phi[pairs]) for p, pairs in enumerate(chosen)])
        v = _mean(np.take_along_axis(sums, chosen, axis=1), visits[chosen], otherwise=guess)
        v = v.clip(0, data.horizon - h)
    return np.asarray(v[:, data.steps[0].states].mean(axis=1))


def function_values(
    policies: Sequence[Sequence[StateFunction]], features: FeatureFunction, data: Rows
) -> Array:
    """The estimated values [P] of policies, each a function for every step, by regression on the features."""

    def values(h: int, line: _Line | None, states: Array) -> Array:
        v = np.zeros((len(policies), len(states)))
        if line is not None:
            for p, policy in enumerate(policies):
                for part in batches(len(states)):
                    v[p, part] = line(p, np.asarray(features(states[part], policy[h](states[part]))))
        return np.asarray(v.clip(0, data.horizon - h))

    line = None
    for h, rows in reversed(list(enumerate(data.steps))):
        y = _targets(rows, values(h + 1, line, rows.next_states[going(rows)]))
        line = _regress(_with_features(rows, y, features)) if len(rows) else None
    return np.asarray(values(0, line, data.steps[0].states).mean(axis=1))


def batches(rows: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, rows, _BATCH)]


def going(rows: Transitions) -> Array:
    """Which rows have a next state that matters."""
    return np.ones(len(rows), dtype=bool) if rows.ended is None else ~rows.ended


def _targets(rows: Transitions, next_values: Array) -> Array:
    y = np.full((len(next_values), len(rows)), float(rows.end_value))
    y[:, going(rows)] = next_values
    return np.asarray(y + rows.rewards)


def _mean(sums: Array, counts: Array, otherwise: Array) -> Array:
    return np.where(counts > 0, sums / np.maximum(counts, 1), otherwise)


def _with_features(
    rows: Transitions, y: Array, features: FeatureFunction
) -> Iterator[tuple[Array, Array, Array]]:
    for part in batches(len(rows)):
        phi = np.asarray(features(rows.states[part], rows.actions[part]), dtype=float)
        yield phi, np.ones(len(phi)), y[:, part]


_Line = Callable[[int, Array], Array]
"""The fitted Q of policy p at features [n,d]."""


def _regress(groups: Iterable[tuple[Array, Array, Array]]) -> _Line:
    """Least squares with a free intercept, from features [n,d], their counts [n] and summed targets [P,n].

    Each coefficient has a ridge worth one average row, so the fit is the same in any units.
    """
    gram, moments = np.zeros(()), np.zeros(())
    for phi, counts, sums in groups:
        design = np.column_stack([np.ones(len(phi)), phi])
        gram, moments = gram + design.T @ (design * counts[:, None]), moments + sums @ design
    size = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1) / gram[0, 0])
    penalty = np.diag(np.arange(len(gram)) > 0)
    w = np.linalg.solve(gram / np.outer(size, size) + penalty, (moments / size).T).T / size
    return lambda p, phi: w[p, 0] + phi @ w[p, 1:]
