"""Sums of independent random matrices that do not commute."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def signed_reflections(rng: np.random.Generator, dimension: int, terms: int, runs: int) -> dict[str, Floats]:
    """The `deviation` ‖Σ ε_k B_k‖ [runs], for fair signs ε_k and fixed reflections B_k, so that B_k² = I."""
    normals = np.cos(np.outer(np.arange(1, terms + 1), np.arange(dimension)))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    reflections = np.eye(dimension) - 2 * normals[:, :, None] * normals[:, None, :]
    sums = np.tensordot(2.0 * rng.integers(2, size=(runs, terms)) - 1, reflections, axes=1)
    return {"deviation": np.abs(np.linalg.eigvalsh(sums)).max(axis=1)}


def gram_matrices(
    rng: np.random.Generator,
    features: Sequence[Sequence[Fraction]],
    chances: Sequence[Fraction],
    episodes: int,
    ridge: Fraction,
    runs: int,
) -> dict[str, Floats]:
    """Ḡ = λI + Σ φ φᵀ over K independent draws of a row of `features`, against an invertible G = E φ φᵀ.

    `deviation` [runs] is ‖Ḡ/K − E Ḡ/K‖, and `stretch` [runs] is the largest ratio of the norm of a vector
    under Ḡ⁻¹ to its norm under G⁻¹.
    """
    rows, weights = np.array(features, dtype=float), np.array(chances, dtype=float)
    outers = rows[:, :, None] * rows[:, None, :]
    expected = np.tensordot(weights, outers, axes=1)
    sums = np.tensordot(rng.multinomial(episodes, weights, size=runs), outers, axes=1)
    whitening = np.linalg.inv(np.linalg.cholesky(expected))
    whitened = whitening @ (sums + float(ridge) * np.eye(len(expected))) @ whitening.T
    return {
        "deviation": np.abs(np.linalg.eigvalsh(sums / episodes - expected)).max(axis=1),
        "stretch": 1 / np.sqrt(np.linalg.eigvalsh(whitened)[:, 0]),
    }
