"""The parameters that an adversary may choose, each laid along the real line."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from numerics.errors import InputError
from verification.methods.tail.events import Array, value
from verification.statement import compare, evaluate_exact, nodes, written
from verification.statement.domains import Domain, parse_domain
from verification.statement.nodes import Tree

REACH = 138.0
"""Coordinates go this far each way, so magnitudes run from 1e-60 to 1e60."""


@dataclass(frozen=True)
class Variable:
    """A number between `low` and `high`. `conditions` give its whole domain, which may name others."""

    name: str
    low: float
    high: float
    is_integer: bool
    conditions: tuple[Tree, ...]
    pin: Fraction | None = None

    def at(self, z: Array) -> Array:
        """The value at each coordinate. It rises with z, and is a plain number such as 1/2 or 1 at 0."""
        if self.pin is not None:
            return np.full(np.shape(z), float(self.pin))
        if np.isfinite(self.low) and np.isfinite(self.high):
            x = self.low + (self.high - self.low) / (1 + np.exp(-z))
        elif np.isfinite(self.low):
            x = self.low + np.exp(z)
        else:
            x = self.high - np.exp(-z) if np.isfinite(self.high) else np.sinh(z)
        return np.asarray(np.clip(np.floor(x), self.low, np.ceil(self.high) - 1) if self.is_integer else x)

    def exactly(self, x: float, digits: int = 10) -> Fraction:
        if self.pin is not None:
            return self.pin
        return Fraction(int(x)) if self.is_integer and abs(x) < 1e10 else Fraction(f"{x:.{digits}g}")

    def simpler(self, x: Fraction) -> Iterator[Fraction]:
        """Numbers with fewer digits than x, the simplest first."""
        if self.pin is not None:
            return
        plain = [Fraction(0), Fraction(1), Fraction(2), Fraction(1, 2), Fraction(1, 10), Fraction(1, 100)]
        for digits in range(1, 7):
            for rounding in (ROUND_FLOOR, ROUND_CEILING):
                plain.append(Fraction(Context(digits, rounding).divide(x.numerator, x.denominator)))
        for number in dict.fromkeys(plain):
            if number == x:
                return
            if self.low <= number <= self.high and (number.denominator == 1 or not self.is_integer):
                yield number


def read_variable(name: str, domain: Any, names: Mapping[str, Tree]) -> Variable:
    """`domain` is text such as "(0, 1)" or "integer >= 2", or a rational number that pins the variable."""
    symbol = sp.Symbol(name)
    if not isinstance(domain, str):
        number = evaluate_exact(symbol, {name: domain})
        if not getattr(number, "is_Rational", False):
            raise InputError(f"{name} must be given a domain or one rational number")
        pin = Fraction(number.p, number.q)
        return Variable(name, float(pin), float(pin), False, (compare("==", symbol, written(number)),), pin)
    parsed = parse_domain(domain, names)
    if parsed.shape:
        raise InputError(f"the variables of a tail bound are numbers, but {name} is {domain}")
    return Variable(name, *_ends(parsed), parsed.is_integer, tuple(parsed.conditions(symbol)))


def _ends(domain: Domain) -> tuple[float, float]:
    """For integers, the least one and one past the greatest."""
    low, high = (
        default if end is None or nodes.names_in(end) else float(value(end, {}))
        for end, default in ((domain.low, -np.inf), (domain.high, np.inf))
    )
    if not domain.is_integer:
        return low, high
    return (
        float(np.floor(low) + 1 if domain.low_is_open else np.ceil(low)),
        float(np.ceil(high) if domain.high_is_open else np.floor(high) + 1),
    )
