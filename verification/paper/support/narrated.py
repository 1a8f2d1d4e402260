"""Exact cases whose counterexample is told in the claim's own words."""

from dataclasses import dataclass, replace

import sympy as sp

from verification.evidence import Evidence
from verification.methods.cases import OnCases, _Instance
from verification.methods.rate.wording import filled
from verification.runs import Run
from verification.statement import Outcome


@dataclass(frozen=True)
class Narrated(OnCases):
    """`summary` is formatted with the failing case's quantities. It describes the claim as it was written."""

    summary: str = ""

    def edited(self, part: str, expression: sp.Basic) -> OnCases:
        return OnCases.edited(replace(self, summary=""), part, expression)

    def _failure(self, instance: _Instance, relation: sp.Basic, outcome: Outcome, run: Run) -> Evidence:
        if run.probe or not self.summary or outcome is not Outcome.VIOLATED:
            return super()._failure(instance, relation, outcome, run)
        evidence = super()._failure(instance, relation, outcome, replace(run, probe=True))
        assert evidence.witness is not None
        return replace(
            evidence, witness=replace(evidence.witness, summary=filled(self.summary, instance.decider))
        )
