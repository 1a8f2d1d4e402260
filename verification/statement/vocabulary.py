"""The functions of the language, and the other spellings that people use for them."""

from collections.abc import Callable

import sympy

from verification.statement.nodes import (
    Exp,
    Greatest,
    Least,
    Log,
    Plus,
    Power,
    Times,
    Tree,
    call,
    is_call,
    over,
)

ELEMENTWISE = {
    **dict.fromkeys(["abs", "sign", "floor", "ceil", "erf", "erfc", "Phi", "factorial"], (1, 1)),
    **dict.fromkeys(["sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"], (1, 1)),
    **dict.fromkeys(["binomial", "mod", "log"], (2, 2)),
    "binomcdf": (3, 3),
}
REDUCTIONS = ("sum", "prod", "mean", "min", "max")
"""Over every entry of an array, over the first axis of a comprehension, or over a second operand's axis."""

ARITY = {
    **ELEMENTWISE,
    **dict.fromkeys(REDUCTIONS, (1, 2)),
    **dict.fromkeys(["inv", "det", "trace", "diag", "eye", "len", "cumsum", "sort"], (1, 1)),
    **dict.fromkeys(["eigenvalues", "eigmin", "eigmax", "eigabs"], (1, 1)),
    **dict.fromkeys(["all", "any", "psd", "pd", "symmetric", "integer", "stochastic", "simplex"], (1, 1)),
    **dict.fromkeys(["outer", "matrix_power"], (2, 2)),
    "norm": (1, 3),
    "ones": (1, 4),
    "zeros": (1, 4),
    "range": (1, 3),
    "where": (3, 3),
}
"""The least and greatest number of operands of each function that is a node of its own."""

SHORTHANDS: dict[str, tuple[int, Callable[..., Tree]]] = {
    "sqrt": (1, lambda x: Power(x, sympy.S.Half)),
    "exp": (1, Exp),
    "log2": (1, lambda x: call("log", x, 2)),
    "log10": (1, lambda x: call("log", x, 10)),
    "log1p": (1, lambda x: Log(Plus(1, x))),
    "expm1": (1, lambda x: Plus(Exp(x), -1)),
    "sigmoid": (1, lambda x: over(1, Plus(1, Exp(Times(-1, x))))),
    "softmax": (1, lambda x: over(Exp(x), call("sum", Exp(x)))),
    "logsumexp": (1, lambda x: Log(call("sum", Exp(x)))),
    "logdet": (1, lambda x: Log(call("det", x))),
    "gamma": (1, lambda x: call("factorial", Plus(x, -1))),
    "transpose": (1, lambda x: call("transpose", x)),
    "spectral_radius": (1, lambda x: call("max", call("eigabs", x))),
    "pow": (2, Power),
    "dot": (2, lambda x, y: call("matmul", x, y)),
    "solve": (2, lambda x, y: call("matmul", call("inv", x), y)),
    "minimum": (2, Least),
    "maximum": (2, Greatest),
    "clip": (3, lambda x, low, high: Least(Greatest(x, low), high)),
}
"""Functions that are written out in terms of others, with their number of operands."""

SPELLINGS = {
    "abs": ["Abs", "fabs", "absolute"],
    "atan": ["arctan"],
    "binomial": ["binom", "comb", "choose"],
    "ceil": ["ceiling"],
    "dot": ["inner", "matmul"],
    "eigenvalues": ["eig", "eigs", "eigvals", "eigvalsh", "eigenvals"],
    "eigmax": ["lambda_max", "lmax", "maxeig", "max_eig", "eig_max", "lam_max"],
    "eigmin": ["lambda_min", "lmin", "mineig", "min_eig", "eig_min", "lam_min"],
    "eye": ["identity"],
    "inv": ["inverse"],
    "log": ["ln"],
    "max": ["Max", "amax"],
    "min": ["Min", "amin"],
    "pow": ["power"],
    "prod": ["product"],
    "range": ["arange"],
    "sign": ["sgn"],
    "sort": ["sorted"],
    "trace": ["tr", "Tr"],
}
ALIASES = {alias: name for name, aliases in SPELLINGS.items() for alias in aliases}
FUNCTIONS = sorted({*ARITY, *SHORTHANDS, *ALIASES})

CONSTANTS = {
    "pi": sympy.pi,
    "e": sympy.E,
    "E": sympy.E,
    "inf": sympy.oo,
    "oo": sympy.oo,
    "True": sympy.true,
    "False": sympy.false,
}


def apply(name: str, operands: list[Tree], keywords: dict[str, Tree]) -> Tree:
    """The node for `name(operands, keywords)`. Raises ValueError if the function does not take them."""
    name = ALIASES.get(name, name)
    if name in ("min", "max") and len(operands) > 1 and not keywords:
        return (Least if name == "min" else Greatest)(*operands)
    if name == "log" and len(operands) == 1 and not keywords:
        return Log(*operands)
    if name == "abs" and len(operands) == 1 and is_call(operands[0], "eigenvalues"):
        return call("eigabs", *operands[0].operands)
    operands = _with_keywords(name, operands, keywords)
    least, most = (SHORTHANDS[name][0],) * 2 if name in SHORTHANDS else ARITY[name]
    if not least <= len(operands) <= most:
        expected = str(least) if least == most else f"{least} to {most}"
        raise ValueError(f"{name} takes {expected} argument{'s' * (most > 1)}, not {len(operands)}")
    return SHORTHANDS[name][1](*operands) if name in SHORTHANDS else call(name, *operands)


def _with_keywords(name: str, operands: list[Tree], keywords: dict[str, Tree]) -> list[Tree]:
    allowed = ["ord", "axis"] if name == "norm" else ["axis"] if name in REDUCTIONS else []
    for keyword in keywords:
        if keyword not in allowed:
            raise ValueError(f"{name} has no option {keyword}")
    if name == "norm" and list(keywords) == ["axis"] and len(operands) == 1:
        operands = [*operands, sympy.Integer(2)]
    return [*operands, *(keywords[keyword] for keyword in allowed if keyword in keywords)]
