"""Algorithm 1 with a feature function, for states and actions that cannot be listed in a table.

Features are computed a chunk of rows at a time, so working memory does not grow with K.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from numerics.algorithm import Algorithm, Step, backward_pass
from numerics.arithmetic import Arithmetic, Array
from numerics.data import Counts, Rows, Transitions
from numerics.errors import InputError
from numerics.features import Dense
from numerics.maximisers import Maximiser
from numerics.ridge import Chunk, Function

FeatureFunction: TypeAlias = Callable[[Array, Array], Array]
"""φ for n states and n actions, as [n,d]."""
StateFunction: TypeAlias = Callable[[Array], Array]
"""V̂ or π̂ at n states."""

_CHUNK_ENTRIES = 2**18
"""The features of a chunk fill two megabytes, and so stay in the cache between products."""


def solve(
    algorithm: Algorithm,
    features: FeatureFunction,
    maximiser: Maximiser,
    data: Rows,
    variance_data: Rows | None = None,
) -> tuple[Step[StateFunction], ...]:
    """Run Algorithm 1 in floats, and return its steps from 1 to H.

    A step's `policy` and `v_hat` take an array of states. Its functions of (s, a), such as `q_hat` and
    `width`, take `Dense(features(states, actions))`.
    """
    first = next((rows[:1] for rows in data.steps if len(rows)), None)
    if first is None:
        raise InputError("the data has no rows")
    shape = np.shape(features(first.states, first.actions))
    if len(shape) != 2 or shape[1] == 0:
        raise InputError(f"the feature function must return [n,d] for n rows, but gave {list(shape)} for one")
    # Once a block this large has been freed, glibc reuses the chunks' memory instead of mapping it afresh.
    np.empty(4 * _CHUNK_ENTRIES)
    # Chunks alternate between numpy's BLAS and scipy's, whose two thread pools would fight over the cores.
    with threadpool_limits(1, user_api="blas"):
        return backward_pass(algorithm, _Problem(features, maximiser, shape[1]), data, variance_data)


@dataclass(frozen=True, eq=False)
class _Problem:
    features: FeatureFunction
    maximiser: Maximiser
    dimension: int
    arithmetic: Arithmetic = Arithmetic.FLOATS

    def zero(self) -> StateFunction:
        return lambda states: np.zeros(len(states))

    def chunks(self, data: Rows | Counts, h: int, value: StateFunction) -> Iterator[Chunk]:
        if not isinstance(data, Rows):
            raise InputError("a feature function needs rows, not counts")
        rows = data.steps[h - 1]
        return (self._chunk(rows[part], value) for part in self._parts(len(rows)))

    def greedy(
        self, q_bar: Function, truncate: Callable[[Array], Array]
    ) -> tuple[StateFunction, StateFunction]:
        def score(states: Array, actions: Array) -> Array:
            return _finite(q_bar(self._phi(states, actions)))

        def best(states: Array) -> list[tuple[Array, Array]]:
            return [self.maximiser(score, np.asarray(states[part])) for part in self._parts(len(states))]

        return (
            lambda states: np.concatenate([actions for actions, _ in best(states)]),
            lambda states: truncate(np.concatenate([scores for _, scores in best(states)])),
        )

    def _parts(self, rows: int) -> list[slice]:
        size = max(_CHUNK_ENTRIES // self.dimension, 512)
        return [slice(start, start + size) for start in range(0, max(rows, 1), size)]

    def _chunk(self, rows: Transitions, value: StateFunction) -> Chunk:
        values = np.full(len(rows), float(rows.end_value))
        going = slice(None) if rows.ended is None else ~rows.ended
        values[going] = value(rows.next_states[going])
        phi = self._phi(rows.states, rows.actions)
        _finite(phi.dot(np.ones(self.dimension)))
        rewards = self.arithmetic.array(rows.rewards)
        return Chunk(phi, None, lambda: rewards, lambda: values, lambda: values * values)

    def _phi(self, states: Array, actions: Array) -> Dense:
        shape = (len(states), self.dimension)
        matrix = np.asarray(self.features(states, actions), dtype=float) if len(states) else np.zeros(shape)
        if matrix.shape != shape:
            raise InputError(
                f"the feature function gave shape {list(matrix.shape)} in place of {list(shape)}"
            )
        return Dense(matrix)


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise InputError("the feature function gave values that are not finite, or too large for floats")
    return values
