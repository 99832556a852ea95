"""A benchmark's outcome as a table and as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from slurry_lab.style import use_style
from slurry_lab.validate.benchmark import Check, Curve

FEW_POINTS, MANY_POINTS = 10, 120  # fewer get markers on their line; more get a line for their markers


def format_checks(checks: Sequence[Check]) -> str:
    rows = [("quantity", "measured", "reference", "error", "bound", "verdict")]
    for check in checks:
        style = ".2%" if check.relative_to else ".2g"
        numbers = f"{check.measured:.5g}", f"{check.reference:.5g}", f"{check.error:{style}}", f"{check.bound:{style}}"
        rows.append((check.quantity, *numbers, "pass" if check.passed else "MISS"))
    width = max(len(row[0]) for row in rows)
    return "\n".join(f"  {first:{width}}" + "".join(f"{cell:>11}" for cell in rest) for first, *rest in rows)


def draw_curves(curves: Sequence[Curve], title: str, source: str, path: Path) -> None:
    use_style()
    figure = Figure(figsize=(1.4 + 5 * len(curves), 4.4), layout="constrained")
    figure.suptitle(title)
    for index, curve in enumerate(curves, 1):
        axes = figure.add_subplot(1, len(curves), index, xlabel=curve.x_label, ylabel=curve.y_label)
        for axis in curve.logarithmic:
            getattr(axes, f"set_{axis}scale")("log", nonpositive="mask")
        ours, theirs = curve.labels or ("Slurry", source)
        axes.plot(*curve.computed, ".-" if len(curve.computed[0]) < FEW_POINTS else "-", label=ours)
        style = "o" if len(curve.published[0]) < MANY_POINTS else "--"
        axes.plot(*curve.published, style, markerfacecolor="none", markersize=5, label=theirs)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)  # where no point can be taken for it
    figure.savefig(path, dpi=150)
