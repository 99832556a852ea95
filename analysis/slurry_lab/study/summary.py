"""study.json: what the report needs beside the results, such as the traffic on more ranks than there are here."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.launch import call_slurry_json
from slurry_lab.study.plan import Plan, check_points
from slurry_lab.study.points import Json, series_along
from slurry_lab.study.provenance import Setting
from slurry_lab.study.rules import constant_work
from slurry_lab.study.spec import Part
from slurry_lab.study.table import cell
from slurry_lab.writing import write_json

PREDICTED_RANKS = [2**power for power in range(11)]


def predictions(plan: Plan, part: Part) -> list[Json]:
    """None for a case with particles, whose traffic depends on where they go."""
    sizes = plan.points(part)
    if not part.scaling or not part.case or any(entry["sets"] for entry in sizes.values()):
        return []
    groups = series_along("ranks", sizes)
    further = {
        replace(series[0], ranks=ranks): constant_work(part, series[0].ranks, sizes[series[0]])
        for series in groups
        for listed in [{point.ranks for point in series}]
        for ranks in PREDICTED_RANKS
        if ranks > min(listed) and ranks not in listed
    }
    for point, outcome in check_points(plan.targets, further).items():
        if not isinstance(outcome, LabError) and constant_work(part, point.ranks, outcome) == further[point]:
            sizes[point] = outcome
    return [
        {"settings": {key: cell(point.texts[key]) for key in point.chosen}, "ranks": point.ranks} | sizes[point]
        for series in series_along("ranks", sizes)
        for point in sorted(series, key=lambda point: point.ranks)
    ]


def measure_machine(folder: Path, plan: Plan) -> Json:
    """Measured once, so that a second call sets the results against the same limits."""
    path = folder / "bench_machine.json"
    with suppress(OSError, ValueError, KeyError):
        kept = json.loads(path.read_text())
        if kept["origin"] == plan.setting.origin and kept["cores"] >= plan.cores:
            return dict(kept["measured"])
    measured = call_slurry_json("bench", "machine", ranks=plan.cores)
    write_json(path, {"origin": plan.setting.origin, "cores": plan.cores, "measured": measured})
    return dict(measured)


def write_summary(folder: Path, plan: Plan, setting: Setting, bench_machine: Json | None, skipped: list[str]) -> None:
    parts = [
        {
            "name": cell(part.name),
            "kind": part.kind,
            "scaling": part.scaling,
            "convergence": part.convergence,
            "vary": [part.column(key) for key in part.varied],
            "repeats": part.repeats,
            "predictions": predictions(plan, part),
        }
        for part in plan.study.parts
    ]
    summary = {
        "name": plan.study.name,
        "parts": parts,
        "versions": setting.versions,
        "machine": setting.machine,
        "bench_machine": bench_machine,
        "skipped": skipped,
    }
    write_json(folder / "study.json", summary)
