"""A flow in a box, written once as Slurry's case and once as CaNS's input.nml."""

import math
from dataclasses import dataclass

from slurry_lab.compare.contest import Cells

CELL_STEPS = 3e7  # in one run: a few seconds of CaNS on two cores


@dataclass(frozen=True)
class Layout:
    """CaNS's pencils: their axis, the ranks across them, and whether it uses its distributed tridiagonal solver."""

    axis: int
    dims: tuple[int, int]
    distributed: bool = False

    def __str__(self) -> str:
        return f"{'xyz'[self.axis - 1]} pencils {self.dims[0]}x{self.dims[1]}{' dtdma' if self.distributed else ''}"


def layouts(ranks: int) -> list[Layout]:
    """Slabs either way and the squarest pencils."""
    side = max(divisor for divisor in range(1, math.isqrt(ranks) + 1) if ranks % divisor == 0)
    splits = dict.fromkeys([(1, ranks), (ranks, 1), (side, ranks // side)])
    transposing = [Layout(axis, dims) for axis in (1, 3) for dims in splits]
    return transposing + [Layout(axis, dims, True) for axis in (1, 2) for dims in splits if dims[1] > 1]


@dataclass(frozen=True)
class Flow:
    """The periodic Taylor-Green vortex, or else a cubic cavity whose lid is at z_max."""

    periodic: bool
    side: float
    reynolds: float
    cells: Cells

    @property
    def steps(self) -> int:
        return min(max(round(CELL_STEPS / math.prod(self.cells)), 5), 300)

    @property
    def dt(self) -> float:
        spacing = self.side / max(self.cells)
        return min(0.002, spacing / 2, spacing**2 * self.reynolds / 8)

    def slurry_case(self) -> dict[str, object]:
        domain: dict[str, object] = {"size": [self.side] * 3, "cells": self.cells}
        fluid: dict[str, object] = {"kinematic_viscosity": 1 / self.reynolds, "integrator": "rk3"}
        if self.periodic:
            domain["periodic"] = ["x", "y", "z"]
            fluid["velocity"] = ["sin(x)*cos(y)*cos(z)", "-cos(x)*sin(y)*cos(z)", 0]
        else:
            domain["boundaries"] = {"z_max": {"velocity": [1, 0, 0]}}
        time = {"steps": self.steps, "dt": self.dt}
        return {"domain": domain, "fluid": fluid, "time": time, "output": {"snapshots": "none"}}

    def namelist(self, layout: Layout) -> str:
        """Checks and output are off, but for the fields after the last step."""
        velocity, pressure = ("6*'P'", "6*'P'") if self.periodic else ("6*'D'", "6*'N'")
        return f"""\
&dns
ng(1:3) = {", ".join(map(str, self.cells))}
l(1:3) = 3*{self.side!r}
gtype = 1, gr = 0.
cfl = 0.95, dtmax = 1.e5, dt_f = {self.dt!r}
visci = {self.reynolds!r}
inivel = '{"tgv" if self.periodic else "zer"}'
is_wallturb = F
nstep = {self.steps}, time_max = 100., tw_max = 100.
stop_type(1:3) = T, F, F
restart = F, is_overwrite_save = T, nsaves_max = 0
icheck = 0, iout0d = 0, iout1d = 0, iout2d = 0, iout3d = 0, isave = 100000
cbcvel(0:1,1:3,1) = {velocity}
cbcvel(0:1,1:3,2) = {velocity}
cbcvel(0:1,1:3,3) = {velocity}
cbcpre(0:1,1:3) = {pressure}
bcvel(0:1,1:3,1) = 5*0., {0.0 if self.periodic else 1.0}
bcvel(0:1,1:3,2) = 6*0.
bcvel(0:1,1:3,3) = 6*0.
bcpre(0:1,1:3) = 6*0.
bforce(1:3) = 3*0.
is_forced(1:3) = F, F, F
velf(1:3) = 3*0.
dims(1:2) = {layout.dims[0]}, {layout.dims[1]}, ipencil_axis = {layout.axis}
/
&numerics
is_impdiff = F, is_impdiff_1d = F
is_poisson_dtdma = {"T" if layout.distributed else "F"}
/
&other_options
is_debug = F, is_timing = T
/
"""
