"""Vectors and matrices of symbolic size d whose first d − 2 coordinates are interchangeable.

With 1 the vector of d − 2 ones and J = 1 1ᵀ, all the algebra follows from 1ᵀ1 = d − 2.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from theory.symbols import d

SIZE = d - 2


def summed(entry: sp.Expr, sums: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Add a polynomial in one coordinate's symbols over all coordinates, given the sum of each monomial."""
    symbols = {symbol for monomial in sums for symbol in monomial.free_symbols}
    terms = (term.as_independent(*symbols, as_Add=False) for term in sp.Add.make_args(sp.expand(entry)))
    return sp.Add(*(factor * {sp.S.One: SIZE, **sums}[monomial] for factor, monomial in terms if factor))


@dataclass(frozen=True)
class Vector:
    """`entry` is any one of the first d − 2 coordinates, and `tail` is the last two, [2,1]."""

    entry: sp.Expr
    tail: sp.ImmutableMatrix

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.entry + other.entry, self.tail + other.tail)

    def __mul__(self, factor: sp.Expr) -> "Vector":
        return Vector(self.entry * factor, self.tail * factor)

    def dot(self, other: "Vector", sums: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
        return summed(self.entry * other.entry, sums) + self.tail.dot(other.tail)


@dataclass(frozen=True)
class Blocks:
    """[[identity·I + ones·J, 1·right], [left·1ᵀ, corner]], with right [1,2], left [2,1] and corner [2,2]."""

    identity: sp.Expr
    ones: sp.Expr
    right: sp.ImmutableMatrix
    left: sp.ImmutableMatrix
    corner: sp.ImmutableMatrix

    @classmethod
    def symmetric(cls, identity: sp.Expr, ones: sp.Expr, cross: sp.Expr, corner: sp.Matrix) -> "Blocks":
        """The matrix whose two off-diagonal blocks are `cross` throughout."""
        right = sp.ImmutableMatrix([[cross, cross]])
        return cls(sp.S(identity), sp.S(ones), right, right.T, sp.ImmutableMatrix(corner))

    @classmethod
    def from_entries(cls, entries: Mapping[str, sp.Expr]) -> "Blocks":
        """The inverse of `entries`."""
        pair, on, off = entries["action_pair"], entries["state_diagonal"], entries["state_pair"]
        corner = sp.Matrix([[on, off], [off, on]])
        return cls.symmetric(entries["action_diagonal"] - pair, pair, entries["cross"], corner)

    def entries(self) -> dict[str, sp.Expr]:
        """The five different entries of a symmetric matrix that treats the two states alike."""
        entries = {
            "action_diagonal": sp.factor(self.identity + self.ones),
            "action_pair": self.ones,
            "cross": self.right[0],
            "state_diagonal": self.corner[0, 0],
            "state_pair": self.corner[0, 1],
        }
        if not self.equals(Blocks.from_entries(entries)):
            raise ValueError("the matrix has more than five different entries")
        return entries

    def __mul__(self, factor: sp.Expr) -> "Blocks":
        return Blocks(*(block * factor for block in self._blocks()))

    def __matmul__(self, other: "Blocks") -> "Blocks":
        return Blocks(
            self.identity * other.identity,
            self.identity * other.ones + self.ones * other._row_sum() + self.right.dot(other.left),
            self._row_sum() * other.right + self.right * other.corner,
            self.left * other._row_sum() + self.corner * other.left,
            SIZE * self.left * other.right + self.corner * other.corner,
        )

    def inverse(self) -> "Blocks":
        """By the Schur complement of the corner, which is again of the form a·I + b·J."""
        corner = self.corner.adjugate() / self.corner.det()
        right, left = self.right * corner, corner * self.left
        ones = self.ones - right.dot(self.left)
        # The complement multiplies 1 by a + (d − 2)b, and every vector orthogonal to 1 by a.
        along_ones = sp.factor(1 / (self.identity + SIZE * ones))
        return Blocks(
            1 / self.identity,
            (along_ones - 1 / self.identity) / SIZE,
            -along_ones * right,
            -along_ones * left,
            corner + SIZE * along_ones * left * right,
        ).factored()

    def quadratic(self, x: Vector, sums: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
        """xᵀ M x."""
        total = summed(x.entry, sums)
        head = self.identity * summed(x.entry**2, sums) + self.ones * total**2
        return head + total * (self.right + self.left.T).dot(x.tail) + x.tail.dot(self.corner * x.tail)

    def factored(self) -> "Blocks":
        matrices = (block.applyfunc(sp.factor) for block in (self.right, self.left, self.corner))
        return Blocks(sp.factor(self.identity), sp.factor(self.ones), *matrices)

    def equals(self, other: "Blocks") -> bool:
        """Whether every coefficient is shown to agree, for every d."""
        pairs = zip(sp.flatten(self._blocks()), sp.flatten(other._blocks()), strict=True)
        return all(mine == theirs or sp.cancel(sp.expand(mine - theirs)) == 0 for mine, theirs in pairs)

    def _blocks(self) -> tuple[sp.Basic, ...]:
        return self.identity, self.ones, self.right, self.left, self.corner

    def _row_sum(self) -> sp.Expr:
        return self.identity + SIZE * self.ones


IDENTITY = Blocks.symmetric(1, 0, 0, sp.eye(2))
