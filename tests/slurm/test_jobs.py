"""The batch scripts in jobs/, under a real Slurm."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from drawing import needs_paraview
from private_slurm import ENDED, ROOT, SCRIPT, Cluster, wait_until
from slurry_lab import open_run

# The lid never settles, so every step shows in the bits.
CASE = {
    "domain": {"size": [1, 1], "cells": [24, 24], "boundaries": {"y_max": {"velocity": ["cos(t)", 0]}}},
    "fluid": {"kinematic_viscosity": 0.01},
    "output": {"snapshots": {"every_steps": 500, "precision": "double"}, "history": {"every_steps": 7}},
}
ENDLESS = 10**8
RESULTS = "it's a $run"
STOPPED = "75:0"


class Site:
    """A user's copy of jobs/, and a working folder beside it."""

    def __init__(self, cluster, folder):
        self.cluster, self.jobs, self.folder = cluster, folder / "my jobs", folder / "work"
        self.results = self.folder / RESULTS
        shutil.copytree(ROOT / "jobs", self.jobs)
        self.folder.mkdir()

    def configure(self, line):
        with open(self.jobs / "site.sh", "a") as file:
            print(line, file=file)

    def write_case(self, steps):
        (self.folder / "case.yaml").write_text(json.dumps(CASE | {"time": {"steps": steps, "dt": 0.01}}))

    def submit(self, script, *arguments, options=()):
        words = [self.jobs / "submit", "--parsable", *options, self.jobs / script, *arguments]
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # for slurry-lab
        return self.cluster.run(*words, cwd=self.folder, env={"PATH": path}).stdout.strip()

    def submit_run(self, script, *arguments, results=RESULTS):
        return self.submit(script, "case.yaml", results, *arguments, options=["--nodes=2"])

    def start_endless_run(self, script):
        """Returns once the run has made progress."""
        self.write_case(ENDLESS)
        job = self.submit_run(script)
        wait_until((self.results / "snapshots/000001.h5").exists)
        return job

    def outcome(self, job):
        """Waits until the job has ended or is back in the queue."""
        fields = wait_until(lambda: settled(self.cluster.job(job)))
        print(self.log(job))
        return fields["JobState"], fields["ExitCode"], int(fields["Restarts"])

    def log(self, job):
        return "".join(path.read_text() for path in self.folder.glob(f"*-{job}.log"))

    @property
    def report(self):
        return open_run(self.results).report


def settled(job):
    return (job["JobState"] in ENDED or (job["JobState"] == "PENDING" and job["Restarts"] != "0")) and job


@pytest.fixture
def site(cluster, tmp_path):
    yield Site(cluster, tmp_path)
    cluster.run("scancel", "--name=slurry")


def test_clusters_run_side_by_side_and_leave_no_process(cluster, tmp_path):
    other = Cluster(tmp_path / "another cluster")
    subprocess.run([SCRIPT, "start", other.folder], check=True)
    try:
        assert sorted(other.run("srun", "--nodes=2", "hostname").stdout.split()) == ["node1", "node2"]
        namespace = other.run("readlink", "/proc/self/ns/pid").stdout.strip()
        assert namespace in process_namespaces()
    finally:
        subprocess.run([SCRIPT, "stop", other.folder], check=True)
    assert namespace not in process_namespaces()
    assert "no cluster is running" in other.run("sinfo", status=1).stderr
    assert "UP" in cluster.run("scontrol", "ping").stdout


def process_namespaces():
    return subprocess.run(["readlink", *Path("/proc").glob("[0-9]*/ns/pid")], capture_output=True, text=True).stdout


def test_two_node_run_finishes_with_the_sites_settings(site):
    site.configure("export SBATCH_ACCOUNT=physics; load_modules() { echo modules loaded; }")
    site.write_case(steps=20)
    job = site.submit("run.sbatch", "case.yaml", RESULTS, "--set", "time.steps=30", options=["-N2", "-n3"])
    assert site.outcome(job) == ("COMPLETED", "0:0", 0)
    assert site.cluster.job(job).items() >= {"Account": "physics", "NodeList": "node[1-2]"}.items()
    assert site.log(job).startswith("modules loaded")
    assert site.report.items() >= {"status": "finished", "steps": 30, "ranks": 3}.items()


@needs_paraview
def test_rendering_follows_a_run(site):
    site.write_case(steps=20)
    run = site.submit_run("requeue.sbatch")
    job = site.submit("render.sbatch", RESULTS, "--size", "200x150", options=[f"--dependency=afterok:{run}"])
    assert site.outcome(run) == site.outcome(job) == ("COMPLETED", "0:0", 0)
    assert len(list(site.results.glob("render/frames/*.png"))) == 2
    assert (site.results / "render/film.ogv").stat().st_size


