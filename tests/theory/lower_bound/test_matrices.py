"""The block algebra and the derived matrices, against dense exact matrices built here from scratch."""

from functools import cache
from itertools import product

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from theory.lower_bound import bounded, covariance, printed
from theory.lower_bound.blocks import IDENTITY, Blocks, Vector
from theory.lower_bound.family import BALANCED, BEHAVIOUR, SUMS, a, action_squares, action_sum, sign_sum
from theory.symbols import K, d

DIMENSIONS = [3, 4, 5, 7]
EPISODES = 11


def dense(blocks, size):
    n, point = size - 2, {d: size, K: EPISODES}
    top = (blocks.identity * sp.eye(n) + blocks.ones * sp.ones(n)).row_join(sp.ones(n, 1) * blocks.right)
    return top.col_join((blocks.left * sp.ones(1, n)).row_join(blocks.corner)).subs(point).expand()


def phi(state, action):
    size = len(action) + 2
    tail = [1 / sp.sqrt(2), 0] if state == 1 else [0, 1 / sp.sqrt(2)]
    return sp.Matrix([*(x / sp.sqrt(2 * size) for x in action), *tail])


@cache
def dense_covariance(size, zero_share=None):
    n = size - 2
    zero_share = zero_share or sp.Rational(2, size)
    law = [(row, (1 - zero_share) / n) for row in sp.eye(n).tolist()] + [([0] * n, zero_share)]
    terms = (share * phi(s, action) * phi(s, action).T / 2 for s in (1, -1) for action, share in law)
    return EPISODES * sum(terms, sp.zeros(size))


@cache
def dense_inverse(size, zero_share=None):
    return dense_covariance(size, zero_share).inv(method="LU").expand()


def norm(vector, matrix):
    return sp.expand(vector.dot(matrix * vector))


def mean_phi(action):
    return (phi(1, action) + phi(-1, action)) / 2


def at(form, size, **sums):
    return form.subs({d: size, K: EPISODES}).subs({x: sums[x.name] for x in form.free_symbols - {d, K}})


def any_blocks(numbers):
    x = list(map(sp.Integer, numbers))
    shaped = sp.ImmutableMatrix
    return Blocks(x[0], x[1], shaped(1, 2, x[2:4]), shaped(2, 1, x[4:6]), shaped(2, 2, x[6:]))


blocks = st.lists(st.integers(-5, 5), min_size=10, max_size=10).map(any_blocks)


@settings(max_examples=15)
@given(blocks, blocks, st.integers(3, 6))
def test_a_product_of_blocks_is_the_dense_product(left, right, size):
    assert dense(left @ right, size) == dense(left, size) * dense(right, size)


@settings(max_examples=15)
@given(blocks, st.lists(st.integers(-3, 3), min_size=1, max_size=4))
def test_a_quadratic_form_is_the_dense_one(matrix, action):
    form = matrix.quadratic(Vector(2 * a + 1, sp.ImmutableMatrix([3, -1])), SUMS)
    size = len(action) + 2
    value = form.subs({d: size, action_sum: sum(action), action_squares: sum(x * x for x in action)})
    assert value == norm(sp.Matrix([*(2 * x + 1 for x in action), 3, -1]), dense(matrix, size))


def test_an_unsymmetric_matrix_is_inverted():
    matrix = any_blocks([7, 2, 1, -3, 2, 5, 4, 1, -2, 9])
    assert dense(matrix.inverse(), 6) == dense(matrix, 6).inv()
    assert (matrix.inverse() @ matrix).equals(IDENTITY)
    assert not matrix.equals(IDENTITY)


def test_five_entries_are_refused_for_a_matrix_that_has_more():
    with pytest.raises(ValueError, match="more than five"):
        any_blocks([1, 0, 1, 2, 1, 2, 1, 0, 0, 1]).entries()


@pytest.mark.parametrize("size", DIMENSIONS)
@pytest.mark.parametrize(("floor", "weight"), [(True, 1), (False, 6)])
def test_the_covariance_and_its_inverse(size, floor, weight):
    assert dense(covariance.covariance(floor), size) == weight * dense_covariance(size)
    assert dense(covariance.inverse(floor), size) == dense_inverse(size) / weight


@pytest.mark.parametrize("size", DIMENSIONS)
def test_the_printed_inverse_is_right_only_at_four(size):
    assert dense(printed.COVARIANCE, size) == 6 * dense_covariance(size)
    assert (dense(printed.INVERSE, size) == dense_inverse(size) / 6) == (size == 4)


@pytest.mark.parametrize("size", DIMENSIONS)
def test_the_norms_at_every_sign_vector(size):
    matrix, norms = dense_inverse(size), []
    for signs in product((-1, 1), repeat=size - 2):
        for state in (1, -1):
            form = covariance.completed_square(covariance.feature_norm(state, True))
            assert at(form, size, sign_sum=sum(signs)) == norm(phi(state, signs), matrix)
        norms.append(norm(mean_phi(signs), matrix))
        assert at(covariance.mean_feature_norm(True), size, sign_sum=sum(signs)) == norms[-1]
    assert at(covariance.average_norm(True), size) == sum(norms) / len(norms)
    assert at(covariance.average_norm_by_trace(True), size) == sum(norms) / len(norms)
    assert at(covariance.at_all_minus(covariance.mean_feature_norm(True)), size) == max(norms)


@pytest.mark.parametrize("size", [4, 6])
def test_the_norms_under_the_balanced_behaviour(size):
    matrix = dense_inverse(size, sp.S.Half)
    for action in product((-1, 1), repeat=size - 2):
        form = covariance.mean_feature_norm(True, BALANCED)
        assert at(form, size, sign_sum=sum(action)) == norm(mean_phi(action), matrix)
    for action in product((0, 1), repeat=size - 2):
        assert at(bounded.optimal_norm(), size, action_sum=sum(action)) == norm(mean_phi(action), matrix)
    assert BALANCED.mass() == BEHAVIOUR.mass() == 1


def test_higher_moments_of_the_sign_sum():
    fourth = sum(sum(signs) ** 4 for signs in product((-1, 1), repeat=5)) / sp.Integer(32)
    assert covariance.average_over_signs(sign_sum**4 + sign_sum**3).subs(d, 7) == fourth
