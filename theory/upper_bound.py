"""The bounds of Theorem 3.2 and Appendix C, each as one expression.

Where the paper writes Õ, the expression has the constant that the proof yields, in terms of the C of
Algorithm 1, and a `…_RATE` has the powers alone.
"""

from functools import cache

import sympy as sp

from theory.symbols import H, K, d, delta, kappa, lam, xi
from theory.thresholds import LOG_FACTOR

C = sp.Symbol("C", positive=True)
"""The constant in the bonus of Algorithm 1."""

width_hat, width, width_star = sp.symbols("width_hat width width_star", nonnegative=True)
"""‖φ(s, a)‖ in the inverse of Λ̂_h, of Λ_h and of Λ*_h."""

path_width, path_width_star = sp.symbols("path_width path_width_star", nonnegative=True)
"""Σ_h E_π of `width`, and Σ_h E_π* of `width_star`."""


def _noise_bound(largest_noise: sp.Expr, failure: sp.Expr) -> sp.Expr:
    confidence = sp.log(4 * K**2 / failure)
    return 16 * sp.sqrt(d * sp.log(1 + K / (lam * d)) * confidence) + 4 * largest_noise * confidence


def moment_bound(size: sp.Expr) -> sp.Expr:
    """Steps 1 and 2 of Lemma C.7: the error of a ridge regression whose targets lie in [0, size]."""
    return 4 * size * sp.sqrt(d * LOG_FACTOR / (kappa * K)) + 4 * lam * size * sp.sqrt(d) / (kappa * K)


# Thresholds that single lemmas add to M1, …, M4.

SIGMA_CONSTANT = 12 * sp.sqrt(H**4 * d * LOG_FACTOR) / kappa
"""C_{H,d,κ} of Lemma C.4, which needs K ≥ 4 C_{H,d,κ}²."""

VARIANCE_THRESHOLD = sp.Max(512 * sp.log(4 * H * d / delta) / kappa**2, 4 * lam / kappa, evaluate=False)
"""Of Lemmas C.7 and C.10."""

# Bounds that the paper prints in full.

RIDGE_BIAS = 2 * lam * H**3 * sp.sqrt(d) / (kappa * K)
"""Lemma C.2."""

WIDTH_HAT = 2 * width
"""Lemma C.3."""

COVARIANCE_ERROR = 4 * sp.sqrt(2) * sp.sqrt(sp.log(2 * d / delta)) / sp.sqrt(K)
"""The distance of Λ_h/K from its mean, in the proofs of Lemmas C.3 and C.11."""

NOISE_SUM = _noise_bound(xi, delta)
"""Lemma C.4."""

VARIANCE_ERROR = 12 * sp.sqrt(H**4 * d * LOG_FACTOR / (kappa * K)) + 12 * lam * H**2 * sp.sqrt(d) / (
    kappa * K
)
"""Lemma C.7."""

MOMENT_NOISE = sp.sqrt(4 * H**4 * d * LOG_FACTOR)
"""Equation (14)."""

LARGEST_WIDTH = 2 * H / sp.sqrt(kappa * K)
"""Of `width_hat`, in the proof of Lemma C.8."""

WIDTH = 2 * width_star
"""Lemma C.11."""

BONUS_REMAINDER = 2 * H**3 * sp.sqrt(d) / K
THEOREM_REMAINDER = 2 * H**4 * sp.sqrt(d) / K
BONUS = C * sp.sqrt(d) * width_hat + BONUS_REMAINDER

# Õ bounds, with the constants of their proofs.

PROOF_CONSTANT = sp.expand_mul(_noise_bound(2 * sp.sqrt(d), delta / (3 * H)) / sp.sqrt(d))
"""The C at which the proof makes the bonus valid.

It is Lemma C.4 over √d, with δ shared among three lemmas and H steps, and with |η| ≤ 2ξ < 2√d.
"""

BELLMAN_ERROR = BONUS.subs(width_hat, WIDTH_HAT)
"""Lemma C.5."""

SUBOPTIMALITY = (4 * C + 1) * sp.sqrt(d) * path_width + THEOREM_REMAINDER
"""Theorem C.6. Lemma C.1 doubles Lemma C.5, and the 1 pays for the doubled remainder."""

OPTIMAL_SUBOPTIMALITY = SUBOPTIMALITY.subs(path_width, 2 * path_width_star)
"""The second part of Theorem 3.2, by Lemma C.11."""

POLICY_GAP = 2 * H * C * sp.sqrt(d) * LARGEST_WIDTH + 2 * H * BONUS_REMAINDER
"""Equation (18) and Remark C.9: twice the largest bonus, at each of H steps."""

VALUE_ERROR = 2 * POLICY_GAP
"""Lemma C.8: its Steps 1 and 2 each give `POLICY_GAP`."""

OPTIMAL_VARIANCE_ERROR = sp.expand_mul(4 * H * VALUE_ERROR) + VARIANCE_ERROR
"""Lemma C.10: the variance is 4H-Lipschitz in V."""

VALUE_RATE = H**2 * sp.sqrt(d) / sp.sqrt(kappa * K)
"""Lemma C.8 and Remark C.9; also the leading term of Lemma C.7."""

OPTIMAL_VARIANCE_RATE = H**3 * sp.sqrt(d) / sp.sqrt(kappa * K)
"""Lemma C.10."""


# What the steps of the proofs give when they are carried out.

product = sp.Symbol("product", real=True)
"""φᵀΛ̂⁻¹w."""

_AT_EVERY_STEP = COVARIANCE_ERROR.subs(sp.log(2 * d / delta), sp.log(2 * d / delta) + sp.log(H))
UNWEIGHTED_RIDGE_BIAS = lam * (1 + (H - 1) * sp.sqrt(d)) * H**2 / (K * (kappa - _AT_EVERY_STEP))
"""λ‖w‖/λ_min(Λ̂), from Λ̂ ⪰ Σ/H² and Lemma G.5 on the unweighted Σ at each of H steps."""


@cache
def ridge_bias() -> sp.Expr:
    """Term (i) of equation (8) in terms of `product`, by Σ φφᵀ/σ̂² = Λ̂ − λI."""
    Lambda, phi, w = sp.MatrixSymbol("Lambda", d, d), sp.MatrixSymbol("phi", d, 1), sp.MatrixSymbol("w", d, 1)
    bias = (phi.T * w - phi.T * Lambda.I * (Lambda - lam * sp.Identity(d)) * w).expand().doit()
    coefficient, matrices = bias.as_coeff_mmul()
    if matrices.doit() != phi.T * Lambda.I * w:
        raise ArithmeticError(f"the ridge bias reduces to {bias}")
    return coefficient * product


def derived_moment_noise(size: sp.Expr) -> sp.Expr:
    """Lemma G.2 with R = size and L = 1, at level δ/H."""
    return sp.sqrt(8 * size**2 * d / 2 * sp.log((lam + K) / (lam * delta / H)))


def derived_moment_bound(size: sp.Expr) -> sp.Expr:
    """Noise plus bias, where Lemma G.6 bounds the norm of u in Σ̄⁻¹ by 2‖u‖/√(κK)."""
    unit = 2 / sp.sqrt(kappa * K)
    return unit * derived_moment_noise(size) + lam * unit * (unit * size * sp.sqrt(d))
