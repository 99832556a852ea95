#include "sim/initial.h"

#include "grid/fluid.h"
#include "io/archive/checkpoint.h"
#include "io/archive/inherited_set.h"
#include "io/archive/resample.h"
#include "io/output/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char KEY[] = "initial.from";

// Of a coordinate: what a snapshot in single precision may have rounded it by.
static const double ROUNDING = 2 * FLT_EPSILON;

const Option INITIAL_OPTIONS[] = {
    {"from", OPTION_PATH, offsetof(InitialSettings, from),
     .help = "An earlier run's folder, checkpoint or snapshot. Its fields take the place of the initial values, on "
             "any grid that its domain covers, and its particles that of `place` in sets of the same name. Time starts "
             "at 0."},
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

// These two return whether the file has something to give.
static bool inspect_fluid(Reader *reader, const Lattice *lattice, Error *error) {
    Text extent;
    if (!reader_has(reader, FLUID_NAME))
        return false;
    if (!resample_covers(reader, FLUID_NAME, lattice, &extent) && !reader->failed)
        error_at_key(error, KEY, "the domain of %s, from %s, does not cover this one", reader->path, extent.text);
    return true;
}

// A flow in a plane extends along z, but particles in a plane do not, so their set is seeded anew.
static bool inspect_set(Reader *reader, ParticleCase heirs, int index, Error *error) {
    const char *name = heirs.sets->names[index];
    const SetSettings *settings = (const SetSettings *)heirs.sets->items + index;
    const int found = saved_sets_dimension(reader, name), dim = heirs.scene->domain.size.dim;
    if (found > dim)
        error_at_key(error, KEY, "%s has %s in 3D, and this case is 2D", reader->path, name);
    if (found != dim && !set_is_seeded(settings) && !reader->failed)
        error_at_key(error, set_key(settings, name).text, "needs %s, since %s has no %dD set of this name",
                     settings->has_bare_place ? "a shape or a file" : "`place` or `emit`", reader->path, dim);
    return found == dim;
}

// Returns whether the file is a checkpoint.
static bool inspect(const char *path, ParticleCase heirs, Error *error) {
    Reader reader = reader_open(path);
    int version = 0;
    reader.failed |= !reader_get_attribute(&reader, ".", "format_version", H5T_NATIVE_INT, &version);
    const bool is_checkpoint = reader_has(&reader, CHECKPOINT_CASE);
    archive_check_version(path, version, is_checkpoint ? CHECKPOINT_FORMAT_VERSION : SNAPSHOT_FORMAT_VERSION, error);
    bool has_something = heirs.fluid && inspect_fluid(&reader, &heirs.fluid->layout->lattice, error);
    for (int i = 0; i < heirs.sets->count; i++)
        has_something |= inspect_set(&reader, heirs, i, error);
    if (!reader_close(&reader, &(Error){0}))
        error_at_key(error, KEY, "%s is damaged, or is no snapshot or checkpoint", path);
    if (!has_something)
        error_at_key(error, KEY,
                     "%s holds nothing that this case could start from: no fluid or set of particles is in both", path);
    return is_checkpoint;
}

bool initial_find(Team *team, const char *from, ParticleCase heirs, Path *file, Buffer *notes, Error *error) {
    struct stat status = {0};
    if (stat(from, &status) != 0 || access(from, R_OK) != 0)
        error_at_key(error, KEY, "cannot read %s: %m", from);
    *file = path_format("%s", from);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (!team_agree(team, error) || (is_folder && !choose_in_folder(team, from, file, notes, error)))
        return false;
    const bool is_checkpoint = inspect(file->text, heirs, error);
    if (!team_agree(team, error))
        return false;
    const char *damage = is_checkpoint && !is_folder ? reader_find_damage(team, from) : NULL;
    return !damage || error_at_key(error, KEY, "%s is damaged: %s", from, damage);
}

void initial_count_sets(const char *file, ParticleCase heirs, SetPlan plans[]) {
    Reader reader = reader_open(file);
    for (int i = 0; i < heirs.sets->count; i++)
        if (saved_sets_dimension(&reader, heirs.sets->names[i]) == heirs.scene->domain.size.dim) {
            const double count = (double)saved_sets_count(&reader, heirs.sets->names[i]);
            plans[i].most_count += count - plans[i].count;
            plans[i].count = count;
        }
    reader_close(&reader, &(Error){0});
}

static bool refuse_row(const Columns *table, int64_t row, const char *set, const char *file, const char *fault,
                       Error *error) {
    const Column *position = columns_find(table, "position");
    double place[3];
    for (int axis = 0; axis < 3; axis++)
        place[axis] = table->origin[axis] + column_get(position, axis, row);
    return error_at_key(error, KEY, "particle %.0f of %s in %s, at %s, %s",
                        column_get(columns_find(table, "id"), 0, row), set, file,
                        text_point(place, position->components).text, fault);
}

// The snapshot of a failure may be what is given.
static bool check_finite(const Columns *table, int64_t first, const char *set, const char *file, Error *error) {
    for (size_t i = 0; i < table->column_count; i++)
        for (int c = 0; c < table->list[i]->components && table->list[i]->flags & COLUMN_GIVEN; c++)
            for (int64_t row = first; row < table->count; row++)
                if (!isfinite(column_get(table->list[i], c, row)))
                    return refuse_row(table, row, set, file,
                                      text_format("has a %s that is not finite", table->list[i]->name).text, error);
    return true;
}

// A particle that only rounding has put beyond a face goes back onto it.
static bool confine(const Columns *table, int64_t first, const Domain *domain, const char *set, const char *file,
                    Error *error) {
    const Column *position = columns_find(table, "position");
    for (int axis = 0; axis < position->components; axis++) {
        const double length = domain->size.length[axis], slack = ROUNDING * (fabs(domain->origin[axis]) + length);
        for (int64_t row = first; row < table->count; row++) {
            const double at = column_get(position, axis, row);
            if (at < -slack || at > length + slack)
                return refuse_row(table, row, set, file, "lies outside this domain", error);
            column_set(position, axis, row, fmin(fmax(at, 0), length));
        }
    }
    return true;
}

static Text describe_lacking(const Columns *table, uint64_t lacking) {
    Text text = {""};
    bool is_hidden = false;
    for (size_t i = 0; i < table->column_count; i++)
        if (lacking >> i & 1) {
            text_append(&text, "%s%s", text.text[0] ? " or " : ", which has no ", table->list[i]->name);
            is_hidden |= !(table->list[i]->flags & COLUMN_SHOWN) && table->list[i]->components > 1;
        }
    text_append(&text, "%s", is_hidden ? "; these start at zero, and only a checkpoint carries them over" : "");
    return text;
}

// The particles keep their unstrained volume, and so their strain.
static void reweigh(Reader *reader, const Columns *table, int64_t first, const RowSet *set, Buffer *notes) {
    double earlier = set->density;
    reader_get_attribute(reader, set->name, DENSITY_ATTRIBUTE, H5T_NATIVE_DOUBLE, &earlier);
    if (set->density == 0 || earlier == set->density)
        return;
    const Column *mass = columns_find(table, "mass");
    for (int64_t row = first; row < table->count; row++)
        column_set(mass, 0, row, column_get(mass, 0, row) * set->density / earlier);
    buffer_print(notes, "the density of %s has changed from %g to %g, and its masses with it\n", set->name, earlier,
                 set->density);
}

static void inherit_set(Reader *reader, Team *team, const Domain *domain, const Particles *particles, int set,
                        Buffer *notes, Error *error) {
    const char *name = particles->sets[set].name;
    const Columns *table = particles->table;
    if (saved_sets_dimension(reader, name) != domain->size.dim) {
        buffer_print(notes, "%s starts as the case describes: %s has no %dD set of that name\n", name, reader->path,
                     domain->size.dim);
        return;
    }
    const int64_t first = table->count;
    inherited_set_read(reader, team, particles, set);
    if (!reader->failed && check_finite(table, first, name, reader->path, error))
        confine(table, first, domain, name, reader->path, error);
    const Text lacking = describe_lacking(table, particles->sets[set].lacking);
    buffer_print(notes, "the %llu particles of %s come from %s%s\n",
                 (unsigned long long)team_sum_wrapping(team, (uint64_t)(table->count - first)), name, reader->path,
                 lacking.text);
    reweigh(reader, table, first, &particles->sets[set], notes);
}

static void inherit_fields(Reader *reader, const Model *model, Buffer *notes, Error *error) {
    const State *state = model->state;
    if (!reader_has(reader, model->name)) {
        buffer_print(notes, "the %s starts as the case describes: %s has none\n", model->name, reader->path);
        return;
    }
    Text taken = {""};
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        if (field->flags & FIELD_INHERITED && resample_field(reader, model->name, state->block, field))
            text_append(&taken, "%s%s", taken.text[0] ? ", " : "", field->name);
    if (!reader->failed && !taken.text[0])
        error_at_key(error, KEY, "%s holds none of the fields that the %s starts from", reader->path, model->name);
    buffer_print(notes, "the initial %s comes from %s\n", taken.text, reader->path);
}

static bool agree(Reader *reader, Team *team, Error *error) {
    reader_close(reader, error);
    return team_agree(team, error);
}

// Sets come before the seeding, which passes them over, and fields after it, since they replace what it gives.
bool initial_inherit(Team *team, const char *file, const Domain *domain, const Model *model, Buffer *notes,
                     Error *error) {
    const Particles *particles = &model->state->particles;
    Reader reader = reader_open(file);
    for (int set = 0; set < particles->set_count; set++)
        inherit_set(&reader, team, domain, particles, set, notes, error);
    if (!agree(&reader, team, error) || !model->operations->seed(model->self, error))
        return false;
    reader = reader_open(file);
    if (model->state->block)
        inherit_fields(&reader, model, notes, error);
    return agree(&reader, team, error);
}
