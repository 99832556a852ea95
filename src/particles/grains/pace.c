// The length of the grains' steps. It resolves the quickest collision that the present speeds allow, and the stiffest
// contact that there is.
#include "particles/grains/grain.h"

#include <stdlib.h>

// Hertz's contacts are soft at first touch. Grains at rest are taken to move at this share of their speed of sound.
static const double SLOWEST_MACH = 1e-4;
// In smallest diameters.
static const double LONGEST_MOVE = 0.05;
// The step falls at once but grows only by this factor, as a symplectic scheme keeps energy only with a steady step.
static const double FASTEST_GROWTH = 1.001;

double pace_collision_rate(LawForm form, const Law *law, double density, double diameter, double speed) {
    const double rate = law_collision_rate(form, law, density * particle_volume(form.dim, diameter), diameter);
    if (law_is_linear(form))
        return rate;
    return rate * pow(fmax(speed, SLOWEST_MACH * sqrt(law->terms[LAW_STIFFNESS] / density)), 0.2);
}

void pace_survey(Grains *grains) {
    Population *population = &grains->population;
    const int sets = population->set_count;
    const Quad *body = grains->body->rows;
    const Stride *stride = grains->stride->rows;
    // The smallest of each set, negated; the largest of all; and the speed, which new grains may have raised.
    double *most = ALLOCATE(double, sets + 2), largest = 0, speed_squared = 0;
    for (int i = 0; i < sets; i++)
        most[i] = population->sets[i].sizes ? -sizes_smallest(population->sets[i].sizes) : -INFINITY;
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        double *smallest = &most[population_set_index(population, row)];
        if (-body[row][3] > *smallest)
            *smallest = -body[row][3];
        largest = larger(body[row][3], largest);
        speed_squared = larger(quad_square(&stride[row].velocity), speed_squared);
    }
    most[sets] = largest;
    most[sets + 1] = speed_squared;
    team_max(population->team, most, sets + 2);
    grains->largest = most[sets];
    grains->extremes.speed_squared = most[sets + 1];
    grains->smallest = INFINITY;
    grains->rate_at_rest = grains->rate_at_unit_speed = 0;
    for (int i = 0; i < sets; i++) {
        const Set *set = &population->sets[i];
        grains->smallest = fmin(grains->smallest, -most[i]);
        for (int j = 0; j < grains_partner_count(grains) && !set->is_fixed && isfinite(most[i]); j++) {
            const Law *law = &grains->laws[j * sets + i];
            const double rate = law_collision_rate(
                grains->form, law, set->density * particle_volume(grains->form.dim, -most[i]), -most[i]);
            grains->rate_at_unit_speed = fmax(grains->rate_at_unit_speed, rate);
            grains->rate_at_rest =
                fmax(grains->rate_at_rest, pace_collision_rate(grains->form, law, set->density, -most[i], 0));
        }
    }
    free(most);
}

void pace_follow(Grains *grains) {
    const double speed = sqrt(grains->extremes.speed_squared) + barriers_surface_speed(grains->population.barriers);
    double rate = fmax(grains->rate_at_rest, speed / (LONGEST_MOVE * grains->smallest));
    if (!law_is_linear(grains->form))
        rate = fmax(rate, fmax(grains->rate_at_unit_speed * pow(speed, 0.2), law_rate_at_pace(grains->extremes.pace)));
    grains->step_limit = fmin(1 / rate, FASTEST_GROWTH * grains->step_limit);
}
