"""Every pair of models in one case does what the table of docs/together.md says."""

import itertools
import re

import pytest

from harness import BAD_INPUT, ROOT, assert_same_particles

END, FLOW = 0.45, 1
ELASTIC = {"density": 1000, "youngs_modulus": 1e6, "poisson_ratio": 0.3}
MATERIALS = {
    "rubber": ELASTIC | {"friction": 0.3, "restitution": 0.2},
    "jelly": ELASTIC | {"youngs_modulus": 1e5},
    "water": {"model": "liquid", "density": 1000},
}


def read_table():
    rows = [line.strip("|").split("|") for line in (ROOT / "docs/together.md").read_text().splitlines()]
    header, _, *body = ([cell.strip() for cell in row] for row in rows if len(row) > 3)
    return header[1:], {
        (column, re.match(r"\[(\w+)]", row[0])[1]): entry
        for row in body
        for column, entry in zip(header[1:], row[1:], strict=True)
        if entry
    }


MODELS, TABLE = read_table()


def pairs(*entries):
    chosen = [pair for pair, entry in TABLE.items() if entry in entries]
    return pytest.mark.parametrize("pair", chosen, ids="-".join)


def clump(model, x, speed):
    """The section of a case that holds it, and its keys there. It is 0.2 high, and its middle is at x."""
    shape = {"box": {"center": [x, 0.5], "size": [0.12, 0.2]}}
    moving = {"velocity": [speed, 0]}
    lattice = {"place": {"shape": shape, "spacing": 0.04}}
    rope = {"points": [[x, 0.4], [x, 0.6]], "nodes": 6, "thickness": 0.02}
    return {
        "tracer": ("particles", {"kind": "tracer", **lattice}),
        "formula": ("particles", {"kind": "tracer", **lattice, **moving}),
        "inertial": ("particles", {"kind": "inertial", "material": "water", "diameter": 0.01, **lattice, **moving}),
        "point": ("particles", {"kind": "point", **lattice, **moving}),
        "grain": ("particles", {"kind": "grain", "material": "rubber", "diameter": 0.039, **lattice, **moving}),
        "springs": ("particles", {"kind": "springs", "material": "rubber", "rope": rope, "stiffness": 1e4, **moving}),
        "pbf": ("particles", {"kind": "pbf", "material": "water", **lattice, **moving}),
        "rigid": ("rigid", {"material": "rubber", "shape": shape, **moving}),
        "solid": ("mpm", {"material": "jelly", "shape": shape, **moving}),
        "liquid": ("mpm", {"material": "water", "shape": shape, **moving}),
    }[model]


def encounter(first, second, has_fluid=None):
    """`left` runs into `right`, which is at rest. A fluid moves as `left` does, and is too thin to drag anything."""
    case = {
        "domain": {"size": [1.2, 1], "periodic": ["x", "y"]},
        "materials": MATERIALS,
        "time": {"end": END, "max_dt": 0.02},
        "output": {"snapshots": {"precision": "double"}},
    }
    for name, model, x, speed in ("left", first, 0.3, FLOW), ("right", second, 0.5, 0):
        if model != "fluid":
            section, keys = clump(model, x, speed)
            sets = case.setdefault(section, {})
            (sets if section == "particles" else sets.setdefault("bodies", {}))[name] = keys
    if first == "fluid" or (has_fluid is not False and {first, second} & {"tracer", "inertial"}):
        case["fluid"] = {"density": 1e-9, "kinematic_viscosity": 0.01, "velocity": [FLOW, 0]}
    if "fluid" in case or "mpm" in case:
        case["domain"]["cells"] = [30, 25]
    return case


def mean_x(particles, column):
    return particles[column][:, 0].mean()


def assert_undisturbed(run, pair):
    for name, model, speed in ("left", pair[0], FLOW), ("right", pair[1], FLOW if pair[1] == "tracer" else 0):
        if model != "fluid":
            first, last = run.frames(name)
            assert mean_x(last, "position") - mean_x(first, "position") == pytest.approx(speed * END, abs=1e-6)


def notes_of(stdout):
    return [line for line in stdout.splitlines() if re.match("note +(no contact|the fluid does not feel)", line)]


def assert_remarked(slurry, case, run, pair):
    names = {"the fluid" if pair[0] == "fluid" else "left", "right"}
    notes = notes_of(run.stdout)
    assert sum("no contact" in note and all(name in note.split(":")[0] for name in names) for note in notes) == 1
    assert notes_of(slurry.check(case).stdout) == notes


def test_the_table_has_every_pair_of_models(slurry):
    assert set(TABLE) == set(itertools.combinations_with_replacement(MODELS, 2)) - {("fluid", "fluid")}
    assert set(TABLE.values()) == {"meet", "carried", "drag", "pass", "if named", "no"}
    kinds = re.search(r"NAME.kind` \| one of (.*?) \|", slurry.call("keys", "particles", "--markdown").stdout)[1]
    assert set(kinds.split(", ")) <= set(MODELS)


