// With apic a particle stands for the velocity v + C r around it, and the weights have the second moment h^2 / 4. The
// angular momentum that the transfers keep is therefore (Jiang et al. 2015)
//
//     L_z = sum of m (x v_y - y v_x + h_x^2 / 4 C_yx - h_y^2 / 4 C_xy),
//
// and likewise about the other axes.
#include "mpm/ledger.h"

#include <stdlib.h>

typedef struct {
    Contents contents;
    double volume, elastic_energy, potential_energy, angular_momentum[3];
} Account;

enum { ACCOUNT_NUMBERS = sizeof(Account) / sizeof(double) };

typedef struct Ledger {
    Vector gravity;
    Account total;
    Account bodies[];
} Ledger;

static void declare_account(State *state, Account *account, const char *name, int dim) {
    state_add_number(state, &account->volume, NUMBER_MONITORED, "%s.volume", name);
    state_add_number(state, &account->elastic_energy, NUMBER_MONITORED, "%s.elastic_energy", name);
    state_add_number(state, &account->potential_energy, NUMBER_MONITORED, "%s.potential_energy", name);
    for (int axis = dim == 3 ? 0 : 2; axis < 3; axis++)
        state_add_number(state, &account->angular_momentum[axis], NUMBER_MONITORED, "%s.angular_momentum_%s", name,
                         axis_name(axis));
}

void ledger_declare(Continuum *continuum) {
    Population *population = &continuum->population;
    State *state = &population->state;
    Ledger *ledger = memory_allocate(1, sizeof(Ledger) + (size_t)population->set_count * sizeof(Account));
    continuum->ledger = ledger;
    for (int i = 0; i < population->set_count; i++)
        declare_account(state, &ledger->bodies[i], population->sets[i].name, continuum->dim);
    contents_declare(state, &ledger->total.contents, MPM_NAME, continuum->dim);
    declare_account(state, &ledger->total, MPM_NAME, continuum->dim);
}

void ledger_destroy(Continuum *continuum) {
    free(continuum->ledger);
}

// Along an axis that wraps, only the displacement tells how far a particle has fallen.
static void add_along(const Continuum *continuum, int axis, int64_t first, int64_t end, Account *account) {
    const Columns *rows = &continuum->population.store.rows;
    const bool wraps = rows->period[axis] > 0;
    const real *masses = column_reals(continuum->mass, 0), *speeds = column_reals(continuum->velocity, axis);
    const real *heights = column_reals(wraps ? continuum->displacement : continuum->position, axis);
    const double base = wraps ? 0 : rows->origin[axis];
    double momentum = 0, squares = 0, moment = 0;
#pragma omp simd reduction(+ : momentum, squares, moment)
    for (int64_t row = first; row < end; row++) {
        const double mass = masses[row], speed = speeds[row];
        momentum += mass * speed;
        squares += mass * speed * speed;
        moment += mass * (base + heights[row]);
    }
    account->contents.momentum[axis] += momentum;
    account->contents.kinetic_energy += squares / 2;
    account->potential_energy -= continuum->ledger->gravity.at[axis] * moment;
}

// The sum of m (x v + h^2 / 4 dv/dx), for the coordinate along `axis` and a component of the velocity.
static double moment_of_momentum(const Continuum *continuum, int axis, int component, int64_t first, int64_t end) {
    const Columns *rows = &continuum->population.store.rows;
    const real *masses = column_reals(continuum->mass, 0), *places = column_reals(continuum->position, axis);
    const real *speeds = column_reals(continuum->velocity, component);
    const real *slopes = column_reals(continuum->affine[component], axis);
    const double origin = rows->origin[axis], period = rows->period[axis], spacing = continuum->spacing[axis];
    const double inertia = continuum->settings->transfer == TRANSFER_APIC ? spacing * spacing / 4 : 0;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t row = first; row < end; row++) {
        const double place = places[row], wrap = (place < 0 ? period : 0) - (place >= period ? period : 0);
        sum += masses[row] * ((origin + place + wrap) * speeds[row] + inertia * slopes[row]);
    }
    return sum;
}

static void add_batch(const Continuum *continuum, int64_t first, int64_t end, Account *account) {
    const real *masses = column_reals(continuum->mass, 0), *volumes = column_reals(continuum->volume, 0);
    double mass = 0, volume = 0;
#pragma omp simd reduction(+ : mass, volume)
    for (int64_t row = first; row < end; row++) {
        mass += masses[row];
        volume += volumes[row];
    }
    account->contents.count += (double)(end - first);
    account->contents.mass += mass;
    account->volume += volume;
    for (int axis = 0; axis < continuum->dim; axis++)
        add_along(continuum, axis, first, end, account);
    for (int about = continuum->dim == 3 ? 0 : 2; about < 3; about++) {
        const int next = (about + 1) % 3, last = (about + 2) % 3;
        account->angular_momentum[about] += moment_of_momentum(continuum, next, last, first, end) -
                                            moment_of_momentum(continuum, last, next, first, end);
    }
}

// A batch stays in the cache for its several passes.
static void add_rows(void *model, int64_t first, int64_t end, Contents *contents) {
    enum { BATCH = 256 };
    const Continuum *continuum = model;
    const Population *population = &continuum->population;
    Account *account = &continuum->ledger->bodies[population_set(population, first) - population->sets];
    for (; first < end; first += BATCH)
        add_batch(continuum, first, first + BATCH < end ? first + BATCH : end, account);
    *contents = account->contents;
}

bool continuum_measure(Continuum *continuum, const double elastic_energies[], Error *error) {
    (void)error;
    Population *population = &continuum->population;
    Ledger *ledger = continuum->ledger;
    ledger->gravity = population_present_gravity(population);
    for (int i = 0; i < population->set_count; i++)
        ledger->bodies[i] = (Account){.elastic_energy = elastic_energies ? elastic_energies[i] : 0};
    population_measure_by(population, add_rows);
    team_sum(population->team, (double *)ledger->bodies, population->set_count * ACCOUNT_NUMBERS);
    ledger->total = (Account){0};
    for (int i = 0; i < population->set_count * ACCOUNT_NUMBERS; i++)
        ((double *)&ledger->total)[i % ACCOUNT_NUMBERS] += ((const double *)ledger->bodies)[i];
    return true;
}
