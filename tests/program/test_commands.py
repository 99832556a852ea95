"""The command line: init, keys, check, wrong arguments and the progress display."""

import json
import os
import pty
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import jsonschema
import pytest
import yaml

from cases import lopsided
from harness import BAD_INPUT, CONFIGS, ROOT, contents

pytestmark = pytest.mark.quick

EXAMPLES = sorted(path for path in CONFIGS.glob("*.yaml") if ".study" not in path.suffixes)
each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)


def test_init_lists_every_example(slurry):
    listed = re.findall(r"^(\w+) ", slurry.call("init").stdout, re.MULTILINE)
    assert listed == [path.stem for path in EXAMPLES]


@each_example
def test_init_writes_a_valid_example(slurry, example):
    slurry.call("init", example.stem)
    assert (slurry.folder / example.name).read_bytes() == example.read_bytes()
    slurry.call("check", example.name)


def test_init_never_replaces_a_file(slurry):
    slurry.write("mine", "cavity.yaml")
    assert "exists" in slurry.call("init", "cavity", status=BAD_INPUT).stderr
    assert (slurry.folder / "cavity.yaml").read_text() == "mine"


@pytest.mark.parametrize("study", sorted(CONFIGS.glob("*.study.yaml")), ids=lambda path: path.stem)
def test_init_writes_a_study_with_its_case(slurry, study):
    assert f" {study.stem}" in slurry.call("init").stdout
    slurry.call("init", study.stem)
    names = [study.name, *re.findall(r"^ *case: (\S+)", study.read_text(), re.MULTILINE)]
    assert contents(slurry.folder) == {slurry.folder / name: (CONFIGS / name).read_bytes() for name in names}


def test_init_of_a_study_keeps_an_edited_case(slurry):
    slurry.write("mine", "cavity.yaml")
    assert "Kept your cavity.yaml" in slurry.call("init", "solvers.study").stdout
    assert (slurry.folder / "cavity.yaml").read_text() == "mine"


def test_init_writes_the_job_scripts_all_or_none(slurry):
    def scripts(top):
        return {path.name: path.read_bytes() for path in (top / "jobs").iterdir()}

    slurry.call("init", "jobs")
    assert scripts(slurry.folder) == scripts(ROOT)
    assert os.access(slurry.folder / "jobs/submit", os.X_OK)
    (slurry.folder / "jobs/common.sh").unlink()
    assert "exists" in slurry.call("init", "jobs", status=BAD_INPUT).stderr
    assert not (slurry.folder / "jobs/common.sh").exists()


def test_keys_gives_defaults_and_units_of_one_section_or_all(slurry):
    section, everything = slurry.call("keys", "fluid").stdout, slurry.call("keys").stdout
    assert all(words in section for words in ("fluid.kinematic_viscosity", "length^2/time", "default: rk3"))
    assert section in everything
    assert "domain.cells" in everything and "domain.cells" not in section


@pytest.fixture(scope="module")
def validator(module_slurry):
    schema = json.loads(module_slurry.call("keys", "--json-schema").stdout)
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


@each_example
def test_schema_accepts_the_example_and_its_filled_in_form(slurry, validator, example):
    case = yaml.safe_load(example.read_text())
    assert list(validator.iter_errors(case)) == []
    if "N" in case.get("constants", {}):
        smaller = ["constants.N=4"]
    elif "fluid" in case:  # but fine enough to hold an obstacle
        smaller = [f"domain.cells={[max(cells // 10, 4) for cells in case['domain']['cells']]}"]
    else:
        smaller = []
    sets = case.get("particles", {})
    smaller += [f"particles.{name}.place.count=10" for name in sets if "count" in sets[name].get("place", {})]
    filled = slurry.run(example, *smaller, "time.steps=0").folder / "case.yaml"
    assert list(validator.iter_errors(yaml.safe_load(filled.read_text()))) == []


@pytest.mark.parametrize(
    "fluid", [{"viscosity": 1}, {"integrator": "rk9"}, {"density": -1}, {"velocity": [0]}], ids=str
)
def test_schema_rejects_a_wrong_case(validator, fluid):
    case = lopsided()
    assert validator.is_valid(case)
    case["fluid"].update(fluid)
    assert not validator.is_valid(case)


def test_check_foretells_the_run(slurry):
    summary = slurry.check(lopsided(), extra=["--ranks", 4]).stdout
    assert all(words in summary for words in ("13 x 11 x 7", "0.005", "fft", "4 ranks", "per rank"))
    assert slurry.run(lopsided(), ranks=4).stdout.startswith(summary)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "Usage"),
        ("rnu", "'run'"),
        ("run", "needs a case"),
        ("run absent.yaml", "absent.yaml"),
        ("run a.yaml b.yaml", "b.yaml"),
        ("run a.yaml --overwirte", "--overwrite"),
        ("run a.yaml -o", "needs a value"),
        ("check a.yaml --ranks 0", "--ranks"),
        ("init cavty", "'cavity'"),
        ("keys fluud", "'fluid'"),
    ],
)
def test_wrong_arguments_are_refused_with_a_hint(slurry, arguments, words):
    assert words in slurry.call(*arguments.split(), status=BAD_INPUT).stderr
    assert not list(slurry.folder.iterdir())


@pytest.mark.parametrize(
    "flag, words", [("--help", "slurry run CASE"), ("check -hx", "slurry run CASE"), ("--version", "petsc")]
)
def test_help_and_version_go_to_standard_output(slurry, flag, words):
    assert words in slurry.call(*flag.split()).stdout


def read_terminal(descriptor):
    shown = b""
    with suppress(OSError):  # how Linux reports that the other end is closed
        while chunk := os.read(descriptor, 4096):
            shown += chunk
    os.close(descriptor)
    return shown.decode()


@pytest.mark.parametrize("ranks", [1, 2])
def test_terminal_shows_a_bar_with_the_time_left(slurry, ranks):
    screen, terminal = pty.openpty()
    with ThreadPoolExecutor() as pool:
        shown = pool.submit(read_terminal, screen)
        try:
            slurry.run(lopsided(), ranks=ranks, stdout=terminal)
        finally:
            os.close(terminal)
    assert re.search(r"\r\[#*\.+\] +\d+% .* left", shown.result())
    assert re.search(r"\r\[#+\] 100%", shown.result())


@pytest.mark.parametrize("ranks", [1, 2])
def test_log_gets_plain_lines_and_one_table_of_times(slurry, ranks):
    log = slurry.run(lopsided(), ranks=ranks).stdout
    assert "\r" not in log and "\033" not in log
    for line in (r"100% +step 3 ", r"phase +seconds", r"pressure +[\d.]+ ", r"Results .*fluid\.xdmf"):
        assert len(re.findall(f"^{line}", log, re.MULTILINE)) == 1, line


@pytest.mark.parametrize(
    "count, advice", [("PMI_SIZE=3", "slurry --version"), ("SLURM_STEP_NUM_TASKS=3", "--mpi=pmix")]
)
def test_lone_rank_refuses_to_run_where_a_launcher_started_several(slurry, count, advice):
    message = slurry.refuse(lopsided(), wrapper=["env", count])
    assert "started 3 " in message and advice in message
