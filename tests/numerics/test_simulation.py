import itertools
import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from numerics import instances
from numerics.arithmetic import floats
from numerics.errors import InputError
from numerics.mdp import finite_mdp
from numerics.planning import occupancy
from numerics.rewards import BERNOULLI, Gaussian, OnTransition
from numerics.simulation import sample_counts, sample_episodes

MOVES = [[[F(2, 3), F(1, 3)], [0, 1]], [[F(1, 2), F(1, 2)], [1, 0]]]
SMALL = finite_mdp(
    2,
    MOVES,
    [F(3, 5), F(2, 5)],
    [[F(1, 2), 0], [1, 0]],
    behaviour=[[F(1, 2), F(1, 2)], [1, 0]],
    reward_law=BERNOULLI,
)


def law_of_counts(mdp, K):
    """The law of (counts, reward sums) of K episodes with Bernoulli rewards, by listing the trajectories."""
    single = {}
    outcomes = list(itertools.product(range(mdp.actions), range(mdp.states), range(2)))
    for s, *steps in itertools.product(range(mdp.states), *[outcomes] * mdp.horizon):
        chance, moves, sums = (
            mdp.initial[s],
            np.zeros(mdp.transitions.shape, int),
            np.zeros(mdp.rewards.shape, int),
        )
        for h, (a, following, r) in enumerate(steps):
            mean = mdp.rewards[h, s, a]
            chance *= mdp.behaviour[h, s, a] * mdp.transitions[h, s, a, following] * (mean if r else 1 - mean)
            moves[h, s, a, following], sums[h, s, a], s = 1, r, following
        if chance:
            single[(*moves.flat, *sums.flat)] = chance
    law = Counter()
    for episodes in itertools.product(single, repeat=K):
        law[tuple(np.sum(episodes, axis=0))] += math.prod(single[e] for e in episodes)
    return law


def assert_follows(draws, law):
    seen = Counter(map(tuple, draws.tolist()))
    assert set(seen) <= set(law)
    assert (
        stats.chisquare([seen[k] for k in law], [float(p) * len(draws) for p in law.values()]).pvalue > 1e-6
    )


@pytest.mark.parametrize("mdp", [SMALL, SMALL.to_float()], ids=["exact", "floats"])
def test_counts_have_the_joint_law_of_whole_trajectories(mdp):
    runs = 40_000
    data = sample_counts(np.random.default_rng(0), mdp, 2, runs)
    sums = floats(data.scaled_rewards) / data.reward_scale
    draws = np.hstack([data.transitions.reshape(runs, -1), sums.reshape(runs, -1)]).astype(int)
    assert_follows(draws, law_of_counts(SMALL, 2))


def test_episodes_have_the_law_of_a_trajectory():
    K = 20_000
    data = sample_episodes(np.random.default_rng(0), SMALL, K)
    moves, sums = np.zeros((K, 2, 2, 2, 2), int), np.zeros((K, 2, 2, 2), int)
    where = np.arange(K)[:, None], np.arange(2), data.states[:, :-1], data.actions
    moves[(*where, data.states[:, 1:])], sums[where] = 1, data.rewards
    assert_follows(np.hstack([moves.reshape(K, -1), sums.reshape(K, -1)]), law_of_counts(SMALL, 1))


@given(st.integers(0, 10**6), st.integers(0, 60), st.booleans())
def test_every_episode_is_accounted_for_at_any_size(seed, digits, exact):
    mdp, K = instances.random_tabular(seed, exact=exact), 10**digits + 1
    data = sample_counts(np.random.default_rng(seed), mdp, K, 2)
    assert (data.transitions >= 0).all()
    assert (data.visits.sum(axis=(2, 3)) == K).all()
    assert (data.transitions[:, :-1].sum(axis=(2, 3)) == data.visits[:, 1:].sum(axis=3)).all()


@pytest.mark.parametrize("split", [False, True])
def test_steps_covary_as_in_a_chain_unless_each_has_its_own_episodes(split):
    # The chooser of `fork` is occupied with probability 1/2 at step 1, and of those half remain at step 2.
    K, runs = 10**50, 2000
    data = sample_counts(np.random.default_rng(1), instances.fork(horizon=2), K, runs, split=split)
    z = floats((data.visits[:, :, 0].sum(axis=-1) - [K // 2, K // 4]) / 10**25)
    between = 0 if split else 1 / 8
    expected = [[1 / 4, between], [between, 3 / 16]]
    np.testing.assert_allclose(z.T @ z / runs, expected, atol=5 / 4 * math.sqrt(2 / runs))


@pytest.mark.parametrize(
    ("mdp", "K", "deviation"),
    [
        (instances.fork(horizon=1), 10**50, 1 / 4),
        (instances.bandit(), 10**50, math.sqrt(6) / 5),
        (replace(instances.bandit(), reward_law=Gaussian(2)), 10**50, 2),
        (replace(instances.bandit(), reward_law=Gaussian(2)).to_float(), 10**6, 2),
        (instances.bandit().to_float(), 10**15, math.sqrt(6) / 5),
    ],
)
def test_reward_sums_keep_their_noise(mdp, K, deviation):
    data = sample_counts(np.random.default_rng(2), mdp, K, 1000)
    n, sums = data.visits[:, 0, 0, 0], data.reward_sums[:, 0, 0, 0]
    z = floats(sums - n * mdp.rewards[0, 0, 0]) / np.sqrt(floats(n)) / deviation
    assert stats.kstest(z, "norm").pvalue > 1e-6


def test_gaussian_rows():
    mdp = replace(instances.bandit(), reward_law=Gaussian(2))
    data = sample_episodes(np.random.default_rng(3), mdp, 5000)
    assert stats.kstest((data.rewards - 0.6 - 0.2 * data.actions).ravel() / 2, "norm").pvalue > 1e-6


def test_episodes_end_at_a_terminal_state_and_are_paid_on_the_way_in():
    pay = OnTransition(np.array([[[0, F(-7, 3)]], [[0, 0]]]))
    mdp = finite_mdp(4, [[[F(1, 2), F(1, 2)]], [[0, 1]]], [1, 0], reward_law=pay, terminal=[False, True])
    rng, K = np.random.default_rng(4), 10_000
    expected = K * floats(occupancy(mdp))
    episodes = sample_episodes(rng, mdp, K)
    for data in episodes.counts(1), sample_counts(rng, mdp, K, 3), sample_counts(rng, mdp, K, 3, split=True):
        assert (np.abs(data.visits - expected) <= 5 * np.sqrt(expected)).all()
        np.testing.assert_allclose(floats(data.reward_sums), -7 / 3 * floats(data.transitions[..., 1]))
    for step, following in itertools.pairwise(episodes.rows().steps):
        assert len(following) == (~step.ended).sum()


def test_split_rows_share_no_episode():
    episodes = sample_episodes(np.random.default_rng(5), instances.tilt(3), 10)
    rows = replace(episodes, rewards=np.tile(np.arange(10.0)[:, None], 3)).rows(split=True)
    assert rows.episodes == 3
    assert [step.rewards.tolist() for step in rows.steps] == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


@pytest.mark.parametrize("K", [0, 1e5, 10**12])
def test_a_bad_number_of_episodes_is_refused(K):
    with pytest.raises(InputError, match="episodes"):
        sample_episodes(np.random.default_rng(0), SMALL, K)
