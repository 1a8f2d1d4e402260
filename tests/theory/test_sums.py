import pytest
import sympy as sp

from theory.comparison import dominates, follows
from theory.sums import Law, assumed, certify, normal_form, total

n, m = sp.symbols("n m", integer=True, positive=True)
x, y = sp.IndexedBase("x", real=True), sp.IndexedBase("y", real=True)
p, q = Law("p", n), Law("q", m)
LAWS = (p, q)


def written_out(expression):
    """At n = 2 and m = 3, with the last probability of each law replaced by 1 less the others."""
    explicit = sp.sympify(expression).subs({n: 2, m: 3}).doit()
    last = {p.mass(1): 1 - p.mass(0)} | {q.mass(i, 2): 1 - q.mass(i, 0) - q.mass(i, 1) for i in range(2)}
    return sp.expand(explicit.xreplace(last))


EXPRESSIONS = {
    "variance": p.variance(lambda i: x[i]),
    "conditional variance": p.mean(lambda i: q.variance(lambda j: y[i, j], i)),
    "cube": p.mean(lambda i: x[i] + 1) ** 3,
    "constant": total(lambda i: total(lambda j: x[i] + 2, m), n),
    "squared masses": total(lambda i: p.mass(i) ** 2, n),
    "sum over the condition": total(lambda i: q.mass(i, 0), n),
    "index used twice": total(lambda i: q.mass(i, i), n),
    "sum over part of a law": total(lambda j: q.mass(0, j), n),
    "opaque factor": p.mean(lambda i: sp.sqrt(q.mean(lambda j: y[i, j] ** 2, i))),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_the_normal_form_keeps_the_value(name):
    expression = EXPRESSIONS[name]
    assert written_out(normal_form(expression, LAWS) - expression) == 0


def test_the_two_formulas_for_a_variance_agree_only_under_a_law():
    difference = p.variance(lambda i: x[i]) - p.mean(lambda i: x[i] ** 2) + p.mean(lambda i: x[i]) ** 2
    assert normal_form(difference, LAWS) == 0
    assert normal_form(difference) != 0


def test_renaming_indices_does_not_transpose():
    def double_sum(summand):
        return total(lambda i: total(lambda j: summand(i, j), n), n)

    rows = double_sum(lambda i, j: x[i] * y[i, j])
    assert normal_form(rows - double_sum(lambda i, j: x[j] * y[j, i])) == 0
    assert normal_form(rows - double_sum(lambda i, j: x[i] * y[j, i])) != 0


def test_a_sum_that_starts_elsewhere_is_refused():
    i = sp.Symbol("i", integer=True)
    with pytest.raises(ValueError, match="start at 0"):
        normal_form(sp.Sum(x[i], (i, 1, n)))


def test_a_certificate_must_match_and_be_visibly_nonnegative():
    second_moment, mean = p.mean(lambda i: x[i] ** 2), p.mean(lambda i: x[i])
    certify(second_moment - mean**2, p.variance(lambda i: x[i]), LAWS)
    certify(mean, p.mean(lambda i: assumed(x[i])), LAWS)
    with pytest.raises(ArithmeticError, match="differs"):
        certify(second_moment - 2 * mean**2, p.variance(lambda i: x[i]), LAWS)
    with pytest.raises(ArithmeticError, match="not visibly"):
        certify(mean, mean, LAWS)


@pytest.mark.parametrize(
    ("larger", "smaller", "expected"),
    [
        (2 * n * sp.sqrt(m), 1 + n * sp.sqrt(m), True),
        (n**2, sp.Max(1, (n - 1) ** 2 / 4), True),
        (1 / sp.Max(1, n / 2), 1 / n, True),
        (n**2 / 2, sp.Max(1, (n - 1) ** 2 / 4), False),
        (100 * n, n**2, False),
        (1 / (n - sp.Rational(3, 2)), 0, False),
        (n, m, False),
    ],
)
def test_dominates(larger, smaller, expected):
    assert dominates(larger, smaller) is expected


def test_a_bound_follows_only_on_its_own_side_and_quantity():
    u, v = sp.symbols("u v", real=True)
    assert follows(u <= 2 * n, u <= n)
    assert follows(u >= n / 2, u >= n)
    assert not any(follows(stated, u <= n) for stated in (u <= n / 2, v <= n, u >= n, u < n, sp.Eq(u, n)))
