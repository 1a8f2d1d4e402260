import math
import pickle
from dataclasses import replace
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from numerics import continuous, instances
from numerics.algorithm import coordinatewise, lsvi, pevi, vapvi, vapvi_improved
from numerics.arithmetic import Arithmetic, at_least, at_most, balls, floats, fractions, root
from numerics.broken import BROKEN
from numerics.data import Counts, Rows, Transitions
from numerics.errors import InputError
from numerics.features import Dense
from numerics.finite import solve
from numerics.maximisers import Box, Listed
from numerics.planning import plan
from numerics.simulation import sample_counts, sample_episodes
from numerics.tabulation import FeatureTable

C, RIDGE, KAPPA, FACTOR = 0.2, 0.5, 0.25, 0.01
ALGORITHMS = {
    "vapvi": vapvi(C, RIDGE),
    "first-order": vapvi(C, RIDGE, higher_order=False),
    "improved": vapvi_improved(KAPPA, FACTOR, RIDGE),
    "coordinatewise": coordinatewise(C, RIDGE),
    "pevi": pevi(C / 10, RIDGE),
    "lsvi": lsvi(RIDGE),
} | {name: fault(vapvi(C, RIDGE)) for name, fault in BROKEN.items()}
PARTS = "Sigma_bar beta_bar theta_bar variance sigma2 Lambda_hat w_hat bonus q_bar q_hat".split()  # noqa: SIM905
MDP = instances.gamble(6, F(3, 5)).to_float()


def two_sets(mdp, K, seed=0):
    rng = np.random.default_rng(seed)
    return [sample_episodes(rng, mdp, K) for _ in range(2)]


def naive(name, phi, data, other):
    """Algorithm 1, one sample at a time, written from the paper."""
    (K, H), (S, A, d) = data.actions.shape, phi.shape
    V, steps = {H + 1: np.zeros(S), H + 2: np.zeros(S)}, []
    for h in range(H, 0, -1):
        later = V[h + 2] if name == "wrong-step" else V[h + 1]
        D, D_bar = (
            [(x.states[k, h - 1], x.actions[k, h - 1], x.rewards[k, h - 1], x.states[k, h]) for k in range(K)]
            for x in (data, other)
        )
        Sigma = sum(np.outer(phi[s, a], phi[s, a]) for s, a, _, _ in D_bar) + RIDGE * np.eye(d)
        beta = np.linalg.solve(Sigma, sum(phi[s, a] * later[t] ** 2 for s, a, _, t in D_bar))
        theta = np.linalg.solve(Sigma, sum(phi[s, a] * later[t] for s, a, _, t in D_bar))
        var = np.clip(phi @ beta, 0, (H - h + 1) ** 2) - np.clip(phi @ theta, 0, H - h + 1) ** 2
        sigma2 = np.maximum(var, 2.0**-20 if name == "no-floor" else 1)
        sigma2 **= {"no-weights": 0, "pevi": 0, "lsvi": 0, "sigma-for-variance": 0.5}.get(name, 1)
        Lambda = sum(np.outer(phi[s, a], phi[s, a]) / sigma2[s, a] for s, a, _, _ in D) + RIDGE * np.eye(d)
        inverse = np.linalg.inv(Lambda)
        w = inverse @ sum(phi[s, a] * (r + later[t]) / sigma2[s, a] for s, a, r, t in D)
        width, higher = np.sqrt(((phi @ inverse) * phi).sum(axis=-1)), 2 * H**3 * math.sqrt(d) / K
        residual = sum(phi[s, a] * (r + later[t] - phi[s, a] @ w) / sigma2[s, a] for s, a, r, t in D)
        printed = C * math.sqrt(d) * width + higher
        Gamma = {
            "first-order": printed - higher,
            "improved": phi @ np.abs(inverse @ residual) + FACTOR * H**3 * d / KAPPA / K,
            "coordinatewise": C * np.abs(phi) @ np.sqrt(np.diag(inverse)) + higher,
            "pevi": C / 10 * d * H * width,
            "lsvi": np.zeros((S, A)),
            "no-bonus": np.zeros((S, A)),
            "optimistic": -printed,
        }.get(name, printed)
        Q = np.maximum(np.minimum(phi @ w - Gamma, H - h + 1), 0)
        V[h] = Q.max(axis=1)
        steps.insert(0, (Sigma, beta, theta, var, sigma2, Lambda, w, Gamma, phi @ w - Gamma, Q))
    return dict(zip(PARTS, map(np.array, zip(*steps, strict=True)), strict=True))


