"""The dictionaries of a case for pimpleFoam."""

from pathlib import Path

from slurry_lab.compare.openfoam.files import Dictionary, write_dictionary
from slurry_lab.compare.openfoam.flows import Flow
from slurry_lab.compare.openfoam.setting import SCHEMES, Setting

NEVER = 2**31 - 1


def write_control(case: Path, flow: Flow, dt: float, end: float) -> None:
    """The fields are written only for a further leg, and the forces are found only where they count."""
    forces: dict[str, object] = {"type": "forces", "libs": ['"libforces.so"'], "patches": ["body"], "CofR": [0, 0, 0]}
    forces |= {"rho": "rhoInf", "rhoInf": 1, "timeStart": flow.end - flow.window, "log": "false"}
    control = {
        "startFrom": "latestTime",
        "stopAt": "endTime",
        "endTime": end,
        "deltaT": dt,
        "writeControl": "timeStep",
        "writeInterval": round(end / dt) if end < flow.end else NEVER,
        "writePrecision": 10,
        "timePrecision": 10,
        "runTimeModifiable": "false",
        "functions": {"forces": forces},
    }
    write_dictionary(case / "system/controlDict", control)


def write_numerics(case: Path, setting: Setting) -> None:
    write_dictionary(case / "system/fvSchemes", SCHEMES)
    write_dictionary(case / "system/fvSolution", setting.solution())


def patch_types(flow: Flow) -> dict[str, str]:
    return {"body": "wall", "x_min": "patch", "x_max": "patch", **flow.sides}


def write_field(case: Path, name: str, dimensions: str, initial: float | list[float], patches: Dictionary) -> None:
    field = {"dimensions": dimensions, "internalField": ("uniform", initial), "boundaryField": patches}
    write_dictionary(case / "0" / name, field, "volVectorField" if isinstance(initial, list) else "volScalarField")


def write_physics(case: Path, flow: Flow) -> None:
    types = patch_types(flow)
    velocity: dict[str, Dictionary] = {name: {"type": kind.replace("wall", "noSlip")} for name, kind in types.items()}
    pressure = {name: {"type": kind.replace("wall", "zeroGradient")} for name, kind in types.items()}
    velocity["x_min"] = flow.inflow
    velocity["x_max"] = pressure["x_min"] = {"type": "zeroGradient"}
    pressure["x_max"] = {"type": "fixedValue", "value": "uniform 0"}
    write_field(case, "U", "[0 1 -1 0 0 0 0]", [flow.initial_speed, 0, 0], velocity)
    write_field(case, "p", "[0 2 -2 0 0 0 0]", 0, pressure)
    write_dictionary(case / "constant/transportProperties", {"transportModel": "Newtonian", "nu": flow.viscosity})
    write_dictionary(case / "constant/turbulenceProperties", {"simulationType": "laminar"})


def write_decomposition(case: Path, ranks: int) -> None:
    """Slabs across the stream with equal counts of cells, which have the smallest cuts in a long box."""
    slabs = {"numberOfSubdomains": ranks, "method": "simple", "simpleCoeffs": {"n": [ranks, 1, 1], "delta": 1e-3}}
    write_dictionary(case / "system/decomposeParDict", slabs)
