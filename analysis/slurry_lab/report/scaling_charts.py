"""Time, speed-up and efficiency against the rank count, measured and modelled."""

from collections.abc import Iterator, Mapping

from slurry_lab.report.charts import EFFICIENCY, RANKS, Axis, Chart, Curve, LineChart, time_axis
from slurry_lab.report.forecast import forecasts
from slurry_lab.report.measures import EFFICIENCY_FLOOR, Spread, efficiency, speed_up
from slurry_lab.report.results import Part, Study
from slurry_lab.report.series import Series, scaling_series
from slurry_lab.wording import percent

LEVELS = {"ideal": 1, percent(EFFICIENCY_FLOOR): EFFICIENCY_FLOOR}
SPREAD = "Points are medians, and bars span the repeats."


def by_ranks(values: Mapping[int, Spread]) -> dict[float, Spread]:
    return {ranks: values[ranks] for ranks in sorted(values)}


def ideal_time(series: Series, seconds: Mapping[int, Spread], weak: bool) -> Curve:
    base = min(seconds)
    ideal = {ranks: Spread.exact(seconds[base].median * (1 if weak else base / ranks)) for ranks in seconds}
    return Curve(series.settings, by_ranks(ideal), "guide", "ideal")


def measured_scaling(study: Study, part: Part) -> Iterator[Chart]:
    times, speed_ups, efficiencies = [], [], []
    for series in scaling_series(part):
        seconds = series.seconds_by_ranks
        linear = {ranks: Spread.exact(ranks / min(seconds)) for ranks in seconds}
        times += [Curve(series.settings, by_ranks(seconds)), ideal_time(series, seconds, part.weak)]
        speed_ups += [
            Curve(series.settings, by_ranks(speed_up(seconds, part.weak))),
            Curve(series.settings, by_ranks(linear), "guide", "ideal"),
        ]
        efficiencies.append(Curve(series.settings, by_ranks(efficiency(seconds, part.weak))))
    if not times:
        return
    kind, fixed = ("Weak", f"The {part.counted} per rank stay") if part.weak else ("Strong", "The problem stays")
    against = f"Against the median on each series' fewest ranks. {SPREAD}"
    gain = Axis("Scaled speed-up" if part.weak else "Speed-up", "log")
    yield LineChart("time", f"{kind} scaling", f"{fixed} the same. {SPREAD}", RANKS, time_axis(part), times)
    yield LineChart("speed-up", gain.label, against, RANKS, gain, speed_ups)
    yield LineChart("efficiency", f"{kind} scaling efficiency", against, RANKS, EFFICIENCY, efficiencies, LEVELS)


def modelled_scaling(study: Study, part: Part) -> Iterator[Chart]:
    times, efficiencies = [], []
    for forecast in forecasts(study, part):
        series, seconds = forecast.series, forecast.series.seconds_by_ranks
        times += [
            Curve(series.settings, by_ranks(seconds)),
            Curve(series.settings, by_ranks(forecast.seconds), "model"),
            ideal_time(series, seconds | forecast.seconds, part.weak),
        ]
        efficiencies += [
            Curve(series.settings, by_ranks(efficiency(seconds, part.weak))),
            Curve(series.settings, by_ranks(forecast.efficiency), "model"),
        ]
    if not times:
        return
    caption = "Only the filled points were measured. The open ones are a model, whose assumptions are listed below."
    yield LineChart("model-time", "Expected time (model)", caption, RANKS, time_axis(part), times)
    yield LineChart("model-efficiency", "Expected efficiency (model)", caption, RANKS, EFFICIENCY, efficiencies, LEVELS)
