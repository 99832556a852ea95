// Point masses,
//
//     dx/dt = v,        dv/dt = gravity + acceleration(x, v, t) + (sum of pair forces) / mass + flocking,
//
// by any of the integrators. This file has the model's lifetime and its step.
#include "particles/points/swarm.h"

#include "core/memory.h"
#include "scene/materials.h"
#include "scene/space.h"

#include <stdlib.h>

// New rows have no mass unless a file gave them one.
static void weigh(Swarm *swarm) {
    real *masses = column_reals(swarm->population.mass, 0);
    for (int64_t row = 0; row < swarm_count(swarm); row++)
        masses[row] = masses[row] > 0 ? masses[row] : (real)swarm->settings->mass;
}

static void welcome_newcomers(Swarm *swarm) {
    weigh(swarm);
    forces_evaluate(swarm, swarm->population.velocity, swarm->population.time);
    forces_check(swarm);
}

static bool start(void *self, Error *error) {
    Swarm *swarm = self;
    if (!population_start(&swarm->population, error))
        return false;
    neighbours_list(swarm);
    welcome_newcomers(swarm);
    return population_agree(&swarm->population, error);
}

static bool resume(void *self, double time, Error *error) {
    Swarm *swarm = self;
    if (!population_resume(&swarm->population, time, error))
        return false;
    (swarm->population.state.particles.is_in_place ? neighbours_restore : neighbours_list)(swarm);
    return true;
}

// An attempt that fails does so for all; the particle under the greatest force is the likely cause.
static void blame(Swarm *swarm, const Error *failure) {
    Population *population = &swarm->population;
    forces_evaluate(swarm, population->velocity, population->time);
    Extreme own = {-1, {population->team->rank}};
    for (int64_t row = 0; row < swarm_count(swarm); row++) {
        const double size = vector_length(swarm_get(swarm->acceleration, row));
        if (extreme_exceeds(size, own.value))
            own = (Extreme){size, {population->team->rank, row}};
    }
    const Extreme worst = team_extreme(population->team, own);
    if (worst.cell[0] == population->team->rank && worst.value != -1)
        population_fail(population, worst.cell[1], "has an acceleration of %.3g; %s", worst.value, failure->message);
    else if (worst.value == -1)
        error_set(&population->local_error, failure->status, "%s", failure->message);
}

static void depart(Swarm *swarm) {
    flight_begin(swarm->flight);
    swarm->neighbours.has_strayed = false;
    if (swarm->neighbours.reach > 0)
        swarm_copy_motions(swarm, swarm->neighbours.departure, swarm->registers[REGISTER_STATE]);
}

static void swap_with_departure(const Swarm *swarm) {
    swarm_swap(swarm, swarm->population.store.position, swarm->neighbours.departure.position);
    swarm_swap(swarm, swarm->population.velocity, swarm->neighbours.departure.velocity);
}

static void meet_walls(Swarm *swarm, Step step) {
    if (swarm->neighbours.has_strayed) { // so flight must learn again how each row set out
        swap_with_departure(swarm);
        flight_begin(swarm->flight);
        swap_with_departure(swarm);
    }
    flight_end(swarm->flight, step);
}

static void limit_speeds(Swarm *swarm) {
    const Flocking *flocking = &swarm->settings->flocking;
    if (!flocking->enabled || (flocking->min_speed == 0 && isnan(flocking->max_speed)))
        return;
    for (int64_t row = 0; row < swarm_count(swarm); row++) {
        const Vector velocity = swarm_get(swarm->population.velocity, row);
        const double speed = vector_length(velocity),
                     allowed = fmin(larger(speed, flocking->min_speed), flocking->max_speed);
        if (speed > 0 && allowed != speed && !swarm_is_stuck(swarm, row))
            swarm_put(swarm->population.velocity, row, vector_scale(allowed / speed, velocity));
    }
}

static void renew(Swarm *swarm, double dt) {
    Population *population = &swarm->population;
    const int64_t emitted = population->sets->emitted;
    if (swarm->neighbours.reach > 0 && !neighbours_are_stale(swarm, dt))
        return;
    population_renew(population);
    neighbours_list(swarm);
    if (population->sets->emitted != emitted)
        welcome_newcomers(swarm);
}

