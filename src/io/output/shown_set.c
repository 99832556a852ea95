#include "io/output/shown_set.h"

#include "core/memory.h"
#include "io/archive/library.h"

#include <math.h>
#include <stdlib.h>

#define LIKENESS_SUFFIX "." LIKENESS_NAME

// One of the set's two groups: that of its rows, in which each is a point and a cell, or that of its likeness.
typedef struct {
    const ShownSet *set;
    const Likeness *likeness;
    int value_bytes;
    int rank; // of the writer
} Group;

// ParaView's older reader fails on arrays of no length, so a likeness of nothing is one cell of no size.
static bool is_blank(Group group) {
    return group.likeness && !group.set->selection.share.total;
}

static Rows repeat(Group group, int times) {
    const Rows rows = group.set->selection.share;
    return is_blank(group) ? (Rows){0, group.rank == 0, 1}
                           : (Rows){rows.first * times, rows.count * times, rows.total * times};
}

static int points_per_row(Group group) {
    return group.likeness ? group.likeness->point_count : 1;
}

static Rows points_of(Group group) {
    return repeat(group, points_per_row(group));
}

static bool is_joined(Group group) {
    return group.set->joins.share.total > 0;
}

static Rows cells_of(Group group) {
    return is_joined(group) ? group.set->joins.share : repeat(group, group.likeness ? group.likeness->cell_count : 1);
}

static int corners_of(Group group) {
    return is_joined(group) ? group.set->joins.corners : group.likeness ? group.likeness->corners : 1;
}

void shown_set_choose_likeness(ShownSet *set, bool is_wanted, Team *team) {
    const Selection *selection = &set->selection;
    const Likeness *likeness = selection->model->state->particles.sets[selection->set].likeness;
    if (!likeness || !likeness->join) {
        set->likeness = is_wanted ? likeness : NULL;
        return;
    }
    int64_t count = 0;
    set->joins.corners = likeness->corners;
    set->joins.points = likeness->join(selection->model->self, likeness->corners, selection->rows,
                                       selection->share.first, selection->share.count, &count);
    set->joins.share = writer_share_rows(team, count);
}

void shown_set_destroy(ShownSet *set) {
    selection_destroy(&set->selection);
    free(set->columns);
    free(set->joins.points);
}

// A likeness shows the orientation by itself.
static bool holds(Group group, const Column *column) {
    return !group.likeness || column->components != 4;
}

static int bytes_of(Group group, const Column *column) {
    const bool is_wide = column->flags & COLUMN_INTEGER || (column->flags & COLUMN_PLACE && group.set->has_far_origin);
    return is_wide ? 8 : group.value_bytes;
}

static int cell_bytes(Group group) {
    return points_of(group).total > INT32_MAX ? sizeof(int64_t) : sizeof(int32_t);
}

static int64_t group_bytes(Group group) {
    const ShownSet *set = group.set;
    int point_bytes = 0;
    for (int i = 0; i < set->column_count; i++)
        if (holds(group, set->columns[i]))
            point_bytes += column_shown_width(set->columns[i]) * bytes_of(group, set->columns[i]);
    return points_of(group).total * point_bytes + cells_of(group).total * corners_of(group) * cell_bytes(group);
}

int64_t shown_set_bytes(const ShownSet *set, int value_bytes) {
    return group_bytes((Group){set, NULL, value_bytes}) +
           (set->likeness ? group_bytes((Group){set, set->likeness, value_bytes}) : 0);
}

typedef struct {
    Group group;
    const Column *column;
    int bytes;
    bool overflows;
} Source;

static void gather_integers(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    const Column *column = source->column;
    const int64_t *rows = source->group.set->selection.rows + first;
    int64_t *next = values;
    for (int64_t i = 0; i < count; i++)
        for (int c = 0; c < column_shown_width(column); c++)
            *next++ = c < column->components ? *(const int64_t *)column_at(column, c, rows[i]) : 0;
}

// Returns whether it is too large for single precision.
KERNEL bool put_number(void *values, int64_t index, double value, bool is_single) {
    if (is_single)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
    return (fabs(value) > FLT_MAX) & (fabs(value) <= DBL_MAX);
}

static void gather_numbers(void *self, int64_t first, int64_t count, void *values) {
    Source *source = self;
    const Selection *selection = &source->group.set->selection;
    const Columns *table = selection->model->state->particles.table;
    const Column column = *source->column;
    const int64_t *rows = selection->rows + first, width = column_shown_width(&column);
    const bool is_single = source->bytes == sizeof(float);
    bool overflows = false;
    for (int c = 0; c < width; c++)
        for (int64_t i = 0; i < count; i++) {
            const double value = columns_show(table, &column, c, rows[i]);
            overflows |= put_number(values, i * width + c, value, is_single);
        }
    source->overflows |= overflows && is_single;
}

static void gather_rows(void *self, int64_t first, int64_t count, void *values) {
    (((Source *)self)->column->flags & COLUMN_INTEGER ? gather_integers : gather_numbers)(self, first, count, values);
}

// Each point of a likeness gets its row's value.
static void gather_copies(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    const size_t bytes = (size_t)column_shown_width(source->column) * (size_t)source->bytes;
    const int64_t each = points_per_row(source->group);
    char *next = values;
    for (int64_t point = first, end = first; point < first + count; point++, next += bytes)
        if (point < end) {
            memcpy(next, next - bytes, bytes);
        } else {
            gather_rows(self, point / each, 1, next);
            end = (point / each + 1) * each;
        }
}

