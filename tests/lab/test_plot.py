"""Each monitor and probe gets a picture that shows its own numbers."""

import json
import subprocess
import sys

import numpy as np
import pytest

from slurry_lab import open_run
from slurry_lab.launch import call_slurry
from slurry_lab.plot.command import figures
from slurry_lab.plot.figures import draw_monitors

PROBES = {
    "on": {"from": [0.5, 0], "to": [0.5, 1], "count": 5, "every_steps": 1},
    "slant": {"from": [0, 0], "to": [0.6, 0.8], "count": 3},
    "row": {"points": [[0.25, 0.8], [0.5, 0.8], [0.75, 0.8]]},
    "many": {"points": [[0.05 * index, 0.7] for index in range(12)]},
}


def simulate(folder, output):
    case = {
        "domain": {"size": [1, 1], "cells": [8, 8], "boundaries": {"y_max": {"velocity": [1, 0]}}},
        "fluid": {"kinematic_viscosity": 0.01},
        "time": {"steps": 30},
        "output": output,
    }
    (folder / "case.yaml").write_text(json.dumps(case))
    call_slurry("run", folder / "case.yaml", "-o", folder)
    return open_run(folder)


def plot(folder):
    return subprocess.run([sys.executable, "-m", "slurry_lab", "plot", folder], capture_output=True, text=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("plot"), {"probes": PROBES})


@pytest.fixture(scope="module")
def drawn(run):
    return dict(figures(run))


def test_every_monitor_and_probe_is_written(run):
    done = plot(run.folder)
    assert done.returncode == 0 and not done.stderr
    walls = {f"{axis}_{end}.{load}" for axis in "xy" for end in ("min", "max") for load in ("force", "torque")}
    alone = {name for name in run.history if name.startswith(("dt", "fluid.", "pressure."))}
    expected = {f"history.{name}" for name in walls | alone}
    assert {path.stem for path in run.folder.glob("plots/*.png")} == expected | {f"probe.{name}" for name in PROBES}


def test_monitor_is_drawn_against_time(run, drawn):
    [line] = drawn["history.fluid.kinetic_energy"].axes[0].lines
    assert np.array_equal(line.get_data(), [run.history["time"], run.history["fluid.kinetic_energy"]])


def test_points_in_a_row_are_still_drawn_against_time(run, drawn):
    panels = drawn["probe.row"].axes
    assert [axes.get_ylabel() for axes in panels] == ["velocity_x", "velocity_y", "pressure"]
    assert np.array_equal(panels[1].lines[2].get_data(), [run.history["time"], run.probes["row"]["velocity_y"][:, 2]])


def test_lines_are_drawn_as_profiles(run, drawn):
    last = drawn["probe.on"].axes[0].lines[-1]
    assert np.array_equal(last.get_data(), [np.linspace(0, 1, 5), run.probes["on"]["velocity_x"][-1]])
    assert drawn["probe.slant"].axes[0].lines[-1].get_xdata() == pytest.approx([0, 0.5, 1])


def test_a_run_with_nothing_to_draw_says_so(tmp_path):
    done = plot(simulate(tmp_path, {"history": "none"}).folder)
    assert done.returncode == 2 and "no history or probes" in done.stderr


def test_forces_scalars_and_averages_are_grouped(tmp_path):
    case = {
        "domain": {"size": [2, 1], "cells": [24, 12], "periodic": ["x"], "stretch": {"y": {"tanh": 1}}},
        "obstacles": {"post": {"shape": {"sphere": {"center": [1, 0.45], "radius": 0.25}}, "scalars": {"heat": 1}}},
        "fluid": {"kinematic_viscosity": 0.05, "bulk_velocity": {"x": 1}, "scalars": {"heat": {"diffusivity": 0.05}}},
        "time": {"steps": 40},
        "output": {"averages": {"start": 0, "over": ["x"]}},
    }
    (tmp_path / "case.yaml").write_text(json.dumps(case))
    call_slurry("run", tmp_path / "case.yaml", "-o", tmp_path)
    run = open_run(tmp_path)
    drawn = {name: {axes.get_ylabel(): axes.lines for axes in figure.axes} for name, figure in figures(run)}
    assert list(drawn["history.post.force"]) == ["post.force_x", "post.force_y"]
    assert np.array_equal(drawn["history.post.force"]["post.force_y"][0].get_ydata(), run.history["post.force_y"][1:])
    assert set(drawn["history.heat"]) == {"heat.total", "heat.min", "heat.max"} and "history.post.heat_flux" in drawn
    stresses = {line.get_label(): line.get_data() for line in drawn["averages"]["stress"]}
    assert list(stresses) == ["xx", "yy", "xy"]
    assert np.array_equal(stresses["xy"], [run.averages["y"], run.averages["stress.xy"]])


def test_the_spike_of_a_start_does_not_flatten_a_force():
    time = np.linspace(0, 1, 200)
    force = np.where(time < 0.01, 500, 3 + np.sin(20 * time))
    low, high = draw_monitors("post.force", time, {"post.force_x": force}, on_surface=True).axes[0].get_ylim()
    assert 1 < low < 2 and 4 < high < 5
