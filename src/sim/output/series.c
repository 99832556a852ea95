#include "sim/output/series.h"

#include "core/memory.h"
#include "particles/particles.h"
#include "scene/space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLOAT_PRECISION, DOUBLE_PRECISION };

// A coordinate within this share of a cell from a face counts as lying on it.
static const double ON_FACE = 1e-6;

// An origin this many lengths of the domain from zero costs single precision a digit.
static const double FAR_ORIGIN = 10;

static const char *precision_name(int index) {
    static const char *const names[] = {[FLOAT_PRECISION] = "single", [DOUBLE_PRECISION] = "double", NULL};
    return names[index];
}

#define SERIES_OPTIONS                                                                                                 \
    SCHEDULE_OPTIONS(offsetof(SeriesSettings, schedule), NULL),                                                        \
        {"fields", OPTION_NAMES, offsetof(SeriesSettings, fields),                                                     \
         .help = "From velocity, pressure, vorticity, q_criterion, eddy_viscosity, the scalars and the particles' "    \
                 "columns, which for rigid bodies include surface and contacts. "                                      \
                 "By default the velocity, the pressure, the scalars and every column. Always stored are "             \
                 "solid, and the particles' id, position and velocity."},                                              \
    {                                                                                                                  \
        "precision", OPTION_CHOICE, offsetof(SeriesSettings, precision), "single",                                     \
            .choice = precision_name,                                                                                  \
            .help = "Of the stored values. The grid's coordinates are always double, and so are positions with a far " \
                    "origin."                                                                                          \
    }

const Option SNAPSHOT_OPTIONS[] = {SERIES_OPTIONS, {0}};

static const Option SLICE_OPTIONS[] = {
    {"x", OPTION_NUMBER, offsetof(Slice, at[0]), .unit = "length", .help = "Keep the layer of cells at this x."},
    {"y", OPTION_NUMBER, offsetof(Slice, at[1]), .unit = "length", .help = "Keep the layer of cells at this y."},
    {"z", OPTION_NUMBER, offsetof(Slice, at[2]), .unit = "length", .help = "Keep the layer of cells at this z."},
    {0},
};

static const Option WINDOW_OPTIONS[] = {
    {"min", OPTION_VECTOR, offsetof(Window, min), .required = true, .unit = "length", .help = "The lowest corner."},
    {"max", OPTION_VECTOR, offsetof(Window, max), .required = true, .unit = "length", .help = "The highest corner."},
    {0},
};

const Option STREAM_OPTIONS[] = {
    SERIES_OPTIONS,
    {"sets", OPTION_NAMES, offsetof(SeriesSettings, sets),
     .help = "The sets of particles to keep, and `fluid` for the fluid. By default all."},
    {"slice", OPTION_SECTION, offsetof(SeriesSettings, slice), .optional = true, .table = SLICE_OPTIONS,
     .help = "A plane of cells, or with two coordinates a line, and the particles in them."},
    {"box", OPTION_SECTION, offsetof(SeriesSettings, box), .optional = true, .table = WINDOW_OPTIONS,
     .help = "Keep the cells that reach into this box, and the particles inside it."},
    {"stride", OPTION_COUNTS, offsetof(SeriesSettings, stride), "1", .range = FROM_TO(1, 1e8),
     .help = "Keep one cell in so many along each axis."},
    {0},
};

// The cell that holds a coordinate, or if that lies on a face the one on the given side.
static int64_t cell_beside(const Lattice *lattice, int axis, double coordinate, int side) {
    const double width = lattice_width(lattice, axis, lattice_find_cell(lattice, axis, coordinate));
    return lattice_find_cell(lattice, axis, coordinate + side * ON_FACE * width);
}

static bool is_sliced(const SeriesSettings *settings, int axis) {
    return settings->slice.enabled && !isnan(settings->slice.at[axis]);
}

static Region region_of(const SeriesSettings *settings, const Lattice *lattice) {
    Region region = region_whole(lattice);
    for (int axis = 0; axis < lattice->dim; axis++) {
        int64_t *low = &region.box.low[axis], *high = &region.box.high[axis];
        if (is_sliced(settings, axis)) {
            *low = cell_beside(lattice, axis, settings->slice.at[axis], 1);
        } else if (settings->box.enabled) {
            *low = cell_beside(lattice, axis, settings->box.min[axis], 1);
            *high = cell_beside(lattice, axis, settings->box.max[axis], -1) + 1;
        }
        *high = is_sliced(settings, axis) || *high <= *low ? *low + 1 : *high;
        region.stride[axis] = settings->stride[axis] ? settings->stride[axis] : 1;
    }
    return region;
}

