"""CPU time for the benchmarks that compare tasks."""

import time

import numpy as np


def least_times(*tasks, repeats=3):
    """The tasks take turns, so that a slow spell falls on all of them."""
    times = np.empty((repeats, len(tasks)))
    for repeat in range(repeats):
        for index, task in enumerate(tasks):
            start = time.process_time()
            task()
            times[repeat, index] = time.process_time() - start
    return times.min(axis=0)
