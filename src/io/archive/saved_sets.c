#include "io/archive/saved_sets.h"

#include "core/memory.h"
#include "io/archive/library.h"

#include <stdlib.h>
#include <string.h>

#define LINKS_PREFIX "links."
#define TABLE_CUTS "table.cuts"     // in the first set's group
#define TABLE_SHARES "table.shares" // the set's count on each rank
#define TABLE_PLACES "table.places" // each row's place on its rank; absent if the set has the table to itself

enum { MOST_TABLE_OBJECTS = 8 };

static hid_t stored_type(const Column *column) {
    return column->flags & COLUMN_INTEGER ? H5T_NATIVE_INT64 : library_float_type(column_value_bytes(column));
}

static Text dataset_name(const char *prefix, const Column *column, int component) {
    static const char *const OF_VECTOR[] = {"_x", "_y", "_z"}, *const OF_TENSOR[] = {"_xx", "_xy", "_xz",
                                                                                     "_yy", "_yz", "_zz"};
    if (column->components == 4)
        return text_format("%s%s_%d", prefix, column->name, component);
    const char *ending = column->components > 3   ? OF_TENSOR[component]
                         : column->components > 1 ? OF_VECTOR[component]
                                                  : "";
    return text_format("%s%s%s", prefix, column->name, ending);
}

static bool is_saved(const Column *column) {
    return column->flags & COLUMN_SAVED;
}

static int64_t link_field(const Column *column, int64_t row) {
    return *(const int64_t *)column_at(column, 0, row);
}

static void add_up_columns(const Columns *table, int64_t rows, int64_t *bytes, int64_t *datasets) {
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = table->list[i];
        const int64_t components = is_saved(column) ? column->components : 0;
        *bytes += rows * components * (int64_t)column_value_bytes(column);
        *datasets += components;
    }
}

void saved_sets_measure(Team *team, const Particles *particles, int64_t *bytes, int64_t *objects) {
    const Columns *table = particles->table;
    int64_t own = table->count * (particles->membership ? (int64_t)sizeof(int64_t) + 1 : 1), links = 0;
    int64_t datasets = MOST_TABLE_OBJECTS;
    add_up_columns(table, table->count, &own, &datasets);
    for (int64_t row = 0; table->links.table && row < table->count; row++)
        links += link_field(table->links.count, row);
    if (table->links.table)
        add_up_columns(table->links.table, links, &own, &datasets);
    own += particles->set_count * (int64_t)sizeof(int64_t);
    *bytes += (int64_t)team_sum_wrapping(team, (uint64_t)own) + particles->cut_count * (int64_t)sizeof(double);
    *objects += particles->set_count * datasets;
}

// One component of a column, of the selected rows or of their links.
typedef struct {
    const Selection *selection;
    const Column *column;
    int component;
    int64_t index, link; // how far a walk through the links has come
} Source;

KERNEL void copy_value(void *to, const void *from, size_t bytes) {
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, sizeof(float));
}

static void gather_rows(void *self, int64_t first, int64_t count, void *values) {
    const Source source = *(const Source *)self;
    const size_t bytes = column_value_bytes(source.column);
    for (int64_t i = 0; i < count; i++)
        copy_value((char *)values + (size_t)i * bytes,
                   column_at(source.column, source.component, source.selection->rows[first + i]), bytes);
}

static void gather_links(void *self, int64_t first, int64_t count, void *values) {
    (void)first;
    Source *source = self;
    const Links *links = &source->selection->model->state->particles.table->links;
    const int64_t *rows = source->selection->rows;
    const size_t bytes = column_value_bytes(source->column);
    for (int64_t i = 0; i < count; i++) {
        for (; source->link == link_field(links->count, rows[source->index]); source->index++)
            source->link = 0;
        const int64_t link = link_field(links->first, rows[source->index]) + source->link++;
        copy_value((char *)values + (size_t)i * bytes, column_at(source->column, source->component, link), bytes);
    }
}

static void gather_departures(void *self, int64_t first, int64_t count, void *values) {
    const Selection *selection = self;
    const Model *model = selection->model;
    for (int64_t i = 0; i < count; i++)
        ((unsigned char *)values)[i] = model->state->particles.has_left(model->self, selection->rows[first + i]);
}

