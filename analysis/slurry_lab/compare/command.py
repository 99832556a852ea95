"""`slurry-lab compare`."""

import argparse
import json
import sys
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from slurry_lab.compare.contest import Cells, Options, find_contests, peer_names
from slurry_lab.compare.method import compare
from slurry_lab.compare.presentation import format_comparisons, format_ratio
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
        print(format_comparisons(comparisons, arguments.peer, arguments.ranks, arguments.repeats))
    return 0


def tell(subject: str, news: str) -> None:
    print(f"{subject}: {news}", file=sys.stderr, flush=True)