@pairs("meet")
def test_sets_that_meet_pass_on_momentum_and_keep_their_sides(slurry, pair):
    run = slurry.run(encounter(*pair))
    left, right = run.particles("left"), run.particles("right")
    first, last = ({name: column[row] for name, column in run.history.items()} for row in (0, -1))
    assert last["right.momentum_x"] > 0.3 * first["left.momentum_x"]
    assert last["left.momentum_x"] + last["right.momentum_x"] == pytest.approx(first["left.momentum_x"], rel=0.01)
    assert mean_x(left, "position") < mean_x(right, "position")
    assert not notes_of(run.stdout)


@pairs("carried")
def test_tracers_go_with_the_fluid(slurry, pair):
    run = slurry.run(encounter(*pair))
    assert_undisturbed(run, pair)
    assert not notes_of(run.stdout)


@pairs("drag")
@pytest.mark.parametrize("coupling", ["one_way", "two_way"])
def test_the_fluid_drags_a_set_and_feels_it_or_says_that_it_does_not(slurry, pair, coupling):
    run = slurry.run(encounter(*pair), "fluid.density=100", f"particles.right.coupling={coupling}")
    assert mean_x(run.particles("right"), "velocity") > 0.1 * FLOW
    lost = 100 * 1.2 * (FLOW - run.last["velocity"][..., 0].mean())
    if coupling == "one_way":
        assert abs(lost) < 1e-10
        assert notes_of(run.stdout) == ["note      the fluid does not feel right, whose coupling is one_way"]
    else:
        assert lost > 0.5 * run.final["right.momentum_x"]  # the rest is still to be taken up
        assert run.final["fluid.momentum_x"] + run.final["right.momentum_x"] == pytest.approx(120 * FLOW, rel=1e-12)
        assert not notes_of(run.stdout)


@pairs("pass")
def test_models_that_pass_are_remarked_on(slurry, pair):
    case = encounter(*pair)
    run = slurry.run(case)
    assert_undisturbed(run, pair)
    assert_remarked(slurry, case, run, pair)


def assert_refused(slurry, case, pair):
    message = slurry.refuse(case)
    assert "would pass through each other" in message
    assert ("fluid" if pair[0] == "fluid" else "left") in message
    assert "right" in message
    assert slurry.check(case, status=BAD_INPUT).stderr == message
    return message


@pairs("if named")
def test_masses_pass_through_cloth_and_grains_only_on_request(slurry, pair):
    case = encounter(*pair)
    assert "passes_through" in assert_refused(slurry, case, pair)
    case["particles"]["left"]["passes_through"] = ["right"]
    run = slurry.run(case)
    assert_undisturbed(run, pair)
    assert_remarked(slurry, case, run, pair)


@pairs("no")
def test_other_pairs_are_refused(slurry, pair):
    assert_refused(slurry, encounter(*pair, has_fluid=False), pair)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("pair", "name", "words"),
    [
        (("point", "grain"), "rihgt", "passes_through: 'rihgt' is no other set"),
        (("grain", "grain"), "right", "passes_through: left and right act on each other"),
        (("grain", "springs"), "right", "would pass through each other"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(slurry, pair, name, words):
    assert words in slurry.refuse(encounter(*pair), f"particles.left.passes_through=[{name}]")


def test_a_request_may_change_on_resuming(slurry):
    case = encounter("point", "springs")
    unbroken = slurry.run(case, "particles.left.passes_through=[right]")
    slurry.resume(case, "particles.right.passes_through=[left]", "time.steps=5")
    resumed = slurry.resume(case, "particles.left.passes_through=[right]")
    assert_same_particles(resumed.particles("left"), unbroken.particles("left"))


@pytest.mark.quick
@pytest.mark.parametrize("model", ["pbf", "solid", "liquid"])
def test_probes_read_the_liquid_or_body_and_not_the_tracers_beside_it(slurry, model):
    probe = "output.probes.spot.points=[[0.5, 0.5]]"
    run = slurry.run(encounter("formula", model), probe, "time.steps=2", ranks=2)
    assert run.probe("spot")["velocity_x"] == pytest.approx([0, 0])
    case = encounter(model, "formula")
    case["particles"] = dict(reversed(case["particles"].items()))
    run = slurry.run(case, probe.replace("[0.5,", "[0.3,"), "time.steps=0")
    assert run.probe("spot")["velocity_x"] == pytest.approx([FLOW], rel=0.05)


@pytest.mark.parametrize("model", ["rigid", "solid"])
def test_tracers_cannot_take_the_name_of_a_body(slurry, model):
    tracers = "particles.right={kind: tracer, velocity: [0, 0], place: {count: 1}}"
    assert "'right' already names a body" in slurry.refuse(encounter("formula", model), tracers)
