// The indexes through which ParaView opens HDF5 files. Local to the calling rank.
#pragma once

#include "io/archive/region.h"
#include "io/file.h"

#define CELLS_DATASET "cells"

// A description of one group of a file. Names are written as they are, so they hold nothing that XML would escape.
typedef struct {
    const char *name;
    const char *file, *group; // the former relative to the index
    const char *suffix;       // of the group's name; may be NULL
    Text shape;               // of a field
    Buffer xml;
    bool is_on_points; // its fields are, where others lie on cells
    bool is_empty;     // it has no points
} XdmfGrid;

// The group holds the faces `x`, `y` and `z`.
void xdmf_set_region(XdmfGrid *grid, const Region *region);
// It holds `position` [points,3], and `cells` [cells,corners] of triangles or of lines.
void xdmf_set_surface(XdmfGrid *grid, int64_t points, int64_t cells, int corners);
// The same, with fields on the points. Cells of more than three corners are polygons.
void xdmf_set_cells(XdmfGrid *grid, int64_t points, int64_t cells, int corners, int position_bytes, int cell_bytes);
// It holds `position` [count,3], and `cells` [count] that counts from 0, without which there is nothing to draw.
void xdmf_set_points(XdmfGrid *grid, int64_t count, int position_bytes, int cell_bytes);
// Values on the cells of a region, or on the points. Four components stay as they are, and six are a symmetric tensor:
// xx, xy, xz, yy, yz, zz.
void xdmf_add_field(XdmfGrid *grid, const char *name, int components, int value_bytes);
void xdmf_add_integers(XdmfGrid *grid, const char *name, int components);

// These two release the grid, and write to its name with .xdmf in `folder`. ParaView aborts on an index that names a
// missing file, so they come after the data. The first adds to a time series, at a cost that does not grow with it.
bool xdmf_append(XdmfGrid *grid, const char *folder, double time, Error *error);
bool xdmf_write_timeless(XdmfGrid *grid, const char *folder, Error *error);

// Keeps the entries of a series up to `time` whose files still exist. An index that is left with none is removed.
bool xdmf_rewind(const char *path, double time, Error *error);
