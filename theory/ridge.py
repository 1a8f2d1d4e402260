"""The regressions of Algorithm 1 and the terms of its error, in noncommutative algebra.

The rows of X are the features φ_τ, D = diag(σ̂_τ), and r and V hold the rewards and the values of the next
states. `phi` is a row and the other vectors are columns. No letter has a size, so each identity holds for
every K and d.
"""

from functools import cache

import sympy as sp

from theory.symbols import lam

X, X_T, D, IDENTITY, Lambda_hat, _Sigma = sp.symbols("X X_T D identity Lambda_hat Sigma", commutative=False)
phi, r, V, V_squared, w = sp.symbols("phi r V V_squared w", commutative=False)
w_plain, beta_bar, theta_bar, w_hat = sp.symbols("w_plain beta_bar theta_bar w_hat", commutative=False)
residual_sum = sp.Symbol("residual_sum", commutative=False)
"""The sum inside bonus (3)."""

error, term_i, term_ii, term_iii, noise_term = sp.symbols("error term_i term_ii term_iii noise_term")
"""φᵀ(w − ŵ), the three terms of (20), and term (ii) of (8) and (32)."""

Equation = tuple[sp.Expr, sp.Expr]


def closed_form(targets: sp.Expr, weight: sp.Expr = sp.S.One) -> sp.Expr:
    """As the paper prints each regression."""
    return (X_T * weight * X + lam * IDENTITY) ** -1 * X_T * weight * targets


PLAIN_FORMS = ((w_plain, closed_form(r + V)), (beta_bar, closed_form(V_squared)), (theta_bar, closed_form(V)))
WEIGHTED_FORM = (w_hat, closed_form(r + V, D**-2))
PRINTED_TWO_TERMS = (error, term_i + noise_term)
"""Equations (8) and (32)."""
PRINTED_THREE_TERMS = (error, term_i + term_ii + term_iii)
"""Equation (20)."""

TWO_TERMS = (error, term_i - noise_term)
THREE_TERMS = (error, term_i - term_ii - term_iii)
RIDGE_BIAS = (term_i, lam * phi * Lambda_hat**-1 * w)
WHOLE_ERROR = (term_iii, lam * phi * Lambda_hat**-1 * (w - w_hat) - error)
COLLAPSE = (residual_sum, lam * w_hat)


@cache
def quadratic(targets: sp.Expr, weight: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """G and b such that the loss ‖Xv − y‖²_weight + λ‖v‖² is vᵀGv − 2vᵀb + a constant.

    Half its gradient is then Gv − b, and since λ > 0 makes G positive definite, G⁻¹b is the one minimiser.
    """
    v, v_T, y, y_T = sp.symbols("v v_T y y_T", commutative=False)
    transposes = {v: v_T, X: X_T, y_T: y}
    loss = sp.expand((v_T * X_T - y_T) * weight * (X * v - y) + lam * v_T * v)
    G = b = sp.S.Zero
    for term in loss.args:
        if term.has(v) and term.has(v_T):
            G += v_T**-1 * term * v**-1
        elif term.has(v_T):
            b -= v_T**-1 * term / 2
        elif term.has(v):  # A scalar equals its transpose.
            scalars, word = term.args_cnc()
            b -= v_T**-1 * sp.Mul(*scalars, *reversed(word)).xreplace(transposes) / 2
    return G, b.xreplace({y: targets})


def _gram_matrices() -> dict[sp.Expr, sp.Expr]:
    return {Lambda_hat: quadratic(V, D**-2)[0], _Sigma: quadratic(V, sp.S.One)[0]}


@cache
def _meanings() -> dict[sp.Expr, sp.Expr]:
    """Each named quantity from its definition: the estimates as minimisers, the terms as the paper's sums."""
    fitted = Lambda_hat**-1 * quadratic(r + V, D**-2)[1]
    plain = {w_plain: r + V, beta_bar: V_squared, theta_bar: V}
    regress = phi * Lambda_hat**-1 * X_T * D**-2
    return {
        **{name: _Sigma**-1 * quadratic(targets, sp.S.One)[1] for name, targets in plain.items()},
        w_hat: fitted,
        residual_sum: X_T * D**-2 * (r + V - X * fitted),
        error: phi * (w - fitted),
        term_i: phi * w - regress * X * w,
        noise_term: regress * (r + V - X * w),
        term_ii: regress * (r + V - X * fitted),
        term_iii: regress * (X * fitted - X * w),
        IDENTITY: sp.S.One,
    }


def equal(left: sp.Expr, right: sp.Expr) -> bool:
    """Whether two expressions reduce to the same words, given only what Λ̂ and Σ stand for."""
    grams = _gram_matrices()
    difference = (left - right).xreplace(_meanings())
    difference = difference.xreplace({gram**-1: name**-1 for name, gram in grams.items()})
    for name, gram in grams.items():
        difference = sp.expand(difference).subs(gram - lam, name - lam)
    return bool(sp.expand(difference) == 0)