static bool validate_extent(const SeriesSettings *settings, const char *key, const Lattice *lattice, int axis,
                            Error *error) {
    const double slack = ON_FACE * lattice_narrowest(lattice, axis), at = settings->slice.at[axis];
    double low = lattice->origin[axis], high = low + lattice->length[axis];
    if (settings->box.enabled) {
        const Text box = text_format("%s.box", key);
        if (settings->box.min[axis] > settings->box.max[axis])
            return error_at_key(error, box.text, "min is above max along %c", "xyz"[axis]);
        if (settings->box.min[axis] > high + slack || settings->box.max[axis] < low - slack)
            return error_at_key(error, box.text, "lies outside the domain, whose %c runs from %g to %g", "xyz"[axis],
                                low, high);
        low = fmax(low, settings->box.min[axis]);
        high = fmin(high, settings->box.max[axis]);
    }
    return !is_sliced(settings, axis) || (at >= low - slack && at <= high + slack) ||
           error_at_key(error, text_format("%s.slice.%c", key, "xyz"[axis]).text,
                        "%g is outside the %s, which runs from %g to %g", at, settings->box.enabled ? "box" : "domain",
                        low, high);
}

static bool validate_region(const SeriesSettings *settings, const char *key, const Lattice *lattice, Error *error) {
    if (lattice->dim == 2 && is_sliced(settings, 2))
        return error_at_key(error, text_format("%s.slice.z", key).text, "a 2D case has no z axis");
    if (settings->slice.enabled && !is_sliced(settings, 0) && !is_sliced(settings, 1) && !is_sliced(settings, 2))
        return error_at_key(error, text_format("%s.slice", key).text, "say where it lies, as in {y: 0.5}");
    for (int axis = 0; axis < lattice->dim; axis++)
        if (!validate_extent(settings, key, lattice, axis, error))
            return false;
    return true;
}

static Text key_of(Series series, const char *inner) {
    return series.stream ? text_format("output.streams.%s%s", series.stream, inner)
                         : text_format("output.snapshots%s", inner);
}

static bool holds_group(Series series, const char *name) {
    return !series.settings->sets.count || named_has(&series.settings->sets, name);
}

static bool holds_fluid(Series series) {
    return series.subjects.fluid.settings->enabled && holds_group(series, FLUID_NAME);
}

// NULL if the case has none. A model that has one comes first.
static const char *annex_name(Series series) {
    return series.subjects.sets->count ? particles_annex_name(series.subjects.sets->items) : NULL;
}

// NULL also if the series leaves it out.
static const char *held_annex(Series series) {
    const SeriesSettings *settings = series.settings;
    const char *name = annex_name(series);
    return name && (named_has(&settings->sets, name) || named_has(&settings->fields, name) ||
                    (!settings->sets.count && !settings->fields.count))
               ? name
               : NULL;
}

static int count_sets(Series series) {
    int count = 0;
    for (int i = 0; i < series.subjects.sets->count; i++)
        count += holds_group(series, series.subjects.sets->names[i]);
    return count;
}

// The names that a key may take, as they are offered one by one.
typedef struct {
    Spelling spelling;
    Text known;
    bool is_found;
} Lookup;

static void offer(Lookup *lookup, const char *name) {
    lookup->is_found |= strcmp(lookup->spelling.word, name) == 0;
    spelling_consider(&lookup->spelling, name);
    if (!strstr(text_format(", %s,", lookup->known.text).text, text_format(", %s,", name).text))
        text_append(&lookup->known, "%s%s", lookup->known.text[0] ? ", " : "", name);
}

static bool settle(const Lookup *lookup, const char *key, Error *error) {
    const Spelling *spelling = &lookup->spelling;
    const Text hint = spelling_is_close(spelling) ? text_format("; did you mean '%s'?", spelling->nearest) : (Text){""};
    return lookup->is_found || error_at_key(error, key, "expected one of %s, found '%.100s'%s", lookup->known.text,
                                            spelling->word, hint.text);
}

static bool validate_group(Series series, const char *name, Error *error) {
    Lookup lookup = {{name}};
    if (series.subjects.fluid.settings->enabled)
        offer(&lookup, FLUID_NAME);
    for (int i = 0; i < series.subjects.sets->count; i++)
        offer(&lookup, series.subjects.sets->names[i]);
    if (annex_name(series))
        offer(&lookup, annex_name(series));
    return settle(&lookup, key_of(series, ".sets").text, error);
}

static bool is_always_shown(const Column *column) {
    return !strcmp(column->name, "id") || !strcmp(column->name, "position") || !strcmp(column->name, "velocity");
}

