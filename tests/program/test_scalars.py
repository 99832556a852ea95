"""Scalars: conservation, bounds, order of accuracy, conduction and buoyancy."""

from math import log, pi, sqrt

import numpy as np
import pytest

from cases import AXES, along, ball, box, slip_walls, stream
from harness import largest, orders

FRONT = "x + 0.3*y < 0.6 ? 1 : 0"
STIRRING = {
    "plain": {},
    "stretched": {"stretch": {"x": {"sinh": 1.5, "about": 0.3}, "y": {"tanh": 1.5}}},
    "implicit": {"diffusion": "implicit", "stretch": {"y": {"tanh": 2}}, "body": "fixed"},
    "turbulent": {"turbulence": {"model": "vreman"}, "noise": 0.5},
    "fixed_body": {"body": "fixed"},
    "moving_body": {"body": "moving"},
    "sliding_body": {"body": "sliding"},
}


def stirred(dim, body=None, **keys):
    """Two fronts under a lid; only the second diffuses."""
    bodies = {
        "fixed": {},
        "moving": {"motion": {"position": ["0.4*t", "0.1*sin(4*t)", 0][:dim], "rotation": "90*t"}},
        "sliding": {"velocity": ["2*(0.5 - y)", "2*(x - 0.5)", 0][:dim]},
    }
    return box(
        [1] * dim,
        [24, 22] if dim == 2 else [13, 12, 11],
        "x",
        {"y_max": {"velocity": [1, 0, 0.3][:dim]}},
        viscosity=0.005,
        time={"end": 0.6 if dim == 2 else 0.25},
        velocity=["0.5 + sin(2*pi*x)*cos(pi*y)", "-2*cos(2*pi*x)*sin(pi*y)", "sin(2*pi*x)"][:dim],
        scalars={"dye": {"diffusivity": 0, "initial": FRONT}, "heat": {"diffusivity": 0.02, "initial": FRONT}},
        obstacles=body and {"body": ball([0.5] * dim, 0.22, **bodies[body])},
        **keys,
    )


@pytest.mark.parametrize("kind", STIRRING)
@pytest.mark.parametrize("dim", [pytest.param(2, marks=pytest.mark.quick), 3])
def test_stirred_scalar_keeps_its_total_and_its_bounds(slurry, dim, kind):
    run = slurry.run(stirred(dim, **STIRRING[kind]))
    history = run.history
    for name in ("dye", "heat"):
        total = history[f"{name}.total"]
        print(name, largest(total / total[0] - 1), history[f"{name}.min"].min(), history[f"{name}.max"].max() - 1)
        assert largest(run.last[name] - run.snapshots[0][name]) > 0.5
        assert total == pytest.approx(total[0], rel=1e-13, abs=0)
        assert history[f"{name}.min"].min() > -1e-7 and history[f"{name}.max"].max() < 1 + 1e-7


def test_monitors_describe_the_field(slurry):
    run = slurry.run(stirred(2, **STIRRING["stretched"]))
    heat, final = run.last["heat"], run.final
    expected = [np.sum(heat * run.last.volumes), heat.min(), heat.max()]
    assert [final["heat.total"], final["heat.min"], final["heat.max"]] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("drift, counts", [([1, -1], (32, 64)), ([-1, 0, 1], (24, 48))], ids=["2d", "3d"])
def test_blob_carried_round_a_periodic_box_converges(slurry, drift, counts):
    dim = len(drift)
    blob = {"diffusivity": 0, "initial": "*".join(f"sin(pi*{axis})^4" for axis in AXES[:dim])}

    def error(cells):
        counts = [cells if speed else 3 for speed in drift]
        case = box([1] * dim, counts, AXES[:dim], viscosity=0, time={"end": 1}, velocity=drift, scalars={"dye": blob})
        first, last = slurry.run(case).snapshots
        return np.abs(last["dye"] - first["dye"]).mean()

    errors = [error(cells) for cells in counts]
    print("errors", errors, "orders", orders(errors))
    assert orders(errors).min() >= 1.7


def test_inflow_fills_the_box_with_its_value(slurry):
    scalars = {"dye": {"diffusivity": 0}, "salt": {"diffusivity": 0, "initial": "2 + y"}}
    faces = stream([1, 0], scalars={"dye": 3})
    run = slurry.run(box([1, 1], [32, 4], "y", faces, viscosity=0, time={"end": 2}, velocity=[1, 0], scalars=scalars))
    history = run.history
    early = history["time"] < 0.5
    assert history["dye.total"][early] == pytest.approx(3 * history["time"][early], abs=1e-12)
    assert history["dye.max"].max() < 3 + 1e-12
    assert run.last["dye"] == pytest.approx(3, abs=1e-9)
    assert run.last["salt"] == pytest.approx(2 + run.last.centres[1], abs=1e-12)


