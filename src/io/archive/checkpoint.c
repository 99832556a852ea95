#include "io/archive/checkpoint.h"

#include "core/memory.h"
#include "io/archive/library.h"
#include "io/archive/saved_sets.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static hid_t number_type(const Number *number) {
    return number->flags & NUMBER_IS_COUNT ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
}

typedef struct {
    const Block *block;
    real *values;
} Stored;

static void gather(const void *source, Box piece, void *values) {
    const Stored *stored = source;
    real *next = values;
    for (Row row = row_first(stored->block, piece); row.valid; row_next(&row), next += row.length)
        memcpy(next, stored->values + row.index, (size_t)row.length * sizeof(real));
}

static void scatter(const Stored *stored, Box piece, const real *values) {
    for (Row row = row_first(stored->block, piece); row.valid; row_next(&row), values += row.length)
        memcpy(stored->values + row.index, values, (size_t)row.length * sizeof(real));
}

static void write_state(Writer *writer, const State *state) {
    for (const Number *number = state->numbers; number < state->numbers + state->number_count; number++)
        if (number->length)
            writer_add_list(writer, number->name, H5T_NATIVE_DOUBLE, number->value, number->length);
        else if (number->flags & NUMBER_SAVED)
            writer_add_attribute(writer, number->name, number_type(number), number->value);
    if (!state->block)
        return;
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        for (int c = 0; c < field->components && field->flags & FIELD_SAVED; c++) {
            const Block *block = state->block;
            const Lattice *lattice = &block->layout.lattice;
            const int location = field_location(field, c);
            if (field->arrays[c])
                writer_add_grid(writer, &(GridArray){field_component_name(field, c).text,
                                                     lattice_points(lattice, lattice_box(lattice), location),
                                                     lattice_points(lattice, block->box, location), 1, sizeof(real),
                                                     gather, &(Stored){block, field->arrays[c]}});
        }
}

static int64_t saved_bytes(const State *state) {
    const Lattice *lattice = &state->block->layout.lattice;
    int64_t values = 0;
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        for (int c = 0; c < field->components && field->flags & FIELD_SAVED; c++)
            if (field->arrays[c])
                values += box_volume(lattice_points(lattice, lattice_box(lattice), field_location(field, c)));
    return values * (int64_t)sizeof(real);
}

static void measure_model(Team *team, const State *state, int64_t *bytes, int64_t *objects) {
    *objects += (int64_t)(state->number_count + 3 * state->field_count);
    for (size_t i = 0; i < state->number_count; i++)
        *bytes += state->numbers[i].length * (int64_t)sizeof(double);
    if (state->block) {
        const Region region = region_whole(&state->block->layout.lattice);
        *bytes += writer_coordinate_bytes(&region) + saved_bytes(state);
    }
    if (state->particles.table)
        saved_sets_measure(team, &state->particles, bytes, objects);
}

// A model that is nothing but sets keeps its numbers in the group of the first.
static bool has_own_group(const State *state) {
    return state->block || !state->particles.table;
}

static void write_model(Writer *writer, const Model *model) {
    const State *state = model->state;
    if (has_own_group(state)) {
        writer_begin_group(writer, model->name);
        if (state->block) {
            const Region region = region_whole(&state->block->layout.lattice);
            writer_add_coordinates(writer, &region);
        }
        write_state(writer, state);
    }
    for (int set = 0; set < state->particles.set_count; set++) {
        saved_sets_write(writer, model, set);
        if (set == 0 && !has_own_group(state))
            write_state(writer, state);
    }
}

bool checkpoint_write(Team *team, const char *path, const char *case_text, const State *run, Models models,
                      CheckpointAnnex annex, Error *error) {
    const int64_t case_length = (int64_t)strlen(case_text);
    int64_t bytes = case_length + annex.bytes, objects = (int64_t)run->number_count + annex.objects;
    for (int i = 0; i < models.count; i++)
        measure_model(team, models.items[i].state, &bytes, &objects);
    Writer writer = {team, path, .is_guarded = true};
    if (!writer_open(&writer, bytes, objects, error))
        return false;
    writer_add_attribute(&writer, "format_version", H5T_NATIVE_INT, &(int){CHECKPOINT_FORMAT_VERSION});
    write_state(&writer, run);
    writer_add_list(&writer, CHECKPOINT_CASE, H5T_NATIVE_UCHAR, case_text, case_length);
    for (int i = 0; i < models.count; i++)
        write_model(&writer, &models.items[i]);
    if (annex.write)
        annex.write(annex.self, &writer);
    return writer_close(&writer, error);
}

