"""Check what `fit` is given, and line up the labels of the episodes with the features."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from numerics.arithmetic import Array
from numerics.continuous import FeatureFunction
from numerics.errors import InputError
from numerics.files.arrays import feature_table, finite, read_features
from numerics.files.episodes import read_episodes
from numerics.files.mdp import check_size
from numerics.files.table import quote
from numerics.fitting.learners import FunctionLearner, Learner, TableLearner
from numerics.fitting.policy import numbered
from numerics.fitting.scale import RewardScale, WithConstant, with_constant
from numerics.log import Log
from numerics.maximisers import Box, Listed, Maximiser
from numerics.tabulation import FeatureTable

if TYPE_CHECKING:
    import pandas as pd

EpisodeSource: TypeAlias = "Log | Path | str | pd.DataFrame"
FeatureSource: TypeAlias = Array | Path | str | FeatureFunction | None

MAX_GRAM_ENTRIES = 50_000_000
"""The limit on H·d², for features that are not one-hot."""
FEW = 50
"""Up to this many distinct real numbers are taken for a list of levels, and more for a continuum."""
_SAMPLE = 8192


def as_log(source: EpisodeSource) -> Log:
    return source if isinstance(source, Log) else read_episodes(source)


def cut(log: Log, horizon: int) -> Log:
    """The first `horizon` steps. There may be fewer only if the longest episodes have really ended."""
    check_size(horizon, 1, 1)
    if horizon > log.longest and not log.terminated[log.step == log.longest - 1].all():
        raise InputError(
            f"the horizon is {horizon}, but the episodes are cut off after {log.longest} steps, "
            "so nothing is known of the later ones"
        )
    return log if horizon >= log.longest else log.select(log.step < horizon)


def prepare(
    logs: list[Log], features: FeatureSource, maximiser: Maximiser | None, horizon: int, scale: RewardScale
) -> tuple[Learner, list[Log]]:
    """The learner, and the logs with their states and actions in the form that it takes."""
    if callable(features):
        logs = [_unlabelled(log) for log in logs]
        return _function_learner(logs[0], features, maximiser, horizon, scale), logs
    if maximiser is not None:
        raise InputError("a maximiser goes with a feature function")
    labels = [_labels(log) for log in logs]
    if features is None:
        states, state_codes = _union("state", [states for _, states, _ in labels])
        actions, action_codes = _union("action", [actions for _, _, actions in labels])
        _refuse_continuum("state", states, len(logs[0].step))
        _refuse_continuum("action", actions, len(logs[0].step))
        phi = None
    else:
        phi = (
            read_features(features)
            if isinstance(features, Path | str)
            else feature_table(np.asarray(features))
        )
        _check_dimension(phi.shape[2], horizon)
        states, actions = np.arange(phi.shape[0]), np.arange(phi.shape[1])
        state_codes = [_rows_of("state", names, _used(log), len(states)) for log, names, _ in labels]
        action_codes = [_rows_of("action", names, log.action, len(actions)) for log, _, names in labels]
    check_size(horizon, len(states), len(actions))
    logs = [
        replace(log, state=s[log.state], action=a[log.action], next_state=s[log.next_state])
        for (log, _, _), s, a in zip(labels, state_codes, action_codes, strict=True)
    ]
    added = False
    if phi is not None and scale.needs_constant(phi[np.unique(logs[0].state)]):
        phi, added = with_constant(phi), True
    return TableLearner(FeatureTable(len(states), len(actions), phi), states, actions, added), logs


def _function_learner(
    log: Log, features: FeatureFunction, maximiser: Maximiser | None, horizon: int, scale: RewardScale
) -> FunctionLearner:
    sample = np.linspace(0, len(log.step) - 1, min(len(log.step), _SAMPLE), dtype=int)
    phi = np.asarray(features(log.state[sample], log.action[sample]), dtype=float)
    if phi.ndim != 2 or len(phi) != len(sample) or not phi.size:
        raise InputError(
            f"the feature function must give [n, d] for n states and actions, but gave {list(phi.shape)} "
            f"for {len(sample)}"
        )
    _check_dimension(phi.shape[1], horizon)
    added = scale.needs_constant(finite("features", phi))
    features = WithConstant(features) if added else features
    return FunctionLearner(features, maximiser or _maximiser(log.action), phi.shape[1] + added, added)


def _used(log: Log) -> Array:
    return np.concatenate([log.state, log.next_state[~log.terminated]])


def _labels(log: Log) -> tuple[Log, Array, Array]:
    """A log of indices, with the labels of its states and of its actions."""
    if log.states is not None and log.actions is not None:
        return log, log.states, log.actions
    if any(column.ndim != 1 or column.dtype.kind not in "biuU" for column in (log.state, log.action)):
        raise InputError("states and actions that are not integers or text need a feature function")
    states, (actions, action) = np.unique(_used(log)), np.unique(log.action, return_inverse=True)
    following = np.where(log.terminated, 0, np.searchsorted(states, log.next_state))
    coded = replace(log, state=np.searchsorted(states, log.state), action=action, next_state=following)
    return coded, states, actions


def _unlabelled(log: Log) -> Log:
    """A feature function sees the labels themselves, as numbers if that is what they are."""
    if log.states is None or log.actions is None:
        return log
    states, actions = _as_numbers(log.states), _as_numbers(log.actions)
    columns = states[log.state], actions[log.action], log.reward, states[log.next_state]
    return Log(log.episode, log.step, *columns, log.terminated)


def _as_numbers(labels: Array) -> Array:
    try:
        return labels.astype(float) if labels.dtype.kind == "U" else labels
    except ValueError:
        return labels


def _refuse_continuum(kind: str, labels: Array, rows: int) -> None:
    numbers = _as_numbers(labels)
    if (
        numbers.dtype.kind == "f"
        and (numbers != np.floor(numbers)).any()
        and len(labels) > max(FEW, rows / 2)
    ):
        raise InputError(
            f"{kind}s such as {quote(labels[0])} look like measurements, and hardly any occurs twice; "
            "group them into levels, or pass a feature function to numerics.fitting.fit in Python"
        )


def _union(kind: str, labels: list[Array]) -> tuple[Array, list[Array]]:
    """The labels of all the logs, and the place among them of each log's own."""
    if len({names.dtype.kind == "U" for names in labels}) > 1:
        labels = [names.astype(str) for names in labels]
    if not all(np.isin(names, labels[0]).any() for names in labels):
        raise InputError(f"the variance data has no {kind} in common with the episodes")
    index: dict[object, int] = {}
    places = [np.array([index.setdefault(name, len(index)) for name in names.tolist()]) for names in labels]
    return np.array(list(index)), places


def _rows_of(kind: str, labels: Array, used: Array, size: int) -> Array:
    numbers = numbered(labels, size)
    for code in used[numbers[used] < 0]:
        raise InputError(
            f"the features are for {kind}s numbered 0 to {size - 1}, but the episodes have the {kind} "
            f"{quote(labels[code])}"
        )
    return numbers


def _maximiser(logged: Array) -> Maximiser:
    """The logged actions, or if they look continuous the smallest box around them."""
    distinct = np.unique(logged, axis=0)
    if logged.dtype.kind != "f" or len(distinct) <= min(FEW, len(logged) / 2):
        return Listed(distinct)
    return Box(logged.min(axis=0), logged.max(axis=0))


def _check_dimension(dimension: int, horizon: int) -> None:
    if horizon * dimension**2 > MAX_GRAM_ENTRIES:
        raise InputError(
            f"{dimension:,} features at {horizon:,} steps are over the limit, H·d² ≤ {MAX_GRAM_ENTRIES:,}; "
            "one-hot features, which are the default, have no such limit"
        )
