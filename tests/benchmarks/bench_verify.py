"""Wall time of `vapvi verify` by effort and by workers, start-up included, and verdicts across seeds.

python tests/benchmarks/bench_verify.py times
python tests/benchmarks/bench_verify.py seeds --seeds 20 --effort quick
"""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from verification import catalogue, record
from verification.report import Report


def verify(*options):
    with TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        started = time.perf_counter()
        command = [sys.executable, "-m", "verification.cli", "verify", *options, "--json", path]
        subprocess.run(command, capture_output=True, check=False)
        return time.perf_counter() - started, Report.load(path)


def timeless(report):
    return [replace(result, seconds=0) for result in report.claims]


def times(_):
    quick, _ = verify("--effort", "quick", "--jobs", "2")
    print(f"quick, two workers: {quick:.1f} s")
    for label, options in (
        ("normal", ()),
        ("theorem-3.2, thorough", ("theorem-3.2", "--effort", "thorough")),
    ):
        (two, shared), (one, alone) = (verify(*options, "--jobs", jobs) for jobs in "21")
        same = "identical" if timeless(shared) == timeless(alone) else "DIFFERENT"
        print(f"{label}: two workers {two:.1f} s, one {one:.1f} s, ratio {one / two:.2f}; reports {same}")


def seeds(arguments):
    for seed in range(arguments.first, arguments.first + arguments.seeds):
        seconds, report = verify("--seed", str(seed), "--effort", arguments.effort)
        differences = record.differences(report.claims, catalogue.claims())
        print(
            f"seed {seed}: {len(report.claims)} claims in {seconds:.0f} s; differences: {differences}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["times", "seeds"])
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--effort", default="normal")
    arguments = parser.parse_args()
    {"times": times, "seeds": seeds}[arguments.what](arguments)