def assert_close(found, expected):
    np.testing.assert_allclose(floats(found), floats(expected), rtol=1e-9, atol=1e-9)


def test_the_shared_data_has_weights_that_vary_and_values_off_the_clips():
    fit = solve(ALGORITHMS["vapvi"], MDP, *(x.rows() for x in two_sets(MDP, 3000)))
    assert len(np.unique(fit.sigma2[fit.sigma2 > 1.2])) > 4
    assert (fit.q_hat == fit.q_bar)[:4, [0, 2]].all()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_form_agrees_with_a_loop_over_samples(name):
    algorithm, sets = ALGORITHMS[name], two_sets(MDP, 3000)
    expected = naive(name, MDP.features, *sets)
    rows, counts = [x.rows() for x in sets], [x.counts(MDP.actions) for x in sets]
    for data, arithmetic in (
        (rows, Arithmetic.FLOATS),
        (counts, Arithmetic.FLOATS),
        (counts, Arithmetic.BALLS),
    ):
        fit = solve(algorithm, MDP, *data, arithmetic)
        for part in PARTS if algorithm.weighting else PARTS[4:]:
            assert_close(getattr(fit, part), expected[part])
        assert_close(fit.v_hat[:-1], expected["q_hat"].max(axis=-1))
        assert_close(
            np.take_along_axis(fit.q_bar, fit.policy[..., None], -1)[..., 0], expected["q_bar"].max(-1)
        )
    steps = continuous.solve(algorithm, lambda s, a: MDP.features[s, a], Listed(range(5)), *rows)
    assert_close([step.q_hat(Dense(MDP.features[0])) for step in steps], expected["q_hat"][:, 0])
    assert_close([step.v_hat(np.arange(3)) for step in steps], expected["q_hat"].max(axis=-1))
    assert pickle.loads(pickle.dumps(algorithm)) in {algorithm}


@given(st.integers(0, 10**6), st.sampled_from(list(ALGORITHMS.values())), st.integers(1, 60))
def test_one_hot_features_give_what_the_identity_matrix_does(seed, algorithm, K):
    mdp = instances.random_tabular(seed, horizon=4, normalised=False, exact=False)
    rows = [x.rows() for x in two_sets(mdp, K, seed)]
    dense = solve(algorithm, FeatureTable(3, 2, np.eye(6).reshape(3, 2, 6)), *rows)
    for arithmetic in Arithmetic:
        diagonal = solve(algorithm, mdp, *rows, arithmetic)
        assert_close(diagonal.Lambda_hat, np.diagonal(dense.Lambda_hat, axis1=1, axis2=2))
        np.testing.assert_allclose(floats(diagonal.q_bar), dense.q_bar, rtol=1e-7, atol=1e-7)


@given(st.integers(0, 10**6), st.sampled_from([5, 10**4, 10**9]))
def test_a_batch_gives_what_its_runs_do_alone(seed, K):
    rng = np.random.default_rng(seed)
    data = [sample_counts(rng, MDP, K, 8) for _ in range(2)]
    batch = solve(vapvi(C), MDP, *data)
    alone = solve(vapvi(C), MDP, *(Counts(K, x.transitions[5], x.scaled_rewards[5]) for x in data))
    assert_close(batch.q_bar[5], alone.q_bar)
    assert_close(batch.Lambda_hat[5], alone.Lambda_hat)


def test_balls_enclose_the_closed_form_at_a_size_that_floats_cannot_resolve():
    K, mdp = 10**50, instances.skewed_bandit(F(1, 10**25), F(1, 4))
    data = sample_counts(np.random.default_rng(0), mdp, K, 1)
    fit = solve(vapvi(F(3, 2), F(1, 8)), mdp, data, data, Arithmetic.BALLS)
    with mpmath.workdps(150), ctx.workprec(500):
        for n, total, q in zip(data.visits.flat, data.reward_sums.flat, fit.q_bar.flat, strict=True):
            size = n + mpmath.mpf(1) / 8
            expected = int(total) / size - 1.5 * mpmath.sqrt(2 / size) - 2 * mpmath.sqrt(2) / K
            assert q.contains(arb(str(expected)))
            assert q.rad() < 1e-69
    assert fit.policy_certain.all()


