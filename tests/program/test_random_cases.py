"""Random valid cases keep their invariants, agree across rank counts, and give the same bits across a stop.

SLURRY_DRAWS=100-399 tries those numbers in the place of the usual ones. A failure prints its case.
"""

import os

import h5py
import numpy as np
import pytest
import yaml

from draws import FAMILIES, draw, family_of
from draws.draft import CLOSELY
from draws.invariants import INVARIANTS, sets_of
from harness import largest

USUAL_DRAWS = f"0-{3 * len(FAMILIES) - 1}"


def numbers():
    first, _, last = (os.environ.get("SLURRY_DRAWS") or USUAL_DRAWS).partition("-")
    return [
        pytest.param(number, id=f"{number}-{family_of(number)}", marks=[pytest.mark.quick] * (number < len(FAMILIES)))
        for number in range(int(first), int(last or first) + 1)
    ]


def distances(draft, particles, expected):
    """From where the same particles are expected, by the shortest way."""
    _, mine, theirs = np.intersect1d(particles["id"], expected["id"], return_indices=True)
    offsets = (particles["position"][mine] - expected["position"][theirs])[:, : draft.dim]
    periods = draft.size[draft.periodic]
    offsets[:, draft.periodic] -= periods * np.round(offsets[:, draft.periodic] / periods)
    return np.linalg.norm(offsets, axis=1) / draft.length


def assert_ranks_agree(draft, run, expected):
    """Sweeps in another order send single particles other ways, so there the median counts."""
    tolerance = draft.agreement
    assert run.final["time"] == pytest.approx(expected.final["time"], rel=tolerance)
    if draft.has_fluid:
        for name, unit in {"velocity": draft.speed, **dict.fromkeys(draft.case["fluid"].get("scalars", {}), 1)}.items():
            assert largest(run.last[name] - expected.last[name]) <= tolerance * unit, name
    for name in sets_of(draft):
        assert run.history[f"{name}.count"][0] == expected.history[f"{name}.count"][0], name
        particles, others = run.particles(name), expected.particles(name)
        apart = distances(draft, particles, others)
        if tolerance == CLOSELY:
            assert np.array_equal(particles["id"], others["id"]), name
            assert apart.max(initial=0) <= tolerance, name
            assert np.abs(particles["velocity"] - others["velocity"]).max(initial=0) <= 100 * tolerance * draft.speed
        elif len(apart):
            assert np.median(apart) <= tolerance, name


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[...]}) if isinstance(item, h5py.Dataset) else None)
    return found


def last_results(run):
    files = [max(run.folder.glob("snapshots/*.h5")), *run.folder.glob("averages/*.h5")]
    return run.history, [datasets(path) for path in files]


@pytest.mark.parametrize("number", numbers())
def test_a_random_case(slurry, number):
    draft = draw(number)
    print(f"# Draw {number}, on 1 and {draft.ranks} ranks, with the files {list(draft.files)}")
    print(yaml.safe_dump(draft.case, sort_keys=False, default_flow_style=None, width=200))
    for name, text in draft.files.items():
        slurry.write(text, name)

    slurry.check(draft.case, extra=["--ranks", draft.ranks])
    serial, parallel = slurry.run(draft.case), slurry.run(draft.case, ranks=draft.ranks)
    for run in serial, parallel:
        for invariant in INVARIANTS:
            invariant(draft, run)
    assert_ranks_agree(draft, parallel, serial)

    unbroken, ranks = (parallel, draft.ranks) if draft.stops_in_parallel else (serial, 1)
    filled_in = unbroken.folder / "case.yaml"
    slurry.resume(filled_in, f"time.steps={int(draft.stop_share * unbroken.report['steps'])}", ranks=ranks)
    np.testing.assert_equal(last_results(slurry.resume(filled_in, ranks=ranks)), last_results(unbroken))
