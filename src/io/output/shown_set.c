#include "io/output/shown_set.h"

#include "io/archive/library.h"

#include <math.h>

static int bytes_of(const ShownSet *set, const Column *column, int value_bytes) {
    const bool is_wide = column->flags & COLUMN_INTEGER || (column->flags & COLUMN_PLACE && set->has_far_origin);
    return is_wide ? 8 : value_bytes;
}

static int cell_bytes(const ShownSet *set) {
    return set->selection.share.total > INT32_MAX ? sizeof(int64_t) : sizeof(int32_t);
}

int64_t shown_set_bytes(const ShownSet *set, int value_bytes) {
    int row_bytes = cell_bytes(set);
    for (int i = 0; i < set->column_count; i++)
        row_bytes += column_shown_width(set->columns[i]) * bytes_of(set, set->columns[i], value_bytes);
    return set->selection.share.total * row_bytes;
}

typedef struct {
    const ShownSet *set;
    const Column *column;
    int bytes;
    bool overflows;
} Source;

static void gather_integers(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    const Column *column = source->column;
    const int64_t *rows = source->set->selection.rows + first;
    int64_t *next = values;
    for (int64_t i = 0; i < count; i++)
        for (int c = 0; c < column_shown_width(column); c++)
            *next++ = c < column->components ? *(const int64_t *)column_at(column, c, rows[i]) : 0;
}

// Only a place is shown as other than it is stored.
static void gather_numbers(void *self, int64_t first, int64_t count, void *values) {
    Source *source = self;
    const Columns *table = source->set->selection.model->state->particles.table;
    const Column column = *source->column;
    const int64_t *rows = source->set->selection.rows + first, width = column_shown_width(&column);
    const bool is_single = source->bytes == sizeof(float);
    bool overflows = false;
    for (int c = 0; c < width; c++)
        for (int64_t i = 0; i < count; i++) {
            const double value = column.flags & COLUMN_PLACE ? columns_show(table, source->column, c, rows[i])
                                                             : column_get(&column, c, rows[i]);
            overflows |= (fabs(value) > FLT_MAX) & (fabs(value) <= DBL_MAX);
            if (is_single)
                ((float *)values)[i * width + c] = (float)value;
            else
                ((double *)values)[i * width + c] = value;
        }
    source->overflows |= overflows && is_single;
}

static void gather_cells(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    first += source->set->selection.share.first;
    for (int64_t i = 0; i < count; i++)
        if (source->bytes == sizeof(int32_t))
            ((int32_t *)values)[i] = (int32_t)(first + i);
        else
            ((int64_t *)values)[i] = first + i;
}

bool shown_set_write(const ShownSet *set, int value_bytes, Writer *writer) {
    const Rows rows = set->selection.share;
    Source source = {set};
    selection_begin_group(&set->selection, writer);
    for (int i = 0; i < set->column_count; i++) {
        const Column *column = source.column = set->columns[i];
        const bool is_integer = column->flags & COLUMN_INTEGER;
        source.bytes = bytes_of(set, column, value_bytes);
        writer_add_column(writer, &(RowArray){column->name,
                                              is_integer ? H5T_NATIVE_INT64 : library_float_type((size_t)source.bytes),
                                              rows, column->components > 1 ? column_shown_width(column) : 0,
                                              is_integer ? gather_integers : gather_numbers, &source});
    }
    source.bytes = cell_bytes(set);
    writer_add_column(writer,
                      &(RowArray){CELLS_DATASET, source.bytes == sizeof(int32_t) ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64,
                                  rows, 0, gather_cells, &source});
    return source.overflows;
}

XdmfGrid shown_set_describe(const ShownSet *set, int value_bytes, const char *file) {
    const Particles *particles = &set->selection.model->state->particles;
    const Column *position = columns_find(particles->table, "position");
    XdmfGrid grid = {set->index.text, file, particles->sets[set->selection.set].name};
    xdmf_set_points(&grid, set->selection.share.total, bytes_of(set, position, value_bytes), cell_bytes(set));
    for (int i = 0; i < set->column_count; i++) {
        const Column *column = set->columns[i];
        if (column->flags & COLUMN_INTEGER)
            xdmf_add_integers(&grid, column->name, column->components);
        else if (column != position)
            xdmf_add_field(&grid, column->name, column->components, bytes_of(set, column, value_bytes));
    }
    return grid;
}
