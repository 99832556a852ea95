#include "io/output/snapshot.h"

#include "core/memory.h"
#include "io/output/xdmf.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Snapshot *snapshot;
    const Field *field;
    bool *overflows;
} Shown;

// Interleaves the components at the cell centres. A value that is already there is averaged with itself.
KERNEL bool convert_row(const real *const low[3], const real *const high[3], int64_t length, int64_t stride,
                        void *values, int components, int bytes) {
    int overflows = 0;
#pragma omp simd reduction(| : overflows)
    for (int64_t i = 0; i < length; i++)
        for (int c = 0; c < components; c++) {
            const real value = low[c][i * stride] / 2 + high[c][i * stride] / 2;
            if (bytes == sizeof(float)) {
                ((float *)values)[i * components + c] = (float)value;
                overflows |= (fabs((double)value) > FLT_MAX) & (fabs((double)value) <= DBL_MAX);
            } else {
                ((double *)values)[i * components + c] = value;
            }
        }
    return overflows;
}

KERNEL void convert_piece(const Shown *shown, Box piece, char *values, int components, int bytes) {
    const Block *block = shown->snapshot->model->state->block;
    const Region *region = &shown->snapshot->region;
    const Field *field = shown->field;
    const int64_t length = box_extent(piece, 0), stride = region->stride[0];
    real *zeros = ALLOCATE(real, block->size[0]);
    for (int64_t k = piece.low[2]; k < piece.high[2]; k++)
        for (int64_t j = piece.low[1]; j < piece.high[1]; j++, values += length * components * bytes) {
            const int64_t cell[] = {region_cell(region, 0, piece.low[0]), region_cell(region, 1, j),
                                    region_cell(region, 2, k)};
            const real *low[3], *high[3];
            for (int c = 0; c < components; c++) {
                low[c] = field->arrays[c] ? field->arrays[c] + block_index(block, cell) : zeros;
                high[c] = field->arrays[c] && field->flags & FIELD_STAGGERED ? low[c] + block->stride[c] : low[c];
            }
            *shown->overflows |= stride == 1 ? convert_row(low, high, length, 1, values, components, bytes)
                                             : convert_row(low, high, length, stride, values, components, bytes);
        }
    free(zeros);
}

static void convert(const void *source, Box piece, void *values) {
    const Shown *shown = source;
    const bool single = shown->snapshot->value_bytes == sizeof(float);
    if (shown->field->components == 3 && single)
        convert_piece(shown, piece, values, 3, sizeof(float));
    else if (shown->field->components == 3)
        convert_piece(shown, piece, values, 3, sizeof(double));
    else if (single)
        convert_piece(shown, piece, values, 1, sizeof(float));
    else
        convert_piece(shown, piece, values, 1, sizeof(double));
}

void snapshot_stamp(Writer *writer, int64_t step, double time) {
    writer_add_attribute(writer, "time", H5T_NATIVE_DOUBLE, &time);
    writer_add_attribute(writer, "step", H5T_NATIVE_INT64, &step);
    writer_add_attribute(writer, "format_version", H5T_NATIVE_INT, &(int){SNAPSHOT_FORMAT_VERSION});
}

// Where cells are left out, the faces no longer tell where the values belong.
static void add_centres(Writer *writer, const Region *region) {
    writer_begin_group(writer, CENTRES_GROUP);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = region_shape(region).high[axis];
        double *centres = ALLOCATE(double, count);
        for (int64_t i = 0; i < count && axis < region->lattice.dim; i++)
            centres[i] = lattice_coordinate(&region->lattice, CELL_CENTRE, axis, region_cell(region, axis, i));
        writer_add_list(writer, (char[]){"xyz"[axis], '\0'}, H5T_NATIVE_DOUBLE, centres, count);
        free(centres);
    }
}

static void add_fields(Writer *writer, const Snapshot *snapshot, bool *overflows, Error *field_error) {
    const Model *model = snapshot->model;
    const Region *region = &snapshot->region;
    const Box whole = region_shape(region), mine = region_part(region, model->state->block->box);
    writer_begin_group(writer, model->name);
    writer_add_coordinates(writer, region);
    for (int i = 0; i < snapshot->field_count; i++) {
        const Field *field = snapshot->fields[i];
        if (field->refresh)
            field->refresh(model->self, field_error);
        writer_add_grid(writer, &(GridArray){field->name, whole, mine, field->components, snapshot->value_bytes,
                                             convert, &(Shown){snapshot, field, overflows}});
    }
    if (box_volume(whole) < box_volume(region->box))
        add_centres(writer, region);
}

static bool write_file(Team *team, const Snapshot *snapshot, bool *overflows, Error *field_error, Error *error) {
    int64_t bytes = snapshot->model ? 2 * writer_coordinate_bytes(&snapshot->region) : 0;
    int64_t objects = snapshot->field_count;
    for (int i = 0; i < snapshot->field_count; i++)
        bytes += box_volume(region_shape(&snapshot->region)) * snapshot->fields[i]->components * snapshot->value_bytes;
    for (int i = 0; i < snapshot->set_count; i++) {
        bytes += shown_set_bytes(&snapshot->sets[i], snapshot->value_bytes);
        objects += (int64_t)(snapshot->sets[i].column_count + 4) * (snapshot->sets[i].likeness ? 2 : 1);
    }

    const Path path = path_format("%s/%s", snapshot->folder, snapshot->file);
    Writer writer = {team, path.text};
    if (!writer_open(&writer, bytes, objects, error))
        return false;
    snapshot_stamp(&writer, snapshot->step, snapshot->time);
    if (snapshot->model)
        add_fields(&writer, snapshot, overflows, field_error);
    for (int i = 0; i < snapshot->set_count; i++)
        *overflows |= shown_set_write(&snapshot->sets[i], snapshot->value_bytes, &writer);
    return writer_close(&writer, error);
}

bool snapshot_write(Team *team, Snapshot *snapshot, Error *field_error, Error *error) {
    bool overflows = false;
    if (!write_file(team, snapshot, &overflows, field_error, error))
        return false;
    if (team_sum_wrapping(team, overflows) == 0)
        return true;
    snapshot->value_bytes = sizeof(double);
    return write_file(team, snapshot, &overflows, field_error, error);
}

static bool index_fields(const Snapshot *snapshot, Error *error) {
    XdmfGrid grid = {snapshot->index.text, snapshot->file, snapshot->model->name};
    xdmf_set_region(&grid, &snapshot->region);
    for (int i = 0; i < snapshot->field_count; i++)
        xdmf_add_field(&grid, snapshot->fields[i]->name, snapshot->fields[i]->components, snapshot->value_bytes);
    return xdmf_append(&grid, snapshot->folder, snapshot->time, error);
}

bool snapshot_index(const Snapshot *snapshot, Error *error) {
    bool indexed = !snapshot->model || index_fields(snapshot, error);
    for (int i = 0; i < snapshot->set_count && indexed; i++) {
        XdmfGrid grid = shown_set_describe(&snapshot->sets[i], snapshot->value_bytes, snapshot->file);
        indexed = xdmf_append(&grid, snapshot->folder, snapshot->time, error);
    }
    return indexed;
}
