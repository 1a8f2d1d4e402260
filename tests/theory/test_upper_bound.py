import math

import pytest

from theory import upper_bound as bounds


def value(expression, **numbers):
    numbers["lambda"] = numbers.pop("lam", None)
    return float(expression.subs({symbol: numbers[symbol.name] for symbol in expression.free_symbols}))


def test_printed_bounds_at_round_numbers():
    # With λ = K = 1, H = 2 and δ = 4/e⁹, the logarithm (λ + K)H/(λδ) is 9, and so is that of 4K²/δ.
    at = {"d": 4, "H": 2, "K": 1, "lam": 1, "kappa": 0.25, "delta": 4 * math.exp(-9), "xi": 5}
    assert value(bounds.RIDGE_BIAS, **at) == pytest.approx(128)
    assert value(bounds.VARIANCE_ERROR, **at) == pytest.approx(12 * 48 + 12 * 32)
    assert value(bounds.NOISE_SUM, **at) == pytest.approx(96 * math.sqrt(math.log(1.25)) + 180)
    assert value(bounds.SIGMA_CONSTANT, **at) == pytest.approx(12 * 24 * 4)
    assert value(bounds.MOMENT_NOISE, **at) == pytest.approx(48)


def test_hidden_constants_compose_as_the_proofs_do():
    at = {"d": 4, "H": 2, "K": 100, "kappa": 0.25, "C": 10, "width": 1, "path_width": 1, "path_width_star": 1}
    assert value(bounds.BELLMAN_ERROR, **at) == pytest.approx(40 + 0.32)
    assert value(bounds.SUBOPTIMALITY, **at) == pytest.approx(82 + 0.64)
    assert value(bounds.OPTIMAL_SUBOPTIMALITY, **at) == pytest.approx(164 + 0.64)
    assert value(bounds.POLICY_GAP, **at) == pytest.approx(64 + 1.28)
    assert value(bounds.VALUE_ERROR, **at) == pytest.approx(128 + 2.56)


def test_the_proofs_constant_covers_lemma_c4_at_every_step():
    at = {"d": 9, "H": 5, "K": 10**9, "lam": 0.01}
    needed = value(bounds.NOISE_SUM, **at, xi=2 * 3, delta=0.1 / 15)
    assert 3 * value(bounds.PROOF_CONSTANT, **at, delta=0.1) == pytest.approx(needed)
