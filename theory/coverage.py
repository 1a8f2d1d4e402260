"""Section 2.2: how large the coverage κ can be, and how much of it the variance weights can cost."""

from functools import cache

import sympy as sp

from theory.comparison import follows
from theory.sums import Law, assumed, certify, total
from theory.symbols import H, d, kappa
from theory.total_variance import largest_variance

h = sp.Symbol("h", integer=True, positive=True)
"""A step, from 1 to H."""

iota, sigma_squared = sp.symbols("iota sigma_squared", positive=True)
"""The least eigenvalue of the weighted covariance at step h, and the largest σ² there."""

x_Lambda_x, x_Sigma_x, x_Lambda_inv_x, x_Sigma_inv_x = sp.symbols(
    "x_Lambda_x x_Sigma_x x_Lambda_inv_x x_Sigma_inv_x", positive=True
)
"""The quadratic forms of a vector x in the weighted and plain Gram matrices, and in their inverses."""

KAPPA_BOUND = sp.Le(kappa, 1 / d)
WEIGHT_BOUND = sp.Le(sigma_squared, H**2)
COROLLARY = sp.Ge(iota, kappa / H**2)
LOEWNER = (sp.Ge(x_Lambda_x, x_Sigma_x / H**2), sp.Le(x_Lambda_inv_x, H**2 * x_Sigma_inv_x))

_ROWS = sp.Symbol("n", integer=True, positive=True)


@cache
def largest_coverage() -> sp.Expr:
    """The bound on κ. Each diagonal entry of Σ is at least κ, and they add up to E‖φ‖² ≤ 1."""
    behaviour, phi = Law("mu", _ROWS), sp.IndexedBase("phi", real=True)
    diagonal = total(lambda j: assumed(behaviour.mean(lambda i: phi[i, j] ** 2) - kappa), d)
    norms = behaviour.mean(lambda i: assumed(1 - total(lambda j: phi[i, j] ** 2, d)))
    slack = 1 - d * kappa
    certify(slack, diagonal + norms, [behaviour])
    (bound,) = sp.solve(slack, kappa)
    return bound


def largest_weight() -> sp.Expr:
    """The largest σ² = max{1, Var V_{h+1}} for V_{h+1} in [0, H - h]."""
    return sp.Max(1, largest_variance(H - h))


@cache
def weighted_form_bounds() -> tuple[sp.Expr, sp.Expr]:
    """A lower bound on x'Λx and an upper bound on x'Λ⁻¹x, where Λ = Σ_i φ_i φ_i'/σ_i² and σ_i² ≤ m.

    A probability is absorbed into its row, and a ridge is d more rows with σ = 1. For the first bound a_i is
    φ_i·x. For the second a_i = φ_i·Λ⁻¹x and b_i = φ_i·Σ⁻¹x, so x'Λ⁻¹x equals both Σ a²/σ² and Σ ab.
    """
    a, b = sp.IndexedBase("a", real=True), sp.IndexedBase("b", real=True)
    sigma, m = sp.IndexedBase("sigma", positive=True), sp.Dummy("m", positive=True)
    weighted = total(lambda i: a[i] ** 2 / sigma[i] ** 2, _ROWS)

    lower, upper = x_Sigma_x / m, m * x_Sigma_inv_x
    certify(
        weighted - lower.subs(x_Sigma_x, total(lambda i: a[i] ** 2, _ROWS)),
        total(lambda i: a[i] ** 2 * assumed(m - sigma[i] ** 2) / (m * sigma[i] ** 2), _ROWS),
    )
    inverse_form = 2 * total(lambda i: a[i] * b[i], _ROWS) - weighted
    certify(
        upper.subs(x_Sigma_inv_x, total(lambda i: b[i] ** 2, _ROWS)) - inverse_form,
        total(
            lambda i: assumed(m - sigma[i] ** 2) * b[i] ** 2 + (sigma[i] * b[i] - a[i] / sigma[i]) ** 2, _ROWS
        ),
    )
    return lower.subs(m, largest_weight()), upper.subs(m, largest_weight())


def sharp_corollary() -> sp.Basic:
    """The lower bound on x'Λx at the unit vector x that attains ι, where x'Σx ≥ κ."""
    return sp.Ge(iota, weighted_form_bounds()[0].subs(x_Sigma_x, kappa))


def implied(relation: sp.Basic) -> bool:
    """Whether one of the derived bounds implies the relation for all 1 ≤ h ≤ H."""
    lower, upper = weighted_form_bounds()
    derived = (
        sp.Le(kappa, largest_coverage()),
        sp.Le(sigma_squared, largest_weight()),
        sharp_corollary(),
        sp.Ge(x_Lambda_x, lower),
        sp.Le(x_Lambda_inv_x, upper),
    )
    remaining = {H: h + sp.Dummy("remaining", nonnegative=True)}
    return any(follows(relation.xreplace(remaining), known.xreplace(remaining)) for known in derived)
