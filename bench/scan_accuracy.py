"""Plants incidents in generated and real tables, and scores what `smew scan` finds.

Exits with 1 if a target is missed. clarity.py says which incidents a scan must find, and
scoring.py what the duplicate, echo, false and background findings are.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import accuracy_report
import trials
from real_tables import real_tables
from runner import DEFAULT_PROGRAM
from scenarios import SCENARIOS


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--smew", type=Path, default=DEFAULT_PROGRAM, help="the program (default: build/smew)")
    add("--seed", type=int, default=1)
    add("--only", metavar="TEXT,...", help="scenarios or tables whose name has one of these")
    add("--real", type=Path, metavar="DIR", help="a folder with nycflights13/ and nyc/")
    add("--weeks", type=int, default=2, help="ordinary weeks of each real table (default: 2)")
    add("--keep", type=Path, metavar="DIR", help="leave the scanned files here")
    add("--verbose", action="store_true", help="list each miss and false finding; keeps the files")
    arguments = parser.parse_args()
    if not arguments.smew.is_file():
        parser.error(f"{arguments.smew} is missing: run make, or name it with --smew")
    for table in real_tables(arguments.real):
        if not table.path.is_file():
            parser.error(f"{table.path} is missing")
    return arguments


def run(arguments, folder):
    def wanted(name):
        chosen = any(text in name for text in (arguments.only or "").split(","))
        if chosen and sys.stderr.isatty():
            print(f"{name}...", file=sys.stderr)
        return chosen

    program, seed = arguments.smew.resolve(), arguments.seed
    done = [trials.generated_trial(program, s, seed, folder) for s in SCENARIOS if wanted(s.name)]
    known = []
    for table in real_tables(arguments.real):
        if wanted(f"real {table.label}"):
            for end in table.ordinary_ends(seed, arguments.weeks):
                done.append(trials.real_trial(program, table, end, seed, folder))
            known += trials.known_scores(program, table)
    if not done and not known:
        sys.exit(f"nothing is named like {arguments.only!r}")
    if arguments.verbose:
        accuracy_report.print_details(done, known)
    return accuracy_report.print_summary(done, known)


def main():
    arguments = parse_arguments()
    if arguments.verbose and not arguments.keep:
        arguments.keep = DEFAULT_PROGRAM.parent / "bench-scan"
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if run(arguments, Path(arguments.keep or scratch).resolve()) else 1


if __name__ == "__main__":
    sys.exit(main())
