"""Whole studies, with the real program."""

import csv
import json
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest

from slurry_lab.launch import call_slurry, core_count, find_program
from slurry_lab.study.provenance import read_versions
from slurry_lab.study.spec import read_study

CONFIGS = Path(__file__).parents[2] / "configs"
COMMAND = [sys.executable, "-m", "slurry_lab", "study"]
CASE = """
constants: {N: 16}
domain: {size: [2*pi, 2*pi], cells: [N, N], periodic: [x, y]}
fluid: {kinematic_viscosity: 0.05, velocity: [1 + sin(x)*cos(y), -cos(x)*sin(y)]}
time: {end: 100, steps: 4}
output: {snapshots: none}
"""
MACHINE = {
    "memory_bytes_per_second": 2e10,
    "one_rank_memory_bytes_per_second": 1e10,
    "message_latency_seconds": 1e-6,
    "message_bytes_per_second": 1e10,
    "reduction_seconds": 1e-6,
}
# Stands before the program: it notes each run, spares the tests the slow machine benchmark, and can hang in a run.
WRAPPER = """#!/bin/sh
here=$(dirname "$0")
if [ "$2" = machine ]; then [ "${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-0}}}}" = 0 ] && echo '{machine}'; exit 0; fi
if [ "$1" = run ]; then
    if [ -e "$here/hang" ] && [ "$(cat "$here/started" | wc -l)" -ge 2 ]; then echo $$ > "$here/hung"; exec sleep 60; fi
    echo run >> "$here/started"
fi
exec {program} "$@"
"""


