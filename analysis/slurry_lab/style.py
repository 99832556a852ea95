"""How every figure looks."""

from cycler import cycler
from matplotlib import rcParams

# Okabe and Ito's colours, which stay distinct under colour blindness; the markers keep series apart in grey print.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]


def use_style() -> None:
    rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.alpha": 0.25,
            "legend.frameon": False,
            "pdf.fonttype": 42,  # journals refuse Type 3 fonts
            "svg.hashsalt": "slurry",
        }
    )


def plain(text: object) -> str:
    """A user's text for a label: Matplotlib would read what lies between dollar signs as mathematics."""
    return str(text).replace("$", r"\$")