// `array` has its rows and its `gather` set.
static void write_columns(Writer *writer, const Selection *selection, const Columns *table, const char *prefix,
                          RowArray array) {
    for (size_t i = 0; i < table->column_count; i++)
        for (int c = 0; c < table->list[i]->components && is_saved(table->list[i]); c++) {
            const Text name = dataset_name(prefix, table->list[i], c);
            writer_add_column(writer, &(RowArray){name.text, stored_type(table->list[i]), array.rows, 0, array.gather,
                                                  &(Source){selection, table->list[i], c}});
        }
}

static void write_links(Writer *writer, const Selection *selection, const Links *links) {
    int64_t count = 0;
    for (int64_t i = 0; i < selection->share.count; i++)
        count += link_field(links->count, selection->rows[i]);
    write_columns(writer, selection, links->table, LINKS_PREFIX,
                  (RowArray){.rows = writer_share_rows(writer->team, count), .gather = gather_links});
}

static void describe_table(Writer *writer, Selection *selection) {
    const Particles *particles = &selection->model->state->particles;
    const Team *team = writer->team;
    writer_add_list(writer, TABLE_ORIGIN, H5T_NATIVE_DOUBLE, particles->table->origin, 3);
    writer_add_list(writer, TABLE_PERIOD, H5T_NATIVE_DOUBLE, particles->table->period, 3);
    writer_add_attribute(writer, TABLE_LEAD, H5T_NATIVE_DOUBLE, &particles->table->lead);
    writer_add_rows(writer, TABLE_SHARES, H5T_NATIVE_INT64, &selection->share.count, (Rows){team->rank, 1, team->size},
                    0);
    if (selection->set == 0 && particles->cut_count)
        writer_add_list(writer, TABLE_CUTS, H5T_NATIVE_DOUBLE, particles->cuts, particles->cut_count);
    if (particles->membership)
        writer_add_rows(writer, TABLE_PLACES, H5T_NATIVE_INT64, selection->rows, selection->share, 0);
    if (particles->has_left)
        writer_add_column(
            writer, &(RowArray){TABLE_HAS_LEFT, H5T_NATIVE_UCHAR, selection->share, 0, gather_departures, selection});
}

void saved_sets_write(Writer *writer, const Model *model, int set) {
    const Columns *table = model->state->particles.table;
    Selection selection = selection_of_all(writer->team, model, set);
    selection_begin_group(&selection, writer);
    describe_table(writer, &selection);
    write_columns(writer, &selection, table, "", (RowArray){.rows = selection.share, .gather = gather_rows});
    if (table->links.table)
        write_links(writer, &selection, &table->links);
    selection_destroy(&selection);
}

static Text inside(const char *group, const char *name) {
    return text_format("%s/%s", group, name);
}

Text saved_sets_dataset(const char *group, const Column *column, int component) {
    return dataset_name(inside(group, "").text, column, component);
}

static void read_column(Reader *reader, const SetPart *part, const char *prefix, const Column *column) {
    const Pieces pieces = pieces_of(box_of_run(part->first, part->count), PIECE_CELLS);
    const size_t bytes = column_value_bytes(column);
    char *values = memory_allocate((size_t)pieces.cells, bytes);
    for (int c = 0; c < column->components; c++)
        for (int64_t index = 0; index < pieces.count; index++) {
            const Box piece = pieces_at(&pieces, index);
            const Text dataset = dataset_name(inside(part->group, prefix).text, column, c);
            reader_get_box(reader, dataset.text, piece, stored_type(column), values);
            for (int64_t i = 0; i < box_extent(piece, 0); i++)
                copy_value(column_at(column, c, set_part_row(part, piece.low[0] - part->first + i)),
                           values + (size_t)i * bytes, bytes);
        }
    free(values);
}

void saved_sets_read_column(Reader *reader, const SetPart *part, const Column *column) {
    read_column(reader, part, "", column);
}

// The ranks' parts follow each other in the file, and so do their links.
void saved_sets_read_links(Reader *reader, Team *team, const SetPart *part, const Links *links) {
    int64_t count = 0;
    for (int64_t i = 0; i < part->count; i++) {
        *(int64_t *)column_at(links->first, 0, set_part_row(part, i)) = links->table->count + count;
        count += link_field(links->count, set_part_row(part, i));
    }
    const SetPart all = {part->group, writer_share_rows(team, count).first, count,
                         .first_row = columns_append(links->table, count)};
    for (size_t i = 0; i < links->table->column_count; i++) {
        const Column *column = links->table->list[i];
        if (is_saved(column) &&
            reader_has(reader, dataset_name(inside(part->group, LINKS_PREFIX).text, column, 0).text))
            read_column(reader, &all, LINKS_PREFIX, column);
    }
}

