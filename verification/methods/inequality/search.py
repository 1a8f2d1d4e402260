"""The search for a counterexample: many short expeditions, each over its own terrain.

The course of a search depends on the seed alone. A larger budget only lets it go on for longer.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from math import prod

import numpy as np

from verification.methods.inequality import evolution
from verification.methods.inequality.charts import Chart, make_chart
from verification.methods.inequality.landscape import INADMISSIBLE, NO_VALUE, Landscape, Terrain, shape_at
from verification.methods.inequality.layouts import Floats, Layout, Linear, Logarithmic, Patterned
from verification.methods.inequality.sizes import Sizes, SizeSampler
from verification.methods.inequality.slack import UNSURE
from verification.methods.inequality.witnesses import DIGITS, Case, Examiner
from verification.statement import Outcome, Statement, Undefined
from verification.statement.errors import TooLarge
from verification.statement.nodes import Tree

_SPREADS = np.array([0, 1, 1, 2, 3, 6, 15, 40, 90])
_EXPEDITION = 90_000.0
"""The effort after which an expedition turns back."""
_GENERATION = 2500.0
_MOST_FREE_ENTRIES = 64
_TIGHT = 1e-7
_CHARTS = 6


@dataclass(frozen=True)
class Find:
    """The best case of one expedition."""

    terrain: Terrain
    genes: Floats
    cost: float

    def meets(self, condition: Tree) -> bool:
        return bool(0 < Landscape(condition, self.terrain).costs(self.genes[:, None])[0] < UNSURE)


@dataclass
class Findings:
    witness: Case | None = None
    undefined: Case | None = None
    """An admissible case in which the claim has no value."""
    degenerate: Case | None = None
    """The same, but only because of special entries in a vector or matrix, as in 0*log(0)."""
    admissible: int = 0
    is_inhabited: bool = False
    """Whether some case is known exactly to meet the hypotheses and the claim."""
    is_suspect: bool = False
    """Whether floats saw a violation that exact arithmetic could neither confirm nor dismiss."""
    finds: list[Find] = field(default_factory=list)
    sizes: dict[str, tuple[Fraction, Fraction]] = field(default_factory=dict)


class Search:
    """With `certifies` off it only minimises the slack, through 0 and beyond."""

    def __init__(self, statement: Statement, rng: np.random.Generator, certifies: bool = True) -> None:
        self.statement, self.rng, self.certifies = statement, rng, certifies
        self.sampler, self.examiner = SizeSampler(statement), Examiner(statement)
        self.findings = Findings()
        self._charts: dict[int, Chart] = {}
        self._effort = 0.0
        self._plan = self._expeditions()

    @property
    def effort(self) -> float:
        return self._effort + self.examiner.effort

    def run(self, budget: float) -> Findings:
        """Go on until there is a witness, or the effort since the start is past the budget."""
        while self.findings.witness is None and self.effort < budget:
            self._effort += 300
            next(self._plan)
        return self.findings

    def _expeditions(self) -> Iterator[None]:
        for offset in (0, 1, 2) if self.sampler.names else (0,):
            if terrain := self._terrain(dict.fromkeys(self.sampler.names, offset), is_plain=True):
                yield from self._survey(terrain)
        for number in count():
            terrain, start = self._next_terrain(number)
            if terrain is not None:
                yield from self.explore(terrain, start)
            yield

    def _next_terrain(self, number: int) -> tuple[Terrain | None, Floats | None]:
        rng, names, finds = self.rng, self.sampler.names, self.findings.finds
        if number % 8 == 5:
            tight = [find for find in finds if find.cost < 1e-4 and not find.terrain.is_fine]
            tight = [
                find
                for find in tight
                if len(find.genes) <= 24 and max(find.terrain.sizes.values(), default=0) < 6
            ]
            if tight and number % 16 == 13:
                find = tight[rng.integers(len(tight))]
                return replace(find.terrain, is_fine=True, by_terms=False), find.genes
            terrain = self._terrain({name: rng.integers(3) for name in names})
            return terrain and replace(terrain, is_fine=True, by_terms=False), None
        if names and number % 4 == 3 and (parent := self._promising()):
            return self._resized(parent), parent.genes
        if number % 4 != 1:
            offsets = {name: rng.choice([0, 1, 1, 1, 2, 2, 3, 4, 5]) if number else 1 for name in names}
            return self._terrain(offsets, is_plain=number == 0), None
        reach = {
            name: rng.choice([rng.uniform(0, 0.3), rng.uniform(0.4, 1), rng.uniform(0.7, 1)])
            for name in names
        }
        offsets = {name: self.sampler.ceilings[name] ** reach[name] - 1 for name in names}
        return self._terrain(offsets, is_large=True), None

    def _promising(self) -> Find | None:
        """A find with little slack. One with none is a case of equality, which says nothing of other sizes."""
        finds = [
            f
            for f in self.findings.finds
            if abs(f.cost) > _TIGHT and f.cost < UNSURE and not f.terrain.is_fine
        ]
        finds.sort(key=lambda find: (find.terrain.by_terms, find.cost))
        return finds[int(self.rng.random() ** 3 * len(finds))] if finds else None

    def _resized(self, parent: Find) -> Terrain | None:
        sizes, terrain = dict(parent.terrain.sizes), parent.terrain
        growth = self.rng.choice([1.5, 2, 3, 6])
        for name in self.rng.permutation(self.sampler.names)[: self.rng.integers(1, len(sizes) + 1)]:
            if self.statement.variables[name].is_integer:
                ceiling = self.sampler.ceilings[name]
                grown = int(sizes[name] * growth ** (2 if ceiling > 10_000 else 1)) + 1
                sizes[name] = max(sizes[name], Fraction(min(grown, ceiling)))
        if not self.sampler.admits(sizes):
            return None
        if all(terrain.layouts[c.name] is Patterned for c in terrain.chart.coordinates if c.shape):
            return replace(terrain, sizes=sizes)
        return self._over(sizes, terrain.chart, is_plain=False, is_large=self.rng.random() < 0.7)

    def _terrain(
        self, offsets: dict[str, float], is_plain: bool = False, is_large: bool = False
    ) -> Terrain | None:
        self._effort += 400 * len(offsets)
        sizes = self.sampler.draw(self.rng, offsets)
        which = 0 if is_plain or self.rng.random() < 0.4 else int(self.rng.integers(_CHARTS))
        if which not in self._charts:
            self._effort += 1000 + 500 * len(self.statement.given)
            self._charts[which] = make_chart(self.statement, self.rng if which else None)
        return None if sizes is None else self._over(sizes, self._charts[which], is_plain, is_large)

    def _over(self, sizes: Sizes, chart: Chart, is_plain: bool, is_large: bool) -> Terrain | None:
        rng = self.rng
        layouts: dict[str, type[Layout]] = {}
        echoes = {}
        style, has_echoes = (
            rng.choice([Linear, Linear, Logarithmic, Patterned]),
            rng.random() < 0.2 and not is_plain,
        )  # type: ignore[arg-type]
        for at, coordinate in enumerate(chart.coordinates):
            try:
                entries = prod(shape_at(coordinate.shape, sizes))
            except Undefined:
                return None
            if entries > 300_000:
                return None
            if not coordinate.shape:
                layouts[coordinate.name] = Logarithmic if is_plain or rng.random() < 0.85 else Linear
            elif is_large or entries > _MOST_FREE_ENTRIES:
                layouts[coordinate.name] = Patterned
            else:
                layouts[coordinate.name] = Linear if is_plain or rng.random() < 0.15 else style
            alike = [
                c.name
                for c in chart.coordinates[:at]
                if (c.kind, c.shape) == (coordinate.kind, coordinate.shape)
            ]
            if has_echoes and alike and rng.random() < 0.7:
                echoes[coordinate.name] = alike[rng.integers(len(alike))]
        return Terrain(
            chart, sizes, layouts, echoes, by_terms=self.certifies and not is_plain and rng.random() < 0.2
        )

    def _costs(self, landscape: Landscape, genes: Floats) -> Floats:
        before = landscape.effort
        try:
            costs = landscape.costs(genes)
        finally:
            self._effort += landscape.effort - before + 250 + 0.1 * genes.size
        if admissible := int((costs < NO_VALUE).sum()):
            self.findings.admissible += admissible
            for name, size in landscape.terrain.sizes.items():
                low, high = self.findings.sizes.get(name, (size, size))
                self.findings.sizes[name] = min(low, size), max(high, size)
        return costs

    def _population(self, landscape: Landscape, start: Floats | None) -> tuple[Floats, Floats, float]:
        """A first sample as large as its cost allows, the costs, and the effort that one more case takes."""
        efforts = []
        for size in (1, 3):
            before = landscape.effort
            genes = landscape.draw(self.rng, np.full(size, 0.0 if size > 1 else 1.0))
            if start is not None and len(start) == len(genes):
                genes[:, 0] = start
            costs = self._costs(landscape, genes)
            efforts.append(landscape.effort - before)
            if efforts[-1] > 2 * _EXPEDITION and size == 1:
                return genes, costs, efforts[0]
        each = max((efforts[1] - efforts[0]) / 2, 0.5)
        size = int(np.clip(max(_EXPEDITION / 4, 2 * efforts[0]) / each, 2, 1500))
        more = landscape.draw(self.rng, self.rng.choice(_SPREADS[: self.rng.choice([5, 7, 9, 9])], size))
        return np.hstack([genes, more]), np.concatenate([costs, self._costs(landscape, more)]), each

    def _survey(self, terrain: Terrain) -> Iterator[None]:
        """Round numbers first: they give the plainest witnesses, and the ties that break a strict claim."""
        landscape = Landscape(self.statement.claim, terrain)
        genes = landscape.draw(self.rng, np.zeros(int(np.clip(20_000 // (landscape.entries + 1), 1, 400))))
        try:
            costs = self._costs(landscape, genes)
        except TooLarge:
            return
        plainest = np.argsort(np.abs(genes).clip(max=3).sum(axis=0), kind="stable")
        for low, high, tries in (
            (-np.inf, 0, 3),
            (UNSURE, NO_VALUE, 6),
            (NO_VALUE, INADMISSIBLE, 4),
            (0, UNSURE, 1),
        ):
            for at in plainest[(low <= costs[plainest]) & (costs[plainest] < high)][:tries]:
                self._examine(landscape, genes[:, at], (6,))
                yield

    def explore(self, terrain: Terrain, start: Floats | None = None) -> Iterator[None]:
        """Sample a terrain, improve the best of the sample, and examine what comes of it."""
        landscape = Landscape(self.statement.claim, terrain)
        best = None
        try:
            for best in self._descent(landscape, start):
                if best.cost < 0 and self.certifies:
                    break
                yield
        except TooLarge:
            pass
        if best is None:
            return
        if best.cost < 0 and self.certifies:
            self._examine(landscape, best.genes, DIGITS)
            return
        self.findings.finds.append(best)
        if best.cost < NO_VALUE and not self.findings.is_inhabited:
            self._examine(landscape, best.genes, (3, 17))
        elif landscape.entries < 20 and (best.cost < 1e-5 or UNSURE <= best.cost < INADMISSIBLE):
            self._examine(landscape, best.genes, (1,))

    def _descent(self, landscape: Landscape, start: Floats | None) -> Iterator[Find]:
        terrain, rng = landscape.terrain, self.rng
        fresh, costs, each = self._population(landscape, start)
        order = np.argsort(costs, kind="stable")
        best = Find(terrain, fresh[:, order[0]], float(costs[order[0]]))
        yield best
        if not len(fresh):
            return
        blank = np.flatnonzero(costs == NO_VALUE)
        if len(blank) and landscape.entries < 20 and self.findings.undefined is None and self.certifies:
            self._examine(landscape, fresh[:, blank[np.abs(fresh[:, blank]).max(axis=0).argmin()]], (6,))
        size = min(int(np.clip(_GENERATION / each, 16, 96)), len(order))
        allowance = _EXPEDITION * (2 if terrain.is_fine else 1)
        gain, floor = (0.02, 1e-40 if terrain.is_fine else 1e-11) if self.certifies else (1e-5, -np.inf)
        if size < 8:
            return

        def costs_of(genes: Floats) -> Floats:
            return self._costs(landscape, genes)

        # Cases of equality would crowd out the rest, so half of the expeditions leave them behind.
        if start is None and rng.random() < 0.5 and (loose := order[costs[order] > 1e-3]).size >= size:
            order = loose
        local = start is not None and terrain.is_fine
        chosen = order[:size]
        genes, cost = fresh[:, chosen[0]], float(costs[chosen[0]])
        stages = (
            ()
            if local
            else evolution.differential(costs_of, fresh[:, chosen], costs[chosen], fresh, rng, gain)
        )
        for genes, cost in stages:
            best = Find(terrain, genes, cost) if cost < best.cost else best
            yield best
            if landscape.effort > 0.6 * allowance or 0 < cost < floor:
                break
        if 2 * len(genes) * each > allowance:
            return
        step = 1e-5 if local else rng.choice([0.03, 0.3])
        for genes, cost in evolution.adaptive(costs_of, genes, cost, step, size, rng, gain):  # noqa: B020
            best = Find(terrain, genes, cost) if cost < best.cost else best
            yield best
            is_closing_in = landscape.effort < 2.5 * allowance and cost < 0.05
            if (landscape.effort > allowance and not is_closing_in) or 0 < cost < floor:
                return

    def _examine(self, landscape: Landscape, genes: Floats, digits: tuple[int, ...]) -> None:
        """Check a case exactly, at each of these roundings."""
        terrain, findings = landscape.terrain, self.findings
        if findings.witness or not self.certifies:
            return
        full = Case.of(terrain.chart, terrain.sizes, landscape.coordinates(genes[:, None]))
        limit = self.examiner.effort + 3 * _EXPEDITION
        for places in digits:
            if self.examiner.effort > limit and places != digits[-1]:
                continue
            case = full if places == DIGITS[-1] else full.rounded(places)
            outcome = self._record(case)
            if outcome is Outcome.VIOLATED:
                return
            findings.is_suspect |= outcome is Outcome.UNDECIDED and digits[0] == 0 and places == DIGITS[-1]

    def _record(self, case: Case) -> Outcome:
        findings, outcome = self.findings, self.examiner.outcome(self.examiner.values(case))
        findings.is_inhabited |= outcome is Outcome.SATISFIED
        if outcome is Outcome.VIOLATED:
            findings.witness = case
        if outcome is Outcome.UNDEFINED and findings.undefined is None:
            if self.examiner.outcome(self.examiner.values(case.disturbed(self.rng))) is Outcome.UNDEFINED:
                findings.undefined = case
            findings.degenerate = findings.degenerate or case
        return outcome

    def consider(self, values: Sizes) -> None:
        """Examine values of scalar variables that come from elsewhere."""
        whole = {
            name: Fraction(round(x)) if self.statement.variables[name].is_integer else x
            for name, x in values.items()
        }
        self._record(
            Case(Chart((), (), ()), {}, {name: np.array(x, dtype=object) for name, x in whole.items()})
        )
