"""`slurry-lab validate`."""

import argparse
from pathlib import Path

from slurry_lab.errors import MISSED, LabError
from slurry_lab.launch import core_count, find_program
from slurry_lab.reading import Table
from slurry_lab.validate.benchmark import Benchmark, Trial, find_benchmarks
from slurry_lab.validate.presentation import draw_curves, format_checks
from slurry_lab.validate.reference import read_reference

DEFAULT_RANK_LIMIT = 8  # the smallest benchmarks gain nothing from more


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = list(find_benchmarks())
    parser.add_argument("name", nargs="?", choices=names, metavar="NAME", help=f"{', '.join(names)} (default: all)")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("out/validate"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--reference", type=Path, metavar="DIR", help="compare whole curves with the CSV files in DIR")
    parser.add_argument(
        "--ranks", type=int, default=min(core_count(), DEFAULT_RANK_LIMIT), metavar="N", help="default: %(default)s"
    )
    parser.add_argument("--quick", action="store_true", help="coarse grids with wider bounds: not a validation")
    parser.add_argument("--resume", action="store_true", help="keep checkpoints, and go on from those of the last call")


def run(arguments: argparse.Namespace) -> int:
    if arguments.ranks < 1:
        raise LabError("--ranks must be at least 1")
    find_program()
    chosen = {name: benchmark for name, benchmark in find_benchmarks().items() if arguments.name in (None, name)}
    references = {  # read now, so that a wrong file is not found out after a long run
        name: read_reference(arguments.reference / each.reference_file, each.reference_columns, each.reference_series)
        for name, each in chosen.items()
        if arguments.reference and each.reference_file
    }
    missed = [name for name in chosen if not validate(name, chosen[name], references.get(name), arguments)]
    verdict = f"Missed: {', '.join(missed)}" if missed else f"Passed: {', '.join(chosen)}"
    print(verdict + (". These are the quick forms, with wider bounds than the benchmarks'." if arguments.quick else ""))
    return MISSED if missed else 0


def validate(name: str, benchmark: Benchmark, reference: Table | None, arguments: argparse.Namespace) -> bool:
    form = benchmark.quick if arguments.quick else benchmark.full
    title = f"{name}{' (quick form)' if arguments.quick else ''}: {form.description}"
    folder = arguments.output.absolute() / (f"{name}-quick" if arguments.quick else name)
    print(f"{title}, against {benchmark.source}", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    outcome = form.measure(Trial(folder, arguments.ranks, reference, arguments.resume))
    print(format_checks(outcome.checks))
    picture = folder / f"{name}.png"
    draw_curves(outcome.curves, title, benchmark.source, picture)
    print(f"  plot: {picture}\n", flush=True)
    return all(check.passed for check in outcome.checks)
