#include "particles/seeding/birth.h"

#include "core/random.h"
#include "core/text.h"
#include "particles/seeding/figure.h"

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

Vector birth_place(const Population *population, int64_t row) {
    return vector_add(vector_from(population->store.rows.origin), store_position(&population->store, row));
}

Motion birth_motion(const Set *set) {
    Motion motion = {.has_velocity = set->velocity != NULL};
    for (int axis = 0; axis < 3; axis++) {
        motion.velocity[axis] = set->velocity ? set->velocity[axis] : NULL;
        motion.spin[axis] = set->spin ? set->spin[axis] : NULL;
    }
    return motion;
}

static bool evaluate(const Population *population, const Column *column, Expression *const *formulas, int64_t row,
                     Error *error) {
    const Store *store = &population->store;
    for (int c = 0; c < column->components; c++) {
        if (!formulas[c])
            continue;
        const Vector point = expression_variables(formulas[c]) ? birth_place(population, row) : (Vector){0};
        column_set(column, c, row, expression_evaluate(formulas[c], point.at, population->time));
        if (!isfinite(column_get(column, c, row)))
            return error_at_key(error, expression_key(formulas[c]), "is not finite at %s and t = %g",
                                text_point(point.at, store->dim).text, population->time);
    }
    return true;
}

// The columns that a row is still to get; NULL for each that it has, or that the table lacks.
typedef struct {
    const Column *diameter, *velocity, *spin, *orientation;
} Blanks;

static bool fill_in(const Population *population, const Set *set, Blanks blanks, const Motion *motion, int64_t row,
                    Error *error) {
    if (blanks.diameter)
        column_set(blanks.diameter, 0, row,
                   birth_diameter(population, set, column_integers(population->store.id)[row]));
    for (int c = 0; blanks.velocity && !motion->has_velocity && c < blanks.velocity->components; c++)
        column_set(blanks.velocity, c, row, NAN);
    return (!blanks.velocity || evaluate(population, blanks.velocity, motion->velocity, row, error)) &&
           (!blanks.spin || evaluate(population, blanks.spin, motion->spin, row, error)) &&
           (!blanks.orientation || motion->has_orientation || figure_orient(population, row, error));
}

bool birth_complete(Population *population, const Set *set, Motion motion, int64_t first, int64_t id, Error *error) {
    const Store *store = &population->store;
    const Blanks all = {population->diameter, population->velocity, population->spin, population->orientation};
    bool is_finite = true;
    for (int64_t row = first; row < store->rows.count; row++, id++) {
        column_integers(store->id)[row] = id;
        if (population->membership)
            column_set(population->membership, 0, row, (double)(set - population->sets));
        if (population->birth_time)
            column_set(population->birth_time, 0, row, population->time);
        is_finite &= fill_in(population, set, all, &motion, row, error);
    }
    return is_finite;
}

bool birth_lacks(const Population *population, const Set *set, const Column *column) {
    const Columns *table = &population->store.rows;
    const RowSet *rows = &population->state.particles.sets[set - population->sets];
    for (size_t i = 0; i < table->column_count; i++)
        if (table->list[i] == column)
            return !rows->is_inherited || rows->lacking >> i & 1;
    return false;
}

static const Column *if_lacking(const Population *population, const Set *set, const Column *column) {
    return birth_lacks(population, set, column) ? column : NULL;
}

bool seeding_adopt(Population *population, const Set *set, Error *error) {
    const Blanks blanks = {
        if_lacking(population, set, population->diameter), if_lacking(population, set, population->velocity),
        if_lacking(population, set, population->spin), if_lacking(population, set, population->orientation)};
    if (blanks.diameter && !set->sizes)
        return error_at_key(error, text_format("%s.diameter", set_key(set->settings, set->name).text).text,
                            "this key is missing, and the file of initial.from has no diameters");
    const Motion motion = birth_motion(set);
    for (int64_t row = 0; row < population->store.rows.count && error->status == STATUS_OK; row++)
        if (population_set(population, row) == set)
            fill_in(population, set, blanks, &motion, row, error);
    return team_agree(population->team, error);
}
