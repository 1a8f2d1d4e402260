"""Weighted ridge regression over chunks of data, in floats or in balls."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from flint import arb_mat
from scipy.linalg.blas import dtrmm

from numerics.arithmetic import Array, Number, root
from numerics.features import Basis, Dense, Features

Function: TypeAlias = Callable[[Features], Array]
"""A function of (s, a) that depends on them through φ alone."""

_LARGEST_CONDITION = 1e6
"""The normal equations lose this factor of accuracy, so beyond it the stacked system is solved by QR."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some rows of one step, grouped by N feature vectors. Each array is a sum over the group, [...,N]."""

    phi: Features
    visits: Array | None
    """None if every group is a single row."""
    rewards: Callable[[], Array]
    next_values: Callable[[], Array]
    """Σ V̂_{h+1}(s')."""
    next_squares: Callable[[], Array]
    """Σ V̂_{h+1}(s')²."""


Chunks: TypeAlias = Callable[[], Iterable[Chunk]]
"""One step's data. Each call passes over it again."""


class Gram(Protocol):
    """Λ = Σ φφᵀ/σ² + λI."""

    @property
    def matrix(self) -> Array:
        """[...,d,d]; for one-hot features the diagonal, [...,d]."""

    def solve(self, b: Array) -> Array:
        """Λ⁻¹b."""

    def width(self, phi: Features) -> Array:
        """(φᵀΛ⁻¹φ)^½ at each vector."""

    def inverse_diagonal(self) -> Array: ...


def ridge(
    chunks: Chunks, targets: Callable[[Chunk], list[Array]], penalty: Number, sigma2: Function | None = None
) -> tuple[Gram, list[Array]]:
    """Λ = Σ φφᵀ/σ² + λI, and Λ⁻¹ Σ φ y/σ² for each target y. With no σ², it is 1."""
    total: Number = 0
    moments: list[Number] = []
    for chunk in chunks():
        weights, ys = _weighted(chunk, targets, sigma2)
        total = total + (weights if isinstance(chunk.phi, Basis) else chunk.phi.gram(weights))
        sums = [chunk.phi.total(y) for y in ys]
        moments = [old + new for old, new in zip(moments, sums, strict=True)] if moments else sums
    gram: Gram | None
    if isinstance(chunk.phi, Basis):
        gram = _Diagonal(total + penalty)
    else:
        diagonal = np.arange(total.shape[-1])
        total[..., diagonal, diagonal] += penalty
        gram = _Inverted.of(total) if total.dtype == object else _Whitened.by_cholesky(total)
    if gram is None:
        return _by_qr(chunks, targets, penalty, sigma2, total)
    return gram, [gram.solve(moment) for moment in moments]


def _weighted(
    chunk: Chunk, targets: Callable[[Chunk], list[Array]], sigma2: Function | None
) -> tuple[Array | None, list[Array]]:
    if sigma2 is None:
        return chunk.visits, targets(chunk)
    variances = sigma2(chunk.phi)
    return (1 if chunk.visits is None else chunk.visits) / variances, [y / variances for y in targets(chunk)]


def _by_qr(
    chunks: Chunks,
    targets: Callable[[Chunk], list[Array]],
    penalty: float,
    sigma2: Function | None,
    matrix: Array,
) -> tuple[Gram, list[Array]]:
    """The regression from the stacked rows [√λ I, 0] and √weight [φ, mean y], which never adds λ to K."""
    d = matrix.shape[-1]
    triangle: Array | None = None
    for chunk in chunks():
        assert isinstance(chunk.phi, Dense)
        weights, ys = _weighted(chunk, targets, sigma2)
        scale = np.sqrt(np.ones_like(ys[0]) if weights is None else weights)[..., None]
        right = np.stack(ys, axis=-1) / np.where(scale > 0, scale, 1)
        block = np.concatenate([scale * chunk.phi.matrix, right], axis=-1)
        if triangle is None:
            prior = np.sqrt(penalty) * np.eye(d, d + len(ys))
            triangle = np.broadcast_to(prior, (*block.shape[:-2], *prior.shape))
        stack = np.concatenate([block, triangle], axis=-2)
        # Householder's method keeps the light rows accurate only if the heavy ones come first.
        order = np.argsort(-np.abs(stack[..., :d]).max(axis=-1), axis=-1)
        stack = np.take_along_axis(stack, order[..., None], axis=-2)
        triangle = np.asarray(np.linalg.qr(stack, mode="r"))[..., :d, :]
    assert triangle is not None
    whitener = _invert_upper(triangle[..., :d])
    coefficients = np.moveaxis(whitener @ triangle[..., d:], -1, 0)
    return _Whitened(matrix, whitener, well_conditioned=False), list(coefficients)