def still(size, cells, periodic="", faces=None, origin=None, *, end, heat, **keys):
    return box(size, cells, periodic, faces, origin, viscosity=0, time={"end": end}, scalars={"heat": heat}, **keys)


@pytest.mark.parametrize(
    "dim, axis, diffusion, stretch", [(2, 0, "explicit", None), (2, 1, "implicit", 1.3), (3, 2, "auto", 1.3)]
)
def test_conduction_between_a_value_and_a_flux_is_second_order(slurry, dim, axis, diffusion, stretch):
    """The solution is exp(-t) sin(2 s + 1) + t s, with a source."""
    s = AXES[axis]
    heat = {"diffusivity": 0.25, "initial": f"sin(2*{s} + 1)", "source": s}
    faces = {
        f"{s}_min": {"scalars": {"heat": "exp(-t)*sin(1)"}},
        f"{s}_max": {"scalars": {"heat": {"flux": "0.25*(2*exp(-t)*cos(3) + t)"}}},
    }

    def errors(cells):
        counts = [cells if other == axis else 2 for other in range(dim)]
        keys = {"diffusion": diffusion, "stretch": stretch and {s: {"tanh": stretch}}}
        case = still([1] * dim, counts, AXES[:dim].replace(s, ""), faces, end=1, heat=heat, **keys)
        run = slurry.run(case, f"time.dt={0.5 / cells}")
        position = run.last.centres[axis]
        assert run.final[f"{s}_max.heat_flux"] == pytest.approx(0.25 * (2 * np.cos(3) / np.e + 1), abs=1e-12)
        return (
            largest(run.last["heat"] - np.sin(2 * position + 1) / np.e - position),
            abs(run.final[f"{s}_min.heat_flux"] + 0.25 * (2 * np.cos(1) / np.e + 1)),
        )

    field_errors, flux_errors = np.array([errors(cells) for cells in (32, 64)]).T
    print("errors", field_errors, flux_errors)
    assert orders(field_errors) >= 1.9
    assert flux_errors.max() < 1e-4


@pytest.mark.parametrize("diffusion", ["explicit", "implicit"])
@pytest.mark.parametrize("core", [1, {"flux": 0.5 / (0.4 * log(2.5))}], ids=["value", "flux"])
def test_conduction_across_an_annulus_is_second_order(slurry, core, diffusion):
    obstacles = {
        "core": ball([0, 0], 0.4, scalars={"heat": core}),
        "casing": {"shape": {"outside": ball([0, 0], 1)["shape"]}, "scalars": {"heat": 0}},
    }

    def errors(cells):
        keys = {"obstacles": obstacles, "diffusion": diffusion}
        heat = {"diffusivity": 0.5, "initial": f"-log(max(x^2 + y^2, 0.01))/{2 * log(2.5)}"}
        run = slurry.run(still([2.3, 2.3], [cells] * 2, origin=[-1.14, -1.17], end=2, heat=heat, **keys))
        x, y, _ = run.last.centres
        error = (run.last["heat"] + np.log(np.hypot(x, y)) / log(2.5))[run.last["solid"] == 0]
        assert run.final["casing.heat_flux"] == pytest.approx(-run.final["core.heat_flux"], rel=1e-3)
        return np.abs(error).mean(), abs(run.final["core.heat_flux"] / (pi / log(2.5)) - 1)

    found = np.array([errors(cells) for cells in (20, 40)])
    print("errors", found, "orders", orders(found))
    assert orders(found)[0, 0] >= 1.7
    assert found[-1].max() < 5e-3


@pytest.mark.quick
@pytest.mark.parametrize("diffusion", ["explicit", "implicit"])
def test_total_grows_by_the_fluxes_that_are_reported(slurry, diffusion):
    faces = {"z_max": {"scalars": {"heat": {"flux": "2*x"}}}}
    obstacles = {"body": ball([0.5] * 3, 0.3, scalars={"heat": {"flux": 3}})}
    keys = {"obstacles": obstacles, "diffusion": diffusion}
    final = slurry.run(still([1] * 3, [16] * 3, "", faces, end=0.1, heat={"diffusivity": 0.1}, **keys)).final
    assert final["z_max.heat_flux"] == pytest.approx(1, rel=1e-12)
    assert final["body.heat_flux"] == pytest.approx(3 * 4 * pi * 0.3**2, rel=0.02)
    assert final["heat.total"] == pytest.approx(0.1 * (1 + final["body.heat_flux"]), rel=1e-12)