static void offer_columns(Lookup *lookup, Series series, const State *state) {
    const Particles *particles = &state->particles;
    if (particles->set_count && particles->sets->likeness && !particles->sets->likeness->join)
        offer(lookup, LIKENESS_NAME);
    if (state->annex)
        offer(lookup, state->annex->name);
    for (int set = 0; set < particles->set_count; set++)
        for (size_t i = 0; i < particles->table->column_count && holds_group(series, particles->sets[set].name); i++)
            if (particles->table->list[i]->flags & COLUMN_SHOWN || is_always_shown(particles->table->list[i]))
                offer(lookup, particles->table->list[i]->name);
}

static void offer_fields(Lookup *lookup, FluidCase fluid) {
    for (int i = 0; fluid.settings->enabled && fluid_field_name(fluid, i); i++)
        offer(lookup, fluid_field_name(fluid, i));
}

static bool could_hold(Series series, const char *name, Error *error) {
    Lookup lookup = {{name}};
    offer_fields(&lookup, series.subjects.fluid);
    const SetSettings *sets = series.subjects.sets->items;
    for (int set = 0; count_sets(series) && set < series.subjects.sets->count; set++)
        for (int i = 0; particles_column_name(&sets[set], i); i++)
            offer(&lookup, particles_column_name(&sets[set], i));
    if (annex_name(series))
        offer(&lookup, annex_name(series));
    return settle(&lookup, key_of(series, ".fields").text, error);
}

bool series_validate_fields(Series series, Models models, Error *error) {
    const Named *fields = &series.settings->fields;
    for (int named = 0; named < fields->count; named++) {
        Lookup lookup = {{fields->names[named]}};
        if (holds_fluid(series))
            offer_fields(&lookup, series.subjects.fluid);
        for (int i = 0; i < models.count; i++)
            offer_columns(&lookup, series, models.items[i].state);
        if (!settle(&lookup, key_of(series, ".fields").text, error))
            return false;
    }
    return true;
}

static bool validate_use_of_cells(Series series, Error *error) {
    const SeriesSettings *settings = series.settings;
    if (settings->slice.enabled && !domain_has_cells(&series.subjects.fluid.scene->domain))
        return error_at_key(error, key_of(series, ".slice").text,
                            "a slice is a layer of cells, and the case has none; give a thin box");
    const bool strides = settings->stride[0] > 1 || settings->stride[1] > 1 || settings->stride[2] > 1;
    return !strides || holds_fluid(series) ||
           error_at_key(error, key_of(series, ".stride").text, "thins only the fluid's cells, and the stream has none");
}

bool series_validate(Series series, Error *error) {
    for (int i = 0; i < series.settings->sets.count; i++)
        if (!validate_group(series, series.settings->sets.names[i], error))
            return false;
    for (int i = 0; i < series.settings->fields.count; i++)
        if (!could_hold(series, series.settings->fields.names[i], error))
            return false;
    const Lattice lattice = domain_lattice(&series.subjects.fluid.scene->domain);
    return validate_use_of_cells(series, error) &&
           validate_region(series.settings, key_of(series, "").text, &lattice, error);
}

// A stream's own name goes to the fluid, or to a set that is alone in it.
static Text index_name(Series series, const char *group) {
    if (!series.stream)
        return text_format("%s", group);
    const bool is_annex = held_annex(series) && strcmp(group, held_annex(series)) == 0;
    const bool is_main =
        holds_fluid(series) ? strcmp(group, FLUID_NAME) == 0 : count_sets(series) == (is_annex ? 0 : 1);
    return is_main ? text_format("%s", series.stream) : text_format("%s.%s", series.stream, group);
}

void series_list_indexes(Series series, json_t *names) {
    const Named *sets = series.subjects.sets;
    if (holds_fluid(series))
        json_array_append_new(names, json_sprintf("%s.xdmf", index_name(series, FLUID_NAME).text));
    for (int i = 0; i < sets->count; i++)
        if (holds_group(series, sets->names[i]))
            json_array_append_new(names, json_sprintf("%s.xdmf", index_name(series, sets->names[i]).text));
    if (held_annex(series))
        json_array_append_new(names, json_sprintf("%s.xdmf", index_name(series, held_annex(series)).text));
}

// Names that are all the particles' leave the fluid its usual fields.
static void choose_fields(Series series, const Model *model, Snapshot *snapshot) {
    const Named *named = &series.settings->fields;
    const State *state = model->state;
    unsigned unnamed = FIELD_MASK | FIELD_SHOWN;
    for (size_t i = 0; i < state->field_count; i++)
        unnamed = named_has(named, state->fields[i].name) ? FIELD_MASK : unnamed;
    snapshot->model = model;
    snapshot->index = index_name(series, model->name);
    snapshot->region = region_of(series.settings, &state->block->layout.lattice);
    snapshot->fields = ALLOCATE(const Field *, state->field_count);
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        if (field->flags & unnamed || named_has(named, field->name))
            snapshot->fields[snapshot->field_count++] = field;
}

