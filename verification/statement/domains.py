"""The sets over which variables range, as people write them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import sympy

from verification.statement import nodes
from verification.statement.errors import StatementError
from verification.statement.nodes import Tree, call, compare
from verification.statement.parser import parse, suggestion
from verification.statement.text import to_text


class Structure(StrEnum):
    NONE = "none"
    SYMMETRIC = "symmetric"
    PSD = "psd"
    PD = "pd"
    STOCHASTIC = "stochastic"
    """Along the last axis the entries are nonnegative and sum to 1."""


@dataclass(frozen=True)
class Domain:
    """A shape, a structure, and bounds on every entry. Sizes and bounds may name other variables."""

    shape: tuple[Tree, ...] = ()
    structure: Structure = Structure.NONE
    is_integer: bool = False
    low: Tree | None = None
    high: Tree | None = None
    low_is_open: bool = False
    high_is_open: bool = False

    def conditions(self, symbol: Tree) -> list[Tree]:
        """Membership, in the statement language."""
        conditions = [
            compare("==", call("len", nodes.Index(symbol, *[0] * axis) if axis else symbol), size)
            for axis, size in enumerate(self.shape)
        ]
        if self.structure in (Structure.PSD, Structure.PD):
            conditions.append(call("symmetric", symbol))
        if self.structure is not Structure.NONE:
            conditions.append(call(self.structure.value, symbol))
        if self.is_integer:
            conditions.append(call("integer", symbol))
        return conditions + self.bounds(symbol)

    def bounds(self, symbol: Tree) -> list[Tree]:
        ends = (
            (">" if self.low_is_open else ">=", self.low),
            ("<" if self.high_is_open else "<=", self.high),
        )
        return [compare(operator, symbol, end) for operator, end in ends if end is not None]

    def __str__(self) -> str:
        word = "integer" if self.is_integer else "real"
        if self.shape:
            is_square = self.structure in (Structure.SYMMETRIC, Structure.PSD, Structure.PD)
            plain = {1: "vector", 2: "matrix"}.get(len(self.shape), "array")
            name = plain if self.structure is Structure.NONE else self.structure.value
            name = "simplex" if name == "stochastic" and len(self.shape) == 1 else name
            sizes = ", ".join(map(to_text, self.shape[is_square:]))
            word = f"{'integer ' * self.is_integer}{name}({sizes})"
        if self.low is None or self.high is None:
            return "".join(
                [word, *(f" {end.rel_op} {to_text(end.rhs)}" for end in self.bounds(sympy.Dummy()))]
            )
        interval = (
            f"{'[('[self.low_is_open]}{to_text(self.low)}, {to_text(self.high)}{'])'[self.high_is_open]}"
        )
        return interval if word == "real" else f"{word} in {interval}"


_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_WORDS: dict[str, dict[str, Tree]] = {
    **{word: {} for word in ["real", "reals", "r", "ℝ", "float", "number", "scalar"]},
    **{word: {"is_integer": True} for word in ["integer", "integers", "int", "z", "ℤ"]},
    **{word: {"low": _ZERO, "low_is_open": True} for word in ["positive", "pos"]},
    **{word: {"low": _ZERO} for word in ["nonnegative", "nonneg"]},
    "negative": {"high": _ZERO, "high_is_open": True},
    "nonpositive": {"high": _ZERO},
    "probability": {"low": _ZERO, "high": _ONE},
}
_ARRAYS = {
    "vector": (Structure.NONE, 1),
    "matrix": (Structure.NONE, 2),
    "array": (Structure.NONE, 3),
    "simplex": (Structure.STOCHASTIC, 1),
    "stochastic": (Structure.STOCHASTIC, 2),
    "symmetric": (Structure.SYMMETRIC, 2),
    "psd": (Structure.PSD, 2),
    "pd": (Structure.PD, 2),
}
_WORD = re.compile(r"\s*(?:in\b|∈)?\s*(non-)?([^\W\d]+)?\s*")
_BOUND = re.compile(r",?\s*(>=|<=|>|<)([^<>]+?)\s*(?:,|\band\b)?\s*(?=[<>]|$)")


def parse_domain(text: str, names: Mapping[str, Tree]) -> Domain:
    """Words such as `positive integer` or `matrix(n, d)`, then an interval or bounds such as `>= 1`."""
    domain, rest = Domain(), text.replace("≥", ">=").replace("≤", "<=").strip()
    if not rest:
        raise StatementError("the domain is empty")
    while (match := _WORD.match(rest)) and match[2]:
        word, rest = ("non" * bool(match[1]) + match[2]).lower(), rest[match.end() :]
        if word in _ARRAYS:
            domain, rest = _with_shape(domain, word, rest, names)
        elif word in _WORDS:
            domain = replace(domain, **_WORDS[word])
        else:
            known = [*_ARRAYS, "real", "integer", "positive", "nonnegative"]
            raise StatementError(f"unknown domain '{word[:40]}'{suggestion(word, known)}")
    rest = re.sub(r"^\{?([^.]+)\.\.+([^.}]+)\}?$", r"[\1,\2]", rest[match.end() if match else 0 :])
    if rest[:1] in ("(", "[") and rest[-1] in ")]":
        ends = _listed(rest[1:-1], names)
        if len(ends) != 2:
            raise StatementError("an interval has two ends, as in [0, 1) or (0, inf)")
        bounds = [(">" if rest[0] == "(" else ">=", ends[0]), ("<" if rest[-1] == ")" else "<=", ends[1])]
    elif _BOUND.sub("", rest):
        raise StatementError(f"{rest[:40]!r} is neither an interval such as [0, 1) nor a bound such as >= 1")
    else:
        bounds = [(operator, parse(end, names)) for operator, end in _BOUND.findall(rest)]
    for operator, end in bounds:
        domain = _bounded(domain, operator, end)
    return domain


def _listed(text: str, names: Mapping[str, Tree]) -> tuple[Tree, ...]:
    items = parse(f"[{text}]", names)
    return tuple(items.args) if isinstance(items, nodes.Array) else ()


def _with_shape(domain: Domain, word: str, rest: str, names: Mapping[str, Tree]) -> tuple[Domain, str]:
    structure, axes = _ARRAYS[word]
    match = re.match(r"\(((?:[^()]|\([^()]*\))*)\)", rest)
    shape = _listed(match[1], names) if match else ()
    shape = shape * 2 if axes == 2 and len(shape) == 1 else shape
    is_free = word in ("array", "stochastic") and 1 <= len(shape) <= 4
    is_lopsided = word in ("symmetric", "psd", "pd") and len(set(shape)) > 1
    if not match or is_lopsided or (len(shape) != axes and not is_free):
        raise StatementError(f"{word} needs its size, as in {word}({'n, d' if word == 'matrix' else 'd'})")
    return replace(domain, shape=shape, structure=structure), rest[match.end() :]


def _bounded(domain: Domain, operator: str, end: Tree) -> Domain:
    is_low = operator[0] == ">"
    if end == (-sympy.oo if is_low else sympy.oo):
        return domain
    if (domain.low if is_low else domain.high) is not None:
        raise StatementError(f"the domain has two {'lower' if is_low else 'upper'} bounds")
    if is_low:
        return replace(domain, low=end, low_is_open=operator == ">")
    return replace(domain, high=end, high_is_open=operator == "<")
