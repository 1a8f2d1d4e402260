"""`fit`: split the episodes, choose the constants by cross-validation, and run Algorithm 1."""

from collections.abc import Callable

import numpy as np

from numerics.errors import InputError
from numerics.files.table import quote
from numerics.fitting.inputs import EpisodeSource, FeatureSource, as_log, cut, prepare
from numerics.fitting.policy import Policy
from numerics.fitting.scale import RewardScale
from numerics.fitting.settings import Setting, Variant, grid
from numerics.fitting.summary import Coverage, Summary
from numerics.fitting.tuning import FEWEST_TO_TUNE, Splitter, tune
from numerics.maximisers import Maximiser

LARGEST_CONSTANT = 1e100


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
    if as_printed and variant.weighted and len(logs) == 1 and K < 2:
        raise InputError("as printed, the episodes are halved, so there must be at least 2")

    # A handful of episodes cannot spare any, so all of them serve for the variance too.
    reused = variant.weighted and K < FEWEST_TO_TUNE and not as_printed
    data = Splitter(
        logs[0], scale.rows(logs[-1], H) if logs[1:] or reused else None, variant, as_printed, scale, H
    )
    if as_printed:
        constant = None if variant is Variant.LSVI else 1.0 if C is None else C
        settings = [Setting(variant, constant, ridge or 1.0, higher_order=True)]
    elif K < FEWEST_TO_TUNE:
        one_width = scale.spread / (variant.unit(d, H) or 1)
        settings = grid(variant, d, H, scale.spread, one_width if C is None else C, ridge or 1.0)
    else:
        settings = grid(variant, d, H, scale.spread, C, ridge)
    rng = np.random.default_rng(seed)
    rows, variance = data.split(rng.permutation(K))
    setting, estimate = tune(rng, learner, settings, data, progress) if settings[1:] else (settings[0], None)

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
        estimated_value=None if estimate is None else float(scale.restore(estimate, H)),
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


def _variant(name: str) -> Variant:
    if name not in tuple(Variant):
        raise InputError(f"the algorithm must be one of {', '.join(Variant)}, not {quote(name)}")
    return Variant(name)


def _check_constants(C: float | None, ridge: float | None) -> None:
    if C is not None and not 0 <= C <= LARGEST_CONSTANT:
        raise InputError(f"C must be from 0 to {LARGEST_CONSTANT:g}, not {C}")
    if ridge is not None and not 1 / LARGEST_CONSTANT <= ridge <= LARGEST_CONSTANT:
        raise InputError(
            f"the ridge must be from {1 / LARGEST_CONSTANT:g} to {LARGEST_CONSTANT:g}, not {ridge}"
        )
