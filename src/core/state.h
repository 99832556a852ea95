// What a model shows and keeps of itself. Snapshots, probes, the history, checkpoints and `initial.from` are driven by
// these lists alone.
#pragma once

#include "core/columns.h"
#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

enum { NAME_CAPACITY = 256 };

typedef enum {
    FIELD_STAGGERED = 1,  // component `axis` lives on the low face of each cell along that axis
    FIELD_PROBED = 2,     // probes report it, so its halo is kept valid
    FIELD_SAVED = 4,      // the next step needs it, so checkpoints hold it
    FIELD_INHERITED = 8,  // a new run takes it from `initial.from`
    FIELD_OPTIONAL = 16,  // a checkpoint from before it was in use lacks it, and leaves it zero
    FIELD_SHOWN = 32,     // snapshots hold it unless they name their fields
    FIELD_MASK = 64,      // they always do
    FIELD_AVERAGED = 128, // averages hold its mean, as they do that of a field that is probed or a mask
} FieldFlags;

// Values on the model's cells.
typedef struct {
    char name[NAME_CAPACITY];
    int components; // 1 or 3
    unsigned flags;
    real *arrays[3]; // laid out as the model's block; NULL for a component that is zero everywhere
    // Collective. Brings a derived field up to date, which holds until the next refresh or step; NULL for one that
    // always is. It never changes the trajectory.
    bool (*refresh)(void *model, Error *error);
} Field;

typedef enum {
    NUMBER_MONITORED = 1, // a column of the history
    NUMBER_SAVED = 2,
    NUMBER_IS_COUNT = 4, // an int64_t, where others are doubles
} NumberFlags;

// A value that is the same on every rank. The history adds up monitors that several models list under one name.
typedef struct {
    char name[NAME_CAPACITY];
    unsigned flags;
    void *value;
    int64_t length; // of a list of doubles, which is only saved; 0 for one value
} Number;

#define LIKENESS_NAME "surface"

// The cells that show a set to the eye. Either each row has points of its own, which the same cells join, or the rows
// are the points, and it has only `corners` and `join`.
typedef struct {
    int point_count, cell_count;
    int corners;    // of each cell: 2 for lines, 3 for triangles, and more for polygons
    int32_t *cells; // [cell_count][corners]
    // Local. Where a row's points lie, from its position.
    void (*trace)(const void *model, int64_t row, double points[][3]);
    // Collective. This rank's `count` rows in a file are its points from `first` on. Returns the rank's share of the
    // cells that have all their corners there, for the caller to free.
    int64_t *(*join)(void *model, int corners, const int64_t rows[], int64_t first, int64_t count, int64_t *cell_count);
} Likeness;

// A named set of particles: some or all of the rows of its model's table. It is a group in snapshots and checkpoints.
typedef struct {
    const char *name;
    bool is_inherited; // `initial.from` has given it its rows, so it is not seeded
    uint64_t lacking;  // the COLUMN_GIVEN columns that the file did not have, a bit for each place in the table's list
    double density;    // where the rows hold their mass, that of their unstrained material; else 0
    const Likeness *likeness; // NULL if its rows are shown as points
} RowSet;

// A model's particles. The table has the columns `id` and `position`.
typedef struct {
    Columns *table; // NULL if it has none
    RowSet *sets;
    int set_count;
    const Column *membership; // each row's index among the sets; NULL if there is one set
    // Whether a row has left, and only waits to be removed: checkpoints hold it, and nothing else does. May be NULL.
    bool (*has_left)(const void *model, int64_t row);
    // Collective. Brings the shown columns up to date, and never changes the trajectory. May be NULL.
    bool (*refresh)(void *model, Error *error);
    // Where the ranks' territories meet; the same on every rank. A checkpoint gives these back, with each rank's rows
    // in their order, only to as many ranks as wrote it. Others get even shares of the rows, in any order.
    double *cuts;
    int cut_count;
    bool is_in_place; // a checkpoint has done so
} Particles;

typedef enum { CHANGED_MOTION = 1, CHANGED_SCALARS = 2, CHANGED_SIZES = 4 } Changes;

// Starts zeroed.
typedef struct {
    const struct Block *block; // NULL if the model has no fields
    Particles particles;
    // One more set, which is worked out from the particles for snapshots alone; NULL if there is none. It has a name, a
    // state with particles, and no operations.
    const struct Model *annex;
    Field *fields;
    Number *numbers;
    size_t field_count, number_count, field_capacity, number_capacity;
    double pressure_solves, pressure_iterations; // in the timed steps so far
    unsigned changes;                            // by the calling program, which the model has yet to take up
} State;

// `field` takes its name from the format.
void state_add_field(State *state, Field field, const char *format, ...) PRINTF_LIKE(3);
void state_add_number(State *state, void *value, unsigned flags, const char *format, ...) PRINTF_LIKE(4);
// Adds nothing if it is empty.
void state_add_list(State *state, double *values, int64_t length, const char *name);
void state_destroy(State *state);
// The first with that flag; NULL if there is none.
const Field *state_find_field(const State *state, FieldFlags flag);

// "velocity_x", or just the name of a field with one component.
typedef struct {
    char text[NAME_CAPACITY + 2];
} ComponentName;

ComponentName field_component_name(const Field *field, int component);
