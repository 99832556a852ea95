// The liquid as it has been seeded: it is checked for room, and eased into place.
#include "particles/pbf/pbf.h"

#include "particles/seeding/birth.h"

// Particles that start with more than this compression would fly apart.
static const double MOST_FIRST_COMPRESSION = 0.5;

// Nothing would ever part two particles at one place.
static bool has_twin(const Pool *pool, int64_t row) {
    const NeighbourLists *company = &pool->company;
    for (int64_t i = company->starts[row / LANES] + row % LANES; i < company->starts[row / LANES + 1]; i += LANES) {
        const Quad apart = pool->points[company->rows[i]] - pool->points[row];
        if (apart[0] == 0 && apart[1] == 0 && apart[2] == 0)
            return true;
    }
    return false;
}

static void check_room(Pool *pool, int64_t row) {
    Population *population = &pool->population;
    const Set *set = population_set(population, row);
    const double compression = column_get(pool->compression, 0, row);
    const bool is_crowded = compression > MOST_FIRST_COMPRESSION;
    if (population_inherits(population, set) || !(is_crowded || has_twin(pool, row)))
        return;
    const Text key = set_place_key(set->settings, set_key(set->settings, set->name).text);
    const Text place = text_point(birth_place(population, row).at, pool->dim);
    if (is_crowded)
        error_at_key(&population->local_error, key.text,
                     "the liquid starts %.1f times as dense as at rest at %s. Its particles are closer than their "
                     "spacing of %g there, or sets overlap",
                     1 + compression, place.text, pool->kernel.spacing);
    else
        error_at_key(&population->local_error, key.text, "two particles start at %s, and nothing would part them",
                     place.text);
}

static bool check_crowding(Pool *pool, Error *error) {
    for (int64_t row = 0; row < pool_count(pool) && pool->population.local_error.status == STATUS_OK; row++)
        check_room(pool, row);
    return population_agree(&pool->population, error);
}

// A lattice does not fit a curved or sloping solid. It is eased into place, as the first step would set it moving.
bool pool_start(void *self, Error *error) {
    Pool *pool = self;
    Population *population = &pool->population;
    if (!population_start(population, error))
        return false;
    company_find(pool);
    density_measure(pool);
    if (!check_crowding(pool, error) || !pool_survey(pool, error))
        return false;
    if (population->source.inherits)
        density_inherit_stiffness(pool);
    if (pool->most_compression <= pool->settings->tolerance || population->source.inherits)
        return true;
    density_ease(pool);
    pool_take_corrections(pool, 0, 0);
    return pool_survey(pool, error);
}

bool pool_revise(void *self, Error *error) {
    return population_start(self, error) && pool_survey(self, error);
}
