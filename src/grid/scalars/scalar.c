#include "grid/flow.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

void scalar_create(Flow *flow, int index) {
    const Block *block = &flow->block;
    const Lattice *lattice = &block->layout.lattice;
    const int surfaces = scene_surface_count(flow->source.scene);
    Scalar *scalar = &flow->scalars[index];
    *scalar = (Scalar){fluid_scalar(flow->source.settings, index), block_allocate(block, sizeof(real)),
                       ALLOCATE(ScalarCondition, surfaces), .fluxes = ALLOCATE(double, surfaces)};
    if (!expression_is_zero(scalar->settings->source))
        scalar->source = samples_create(scalar->settings->source, lattice, CELL_CENTRE, block->box);
    for (int surface = 0; surface < surfaces; surface++)
        scalar->conditions[surface] = fluid_scalar_condition(flow->source, surface, index);
    for (int face = 0; face < FACE_COUNT; face++) {
        const Box layer = ghost_layer(block, face, CELL_CENTRE, 1);
        if (condition_given(scalar->conditions[face]) && box_volume(layer) > 0)
            scalar->on_faces[face] =
                samples_create(condition_given(scalar->conditions[face]), lattice, CELL_CENTRE, layer);
    }
}

void scalar_destroy(const Flow *flow, Scalar *scalar) {
    block_free(&flow->block, scalar->values, sizeof(real));
    samples_destroy(&scalar->source);
    for (int face = 0; face < FACE_COUNT; face++)
        samples_destroy(&scalar->on_faces[face]);
    free(scalar->conditions);
    free(scalar->on_cut_cells);
    free(scalar->fluxes);
}

void scalar_declare_state(Flow *flow, int index) {
    enum { MONITOR = NUMBER_MONITORED | NUMBER_SAVED };
    Scalar *scalar = &flow->scalars[index];
    State *state = &flow->state;
    const char *name = flow->source.settings->scalars.names[index];
    state_add_field(state, (Field){"", 1, FIELD_SHOWN | FIELD_PROBED | FIELD_SAVED | FIELD_INHERITED, {scalar->values}},
                    "%s", name);
    state_add_number(state, &scalar->total, MONITOR, "%s.total", name);
    state_add_number(state, &scalar->lowest, MONITOR, "%s.min", name);
    state_add_number(state, &scalar->highest, MONITOR, "%s.max", name);
    for (int surface = 0; surface < scene_surface_count(flow->source.scene); surface++)
        if (surface >= FACE_COUNT || domain_has_face(&flow->source.scene->domain, surface))
            state_add_number(state, &scalar->fluxes[surface], MONITOR, "%s.%s_flux",
                             scene_surface_name(flow->source.scene, surface), name);
}

void scalar_seed(Flow *flow, Scalar *scalar) {
    samples_add_to_field(scalar->settings->initial, &flow->block, CELL_CENTRE, flow->block.box, scalar->values,
                         &flow->local_error);
}

// Through an inflow the second ghost continues the line, which makes the limited face value the given one.
void scalar_fill_halo(Flow *flow, const Scalar *scalar, real *values) {
    const Block *block = &flow->block;
    const Domain *domain = &flow->source.scene->domain;
    exchange_fill(flow->halo, values, sizeof(real));
    for (int face = 0; face < FACE_COUNT; face++) {
        const Samples *samples = &scalar->on_faces[face];
        if (!domain_has_face(domain, face))
            continue;
        if (!samples->values)
            ghosts_set(block, face, 1, (GhostRule){.weights = {1}}, values);
        else if (scalar->conditions[face].value)
            ghosts_set(block, face, 1, (GhostRule){samples, 2, {-1}}, values);
        else
            ghosts_set(block, face, 1,
                       (GhostRule){
                           samples,
                           (real)(lattice_end_width(&flow->block.layout.lattice, face) / scalar->settings->diffusivity),
                           {1}},
                       values);
        if (face_is_open(domain, face))
            ghosts_set(block, face, 2, (GhostRule){.weights = {2, -1}}, values);
    }
}

