import pickle
import re
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from verification.statement import (
    Statement,
    StatementError,
    evaluate_exact,
    literal,
    ordinary,
    parse,
    to_latex,
    to_text,
)

x, y = sympy.symbols("x y")
NAMES = {"x": x, "y": y}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1 + 0.2", "3/10"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2**-1*4", "2"),
        ("12/2/3", "2"),
        ("1 - 2 - 3", "-4"),
        ("1/2*6", "3"),
        ("7 // 2 + 7 % 2", "4"),
        ("1_000 + 1e-3 + .5", "1000501/1000"),
        ("|2 − 5| × 3²", "27"),
        ("√4·3!", "12"),
        ("np.linalg.norm([3, 4]) + ‖[0, 1]‖", "6"),
        ("1 if 1 < 2 <= 2 else 0", "1"),
        ("1 if not 1 = 2 and 2 ≥ 3 or False else 0", "0"),
    ],
)
def test_text_means_what_a_person_means(text, value):
    assert evaluate_exact(parse(text), {}) == sympy.Rational(value)


def test_a_greek_letter_and_its_spelling_are_one_name():
    symbol = sympy.Symbol("lambda")
    assert ordinary(parse("λ + lambda", {"lambda": symbol})) == 2 * symbol


def test_a_variable_hides_a_constant():
    assert parse("e", {"e": x}) == x


@pytest.mark.parametrize("text", ["x/x", "sqrt(x)**2", "exp(log(x))", "1 <= 2", "x - x == 0", "min(1, 2)"])
def test_nothing_is_simplified_by_parsing_pickling_or_rewriting(text):
    tree = parse(text, NAMES)
    assert to_text(pickle.loads(pickle.dumps(tree))) == text
    assert to_text(tree.xreplace({x: y})) == re.sub(r"\bx\b", "y", text)


def test_a_parsed_tree_mixes_with_ordinary_sympy():
    tree = parse("2*exp(-x/8) + sqrt(2)*y/3", NAMES)
    assert sympy.simplify(ordinary(tree / 2 + 1) - sympy.exp(-x / 8) - sympy.sqrt(2) * y / 6) == 1
    assert str(tree / 2 + x)
    assert float(tree.subs({x: 0, y: 0}) / 2) == 1


def test_a_name_may_stand_for_an_expression():
    assert ordinary(parse("bound/2", {"bound": x + y})) == (x + y) / 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x + yy", r"unknown name 'yy' \(did you mean 'y'\?\), at column 5: x \+ ▶yy"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("2x", r"needs \*.*column 2"),
        ("x(y - 1)", "x is not a function"),
        ("log(x", "ends where '\\)' was expected"),
        ("x <", "the text ends"),
        ("det(x, y)", "takes 1 argument"),
        ("x $ y", "column 3"),
        ("__import__('os').system('true')", "no meaning|unknown function"),
        ("x.__class__", "a dot is followed"),
        ("9**9**9", "limit"),
        ("1e999999999", "limit"),
        ("(" * 5000 + "x" + ")" * 5000, "nesting"),
        ("x" + " @ x" * 5000, "nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_pointed_at(text, message):
    with pytest.raises(StatementError, match=message):
        parse(text, NAMES)


PIECES = (
    "x y 0 1 2.5 1e3 ( ) [ ] , : + - * / ** ^ @ % ! | . T <= < == != and or not if else for in range( sum( "
    "norm( max( log( ones( axis= 'fro' None inf λ ² √ ‖ ⪯"
)


@settings(max_examples=1500)
@given(st.one_of(st.lists(st.sampled_from(PIECES.split()), max_size=9).map(" ".join), st.text(max_size=12)))
def test_any_text_is_read_or_refused(text):
    try:
        tree = parse(text, NAMES)
    except StatementError:
        return
    again = to_text(parse(to_text(tree), NAMES))
    assert to_text(parse(again, NAMES)) == again
    assert to_latex(tree).count("{") == to_latex(tree).count("}")


@given(st.fractions() | st.builds(lambda m, k: m * Fraction(10) ** k, st.integers(), st.integers(-400, 400)))
def test_a_literal_is_read_back_exactly(value):
    assert evaluate_exact(parse(literal(value)), {}) == sympy.Rational(value)


def test_a_name_cannot_reach_latex_as_a_command():
    assert "\\input" not in to_latex(sympy.Symbol(r"\input{x}") + 1)


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("positive", "real > 0"),
        ("real>=0", "real >= 0"),
        ("(0,1]", "(0, 1]"),
        ("[1, ∞)", "real >= 1"),
        ("Integer ≥ 1", "integer >= 1"),
        ("integer[2,10]", "integer in [2, 10]"),
        ("int 2..10", "integer in [2, 10]"),
        ("positive integer <= d", "integer in (0, d]"),
        ("non-negative vector(d + 1)", "vector(d + 1) >= 0"),
        ("matrix(d, 2) in [0, 1]", "matrix(d, 2) in [0, 1]"),
        ("PSD(d)", "psd(d)"),
        ("simplex(3)", "simplex(3)"),
    ],
)
def test_domains(text, understood):
    assert str(Statement.parse("d > 0", {"d": "integer", "x": text}).variables["x"]) == understood


ARRAYS = {"n": "integer>=1", "d": "integer>=1", "A": "psd(d)", "X": "matrix(n,d)", "x": "vector(d)"}


@pytest.mark.parametrize(
    ("claim", "variables", "message"),
    [
        ("x > 0", {"x": "postive"}, "did you mean 'positive'"),
        ("x > 0", {"x": "[0, 1, 2]"}, "two ends"),
        ("x > 0", {"x": "vector"}, "needs its size"),
        ("x > 0", {"x": "vector(d)", "d": "real"}, "d must be declared an integer"),
        ("x + 1", {"x": "real"}, "neither true nor false"),
        ("x < inf", {"x": "real"}, "inf is not a number"),
        ("1 > 0", {"λ": "real", "lambda": "real"}, "the same name"),
        ("X.T @ x >= 0", ARRAYS, "cannot multiply"),
        ("psd(A + x @ x.T)", ARRAYS, "outer"),
        ("psd(sqrt(A))", ARRAYS, "each entry"),
        ("x @ A**-1 @ x >= 0", ARRAYS, "each entry"),
    ],
)
def test_a_statement_that_cannot_be_read_safely_is_refused(claim, variables, message):
    with pytest.raises(StatementError, match=message):
        Statement.parse(claim, variables)


def test_a_caret_on_a_matrix_is_a_matrix_power():
    statement = Statement.parse("A^2 + A^-1 ⪰ X^T @ X", ARRAYS)
    assert to_text(statement.claim) == "psd((matrix_power(A, 2) + inv(A)) - X.T @ X)"


def test_the_reading_of_ambiguous_notation_is_reported():
    assert len(Statement.parse("norm(A*A + 1) >= 0", ARRAYS).readings()) == 3
    assert Statement.parse("norm(A @ A, 2) >= sum(x*x)", ARRAYS).readings() == []
