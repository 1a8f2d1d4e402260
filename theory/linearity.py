"""What Definition 2.1 gives: backups are linear in φ, with the weights that Lemma G.9 bounds."""

from functools import cache

import sympy as sp

from theory.comparison import follows
from theory.coverage import h
from theory.sums import assumed, certify, normal_form, total
from theory.symbols import H, d

backup, reward_part, transition_part = sp.symbols("backup phi_theta phi_nu_V", real=True)
"""r + P V at one state and action, ⟨φ, θ⟩, and ⟨φ, Σ_t ν(t) V(t)⟩."""

next_mean = sp.Symbol("PV", real=True)
"""The mean of V at the next state."""

w_norm, w_pi_norm = sp.symbols("w_norm w_pi_norm", nonnegative=True)
"""The norms of the weights of T_h V, for 0 ≤ V ≤ H, and of Q_h^π."""

theta_norm, nu_norm, V_max = sp.symbols("theta_norm nu_norm V_max", nonnegative=True)
"""‖θ‖, the size of ν under some reading, and the supremum of |V|."""

LINEAR_BACKUP = sp.Eq(backup, reward_part + transition_part)
LINEAR_MEAN = sp.Eq(next_mean, transition_part)
THETA_BOUND, NU_BOUND = sp.Le(theta_norm, 1), sp.Le(nu_norm, sp.sqrt(d))
LEMMA_G9 = (sp.Le(w_norm, 2 * H * sp.sqrt(d)), sp.Le(w_pi_norm, 2 * (H - h + 1) * sp.sqrt(d)))
PROOF_G9 = sp.Le(w_norm, 1 + H * sp.sqrt(d))

_STATES = sp.Symbol("S", integer=True, positive=True)
_phi, _theta, _V, _u = (sp.IndexedBase(name, real=True) for name in ("phi", "theta", "V", "u"))


def is_linear(relation: sp.Basic) -> bool:
    """Whether an identity between the parts of a backup holds for any d, number of states and V."""
    nu = sp.IndexedBase("nu", real=True)
    reward = total(lambda j: _phi[j] * _theta[j], d)
    mean = total(lambda t: total(lambda j: _phi[j] * nu[t, j], d) * _V[t], _STATES)
    definitions = {
        backup: reward + mean,
        next_mean: mean,
        reward_part: reward,
        transition_part: total(lambda j: _phi[j] * total(lambda t: nu[t, j] * _V[t], _STATES), d),
    }
    return (
        isinstance(relation, sp.Eq) and normal_form((relation.lhs - relation.rhs).xreplace(definitions)) == 0
    )


@cache
def integral_bound() -> sp.Expr:
    """A bound on ‖Σ_t ν(t) V(t)‖ when ν ≥ 0, ‖ν(S)‖ ≤ √d and |V| ≤ V_max."""
    nu = sp.IndexedBase("nu", nonnegative=True)

    def integral(j: sp.Expr, sign: int) -> sp.Expr:
        return total(lambda t: nu[t, j] * assumed(V_max + sign * _V[t]), _STATES)

    bound = V_max * sp.sqrt(d)
    mass = total(lambda j: total(lambda t: nu[t, j], _STATES) ** 2, d)
    squared = total(lambda j: total(lambda t: nu[t, j] * _V[t], _STATES) ** 2, d)
    certify(
        bound**2 - squared,
        V_max**2 * assumed(d - mass) + total(lambda j: integral(j, 1) * integral(j, -1), d),
    )
    return bound


@cache
def weight_bound(theta_limit: sp.Expr) -> sp.Expr:
    """A bound on ‖θ + u‖ when ‖θ‖ ≤ theta_limit and u = Σ_t ν(t) V(t): the triangle inequality."""
    a, b = sp.Dummy("a", positive=True), sp.Dummy("b", positive=True)
    bound = a + b
    certify(
        bound**2 - total(lambda j: (_theta[j] + _u[j]) ** 2, d),
        (1 + b / a) * assumed(a**2 - total(lambda j: _theta[j] ** 2, d))
        + (1 + a / b) * assumed(b**2 - total(lambda j: _u[j] ** 2, d))
        + total(lambda j: (b * _theta[j] - a * _u[j]) ** 2, d) / (a * b),
    )
    return bound.subs({a: theta_limit, b: integral_bound()})


def bounds_weights(relation: sp.Basic, theta_limit: sp.Expr = THETA_BOUND.rhs) -> bool:
    """Whether a bound on either norm follows. Q_h^π is the backup of V_{h+1}^π, which is at most H - h."""
    bound = weight_bound(theta_limit)
    derived = (sp.Le(w_norm, bound.subs(V_max, H)), sp.Le(w_pi_norm, bound.subs(V_max, H - h)))
    remaining = {H: h + sp.Dummy("remaining", nonnegative=True)}
    return any(follows(relation.xreplace(remaining), known.xreplace(remaining)) for known in derived)


@cache
def unit_box_norm() -> sp.Expr:
    """The largest norm of a vector with entries in [-1, 1], such as a tabular θ or P V / V_max."""
    bound = sp.sqrt(d)
    certify(
        bound**2 - total(lambda j: _u[j] ** 2, d), total(lambda j: assumed(1 - _u[j]) * assumed(1 + _u[j]), d)
    )
    return bound
