"""The tail method: a bound on a probability, put to exact laws and to simulation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, ClassVar

import sympy as sp

from numerics.errors import InputError
from verification.evidence import Evidence, Finding
from verification.method import Method, with_right_side
from verification.methods.tail.assertion import Assertion, read_claim, read_condition
from verification.methods.tail.experiment import Experiment, Reading
from verification.methods.tail.summary import summarise
from verification.runs import Job, Run
from verification.statement import nodes, to_text, written
from verification.statement.nodes import Tree


@dataclass(frozen=True)
class Tail(Method):
    """`claim` fails with probability at most `failure`, or else it reads `P(event) <= bound`."""

    claim: Any
    experiments: Any
    given: Sequence[Any] = ()
    failure: Any = "delta"
    scope: str = ""

    name: ClassVar[str] = "tail"

    def __post_init__(self) -> None:
        names = self._known()
        claim, failure = read_claim(self.claim, self.failure, names, True)
        object.__setattr__(self, "claim", claim)
        object.__setattr__(self, "failure", failure)
        object.__setattr__(self, "given", tuple(read_condition(text, names, True) for text in self.given))

    def _known(self):
        return {n: sp.Symbol(n) for e in self.experiments for n in (*e.values, *e.definitions)}

    def formulas(self) -> Sequence[sp.Basic]:
        return self.claim

    def conditions(self) -> Sequence[sp.Basic]:
        return self.given

    def names(self):
        return {**self._known(), **super().names()}

    def edited(self, part: str, expression: sp.Basic) -> "Tail":
        return replace(self, claim=with_right_side(self.claim, part, expression))

    def jobs(self, run: Run) -> Sequence[Job]:
        return [job for e in self.experiments for job in e.jobs(run)]

    def judge(self, run, data):
        assertion = Assertion(tuple(map(written, self.claim)), None, written(self.failure), tuple(map(written, self.given)))
        results, readings, skipped = iter(data), [], []
        for e in self.experiments:
            blocks, local = list(islice(results, len(e.jobs(run)))), e.localised(assertion)
            if not e.admits(local):
                skipped.append(e.label)
            elif reading := e.weigh(local, run, blocks, 0):
                readings.append(reading)
        return summarise(readings, self.scope or "; ".join(e.label for e in self.experiments), skipped)
