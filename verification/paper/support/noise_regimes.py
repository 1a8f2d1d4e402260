"""One regime for each term of a self-normalised bound, shared by Lemmas G.2 and G.3."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from numerics.designs import adaptive_design, orthogonal_design
from verification.methods.tail import Binomial, Experiment, Sampled, self_normalised
from verification.methods.tail.families import design
from verification.runs import Job

SCOPE = (
    "two-point noise with mass just above δ, a fair walk at every time, and orthogonal and adaptive designs "
    "up to d = 1e30"
)
_PLAIN = {"d": 1, "n": 1, "p": Fraction(1, 2), "L": 1, "lambda": 1, "R": 1, "delta": Fraction(1, 10)}
_SMALL = Fraction(1, 100)


def repeated(label: str, is_bounded: bool, **values: Any) -> Experiment:
    """One feature of norm L for n steps, with two-point noise. `ridge` stands for λ."""
    values["lambda"] = values.pop("ridge", 1)
    return self_normalised(is_bounded).member(_PLAIN | values, label)


def at_plain_values(sample: Sampled) -> Sampled:
    return replace(sample, values={"R": 1, "delta": _PLAIN["delta"], **sample.values})


def regimes(is_bounded: bool) -> list[Experiment]:
    """All have L ≤ 1. The noise is R-subgaussian, or at most R in size if `is_bounded`."""
    rare = Fraction(1, 10**30)
    adaptive = Job(adaptive_design, (4, 60, float(_SMALL), 500))
    orthogonal = Job(orthogonal_design, (32, 16, 1.0, 500))
    return [
        repeated(
            "one step whose noise is high with chance 2δ, at δ = 1e-30",
            is_bounded,
            p=2 * rare,
            delta=rare,
            R=10**12,
            ridge=_SMALL,
        ),
        repeated("one step of noise ±R, at δ = 0.9", is_bounded, delta=Fraction(9, 10), ridge=Fraction(1, 4)),
        repeated("a fair walk of 100 steps, at δ = 0.1", is_bounded, n=100, L=_SMALL, ridge=_SMALL**2),
        _one_round(_SMALL),
        _one_round(10**6),
        at_plain_values(design("an adaptive design with d = 4 and 60 steps", adaptive, 4, 60, _SMALL)),
        at_plain_values(design("an orthogonal design with d = 32 and 512 steps", orthogonal, 32, 512)),
    ]


def _one_round(ridge: Fraction | int) -> Binomial:
    """Noise ±R along each axis once. No sign changes the statistic, so one trial stands for them all."""
    definitions = {
        "t": "d",
        "sigma": "R",
        "noise": "L*R*sqrt(d/(lambda + L**2))",
        "information": "d*log(1 + L**2/lambda)",
    }
    label = f"noise ±R along each of 1e30 axes, at λ = {float(ridge):g}"
    return Binomial(label, _PLAIN | {"d": 10**30, "lambda": ridge, "R": 10**6}, definitions=definitions)
