import itertools
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import instances
from numerics.arithmetic import floats, stored
from numerics.errors import InputError
from numerics.mdp import finite_mdp
from numerics.planning import (
    epsilon_greedy,
    evaluate,
    occupancy,
    plan,
    policy_values,
    suboptimality,
    variance,
)
from numerics.rewards import BERNOULLI, OnTransition

seeds = st.integers(0, 10**6)


def paths(mdp, policy):
    """Every trajectory (s_1, a_1, …, s_H, a_H) with its probability."""
    pairs = list(itertools.product(range(mdp.states), range(mdp.actions)))
    for path in itertools.product(pairs, repeat=mdp.horizon):
        chance, law = 1, mdp.initial
        for h, (s, a) in enumerate(path):
            chance, law = chance * law[s] * policy[h, s, a], mdp.transitions[h, s, a]
        yield path, chance


def test_a_machine_worth_repairing():
    # Working pays 1 and breaks the machine half the time; a repair pays nothing. V* by hand, from the end:
    # (1, 0), then (3/2, 1), then (9/4, 3/2).
    transitions = [[[F(1, 2), F(1, 2)], [1, 0]], [[0, 1], [1, 0]]]
    best = plan(finite_mdp(3, transitions, [1, 0], [[1, 0], [0, 0]]))
    assert best.v.tolist() == [[F(9, 4), F(3, 2)], [F(3, 2), 1], [1, 0], [0, 0]]
    assert best.policy.tolist() == [[0, 1], [0, 1], [0, 0]]
    assert best.value == F(9, 4)


@given(seeds)
def test_evaluation_and_occupancy_are_sums_over_paths(seed):
    mdp = instances.random_tabular(seed, states=2)
    value, visits = 0, np.zeros(mdp.rewards.shape, dtype=object)
    for path, chance in paths(mdp, mdp.behaviour):
        for h, (s, a) in enumerate(path):
            value += chance * mdp.rewards[h, s, a]
            visits[h, s, a] += chance
    assert evaluate(mdp, mdp.behaviour).value == value
    assert (occupancy(mdp) == visits).all()


@given(seeds)
def test_the_plan_is_the_best_of_all_deterministic_policies(seed):
    mdp = instances.random_linear(seed, states=2, horizon=2)
    policies = np.array(list(itertools.product(range(2), repeat=4))).reshape(4, 4, 2, 2)
    values = policy_values(mdp, policies)
    assert values[2, 3] == evaluate(mdp, policies[2, 3]).value
    assert values.max() == plan(mdp).value
    assert suboptimality(mdp, plan(mdp).policy) == 0


@given(seeds)
def test_floats_follow_fractions(seed):
    exact, rounded = instances.random_linear(seed), instances.random_linear(seed, exact=False)
    for mdp in rounded, exact.to_float():
        assert not mdp.exact
        np.testing.assert_allclose(plan(mdp).q, floats(plan(exact).q), atol=1e-14)
        np.testing.assert_allclose(occupancy(mdp), floats(occupancy(exact)), atol=1e-14)


@pytest.mark.parametrize(("horizon", "good"), [(4, F(1, 2)), (4, F(3, 5)), (9, F(1, 7))])
def test_a_gamble_has_the_variance_of_a_coin(horizon, good):
    mdp = instances.gamble(horizon, good)
    spread = variance(mdp, plan(mdp).v)
    assert spread[:, 0, 1].tolist() == [good * (1 - good) * left**2 for left in reversed(range(horizon))]
    assert not spread[:, 0, 0].any()


def test_epsilon_greedy():
    assert epsilon_greedy(instances.bandit(), F(1, 5)).tolist() == [[[F(1, 10), F(9, 10)]]]


def test_an_episode_that_has_ended_has_no_occupancy():
    transitions = np.array([[[0.75, 0.25]], [[0, 1]]])
    pay = OnTransition(np.array([[[0, -8]], [[0, 0]]]))
    mdp = finite_mdp(3, transitions, [1, 0], reward_law=pay, terminal=[False, True])
    assert occupancy(mdp).sum(axis=(1, 2)).tolist() == [1, 0.75, 0.75**2]
    assert plan(mdp).value == -8 * (1 - 0.75**3)


def test_a_stationary_model_is_stored_once():
    mdp = instances.fork(horizon=200)
    for model in mdp, mdp.to_float():
        assert [len(stored(table)) for table in (model.transitions, model.rewards, model.behaviour)] == [
            1
        ] * 3


def test_a_description_is_a_key_that_survives_pickling():
    key = instances.describe(instances.fork, horizon=3, gap=F(1, 50))
    copy = pickle.loads(pickle.dumps(key))
    assert {key: 1}[copy] == 1
    assert repr(copy) == "fork(gap=1/50, horizon=3)"
    assert copy.build().rewards[0, 0].tolist() == [F(27, 100), F(1, 4)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizon": 0}, "horizon"),
        ({"transitions": [[[0.5, 0.1]], [[0, 1]]]}, "sum to 0.6"),
        ({"transitions": [[[1.5, -0.5]], [[0, 1]]]}, "negative"),
        ({"transitions": [[[np.nan, 1]], [[0, 1]]]}, "finite"),
        ({"transitions": np.full((3, 2, 1, 2), 0.5)}, "shape"),
        ({"initial": [1]}, "initial must have shape"),
        ({"rewards": [[2], [0]], "reward_law": BERNOULLI}, "two points"),
        ({"rewards": None}, "either"),
        ({"terminal": [True, False]}, "terminal state 0"),
        ({"features": np.ones((3, 1, 2))}, "features must have shape"),
    ],
)
def test_a_bad_model_is_refused(change, message):
    good = {"horizon": 2, "transitions": [[[0.5, 0.5]], [[0, 1]]], "initial": [1, 0], "rewards": [[1], [0]]}
    with pytest.raises(InputError, match=message):
        finite_mdp(**good | change)


@pytest.mark.parametrize("policy", [[[2]], [[-1]], [[0.5]], [[[0.5, 0.6]]], [0]])
def test_a_bad_policy_is_refused(policy):
    with pytest.raises(InputError, match="policy"):
        evaluate(instances.bandit(), np.array(policy))
