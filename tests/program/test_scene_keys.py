"""The keys of obstacles, open faces and stretching, and the files that a case names."""

import json
import shutil

import pytest
import yaml

from harness import BAD_INPUT, assert_same_bits, contents

pytestmark = pytest.mark.quick

CASE = """\
tables: {tide: tide.csv}
domain:
  size: [2, 1]
  cells: [16, 8]
  stretch: {y: {sinh: 1, about: 0.5}}
  boundaries:
    x_min: {type: inflow, velocity: [tide(t), 0], scalars: {dye: 1}}
    x_max: {type: outflow}
obstacles:
  body:
    shape:
      union:
        - sphere: {center: [0.5, 0.5], radius: 0.2}
        - difference:
            - box: {min: [1, 0.2], max: [1.5, 0.8]}
            - halfspace: {point: [1.3, 0], normal: [-1, 0]}
    motion:
      keyframes:
        - {time: 0, angle: 0}
        - {time: 1, angle: 10}
fluid: {kinematic_viscosity: 0.1}
time: {steps: 2}
"""

BOX = "box: {min: [1, 0.2], max: [1.5, 0.8]}"
PART = "obstacles.body.shape.union[1].difference[0]"

# What is replaced, its replacement, and the line and words of the message.
MISTAKES = {
    "misspelt_kind": ("box:", "bxo:", 15, [f"{PART}.bxo", "'box'"]),
    "key_beside_its_kind": (BOX, "{box: , min: [1, 0.2]}", 15, [f"'{PART}.box.min'"]),
    "two_kinds": (BOX, "{box: , sphere: }", 15, ["only one of box and sphere"]),
    "no_kind": (BOX, "{}", 15, [PART, "needs one of box, sphere"]),
    "box_inside_out": ("1.5, 0.8", "1.5, 0.1", 15, [f"{PART}.box.max", "along y"]),
    "box_given_twice": ("box: {", "box: {size: [1, 1], ", 15, [f"{PART}.box.min", "or size"]),
    "no_direction": ("[-1, 0]", "[0, 0]", 16, ["halfspace.normal", "no direction"]),
    "changing_expression": (BOX, "expression: x - t", 15, [f"{PART}.expression", "motion"]),
    "undefined_expression": (BOX, "expression: sqrt(x - 1) - y", 15, ["not finite at"]),
    "mesh_in_2d": (BOX, "mesh: tide.csv", 15, [f"{PART}.mesh", "3D"]),
    "not_terrain": (BOX, "heightfield: tide.csv", 15, [f"{PART}.heightfield.file", "tide.csv"]),
    "reserved_name": ("body:", "x_min:", 10, ["obstacles.x_min", "another name"]),
    "slip_obstacle": ("    motion:", "    type: slip\n    motion:", 17, ["wall, sticky"]),
    "keyframes_out_of_order": ("time: 1,", "time: 0,", 20, ["motion.keyframes[1].time", "later"]),
    "angle_given_twice": ("motion:", "motion:\n      rotation: t", 20, ["keyframes[0].angle", "rotation.angle"]),
    "motion_in_space": ("motion:", "motion:\n      position: [y, 0]", 18, ["motion.position", "not x, y or z"]),
    "axis_in_2d": ("motion:", "motion:\n      rotation: {axis: [1, 0]}", 18, ["rotation.axis", "2D"]),
    "inflow_without_velocity": ("velocity: [tide(t), 0], ", "", 7, ["x_min.velocity", "inflow needs"]),
    "outflow_with_velocity": ("outflow", "outflow, velocity: [1, 0]", 8, ["x_max.velocity"]),
    "flux_at_inflow": ("dye: 1", "dye: {flux: 1}", 7, ["scalars.dye.flux"]),
    "value_and_flux": ("dye: 1", "dye: {flux: 1, value: 1}", 7, ["scalars.dye", "either"]),
    "two_stretchings": ("sinh: 1", "sinh: 1, tanh: 1", 5, ["domain.stretch.y", "either"]),
    "fine_point_outside": ("about: 0.5", "about: 2", 5, ["stretch.y.about", "from 0 to 1"]),
    "stretch_along_z": ("{y: {", "{z: {", 5, ["domain.stretch.z", "2D"]),
    "missing_table": ("tide.csv", "ebb.csv", 1, ["tables.tide", "ebb.csv"]),
    "table_of_nonsense": ("tide.csv", "input.yaml", 1, ["tables.tide"]),
    "table_named_as_a_function": ("{tide:", "{sin:", 1, ["tables.sin", "built-in"]),
    "misspelt_table": ("tide(t)", "tied(t)", 7, ["'tied'", "'tide'"]),
    "table_not_called": ("tide(t)", "tide", 7, ["tide(t)"]),
}

