"""Run by pvpython as `paraview_ranges.py JSON INDEX...`: writes down each frame's range of pressure, by reader."""

import json
import sys

from paraview import simple

from paraview_dump import readers


def pressure_range(reader, time):
    reader.UpdatePipeline(time)
    return reader.CellData["pressure"].GetRange()


def ranges(reader):
    times = reader.GetProperty("TimestepValues")[:] or [0]  # some readers give a lone frame no time
    seen = [pressure_range(reader, time) for time in times]
    simple.Delete(reader)
    return seen


def main(destination, *indexes):
    seen = [{name: ranges(reader) for name, reader in readers(index)} for index in indexes]
    with open(destination, "w") as file:
        json.dump(seen, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
