#include "particles/drives.h"

// Particles come and go between steps, and a set that is still empty sets no other limit.
enum { OPEN_ENDED_HORIZON = 100, STEPS_WITH_EMISSION = 1000, STEPS_PER_LIFE = 100 };

Drives drives_create(const Population *population) {
    const ParticleCase source = population->source;
    const double *origin = source.scene->domain.origin;
    Drives drives = {population, source.time->end > 0 ? source.time->end : OPEN_ENDED_HORIZON};
    drives.emission_step = drives.horizon / STEPS_WITH_EMISSION;
    for (int axis = 0; axis < population->store.dim && isnan(source.time->dt); axis++) {
        Expression *formula = source.scene->gravity[axis];
        if (formula && expression_variables(formula) & USES_TIME)
            drives.gravity[drives.gravity_count++] = variation_create(formula, origin, origin, drives.horizon);
    }
    return drives;
}

double drives_step_limit(const Drives *drives, double dt, double distance) {
    const Population *population = drives->population;
    for (const Set *set = population->sets; set < population->sets + population->set_count; set++)
        dt = fmin(
            dt, fmin(set->settings->emit ? drives->emission_step : INFINITY, set->settings->lifetime / STEPS_PER_LIFE));
    for (int i = 0; i < drives->gravity_count; i++)
        dt = variation_limit(&drives->gravity[i], population->time, dt);
    return barriers_step_limit(population->barriers, population->time, dt, distance, drives->horizon);
}

double drives_first_gravity(const Scene *scene) {
    Vector gravity = {0};
    for (int axis = 0; axis < 3 && scene->gravity[axis]; axis++)
        gravity.at[axis] = expression_evaluate(scene->gravity[axis], (double[3]){0}, 0);
    return isfinite(vector_length(gravity)) ? vector_length(gravity) : 0;
}
