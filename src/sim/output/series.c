#include "sim/output/series.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLOAT_PRECISION, DOUBLE_PRECISION };

// A coordinate within this share of a cell from a face counts as lying on it.
static const double ON_FACE = 1e-6;

static const char *precision_name(int index) {
    static const char *const names[] = {[FLOAT_PRECISION] = "single", [DOUBLE_PRECISION] = "double", NULL};
    return names[index];
}

#define SERIES_OPTIONS                                                                                                 \
    SCHEDULE_OPTIONS(offsetof(SeriesSettings, schedule), NULL),                                                        \
        {"fields", OPTION_NAMES, offsetof(SeriesSettings, fields),                                                     \
         .help = "From velocity, pressure, vorticity, q_criterion, eddy_viscosity and the scalars. By default the "    \
                 "velocity, the pressure and the scalars. With obstacles, solid is always stored."},                   \
    {                                                                                                                  \
        "precision", OPTION_CHOICE, offsetof(SeriesSettings, precision), "single",                                     \
            .choice = precision_name, .help = "Of the stored fields. Coordinates are always double."                   \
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
    {"slice", OPTION_SECTION, offsetof(SeriesSettings, slice), .optional = true, .table = SLICE_OPTIONS,
     .help = "A plane of cells, or with two coordinates a line."},
    {"box", OPTION_SECTION, offsetof(SeriesSettings, box), .optional = true, .table = WINDOW_OPTIONS,
     .help = "Keep the cells that reach into this box."},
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

static bool validate_field(const char *name, const char *key, FluidCase source, Error *error) {
    Spelling spelling = {.word = name};
    Text known = {""};
    for (int i = 0; fluid_field_name(source, i); i++) {
        if (strcmp(fluid_field_name(source, i), name) == 0)
            return true;
        spelling_consider(&spelling, fluid_field_name(source, i));
        text_append(&known, "%s%s", i ? ", " : "", fluid_field_name(source, i));
    }
    const Text hint = spelling_is_close(&spelling) ? text_format("; did you mean '%s'?", spelling.nearest) : (Text){""};
    return error_at_key(error, text_format("%s.fields", key).text, "expected one of %s, found '%.100s'%s", known.text,
                        name, hint.text);
}

bool series_validate(const SeriesSettings *settings, const char *key, FluidCase source, Error *error) {
    for (int i = 0; i < settings->fields.count; i++)
        if (!validate_field(settings->fields.names[i], key, source, error))
            return false;
    const Lattice lattice = domain_lattice(&source.scene->domain);
    return validate_region(settings, key, &lattice, error);
}

static bool holds(const SeriesSettings *settings, const Field *field) {
    for (int i = 0; i < settings->fields.count; i++)
        if (strcmp(settings->fields.names[i], field->name) == 0)
            return true;
    return field->flags & (settings->fields.count ? FIELD_MASK : FIELD_MASK | FIELD_SHOWN);
}

bool series_write(const SeriesSettings *settings, const char *name, Team *team, Snapshot snapshot, Error *field_error,
                  Error *error) {
    const State *state = snapshot.model->state;
    const Region region = region_of(settings, &state->block->layout.lattice);
    snapshot.region = &region;
    snapshot.value_bytes = settings->precision == DOUBLE_PRECISION ? sizeof(double) : sizeof(float);
    snapshot.fields = ALLOCATE(const Field *, state->field_count);
    for (const Field *field = state->fields; field < state->fields + state->field_count; field++)
        if (holds(settings, field))
            snapshot.fields[snapshot.field_count++] = field;

    if (team->rank == 0)
        file_make_folder(path_format("%s/%s", snapshot.folder, path_folder(snapshot.file).text).text, error);
    if (team_agree(team, error) && snapshot_write(team, &snapshot, field_error, error) && team->rank == 0)
        snapshot_index(&snapshot, name, error);
    free(snapshot.fields);
    return team_agree(team, error);
}
