#include "io/archive/writer.h"

#include "core/memory.h"
#include "core/real.h"
#include "io/archive/library.h"
#include "io/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_METADATA_BYTES = 1 << 14, OBJECT_METADATA_BYTES = 1 << 10 };

// Adding a link or attribute to a header costs as much as all before it. More go into a heap, which has checksums too.
enum { MOST_COMPACT = 256 };

static hid_t checked(Writer *writer, hid_t result) {
    writer->failed |= result < 0;
    return result;
}

// Properties of a new file, group or dataset. Its header holds its links and attributes, under one checksum.
static hid_t creation_properties(const Writer *writer, hid_t kind) {
    const hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false); // the same run gives the same bytes
    if (kind == H5P_DATASET_CREATE) {
        H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    } else if (writer->is_guarded) {
        H5Pset_attr_phase_change(properties, MOST_COMPACT, 0);
        H5Pset_link_phase_change(properties, MOST_COMPACT, 0);
    }
    return properties;
}

static void attach(Writer *writer, hid_t object, const char *name, hid_t type, const void *value) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = checked(writer, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    checked(writer, H5Awrite(attribute, type, value));
    H5Aclose(attribute);
    H5Sclose(space);
}

void writer_add_attribute(Writer *writer, const char *name, hid_t type, const void *value) {
    attach(writer, writer->group, name, type, value);
}

static void end_group(Writer *writer) {
    if (writer->group != writer->file)
        checked(writer, H5Gclose(writer->group));
}

void writer_begin_group(Writer *writer, const char *name) {
    end_group(writer);
    const hid_t properties = creation_properties(writer, H5P_GROUP_CREATE);
    writer->group = checked(writer, H5Gcreate2(writer->file, name, H5P_DEFAULT, properties, H5P_DEFAULT));
    H5Pclose(properties);
}

static hid_t create_dataset(Writer *writer, const char *name, hid_t type, int rank, const hsize_t *shape) {
    const hid_t space = H5Screate_simple(rank, shape, NULL);
    const hid_t properties = creation_properties(writer, H5P_DATASET_CREATE);
    const hid_t dataset = H5Dcreate2(writer->group, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Pclose(properties);
    H5Sclose(space);
    return checked(writer, dataset);
}

static void close_dataset(Writer *writer, hid_t dataset, uint64_t checksum) {
    if (writer->is_guarded)
        attach(writer, dataset, CHECKSUM_ATTRIBUTE, H5T_NATIVE_UINT64, &checksum);
    checked(writer, H5Dclose(dataset));
}

void writer_add_list(Writer *writer, const char *name, hid_t type, const void *values, int64_t count) {
    const hid_t dataset = create_dataset(writer, name, type, 1, &(hsize_t){(hsize_t)count});
    const Box whole = {.high = {count, 1, 1}};
    if (writer->team->rank == 0)
        checked(writer, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    close_dataset(writer, dataset, piece_checksum(whole, whole, values, H5Tget_size(type)));
}

void writer_add_coordinates(Writer *writer, const Region *region) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = region_shape(region).high[axis] + 1;
        double *faces = ALLOCATE(double, count);
        for (int64_t i = 0; i < count; i++)
            faces[i] = region_face(region, axis, i);
        writer_add_list(writer, (char[]){"xyz"[axis], '\0'}, H5T_NATIVE_DOUBLE, faces, count);
        free(faces);
    }
}

int64_t writer_coordinate_bytes(const Region *region) {
    const Box shape = region_shape(region);
    return (shape.high[0] + shape.high[1] + shape.high[2] + 3) * (int64_t)sizeof(double);
}

static bool is_one_stretch_of_file(const GridArray *array) {
    const Box mine = array->mine, whole = array->whole;
    return box_volume(mine) == 0 ||
           (box_extent(mine, 0) == whole.high[0] && (box_extent(mine, 1) == whole.high[1] || box_extent(mine, 2) == 1));
}

static void write_piece(Writer *writer, hid_t dataset, hid_t type, hid_t transfer, Box piece, const void *values) {
    const hid_t in_file = piece_select(dataset, piece), in_memory = piece_in_memory(in_file);
    checked(writer, H5Dwrite(dataset, type, in_memory, in_file, transfer, values));
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

Rows writer_share_rows(Team *team, int64_t count) {
    int64_t end;
    MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, team->comm);
    return (Rows){end - count, count, (int64_t)team_sum_wrapping(team, (uint64_t)count)};
}

void writer_add_column(Writer *writer, const RowArray *array) {
    const Rows rows = array->rows;
    const int axis = array->width > 0; // along which the rows run
    const hid_t dataset = create_dataset(writer, array->name, array->type, 1 + axis,
                                         (hsize_t[]){(hsize_t)rows.total, (hsize_t)array->width});
    Box whole = {.high = {array->width, 1, 1}}, mine = whole;
    whole.high[axis] = rows.total;
    mine.low[axis] = rows.first;
    mine.high[axis] = rows.first + rows.count;

    const Pieces pieces = pieces_of(mine, writer->piece_cells ? writer->piece_cells : PIECE_CELLS);
    const size_t value_bytes = H5Tget_size(array->type);
    void *values = memory_set_aside((size_t)pieces.cells, value_bytes);
    uint64_t checksum = 0;
    for (int64_t index = 0; index < pieces.count; index++) {
        const Box piece = pieces_at(&pieces, index);
        array->gather(array->source, piece.low[axis] - rows.first, box_extent(piece, axis), values);
        if (writer->is_guarded)
            checksum += piece_checksum(whole, piece, values, value_bytes);
        write_piece(writer, dataset, array->type, H5P_DEFAULT, piece, values);
    }
    free(values);
    close_dataset(writer, dataset, writer->is_guarded ? team_sum_wrapping(writer->team, checksum) : 0);
}

