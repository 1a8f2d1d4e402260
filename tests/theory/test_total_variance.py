import pytest
import sympy as sp

from theory import total_variance as law
from theory.symbols import H
from theory.total_variance import Variance

TERMS = (law.start_term, law.transition_term, law.action_term)


def test_the_law_is_derived_with_unit_coefficients():
    assert law.decomposition() == sum(TERMS)
    assert law.induction().proves(law.LAW)


@pytest.mark.parametrize("factor", [0, 2])
@pytest.mark.parametrize("term", TERMS, ids=str)
def test_the_step_rejects_a_dropped_or_doubled_term(term, factor):
    wrong = law.LAW.rhs.subs(term, factor * term)
    assert law.induction().step(law.return_variance - wrong) != 0
    assert law.induction().base(law.return_variance - wrong) != 0
    assert not law.induction().proves(sp.Eq(law.return_variance, wrong))


@pytest.mark.parametrize("extra", [1, H, law.start_term**2, H * law.action_term])
def test_a_term_outside_the_induction_is_not_ignored(extra):
    assert not law.induction().proves(sp.Eq(law.return_variance, law.LAW.rhs + extra))


def test_the_constants_at_horizon_seven():
    # A fair coin between 0 and 7 has variance 49/4, and one between 0 and 6 has variance 9.
    assert law.sum_bound(Variance.TARGET).subs(H, 7) == sp.Rational(49, 4)
    assert law.sum_bound(Variance.VALUE).subs(H, 7) == 9
    assert law.sum_bound(Variance.FLOORED).subs(H, 7) == 9 + 7
    assert [law.SHARP_FLOORED_SUM_BOUND.rhs.subs(H, horizon) for horizon in (2, 7)] == [1 + 1, 9 + 6]
