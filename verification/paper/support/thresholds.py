"""The least number of episodes that the theorems admit."""

from fractions import Fraction
from functools import cache

from flint import ctx

from numerics.arithmetic import fraction
from numerics.errors import InputError
from theory.thresholds import ENOUGH_EPISODES, THRESHOLDS
from verification.statement import decide, evaluate_balls


@cache
def least_episodes(d: int, H: int, kappa: Fraction, ridge: Fraction, delta: Fraction) -> int:
    """The least K > max{M1, M2, M3, M4}, decided in ball arithmetic.

    For λ < κ that maximum is M2, which is concave and rising in K. So every larger K passes too, and a K
    that fails shows that none up to the maximum at that K can pass.
    """
    if not (0 < ridge < kappa <= 1 and 0 < delta < 1):
        raise InputError("the thresholds on K need 0 < λ < κ ≤ 1 and 0 < δ < 1")
    K = 1
    while True:
        values = {"d": d, "H": H, "kappa": kappa, "lambda": ridge, "delta": delta, "K": K}
        with ctx.workprec(K.bit_length() + 128):
            floor = max(int(fraction(evaluate_balls(m, values).lower())) for m in THRESHOLDS.values())
        if floor < K and all(decide(condition, values) for condition in ENOUGH_EPISODES):
            return K
        K = max(K, floor) + 1
