"""The formulas of the claims in the paper's notation, where their source has names such as `width_hat`."""

import re
from functools import cache

import sympy as sp

from theory.thresholds import THRESHOLDS
from verification.report import Formula
from verification.statement import to_latex

NOTATION = {
    "C_star": "C^*",
    "Lambda_inv_diagonal": r"(\Lambda^{*-1})_{ii}",
    "V_max": r"V_{\max}",
    "V_pi": r"V^\pi",
    "V_pi_hat": r"V^{\hat\pi}",
    "V_pi_prime": r"V^{\pi'}",
    "V_squared": "V^2",
    "bayes_risk": r"\text{Bayes risk}",
    "bellman_error": r"\text{Bellman error}",
    "d_mu": r"d^\mu",
    "d_star": "d^*",
    "norm2": r"\|\Lambda_2\|",
    "norm_inv1": r"\|\Lambda_1^{-1}\|",
    "norm_inv2": r"\|\Lambda_2^{-1}\|",
    "path_width_star": r"\text{path width}^*",
    "phi_norm1": r"\|\phi\|_{\Lambda_1^{-1}}",
    "phi_norm2": r"\|\phi\|_{\Lambda_2^{-1}}",
    "phi_nu_V": r"\langle\phi, \nu V\rangle",
    "phi_theta": r"\langle\phi, \theta\rangle",
    "sigma2": r"\sigma^2",
    "sigma2_hat": r"\hat\sigma^2",
    "sigma_squared": r"\sigma^2",
    "sign_sum": r"({\textstyle\sum_j u_j})",
    "star_variance_error": r"|\hat\sigma^2 - \sigma^{*2}|",
    "true_form": r"\text{true value}",
    "variance_error": r"|\hat\sigma^2 - \sigma^2|",
    "w_pi_norm": r"\|w^\pi\|",
    "width_hat": r"\|\phi\|_{\hat\Lambda_h^{-1}}",
    "width_star": r"\|\phi\|_{\Lambda_h^{*-1}}",
    "x_Lambda_inv_x": r"x^\top\Lambda^{-1}x",
    "x_Lambda_x": r"x^\top\Lambda x",
    "x_Sigma_inv_x": r"x^\top\Sigma^{-1}x",
    "x_Sigma_x": r"x^\top\Sigma x",
    "zeta_pi_hat": r"\zeta_{\hat\pi}",
}
_MARKS = {"hat": r"\hat{%s}", "bar": r"\bar{%s}", "star": "{%s}^*", "norm": r"\|%s\|"}
_SIMPLE_ROOTS = re.compile(r"\\sqrt\{((?:\\?\w+ ?)+)\} \\, \\sqrt\{(\\?[A-Za-z]+)\}")


def latex(formula: Formula) -> str:
    """The formula with its compound names spelt for a reader, and adjacent roots of letters joined."""
    names = {name for name in re.findall(r"[A-Za-z]\w*", formula.text) if "_" in name or name in NOTATION}
    spellings = {_plain(name): f"{{{_spelt(name)}}}" for name in names}
    shown = formula.latex
    if spellings:
        shown = re.sub("|".join(map(re.escape, spellings)), lambda match: spellings[match[0]], shown)
    while (joined := _SIMPLE_ROOTS.sub(r"\\sqrt{\1 \2}", shown)) != shown:
        shown = joined
    return shown


def condition(formula: Formula) -> str:
    """Likewise, with each of the paper's thresholds on K under its name."""
    shown = formula.latex
    for threshold, name in _thresholds().items():
        shown = shown.replace(threshold, name)
    return latex(Formula(formula.text, shown))


@cache
def _thresholds() -> dict[str, str]:
    return {to_latex(formula): rf"\mathcal{{M}}_{name[1]}" for name, formula in THRESHOLDS.items()}


def _plain(name: str) -> str:
    return to_latex(sp.Symbol(name))


def _spelt(name: str) -> str:
    if name in NOTATION:
        return NOTATION[name]
    head, *rest = name.split("_")
    is_letter = len(head) == 1 or _plain(head) == rf"\{head}"
    if len(rest) == 1 and rest[0] in _MARKS and (is_letter or rest[0] != "norm"):
        return _MARKS[rest[0]] % _plain(head)
    if is_letter:
        return _plain(name)
    words = re.sub(r"(?<=\d)_(?=\d)", ".", name).replace("_", " ")
    return rf"\text{{{words}}}"
