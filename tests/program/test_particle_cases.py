"""Cases with particles, with a fluid and without: what they may hold, and what `check` says of them."""

import json

import pytest

from cases import drift, jostling, lopsided
from harness import BAD_INPUT, RESOURCE_FAILURE, assert_same_particles

DUST = drift([[0.5, 0.5]])


@pytest.mark.parametrize(
    "setting, key",
    [
        pytest.param("domain.cells=[8, 8]", "domain.cells", marks=pytest.mark.quick),
        ("domain.stretch={x: {tanh: 2}}", "domain.stretch"),
        ("domain.boundaries.x_min.scalars={heat: 1}", "x_min.scalars"),
        ("obstacles.post={shape: {sphere: {radius: 0.1}}, scalars: {heat: 1}}", "post.scalars"),
        ("pressure.solver=cg", "pressure"),
        ("time.until_steady=1e-3", "time.until_steady"),
        ("output.probes.spot.points=[[1, 1]]", "output.probes"),
        ("output.averages.start=0", "output.averages"),
        ("output.streams.cut.slice.x=1", "cut.slice"),
        ("output.streams.cut.stride=[2, 2]", "cut.stride"),
        ("output.streams.cut.sets=[fluid]", "cut.sets"),
        ("output.snapshots.fields=[pressure]", "snapshots.fields"),
        ("particles=null", "fluid"),
        ("fluid.kinematic_viscosity=1", "domain.cells"),
    ],
)
def test_key_that_nothing_would_use_or_that_a_model_needs_is_named(slurry, setting, key):
    assert f"{key}: " in slurry.check(DUST, setting, status=BAD_INPUT).stderr


def test_column_that_no_set_has_is_refused(slurry):
    assert "did you mean 'velocity'" in slurry.check(DUST, "output.snapshots.fields=[velocty]", status=BAD_INPUT).stderr
    assert "found 'spin'" in slurry.refuse(DUST, "output.snapshots.fields=[spin]")


@pytest.mark.parametrize("name", ["fluid", "pressure", "y_max", "averages", "centres", "post", "heat", "cut"])
def test_name_of_something_else_is_refused_for_a_set(slurry, name):
    case = lopsided((13, 11)) | {"obstacles": {"post": {"shape": {"sphere": {"radius": 0.3}}}}}
    settings = "fluid.scalars.heat.diffusivity=1", "output.streams.cut.every=1"
    done = slurry.check(case, *settings, f"particles.{name}={{kind: tracer, place: {{count: 1}}}}", status=BAD_INPUT)
    assert f"particles.{name}: '{name}' already names" in done.stderr


@pytest.mark.quick
def test_filled_in_case_without_a_fluid_runs_as_it_is(slurry):
    first = slurry.run(jostling(2, steps=5), "output.streams.cut.box={min: [-1, 2], max: [0, 2.2]}")
    assert_same_particles(slurry.run(first.folder / "case.yaml").particles("high"), first.particles("high"))


def test_density_must_be_stated_once_something_with_mass_is_in_the_fluid(slurry):
    drops = {"kind": "inertial", "material": "water", "diameter": 0.001, "place": {"count": 1}}
    case = lopsided((13, 11)) | {"materials": {"water": {"density": 830}}, "particles": {"drops": drops}}
    assert "fluid.density" in slurry.check(case, status=BAD_INPUT).stderr
    slurry.check(case, "fluid.density=1")


def test_check_counts_the_particles_and_their_memory_and_the_run_takes_its_step(slurry):
    case = jostling(steps=1)
    del case["time"]["dt"]
    plan, run = json.loads(slurry.check(case, extra=["--json"]).stdout), slurry.run(case)
    assert (plan["cells"], plan["particles"]) == (0, 2 * 8 * 3 * 3)
    assert plan["sets"]["dust"]["kind"] == "tracer"
    assert plan["dt"] == pytest.approx(run.final["dt"], rel=0.2)

    def memory(ranks):
        many = slurry.check(DUST, "particles.dust.place={count: 1e9}", extra=["--json", "--ranks", ranks])
        return json.loads(many.stdout)["memory_bytes_per_rank"]

    assert memory(1) > 24e9 and memory(10) == pytest.approx(memory(1) / 10, rel=0.05)
    assert "too little memory" in slurry.refuse(DUST, "particles.dust.place={count: 1e13}", status=RESOURCE_FAILURE)
