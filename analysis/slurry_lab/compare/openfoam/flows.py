"""The two flows, each as Slurry's case and as OpenFOAM's mesh and boundaries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from slurry_lab import wakes
from slurry_lab.compare.contest import Cells
from slurry_lab.compare.openfoam.blocks import Blocks, Span
from slurry_lab.compare.openfoam.setting import Setting
from slurry_lab.reading import Array


@dataclass(frozen=True)
class Flow:
    name: str
    case: Callable[[Cells], wakes.Case]
    stretch: Mapping[str, object]  # of Slurry's grid
    mesh: Blocks
    sides: Mapping[str, str]  # OpenFOAM's types of the patches across y and z
    viscosity: float
    initial_speed: float
    inflow: Mapping[str, object]  # OpenFOAM's condition at x_min
    end: float
    window: float  # before the end, in which the forces count
    coefficients: Callable[[Array, Array, Array], dict[str, float]]  # from the times, and the forces along x and y
    published: Mapping[str, float]  # the drag comes first
    bounds: Mapping[str, float]  # of the relative errors, as in `validate`
    settings: Sequence[Setting]
    steps: Sequence[float]  # Slurry's, from the longest


def cylinder_peaks(time: Array, drag: Array, lift: Array) -> dict[str, float]:
    forces = {"peak drag": drag, "peak lift": lift}
    return {name: wakes.peak(time, wakes.cylinder_coefficient(force)) for name, force in forces.items()}


def sphere_drag(time: Array, drag: Array, lift: Array) -> dict[str, float]:
    """The value farthest from the published one, since too long a step makes the steady drag swing."""
    values = wakes.sphere_coefficient(drag)
    return {"drag": float(values[np.argmax(np.abs(values - wakes.SPHERE_DRAG))])}


def cylinder_case(cells: Cells) -> wakes.Case:
    case = wakes.cylinder_case()
    return case | {"domain": case["domain"] | {"cells": cells}}


CYLINDER = Flow(
    name="cylinder",
    case=cylinder_case,
    stretch={"x": {"sinh": 4, "about": 0.2}, "y": {"sinh": 1.5, "about": 0.2}},
    mesh=Blocks(
        axes=(
            [Span(0, 0.1, 0.4, 0.5), Span(0.1, 0.3, 1), Span(0.3, 2.2, 3.5, 8)],
            [Span(0, 0.1, 0.5), Span(0.1, 0.3, 1), Span(0.3, 0.41, 0.5)],
            [Span(0, 1, None)],
        ),
        ring=Span(0.05, 0.1, 0.6, 4),
        centre=(0.2, 0.2, 0),
    ),
    sides={"y_min": "wall", "y_max": "wall", "z_min": "empty", "z_max": "empty"},
    viscosity=1e-3,
    initial_speed=0,
    inflow={
        "type": "exprFixedValue",
        "valueExpr": '"vector(6*pos().y()*(0.41 - pos().y())/sqr(0.41), 0, 0)"',
        "value": "uniform (0 0 0)",
    },
    end=6,
    window=0.4,
    coefficients=cylinder_peaks,
    published={"peak drag": wakes.PEAK_DRAG, "peak lift": wakes.PEAK_LIFT},
    bounds={"peak drag": 0.02, "peak lift": 0.04},
    settings=[Setting(dt, passes=3, correctors=1) for dt in (0.02, 0.016, 0.012, 0.008)],
    steps=(0.007, 0.005, 0.0035),
)

SPHERE = Flow(
    name="sphere",
    case=wakes.quarter_sphere,
    stretch=wakes.SPHERE_STRETCH,
    mesh=Blocks(
        axes=(
            [Span(-5, -1, 1, 0.15), Span(-1, 1, 2), Span(1, 11, 2.5, 8)],
            [Span(0, 1, 1), Span(1, 5, 1, 7)],
            [Span(0, 1, 1), Span(1, 5, 1, 7)],
        ),
        ring=Span(0.5, 1, 0.8, 2.5),
        centre=(0, 0, 0),
    ),
    sides=dict.fromkeys(("y_min", "y_max", "z_min", "z_max"), "symmetryPlane"),
    viscosity=wakes.SPHERE_VISCOSITY,
    initial_speed=1,
    inflow={"type": "fixedValue", "value": "uniform (1 0 0)"},
    end=15,
    window=3,
    coefficients=sphere_drag,
    published={"drag": wakes.SPHERE_DRAG},
    bounds={"drag": 0.05},
    # Any stable step finds a steady drag. These also follow its fall from the start, to 1%.
    settings=[Setting(0.5, 1, 2), Setting(0.5, 2, 1), Setting(0.25, 1, 2)],
    steps=(0.5, 0.35, 0.25),
)
