"""The single-precision build against the double one."""

import pytest

from cases import jostling, lopsided, periodic_box
from grains import SOFT, box_of, grain_set, swirl
from harness import CONFIGS, assert_same_flow, assert_same_particles
from swarms import gas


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


def laden():
    """A vortex with every kind that a fluid moves. Those with mass push back."""
    velocity = ["0.3 + sin(x)*cos(y)", "-cos(x)*sin(y)", "0.2*sin(x)"]
    case = periodic_box([12] * 3, viscosity=0.02, time={"steps": 10, "dt": 0.02}, density=1, velocity=velocity)
    heavy = {"material": "beads", "coupling": "two_way", "place": {"spacing": 0.9, "jitter": 0.1}}
    sets = {
        "dye": {"kind": "tracer", "place": {"count": 500}, "record": ["pressure"]},
        "drops": heavy | {"kind": "inertial", "diameter": 0.05, "passes_through": ["sand"]},
        "sand": heavy | {"kind": "grain", "diameter": 0.3},
    }
    return case | {"materials": {"beads": SOFT | {"density": 50, "youngs_modulus": 1e3}}, "particles": sets}


@pytest.mark.parametrize(
    "case",
    [jostling(2), jostling(3), gas(3, {"steps": 20, "dt": 0.002}), laden()],
    ids=["discs", "spheres", "points", "in_a_fluid"],
)
def test_single_precision_moves_particles_as_double_does(slurry, slurry_single, case):
    single, double = slurry_single.run(case, ranks=2), slurry.run(case)
    for name in case["particles"]:
        assert_same_particles(single.particles(name), double.particles(name), 2e-3)


def test_grains_that_barely_touch_across_a_periodic_face_resume_with_the_same_bits(slurry_single):
    """Round-off lets some of these pairs touch as one side sees them, and not as the other does."""
    beads = grain_set(place={"spacing": 0.01}, velocity=swirl(1e-3, 2))
    case = box_of([1, 1], None, beads=beads) | {"gravity": [0, 0], "time": {"steps": 40}}
    case["domain"]["periodic"] = ["x", "y"]
    unbroken = slurry_single.run(case)
    for steps in (10, 20, 30, 40):
        resumed = slurry_single.resume(case, f"time.steps={steps}")
    assert_same_particles(resumed.particles("beads"), unbroken.particles("beads"))
