#include "sim/quantities.h"

#include "core/memory.h"
#include "domain/block.h"
#include "io/archive/selection.h"

#include <math.h>
#include <stdlib.h>

enum { ALL_COMPONENTS = -1 };

// The share of the domain by which a position that was read may lie outside it.
static const double ROUNDING = 1e-6;

// What the models can take up again from outside. The last two are sizes, which must be positive.
static const char *const WRITABLE_COLUMNS[] = {"position", "velocity", "spin", "orientation", "diameter", "mass"};
enum { FIRST_SIZE = 4 };

// Those with a dot in their names are for checkpoints alone.
static bool find_field(const char *name, Quantity *found, Text *others) {
    const State *state = found->model->state;
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++) {
        const int end = field->flags & FIELD_STAGGERED ? state->block->dim : 0;
        for (int c = ALL_COMPONENTS; c < end && !strchr(field->name, '.'); c++) {
            const ComponentName part = field_component_name(field, c < 0 ? 0 : c);
            text_append(others, " %s", c < 0 ? field->name : part.text);
            found->field = field;
            found->component = c;
            if (strcmp(name, c < 0 ? field->name : part.text) == 0)
                return true;
        }
    }
    return false;
}

static bool find_column(const char *name, Quantity *found, Text *others) {
    const Columns *table = found->model->state->particles.table;
    for (size_t i = 0; i < table->column_count; i++) {
        found->column = table->list[i];
        if (!(found->column->flags & COLUMN_SHOWN))
            continue;
        text_append(others, " %s", found->column->name);
        if (strcmp(name, found->column->name) == 0)
            return true;
    }
    return false;
}

// A group is the fields of a model or, with `set` from 0 on, one of its sets.
static bool find_group(Models models, const char *group, Quantity *found, Text *others) {
    for (found->model = models.items; found->model < models.items + models.count; found->model++) {
        const State *state = found->model->state;
        for (found->set = state->field_count ? -1 : 0; found->set < state->particles.set_count; found->set++) {
            const char *name = found->set < 0 ? found->model->name : state->particles.sets[found->set].name;
            text_append(others, " %s", name);
            if (strcmp(group, name) == 0)
                return true;
        }
    }
    return false;
}

bool quantity_find(Models models, const char *group, const char *name, Quantity *found, Error *error) {
    Text groups = {""}, names = {""};
    *found = (Quantity){.name = text_format("%s.%s", group, name)};
    if (!find_group(models, group, found, &groups))
        return error_set(error, STATUS_INPUT, "there is no group '%s'; the case has:%s", group, groups.text);
    return (found->set < 0 ? find_field : find_column)(name, found, &names) ||
           error_set(error, STATUS_INPUT, "%s has no '%s'; it has:%s", group, name, names.text);
}

// Its place in the list; -1 if it cannot be written. Where a set has a density, masses stand for unstrained volumes.
static int writable_index(const Quantity *quantity) {
    const Column *column = quantity->column;
    if (strcmp(column->name, "mass") == 0 && quantity->model->state->particles.sets[quantity->set].density > 0)
        return -1;
    for (int i = 0; i < LENGTH(WRITABLE_COLUMNS) && column->flags & COLUMN_GIVEN; i++)
        if (strcmp(column->name, WRITABLE_COLUMNS[i]) == 0)
            return i;
    return -1;
}

static bool is_size(const Quantity *quantity) {
    return quantity->column && writable_index(quantity) >= FIRST_SIZE;
}

static bool is_writable(const Quantity *quantity) {
    if (!quantity->field)
        return writable_index(quantity) >= 0;
    const unsigned flags = quantity->field->flags;
    return flags & FIELD_STAGGERED ? quantity->component >= 0 : flags & FIELD_INHERITED;
}

// Ids and places are always up to date.
static bool may_be_stale(const Quantity *quantity) {
    const Column *column = quantity->column;
    if (quantity->field)
        return quantity->field->refresh != NULL;
    return quantity->model->state->particles.refresh && !(column->flags & COLUMN_PLACE) &&
           strcmp(column->name, "id") != 0;
}

