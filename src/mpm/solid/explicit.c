// The explicit step of MLS-MPM (Hu et al. 2018), with the transfers of Jiang et al. (2015):
//
//     node momentum = sum of w (m v + (m C - dt V stress 4 / h^2) r),     then gravity and the supports,
//     v and C = the value and slope of the nodes' velocity,     x += dt v,     F = (I + dt C) F.
//
// PIC leaves m C out. FLIP does too, and keeps a share of what the particle's velocity differed from the grid's.
#include "mpm/solid/solid.h"

typedef struct {
    Solid *solid;
    real dt;
    Wide speed_squared; // the largest
} Pass;

KERNEL void give_momentum(const Pass *pass, int64_t first, int count, Affine *restrict lanes, int dim) {
    const Solid *solid = pass->solid;
    const Continuum *continuum = &solid->continuum;
    const real keeps_affine = continuum->settings->transfer == TRANSFER_APIC;
    real factors[3];
    for (int axis = 0; axis < dim; axis++)
        factors[axis] = (real)(-4 * pass->dt / (continuum->spacing[axis] * continuum->spacing[axis]));
    for (int i = 0; i < count; i++) {
        const int64_t row = first + (int64_t)i * LANES;
        const Wide mass = lanes[i].value[3] = *lanes_at(continuum->mass, 0, row);
        const Wide volume = *lanes_at(continuum->volume, 0, row);
#pragma GCC unroll 3
        for (int c = 0; c < dim; c++) {
            lanes[i].value[c] = mass * *lanes_at(continuum->velocity, c, row);
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                lanes[i].slope[c][axis] = keeps_affine * mass * *lanes_at(continuum->affine[c], axis, row) +
                                          factors[axis] * volume * *lanes_at(solid->stress, tensor_index(c, axis), row);
        }
    }
}

static void give(void *context, int64_t first, int count, Affine lanes[]) {
    const Pass *pass = context;
    if (pass->solid->continuum.dim == 3)
        give_momentum(pass, first, count, lanes, 3);
    else
        give_momentum(pass, first, count, lanes, 2);
}

void explicit_gather_momentum(Solid *solid, double dt, Nodes *nodes) {
    Background *background = &solid->background;
    background_clear(background, nodes);
    transfer_to_nodes(background, give, &(Pass){solid, (real)dt}, nodes->at);
    background_collect(background, nodes->at);
    Quad *at = nodes->at;
    for (int64_t node = 0, count = background_node_count(background); node < count; node += LANES) {
        Wide parts[4];
        wide_load_quads(at + node, parts);
        for (int c = 0; c < 3; c++)
            parts[c] = wide_keep(parts[c] / parts[3], parts[3] > 0);
        wide_store_quads(at + node, parts);
    }
}

// Leaves in each particle the part of its velocity that FLIP keeps.
static void take_earlier(void *context, int64_t first, int count, Affine lanes[]) {
    const Continuum *continuum = context;
    for (int64_t i = 0; i < count; i++)
        for (int c = 0; c < continuum->dim; c++) {
            Wide *velocity = lanes_at(continuum->velocity, c, first + i * LANES);
            *velocity = (real)continuum->settings->blend * (*velocity - lanes[i].value[c]);
        }
}

KERNEL void move(Pass *pass, int64_t first, int count, const Affine *restrict lanes, Increment *restrict increments,
                 int dim) {
    const Continuum *continuum = &pass->solid->continuum;
    const bool is_flip = continuum->settings->transfer == TRANSFER_FLIP;
    const real dt = pass->dt;
    for (int i = 0; i < count; i++) {
        const int64_t row = first + (int64_t)i * LANES;
        Wide speed_squared = {0};
#pragma GCC unroll 3
        for (int c = 0; c < dim; c++) {
            const Wide velocity = lanes[i].value[c];
            Wide *own = lanes_at(continuum->velocity, c, row);
            *own = is_flip ? *own + velocity : velocity;
            *lanes_at(continuum->position, c, row) += dt * velocity;
            *lanes_at(continuum->displacement, c, row) += dt * velocity;
            speed_squared += velocity * velocity;
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++) {
                *lanes_at(continuum->affine[c], axis, row) = lanes[i].slope[c][axis];
                increments[i].at[c][axis] = dt * lanes[i].slope[c][axis];
            }
        }
        const WideMask is_own = wide_first(continuum->population.store.rows.count - row);
        pass->speed_squared = wide_max(pass->speed_squared, wide_keep(speed_squared, is_own));
    }
}

static void take(void *context, int64_t first, int count, Affine lanes[]) {
    Pass *pass = context;
    Increment increments[TRANSFER_REGISTERS];
    Matter matter[TRANSFER_REGISTERS];
    if (pass->solid->continuum.dim == 3)
        move(pass, first, count, lanes, increments, 3);
    else
        move(pass, first, count, lanes, increments, 2);
    deformation_try(pass->solid, first, count, increments, pass->dt, matter);
    deformation_commit(pass->solid, first, count, matter);
}

void explicit_move_particles(Solid *solid, double dt) {
    if (solid->continuum.settings->transfer == TRANSFER_FLIP)
        transfer_from_nodes(&solid->background, solid->earlier.at, take_earlier, &solid->continuum);
    Pass pass = {solid, (real)dt};
    solid->peaks.wave_speed_squared = 0;
    transfer_from_nodes(&solid->background, solid->nodes.at, take, &pass);
    solid->peaks.speed_squared = wide_largest(pass.speed_squared);
}

static void accelerate(const Solid *solid, Vector change) {
    const Quad added = {(real)change.at[0], (real)change.at[1], (real)change.at[2]};
    Quad *nodes = solid->nodes.at;
    for (int64_t node = 0, count = background_node_count(&solid->background); node < count; node++)
        nodes[node] += (real)(nodes[node][3] > 0) * added;
}

void explicit_kick(Solid *solid, double dt, double time) {
    explicit_gather_momentum(solid, dt, &solid->nodes);
    accelerate(solid, vector_scale(dt, population_gravity(&solid->continuum.population, time)));
}

bool explicit_leap(void *self, const Leap *leap, double dt, double time, Error *error) {
    (void)error;
    Solid *solid = self;
    Background *background = &solid->background;
    if (solid->continuum.settings->transfer == TRANSFER_FLIP) {
        explicit_gather_momentum(solid, 0, &solid->earlier);
        background_share(background, solid->earlier.at);
    }
    explicit_kick(solid, leap->kick * dt, time);
    supports_hold(solid->supports, solid->nodes.at, 1 / dt);
    background_share(background, solid->nodes.at);
    explicit_move_particles(solid, leap->after * dt);
    return true;
}
