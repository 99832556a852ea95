// Runge-Kutta stages. With the nodes' velocity u and acceleration a, each particle follows
//
//     dx/dt = u,     dv/dt = a,     dC/dt = grad a,     df/dt = grad u (I + f),
//
// where f is the increment of deformation since the step began. Each stage's stress is the material's answer to the
// whole of f, and only the last answer is kept. The transfer, which replaces v and C by those of the grid, is no rate:
// it is made once, before the stages.
#include "mpm/solid/staged.h"

#include "core/memory.h"

#include <stdlib.h>

// In cells. Tiles hold their particles for one, and are not made anew between stages.
static const double MOST_DRIFT_BEFORE = 0.3, MOST_DRIFT_WITHIN = 0.95;

// Each is a vector; a matrix is its rows.
enum { POSITION, DISPLACEMENT, VELOCITY, AFFINE, INCREMENT = AFFINE + 3, QUANTITIES = INCREMENT + 3 };

struct Staged {
    Solid *solid;
    Columns scratch; // all that the particles do not have already
    Column *registers[REGISTER_COUNT][QUANTITIES];

    const Stage *stage;
    double dt, time; // the whole step's length, and the time of the present state
    real elapsed;    // at the stage's end
    Wide speed_squared;
};

Staged *staged_create(Solid *solid) {
    const Continuum *continuum = &solid->continuum;
    Staged *staged = ALLOCATE(Staged, 1);
    *staged = (Staged){.solid = solid,
                       .registers[REGISTER_STATE] = {continuum->position, continuum->displacement, continuum->velocity,
                                                     continuum->affine[0], continuum->affine[1], continuum->affine[2]}};
    for (int index = 0; index < solid->integrator->register_count; index++)
        for (int quantity = index == REGISTER_STATE ? INCREMENT : 0; quantity < QUANTITIES; quantity++)
            if (quantity < AFFINE || (quantity - AFFINE) % 3 < continuum->dim)
                staged->registers[index][quantity] =
                    columns_add(&staged->scratch, text_format("%d_%d", index, quantity).text, continuum->dim, 0);
    return staged;
}

void staged_destroy(Staged *staged) {
    if (staged)
        columns_destroy(&staged->scratch);
    free(staged);
}

double staged_bytes(const Integrator *integrator, int dim) {
    return (double)sizeof(real) * dim * (dim + (integrator->register_count - 1) * (3 + 2 * dim));
}

static Wide *state_lanes(const Staged *staged, int quantity, int component, int64_t row) {
    return lanes_at(staged->registers[REGISTER_STATE][quantity], component, row);
}

KERNEL void advance(const Staged *staged, int quantity, int component, int64_t row, const Wide *rate) {
    real *registers[REGISTER_COUNT] = {0};
    for (int index = 0; index < staged->solid->integrator->register_count; index++)
        registers[index] = (real *)lanes_at(staged->registers[index][quantity], component, row);
    stage_apply(staged->stage, staged->dt, registers, (const real *)rate, LANES);
}

static void take_transfer(void *context, int64_t first, int count, Affine lanes[]) {
    const Staged *staged = context;
    const Continuum *continuum = &staged->solid->continuum;
    const real kept = continuum->settings->transfer == TRANSFER_FLIP ? (real)continuum->settings->blend : 0;
    for (int64_t i = 0, row = first; i < count; i++, row += LANES)
        for (int c = 0; c < continuum->dim; c++) {
            Wide *velocity = state_lanes(staged, VELOCITY, c, row);
            *velocity = lanes[i].value[c] + kept * (*velocity - lanes[i].value[c]);
            for (int axis = 0; axis < continuum->dim; axis++) {
                *state_lanes(staged, AFFINE + c, axis, row) = lanes[i].slope[c][axis];
                *state_lanes(staged, INCREMENT + c, axis, row) = (Wide){0};
            }
        }
}

static void take_acceleration(void *context, int64_t first, int count, Affine lanes[]) {
    const Staged *staged = context;
    const int dim = staged->solid->continuum.dim;
    for (int64_t i = 0, row = first; i < count; i++, row += LANES)
        for (int c = 0; c < dim; c++) {
            advance(staged, VELOCITY, c, row, &lanes[i].value[c]);
            for (int axis = 0; axis < dim; axis++)
                advance(staged, AFFINE + c, axis, row, &lanes[i].slope[c][axis]);
        }
}

static void watch_speed(Staged *staged, int64_t row, const Affine *flow) {
    Solid *solid = staged->solid;
    Population *population = &solid->continuum.population;
    const double cell = solid->continuum.narrowest;
    const double allowed = (MOST_DRIFT_WITHIN - solid->drift) * cell / staged->dt;
    const Wide squared = wide_keep(wide_dot(flow->value, flow->value), wide_first(population->store.rows.count - row));
    const unsigned too_fast = wide_bits(squared > (real)(allowed * allowed));
    if (too_fast)
        population_fail(population, row + __builtin_ctz(too_fast), "moves too far in one step of %s; shorten the step",
                        solid->integrator->name);
    staged->speed_squared = wide_max(staged->speed_squared, squared);
}

