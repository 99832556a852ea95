"""OpenFOAM's schemes and solvers: of those tried on these flows, the fastest of second order.

pimpleFoam in its `consistent` (SIMPLEC) form stays stable at far longer steps than icoFoam, and a second pass mends the
first-order lag of the advecting flux. One cycle of GAMG is enough for each pressure solve; PCG is slower.
"""

from dataclasses import dataclass

from slurry_lab.compare.openfoam.files import Dictionary

SCHEMES = {
    "ddtSchemes": {"default": "backward"},
    "gradSchemes": {"default": "Gauss linear"},
    "divSchemes": {"default": "Gauss linear"},
    "laplacianSchemes": {"default": "Gauss linear corrected"},
    "interpolationSchemes": {"default": "linear"},
    "snGradSchemes": {"default": "corrected"},
}
PRESSURE = {"solver": "GAMG", "smoother": "DICGaussSeidel", "tolerance": 1e-5, "relTol": 0.3}
VELOCITY = {"solver": "PBiCGStab", "preconditioner": "DILU", "tolerance": 1e-5, "relTol": 0.01}


@dataclass(frozen=True)
class Setting:
    dt: float
    passes: int  # over momentum and pressure, in a step
    correctors: int  # of the pressure, in a pass

    def __str__(self) -> str:
        return f"dt {self.dt:g}, PIMPLE {self.passes}x{self.correctors}"

    def solution(self) -> Dictionary:
        return {
            "solvers": {"p": PRESSURE, "pFinal": PRESSURE, "U": VELOCITY, "UFinal": VELOCITY},
            "PIMPLE": {"consistent": "yes", "nOuterCorrectors": self.passes, "nCorrectors": self.correctors},
        }