// Likewise, beside the fluid a set keeps all its columns unless one of its own is named.
static void choose_columns(Series series, const Named *named, ShownSet *set, Team *team) {
    const Columns *table = set->selection.model->state->particles.table;
    bool keeps_all = !named->count || holds_fluid(series);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = table->list[i];
        keeps_all &= !(column->flags & COLUMN_SHOWN) || is_always_shown(column) || !named_has(named, column->name);
    }
    shown_set_choose_likeness(set, keeps_all || named_has(named, LIKENESS_NAME), team);
    set->columns = ALLOCATE(const Column *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = table->list[i];
        if (is_always_shown(column) || (column->flags & COLUMN_SHOWN && (keeps_all || named_has(named, column->name))))
            set->columns[set->column_count++] = column;
    }
}

static Extent extent_of(const SeriesSettings *settings, const Lattice *lattice) {
    const Box cells = region_of(settings, lattice).box;
    Extent extent = {0};
    for (int axis = 0; axis < lattice->dim; axis++) {
        const bool is_cut = is_sliced(settings, axis), is_boxed = settings->box.enabled;
        extent.low[axis] = is_cut     ? lattice_face(lattice, axis, cells.low[axis])
                           : is_boxed ? settings->box.min[axis]
                                      : -INFINITY;
        extent.high[axis] = is_cut     ? lattice_face(lattice, axis, cells.high[axis])
                            : is_boxed ? settings->box.max[axis]
                                       : INFINITY;
    }
    return extent;
}

static bool has_far_origin(const Lattice *lattice) {
    bool is_far = false;
    for (int axis = 0; axis < lattice->dim; axis++)
        is_far |= fabs(lattice->origin[axis]) >= FAR_ORIGIN * lattice->length[axis];
    return is_far;
}

static ShownSet show_set(Series series, const Named *fields, const Model *model, int index, Team *team) {
    const Lattice lattice = domain_lattice(&series.subjects.fluid.scene->domain);
    const Extent extent = extent_of(series.settings, &lattice);
    const bool is_cut = series.settings->slice.enabled || series.settings->box.enabled;
    ShownSet set = {selection_of_present(team, model, index, is_cut ? &extent : NULL),
                    index_name(series, model->state->particles.sets[index].name),
                    .has_far_origin = has_far_origin(&lattice)};
    choose_columns(series, fields, &set, team);
    return set;
}

// An annex keeps all its columns.
static void choose_sets(Series series, const Model *model, Team *team, Snapshot *snapshot, Error *field_error) {
    const Particles *particles = &model->state->particles;
    const Model *annex = model->state->annex;
    bool is_fresh = !particles->refresh;
    for (int index = 0; index < particles->set_count; index++) {
        if (!holds_group(series, particles->sets[index].name))
            continue;
        if (!is_fresh)
            particles->refresh(model->self, field_error);
        is_fresh = true;
        snapshot->sets[snapshot->set_count++] = show_set(series, &series.settings->fields, model, index, team);
    }
    if (annex && held_annex(series)) {
        annex->state->particles.refresh(annex->self, field_error);
        snapshot->sets[snapshot->set_count++] = show_set(series, &(Named){0}, annex, 0, team);
    }
}

bool series_write(Series series, Models models, Team *team, Snapshot snapshot, Error *field_error, Error *error) {
    snapshot.value_bytes = series.settings->precision == DOUBLE_PRECISION ? sizeof(double) : sizeof(float);
    snapshot.sets = ALLOCATE(ShownSet, count_sets(series) + 1);
    for (const Model *model = models.items; model < models.items + models.count; model++) {
        if (model->state->block && holds_group(series, model->name))
            choose_fields(series, model, &snapshot);
        choose_sets(series, model, team, &snapshot, field_error);
    }

    if (team->rank == 0)
        file_make_folder(path_format("%s/%s", snapshot.folder, path_folder(snapshot.file).text).text, error);
    if (team_agree(team, error) && snapshot_write(team, &snapshot, field_error, error) && team->rank == 0)
        snapshot_index(&snapshot, error);
    for (int i = 0; i < snapshot.set_count; i++)
        shown_set_destroy(&snapshot.sets[i]);
    free(snapshot.sets);
    free(snapshot.fields);
    return team_agree(team, error);
}
