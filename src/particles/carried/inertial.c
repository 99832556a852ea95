// Drops and dust: particles with mass that the fluid drags along, and that do not meet each other.
#include "particles/carried/inertial.h"

#include "core/memory.h"
#include "particles/carried/order.h"
#include "scene/materials.h"

#include <stdlib.h>

enum { MOST_SUBSTEPS = 100000 };

// In cells: how far the chosen step lets a drop go along an axis, and how far any substep does.
enum { LONGEST_MOVE = 2, LONGEST_SUBSTEP = 3 };

// Feedback that is a step late is unstable from a loading of 1, and drops that gather at a face count twice.
static const double MOST_LOADING = 0.5;

static const char *drag_name(int index) {
    static const char *const NAMES[] = {[DRAG_STOKES] = "stokes", [DRAG_SCHILLER_NAUMANN] = "schiller_naumann", NULL};
    return NAMES[index];
}

static const Option INERTIAL_OPTIONS[] = {
    {"material", OPTION_NAME, offsetof(InertialSettings, material), .required = true,
     .help = "Gives the density, and the restitution and friction of a bounce."},
    {"diameter", OPTION_INDIRECT, offsetof(InertialSettings, diameter), HOLDS_SIZES, .unit = "length",
     .help = "One size, or a distribution. It is required unless a file gives it."},
    {"velocity", OPTION_FORMULAS, offsetof(InertialSettings, velocity), .unit = "length/time",
     .help = "That of a new particle. Without it, each starts with the fluid's."},
    {"drag", OPTION_CHOICE, offsetof(InertialSettings, drag), "schiller_naumann", .choice = drag_name,
     .help = "Stokes' law holds up to a Reynolds number of about 0.5, and Schiller and Naumann's beyond that too."},
    {"coupling", OPTION_CHOICE, offsetof(InertialSettings, coupling), "one_way", .choice = coupling_name,
     .help = "With two_way the fluid gets the momentum that drag takes from the particles."},
    {"at_walls", OPTION_CHOICE, offsetof(InertialSettings, at_walls), "bounce", .choice = at_walls_name,
     .help = "What a particle does when it reaches a wall or an obstacle."},
    {0},
};

// How far the fastest drop may go along an axis.
static double travel(const DropMotion *motion, int axis, double dt) {
    return dt * (motion->speed[axis] + motion->gravity[axis] * fmin(dt / 2, motion->response_time));
}

// The inverse of that.
static double time_to_travel(const DropMotion *motion, int axis, double distance) {
    const double speed = motion->speed[axis], gravity = motion->gravity[axis];
    return fmax(time_to_cover(distance, speed, gravity), distance / (speed + gravity * motion->response_time));
}

// The weight of drops that push the fluid drives it as buoyancy would, which limits the step too.
static double step_for(const DropMotion *motion, const Lattice *lattice) {
    double dt = 1 / motion->loading.haste;
    for (int axis = 0; axis < lattice->dim && motion->response_time > 0; axis++) {
        dt = fmin(dt, time_to_travel(motion, axis, LONGEST_MOVE * lattice->spacing[axis]));
        dt = fmin(dt, sqrt(lattice->spacing[axis] / (motion->loading.mass * motion->gravity[axis])));
    }
    return dt;
}

static const Lattice *lattice_of(const Drops *drops) {
    return &drops->population.source.fluid->layout->lattice;
}

static double stable_step(void *self) {
    const Drops *drops = self;
    return trend_step_limit(&drops->gravity, drops->population.time, step_for(&drops->motion, lattice_of(drops)));
}

// None may outrun what its rank knows of the fluid.
static double substeps_needed(const Drops *drops, double dt) {
    double count = 1;
    for (int axis = 0; axis < drops->population.store.dim; axis++) {
        const double reach =
            fmin(carrier_reach(drops->carrier, axis), LONGEST_SUBSTEP * lattice_narrowest(lattice_of(drops), axis));
        count = fmax(count, ceil(travel(&drops->motion, axis, dt) / reach));
    }
    return count;
}

static void take_substep(Drops *drops, Step part, Step whole) {
    Population *population = &drops->population;
    flight_begin(drops->flight);
    drops_move(drops, part, whole.dt);
    flight_end_part(drops->flight, part, whole);
    population->time = part.end;
    population_renew(population);
    order_keep(population, drops->carrier);
    population->steps++;
    drops_survey(drops);
}

static bool advance(void *self, Step step, Error *error) {
    Drops *drops = self;
    Population *population = &drops->population;
    const double count = substeps_needed(drops, step.dt), dt = step.dt / count;
    if (count > MOST_SUBSTEPS)
        return error_set(error, STATUS_NUMERICAL, "%s would cross over %d cells in one step. Shorten time.dt",
                         population->sets->name, MOST_SUBSTEPS * LONGEST_SUBSTEP);
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    for (int i = 1; i <= (int)count; i++)
        take_substep(drops, (Step){population->time, dt, i == (int)count ? step.end : step.start + i * dt}, step);
    timer_enter(&population->team->timer, PHASE_COUPLING);
    if (drops->is_two_way)
        feedback_deliver(&drops->deposit, (int[3]){0}, drops->impulse, carrier_medium(drops->carrier));
    timer_leave(&population->team->timer, outer);
    return population_agree(population, error);
}

