"""`fit`: split the episodes, choose the constants by cross-validation, and run Algorithm 1."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from numerics.arithmetic import Array
from numerics.data import Rows
from numerics.errors import InputError
from numerics.files.table import quote
from numerics.fitting.inputs import EpisodeSource, FeatureSource, as_log, cut, prepare
from numerics.fitting.learners import Learner
from numerics.fitting.policy import Policy
from numerics.fitting.scale import RewardScale
from numerics.fitting.settings import Setting, Variant, grid, variance_episodes
from numerics.fitting.summary import Coverage, Summary
from numerics.log import Log
from numerics.maximisers import Maximiser

FOLDS = 4
FEWEST_TO_TUNE = 12


def fit(
    episodes: EpisodeSource,
    features: FeatureSource = None,
    *,
    maximiser: Maximiser | None = None,
    variance_data: "EpisodeSource | None" = None,
    algorithm: str = "vapvi",
    as_printed: bool = False,
    C: float | None = None,
    ridge: float | None = None,
    horizon: int | None = None,
    seed: int = 0,
    progress: Callable[[], None] = lambda: None,
) -> Policy:
    """Learn a policy from a file of episodes, a data frame or a `Log`.

    `features` is None for one-hot features, an array [S,A,d] or its .npy file for states and actions that are
    numbered from 0, or a function from n states and n actions to [n,d]. With a function, `maximiser` finds
    the best action; by default it tries the logged ones or, if they are continuous, searches the box around
    them. `algorithm` is vapvi, vapvi-i, pevi or lsvi, and `horizon` is by default the longest episode.

    By default a fifth of the episodes estimate the variance, unless `variance_data` does; the higher-order
    term of the bonus is dropped; and whichever of `C` and `ridge` is not given is chosen by cross-validation.
    `as_printed` halves the episodes, keeps that term, and takes 1 for a constant that is not given.
    `progress` is called after each fold of the cross-validation.
    """
    variant = _variant(algorithm)
    _check_constants(C, ridge)
    variance_data = variance_data if variant.weighted else None
    logs = [as_log(source) for source in (episodes, variance_data) if source is not None]
    H = logs[0].longest if horizon is None else horizon
    logs = [cut(log, H) for log in logs]
    scale = RewardScale.covering(
        min(log.reward.min() for log in logs),
        max(log.reward.max() for log in logs),
        early_ends=any(log.terminated[log.step < H - 1].any() for log in logs),
    )
    learner, logs = prepare(logs, features, maximiser, H, scale)
    K, d = logs[0].episodes, learner.dimension
    if variant.weighted and len(logs) == 1 and K < 2:
        raise InputError(
            f"{variant} needs at least 2 episodes, since it estimates the variance on some of them"
        )

    data = _Data(logs[0], scale.rows(logs[1], H) if logs[1:] else None, variant, as_printed, scale, H)
    shuffled = np.random.default_rng(seed).permutation(K)
    if as_printed:
        constant = None if variant is Variant.LSVI else 1.0 if C is None else C
        settings = [Setting(variant, constant, ridge or 1.0, higher_order=True)]
    elif K < FEWEST_TO_TUNE:
        one_width = scale.spread / (variant.unit(d, H) or 1)
        settings = grid(variant, d, H, scale.spread, one_width if C is None else C, ridge or 1.0)
    else:
        settings = grid(variant, d, H, scale.spread, C, ridge)
    estimates = _cross_validate(learner, settings, data, shuffled, progress) if settings[1:] else None
    setting = settings[0 if estimates is None else first_best(estimates)]

    rows, variance = data.split(shuffled)
    spectra = np.array([learner.spectrum(step) for step in rows.steps]) / rows.episodes
    spanned = spectra > 1e-12 * spectra.max(axis=1, keepdims=True)
    # Where coverage fails, Section 2.2 restricts κ to the directions that are covered.
    learnt = learner.learn(setting.algorithm(spectra[spanned].min(initial=1.0)), rows, variance)
    summary = Summary(
        setting=setting,
        tuned=tuple(name for name in ("C", "ridge") if len({getattr(s, name) for s in settings}) > 1),
        reward_scale=scale,
        horizon=H,
        dimension=d,
        added_constant=learner.added_constant,
        episodes=rows.episodes,
        variance_episodes=0 if variance is None else variance.episodes,
        pessimistic_value=float(scale.restore(learnt.v_hat[: rows.episodes].mean(), H)),
        estimated_value=None if estimates is None else float(scale.restore(estimates.max(), H)),
        logged_return=float(logs[0].reward.sum() / K),
        coverage=Coverage(
            kappa=float(spectra.min()) if spanned.all() else 0.0,
            ranks=tuple(spanned.sum(axis=1).tolist()),
            support=float(np.median(np.maximum(learnt.width, 1e-9) ** -2)),
            weighted_share=float(np.mean(learnt.sigma2 != 1)),
            clipped_share=float(np.mean(learnt.v_hat == 0)),
        ),
    )
    return learnt.policy(summary)


def first_best(values: Array) -> int:
    """The first of the greatest values, so that rounding does not decide a tie."""
    return int(np.argmax(values >= values.max() - 1e-12 * abs(values).max()))


@dataclass(frozen=True, eq=False)
class _Data:
    log: Log
    variance: Rows | None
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


def _cross_validate(
    learner: Learner, settings: Sequence[Setting], data: _Data, shuffled: Array, progress: Callable[[], None]
) -> Array:
    """The value of each setting: its policy is learnt without a fold and evaluated on that fold."""
    folds = np.arange(len(shuffled)) % FOLDS
    algorithms = [setting.algorithm() for setting in settings]
    estimates = []
    for fold in range(FOLDS):
        held = data.rows(shuffled[folds == fold])
        estimates.append(learner.estimate(algorithms, *data.split(shuffled[folds != fold]), held))
        progress()
    return np.asarray(np.mean(estimates, axis=0))


def _variant(name: str) -> Variant:
    if name not in tuple(Variant):
        raise InputError(f"the algorithm must be one of {', '.join(Variant)}, not {quote(name)}")
    return Variant(name)


def _check_constants(C: float | None, ridge: float | None) -> None:
    if C is not None and not 0 <= C < math.inf:
        raise InputError(f"C must be finite and at least 0, not {C}")
    if ridge is not None and not 0 < ridge < math.inf:
        raise InputError(f"the ridge must be finite and above 0, not {ridge}")
