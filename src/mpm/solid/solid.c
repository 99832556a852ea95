// The solid model's lifetime: its columns, its materials and what it shows.
#include "mpm/solid/solid.h"

#include "core/memory.h"
#include "mpm/solid/averaging.h"
#include "mpm/solid/backward.h"
#include "mpm/solid/staged.h"

#include <stdlib.h>

// Its columns, what sorting needs, and the nodes of a compact body.
static const double BYTES_PER_PARTICLE = 42 * sizeof(real) + 36;

bool solid_plan(ParticleCase source, const SetSettings *settings, SetPlan *plan, Error *error) {
    (void)error;
    const MpmBody *body = settings->kind.own;
    const Domain *domain = &source.scene->domain;
    const Response response = response_create(body->material, domain->size.dim);
    const Integrator *integrator = integrator_at(body->shared->integrator);
    plan->integrator = integrator->name;
    plan->bytes = BYTES_PER_PARTICLE;
    if (mpm_has_liquid(body->shared, source.scene))
        plan->bytes += (double)sizeof(real) * (domain->size.dim + (source.scene->obstacles.count > 0));
    if (integrator->family == INTEGRATORS_IMPLICIT)
        plan->bytes += backward_bytes(domain->size.dim);
    if (integrator->family == INTEGRATORS_EXPLICIT)
        plan->bytes += staged_bytes(integrator, domain->size.dim);
    plan->stable_step =
        solid_step_limit(integrator, domain, sqrt(response.modulus / response.density), 0, response.viscosity);
    return true;
}

static bool show_pressure(void *self, Error *error) {
    (void)error;
    const Solid *solid = self;
    for (int64_t row = 0; row < solid->continuum.population.store.rows.count; row += LANES)
        *lanes_at(solid->continuum.pressure, 0, row) =
            (*lanes_at(solid->stress, XX, row) + *lanes_at(solid->stress, YY, row) +
             *lanes_at(solid->stress, ZZ, row)) /
            -3;
    return true;
}

static bool measure(void *self, Error *error) {
    Solid *solid = self;
    const Population *population = &solid->continuum.population;
    const int64_t count = population->store.rows.count;
    double *energies = ALLOCATE(double, population->set_count);
    for (int set = 0; set < population->set_count; set++)
        for (int64_t row = 0; row < count; row += LANES) {
            const WideMask is_own =
                population->set_count > 1 ? *lanes_at(solid->continuum.set, 0, row) == (real)set : wide_first(LANES);
            energies[set] += wide_sum(wide_keep(*lanes_at(solid->energy, 0, row), is_own & wide_first(count - row)));
        }
    const bool well = continuum_measure(&solid->continuum, energies, error);
    free(energies);
    return well;
}

static void destroy(void *self) {
    Solid *solid = self;
    averaging_destroy(solid->averaging);
    backward_destroy(solid->backward);
    staged_destroy(solid->staged);
    supports_destroy(solid->supports);
    background_destroy(&solid->background);
    continuum_destroy(&solid->continuum);
    free(solid->nodes.at);
    free(solid->earlier.at);
    free(solid->responses);
    free(solid);
}

// The list ends with NULL. Plane strain leaves two components of a tensor alone.
static void want(Wants *wants, int dim, const Column *const columns[]) {
    for (; *columns; columns++)
        for (int c = 0; c < (*columns)->components; c++)
            if (dim == 3 || (c != XZ && c != YZ))
                wants->strips[wants->count++] = (*columns)->strips[c];
}

static void list_wants(Solid *solid) {
    const Continuum *continuum = &solid->continuum;
    Wants *giving = &solid->background.giving, *taking = &solid->background.taking;
    want(giving, continuum->dim,
         (const Column *[]){continuum->position, continuum->velocity, continuum->mass, continuum->volume, solid->stress,
                            continuum->affine[0], continuum->affine[1], continuum->affine[2], NULL});
    *taking = *giving;
    want(taking, continuum->dim,
         (const Column *[]){continuum->displacement, solid->strain, solid->plastic_strain, solid->memory, solid->energy,
                            NULL});
}

bool solid_create(ParticleCase source, int index, Team *team, Model *model, Error *error) {
    static const ModelOperations OPERATIONS = {continuum_seed, solid_start, solid_resume, solid_stable_step,
                                               solid_advance,  measure,     destroy,      .revise = solid_start};
    Solid *solid = ALLOCATE(Solid, 1);
    Continuum *continuum = &solid->continuum;
    Population *population = &continuum->population;
    continuum_create(continuum, source, index, team);
    solid->integrator = integrator_at(continuum->settings->integrator);
    solid->responses = ALLOCATE(Response, population->set_count);
    for (int set = 0; set < population->set_count; set++) {
        solid->responses[set] = response_create(body_of(&population->sets[set])->material, continuum->dim);
        solid->viscosity = fmax(solid->viscosity, solid->responses[set].viscosity);
    }
    Columns *rows = &population->store.rows;
    solid->stress = columns_add(rows, "stress", TENSOR, COLUMN_SHOWN | COLUMN_SAVED);
    solid->plastic_strain = columns_add(rows, "plastic_strain", 1, COLUMN_PRIMARY);
    solid->strain = columns_add(rows, "elastic_strain", TENSOR, COLUMN_SAVED | COLUMN_GIVEN);
    solid->memory = columns_add(rows, "material_memory", 1, COLUMN_SAVED | COLUMN_GIVEN);
    solid->energy = columns_add(rows, "elastic_energy", 1, COLUMN_SAVED);
    solid->averaging = averaging_create(solid);
    background_create(&solid->background, continuum);
    list_wants(solid);
    solid->supports = supports_create(&solid->background);
    *model = continuum_declare(continuum, &OPERATIONS);
    State *state = &population->state;
    state->particles.refresh = show_pressure;
    state_add_number(state, &solid->drift, NUMBER_SAVED, "drift");
    state_add_number(state, &solid->peaks.speed_squared, NUMBER_SAVED, "speed_squared");
    state_add_number(state, &solid->peaks.wave_speed_squared, NUMBER_SAVED, "wave_speed_squared");
    if (solid->integrator->family == INTEGRATORS_EXPLICIT)
        solid->staged = staged_create(solid);
    if (solid->integrator->family == INTEGRATORS_IMPLICIT && !(solid->backward = backward_create(solid, error))) {
        destroy(solid);
        return false;
    }
    return true;
}
