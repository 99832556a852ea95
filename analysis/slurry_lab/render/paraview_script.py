"""Run by pvbatch, in ParaView's own Python, so it imports nothing of this package. It reads a job from a JSON file."""

import importlib
import itertools
import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
from paraview import simple

Job = dict[str, Any]  # the fields of scene.Scene, the command's options, and the paths `frames`, `film` and `state`

INK = [0.1, 0.1, 0.1]
STONE, FLOOR = [0.62, 0.62, 0.62], [0.93, 0.92, 0.9]
TINTS = [[0.95, 0.45, 0.1], [0.85, 0.15, 0.45], INK, [0.95, 0.95, 0.95]]  # of sets over a fluid
SIGNED_TINTS = [INK, [0.1, 0.6, 0.3], [0.9, 0.75, 0.1]]  # the same over blue and red
BEADS = [[0.3, 0.45, 0.8], [0.2, 0.7, 0.7], [0.5, 0.85, 0.4], [1, 0.9, 0.15]]  # viridis is too dark to be shaded
WATER = [[0.1, 0.3, 0.7], [0.12, 0.48, 0.8], [0.3, 0.7, 0.9], [0.7, 0.9, 0.98]]
SIGNED = [[0.05, 0.2, 0.5], [0.35, 0.6, 0.85], [0.96, 0.96, 0.95], [0.95, 0.55, 0.35], [0.6, 0.05, 0.1]]
RADII = {"granular": 0.6, "solid": 0.9}  # in spacings: grains stay apart, and the spheres of a solid merge
SMOOTHING, SAMPLES = 1.2, 2e6  # a liquid's kernel in spacings, and the most points at which it is summed
SHARP_DEGREES = 35  # between the faces at an edge
SEEDS = 48  # of streamlines
GOLDEN = (math.sqrt(5) - 1) / 2
# Lit from the upper left. ParaView's own spheres fade to black at the rim, so a heap of small ones is dark.
BALL_SHADER = """//VTK::Color::Impl
float rim = dot(offsetVCVSOutput.xy, offsetVCVSOutput.xy);
if (rim > 1.0) discard;
float light = 0.35 + 0.65 * max(dot(vec3(offsetVCVSOutput.xy, sqrt(1.0 - rim)), vec3(-0.3, 0.4, 0.866)), 0.0);
ambientColor *= light;
diffuseColor *= light;
"""


def extents(job: Job) -> list[float]:
    return [high - low for low, high in job["bounds"]]


def centre(job: Job) -> list[float]:
    return [(low + high) / 2 for low, high in job["bounds"]]


def show_plain(source: Any, view: Any, colour: list[float]) -> Any:
    display = simple.Show(source, view)
    display.ColorArrayName = ["POINTS", ""]
    display.AmbientColor = display.DiffuseColor = colour
    return display


def show_coloured(source: Any, view: Any, job: Job, lit: bool) -> Any:
    """Flat things are unlit, so that their colours are those of the bar."""
    display = simple.Show(source, view)
    display.Representation = "Surface"
    colours = simple.GetColorTransferFunction(job["field"])
    colours.AutomaticRescaleRangeMode = "Never"
    if job["view"] == "particles" or job["signed"]:
        is_water = all(cloud["look"] == "liquid" for cloud in job["clouds"])
        shades = SIGNED if job["signed"] else WATER if is_water else BEADS
        colours.ColorSpace = "RGB"
        colours.RGBPoints = [value for place, shade in enumerate(shades) for value in (place, *shade)]
    else:
        known = simple.servermanager.vtkSMTransferFunctionPresets.GetInstance().HasPreset
        colours.ApplyPreset(next(filter(known, ["Viridis (matplotlib)", "Viridis"])))  # renamed in ParaView 6
    colours.RescaleTransferFunction(*job["colour_range"])
    if job["component"] == "Z":
        colours.VectorMode, colours.VectorComponent = "Component", 2
    display.ColorArrayName, display.LookupTable = ["POINTS", job["field"]], colours
    display.Ambient, display.Diffuse, display.Specular = (0.35, 0.9, 0.3) if lit else (1, 0, 0)
    return display