class Lab:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out/s"
        self.case, self.program = folder / "it's a $case.yaml", folder / "slurry"
        self.case.write_text(CASE)
        program = shlex.quote(os.path.abspath(os.environ["SLURRY_PROGRAM"]))
        self.program.write_text(WRAPPER.format(program=program, machine=json.dumps(MACHINE | {"ranks": core_count()})))
        self.program.chmod(0o755)
        self.options = {"cwd": folder, "env": os.environ | {"SLURRY_PROGRAM": str(self.program)}, "text": True}

    def write(self, text):
        (self.folder / "s.study.yaml").write_text(text.replace("CASE", f"case: {self.case.name}"))

    def study(self, *flags, status=0, report=False):
        flags += () if report else ("--no-report",)
        done = subprocess.run([*COMMAND, "s.study.yaml", *flags], capture_output=True, **self.options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def rows(self):
        with (self.out / "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def started(self):
        return len((self.folder / "started").read_text().split())


@pytest.fixture
def lab(tmp_path):
    folder = tmp_path / 'a "b" <c>'
    folder.mkdir()
    return Lab(folder)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


def test_a_weak_study_grows_skips_and_predicts(lab):
    lab.write("CASE\nscaling: weak\nset: {domain.cells: [8*px, 8*py]}\nvary: {ranks: [1, 6000]}\nrepeats: 2")
    assert "skipped 6000 ranks" in lab.study(report=True)
    first, second = lab.rows()
    report = json.loads((lab.out / first["run"] / "run.json").read_text())
    assert (first["repeat"], second["repeat"], first["cells"], first["timing_valid"]) == ("1", "2", "64", "true")
    assert (report["steps"], report["timed_steps"], float(first["seconds"])) == (4, 2, report["seconds_per_step"])
    phases = [float(value) for name, value in first.items() if name.startswith("phase_")]
    assert sum(phases) == pytest.approx(report["seconds_per_step"])
    summary = json.loads((lab.out / "study.json").read_text())
    assert summary["machine"] == report["machine"]
    predicted = {entry["ranks"]: entry["cells"] for entry in summary["parts"][0]["predictions"]}
    assert predicted == {ranks: 64 * ranks for ranks in [*(2**power for power in range(11)), 6000]}
    assert (lab.out / "report.html").is_file()
    assert not list(lab.out.glob("runs/*/checkpoints/*"))


def test_oversubscribed_times_are_marked(lab):
    lab.write(f"CASE\nset: {{ranks: {core_count() + 1}, constants.N: {8 * core_count()}}}")
    assert "add --oversubscribe" in lab.study(status=2)
    lab.study("--oversubscribe")
    assert [(row["status"], row["timing_valid"]) for row in lab.rows()] == [("finished", "false")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CASE\nscaling: weak\nvary: {ranks: [1, 4096]}\nset: {constants.N: 256}", ":2: scaling: a weak study needs"),
        ("CASE\nscaling: strong\nvary: {ranks: [1, 2]}\nset: {constants.N: 8*ranks}", ":2: scaling: a strong study"),
        ("CASE\nset: {time.stepz: 5}", ":2: set.time.stepz: unknown key; did you mean 'steps'?"),
        ("CASE\nset: {time.steps: 2}", ":2: set.time.steps: leaves no step to time"),
        ("CASE\nvary:\n  pressure.solver:\n  - fft\n  - $(touch x)", ":5: vary.pressure.solver: "),
        ("CASE\nconvergence: space\nvary: {time.dt: [0.1, 0.05]}", ":2: convergence: needs a key under vary"),
        ("CASE\nvary: {checkpoint.keep: [1, 2]}", ":2: vary.checkpoint.keep: cannot be varied"),
        ("bench: poisson\nvary:\n  solver:\n  - sor\n  - soar", ":5: vary.solver: has no 'soar'"),
        ("bench: poisson\nset: {cells: [8, 8*qx]}", ":2: set.cells: "),
    ],
)
def test_one_wrong_combination_stops_all_before_any_runs(lab, text, message):
    lab.write(text)
    assert message in lab.study(status=2)
    assert {path.name for path in lab.folder.iterdir()} == {lab.case.name, "s.study.yaml", "slurry"}


def test_a_dry_run_lists_interleaved_commands_that_a_shell_can_run(lab):
    lab.write("CASE\nvary: {constants.N: [8, 12]}\nrepeats: 2")
    lines = lab.study("--dry-run").splitlines()[1:]
    assert lines[::2] == [f"to run    s: constants.N={n} ranks=1 repeat {r}" for r in (1, 2) for n in (8, 12)]
    assert not lab.out.parent.exists()
    subprocess.run(lines[1], shell=True, check=True, capture_output=True, **lab.options)


def test_a_killed_study_loses_and_repeats_nothing(lab):
    lab.write("CASE\nvary: {constants.N: [8, 12]}\nrepeats: 2")
    hung = lab.folder / "hung"
    (lab.folder / "hang").touch()
    (lab.folder / "started").touch()
    with subprocess.Popen([*COMMAND, "s.study.yaml"], stdout=subprocess.DEVNULL, **lab.options) as first:
        try:
            wait_until(lambda: hung.exists() and hung.read_text())
            before = lab.rows()
            assert "another study is running" in lab.study(status=2)
        finally:
            first.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(int(hung.read_text())))
    (lab.folder / "hang").unlink()
    assert "2 runs to do, 2 already done" in lab.study()
    assert (len(before), len(lab.rows()), lab.started()) == (2, 4, 4)
    assert lab.rows()[:2] == before


def test_an_interrupted_run_is_neither_a_result_nor_a_failure(lab):
    lab.write("CASE\nset: {time.end: 1e9}\nvary: {time.steps: [4, 1000000000]}")
    with subprocess.Popen([*COMMAND, "s.study.yaml"], stdout=subprocess.DEVNULL, **lab.options) as study:
        try:
            wait_until(lambda: list(lab.out.glob("runs/*")) and list(lab.out.glob("unfinished/*/run/run.json")))
        finally:
            study.terminate()
    assert study.returncode == 130
    assert [row["status"] for row in lab.rows()] == ["finished"]
    assert not (lab.out / "unfinished").exists()
    assert "1 run to do, 1 already done" in lab.study("--dry-run")


