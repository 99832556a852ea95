"""`slurry bench`: what it prints, and the iteration counts that it finds. Times are only checked to be there."""

import json

import numpy as np
import pytest

from harness import BAD_INPUT

BUILT_IN = "fft pcg_multigrid pcg_ic pcg_jacobi cg sor gauss_seidel jacobi cholesky lu petsc".split()
PEERS = ["pfmg", "boomeramg", "gamg"]
TOLERANCE = 1e-8


def bench(slurry, cells, solvers, *options, ranks=1):
    """Each solver's entry by name. The time limit is out of the way unless the options set one."""
    named = ["--solvers", ",".join(solvers)] if solvers else []
    arguments = ["--cells", cells, *named, "--repeats", 1, "--time-limit", 1000, "--json", *options]
    entries = json.loads(slurry.call("bench", "poisson", *arguments, ranks=ranks).stdout)
    return {entry["solver"]: entry for entry in entries}


def iterations_of(entry, tolerance=TOLERANCE):
    assert entry["converged"] and not entry["timed_out"], entry["note"]
    assert 0 < entry["residual"] <= tolerance, entry["solver"]
    return entry["iterations"]


def multigrid_iterations(slurry, cells, *options, ranks=1):
    return iterations_of(bench(slurry, cells, ["pcg_multigrid"], *options, ranks=ranks)["pcg_multigrid"])


@pytest.fixture(scope="module")
def every_solver(module_slurry):
    return bench(module_slurry, "12,10,8", None, ranks=2)


@pytest.mark.quick
def test_json_has_an_entry_for_every_solver(every_solver):
    assert [name for name in every_solver if name not in PEERS] == BUILT_IN
    for entry in every_solver.values():
        assert (entry["problem"], entry["cells"], entry["ranks"]) == ("box", [12, 10, 8], 2)
        assert (entry["tolerance"], entry["repeats"], entry["renew_seconds"]) == (TOLERANCE, 1, None)
        assert isinstance(entry["setup_seconds"], float) and isinstance(entry["solve_seconds"], float)
        assert iterations_of(entry) >= 1


@pytest.mark.quick
def test_residual_history_runs_from_one_to_the_true_residual(every_solver):
    for name, entry in every_solver.items():
        steps, residuals = entry["history_iterations"], entry["residual_history"]
        assert len(steps) == len(residuals) >= 2 and np.all(np.diff(steps) > 0), name
        assert (steps[0], residuals[0]) == (0, 1), name
        assert steps[-1] == entry["iterations"], name
        if name != "petsc":  # whose default is the norm after preconditioning
            assert residuals[-1] == pytest.approx(entry["residual"], rel=0.01, abs=1e-13), name
    multigrid = every_solver["pcg_multigrid"]
    assert multigrid["history_iterations"] == list(range(multigrid["iterations"] + 1))
    assert np.all(np.diff(multigrid["residual_history"]) < 0)


@pytest.mark.quick
def test_table_has_the_figures_of_the_json(slurry, every_solver):
    solvers = ["cg", "fft", "pcg_multigrid"]
    table = slurry.call("bench", "poisson", "--cells", "12,10,8", "--solvers", ",".join(solvers), ranks=2).stdout
    title, _, heading, *rows = table.splitlines()
    assert title == "box, 12 x 10 x 8 cells, 2 ranks, to a relative residual of 1e-08"
    assert heading.split()[:2] == ["solver", "iterations"] and heading.endswith("residual")
    for solver, row in zip(solvers, rows, strict=True):
        name, count, *_, residual = row.split()
        assert (name, int(count), len(row)) == (solver, every_solver[solver]["iterations"], len(heading))
        assert float(residual) == pytest.approx(every_solver[solver]["residual"], rel=0.06, abs=1e-13)


@pytest.mark.parametrize("peer", PEERS)
@pytest.mark.parametrize("cells, ranks", [("24,20,16", 2), ("48,40", 1)])
def test_other_libraries_multigrid_solves_the_box(slurry, every_solver, peer, cells, ranks):
    if peer != "gamg" and not {"pfmg", "boomeramg"} & set(every_solver):
        pytest.skip("this PETSc has no hypre")
    entries = bench(slurry, cells, [peer, "cg"], ranks=ranks)
    assert 4 * iterations_of(entries[peer]) < iterations_of(entries["cg"])


@pytest.mark.parametrize("problem", ["obstacles", "surface"])
@pytest.mark.parametrize("cells", ["16,14,12", "32,24"])
def test_every_built_in_solver_but_fft_solves_the_problems_with_weights(slurry, every_solver, problem, cells):
    entries = bench(slurry, cells, None, "--problem", problem, ranks=2)
    assert set(entries) == set(every_solver) - {"fft"}
    for name, entry in entries.items():
        if name in PEERS and not entry["converged"]:  # PFMG can break down among obstacles
            assert "did not converge" in entry["note"]
        else:
            assert iterations_of(entry) >= 1
        assert entry["problem"] == problem and isinstance(entry["renew_seconds"], float)


@pytest.mark.parametrize("cells", ["32,32,32", "64,64,64", "128,128,128", "64,64", "256,256", "1024,1024"])
def test_multigrid_needs_ten_iterations_at_most_in_a_box_on_any_rank_count(slurry, cells):
    is_large = cells in ("128,128,128", "1024,1024")
    counts = [multigrid_iterations(slurry, cells, ranks=ranks) for ranks in ([1, 8] if is_large else [1, 2, 3, 4, 8])]
    assert max(counts) <= 10 and max(counts) - min(counts) <= 1, counts


