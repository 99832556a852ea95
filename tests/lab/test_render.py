"""The scene suits the output, and ParaView's pictures show the flow where it is."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from drawing import needs_paraview
from slurry_lab import open_run
from slurry_lab.launch import call_slurry, execute
from slurry_lab.render.command import paraview_command
from slurry_lab.render.scene import choose_scene, exceeded_in

CAVITY = {
    "domain": {"size": [2, 1], "cells": [24, 16], "origin": [5, -3], "boundaries": {"y_max": {"velocity": [1, 0]}}},
    "fluid": {"kinematic_viscosity": 0.02},
}
VORTEX = {
    "domain": {"size": ["2*pi"] * 3, "cells": [16, 14, 12], "periodic": ["x", "y", "z"]},
    "fluid": {"kinematic_viscosity": 0.1, "velocity": ["sin(x)*cos(y)*cos(z)", "-cos(x)*sin(y)*cos(z)", 0]},
}
HOT_POST = {
    "domain": CAVITY["domain"] | {"cells": [40, 24], "stretch": {"x": {"sinh": 2, "about": 5.5}}},
    "obstacles": {"post": {"shape": {"sphere": {"center": [5.5, -2.6], "radius": 0.25}}, "scalars": {"heat": 310}}},
    "fluid": {"kinematic_viscosity": 0.002, "scalars": {"heat": {"diffusivity": 0.002, "initial": 300}}},
}
RELOAD = """
import sys
from paraview import simple
simple.LoadState(sys.argv[1])
simple.SaveScreenshot(sys.argv[2], simple.GetRenderViews()[0], ImageResolution=[400, 300])
"""


def simulate(folder, case, snapshots):
    time = {"steps": 40, "dt": 0.02}
    (folder / "case.yaml").write_text(json.dumps(case | {"time": time, "output": {"snapshots": snapshots}}))
    call_slurry("run", folder / "case.yaml", "-o", folder / "it's a run")
    return open_run(folder / "it's a run")


def render(run, *words, **variables):
    command = [sys.executable, "-m", "slurry_lab", "render", run.folder.name, "--size", "400x300", *words]
    return subprocess.run(command, cwd=run.folder.parent, env=os.environ | variables, capture_output=True, text=True)


def coloured(path):
    """The picture without its colour bar and axes, and which of its pixels are not grey."""
    picture = imread(path)[:, 45:335, :3]
    return picture, np.ptp(picture, axis=-1) > 0.1


@needs_paraview
def test_flat_run_gives_frames_a_film_and_a_state_that_opens_the_same_scene(tmp_path):
    run = simulate(tmp_path, CAVITY, {"every_steps": 20})
    folder = run.folder / "render"
    (folder / "frames").mkdir(parents=True)
    (folder / "frames/000009.png").touch()  # of an earlier, longer run
    done = render(run)
    assert done.returncode == 0, done.stderr
    assert sorted(os.listdir(folder / "frames")) == ["000000.png", "000001.png", "000002.png"]
    assert b"theora" in (folder / "film.ogv").read_bytes()[:100]

    picture, flow = coloured(folder / "last.png")
    rows = np.flatnonzero(flow.mean(axis=1) > 0.3)
    assert len(rows) == pytest.approx(0.8 * 400 / 2, rel=0.1)  # twice as wide as high
    green = np.median(picture[rows, :, 1], axis=1)  # rises with speed
    assert green[2] > green[-3] + 0.4  # the lid is at the top

    (tmp_path / "reload.py").write_text(RELOAD)
    done = execute([*paraview_command(), tmp_path / "reload.py", folder / "scene.pvsm", tmp_path / "again.png"])
    assert done.returncode == 0, done.stderr
    assert np.abs(coloured(tmp_path / "again.png")[0] - picture).mean() < 0.01


@needs_paraview
@pytest.mark.parametrize("fields, view", [(["velocity", "q_criterion"], "isosurfaces"), (["pressure"], "slices")])
def test_three_dimensions_show_vortices_if_stored_and_else_slices(tmp_path, fields, view):
    run = simulate(tmp_path, VORTEX, {"fields": fields})
    done = render(run)
    assert done.returncode == 0 and view in done.stdout, done.stderr
    assert 0.03 < coloured(run.folder / "render/last.png")[1].mean() < 0.6


def test_a_scalar_gives_the_colour_over_its_own_range(tmp_path):
    scene = choose_scene(simulate(tmp_path, HOT_POST, {"every_steps": 20}))
    low, high = scene.colour_range
    assert scene.field == "heat" and not scene.signed and low == pytest.approx(300) and 303 < high <= 310
    assert scene.focus[:2] == pytest.approx([5.5, -2.6], abs=0.01)


@needs_paraview
def test_an_obstacle_is_grey_and_in_its_place_on_a_stretched_grid(tmp_path):
    run = simulate(tmp_path, HOT_POST, {"every_steps": 40})
    assert render(run).returncode == 0
    picture = imread(run.folder / "render/last.png")[:, :335, :3]
    rows, columns = np.nonzero(np.ptp(picture, axis=-1) > 0.1)
    grey = np.abs(picture - 0.62).max(axis=-1) < 0.01
    assert grey.sum() / np.ptp(rows) ** 2 == pytest.approx(np.pi * 0.25**2, rel=0.1)
    assert (np.median(np.nonzero(grey)[1]) - columns.min()) / np.ptp(columns) == pytest.approx(0.25, abs=0.02)


def test_large_cells_count_for_more_in_a_level():
    assert exceeded_in(15, np.array([3.0, 1.0, 2.0]), np.array([0.05, 0.9, 0.05])) == 1


def test_colour_range_covers_all_times(tmp_path):
    run = simulate(tmp_path, VORTEX, {"every_steps": 20})
    speeds = [np.linalg.norm(snapshot["velocity"], axis=-1).max() for snapshot in run.snapshots]
    assert speeds[-1] < 0.9 * speeds[0]
    assert choose_scene(run).colour_range == pytest.approx((0, speeds[0]))
    low, high = choose_scene(run, "pressure").colour_range
    assert low == -high < 0


def test_what_is_missing_is_named(tmp_path):
    run = simulate(tmp_path, CAVITY, {"every_steps": 20})
    refusals = {
        "cannot find ParaView": render(run, PVBATCH="no-such-pvbatch"),
        "have no vorticity": render(run, "--field", "vorticity"),
        "--camera needs a 3D run": render(run, "--camera", "0,0"),
    }
    run.snapshots[1].path.unlink()
    refusals["000001.h5, which is missing"] = render(run)
    for complaint, done in refusals.items():
        assert done.returncode == 2 and complaint in done.stderr
    assert not (run.folder / "render").exists()


def test_a_run_without_snapshots_is_refused(tmp_path):
    done = render(simulate(tmp_path, CAVITY, "none"))
    assert done.returncode == 2 and "has no snapshots" in done.stderr


def two_grains(dim):
    """The second is twice as wide, and moves."""

    def grain(x, diameter, speed):
        place, velocity = {"points": [[x, *[0.5] * (dim - 1)]]}, [speed, *[0] * (dim - 1)]
        return {"kind": "grain", "material": "foam", "diameter": diameter, "place": place, "velocity": velocity}

    return {
        "domain": {"size": [2, *[1] * (dim - 1)], "origin": [5, *[0] * (dim - 1)]},
        "materials": {
            "foam": {"density": 1, "youngs_modulus": 10, "poisson_ratio": 0, "friction": 0, "restitution": 1}
        },
        "particles": {"small": grain(5.4, 0.2, 0), "large": grain(6.1, 0.4, 0.5)},
    }


@needs_paraview
@pytest.mark.parametrize("dim", [2, 3])
def test_grains_are_spheres_of_their_diameter_and_coloured_by_speed(tmp_path, dim):
    run = simulate(tmp_path, two_grains(dim), {"every_steps": 40})
    done = render(run)
    assert done.returncode == 0, done.stderr
    picture, shown = coloured(run.folder / "render/last.png")
    shown[-70:, :30] = False  # the axes
    fast, slow = shown & (picture[..., 0] > picture[..., 2]), shown & (picture[..., 0] < picture[..., 2])
    assert fast.sum() / slow.sum() == pytest.approx(4 if dim == 2 else 5, rel=0.15)  # in 3D it is also nearer
    if dim == 2:  # a unit of length is 160 pixels
        assert np.ptp(np.nonzero(fast)[0]) == pytest.approx(0.4 * 160, rel=0.1)  # less its dark rim
        assert np.nonzero(fast)[1].mean() - np.nonzero(slow)[1].mean() == pytest.approx(1.1 * 160, abs=4)


def test_particles_lie_over_a_fluid_unless_the_field_is_theirs(tmp_path):
    run = simulate(tmp_path, CAVITY | {"particles": {"dye": {"kind": "tracer", "place": {"count": 50}}}}, {})
    over, alone = choose_scene(run), choose_scene(run, "id")
    assert over.view == "map" and [(cloud.look, cloud.coloured) for cloud in over.clouds] == [("dots", False)]
    assert (alone.index, alone.colour_range, alone.bounds[:2]) == (None, (0, 49), [(5, 7), (-3, -2)])


@needs_paraview
def test_every_tracer_shows_over_the_flow_also_after_a_frame_without_any(tmp_path):
    places = [[5.3, -2.8], [6.7, -2.8]]
    dye = {"kind": "tracer", "emit": {"points": places, "rate": 3}}
    run = simulate(tmp_path, CAVITY | {"particles": {"dye": dye}}, {})
    assert render(run, "--bare").returncode == 0
    picture = imread(run.folder / "render/last.png")
    orange = np.nonzero(picture[..., 0] - picture[..., 1] > 0.4)[1]
    x = run.snapshots[-1].particles("dye")["position"][:, 0]
    assert [orange.min(), orange.max()] == pytest.approx(200 + 0.96 * 200 * (x - 6), abs=4)


@needs_paraview
def test_the_camera_stands_where_it_is_told_and_a_bare_picture_is_filled(tmp_path):
    run = simulate(tmp_path, two_grains(3), {})
    assert render(run, "--camera", "90,0", "--bare").returncode == 0
    picture = imread(run.folder / "render/last.png")[..., :3]
    fast, slow = (np.nonzero(sign * (picture[..., 0] - picture[..., 2]) > 0.2)[1] for sign in (1, -1))
    assert fast.max() < 200 < slow.min()  # seen from behind, x runs to the left
    drawn = np.nonzero(picture.min(axis=-1) < 0.97)[1]
    assert [drawn.min(), drawn.max()] == pytest.approx([8, 392], abs=2)


def slab(dim, **material):
    """Fills the left half of a box of 2 by 1 up to half its height, and stays there."""
    box = {"min": [0] * dim, "max": [*[1] * (dim - 1), 0.5]}
    return {
        "domain": {"size": [2, *[1] * (dim - 1)], "cells": [16, *[8] * (dim - 1)]},
        "materials": {"stuff": {"density": 1, "friction": 0, **material}},
        "mpm": {"bodies": {"slab": {"shape": {"box": box}, "material": "stuff"}}},
    }


ELASTIC = {"youngs_modulus": 1, "poisson_ratio": 0.3}


@pytest.mark.parametrize(
    "material, look, field",
    [
        ({"model": "neo_hookean", **ELASTIC}, "solid", "stress"),
        ({"model": "drucker_prager", "friction_angle": 30, **ELASTIC}, "granular", "velocity"),
        ({"model": "liquid"}, "liquid", "velocity"),
    ],
)
def test_a_body_looks_like_its_material(tmp_path, material, look, field):
    scene = choose_scene(simulate(tmp_path, slab(2, **material), {}))
    [cloud] = scene.clouds
    assert (cloud.look, scene.field) == (look, field) and cloud.spacing == pytest.approx(1 / 16)


def pbf_slab(dim):
    case = slab(dim, model="liquid")
    place = {"shape": case.pop("mpm")["bodies"]["slab"]["shape"], "spacing": "1/16"}
    del case["domain"]["cells"]
    return case | {"particles": {"slab": {"kind": "pbf", "material": "stuff", "place": place}}}


@pytest.mark.parametrize("dim", [2, 3])
def test_position_based_fluid_looks_like_a_liquid(tmp_path, dim):
    [cloud] = choose_scene(simulate(tmp_path, pbf_slab(dim), {})).clouds
    assert cloud.look == "liquid" and cloud.spacing == pytest.approx(1 / 16, rel=1e-3)


@needs_paraview
@pytest.mark.parametrize("dim, is_pbf", [(2, False), (3, False), (2, True)])
def test_a_liquid_is_drawn_without_gaps(tmp_path, dim, is_pbf):
    run = simulate(tmp_path, pbf_slab(dim) if is_pbf else slab(dim, model="liquid"), {"every_steps": 40})
    done = render(run)
    assert done.returncode == 0, done.stderr
    picture = imread(run.folder / "render/last.png")[: 300 if dim == 2 else 230, :335]  # without the axes and the bar
    blue = picture[..., 2] - picture[..., 0] > 0.2
    rows, columns = np.nonzero(blue)
    row, column = round(rows.mean()), round(columns.mean())
    assert blue[row - 10 : row + 10, column - 10 : column + 10].mean() > 0.9  # the domain's edges may cross it
    if dim == 2:  # a unit of length is 160 pixels
        assert (np.ptp(columns), np.ptp(rows)) == pytest.approx((160, 80), abs=6)


def plank(dim):
    """It lies on the floor, and is half as long as the box."""
    shape = {"box": {"min": [0.5, *[0] * (dim - 1)], "max": [1.5, *[0.5] * (dim - 1)]}}
    return {
        "gravity": [*[0] * (dim - 1), -1],
        "domain": {"size": [2, *[1] * (dim - 1)]},
        "materials": {"wood": {"density": 1, "friction": 0.5}},
        "rigid": {"bodies": {"plank": {"shape": shape, "material": "wood"}}},
    }


@needs_paraview
@pytest.mark.parametrize("dim", [2, 3])
def test_rigid_bodies_are_drawn_as_their_shapes_and_contacts_on_request(tmp_path, dim):
    run = simulate(tmp_path, plank(dim), {})
    assert [cloud.look for cloud in choose_scene(run, "normal_force").clouds] == ["faceted", "lines"]
    done = render(run, "--field", "id")
    assert done.returncode == 0, done.stderr
    rows, columns = np.nonzero(coloured(run.folder / "render/last.png")[1][: 300 if dim == 2 else 230])
    assert len(rows) > 0.6 * np.ptp(rows) * np.ptp(columns) > 1000
    if dim == 2:  # a unit of length is 160 pixels
        assert (np.ptp(columns), np.ptp(rows)) == pytest.approx((160, 80), abs=4)


@needs_paraview
@pytest.mark.parametrize("dim", [2, 3])
def test_a_sheet_is_drawn_as_a_surface_and_a_rope_as_lines(tmp_path, dim):
    def point(x, height):
        return [x, *[0.5] * (dim - 2), height]

    edges = [[1, *[0] * (dim - 1)], [*[0] * (dim - 1), 0.5]]
    common = {"kind": "springs", "material": "felt", "stiffness": 1, "self_collision": False}
    sets = {
        "flag": common | {"sheet": {"corner": point(0.5, 0.2), "edges": edges, "nodes": [3, 2], "thickness": 0.01}},
        "line": common | {"rope": {"points": [point(0.5, 0.8), point(1.5, 0.8)], "thickness": 0.01}},
    }
    materials = {"felt": {"density": 1, "friction": 0.5}}
    run = simulate(tmp_path, {"domain": {"size": [2, *[1] * (dim - 1)]}, "materials": materials, "particles": sets}, {})
    assert [cloud.look for cloud in choose_scene(run).clouds] == ["sheet", "lines"]
    done = render(run, "--field", "strain")
    assert done.returncode == 0, done.stderr
    rows, columns = np.nonzero(coloured(run.folder / "render/last.png")[1][: 300 if dim == 2 else 230])
    assert len(rows) > 0.5 * np.ptp(rows) * np.ptp(columns) > 1000
    if dim == 2:  # a unit of length is 160 pixels
        assert (np.ptp(columns), np.ptp(rows)) == pytest.approx((160, 96), abs=4)
