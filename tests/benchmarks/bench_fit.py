"""The true value of the policy that `fit` learns by default, over several seeds, with its time and memory.

    python tests/benchmarks/bench_fit.py [--seeds N] [--icu-sepsis FILE.npz]

ICU-Sepsis (Choudhary, Gupta and Thomas) is not part of this project; give it in the format for MDPs.
"""

import argparse
import time
import tracemalloc

import numpy as np

from numerics.fitting import fit
from numerics.log import simulate
from numerics.planning import evaluate, plan
from numerics.problems import load_mdp

PROBLEMS = [
    ("gym:FrozenLake-v1", 20, 10_000, "epsilon:0.5"),
    ("gym:FrozenLake-v1", 20, 10_000, "uniform"),
    ("gym:Taxi-v4", 40, 10_000, "epsilon:0.5"),
    ("gym:CliffWalkingSlippery-v1", 60, 10_000, "epsilon:0.3"),
    ("crossroads", 20, 1_000, None),
]


def measure(source, horizon, episodes, behaviour, seeds):
    mdp = load_mdp(source, horizon, behaviour)
    rows = []
    for seed in range(seeds):
        log = simulate(np.random.default_rng(seed), mdp, episodes)
        started = time.process_time()
        policy = fit(log, mdp.features, horizon=horizon, seed=seed)
        seconds = time.process_time() - started
        printed = fit(log, mdp.features, horizon=horizon, seed=seed, as_printed=True)
        values = [evaluate(mdp, p.on(mdp)).value for p in (policy, printed)]
        rows.append([*values, policy.summary.estimated_value, policy.coverage.weighted_share, seconds])
    tracemalloc.start()
    fit(log, mdp.features, horizon=horizon)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    print(f"{source}, H = {horizon}, K = {episodes:,}, behaviour {behaviour or 'its own'}, {seeds} seeds")
    print(f"  optimum {plan(mdp).value:.4g}, behaviour {evaluate(mdp, mdp.behaviour).value:.4g}")
    names = ("default fit", "as printed", "own estimate", "weights not 1", "CPU seconds")
    for name, column in zip(names, np.array(rows).T, strict=True):
        spread = f"sd {column.std(ddof=1):.2g}, from {column.min():.4g} to {column.max():.4g}"
        print(f"  {name:<14}{column.mean():.4g} ({spread})")
    print(f"  peak memory   {peak / 2**20:.0f} MiB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--icu-sepsis", metavar="FILE.npz")
    arguments = parser.parse_args()
    sepsis = [(arguments.icu_sepsis, 20, 100_000, None)] if arguments.icu_sepsis else []
    for problem in PROBLEMS + sepsis:
        measure(*problem, arguments.seeds)


if __name__ == "__main__":
    main()
