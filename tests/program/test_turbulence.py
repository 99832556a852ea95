"""What a simulation of turbulence needs: eddy viscosities, noise, and a force that holds the bulk velocity."""

from math import pi

import numpy as np
import pytest

from cases import AXES, ball, box, lopsided, periodic_box
from harness import largest

each_model = pytest.mark.parametrize("model", ["wale", "vreman"])
SHOWN = "output.snapshots.fields=[velocity, eddy_viscosity]"
WAVES = np.array([[0, 1, 0.4], [0.7, 0, -0.5], [0.3, 0.9, 0]])  # component a is the sum of WAVES[a, b] sin(x_b + a)
WAVY = [" + ".join(f"{WAVES[a, b]}*sin({AXES[b]} + {a})" for b in range(3)) for a in range(3)]


def contracted(tensor):
    return np.sum(tensor**2, axis=(-2, -1))


def wale(gradient, widths):
    square = gradient @ gradient
    traceless = (square + square.swapaxes(-1, -2)) / 2 - np.einsum("...aa,bc->...bc", square, np.eye(3)) / 3
    dd, ss = contracted(traceless), contracted(gradient + gradient.swapaxes(-1, -2)) / 4
    return (0.325 * np.cbrt(widths.prod())) ** 2 * dd**1.5 / (ss**2.5 + dd**1.25)


def vreman(gradient, widths):
    beta = (gradient * widths**2) @ gradient.swapaxes(-1, -2)
    invariant = (np.einsum("...aa", beta) ** 2 - contracted(beta)) / 2
    return 0.07 * np.sqrt(invariant / contracted(gradient))


@pytest.mark.quick
@pytest.mark.parametrize("formula", [wale, vreman])
def test_eddy_viscosity_follows_its_formula(slurry, formula):
    cells = np.array([13, 10, 8])
    keys = {"velocity": WAVY, "turbulence": {"model": formula.__name__}}
    last = slurry.run(periodic_box(cells.tolist(), viscosity=0, time={"steps": 0}, **keys), SHOWN).last
    widths = 2 * pi / cells
    phases = np.stack(last.centres, -1)[..., None, :] + np.arange(3)[:, None]
    central_differences = WAVES * np.cos(phases) * np.sin(widths) / widths
    assert last["eddy_viscosity"] == pytest.approx(formula(central_differences, widths), rel=1e-9)


@each_model
def test_eddy_viscosity_vanishes_in_pure_shear(slurry, model):
    keys = {"velocity": ["y^2", 0, "sin(pi*y)"], "stretch": {"y": {"tanh": 1}}, "turbulence": {"model": model}}
    last = slurry.run(box([1] * 3, [4, 12, 5], "xz", viscosity=0.01, time={"steps": 3}, **keys), SHOWN).last
    assert largest(last["eddy_viscosity"]) < 1e-10


@each_model
def test_eddy_viscosity_drains_energy_at_its_dissipation_rate(slurry, model):
    keys = {"velocity": WAVY, "turbulence": {"model": model, "constant": 0.5}}
    run = slurry.run(periodic_box([24] * 3, viscosity=0, time={"steps": 1, "dt": 1e-3}, **keys), SHOWN)
    first = run.snapshots[0]
    gradient = WAVES * np.cos(np.stack(first.centres, -1)[..., None, :] + np.arange(3)[:, None])
    dissipation = np.mean(first["eddy_viscosity"] * contracted(gradient + gradient.swapaxes(-1, -2)) / 2)
    assert -np.diff(run.history["fluid.kinetic_energy"])[0] / 1e-3 == pytest.approx(dissipation, rel=0.03)


@each_model
def test_strong_eddy_viscosity_is_stable_between_walls(slurry, model):
    settings = ["fluid.kinematic_viscosity=0", f"fluid.turbulence={{model: {model}, constant: 2}}", "fluid.noise=1"]
    run = slurry.run(lopsided(periodic="x"), *settings, "domain.stretch={y: {tanh: 1.5}}", "time={steps: 60}")
    assert np.diff(run.history["fluid.kinetic_energy"]).max() < 0


