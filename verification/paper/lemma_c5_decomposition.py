"""Equations (8) and (32), which split the Bellman error into a ridge bias and a noise term."""

from theory import ridge
from verification.claims import Role, claim
from verification.method import Method
from verification.paper.support.ridge_cases import DECOMPOSITION, identities


@claim(
    "lemma-C.5/decomposition",
    role=Role.STEP,
    place="Equations (8) and (32)",
    title="The Bellman error is a ridge bias minus a noise term",
    statement="φᵀ(w − ŵ) is term (i) minus term (ii), and term (i) equals λφᵀΛ̂⁻¹w.",
    uses=["theorem-3.2/weighted-ridge"],
    repairs=["lemma-C.5/decomposition-printed"],
    comment="This is the sign that the authors meant. They go on to bound each term in absolute value.",
)
def decomposition() -> Method:
    return identities(DECOMPOSITION, ridge.TWO_TERMS, ridge.RIDGE_BIAS)


@claim(
    "lemma-C.5/decomposition-printed",
    role=Role.TYPO,
    place="Equations (8) and (32)",
    title="The Bellman error is term (i) plus term (ii)",
    statement="As printed, φᵀ(w − ŵ) is the sum of terms (i) and (ii).",
    comment="The sign plays no part later. The left side of (8) also has T̂ twice, where the first is T.",
)
def decomposition_printed() -> Method:
    return identities(DECOMPOSITION, ridge.PRINTED_TWO_TERMS)
