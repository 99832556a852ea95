// The step of an incompressible liquid, by symplectic Euler: the forces and the pressure change the velocity where the
// particles are, and the particles then move with the new velocity.
#include "mpm/liquid/liquid.h"
#include "particles/pushes.h"
#include "solvers/integrator.h"
#include "solvers/substeps.h"

#include <stdlib.h>

// Steps from one shift of the particles to the next, and from one sort to the next.
enum { SHIFT_PERIOD = 4, SORT_PERIOD = 16 };
// Solves for where the liquid parts from the solids. The first state has no earlier pressure to go by.
enum { ROUNDS = 3, FIRST_ROUNDS = 8 };
// From its own cell, a particle's kernels reach this far.
enum { KERNEL_REACH = 2 };

// In a step the liquid as a whole crosses at most a cell, and its fastest particle, which is mostly spray, this many.
static const double FARTHEST_MOVE = 2;
// In a step gravity brings a particle from rest at most this share of a cell. The scheme runs half a step ahead of a
// liquid that gathers speed, so this is for accuracy; waves are stable at far more.
static const double LONGEST_FALL = 1. / 16;

double liquid_step_limit(const Domain *domain, double rate, Vector gravity, double viscosity) {
    double pull = 0, diffusion = 0;
    for (int axis = 0; axis < domain->size.dim; axis++) {
        const double per_length = (double)domain->cells[axis] / domain->size.length[axis];
        pull = larger(pull, fabs(gravity.at[axis]) * per_length / LONGEST_FALL);
        diffusion += 4 * viscosity * per_length * per_length;
    }
    return smaller(1 / sqrt(rate * rate + pull), 1 / diffusion);
}

double liquid_rate(const Liquid *liquid) {
    Span all = {0};
    for (const Span *span = liquid->spans; span < liquid->spans + liquid->continuum.population.team->size; span++) {
        all.rate = larger(all.rate, span->rate);
        all.squares += span->squares;
        all.count += span->count;
    }
    return larger(all.rate / FARTHEST_MOVE, smaller(all.rate, sqrt(all.squares / larger(all.count, 1))));
}

double liquid_stable_step(void *self) {
    Liquid *liquid = self;
    Population *population = &liquid->continuum.population;
    const double cell = liquid->continuum.narrowest;
    const double rate = larger(barriers_surface_speed(population->barriers) / cell, liquid_rate(liquid));
    double dt = integrator_round_step(liquid_step_limit(
        &population->source.scene->domain, rate, population_gravity(population, population->time), liquid->viscosity));
    dt = drives_step_limit(&liquid->continuum.drives, dt, cell / 2);
    return step_share_the_end(population->source.time, population->time, dt);
}

// A speed whose square is not finite counts as that too.
static void fail_if_not_finite(Liquid *liquid, int64_t row, Wide squares) {
    Population *population = &liquid->continuum.population;
    const unsigned lanes = wide_bits(~(squares < INFINITY) & wide_first(population->store.rows.count - row));
    if (lanes)
        population_fail(population, row + __builtin_ctz(lanes), "has a velocity that is not finite");
}

static Span find_span(Liquid *liquid) {
    const Continuum *continuum = &liquid->continuum;
    const int64_t count = continuum->population.store.rows.count;
    Span span = {.cells.high[2] = count > 0, .count = (double)count};
    for (int axis = 0; axis < continuum->dim && count; axis++) {
        const real per_length = (real)(1 / continuum->spacing[axis]);
        Wide low = wide_fill(INFINITY), high = -low, fastest = {0}, squares = {0};
        for (int64_t row = 0; row < count; row += LANES) {
            const WideMask is_row = wide_first(count - row);
            const Wide at = wide_select(is_row, *lanes_at(continuum->position, axis, row), wide_fill(NAN));
            const Wide velocity = wide_keep(*lanes_at(continuum->velocity, axis, row), is_row);
            low = wide_min(low, at);
            high = wide_max(high, at);
            fastest = wide_max(fastest, wide_abs(velocity));
            squares += velocity * velocity;
            fail_if_not_finite(liquid, row, velocity * velocity);
        }
        if (continuum->population.local_error.status != STATUS_OK)
            return (Span){0};
        span.cells.low[axis] = (int64_t)floor(-wide_largest(-low * per_length)) - KERNEL_REACH;
        span.cells.high[axis] = (int64_t)floor(wide_largest(high * per_length)) + KERNEL_REACH + 1;
        span.rate = larger(span.rate, wide_largest(fastest) * per_length);
        span.squares += wide_sum(squares) * per_length * per_length;
    }
    return span;
}

// Once the particles are with their owners.
static bool survey(Liquid *liquid, Error *error) {
    Population *population = &liquid->continuum.population;
    Team *team = population->team;
    liquid->spans[team->rank] = find_span(liquid);
    const Phase outer = timer_enter(&team->timer, PHASE_COMMUNICATION);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, liquid->spans, sizeof(Span), MPI_BYTE, team->comm);
    timer_leave(&team->timer, outer);
    return population_agree(population, error);
}

