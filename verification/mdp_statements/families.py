"""MDPs on which statements about all MDPs tend to be tight: each is a label and a set of exact tables."""

from collections.abc import Iterator
from fractions import Fraction as F
from itertools import product

import numpy as np

from numerics.arithmetic import Array, fractions

Tables = dict[str, Array]
HORIZONS = (1, 2, 3, 6, 24)
TINY = F(1, 10**6)


def extremes() -> Iterator[tuple[str, Tables]]:
    """Short horizons come first, so that the first counterexample is a small one."""
    for H in HORIZONS:
        for leak, change in _leaks(H):
            label = f"a leaking state at H = {H}, with leak {leak} and change {change}"
            yield label, _leaking(H, leak, change)
        for odds, is_slow in product((F(1, 2), TINY, 1 - TINY), (False, True)):
            when = "a uniformly random step" if is_slow else "the first step"
            yield f"a coin with odds {odds}, tossed at {when} of H = {H}", _coin(H, odds, is_slow)
        for states, actions in ((2, 12), (12, 2)) if H <= 3 else ():
            yield f"{states} states and {actions} actions at H = {H}", _wide(H, states, actions)


def unequal_sizes() -> tuple[str, Tables]:
    return "H = 2, S = 4 and A = 5", _wide(2, 4, 5)


def _leaks(H: int) -> list[tuple[F, F]]:
    leaks, changes = (F(0), F(1, H + 1), F(1)), (TINY, F(1, H + 1), F(1))
    return list(product(leaks, changes))


def _leaking(H: int, leak: F, change: F) -> Tables:
    """State 0 pays 1 and state 1 absorbs. Action 1 leaks into it, and `mu` plays that with chance `change`.

    The second model loses a further share `change` at every step. Errors then compound over the horizon.
    """
    P = _over_time(H, [[[1, 0], [1 - leak, leak]], [[0, 1], [0, 1]]])
    r, pi = _over_time(H, [[1, 1], [0, 0]]), _over_time(H, [[1, 0], [1, 0]])
    return {
        "start": fractions([1, 0]),
        "P": P,
        "r": r,
        "pi": pi,
        "mu": (1 - change) * pi + change * pi[..., ::-1],
        "P_hat": (1 - change) * P + change * fractions([0, 1]),
        "r_hat": r if leak else (1 - change) * r,
        "v": _to_go(H, [1, 0]),
    }


def _coin(H: int, odds: F, is_slow: bool) -> Tables:
    """From state 2 a coin leads for ever to state 0, which pays 1, or to state 1, which pays nothing."""

    def kernels(heads: F) -> Array:
        tosses = [F(1, max(1, H - 1 - h)) if is_slow else F(1) for h in range(H)]
        rows = [[[1, 0, 0], [0, 1, 0], [t * heads, t * (1 - heads), 1 - t]] for t in tosses]
        return fractions(rows)[:, :, None]

    r, sure = _over_time(H, [[1], [0], [odds if is_slow else 0]]), _over_time(H, [[1]] * 3)
    tables = {"start": fractions([0, 0, 1]), "P": kernels(odds), "r": r, "pi": sure, "mu": sure}
    return tables | {"P_hat": kernels(odds * (1 - TINY)), "r_hat": r, "v": _to_go(H, [1, 0, odds])}


def _wide(H: int, S: int, A: int) -> Tables:
    """Everything is uniform but `pi` and the second model, which are sure. Only action 0 pays."""
    P, mu = np.full((H, S, A, S), F(1, S)), np.full((H, S, A), F(1, A))
    pi, even = np.broadcast_to(fractions(np.arange(A) == 0), mu.shape), fractions(np.arange(S) % 2 == 0)
    tables = {"start": P[0, 0, 0], "P": P, "r": pi * even[:, None], "pi": pi, "mu": mu, "r_hat": pi}
    return tables | {"P_hat": np.broadcast_to(fractions(np.arange(S) == 0), P.shape), "v": _to_go(H, even)}


def random_corner(rng: np.random.Generator) -> tuple[str, Tables]:
    """Laws that are sure, nearly sure or spread. The second model and policy are near the first, or far."""
    H, S, A = (int(rng.choice(sizes)) for sizes in ((1, 2, 2, 3, 3, 4, 6, 12), (2, 2, 3, 4), (1, 2, 2, 3)))
    steps = H if rng.random() < 0.6 else 1
    stay = fractions(np.eye(S))[:, None]

    def laws(*shape: int) -> Array:
        return np.broadcast_to(_laws(rng, (steps, *shape)), (H, *shape))

    def rewards() -> Array:
        return np.broadcast_to(_shares(rng, (steps, S, A if rng.random() < 0.7 else 1)), (H, S, A))

    def towards(table: Array, other: Array) -> Array:
        share = rng.choice(fractions([TINY, F(1, 4 * H), F(1, 2), 1, 1]))
        return np.asarray((1 - share) * table + share * other)

    P, r, pi = laws(S, A, S), rewards(), laws(S, A)
    if rng.random() < 0.4:
        P = np.where(rng.random((S, 1, 1)) < 0.6, stay, P)
    return f"a random MDP with H = {H}, S = {S} and A = {A}", {
        "start": _laws(rng, (S,)),
        "P": P,
        "r": r,
        "pi": pi,
        "mu": towards(pi, laws(S, A)),
        "P_hat": towards(P, laws(S, A, S)),
        "r_hat": towards(r, rewards()) if rng.random() < 0.5 else r,
        "v": _to_go(H, _shares(rng, (H + 1, S))),
    }


def _laws(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    weights = rng.integers(1, 4, shape)
    spread = fractions(weights) / fractions(weights.sum(axis=-1, keepdims=True))
    sure = fractions(rng.integers(shape[-1], size=(*shape[:-1], 1)) == np.arange(shape[-1]))
    blurs = fractions([0, 0, TINY, F(1, 10), 1, 1])
    blur = rng.choice(blurs, (*shape[:-1], 1) if rng.random() < 0.5 else 1)
    return np.asarray((1 - blur) * sure + blur * spread)


def _shares(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Numbers in [0, 1]: its two ends, or quarters."""
    parts = int(rng.choice([1, 1, 4]))
    return fractions(rng.integers(parts + 1, size=shape)) / parts


def _over_time(H: int, table: object) -> Array:
    return np.array([fractions(table)] * H)


def _to_go(H: int, shares: object) -> Array:
    """These shares of the most that can still be earned, [H+1,S]."""
    return np.asarray(fractions(np.arange(H, -1, -1))[:, None] * fractions(shares))
