"""Differential evolution over a family, for the members that come nearest to breaking a claim.

A candidate is a member together with a cut in one or both tails of its count. It is scored by the mass beyond
the cut and by the slack of the event there. That is only a guide: each member found is then weighed in full.
Arrays have the axes [stage, tails, candidate], since each stage and choice of tails has its own population.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import numpy as np

from verification.methods.tail.assertion import Assertion
from verification.methods.tail.events import Array, Quantities, slack, value
from verification.methods.tail.experiment import Experiment
from verification.methods.tail.variables import REACH, Variable
from verification.statement import nodes, to_text

LARGEST_N = 100_000
_LEAST_N, _MOST_N, _LEAST_MASS, _MOST_MASS, _MOST_VARIANCE = np.array(
    [
        (1, 3, 1e-250, 1, 1),
        (1, 60, 1e-6, 0.9, 1),
        (60, 2000, 1e-12, 0.9, 1),
        (2000, LARGEST_N, 1e-250, 1e-3, 1),
        (2000, LARGEST_N, 1e-250, 1e-20, 0.01),
    ]
).T[..., None, None]
"""The stages. An earlier one gives a witness that is easier to read.

The last is kept to a small p(1 − p), since the others tend to settle where the count is nearly normal.
"""
_TAILS = np.array([[True, False, True], [False, True, True]])[:, None, :, None]
"""Whether the upper tail is in use, and whether the lower one is."""
_SHAPE = (len(_MOST_N), 3, 40)
_MARGIN = 1e-4
"""Room for rounding a candidate to ten digits."""
_INFEASIBLE = -1e4


@dataclass(frozen=True)
class Search:
    """`template` supplies the definitions, with t = n. A candidate's last two coordinates place the cuts."""

    template: Experiment
    assertion: Assertion
    variables: Sequence[Variable]

    def members(self, generations: int) -> list[dict[str, Fraction]]:
        """The best member of each population, and then one at which the claim is NaN, if there is any."""
        rng = np.random.default_rng(0)  # The same candidates at every seed, so verdicts cannot depend on it.
        spread = rng.choice([1.0, 3.0, 3.0, 10.0], size=(*_SHAPE, 1))
        z = spread * rng.standard_normal((*_SHAPE, len(self.variables) + 2))
        scores, values = self._scored(z)
        undefined = np.flatnonzero(np.isnan(scores))
        plainest = undefined[np.argsort(np.abs(z).sum(axis=-1).flat[undefined])[:1]]
        suspects = [self._member(values, at, digits=2) for at in plainest]
        scores = np.where(np.isnan(scores), -np.inf, scores)
        for _ in range(generations):
            trial = np.clip(_offspring(rng, z, scores), -REACH, REACH)
            trial_scores = self._scored(trial)[0]
            is_better = trial_scores >= scores
            z, scores = np.where(is_better[..., None], trial, z), np.where(is_better, trial_scores, scores)
        values = self._scored(z)[1]
        best = scores.argmax(axis=-1).ravel() + np.arange(0, scores.size, _SHAPE[-1])
        return [self._member(values, at, digits=10) for at in best if np.isfinite(scores.flat[at])] + suspects

    def _member(self, values: Quantities, at: int, digits: int) -> dict[str, Fraction]:
        return {v.name: v.exactly(float(values[v.name].flat[at]), digits) for v in self.variables}

    def _scored(self, z: Array) -> tuple[Array, dict[str, Array]]:
        """Feasible candidates score by how near they come to a violation, and the rest by their shortfall."""
        with np.errstate(all="ignore"):
            values = self._values(z)
            counts, mass = _cuts(values["n"], values["p"], z[..., -2:])
            self._follow_cuts(values, counts, mass)
            margin, allowed, outside, is_noise = self._measured(values, counts)
            log_mass, log_allowed = np.log(np.maximum(mass, 1e-300)), np.log(np.maximum(allowed, 1e-300))
            aim, limit = margin, log_mass - log_allowed
            if self.assertion.event is not None:
                # Past the first stage exponents are compared, or every search would end where 1 ≤ 1.
                scale = np.abs(log_mass) + np.abs(log_allowed) + 0.01
                scale[0] = 1
                aim, limit = limit / scale, margin
            shortfall = np.maximum(_MARGIN - limit, 0) + np.maximum(np.log(_LEAST_MASS) - log_mass, 0)
            shortfall += np.maximum(log_mass - np.log(_MOST_MASS), 0) + 10 * outside
            shortfall += np.maximum(np.log(values["p"] * (1 - values["p"]) / _MOST_VARIANCE), 0)
            scores = np.where(shortfall > 0, _INFEASIBLE - shortfall, np.minimum(aim, 0.3))
        scores = np.where(is_noise, -np.inf, scores)
        scores = np.where(
            np.isnan(margin) | np.isnan(allowed), np.where(outside > 0, -np.inf, np.nan), scores
        )
        return scores - 1e-5 * np.abs(z).sum(axis=-1), values

    def _values(self, z: Array) -> dict[str, Array]:
        values = {}
        for axis, variable in enumerate(self.variables):
            place = z[..., axis]
            if variable.name == "n" and variable.pin is None:
                size = _LEAST_N * ((_MOST_N + 0.5) / _LEAST_N) ** ((1 + np.tanh(place / 2)) / 2)
                values["n"] = np.clip(np.floor(size + max(variable.low, 1) - 1), 1, variable.high - 1)
            else:
                values[variable.name] = variable.at(place)
        return values

    def _follow_cuts(self, values: dict[str, Array], counts: Array, mass: Array) -> None:
        """Move to its best value each variable that the cuts determine, so that it need not be searched for.

        δ goes just below the mass of the tails. For large n, a threshold in the event goes to its statistic.
        """
        free = {v.name: v for v in self.variables if v.pin is None and not v.is_integer and v.name != "p"}
        if (name := to_text(self.assertion.allowed)) in free:
            values[name] = np.minimum(values[name], mass * (1 - 2 * _MARGIN))
        event = self.assertion.event
        for relation in () if event is None else nodes.conjuncts(event):
            if not (relation.is_Relational and (name := to_text(relation.rhs)) in free):
                continue
            quantities = self.template.quantities(nodes.names_in(relation.lhs), {**values, "count": counts})
            sign = 1 if relation.rel_op[0] == ">" else -1
            edge = np.where(_TAILS, sign * value(relation.lhs, quantities), np.inf)
            edge = np.broadcast_to(edge, counts.shape).min(axis=(0, 1))
            best = sign * (edge - 4 * _MARGIN * np.abs(edge))
            is_usable = (_MOST_N == LARGEST_N) & (free[name].low < best) & (best < free[name].high)
            values[name] = np.where(is_usable, best, values[name])

    def _measured(self, values: Quantities, counts: Array) -> tuple[Array, Array, Array, Array]:
        """The slack of the event, the allowed probability, and how far the hypotheses are from holding.

        All is also computed with the variables moved in their tenth digit. What moves with them is rounding
        noise, which the fourth array marks.
        """
        both = {}
        for place, v in enumerate(self.variables):
            shift = 0 if v.is_integer or v.pin is not None else 1e-10 * np.cos(place)
            both[v.name] = np.stack([values[v.name], values[v.name] * (1 + shift)])
        quantities = self.template.quantities(self.assertion.names(), {**both, "count": counts[:, :, None]})
        margins = reduce(np.maximum, (slack(e, quantities, 2 * _MARGIN) for e in self.assertion.events()))
        margins = np.broadcast_to(margins, (2, 2, 2, *_SHAPE))
        margin, moved_margin = np.where(_TAILS[:, None], margins, 1).min(axis=(0, 1))
        allowed, moved_allowed = np.broadcast_to(value(self.assertion.allowed, quantities), (2, *_SHAPE))
        outside = np.zeros(_SHAPE)
        first = {name: array[0] if array.ndim == 4 else array for name, array in quantities.items()}
        for hypothesis in self.assertion.given:
            outside += np.maximum(_MARGIN - np.fmax(slack(hypothesis, first, 2 * _MARGIN), -1), 0)
        is_noise = (np.abs(margin - moved_margin) > _MARGIN / 10) | (
            np.abs(allowed - moved_allowed) > _MARGIN / 10 * np.abs(allowed)
        )
        return margin, allowed, outside, is_noise


