"""The binomial distribution function, exactly or in a ball."""

from flint import arb, ctx, fmpq

from verification.statement.errors import TooLarge
from verification.statement.rigorous import Number

_MAX_TERMS = 300_000


def binomial_distribution(k: int, n: int, p: Number, room: int) -> Number:
    """P(Binomial(n, p) <= k): a fraction if it fits in `room` bits, and otherwise a ball."""
    if k < 0 or k >= n or p == 0 or p == 1:
        return fmpq(int(k >= n or (k >= 0 and p == 0)))
    if k > (n * arb(p)).mid():
        return 1 - _lower_tail(n - k - 1, n, 1 - p, room)
    return _lower_tail(k, n, p, room)


def _lower_tail(k: int, n: int, p: Number, room: int) -> Number:
    total: Number
    term: Number
    odds = (1 - p) / p
    if type(p) is fmpq and n * p.height_bits() <= room:
        total = term = (1 - p) ** n
        for j in range(k):
            term = term * (n - j) / ((j + 1) * odds)
            total += term
        return total
    # Downwards from k the terms fall by ever smaller ratios, so a geometric series bounds what is left.
    odds, negligible = arb(odds), arb(2) ** -int(ctx.prec)
    ways = arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()
    total = term = (ways + k * arb(p).log() + (n - k) * arb(1 - p).log()).exp()
    for j in range(k, 0, -1):
        ratio = odds * j / (n - j + 1)
        term *= ratio
        if j % 16 == 0 and ratio < 1 and term.mid() < negligible * total.mid():
            return total + (term / (1 - ratio)).union(arb(0))
        if k - j > _MAX_TERMS:
            raise TooLarge("binomcdf is past the limit on its number of terms")
        total += term
    return total
