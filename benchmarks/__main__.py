"""python -m benchmarks [--rounds N] [MEASURE ...]"""

import argparse

from benchmarks import checking, measures, storage

MEASURES = {
    "floor": measures.against_floor,
    "peers": measures.against_peers,
    "checks": checking.checks,
    "sealed": checking.sealed,
    "cached": measures.cached,
    "workspace": measures.big_workspace,
    "rerun": storage.bytes_of_a_rerun,
    "chain": storage.long_chain,
    "cases": measures.many_cases,
}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Prints each ratio's median and range."
)
parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; all by default")
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()
if unknown := set(arguments.measures) - set(MEASURES):
    parser.error(f"unknown measure {unknown.pop()!r}")
for name in arguments.measures or MEASURES:
    for line in MEASURES[name](arguments.rounds):
        print(line, flush=True)
