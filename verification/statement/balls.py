"""Certified numbers: exact fractions for as long as they stay short, and Arb balls after that."""

import math
from collections.abc import Callable
from typing import Any

import sympy
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_poly

from verification.statement.arithmetic import Values
from verification.statement.binomials import binomial_distribution
from verification.statement.errors import Undecided, Undefined
from verification.statement.nodes import Tree
from verification.statement.rigorous import Number, Rigorous, Rows, mapped
from verification.statement.spectra import spectrum

_LONG = 5000


def _room() -> int:
    """The length in bits past which a fraction becomes a ball. It grows with the precision."""
    return 32 * int(ctx.prec)


def tidy(x: Number) -> Number:
    if type(x) is fmpq:
        return x if x.height_bits() <= _room() else arb(x)
    if not x.is_finite():
        raise Undecided("a ball is infinite at this precision")
    return x.fmpq() if x.is_exact() and abs(x.man_exp()[1]) + x.bits() <= _room() else x


def _power(base: Number, exponent: Number) -> Number:
    if type(exponent) is fmpq:
        p, q = int(exponent.p), int(exponent.q)
        if type(base) is fmpq and (base in (0, 1) or (base == -1 and q == 1)):
            return base ** (p % 2 + 2) if p else fmpq(1)
        if type(base) is fmpq and q <= base.height_bits() <= _room() * q // max(abs(p), 1):
            root = base if q == 1 else fmpq(base.p.root(q), base.q.root(q))
            if q == 1 or root**q == base:
                return root**p
        if q == 1 and p >= 0 and arb(base).contains(0):
            reach = arb(base).abs_upper() ** p
            return tidy(reach.union(-reach if p % 2 else arb(0))) if p else fmpq(1)
        if q == 1:
            return tidy(abs(arb(base)) ** p * (-1 if p % 2 and base < 0 else 1))
    return fmpq(0) if base == 0 else tidy(arb(base) ** arb(exponent))


def _floor(x: Number) -> Number:
    return fmpq(x.floor()) if type(x) is fmpq else tidy(x.floor())


def _extreme(name: str) -> Callable[[Number, Number], Number]:
    def function(x: Number, y: Number) -> Number:
        if x <= y or y <= x:
            return x if (x <= y) == (name == "min") else y
        return getattr(arb(x), name)(arb(y))

    return function


def _logarithm(x: Number, base: Number) -> Number:
    ball = arb(x).log() / arb(base).log()
    integer = ball.unique_fmpz()
    return fmpq(integer) if integer is not None and _power(base, fmpq(integer)) == x else tidy(ball)


def _is_small_whole(x: Number) -> bool:
    return type(x) is fmpq and x.q == 1 and abs(x) <= _room() // 8


def _factorial(x: Number) -> Number:
    return fmpq(math.factorial(int(x))) if _is_small_whole(x) else tidy(arb(x + 1).gamma())


def _binomial(n: Number, k: Number) -> Number:
    if k < 0 or k > n:
        return fmpq(0)
    for few in (k, n - k):
        if _is_small_whole(few) and type(n) is fmpq and n.q == 1:
            return tidy(fmpq((n.p - few.p + 1).rising(int(few)), math.factorial(int(few))))
    return tidy((arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()).exp())


def _method(name: str) -> Callable[[Number], Number]:
    return lambda x: tidy(getattr(arb(x), name)())


class Balls(Rigorous):
    """Numbers are fmpq or arb, at the precision of flint's context."""

    def __init__(self) -> None:
        self._functions: dict[str, Callable[..., Number]] = {
            **{name: _method(name) for name in ["exp", "erf", "erfc", "sin", "cos", "tan", "atan"]},
            **{name: _method(name) for name in ["sinh", "cosh", "tanh"]},
            "add": lambda x, y: tidy(x + y),
            "multiply": lambda x, y: tidy(x * y),
            "power": _power,
            "min": _extreme("min"),
            "max": _extreme("max"),
            "ln": _method("log"),
            "log": _logarithm,
            "abs": abs,
            "sign": lambda x: fmpq(self.sign(x)),
            "floor": _floor,
            "ceil": lambda x: -_floor(-x),
            "mod": lambda x, y: tidy(x - y * _floor(x / y)),
            "Phi": lambda x: tidy((-x / arb(2).sqrt()).erfc() / 2),
            "factorial": _factorial,
            "binomial": _binomial,
            "binomcdf": self._binomcdf,
        }

    def number(self, constant: Tree) -> Number:
        if constant.is_Rational:
            return fmpq(constant.p, constant.q)
        if isinstance(constant, sympy.CRootOf):
            roots: Any = fmpz_poly(
                [int(term) for term in reversed(constant.poly.all_coeffs())]
            ).complex_roots()
            return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=arb.mid)[
                constant.index
            ]
        return arb.pi() if constant is sympy.pi else arb(1).exp()

    def whole(self, integer: int) -> Number:
        return fmpq(integer)

    def sign(self, x: Number) -> int:
        if x > 0 or x < 0 or x == 0:
            return int(x > 0) - int(x < 0)
        raise Undecided("a ball contains 0 at this precision")

    def as_integer(self, x: Number) -> int | None:
        if type(x) is fmpq:
            return int(x.p) if x.q == 1 else None
        if x.contains_integer():
            raise Undecided("a ball contains an integer at this precision")
        return None

    def apply(self, name: str, *operands: Values) -> Values:
        if name == "power" and operands[0].size > _LONG and operands[1].size == 1 and ctx.prec <= 128:
            # Exact fractions would not last long in a sum of this length, so a first attempt skips them.
            bases, exponent = operands[0], operands[1].item()
            if type(exponent) is fmpq and (exponent < 0 or exponent.q > 1) and (bases > 0).all():
                power = arb(exponent)
                return mapped(lambda base: arb(base) ** power, bases)
        return super().apply(name, *operands)

    def function(self, name: str) -> Callable[..., Number]:
        return self._functions[name]

    def _binomcdf(self, k: Number, n: Number, p: Number) -> Number:
        return tidy(binomial_distribution(int(self.as_integer(_floor(k)) or 0), int(n), p, _room()))

    def product(self, left: Rows, right: Rows) -> Rows:
        kind = _kind(left + right)
        return _tidy_rows(kind(left) * kind(right))

    def of_matrix(self, name: str, rows: Rows) -> Any:
        matrix = _kind(rows)(rows)
        if name == "det":
            return tidy(matrix.det())
        if name == "charpoly":
            return matrix.charpoly().coeffs()
        if name != "inv":
            return self.ascending(spectrum(matrix, moduli=name == "eigabs"))
        try:
            return _tidy_rows(matrix.inv())
        except ZeroDivisionError:
            if isinstance(matrix, fmpq_mat):
                raise Undefined("the inverse of a singular matrix") from None
            raise Undecided("a matrix may be singular at this precision") from None


def _kind(rows: Rows) -> Any:
    return fmpq_mat if all(type(entry) is fmpq for row in rows for entry in row) else arb_mat


def _tidy_rows(matrix: Any) -> Rows:
    return [[tidy(entry) for entry in row] for row in matrix.tolist()]
