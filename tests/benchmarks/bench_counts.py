"""VAPVI on counts against a vectorised VAPVI on rows, with data generation, and the cost of a run in balls.

    python tests/benchmarks/bench_counts.py

Times are CPU seconds on one thread, the least of a few repeats taken in turn.
"""

import sys
from fractions import Fraction

import numpy as np
from threadpoolctl import threadpool_limits
from timing import least_times

from numerics import instances
from numerics.algorithm import vapvi
from numerics.arithmetic import Arithmetic
from numerics.finite import solve
from numerics.simulation import sample_counts, sample_episodes

RUNS = 1024


def plain_vapvi(phi, data, variance_data):
    """V̂_1 from Algorithm 1 as numpy users write it: a K×d design matrix and BLAS, with no loop over rows."""
    S, _, d = phi.shape
    H = data.actions.shape[1]
    table, value = phi.reshape(-1, d), np.zeros(S)
    for h in reversed(range(H)):
        x = table.take(variance_data.states[:, h] * phi.shape[1] + variance_data.actions[:, h], axis=0)
        y = value.take(variance_data.states[:, h + 1])
        beta, theta = np.linalg.solve(x.T @ x + np.eye(d), np.stack([(y * y) @ x, y @ x], axis=1)).T
        variance = np.clip(table @ beta, 0, (H - h) ** 2) - np.clip(table @ theta, 0, H - h) ** 2
        sigma = np.sqrt(np.maximum(variance, 1))
        pairs = data.states[:, h] * phi.shape[1] + data.actions[:, h]
        x = (table / sigma[:, None]).take(pairs, axis=0)
        inverse = np.linalg.inv(x.T @ x + np.eye(d))
        w = inverse @ (((data.rewards[:, h] + value.take(data.states[:, h + 1])) / sigma.take(pairs)) @ x)
        bonus = np.sqrt(d * ((table @ inverse) * table).sum(axis=1))
        value = np.clip(table @ w - bonus, 0, H - h).reshape(S, -1).max(axis=1)
    return value


def main():
    rng = np.random.default_rng(0)
    mdp = instances.random_linear(
        0, states=2, actions=100, dimension=10, horizon=20, noisy=False, exact=False
    )
    algorithm = vapvi(higher_order=False)

    def episodes():
        return sample_episodes(rng, mdp, 10**5), sample_episodes(rng, mdp, 10**5)

    def on_counts(K, model=mdp, method=algorithm, arithmetic=Arithmetic.FLOATS):
        data = [sample_counts(rng, model, K, RUNS) for _ in range(2)]
        return solve(method, model, *data, arithmetic).policy

    both = episodes()
    ours = solve(algorithm, mdp, *(data.counts(mdp.actions) for data in both)).v_hat[0]
    assert ours.min() > 0
    np.testing.assert_allclose(plain_vapvi(mdp.features, *both), ours, rtol=1e-9)

    rows, small, large = least_times(
        lambda: plain_vapvi(mdp.features, *episodes()), lambda: on_counts(10**5), lambda: on_counts(10**11)
    ) / [1, RUNS, RUNS]
    print("d = 10, S = 2, A = 100, H = 20; milliseconds a run, with both data sets drawn")
    print(f"  rows,   K = 1e5   {1e3 * rows:8.2f}")
    print(f"  counts, K = 1e5   {1e3 * small:8.2f}   {rows / small:.0f} times as fast (target 125)")
    print(f"  counts, K = 1e11  {1e3 * large:8.2f}   {large / small:.2f} of the time at 1e5 (target 1)")

    print("exact draws and balls; milliseconds a run")
    for name, exponent in ("gamble35", 19), ("gamble8", 26), ("fork", 35), ("fork", 50):
        arguments = 10**exponent, instances.NAMED[name](), vapvi(1, Fraction(1, 2**14)), Arithmetic.BALLS
        (seconds,) = least_times(lambda arguments=arguments: on_counts(*arguments))
        print(f"  {name:9} K = 1e{exponent} {1e3 * seconds / RUNS:6.2f}")
    return int(rows / small < 125 or large > small)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
