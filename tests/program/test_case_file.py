"""How a case is read, and how a wrong one is refused."""

import pytest
import yaml

from harness import BAD_INPUT, assert_same_bits

pytestmark = pytest.mark.quick

CASE = """\
constants: {Re: 100}
domain:
  size: [1, 2]
  cells: [4, 6]
  boundaries:
    y_max: {type: wall, velocity: [1, 0]}
fluid:
  kinematic_viscosity: 1/Re
  velocity: [0, 0]
time: {steps: 2}
output:
  snapshots: {precision: double}
  probes:
    spot: {points: [[0.5, 0.5]]}
"""

# What is replaced, its replacement, and the line and words of the message.
MISTAKES = {
    "misspelt_key": ("kinematic_viscosity", "kinematic_viscocity", 8, ["viscocity", "'kinematic_viscosity'"]),
    "misspelt_section": ("output:", "outptu:", 11, ["outptu", "'output'"]),
    "misspelt_choice": ("type: wall", "type: slpi", 6, ["domain.boundaries.y_max.type", "'slip'"]),
    "misspelt_constant": ("1/Re", "1/Ree", 8, ["fluid.kinematic_viscosity", "'Ree'", "'Re'"]),
    "repeated_key": (
        "  velocity: [0, 0]",
        "  kinematic_viscosity: 1",
        9,
        ["kinematic_viscosity", "repeated", "line 8"],
    ),
    "missing_key": ("  cells: [4, 6]\n", "", 2, ["domain.cells", "missing"]),
    "wrong_length": ("[4, 6]", "[4, 6, 8]", 4, ["domain.cells", "list of 2", "list of 3"]),
    "fractional_count": ("[4, 6]", "[4.5, 6]", 4, ["domain.cells", "whole number"]),
    "below_range": ("1/Re", "-1/Re", 8, ["fluid.kinematic_viscosity", "at least 0"]),
    "above_range": ("steps: 2", "steps: 2, cfl: 1.5", 10, ["time.cfl", "at most 1"]),
    "unparsable": ("1/Re", "1/Re +", 8, ["fluid.kinematic_viscosity", "cannot read"]),
    "infinite": ("1/Re", "Re/0", 8, ["fluid.kinematic_viscosity", "not finite"]),
    "infinite_in_places": ("[0, 0]", "[sqrt(y - 1), 0]", 9, ["fluid.velocity", "not finite"]),
    "decimal_comma": ("1/Re", "1,5/Re", 8, ["fluid.kinematic_viscosity", "comma"]),
    "assignment": ("[0, 0]", "[x=7, 0]", 9, ["fluid.velocity", "=="]),
    "position_in_a_number": ("1/Re", "x/Re", 8, ["fluid.kinematic_viscosity", "x cannot be used"]),
    "z_in_2d": ("[0, 0]", "[z, 0]", 9, ["fluid.velocity", "2D"]),
    "circular_constant": ("Re: 100", "Re: 2*Re", 1, ["constants.Re", "itself"]),
    "unquoted_comma": ("[0, 0]", "[max(0, y), 0]", 9, ["quotes"]),
    "unquoted_condition": ("[0, 0]", "[y > 1 ? 1 : 0, 0]", 9, ["quotes"]),
    "tab": ("  cells", "\tcells", 4, ["tab"]),
    "no_break_space": ("cells: [", "cells:\u00a0[", 4, ["no-break space"]),
    "no_break_space_in_a_comment": ("[4, 6]", "[4, 6}  # x\u00a0: 4", 4, ["bracket"]),
    "typographic_minus": ("[0, 0]", "[\u22121, 0]", 9, ["fluid.velocity", "minus signs"]),
    "merged_section": ("{precision", "{<<: {every: 1}, precision", 12, ["cannot be merged"]),
    "chained_comparison": ("[0, 0]", "[0.25 < y < 0.75, 0]", 9, ["fluid.velocity", "&&"]),
    "markdown_fence": ("constants", "```yaml\nconstants", 1, ["Markdown fence"]),
    "leaking_wall": ("[1, 0]", "[1, 1]", 6, ["domain.boundaries.y_max.velocity", "must be 0"]),
    "moving_slip_wall": ("type: wall", "type: slip", 6, ["domain.boundaries.y_max.velocity"]),
    "wall_on_a_periodic_axis": ("[4, 6]", "[4, 6]\n  periodic: [y]", 7, ["domain.boundaries.y_max", "periodic"]),
    "endless": ("steps: 2", "dt: 0.1", 10, ["time.end", "time.steps"]),
    "cfl_with_a_fixed_step": ("steps: 2", "steps: 2, dt: 0.1, cfl: 0.5", 10, ["time.cfl", "time.dt"]),
    "omega_without_sor": ("time:", "pressure: {solver: cg, omega: 1.5}\ntime:", 10, ["pressure.omega", "sor"]),
    "probe_outside": ("0.5, 0.5", "0.5, 2.5", 14, ["output.probes.spot.points", "outside"]),
    "probe_named_as_a_path": ("spot", "../spot", 14, ["../spot", "letters"]),
}


