"""Dynamic programming on a known MDP, exact when the MDP is.

A policy is a table of actions, [H,S] of int, or of probabilities, [H,S,A]. Index 0 is step 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numerics.arithmetic import Array, Number
from numerics.errors import InputError
from numerics.mdp import MDP, close


@dataclass(frozen=True, eq=False)
class Values:
    q: Array
    """Q_h(s, a), [H,S,A]."""
    v: Array
    """V_h(s), [H+1,S], with a last row of zeros."""
    value: Number
    """E V_1 under the initial law."""

    @property
    def policy(self) -> Array:
        """The greedy actions, [H,S]; the lowest index wins a tie."""
        return np.asarray(self.q.argmax(axis=-1))


def plan(mdp: MDP) -> Values:
    """Q*, V* and v*; its `policy` is a deterministic π*."""
    return _backward(mdp, lambda _, q: q.max(axis=-1))


def evaluate(mdp: MDP, policy: Array) -> Values:
    """Q^π, V^π and v^π."""
    chances = action_probabilities(mdp, policy)
    return _backward(mdp, lambda h, q: (chances[h] * q).sum(axis=-1))


def policy_values(mdp: MDP, policies: Array) -> Array:
    """v^π for deterministic policies [...,H,S], as [...]. Each distinct policy is evaluated once."""
    distinct, which = np.unique(policies.reshape(-1, mdp.horizon, mdp.states), axis=0, return_inverse=True)
    states = np.arange(mdp.states)
    values = []
    for policy in distinct:
        _check_actions(mdp, policy)
        v = mdp.convert(np.zeros(mdp.states))
        for h in reversed(range(mdp.horizon)):
            v = mdp.rewards[h, states, policy[h]] + mdp.transitions[h, states, policy[h]] @ v
        values.append(mdp.initial @ v)
    return np.array(values)[which.ravel()].reshape(policies.shape[:-2])


def suboptimality(mdp: MDP, policies: Array) -> Array:
    """v* − v^π for deterministic policies [...,H,S], as [...]."""
    return np.asarray(plan(mdp).value - policy_values(mdp, policies))


def occupancy(mdp: MDP, policy: Array | None = None) -> Array:
    """d_h^π(s, a), [H,S,A], by default of the behaviour policy. An episode that has ended has no mass."""
    chances = mdp.behaviour if policy is None else action_probabilities(mdp, policy)
    law, steps = mdp.initial, []
    for h in range(mdp.horizon):
        steps.append((law * ~mdp.terminal)[:, None] * chances[h])
        law = steps[-1].reshape(-1) @ mdp.transitions[h].reshape(-1, mdp.states)
    return np.array(steps)


def next_value(mdp: MDP, v: Array) -> Array:
    """(P_h V_{h+1})(s, a) for values [...,H+1,S], as [...,H,S,A]."""
    steps = [v[..., h + 1, :] @ mdp.transitions[h].reshape(-1, mdp.states).T for h in range(mdp.horizon)]
    return np.stack(steps, axis=-2).reshape(*v.shape[:-2], *mdp.rewards.shape)


def variance(mdp: MDP, v: Array) -> Array:
    """Var_{P_h}(V_{h+1})(s, a) for values [...,H+1,S], as [...,H,S,A]. No floor, no reward noise."""
    mean = next_value(mdp, v)
    spread = next_value(mdp, v * v) - mean * mean
    return np.asarray(spread if spread.dtype == object else np.maximum(spread, 0))


def epsilon_greedy(mdp: MDP, epsilon: Number) -> Array:
    """At each step, uniform with probability ε and else optimal, [H,S,A]."""
    if not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must lie in [0, 1], not {epsilon}")
    chance = mdp.convert(epsilon)
    return np.asarray((1 - chance) * action_probabilities(mdp, plan(mdp).policy) + chance / mdp.actions)


def action_probabilities(mdp: MDP, policy: Array) -> Array:
    """A policy of either form as π_h(a | s), [H,S,A]."""
    table = np.asarray(policy)
    if table.shape == mdp.rewards.shape[:2]:
        _check_actions(mdp, table)
        return mdp.convert(table[..., None] == np.arange(mdp.actions))
    if table.shape != mdp.rewards.shape:
        raise InputError(f"a policy must have shape [H,S] or [H,S,A], not {list(table.shape)}")
    chances = mdp.convert(table)
    if (chances < 0).any() or not close(chances.sum(axis=-1), 1):
        raise InputError("a policy's probabilities must be non-negative and sum to 1")
    return chances


def _check_actions(mdp: MDP, policy: Array) -> None:
    if policy.dtype.kind not in "iu" or policy.min() < 0 or policy.max() >= mdp.actions:
        raise InputError(f"a policy's actions must be integers from 0 to {mdp.actions - 1}")


def _backward(mdp: MDP, state_value: Callable[[int, Array], Array]) -> Values:
    """Q_h = r_h + P_h V_{h+1} and V_h = state_value(h, Q_h)."""
    q = np.empty(mdp.rewards.shape, mdp.rewards.dtype)
    v = mdp.convert(np.zeros((mdp.horizon + 1, mdp.states)))
    for h in reversed(range(mdp.horizon)):
        q[h] = mdp.rewards[h] + mdp.transitions[h] @ v[h + 1]
        v[h] = state_value(h, q[h])
    return Values(q, v, mdp.initial @ v[0])