typedef struct {
    const char *bytes;
    size_t row_bytes;
} Packed;

static void copy_rows(void *source, int64_t first, int64_t count, void *values) {
    const Packed *packed = source;
    memcpy(values, packed->bytes + (size_t)first * packed->row_bytes, (size_t)count * packed->row_bytes);
}

void writer_add_rows(Writer *writer, const char *name, hid_t type, const void *values, Rows rows, int width) {
    Packed packed = {values, (size_t)(width ? width : 1) * H5Tget_size(type)};
    writer_add_column(writer, &(RowArray){name, type, rows, width, copy_rows, &packed});
}

void writer_add_grid(Writer *writer, const GridArray *array) {
    const hid_t type = library_float_type((size_t)array->value_bytes);
    const int64_t *cells = array->whole.high;
    const hsize_t shape[] = {(hsize_t)cells[2], (hsize_t)cells[1], (hsize_t)cells[0], (hsize_t)array->components};
    const hid_t dataset = create_dataset(writer, array->name, type, array->components > 1 ? 4 : 3, shape);

    // Boxes that are many short stretches of the file are left to MPI-IO to merge, in as many calls on every rank.
    const Pieces pieces = pieces_of(array->mine, writer->piece_cells ? writer->piece_cells : PIECE_CELLS);
    double most[] = {(double)pieces.count, !is_one_stretch_of_file(array)};
    team_max(writer->team, most, LENGTH(most));
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, most[1] > 0 ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);

    void *values = memory_set_aside((size_t)(pieces.cells * array->components), (size_t)array->value_bytes);
    uint64_t checksum = 0;
    for (int64_t index = 0; index < (int64_t)most[0]; index++) {
        const Box piece = pieces_at(&pieces, index);
        array->gather(array->source, piece, values);
        if (writer->is_guarded)
            checksum += piece_checksum(array->whole, piece, values, (size_t)array->value_bytes);
        write_piece(writer, dataset, type, transfer, piece, values);
    }
    free(values);
    H5Pclose(transfer);
    close_dataset(writer, dataset, team_sum_wrapping(writer->team, checksum));
}

static bool reserve(Writer *writer, int64_t bytes, Error *error) {
    if (writer->team->rank == 0)
        file_reserve(path_partial(writer->path).text, bytes, error);
    return team_agree(writer->team, error);
}

static bool agree_on_library(Writer *writer, Error *error) {
    if (writer->failed)
        error_set(error, STATUS_RESOURCE, "cannot write %s: HDF5 reported a failure", writer->path);
    return team_agree(writer->team, error);
}

static void create_file(Writer *writer) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = creation_properties(writer, H5P_FILE_CREATE);
    H5Pset_fapl_mpio(access, writer->team->comm, MPI_INFO_NULL);
    if (writer->is_guarded) { // the first format whose metadata has checksums, and no unused gaps
        H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
        H5Pset_meta_block_size(access, 0);
        H5Pset_small_data_block_size(access, 0);
    }
    writer->group = writer->file =
        checked(writer, H5Fcreate(path_partial(writer->path).text, H5F_ACC_TRUNC, creation, access));
    H5Pclose(creation);
    H5Pclose(access);
}

static bool discard(const Writer *writer) {
    if (writer->team->rank == 0)
        unlink(path_partial(writer->path).text);
    return false;
}

// A write or a close that meets a full disk crashes or hangs in MPI-IO. So the space is claimed first: a little before
// the file is created, to be sure that it can be closed, and all of it afterwards, since creation truncates.
bool writer_open(Writer *writer, int64_t data_bytes, int64_t objects, Error *error) {
    library_silence();
    discard(writer); // the last ranks of a killed run may still be writing to its file
    if (!reserve(writer, FILE_METADATA_BYTES, error))
        return discard(writer);
    create_file(writer);
    if (!agree_on_library(writer, error))
        return discard(writer);
    if (reserve(writer, FILE_METADATA_BYTES, error) &&
        reserve(writer, FILE_METADATA_BYTES + objects * OBJECT_METADATA_BYTES + data_bytes, error))
        return true;
    H5Fclose(writer->file);
    return discard(writer);
}

bool writer_close(Writer *writer, Error *error) {
    end_group(writer);
    checked(writer, H5Fclose(writer->file));
    const Path partial = path_partial(writer->path);
    // Each node has its own cache of what its ranks wrote.
    if (agree_on_library(writer, error) && writer->is_guarded)
        file_sync(partial.text, error);
    if (team_agree(writer->team, error) && writer->team->rank == 0 && file_rename(partial.text, writer->path, error) &&
        writer->is_guarded)
        file_sync(path_folder(writer->path).text, error);
    return team_agree(writer->team, error) || discard(writer);
}
