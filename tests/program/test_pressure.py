"""Every pressure solver, rank count and layout gives the same flow."""

from itertools import combinations

import numpy as np
import pytest

from cases import AXES, ITERATIVE, SOLVERS, box, lopsided
from harness import assert_same_bits, assert_same_flow

TIGHT = "pressure.tolerance=1e-11"


def mixes(dim):
    return ["".join(axes) for count in range(dim + 1) for axes in combinations(AXES[:dim], count)]


def name(value):
    return "x".join(map(str, value)) if isinstance(value, tuple) else value or "closed"


@pytest.fixture(scope="module")
def reference(module_slurry):
    """The lopsided flow on one rank by LU factorisation, which shares no code with the transforms."""
    snapshots = {}

    def solve(*shape):
        if shape not in snapshots:
            snapshots[shape] = module_slurry.run(lopsided(*shape), "pressure.solver=lu", TIGHT).last
        return snapshots[shape]

    return solve


def check_solver(slurry, reference, solver, cells, periodic, ranks):
    run = slurry.run(lopsided(cells, periodic), f"pressure.solver={solver}", TIGHT, ranks=ranks)
    assert (run.report["pressure_solver"], run.report["ranks"]) == (solver, ranks)
    assert_same_flow(run.last, reference(cells, periodic), 1e-8)
    assert run.history["fluid.max_divergence"].max() < (1e-12 if solver == "fft" else 1e-8)
    return run


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.quick), 3, 4, 8])
@pytest.mark.parametrize("solver", SOLVERS)
def test_solver_gives_the_same_flow_on_any_rank_count(slurry, reference, solver, ranks):
    """An odd count along a periodic axis also breaks the red-black colouring."""
    check_solver(slurry, reference, solver, (13, 11, 7), "z", ranks)


@pytest.mark.parametrize("cells, periodic, ranks", [((17, 13), "", 3), ((7, 5), "xy", 2)], ids=name)
@pytest.mark.parametrize("solver", SOLVERS)
def test_solver_gives_the_same_flow_in_2d(slurry, reference, solver, cells, periodic, ranks):
    check_solver(slurry, reference, solver, cells, periodic, ranks)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "cells, periodic", [(cells, mix) for cells in [(17, 12), (12, 11, 7)] for mix in mixes(len(cells))], ids=name
)
def test_fft_solves_every_mix_of_periodic_and_wall_axes(slurry, reference, cells, periodic, ranks):
    check_solver(slurry, reference, "fft", cells, periodic, ranks)


@pytest.mark.parametrize("periodic", mixes(3), ids=name)
def test_fft_solves_every_mix_on_pencils(slurry, reference, periodic):
    run = check_solver(slurry, reference, "fft", (7, 5, 3), periodic, ranks=6)
    assert sum(parts > 1 for parts in run.report["layout"]) >= 2


@pytest.mark.quick
@pytest.mark.parametrize(
    "cells, periodic, ranks",
    [((19, 2, 2), "", 3), ((19, 2, 2), "xyz", 3), ((3, 2, 3), "y", 8), ((19, 2), "x", 3)],
    ids=name,
)
def test_fft_solves_with_cuts_across_x(slurry, reference, cells, periodic, ranks):
    run = check_solver(slurry, reference, "fft", cells, periodic, ranks)
    assert run.report["layout"][0] > 1


@pytest.mark.parametrize("periodic", ["", "xyz"], ids=name)
@pytest.mark.parametrize("cells", [(1, 7, 5), (7, 1, 5), (7, 5, 1)], ids=name)
def test_fft_solves_with_an_axis_of_one_cell(slurry, reference, cells, periodic):
    check_solver(slurry, reference, "fft", cells, periodic, ranks=2)


@pytest.mark.parametrize("cells, periodic", [((67, 37, 19), "y"), ((64, 32, 16), "xyz"), ((128, 96), "")], ids=name)
def test_fft_keeps_the_divergence_at_round_off_on_rows_of_many_vectors(slurry, cells, periodic):
    serial, parallel = (slurry.run(lopsided(cells, periodic), "time.dt=0.0005", ranks=ranks) for ranks in (1, 4))
    assert serial.report["pressure_solver"] == "fft"
    assert max(run.history["fluid.max_divergence"].max() for run in (serial, parallel)) < 1e-10
    assert_same_flow(parallel.last, serial.last, 1e-9)


