"""VAPVI on rows with a feature function against the bare BLAS products, and one-hot features at d = 17,900.

    python tests/benchmarks/bench_rows.py

Times are CPU seconds on one thread, the least of a few repeats taken in turn. Working memory is the peak that
tracemalloc sees during the fit, beyond the data.
"""

import sys
import tracemalloc

import numpy as np
from scipy.linalg.blas import dtrmm
from threadpoolctl import threadpool_limits
from timing import least_times

from numerics import continuous, finite
from numerics.algorithm import vapvi
from numerics.data import Rows, Transitions
from numerics.maximisers import Listed
from numerics.tabulation import FeatureTable

K, D, A, H = 10**5, 64, 8, 5
STATES = 64
CHUNK = 1024
REPEATS = 8


def random_rows(rng, episodes, states, actions, horizon):
    def step():
        here, following = rng.integers(states, size=(2, episodes))
        return Transitions(here, rng.integers(actions, size=episodes), rng.random(episodes), following)

    return Rows(episodes, tuple(step() for _ in range(horizon)))


def triangular_product(x, whitener):
    """Half the work of dgemm. It overwrites its input, and dtrmm's own copy is erratically slow."""
    return dtrmm(1.0, whitener.T, (x + 0.0).T, lower=True, overwrite_b=True).T


def bare_products(x, whitener, multiply):
    """Only the products that Algorithm 1 cannot do without, on one chunk that never leaves the cache.

    Each step has, for each data set, a Gram matrix and three products with a vector between them. Each step
    but the last has, for each data set and action, ‖Wφ‖² and ⟨φ, w⟩ at the next states.
    """
    w, y = np.ones(D), np.ones(CHUNK)
    for h in range(H):
        for _ in range(2 * K // CHUNK):
            x.T @ x, y @ x, x @ w
            for _ in range(A if h else 0):
                whitened = multiply(x, whitener)
                np.vecdot(whitened, whitened), x @ w


def peak_megabytes(task):
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    rng = np.random.default_rng(0)
    table = rng.dirichlet(np.ones(D) / 4, STATES * A)
    algorithm = vapvi(0.1, higher_order=False)

    def features(states, actions):
        """A look-up, so that little but the algorithm is timed. It cannot tell this from any other."""
        return table.take(states * A + actions, axis=0)

    def fitter(episodes):
        data = [random_rows(rng, episodes, STATES, A, H) for _ in range(2)]
        return lambda: continuous.solve(algorithm, features, Listed(range(A)), *data)

    x, whitener = rng.random((CHUNK, D)), np.triu(rng.random((D, D)))
    fit, tenfold = fitter(K), fitter(10 * K)
    ours, general, triangular = least_times(
        fit,
        lambda: bare_products(x, whitener, np.matmul),
        lambda: bare_products(x, whitener, triangular_product),
        repeats=REPEATS,
    )
    bare = min(general, triangular)
    growth = least_times(tenfold, repeats=2)[0] / ours
    small, large = peak_megabytes(fit), peak_megabytes(tenfold)
    print(f"feature function, K = 1e5, d = {D}, A = {A}, H = {H}")
    print(f"  bare products  {general:.2f} s with dgemm, {triangular:.2f} s with dtrmm")
    print(f"  VAPVI          {ours:.2f} s, features included")
    print(f"  ratio          {ours / general:.2f} to dgemm, {ours / triangular:.2f} to dtrmm (target 1.3)")
    print(f"  at K = 1e6     {growth:.1f} times as long")
    print(f"  working memory {small:.1f} MB, and {large:.1f} MB at K = 1e6")

    data = [random_rows(rng, K, 716, 25, 20) for _ in range(2)]

    def one_hot():
        return finite.solve(algorithm, FeatureTable(716, 25), *data).q_hat

    (seconds,) = least_times(one_hot, repeats=REPEATS)
    print(f"one-hot, K = 1e5, d = 17,900, H = 20: {seconds:.2f} s, {peak_megabytes(one_hot):.0f} MB")
    return int(ours > 1.3 * bare or growth > 13 or large > 1.5 * small)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
