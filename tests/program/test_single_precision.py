"""The single-precision build against the double one."""

import pytest

from cases import lopsided
from harness import CONFIGS, assert_same_flow


@pytest.mark.parametrize("solver", ["fft", "pcg_multigrid", "pcg_ic", "cholesky", "sor", "jacobi"])
@pytest.mark.parametrize("cells, periodic, ranks", [((37, 19), "", 1), ((19, 11, 7), "xz", 3)], ids=["2d", "3d"])
def test_single_precision_gives_the_flow_of_double(slurry, slurry_single, solver, cells, periodic, ranks):
    case = lopsided(cells, periodic, steps=10)
    single = slurry_single.run(case, f"pressure.solver={solver}", ranks=ranks)
    assert single.report["precision"] == "single"
    assert_same_flow(single.last, slurry.run(case).last, 1e-3)


def test_single_precision_keeps_the_kinetic_energy_of_the_vortex(slurry, slurry_single):
    arguments = [CONFIGS / "taylor_green.yaml", "constants={Re: 200, N: 32}", "time={dt: 0.02, end: 4}", "output=null"]
    single, double = (program.run(*arguments).history["fluid.kinetic_energy"] for program in (slurry_single, slurry))
    assert single == pytest.approx(double, rel=1e-5)