TIDE = "time,speed\n0,1\n1,3\n"


def lid(table="tide.csv", speed="tide(t)", steps=4):
    return {
        "tables": {"tide": table},
        "domain": {"size": [1, 1], "cells": [6, 6], "boundaries": {"y_max": {"velocity": [speed, 0]}}},
        "fluid": {"kinematic_viscosity": 0.1},
        "time": {"steps": steps, "dt": 1 / 64},
        "output": {"snapshots": {"precision": "double"}},
    }


@pytest.fixture(autouse=True)
def tide(slurry):
    return slurry.folder / slurry.write(TIDE, "tide.csv")


@pytest.mark.parametrize("old, new, line, words", MISTAKES.values(), ids=MISTAKES)
def test_mistake_is_refused_with_its_file_line_and_key(slurry, old, new, line, words):
    assert CASE.count(old) == 1
    message = slurry.refuse(CASE.replace(old, new))
    for word in [f"input.yaml:{line}:", *words]:
        assert word in message


def test_missing_input_is_reported_once_on_several_ranks(slurry):
    assert slurry.refuse(lid("ebb.csv"), ranks=2).count("tables.tide") == 1


def test_keys_and_schema_follow_shapes_into_shapes(slurry):
    assert "radius" in slurry.call("keys", "obstacles.body.shape.union[1].outside.sphere").stdout
    definitions = json.loads(slurry.call("keys", "--json-schema").stdout)["definitions"]
    ((name, shape),) = definitions.items()
    assert shape["properties"]["union"]["items"]["allOf"] == [{"$ref": f"#/definitions/{name}"}]


def test_table_acts_as_its_formula_on_several_ranks(slurry):
    assert_same_bits(slurry.run(lid(), ranks=2).last, slurry.run(lid(speed="1 + 2*t"), ranks=2).last)


def test_filled_case_runs_and_resumes_without_the_originals(slurry, tide):
    whole, half = slurry.run(lid()), slurry.run(lid(steps=2))
    tide.unlink()
    moved = shutil.move(half.folder, slurry.folder / "moved")
    assert_same_bits(slurry.run(moved / "case.yaml", "time.steps=4").last, whole.last)
    assert_same_bits(slurry.resume(moved / "case.yaml", "time.steps=4", output="moved").last, whole.last)
    assert contents(moved / "inputs") == {moved / "inputs/tide.csv": TIDE.encode()}


@pytest.mark.parametrize("case, table", [("input.yaml", "tide.csv"), ("out/case.yaml", "out/inputs/tide.csv")])
def test_resume_refuses_an_input_that_changed(slurry, case, table):
    slurry.run(lid(steps=2), output="out")
    slurry.write(TIDE.replace("3", "4"), table)
    message = slurry.resume(slurry.folder / case, "time.steps=4", status=BAD_INPUT).stderr
    assert "tables.tide" in message and "other contents" in message


def test_copies_of_one_name_do_not_replace_each_other(slurry, tide):
    slurry.run(lid(), output="out")
    tide.write_text(TIDE + "2,5\n")
    folder = slurry.run(lid(), output="out", extra=["--overwrite"]).folder
    assert (folder / "inputs/tide.csv").read_text() == TIDE
    assert (
        folder / yaml.safe_load((folder / "case.yaml").read_text())["tables"]["tide"]
    ).read_text() == tide.read_text()


def test_input_in_the_place_of_a_result_is_not_written_over(slurry):
    (slurry.folder / "out").mkdir()
    slurry.write(TIDE, "out/history.csv")
    assert "its input" in slurry.refuse(lid("out/history.csv"), output="out", extra=["--overwrite"])


def test_terrain_is_copied_and_a_change_inside_a_union_is_named(slurry):
    ground = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 0.5\n0.3 0.4\n"
    slurry.write(ground, "ground.asc")
    parts = [{"heightfield": "ground.asc"}, {"box": {"min": [0, 0], "max": [0.4, 0.6]}}]
    case = lid() | {"obstacles": {"bed": {"shape": {"union": parts}}}}
    run = slurry.run(case, output="out", ranks=2)
    slurry.write(ground.replace("0.4", "0.5"), "ground.asc")
    assert "obstacles.bed.shape.union[0].heightfield.file" in slurry.resume(case, status=BAD_INPUT).stderr
    assert_same_bits(slurry.run(run.folder / "case.yaml", ranks=2).last, run.last)
