#include "io/output/snapshot.h"

#include "core/memory.h"
#include "io/archive/writer.h"

#include <stdlib.h>

// Interleaves the components at the cell centres. A value that is already there is averaged with itself.
KERNEL void convert_piece(const Block *block, const Field *field, Box piece, void *values, int components, int bytes) {
    real *zeros = ALLOCATE(real, block->size[0]);
    int64_t done = 0;
    for (Row row = row_first(block, piece); row.valid; row_next(&row)) {
        const real *low[3], *high[3];
        for (int c = 0; c < components; c++) {
            low[c] = field->arrays[c] ? field->arrays[c] + row.index : zeros;
            high[c] = field->arrays[c] && field->flags & FIELD_STAGGERED ? low[c] + block->stride[c] : low[c];
        }
#pragma omp simd
        for (int64_t i = 0; i < row.length; i++)
            for (int c = 0; c < components; c++) {
                const real value = (low[c][i] + high[c][i]) / 2;
                if (bytes == sizeof(float))
                    ((float *)values)[(done + i) * components + c] = (float)value;
                else
                    ((double *)values)[(done + i) * components + c] = value;
            }
        done += row.length;
    }
    free(zeros);
}

typedef struct {
    const Snapshot *snapshot;
    const Field *field;
} Shown;

static void convert(const void *source, Box piece, void *values) {
    const Shown *shown = source;
    const Block *block = shown->snapshot->model->state->block;
    const bool single = shown->snapshot->value_bytes == sizeof(float);
    if (shown->field->components == 3 && single)
        convert_piece(block, shown->field, piece, values, 3, sizeof(float));
    else if (shown->field->components == 3)
        convert_piece(block, shown->field, piece, values, 3, sizeof(double));
    else if (single)
        convert_piece(block, shown->field, piece, values, 1, sizeof(float));
    else
        convert_piece(block, shown->field, piece, values, 1, sizeof(double));
}

bool snapshot_write(Team *team, const Snapshot *snapshot, Error *field_error, Error *error) {
    const Model *model = snapshot->model;
    const Block *block = model->state->block;
    const Lattice *lattice = &block->layout.lattice;
    int64_t bytes = writer_coordinate_bytes(lattice);
    for (int i = 0; i < snapshot->field_count; i++)
        bytes += box_volume(lattice_box(lattice)) * snapshot->fields[i]->components * snapshot->value_bytes;

    const Path path = snapshot_path(snapshot->folder, snapshot->number);
    Writer writer = {team, path.text};
    if (!writer_open(&writer, bytes, snapshot->field_count, error))
        return false;
    writer_add_attribute(&writer, "time", H5T_NATIVE_DOUBLE, &snapshot->time);
    writer_add_attribute(&writer, "step", H5T_NATIVE_INT64, &snapshot->step);
    writer_add_attribute(&writer, "format_version", H5T_NATIVE_INT, &(int){SNAPSHOT_FORMAT_VERSION});
    writer_begin_group(&writer, model->name);
    writer_add_coordinates(&writer, lattice);
    for (int i = 0; i < snapshot->field_count; i++) {
        const Field *field = snapshot->fields[i];
        if (field->refresh)
            field->refresh(model->self, field_error);
        writer_add_grid(&writer, &(GridArray){field->name, lattice_box(lattice), block->box, field->components,
                                              snapshot->value_bytes, convert, &(Shown){snapshot, field}});
    }
    return writer_close(&writer, error);
}