def test_the_error_is_of_order_one_over_root_K_far_past_floats():
    K, mdp, rng = 10**60, instances.gamble35(), np.random.default_rng(0)
    fit = solve(vapvi(10), mdp, *(sample_counts(rng, mdp, K, 4) for _ in range(2)), Arithmetic.BALLS)
    with ctx.workprec(fit.bits):
        errors = floats((balls(plan(mdp).v[0]) - fit.v_hat[:, 0]) * 10**30)[:, [0, 2]]
    assert ((errors > 1) & (errors < 1000)).all()


@pytest.mark.parametrize("K", [10**9, 10**17, 10**22])
def test_singular_coverage_keeps_the_unseen_direction_uncertain(K):
    # Only u is ever played and v ⟂ u, so ‖v‖ in Λ̂⁻¹ is λ^−½ and ⟨v, ŵ⟩ is 0.
    H, table = 6, FeatureTable(1, 2, fractions([[[F(3, 5), F(4, 5)], [F(4, 5), F(-3, 5)]]]))
    moves = np.tile(np.array([K, 0], dtype=object).reshape(1, 2, 1), (3, H, 1, 1, 1))
    data = Counts(K, moves, moves[..., 0] // 2)
    for arithmetic in Arithmetic:
        fit = solve(vapvi(1, F(1, 4)), table, data, data, arithmetic)
        np.testing.assert_allclose(floats(fit.width[..., 0, 1]), 2, rtol=1e-7)
        np.testing.assert_allclose(floats(fit.width[..., 0, 0]), K**-0.5, rtol=1e-7)
        np.testing.assert_allclose(floats(fit.q_bar + fit.bonus)[..., 0, 1], 0, atol=1e-7)
        np.testing.assert_allclose(floats(fit.v_hat[:, 0]), H / 2, atol=1e-3)


@pytest.mark.parametrize("arithmetic", Arithmetic)
def test_ties_go_to_the_unclipped_value_and_then_to_the_lowest_index(arithmetic):
    table = FeatureTable(1, 4, np.eye(3)[None, [0, 1, 1, 2]])

    def fit(sums):
        data = Counts(30, np.array([10, 5, 5, 10]).reshape(1, 1, 4, 1), np.array([[sums]]))
        return solve(vapvi(100), table, data, data, arithmetic)

    clear, tied = fit([1, 0, 3, 2]), fit([1, 1, 2, 3])
    assert not floats(clear.q_hat).any()
    assert (clear.policy.item(), clear.policy_certain.item()) == (1, True)
    assert (tied.policy.item(), tied.policy_certain.item()) == (1, False)


def test_overlapping_balls_are_clipped_to_an_enclosure():
    wide = np.array([arb(1, 0.5)], dtype=object)
    assert at_least(wide, 1)[0].contains(arb(1.25, 0.2))
    assert at_most(wide, 1)[0].contains(arb(0.75, 0.2))
    assert root(wide - 1)[0].contains(0.5)
    assert root(wide - 1)[0].is_finite()


def test_episodes_that_end_early_and_a_step_with_no_rows():
    zeros, nothing = np.zeros(4, int), np.zeros(0, int)
    first = Transitions(zeros, zeros, np.full(4, 0.5), np.array([0, 0, -1, 99]), np.arange(4) >= 2, 0.25)
    second = Transitions(zeros[:2], zeros[:2], np.ones(2), zeros[:2], np.ones(2, bool))
    data = Rows(4, (first, second, Transitions(nothing, nothing, np.zeros(0), nothing)))
    expected = [(4 * 0.5 + 2 * 2 / 3 + 2 * 0.25) / 5, 2 / 3, 0]
    algorithm = vapvi(0, higher_order=False)
    for arithmetic in Arithmetic:
        fit = solve(algorithm, FeatureTable(1, 1), data, data, arithmetic)
        assert_close(fit.v_hat[:-1, 0], expected)
        assert_close(fit.beta_bar[0], (2 * 4 / 9 + 2 / 16) / 5)
    steps = continuous.solve(algorithm, lambda s, a: np.ones((1, 1))[s], Listed([0]), data, data)
    assert_close([step.v_hat(zeros[:1])[0] for step in steps], expected)


def test_counts_give_a_terminal_state_the_value_zero():
    sets = [replace(x, terminal=np.array([False, True, False])) for x in two_sets(MDP, 200)]
    optimist = ALGORITHMS["optimistic"]
    from_rows = solve(optimist, MDP, *(x.rows() for x in sets))
    assert from_rows.v_hat[1:-1, 1].min() > 0
    assert_close(solve(optimist, MDP, *(x.counts(5) for x in sets)).q_bar, from_rows.q_bar)


@pytest.mark.parametrize("rank", [40, 3])
def test_chunks_add_up_also_when_coverage_is_singular(rank):
    rng, K = np.random.default_rng(0), 7000
    phi = rng.standard_normal((20, 3, rank)) @ rng.standard_normal((rank, 40)) / 40
    states, actions = rng.integers(20, size=K), rng.integers(3, size=K)
    data = Rows(K, (Transitions(states, actions, rng.random(K), rng.permutation(states)),) * 2)
    algorithm = vapvi(1e-3, 1e-7, higher_order=False)
    steps = continuous.solve(algorithm, lambda s, a: phi[s, a], Listed(range(3)), data, data)
    tables = solve(algorithm, FeatureTable(20, 3, phi), data, data)
    assert tables.v_hat[0].max() > 0
    assert_close(steps[0].q_bar(Dense(phi[:, 0])), tables.q_bar[0, :, 0])
    assert (steps[0].policy(np.arange(20)) == tables.policy[0]).all()


def test_continuous_states_and_actions():
    # The reward 1 − (a − s)² is linear in these features, and the best action is the state.
    rng, K = np.random.default_rng(0), 2000
    s, a = rng.random((2, K))

    def features(s, a):
        return np.stack([np.ones_like(s), s * s, s * a, a * a], axis=1) / 2

    data = Rows(K, (Transitions(s, a, 1 - (a - s) ** 2, rng.random(K)),) * 2)
    first, _ = continuous.solve(vapvi(1e-3, 1e-6, higher_order=False), features, Box(0, 1), data, data)
    states = np.linspace(0, 1, 8)
    np.testing.assert_allclose(first.policy(states), states, atol=2e-3)
    np.testing.assert_allclose(first.v_hat(states), 2, atol=2e-3)


def test_a_box_of_vectors_reaches_its_faces():
    targets = np.array([[0.3, 5.0], [-4.0, 1.234]])
    actions, _ = Box([-1, 0], [1, 2])(lambda s, a: -((a - s) ** 2).sum(axis=1), targets)
    np.testing.assert_allclose(actions, [[0.3, 2], [-1, 1.234]], atol=1e-3)


def test_bad_input_is_refused():
    rows, other = (x.rows() for x in two_sets(MDP, 20))
    attempts = {
        "ridge": lambda: vapvi(ridge=0),
        "C must be": lambda: vapvi(math.nan),
        "kappa": lambda: vapvi_improved(0),
        "second data set": lambda: solve(vapvi(), MDP, rows),
        "horizons": lambda: solve(vapvi(), MDP, rows, Rows(20, other.steps[1:])),
        "each state must be": lambda: solve(lsvi(), FeatureTable(1, 5), rows),
        "counts are not": lambda: solve(lsvi(), FeatureTable(3, 2), two_sets(MDP, 5)[0].counts(5)),
        "no variance": lambda: solve(lsvi(), MDP, rows).variance,
        "finite reward": lambda: replace(rows.steps[0], rewards=np.full(20, np.nan)),
        "differ in number": lambda: replace(rows.steps[0], rewards=np.zeros(3)),
        "must return": lambda: continuous.solve(lsvi(), lambda s, a: s, Listed([0]), rows),
        "not finite": lambda: continuous.solve(lsvi(), lambda s, a: np.nan * s[:, None], Listed([0]), rows),
    }
    for message, attempt in attempts.items():
        with pytest.raises(InputError, match=message):
            attempt()
