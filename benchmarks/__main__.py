import argparse
import os

from benchmarks import commands, pages, pile, publish, scan, shapes, storage, takedown, tools, year
from tests.rigs.settings import user_settings

BENCHMARKS = {
    "scan": scan,
    "shapes": shapes,
    "pile": pile,
    "tools": tools,
    "pages": pages,
    "takedown": takedown,
    "commands": commands,
    "year": year,
    "publish": publish,
    "storage": storage,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark")
    subparsers = parser.add_subparsers(dest="benchmark", required=True)
    for name, benchmark in BENCHMARKS.items():
        command = subparsers.add_parser(name, help=benchmark.__doc__)
        cases = f"of {', '.join(benchmark.CASES)} (default: {' '.join(benchmark.DEFAULT_CASES)})"
        command.add_argument("cases", nargs="*", metavar="CASE", default=benchmark.DEFAULT_CASES, help=cases)
        command.add_argument("--runs", type=int, default=benchmark.DEFAULT_RUNS, help="default: %(default)s")
    subparsers.choices["publish"].add_argument(
        "--atlas", metavar="URL", help="a running rig (default: a new one on HBase)"
    )
    subparsers.choices["publish"].add_argument("--beside", metavar="COMMIT", help="also time the bridge at this commit")
    arguments = parser.parse_args()
    benchmark = BENCHMARKS[arguments.benchmark]
    if unknown := [case for case in arguments.cases if case not in benchmark.CASES]:
        parser.error(f"no case {unknown[0]}; there are {', '.join(benchmark.CASES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    for name in user_settings():
        del os.environ[name]
    benchmark.run(**{name: value for name, value in vars(arguments).items() if name != "benchmark"})


main()
