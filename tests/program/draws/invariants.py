"""What holds in the run of any draft."""

import numpy as np

from harness import largest

MASSLESS = "tracer"


def sets_of(draft):
    """The keys of each set or body."""
    case = draft.case
    return case.get("particles", {}) | case.get("mpm", {}).get("bodies", {}) | case.get("rigid", {}).get("bodies", {})


def massive_sets(draft):
    return {name: keys for name, keys in sets_of(draft).items() if keys.get("kind") != MASSLESS}


def feels_fluid(draft, keys):
    return draft.has_fluid and "coupling" in keys


def vectors(history, name, dim):
    return np.transpose([history[f"{name}_{axis}"] for axis in "xyz"[:dim]])


def is_finite(draft, run):
    tables = [run.history, *(frame.arrays for name in sets_of(draft) for frame in run.frames(name))]
    tables += [snapshot.arrays for snapshot in run.snapshots] if draft.has_fluid else []
    tables += [run.probe(name) for name in draft.case["output"].get("probes", {})]
    for table in tables:
        for name, values in table.items():
            assert np.isfinite(values).all(), name


def has_no_divergence(draft, run):
    if draft.has_fluid:
        assert largest(run.history["fluid.max_divergence"]) < 1e-6 / draft.time


def keeps_scalars(draft, run):
    history = run.history
    for name in draft.bounded_scalars:
        assert history[f"{name}.min"].min() > -1e-6 and history[f"{name}.max"].max() < 1 + 1e-6, name
    for name in draft.kept_scalars:
        assert np.ptp(history[f"{name}.total"]) < 1e-9 * np.prod(draft.size), name


def accounts_for_each_particle(draft, run):
    history = run.history
    for name, keys in sets_of(draft).items():
        count = history[f"{name}.count"]
        emitted, left, expired = (history.get(f"{name}.{fate}", 0 * count) for fate in ("emitted", "left", "expired"))
        assert np.array_equal(count, count[0] + emitted - left - expired), name
        assert draft.open_axes or keys.get("at_walls") == "leave" or not left.any(), name
        gone, seen = set(), set()
        for frame in run.frames(name):
            ids = set(frame["id"])
            assert len(ids) == len(frame) == count[frame.step], name
            assert ids <= set(range(int(count[0] + emitted[frame.step]))) - gone, name
            seen |= ids
            gone = seen - ids
        if f"{name}.mass" in history and not (emitted + left + expired).any():
            assert np.ptp(history[f"{name}.mass"]) <= 1e-12 * history[f"{name}.mass"][0], name


def keeps_particles_in_the_open(draft, run):
    for name in sets_of(draft):
        for frame in run.frames(name):
            places = frame["position"][:, : draft.dim]
            beyond = np.maximum(draft.origin - places, places - draft.origin - draft.size)
            assert beyond.max(initial=0) < 1e-9 * draft.length, f"{name} is out of the box at step {frame.step}"
            for index, solid in enumerate(draft.solids):
                depth = solid.depth(places, frame.time).max(initial=0) / draft.length
                assert depth < 1e-5, f"{name} is in solid{index} at step {frame.step}"


def momentum_of(draft, history):
    return sum(vectors(history, f"{name}.momentum", draft.dim) for name in massive_sets(draft))


def momentum_bound(draft, surfaces):
    if surfaces:  # the liquid of mpm loses the momentum of about a layer of cells at an obstacle, which no load shows
        return 1.5 / draft.resolution if draft.models == ["liquid"] and draft.solids else 0.02
    return 1e-4 if draft.case.get("mpm", {}).get("integrator") == "implicit_euler" else 1e-9


def balances_momentum(draft, run):
    """The sets gain what gravity gives, less what the surfaces and the fluid take."""
    sets, history = massive_sets(draft), run.history
    surfaces = [name.removesuffix("_x") for name in history if name.endswith(".force_x") and "tie" not in name]
    if not sets or draft.is_held or draft.open_axes:
        return
    momentum = momentum_of(draft, history)
    if draft.has_fluid:
        if surfaces or draft.gravity.any() or any(keys.get("coupling") != "two_way" for keys in sets.values()):
            return
        momentum = momentum + vectors(history, "fluid.momentum", draft.dim)
    mass = sum(history[f"{name}.mass"][0] for name in sets)
    loads = sum((vectors(history, name, draft.dim) for name in surfaces), 0 * momentum)
    expected = mass * np.outer(history["time"], draft.gravity) - np.cumsum(loads * history["dt"][:, None], axis=0)
    error = largest(momentum - momentum[0] - expected) / max(mass * draft.speed, largest(momentum))
    assert error < momentum_bound(draft, surfaces)


def gains_no_energy(draft, run):
    """Beyond the work of gravity. The bound leaves room for a first-order scheme."""
    sets, history = massive_sets(draft), run.history
    if draft.is_driven or any(feels_fluid(draft, keys) for keys in sets.values()) and draft.gravity.any():
        return
    sets = {name: keys for name, keys in sets.items() if not feels_fluid(draft, keys) or keys["coupling"] == "two_way"}
    energy = sum(history[f"{name}.kinetic_energy"] for name in sets)
    energy += sum(history.get(f"{model}.elastic_energy", 0) for model in ("springs", "mpm"))
    if draft.has_fluid:
        energy += draft.density * np.prod(draft.size) * history["fluid.kinetic_energy"]
    power = sum((vectors(history, f"{name}.momentum", draft.dim) @ draft.gravity for name in sets), 0 * energy)
    work = np.cumsum(np.r_[0, (power[1:] + power[:-1]) / 2] * history["dt"])
    assert (energy - work).max() - energy[0] <= 0.02 * energy.max()


INVARIANTS = (
    is_finite,
    has_no_divergence,
    keeps_scalars,
    accounts_for_each_particle,
    keeps_particles_in_the_open,
    balances_momentum,
    gains_no_energy,
)
