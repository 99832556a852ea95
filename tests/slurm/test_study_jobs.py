"""`slurry-lab study --slurm`, under a real Slurm."""

import csv
import json
import os
import shlex
import subprocess
import sys

import pytest

from private_slurm import wait_until

COMMAND = [sys.executable, "-m", "slurry_lab", "study", "s.study.yaml", "--slurm"]
CASE = """
domain: {size: [2*pi, 2*pi], cells: [16, 16], periodic: [x, y]}
fluid: {kinematic_viscosity: 0.05, velocity: [1 + sin(x)*cos(y), -cos(x)*sin(y)]}
time: {steps: 4}
output: {snapshots: none}
"""
# The program starts only with the site's modules. As asked by files beside it, one run crashes or every run hangs.
WRAPPER = """#!/bin/sh
here=$(dirname "$0")
[ "$MODULES" = loaded ] || exit 127
if [ "$2" = machine ]; then
    [ "$SLURM_PROCID" = 0 ] && echo '{"ranks": '$SLURM_NTASKS', "memory_bytes_per_second": 2e10}'
    exit 0
fi
if [ "$1" = run ]; then
    rm "$here/crash" 2>/dev/null && kill -KILL $$
    [ -e "$here/hang" ] && touch "$here/hung" && exec sleep 60
fi
exec PROGRAM "$@"
"""
SITE = "export SBATCH_PARTITION=main SBATCH_TIMELIMIT=1\nload_modules() { export MODULES=loaded; echo Loading; }\n"


