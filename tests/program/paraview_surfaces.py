"""Run by pvpython as `paraview_surfaces.py JSON TIME INDEX...`: each XDMF reader's cells and bounds at that time."""

import json
import sys

from paraview_dump import readers


def describe(reader, time):
    reader.UpdatePipeline(time)
    data = reader.GetDataInformation()
    return {"cells": data.GetNumberOfCells(), "bounds": data.GetBounds(), "fields": reader.CellData.keys()}


def main(destination, time, *indexes):
    with open(destination, "w") as file:
        json.dump([[describe(reader, float(time)) for _, reader in readers(index)] for index in indexes], file)


if __name__ == "__main__":
    main(*sys.argv[1:])