def show_bar(view: Any, job: Job) -> None:
    bar = simple.GetScalarBar(simple.GetColorTransferFunction(job["field"]), view)
    bar.Title, bar.ComponentTitle, bar.Visibility = job["label"], "", 1
    bar.TitleColor = bar.LabelColor = INK
    bar.TitleFontSize = bar.LabelFontSize = font_size(job)
    bar.WindowLocation, bar.Position, bar.ScalarBarLength = "Any Location", [0.87, 0.2], 0.6
    bar.AddRangeLabels = 0


def scale(job: Job) -> float:
    """In pixels: what text, lines and dots are measured by."""
    return float(max(job["size"][1], 0.6 * job["size"][0]))


def font_size(job: Job) -> int:
    return max(8, round(scale(job) / 40))


def room(job: Job) -> tuple[float, float, float]:
    """The shares of the width and height that the domain may fill, and how far left it moves for the colour bar."""
    return (0.96, 0.96, 0) if job["bare"] else (0.8, min(0.86, 1 - 4 * font_size(job) / job["size"][1]), 0.13)


def show_streamlines(points: Any, view: Any, job: Job) -> None:
    """Seeds lie on a golden-ratio lattice, which finds every large eddy, and has no rows for a stream to bunch."""
    (left, _), (bottom, _), _ = job["bounds"]
    width, height, _ = extents(job)
    shares = (((index + 0.5) / SEEDS, (0.5 + index * GOLDEN) % 1) for index in range(SEEDS))
    seeds = simple.PolyPointSource(registrationName="seeds")
    seeds.Points = [value for x, y in shares for value in (left + x * width, bottom + y * height, 0)]
    lines = simple.StreamTracerWithCustomSource(registrationName="streamlines", Input=points, SeedSource=seeds)
    lines.Vectors, lines.MaximumStreamlineLength = ["POINTS", "velocity"], 0.75 * math.sqrt(width * height)
    lines.ComputeVorticity = 0
    display = show_plain(lines, view, INK if job["signed"] else [1, 1, 1])
    display.Ambient, display.Diffuse, display.Opacity, display.LineWidth = 1, 0, 0.45, max(1.2, scale(job) / 500)
    display.Position = [0, 0, 1e-4 * min(width, height)]


def colour_map(points: Any, view: Any, job: Job) -> None:
    show_coloured(points, view, job, lit=False)
    if job["streamlines"]:
        show_streamlines(points, view, job)


def look_at_plane(view: Any, job: Job) -> None:
    (x, y, _), (width, height, _) = centre(job), extents(job)
    aspect = job["size"][0] / job["size"][1]
    wide, high, shift = room(job)
    half_height = max(height / high, width / aspect / wide) / 2
    x += shift * half_height * aspect
    view.InteractionMode, view.CameraParallelProjection, view.CameraParallelScale = "2D", 1, half_height
    view.CameraFocalPoint, view.CameraPosition, view.CameraViewUp = [x, y, 0], [x, y, 4 * half_height], [0, 1, 0]
    view.OrientationAxesVisibility = 0


def show_domain(view: Any, job: Job) -> None:
    box = simple.Box(registrationName="domain", Center=centre(job))
    box.XLength, box.YLength, box.ZLength = extents(job)
    show_plain(box, view, INK if job["flat"] else STONE).Representation = "Outline"
    if job["floor"]:
        (left, right), (near, far), (bottom, _) = job["bounds"]
        z = bottom - 1e-3 * max(extents(job))  # under what lies on it
        floor = simple.Plane(registrationName="floor")
        floor.Origin, floor.Point1, floor.Point2 = [left, near, z], [right, near, z], [left, far, z]
        display = show_plain(floor, view, FLOOR)
        display.Ambient, display.Diffuse = 1, 0


