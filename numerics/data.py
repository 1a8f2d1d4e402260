"""Offline data in its three forms: whole episodes, rows by step, and counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.arithmetic import Array, fractions
from numerics.errors import InputError


@dataclass(frozen=True, eq=False)
class Transitions:
    """The rows (s, a, r, s') of one step. States and actions are indices, or any arrays with a row each."""

    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    ended: Array | None = None
    """True where the episode ends with this row. Its next state is then never read."""
    end_value: float = 0.0
    """What stands for V̂_{h+1}(s') in such a row. It is 0 unless the rewards have been shifted."""

    def __post_init__(self) -> None:
        columns = [self.states, self.actions, self.next_states, self.rewards]
        if len({len(column) for column in columns + ([] if self.ended is None else [self.ended])}) != 1:
            raise InputError("the states, actions, rewards and next states of a step differ in number")
        if self.rewards.ndim != 1 or (self.rewards.dtype != object and not np.isfinite(self.rewards).all()):
            raise InputError("each row needs one finite reward")
        if self.ended is not None and self.ended.dtype != bool:
            raise InputError("`ended` must be an array of bool")

    def __len__(self) -> int:
        return len(self.rewards)

    def __getitem__(self, rows: slice | Array) -> "Transitions":
        ended = None if self.ended is None else self.ended[rows]
        columns = self.states[rows], self.actions[rows], self.rewards[rows], self.next_states[rows]
        return Transitions(*columns, ended, self.end_value)


@dataclass(frozen=True, eq=False)
class Rows:
    """A data set of K episodes. Steps may have different numbers of rows, or none."""

    episodes: int
    steps: tuple[Transitions, ...]

    @property
    def horizon(self) -> int:
        return len(self.steps)


@dataclass(frozen=True, eq=False)
class Counts:
    """All that Algorithm 1 needs of K episodes on a finite MDP. Any leading axes are independent runs."""

    episodes: int
    transitions: Array
    """n_h(s, a, s'), [...,H,S,A,S]."""
    scaled_rewards: Array
    """`reward_scale` times the sum of the rewards at (h, s, a), [...,H,S,A]: integers outrun Fractions."""
    reward_scale: int = 1
    terminal: Array | None = None
    """The next states, [S] of bool, that end an episode and so have value 0."""

    @property
    def horizon(self) -> int:
        return int(self.transitions.shape[-4])

    @cached_property
    def visits(self) -> Array:
        """n_h(s, a), [...,H,S,A]."""
        return np.asarray(self.transitions.sum(axis=-1))

    @cached_property
    def reward_sums(self) -> Array:
        """[...,H,S,A], in Fractions if the MDP was exact."""
        exact = self.scaled_rewards.dtype == object
        return np.asarray(
            (fractions(self.scaled_rewards) if exact else self.scaled_rewards) / self.reward_scale
        )


@dataclass(frozen=True, eq=False)
class Episodes:
    """K whole trajectories on a finite MDP. Past an episode's end, states and actions are −1, rewards 0."""

    states: Array
    """[K,H+1]. The last state of an episode that ended is the terminal one."""
    actions: Array
    """[K,H]."""
    rewards: Array
    """[K,H]."""
    terminal: Array
    """[S] of bool."""

    def rows(self, *, split: bool = False) -> Rows:
        """With `split`, each step keeps its own ⌊K/H⌋ episodes, so that the steps are independent."""
        K, H = self.actions.shape
        share = K // H if split else K
        steps = []
        for h in range(H):
            own = slice(h * share, (h + 1) * share) if split else slice(None)
            following = self.states[own, h + 1]
            columns = self.states[own, h], self.actions[own, h], self.rewards[own, h], following
            step = Transitions(*columns, self.terminal[following] if self.terminal.any() else None)
            steps.append(step if step.ended is None else step[step.actions >= 0])
        return Rows(share, tuple(steps))

    def counts(self, actions: int) -> Counts:
        """The same data tallied, for an MDP with this many actions."""
        K, H = self.actions.shape
        S = len(self.terminal)
        transitions, sums = np.zeros((H, S, actions, S), np.int64), np.zeros((H, S, actions))
        for h, step in enumerate(self.rows().steps):
            np.add.at(transitions[h], (step.states, step.actions, step.next_states), 1)
            np.add.at(sums[h], (step.states, step.actions), step.rewards)
        return Counts(K, transitions, sums, terminal=self.terminal)
