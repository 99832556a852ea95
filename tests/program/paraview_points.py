"""Run by pvpython as `paraview_points.py JSON INDEX...`: the particles that each XDMF reader sees at each time."""

import json
import sys

from paraview_dump import readers


def describe(reader, time):
    reader.UpdatePipeline(time)
    grid = reader.GetClientSideObject().GetOutputDataObject(0)
    while grid.IsA("vtkMultiBlockDataSet"):
        grid = grid.GetBlock(0)
    drawn = [grid.GetCell(cell).GetPointId(0) for cell in range(grid.GetNumberOfCells())]
    data = grid.GetPointData()
    arrays = [data.GetArray(index) for index in range(data.GetNumberOfArrays())]
    columns = {array.GetName(): [array.GetTuple(point) for point in drawn] for array in arrays}
    return {"time": time, "columns": columns | {"position": [grid.GetPoint(point) for point in drawn]}}


def main(destination, *indexes):
    seen = [
        {name: [describe(reader, time) for time in reader.TimestepValues] for name, reader in readers(index)}
        for index in indexes
    ]
    with open(destination, "w") as file:
        json.dump(seen, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