static void move(const Staged *staged, int64_t row, const Affine *flow, Increment *increment) {
    const int dim = staged->solid->continuum.dim;
    for (int c = 0; c < dim; c++) {
        advance(staged, POSITION, c, row, &flow->value[c]);
        advance(staged, DISPLACEMENT, c, row, &flow->value[c]);
    }
    for (int axis = 0; axis < dim; axis++) {
        Wide rates[3];
        for (int c = 0; c < dim; c++) {
            rates[c] = flow->slope[c][axis];
            for (int k = 0; k < dim; k++)
                rates[c] += flow->slope[c][k] * *state_lanes(staged, INCREMENT + k, axis, row);
        }
        for (int c = 0; c < dim; c++) {
            advance(staged, INCREMENT + c, axis, row, &rates[c]);
            increment->at[c][axis] = *state_lanes(staged, INCREMENT + c, axis, row);
        }
    }
}

// The force of the next stage is that of stress times volume, and the volume stays as it was until the step ends.
static void lend_stress(const Solid *solid, int64_t row, const Matter *matter) {
    const Continuum *continuum = &solid->continuum;
    const Wide scale =
        *lanes_at(continuum->mass, 0, row) / (solid_density(solid, row) * *lanes_at(continuum->volume, 0, row));
    for (int index = 0; index < TENSOR; index++)
        *lanes_at(solid->stress, index, row) =
            continuum->dim == 2 && (index == XZ || index == YZ) ? (Wide){0} : scale * matter->stress[index];
}

static void take_velocity(void *context, int64_t first, int count, Affine lanes[]) {
    Staged *staged = context;
    Solid *solid = staged->solid;
    Increment increments[TRANSFER_REGISTERS] = {0};
    Matter matter[TRANSFER_REGISTERS];
    for (int64_t i = 0; i < count; i++) {
        watch_speed(staged, first + i * LANES, &lanes[i]);
        move(staged, first + i * LANES, &lanes[i], &increments[i]);
    }
    deformation_try(solid, first, count, increments, staged->elapsed, matter);
    if (staged->stage == &solid->integrator->stages[solid->integrator->stage_count - 1])
        deformation_commit(solid, first, count, matter);
    else
        for (int64_t i = 0; i < count; i++)
            lend_stress(solid, first + i * LANES, &matter[i]);
}

// The share of a stage's rate in the whole step.
static double weight_of(const Integrator *integrator, const Stage *stage) {
    real values[REGISTER_COUNT] = {0};
    for (const Stage *next = stage; next < integrator->stages + integrator->stage_count; next++)
        stage_apply(next, 1, (real *[]){values, values + 1, values + 2, values + 3}, &(real){next == stage}, 1);
    return values[REGISTER_STATE];
}

// The supports act on a trial step from the nodes' velocity. The acceleration is what that step changes, and along the
// directions that they hold, the velocity is the one with which it ends.
static bool perform(void *self, const Stage *stage, double dt, Step span, Error *error) {
    (void)error;
    Staged *staged = self;
    Solid *solid = staged->solid;
    Background *background = &solid->background;
    const int64_t node_count = background_node_count(background);
    staged->stage = stage;
    staged->elapsed = (real)span.dt;
    solid_place_supports(solid, span.end);
    explicit_gather_momentum(solid, 0, &solid->earlier);
    explicit_kick(solid, dt, staged->time);
    Quad *velocity = solid->nodes.at, *change = solid->earlier.at;
    supports_hold(solid->supports, velocity, weight_of(solid->integrator, stage) / dt);
    for (int64_t node = 0; node < node_count; node++)
        change[node] = (velocity[node] - change[node]) * (real)(1 / dt);
    background_share(background, change);
    transfer_from_nodes(background, change, take_acceleration, staged);

    supports_project(solid->supports, change);
    for (int64_t node = 0; node < node_count; node++)
        velocity[node] -= (real)dt * change[node];
    background_share(background, velocity);
    transfer_from_nodes(background, velocity, take_velocity, staged);
    staged->time = span.end;
    return true;
}

bool staged_advance(Staged *staged, Step step, Error *error) {
    Solid *solid = staged->solid;
    if (solid->drift > MOST_DRIFT_BEFORE && !solid_arrange(solid, error))
        return false;
    columns_reserve(&staged->scratch, solid->continuum.population.store.rows.count);
    explicit_gather_momentum(solid, 0, &solid->earlier);
    background_share(&solid->background, solid->earlier.at);
    transfer_from_nodes(&solid->background, solid->earlier.at, take_transfer, staged);

    staged->dt = step.dt;
    staged->time = step.start;
    staged->speed_squared = (Wide){0};
    solid->peaks.wave_speed_squared = 0;
    if (!integrator_advance(solid->integrator, perform, staged, step, error))
        return false;
    solid->peaks.speed_squared = wide_largest(staged->speed_squared);
    return solid_finish(solid, step, error);
}
