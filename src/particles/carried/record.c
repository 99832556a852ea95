// Values are linear between the centres of cells. Cells that lie wholly inside an obstacle hold nothing of the fluid,
// so the others share their weight.
#include "particles/carried/record.h"

#include "core/memory.h"
#include "domain/exchange.h"
#include "domain/interpolation.h"

#include <stdlib.h>
#include <string.h>

// Columns are found by name, so a scalar called "diameter" would give the tracers a size.
static const char *const OWN_COLUMNS[] = {"id",         "position", "velocity",  "diameter", "spin",
                                          "birth_time", "stuck",    "clearance", "cells"};

struct Record {
    Population *population;
    const Medium *medium;
    const Named *names;
    Exchange *halo;
};

static bool validate_name(const char *name, const FluidOutline *fluid, const char *key, Error *error) {
    for (int i = 0; i < LENGTH(OWN_COLUMNS); i++)
        if (strcmp(name, OWN_COLUMNS[i]) == 0)
            return error_at_key(error, key, "'%s' names a column of particles themselves; leave it out", name);
    Spelling spelling = {.word = name};
    Text known = {""};
    for (int i = 0; i < fluid->fields.count; i++) {
        const char *field = fluid->fields.names[i];
        if (strcmp(name, field) == 0)
            return true;
        spelling_consider(&spelling, field);
        if (strcmp(field, "velocity") != 0)
            text_append(&known, "%s%s", *known.text ? ", " : "", field);
    }
    const Text hint = spelling_is_close(&spelling) ? text_format("; did you mean '%s'?", spelling.nearest) : (Text){""};
    return error_at_key(error, key, "expected one of %s, found '%.100s'%s", known.text, name, hint.text);
}

bool record_validate(const Named *names, const FluidOutline *fluid, const char *key, Error *error) {
    if (names->count && !fluid)
        return error_at_key(error, key, "the case has no fluid whose fields could be recorded");
    for (int i = 0; i < names->count; i++)
        if (!validate_name(names->names[i], fluid, key, error))
            return false;
    return true;
}

static const Field *find_field(const Medium *medium, const char *name) {
    const Field *field = medium->model->state->fields;
    while (strcmp(field->name, name) != 0)
        field++;
    return field;
}

Record *record_create(Population *population, const Named *names, const Medium *medium) {
    if (!names->count)
        return NULL;
    for (int i = 0; i < names->count; i++)
        columns_add(&population->store.rows, names->names[i], find_field(medium, names->names[i])->components,
                    COLUMN_SHOWN);
    Record *record = ALLOCATE(Record, 1);
    const Block *block = medium->block;
    *record = (Record){population, medium, names,
                       exchange_create(population->team, block, block, reach_all_round(block->dim, 1, true))};
    return record;
}

void record_destroy(Record *record) {
    if (record)
        exchange_destroy(record->halo);
    free(record);
}

static Box cells_in_reach(const Block *block) {
    return box_grown(block->box, block->dim, 1);
}

// Fills the halo, and repeats the outermost cells beyond the domain's faces.
static void spread(const Record *record, real *values) {
    const Block *block = record->medium->block;
    const Lattice *lattice = &block->layout.lattice;
    const Box reach = cells_in_reach(block);
    exchange_fill(record->halo, values, sizeof(real));
    for (int face = 0; face < 2 * block->dim; face++) {
        const int axis = face / 2;
        const Box ghosts = box_intersection(reach, box_layer(reach, axis, face % 2 ? lattice->cells[axis] : -1));
        const ptrdiff_t inwards = face % 2 ? -block->stride[axis] : block->stride[axis];
        for (Row row = row_first(block, ghosts); row.valid && !lattice->periodic[axis]; row_next(&row))
            for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
                values[i] = values[i + inwards];
    }
}

static bool bring_up_to_date(const Record *record, const Field *field, Error *error) {
    return !field->refresh || field->refresh(record->medium->model->self, error);
}

// 1 in the cells that hold any fluid, and 0 in the others. The caller frees it.
static real *find_fluid_cells(const Record *record, const Field *solid) {
    const Block *block = record->medium->block;
    real *weights = block_allocate(block, sizeof(real));
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            weights[i] = solid->arrays[0][i] < 1 ? 1 : 0;
    spread(record, weights);
    return weights;
}

// `weights` may be NULL.
static void take(const Record *record, const Field *field, int component, const real *weights) {
    const Block *block = record->medium->block;
    const Store *store = &record->population->store;
    real *values = block_allocate(block, sizeof(real));
    if (field->arrays[component])
        block_copy(block, field->arrays[component], values, sizeof(real));
    if (!(field->flags & FIELD_PROBED))
        spread(record, values);
    for (Row row = row_first(block, cells_in_reach(block)); row.valid && weights; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            values[i] = weights[i] > 0 ? values[i] : 0;

    real *column = column_reals(columns_find(&store->rows, field->name), component);
    for (int64_t row = 0; row < store->rows.count; row++) {
        Vector place = store_position(store, row);
        for (int axis = 0; axis < store->dim; axis++)
            place.at[axis] += store->rows.origin[axis];
        const double weight = weights ? interpolate(block, weights, CELL_CENTRE, place.at) : 1;
        column[row] = weight > 0 ? (real)(interpolate(block, values, CELL_CENTRE, place.at) / weight) : 0;
    }
    block_free(block, values, sizeof(real));
}

bool record_refresh(Record *record, Error *error) {
    const Field *solid = state_find_field(record->medium->model->state, FIELD_MASK);
    bool well = !solid || bring_up_to_date(record, solid, error);
    real *weights = solid && well ? find_fluid_cells(record, solid) : NULL;
    for (int i = 0; i < record->names->count && well; i++) {
        const Field *field = find_field(record->medium, record->names->names[i]);
        well = bring_up_to_date(record, field, error);
        for (int component = 0; component < field->components && well; component++)
            take(record, field, component, field == solid ? NULL : weights);
    }
    block_free(record->medium->block, weights, sizeof(real));
    return well;
}
