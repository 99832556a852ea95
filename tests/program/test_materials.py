"""The keys of materials, of the surfaces made of them, and of each kind of particle."""

import json

import jsonschema
import pytest

pytestmark = pytest.mark.quick


def beads(**keys):
    glass = {"density": 1, "youngs_modulus": 1e4, "poisson_ratio": 0.3, "friction": 0.5, "restitution": 0.5}
    grains = {"kind": "grain", "material": "glass", "diameter": 0.1, "place": {"points": [[0.5, 0.5]]}}
    return {
        "domain": {"size": [1, 1]},
        "materials": {"glass": glass, "steel": {"friction": 0.1}},
        "obstacles": {"post": {"shape": {"sphere": {"radius": 0.1}}, "material": "steel"}},
        "particles": {"beads": grains | keys},
        "time": {"steps": 1},
    }


PAIR = "{materials: [glass, steel], friction: 1}"


@pytest.mark.parametrize(
    "setting, words",
    [
        ("materials.glass.restitution=1.1", ["materials.glass.restitution", "at most 1"]),
        ("materials.glass.poisson_ratio=0.6", ["materials.glass.poisson_ratio", "at most 0.5"]),
        ("obstacles.post.material=stel", ["obstacles.post.material", "'steel'"]),
        ("domain.boundaries.x_min.material=wood", ["x_min.material", "no material 'wood'"]),
        ("domain.boundaries.x_min={type: slip, friction: 1}", ["x_min.friction", "slip"]),
        ("domain.boundaries.x_min={type: outflow, material: steel}", ["x_min.material", "open face"]),
        ("obstacles.post={shape: {sphere: {radius: 0.1}}, type: sticky, friction: 1}", ["post.friction", "sticky"]),
        ("material_pairs=[{materials: [glass], friction: 1}]", ["material_pairs[0].materials", "two names"]),
        ("material_pairs=[{materials: [glas, steel], friction: 1}]", ["material_pairs[0].materials", "'glass'"]),
        ("material_pairs=[{materials: [glass, steel]}]", ["material_pairs[0]", "needs friction"]),
        (f"material_pairs=[{PAIR}, {{materials: [steel, glass], friction: 2}}]", ["material_pairs[1]", "already"]),
        ("particles.beads.contacts=hooke", ["did you mean 'contact'"]),
        ("particles.beads.diffusivity=1", ["tracer", "not grain"]),
        ("diameter=1", ["did you mean 'particles.NAME.diameter'"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_key_is_refused(slurry, setting, words):
    message = slurry.refuse(beads(), setting)
    assert all(word in message for word in words), message


def test_keys_are_listed_under_their_kind(slurry):
    _, *parts = slurry.call("keys", "particles").stdout.split("With kind: ")
    kinds = {part.split()[0]: part for part in parts}
    assert [kind for kind, keys in kinds.items() if "particles.NAME.contact\n" in keys] == ["grain"]
    assert slurry.call("keys", "particles.tracer").stdout.count("With kind: ") == 1
    assert slurry.call("keys", "particles.mine.integrator").stdout.count("With kind: ") > 1


def test_schema_knows_the_keys_of_each_kind(slurry):
    validator = jsonschema.Draft7Validator(json.loads(slurry.call("keys", "--json-schema").stdout))
    assert validator.is_valid(beads(contact="hertz", lifetime=1))
    for wrong in ({"contact": "soft"}, {"diffusivity": 1}, {"kind": "grian"}, {"lifetime": -1}):
        assert not validator.is_valid(beads(**wrong)), wrong