static void update_cut_cells(Flow *flow, Scalar *scalar, double time) {
    const Solids *solids = &flow->solids;
    scalar->on_cut_cells =
        memory_reserve(scalar->on_cut_cells, &scalar->cut_capacity, solids->cell_count + 1, sizeof(real));
    for (size_t i = 0; i < solids->cell_count; i++) {
        const CutCell *cell = &solids->cells[i];
        const ScalarCondition condition = scalar->conditions[FACE_COUNT + cell->obstacle];
        const double value =
            condition_given(condition) ? expression_evaluate(condition_given(condition), cell->point, time) : 0;
        if (!isfinite(value))
            error_at_key(&flow->local_error, expression_key(condition_given(condition)), "not finite at %s, t = %g",
                         text_point(cell->point, flow->block.dim).text, time);
        scalar->on_cut_cells[i] = (real)value;
        if (condition.value)
            scalar->imposed = interval_join(scalar->imposed, (Interval){value, value});
        else
            scalar->supply = interval_join(scalar->supply,
                                           interval_scaled((Interval){value, value}, cell->wall_area / cell->capacity));
    }
}

// A solid that is held at one value shows it throughout.
static void fill_solids(const Flow *flow, const Scalar *scalar, double time) {
    const Solids *solids = &flow->solids;
    for (const DeepRun *run = solids->runs; run < solids->runs + solids->run_count; run++) {
        Expression *value = scalar->conditions[FACE_COUNT + run->obstacle].value;
        if (!value || expression_variables(value) & USES_SPACE)
            continue;
        const real held = (real)expression_evaluate(value, (double[3]){0}, time);
        for (ptrdiff_t i = run->index; i < run->index + run->length; i++)
            scalar->values[i] = held;
    }
}

static void update(Flow *flow, Scalar *scalar, double time) {
    scalar->imposed = INTERVAL_EMPTY;
    scalar->supply = (Interval){0, 0};
    update_cut_cells(flow, scalar, time);
    fill_solids(flow, scalar, time);
    for (int face = 0; face < FACE_COUNT; face++) {
        Samples *samples = &scalar->on_faces[face];
        if (!samples->values || !samples_update(samples, time, &flow->local_error))
            continue;
        if (scalar->conditions[face].value)
            scalar->imposed = interval_join(scalar->imposed, samples->interval);
        else
            scalar->supply = interval_join(
                scalar->supply,
                interval_scaled(samples->interval, 1 / lattice_end_width(&flow->block.layout.lattice, face)));
    }
    if (scalar->source.values && samples_update(&scalar->source, time, &flow->local_error))
        scalar->supply = interval_join(scalar->supply, scalar->source.interval);
}

static bool is_driven_in_time(const Flow *flow, const Scalar *scalar) {
    unsigned variables = expression_variables(scalar->settings->source);
    for (int surface = 0; surface < scene_surface_count(flow->source.scene); surface++)
        variables |= condition_given(scalar->conditions[surface])
                         ? expression_variables(condition_given(scalar->conditions[surface]))
                         : 0;
    return variables & USES_TIME;
}

void scalar_drive(Flow *flow, Scalar *scalar, double time, bool solids_changed) {
    if (solids_changed || is_driven_in_time(flow, scalar)) {
        update(flow, scalar, time);
        scalar_fill_halo(flow, scalar, scalar->values);
    }
}

Interval scalar_interval(const Flow *flow, const real *values, const real *change) {
    const Wide none = wide_fill(-INFINITY);
    Wide negated_lowest = none, highest = none;
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i += LANES) {
            const WideMask counts =
                wide_first(row.length - i) & (wide_load_floats(flow_openness(flow, row.index) + i) > 0);
            const Wide value =
                wide_load(values + row.index + i) + (change ? wide_load(change + row.index + i) : (Wide){0});
            negated_lowest = wide_max(negated_lowest, wide_select(counts, -value, none));
            highest = wide_max(highest, wide_select(counts, value, none));
        }
    return (Interval){-wide_largest(negated_lowest), wide_largest(highest)};
}

