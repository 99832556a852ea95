#include "sim/initial.h"

#include "io/archive/checkpoint.h"
#include "io/archive/resample.h"
#include "io/output/snapshot.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char KEY[] = "initial.from";

const Option INITIAL_OPTIONS[] = {
    {"from", OPTION_PATH, offsetof(InitialSettings, from),
     .help = "An earlier run's folder, checkpoint or snapshot. Its fields take the place of the initial values, on "
             "any grid that its domain covers. Time starts at 0."},
    {0},
};

static Path last_snapshot(Team *team, const char *run_folder, Error *error) {
    int64_t last = -1;
    if (team->rank == 0) {
        size_t count;
        int64_t *numbers =
            file_list_numbered(path_format("%s/" SNAPSHOT_FOLDER, run_folder).text, ".h5", &count, error);
        last = count ? numbers[0] : -1;
        free(numbers);
    }
    MPI_Bcast(&last, 1, MPI_INT64_T, 0, team->comm);
    if (last < 0)
        error_at_key(error, KEY, "%s holds no checkpoint and no snapshot", run_folder);
    return snapshot_path(run_folder, last);
}

static bool choose_in_folder(Team *team, const char *run_folder, Path *file, Buffer *notes, Error *error) {
    CheckpointSearch search;
    if (checkpoint_search(team, run_folder, &search, error)) {
        *file = search.path.text[0] ? search.path : last_snapshot(team, run_folder, error);
        if (search.damaged_count)
            buffer_print(notes, "%s", search.damage.bytes);
    }
    checkpoint_search_destroy(&search);
    return team_agree(team, error);
}

// Returns whether the file is a checkpoint.
static bool inspect(const char *path, const char *model_name, const Lattice *lattice, Error *error) {
    Reader reader = reader_open(path);
    int version = 0;
    reader.failed |= !reader_get_attribute(&reader, ".", "format_version", H5T_NATIVE_INT, &version);
    const bool is_checkpoint = reader_has(&reader, CHECKPOINT_CASE);
    Text extent;
    if (archive_check_version(path, version, is_checkpoint ? CHECKPOINT_FORMAT_VERSION : SNAPSHOT_FORMAT_VERSION,
                              error) &&
        !resample_covers(&reader, model_name, lattice, &extent) && !reader.failed)
        error_at_key(error, KEY, "the domain of %s, from %s, does not cover this one", path, extent.text);
    if (!reader_close(&reader, &(Error){0}))
        error_at_key(error, KEY, "%s is damaged, or is no snapshot or checkpoint of a %s", path, model_name);
    return is_checkpoint;
}

bool initial_find(Team *team, const char *from, const char *model_name, const Lattice *lattice, Path *file,
                  Buffer *notes, Error *error) {
    struct stat status = {0};
    if (stat(from, &status) != 0 || access(from, R_OK) != 0)
        error_at_key(error, KEY, "cannot read %s: %m", from);
    *file = path_format("%s", from);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (!team_agree(team, error) || (is_folder && !choose_in_folder(team, from, file, notes, error)))
        return false;
    const bool is_checkpoint = inspect(file->text, model_name, lattice, error);
    if (!team_agree(team, error))
        return false;
    const char *damage = is_checkpoint && !is_folder ? reader_find_damage(team, from) : NULL;
    return !damage || error_at_key(error, KEY, "%s is damaged: %s", from, damage);
}

bool initial_inherit(Team *team, const char *file, const Model *model, Buffer *notes, Error *error) {
    const State *state = model->state;
    if (!model->operations->seed(model->self, error) || !state->block)
        return error->status == STATUS_OK;
    Reader reader = reader_open(file);
    Text taken = {""};
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        if (field->flags & FIELD_INHERITED && resample_field(&reader, model->name, state->block, field))
            text_append(&taken, "%s%s", taken.text[0] ? ", " : "", field->name);
    if (reader_close(&reader, error) && !taken.text[0])
        error_at_key(error, KEY, "%s holds none of the fields that the %s starts from", file, model->name);
    buffer_print(notes, "the initial %s comes from %s\n", taken.text, file);
    return team_agree(team, error);
}
