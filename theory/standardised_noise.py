"""ξ, the largest standardised Bellman noise, and the least width that the floor max{1, Var} allows."""

import sympy as sp

from theory.symbols import H, K, d, lam

p, b = sp.Symbol("p", positive=True), sp.Symbol("b", nonnegative=True)
"""The least positive probability of a next state, and the largest noise of the reward."""

XI = b + sp.Min(H * (1 - p), sp.sqrt((1 - p) / p), evaluate=False)
"""ξ for one state and action whose reward is independent of the next state."""

LEAST_SQUARED_WIDTH = 1 / (K + lam * d)
"""Of φᵀΛ⁻¹φ. With m = ν(S), 1 = ⟨φ, m⟩² ≤ φᵀΛ⁻¹φ · mᵀΛm, and σ ≥ 1 gives mᵀΛm ≤ K + λd."""
