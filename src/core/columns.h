// A table of particles, or of anything else that comes in rows. Its columns are listed once, and their flags drive
// sorting, migration, ghosts, snapshots and checkpoints, so that none can be left out. Local.
#pragma once

#include "core/real.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// One array, with `width` bytes for each row. It moves as the table grows. It starts on a register boundary, and can be
// read and written in whole registers past the last row.
typedef struct {
    void *rows;
    size_t width;
    bool is_ghosted; // ghosts get it too
    void *storage;
} Strip;

typedef enum {
    COLUMN_INTEGER = 1, // of int64_t, where others are of real
    COLUMN_DOUBLE = 2,
    COLUMN_GHOSTED = 4,
    COLUMN_SHOWN = 8,  // snapshots hold it
    COLUMN_SAVED = 16, // checkpoints hold it
    COLUMN_GIVEN = 32, // a particle file or `initial.from` may set it
    COLUMN_PLACE = 64, // it counts from the table's origin; users see it as columns_show() gives it
    COLUMN_TIME = 128, // a moment of the run, so `initial.from` moves it back by the earlier run's time
    COLUMN_PRIMARY = COLUMN_SHOWN | COLUMN_SAVED | COLUMN_GIVEN,
} ColumnFlags;

// A named quantity. Snapshots hold a vector as [n,3], with zeros for any component that it lacks, a quaternion as
// [n,4] and a tensor as [n,6].
typedef struct {
    char name[128];
    int components; // 1, the dimension, 4 as for a quaternion, or 6 for a symmetric tensor
    unsigned flags;
    Strip *strips[6];
    size_t offsets[6]; // within a row of each strip
} Column;

// Of its rows in a snapshot.
static inline int column_shown_width(const Column *column) {
    return column->components == 2 ? 3 : column->components;
}

// A list of rows in another table for each row, which goes wherever that row goes.
typedef struct {
    struct Columns *table; // NULL if there are none
    Column *first, *count;
} Links;

// Starts zeroed.
typedef struct Columns {
    int64_t count, ghost_count, capacity; // the ghosts' rows follow the rank's own
    Column **list;
    Strip **strips;
    size_t column_count, strip_count, column_capacity, strip_capacity;
    Links links;
    double origin[3], period[3]; // the latter is 0 along an axis that does not wrap
    // Places may be stored this far ahead in time, along these velocities.
    double lead;
    const Column *velocity;
} Columns;

// These are for a table that has no rows yet. What they return lasts as long as it does.
// Each component gets an array of its own, for kernels with a row in each lane.
Column *columns_add(Columns *table, const char *name, int components, unsigned flags);
// Records of several columns, for kernels that gather rows. A column's components lie side by side in them.
Strip *columns_add_strip(Columns *table, size_t width, bool is_ghosted);
Column *columns_add_within(Columns *table, Strip *strip, size_t offset, const char *name, int components,
                           unsigned flags);
// Returns the table of the links, for its columns to be added.
Columns *columns_add_links(Columns *table);
void columns_destroy(Columns *table);

// NULL if there is none.
Column *columns_find(const Columns *table, const char *name);
size_t columns_row_bytes(const Columns *table);

// Makes room for this many rows, ghosts included.
void columns_reserve(Columns *table, int64_t rows);
// Drops the ghosts and adds zeroed rows. Returns the first of them.
int64_t columns_append(Columns *table, int64_t count);
void columns_copy_row(Columns *table, int64_t from, int64_t to);

static inline void *strip_row(const Strip *strip, int64_t row) {
    return (char *)strip->rows + (size_t)row * strip->width;
}

// The usual widths cost no call.
KERNEL void strip_copy(void *to, const void *from, size_t width) {
    if (width == sizeof(real))
        memcpy(to, from, sizeof(real));
    else if (width == 4 * sizeof(real))
        memcpy(to, from, 4 * sizeof(real));
    else if (width == 8 * sizeof(real))
        memcpy(to, from, 8 * sizeof(real));
    else
        memcpy(to, from, width);
}

// Copies the listed rows, one after another.
void strip_gather(const Strip *strip, const int32_t rows[], int64_t count, void *values);

static inline void *column_at(const Column *column, int component, int64_t row) {
    return (char *)strip_row(column->strips[component], row) + column->offsets[component];
}

// The arrays of a column from columns_add(). They hold until the table grows or is sorted.
static inline real *column_reals(const Column *column, int component) {
    return component < column->components ? column->strips[component]->rows : NULL;
}

static inline int64_t *column_integers(const Column *column) {
    return column->strips[0]->rows;
}

static inline size_t column_value_bytes(const Column *column) {
    return column->flags & (COLUMN_INTEGER | COLUMN_DOUBLE) ? 8 : sizeof(real);
}

// For any column, as it is stored.
static inline double column_get(const Column *column, int component, int64_t row) {
    if (component >= column->components)
        return 0;
    const void *value = column_at(column, component, row);
    return column->flags & COLUMN_INTEGER  ? (double)*(const int64_t *)value
           : column->flags & COLUMN_DOUBLE ? *(const double *)value
                                           : *(const real *)value;
}

static inline void column_set(const Column *column, int component, int64_t row, double number) {
    void *value = column_at(column, component, row);
    if (column->flags & COLUMN_INTEGER)
        *(int64_t *)value = (int64_t)number;
    else if (column->flags & COLUMN_DOUBLE)
        *(double *)value = number;
    else
        *(real *)value = (real)number;
}

// A stored place without its lead.
static inline double columns_present_place(const Columns *table, const Column *column, int axis, int64_t row) {
    const double stored = column_get(column, axis, row);
    return table->lead != 0 ? stored - table->lead * column_get(table->velocity, axis, row) : stored;
}

// Any place that counts from the origin, as users see it: in the case's coordinates, and wrapped into the domain.
double columns_show_place(const Columns *table, int axis, double stored);

// A value as users see it, and back.
static inline double columns_show(const Columns *table, const Column *column, int component, int64_t row) {
    return column->flags & COLUMN_PLACE
               ? columns_show_place(table, component, columns_present_place(table, column, component, row))
               : column_get(column, component, row);
}

void columns_take(const Columns *table, const Column *column, int component, int64_t row, double shown);