static void enrol(const Particles *particles, const SetPart *part, int set) {
    for (int64_t i = 0; particles->membership && i < part->count; i++)
        column_set(particles->membership, 0, set_part_row(part, i), set);
}

int saved_sets_dimension(Reader *reader, const char *name) {
    int dimension = 0;
    if (reader_has(reader, name))
        reader_get_attribute(reader, name, DIMENSION_ATTRIBUTE, H5T_NATIVE_INT, &dimension);
    return dimension;
}

int64_t saved_sets_count(Reader *reader, const char *name) {
    return reader_shape(reader, inside(name, "id").text, &(int){0}).high[0];
}

SetPart saved_sets_append_share(Reader *reader, const Team *team, const Particles *particles, int set) {
    const char *group = particles->sets[set].name;
    const Portion share = team_portion(saved_sets_count(reader, group), team->rank, team->size);
    const int64_t count = share.end - share.first;
    const SetPart part = {group, share.first, count, .first_row = columns_append(particles->table, count)};
    enrol(particles, &part, set);
    return part;
}

// The rows of a set that this rank wrote. Returns false if another number of ranks wrote them.
static bool find_own(Reader *reader, const Team *team, const char *group, SetPart *part) {
    int64_t ranks, *shares = reader_get_list(reader, inside(group, TABLE_SHARES).text, H5T_NATIVE_INT64, &ranks);
    *part = (SetPart){group, .count = ranks == team->size ? shares[team->rank] : 0};
    for (int rank = 0; ranks == team->size && rank < team->rank; rank++)
        part->first += shares[rank];
    free(shares);
    return ranks == team->size;
}

// For the caller to free.
static int64_t *read_places(Reader *reader, const SetPart *part, int64_t row_count) {
    int64_t *places = ALLOCATE(int64_t, part->count);
    const Pieces pieces = pieces_of(box_of_run(part->first, part->count), PIECE_CELLS);
    for (int64_t index = 0; index < pieces.count; index++)
        reader_get_box(reader, inside(part->group, TABLE_PLACES).text, pieces_at(&pieces, index), H5T_NATIVE_INT64,
                       places + index * pieces.cells);
    for (int64_t i = 0; i < part->count; i++)
        if (places[i] < 0 || places[i] >= row_count) {
            reader->failed = true;
            places[i] = 0;
        }
    return places;
}

static void read_part(Reader *reader, Team *team, const SetPart *part, const Columns *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (is_saved(table->list[i]))
            saved_sets_read_column(reader, part, table->list[i]);
    if (table->links.table)
        saved_sets_read_links(reader, team, part, &table->links);
}

static void restore_in_place(Reader *reader, Team *team, const Particles *particles, SetPart parts[]) {
    int64_t count = 0;
    for (int set = 0; set < particles->set_count; set++)
        count += parts[set].count;
    columns_append(particles->table, count);
    for (int set = 0; set < particles->set_count; set++) {
        int64_t *places = particles->membership ? read_places(reader, &parts[set], count) : NULL;
        parts[set].rows = places;
        enrol(particles, &parts[set], set);
        read_part(reader, team, &parts[set], particles->table);
        free(places);
    }
    if (particles->cut_count)
        reader_get_box(reader, inside(parts->group, TABLE_CUTS).text, box_of_run(0, particles->cut_count),
                       H5T_NATIVE_DOUBLE, particles->cuts);
}

void saved_sets_restore(Reader *reader, Team *team, Particles *particles) {
    SetPart *parts = ALLOCATE(SetPart, particles->set_count);
    reader_get_attribute(reader, particles->sets[0].name, TABLE_LEAD, H5T_NATIVE_DOUBLE, &particles->table->lead);
    particles->is_in_place = true;
    for (int set = 0; set < particles->set_count; set++)
        particles->is_in_place &= find_own(reader, team, particles->sets[set].name, &parts[set]);
    if (particles->is_in_place)
        restore_in_place(reader, team, particles, parts);
    for (int set = 0; set < particles->set_count && !particles->is_in_place; set++) {
        const SetPart share = saved_sets_append_share(reader, team, particles, set);
        read_part(reader, team, &share, particles->table);
    }
    free(parts);
}
