"""Policies as .npz files, which hold arrays and JSON and never code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from numerics.arithmetic import Array
from numerics.atomic import replacing
from numerics.continuous import FeatureFunction
from numerics.errors import InputError
from numerics.files.arrays import finite, naming, read_npz
from numerics.fitting.policy import FunctionPolicy, Policy, Score, TablePolicy
from numerics.fitting.scale import RewardScale, WithConstant
from numerics.fitting.settings import Setting, Variant
from numerics.fitting.summary import Coverage, Summary
from numerics.maximisers import Maximiser

FORMAT = 1


def save_policy(policy: Policy, path: Path | str) -> None:
    arrays: dict[str, Any] = {
        "format": FORMAT,
        "w": policy.w,
        "reward_offset": policy.summary.reward_scale.offset,
        "reward_scale": policy.summary.reward_scale.scale,
        "summary": json.dumps(asdict(policy.summary)),
    }
    if isinstance(policy, TablePolicy):
        arrays |= {"policy": policy.policy, "q": policy.q, "states": policy.states, "actions": policy.actions}
    if isinstance(policy, FunctionPolicy):
        arrays |= asdict(policy.score)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_policy(
    path: Path | str, features: FeatureFunction | None = None, maximiser: Maximiser | None = None
) -> Policy:
    """A policy that was fitted with a feature function needs that function and a maximiser again."""
    with naming(path):
        arrays = read_npz(path)
        if "format" not in arrays or arrays["format"].tolist() != FORMAT:
            raise InputError(f"it is not a policy of format {FORMAT}")
        try:
            return _policy(arrays, features, maximiser)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"the policy is damaged or incomplete: {error}") from error


def _policy(
    arrays: dict[str, Array], features: FeatureFunction | None, maximiser: Maximiser | None
) -> Policy:
    def table(name: str, *shape: int) -> Array:
        if arrays[name].shape != shape:
            raise InputError(f"{name} needs the shape {list(shape)}, not {list(arrays[name].shape)}")
        return finite(name, arrays[name])

    summary = _summary(json.loads(str(arrays["summary"])))
    H, d = summary.horizon, summary.dimension
    if "linear" in arrays:
        if features is None or maximiser is None:
            raise InputError("this policy needs its feature function and a maximiser, which no file can hold")
        score = Score(table("linear", H, d), table("spread", H, d, d), float(table("constant")))
        features = WithConstant(features) if summary.added_constant else features
        return FunctionPolicy(summary, table("w", H, d), score, features, maximiser)
    states, actions = arrays["states"].ravel(), arrays["actions"].ravel()
    choices = table("policy", H, len(states))
    if not np.isin(choices, np.arange(len(actions))).all():
        raise InputError(f"policy must hold whole numbers from 0 to {len(actions) - 1}")
    q = table("q", H, len(states), len(actions))
    return TablePolicy(summary, table("w", H, d), choices.astype(np.intp), q, states, actions)


def _summary(fields: dict[str, Any]) -> Summary:
    setting, coverage = fields["setting"], fields["coverage"]
    parts: dict[str, Any] = {
        "setting": Setting(**setting | {"variant": Variant(setting["variant"])}),
        "tuned": tuple(fields["tuned"]),
        "reward_scale": RewardScale(**fields["reward_scale"]),
        "coverage": Coverage(**coverage | {"ranks": tuple(coverage["ranks"])}),
    }
    return Summary(**fields | parts)