def test_eddy_diffusivity_follows_the_prandtl_number(slurry):
    def mixing(prandtl):
        keys = {"velocity": WAVY, "scalars": {"dye": {"diffusivity": 0, "initial": "sin(x)"}}}
        keys["turbulence"] = {"model": "vreman", "prandtl": prandtl}
        case = periodic_box([20] * 3, viscosity=0, time={"steps": 1, "dt": 1e-3}, **keys)
        first, last = slurry.run(case, "output.snapshots.fields=[dye, eddy_viscosity]").snapshots
        rate = np.mean(first["dye"] ** 2 - last["dye"] ** 2) / 2e-3
        return rate, np.mean(first["eddy_viscosity"] * np.cos(first.centres[0]) ** 2) / prandtl

    (low, expected_low), (high, expected_high) = mixing(2), mixing(0.5)
    assert high - low == pytest.approx(expected_high - expected_low, rel=0.03)


@each_model
def test_faint_flow_keeps_a_finite_eddy_viscosity_in_single_precision(slurry_single, model):
    case = periodic_box([6] * 3, viscosity=0.1, time={"steps": 2}, noise=1e-23, turbulence={"model": model})
    assert largest(slurry_single.run(case, SHOWN).last["eddy_viscosity"]) < 1e-20


@pytest.mark.quick
def test_noise_follows_the_seed_and_not_the_ranks(slurry):
    case = periodic_box([16, 15, 14], viscosity=0, time={"steps": 0}, noise=0.3)
    run, other_seed = slurry.run(case, "seed=1"), slurry.run(case, "seed=2")
    velocity = run.last["velocity"]
    assert largest(slurry.run(case, "seed=1", ranks=3).last["velocity"] - velocity) < 1e-14
    assert abs(np.corrcoef(velocity.ravel(), other_seed.last["velocity"].ravel())[0, 1]) < 0.06
    # Each component has the variance 0.3^2 / 3, and the projection leaves two of the three.
    assert run.final["fluid.kinetic_energy"] == pytest.approx(0.3**2 / 3, rel=0.04)


@pytest.mark.parametrize(
    "dim, flow, across, diffusion",
    [(2, 0, 1, "explicit"), (2, 1, 0, "implicit"), pytest.param(3, 2, 1, "auto", marks=pytest.mark.quick)],
)
def test_bulk_velocity_is_held_by_the_force_of_poiseuille(slurry, dim, flow, across, diffusion):
    wall, axis = AXES[across], AXES[flow]
    cells = [32 if other == across else 2 for other in range(dim)]
    keys = {"bulk_velocity": {axis: -2}, "stretch": {wall: {"tanh": 0.8}}, "diffusion": diffusion, "density": 3}
    run = slurry.run(box([1] * dim, cells, AXES[:dim].replace(wall, ""), viscosity=0.5, time={"end": 1}, **keys))
    final = run.final
    force = final[f"fluid.bulk_force_{axis}"]
    for snapshot in run.snapshots:
        assert snapshot.mean(snapshot["velocity"][..., flow]) == pytest.approx(-2, abs=1e-12)
    assert force == pytest.approx(-2 * 12 * 0.5, rel=4e-3)
    assert final[f"{wall}_min.force_{axis}"] + final[f"{wall}_max.force_{axis}"] == pytest.approx(3 * force, rel=1e-6)


def test_bulk_force_balances_the_drag_of_an_obstacle(slurry):
    keys = {"bulk_velocity": {"x": 1}, "obstacles": {"body": ball([0.5, 0.5], 0.25)}}
    run = slurry.run(box([1, 1], [24, 24], "xy", viscosity=0.1, time={"end": 2}, **keys))
    last, final, volume = run.last, run.final, 1 - pi * 0.25**2
    assert last.mean(last["velocity"][..., 0]) == pytest.approx(volume, rel=5e-3)
    assert final["body.force_x"] == pytest.approx(final["fluid.bulk_force_x"] * volume, rel=5e-3)


@pytest.mark.parametrize("bulk, key", [("{y: 1}", "fluid.bulk_velocity.y"), ("{}", "fluid.bulk_velocity")])
def test_bulk_velocity_needs_a_periodic_axis(slurry, bulk, key):
    assert key in slurry.refuse(lopsided(periodic="x"), f"fluid.bulk_velocity={bulk}")
