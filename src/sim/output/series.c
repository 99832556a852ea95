// Chooses what a snapshot of a series shows, and writes it.
#include "sim/output/series_contents.h"

#include "core/memory.h"
#include "scene/space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// An origin this many lengths of the domain from zero costs single precision a digit.
static const double FAR_ORIGIN = 10;

// The cell that holds a coordinate, or if that lies on a face the one on the given side.
static int64_t cell_beside(const Lattice *lattice, int axis, double coordinate, int side) {
    const double width = lattice_width(lattice, axis, lattice_find_cell(lattice, axis, coordinate));
    return lattice_find_cell(lattice, axis, coordinate + side * ON_FACE * width);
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
