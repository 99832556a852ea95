"""`check` refuses what `run` refuses before its first step, and knows what the averages take."""

import json

import h5py
import pytest

from cases import ball, box, lopsided, stream
from grains import box_of, grain_set
from harness import BAD_INPUT


def dammed(cells=(24, 12)):
    dam = {"shape": {"box": {"min": [0.9, -1], "max": [1.3, 2]}}}
    return box([2, 1], cells, boundaries=stream([1, 0]), viscosity=0.1, time={"steps": 1}, obstacles={"dam": dam})


def jointed(between=("rod", "world"), place=None, **joint):
    rod = {"shape": {"sphere": {"center": [1, 1], "radius": 0.1}}, "material": "wood"}
    return {
        "domain": {"size": [2, 2]},
        "materials": {"wood": {"density": 600, "friction": 0.5}},
        "rigid": {
            "bodies": {"rod": rod | ({"place": place} if place else {})},
            "joints": {"pivot": {"between": list(between), **joint}},
        },
        "time": {"steps": 1},
    }


HINGE = {"type": "hinge", "anchor": [1, 1.5]}
FAULTS = {
    "sealed inflow": (dammed(), "obstacles leave the inflow no way out"),
    "joint past its limits": (jointed(**HINGE, limits={"min": 30}), "the joint starts at 0"),
    "motor far from its goal": (jointed(**HINGE, motor={"angle": 40}), "asks for 40 at t = 0"),
    "rod of no length": (jointed(type="distance", anchors=[[1, 1], [1, 1]]), "the two lie at one point"),
    "no such body": (jointed(["rod.9", "world"], {"spacing": 1}, **HINGE), "there is no body rod.9"),
    "overlap": (box_of([1, 1], 1, beads=grain_set(place={"points": [[0.5, 0.5], [0.503, 0.5]]})), "overlaps"),
    "no room": (box_of([0.05, 0.05], 1, beads=grain_set(place={"count": 40})), "found room"),
}


@pytest.mark.quick
@pytest.mark.parametrize("fault", FAULTS)
def test_faults_of_the_first_state_are_refused_as_by_a_run(slurry, fault):
    case, words = FAULTS[fault]
    message = slurry.check(case, status=BAD_INPUT, extra=["--ranks", 6]).stderr
    assert words in message
    assert message == slurry.refuse(case)


def test_all_ranks_agree_on_such_a_refusal(slurry):
    assert slurry.check(dammed(), status=BAD_INPUT, ranks=3).stderr.count("no way out") == 1


def test_a_slow_solver_is_neither_waited_for_nor_forgotten(slurry):
    summary = slurry.check(lopsided((400, 400)), "pressure={solver: jacobi, max_iterations: 1}").stdout
    assert "pressure by jacobi" in summary
    assert "too large" not in summary


def test_a_case_that_is_too_large_to_start_says_so(slurry):
    assert "too large to start here" in slurry.check(dammed((20000, 10000))).stdout


@pytest.mark.parametrize(("cells", "over"), [((13, 11), []), ((13, 11, 9), ["y"])])
def test_memory_includes_the_averages(slurry, cells, over):
    case = lopsided(cells) | {
        "obstacles": {"ball": ball([0.6, 0.5, 0.5][: len(cells)], 0.3)},
        "materials": {"water": {"density": 1000}},
        "particles": {"mist": {"kind": "inertial", "material": "water", "diameter": 1e-3, "place": {"count": 5}}},
    }
    case["fluid"] |= {"density": 1, "scalars": {"dye": {"diffusivity": 0}}, "turbulence": {"model": "vreman"}}
    averages = f"output.averages={{over: {over}, every_steps: 1}}"
    without, with_them = (
        json.loads(slurry.check(case, *settings, extra=["--json"]).stdout)["memory_bytes_per_rank"]
        for settings in ([], [averages])
    )
    with h5py.File(max(slurry.run(case, averages).checkpoints.values())) as file:
        assert with_them - without == pytest.approx(sum(sums.nbytes for sums in file["averages"].values()))
