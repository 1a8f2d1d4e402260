"""Choose C and the ridge by cross-validated off-policy evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from numerics.arithmetic import Array
from numerics.data import Rows
from numerics.fitting.learners import Learner
from numerics.fitting.scale import RewardScale
from numerics.fitting.settings import Setting, Variant, variance_episodes
from numerics.log import Log

FOLDS = 4
REPEATS = 2
FEWEST_TO_TUNE = 12
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Splitter:
    """The data sets of Algorithm 1, from any of the episodes of a log."""

    log: Log
    variance: Rows | None
    """D', if the user gave it."""
    variant: Variant
    halved: bool
    scale: RewardScale
    horizon: int

    def rows(self, episodes: Array) -> Rows:
        return self.scale.rows(self.log.select(np.isin(self.log.episode, episodes)), self.horizon)

    def split(self, episodes: Array) -> tuple[Rows, Rows | None]:
        """D and D' from these episodes, which are in random order."""
        if self.variance is not None or not self.variant.weighted:
            return self.rows(episodes), self.variance
        kept = len(episodes) // 2 if self.halved else variance_episodes(len(episodes))
        return self.rows(episodes[kept:]), self.rows(episodes[:kept])


def tune(
    rng: np.random.Generator,
    learner: Learner,
    settings: Sequence[Setting],
    data: Splitter,
    progress: Callable[[], None],
) -> tuple[Setting, float]:
    """The chosen setting of a `grid` and its estimated value, for rescaled rewards.

    Each policy is learnt without one fold of the episodes and evaluated on that fold.
    """
    algorithms = [setting.algorithm() for setting in settings]
    folds = np.arange(data.log.episodes) % FOLDS
    estimates = []
    for _ in range(REPEATS):
        shuffled = rng.permutation(data.log.episodes)
        for fold in range(FOLDS):
            held = data.rows(shuffled[folds == fold])
            estimates.append(learner.estimate(algorithms, *data.split(shuffled[folds != fold]), held))
            progress()
    ridges = len({setting.ridge for setting in settings})
    table = np.reshape(estimates, (len(estimates), -1, ridges))
    constant, ridge = choose(table)
    return settings[constant * ridges + ridge], float(table[:, constant, ridge].mean())


def choose(estimates: Array) -> tuple[int, int]:
    """The places of C and the ridge, from estimates [folds, rising values of C, ridges].

    The estimates are noisy, so each is averaged with its neighbours in C, and the largest C within one
    standard error of the best is taken. If smaller positive ones lead to the very same estimates, the
    smallest stands in for it, since it clips fewer values.
    """
    padded = np.pad(estimates, ((0, 0), (1, 1), (0, 0)), mode="edge")
    smooth = (padded[:, :-2] + 2 * estimates + padded[:, 2:]) / 4
    best, ridge = divmod(first_best(smooth.mean(axis=0).ravel()), estimates.shape[2])
    shortfalls = smooth[:, [best], ridge] - smooth[..., ridge]
    # Repeats reuse the episodes, so they do not shrink the standard error.
    errors = shortfalls.std(axis=0, ddof=1) / np.sqrt(FOLDS)
    constant = int(np.flatnonzero(shortfalls.mean(axis=0) <= errors + _ROUNDING)[-1])
    while (
        constant > 1 and np.ptp(estimates[:, constant - 1 : constant + 1, ridge], axis=1).max() <= _ROUNDING
    ):
        constant -= 1
    return constant, ridge


def first_best(values: Array) -> int:
    """The first of the greatest values, so that rounding does not decide a tie."""
    return int(np.argmax(values >= values.max() - _ROUNDING * abs(values).max()))