void scalar_add_to_motion(Flow *flow, const Scalar *scalar, Motion *motion) {
    const ScalarSettings *settings = scalar->settings;
    if (settings->expansion == 0)
        return;
    const Interval values = interval_join(scalar_interval(flow, scalar->values, NULL), scalar->imposed);
    double peaks[] = {fmax(values.high - settings->reference, settings->reference - values.low),
                      interval_peak(scalar->supply)};
    team_max(flow->team, peaks, LENGTH(peaks));
    motion_add_buoyancy(motion, flow->gravity, settings->expansion * peaks[0], settings->expansion * peaks[1]);
}

// A solid that moves carries a little of the scalar with it, so then its cells count too.
static double local_total(const Flow *flow, const Scalar *scalar) {
    double total = 0;
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row)) {
        const real *width = flow->metrics.values[0][METRIC_WIDTH], *values = scalar->values + row.index;
        const float *openness = flow->solids.any_moves ? flow->solids.ones : flow_openness(flow, row.index);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < row.length; i++)
            sum += (double)width[i] * values[i] * (openness[i] > 0);
        total += sum * metrics_volume(&flow->metrics, CELL_CENTRE, row.cell) / width[0];
    }
    for (const CutCell *cell = flow->solids.cells; cell < flow->solids.cells + flow->solids.cell_count; cell++)
        total += (cell->capacity - 1.0) * scalar->values[cell->index] *
                 metrics_volume(&flow->metrics, CELL_CENTRE, solids_cell_of(&flow->solids, cell->place).cell);
    return total;
}

// By diffusion and, through an open face, with the flow.
static double flux_through_face(const Flow *flow, const Scalar *scalar, int face) {
    const Block *block = &flow->block;
    const ptrdiff_t inwards = ghost_step_inwards(block, face), to_face = face % 2 ? -inwards : 0;
    const double width = lattice_end_width(&block->layout.lattice, face);
    double sum = 0;
    for (Row row = row_first(block, ghost_own_layer(block, face, CELL_CENTRE, 0)); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            const double inner = scalar->values[row.index + i], ghost = scalar->values[row.index + i - inwards];
            const double entering = (face % 2 ? -1.0 : 1.0) * flow->velocity[face / 2][row.index + i + to_face];
            const double conductance =
                flow_apertures(flow, face / 2, row.index + to_face)[i] * scalar->settings->diffusivity / width;
            const int64_t cell[3] = {row.cell[0] + i, row.cell[1], row.cell[2]};
            sum += (conductance * (ghost - inner) + entering * (ghost + inner) / 2) *
                   metrics_volume(&flow->metrics, CELL_CENTRE, cell);
        }
    return sum / width;
}

void scalar_measure(Flow *flow, Scalar *scalar) {
    const Solids *solids = &flow->solids;
    const int surfaces = scene_surface_count(flow->source.scene);
    for (int surface = 0; surface < surfaces; surface++)
        scalar->fluxes[surface] = surface < FACE_COUNT && domain_has_face(&flow->source.scene->domain, surface)
                                      ? flux_through_face(flow, scalar, surface)
                                      : 0;
    for (size_t i = 0; i < solids->cell_count; i++) {
        const CutCell *cell = &solids->cells[i];
        const int surface = FACE_COUNT + cell->obstacle;
        const double rate = !scalar->conditions[surface].value ? scalar->on_cut_cells[i] * cell->wall_area
                            : isinf(cell->sink)                ? 0
                                                               : scalar->settings->diffusivity * cell->sink *
                                                      (scalar->on_cut_cells[i] - scalar->values[cell->index]);
        scalar->fluxes[surface] +=
            rate * metrics_volume(&flow->metrics, CELL_CENTRE, solids_cell_of(solids, cell->place).cell);
    }
    const Interval interval = scalar_interval(flow, scalar->values, NULL);
    double peaks[] = {-interval.low, interval.high};
    scalar->total = local_total(flow, scalar);
    team_sum(flow->team, scalar->fluxes, surfaces);
    team_sum(flow->team, &scalar->total, 1);
    team_max(flow->team, peaks, LENGTH(peaks));
    scalar->lowest = 0 - peaks[0];
    scalar->highest = peaks[1];
}