def _invert_upper(triangle: Array) -> Array:
    """Many small matrices are faster by back substitution on all at once than by LAPACK on each."""
    d = triangle.shape[-1]
    if triangle.size <= d**3:
        return np.asarray(np.linalg.inv(triangle))
    upper = np.asfortranarray(triangle)
    inverse = np.zeros_like(upper)
    for i in reversed(range(d)):
        inverse[..., i, i] = 1
        inverse[..., i, i + 1 :] = -np.einsum(
            "...k,...kj->...j", upper[..., i, i + 1 :], inverse[..., i + 1 :, i + 1 :]
        )
        inverse[..., i, i:] /= upper[..., i, i, None]
    return np.ascontiguousarray(inverse)


@dataclass(frozen=True, eq=False)
class _Diagonal:
    matrix: Array

    def solve(self, b: Array) -> Array:
        return np.asarray(b / self.matrix)

    def width(self, phi: Features) -> Array:
        return phi.dot(root(self.inverse_diagonal()))

    def inverse_diagonal(self) -> Array:
        return np.asarray(1 / self.matrix)


@dataclass(frozen=True, eq=False)
class _Whitened:
    """Floats, with Λ⁻¹ = WWᵀ for an upper triangular W, so that no quadratic form can come out negative."""

    matrix: Array
    whitener: Array
    well_conditioned: bool

    @classmethod
    def by_cholesky(cls, matrix: Array) -> "_Whitened | None":
        """None if the matrix, scaled to a unit diagonal, is too near to singular."""
        try:
            gram = cls(matrix, _invert_upper(np.linalg.cholesky(matrix, upper=True)), well_conditioned=True)
        except np.linalg.LinAlgError:
            return None
        condition = np.einsum("...ii,...i->...", matrix, gram.inverse_diagonal())
        return gram if (condition <= _LARGEST_CONDITION).all() else None

    def solve(self, b: Array) -> Array:
        return np.asarray((self.whitener @ (b[..., None, :] @ self.whitener).swapaxes(-1, -2))[..., 0])

    def width(self, phi: Features) -> Array:
        assert isinstance(phi, Dense)
        if self.whitener.ndim == 2:
            return root(np.concatenate([self._squares(phi.matrix[rows]) for rows in phi.blocks()]))
        if self.well_conditioned and phi.few:
            return root(phi.quadratic(self.whitener @ self.whitener.swapaxes(-1, -2)))
        whitened = phi.matrix @ self.whitener
        return root(np.vecdot(whitened, whitened))

    def _squares(self, rows: Array) -> Array:
        # Adding 0 makes the copy: on some CPUs memcpy is ten times slower between neighbouring buffers.
        whitened = dtrmm(1.0, self.whitener.T, (rows + 0.0).T, lower=True, overwrite_b=True).T
        return np.asarray(np.vecdot(whitened, whitened))

    def inverse_diagonal(self) -> Array:
        return np.asarray(np.einsum("...ij,...ij->...i", self.whitener, self.whitener))


@dataclass(frozen=True, eq=False)
class _Inverted:
    """Balls. If the precision cannot show that Λ is invertible, the inverse is NaN."""

    matrix: Array
    inverse: Array

    @classmethod
    def of(cls, matrix: Array) -> "_Inverted":
        d = matrix.shape[-1]
        inverses = (
            arb_mat(d, d, entries).inv(nonstop=True) for entries in matrix.reshape(-1, d * d).tolist()
        )
        flat = np.fromiter((x for inverse in inverses for x in inverse.entries()), object, matrix.size)
        return cls(matrix, flat.reshape(matrix.shape))

    def solve(self, b: Array) -> Array:
        return np.asarray((self.inverse @ b[..., None])[..., 0])

    def width(self, phi: Features) -> Array:
        assert isinstance(phi, Dense)
        return root(phi.quadratic(self.inverse))

    def inverse_diagonal(self) -> Array:
        return np.diagonal(self.inverse, axis1=-2, axis2=-1)
