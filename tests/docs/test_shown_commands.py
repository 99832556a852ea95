"""Each page's shell and Python blocks run in order, in one shell, in a scratch copy of the checkout.

The programs in short/ stand before the real ones and cut long work short; the tutorial runs without them. A page with
Slurm's commands runs inside the private Slurm. Every command runs unless NOT_RUN gives the reason.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import drawing
from pages import PAGES, ROOT, blocks, blocks_in
from slurry_lab.launch import find_program

NOT_RUN = {
    r"scripts/(build|demo|test|lint|sanitize)\b|cmake -B build &&": "CI itself runs these",
    r"(\S+/)?slurry-lab compare ": "it needs a peer, and minutes of an idle machine; tests/lab has small contests",
    r"cmake --install |pip install |export PATH=~": "it writes outside the scratch folder; see tests/install",
    r"spack ": "it needs Spack, and builds every library",
    r"module load ": "it needs a site's modules",
    r"lfs ": "it needs Lustre",
    r"rsync ": "it needs another host",
}
NEEDS_SLURM = re.compile(r"jobs/submit|--slurm|private-slurm|out/fine")
NEEDS_PARAVIEW = re.compile(r"slurry-lab render|render\.sbatch|pvbatch")
AS_WRITTEN = "tutorial.md"
SHORT = Path(__file__).with_name("short")
TIMEOUT_SECONDS = 600


def is_run(command):
    return not any(re.match(pattern, command) for pattern in NOT_RUN)


def steps_of(page):
    """As shell commands."""
    for block in blocks(page):
        if block.file and block.language != "c":
            yield f"printf %s {shlex.quote(block.text)} >{block.file}"
        elif block.language == "python":
            yield f"python -c {shlex.quote(block.text)}"
        elif block.language == "sh":
            yield from filter(is_run, block.commands)


def lay_out_checkout(folder, shortened):
    """Returns the environment of a user who has built it and put build/bin on the path."""
    for name in ("configs", "jobs"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / "scripts").symlink_to(ROOT / "scripts")
    programs, lab = folder / "build/bin", Path(sys.executable).with_name("slurry-lab")
    programs.mkdir(parents=True)
    for program in SHORT.iterdir() if shortened else (find_program(), lab):
        (programs / program.name).symlink_to(program)
    inherited = {name: value for name, value in os.environ.items() if name != "SLURRY_PROGRAM"}
    return inherited | {
        "PATH": f"{programs}:{lab.parent}:{os.environ['PATH']}",
        "SCRATCH": str(folder / "scratch"),
        "REAL_SLURRY": str(find_program()),
        "REAL_SBATCH": shutil.which("sbatch") or "",
    }


def cluster_if_any(request):
    try:
        return request.getfixturevalue("cluster")
    except pytest.skip.Exception:
        return None


def check_output(page, printed):
    """The lines that the page shows come in that order. In them, … stands for anything."""
    lines = iter(printed.splitlines())
    for block in (block for block in blocks(page) if block.language == "output"):
        for shown in block.text.splitlines():
            pattern = ".*".join(re.escape(part) for part in shown.split("…"))
            assert any(re.fullmatch(pattern, line) for line in lines), f"{block}: nothing prints {shown!r}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps_of(page))], ids=lambda page: page.name)
def test_commands_succeed_and_print_what_is_shown(page, tmp_path, request):
    steps = list(steps_of(page))
    cluster = cluster_if_any(request) if any(map(NEEDS_SLURM.search, steps)) else None
    lacking = [NEEDS_SLURM] * (not cluster) + [NEEDS_PARAVIEW] * bool(drawing.why_not())
    left_out = [step for step in steps if any(need.search(step) for need in lacking)]
    environment = lay_out_checkout(tmp_path, shortened=page.name != AS_WRITTEN)
    # A failure inside `a && b` does not end a script by itself.
    script = "".join(f"{{ {step}\n}} || exit\n" for step in steps if step not in left_out)
    command = ["bash", "-xo", "pipefail", "-c", script]
    done = subprocess.run(
        cluster.command(*command) if cluster else command,
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    logs = "".join(log.read_text() for log in tmp_path.rglob("slurry-*.log"))
    assert done.returncode == 0, f"{done.stdout}{done.stderr}{logs}"
    if left_out:
        pytest.skip(f"the rest ran, but these need Slurm or ParaView: {'; '.join(left_out)}")
    check_output(page, done.stdout)


@pytest.mark.parametrize("pattern", NOT_RUN)
def test_each_excuse_is_needed(pattern):
    assert any(re.match(pattern, command) for block in blocks_in("sh") for command in block.commands)