def test_failed_jobs_end_with_the_programs_status_and_are_not_requeued(site):
    site.write_case(steps=1000)
    jobs = {
        site.submit_run("requeue.sbatch", "--set", "fluid.viscosty=1"): 2,
        site.submit_run("requeue.sbatch", "--set", "time.dt=5", results="diverged"): 3,
        site.submit_run("run.sbatch", results="case.yaml/run"): 4,
        site.submit("requeue.sbatch", "case.yaml"): 2,
        site.submit("render.sbatch", "nothing"): 2,
    }
    assert {job: site.outcome(job) for job in jobs} == {job: ("FAILED", f"{code}:0", 0) for job, code in jobs.items()}


def test_nothing_runs_without_the_modules(site):
    site.configure("load_modules() { return 9; }")
    site.write_case(steps=20)
    assert site.outcome(site.submit_run("requeue.sbatch")) == ("FAILED", "9:0", 0)
    assert not site.results.exists()


@pytest.mark.parametrize(("options", "state"), [([], "CANCELLED"), (["--batch", "--signal=TERM"], "FAILED")])
def test_cancelled_run_leaves_a_checkpoint_and_is_not_requeued(site, options, state):
    job = site.start_endless_run("requeue.sbatch")
    site.cluster.run("scancel", *options, job)
    assert site.outcome(job) == (state, STOPPED, 0)
    assert site.report["status"] == "stopped"
    assert (site.results / f"checkpoints/{site.report['steps']:09}.h5").exists()


# Placed to begin shortly before the cluster is 30 s old, where it has the least to wait.
def test_job_signalled_ahead_of_its_limit_requeues_and_ends_as_the_unbroken_run(site):
    slurm = site.cluster.run
    job = site.start_endless_run("requeue.sbatch")
    follower = slurm("sbatch", "--parsable", f"--dependency=afterok:{job}", "--wrap=true", cwd=site.folder).stdout
    # Slurm looks at time limits every 30 s. The ranks sleep until then, which keeps the run short.
    slurm("scancel", "--signal=STOP", job)
    slurm("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    wait_until(lambda: "asking the run to stop" in site.log(job))
    slurm("scancel", "--signal=CONT", job)
    state, _, restarts = site.outcome(job)
    assert (state, restarts, site.report["status"]) == ("PENDING", 1, "stopped")

    stop = site.report["steps"]
    site.write_case(steps=stop + 100)
    unbroken = site.submit_run("run.sbatch", results="unbroken")
    assert site.outcome(unbroken) == ("COMPLETED", "0:0", 0)
    slurm("scontrol", "update", f"JobId={job}", "StartTime=now")  # Slurm would wait two minutes
    assert site.cluster.wait(job).items() >= {"JobState": "COMPLETED", "Restarts": "1"}.items()
    assert site.cluster.wait(follower.strip())["JobState"] == "COMPLETED"

    assert (site.report["status"], site.report["first_step"]) == ("finished", stop)
    assert f"Requeuing at step {stop}." in site.log(job)
    assert "--wall-time 1:" in " ".join(site.report["command"])
    assert_same_output(site.results, site.folder / "unbroken")


def test_single_run_stops_under_mpirun_and_a_resumed_one_without_progress_is_not_requeued(site):
    site.configure("launcher=(mpirun --bind-to none)")
    job = site.start_endless_run("run.sbatch")
    site.cluster.run("scancel", "--batch", "--signal=USR1", job)
    assert site.outcome(job) == ("FAILED", STOPPED, 0)
    steps = site.report["steps"]

    site.configure("launcher=(srun --mpi=pmix)")  # mpirun lingers for seconds after a status of 75
    job = site.submit_run("requeue.sbatch", "--wall-time", "0:0.001")
    assert site.outcome(job) == ("FAILED", STOPPED, 0)
    assert "no progress" in site.log(job)
    assert site.report["first_step"] == site.report["steps"] == steps > 0


def assert_same_output(folder, expected):
    assert (folder / "history.csv").read_text() == (expected / "history.csv").read_text()
    for snapshot, twin in zip(open_run(folder).snapshots, open_run(expected).snapshots, strict=True):
        assert (snapshot.step, snapshot.time) == (twin.step, twin.time)
        for name in ("velocity", "pressure"):
            assert np.array_equal(snapshot[name], twin[name]), name
