"""Regression designs that strain a self-normalised bound. Features have norm at most 1.

With Λ_t = λI + Σ x_s x_sᵀ and S_t = Σ x_s η_s, each returns the times `t` [1, T], `unit_noise` = ‖S_t‖ in the
norm of Λ_t⁻¹ [runs, T], and `information` = log(det Λ_t / λ^d), of either shape.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def orthogonal_design(
    rng: np.random.Generator, dimension: int, rounds: int, ridge: float, runs: int
) -> dict[str, Floats]:
    """Noise ±1 along each axis in turn, seen after every round of `dimension` steps."""
    sums = (2.0 * rng.integers(2, size=(runs, rounds, dimension)) - 1).cumsum(axis=1)
    visits = np.arange(1.0, rounds + 1)[None]
    return {
        "t": dimension * visits,
        "unit_noise": np.sqrt((sums**2).sum(axis=2) / (ridge + visits)),
        "information": dimension * np.log1p(visits / ridge),
    }


def adaptive_design(
    rng: np.random.Generator, dimension: int, steps: int, ridge: float, runs: int
) -> dict[str, Floats]:
    """Noise ±1, with each feature orthogonal to the estimate Λ⁻¹S and leaning to the least explored side.

    The squared noise then grows by w/(1 + w) at every step, where w = ‖x‖² in the norm of Λ⁻¹, and so
    keeps pace with the information. Needs two dimensions or more.
    """
    inverse = np.tile(np.eye(dimension) / ridge, (runs, 1, 1))
    total, estimate = np.zeros((runs, dimension)), np.zeros((runs, dimension))
    squares, gains = np.empty((runs, steps)), np.empty((runs, steps))
    for step in range(steps):
        x = np.einsum("rij,rj->ri", inverse, rng.standard_normal((runs, dimension)))
        x = _unit(x - _dot(x, _unit(estimate))[:, None] * _unit(estimate))
        pull = np.einsum("rij,rj->ri", inverse, x)
        width = _dot(x, pull)
        inverse -= pull[:, :, None] * (pull / (1 + width[:, None]))[:, None, :]
        total += x * rng.choice([-1.0, 1.0], size=(runs, 1))
        estimate = np.einsum("rij,rj->ri", inverse, total)
        squares[:, step], gains[:, step] = _dot(total, estimate), np.log1p(width)
    times = np.arange(1.0, steps + 1)[None]
    return {"t": times, "unit_noise": np.sqrt(squares), "information": gains.cumsum(axis=1)}


def growing_design(rng: np.random.Generator, steps: int, runs: int) -> dict[str, Floats]:
    """Standard normal noise in one dimension, with x_t = 2^(t - steps) and λ = 4^(-steps).

    Each feature outweighs all those before it, so every step is nearly a fresh try at the bound.
    """
    times = np.arange(1.0, steps + 1)[None]
    features = 2.0**times
    gram = 1 + (features**2).cumsum(axis=1)
    total = (features * rng.standard_normal((runs, steps))).cumsum(axis=1)
    return {"t": times, "unit_noise": np.abs(total) / np.sqrt(gram), "information": np.log(gram)}


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ri,ri->r", left, right))


def _unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(_dot(vectors, vectors))[:, None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
