"""Run by pvpython as `paraview_dump.py INDEX JSON`: writes down what each of ParaView's XDMF readers sees."""

import json
import sys

from paraview import simple


def describe(reader, time):
    reader.UpdatePipeline(time)
    # Not servermanager.Fetch: in ParaView 5.11 its copy of a rectilinear grid has the x coordinates on every axis.
    grid = reader.GetClientSideObject().GetOutputDataObject(0)
    while grid.IsA("vtkMultiBlockDataSet"):
        grid = grid.GetBlock(0)
    cells, data = range(grid.GetNumberOfCells()), grid.GetCellData()
    arrays = [data.GetArray(index) for index in range(data.GetNumberOfArrays())]
    surface = simple.ExtractSurface(reader)
    surface.UpdatePipeline(time)
    return {
        "surface_cells": surface.GetDataInformation().GetNumberOfCells(),
        "time": time,
        "bounds": [grid.GetCell(cell).GetBounds() for cell in cells],
        "fields": {array.GetName(): [array.GetTuple(cell) for cell in cells] for array in arrays},
    }


def readers(index):
    """Each XDMF reader that this ParaView has, with its name."""
    for name, parameter in {"XDMFReader": "FileNames", "Xdmf3ReaderS": "FileName", "Xdmf3ReaderT": "FileName"}.items():
        if hasattr(simple, name):
            reader = getattr(simple, name)(**{parameter: [index]})
            reader.UpdatePipelineInformation()
            yield name, reader


def main(index, destination):
    seen = {name: [describe(reader, time) for time in reader.TimestepValues] for name, reader in readers(index)}
    with open(destination, "w") as file:
        json.dump(seen, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
