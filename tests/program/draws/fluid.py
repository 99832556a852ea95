"""The fluid, its grid, its scalars and its pressure solver."""

import math


def add_grid(draft):
    domain = draft.case["domain"]
    draft.add_cells(*{2: (14, 24), 3: (11, 13)}[draft.dim] if draft.solids else (3, {2: 20, 3: 9}[draft.dim]))
    for axis in range(draft.dim):
        if axis not in draft.periodic and draft.chance(0.3):
            about = draft.origin[axis] + draft.between(0, 1) * draft.size[axis]
            spacing = draft.pick({"tanh": draft.between(0.3, 1.2)}, {"sinh": draft.between(0.3, 1.3), "about": about})
            domain.setdefault("stretch", {})["xyz"[axis]] = spacing


def add_pressure(draft):
    """The slow solvers get the small grids. Returns whether it is one of them."""
    cells = math.prod(draft.case["domain"]["cells"])
    slow = ["pcg_ic", "pcg_jacobi", "cg", "cholesky", "lu", "sor"] + ["gauss_seidel", "jacobi"] * (cells < 150)
    solver = draft.pick(*slow) if draft.chance(0.3) else draft.pick("auto", "auto", "pcg_multigrid")
    draft.case["pressure"] = {"solver": solver, "tolerance": 1e-11}
    return solver in slow


def add_scalar(draft, name):
    """It starts between 0 and 1."""
    diffusivity = draft.pick(0, 0.001, 0.05) * draft.speed * draft.length
    initial = draft.pick(draft.wave(0.5, 0.5), f"{draft.coordinate(0)} < 0.4321 ? 1 : 0")
    scalar = {"diffusivity": diffusivity, "initial": initial}
    surfaces = [*draft.case["domain"].get("boundaries", {}).values(), *draft.case.get("obstacles", {}).values()]
    held = [keys for keys in surfaces if diffusivity and keys.get("type") != "outflow" and draft.chance(0.25)]
    for surface in held:
        surface.setdefault("scalars", {})[name] = draft.between(0, 1)
    if draft.chance(0.2):
        scalar["source"] = draft.wave(1 / draft.time, varies=True)
    else:
        draft.bounded_scalars.append(name)
        draft.kept_scalars += [] if held or draft.open_axes else [name]
    if draft.gravity.any() and draft.chance(0.5):
        scalar |= {"expansion": draft.between(-1, 1), "reference": 0.5}
        draft.is_driven = draft.is_held = True
    draft.case["fluid"].setdefault("scalars", {})[name] = scalar


def add_drive(draft, fluid):
    if draft.periodic and draft.chance(0.4):
        fluid["bulk_velocity"] = {"xyz"[draft.pick(*draft.periodic)]: draft.between(-1, 1) * draft.speed}
    else:
        fluid["body_force"] = draft.waves(draft.speed / draft.time, varies=draft.chance(0.5))
    draft.is_driven = draft.is_held = True


def add_fluid(draft):
    add_grid(draft)
    integrators = ["rk3"] * 3 + ["rosenbrock", "explicit_euler", "midpoint", "heun", "rk4"]
    integrators += ["adaptive"] * (not draft.obstacle_moves)
    fluid = draft.case["fluid"] = {
        "density": draft.density,
        "kinematic_viscosity": draft.pick(0.002, 0.02, 0.2, 0 if draft.models == ["fluid"] else 0.01),
        "integrator": draft.pick(*integrators),
        "advection": draft.pick("auto", "auto", "central", "upwind"),
        "velocity": draft.waves(0.6 * draft.speed, draft.vector(-0.5, 0.5) * draft.speed),
        **draft.maybe(0.3, noise=0.1 * draft.speed),
        **draft.maybe(0.2, turbulence={"model": draft.pick("wale", "vreman") if draft.dim == 3 else "vreman"}),
    }
    fluid["kinematic_viscosity"] *= draft.speed * draft.length
    fluid["diffusion"] = draft.pick("auto", "explicit", "implicit" if fluid["integrator"] == "rk3" else "auto")
    if fluid["integrator"] == "rosenbrock":
        fluid |= {"advection": "auto", "diffusion": "auto"}
    if draft.chance(0.3):
        add_drive(draft, fluid)
    for name in ("heat", "dye")[: draft.pick(0, 0, 1, 2)]:
        add_scalar(draft, name)
    draft.case["time"] |= {"steps": 4 if add_pressure(draft) else 16} | draft.maybe(0.3, cfl=draft.between(0.3, 1))