static void gather_traces(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    const Selection *selection = &source->group.set->selection;
    const int64_t each = points_per_row(source->group);
    double(*offsets)[3] = memory_allocate((size_t)each, sizeof *offsets), centre[3];
    for (int64_t point = first; point < first + count;) {
        const int64_t index = point / each, row = selection->rows[index];
        source->group.likeness->trace(selection->model->self, row, offsets);
        for (int axis = 0; axis < 3; axis++)
            centre[axis] = columns_show(selection->model->state->particles.table, source->column, axis, row);
        for (; point < first + count && point < (index + 1) * each; point++)
            for (int axis = 0; axis < 3; axis++)
                put_number(values, 3 * (point - first) + axis, centre[axis] + offsets[point - index * each][axis],
                           source->bytes == sizeof(float));
    }
    free(offsets);
}

// It lies at the table's origin, and its ids are -1.
static void gather_blank(void *self, int64_t first, int64_t count, void *values) {
    (void)first, (void)count;
    const Source *source = self;
    const Column *column = source->column;
    const double *origin = source->group.set->selection.model->state->particles.table->origin;
    memset(values, column->flags & COLUMN_INTEGER ? -1 : 0, (size_t)column_shown_width(column) * (size_t)source->bytes);
    for (int axis = 0; axis < 3 && column->flags & COLUMN_PLACE; axis++)
        put_number(values, axis, origin[axis], source->bytes == sizeof(float));
}

KERNEL void put_point(void *values, int64_t index, int64_t point, int bytes) {
    if (bytes == sizeof(int32_t))
        ((int32_t *)values)[index] = (int32_t)point;
    else
        ((int64_t *)values)[index] = point;
}

static void gather_joins(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    const int corners = corners_of(source->group);
    for (int64_t i = 0; i < count * corners; i++)
        put_point(values, i, source->group.set->joins.points[first * corners + i], source->bytes);
}

static void gather_cells(void *self, int64_t first, int64_t count, void *values) {
    const Source *source = self;
    const Likeness vertex = {1, 1, 1, (int32_t[]){0}},
                   likeness = *(source->group.likeness ? source->group.likeness : &vertex);
    const int32_t length = likeness.cell_count * likeness.corners;
    int64_t start = points_of(source->group).first + first / likeness.cell_count * likeness.point_count;
    int32_t corner = (int32_t)(first % likeness.cell_count) * likeness.corners;
    for (int64_t i = 0; i < count * likeness.corners; i++) {
        put_point(values, i, is_blank(source->group) ? 0 : start + likeness.cells[corner], source->bytes);
        if (++corner == length) {
            corner = 0;
            start += likeness.point_count;
        }
    }
}

static bool write_group(Group group, Writer *writer) {
    Source source = {group};
    for (int i = 0; i < group.set->column_count; i++) {
        const Column *column = source.column = group.set->columns[i];
        source.bytes = bytes_of(group, column);
        const hid_t type = column->flags & COLUMN_INTEGER ? H5T_NATIVE_INT64 : library_float_type((size_t)source.bytes);
        RowArray array = {column->name,     type,
                          points_of(group), column->components > 1 ? column_shown_width(column) : 0,
                          gather_rows,      &source};
        if (group.likeness)
            array.gather = is_blank(group)                ? gather_blank
                           : column->flags & COLUMN_PLACE ? gather_traces
                                                          : gather_copies;
        if (holds(group, column))
            writer_add_column(writer, &array);
    }
    source.bytes = cell_bytes(group);
    writer_add_column(writer,
                      &(RowArray){CELLS_DATASET, source.bytes == sizeof(int32_t) ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64,
                                  cells_of(group), corners_of(group) > 1 ? corners_of(group) : 0,
                                  is_joined(group) ? gather_joins : gather_cells, &source});
    return source.overflows;
}

static const char *name_of(const ShownSet *set) {
    return set->selection.model->state->particles.sets[set->selection.set].name;
}

bool shown_set_write(const ShownSet *set, int value_bytes, Writer *writer) {
    selection_begin_group(&set->selection, writer);
    const bool overflows = write_group((Group){set, NULL, value_bytes}, writer);
    if (set->likeness) {
        writer_begin_group(writer, text_format("%s" LIKENESS_SUFFIX, name_of(set)).text);
        write_group((Group){set, set->likeness, value_bytes, writer->team->rank}, writer);
    }
    return overflows;
}

XdmfGrid shown_set_describe(const ShownSet *set, int value_bytes, const char *file) {
    const Group group = {set, set->likeness, value_bytes};
    const Column *position = columns_find(set->selection.model->state->particles.table, "position");
    XdmfGrid grid = {set->index.text, file, name_of(set), group.likeness ? LIKENESS_SUFFIX : NULL};
    if (corners_of(group) > 1)
        xdmf_set_cells(&grid, points_of(group).total, cells_of(group).total, corners_of(group),
                       bytes_of(group, position), cell_bytes(group));
    else
        xdmf_set_points(&grid, points_of(group).total, bytes_of(group, position), cell_bytes(group));
    for (int i = 0; i < set->column_count; i++) {
        const Column *column = set->columns[i];
        if (column->flags & COLUMN_INTEGER)
            xdmf_add_integers(&grid, column->name, column->components);
        else if (column != position && holds(group, column))
            xdmf_add_field(&grid, column->name, column->components, bytes_of(group, column));
    }
    return grid;
}
