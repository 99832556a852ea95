#include "particles/drives.h"

#include "scene/space.h"

// Particles come and go between steps, and a set that is still empty sets no other limit.
enum { OPEN_ENDED_HORIZON = 100, STEPS_WITH_EMISSION = 1000, STEPS_PER_LIFE = 100 };

Trend trend_create(const Population *population, Expression *const formulas[3], double horizon) {
    const Bounds domain = domain_bounds(&population->source.scene->domain);
    Trend trend = {0};
    for (int axis = 0; axis < population->store.dim && isnan(population->source.time->dt); axis++)
        if (formulas[axis] && expression_variables(formulas[axis]) & USES_TIME)
            trend.components[trend.count++] = variation_create(formulas[axis], domain.low.at, domain.high.at, horizon);
    return trend;
}

double trend_step_limit(const Trend *trend, double time, double dt) {
    for (int i = 0; i < trend->count; i++)
        dt = variation_limit(&trend->components[i], time, dt);
    return dt;
}

double drives_horizon(const Population *population) {
    return population->source.time->end > 0 ? population->source.time->end : OPEN_ENDED_HORIZON;
}

Drives drives_create(const Population *population) {
    const double horizon = drives_horizon(population);
    return (Drives){population, horizon, horizon / STEPS_WITH_EMISSION,
                    trend_create(population, population->source.scene->gravity, horizon)};
}

double drives_step_limit(const Drives *drives, double dt, double distance) {
    const Population *population = drives->population;
    for (const Set *set = population->sets; set < population->sets + population->set_count; set++)
        dt = fmin(
            dt, fmin(set->settings->emit ? drives->emission_step : INFINITY, set->settings->lifetime / STEPS_PER_LIFE));
    dt = trend_step_limit(&drives->gravity, population->time, dt);
    return barriers_step_limit(population->barriers, population->time, dt, distance, drives->horizon);
}

double drives_first_gravity(const Scene *scene) {
    Vector gravity = {0};
    for (int axis = 0; axis < 3 && scene->gravity[axis]; axis++)
        gravity.at[axis] = expression_evaluate(scene->gravity[axis], (double[3]){0}, 0);
    return isfinite(vector_length(gravity)) ? vector_length(gravity) : 0;
}
