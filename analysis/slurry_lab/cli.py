"""The command line. Each command is a module with `add_arguments(parser)` and `run(arguments) -> int`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from slurry_lab import __version__
from slurry_lab.errors import INTERRUPTED, IO_FAILURE, LabError

COMMANDS = {
    "study": "run every combination in a study file",
    "report": "turn a study's results into report.html and figures",
    "compare": "time Slurry and a peer side by side",
    "validate": "run the published benchmarks",
    "plot": "draw a run's history and probes",
    "render": "make pictures and a film of a run through ParaView",
}


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = argparse.ArgumentParser(prog="slurry-lab", description="Studies, reports and pictures for Slurry.")
    parser.add_argument("--version", action="version", version=f"slurry-lab {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if words and words[0] == name:  # Matplotlib is slow to import, and not every command needs it
            module = importlib.import_module(f"slurry_lab.{name}.command")
            module.add_arguments(command)
            command.set_defaults(perform=module.run)
    arguments = parser.parse_args(words)
    try:
        return int(arguments.perform(arguments))
    except (LabError, OSError) as error:
        print(f"slurry-lab: {error}", file=sys.stderr)
        return error.status if isinstance(error, LabError) else IO_FAILURE
    except KeyboardInterrupt:
        return INTERRUPTED
