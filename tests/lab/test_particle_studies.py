"""Studies, reports and plots of a case that has particles and no cells."""

import csv
import json
import subprocess
import sys

import pytest

CASE = {
    "domain": {"size": [4, 4], "origin": [-2, -2]},
    "particles": {
        "bobs": {
            "kind": "point",
            "acceleration": ["-x", "-y"],
            "place": {"shape": {"sphere": {"center": [0, 0], "radius": 1}}, "count": 200},
        }
    },
    "time": {"end": 1, "dt": 0.05},
}


def lab(folder, *words):
    return subprocess.run([sys.executable, "-m", "slurry_lab", *words], cwd=folder, capture_output=True, text=True)


def study(folder, **keys):
    (folder / "bobs.yaml").write_text(json.dumps(CASE))
    (folder / "bobs.study.yaml").write_text(json.dumps({"case": "bobs.yaml", "repeats": 1} | keys))
    return lab(folder, "study", "bobs.study.yaml", "-o", "out")


def rows_of(folder):
    with (folder / "out/results.csv").open() as file:
        return list(csv.DictReader(file))


def test_weak_scaling_counts_particles_and_gives_their_cost_and_imbalance(tmp_path):
    done = study(tmp_path, scaling="weak", vary={"ranks": [1, 2]}, set={"particles.bobs.place.count": "300*ranks"})
    assert done.returncode == 0, done.stdout + done.stderr
    rows = rows_of(tmp_path)
    assert [(row["cells"], float(row["mean_particles"])) for row in rows] == [("", 300), ("", 600)]
    assert 1 <= float(rows[1]["particle_imbalance"]) < 1.15
    page = (tmp_path / "out/report.html").read_text()
    assert "Per particle-step" in page and "Particle imbalance" in page and "cells" not in page.lower().split()

    assert lab(tmp_path, "plot", f"out/{rows[0]['run']}").returncode == 0
    assert (tmp_path / "out" / rows[0]["run"] / "plots/history.bobs.momentum.png").is_file()


def test_weak_scaling_needs_more_particles_on_more_ranks(tmp_path):
    done = study(tmp_path, scaling="weak", vary={"ranks": [1, 2]})
    assert done.returncode == 2 and "particles per rank are 200 at ranks=1 and 100" in done.stderr


def test_convergence_in_time_is_measured_on_the_particles(tmp_path):
    done = study(
        tmp_path, convergence="time", vary={"time.dt": [0.02, 0.01, 0.005]}, set={"particles.bobs.integrator": "heun"}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    coarse, fine, _ = (row["solution_error"] for row in rows_of(tmp_path))
    assert float(coarse) / float(fine) == pytest.approx(4, rel=0.05)
