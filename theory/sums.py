"""Sums of symbolic length, decided by linearity and by the fact that probabilities add up to 1.

Two such expressions are equal when they have the same normal form. An inequality is shown by writing its
slack as a sum of products of probabilities, squares and quantities that a hypothesis makes nonnegative.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import sympy as sp

Summand = Callable[..., sp.Expr]
Lengths = dict[sp.Symbol, sp.Expr]
"""The indices that a product is summed over, each with its number of values."""


def total(summand: Summand, length: sp.Expr) -> sp.Expr:
    """Σ_i summand(i) over 0 ≤ i < length."""
    index = sp.Dummy("i", integer=True)
    return sp.Sum(summand(index), (index, 0, length - 1))


@dataclass(frozen=True)
class Law:
    """Any distribution on `length` points, which may depend on the indices `given`."""

    name: str
    length: sp.Expr

    def mass(self, *indices: sp.Expr) -> sp.Expr:
        """The probability of the last index given the others."""
        return sp.IndexedBase(self.name, nonnegative=True)[indices]

    def mean(self, value: Summand, *given: sp.Expr) -> sp.Expr:
        return total(lambda i: self.mass(*given, i) * value(i), self.length)

    def variance(self, value: Summand, *given: sp.Expr) -> sp.Expr:
        return self.mean(lambda i: (value(i) - self.mean(value, *given)) ** 2, *given)


def normal_form(expression: sp.Expr, laws: Sequence[Law] = ()) -> sp.Expr:
    """Expand into sums of products, sum out the laws, and give the indices that remain standard names."""
    return sp.Add(*(_standard(*_sum_out(*monomial, laws)) for monomial in _monomials(sp.sympify(expression))))


def assumed(quantity: sp.Expr) -> sp.Expr:
    """Mark a quantity as nonnegative by hypothesis."""
    return _ASSUMED(quantity)


def certify(slack: sp.Expr, reason: sp.Expr, laws: Sequence[Law] = ()) -> None:
    """Show that `slack` ≥ 0: it equals `reason`, which is built from nonnegative pieces alone."""
    if not _visibly_nonnegative(reason):
        raise ArithmeticError(f"{reason} is not visibly nonnegative")
    if (left_over := normal_form(slack - reason.replace(_ASSUMED, lambda x: x), laws)) != 0:
        raise ArithmeticError(f"the slack differs from its certificate by {left_over}")


_ASSUMED = sp.Function("assumed", nonnegative=True)


def _visibly_nonnegative(node: sp.Expr) -> bool:
    if isinstance(node, sp.Sum):
        return _visibly_nonnegative(node.function)
    if node.is_Add or node.is_Mul:
        return all(map(_visibly_nonnegative, node.args))
    return bool((node.is_Pow and node.exp.is_even) or node.is_nonnegative)


def _monomials(node: sp.Expr) -> Iterator[tuple[sp.Expr, Lengths]]:
    if not node.has(sp.Sum):
        yield from ((term, {}) for term in sp.Add.make_args(sp.expand(node)))
    elif isinstance(node, sp.Sum):
        fresh = {index: sp.Dummy("i", integer=True) for index in node.variables}
        lengths = {fresh[index]: last - first + 1 for index, first, last in node.limits}
        if any(first != 0 for _, first, _ in node.limits):
            raise ValueError(f"sums start at 0, unlike {node}")
        yield from ((term, inner | lengths) for term, inner in _monomials(node.function.xreplace(fresh)))
    elif node.is_Add:
        for term in node.args:
            yield from _monomials(term)
    elif node.is_Mul:
        yield from _multiply(node.args)
    elif node.is_Pow and node.exp.is_Integer and node.exp > 0:
        yield from _multiply([node.base] * int(node.exp))
    else:
        yield node, {}


def _multiply(factors: Iterable[sp.Expr]) -> Iterator[tuple[sp.Expr, Lengths]]:
    for choice in product(*map(_monomials, factors)):
        lengths = {index: length for _, own in choice for index, length in own.items()}
        yield sp.Mul(*(term for term, _ in choice)), lengths


def _sum_out(term: sp.Expr, lengths: Lengths, laws: Sequence[Law]) -> tuple[sp.Expr, Lengths]:
    """Apply Σ_i 1 = length and Σ_i p[…, i] = 1 wherever nothing else in the product mentions i."""
    for index, length in lengths.items():
        mentions = [factor for factor in sp.Mul.make_args(term) if factor.has(index)]
        others = {other: size for other, size in lengths.items() if other != index}
        if not mentions:
            return _sum_out(term * length, others, laws)
        if len(mentions) == 1 and any(_is_mass(mentions[0], index, length, law) for law in laws):
            return _sum_out(term / mentions[0], others, laws)
    return term, lengths


def _is_mass(factor: sp.Expr, index: sp.Symbol, length: sp.Expr, law: Law) -> bool:
    if not isinstance(factor, sp.Indexed) or length != law.length:
        return False
    given = factor.indices[:-1]
    return not sp.Tuple(*given).has(index) and factor == law.mass(*given, index)


def _standard(term: sp.Expr, lengths: Lengths) -> sp.Expr:
    """The sum under that renaming of its indices which sorts first."""
    if not lengths:
        return term
    constant, summand = term.as_independent(*lengths, as_Add=False)
    sizes = sorted(set(lengths.values()), key=str)
    groups = [[index for index in lengths if lengths[index] == size] for size in sizes]
    limits = [
        (_index(size, n), 0, size - 1)
        for size, group in zip(sizes, groups, strict=True)
        for n in range(len(group))
    ]
    blank = dict.fromkeys(lengths, _index(sp.S.One, 0))
    shapes = [
        (str(factor.xreplace(blank)), [node for node in sp.preorder_traversal(factor) if node in lengths])
        for factor in sp.Mul.make_args(summand)
    ]

    def pattern(order: list[sp.Symbol]) -> list[tuple[str, list[int]]]:
        position = {index: n for n, index in enumerate(order)}
        return sorted((shape, [position[index] for index in indices]) for shape, indices in shapes)

    orders = ([index for group in order for index in group] for order in product(*map(permutations, groups)))
    renaming = {index: limit[0] for index, limit in zip(min(orders, key=pattern), limits, strict=True)}
    return constant * sp.Sum(summand.xreplace(renaming), *limits)


@cache
def _index(length: sp.Expr, position: int) -> sp.Symbol:
    return sp.Dummy(f"{length}_{position}", integer=True)
