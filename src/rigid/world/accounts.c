// With I the inertia about a body's centre x, its kinetic energy is (m v.v + w.I w) / 2, and its angular momentum about
// the zero of the case's coordinates is m x cross v + I w.
#include "rigid/world/accounts.h"

typedef struct {
    Contents contents;
    double potential_energy;
    Vector angular_momentum;
} Account;

typedef struct Accounts {
    Vector gravity;
    Account sets[];
} Accounts;

static void declare_own(const World *world, State *state, Account *account, const char *name) {
    state_add_number(state, &account->potential_energy, NUMBER_MONITORED, "%s.potential_energy", name);
    for (int axis = world->dim == 3 ? 0 : 2; axis < 3; axis++)
        state_add_number(state, &account->angular_momentum.at[axis], NUMBER_MONITORED, "%s.angular_momentum_%s", name,
                         axis_name(axis));
}

// The history adds up what the sets list under the model's name.
void accounts_create(World *world) {
    Population *population = &world->population;
    State *state = &population->state;
    world->accounts = memory_allocate(1, sizeof(Accounts) + (size_t)population->set_count * sizeof(Account));
    for (int i = 0; i < population->set_count; i++)
        declare_own(world, state, &world->accounts->sets[i], population->sets[i].name);
    for (int i = 0; i < population->set_count; i++) {
        contents_declare(state, &world->accounts->sets[i].contents, RIGID_NAME, world->dim);
        declare_own(world, state, &world->accounts->sets[i], RIGID_NAME);
    }
}

static void add_body(const World *world, int64_t row, Account *account) {
    const Store *store = &world->population.store;
    const BodyRow *body = world_row(world, row);
    const double mass = population_mass(&world->population, row);
    const Frame frame = world_frame(world, row);
    const Vector velocity = vector_of_reals(body->velocity), spin = vector_of_reals(body->spin);
    Vector place = {0}, own = frame_inward(&frame, spin);
    for (int axis = 0; axis < 3; axis++) {
        place.at[axis] = columns_show(&store->rows, store->position, axis, row);
        own.at[axis] *= world_convex(world, row)->moments.at[axis];
        account->contents.momentum[axis] += mass * velocity.at[axis];
    }
    own = frame_outward(&frame, own);
    account->contents.count++;
    account->contents.mass += mass;
    account->contents.kinetic_energy += mass * (vector_dot(velocity, velocity) + vector_dot(spin, own)) / 2;
    account->angular_momentum =
        vector_step(account->angular_momentum, mass, vector_add(vector_cross(place, velocity), own));
}

static void add_rows(void *model, int64_t first, int64_t end, Contents *contents) {
    const World *world = model;
    Account *account = &world->accounts->sets[(int)world_row(world, first)->set];
    for (int64_t row = first; row < end; row++)
        add_body(world, row, account);
    account->potential_energy += population_potential_energy(&world->population, world->accounts->gravity, first, end);
    *contents = account->contents;
}

bool accounts_measure(void *self, Error *error) {
    (void)error;
    World *world = self;
    Population *population = &world->population;
    Accounts *accounts = world->accounts;
    accounts->gravity = population_potential_gravity(population);
    memset(accounts->sets, 0, (size_t)population->set_count * sizeof(Account));
    population_measure_by(population, add_rows);
    team_sum(population->team, (double *)accounts->sets,
             population->set_count * (int)(sizeof(Account) / sizeof(double)));
    return true;
}
