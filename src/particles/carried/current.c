// Formulas have no grid to limit the step, so it follows from the velocity at a sample of points. In one step no path
// turns or stretches by more than the scheme can follow, none crosses more than a small share of the domain, and the
// velocity at a point is close to linear in time.
#include "particles/carried/current.h"

#include "core/random.h"

enum { SAMPLE_SIZE = 256, SURVEY_SIZE = 64, MOST_HALVINGS = 60 };

// (|grad u| dt)^order. The error for each radian of a turn is some hundredths of this.
static const double TURNING_ERROR = 2e-3;
// These are shares of the domain's diagonal.
static const double LONGEST_MOVE = 2e-2, LARGEST_BEND = 2e-5, DIFFERENCE = 1e-4;
// Where in a step the bend is measured. No period divides both it and the step.
static const double GOLDEN_SHARE = 0.381966;

static const Domain *domain_of(const Current *current) {
    return &current->source.scene->domain;
}

static double diagonal(const Domain *domain) {
    return hypot(hypot(domain->size.length[0], domain->size.length[1]),
                 domain->size.dim == 3 ? domain->size.length[2] : 0);
}

// The formulas see only points of the domain: a stage beyond a periodic face is wrapped, and one beyond a wall stops.
static Vector velocity_at(const Current *current, Vector point, double time) {
    const Domain *domain = domain_of(current);
    for (int axis = 0; axis < domain->size.dim; axis++) {
        const double length = domain->size.length[axis];
        double at = point.at[axis];
        if (at < 0 || at > length)
            at = domain->periodic & 1U << axis ? at - length * floor(at / length) : at < 0 ? 0 : length;
        point.at[axis] = domain->origin[axis] + at;
    }
    Vector velocity = {0};
    for (int axis = 0; axis < domain->size.dim; axis++)
        velocity.at[axis] = expression_evaluate(current->formulas[axis], point.at, time);
    return velocity;
}

int64_t current_velocity(const Current *current, double time, int64_t count, real *const position[3],
                         real *const velocity[3]) {
    const int dim = domain_of(current)->size.dim;
    for (int64_t i = 0; i < count; i++) {
        const Vector point = {{position[0][i], position[1][i], dim == 3 ? position[2][i] : 0}};
        const Vector found = velocity_at(current, point, time);
        if (!isfinite((real)(found.at[0] + found.at[1] + found.at[2])))
            return i;
        for (int axis = 0; axis < dim; axis++)
            velocity[axis][i] = (real)found.at[axis];
    }
    return count;
}

static bool uses(const Current *current, unsigned variables) {
    for (int axis = 0; axis < domain_of(current)->size.dim; axis++)
        if (expression_variables(current->formulas[axis]) & variables)
            return true;
    return false;
}

// Differences lead away from the nearer face.
static double gradient_size(const Current *current, Vector point, Vector velocity, double time) {
    const Domain *domain = domain_of(current);
    double squares = 0;
    for (int axis = 0; axis < domain->size.dim; axis++) {
        if (!uses(current, 1U << axis))
            continue;
        const double length = domain->size.length[axis];
        const double shift = DIFFERENCE * (point.at[axis] < length / 2 ? length : -length);
        const Vector further = velocity_at(current, vector_add(point, vector_along(axis, shift)), time);
        squares += pow(vector_length(vector_subtract(further, velocity)) / shift, 2);
    }
    return sqrt(squares);
}

// What is not finite sets no limit here, and is reported once a particle meets it.
static double limit_at_moment(const Current *current, Vector point, Vector velocity, double time) {
    const double turn = pow(TURNING_ERROR, 1. / current->integrator->order);
    const double limit = fmin(turn / gradient_size(current, point, velocity, time),
                              LONGEST_MOVE * diagonal(domain_of(current)) / vector_length(velocity));
    return limit > 0 ? limit : INFINITY;
}

// The velocity may grow, but only so far that twice the limit at the step's end still allows it.
static bool changes_too_much(const Current *current, Vector point, Vector first, double time, double dt) {
    const Vector middle = velocity_at(current, point, time + GOLDEN_SHARE * dt);
    const Vector last = velocity_at(current, point, time + dt);
    const Vector linear = vector_step(first, GOLDEN_SHARE, vector_subtract(last, first));
    return vector_length(vector_subtract(middle, linear)) * dt > LARGEST_BEND * diagonal(domain_of(current)) ||
           dt > 2 * limit_at_moment(current, point, last, time + dt);
}

// The length of the run as a power of two, so that the steps seldom depend on where it is to end.
static double horizon(const Current *current) {
    const double end = current->source.time->end;
    return end > 0 ? exp2(ceil(log2(end))) : 1;
}

static double limit_at(const Current *current, Vector point, double time) {
    const Vector velocity = velocity_at(current, point, time);
    double dt = limit_at_moment(current, point, velocity, time);
    if (!uses(current, USES_TIME))
        return dt;
    dt = fmin(dt, horizon(current));
    for (int halvings = 0; halvings < MOST_HALVINGS && changes_too_much(current, point, velocity, time, dt); halvings++)
        dt /= 2;
    return dt;
}

double current_survey(const Current *current, double time) {
    const Size *size = &domain_of(current)->size;
    double limit = INFINITY;
    for (uint64_t index = 0; index < SURVEY_SIZE; index++) {
        Vector point = {0};
        for (int axis = 0; axis < size->dim; axis++)
            point.at[axis] = size->length[axis] * random_uniform((uint64_t)axis, index);
        limit = fmin(limit, limit_at(current, point, time));
    }
    return limit;
}

// The sample goes by id, so it does not depend on the ranks. Particles that are yet to be emitted can be anywhere.
double current_step_limit(const Current *current, const Population *population) {
    const Store *store = &population->store;
    double count = (double)store->rows.count;
    team_sum(population->team, &count, 1);
    const uint64_t highest = count > SAMPLE_SIZE ? UINT64_MAX / (uint64_t)count * SAMPLE_SIZE : UINT64_MAX;
    double limit = population->sets->settings->emit ? current_survey(current, population->time) : INFINITY;
    for (int64_t row = 0; row < store->rows.count; row++)
        if (random_mix(population_key(population, row)) <= highest)
            limit = fmin(limit, limit_at(current, store_position(store, row), population->time));
    double negated = -limit;
    team_max(population->team, &negated, 1);
    return barriers_step_limit(population->barriers, population->time, -negated,
                               LONGEST_MOVE * diagonal(domain_of(current)), horizon(current));
}
