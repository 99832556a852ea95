"""All of the fluid's features at once, under changes that must not matter: ranks, restarts, output and solvers."""

import numpy as np
import pytest

from cases import ball, behind, box, stream
from harness import assert_same_bits, assert_same_flow, largest
from restarts import assert_same_output, final_state, rewound

STEPS = 6


def everything(dim, is_open, moves, integrator="rk3"):
    """The obstacle lies across the middle of the box, where ranks meet."""
    body = ball([0.97, 0.52, 0.5][:dim], 0.27, scalars={"heat": 1, "dye": {"flux": "0.1*x"}})
    if moves:
        body["motion"] = {"position": ["0.7*t", "0.02*sin(9*t)", "-0.3*t"][:dim], "rotation": "60*t"}
    faces = {
        "y_min": {"scalars": {"heat": {"flux": "0.3*x"}}},
        "y_max": {"velocity": ["1 + 0.2*cos(7*t)", 0, 0.5][:dim], "scalars": {"heat": "0.2*sin(3*x)"}},
    }
    if is_open:
        faces |= stream(["1 + y*sin(9*t)", "0.2*sin(5*t)", "0.1*y"][:dim], scalars={"dye": "y > 0.5 ? 1 : 0"})
    periodic = "xz"[is_open : dim - 1]
    case = box(
        [2, 1, 1.1][:dim],
        [22, 15, 11][:dim],
        periodic,
        faces,
        viscosity=0.02,
        time={"steps": STEPS},
        stretch={"x": {"sinh": 1, "about": 0.9}, "y": {"tanh": 1}},
        obstacles={"body": body},
        gravity=[0.3, -2, 0.1][:dim],
        velocity=["1", "0.2*sin(pi*x)", "0.3"][:dim],
        noise=0.05,
        integrator=integrator,
        diffusion="implicit",
        turbulence={"model": "wale" if dim == 3 else "vreman"},
        scalars={
            "heat": {"diffusivity": 0.03, "initial": "0.5*y", "source": "sin(4*t)*x", "expansion": 1.5},
            "dye": {"diffusivity": 0.001, "initial": "x < 0.7 ? 1 : 0", "expansion": -0.5, "reference": 0.3},
        },
        **({"bulk_velocity": dict.fromkeys(periodic, 0.6)} if periodic else {}),
    )
    return case | {"pressure": {"tolerance": 1e-12}, "checkpoint": {"every_minutes": 1e-9, "keep": 100}}


CASES = {
    "2d_open_moving": everything(2, is_open=True, moves=True),
    "2d_periodic_fixed": everything(2, is_open=False, moves=False),
    "3d_open_fixed": everything(3, is_open=True, moves=False),
    "3d_periodic_moving": everything(3, is_open=False, moves=True),
    "3d_open_rosenbrock": everything(3, is_open=True, moves=False, integrator="rosenbrock"),
}
PLANAR = CASES["2d_open_moving"]


@pytest.fixture(scope="module", params=CASES)
def serial(request, module_slurry):
    """A case, and its run on one rank."""
    case = CASES[request.param]
    return case, module_slurry.run(case)


def tolerance_of(case):
    """Apertures are floats, so round-off in the time can change those of a moving body in their last place."""
    return 1e-6 if "motion" in case["obstacles"]["body"] else 1e-8


def assert_same_results(run, expected, tolerance):
    assert_same_flow(run.last, expected.last, tolerance)
    for name, column in expected.history.items():
        if name not in ("fluid.max_divergence", "pressure.iterations"):
            assert largest(run.history[name] - column) <= tolerance * max(largest(column), 1), name


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=pytest.mark.quick), 8])
def test_rank_count_does_not_matter(slurry, serial, ranks):
    case, expected = serial
    assert_same_results(slurry.run(case, "checkpoint=none", ranks=ranks), expected, tolerance_of(case))


@pytest.mark.parametrize("cells", [[5, 4], [4, 5], [4, 4, 5]], ids=["x", "y", "z"])
def test_ranks_may_be_one_cell_thick(slurry, cells):
    """Five ranks can only cut the axis of five cells."""
    dim = len(cells)
    ramp = behind([1, 0.2, 0][:dim], [-0.3, 1, 0][:dim], scalars={"heat": 1})
    case = everything(dim, is_open=True, moves=False) | {"obstacles": {"ramp": ramp}, "checkpoint": "none"}
    run = slurry.run(case, f"domain.cells={cells}", ranks=5)
    assert run.report["layout"][cells.index(5)] == 5
    assert_same_results(run, slurry.run(case, f"domain.cells={cells}"), 1e-8)


@pytest.mark.quick
def test_resumes_to_the_same_bits(slurry, serial):
    case, unbroken = serial
    rewound(unbroken, STEPS // 2, slurry.folder / "out")
    assert_same_output(slurry.resume(case), unbroken)


def test_resumes_on_other_ranks(slurry, serial):
    case, unbroken = serial
    rewound(unbroken, STEPS // 2, slurry.folder / "out")
    assert_same_results(slurry.resume(case, ranks=2), unbroken, tolerance_of(case))


@pytest.mark.quick
def test_output_does_not_change_the_flow(slurry, serial):
    case, expected = serial
    fields = ["velocity", "pressure", "vorticity", "q_criterion", "heat", "dye", "eddy_viscosity", "solid"]
    output = {
        "snapshots": {"every_steps": 1, "precision": "double", "fields": fields},
        "history": "none",
        "probes": {"wake": {"points": [[1.5, 0.5, 0.5][: len(case["gravity"])]], "every_steps": 1}},
    }
    run = slurry.run(case | {"output": output, "checkpoint": {"keep": 1}})
    assert_same_bits(run.last, expected.last)
    np.testing.assert_equal(final_state(run), final_state(expected))


def test_single_precision_gives_the_flow_of_double(slurry_single, serial):
    case, expected = serial
    assert_same_results(slurry_single.run(case, "pressure=null", "checkpoint=none"), expected, 1e-3)


@pytest.fixture(scope="module")
def by_multigrid(module_slurry):
    return module_slurry.run(PLANAR)


@pytest.mark.parametrize("solver", ["pcg_ic", "pcg_jacobi", "cg", "sor", "gauss_seidel", "jacobi", "cholesky", "lu"])
def test_pressure_solver_does_not_matter(slurry, by_multigrid, solver):
    assert_same_results(slurry.run(PLANAR, f"pressure.solver={solver}", "checkpoint=none"), by_multigrid, 1e-7)


@pytest.mark.quick
def test_integrators_agree(slurry):
    def last(integrator):
        diffusion = "auto" if integrator == "rosenbrock" else "explicit"
        settings = [f"fluid.diffusion={diffusion}", "time={dt: 0.001, end: 0.1}", "checkpoint=none", "pressure=null"]
        return slurry.run(PLANAR, f"fluid.integrator={integrator}", *settings).last

    expected = last("rk3")
    for integrator in ("explicit_euler", "midpoint", "heun", "rk4", "rosenbrock"):
        snapshot = last(integrator)
        for name in ("velocity", "heat", "dye"):
            assert largest(snapshot[name] - expected[name]) < 0.01 * largest(expected[name]), (integrator, name)
