"""Gymnasium's toy-text tasks, read from the table of outcomes that they publish."""

from difflib import get_close_matches
from typing import Any

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from numerics.errors import InputError
from numerics.files.mdp import mdp_from_arrays
from numerics.files.table import quote
from numerics.mdp import MDP


def gym_mdp(name: str, horizon: int) -> MDP:
    """The registered task of this name. The horizon takes the place of its own time limit."""
    try:
        import gymnasium
    except ImportError as error:
        raise InputError('gym: problems need the gym extra: pip install ".[gym]" in the project') from error

    tabular = [
        id
        for id, spec in gymnasium.registry.items()
        if "toy_text" in str(spec.entry_point) and "blackjack" not in str(spec.entry_point)
    ]
    if name not in tabular:
        known = name in gymnasium.registry
        cause = f"{name} has no table of transitions" if known else f"there is no task {quote(name)}"
        near = [] if known else get_close_matches(name, tabular, n=1)
        raise InputError(f"{cause}; " + (f"did you mean {near[0]}?" if near else f"use {', '.join(tabular)}"))
    return from_environment(gymnasium.make(name), horizon)


def from_environment(environment: Any, horizon: int) -> MDP:
    """The MDP of an environment with `P[s][a] = [(probability, next state, reward, terminated), ...]`.

    States keep their numbers, and those in which episodes terminate absorb and pay nothing. If a state is
    entered both with and without terminating, terminations lead to one further state instead. Outcomes that
    differ only in their reward are merged, and pay their mean.
    """
    task = environment.unwrapped
    if not (hasattr(task, "P") and hasattr(task, "initial_state_distrib")):
        raise InputError("the environment needs the tables P and initial_state_distrib")
    S, A = len(task.P), len(task.P[0])
    initial = np.asarray(task.initial_state_distrib, dtype=float)
    outcomes = [
        (s, a, *outcome) for s in range(S) for a in range(A) for outcome in task.P[s][a] if outcome[0]
    ]
    state, action, chance, following, reward, ends = map(np.array, zip(*outcomes, strict=True))
    ends = ends.astype(bool)

    moves = np.zeros((S + 1, S + 1), dtype=bool)
    moves[state[~ends], following[~ends]] = True
    moves[S, :S] = initial > 0
    live = breadth_first_order(moves, S, return_predecessors=False)
    final = np.unique(following[ends & np.isin(state, live)])
    if np.isin(final, live).any():
        following, final, initial = np.where(ends, S, following), np.array([S]), np.append(initial, 0)

    transitions = np.zeros((len(initial), A, len(initial)))
    rewards = np.zeros_like(transitions)
    np.add.at(transitions, (state, action, following), chance)
    np.add.at(rewards, (state, action, following), reward * (chance / transitions[state, action, following]))
    transitions[final], rewards[final] = 0, 0
    transitions[final, :, final] = 1
    # Averaging thirds leaves dust on a reward of −1, which would then show in every row of a file.
    arrays = {"transitions": transitions, "initial": initial, "transition_rewards": rewards.round(12)}
    return mdp_from_arrays(arrays, horizon)
