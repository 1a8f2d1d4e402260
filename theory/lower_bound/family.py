"""The instances M_u of Appendix E.1: their features, parameters and behaviour policy.

These are the definitions from which the rest of the package is derived.
"""

from dataclasses import dataclass

import sympy as sp

from theory.lower_bound.blocks import SIZE, Vector
from theory.symbols import d

delta = sp.Symbol("delta", positive=True)
"""How far apart the instances are. In Appendix E it is not a failure probability."""

a, u = sp.symbols("a u", real=True)
"""One coordinate of an action (or of a mean action), and the same coordinate of u_h."""

action_sum, action_squares, overlap = sp.symbols("action_sum action_squares overlap", real=True)
"""1ᵀa, ‖a‖² and ⟨a, u_h⟩."""

sign_sum = sp.Symbol("sign_sum", integer=True)
"""1ᵀu_h."""

SUMS = {a: action_sum, a**2: action_squares, a * u: overlap, u: sign_sum, u**2: SIZE}

INITIAL = {1: sp.S.Half, -1: sp.S.Half}
"""The law of the first state."""

LARGEST_DELTA = 1 / sp.sqrt(3 * d)
REWARD_DEVIATION = sp.S.One

NU = Vector(sp.S.Zero, sp.ImmutableMatrix([1, 1]) / sp.sqrt(2))
"""ν_h(+1) = ν_h(−1)."""

THETA = Vector(delta * u, sp.ImmutableMatrix([1, -1]) / sp.sqrt(3))


def feature(state: int, action: sp.Expr = a) -> Vector:
    """φ(s, a)."""
    return Vector(action / sp.sqrt(2 * d), sp.ImmutableMatrix([1, 0] if state == 1 else [0, 1]) / sp.sqrt(2))


@dataclass(frozen=True)
class Behaviour:
    """Play each unit vector e_j with probability `unit` and the zero action with probability `zero`."""

    unit: sp.Expr
    zero: sp.Expr

    def pair_law(self) -> dict[tuple[int, int], sp.Expr]:
        """The joint law of two different coordinates of the action."""
        return {(1, 0): self.unit, (0, 1): self.unit, (0, 0): self.zero + (SIZE - 2) * self.unit}

    def mass(self) -> sp.Expr:
        return sp.factor(sum(self.pair_law().values()))


BEHAVIOUR = Behaviour(1 / d, 2 / d)

BALANCED = Behaviour(1 / (2 * SIZE), sp.S.Half)
"""Not the paper's: half of all plays go to the zero action, against which the others are measured."""
