// A turn follows from the place and the moment of birth and not from the id, which is known only once it is settled
// which particles fit. Random ones are even over all turns (Shoemake 1992).
#include "particles/seeding/figure.h"

#include "core/random.h"
#include "particles/seeding/birth.h"

static Quaternion draw_turn(const Population *population, const Set *set, Vector centre) {
    uint64_t seed = birth_seed(population, set, STREAM_ROTATION, population->steps);
    for (int axis = 0; axis < population->store.dim; axis++) {
        const float coordinate = (float)(real)centre.at[axis]; // so both precisions draw alike
        uint32_t bits;
        memcpy(&bits, &coordinate, sizeof bits);
        seed = random_mix(seed + RANDOM_INCREMENT + bits);
    }
    const double share = population->store.dim == 3 ? random_uniform(seed, 0) : 0;
    const double first = 2 * M_PI * random_uniform(seed, 1), second = 2 * M_PI * random_uniform(seed, 2);
    return (Quaternion){sqrt(1 - share) * cos(first),
                        {{sqrt(share) * cos(second), sqrt(share) * sin(second), sqrt(1 - share) * sin(first)}}};
}

// Passes over an angle that is not finite.
static Quaternion turn_at(const Population *population, const Set *set, Vector centre, Error *error) {
    if (set->rotation->is_word)
        return draw_turn(population, set, centre);
    Vector point = vector_from(population->store.rows.origin);
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] += (real)centre.at[axis];
    Quaternion turn = NO_TURN;
    for (int axis = 0; axis < 3; axis++) {
        Expression *formula = set->rotation->formulas[axis];
        const double degrees = formula ? expression_evaluate(formula, point.at, population->time) : 0;
        if (!isfinite(degrees))
            error_at_key(error, expression_key(formula), "is not finite at %s and t = %g",
                         text_point(point.at, population->store.dim).text, population->time);
        else if (degrees != 0)
            turn = quaternion_multiply(quaternion_about(vector_along(axis, 1), degrees * M_PI / 180), turn);
    }
    return turn;
}

Stance figure_of_row(const Population *population, int64_t row) {
    return (Stance){population_set(population, row), store_position(&population->store, row),
                    orientation_get(population->orientation, row)};
}

Stance figure_at(const Population *population, const Set *set, Vector point) {
    const Vector centre = vector_subtract(point, vector_from(population->store.rows.origin));
    return (Stance){set, centre, turn_at(population, set, centre, &(Error){0})};
}

bool figure_fits(Population *population, const Set *set, Vector point) {
    return population->figures->intrusion(population, figure_at(population, set, point)).depth <= FIGURES_TOUCH;
}

bool figure_orient(const Population *population, int64_t row, Error *error) {
    const Vector centre = store_position(&population->store, row);
    orientation_set(population->orientation, row, turn_at(population, population_set(population, row), centre, error));
    return error->status == STATUS_OK;
}
