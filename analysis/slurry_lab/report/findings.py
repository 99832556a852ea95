"""What a study found, in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from slurry_lab.report.convergence import refinements
from slurry_lab.report.costs import cost_per_simulated_time
from slurry_lab.report.forecast import Forecast, forecasts, why_not_modelled
from slurry_lab.report.measures import EFFICIENCY_FLOOR, Spread, core_hours, efficiency, first_below
from slurry_lab.report.results import Measure, Part, Point, Study
from slurry_lab.report.series import scaling_series
from slurry_lab.wording import counted, describe, duration, listed, number, percent, without

FLOOR = percent(EFFICIENCY_FLOOR)
COSTED_WORK = 100_000  # steps or solves
NAMED_SERIES = 4
NOISY_RATIO = 1.5  # of the slowest repeat to the fastest


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    part: str = ""


def contests(part: Part, key: str, measure: Measure) -> list[tuple[str, dict[str, Spread | None]]]:
    """The methods that met under the same settings, from the largest grid and the most ranks down."""
    found: dict[str, dict[str, Spread | None]] = {}
    for point in sorted(part.points, key=lambda point: (point.size() or 0, point.ranks), reverse=True):
        found.setdefault(describe(without(point.settings, key)), {})[point.settings[key]] = measure(point)
    return [(where, costs) for where, costs in found.items() if len(costs) > 1 and any(costs.values())]


def ranking(costs: Mapping[str, Spread | None]) -> list[tuple[str, Spread]]:
    return sorted(((name, cost) for name, cost in costs.items() if cost), key=lambda entry: entry[1].median)


def fastest(part: Part, noun: str, measure: Measure, per: str) -> Iterator[Finding]:
    key = part.key_for(noun)
    held = contests(part, key, measure) if key and not part.convergence else []
    if not held:
        return
    where, costs = held[0]
    (winner, best), *rest = ranking(costs)
    text = f"{winner} is the fastest{f' at {where}' if where else ''}, with {duration(best.median)} per {per}."
    if rest:
        (second, ratio), *others = [(name, f"{number(cost.median / best.median)}×") for name, cost in rest]
        text += " " + listed([f"{second} takes {ratio} as long", *map(" ".join, others)]) + "."
        if rest[0][1].low <= best.high:
            text += f" The repeats of {winner} and {rest[0][0]} overlap, so their order is not settled."
    if untimed := [name for name, cost in costs.items() if not cost]:
        text += f" There is no valid time there for {listed(untimed)}."
    upsets = [f"{name} at {where}" for where, costs in held[1:] if (name := ranking(costs)[0][0]) != winner]
    if len(held) > 1:
        text += (
            f" Elsewhere the fastest is {some(upsets)}." if upsets else f" {winner} leads in every other setting too."
        )
    yield Finding(f"Fastest {noun}", text, part.name)


def some(labels: Sequence[str]) -> str:
    more = len(labels) - NAMED_SERIES
    return "; ".join(labels[:NAMED_SERIES]) + (f"; and {more} more" if more > 0 else "")


def efficiency_in_words(efficiencies: Mapping[str, Mapping[int, Spread]]) -> str:
    """Series with the same verdict share a sentence."""
    verdicts: dict[tuple[bool, int], dict[str, float]] = {}
    for label, values in efficiencies.items():
        below = first_below(values)
        ranks = below or max(values)
        verdicts.setdefault((below is None, ranks), {})[label] = values[ranks].median
    sentences = []
    for (holds, ranks), found in sorted(verdicts.items()):
        verdict = f"stays at or above {FLOOR} up to" if holds else f"falls below {FLOOR} at"
        which = [f"{label} ({percent(found[label])})".strip() for label in sorted(found, key=found.__getitem__)]
        if len(which) > NAMED_SERIES:
            share = "all" if len(which) == len(efficiencies) else f"{len(which)} of the"
            which = [f"{share} {len(efficiencies)} series; the lowest is {which[0]}"]
        sentences.append(f"Efficiency {verdict} {counted(ranks, 'rank')}{'' if '' in found else ' for'} {some(which)}.")
    return " ".join(sentences)


def scaling(study: Study, part: Part) -> Iterator[Finding]:
    if measured := {series.label: efficiency(series.seconds_by_ranks, part.weak) for series in scaling_series(part)}:
        yield Finding("Scaling, measured", efficiency_in_words(measured), part.name)
    elif "ranks" in part.vary:
        yield Finding("Scaling, measured", "Unknown: nothing has valid times on two rank counts.", part.name)
    sentences = [*model_in_words(forecasts(study, part), part.weak), why_not_modelled(study, part)]
    if any(sentences):
        yield Finding("Scaling, modelled and not measured", " ".join(filter(None, sentences)), part.name)


def model_in_words(found: Sequence[Forecast], weak: bool) -> Iterator[str]:
    """A series that was measured below the floor does not fall below it again in the model."""
    falling, fallen = {}, []
    for forecast in found:
        label, most = forecast.series.label, max(forecast.efficiency)
        if first_below(efficiency(forecast.series.seconds_by_ranks, weak)):
            share = percent(forecast.efficiency[most].median)
            fallen.append(f"{share} at {counted(most, 'rank')}" + (f" for {label}" if label else ""))
        else:
            falling[label] = forecast.efficiency
    yield efficiency_in_words(falling)
    if fallen:
        yield f"Going on from a measured efficiency that is already below {FLOOR}, the model gives {some(fallen)}."


def reliability(part: Part) -> Iterator[Finding]:
    timed = [(point, time.high / time.low) for point in part.points if (time := point.timing())]
    if len(timed) < 2 or part.convergence:
        return
    point, ratio = max(timed, key=lambda entry: entry[1])
    if ratio > NOISY_RATIO:
        text = f"Repeats differ by up to {number(ratio)}× ({describe(point.settings)}). Was the machine busy?"
        yield Finding("Caution", text, part.name)
    elif all(len(point.timed) == 1 for point, _ in timed):
        yield Finding("Caution", "Each time comes from one run, so its spread is unknown; raise repeats.", part.name)


def orders(part: Part) -> Iterator[Finding]:
    found = [
        f"{refinement.order:.2f}" + (f" for {refinement.series.label}" if refinement.series.label else "")
        for refinement in refinements(part)
        if refinement.order is not None
    ]
    if part.convergence:
        text = (
            f"The finest three runs give {'; '.join(found)}." if found else "Unknown: it takes three runs that differ."
        )
        yield Finding(f"Order of accuracy in {part.convergence}", text, part.name)


def price(part: Part) -> Iterator[Finding]:
    """Of the quickest way that was found to run the largest grid. Where steps differ, that is per simulated time."""
    timed = [(point, time) for point in part.points if (time := point.timing())]
    if not timed or part.convergence:
        return
    point, time = min(timed, key=lambda pair: (-(pair[0].size() or 0), cost_per_simulated_time(pair[0]) or pair[1]))
    hours = core_hours([(point.ranks, COSTED_WORK * time.median)])
    cells = f" of {number(size)} {part.counted}" if (size := point.size()) else ""
    how = describe(point.settings | {"ranks": str(point.ranks)})
    text = f"{counted(COSTED_WORK, part.unit)}{cells} would take {number(hours)} core-hours the quickest way ({how})."
    yield Finding("Core-hours", text, part.name)


def totals(study: Study) -> Iterator[Finding]:
    timed = [row for row in study.rows if row.timed]
    hours = core_hours((row.ranks, row.numbers.get("wall_seconds", 0)) for row in timed)
    if timed:
        yield Finding("Core-hours", f"The study's {counted(len(timed), 'timed run')} took {number(hours)} core-hours.")
    if untimed := len(study.rows) - len(timed):
        yield Finding("Left out", f"The timings leave out {untimed} of {counted(len(study.rows), 'run')}; see below.")
    for text in study.skipped:
        yield Finding("Skipped", text)


def find(study: Study) -> list[Finding]:
    found: list[Finding] = []
    for part in study.parts:
        found += fastest(part, "solver", Point.timing, part.unit)
        found += fastest(part, "integrator", cost_per_simulated_time, "unit of simulated time")
        found += [*scaling(study, part), *orders(part), *price(part), *reliability(part)]
    return [*found, *totals(study)]
