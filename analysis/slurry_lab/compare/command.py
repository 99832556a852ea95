"""`slurry-lab compare`."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median

from slurry_lab.compare.contest import Cells, Options, find_contests, peer_names
from slurry_lab.compare.method import Comparison, compare
from slurry_lab.errors import LabError
from slurry_lab.launch import core_count, find_program

LEAST_REPEATS = 3
# The other peers take cells.
SIZE_OPTIONS = {"lammps": "grains", "taichi": "particles", "splishsplash": "particles", "box3d": "bodies"}


def parse_cells(text: str) -> Cells:
    counts = text.replace("x", ",").split(",")
    if len(counts) not in (2, 3) or not all(count.isdecimal() and int(count) > 0 for count in counts):
        raise argparse.ArgumentTypeError(f"expected NX,NY or NX,NY,NZ, not {text!r}")
    return tuple(map(int, counts))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("peer", choices=peer_names(), metavar="PEER", help=", ".join(peer_names()))
    parser.add_argument("--json", action="store_true", help="print a list, not a table")
    parser.add_argument("--program", metavar="PATH", help="the peer's binary, a Python that has it, or Box3D's folder")
    parser.add_argument("--ranks", type=int, default=core_count(), metavar="N", help="default: the cores at hand")
    parser.add_argument(
        "--cells", type=parse_cells, nargs="+", action="extend", metavar="NX,NY[,NZ]", help="sizes of your own"
    )
    parser.add_argument("--grains", type=int, nargs="+", action="extend", metavar="N", help="the same, for lammps")
    parser.add_argument(
        "--particles", type=int, nargs="+", action="extend", metavar="N", help="the same, for taichi and splishsplash"
    )
    parser.add_argument("--bodies", type=int, nargs="+", action="extend", metavar="N", help="the same, for box3d")
    parser.add_argument("--repeats", type=int, default=LEAST_REPEATS, metavar="N", help="default and least: 3")


def given_counts(arguments: argparse.Namespace) -> list[int]:
    return list(vars(arguments)[SIZE_OPTIONS[arguments.peer]] or []) if arguments.peer in SIZE_OPTIONS else []


def check_sizes(arguments: argparse.Namespace) -> None:
    used = SIZE_OPTIONS.get(arguments.peer, "cells")
    for option in ("cells", *SIZE_OPTIONS.values()):
        if option != used and getattr(arguments, option):
            raise LabError(f"{arguments.peer} takes its sizes from --{used}, not --{option}")
    if min(given_counts(arguments), default=1) < 1:
        raise LabError(f"--{used} must be at least 1")


def run(arguments: argparse.Namespace) -> int:
    if arguments.ranks < 1:
        raise LabError("--ranks must be at least 1")
    if arguments.repeats < LEAST_REPEATS:
        raise LabError(f"--repeats must be at least {LEAST_REPEATS}, for a median and a spread")
    check_sizes(arguments)
    find_program()
    if arguments.ranks > core_count():
        tell("warning", f"this machine has {core_count()} cores; ranks that share one give times that mean nothing")

    comparisons = []
    # In the working folder, which every node of a cluster sees.
    with tempfile.TemporaryDirectory(prefix="slurry-compare-", dir=Path.cwd()) as scratch:
        counts = given_counts(arguments)
        options = Options(arguments.ranks, arguments.cells or [], arguments.program, Path(scratch), counts)
        for contest in find_contests(arguments.peer, options):
            comparisons.append(compare(contest, arguments.repeats, partial(tell, contest.case)))
            tell(contest.case, f"ratio {format_ratio(comparisons[-1])}")

    if arguments.json:
        common = {"peer": arguments.peer, "ranks": arguments.ranks}
        print(json.dumps([asdict(comparison) | common for comparison in comparisons], indent=2))
    else:
        print(format_table(comparisons, arguments.peer))
        if any(comparison.peer_errors for comparison in comparisons):
            print(f"\n{format_errors(comparisons, arguments.peer)}")
        if all(isinstance(comparison.peer_result, float) for comparison in comparisons):
            print(f"\n{format_results(comparisons, arguments.peer)}")
        print(f"\nRanks: {arguments.ranks}. Times are medians of {arguments.repeats}; the range pairs the extremes.")
        print(
            f"The ratio is the peer's time over Slurry's. The {comparisons[0].compared} passed its check in every run."
        )
    return 0


def tell(subject: str, news: str) -> None:
    print(f"{subject}: {news}", file=sys.stderr, flush=True)


def format_ratio(comparison: Comparison) -> str:
    return f"{comparison.ratio:.2f} ({comparison.ratio_min:.2f}-{comparison.ratio_max:.2f})"


def format_table(comparisons: Sequence[Comparison], peer: str) -> str:
    rows = [("case", "timed", f"{peer} ms", "Slurry ms", "ratio (range)", "best setting")]
    for each in comparisons:
        times = (f"{1e3 * median(seconds):.4g}" for seconds in (each.peer_seconds, each.slurry_seconds))
        rows.append((each.case, each.timed, next(times), next(times), format_ratio(each), each.peer_setting))
    return align(rows)


def format_errors(comparisons: Sequence[Comparison], peer: str) -> str:
    rows = [("case", "quantity", f"{peer} error", "Slurry error", "the larger")]
    for each in comparisons:
        for quantity, theirs in each.peer_errors.items():
            ours = each.slurry_errors[quantity]
            larger = peer if abs(ours) <= abs(theirs) else "Slurry"
            rows.append((each.case, quantity, f"{100 * theirs:+.3g}%", f"{100 * ours:+.3g}%", larger))
    return align(rows)


def format_results(comparisons: Sequence[Comparison], peer: str) -> str:
    rows = [(each.case, each.compared, f"{each.peer_result:.6g}", f"{each.slurry_result:.6g}") for each in comparisons]
    return align([("case", "checked", peer, "Slurry"), *rows])


def align(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
