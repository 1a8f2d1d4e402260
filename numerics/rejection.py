"""Binomial draws at any n, by rejection from an integer proposal.

Let f be the mass function, m = ⌊(n + 1)p⌋ its mode and v = (n + 1)p(1 − p). The j-th step away from the mode,
on either side, shrinks f by at least the factor 1 − j/(v + j). So W ≥ √(1.4 v) + 3 steps halve it, and as f
is log-concave, f(m + x) ≤ 2^−⌊|x|/W⌋ f(m). The proposal takes a side, block j with probability 2^−(j+1), and
one of the block's W integers. About half the proposals are accepted.

The acceptance test is made in floats, in a form that does not cancel at any n. When it falls within the
floats' error, it is made again in Arb.
"""

import math
from dataclasses import dataclass

import numpy as np
from flint import arb, ctx, fmpq

from numerics.arithmetic import Array

MARGIN = 1e-9
"""Generously more than the rounding error of `log_ratio`, relative to 1 + its size."""
_CELL_BITS = 48
_PROPOSALS = 3


@dataclass(frozen=True)
class Envelope:
    """One entry for each draw. With a = m + 1 and b = n − m + 1, the floats are ratios that cannot overflow.

    A block is `cells` cells of 2^shift integers. The test in floats needs only the cell, so the place within
    it is drawn last.
    """

    mode: Array
    cells: Array
    shift: Array
    inverse: Array
    """1/a and 1/b, [2,draws]."""
    reach: Array
    """W/a and −W/b."""
    curvature: Array
    """W²/a and W²/b."""
    slope: Array
    """W log(bp / (a(1 − p)))."""


def envelope(n: Array, numerator: Array, denominator: Array) -> Envelope:
    """For flat object arrays of ints, with n ≥ 1 and 0 < p = numerator/denominator ≤ 1/2."""
    modes, rows = [], []
    for count, top, bottom in zip(n.tolist(), numerator.tolist(), denominator.tolist(), strict=True):
        mode, rest = divmod((count + 1) * top, bottom)
        a, b, other = mode + 1, count - mode + 1, bottom - top
        width = math.isqrt(7 * a * other // (5 * bottom)) + 4
        shift = max(width.bit_length() - _CELL_BITS, 0)
        cells = (width >> shift) + (shift > 0)
        width = cells << shift
        modes.append(mode)
        if shift < 400:
            # bp/(a(1 − p)) − 1 = (rest/bottom − (1 − p)) / (a(1 − p)).
            excess = (rest - other) / other / a
            tilt = math.log1p(excess) if excess > -0.5 else math.log(b * top) - math.log(a * other)
            rows.append((cells, shift, 1 / a, width / a, width * width / a, a / b, width * tilt))
        else:  # Here a may be past the range of floats, and the slope is below 2^−400.
            rows.append((cells, shift, 0.0, 0.0, width * width / a, a / b, 0.0))
    cell_counts, shifts, inverse, reach, curvature, a_over_b, slope = np.array(rows).T
    both = np.stack([np.ones_like(a_over_b), a_over_b])
    return Envelope(
        np.array(modes, dtype=object),
        cell_counts.astype(np.int64),
        shifts.astype(np.int64),
        inverse * both,
        reach * both * [[1], [-1]],
        curvature * both,
        slope,
    )


def log_ratio(law: Envelope, draws: Array, u: Array) -> tuple[Array, Array]:
    """log f(m + uW)/f(m) for the entries `draws`, and a bound on its error. Off the support it is −∞.

    With t = x/a, log Γ(a + x)/(Γ(a) aˣ) = (x²/a) g(t) − log(1 + t)/2 + s(a + x) − s(a), where
    g(t) = ((1 + t) log(1 + t) − t)/t² and s(y) is within 1/(1260 y⁵) of 1/(12 y) − 1/(360 y³).
    """
    t, before = u * law.reach[:, draws], law.inverse[:, draws]
    outside = 1 + t < np.minimum(before / 2, 1 / 2) - 1e-12
    t = np.where(outside, 0, np.maximum(t, 1e-9 - 1))
    log, after = np.log1p(t), before / (1 + t)
    small = np.abs(t) < 1e-3
    series = 1 / 2 - t * (1 / 6 - t * (1 / 12 - t / 20))
    g = np.where(small, series, ((1 + t) * log - t) / np.where(small, 1, t * t))
    after_squared, before_squared = after * after, before * before
    stirling = after * (1 / 12 - after_squared / 360) - before * (1 / 12 - before_squared / 360)
    ratio = u * law.slope[draws] - (u * u * law.curvature[:, draws] * g - log / 2 + stirling).sum(axis=0)
    truncation = (after * after_squared**2 + before * before_squared**2).sum(axis=0) / 1260
    error = MARGIN * (1 + np.abs(ratio)) + truncation
    return np.where(outside.any(axis=0), -np.inf, ratio), error


def draw(rng: np.random.Generator, n: Array, numerator: Array, denominator: Array) -> Array:
    """One draw for each entry, under the conditions of `envelope`."""
    law = envelope(n, numerator, denominator)
    result = np.empty(len(n), dtype=object)
    pending = np.arange(len(n))
    while len(pending):
        draws = np.repeat(pending[:, None], _PROPOSALS if len(pending) > 64 else 4 * _PROPOSALS, axis=1)
        cells = law.cells[draws]
        block = rng.geometric(0.5, draws.shape) - 1
        cell = rng.integers(-cells, cells)
        cell += np.where(cell < 0, -block, block) * cells
        threshold = -rng.standard_exponential(draws.shape) - block * math.log(2)
        ratio, error = log_ratio(law, draws, cell / cells)
        possible = threshold <= ratio + error
        first = np.arange(len(pending)), possible.argmax(axis=1)
        alive = possible[first]
        chosen = pending[alive]
        shift = law.shift[chosen]
        offset = (cell[first][alive].astype(object) << shift.astype(object)) + _random_bits(rng, shift)
        result[chosen] = law.mode[chosen] + offset
        for row in np.flatnonzero(alive & (threshold[first] >= ratio[first] - error[first])):
            i = pending[row]
            p = fmpq(numerator[i], denominator[i])
            alive[row] = _accepts(n[i], p, law.mode[i], result[i], float(threshold[first][row]))
        pending = pending[~alive]
    return result


def _random_bits(rng: np.random.Generator, lengths: Array) -> Array:
    """For each length, a uniform Python int below 2^length."""
    result = np.zeros(len(lengths), dtype=object)
    while lengths.any():
        taken = np.minimum(lengths, 62)
        result = (result << taken.astype(object)) + rng.integers(1 << taken).astype(object)
        lengths = lengths - taken
    return result


def _accepts(n: int, p: fmpq, mode: int, k: int, threshold: float) -> bool:
    """Whether log f(k)/f(mode) is above the threshold, with 128 bits to spare."""
    if not 0 <= k <= n:
        return False
    with ctx.workprec(2 * n.bit_length() + 128):
        at_mode = arb(mode + 1).lgamma() + arb(n - mode + 1).lgamma()
        at_k = arb(k + 1).lgamma() + arb(n - k + 1).lgamma()
        return bool((at_mode - at_k + (k - mode) * arb(p / (1 - p)).log()).mid() > threshold)
