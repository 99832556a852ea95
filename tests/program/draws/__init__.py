"""Small valid cases of every model and allowed combination, drawn at random. A number always gives the same case."""

from .bodies import add_mpm, add_rigid
from .draft import Draft
from .fluid import add_fluid
from .scene import add_scene
from .sets import add_company, add_sets

FAMILIES = (
    "fluid", "point", "grain", "springs", "pbf", "rigid", "solid", "liquid",
    "fluid+tracer", "fluid+inertial", "fluid+grain", "fluid+springs",
)  # fmt: skip


def family_of(number):
    return FAMILIES[number % len(FAMILIES)]


def draw(number):
    models = family_of(number).split("+")
    draft = Draft(number, models)
    add_scene(draft)
    for model in models:
        if model == "fluid":
            add_fluid(draft)
        elif model == "rigid":
            add_rigid(draft)
        elif model in ("solid", "liquid"):
            add_mpm(draft, model)
        else:
            add_sets(draft, model)
    add_company(draft)
    draft.finish()
    return draft
