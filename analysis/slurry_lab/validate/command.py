"""`slurry-lab validate`."""

import argparse
import tempfile
from pathlib import Path

from slurry_lab.errors import MISSED, LabError
from slurry_lab.launch import core_count, execute, failure_message, find_program, run_case
from slurry_lab.reading import Run, Table, open_run
from slurry_lab.validate.benchmark import Benchmark, Form, find_benchmarks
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


def run(arguments: argparse.Namespace) -> int:
    if arguments.ranks < 1:
        raise LabError("--ranks must be at least 1")
    find_program()
    chosen = {name: benchmark for name, benchmark in find_benchmarks().items() if arguments.name in (None, name)}
    references = {  # read now, so that a wrong file is not found out after a long run
        name: read_reference(arguments.reference / benchmark.reference_file, benchmark.reference_columns)
        for name, benchmark in chosen.items()
        if arguments.reference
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
    outcome = benchmark.judge(simulate(benchmark.example, form, folder, arguments.ranks), form, reference)
    print(format_checks(outcome.checks))
    picture = folder / f"{name}.png"
    draw_curves(outcome.curves, title, benchmark.source, picture)
    print(f"  plot: {picture}\n", flush=True)
    return all(check.passed for check in outcome.checks)


def simulate(example: str, form: Form, folder: Path, ranks: int) -> Run:
    """The case comes fresh from the program each time; the run keeps it, filled in, as case.yaml."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        done = execute([find_program(), "init", example], folder=Path(scratch))
        if done.returncode:
            raise LabError(failure_message(done.stderr))
        run_case(
            Path(scratch) / f"{example}.yaml", folder / "run", {"output.snapshots": "none", **form.settings}, ranks
        )
    return open_run(folder / "run")
