"""The speed and memory of a census: python benchmarks/census.py [--jobs N] [CASE ...]

Each case runs in a process of its own, after a small census has loaded the kernels. Times are the best of a
few runs, and include making the languages. Memory is the peak of the whole process.
"""

import argparse
import itertools
import resource
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

OPERATORS = ("not", "and", "or", "xor", "nand", "nor", "implies", "nimplies", "iff")


def four_flags(jobs=None):
    from mdl import census

    return census("formula", variables=4, cost="and,or,xor", n_jobs=jobs)


def five_flags(jobs=None):
    from mdl import census

    return census("formula", variables=5, cost="and,or,xor", max_length=6, n_jobs=jobs)


def operator_sets(jobs=None):
    from dsl import Language
    from mdl import census

    sets = [chosen for k in range(1, 10) for chosen in itertools.combinations(OPERATORS, k)]
    return census(map(Language.from_operators, sets), variables=3, cost="operators", n_jobs=jobs)


CASES = {"four-flags": (four_flags, 5), "five-flags": (five_flags, 1), "operator-sets": (operator_sets, 3)}


def timed(function):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function()
    return time.perf_counter() - wall, time.process_time() - cpu, result


def measure(name, jobs):
    from mdl import census

    census("andor", variables=2).to_frame()
    case, runs = CASES[name]
    wall, cpu, found = min((timed(lambda: case(jobs)) for _ in range(runs)), key=lambda run: run[0])
    proved = sum(found.statuses(language)["proved"] for language in found.languages)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{name}: {wall:.3f} s ({cpu:.3f} s of CPU), {peak / 2**20:,.0f} MiB, {proved:,} lengths proved")
    if len(found.languages) == 1:
        print(f"  functions at each length: {found.counts}")
    if found.size <= 2**16:
        wall, cpu, frame = timed(found.to_frame)
        print(f"  writing out its {len(frame):,} rows with their programs: {wall:.3f} s ({cpu:.3f} s of CPU)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    if len(arguments.cases) == 1:
        measure(arguments.cases[0], arguments.jobs)
    else:
        for name in arguments.cases or CASES:
            subprocess.run([sys.executable, __file__, name, f"--jobs={arguments.jobs}"], check=True)