static bool start(void *self, Error *error) {
    if (!population_start(self, error))
        return false;
    drops_survey(self);
    return population_agree(self, error);
}

static bool revise(void *self, Error *error) {
    drops_forget_drag(self);
    return start(self, error);
}

static bool resume(void *self, double time, Error *error) {
    if (!population_resume(self, time, error))
        return false;
    drops_survey(self);
    return true;
}

static void destroy(void *self) {
    Drops *drops = self;
    if (drops->is_two_way) {
        block_free(&drops->deposit.block, drops->impulse, sizeof(Quad));
        loading_destroy(&drops->loading);
        deposit_destroy(&drops->deposit);
    }
    flight_destroy(drops->flight);
    population_destroy(&drops->population);
    free(drops);
}

static const Material *find_material(const Scene *scene, const char *name, const char *key, Error *error) {
    const Material *material = materials_find(scene, name, text_format("%s.material", key).text, error);
    if (!material || !isnan(material->density))
        return material;
    error_at_key(error, text_format("materials.%s", name).text, "%s needs its density", key);
    return NULL;
}

static bool plan(ParticleCase source, const SetSettings *set, const char *key, SetPlan *plan, Error *error) {
    const InertialSettings *settings = set->kind.own;
    const int dim = source.scene->domain.size.dim;
    if (!coupling_check_fluid(source, key, error) || !find_material(source.scene, settings->material, key, error))
        return false;
    if (!settings->diameter && !seeding_gives(set, "diameter") && (set->place || set->emit))
        return error_at_key(error, key, "give these particles a diameter");
    plan->integrator = "exponential";
    plan->needs_fluid = true;
    plan->pushes_fluid = settings->coupling == COUPLING_TWO_WAY;
    plan->fields = plan->pushes_fluid ? 6 : 0;
    // The id, the birth and what sorting needs; the velocity, the position and its copy, the diameter and the rate.
    plan->bytes = 52 + (3. * dim + 2) * sizeof(real);
    return true;
}

// A run without an end is surveyed for as long as viscosity takes to cross the domain.
static double horizon_of(ParticleCase source) {
    const double length = source.scene->domain.size.length[0];
    return source.time->end > 0 ? source.time->end : length * length / source.fluid->kinematic_viscosity;
}

// The sets that push the fluid share what it can bear.
static void prepare_feedback(Drops *drops) {
    const ParticleCase source = drops->population.source;
    int pushing = 0;
    for (const SetSettings *all = source.sets->items, *set = all; set < all + source.sets->count; set++)
        pushing += set->kind.variant == &INERTIAL_KIND.variant &&
                   ((const InertialSettings *)set->kind.own)->coupling == COUPLING_TWO_WAY;
    drops->is_two_way = true;
    deposit_create(&drops->deposit, drops->population.team, source.fluid->layout, LONGEST_SUBSTEP);
    drops->loading =
        loading_create(drops->population.team, &drops->deposit, source.fluid->density, MOST_LOADING / pushing);
    drops->impulse = block_allocate(&drops->deposit.block, sizeof(Quad));
}

static bool create(ParticleCase source, int index, Team *team, Carrier *carrier, Model *model, Error *error) {
    static const ModelOperations OPERATIONS = {population_seed,    start,   resume,          stable_step, advance,
                                               population_measure, destroy, .revise = revise};
    const InertialSettings *settings = ((const SetSettings *)source.sets->items)[index].kind.own;
    const Material *material = materials_find(source.scene, settings->material, "", error);
    Drops *drops = ALLOCATE(Drops, 1);
    *drops =
        (Drops){.settings = settings, .carrier = carrier, .unbuoyed = 1 - source.fluid->density / material->density};
    Population *population = &drops->population;
    Columns *rows = &population->store.rows;
    population_create(population, source, index, team, source.fluid->layout);
    columns_add(rows, "position", population->store.dim, POSITION_FLAGS);
    columns_add(rows, "velocity", population->store.dim, COLUMN_PRIMARY);
    population->store.diameter = columns_add(rows, "diameter", 1, COLUMN_PRIMARY);
    drops->rate = columns_add(rows, "drag_rate", 1, COLUMN_SAVED);
    Set *set = population->sets;
    set->sizes = settings->diameter;
    set->velocity = settings->velocity[0] ? settings->velocity : NULL;
    set->density = material->density;
    set->leaves_at_walls = settings->at_walls == AT_WALLS_LEAVE;
    drops->flight = flight_create(population, (AtWalls)settings->at_walls, material);
    if (settings->coupling == COUPLING_TWO_WAY)
        prepare_feedback(drops);
    drops->gravity = trend_create(population, source.scene->gravity, horizon_of(source));
    *model = population_declare(population, &OPERATIONS);
    return true;
}

const ParticleKind INERTIAL_KIND = {{"inertial", INERTIAL_OPTIONS, sizeof(InertialSettings)},
                                    .plan = plan,
                                    .create = create,
                                    .given = {"velocity", "diameter"},
                                    .shown = {"diameter", "stuck"}};
