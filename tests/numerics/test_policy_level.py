from fractions import Fraction as F

import numpy as np
import pytest

from numerics.data import Counts
from numerics.errors import InputError
from numerics.instances import bandit, random_linear, random_tabular, tilt
from numerics.policy_level import rank_policies
from numerics.simulation import sample_counts, sample_episodes


@pytest.mark.parametrize(("radius", "arm"), [(0, 1), (1, 0)])
def test_two_arms_by_hand(radius, arm):
    data = Counts(102, np.array([[[[99], [3]]]]), np.array([[[50.0, 3.0]]]))
    ranking = rank_policies(bandit(), data, radius, ridge=1)
    assert ranking.widths == pytest.approx([1 / 10, 1 / 2])
    assert ranking.scores == pytest.approx([1 / 2 - radius / 10, 3 / 4 - radius / 2])
    assert ranking.policy.tolist() == [[arm]]


@pytest.mark.parametrize("mdp", [random_linear(1, horizon=1), random_tabular(1, horizon=1)])
def test_scores_against_plain_linear_algebra(mdp):
    episodes = sample_episodes(np.random.default_rng(0), mdp, 200)
    table = np.eye(6).reshape(3, 2, 6) if mdp.features is None else mdp.features.astype(float)
    X = table[episodes.states[:, 0], episodes.actions[:, 0]]
    inverse = np.linalg.inv(X.T @ X + np.eye(mdp.dimension) / 2)
    ranking = rank_policies(mdp, episodes.rows(), 2, 0.5)
    assert len(ranking.policies) == 8
    for (policy,), score in zip(ranking.policies, ranking.scores, strict=True):
        mean = mdp.initial.astype(float) @ table[range(3), policy]
        expected = mean @ inverse @ X.T @ episodes.rewards[:, 0] - 2 * np.sqrt(mean @ inverse @ mean)
        assert score == pytest.approx(expected)


@pytest.mark.parametrize(
    ("mdp", "radius", "message"),
    [
        (tilt(), 1, "horizon of 1"),
        (random_tabular(0, 13, 2, 1), 1, "at most 4096"),
        (bandit(), F(-1), "radius"),
    ],
)
def test_refusals(mdp, radius, message):
    with pytest.raises(InputError, match=message):
        rank_policies(mdp, sample_counts(np.random.default_rng(0), mdp, 10, 1), radius)
