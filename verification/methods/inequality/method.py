"""The method: search a little, try to prove, then search in earnest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import islice
from math import exp
from typing import Any, Self

import sympy

from verification.evidence import Evidence, Finding, Witness
from verification.method import Method, Mutant, Probe, right_sides, with_right_side
from verification.methods.inequality.search import Aim, Search
from verification.methods.inequality.sharpness import sharp_constant
from verification.methods.inequality.shrinking import shrunk
from verification.methods.inequality.slack import OPPOSED
from verification.methods.inequality.witnesses import Case, Exact
from verification.runs import Run
from verification.statement import (
    Outcome,
    Statement,
    StatementError,
    compare,
    decide,
    literal,
    nodes,
    to_text,
    written,
)
from verification.statement.nodes import Tree

_FIRST_LOOK = 25_000.0
_SHRINKING = 150_000.0
_MOST_PROBES = 24


class Inequality(Method):
    """`claim` holds for all values of `variables` that meet `given`.

    Conditions are text in the statement language or sympy relations; equations and the Loewner order are
    welcome too. `variables` maps each name to its domain, such as "positive", "integer>=1" or "psd(d)".
    `patience` multiplies the number of evaluations that the search may make.
    """

    name = "inequality"

    def __init__(
        self,
        claim: str | Tree,
        variables: Mapping[str, str],
        given: Sequence[str | Tree] = (),
        patience: float = 1,
    ) -> None:
        self.statement = Statement.parse(claim, variables, given)
        self.patience = patience

    def _with(self, statement: Statement, patience: float | None = None) -> Self:
        changed = copy(self)
        changed.statement, changed.patience = statement, patience or self.patience
        return changed

    def formulas(self) -> Sequence[Tree]:
        return nodes.conjuncts(self.statement.claim)

    def conditions(self) -> Sequence[Tree]:
        return self.statement.given

    def names(self) -> Mapping[str, Tree]:
        return {name: sympy.Symbol(name) for name in self.statement.variables}

    def parts(self) -> Mapping[str, Tree]:
        claim = self.statement.claim
        return (
            {"form": claim.operands[0]} if nodes.is_call(claim, "psd", "pd") else right_sides(self.formulas())
        )

    def edited(self, part: str, expression: Tree) -> Self:
        claim, expression = self.statement.claim, written(expression)
        if nodes.is_call(claim, "psd", "pd"):
            claim = nodes.call(claim.name, expression)
        else:
            parts = with_right_side(self.formulas(), part, expression)
            claim = nodes.call("and", *parts) if parts[1:] else parts[0]
        statement = replace(self.statement, claim=claim)
        statement.check_shapes()
        return self._with(statement)

    def pinnable(self) -> Mapping[str, str]:
        return {name: str(domain) for name, domain in self.statement.variables.items()}

    def pinned(self, name: str, value: Tree) -> Self:
        given = (compare("==", sympy.Symbol(name), written(value)), *self.statement.given)
        return self._with(replace(self.statement, given=given))

    def probes(self) -> Iterator[Probe]:
        """The mutants of the bound, and each hypothesis dropped. They share one budget."""
        probes: list[Probe] = []
        with suppress(StatementError):  # A mutant of an array expression may not have a shape.
            probes.extend(islice(super().probes(), _MOST_PROBES))
        given = self.statement.given
        for at, hypothesis in enumerate(given):
            name = f"hypothesis {to_text(hypothesis)} dropped"
            weaker = self._with(replace(self.statement, given=given[:at] + given[at + 1 :]))
            probes.append(Probe(name, (Mutant(name, weaker),)))
        share = self.patience**0.5 / max(4, len(probes))
        for probe in probes:
            mutants = [(m, m.method) for m in probe.mutants if isinstance(m.method, Inequality)]
            yield replace(
                probe, mutants=tuple(replace(m, method=i._with(i.statement, share)) for m, i in mutants)
            )

    def judge(self, run: Run, data: Sequence[Any]) -> Evidence:
        search = Search(
            self.statement, run.rng("inequality"), Aim.ANY_WITNESS if run.probe else Aim.SMALL_WITNESS
        )
        budget = self.patience * run.budget(300_000, 450_000, 2_000_000)
        if run.probe:
            with suppress(StatementError):
                search.run(self.patience * 450_000)
        else:
            search.run(_FIRST_LOOK)
            if search.findings.witness is None and (evidence := self._by_proof(search, budget)):
                return evidence
            search.run(budget)
        findings = search.findings
        if findings.witness:
            values = self._written(search, findings.witness, Outcome.VIOLATED, 0 if run.probe else _SHRINKING)
            if values is not None:
                return self._refutation(values, search, None if run.probe else run)
        if findings.undefined and not run.probe:
            values = self._written(search, findings.undefined, Outcome.UNDEFINED, _SHRINKING / 4)
            if values is not None:
                summary = f"The hypotheses hold, but the claim has no value: {search.examiner.fault(values)}."
                witness = Witness(summary, (self.statement.certificate(values),))
                detail = "The search found no violation where the claim is defined."
                return Evidence(Finding.UNDEFINED, self.statement.scope_text(), detail, witness)
        return self._support(search)

    def _by_proof(self, search: Search, budget: float) -> Evidence | None:
        """A proof, unless the hypotheses may be vacuous; or a witness that z3 suggests."""
        if any(domain.shape for domain in self.statement.variables.values()) or search.findings.undefined:
            return None
        from verification.methods.inequality import proofs, smt  # z3 is slow to load.

        resources = 300_000
        answer = smt.ask(self.statement, resources)
        if answer.suggestion is not None:
            search.consider(answer.suggestion)
            if search.findings.witness or search.findings.undefined:
                return None
        detail = "z3 shows that no admissible case breaks the claim or leaves it undefined."
        proof = (
            detail
            if answer.is_proved
            else proofs.other_proof(self.statement, resources // 10, search.consider)
        )
        if proof and not search.examiner.is_inhabited:
            example = smt.ask(replace(self.statement, claim=sympy.false), resources)
            if example.is_proved:
                return Evidence(
                    Finding.UNDECIDED, self.statement.scope_text(), "No case meets the hypotheses.", cases=0
                )
            if example.suggestion is not None:
                search.consider(example.suggestion)
            while not search.examiner.is_inhabited and search.effort < budget and not search.findings.witness:
                search.run(search.effort + _FIRST_LOOK)
        if proof and search.findings.witness:
            raise AssertionError(f"a proved statement has a certified counterexample ({proof})")
        if proof and search.examiner.is_inhabited:
            return Evidence(Finding.PROOF, self.statement.scope_text(), proof)
        return None

    def _written(self, search: Search, case: Case, wanted: Outcome, allowance: float) -> Exact | None:
        examiner = search.examiner
        values = shrunk(examiner, case, wanted, allowance) if allowance else examiner.values(case)
        return values if values is not None and examiner.is_writable(values) else None

    def _refutation(self, values: Exact, search: Search, run: Run | None) -> Evidence:
        certificate = self.statement.certificate(values)
        if run is None:
            return Evidence(Finding.COUNTEREXAMPLE, "", witness=Witness("", (certificate,)))
        left, right = certificate.sides()
        if nodes.is_call(self.statement.claim, "psd", "pd"):
            summary = f"The least eigenvalue is {left}."
        elif any(formula.is_Relational for formula in self.formulas()):
            summary = f"The left side is {left} and the right side is {right}."
        else:
            summary = "The claim is false here."
        sharp = sharp_constant(
            self.statement, values, run.rng("sharp constant"), 400_000 * self.patience**0.5
        )
        return Evidence(
            Finding.COUNTEREXAMPLE,
            self.statement.scope_text(),
            "The witness meets every hypothesis and breaks the claim, in rational or ball arithmetic.",
            Witness(summary, (certificate,)),
            cases=search.findings.admissible or None,
            figures={sharp.name: sharp.estimate} if sharp else {},
        )

    def _support(self, search: Search) -> Evidence:
        findings, scope = search.findings, self.statement.scope_text()
        if findings.witness or findings.is_suspect:
            detail = "The search met a likely counterexample, but could not certify it within the limits."
            return Evidence(Finding.UNDECIDED, scope, detail, cases=findings.admissible)
        if not search.examiner.is_inhabited:
            detail = "The search found no case that is certain to meet the hypotheses and to have a value."
            return Evidence(Finding.UNDECIDED, scope, detail, cases=0)
        ranges = [
            f"{name} from {literal(low)} to {literal(high)}" for name, (low, high) in findings.sizes.items()
        ]
        if len(findings.sizes) < len(self.statement.variables):
            ranges.append("magnitudes from 1e-60 to 1e60, as the domains allow")
        detail = (
            f"No violation in {max(findings.admissible, 1):,} admissible cases; searched {', '.join(ranges)}."
        )
        if findings.degenerate and (values := search.examiner.values(findings.degenerate)):
            place = ", ".join(f"{name} = {literal(value)}" for name, value in values.items())
            detail += f" Cases without a value were passed over ({search.examiner.fault(values)} at {place})."
        return Evidence(
            Finding.NO_VIOLATION,
            scope,
            detail,
            factor=self._factor(search),
            cases=max(findings.admissible, 1),
        )

    def _factor(self, search: Search) -> float | None:
        """The least ratio of the sides, if it was met where they are positive, so that scaling tightens."""
        claim = self.statement.claim
        if not claim.is_Relational or claim.rel_op in ("==", "!="):
            return None
        is_tie = nodes.call("and", compare(">", claim.rhs, sympy.S.Zero), compare("==", *claim.args))
        for values in map(search.examiner.values, search.findings.ties[:10]):
            if values and decide(is_tie, values):
                return 1.0
        finds = sorted(
            (find for find in search.findings.finds if not find.terrain.by_terms), key=lambda find: find.cost
        )
        for find in finds[:8]:
            if find.cost < min(OPPOSED, 600) and find.meets(compare(">", claim.rhs, sympy.S.Zero)):
                return float(f"{exp(find.cost):.4g}")
        return None
