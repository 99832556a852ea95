"""Compiles the driver against the installed Bullet, and runs a cloth with it."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slurry_lab.compare.bullet.cloth import DT, STEPS, STEPS_PER_FRAME, Cloth
from slurry_lab.compare.contest import Sample
from slurry_lab.compare.drivers import compile_driver, time_driver
from slurry_lab.errors import LabError
from slurry_lab.launch import execute

SOURCE = Path(__file__).with_name("driver.cpp")


@dataclass(frozen=True)
class Sweeps:
    """How Bullet goes through the links in a substep."""

    iterations: int
    by_colour: bool

    def __str__(self) -> str:
        plural = "s" if self.iterations > 1 else ""
        return f"{self.iterations} sweep{plural} by {'colour' if self.by_colour else 'row'}"


def bullet_flags() -> list[str] | None:
    done = execute(["pkg-config", "--cflags", "--libs", "bullet"]) if shutil.which("pkg-config") else None
    return shlex.split(done.stdout) if done and not done.returncode else None


def build_driver(folder: Path) -> Path:
    flags = bullet_flags()
    if flags is None:
        raise LabError("pkg-config does not find bullet; install libbullet-dev, or add your build to PKG_CONFIG_PATH")
    return compile_driver(SOURCE, flags, folder, "Bullet")


def run_driver(driver: Path, cloth: Cloth, sweeps: Sweeps, substeps: int) -> Sample:
    nodes, links, frames = (driver.with_name(name) for name in ("nodes", "links", "frames"))
    free_mass = np.where(cloth.position[:, 1] > 0, cloth.mass, 0)
    np.column_stack([cloth.position, free_mass]).astype(np.float32).tofile(nodes)
    (cloth.links_by_colour if sweeps.by_colour else cloth.links_by_row).astype(np.int32).tofile(links)
    settings = STEPS, STEPS_PER_FRAME, substeps, sweeps.iterations, DT, cloth.gravity
    seconds = time_driver(driver, [nodes, links, frames, *settings], "Bullet")
    return cloth.sample(seconds, np.fromfile(frames, np.float32).reshape(-1, *cloth.position.shape))
