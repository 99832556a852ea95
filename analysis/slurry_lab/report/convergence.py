"""The observed order of accuracy of a convergence study."""

from dataclasses import dataclass
from itertools import pairwise

from slurry_lab.report.measures import observed_order
from slurry_lab.report.results import Part, Point
from slurry_lab.report.series import Series, along


@dataclass(frozen=True)
class Refinement:
    series: Series
    steps: list[float]  # of the finished runs, from coarse to fine
    differences: dict[float, float]  # from the next finer run, by spacing or time step
    orders: dict[float, float]  # by the middle one of the three steps that give it

    @property
    def order(self) -> float | None:
        """That of the finest three runs which give one."""
        return self.orders[min(self.orders)] if self.orders else None

    def differences_at_order(self, order: int) -> dict[float, float]:
        """What they would be at exactly this order, given the finest: a straight line if the refinement is constant."""
        shape = {step: step**order - finer**order for step, finer in pairwise(self.steps) if step in self.differences}
        return {step: self.differences[min(shape)] * value / shape[min(shape)] for step, value in shape.items()}


def refine(series: Series) -> Refinement:
    steps = sorted((x for x, point in series.points.items() if any(row.finished for row in point.rows)), reverse=True)
    errors = series.values(lambda point: point.outcome("solution_error"))
    differences = {step: error.median for step, error in errors.items() if error.median > 0}
    orders = {}
    for three in zip(steps, steps[1:], steps[2:], strict=False):
        order = observed_order(three, [differences.get(step, 0) for step in three[:2]])
        if order is not None:
            orders[three[1]] = order
    return Refinement(series, steps, differences, orders)


def refinements(part: Part) -> list[Refinement]:
    def step(point: Point) -> float | None:
        return point.given("spacing" if part.convergence == "space" else "dt") or None

    found = map(refine, along(part, step)) if part.convergence else ()
    return [refinement for refinement in found if refinement.differences]
