#include "particles/seeding/birth.h"

#include "core/random.h"
#include "core/text.h"

uint64_t birth_seed(const Population *population, const Set *set, Stream stream, int64_t id) {
    const uint64_t seed = random_mix((uint64_t)population->source.scene->seed + stream * RANDOM_INCREMENT);
    return random_mix(seed ^ (set->key + (uint64_t)id));
}

double birth_diameter(const Population *population, const Set *set, int64_t id) {
    return set->sizes ? sizes_draw(set->sizes, birth_seed(population, set, STREAM_DIAMETER, id)) : 0;
}

int64_t birth_append(Population *population, Vector point) {
    const Domain *domain = &population->source.scene->domain;
    Store *store = &population->store;
    const int64_t row = columns_append(&store->rows, 1);
    for (int axis = 0; axis < store->dim; axis++) // round-off must not push a point off a face
        column_set(store->position, axis, row,
                   smaller(larger(point.at[axis] - domain->origin[axis], 0), domain->size.length[axis]));
    return row;
}

static bool evaluate(const Population *population, const Column *column, Expression *const *formulas, int64_t row,
                     Error *error) {
    const Store *store = &population->store;
    const double *origin = population->source.scene->domain.origin;
    const Vector point = vector_add(store_position(store, row), (Vector){{origin[0], origin[1], origin[2]}});
    for (int c = 0; c < column->components; c++) {
        if (!formulas[c])
            continue;
        column_set(column, c, row, expression_evaluate(formulas[c], point.at, population->time));
        if (!isfinite(column_get(column, c, row)))
            return error_at_key(error, expression_key(formulas[c]), "is not finite at %s and t = %g",
                                text_point(point.at, store->dim).text, population->time);
    }
    return true;
}

bool birth_complete(Population *population, const Set *set, Expression *const *velocity, int64_t first, int64_t id,
                    Error *error) {
    const Store *store = &population->store;
    bool is_finite = true;
    for (int64_t row = first; row < store->rows.count; row++, id++) {
        column_integers(store->id)[row] = id;
        if (population->membership)
            column_set(population->membership, 0, row, (double)(set - population->sets));
        if (population->birth_time)
            column_set(population->birth_time, 0, row, population->time);
        if (population->diameter)
            column_set(population->diameter, 0, row, birth_diameter(population, set, id));
        for (int c = 0; population->velocity && !velocity && c < store->dim; c++)
            column_set(population->velocity, c, row, NAN);
        if (population->velocity && velocity)
            is_finite = is_finite && evaluate(population, population->velocity, velocity, row, error);
        if (population->spin && set->spin)
            is_finite = is_finite && evaluate(population, population->spin, set->spin, row, error);
    }
    return is_finite;
}
