"""The penalties Γ_h of line 11. A bonus takes one step's regression and returns a function of φ."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from numerics.arithmetic import Arithmetic, Array, Number, root
from numerics.ridge import Chunks, Function, Gram


@dataclass(frozen=True, eq=False)
class Regression:
    """What lines 9 and 10 leave for the bonus."""

    H: int
    K: int
    d: int
    arithmetic: Arithmetic
    data: Chunks
    sigma2: Function | None
    Lambda_hat: Gram
    w_hat: Array
    width: Function
    """(φᵀΛ̂⁻¹φ)^½."""

    def higher_order(self) -> Number:
        """2H³√d/K."""
        return 2 * self.H**3 * self.arithmetic.sqrt(self.d) / self.K

    def residual_sum(self) -> Array:
        """Σ φ (r + V̂_{h+1}(s') − ⟨φ, ŵ⟩)/σ̂², summed over the data and not simplified."""
        total: Number = 0
        for chunk in self.data():
            fitted = chunk.phi.dot(self.w_hat) * (1 if chunk.visits is None else chunk.visits)
            residuals = chunk.rewards() + chunk.next_values() - fitted
            total = total + chunk.phi.total(
                residuals / (1 if self.sigma2 is None else self.sigma2(chunk.phi))
            )
        return np.asarray(total)


Bonus: TypeAlias = Callable[[Regression], Function]


@dataclass(frozen=True)
class Printed:
    """Line 11: C√d (φᵀΛ̂⁻¹φ)^½ + 2H³√d/K."""

    C: Number
    higher_order: bool = True

    def __call__(self, fit: Regression) -> Function:
        scale = fit.arithmetic.number(self.C) * fit.arithmetic.sqrt(fit.d)
        constant = fit.higher_order() if self.higher_order else 0
        return lambda phi: fit.width(phi) * scale + constant


@dataclass(frozen=True)
class Improved:
    """Equation (3): φᵀ|Λ̂⁻¹ Σ φ·residual/σ̂²| + factor·H³d/(κK), where `factor` is what its Õ hides."""

    kappa: Number
    factor: Number = 1

    def __call__(self, fit: Regression) -> Function:
        number = fit.arithmetic.number
        error = np.abs(fit.Lambda_hat.solve(fit.residual_sum()))
        constant = number(self.factor) * fit.H**3 * fit.d / (number(self.kappa) * fit.K)
        return lambda phi: phi.dot(error) + constant


@dataclass(frozen=True)
class Hoeffding:
    """PEVI's bonus (Jin, Yang and Wang, 2021): C·dH (φᵀΛ̂⁻¹φ)^½, with its logarithm inside C."""

    C: Number

    def __call__(self, fit: Regression) -> Function:
        scale = fit.arithmetic.number(self.C) * fit.d * fit.H
        return lambda phi: fit.width(phi) * scale


@dataclass(frozen=True)
class Coordinatewise:
    """C Σ_i |φ_i| (Λ̂⁻¹)_ii^½ + 2H³√d/K. It has no factor √d in its first term, and is linear in φ ≥ 0."""

    C: Number
    higher_order: bool = True

    def __call__(self, fit: Regression) -> Function:
        widths = root(fit.Lambda_hat.inverse_diagonal()) * fit.arithmetic.number(self.C)
        constant = fit.higher_order() if self.higher_order else 0
        return lambda phi: phi.absolute_dot(widths) + constant


@dataclass(frozen=True)
class NoBonus:
    def __call__(self, fit: Regression) -> Function:
        zero = np.full_like(fit.w_hat, fit.arithmetic.number(0))
        return lambda phi: phi.dot(zero)
