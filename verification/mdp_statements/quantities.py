"""The names that a statement about MDPs may use, each defined from the tables in the statement language."""

from collections.abc import Collection, Mapping
from functools import cache

import sympy as sp

from verification.paper.support import mdp_text as text
from verification.statement import nodes, parse

SIZES = ("H", "S", "A")
RANGES = {
    "start": "simplex(start)",
    "P": "stochastic(P)",
    "r": "0 <= r <= 1",
    "pi": "stochastic(pi)",
    "mu": "stochastic(mu)",
    "P_hat": "stochastic(P_hat)",
    "r_hat": "0 <= r_hat <= 1",
    "v": "all(0 <= v[h] <= H - h for h in range(H + 1))",
}
"""The tables that a statement ranges over, and what each must meet."""
_SUBJECTS = {
    "pi": ("pi", "P", "r"),
    "mu": ("mu", "P", "r"),
    "star": ("pi_star", "P", "r"),
    "pi_hat": ("pi", "P_hat", "r_hat"),
}
"""For each suffix: a policy, and the model in which it runs."""
DERIVED = ("pi_star", *(f"{kind}_{suffix}" for suffix in _SUBJECTS for kind in ("V", "Q", "d", "var")))
NAMES = (*SIZES, *RANGES, *DERIVED)


def needed(names: tuple[str, ...], horizon: int) -> tuple[list[str], dict[str, str]]:
    """The tables and the definitions on which these names rest."""
    definitions, wanted = _definitions(horizon), set(names)
    for name in reversed(definitions):
        if name in wanted:
            wanted |= _mentions(horizon)[name]
    return _among(RANGES, wanted), {name: definitions[name] for name in _among(definitions, wanted)}


def _among(names: Collection[str], wanted: Collection[str]) -> list[str]:
    return [name for name in names if name in wanted]


@cache
def _mentions(horizon: int) -> Mapping[str, set[str]]:
    known = {name: sp.Symbol(name) for name in (*NAMES, *_definitions(horizon))}
    return {name: set(nodes.names_in(parse(source, known))) for name, source in _definitions(horizon).items()}


@cache
def _definitions(horizon: int) -> dict[str, str]:
    """Each definition uses only the tables and the definitions before it."""
    is_first_best = (
        "Q_star[h, s, a] == V_star[h, s] and all(Q_star[h, s, b] < V_star[h, s] for b in range(a))"
    )
    found = {
        **text.backward("V_star", horizon, "max(r[{h}] + P[{h}] @ {later}, axis=1)"),
        "Q_star": text.backup("V_star"),
        "pi_star": text.each_step(f"[[1 if {is_first_best} else 0 for a in range(A)] for s in range(S)]"),
    }
    for suffix, (policy, P, r) in _SUBJECTS.items():
        V = f"V_{suffix}"
        if V not in found:
            found |= text.policy_values(V, horizon, policy, P, r)
            found[f"Q_{suffix}"] = text.backup(V, P, r)
        found |= text.occupancy(f"d_{suffix}", horizon, policy, P)
        found[f"var_{suffix}"] = text.value_variance(V, P)
    return found
