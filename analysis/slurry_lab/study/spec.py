"""What a study file may say, and the study that it describes."""

import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.study.source import Entry, read_source

PART_KEYS = ("case", "bench", "scaling", "convergence", "set", "vary", "repeats", "warm_up", "slurm")
BENCH_KEYS = ("ranks", "cells", "problem", "solver", "tolerance", "time_limit")
CASE_KEY = re.compile(r"[A-Za-z_][\w-]*(\.[\w-]+)*", re.ASCII)
SLURM_TIME = re.compile(r"(\d+-)?\d+(:[0-5]?\d){0,2}", re.ASCII)
MOST_RANKS, MOST_RUNS = 2**24, 100_000
LONGEST_VALUE = 100_000  # in bytes; Linux passes no argument of 128 KiB to a program


@dataclass(frozen=True)
class Slurm:
    time: str | None = None
    ranks_per_node: int | None = None

    def nodes(self, ranks: int) -> int | None:
        """None leaves the count to Slurm."""
        return math.ceil(ranks / self.ranks_per_node) if self.ranks_per_node else None


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    keys: dict[str, Entry]  # as written, for messages
    case: Path | None  # None for `bench poisson`
    scaling: str | None
    convergence: str | None
    fixed: dict[str, Entry]
    varied: dict[str, list[Entry]]
    repeats: int
    warm_up: int
    slurm: Slurm

    @property
    def kind(self) -> str:
        return "case" if self.case else "bench"

    @property
    def run_count(self) -> int:
        return self.repeats * math.prod(map(len, self.varied.values()))

    def column(self, key: str) -> str:
        """A varied key's name in the results, where `cells` is the total."""
        return "grid" if key == "cells" else key


@dataclass(frozen=True)
class Study:
    name: str
    parts: list[Part]


def read_study(path: Path) -> Study:
    root = read_source(path)
    shared = root.mapping((*PART_KEYS, "parts"))
    name = re.sub(r"(\.study)?\.ya?ml$", "", path.name, flags=re.IGNORECASE)
    name = name if name.strip(".") else "study"
    if "parts" not in shared:
        return Study(name, [read_part(name, root, {}, shared)])
    listed = shared.pop("parts")
    if not listed.mapping():
        raise listed.error("expected at least one named part")
    parts, run_count = [], 0
    for key, place in listed.mapping().items():
        parts.append(read_part(key, place, shared, place.mapping(PART_KEYS)))
        if (run_count := run_count + parts[-1].run_count) > MOST_RUNS:
            raise place.error(f"brings the study to more than the limit of {MOST_RUNS} runs")
    return Study(name, parts)


def read_part(name: str, place: Entry, shared: dict[str, Entry], own: dict[str, Entry]) -> Part:
    """The part's `own` keys replace the `shared` ones, except that `set` and `vary` merge key by key."""
    keys = shared | own
    if ("case" in keys) == ("bench" in keys):
        raise keys.get("bench", place).error("expected either case: FILE or bench: poisson")
    if "bench" in keys:
        keys["bench"].choice(["poisson"])
        for key in ("convergence", "warm_up"):
            if key in keys:
                raise keys[key].error("applies to a case, not to bench poisson")
    fixed, varied = read_settings([shared, own], "bench" in keys)
    part = Part(
        name=name,
        keys=keys,
        case=read_case_path(keys["case"]) if "case" in keys else None,
        scaling=keys["scaling"].choice(["strong", "weak"]) if "scaling" in keys else None,
        convergence=keys["convergence"].choice(["space", "time"]) if "convergence" in keys else None,
        fixed=fixed,
        varied=varied,
        repeats=keys["repeats"].whole(1, 1000) if "repeats" in keys else 1,
        warm_up=keys["warm_up"].whole(0, 10**9) if "warm_up" in keys else 2,
        slurm=read_slurm(keys["slurm"]) if "slurm" in keys else Slurm(),
    )
    if part.scaling and "ranks" not in varied:
        raise keys["scaling"].error("needs a list of ranks under vary")
    if part.run_count > MOST_RUNS:
        raise keys["vary"].error(f"makes more than the limit of {MOST_RUNS} runs")
    return part


def read_case_path(entry: Entry) -> Path:
    path = entry.path.parent / entry.text()
    if not os.path.isfile(path):
        raise entry.error(f"there is no file {path}")
    return path.absolute()


def read_settings(levels: list[dict[str, Entry]], is_bench: bool) -> tuple[dict[str, Entry], dict[str, list[Entry]]]:
    fixed: dict[str, Entry] = {}
    varied: dict[str, list[Entry]] = {}
    for level in levels:
        sets, varies = (
            level[section].mapping(BENCH_KEYS if is_bench else None) if section in level else {}
            for section in ("set", "vary")
        )
        for key, entry in sets.items():
            varied.pop(key, None)
            fixed[key] = checked_setting(key, entry)
        for key, entry in varies.items():
            if key in sets:
                raise entry.error(f"is also under set, on line {sets[key].line}")
            fixed.pop(key, None)
            varied[key] = [checked_setting(key, item) for item in distinct_items(entry)]
    return fixed, varied


def distinct_items(entry: Entry) -> list[Entry]:
    items = entry.items()
    if not items:
        raise entry.error("expected at least one value")
    seen = set()
    for item in items:
        alike = json.dumps(json.loads(json.dumps(item.value), parse_int=float), sort_keys=True)  # 1 is 1.0
        if alike in seen:
            raise item.error(f"lists {item.value} twice; use repeats to run it again")
        seen.add(alike)
    return items


def checked_setting(key: str, entry: Entry) -> Entry:
    """Case keys and their values are Slurry's to judge."""
    if key == "ranks":
        entry.whole(1, MOST_RANKS)
    elif key in ("rank", "Ranks", "n_ranks", "nranks"):
        raise entry.error("unknown key; did you mean 'ranks'?")
    elif key == "time.warm_up":
        raise entry.error("use the study's own key warm_up")
    elif not CASE_KEY.fullmatch(key):
        raise entry.error("expected ranks or a dotted case key, such as pressure.solver")
    elif len(json.dumps(entry.value, ensure_ascii=False).encode()) > LONGEST_VALUE:
        raise entry.error(f"more than the limit of {LONGEST_VALUE} bytes in one value; put it in the case")
    return entry


def read_slurm(entry: Entry) -> Slurm:
    keys = entry.mapping(("time", "ranks_per_node"))
    if "time" in keys and not SLURM_TIME.fullmatch(keys["time"].text()):
        raise keys["time"].error('expected a time as Slurm writes it, such as "00:20:00" or "1-12:00:00"')
    return Slurm(
        keys["time"].text() if "time" in keys else None,
        keys["ranks_per_node"].whole(1, MOST_RANKS) if "ranks_per_node" in keys else None,
    )
