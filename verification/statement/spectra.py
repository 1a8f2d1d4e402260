"""Certified eigenvalues."""

from typing import Any

from flint import arb, arb_mat, fmpq_mat

from verification.statement.errors import Undecided, Undefined
from verification.statement.rigorous import Number


def spectrum(matrix: Any, moduli: bool) -> list[Number]:
    """The eigenvalues of an fmpq_mat or arb_mat, or their moduli, in no order. Rational ones are exact."""
    if isinstance(matrix, arb_mat):
        return [abs(root) if moduli else root for root in _of_balls(matrix)]
    roots: list[Number] = []
    for factor, multiplicity in matrix.charpoly().factor()[1]:
        if factor.degree() == 1:
            root = -factor[0] / factor[1]
            roots += [abs(root) if moduli else root] * multiplicity
            continue
        for root, _ in factor.complex_roots():
            if not moduli and not root.imag.is_zero():
                raise Undefined("the eigenvalues are not real")
            roots += [abs(root) if moduli else root.real] * multiplicity
    return roots


def _of_balls(matrix: Any) -> list[Number]:
    """Write M = S + E with S rational and symmetric.

    By Bauer and Fike each connected group of discs of radius ‖E‖ about the eigenvalues of S holds as many
    eigenvalues of M, so the two spectra can be paired within 2d‖E‖. For a symmetric M they are real.
    """
    size = matrix.nrows()
    if not matrix.overlaps(matrix.transpose()):
        raise Undecided("the eigenvalues of a matrix that is neither rational nor symmetric")
    middle = ((matrix + matrix.transpose()) / 2).mid()
    centre = [[middle[min(i, j), max(i, j)].fmpq() for j in range(size)] for i in range(size)]
    distance = sum((entry.abs_upper() for entry in (matrix - arb_mat(centre)).entries()), arb(0))
    blur = arb(0, (2 * size * distance).upper())
    return [root + blur for root in spectrum(fmpq_mat(centre), moduli=False)]
