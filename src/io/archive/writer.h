// Writes a parallel HDF5 file that appears whole or not at all. Every function is collective.
#pragma once

#include "core/team.h"
#include "io/archive/pieces.h"
#include "io/archive/region.h"

typedef struct {
    Team *team;
    const char *path;
    // Checksums cover every byte, and the file is on the disk before it gets its name.
    bool is_guarded;
    int64_t piece_cells; // 0 for the usual
    hid_t file, group;
    bool failed; // on this rank. It carries on with every collective call, so that no other rank is left waiting.
} Writer;

// Takes a writer with its first members set. `data_bytes` bounds the size of the arrays, and `objects` the number of
// groups, arrays and attributes. After a success, end with writer_close().
bool writer_open(Writer *writer, int64_t data_bytes, int64_t objects, Error *error);
bool writer_close(Writer *writer, Error *error);

// What follows goes into a new group under the root.
void writer_begin_group(Writer *writer, const char *name);
void writer_add_attribute(Writer *writer, const char *name, hid_t type, const void *value);
// An array that every rank holds whole.
void writer_add_list(Writer *writer, const char *name, hid_t type, const void *values, int64_t count);
// The face coordinates `x`, `y` and `z`, and a bound on their size.
void writer_add_coordinates(Writer *writer, const Region *region);
int64_t writer_coordinate_bytes(const Region *region);

// One rank's rows of a table, which follow those of the ranks before it.
typedef struct {
    int64_t first, count, total;
} Rows;

Rows writer_share_rows(Team *team, int64_t count);

// An array [rows.total,width], or [rows.total] with a width of 0. A guarded file holds only the latter.
typedef struct {
    const char *name;
    hid_t type;
    Rows rows;
    int width;
    // Is called for consecutive runs of this rank's rows, which it counts from 0.
    void (*gather)(void *source, int64_t first, int64_t count, void *values);
    void *source;
} RowArray;

void writer_add_column(Writer *writer, const RowArray *array);
// The same, for rows that lie in memory as they do in the file.
void writer_add_rows(Writer *writer, const char *name, hid_t type, const void *values, Rows rows, int width);

// An array [nz,ny,nx], or [nz,ny,nx,components], of which each rank holds a box.
typedef struct {
    const char *name;
    Box whole, mine; // the first starts at zero
    int components, value_bytes;
    void (*gather)(const void *source, Box piece, void *values);
    const void *source;
} GridArray;

void writer_add_grid(Writer *writer, const GridArray *array);
