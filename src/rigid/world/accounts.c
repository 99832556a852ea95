// With I the inertia about a body's centre x, its kinetic energy is (m v.v + w.I w) / 2, and its angular momentum about
// the zero of the case's coordinates is m x cross v + I w.
#include "rigid/world/accounts.h"

#include "particles/tally.h"

typedef struct Account {
    Vector angular_momentum;
} Account;

static void declare_own(World *world, Account *account, const char *name) {
    for (int axis = world->dim == 3 ? 0 : 2; axis < 3; axis++)
        state_add_number(&world->population.state, &account->angular_momentum.at[axis], NUMBER_MONITORED,
                         "%s.angular_momentum_%s", name, axis_name(axis));
}

void accounts_create(World *world) {
    Population *population = &world->population;
    world->accounts = ALLOCATE(Account, population->set_count);
    for (int i = 0; i < population->set_count; i++) {
        tally_declare_potential(population, &population->sets[i], population->sets[i].name);
        declare_own(world, &world->accounts[i], population->sets[i].name);
    }
    for (int i = 0; i < population->set_count; i++) {
        tally_declare_share(population, &population->sets[i], RIGID_NAME);
        declare_own(world, &world->accounts[i], RIGID_NAME);
    }
}

static void add_body(const World *world, int64_t row, Contents *contents, Account *account) {
    const Store *store = &world->population.store;
    const BodyRow *body = world_row(world, row);
    const double mass = population_mass(&world->population, row);
    const Frame frame = world_frame(world, row);
    const Vector velocity = vector_from_reals(body->velocity), spin = vector_from_reals(body->spin);
    Vector place = {0}, own = frame_inward(&frame, spin);
    for (int axis = 0; axis < 3; axis++) {
        place.at[axis] = columns_show(&store->rows, store->position, axis, row);
        own.at[axis] *= world_convex(world, row)->moments.at[axis];
        contents->momentum[axis] += mass * velocity.at[axis];
    }
    own = frame_outward(&frame, own);
    contents->count++;
    contents->mass += mass;
    contents->kinetic_energy += mass * (vector_dot(velocity, velocity) + vector_dot(spin, own)) / 2;
    account->angular_momentum =
        vector_step(account->angular_momentum, mass, vector_add(vector_cross(place, velocity), own));
}

static void add_rows(void *model, int64_t first, int64_t end, Contents *contents) {
    const World *world = model;
    Account *account = &world->accounts[(int)world_row(world, first)->set];
    for (int64_t row = first; row < end; row++)
        add_body(world, row, contents, account);
}

bool accounts_measure(void *self, Error *error) {
    (void)error;
    World *world = self;
    Population *population = &world->population;
    memset(world->accounts, 0, (size_t)population->set_count * sizeof(Account));
    population_measure_by(population, add_rows);
    team_sum(population->team, (double *)world->accounts,
             population->set_count * (int)(sizeof(Account) / sizeof(double)));
    return true;
}
