"""Compiles the driver against the user's Box3D, and runs a scene with it."""

import os
from pathlib import Path

import numpy as np

from slurry_lab.compare.box3d.scenes import DENSITY, DT, FRICTION, GRAVITY, Scene
from slurry_lab.compare.drivers import compile_driver, time_driver
from slurry_lab.errors import LabError
from slurry_lab.poses import Poses
from slurry_lab.reading import Array

SOURCE = Path(__file__).with_name("driver.c")
SUBSTEPS = 4
GROUND_REACH, WALL_HALF = 400, 1  # as the ground of Box3D's benchmark
STATE = {"position": [0, 1, 2], "orientation": [6, 3, 4, 5], "velocity": [7, 8, 9], "spin": [10, 11, 12]}


def find_box3d(name: str | None) -> tuple[Path, Path]:
    """Its headers' folder and its library, from a built checkout, an installation, or the library in either."""
    name = name or os.environ.get("BOX3D_PROGRAM")
    if not name:
        raise LabError("give --program, or set BOX3D_PROGRAM to, the folder of your release build of Box3D")
    path = Path(name).absolute()
    libraries = [path] if path.is_file() else sorted([*path.rglob("libbox3d.a"), *path.rglob("libbox3d.so")])
    if not libraries:
        raise LabError(f"cannot find Box3D's library, libbox3d.a or libbox3d.so, in {name}")
    if len(libraries) > 1:
        raise LabError(f"give --program one of these builds of Box3D: {', '.join(map(str, libraries))}")
    for folder in libraries[0].parents:
        if (folder / "include/box3d/box3d.h").is_file():
            return folder / "include", libraries[0]
    raise LabError(f"cannot find Box3D's include/box3d/box3d.h in a folder that holds {libraries[0]}")


def build_driver(name: str | None, folder: Path) -> Path:
    headers, library = find_box3d(name)
    flags = ["-I", str(headers), str(library), f"-Wl,-rpath,{library.parent}", "-lm", "-pthread"]
    return compile_driver(SOURCE, flags, folder, str(library))


def fixed_rows(scene: Scene) -> Array:
    """The ground, and slabs beyond the domain's sides."""
    x, y, z = scene.size
    reach = max(GROUND_REACH, x, y)
    slabs = [([reach, reach, WALL_HALF], [0.0, 0, -WALL_HALF])]
    for side in (-1, 1) if scene.has_walls else ():
        slabs.append(([WALL_HALF, y / 2, z / 2], [side * (x / 2 + WALL_HALF), 0, z / 2]))
        slabs.append(([x / 2, WALL_HALF, z / 2], [0, side * (y / 2 + WALL_HALF), z / 2]))
    return np.array([[*half, 0, 1, *centre, 0, 0, 0, 1] for half, centre in slabs])


def moving_rows(scene: Scene) -> Array:
    forms = np.resize([[*solid.half, solid.radius, 0] for solid in scene.solids.values()], (len(scene.position), 5))
    return np.hstack([forms, scene.position, np.roll(scene.orientation, -1, axis=1)])


def run_driver(driver: Path, scene: Scene, workers: int) -> tuple[float, Poses]:
    """The seconds of a step, and the last poses."""
    bodies, states = driver.with_name("bodies"), driver.with_name("states")
    rows = np.vstack([fixed_rows(scene), moving_rows(scene)])
    rows.astype(np.float32).tofile(bodies)
    settings = workers, scene.steps, SUBSTEPS, DT, GRAVITY, DENSITY, FRICTION
    seconds = time_driver(driver, [bodies, states, len(rows), *settings], "Box3D")
    end = np.fromfile(states, np.float32).reshape(len(rows), -1)[-len(scene.position) :]
    return seconds, scene.poses(scene.by_set({name: end[:, columns] for name, columns in STATE.items()}))
