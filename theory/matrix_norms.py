"""Lemma G.4, which passes between the norms of two positive definite matrices, and Jensen's inequality."""

from functools import cache

import sympy as sp

from theory.comparison import dominates
from theory.sums import Law, assumed, certify, total
from theory.symbols import d

inverse1, inverse2, norm2 = sp.symbols("norm_inv1 norm_inv2 norm2", positive=True)
distance = sp.Symbol("distance", nonnegative=True)
"""The operator norms of Λ1⁻¹, Λ2⁻¹, Λ2 and Λ1 - Λ2."""

phi1, phi2 = sp.symbols("phi_norm1 phi_norm2", nonnegative=True)
"""‖φ‖ in the norms of Λ1⁻¹ and Λ2⁻¹."""

norm_of_mean, mean_of_norm = sp.symbols("norm_of_mean mean_of_norm", nonnegative=True)

LEMMA_G4 = (
    sp.Le(inverse1, inverse2 + inverse1 * inverse2 * distance),
    sp.Le(phi1, (1 + sp.sqrt(inverse2 * norm2 * inverse1 * distance)) * phi2),
)
JENSEN = sp.Le(norm_of_mean, mean_of_norm)

_root1, _root2, _difference = sp.symbols("root_1 root_2 difference", commutative=False)
_Lambda1, _Lambda2 = _root1**2, _root2**2
_NORMS = {
    1 / _Lambda1: inverse1,
    1 / _Lambda2: inverse2,
    1 / _root1: sp.sqrt(inverse1),
    _root2: sp.sqrt(norm2),
    _difference: distance,
}


def _norm_bound(matrix: sp.Expr, words: list[list[sp.Expr]]) -> sp.Expr:
    """Check that the words add up to the matrix, then use the triangle inequality and ‖AB‖ ≤ ‖A‖ ‖B‖."""
    written_out = sp.Add(*(sp.Mul(*word) for word in words))
    if sp.expand(matrix - written_out.subs(_difference, _Lambda2 - _Lambda1)) != 0:
        raise ArithmeticError(f"{written_out} is not {matrix}")
    return sp.Add(*(sp.Mul(*(_NORMS[letter] for letter in word)) for word in words))


@cache
def inverse_bound() -> sp.Expr:
    """A bound on ‖Λ1⁻¹‖, from Λ1⁻¹ = Λ2⁻¹ + Λ2⁻¹ (Λ2 - Λ1) Λ1⁻¹."""
    return _norm_bound(1 / _Lambda1, [[1 / _Lambda2], [1 / _Lambda2, _difference, 1 / _Lambda1]])


@cache
def conversion_bound() -> sp.Expr:
    """A bound on ‖φ‖ under Λ1⁻¹, whose square is at most ‖Λ2^½ Λ1⁻¹ Λ2^½‖ times that under Λ2⁻¹."""
    words = [[], [_root2, 1 / _Lambda1, _difference, 1 / _Lambda2, _root2]]
    return sp.sqrt(_norm_bound(_root2 / _Lambda1 * _root2, words)) * phi2


@cache
def sharp_conversion_bound() -> sp.Expr:
    """The same from Λ1^-½ Λ2 Λ1^-½, which has the same norm and does not bring in Λ2's condition number."""
    words = [[], [1 / _root1, _difference, 1 / _root1]]
    return sp.sqrt(_norm_bound(1 / _root1 * _Lambda2 / _root1, words)) * phi2


def converts(relation: sp.Basic) -> bool:
    """Whether a bound on either side of Lemma G.4 follows from the derived ones, for any dimension."""
    derived = {inverse1: [inverse_bound()], phi1: [conversion_bound(), sharp_conversion_bound()]}
    return (
        isinstance(relation, sp.Le)
        and bool(relation.rhs.is_nonnegative)
        and any(dominates(relation.rhs**2, bound**2) for bound in derived.get(relation.lhs, ()))
    )


@cache
def jensen_bound() -> sp.Expr:
    """‖E y‖ ≤ E‖y‖ for y = M^-½ φ, written as a length times a vector u of norm at most 1."""
    law = Law("p", sp.Symbol("n", integer=True, positive=True))
    length, u = sp.IndexedBase("length", nonnegative=True), sp.IndexedBase("u", real=True)
    mean_length = law.mean(lambda i: length[i])

    def apart(i: sp.Expr, k: sp.Expr) -> sp.Expr:
        return length[i] * length[k] * total(lambda j: (u[i, j] - u[k, j]) ** 2, d)

    bound = mean_of_norm
    certify(
        bound.subs(mean_of_norm, mean_length) ** 2
        - total(lambda j: law.mean(lambda i: length[i] * u[i, j]) ** 2, d),
        law.mean(lambda i: law.mean(lambda k: apart(i, k))) / 2
        + mean_length * law.mean(lambda i: length[i] * assumed(1 - total(lambda j: u[i, j] ** 2, d))),
    )
    return bound
