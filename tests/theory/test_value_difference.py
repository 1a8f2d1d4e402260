import pytest
import sympy as sp

from theory import value_difference as lemmas
from theory.value_difference import Gamma, Gamma_pi, advantage, zeta_pi, zeta_pi_hat

IDENTITIES = {
    "29": (lemmas.LEMMA_G7, lemmas.extended_difference),
    "30": (lemmas.EQUATION_30, lemmas.along_other_policy),
    "31": (lemmas.EQUATION_31, lemmas.along_own_policy),
}


@pytest.mark.parametrize("equation", IDENTITIES)
def test_induction_accepts_the_identity_and_rejects_any_dropped_term(equation):
    identity, induction = IDENTITIES[equation]
    assert induction().proves(identity)
    for quantity in identity.free_symbols:
        assert not induction().proves(sp.Eq((identity.lhs - identity.rhs).subs(quantity, 0), 0))


def test_the_sum_along_the_wrong_policy_is_rejected():
    assert not lemmas.along_own_policy().proves(sp.Eq(lemmas.EQUATION_31.lhs, -zeta_pi))


def test_the_printed_forms_are_the_derived_ones():
    assert lemmas.value_gap() == zeta_pi - zeta_pi_hat + advantage == lemmas.LEMMA_G8.rhs
    assert lemmas.greedy_gap_bound() == lemmas.EQUATION_7.rhs
    assert (
        lemmas.error_range() == (0, 2 * Gamma) == tuple(bound.rhs for bound in reversed(lemmas.ERROR_RANGE))
    )
    assert lemmas.pessimistic_gap_bound() == 2 * Gamma_pi == lemmas.LEMMA_C1.rhs
