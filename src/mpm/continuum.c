// The columns that both models have, and their first values.
#include "mpm/ledger.h"
#include "mpm/overlap.h"
#include "particles/seeding/birth.h"

static void add_columns(Continuum *continuum) {
    Columns *rows = &continuum->population.store.rows;
    const int dim = continuum->dim;
    continuum->position = columns_add(rows, "position", dim, POSITION_FLAGS);
    continuum->velocity = columns_add(rows, "velocity", dim, COLUMN_PRIMARY);
    continuum->displacement = columns_add(rows, "displacement", dim, COLUMN_PRIMARY);
    for (int c = 0; c < dim; c++)
        continuum->affine[c] =
            columns_add(rows, text_format("affine_%s", axis_name(c)).text, dim, COLUMN_SAVED | COLUMN_GIVEN);
    continuum->mass = columns_add(rows, "mass", 1, COLUMN_PRIMARY);
    continuum->volume = columns_add(rows, "volume", 1, COLUMN_PRIMARY);
    continuum->pressure = columns_add(rows, "pressure", 1, COLUMN_PRIMARY);
    continuum->set = columns_add(rows, "set", 1, 0);
}

double continuum_narrowest_cell(const Domain *domain) {
    double narrowest = INFINITY;
    for (int axis = 0; axis < domain->size.dim; axis++)
        narrowest = fmin(narrowest, domain->size.length[axis] / (double)domain->cells[axis]);
    return narrowest;
}

void continuum_create(Continuum *continuum, ParticleCase source, int index, Team *team) {
    Population *population = &continuum->population;
    const Lattice lattice = domain_lattice(&source.scene->domain);
    population_create(population, source, index, team, NULL);
    continuum->settings = body_of(population->sets)->shared;
    continuum->dim = lattice.dim;
    for (int axis = 0; axis < 3; axis++)
        continuum->spacing[axis] = axis < lattice.dim ? lattice.spacing[axis] : 1;
    continuum->narrowest = continuum_narrowest_cell(&source.scene->domain);
    continuum->drives = drives_create(population);
    add_columns(continuum);
    population->mass = continuum->mass;
    population->soundable = (Soundable){.pressure = continuum->pressure, .volume = continuum->volume};
    memcpy(population->soundable.cell, continuum->spacing, sizeof continuum->spacing);
    for (Set *set = population->sets; set < population->sets + population->set_count; set++) {
        set->density = body_of(set)->material->density;
        population->state.particles.sets[set - population->sets].density = set->density;
        set->velocity = body_of(set)->velocity;
        set->is_liquid = body_of(set)->material->model == MATERIAL_LIQUID;
    }
}

Model continuum_declare(Continuum *continuum, const ModelOperations *operations) {
    const Model model = population_declare(&continuum->population, operations);
    ledger_declare(continuum);
    return model;
}

void continuum_destroy(Continuum *continuum) {
    ledger_destroy(continuum);
    population_destroy(&continuum->population);
}

// Fills in what neither a file nor an earlier run has given, which is still zero.
static void weigh(const Continuum *continuum) {
    const Population *population = &continuum->population;
    const double cell = continuum_cell_volume(continuum);
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        const Set *set = population_set(population, row);
        const double per_axis = fmax((double)body_of(set)->place.per_cell, 1);
        if (!(column_get(continuum->volume, 0, row) > 0))
            column_set(continuum->volume, 0, row, cell / (per_axis * per_axis * (continuum->dim == 3 ? per_axis : 1)));
        if (!(column_get(continuum->mass, 0, row) > 0))
            column_set(continuum->mass, 0, row, set->density * column_get(continuum->volume, 0, row));
    }
}

// Collective. From the domain's origin.
static Vector centre_of_mass(const Continuum *continuum, const Set *set) {
    const Population *population = &continuum->population;
    double sums[4] = {0};
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        const double mass = population_set(population, row) == set ? column_get(continuum->mass, 0, row) : 0;
        for (int axis = 0; axis < 3; axis++)
            sums[axis] += mass * column_get(continuum->position, axis, row);
        sums[3] += mass;
    }
    team_sum(population->team, sums, 4);
    return (Vector){{sums[0] / sums[3], sums[1] / sums[3], sums[2] / sums[3]}};
}

// By a difference over a small part of a cell, so that a jump in the formula stays harmless. A formula need not have a
// value outside its body.
static double slope(const Continuum *continuum, Expression *formula, int64_t row, int axis) {
    if (!(expression_variables(formula) & USES_SPACE))
        return 0;
    const double reach = continuum->spacing[axis] / 8;
    Vector ahead = birth_place(&continuum->population, row), behind = ahead;
    ahead.at[axis] += reach;
    behind.at[axis] -= reach;
    const double rise = expression_evaluate(formula, ahead.at, 0) - expression_evaluate(formula, behind.at, 0);
    return isfinite(rise) ? rise / (2 * reach) : 0;
}

static void set_moving(const Continuum *continuum, int64_t row, Vector spin, Vector centre) {
    const Population *population = &continuum->population;
    Expression *const *formulas = population_set(population, row)->velocity;
    const Vector turning = vector_cross(spin, vector_subtract(store_position(&population->store, row), centre));
    for (int axis = 0; axis < continuum->dim; axis++) {
        const Vector shear = vector_cross(spin, vector_along(axis, 1));
        column_set(continuum->velocity, axis, row, column_get(continuum->velocity, axis, row) + turning.at[axis]);
        for (int c = 0; c < continuum->dim; c++)
            column_set(continuum->affine[c], axis, row, shear.at[c] + slope(continuum, formulas[c], row, axis));
    }
}

// Collective. Adds the spin to the velocity, and gives each particle the gradient of both.
static bool start_motion(const Continuum *continuum, const Set *set, Error *error) {
    const Population *population = &continuum->population;
    Expression *const *formulas = body_of(set)->spin;
    const Vector centre = centre_of_mass(continuum, set);
    Vector spin = {0};
    for (int axis = 0; axis < 3; axis++)
        if (formulas[axis] && !isfinite(spin.at[axis] = expression_evaluate(formulas[axis], (double[3]){0}, 0)))
            return error_at_key(error, expression_key(formulas[axis]), "is not finite at t = 0");
    for (int64_t row = 0; row < population->store.rows.count; row++)
        if (population_set(population, row) == set)
            set_moving(continuum, row, spin, centre);
    return true;
}

bool continuum_seed(void *self, Error *error) {
    Continuum *continuum = self;
    Population *population = &continuum->population;
    overlap_give_way(population);
    if (!population_seed(population, error))
        return false;
    weigh(continuum);
    for (const Set *set = population->sets; set < population->sets + population->set_count; set++)
        if (birth_lacks(population, set, continuum->velocity) && !start_motion(continuum, set, error))
            return false;
    return overlap_check(continuum, error);
}
