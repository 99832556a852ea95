// The keys of snapshots and streams, and their checks.
#include "sim/output/series_contents.h"

#include "scene/space.h"

#include <string.h>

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
