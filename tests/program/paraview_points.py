"""Run by pvpython as `paraview_points.py JSON INDEX...`: what each XDMF reader draws at each time, corner by corner.

It goes through the times twice, as one who replays them does.
"""

import json
import sys

from paraview_dump import readers


def describe(reader, time):
    reader.UpdatePipeline(time)
    grid = reader.GetClientSideObject().GetOutputDataObject(0)
    while grid.IsA("vtkMultiBlockDataSet"):
        grid = grid.GetBlock(0)
    cells = (grid.GetCell(cell) for cell in range(grid.GetNumberOfCells()))
    drawn = [cell.GetPointId(corner) for cell in cells for corner in range(cell.GetNumberOfPoints())]
    data = grid.GetPointData()
    arrays = [data.GetArray(index) for index in range(data.GetNumberOfArrays())]
    columns = {array.GetName(): [array.GetTuple(point) for point in drawn] for array in arrays}
    return {"time": time, "columns": columns | {"position": [grid.GetPoint(point) for point in drawn]}}


def main(destination, *indexes):
    seen = [
        {name: [describe(reader, time) for time in 2 * list(reader.TimestepValues)] for name, reader in readers(index)}
        for index in indexes
    ]
    with open(destination, "w") as file:
        json.dump(seen, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