bool archive_check_version(const char *path, int version, int newest_known, Error *error) {
    return version <= newest_known ||
           error_set(error, STATUS_INPUT, "%s has format version %d, and this release of Slurry reads up to %d", path,
                     version, newest_known);
}

// A file that is out of reach, or too new, is not damaged: the run must not go back past it.
static bool can_be_judged(Team *team, const char *path, Error *error) {
    if (team->rank == 0 && (access(path, R_OK) == 0 || file_error(error, "read", path))) {
        int version = 0;
        Reader reader = reader_open(path);
        reader_get_attribute(&reader, ".", "format_version", H5T_NATIVE_INT, &version);
        reader_close(&reader, &(Error){0});
        archive_check_version(path, version, CHECKPOINT_FORMAT_VERSION, error);
    }
    return team_agree(team, error);
}

bool checkpoint_search(Team *team, const char *run_folder, CheckpointSearch *search, Error *error) {
    size_t count = 0, bytes = 0;
    int64_t *steps = NULL;
    if (team->rank == 0) {
        steps = checkpoint_list(run_folder, &count, error);
        bytes = count * sizeof *steps;
    }
    *search = (CheckpointSearch){.damaged_steps = team_share(team, steps, &bytes)};
    count = bytes / sizeof *steps;
    if (!team_agree(team, error))
        return false;
    for (; search->damaged_count < count; search->damaged_count++) {
        const Path path = checkpoint_path(run_folder, search->damaged_steps[search->damaged_count]);
        if (!can_be_judged(team, path.text, error))
            return false;
        const char *damage = reader_find_damage(team, path.text);
        if (!damage) {
            search->path = path;
            return true;
        }
        buffer_print(&search->damage, "%s is damaged: %s\n", path.text, damage);
    }
    return count == 0 || error_set(error, STATUS_RESOURCE, "no checkpoint is whole, and nothing was changed:\n%.*s",
                                   (int)search->damage.length - 1, search->damage.bytes);
}

void checkpoint_search_destroy(CheckpointSearch *search) {
    free(search->damaged_steps);
    free(search->damage.bytes);
}

char *checkpoint_read_case(Team *team, const char *path, Error *error) {
    int64_t length;
    Reader reader = reader_open(path);
    char *text = reader_get_list(&reader, CHECKPOINT_CASE, H5T_NATIVE_UCHAR, &length);
    reader_close(&reader, error);
    if (team_agree(team, error))
        return text;
    free(text);
    return NULL;
}

static void restore_array(Reader *reader, const char *dataset, const Stored *stored, int location) {
    const Lattice *lattice = &stored->block->layout.lattice;
    const Pieces pieces = pieces_of(lattice_points(lattice, stored->block->box, location), PIECE_CELLS);
    real *values = ALLOCATE(real, pieces.cells);
    for (int64_t index = 0; index < pieces.count; index++) {
        reader_get_box(reader, dataset, pieces_at(&pieces, index), library_float_type(sizeof(real)), values);
        scatter(stored, pieces_at(&pieces, index), values);
    }
    free(values);
}

static void restore_state(Reader *reader, const char *group, const State *state) {
    for (const Number *number = state->numbers; number < state->numbers + state->number_count; number++)
        if (number->length)
            reader_get_box(reader, text_format("%s/%s", group, number->name).text,
                           (Box){.high = {number->length, 1, 1}}, H5T_NATIVE_DOUBLE, number->value);
        else if (number->flags & NUMBER_SAVED)
            reader_get_attribute(reader, group, number->name, number_type(number), number->value);
    if (!state->block)
        return;
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        for (int c = 0; c < field->components && field->flags & FIELD_SAVED; c++) {
            const Text dataset = text_format("%s/%s", group, field_component_name(field, c).text);
            if (field->arrays[c] && (!(field->flags & FIELD_OPTIONAL) || reader_has(reader, dataset.text)))
                restore_array(reader, dataset.text, &(Stored){state->block, field->arrays[c]},
                              field_location(field, c));
        }
}

bool checkpoint_restore(Team *team, const char *path, const State *run, Models models, Error *error) {
    Reader reader = reader_open(path);
    restore_state(&reader, ".", run);
    for (const Model *model = models.items; model < models.items + models.count; model++) {
        State *state = model->state;
        restore_state(&reader, has_own_group(state) ? model->name : state->particles.sets[0].name, state);
        if (state->particles.table)
            saved_sets_restore(&reader, team, &state->particles);
    }
    reader_close(&reader, error);
    return team_agree(team, error);
}
