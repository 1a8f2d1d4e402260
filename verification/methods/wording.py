"""Computed numbers in a witness's sentences."""

from decimal import Decimal
from string import Formatter

import sympy as sp
from flint import arb, fmpq

from verification.statement import Decider, literal


def filled(template: str, decider: Decider, **words: str) -> str:
    """Format `template`. A field that is not among `words` names a quantity of `decider`."""
    fields = {name for _, name, _, _ in Formatter().parse(template) if name and name not in words}
    return template.format(**words, **{name: _quantity(decider, name) for name in fields})


def three_digits(value: arb) -> str:
    """Also beyond the range of a float."""
    rounded = Decimal(value.mid().str(3, radius=False)).normalize()
    return f"{rounded:f}" if -4 <= rounded.adjusted() < 6 else f"{rounded:e}".replace("+", "")


def _quantity(decider: Decider, name: str) -> str:
    """A short fraction as it is, and any other number to three digits."""
    value = decider.value(sp.Symbol(name), bits=20).item()
    if isinstance(value, fmpq) and len(text := literal(value)) <= 6:
        return text
    return three_digits(arb(value))