def look_at_box(view: Any, job: Job) -> None:
    """From as near as shows all corners, with the box in the middle of its frame."""
    azimuth, elevation = map(math.radians, job["camera"])
    back = np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]) * math.cos(elevation)
    right = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
    up, corners = np.cross(back, right), np.array(list(itertools.product(*job["bounds"])))
    wide, high, shift = room(job)
    slope = math.tan(math.radians(view.CameraViewAngle / 2))
    across = slope * job["size"][0] / job["size"][1]
    sides = [(right, across * (wide + shift), across * (wide - shift)), (up, slope * high, slope * high)]

    def slack(depth: float, axis: Any, low: float, high: float) -> tuple[float, float]:
        """The least and the largest place of the camera along this axis at which every corner is in view."""
        along, away = corners @ axis, depth - corners @ back
        return (along - high * away).max(), (along + low * away).min()

    depth = max(-np.diff(slack(0, *side))[0] / (side[1] + side[2]) for side in sides)
    position = depth * back + sum(np.mean(slack(depth, *side)) * side[0] for side in sides)
    view.CameraPosition, view.CenterOfRotation = position.tolist(), centre(job)
    view.CameraFocalPoint = (position - (depth - back @ centre(job)) * back).tolist()
    view.CameraViewUp, view.OrientationAxesLabelColor = [0, 0, 1], INK
    view.OrientationAxesVisibility = int(not job["bare"])


def isosurfaces(points: Any, view: Any, job: Job) -> None:
    surfaces = simple.Contour(registrationName="vortices", Input=points)
    surfaces.ContourBy, surfaces.Isosurfaces, surfaces.ComputeScalars = ["POINTS", "q_criterion"], [job["q_level"]], 1
    show_coloured(surfaces, view, job, lit=True)


def slices(points: Any, view: Any, job: Job) -> None:
    for axis, name in enumerate("xyz"):
        plane = simple.Slice(registrationName=f"slice {name}", Input=points)
        plane.SliceType.Origin, plane.SliceType.Normal = job["focus"], [int(axis == each) for each in range(3)]
        show_coloured(plane, view, job, lit=False)
        show_plain(simple.Outline(registrationName=f"edge {name}", Input=plane), view, INK)


def show_solid(points: Any, view: Any, job: Job) -> None:
    solid = simple.Clip(registrationName="obstacles", Input=points, ClipType="Scalar")
    solid.Scalars, solid.Value, solid.Invert = ["POINTS", "solid"], 0.5, 0
    display = show_plain(solid, view, STONE)
    display.Representation, display.Opacity = "Surface", job["solid_opacity"]
    if job["view"] == "map":  # unlit, and in front of the colours and the streamlines
        display.Ambient, display.Diffuse, display.Position = 1, 0, [0, 0, 1e-2 * min(extents(job)[:2])]


VIEWS = {"map": colour_map, "isosurfaces": isosurfaces, "slices": slices}


def show_fluid(reader: Any, view: Any, job: Job) -> None:
    points = simple.CellDatatoPointData(registrationName="at points", Input=reader)
    if job["solid_opacity"]:
        show_solid(points, view, job)
    VIEWS[job["view"]](points, view, job)


