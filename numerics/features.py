"""Batches of N feature vectors, and the few products that Algorithm 1 takes with them.

Coefficients are [...,d] and values at the vectors are [...,N], where leading axes are independent runs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from numerics.arithmetic import Array

_LARGEST_OUTER_TABLE = 2**22
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Dense:
    """The rows of a matrix [N,d] of floats or balls."""

    matrix: Array

    @property
    def few(self) -> bool:
        """Whether there is room to keep every φφᵀ."""
        return bool(self.matrix.size * self.matrix.shape[1] <= _LARGEST_OUTER_TABLE)

    def blocks(self) -> list[slice]:
        """The rows in pieces whose products stay in the cache, and reuse memory instead of mapping more."""
        pieces = len(self.matrix) // _BLOCK or 1
        size = -(-len(self.matrix) // pieces)
        return [slice(piece * size, (piece + 1) * size) for piece in range(pieces)]

    def dot(self, w: Array) -> Array:
        """⟨φ, w⟩ at each vector."""
        return _times(self.matrix, w)

    def absolute_dot(self, w: Array) -> Array:
        """Σ_i |φ_i| w_i at each vector."""
        return _times(np.abs(self.matrix), w)

    def total(self, y: Array) -> Array:
        """Σ y φ."""
        return np.asarray(y @ self.matrix)

    def gram(self, weights: Array | None) -> Array:
        """Σ weight φφᵀ, [...,d,d]. None stands for weights of 1."""
        if weights is None:
            return np.asarray(self.matrix.T @ self.matrix)
        if weights.dtype == object or (weights.ndim > 1 and self.few):
            return np.asarray((weights @ self._outer)[..., self._place])
        scaled = (self.matrix[rows] * np.sqrt(weights[..., rows, None]) for rows in self.blocks())
        return np.asarray(sum(block.swapaxes(-1, -2) @ block for block in scaled))

    def quadratic(self, symmetric: Array) -> Array:
        """φᵀMφ at each vector, for M [...,d,d]."""
        i, j = self._upper
        entries = symmetric[..., i, j]
        entries[..., i != j] += symmetric[..., j, i][..., i != j]
        return _times(self._outer, entries)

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


def _times(matrix: Array, vectors: Array) -> Array:
    """[N,k] times each of [...,k]. A batch of runs comes out adjacent in memory, as sampled counts are."""
    return np.asarray((matrix @ vectors.T).T if vectors.ndim == 2 else vectors @ matrix.T)