def _cuts(n: Array, p: Array, z: Array) -> tuple[Array, Array]:
    """The counts at which to test the event, and the mass of the tails in use.

    The counts have the leading axes [2, tail]: the cut, and the count of that tail nearest to the mean.
    """
    from scipy.special import betainc

    distance = np.sinh(np.moveaxis(z, -1, 0)) * np.sqrt(n * p * (1 - p) + 0.25)
    high, low = np.clip(np.ceil(n * p + distance[0]), 1, n), np.clip(np.floor(n * p - distance[1]), 0, n - 1)
    masses = np.stack([betainc(high, n - high + 1, p), betainc(n - low, low + 1, 1 - p)])
    middle = np.round(n * p)
    counts = np.array([[high, low], [np.maximum(high, middle), np.minimum(low, middle)]])
    return counts, np.minimum((masses * _TAILS).sum(axis=0), 1)


def _offspring(rng: np.random.Generator, z: Array, scores: Array) -> Array:
    """Each candidate moves towards one of the best in its population, and by the difference of two others."""

    def drawn(indices: Array) -> Array:
        return np.take_along_axis(z, indices[..., None], axis=-2)

    first, second, rank = rng.integers(_SHAPE[-1], size=(3, *_SHAPE))
    leaders = np.take_along_axis(np.argsort(-scores, axis=-1, kind="stable"), rank // 4, axis=-1)
    stride = rng.uniform(0.4, 1.0, size=(*_SHAPE, 1))
    moved = z + stride * (drawn(leaders) - z + drawn(first) - drawn(second))
    return np.where(rng.random(z.shape) < 0.9, moved, z)
