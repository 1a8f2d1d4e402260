"""A family of laws, from which an adversary picks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verification.methods.tail.exact import Binomial, Exact, Walk
from verification.methods.tail.sampled import Sampled
from verification.statement import literal


@dataclass(frozen=True)
class Family:
    """Laws built on n trials that succeed with chance p, with the domain of each of their `variables`.

    `definitions` give the quantities that a claim may name, in terms of the variables and the `count` of
    successes. In a family that is `anytime` they may use the time `t`, and the claim is made at every
    t ≤ n. `samples` are simulations of further members, which no binomial describes.
    """

    label: str
    definitions: Mapping[str, str]
    variables: Mapping[str, Any] = field(default_factory=dict)
    given: tuple[str, ...] = ()
    anytime: bool = False
    samples: tuple[Sampled, ...] = ()

    def domains(self) -> dict[str, Any]:
        return {"n": "integer >= 1", "p": "(0, 1)", **self.variables}

    def hypotheses(self) -> tuple[str, ...]:
        return (*self.given, "t <= n") if self.anytime else self.given

    def quantities(self) -> set[str]:
        return {"count", *self.definitions, *["t"] * self.anytime}

    def member(self, values: Mapping[str, Any], label: str = "") -> Exact:
        label = label or f"{self.label}, at {listed(values)}"
        return (Walk if self.anytime else Binomial)(label, values, definitions=self.definitions)

    def last_step(self, values: Mapping[str, Any]) -> Binomial:
        """A member that is seen only at t = n, and so may be long."""
        definitions = {**({"t": "n"} if self.anytime else {}), **self.definitions}
        return Binomial(f"{self.label}, at {listed(values)}", values, definitions=definitions)


def listed(values: Mapping[str, Any]) -> str:
    texts = {name: literal(number) for name, number in values.items()}
    return ", ".join(
        f"{name} = {text}" if len(text) <= 9 else f"{name} ≈ {float(values[name]):.5g}"
        for name, text in texts.items()
    )