@pytest.mark.parametrize("change", ["case", "program", "settings"])
def test_a_change_sets_the_old_results_aside(lab, change):
    lab.write("CASE")
    lab.study()
    (old,) = lab.rows()
    lab.case.touch()
    assert "0 runs to do" in lab.study("--dry-run")
    if change == "settings":
        lab.write("CASE\nwarm_up: 1")
    else:
        path = getattr(lab, change)
        path.write_text(path.read_text() + "# edited\n")
    assert f"the {change} changed" in lab.study()
    (new,) = lab.rows()
    assert new["run"] != old["run"] and lab.started() == 2
    assert (lab.out / "superseded/1" / old["run"] / "run.json").is_file()


def test_a_rebuilt_library_counts_as_another_program(lab):
    library = Path(read_versions(call_slurry("--version"))["library"])
    copy = lab.folder / library.stem  # by its soname
    copy.write_bytes(library.read_bytes())
    lab.write("CASE")
    lab.study()
    lab.options["env"]["LD_LIBRARY_PATH"] = str(lab.folder)
    if str(copy) not in subprocess.check_output([find_program(), "--version"], env=lab.options["env"], text=True):
        pytest.skip("this linker puts the program's own run path before LD_LIBRARY_PATH")
    assert "0 runs to do" in lab.study("--dry-run")
    copy.write_bytes(library.read_bytes() + b"\0")
    assert "the program changed" in lab.study()


def test_a_failure_is_recorded_and_the_rest_goes_on(lab):
    lab.write("CASE\nset: {pressure.solver: sor}\nvary: {pressure.max_iterations: [1, 10000]}")
    lab.study(status=1)
    assert [(row["status"], bool(row["error"])) for row in lab.rows()] == [("failed", True), ("finished", False)]
    assert "0 runs to do" in lab.study("--dry-run")
    lab.study("--retry-failed", status=1)
    assert lab.started() == 3


def test_a_folder_of_other_results_is_left_alone(lab):
    lab.write("CASE")
    (lab.folder / "results.csv").write_text("mine")
    assert "which no study wrote" in lab.study("-o", ".", status=2)


def test_bench_parts_keep_odd_names_as_text_and_time_limits_apart_from_failures(lab):
    lab.write(
        "bench: poisson\nparts:\n  '=a, \"b\" <i>/..': {vary: {cells: [[16*px, 8]], solver: [pcg_ic]}}\n"
        "  slow: {set: {cells: [256, 256], solver: gauss_seidel, time_limit: 1e-4}}"
    )
    lab.study(report=True)
    odd, slow = lab.rows()
    result = json.loads((lab.out / odd["run"] / "bench.json").read_text())
    assert (odd["part"], odd["grid"], odd["cells"]) == ('\'=a, "b" <i>/..', '["16*px", 8]', "128")
    assert (result["solver"], result["iterations"]) == ("pcg_ic", int(odd["iterations"]))
    assert float(odd["residual"]) <= 1e-8 and slow["status"] == "timed_out"


def test_convergence_finds_the_orders_of_the_schemes(lab):
    lab.write(
        "CASE\nset: {time.steps: null, time.end: 0.4}\nparts:\n"
        "  space: {convergence: space, set: {time.dt: 0.01}, vary: {constants.N: [64, 16, 32]}}\n"
        "  time: {convergence: time, vary: {fluid.integrator: [heun, rk4], time.dt: [0.1, 0.05, 0.025]}}"
    )
    lab.study()
    for part, integrator, size, order in [
        ("space", "rk3", "spacing", 2),
        ("time", "heun", "dt", 2),
        ("time", "rk4", "dt", 4),
    ]:
        rows = [row for row in lab.rows() if (row["part"], row["integrator"]) == (part, integrator)]
        *coarser, finest = sorted(rows, key=lambda row: -float(row[size]))
        ((first, second),) = pairwise(coarser)
        assert finest["solution_error"] == ""
        assert float(first[size]) == pytest.approx(2 * float(second[size]))
        assert math.log2(float(first["solution_error"]) / float(second["solution_error"])) == pytest.approx(
            order, abs=0.15
        )


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.study.yaml")), ids=lambda path: path.name)
def test_the_ready_studies_pass_their_checks(path, tmp_path):
    done = subprocess.run([*COMMAND, path, "--dry-run"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(f"to run    {part.name}:" in done.stdout for part in read_study(path).parts)
