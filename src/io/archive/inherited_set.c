#include "io/archive/inherited_set.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Reader *reader;
    Columns *table;
    SetPart part;
    double time; // of the earlier run
} Heir;

static Text path_of(const Heir *heir, const char *name) {
    return text_format("%s/%s", heir->part.group, name);
}

// From a snapshot's dataset [n], [n,3], [n,4] or [n,6].
static void read_shown(const Heir *heir, const Column *column) {
    const SetPart *part = &heir->part;
    const Text dataset = path_of(heir, column->name);
    const int width = column_shown_width(column);
    const Pieces pieces = pieces_of(box_of_run(part->first, part->count), PIECE_CELLS / width);
    double *values = ALLOCATE(double, width *pieces.cells);
    for (int64_t index = 0, row = part->first_row; index < pieces.count; index++) {
        const Box run = pieces_at(&pieces, index), table = {{0, run.low[0], 0}, {width, run.high[0], 1}};
        reader_get_box(heir->reader, dataset.text, width > 1 ? table : run, H5T_NATIVE_DOUBLE, values);
        for (int64_t i = 0; i < box_extent(run, 0); i++, row++)
            for (int c = 0; c < column->components; c++)
                columns_take(heir->table, column, c, row, values[i * width + c]);
    }
    free(values);
}

// A checkpoint counts places from its own origin, and may not have wrapped them yet. With the same origin they keep
// their bits.
static void move_places(const Heir *heir, const Column *column) {
    Columns earlier = {.velocity = columns_find(heir->table, "velocity")};
    if (earlier.velocity)
        reader_get_attribute(heir->reader, heir->part.group, TABLE_LEAD, H5T_NATIVE_DOUBLE, &earlier.lead);
    reader_get_box(heir->reader, path_of(heir, TABLE_ORIGIN).text, box_of_run(0, 3), H5T_NATIVE_DOUBLE, earlier.origin);
    reader_get_box(heir->reader, path_of(heir, TABLE_PERIOD).text, box_of_run(0, 3), H5T_NATIVE_DOUBLE, earlier.period);
    for (int c = 0; c < column->components; c++) {
        earlier.origin[c] -= heir->table->origin[c];
        for (int64_t row = heir->part.first_row; row < heir->table->count; row++)
            column_set(column, c, row, columns_show(&earlier, column, c, row));
    }
}

// Returns false if the file lacks the column. A single component lies in both kinds of file alike.
static bool read_column(const Heir *heir, const Column *column) {
    if (reader_has(heir->reader, saved_sets_dataset(heir->part.group, column, 0).text)) {
        saved_sets_read_column(heir->reader, &heir->part, column);
    } else if (reader_has(heir->reader, path_of(heir, column->name).text)) {
        read_shown(heir, column);
    } else {
        return false;
    }
    for (int64_t row = heir->part.first_row; column->flags & COLUMN_TIME && row < heir->table->count; row++)
        column_set(column, 0, row, column_get(column, 0, row) - heir->time);
    return true;
}

static void remove_departed(const Heir *heir) {
    const Text dataset = path_of(heir, TABLE_HAS_LEFT);
    if (!reader_has(heir->reader, dataset.text))
        return;
    const Pieces pieces = pieces_of(box_of_run(heir->part.first, heir->part.count), PIECE_CELLS);
    unsigned char *has_left = ALLOCATE(unsigned char, pieces.cells);
    int64_t row = heir->part.first_row, kept = row;
    for (int64_t index = 0; index < pieces.count; index++) {
        reader_get_box(heir->reader, dataset.text, pieces_at(&pieces, index), H5T_NATIVE_UCHAR, has_left);
        for (int64_t i = 0; i < box_extent(pieces_at(&pieces, index), 0); i++, row++)
            if (!has_left[i])
                columns_copy_row(heir->table, row, kept++);
    }
    heir->table->count = kept;
    free(has_left);
}

void inherited_set_read(Reader *reader, Team *team, const Particles *particles, int set) {
    Columns *table = particles->table;
    Heir heir = {reader, table, saved_sets_append_share(reader, team, particles, set)};
    reader_get_attribute(reader, ".", "time", H5T_NATIVE_DOUBLE, &heir.time);
    particles->sets[set].is_inherited = true;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = table->list[i];
        if ((column->flags & COLUMN_GIVEN || strcmp(column->name, "id") == 0) && !read_column(&heir, column))
            particles->sets[set].lacking |= UINT64_C(1) << i;
    }
    if (reader_has(reader, path_of(&heir, TABLE_ORIGIN).text))
        move_places(&heir, columns_find(table, "position"));
    if (table->links.table) {
        read_column(&heir, table->links.count);
        saved_sets_read_links(reader, team, &heir.part, &table->links);
    }
    remove_departed(&heir);
}
