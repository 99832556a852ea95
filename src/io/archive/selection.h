// The rows of one set of particles that go into a file. Collective unless marked.
#pragma once

#include "core/model.h"
#include "io/archive/writer.h"

// The attribute of a set's group that tells 2D from 3D.
#define DIMENSION_ATTRIBUTE "dimension"
// And the one with the density of its RowSet, if it has one.
#define DENSITY_ATTRIBUTE "material_density"

typedef struct {
    double low[3], high[3]; // both ends count, and may be infinite
} Extent;

typedef struct {
    const Model *model;
    int set;
    int64_t *rows; // this rank's, in the table's order
    Rows share;
} Selection;

// These three are local. A row that has left only waits to be removed.
static inline bool selection_has_left(const Model *model, int64_t row) {
    const Particles *particles = &model->state->particles;
    return particles->has_left && particles->has_left(model->self, row);
}

static inline bool selection_is_member(const Model *model, int set, int64_t row) {
    const Column *membership = model->state->particles.membership;
    return !membership || column_get(membership, 0, row) == set;
}

static inline bool selection_is_present(const Model *model, int set, int64_t row) {
    return selection_is_member(model, set, row) && !selection_has_left(model, row);
}

// All of the set's rows, with those that have left.
Selection selection_of_all(Team *team, const Model *model, int set);
// The particles that are still there and, unless `extent` is NULL, lie within it.
Selection selection_of_present(Team *team, const Model *model, int set, const Extent *extent);
// These two are local. The first is selection_of_present() with only the count of its share.
Selection selection_list_present(const Model *model, int set, const Extent *extent);
void selection_destroy(Selection *selection);

// Starts the set's group.
void selection_begin_group(const Selection *selection, Writer *writer);
