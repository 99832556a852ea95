#include "io/output/snapshot.h"

#include "core/memory.h"

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Fields are converted and written in pieces of this many cells, which stay in cache and far below MPI's 2 GB limit.
enum { PIECE_CELLS = 1 << 18, METADATA_BYTES = 1 << 15 };

typedef struct {
    Team *team;
    const Snapshot *snapshot;
    const Block *block;
    hid_t file, group, value_type;
    bool failed; // on this rank. It carries on with every collective call, so that no other rank is left waiting.
} Writer;

static hid_t checked(Writer *writer, hid_t result) {
    writer->failed |= result < 0;
    return result;
}

Text snapshot_library_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    return text_format("%u.%u.%u", major, minor, release);
}

static void write_attribute(Writer *writer, const char *name, hid_t type, const void *value) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = checked(writer, H5Acreate2(writer->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    checked(writer, H5Awrite(attribute, type, value));
    H5Aclose(attribute);
    H5Sclose(space);
}

static hid_t create_dataset(Writer *writer, const char *name, hid_t type, int rank, const hsize_t *shape) {
    const hid_t space = H5Screate_simple(rank, shape, NULL), properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(properties, false); // the same run gives the same bytes
    const hid_t dataset = H5Dcreate2(writer->group, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Pclose(properties);
    H5Sclose(space);
    return checked(writer, dataset);
}

static void write_coordinates(Writer *writer, int axis) {
    const Lattice *lattice = &writer->block->layout.lattice;
    const hsize_t count = (hsize_t)lattice->cells[axis] + 1;
    const hid_t dataset = create_dataset(writer, (char[]){"xyz"[axis], '\0'}, H5T_NATIVE_DOUBLE, 1, &count);
    if (writer->team->rank == 0) {
        double *faces = ALLOCATE(double, count);
        for (hsize_t i = 0; i < count; i++)
            faces[i] = lattice->origin[axis] + (double)i * lattice->spacing[axis];
        checked(writer, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, faces));
        free(faces);
    }
    checked(writer, H5Dclose(dataset));
}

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

static void convert(const Writer *writer, const Field *field, Box piece, void *values) {
    const bool single = writer->snapshot->value_bytes == sizeof(float);
    if (field->components == 3 && single)
        convert_piece(writer->block, field, piece, values, 3, sizeof(float));
    else if (field->components == 3)
        convert_piece(writer->block, field, piece, values, 3, sizeof(double));
    else if (single)
        convert_piece(writer->block, field, piece, values, 1, sizeof(float));
    else
        convert_piece(writer->block, field, piece, values, 1, sizeof(double));
}

static void write_piece(Writer *writer, hid_t dataset, const Field *field, Box piece, void *values) {
    convert(writer, field, piece, values);
    hsize_t start[4] = {0}, count[4] = {[3] = (hsize_t)field->components};
    for (int axis = 0; axis < 3; axis++) {
        start[2 - axis] = (hsize_t)piece.low[axis];
        count[2 - axis] = (hsize_t)box_extent(piece, axis);
    }
    const hid_t in_file = H5Dget_space(dataset);
    const hid_t in_memory = H5Screate_simple(field->components > 1 ? 4 : 3, count, NULL);
    if (box_volume(piece) > 0)
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    else
        H5Sselect_none(in_file);

    // A slab is one stretch of the file and needs no help. Other boxes are many short ones, which MPI-IO merges.
    const Layout *layout = &writer->block->layout;
    const bool slabs = layout->parts[writer->block->dim - 1] == writer->team->size;
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, slabs ? H5FD_MPIO_INDEPENDENT : H5FD_MPIO_COLLECTIVE);
    checked(writer, H5Dwrite(dataset, writer->value_type, in_memory, in_file, transfer, values));
    H5Pclose(transfer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

static void write_field(Writer *writer, const Field *field) {
    const Block *block = writer->block;
    const int64_t *cells = block->layout.lattice.cells;
    const hsize_t shape[4] = {(hsize_t)cells[2], (hsize_t)cells[1], (hsize_t)cells[0], (hsize_t)field->components};
    const hid_t dataset = create_dataset(writer, field->name, writer->value_type, field->components > 1 ? 4 : 3, shape);

    // Every rank makes as many calls as the one with the largest box.
    const Box largest = layout_largest_box(&block->layout);
    const int slowest = block->dim - 1;
    const int64_t layer_cells = box_volume(box_layer(largest, slowest, 0));
    const int64_t layers = 1 + PIECE_CELLS / (layer_cells + 1);
    const int64_t piece_cells = layers < box_extent(largest, slowest) ? layers * layer_cells : box_volume(largest);
    void *values = memory_allocate((size_t)(piece_cells * field->components), (size_t)writer->snapshot->value_bytes);
    for (int64_t first = 0; first < box_extent(largest, slowest); first += layers) {
        Box piece = box_shifted(block->box, slowest, first);
        piece.high[slowest] = piece.low[slowest] + layers;
        write_piece(writer, dataset, field, box_intersection(piece, block->box), values);
    }
    free(values);
    checked(writer, H5Dclose(dataset));
}

static void write_contents(Writer *writer, Error *field_error) {
    const Snapshot *snapshot = writer->snapshot;
    write_attribute(writer, "time", H5T_NATIVE_DOUBLE, &snapshot->time);
    write_attribute(writer, "step", H5T_NATIVE_INT64, &snapshot->step);
    write_attribute(writer, "format_version", H5T_NATIVE_INT, &(int){SNAPSHOT_FORMAT_VERSION});
    writer->group =
        checked(writer, H5Gcreate2(writer->file, snapshot->model->name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    for (int axis = 0; axis < 3; axis++)
        write_coordinates(writer, axis);
    for (int i = 0; i < snapshot->field_count; i++) {
        const Field *field = snapshot->fields[i];
        if (field->refresh)
            field->refresh(snapshot->model->self, field_error);
        write_field(writer, field);
    }
    checked(writer, H5Gclose(writer->group));
}

static int64_t file_size_bound(const Writer *writer) {
    const Lattice *lattice = &writer->block->layout.lattice;
    int64_t bytes = METADATA_BYTES;
    for (int axis = 0; axis < 3; axis++)
        bytes += (lattice->cells[axis] + 1) * (int64_t)sizeof(double);
    for (int i = 0; i < writer->snapshot->field_count; i++)
        bytes +=
            box_volume(lattice_box(lattice)) * writer->snapshot->fields[i]->components * writer->snapshot->value_bytes;
    return bytes;
}

static bool reserve(Writer *writer, const char *path, int64_t bytes, Error *error) {
    if (writer->team->rank == 0)
        file_reserve(path, bytes, error);
    return team_agree(writer->team, error);
}

static bool agree_on_library(Writer *writer, const char *path, Error *error) {
    if (writer->failed)
        error_set(error, STATUS_RESOURCE, "cannot write %s: HDF5 reported a failure", path);
    return team_agree(writer->team, error);
}

// A write or a close that meets a full disk crashes or hangs in MPI-IO. So the space is claimed first: a little before
// the file is created, to be sure that it can be closed, and all of it afterwards, since creation truncates.
static bool write_file(Writer *writer, const char *path, Error *field_error, Error *error) {
    if (!reserve(writer, path, METADATA_BYTES, error))
        return false;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, writer->team->comm, MPI_INFO_NULL);
    writer->file = checked(writer, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    if (!agree_on_library(writer, path, error))
        return false;

    if (reserve(writer, path, METADATA_BYTES, error) && reserve(writer, path, file_size_bound(writer), error))
        write_contents(writer, field_error);
    checked(writer, H5Fclose(writer->file));
    return agree_on_library(writer, path, error);
}

bool snapshot_write(Team *team, const Snapshot *snapshot, Error *field_error, Error *error) {
    Writer writer = {team, snapshot, snapshot->model->state->block,
                     .value_type = snapshot->value_bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE};
    const Path path = path_format("%s/%s", snapshot->folder, snapshot_name(snapshot).text);
    const Path partial = path_partial(path.text);

    bool written = false;
    H5E_BEGIN_TRY {
        written = write_file(&writer, partial.text, field_error, error);
    }
    H5E_END_TRY;
    if (team->rank == 0 && written && rename(partial.text, path.text) != 0)
        written = file_error(error, "write", path.text);
    if (team->rank == 0 && !written)
        unlink(partial.text);
    return team_agree(team, error);
}
