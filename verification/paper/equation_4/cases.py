"""The MDPs on which the chains are evaluated. Between them, every step is an equality somewhere."""

from collections.abc import Iterable
from fractions import Fraction as F

import numpy as np

from numerics import instances
from numerics.mdp import MDP
from theory.total_variance import Variance
from verification.methods.cases import Case
from verification.paper.support.mdp_text import random_seed
from verification.paper.support.tabular_instances import coin_flip, steady, sticky
from verification.paper.support.variance_cases import chain_case

SCOPE = "every H, S, A and K, with and without the floor"
NAMES = {
    Variance.FLOORED: "max{1, Var V*}",
    Variance.VALUE: "Var V*",
    Variance.TARGET: "Var(r + V*)",
}


def extremal() -> dict[str, MDP]:
    return {
        "one coin flip at H = 1": coin_flip(1),
        "three arms": instances.bandit([F(1, 2)] * 3),
        "two even actions at H = 3": steady(3, (F(1, 2), F(1, 2))),
        "one coin flip at H = 6": coin_flip(6),
    }


def chain_cases(readings: Iterable[Variance] = (Variance.VALUE,)) -> list[Case]:
    """The extremal MDPs with the floor, and two sticky states with it and under the other `readings`."""
    cases = [labelled(mdp, label, Variance.FLOORED) for label, mdp in extremal().items()]
    return cases + [labelled(sticky(0, 4), "two sticky states", r) for r in (Variance.FLOORED, *readings)]


def draw_chain(rng: np.random.Generator) -> Case:
    seed, reading = random_seed(rng), list(Variance)[rng.integers(len(Variance))]
    return labelled(sticky(seed, 5), f"the random sticky MDP {seed}", reading)


def labelled(mdp: MDP, label: str, reading: Variance) -> Case:
    return chain_case(mdp, f"{label} with {NAMES[reading]}", reading)