bool quantity_follows_fluid(const Quantity *quantity) {
    return !is_writable(quantity) && (quantity->field || may_be_stale(quantity));
}

// A field has none.
static Selection list_rows(const Quantity *quantity) {
    return quantity->field ? (Selection){0} : selection_list_present(quantity->model, quantity->set, NULL);
}

static slurry_array shape_of(const Quantity *quantity, const Selection *rows) {
    if (!quantity->field)
        return (slurry_array){NULL, rows->share.count, column_shown_width(quantity->column)};
    return (slurry_array){NULL, box_volume(quantity->model->state->block->box),
                          quantity->component < 0 ? quantity->field->components : 1};
}

static void read_field(const Quantity *quantity, const slurry_array *array) {
    const Block *block = quantity->model->state->block;
    const Field *field = quantity->field;
    const bool is_centred = quantity->component < 0 && field->flags & FIELD_STAGGERED;
    double *values = array->values;
    for (Row row = row_first(block, block->box); row.valid; values += row.length * array->width, row_next(&row))
        for (int c = 0; c < array->width; c++) {
            const real *low = field->arrays[quantity->component < 0 ? c : quantity->component];
            const ptrdiff_t across = is_centred ? block->stride[c] : 0;
            for (int64_t i = 0, at = row.index; i < row.length; i++, at++)
                values[i * array->width + c] = low ? ((double)low[at] + low[at + across]) / 2 : 0;
        }
}

static void read_column(const Quantity *quantity, const int64_t rows[], const slurry_array *array) {
    const Columns *table = quantity->model->state->particles.table;
    const Column column = *quantity->column;
    for (int c = 0; c < array->width; c++)
        for (int64_t i = 0; i < array->count; i++)
            array->values[i * array->width + c] = c < column.components ? columns_show(table, &column, c, rows[i]) : 0;
}

// Refreshing columns would undo changes that the model has yet to take up.
static bool refresh(const Quantity *quantity, Error *error) {
    const State *state = quantity->model->state;
    if (quantity->field)
        return quantity->field->refresh(quantity->model->self, error);
    return !state->particles.refresh || state->changes || state->particles.refresh(quantity->model->self, error);
}

bool quantity_read(const Quantity *quantity, slurry_array *array, Error *error) {
    if (may_be_stale(quantity) && !refresh(quantity, error))
        return false;
    Selection rows = list_rows(quantity);
    const slurry_array shape = shape_of(quantity, &rows);
    if (!array->values || shape.count * shape.width > array->count * array->width) {
        free(array->values);
        array->values = memory_set_aside((size_t)(shape.count * shape.width), sizeof(double));
    }
    array->count = shape.count;
    array->width = shape.width;
    if (quantity->field)
        read_field(quantity, array);
    else
        read_column(quantity, rows.rows, array);
    selection_destroy(&rows);
    return true;
}

static bool check_writable(const Quantity *quantity, Error *error) {
    if (is_writable(quantity))
        return true;
    return error_set(error, STATUS_INPUT, "%s cannot be written: %s", quantity->name.text,
                     quantity->field && quantity->field->flags & FIELD_STAGGERED
                         ? "it is kept on the faces, so write velocity_x, velocity_y and so on"
                         : "the model works it out");
}

// In 2D things turn about z alone. A quaternion has its scalar part first.
static bool is_out_of_plane(const Column *column, int component) {
    return column->components == 4   ? component == 1 || component == 2
           : column->components == 3 ? component < 2
                                     : component >= column->components;
}

// NULL if the values of one cell or particle have none.
static const char *find_fault(const Quantity *quantity, const double values[], int width, const Domain *domain) {
    const Column *column = quantity->column;
    bool is_zero = true;
    for (int c = 0; c < width; c++) {
        const double offset = column && column->flags & COLUMN_PLACE ? values[c] - domain->origin[c] : 0;
        is_zero &= values[c] == 0;
        if (!isfinite((real)values[c]))
            return "is not finite";
        if (column && domain->size.dim == 2 && values[c] != 0 && is_out_of_plane(column, c))
            return "leaves the plane of a 2D case";
        if (offset != 0 && !(domain->periodic & 1U << c) &&
            fabs(offset / domain->size.length[c] - 0.5) > 0.5 + ROUNDING)
            return "lies outside the domain";
    }
    return width == 4 && is_zero ? "is no rotation" : NULL;
}