static bool advance(void *self, Step step, Error *error) {
    Swarm *swarm = self;
    Population *population = &swarm->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    depart(swarm);
    if (integrator_step(swarm->integrator, &SWARM_DYNAMICS, swarm, &swarm->control, step, error)) {
        meet_walls(swarm, step);
        limit_speeds(swarm);
    } else {
        blame(swarm, error);
    }
    population->time = step.end;
    population->steps++;
    renew(swarm, step.dt);
    timer_leave(&population->team->timer, outer);
    return population_agree(population, error);
}

static void destroy(void *self) {
    Swarm *swarm = self;
    flight_destroy(swarm->flight);
    implicit_destroy(swarm->linearised);
    population_destroy(&swarm->population);
    free(swarm->table);
    free(swarm);
}

static void add_columns(Swarm *swarm) {
    static const char *const NAMES[REGISTER_COUNT][2] = {{"position", "velocity"},
                                                         {"position_sum", "velocity_sum"},
                                                         {"start_position", "start_velocity"},
                                                         {"position_error", "velocity_error"}};
    Columns *rows = &swarm->population.store.rows;
    const int dim = swarm->population.store.dim;
    const bool flocks = swarm->settings->flocking.enabled, leaps = swarm->integrator->family == INTEGRATORS_SYMPLECTIC;
    for (int r = 0; r == REGISTER_STATE || r < swarm->integrator->register_count; r++)
        swarm->registers[r] = (Motions){columns_add(rows, NAMES[r][0], dim, r == REGISTER_STATE ? POSITION_FLAGS : 0),
                                        columns_add(rows, NAMES[r][1], dim, r == REGISTER_STATE ? COLUMN_PRIMARY : 0)};
    swarm->population.mass = columns_add(rows, "mass", 1, COLUMN_PRIMARY);
    swarm->acceleration = columns_add(rows, "acceleration", dim, COLUMN_SAVED);
    if (leaps && (flocks || swarm->variables & USES_VELOCITY))
        swarm->foreseen = columns_add(rows, "foreseen_velocity", dim, 0);
    if (flocks) {
        swarm->crowd = columns_add(rows, "crowd", 1, 0);
        swarm->steering = columns_add(rows, "steering", dim, 0);
    }
}

static void describe(Swarm *swarm, const Domain *domain) {
    const PointSettings *settings = swarm->settings;
    Set *set = swarm->population.sets;
    set->velocity = settings->velocity;
    set->mass = settings->mass;
    set->leaves_at_walls = settings->at_walls == AT_WALLS_LEAVE;
    swarm->integrator = integrator_at(settings->integrator);
    swarm->length = domain_shortest(domain);
    for (int axis = 0; axis < domain->size.dim; axis++)
        swarm->variables |= expression_variables(settings->acceleration[axis]);
}

bool swarm_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error) {
    static const ModelOperations OPERATIONS = {.seed = population_seed,
                                               .start = start,
                                               .resume = resume,
                                               .revise = start,
                                               .stable_step = limit_step,
                                               .advance = advance,
                                               .measure = population_measure,
                                               .destroy = destroy};
    (void)carrier;
    Swarm *swarm = ALLOCATE(Swarm, 1);
    Population *population = &swarm->population;
    population_create(population, source, index, team, NULL);
    const PointSettings *settings = swarm->settings = population->sets->settings->kind.own;
    describe(swarm, &source.scene->domain);
    add_columns(swarm);
    neighbours_create(swarm);
    swarm->flight =
        flight_create(population, (AtWalls)settings->at_walls,
                      settings->material ? materials_find(source.scene, settings->material, "", error) : NULL);
    swarm->table = settings->pair.enabled ? force_table_create(settings->pair.force, settings->pair.cutoff) : NULL;
    swarm->drives = drives_create(population);
    swarm->trend = trend_create(population, settings->acceleration, swarm->drives.horizon);
    *model = population_declare(population, &OPERATIONS);
    if (swarm->integrator->family == INTEGRATORS_ADAPTIVE)
        step_control_declare(&swarm->control, &population->state, population->sets->name);
    return true;
}