def test_multigrid_iterations_change_by_one_at_most_on_uneven_cuts(slurry):
    counts = [multigrid_iterations(slurry, "48,48,48", ranks=ranks) for ranks in (1, 5, 6, 7)]
    assert max(counts) <= 10 and max(counts) - min(counts) <= 1, counts


@pytest.mark.parametrize("ranks", [1, 3, 8])
@pytest.mark.parametrize(
    "problem, cells",
    [("box", "97,61,53")]
    + [(problem, cells) for problem in ("obstacles", "surface") for cells in ("64,64,64", "97,61,53", "500,350")],
)
def test_multigrid_needs_twenty_iterations_at_most_on_harder_problems(slurry, problem, cells, ranks):
    assert multigrid_iterations(slurry, cells, "--problem", problem, ranks=ranks) <= 20


def test_baselines_behave_as_theory_says(slurry):
    solvers = ["jacobi", "gauss_seidel", "sor", "cg"]
    coarse, fine = (
        {
            name: iterations_of(entry, 1e-10)
            for name, entry in bench(slurry, cells, solvers, "--tolerance", 1e-10).items()
        }
        for cells in ("24,24", "48,48")
    )
    for counts in (coarse, fine):
        assert counts["jacobi"] / counts["gauss_seidel"] == pytest.approx(2, rel=0.1)
    growth = {name: np.log2(fine[name] / coarse[name]) for name in solvers}
    assert growth == pytest.approx({"jacobi": 2, "gauss_seidel": 2, "sor": 1, "cg": 1}, abs=0.2)


def test_looser_tolerance_takes_fewer_iterations(slurry, every_solver):
    entry = bench(slurry, "12,10,8", ["pcg_multigrid"], "--tolerance", 1e-3, ranks=2)["pcg_multigrid"]
    assert iterations_of(entry, 1e-3) < every_solver["pcg_multigrid"]["iterations"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_time_limit_stops_a_slow_baseline_and_says_so(slurry, ranks):
    """Jacobi would need millions of sweeps here, and CG over a thousand."""
    for entry in bench(slurry, "512,512", ["jacobi", "cg"], "--time-limit", 0.001, ranks=ranks).values():
        assert entry["timed_out"] and not entry["converged"]
        assert entry["iterations"] >= 1 and entry["residual"] > TOLERANCE
        assert entry["note"] == "stopped at the time limit of 0.001 s"
    options = ["--cells", "512,512", "--solvers", "jacobi", "--time-limit", 0.001]
    assert "stopped at the time limit" in slurry.call("bench", "poisson", *options, ranks=ranks).stdout


@pytest.mark.parametrize(
    "problem, ranks", [pytest.param("box", 1, marks=pytest.mark.quick), ("obstacles", 3), ("surface", 2)]
)
def test_petscs_own_cg_takes_the_iterations_of_the_fused_one(slurry, problem, ranks):
    fused, plain = (
        multigrid_iterations(slurry, "33,24,20", "--problem", problem, *options, ranks=ranks)
        for options in ([], ["--", "-ksp_type", "cg"])
    )
    assert abs(fused - plain) <= 1


def test_petsc_options_reach_the_multigrid_solver(slurry):
    options = ["--cells", "16,16", "--solvers", "pcg_multigrid", "--", "-ksp_type", "cg", "-ksp_view"]
    view = slurry.call("bench", "poisson", *options).stdout
    assert "type: cg" in view and "geometric multigrid" in view


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "poisson, integrators or machine"),
        ("fishes", "poisson, integrators or machine"),
        ("machine --cells 8,8", "only --json"),
        *((f"poisson --cells {cells}", f"not '{cells}'") for cells in ["8", "8,", "8,0", "8,8,8,8", "8,8.5", "a,b"]),
        ("poisson --cells", "needs a value"),
        ("poisson --cell-s 8,8", "did you mean --cells"),
        ("poisson --problem maze", "choose from box, obstacles, surface"),
        pytest.param("poisson --solvers cg,magic", "no 'magic'; choose from fft", marks=pytest.mark.quick),
        ("poisson --tolerance 0", "--tolerance takes a number"),
        ("poisson --tolerance nan", "--tolerance takes a number"),
        ("poisson --time-limit -1", "--time-limit takes a number"),
        ("poisson --repeats 1.5", "whole number"),
        ("poisson --cells 8,8 --problem surface --solvers fft", "only a plain box"),
        ("poisson --cells 8,8 --problem surface --solvers cg,fft", "only a plain box"),
        ("poisson --cells 8,8 --solvers sor -- -ksp_type cg", "does not use PETSc"),
        ("poisson --cells 8,8 --solvers pcg_multigrid -- -pc_type jacobi", "choose the solver petsc"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(slurry, arguments, words):
    done = slurry.call("bench", *arguments.split(), status=BAD_INPUT)
    assert words in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("ranks", [1, 2])
def test_machine_has_every_figure_that_its_ranks_can_measure(slurry, ranks):
    figures = json.loads(slurry.call("bench", "machine", "--json", ranks=ranks).stdout)
    messages = [figures.pop(key) for key in ("message_latency_seconds", "message_bytes_per_second")]
    assert figures.pop("ranks") == ranks
    assert set(figures) == {"memory_bytes_per_second", "one_rank_memory_bytes_per_second", "reduction_seconds"}
    assert min(figures.values()) > 0
    assert min(messages) > 0 if ranks > 1 else messages == [None, None]


def test_machine_table_says_what_needs_a_second_rank(slurry):
    table = slurry.call("bench", "machine").stdout
    assert table.count("needs two ranks") == 2 and table.count("GB/s") == 2
