"""The limits of docs/limits.md, each under a cap on memory and processor time that a slow refusal would hit."""

import json
import os

import pytest
import yaml

from harness import BAD_INPUT, RESOURCE_FAILURE, with_private_mount

CAPPED = ["sh", "-c", 'ulimit -v 2000000 && ulimit -t 60 && exec "$@"', "sh"]
CASE = "domain: {size: [1, 1, 1], cells: [4, 4, 4]}\nfluid: {kinematic_viscosity: 1}\ntime: {steps: 1, dt: 0.001}\n"


def solid(shape):
    return CASE + f"obstacles: {{a: {{shape: {shape}}}}}\n"


def union(shape, count):
    return solid(f"{{union: [&one {shape}{', *one' * (count - 1)}]}}")


def dust(place):
    return CASE + f"particles: {{dust: {{kind: tracer, place: {place}}}}}\n"


def constants(values):
    return CASE + f"constants: {json.dumps(values)}\n"


def nested_aliases(first, times, levels):
    return f"a0: &a0 {first}\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * times}]\n" for i in range(levels))


# A case, or the file that it names: its text, or the size of one that is all zeros.
PAST = {
    "values": (lambda: dust("{points: [" + "[0, 0, 0], " * 250_000 + "]}"), {}, "at most 1000000 keys and values"),
    "aliases": (lambda: nested_aliases("[0]", 9, 20), {}, "at most 1000000 keys and values"),
    "aliased_text": (lambda: nested_aliases("1" * 1_000_000, 9, 5), {}, "at most 16 MB"),
    "nesting": (lambda: "domain: " + "[\n " * 1_000_000, {}, "at most 64 deep"),
    "nesting_by_aliases": (lambda: nested_aliases("0", 1, 70), {}, "at most 64 deep"),
    "keys": (lambda: constants({f"c{i}": 1 for i in range(2001)}), {}, "at most 2000 keys"),
    "anchors": (lambda: f"a: [{', '.join(f'&a{i} 0' for i in range(2001))}]", {}, "at most 2000 anchors"),
    "name": (lambda: constants({"c" * 101: 1}), {}, "at most 100 characters"),
    "expression": (lambda: constants({"c": "1" + "+1" * 8000}), {}, "at most 16000 characters"),
    "constants": (lambda: constants({f"c{i}": f"c{i + 1}" for i in range(101)}), {}, "at most 100 deep"),
    "formulas": (lambda: union("{expression: x - 0.1}", 20_001), {}, "at most 20000 formulas"),
    "files": (
        lambda: union("{heightfield: a.asc}", 10_001),
        {"a.asc": "ncols 1 nrows 1 xllcorner 0 yllcorner 0 cellsize 1 0.1"},
        "at most 10000 files",
    ),
    "table": (lambda: CASE + "tables: {a: a.csv}", {"a.csv": 2_000_000_001}, "the limit of 2 GB"),
    "endless_table": (lambda: CASE + "tables: {a: /dev/zero}", {}, "not a plain file"),
    "line": (lambda: CASE + "tables: {a: a.csv}", {"a.csv": "0," * 40_000}, "at most 65536 characters"),
    "columns": (lambda: dust("{file: a.csv}"), {"a.csv": "x,y" + ",c" * 63 + "\n0\n"}, "at most 64 columns"),
    "polygon": (
        lambda: solid("{mesh: {file: a.obj}}"),
        {"a.obj": "v 0 0 0\nf" + " 1" * 10_001},
        "at most 10000 corners",
    ),
    "cells": (lambda: CASE.replace("4, 4, 4", "1e6, 1e6, 1e6"), {}, "at most 1e+15 cells"),
    "probe": (
        lambda: CASE + "output: {probes: {a: {from: [0, 0, 0], to: [1, 1, 1], count: 1000001}}}",
        {},
        "at most 1000000",
    ),
}


