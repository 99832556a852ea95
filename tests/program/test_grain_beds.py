"""Beds of grains at rest, carried along, poured and drained."""

import numpy as np
import pytest

from grains import DIAMETER, SIZES, G, box_of, deepest_overlap, grain_set, lattice, masses, total_force


def column(dim, end, **keys):
    """Four diameters wide, and about nine deep once it has settled."""
    size = [0.04] * (dim - 1) + [0.25]
    place = lattice([0] * (dim - 1) + [0.02], [*size[:-1], 0.19])
    return box_of(size, end, {"restitution": 0.3}, bed=grain_set(diameter=SIZES, place=place, **keys))


def weight(run, dim=3, name="bed"):
    return G * masses(run.particles(name), dim).sum()


@pytest.mark.parametrize("contact, dim, ranks", [("hertz", 3, 1), ("hooke", 3, 3), ("hertz", 2, 2)])
def test_floor_and_walls_share_the_weight(slurry, contact, dim, ranks):
    run = slurry.run(column(dim, 1.2, contact=contact), ranks=ranks)
    up, final = "xyz"[dim - 1], run.final
    assert total_force(final, up) == pytest.approx(-weight(run, dim), rel=5e-3)
    assert abs(total_force(final, "x")) < 5e-3 * weight(run, dim) < final["x_max.force_x"]
    assert final[f"{up}_min.force_{up}"] < -0.1 * weight(run, dim) and final[f"x_max.force_{up}"] != 0
    assert final["bed.mass"] * G == pytest.approx(weight(run, dim), rel=1e-12)


def test_a_rising_piston_bears_the_weight_and_the_acceleration(slurry):
    piston = {
        "shape": {"halfspace": {"point": [0, 0, 0.01], "normal": [0, 0, 1]}},
        "motion": {"position": [0, 0, "t^2/2"]},
    }
    case = column(3, 0.9) | {"obstacles": {"piston": piston}}
    case["domain"] = {"size": [0.04, 0.04, 0.7], "periodic": ["x", "y"]}
    run = slurry.run(case)
    assert run.final["piston.force_z"] == pytest.approx(-weight(run) * (G + 1) / G, rel=0.01)
    assert np.median(run.particles("bed")["velocity"][:, 2]) == pytest.approx(0.9, rel=0.01)


def test_a_turning_drum_lifts_its_grains_and_keeps_them(slurry):
    drum = {"shape": {"outside": {"sphere": {"center": [0.1, 0.1], "radius": 0.09}}}, "motion": {"rotation": "120*t"}}
    bed = grain_set(diameter=SIZES, place=lattice([0, 0], [0.2, 0.11]))
    case = box_of([0.2, 0.2], 1.5, {"friction": 0.8, "rolling_friction": 0.1}, bed=bed) | {"obstacles": {"drum": drum}}
    run = slurry.run(case, "output.history={every: 0.002}")
    grains, late = run.particles("bed"), run.history["time"] > 0.7
    offset = grains["position"][:, :2] - 0.1
    assert (np.linalg.norm(offset, axis=1) + 0.48 * grains["diameter"]).max() < 0.09
    assert offset[:, 0].mean() > 0.01 and run.history["drum.torque_z"][late].mean() < -0.01 * weight(run, 2)


@pytest.mark.parametrize("ranks", [1, 4])
def test_small_grains_rain_on_ones_ten_times_their_size(slurry, ranks):
    rocks = grain_set(diameter=0.04, place={"points": [[0.021, 0.021, 0.021], [0.062, 0.024, 0.03]]})
    sand = grain_set(diameter=0.004, place=lattice([0, 0, 0.055], [0.085, 0.045, 0.075], 0.005))
    run = slurry.run(
        box_of([0.085, 0.045, 0.1], 0.2, rocks=rocks, sand=sand), "output.snapshots.every=0.04", ranks=ranks
    )
    overlaps = [deepest_overlap(*sets) for sets in zip(run.frames("rocks"), run.frames("sand"), strict=True)]
    assert 0 < max(overlaps) < 0.1
    assert run.particles("sand")["position"][:, 2].min() < 0.003


@pytest.mark.parametrize("ranks", [1, 3])
def test_what_drains_through_an_outflow_is_counted(slurry, ranks):
    case = column(3, 0.15)
    case["domain"]["boundaries"] = {"z_min": {"type": "outflow"}}
    run = slurry.run(case, ranks=ranks)
    first, last = run.frames("bed")
    fallen = first["position"][:, 2] < G * 0.15**2 / 2
    assert 0 < fallen.sum() < len(first) and np.array_equal(last["id"], first["id"][~fallen])
    assert set(run.history["bed.count"] + run.history["bed.left"]) == {len(first)}


@pytest.mark.quick
def test_emitted_grains_pile_up_and_end_with_their_lifetime(slurry):
    emit = {
        "shape": {"box": {"min": [0.01, 0.01, 0.05], "max": [0.05, 0.05, 0.08]}},
        "rate": 400,
        "velocity": [0, 0, -1],
    }
    run = slurry.run(box_of([0.06, 0.06, 0.1], 0.3, rain=grain_set(emit=emit, lifetime=0.2)))
    grains = run.particles("rain")
    assert grains["id"][[0, -1]] == pytest.approx([40, 119], abs=1) and set(np.diff(grains["id"])) == {1}
    assert 0 < deepest_overlap(grains) < 0.1 and grains["position"][:, 2].min() < 0.5 * DIAMETER


def test_a_far_origin_changes_nothing_but_the_positions(slurry):
    case = column(3, 0.1)
    near = slurry.run(case).particles("bed")
    case["particles"]["bed"]["place"] = {"file": "bed.csv"}
    start = slurry.run(column(3, 0.001)).frames("bed")[0]
    rows = np.column_stack([start["position"] + 1000, start["diameter"]])
    np.savetxt(slurry.folder / "bed.csv", rows, delimiter=",", header="x,y,z,diameter", comments="")
    far = slurry.run(case, "domain.origin=[1000, 1000, 1000]").particles("bed")
    np.testing.assert_allclose(far["position"] - 1000, near["position"], rtol=0, atol=1e-7)


def test_emitted_grains_never_touch_those_that_fly_ahead(slurry):
    """All fly alike, so only an overlap at birth could part their velocities. The emitter is always crowded."""
    emit = {"shape": lattice([0.02, 0.02], [0.04, 0.18])["shape"], "rate": 1e6}
    case = box_of([1, 0.2], 0.1, beads=grain_set(emit=emit, velocity=[5, 0]))
    grains = slurry.run(case, "gravity=null").particles("beads")
    assert len(grains) > 400 and np.all(grains["velocity"] == [5, 0, 0])


@pytest.mark.quick
@pytest.mark.parametrize("integrator", ["leapfrog", "velocity_verlet"])
def test_a_grain_that_peeps_through_an_open_face_stays_gone(slurry, integrator):
    """It rises too little to have the lists renewed. The run is broken while it is beyond the face."""
    beads = grain_set(place={"points": [[0.05, 0.0999]]}, velocity=[0, 0.05], integrator=integrator)
    case = box_of([0.1, 0.1], 0.012, beads=beads)
    case["domain"]["boundaries"] = {"y_max": {"type": "outflow"}}
    for end in (0.005, 0.012):
        left = slurry.resume(case, f"time.end={end}", "output.history={every_steps: 1}").history["beads.left"]
    assert left[-1] == 1 and np.all(np.diff(left) >= 0)
