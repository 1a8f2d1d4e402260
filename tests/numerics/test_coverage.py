import itertools
import math
from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import instances
from numerics.arithmetic import floats, fractions
from numerics.coverage import (
    covariance,
    kappa,
    kappa_enclosure,
    smallest_eigenvalue,
    weighted_covariance,
    xi,
    xi_enclosure,
)
from numerics.definition import check_definition, linear_parameters
from numerics.mdp import finite_mdp, linear_mdp
from numerics.planning import plan
from numerics.rewards import Gaussian, OnTransition, plus_or_minus

seeds = st.integers(0, 10**6)


def failures(mdp):
    return {name for name, condition in vars(check_definition(mdp)).items() if not condition.holds}


@pytest.mark.parametrize(
    ("mdp", "expected"),
    [
        (instances.bandit(), F(1, 2)),
        (instances.skewed_bandit(F(1, 10), F(1, 10**40)), F(1, 10**40)),
        (instances.gamble(), F(1, 12)),
        (instances.fork(), F(1, 2**5 * 256)),
    ],
)
def test_a_rational_kappa_is_found_exactly(mdp, expected):
    assert kappa_enclosure(mdp) == (expected, expected)
    assert kappa(mdp) == pytest.approx(expected, rel=1e-12, abs=0)


def test_an_irrational_eigenvalue_is_enclosed():
    low, high = smallest_eigenvalue(np.array([[2, 1], [1, 1]]))  # (3 − √5)/2
    assert (3 - 2 * high) ** 2 < 5 < (3 - 2 * low) ** 2
    assert high - low < 1e-12


def test_the_weighted_covariance_of_the_gamble():
    # At step 1, 7/12 stay, 1/12 are stuck, and 1/3 gamble with E φφᵀ = (11ᵀ ⊕ I)/4 and variance 9/4.
    gambles = fractions([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]) / 12
    rest = np.diag([F(7, 12), F(1, 12), 0, 0])
    mdp = instances.gamble()
    assert (covariance(mdp)[0] == rest + gambles).all()
    assert (weighted_covariance(mdp, plan(mdp).v)[0] == rest + gambles / F(9, 4)).all()


@given(seeds, st.integers(1, 6))
def test_xi_is_the_supremum_over_a_grid_of_value_functions(seed, horizon):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 9, 3)
    p, pay = fractions(weights) / int(weights.sum()), rng.integers(0, 5, 3) / 4
    law = OnTransition(np.tile(pay, (3, 1, 1)))
    mdp = finite_mdp(horizon, np.tile(p, (3, 1, 1)), p, reward_law=law)
    p = floats(p)
    v = np.array(list(itertools.product(np.linspace(0, horizon, 17), repeat=3)))
    line = np.linspace(0, horizon, 2001)[:, None, None]
    v = np.concatenate([v, (line * np.eye(3)).reshape(-1, 3), (line * (1 - np.eye(3))).reshape(-1, 3)])
    sigma = np.sqrt(np.maximum(v * v @ p - (v @ p) ** 2, 1))
    found = (np.abs(v + pay - ((v + pay) @ p)[:, None]) / sigma[:, None]).max()
    assert xi(mdp) - 0.01 < found < xi(mdp) + 1e-12
    assert float(xi_enclosure(mdp)) == pytest.approx(xi(mdp))


def test_xi_counts_only_the_noise_that_can_happen():
    assert xi(instances.bandit()) == 0.8
    assert xi(instances.bandit(), reward_noise=False) == 0
    assert xi(instances.bandit((F(0), F(1)))) == 0
    assert xi(replace(instances.bandit(), reward_law=Gaussian())) == math.inf


@pytest.mark.parametrize("name", instances.NAMED)
def test_the_named_instances_meet_the_definition(name):
    mdp = instances.NAMED[name]()
    assert failures(mdp) == failures(mdp.to_float()) == ({"nu_integral"} if name == "fork" else set())


@given(seeds, st.booleans(), st.sampled_from([instances.random_linear, instances.random_tabular]))
def test_random_instances_meet_the_definition_and_are_covered(seed, exact, builder):
    mdp = builder(seed, exact=exact)
    assert check_definition(mdp).holds
    assert 0 < kappa(mdp) <= 1 / mdp.dimension + 1e-12
    if exact:
        assert floats(kappa_enclosure(mdp)) == pytest.approx([kappa(mdp)] * 2)


def test_each_condition_can_fail_alone():
    tiny = F(1, 10**30)

    def one_state(phi=((1, 0), (0, 1)), nu=(1, 1), theta=(0, 0), **options):
        return linear_mdp(1, fractions([phi]), [nu], theta, [1], **options)

    assert failures(one_state()) == set()
    assert failures(one_state(theta=(F(3, 5), F(4, 5) + tiny))) == {"theta_norm"}
    assert failures(one_state(phi=[(1, tiny)], nu=(1, 0))) == {"feature_norm"}
    assert failures(one_state(phi=[(1, 0)], nu=(1, -tiny))) == {"nu_nonnegative"}
    assert failures(one_state(phi=[(1, 0)], nu=(1, 1 + tiny))) == {"nu_norm", "nu_integral"}
    assert failures(one_state(theta=(-tiny, 0))) == {"mean_rewards", "realised_rewards"}
    assert failures(one_state(reward_law=plus_or_minus(fractions(0), tiny))) == {"realised_rewards"}
    identity, same = fractions(np.eye(2)[:, None]), [[[1]], [[1]]]
    assert failures(finite_mdp(1, identity, [1, 0], [[0], [0]])) == {"nu_integral"}
    assert failures(finite_mdp(1, identity, [1, 0], [[0], [0]], features=same)) == {"linear_transitions"}
    even = fractions(np.full((2, 1, 2), 0.5))
    assert failures(finite_mdp(1, even, [1, 0], [[0], [tiny]], features=same)) == {"linear_rewards"}


@given(seeds)
def test_the_parameters_are_recovered_from_the_tables(seed):
    mdp = instances.random_linear(seed)
    nu, theta = linear_parameters(replace(mdp, nu=None, theta=None))
    assert (nu == mdp.nu).all()
    assert (theta == mdp.theta).all()
