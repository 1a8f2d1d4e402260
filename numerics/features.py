"""Batches of N feature vectors, and the few products that Algorithm 1 takes with them.

Coefficients are [...,d] and values at the vectors are [...,N], where leading axes are independent runs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from numerics.arithmetic import Array

_LARGEST_OUTER_TABLE = 2**22


@dataclass(frozen=True, eq=False)
class Dense:
    """The rows of a matrix [N,d] of floats or balls."""

    matrix: Array

    def dot(self, w: Array) -> Array:
        """⟨φ, w⟩ at each vector."""
        return np.asarray(w @ self.matrix.T)

    def absolute_dot(self, w: Array) -> Array:
        """Σ_i |φ_i| w_i at each vector."""
        return np.asarray(w @ np.abs(self.matrix).T)

    def total(self, y: Array) -> Array:
        """Σ y φ."""
        return np.asarray(y @ self.matrix)

    def gram(self, weights: Array | None) -> Array:
        """Σ weight φφᵀ, [...,d,d]. None stands for weights of 1."""
        if weights is None:
            return np.asarray(self.matrix.T @ self.matrix)
        N, d = self.matrix.shape
        if weights.dtype == object or (weights.ndim > 1 and N * d * d <= _LARGEST_OUTER_TABLE):
            return np.asarray((weights @ self._outer)[..., self._place])
        scaled = self.matrix * np.sqrt(weights)[..., None]
        return np.asarray(scaled.swapaxes(-1, -2) @ scaled)

    def quadratic(self, symmetric: Array) -> Array:
        """φᵀMφ at each vector, for M [...,d,d]."""
        i, j = self._upper
        entries = symmetric[..., i, j]
        entries[..., i != j] += symmetric[..., j, i][..., i != j]
        return np.asarray(entries @ self._outer.T)

    @cached_property
    def _upper(self) -> tuple[Array, Array]:
        return np.triu_indices(self.matrix.shape[1])

    @cached_property
    def _outer(self) -> Array:
        """The upper triangle of each φφᵀ, so that one matrix product serves every run."""
        i, j = self._upper
        return np.asarray(self.matrix[:, i] * self.matrix[:, j])

    @cached_property
    def _place(self) -> Array:
        """Where entry (i, j) lies in `_outer`."""
        i, j = self._upper
        place = np.empty((self.matrix.shape[1],) * 2, dtype=int)
        place[i, j] = place[j, i] = np.arange(len(i))
        return place


@dataclass(frozen=True, eq=False)
class Basis:
    """One-hot features e_1, …, e_d. Their Gram matrices are diagonal and are kept as vectors."""

    def dot(self, w: Array) -> Array:
        return w

    def absolute_dot(self, w: Array) -> Array:
        return w

    def total(self, y: Array) -> Array:
        return y


Features: TypeAlias = Dense | Basis
