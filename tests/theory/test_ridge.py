import pytest
import sympy as sp

from theory import ridge
from theory.ridge import IDENTITY, X_T, D, V, X, r
from theory.symbols import lam

TRUE = [
    *ridge.PLAIN_FORMS,
    ridge.WEIGHTED_FORM,
    ridge.TWO_TERMS,
    ridge.THREE_TERMS,
    ridge.RIDGE_BIAS,
    ridge.WHOLE_ERROR,
    ridge.COLLAPSE,
]


def test_the_loss_gives_the_normal_equations():
    assert ridge.quadratic(V, D**-2) == (X_T * D**-2 * X + lam, X_T * D**-2 * V)


@pytest.mark.parametrize(("left", "right"), TRUE)
def test_each_identity_holds_and_no_coefficient_can_change(left, right):
    assert ridge.equal(left, right)
    for term in sp.Add.make_args(right):
        assert not ridge.equal(left, right + term)
    if right.has(lam):
        assert not ridge.equal(left, right.subs(lam, 2 * lam))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ridge.PRINTED_TWO_TERMS,
        ridge.PRINTED_THREE_TERMS,
        (ridge.w_hat, ridge.closed_form(r + V, D**-1)),
        (ridge.w_hat, ridge.closed_form(r + V)),
        (ridge.w_plain, (X_T * X + lam * IDENTITY) * X_T * (r + V)),
        (ridge.term_i, lam * ridge.Lambda_hat**-1 * ridge.phi * ridge.w),
    ],
)
def test_wrong_forms_are_rejected(left, right):
    assert not ridge.equal(left, right)
