"""Runs the dam break in SPlisHSPlasH, in a Python that has it, so it imports nothing of this package.

It reads a job from a JSON file, and leaves its scene and `answer.npz` beside that. Steps after the first are timed.
"""

import ctypes
import importlib
import itertools
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

Job = dict[str, Any]  # that of dam.Dam, and `threads`, `steps` and `iterations`

PBF, CUBIC_SPLINE_TABLE, PARTICLE_WALLS, REGULAR_SAMPLING = 2, 4, 0, 1  # its numbers for them
MARGIN = 0.6  # in spacings; a wall's particles this far out give the lattice beside them its rest density
STEPS_PER_SORT = 50
SIDES = (1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)


def box_mesh(tank: list[float], margin: float) -> str:
    corners = itertools.product(*((-margin, side + margin) for side in tank))
    lines = [f"v {x} {y} {z}" for x, y, z in corners]
    return "\n".join(lines + [f"f {a} {b} {c}\nf {a} {c} {d}" for a, b, c, d in SIDES]) + "\n"


def write_scene(job: Job, folder: Path) -> Path:
    """A block's particles start one diameter inside it. Without viscosity a step costs least."""
    radius = 0.5 / job["side"]
    (folder / "tank.obj").write_text(box_mesh(job["tank"], 2 * radius * MARGIN))
    configuration = {
        "simulationMethod": PBF,
        "particleRadius": radius,
        "gravitation": [0, 0, -job["gravity"]],
        "timeStepSize": job["end"] / job["steps"],
        "cflMethod": 0,
        "boundaryHandlingMethod": PARTICLE_WALLS,
        "stepsPerZSort": STEPS_PER_SORT,
        "PBF": {"minIterations": job["iterations"], "maxIterations": job["iterations"]},
    }
    scene = {
        "Configuration": configuration,
        "Materials": [{"id": "Fluid", "viscosityMethod": 0, "maxEmitterParticles": 0}],
        "RigidBodies": [{"geometryFile": "tank.obj", "isWall": True, "samplingMode": REGULAR_SAMPLING}],
        "FluidBlocks": [{"denseMode": 0, "start": [-radius] * 3, "end": [1 + radius] * 3}],
    }
    (folder / "scene.json").write_text(json.dumps(scene))
    return folder / "scene.json"


def main(job: Job, folder: Path) -> None:
    os.environ["OMP_NUM_THREADS"] = str(job["threads"])
    ctypes.CDLL("libGL.so.1", ctypes.RTLD_GLOBAL)  # or the wheel's own half of OpenGL crashes the import
    sph = importlib.import_module("pysplishsplash")
    base = sph.Exec.SimulatorBase()
    instant = job["end"] / job["steps"] / 2
    base.init(sceneFile=str(write_scene(job, folder)), outputDir=str(folder), useGui=False, stopAt=instant)
    base.initSimulation()
    simulation = sph.Simulation.getCurrent()
    fluid, stepper = simulation.getFluidModel(0), simulation.getTimeStep()
    if abs(fluid.getVolume(0) * job["side"] ** 3 - 1) > 1e-5:
        sys.exit("in this version a particle is not the cube of its diameter; use 3.0")
    simulation.setKernel(CUBIC_SPLINE_TABLE)
    simulation.setGradKernel(CUBIC_SPLINE_TABLE)
    base.runSimulation()  # builds the walls and takes the first step

    seconds, positions = 0.0, []
    for steps in np.diff(np.linspace(1, job["steps"], job["frames"] + 1).round().astype(int)):
        start = time.perf_counter()
        for _ in range(steps):
            stepper.step()
        seconds += time.perf_counter() - start
        positions.append(np.array(fluid.getFieldBuffer("position")))
    np.savez(folder / "answer.npz", seconds=seconds, positions=positions, velocity=fluid.getFieldBuffer("velocity"))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[1]).absolute().parent)