@pytest.mark.quick
def test_one_periodic_layer_of_cells_is_the_2d_flow(slurry):
    flat = lopsided((13, 11))
    layer = lopsided((13, 11, 1), "z")
    layer["fluid"]["velocity"] = [*flat["fluid"]["velocity"], 0]
    layer["domain"]["boundaries"]["y_max"]["velocity"] = [1, 0, 0]
    assert_same_flow(slurry.run(layer).last, slurry.run(flat).last, 1e-11)


@pytest.mark.parametrize("solver", ["fft", "pcg_multigrid", "pcg_ic", "sor"])
def test_rerun_gives_the_same_bits(slurry, solver):
    settings = [f"pressure.solver={solver}", "time={steps: 10}"]
    first, second = (slurry.run(lopsided((24, 15, 10), "x"), *settings, ranks=3) for _ in range(2))
    assert_same_bits(first.last, second.last)
    assert (first.folder / "history.csv").read_bytes() == (second.folder / "history.csv").read_bytes()


def iterations(slurry, *settings, **options):
    return slurry.run(lopsided((23, 19), steps=1), *settings, **options).history["pressure.iterations"][-1]


def test_better_methods_need_fewer_iterations(slurry):
    count = {solver: iterations(slurry, f"pressure.solver={solver}") for solver in ITERATIVE}
    assert count["pcg_multigrid"] < count["pcg_ic"] < count["cg"] < count["gauss_seidel"] < count["jacobi"]
    assert 3 * count["sor"] < count["gauss_seidel"]
    assert count["sor"] < iterations(slurry, "pressure={solver: sor, omega: 1.3}") < count["gauss_seidel"]


@pytest.mark.parametrize("solver", ["pcg_multigrid", "pcg_ic", "sor"])
def test_stopping_rule_does_not_depend_on_units(slurry, solver):
    def solve(scale):
        velocity = f"fluid.velocity=[{scale}*sin(3*x + y), {scale}*x*y]"
        run = slurry.run(lopsided((23, 19), steps=0), f"pressure.solver={solver}", velocity)
        return run.last["velocity"] / scale

    assert np.allclose(solve(2.0**-40), solve(1), rtol=0, atol=1e-12)


@pytest.mark.quick
def test_earlier_pressures_save_multigrid_iterations(slurry):
    run = slurry.run(lopsided((48, 40), steps=30), "pressure.solver=pcg_multigrid", "time.dt=0.001")
    first, *later = run.history["pressure.iterations"][1:]
    assert 0 < max(later[-10:]) < first


@pytest.mark.parametrize("length, speed", [(1, 1), (1e-6, 1e-9), (1e-6, 1e3), (1e7, 1e-3), (1e7, 1e9)])
def test_multigrid_at_its_default_tolerance_gives_the_flow_of_fft_in_any_units(slurry, length, speed):
    case = box(
        [1.3 * length, 0.9 * length],
        [37, 24],
        boundaries={"y_max": {"velocity": [speed, 0]}},
        viscosity=0.02 * length * speed,
        time={"steps": 20, "dt": 0.005 * length / speed},
        velocity=[f"{speed}*sin((3*x + y)/{length})", f"{speed}*x*y/{length}^2"],
    )
    exact, iterated = (slurry.run(case, f"pressure.solver={solver}") for solver in ("fft", "pcg_multigrid"))
    assert_same_flow(iterated.last, exact.last, 1e-7)
    assert iterated.history["pressure.iterations"].max() <= 10


@pytest.mark.quick
def test_options_after_two_dashes_reach_petsc(slurry, reference):
    options = ["--", "-ksp_type", "bcgs", "-pc_type", "jacobi", "-ksp_view"]
    run = slurry.run(lopsided((17, 13)), "pressure.solver=petsc", TIGHT, extra=options, ranks=2)
    assert "type: bcgs" in run.stdout and "type: jacobi" in run.stdout
    assert_same_flow(run.last, reference((17, 13), ""), 1e-8)


@pytest.mark.quick
def test_unknown_petsc_method_is_refused(slurry, monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # PETSc leaks when an error cuts its reading of options short
    assert "nonesuch" in slurry.refuse(lopsided(), "pressure.solver=petsc", extra=["--", "-ksp_type", "nonesuch"])


def test_petsc_options_are_refused_when_no_solver_reads_them(slurry):
    assert "PETSc" in slurry.refuse(lopsided(), "pressure.solver=fft", extra=["--", "-ksp_type", "bcgs"])
