"""The dam break as a case for interFoam, with the fastest of the settings that were tried on it.

Fewer passes of MULES's limiter let the water's fraction leave its bounds, which costs more steps than it saves.
Upwind momentum calms the air, whose speed sets the step, and leaves the gauges about as good as linearUpwind does.
"""

import itertools
from pathlib import Path

import numpy as np

from slurry_lab import water
from slurry_lab.compare.contest import Cells
from slurry_lab.compare.openfoam.blocks import FACES, Lattice, Span, lattice_mesh
from slurry_lab.compare.openfoam.case import NEVER, write_field
from slurry_lab.compare.openfoam.files import Dictionary, write_dictionary
from slurry_lab.compare.openfoam.runs import call, clock_readings, decompose
from slurry_lab.reading import Array

TOOLS = "interFoam", "blockMesh", "renumberMesh", "setFields", "decomposePar"
PATCH_TYPES = dict.fromkeys(["body", *itertools.chain(*FACES)], "wall") | {"z_max": "patch"}
FIRST_DT, LONGEST_DT, COURANT = 0.005, 0.02, 1

SCHEMES = {
    "ddtSchemes": {"default": "Euler"},
    "gradSchemes": {"default": "Gauss linear"},
    "divSchemes": {
        "default": "Gauss linear",
        "div(rhoPhi,U)": "Gauss upwind",
        "div(phi,alpha)": "Gauss vanLeer",
    },
    "laplacianSchemes": {"default": "Gauss linear orthogonal"},
    "interpolationSchemes": {"default": "linear"},
    "snGradSchemes": {"default": "orthogonal"},
}
PRESSURE_SOLVERS = {"PCG": {"preconditioner": "DIC"}, "GAMG": {"smoother": "DIC"}}


def solution(solver: str) -> Dictionary:
    fraction = {"MULESCorr": "yes", "nAlphaCorr": 1, "nAlphaSubCycles": 1, "cAlpha": 1, "nLimiterIter": 3}
    sweeps = {"solver": "smoothSolver", "smoother": "symGaussSeidel", "tolerance": 1e-6, "relTol": 0}
    pressure = {"solver": solver, **PRESSURE_SOLVERS[solver], "tolerance": 1e-7, "relTol": 0.01}
    return {
        "solvers": {'"alpha.water.*"': fraction | sweeps, '"(p_rgh|pcorr).*"': pressure},
        "PIMPLE": {"momentumPredictor": "no", "nOuterCorrectors": 1, "nCorrectors": 1},
    }


def lattice(cells: Cells) -> Lattice:
    """Fitted to the block and to the reservoir, with cells as near to the size of Slurry's as that allows."""

    def spans(axis: int) -> list[Span]:
        boxes = water.TANK_LOW, water.TANK_HIGH, water.BLOCK_LOW, water.BLOCK_HIGH
        breaks = sorted({corner[axis] for corner in (*boxes, water.RESERVOIR_LOW, water.RESERVOIR_HIGH)})
        counts = np.diff(np.round(np.interp(breaks, (breaks[0], breaks[-1]), (0, cells[axis]))))
        return [Span(*ends, max(count, 1)) for ends, count in zip(itertools.pairwise(breaks), counts, strict=True)]

    x, y, z = np.add(water.BLOCK_LOW, water.BLOCK_HIGH) / 2
    return Lattice((spans(0), spans(1), spans(2)), (x, y, z))


def levels(mesh: Lattice) -> Array:
    """The heights of the faces."""
    return np.unique(np.concatenate([np.linspace(span.start, span.end, span.cells(1) + 1) for span in mesh.axes[2]]))


def write_control(case: Path, mesh: Lattice, end: float) -> None:
    """A gauge is a probe in each cell of a column, just off the face on which y = 0 may lie."""
    points = [[x, 1e-4, (low + high) / 2] for x in water.GAUGES for low, high in itertools.pairwise(levels(mesh))]
    gauges = {"type": "probes", "libs": ['"libsampling.so"'], "fields": ["alpha.water"], "probeLocations": points}
    steps = {"deltaT": FIRST_DT, "adjustTimeStep": "yes", "maxCo": COURANT, "maxAlphaCo": COURANT}
    control = {"startFrom": "latestTime", "stopAt": "endTime", "endTime": end, "maxDeltaT": LONGEST_DT}
    output = {"writeControl": "timeStep", "writeInterval": NEVER, "functions": {"gauges": gauges}}
    write_dictionary(case / "system/controlDict", control | steps | output | {"runTimeModifiable": "false"})


def write_physics(case: Path) -> None:
    """Without surface tension, and with walls that the water slides on, as in Slurry."""

    def patches(wall: str, top: str, value: str, **more: str) -> Dictionary:
        return {'".*"': {"type": wall, "value": value}, "z_max": {"type": top, "value": value, **more}}

    zero, still = "uniform 0", "uniform (0 0 0)"
    write_field(case, "U", "[0 1 -1 0 0 0 0]", [0, 0, 0], patches("slip", "pressureInletOutletVelocity", still))
    write_field(case, "p_rgh", "[1 -1 -2 0 0 0 0]", 0, patches("fixedFluxPressure", "totalPressure", zero, p0=zero))
    write_field(
        case, "alpha.water", "[0 0 0 0 0 0 0]", 0, patches("zeroGradient", "inletOutlet", zero, inletValue=zero)
    )
    phases = {
        "water": {"transportModel": "Newtonian", "nu": water.VISCOSITY, "rho": water.DENSITY},
        "air": {"transportModel": "Newtonian", "nu": 1.5e-5, "rho": 1.2},
    }
    write_dictionary(case / "constant/transportProperties", {"phases": list(phases), **phases, "sigma": 0})
    write_dictionary(case / "constant/turbulenceProperties", {"simulationType": "laminar"})
    gravity = {"dimensions": "[0 1 -2 0 0 0 0]", "value": [0, 0, -water.GRAVITY]}
    write_dictionary(case / "constant/g", gravity, "uniformDimensionedVectorField")
    box = list(water.RESERVOIR_LOW), list(water.RESERVOIR_HIGH)
    reservoir = "boxToCell", {"box": box, "fieldValues": ["volScalarFieldValue alpha.water 1"]}
    write_dictionary(case / "system/setFieldsDict", {"regions": [reservoir]})


def solve(case: Path, cells: Cells, solver: str, end: float, ranks: int) -> tuple[float, Array, Array]:
    """The seconds per simulated second without the first step; the times; and the heights, indexed [time, gauge]."""
    mesh = lattice(cells)
    write_control(case, mesh, end)
    write_dictionary(case / "system/fvSchemes", SCHEMES)
    write_dictionary(case / "system/fvSolution", solution(solver))
    write_dictionary(case / "system/blockMeshDict", lattice_mesh(mesh, 1, PATCH_TYPES))
    call(case, "blockMesh")
    call(case, "renumberMesh", "-overwrite")
    write_physics(case)
    call(case, "setFields")
    decompose(case, ranks)
    clock = clock_readings(call(case, "interFoam", ranks=ranks))
    table = np.loadtxt(case / "postProcessing/gauges/0/alpha.water")
    times, fractions = table[:, 0], table[:, 1:].reshape(len(table), len(water.GAUGES), -1)
    return (clock[-1] - clock[0]) / float(times[-1] - times[0]), times, fractions @ np.diff(levels(mesh))
