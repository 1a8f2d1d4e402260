"""Linear identities between the quantities of an MDP, by induction on its horizon."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from theory.sums import Law, Summand, normal_form


@dataclass(frozen=True)
class Induction:
    """Quantities of an MDP, defined from its first step and from arrays that describe the steps after it.

    `now` defines each quantity. `later(t)` gives the same quantities for the shorter MDP that starts in
    state t, and `average` is the mean over that state. The arrays in `future` are zero at horizon 1.
    An identity holds at every horizon if its residual is 0 at horizon 1 and is, at any other, the average
    of the shorter MDP's residuals.
    """

    now: Mapping[sp.Symbol, sp.Expr]
    later: Callable[[sp.Expr], Mapping[sp.Symbol, sp.Expr]]
    average: Callable[[Summand], sp.Expr]
    future: Sequence[sp.IndexedBase]
    laws: Sequence[Law]

    def base(self, residual: sp.Expr) -> sp.Expr:
        """The residual at horizon 1."""
        return self._combine(residual, self._bases)

    def step(self, residual: sp.Expr) -> sp.Expr:
        """The residual less the average of the shorter MDP's residuals."""
        return self._combine(residual, self._steps)

    def proves(self, relation: sp.Basic) -> bool:
        if not isinstance(relation, sp.Eq):
            return False
        residual = relation.lhs - relation.rhs
        return self._is_linear(residual) and self.base(residual) == 0 and self.step(residual) == 0

    def derive(self, target: sp.Symbol) -> sp.Expr:
        """The one linear combination of the other quantities that equals `target` at every horizon."""
        weights = {quantity: sp.Dummy() for quantity in self.now if quantity != target}
        guess = sum(weight * quantity for quantity, weight in weights.items())
        equations: list[sp.Expr] = []
        for left_over in (self.base(target - guess), self.step(target - guess)):
            coefficients: dict[sp.Expr, sp.Expr] = {}
            for term in sp.Add.make_args(left_over):
                monomial, weight = term.as_independent(*weights.values(), as_Add=False)
                number, monomial = monomial.as_coeff_Mul()
                coefficients[monomial] = coefficients.get(monomial, 0) + number * weight
            equations += coefficients.values()
        (solution,) = sp.solve(equations, list(weights.values()), dict=True)
        return sp.sympify(guess).xreplace(solution)

    @cached_property
    def _bases(self) -> dict[sp.Symbol, sp.Expr]:
        def last(definition: sp.Expr) -> sp.Expr:
            entries = [entry for entry in definition.atoms(sp.Indexed) if entry.base in self.future]
            return normal_form(definition.xreplace(dict.fromkeys(entries, sp.S.Zero)), self.laws)

        return {quantity: last(definition) for quantity, definition in self.now.items()}

    @cached_property
    def _steps(self) -> dict[sp.Symbol, sp.Expr]:
        def increment(quantity: sp.Symbol) -> sp.Expr:
            return normal_form(
                self.now[quantity] - self.average(lambda t: self.later(t)[quantity]), self.laws
            )

        return {quantity: increment(quantity) for quantity in self.now}

    def _is_linear(self, residual: sp.Expr) -> bool:
        terms = sp.Add.make_args(sp.expand(residual, deep=False))
        return all(term.as_coeff_Mul(rational=True)[1] in self.now for term in terms)

    def _combine(self, residual: sp.Expr, forms: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
        residual = sp.expand(residual)
        return sp.Add(
            *(
                weight * term
                for quantity, form in forms.items()
                for weight in sp.Add.make_args(residual.coeff(quantity))
                for term in sp.Add.make_args(form)
            )
        )