def liquid_shape(reader: Any, cloud: Job, job: Job) -> Any:
    """Where smoothed particles fill two fifths of space, which keeps thin sheets. In 3D, the surface of that."""
    dim, spacing = 2 if job["flat"] else 3, cloud["spacing"]
    margins = [spacing * (3 if axis < dim else 1e-3) for axis in range(3)]  # a volume of no depth gives nothing
    sides = [high - low + 2 * margin for (low, high), margin in zip(cloud["bounds"], margins, strict=True)]
    step = max(spacing, (math.prod(sides[:dim]) / SAMPLES) ** (1 / dim))
    sums = simple.SPHVolumeInterpolator(registrationName="smoothed", Input=reader, Source="Bounded Volume")
    sums.Source.Origin = [low - margin for (low, _), margin in zip(cloud["bounds"], margins, strict=True)]
    sums.Source.Scale, sums.Source.Resolution = sides, [math.ceil(side / step) for side in sides]
    sums.Kernel = "SPHCubicKernel"
    sums.Kernel.SpatialStep, sums.Kernel.Dimension = SMOOTHING * spacing, dim
    sums.ComputeShepardSum, sums.ExcludedArrays = 1, list(reader.PointData.keys())
    fullness, level = ["POINTS", "Shepard Summation"], 0.4 * SMOOTHING**dim
    if job["flat"]:
        shape = simple.Clip(registrationName="liquid", Input=sums, ClipType="Scalar")
        shape.Scalars, shape.Value, shape.Invert = fullness, level, 0
    else:
        shape = simple.Contour(registrationName="liquid", Input=sums, ContourBy=fullness, Isosurfaces=[level])
    painted = simple.PointDatasetInterpolator(registrationName=cloud["name"] + " surface", Input=reader, Source=shape)
    painted.Kernel, painted.PassPointArrays = "LinearKernel", 1  # which keeps the normals
    painted.Kernel.KernelFootprint, painted.Kernel.NumberOfPoints = "N Closest", 2**dim
    return painted


def skin_of(reader: Any, cloud: Job) -> Any:
    return simple.ExtractSurface(registrationName=cloud["name"] + " skin", Input=reader)


def shaded(skin: Any, cloud: Job, sharp_degrees: float) -> Any:
    smooth = getattr(simple, "SurfaceNormals", None) or simple.GenerateSurfaceNormals  # renamed in ParaView 6
    return smooth(registrationName=cloud["name"] + " shaded", Input=skin, FeatureAngle=sharp_degrees)


def show_bodies(reader: Any, cloud: Job, view: Any, job: Job) -> None:
    """Sharp edges are inked, which tells bodies of one colour apart. Plain ones let the contacts show through."""
    flat, skin = job["flat"], skin_of(reader, cloud)
    faces = skin
    if cloud["look"] == "rounded" and not flat:
        faces = shaded(skin, cloud, SHARP_DEGREES)
    display = show_coloured(faces, view, job, not flat) if cloud["coloured"] else show_plain(faces, view, STONE)
    display.Representation = "Surface With Edges" if flat else "Surface"
    display.EdgeColor, display.Opacity = INK, 1 if cloud["coloured"] else 0.25 if flat else 0.05
    if not flat:
        edges = simple.FeatureEdges(registrationName=cloud["name"] + " edges", Input=skin)
        edges.FeatureAngle = SHARP_DEGREES
        show_plain(edges, view, INK).Opacity = display.Opacity


def draw_as_balls(display: Any, radius: float) -> None:
    """Shaded discs that face the camera, which cost far less than triangles."""
    display.Representation, display.GaussianRadius = "Point Gaussian", radius
    display.ShaderPreset, display.CustomShader, display.CustomTriangleScale = "Custom", BALL_SHADER, 1


def show_cloud(reader: Any, cloud: Job, tint: list[float], view: Any, job: Job) -> None:
    look = cloud["look"]
    source = liquid_shape(reader, cloud, job) if look == "liquid" else reader
    if look == "sheet" and not job["flat"]:
        source = shaded(skin_of(reader, cloud), cloud, sharp_degrees=180)
    lit = not (job["flat"] and look in ("liquid", "sheet"))
    display = show_coloured(source, view, job, lit) if cloud["coloured"] else show_plain(source, view, tint)
    if job["flat"]:  # in front of the fluid and the obstacles; a liquid is behind all others
        display.Position = [0, 0, (1e-2 if look == "liquid" else 2e-2) * min(extents(job)[:2])]
    if look in RADII:
        draw_as_balls(display, RADII[look] * cloud["spacing"])
        if job["flat"]:
            display.ShaderPreset, display.Ambient, display.Diffuse, display.Specular = "Plain circle", 1, 0, 0
    elif look == "spheres":
        draw_as_balls(display, 0.5)
        display.ScaleByArray, display.SetScaleArray, display.UseScaleFunction = 1, ["POINTS", "diameter"], 0
    elif look == "lines":
        display.LineWidth = max(2, scale(job) / 240)
        display.Ambient, display.Diffuse, display.Specular = 1, 0, 0
    elif look == "dots":
        display.Representation, display.RenderPointsAsSpheres = "Points", int(not job["flat"])
        display.PointSize = max(2, scale(job) / max(80, 4 * math.sqrt(cloud["most"])))


