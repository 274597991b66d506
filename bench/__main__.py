"""Runs groups of rows and prints a table."""

import argparse
import importlib
import pkgutil

from bench import rows
from bench.harness import HEADING, Bench, Row


def main() -> None:
    groups = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)}; by default, all")
    parser.add_argument("--match", default="", help="only the rows whose name contains this")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the data")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(groups):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")

    print(HEADING)
    measured: list[Row] = []
    for group in arguments.groups or groups:
        bench = Bench(arguments.scale, arguments.match)
        try:
            importlib.import_module(f"bench.rows.{group}").run(bench)
        finally:
            bench.close()
        measured += bench.rows
    missed = sum(row.falls_short for row in measured)
    print(f"\n{len(measured)} rows, {missed} short of their target")


if __name__ == "__main__":
    main()