def write_files(folder, files):
    for name, contents in files.items():
        (folder / name).write_text(contents if isinstance(contents, str) else "")
        if isinstance(contents, int):
            os.truncate(folder / name, contents)


@pytest.mark.parametrize("make_case, files, words", PAST.values(), ids=PAST)
def test_input_past_a_limit_is_refused_with_the_limit(slurry, make_case, files, words):
    write_files(slurry.folder, files)
    assert words in slurry.check(make_case(), wrapper=CAPPED, status=BAD_INPUT).stderr


@pytest.mark.parametrize("path", ["huge.yaml", "/dev/zero"])
def test_case_file_past_the_limit_is_refused(slurry, path):
    write_files(slurry.folder, {"huge.yaml": 64_000_001})
    assert "the limit of 64 MB" in slurry.call("check", path, wrapper=CAPPED, status=BAD_INPUT).stderr


@pytest.mark.parametrize(
    "settings, words",
    [
        (["obstacles.a.shape" + ".outside" * 15_000 + "=1"], "at most 64 deep"),
        ([f"constants.c{i}=1" for i in range(2001)], "at most 2000 keys"),
        (["gravity=[&a 0, *a, *a]"], "aliases belong in the case file"),
    ],
    ids=["nesting", "keys", "aliases"],
)
def test_set_is_held_to_the_limits_too(slurry, settings, words):
    assert words in slurry.check(CASE, *settings, wrapper=CAPPED, status=BAD_INPUT).stderr


def test_case_that_could_not_be_read_back_with_its_defaults_is_refused(slurry):
    case = dust("{points: [" + "[0.5, 0.5, 0.5], " * 249_990 + "]}")
    assert "once the defaults are filled in" in slurry.check(case, wrapper=CAPPED, status=BAD_INPUT).stderr


def test_case_at_many_limits_runs_and_resumes_under_the_cap(slurry):
    (slurry.folder / "a.csv").write_text("".join(f"{i},{2 * i}\n" for i in range(100_000)))
    case = yaml.safe_load(CASE)
    case["tables"] = {f"t{i}": "a.csv" for i in range(10)}
    case["constants"] = {f"c{i}": f"sin(t{i % 10}({i}))" for i in range(1999)} | {"sum": "1" + "+1" * 7999}
    points = [[0.5, 0.5, 0.5]] * 240_000 + [["sum/16000", "asin(c0)", "t9(0.125)"]]
    case["particles"] = {"dust": {"kind": "tracer", "place": {"points": points}}}
    slurry.resume(json.dumps(case), wrapper=CAPPED)
    run = slurry.resume(slurry.folder / "out/case.yaml", "time.steps=2", wrapper=CAPPED)
    assert run.report["first_step"] == 1
    assert run.particles("dust")["position"][-1].tolist() == [0.5, 0, 0.25]


def on_a_full_node(folder):
    """A wrapper under which the kernel seems to have 100 MB left."""
    (folder / "meminfo").write_text("MemAvailable: 100000 kB\n")
    return with_private_mount(folder, "mount --bind meminfo /proc/meminfo")


def test_mesh_too_large_for_the_memory_is_refused_before_it_is_parsed(slurry):
    write_files(slurry.folder, {"a.stl": 84 + 50 * 500_000})
    done = slurry.check(solid("{mesh: {file: a.stl}}"), wrapper=on_a_full_node(slurry.folder), status=RESOURCE_FAILURE)
    assert "too little memory: a.stl needs about" in done.stderr


def test_memory_that_no_estimate_counts_ends_the_run_before_the_kernel_does(slurry):
    (slurry.folder / "a.asc").write_text("ncols 4000 nrows 4000 xllcorner 0 yllcorner 0 cellsize 1" + " 0" * 4000**2)
    wrapper = on_a_full_node(slurry.folder)
    message = slurry.check(solid("{heightfield: a.asc}"), wrapper=wrapper, status=RESOURCE_FAILURE).stderr
    assert "too little memory: another 128 MB is needed, but the node has only 102 MB left" in message
