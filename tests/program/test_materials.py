"""The keys of materials, of the surfaces made of them, and of each kind of particle."""

import json

import jsonschema
import pytest
import yaml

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


SOLID = {"density": 1000, "youngs_modulus": 1e5, "poisson_ratio": 0.3}
SOIL = SOLID | {"model": "drucker_prager", "friction_angle": 30}
LIQUID = {"model": "liquid", "density": 1000, "bulk_modulus": 1e5}


def lump(material):
    return {
        "domain": {"size": [1, 1], "cells": [8, 8]},
        "materials": {"stuff": material},
        "mpm": {"bodies": {"lump": {"shape": {"box": {"min": [0, 0], "max": [0.5, 0.5]}}, "material": "stuff"}}},
        "time": {"steps": 1},
    }


@pytest.mark.parametrize(
    "material, key, words",
    [
        (SOLID | {"poisson_ratio": 0.5}, "poisson_ratio", "below 0.5"),
        ({"density": 1}, "youngs_modulus", "model: liquid"),
        ({"density": 1, "youngs_modulus": 1}, "poisson_ratio", "missing"),
        ({"model": "liquid"}, "density", "missing"),
        (SOLID | {"model": "von_mises"}, "yield_stress", "missing"),
        (SOLID | {"yield_stress": 1}, "yield_stress", "von_mises"),
        (SOLID | {"model": "drucker_prager"}, "friction_angle", "missing"),
        (SOLID | {"model": "snow", "critical_compression": 1}, "critical_compression", "1"),
        (SOLID | {"kinematic_viscosity": 1}, "kinematic_viscosity", "liquid"),
        (SOIL | {"dilatancy_angle": 31}, "dilatancy_angle", "at most the friction_angle"),
        (SOIL | {"friction_angle": 90}, "friction_angle", "90"),
        (SOIL | {"hardening": 1}, "hardening", "von_mises and snow"),
        (LIQUID | {"youngs_modulus": 1}, "youngs_modulus", "bulk_modulus"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_continuum_is_refused_by_key(slurry, material, key, words):
    message = slurry.refuse(lump(material))
    assert f"materials.stuff.{key}" in message and words in message, message


@pytest.mark.parametrize(
    "keys, defaults",
    [
        ({}, {}),
        ({"model": "von_mises", "yield_stress": 1}, {"hardening": 0}),
        ({"model": "snow"}, {"hardening": 10, "critical_compression": 0.025, "critical_stretch": 0.0075}),
    ],
)
def test_filled_in_case_has_the_defaults_of_the_model_alone(slurry, keys, defaults):
    filled = yaml.safe_load((slurry.run(lump(SOLID | keys)).folder / "case.yaml").read_text())
    assert filled["materials"]["stuff"] == SOLID | keys | defaults
