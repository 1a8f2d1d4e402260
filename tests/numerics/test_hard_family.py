import math

import numpy as np
import pytest

from numerics.algorithm import vapvi
from numerics.coverage import covariance
from numerics.errors import InputError
from numerics.finite import solve
from numerics.hard_family import HardInstance
from numerics.planning import evaluate, plan
from numerics.simulation import sample_counts


@pytest.mark.parametrize("d", [3, 4, 6])
def test_planning_without_the_list_agrees_with_planning_on_it(d):
    rng = np.random.default_rng(d)
    instance = HardInstance.random(rng, d, 3, 0.2)
    mdp, actions = instance.listed(), instance.listed_actions
    assert len({tuple(a) for a in actions}) == len(actions) == 3 ** (d - 2)
    assert (actions[plan(mdp).policy] == instance.optimal_policy).all()
    policy = rng.integers(len(actions), size=(3, 2))
    assert instance.value(actions[policy]) == pytest.approx(evaluate(mdp, policy).value)
    np.testing.assert_allclose(covariance(instance.played()), covariance(mdp), atol=1e-15)


def test_a_large_dimension_is_planned_and_sampled():
    rng = np.random.default_rng(0)
    d, H, delta, K = 200, 2, 0.04, 10**11
    instance = HardInstance.random(rng, d, H, delta)
    gap = H * (d - 2) * delta / math.sqrt(2 * d)
    assert instance.suboptimality(np.zeros((H, 2, d - 2))) == pytest.approx(gap)
    data = sample_counts(rng, instance.played(), K, 1)
    means = (data.reward_sums / data.visits)[0, :, 0, :-1]
    expected = 1 / math.sqrt(6) + delta * np.array(instance.signs) / math.sqrt(2 * d)
    assert np.abs(means - expected).max() < 6 * math.sqrt(2 * d / K)
    with pytest.raises(InputError, match="listed only"):
        instance.listed()


def test_algorithm_1_finds_actions_that_were_never_played():
    rng = np.random.default_rng(0)
    instance = HardInstance.random(rng, 5, 2, 0.2)
    mdp = instance.listed()
    fit = solve(vapvi(), mdp, *(sample_counts(rng, mdp, 10**8, 4) for _ in range(2)))
    assert (instance.listed_actions[fit.policy] == instance.optimal_policy).all()


@pytest.mark.parametrize(
    ("signs", "delta"), [(((1, 0),), 0.1), (((1,), (1, 1)), 0.1), (((1,),), 0.5), ((), 0)]
)
def test_a_bad_member_is_refused(signs, delta):
    with pytest.raises(InputError):
        HardInstance(signs, delta)
