#include "io/archive/reader.h"

#include "core/memory.h"
#include "core/real.h"
#include "io/archive/library.h"

#include <stdlib.h>

static hid_t checked(Reader *reader, hid_t result) {
    reader->failed |= result < 0;
    return result;
}

// The MPI-IO driver takes no file lock, which some parallel file systems would refuse.
Reader reader_open(const char *path) {
    library_silence();
    Reader reader = {path};
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_SELF, MPI_INFO_NULL);
    reader.file = checked(&reader, H5Fopen(path, H5F_ACC_RDONLY, access));
    H5Pclose(access);
    return reader;
}

bool reader_close(Reader *reader, Error *error) {
    H5Fclose(reader->file);
    return !reader->failed ||
           error_set(error, STATUS_RESOURCE, "cannot read %s: it is damaged, or no file of Slurry's", reader->path);
}

bool reader_has(Reader *reader, const char *object) {
    return H5Lexists(reader->file, object, H5P_DEFAULT) > 0;
}

bool reader_get_attribute(Reader *reader, const char *object, const char *name, hid_t type, void *value) {
    if (checked(reader, H5Aexists_by_name(reader->file, object, name, H5P_DEFAULT)) <= 0)
        return false;
    const hid_t attribute = H5Aopen_by_name(reader->file, object, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    checked(reader, H5Sget_simple_extent_npoints(space) == 1 ? H5Aread(attribute, type, value) : -1);
    H5Sclose(space);
    H5Aclose(attribute);
    return !reader->failed;
}

Box reader_shape(Reader *reader, const char *dataset, int *components) {
    const hid_t opened = H5Dopen2(reader->file, dataset, H5P_DEFAULT), space = H5Dget_space(opened);
    hsize_t shape[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    H5Dclose(opened);
    *components = rank == 4 && shape[3] == 3 ? 3 : 1;
    if (rank == 1)
        return (Box){.high = {(int64_t)shape[0], 1, 1}};
    if (rank == 2)
        return (Box){.high = {(int64_t)shape[1], (int64_t)shape[0], 1}};
    reader->failed |= rank != 3 && *components != 3;
    return reader->failed ? (Box){0} : (Box){.high = {(int64_t)shape[2], (int64_t)shape[1], (int64_t)shape[0]}};
}

void reader_get_box(Reader *reader, const char *dataset, Box box, hid_t type, void *values) {
    const hid_t opened = H5Dopen2(reader->file, dataset, H5P_DEFAULT);
    const hid_t in_file = piece_select(opened, box), in_memory = piece_in_memory(in_file);
    checked(reader, H5Dread(opened, type, in_memory, in_file, H5P_DEFAULT, values));
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Dclose(opened);
}

void *reader_get_list(Reader *reader, const char *dataset, hid_t type, int64_t *count) {
    int components;
    const Box whole = reader_shape(reader, dataset, &components);
    reader->failed |= components != 1 || box_volume(whole) != whole.high[0];
    *count = reader->failed ? 0 : whole.high[0];
    void *values = memory_allocate((size_t)*count + 1, H5Tget_size(type));
    if (*count)
        reader_get_box(reader, dataset, whole, type, values);
    return values;
}

typedef struct {
    Reader reader;
    const Team *team;
    int64_t pieces_seen;
    uint64_t imbalance; // this rank's share of the sums, less on rank 0 the stored ones
    void *values;
} Audit;

static void audit_dataset(Audit *audit, const char *name, hid_t stored_type) {
    Reader *reader = &audit->reader;
    const hid_t type = H5Tget_native_type(stored_type, H5T_DIR_DEFAULT);
    uint64_t stored = 0;
    int components;
    const Box whole = reader_shape(reader, name, &components);
    reader->failed |= components != 1 || H5Tget_size(type) > sizeof(double) ||
                      !reader_get_attribute(reader, name, CHECKSUM_ATTRIBUTE, H5T_NATIVE_UINT64, &stored);
    audit->imbalance -= audit->team->rank == 0 ? stored : 0;

    const Pieces pieces = pieces_of(whole, PIECE_CELLS);
    for (int64_t index = 0; index < pieces.count && !reader->failed; index++) {
        if (audit->pieces_seen++ % audit->team->size != audit->team->rank)
            continue;
        reader_get_box(reader, name, pieces_at(&pieces, index), type, audit->values);
        audit->imbalance += piece_checksum(whole, pieces_at(&pieces, index), audit->values, H5Tget_size(type));
    }
    H5Tclose(type);
}

// Opening an object checks its header.
static herr_t audit_object(hid_t root, const char *name, const H5L_info_t *link, void *self) {
    (void)link;
    Audit *audit = self;
    const hid_t object = checked(&audit->reader, H5Oopen(root, name, H5P_DEFAULT));
    if (H5Iget_type(object) == H5I_DATASET) {
        const hid_t type = H5Dget_type(object);
        audit_dataset(audit, name, type);
        H5Tclose(type);
    }
    H5Oclose(object);
    return audit->reader.failed ? -1 : 0;
}

const char *reader_find_damage(Team *team, const char *path) {
    Audit audit = {reader_open(path), team, .values = ALLOCATE(double, PIECE_CELLS)};
    const bool opened = !audit.reader.failed;
    checked(&audit.reader, H5Lvisit(audit.reader.file, H5_INDEX_NAME, H5_ITER_INC, audit_object, &audit));
    free(audit.values);
    double faults[] = {!opened, !reader_close(&audit.reader, &(Error){0})};
    team_max(team, faults, LENGTH(faults));
    const bool balances = team_sum_wrapping(team, audit.imbalance) == 0;
    return faults[0] > 0   ? "it is cut short or its header is broken"
           : faults[1] > 0 ? "part of it cannot be read"
           : !balances     ? "its values do not match their checksums"
                           : NULL;
}