// Empty once all of the liquid has left.
static Box needed_cells(const Liquid *liquid) {
    Box all = {0};
    for (int rank = 0; rank < liquid->continuum.population.team->size; rank++)
        all = box_union(all, liquid->spans[rank].cells);
    return all;
}

static bool fit_basin(Liquid *liquid, Error *error) {
    const Population *population = &liquid->continuum.population;
    const Box box = basin_choose_box(population->source.scene, liquid->box, needed_cells(liquid));
    if (!liquid->basin || memcmp(&box, &liquid->box, sizeof box) != 0) {
        basin_destroy(liquid->basin);
        liquid->box = box;
        liquid->shore.is_known = false;
        liquid->basin = basin_create(&liquid->continuum, box, liquid->extras, error);
    }
    if (liquid->basin)
        basin_fit_windows(liquid->basin, liquid->spans);
    return liquid->basin != NULL;
}

// From the particles to the push of the pressure.
static bool find_push(Liquid *liquid, Step step, int rounds, Error *error) {
    Population *population = &liquid->continuum.population;
    Timer *timer = &population->team->timer;
    timer_enter(timer, PHASE_NEIGHBOURS);
    if (!fit_basin(liquid, error))
        return false;
    if (population->steps % SORT_PERIOD == 0)
        liquid_sort(liquid);
    timer_enter(timer, PHASE_OBSTACLES);
    shore_find(liquid);
    timer_enter(timer, PHASE_TO_GRID);
    liquid_deposit(liquid);
    window_collect(liquid, step.dt);
    timer_enter(timer, PHASE_MOMENTUM);
    const Vector gravity = population_gravity(population, step.start);
    forces_apply(liquid, gravity, step.dt);
    timer_enter(timer, PHASE_PROJECTION);
    surface_find(liquid);
    if (!isfinite(vector_length(gravity)))
        return population_agree(population, error);
    if (!projection_find_push(liquid, step.dt, rounds, error))
        return false;
    forces_load_walls(liquid, step.dt);
    return true;
}

static bool flow(Liquid *liquid, Step step, Error *error) {
    Population *population = &liquid->continuum.population;
    population_kick(population, step);
    if (!find_push(liquid, step, ROUNDS, error))
        return false;
    const Basin *basin = liquid->basin;
    forces_add_push(liquid, step.dt);
    const bool shifts = population->steps % SHIFT_PERIOD == SHIFT_PERIOD - 1;
    if (shifts && !projection_share_shift(liquid, error))
        return false;
    timer_enter(&population->team->timer, PHASE_FROM_GRID);
    window_share(liquid, basin->velocity, basin->window.velocity, step.dt);
    if (liquid->extras.keeps_change)
        window_share(liquid, basin->change, basin->window.change, 0);
    liquid_move(liquid, step.dt, shifts);
    projection_share_pressure(liquid);
    liquid_sample_pressure(liquid);
    return true;
}

bool liquid_advance(void *self, Step step, Error *error) {
    Liquid *liquid = self;
    Population *population = &liquid->continuum.population;
    Timer *timer = &population->team->timer;
    const Phase outer = timer_enter(timer, PHASE_PARTICLES);
    liquid->iterations = 0;
    barriers_clear_loads(population->barriers);
    bool well = barriers_pass(population->barriers, step.start, step.end, &population->local_error)
                    ? !box_volume(needed_cells(liquid)) || flow(liquid, step, error)
                    : population_agree(population, error);
    if (well) {
        timer_enter(timer, PHASE_NEIGHBOURS);
        population->time = step.end;
        population->steps++;
        population_renew(population);
        well = survey(liquid, error);
    }
    timer_leave(timer, outer);
    return well;
}

// Finds the pressure that a first step would, for that step to start from and for the first output to show.
bool liquid_start(void *self, Error *error) {
    Liquid *liquid = self;
    Population *population = &liquid->continuum.population;
    if (!population_start(population, error) || !survey(liquid, error) ||
        !barriers_pass(population->barriers, 0, 0, error))
        return false;
    const double dt = smaller(liquid_stable_step(liquid), liquid->continuum.drives.horizon);
    if (!box_volume(needed_cells(liquid)))
        return true;
    barriers_clear_loads(population->barriers);
    if (!find_push(liquid, (Step){0, dt, dt}, FIRST_ROUNDS, error))
        return false;
    projection_share_pressure(liquid);
    liquid_sample_pressure(liquid);
    return true;
}

bool liquid_revise(void *self, Error *error) {
    return population_start(self, error) && survey(self, error);
}

bool liquid_resume(void *self, double time, Error *error) {
    Liquid *liquid = self;
    return population_resume(&liquid->continuum.population, time, error) && survey(liquid, error);
}
