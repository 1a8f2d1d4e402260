"""Pessimism about whole policies, for one step: maximise ⟨m, ŵ⟩ − radius·‖m‖_{Λ̂⁻¹} over m = E_π φ."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from numerics.algorithm import lsvi
from numerics.arithmetic import Array, floats
from numerics.data import Counts, Rows
from numerics.errors import InputError
from numerics.finite import solve
from numerics.mdp import MDP

MOST_POLICIES = 4096


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every deterministic policy, [P,1,S], with its width ‖E_π φ‖_{Λ̂⁻¹} and its score, each [...,P]."""

    policies: Array
    widths: Array
    scores: Array

    @property
    def policy(self) -> Array:
        """The one with the best score, [...,1,S]."""
        return np.asarray(self.policies[self.scores.argmax(axis=-1)])


def rank_policies(mdp: MDP, data: Rows | Counts, radius: float, ridge: float = 1) -> Ranking:
    """In floats. Of the MDP, only the features and the law of the first state are used."""
    S, A = mdp.states, mdp.actions
    if mdp.horizon != 1:
        raise InputError(f"policy-level pessimism needs a horizon of 1, not {mdp.horizon}")
    if A**S > MOST_POLICIES:
        raise InputError(f"policy-level pessimism lists at most {MOST_POLICIES} policies, not {A}^{S}")
    if not 0 <= radius < math.inf:
        raise InputError(f"the radius must be finite and at least 0, not {radius}")
    policies = np.array(list(product(range(A), repeat=S)))
    shares = (np.eye(A)[policies] * floats(mdp.initial)[:, None]).reshape(len(policies), -1)
    means = shares if mdp.features is None else shares @ floats(mdp.features).reshape(S * A, -1)
    (step,) = solve(lsvi(ridge), mdp, data).steps
    for_each_run = means.reshape(len(means), *[1] * (step.w_hat.ndim - 1), -1)
    widths = np.moveaxis(np.sqrt((for_each_run * step.Lambda_hat.solve(for_each_run)).sum(axis=-1)), 0, -1)
    return Ranking(policies[:, None], widths, step.w_hat @ means.T - radius * widths)
