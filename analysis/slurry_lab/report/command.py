"""slurry-lab report DIR"""

import argparse
from pathlib import Path

from slurry_lab.report.page import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the folder that `slurry-lab study` wrote")


def run(arguments: argparse.Namespace) -> int:
    print(write_report(arguments.folder))
    return 0
