"""Laws of a feature vector on which Lemmas G.5 and G.6 are tested."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numerics.random_matrices import gram_matrices
from verification.methods.tail import Binomial, Experiment, Sampled
from verification.runs import Job

HYPOTHESES = ("the features φ_k are independent draws from one law", "‖φ‖ ≤ C")
MOMENTS = {
    "largest_norm": "max(norm(features, axis=1))",
    "G": "sum(chances[i]*outer(features[i], features[i]) for i in range(len(features)))",
    "inverse_norm": "1/eigmin(G)",
}
"""From the rows of `features` and their `chances`."""
GIVEN = ("largest_norm <= C", "simplex(chances)")
_TWO_AXES = {
    "n": "K",
    "deviation": "C**2*abs(count/K - p)",
    "stretch": "sqrt(max(p*C**2/(count*C**2 + lambda), (1 - p)*C**2/((K - count)*C**2 + lambda)))",
}


@dataclass(frozen=True)
class FeatureLaw:
    """The `values` d, C, features, chances, lambda and delta. With p among them, there are just two axes."""

    label: str
    values: Mapping[str, Any]

    def experiment(self, episodes: int) -> Experiment:
        """Exact for two axes, and otherwise simulated."""
        values = {**self.values, "K": episodes}
        label = f"{self.label}, with K = {episodes:,} and δ = {float(values['delta']):g}"
        if "p" in values:
            return Binomial(label, values, definitions=MOMENTS | _TWO_AXES)
        arguments = (values["features"], values["chances"], episodes, values["lambda"], 2000)
        return Sampled(label, values, Job(gram_matrices, arguments), definitions=MOMENTS)


def two_axes(p: Fraction, length: Fraction | int, ridge: Fraction | int, delta: Fraction) -> FeatureLaw:
    values = {"d": 2, "C": length, "p": p, "features": ((length, 0), (0, length)), "chances": (p, 1 - p)}
    label = f"two axes of length {length} with chances {p} and {1 - p}, λ = {ridge}"
    return FeatureLaw(label, values | {"lambda": ridge, "delta": delta})


def oblique() -> FeatureLaw:
    rows = ((9, 0, 0), (3, 6, 6), (6, -6, 3), (1, 4, -8), (0, 0, 0))
    features = tuple(tuple(Fraction(entry, 9) for entry in row) for row in rows)
    values = {"d": 3, "C": 1, "features": features, "chances": (Fraction(1, 5),) * 5}
    return FeatureLaw(
        "five oblique features in three dimensions", values | {"lambda": 1, "delta": Fraction(1, 10)}
    )
