"""The comparisons with a peer as tables."""

from collections.abc import Sequence
from statistics import median

from slurry_lab.compare.method import Comparison


def format_comparisons(comparisons: Sequence[Comparison], peer: str, ranks: int, repeats: int) -> str:
    tables = [format_times(comparisons, peer)]
    if any(comparison.peer_errors for comparison in comparisons):
        tables.append(format_errors(comparisons, peer))
    if all(isinstance(comparison.peer_result, float) for comparison in comparisons):
        tables.append(format_results(comparisons, peer))
    notes = (
        f"Ranks: {ranks}. Times are medians of {repeats}; the range pairs the extremes.\n"
        f"The ratio is the peer's time over Slurry's. The {comparisons[0].compared} passed its check in every run."
    )
    return "\n\n".join([*tables, notes])


def format_ratio(comparison: Comparison) -> str:
    return f"{comparison.ratio:.2f} ({comparison.ratio_min:.2f}-{comparison.ratio_max:.2f})"


def format_times(comparisons: Sequence[Comparison], peer: str) -> str:
    rows = [("case", "timed", f"{peer} ms", "Slurry ms", "ratio (range)", "best setting")]
    for each in comparisons:
        theirs, ours = (f"{1e3 * median(seconds):.4g}" for seconds in (each.peer_seconds, each.slurry_seconds))
        rows.append((each.case, each.timed, theirs, ours, format_ratio(each), each.peer_setting))
    return align(rows)


def format_errors(comparisons: Sequence[Comparison], peer: str) -> str:
    rows = [("case", "quantity", f"{peer} error", "Slurry error", "the larger")]
    for each in comparisons:
        for quantity, theirs in each.peer_errors.items():
            ours = each.slurry_errors[quantity]
            larger = peer if abs(ours) <= abs(theirs) else "Slurry"
            rows.append((each.case, quantity, f"{100 * theirs:+.3g}%", f"{100 * ours:+.3g}%", larger))
    return align(rows)


def format_results(comparisons: Sequence[Comparison], peer: str) -> str:
    rows = [(each.case, each.compared, f"{each.peer_result:.6g}", f"{each.slurry_result:.6g}") for each in comparisons]
    return align([("case", "checked", peer, "Slurry"), *rows])


def align(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