static bool check_values(const Quantity *quantity, const slurry_array *array, slurry_array shape, const Domain *domain,
                         int rank, Error *error) {
    if (array->count != shape.count || array->width != shape.width || (shape.count && !array->values))
        return error_set(error, STATUS_INPUT, "%s on rank %d has %lld x %d values, and the array has %lld x %d",
                         quantity->name.text, rank, (long long)shape.count, shape.width,
                         array->values ? (long long)array->count : 0, array->width);
    const bool is_positive = is_size(quantity);
    for (int64_t i = 0; i < array->count; i++) {
        const double *values = array->values + i * array->width;
        const char *fault =
            is_positive && (real)*values <= 0 ? "is not positive" : find_fault(quantity, values, array->width, domain);
        if (fault)
            return error_set(error, STATUS_INPUT, "%s: entry %lld on rank %d %s", quantity->name.text, (long long)i,
                             rank, fault);
    }
    return true;
}

static void write_field(const Quantity *quantity, const double *values) {
    const Block *block = quantity->model->state->block;
    real *array = quantity->field->arrays[quantity->component < 0 ? 0 : quantity->component];
    for (Row row = row_first(block, block->box); row.valid; values += row.length, row_next(&row))
        for (int64_t i = 0; i < row.length; i++)
            array[row.index + i] = (real)values[i];
}

// So that the particle does not come to count as having left.
static double kept_inside(double stored, int axis, const Domain *domain) {
    const double last = domain->size.length[axis] * (1 - REAL_EPSILON);
    return stored < 0 ? 0 : stored > last ? last : stored;
}

// Moves the stored positions back to the present, so that they no longer depend on the velocities. They are not
// wrapped, which would spoil the lists of neighbours.
static void drop_lead(const Model *model, const Domain *domain) {
    Columns *table = model->state->particles.table;
    const Column position = *columns_find(table, "position");
    for (int64_t row = 0; row < table->count && table->lead != 0; row++)
        for (int axis = 0, end = selection_has_left(model, row) ? 0 : position.components; axis < end; axis++) {
            const double present = columns_present_place(table, &position, axis, row);
            column_set(&position, axis, row, table->period[axis] > 0 ? present : kept_inside(present, axis, domain));
        }
    table->lead = 0;
}

static void write_column(const Quantity *quantity, const int64_t rows[], const slurry_array *array,
                         const Domain *domain) {
    const Columns *table = quantity->model->state->particles.table;
    const Column column = *quantity->column;
    drop_lead(quantity->model, domain);
    for (int c = 0; c < column.components; c++)
        for (int64_t i = 0; i < array->count; i++) {
            double value = array->values[i * array->width + c];
            if (column.flags & COLUMN_PLACE)
                value =
                    kept_inside(columns_show_place(table, c, value - table->origin[c]) - table->origin[c], c, domain);
            column_set(&column, c, rows[i], value);
        }
}

static Changes changes_of(const Quantity *quantity) {
    return quantity->field && quantity->component < 0 ? CHANGED_SCALARS
           : is_size(quantity)                        ? CHANGED_SIZES
                                                      : CHANGED_MOTION;
}

bool quantity_write(const Quantity *quantity, const slurry_array *array, const Domain *domain, Team *team,
                    Error *error) {
    const Model *model = quantity->model;
    Selection rows = list_rows(quantity);
    if (check_writable(quantity, error))
        check_values(quantity, array, shape_of(quantity, &rows), domain, team->rank, error);
    // The loads of the fluid's last step follow from the state that it left.
    const bool well = team_agree(team, error) &&
                      (quantity->field ? model->operations->measure(model->self, error) : refresh(quantity, error));
    if (well && quantity->field)
        write_field(quantity, array->values);
    else if (well)
        write_column(quantity, rows.rows, array, domain);
    model->state->changes |= well ? changes_of(quantity) : 0;
    selection_destroy(&rows);
    return well;
}