def show_surface(reader: Any, surface: Job, view: Any, job: Job) -> None:
    flat = job["flat"]
    display = show_plain(reader if flat else shaded(skin_of(reader, surface), surface, SHARP_DEGREES), view, STONE)
    display.Representation, display.Ambient = "Surface", 0.3
    if flat:
        display.LineWidth, display.AmbientColor, display.DiffuseColor = 2, INK, INK
    elif surface["hollow"]:
        display.Opacity = 0.25


def open_index(index: str) -> Any:
    reader = simple.XDMFReader(registrationName=Path(index).stem, FileNames=[index])
    reader.UpdatePipelineInformation()
    return reader


def show_time(view: Any, job: Job) -> None:
    clock = simple.AnnotateTime(registrationName="time")
    clock.Format = "t = {time:.4g}" + ("" if job["q_level"] is None else f"    Q = {job['q_level']:g}")
    display = simple.Show(clock, view)
    display.Color, display.FontSize, display.WindowLocation = INK, font_size(job), "Upper Left Corner"


def show_scene(readers: dict[str, Any], view: Any, job: Job) -> None:
    if job["index"]:
        show_fluid(readers[job["index"]], view, job)
    for cloud, tint in zip(job["clouds"], itertools.cycle(SIGNED_TINTS if job["signed"] else TINTS)):
        if cloud["look"] in ("faceted", "rounded"):
            show_bodies(readers[cloud["index"]], cloud, view, job)
        else:
            show_cloud(readers[cloud["index"]], cloud, tint, view, job)
    for surface in job["surfaces"]:
        show_surface(readers[surface["index"]], surface, view, job)
    if job["view"] != "map":
        show_domain(view, job)
    (look_at_plane if job["flat"] else look_at_box)(view, job)
    if not job["bare"]:
        show_bar(view, job)
        show_time(view, job)


def write_film(frames: list[str], job: Job) -> None:
    """From the saved frames, so that nothing is rendered twice."""
    reader = importlib.import_module("vtkmodules.vtkIOImage").vtkPNGReader()
    writer = importlib.import_module("vtkmodules.vtkIOOggTheora").vtkOggTheoraWriter()
    writer.SetInputConnection(reader.GetOutputPort())
    writer.SetFileName(job["film"])
    writer.SetRate(job["fps"])
    writer.SetQuality(2)
    reader.SetFileName(frames[0])
    writer.Start()
    for frame in frames:
        reader.SetFileName(frame)
        writer.Write()
    writer.End()


def render(job: Job) -> None:
    simple._DisableFirstRenderCameraReset()
    indexes = [job["index"], *(part["index"] for part in job["clouds"] + job["surfaces"])]
    readers = {index: open_index(index) for index in indexes if index}
    view = simple.GetActiveViewOrCreate("RenderView")
    view.ViewSize, view.UseColorPaletteForBackground, view.Background = job["size"], 0, [1, 1, 1]
    animation = simple.GetAnimationScene()
    animation.UpdateAnimationUsingDataTimeSteps()
    times = list(animation.TimeKeeper.TimestepValues) or [0.0]
    animation.AnimationTime = times[-1]
    show_scene(readers, view, job)

    frames = [str(Path(job["frames"]) / f"{number:06}.png") for number in range(len(times))]
    for time, path in zip(times, frames, strict=True):
        animation.AnimationTime = view.ViewTime = time
        simple.SaveScreenshot(path, view, ImageResolution=job["size"])
    simple.SaveState(job["state"])
    write_film(frames, job)


if __name__ == "__main__":
    render(json.loads(Path(sys.argv[1]).read_text()))