UNREADABLE = {
    "empty": ("", "not a case"),
    "alias_of_itself": ("domain: &a [*a]", "anchor"),
    "two_documents": (CASE + "---\n" + CASE, "one YAML document"),
    "latin_1": (b"# 20 \xb0C\n" + CASE.encode(), "UTF-8"),
}


@pytest.mark.parametrize("old, new, line, words", MISTAKES.values(), ids=MISTAKES)
def test_mistake_is_refused_with_its_file_line_and_key(slurry, old, new, line, words):
    assert CASE.count(old) == 1
    message = slurry.refuse(CASE.replace(old, new))
    for word in [f"input.yaml:{line}:", *words]:
        assert word in message


@pytest.mark.parametrize("text, words", UNREADABLE.values(), ids=UNREADABLE)
def test_file_that_is_no_case_is_refused(slurry, text, words):
    message = slurry.refuse(text)
    assert "input.yaml" in message and words in message


@pytest.mark.parametrize("old, new", [("cells", "cels"), ("[0, 0]", "[sqrt(1.8 - y), 0]")], ids=["key", "last_rank"])
def test_mistake_is_reported_once_on_several_ranks(slurry, old, new):
    assert slurry.refuse(CASE.replace(old, new), ranks=3).count("input.yaml:") == 1


def test_check_refuses_what_run_refuses(slurry):
    wrong = CASE.replace("cells", "cels")
    assert slurry.check(wrong, status=BAD_INPUT).stderr == slurry.refuse(wrong)


def test_more_ranks_than_the_cells_allow_are_refused(slurry):
    assert "fewer ranks" in slurry.refuse(CASE, "domain.cells=[2,2]", ranks=3)


def test_case_saved_on_windows_is_read_alike(slurry):
    def on_windows(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    assert_same_bits(slurry.run(on_windows(CASE)).last, slurry.run(CASE).last)
    assert "input.yaml:4:" in slurry.refuse(on_windows(CASE.replace("cells", "cels")))


def test_constants_anchors_and_expressions_stand_for_their_values(slurry):
    indirect = (
        CASE.replace("{Re: 100}", "{Re: ten^2, ten: 10}")
        .replace("[4, 6]", '["max(1, 4)", floor(2*pi)]')
        .replace("[1, 0]", "[-cos(pi), &zero 0]")
        .replace("[0, 0]", "[*zero, *zero]")
    )
    assert_same_bits(slurry.run(indirect).last, slurry.run(CASE).last)


def test_set_is_the_same_as_editing_the_file(slurry):
    edited = CASE.replace("100", "400").replace("[4, 6]", "[5, 3]") + "pressure: {solver: sor}\n"
    settings = ["constants.Re=1", "constants.Re=400", "domain.cells=[5,3]", "pressure.solver=sor", "output.probes=null"]
    run = slurry.run(CASE, *settings)
    assert_same_bits(run.last, slurry.run(edited).last)
    assert yaml.safe_load((run.folder / "case.yaml").read_text())["constants"] == {"Re": 400}
    assert not (run.folder / "probes").exists()


@pytest.mark.parametrize(
    "setting, words",
    [("time.edn=1", "'end'"), ("constants.re=1", "'Re'"), ("time.end", "KEY=VALUE"), ("domain.cells.0=4", "whole")],
)
def test_wrong_set_is_refused_by_name(slurry, setting, words):
    message = slurry.refuse(CASE, setting)
    assert f"--set {setting}" in message and words in message