@pytest.mark.parametrize("dim, up", [(2, 1), (3, 2), (3, 0)])
def test_internal_wave_has_its_frequency(slurry, dim, up):
    """A standing wave at 45 degrees swings at N / sqrt(2), so after half a period it is upside down."""
    level = (up + 1) % dim
    wave = f"1e-4*cos(pi*{AXES[level]})*sin(pi*{AXES[up]})"
    scalars = {"heat": {"diffusivity": 0, "initial": f"{AXES[up]} + {wave}", "expansion": 2, "reference": 0.5}}
    cells = [24 if axis in (up, level) else 2 for axis in range(dim)]
    keys = {"scalars": scalars, "gravity": along(up, -4.5, dim)}
    run = slurry.run(box([1] * dim, cells, "", slip_walls(AXES[:dim]), viscosity=0, time={"end": 2}, **keys))
    time, energy = run.history["time"], run.history["fluid.kinetic_energy"]
    exact = (1e-4 * 3) ** 2 / 8 * np.sin(3 / sqrt(2) * time) ** 2
    print("steps", len(time), "error", largest(energy - exact) / exact.max())
    assert largest(energy - exact) < 0.03 * exact.max()


def test_stratified_fluid_stays_at_rest_around_an_obstacle(slurry):
    scalars = {"heat": {"diffusivity": 0, "initial": "y", "expansion": 1, "reference": 2}}
    keys = {"scalars": scalars, "gravity": [0, -1], "obstacles": {"body": ball([0.5, 0.45], 0.25)}}
    run = slurry.run(box([1, 1], [24, 24], viscosity=0.01, time={"end": 3}, **keys))
    assert largest(run.last["velocity"]) < 1e-7
    assert run.final["body.force_y"] == pytest.approx(pi * 0.25**2 * (2 - 0.45), rel=0.01)


@pytest.mark.quick
@pytest.mark.parametrize(
    "setting, key, words",
    [
        ("fluid.scalars.pressure={diffusivity: 1}", "fluid.scalars.pressure", "already uses"),
        ("fluid.scalars.y_min={diffusivity: 1}", "fluid.scalars.y_min", "already uses"),
        ("fluid.scalars.heat.expansion=1", "fluid.scalars.heat.expansion", "gravity"),
        ("domain.boundaries.y_min={scalars: {haet: 1}}", "domain.boundaries.y_min.scalars.haet", "'heat'"),
        ("domain.boundaries.x_min.scalars={heat: {flux: 1}}", "domain.boundaries.x_min.scalars.heat", "a value"),
        ("obstacles.body.scalars={dye: 1}", "obstacles.body.scalars.dye", "diffusivity is 0"),
        ("fluid.scalars.dye.initial=sqrt(x - 0.5)", "fluid.scalars.dye.initial", "not finite"),
    ],
    ids=["field_name", "face_name", "no_gravity", "misspelt", "inflow_flux", "no_diffusion", "not_finite"],
)
def test_wrong_scalar_is_refused_by_its_key(slurry, setting, key, words):
    keys = {"scalars": {"heat": {"diffusivity": 1}, "dye": {"diffusivity": 0}}}
    keys["obstacles"] = {"body": ball([0.5, 0.5], 0.3)}
    message = slurry.refuse(box([1, 1], [12, 12], "", stream([1, 0]), viscosity=1, time={"end": 1}, **keys), setting)
    assert key in message and words in message


@pytest.mark.parametrize("diffusion", ["explicit", "implicit"])
def test_decay_between_insulated_slanted_walls_is_second_order(slurry, diffusion):
    """The slowest mode across a band of width 0.6 / sqrt(1.25), which repeats through the periodic faces."""
    across = "(y - x/2 - 0.013 - rint(y - x/2 - 0.013))"
    walls = {"band": {"shape": {"expression": f"0.3 - abs({across})"}}}
    heat = {"diffusivity": 1, "initial": f"1 + sin(pi*{across}/0.6)"}
    errors = []
    for n in (12, 24, 48):
        case = still([2, 1], [2 * n, n], "xy", end=0.02, heat=heat, obstacles=walls, diffusion=diffusion)
        run = slurry.run(case, f"time.max_dt={0.02 / n}")
        x, y, _ = run.last.centres
        offset = y - x / 2 - 0.013
        exact = 1 + np.sin(pi * (offset - np.rint(offset)) / 0.6) * np.exp(-1.25 * (pi / 0.6) ** 2 * 0.02)
        errors.append(np.sqrt(np.average((run.last["heat"] - exact) ** 2, weights=1 - run.last["solid"])))
        assert run.history["heat.total"] == pytest.approx(1.2, rel=0.2 / n**2)
    assert errors[-1] < 1e-3
    assert orders(errors).mean() > 1.7
