"""Solvers and integrators side by side, and their accuracy."""

from collections.abc import Iterator

from slurry_lab.report.charts import (
    Axis,
    BarChart,
    Chart,
    Curve,
    LineChart,
    bars_of,
    curves_of,
    size_axis,
    time_axis,
)
from slurry_lab.report.convergence import refinements
from slurry_lab.report.costs import cost_per_simulated_time
from slurry_lab.report.loading import read_residual_history
from slurry_lab.report.measures import Spread, exactly
from slurry_lab.report.results import Part, Point, Study
from slurry_lab.report.series import along, scaling_series
from slurry_lab.wording import duration, without

GUIDE_OFFSET = 0.6  # keeps a reference slope from hiding under its curve
UNFINISHED = "Runs that failed or timed out are left out."


def times(study: Study, part: Part) -> Iterator[Chart]:
    if part.convergence:
        return
    caption = f"Medians and the range of the repeats, without set-up. {UNFINISHED}"
    bars = bars_of(part, Point.timing)
    if not part.weak and (curves := curves_of(along(part, Point.size), Point.timing)):
        yield LineChart("time-by-size", "Time against size", caption, size_axis(part), time_axis(part), curves)
    elif len(bars) > 1 and not scaling_series(part):
        yield BarChart("cost", f"Time per {part.unit}", caption, time_axis(part), bars)


def iterations(study: Study, part: Part) -> Iterator[Chart]:
    def count(point: Point) -> Spread | None:
        value = point.outcome("iterations")
        return value if value and value.low > 0 else None

    bars = bars_of(part, count)
    if len(bars) < 2 or all(bar.value.high <= 1 for bar in bars):
        return
    axis = Axis("Iterations per solve", "log")
    caption = f"Oversubscribed runs count here, since iterations do not depend on the clock. {UNFINISHED}"
    if curves := curves_of(along(part, Point.size), count):
        yield LineChart("iterations", "Iterations against size", caption, size_axis(part), axis, curves)
    else:
        yield BarChart("iterations", "Iterations", caption, axis, bars)


def residual_histories(study: Study, part: Part) -> Iterator[Chart]:
    fewest = min((point.ranks for point in part.points), default=1)
    curves = []
    for point in part.points:
        row = next((row for row in point.rows if row.finished), point.rows[0])
        if point.ranks == fewest and len(history := read_residual_history(study, row)) > 1:
            curves.append(Curve(without(point.settings, "ranks"), exactly(history), "history"))
    if curves:
        caption = (
            "The residual as each method reckons it, on the fewest ranks. An iteration's cost differs between "
            "methods. A curve that ends above the others belongs to a solve that was stopped."
        )
        x, y = Axis("Iteration", "symlog"), Axis("Relative residual", "log")
        yield LineChart("residuals", "Residual histories", caption, x, y, curves)


def integrator_cost(study: Study, part: Part) -> Iterator[Chart]:
    bars = bars_of(part, cost_per_simulated_time)
    if part.key_for("integrator") and not part.convergence and len(bars) > 1:
        caption = "The time per step over the time step, so that an integrator is credited for longer steps."
        axis = Axis("Time per unit of simulated time", show=duration, includes=(0,))
        yield BarChart("integrators", "Cost by integrator", caption, axis, bars)


def accuracy(study: Study, part: Part) -> Iterator[Chart]:
    errors, orders, costs = [], [], []
    for refinement in refinements(part):
        series, order = refinement.series, refinement.order
        values = exactly(refinement.differences)
        errors.append(Curve(series.settings, values, note="" if order is None else f"order {order:.2f}"))
        if order is not None and round(order) > 0:
            whole = refinement.differences_at_order(round(order))
            guide = {step: Spread.exact(GUIDE_OFFSET * error) for step, error in whole.items()}
            errors.append(Curve(series.settings, guide, "guide", "nearest whole order, shifted"))
        if refinement.orders:
            orders.append(Curve(series.settings, exactly(dict(sorted(refinement.orders.items())))))
        cost = series.values(cost_per_simulated_time)
        if timed := {cost[step].median: error for step, error in values.items() if step in cost}:
            costs.append(Curve(series.settings, timed))
    step = Axis("Grid spacing" if part.convergence == "space" else "Time step", "count")
    error = Axis("RMS difference from the next finer run", "log")
    if errors:
        caption = "A series' order is that of the finest three runs."
        yield LineChart("convergence", f"Convergence in {part.convergence}", caption, step, error, errors)
    if any(len(curve.values) > 1 for curve in orders):
        caption = "Each point comes from three successive runs, and stands at the middle one."
        axis = Axis("Observed order", includes=(0,))
        yield LineChart("order", "Observed order of accuracy", caption, step, axis, orders)
    if len(costs) > 1 and any(len(curve.values) > 1 for curve in costs):
        axis = Axis("Time per unit of simulated time", "log", duration)
        yield LineChart("error-by-cost", "Accuracy against cost", "Lower left is better.", axis, error, costs)
