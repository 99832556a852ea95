"""`slurry-lab render`."""

import argparse
import json
import math
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from slurry_lab.errors import IO_FAILURE, LabError
from slurry_lab.launch import execute, locate
from slurry_lab.reading import open_run
from slurry_lab.render.scene import Scene, choose_scene

WIDTH, HEIGHT, LEAST_HEIGHT = 1280, 960, 320
CAMERA = 303, 25
PRODUCTS = {"last.png": "the last state", "film.ogv": "the film", "scene.pvsm": "ParaView: File > Load State"}


def parse_size(text: str) -> list[int]:
    sides = text.split("x")
    if len(sides) != 2 or not all(side.isdecimal() and 64 <= int(side) <= 8192 for side in sides):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, each from 64 to 8192, not {text!r}")
    return [int(side) for side in sides]


def parse_camera(text: str) -> list[float]:
    with suppress(ValueError):
        azimuth, elevation = map(float, text.split(","))
        if 0 <= azimuth <= 360 and abs(elevation) < 90:
            return [azimuth, elevation]
    raise argparse.ArgumentTypeError(f"expected degrees, 0 to 360 and within ±90, as in 270,10, not {text!r}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's folder; the results go to DIR/render")
    parser.add_argument(
        "--field", metavar="NAME", help="the stored field that gives the colour (default: a scalar, else velocity)"
    )
    parser.add_argument("--q-level", type=float, metavar="Q", help="of the isosurfaces (default: from the data)")
    parser.add_argument("--size", type=parse_size, metavar="WxH", help="default: 1280x960; lower for a long 2D run")
    parser.add_argument(
        "--camera", type=parse_camera, metavar="AZIMUTH,ELEVATION", help="in 3D, degrees from x towards y, and up"
    )
    parser.add_argument("--bare", action="store_true", help="leave out the colour bar, the time and the axes")
    parser.add_argument("--fps", type=int, default=10, metavar="N", help="of the film (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.fps < 1:
        raise LabError("--fps must be at least 1")
    results = open_run(arguments.folder)
    scene = choose_scene(results, arguments.field, arguments.q_level)
    if arguments.camera and scene.flat:
        raise LabError("--camera needs a 3D run")
    view = {"size": arguments.size or fitting_size(scene), "camera": arguments.camera or CAMERA, "bare": arguments.bare}
    paraview = paraview_command()
    print(f"Rendering {len(results.snapshots)} snapshots: {scene.view}, coloured by {scene.label}", flush=True)

    folder = arguments.folder / "render"
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute()) as scratch:  # a failure leaves earlier pictures as they are
        render(paraview, asdict(scene) | view | {"fps": arguments.fps}, Path(scratch))
        publish(Path(scratch), folder)
    for name, meaning in {"frames": "a picture of each snapshot", **PRODUCTS}.items():
        print(f"  {folder / name}  ({meaning})")
    return 0


def fitting_size(scene: Scene) -> list[int]:
    """The height is a multiple of 16, as film encoders like."""
    width, height, _ = (high - low for low, high in scene.bounds)
    needed = 16 * math.ceil(WIDTH * height / width / 16) if scene.flat else HEIGHT
    return [WIDTH, min(max(needed, LEAST_HEIGHT), HEIGHT)]


def paraview_command() -> list[str]:
    """One rank, since each further one would read all the data again."""
    advice = "install ParaView (Debian: paraview and python3-paraview; conda-forge: paraview), or set PVBATCH"
    pvbatch = str(locate(os.environ.get("PVBATCH") or "pvbatch", "ParaView's", advice))
    xvfb = None if os.environ.get("DISPLAY") else shutil.which("xvfb-run")
    if not xvfb:
        return [pvbatch]  # builds with EGL or OSMesa need no display
    # ParaView connects several times, and a server that resets in between refuses it.
    return [xvfb, "-a", "-s", "-screen 0 1280x1024x24 -noreset", pvbatch]


def render(paraview: list[str], job: dict[str, object], folder: Path) -> None:
    paths = {"frames": folder, "film": folder / "film.ogv", "state": folder / "scene.pvsm"}
    (folder / "job.json").write_text(json.dumps(job | {key: str(path) for key, path in paths.items()}))
    done = execute([*paraview, Path(__file__).with_name("paraview_script.py"), folder / "job.json"])
    if done.returncode or not all(path.exists() for path in paths.values()):
        headless = len(paraview) == 1 and not os.environ.get("DISPLAY")
        hint = "\nThere is no display; most builds of ParaView then need xvfb-run (Debian: xvfb and xauth)."
        output = (done.stdout + done.stderr).strip()[-1500:]
        raise LabError(f"pvbatch failed with status {done.returncode}:\n{output}{hint if headless else ''}", IO_FAILURE)


def publish(scratch: Path, folder: Path) -> None:
    frames = sorted(scratch.glob("*.png"))
    shutil.copyfile(frames[-1], scratch / "last.png")
    (folder / "frames").mkdir(exist_ok=True)
    for earlier in folder.glob("frames/*.png"):
        if earlier.stem.isdigit():
            earlier.unlink()
    for frame in frames:
        frame.replace(folder / "frames" / frame.name)
    for name in PRODUCTS:
        (scratch / name).replace(folder / name)