class Lab:
    def __init__(self, folder):
        self.folder, self.out, self.case = folder, folder / "out/s", folder / "it's a $case.yaml"
        self.case.write_text(CASE)
        self.site = folder / "jobs/site.sh"
        self.site.parent.mkdir()
        self.site.write_text(SITE)
        program = shlex.quote(os.path.abspath(os.environ["SLURRY_PROGRAM"]))
        self.environment = {"SLURRY_PROGRAM": self.executable("slurry", WRAPPER.replace("PROGRAM", program))}

    def executable(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return str(path)

    def write(self, text):
        (self.folder / "s.study.yaml").write_text(f"case: {self.case.name}\n{text}")

    def study(self, cluster, *flags, status=0):
        done = cluster.run(*COMMAND, *flags, cwd=self.folder, env=self.environment, status=status)
        return done.stdout + done.stderr

    def rows(self):
        with (self.out / "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def job_numbers(self):
        return sorted(int(path.read_text()) for path in self.out.rglob("job.txt"))


@pytest.fixture
def lab(tmp_path):
    folder = tmp_path / "a \"b\" 'c' $(d) %j|"
    folder.mkdir()
    return Lab(folder)


def test_a_study_on_one_and_two_nodes_runs_through_to_its_report(lab, cluster):
    lab.out = lab.folder / "back\\slash"
    lab.write("scaling: strong\nvary: {ranks: [1, 3]}\nslurm: {time: '5', ranks_per_node: 2}")
    assert "2 finished" in lab.study(cluster, "--wait", "-o", lab.out)
    for row, ranks, nodes in zip(lab.rows(), ("1", "3"), ("1", "2"), strict=True):
        run = lab.out / row["run"]
        job, report = cluster.job((run / "job.txt").read_text().strip()), json.loads((run / "run.json").read_text())
        assert (row["ranks"], row["nodes"], row["timing_valid"]) == (ranks, nodes, "true")
        assert (job["NumNodes"], job["OverSubscribe"], job["TimeLimit"]) == (nodes, "NO", "00:05:00")
        assert (report["ranks"], report["seconds_per_step"]) == (int(ranks), float(row["seconds"]))
        assert (row["host"], row["processor"]) == (job["BatchHost"], report["machine"]["processor"])
    limits = json.loads((lab.out / "study.json").read_text())["bench_machine"]
    assert (limits["ranks"], limits["nodes"]) == (4, 2)
    assert (lab.out / "report.html").is_file()


def test_only_crashed_and_cancelled_jobs_are_submitted_again(lab, cluster):
    text = "set: {pressure.solver: sor}\nvary: {pressure.max_iterations: [1, 10000]}"
    lab.write(text)
    lab.environment["SQUEUE_PARTITION"] = "another"
    (lab.folder / "hang").touch()
    (lab.folder / "crash").touch()
    lab.study(cluster)
    numbers = lab.job_numbers()
    wait_until((lab.folder / "hung").exists)
    wait_until(lambda: [cluster.job(number)["JobState"] for number in numbers].count("FAILED") == 1)
    cluster.wait(numbers[0])
    assert "again, 2 of 3" in lab.study(cluster)
    (again,) = set(lab.job_numbers()) - set(numbers)

    lab.write(text + "\nwarm_up: 1")
    assert "2 jobs still in the queue" in lab.study(cluster, status=2)
    lab.write(text)

    cluster.run("scancel", *numbers, again)
    (lab.folder / "hang").unlink()
    assert "the job was cancelled" in lab.study(cluster, "--wait", "--no-report", status=1)
    assert [row["status"] for row in lab.rows()] == ["failed", "finished"]
    assert len(lab.job_numbers()) == 6  # the machine, and five attempts: the solver's own failure is not repeated
    assert "1 submitted" in lab.study(cluster, "--retry-failed")
    assert len(lab.job_numbers()) == 7
    cluster.wait(lab.job_numbers()[-1])


def test_a_full_queue_and_a_size_beyond_the_site_do_not_stop_the_rest(lab, cluster):
    """The private Slurm keeps no accounts and so has no limits: a stand-in gives sbatch's answer once."""
    full = "sbatch: error: QOSMaxSubmitJobPerUserLimit"
    lab.executable("sbatch", f'#!/bin/sh\nrm "$0"\necho {full} >&2\nexit 1\n')
    lab.site.write_text(SITE + f"PATH={shlex.quote(str(lab.folder))}:$PATH\n")
    lab.write(
        "vary: {ranks: [1, 16]}\nslurm: {ranks_per_node: 8}\nparts: {small: {slurm: {}, set: {ranks: 1}}, big: {}}"
    )
    assert "3 unsent" in lab.study(cluster)
    name = lab.study(cluster, "--max-queued", "1").split()[-1]
    assert len(lab.job_numbers()) == 1
    lab.study(cluster, "--wait", "--no-report", status=1)
    assert [(row["ranks"], row["status"]) for row in lab.rows()] == [("1", "finished")] * 2
    assert "ranks=16: it is beyond" in json.loads((lab.out / "study.json").read_text())["skipped"][0]
    cluster.run("scancel", name)
    assert cluster.run("squeue", "--noheader", name).stdout == ""


def test_a_wrong_site_is_named_and_the_study_stays_off_the_login_node(lab, cluster):
    lab.write("")
    lab.site.write_text(SITE + "export SBATCH_PARTITION=absent")
    assert "invalid partition specified: absent" in lab.study(cluster, status=2)
    lab.site.write_text("load_modules() { echo no such module >&2; false; }")
    assert "load_modules failed: no such module" in lab.study(cluster, status=2)
    local = cluster.run(*COMMAND[:-1], cwd=lab.folder, status=2)
    assert "add --slurm" in local.stderr


def test_a_dry_run_needs_no_slurm_and_its_script_refuses_a_changed_case(lab):
    lab.write("set: {ranks: 6}\nslurm: {time: '1:30:00', ranks_per_node: 4}")
    options = {"cwd": lab.folder, "env": os.environ | lab.environment, "capture_output": True, "text": True}
    script = subprocess.run([*COMMAND, "--dry-run"], check=True, **options).stdout.split("#!/usr/bin/env bash")[-1]
    for option in ("ntasks=6", "nodes=2", "ntasks-per-node=3", "time=1:30:00", "exclusive"):
        assert f"#SBATCH --{option}\n" in script
    assert not lab.out.parent.exists()

    (folder,) = (shlex.split(line)[1] for line in script.splitlines() if line.startswith("cd "))
    os.makedirs(folder)
    lab.case.write_text(CASE + "# edited")
    assert (
        subprocess.run(["bash", "-c", script], **options).stderr == f"{lab.case} changed after the job was submitted\n"
    )
