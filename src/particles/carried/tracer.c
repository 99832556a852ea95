// Particles without mass, which go wherever the fluid or a formula takes them:
//
//     dx = u(x, t) dt + sqrt(2 D) dW.
//
// The first term takes an explicit Runge-Kutta step, and the second then adds its jump. Tracers do not meet each other,
// so a few hundred at a time go through all the stages while they and their cells are in cache.
#include "particles/carried/carrier.h"
#include "particles/carried/current.h"
#include "particles/carried/order.h"
#include "particles/carried/record.h"
#include "particles/flight.h"
#include "particles/seeding/settings.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/simd.h"
#include "scene/space.h"

#include <stdlib.h>

enum { BATCH = 256 };

// Where the fluid sets no step, the typical jump is at most this share of the domain's shortest side.
static const double LONGEST_JUMP = 0.02;

typedef struct {
    Expression *velocity[3];
    double diffusivity;
    int integrator;
    Named record;
} TracerSettings;

static const Option TRACER_OPTIONS[] = {
    {"velocity", OPTION_FORMULAS, offsetof(TracerSettings, velocity), .unit = "length/time",
     .help = "What carries the tracers, in the place of the fluid. A case without a fluid needs it."},
    {"diffusivity", OPTION_NUMBER, offsetof(TracerSettings, diffusivity), "0", .range = AT_LEAST(0),
     .unit = "length^2/time", .help = "Adds a random walk, which walls reflect."},
    {"integrator", OPTION_CHOICE, offsetof(TracerSettings, integrator), "rk4", .choice = integrator_name,
     .only = INTEGRATORS_EXPLICIT, .why_only = "tracers have no inertia, and follow a velocity in explicit stages",
     .help = "The scheme in time. Those of lower order cost less, and drift across streamlines."},
    {"record", OPTION_NAMES, offsetof(TracerSettings, record),
     .help = "Fields of the fluid that snapshots hold at each tracer, such as pressure, vorticity or a scalar."},
    {0},
};

typedef struct {
    Population population;
    const TracerSettings *settings;
    const Integrator *integrator;
    Carrier *carrier; // NULL if `current` carries them
    Current current;
    Flight *flight;
    Record *record;
} Tracers;

// Some consecutive rows on their way through a step.
typedef struct {
    Tracers *tracers;
    int64_t first, count;
    double time; // of the state
    _Alignas(CACHE_LINE) real spare[3][REGISTER_COUNT][BATCH];
    real rates[3][BATCH];
} Batch;

static void arrays_from(const Column *column, int64_t row, real *arrays[3]) {
    for (int axis = 0; axis < 3; axis++)
        arrays[axis] = axis < column->components ? column_reals(column, axis) + row : NULL;
}

// A failure waits in `local_error`.
static bool find_velocity(Tracers *tracers, double time, int64_t first, int64_t count, real *const velocity[3]) {
    real *position[3];
    arrays_from(tracers->population.store.position, first, position);
    if (tracers->carrier) {
        carrier_velocity(tracers->carrier, time, count, position, velocity);
        return true;
    }
    const int64_t found = current_velocity(&tracers->current, time, count, position, velocity);
    if (found < count)
        population_fail(&tracers->population, first + found, "has a velocity that is not finite at t = %g", time);
    return found == count;
}

static bool perform_stage(void *self, const Stage *stage, double dt, Step span, Error *error) {
    (void)error;
    Batch *batch = self;
    const Store *store = &batch->tracers->population.store;
    if (!find_velocity(batch->tracers, batch->time, batch->first, batch->count,
                       (real *[3]){batch->rates[0], batch->rates[1], batch->rates[2]}))
        return false;
    for (int axis = 0; axis < store->dim; axis++) {
        real *registers[REGISTER_COUNT] = {[REGISTER_STATE] = column_reals(store->position, axis) + batch->first};
        for (int r = REGISTER_STATE + 1; r < REGISTER_COUNT; r++)
            registers[r] = batch->spare[axis][r];
        stage_apply(stage, dt, registers, batch->rates[axis], batch->count);
    }
    batch->time = span.end;
    return true;
}

// The sum of twelve uniform numbers has unit variance, is normal to within a few thousandths, and needs nothing that
// vector units lack. Each is a quarter of a word of random bits.
KERNEL real nearly_normal(uint64_t key) {
    const uint64_t quarters = 0x0000ffff0000ffffU;
    uint64_t sums = 0;
#pragma GCC unroll 3
    for (uint64_t word = 1; word <= 3; word++) {
        const uint64_t bits = random_mix(key + word * RANDOM_INCREMENT);
        sums += (bits & quarters) + (bits >> 16 & quarters);
    }
    return (real)((int32_t)((sums + (sums >> 32)) & 0xfffff) - 6 * 0xffff) / 0x10000;
}

static void jump(const Batch *batch, double dt) {
    const Population *population = &batch->tracers->population;
    const int64_t *ids = column_integers(population->store.id) + batch->first, count = batch->count;
    const real size = (real)sqrt(2 * batch->tracers->settings->diffusivity * dt);
    const uint64_t stream = random_mix((uint64_t)population->source.scene->seed) + population->sets->key;
    for (int axis = 0; axis < population->store.dim; axis++) {
        const uint64_t draw = random_mix(stream + (uint64_t)(3 * population->steps + axis + 1) * RANDOM_INCREMENT);
        real *position = column_reals(population->store.position, axis) + batch->first;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            position[i] += size * nearly_normal(draw + (uint64_t)ids[i] * 3 * RANDOM_INCREMENT);
    }
}

static void move(Tracers *tracers, Step step) {
    Population *population = &tracers->population;
    Batch batch;
    batch.tracers = tracers;
    for (batch.first = 0; batch.first < population->store.rows.count; batch.first += BATCH) {
        const int64_t left = population->store.rows.count - batch.first;
        batch.count = left < BATCH ? left : BATCH;
        batch.time = step.start;
        if (!integrator_advance(tracers->integrator, perform_stage, &batch, step, &population->local_error))
            return;
        if (tracers->settings->diffusivity > 0)
            jump(&batch, step.dt);
    }
}

static int stages_at_middle(const Integrator *integrator) {
    int count = 0;
    for (int i = 0; i < integrator->stage_count; i++)
        count += integrator->stages[i].reaches == 0.5;
    return count;
}

static bool advance(void *self, Step step, Error *error) {
    Tracers *tracers = self;
    Population *population = &tracers->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    if (tracers->carrier) {
        order_keep(population, tracers->carrier);
        carrier_expect_middle(tracers->carrier, stages_at_middle(tracers->integrator) * population->store.rows.count);
    }
    flight_begin(tracers->flight);
    move(tracers, step);
    flight_end(tracers->flight, step);
    population->time = step.end;
    population->steps++;
    population_renew(population);
    timer_leave(&population->team->timer, outer);
    return population_agree(population, error);
}

static double jump_limit(const TracerSettings *settings, const Scene *scene) {
    return pow(LONGEST_JUMP * domain_shortest(&scene->domain), 2) / (2 * settings->diffusivity);
}

static double stable_step(void *self) {
    const Tracers *tracers = self;
    if (tracers->carrier)
        return INFINITY;
    return fmin(current_step_limit(&tracers->current, &tracers->population),
                jump_limit(tracers->settings, tracers->population.source.scene));
}

// No step needs the column, so it is filled only for output.
static bool show_velocity(Tracers *tracers, Error *error) {
    Population *population = &tracers->population;
    real *velocity[3];
    arrays_from(population->velocity, 0, velocity);
    find_velocity(tracers, population->time, 0, population->store.rows.count, velocity);
    return tracers->carrier || population_agree(population, error);
}

static bool measure(void *self, Error *error) {
    return show_velocity(self, error) && population_measure(self, error);
}

static bool refresh(void *self, Error *error) {
    Tracers *tracers = self;
    return show_velocity(tracers, error) && (!tracers->record || record_refresh(tracers->record, error));
}

static bool start(void *self, Error *error) {
    Tracers *tracers = self;
    return population_start(self, error) && (tracers->carrier || show_velocity(tracers, error));
}

static void destroy(void *self) {
    Tracers *tracers = self;
    record_destroy(tracers->record);
    flight_destroy(tracers->flight);
    population_destroy(&tracers->population);
    free(tracers);
}

static bool needs_fluid(const TracerSettings *settings) {
    return !settings->velocity[0] || settings->record.count;
}

static Current current_of(ParticleCase source, const TracerSettings *settings) {
    return (Current){settings->velocity, integrator_at(settings->integrator), source};
}

bool tracers_follow_formula(const SetSettings *settings) {
    return ((const TracerSettings *)settings->kind.own)->velocity[0] != NULL;
}

static bool plan(ParticleCase source, const SetSettings *set, const char *key, SetPlan *plan, Error *error) {
    const TracerSettings *settings = set->kind.own;
    const Size *size = &source.scene->domain.size;
    if (!source.fluid && !settings->velocity[0])
        return error_at_key(error, key, "nothing carries these tracers: give them a velocity, or the case a fluid");
    if (set->emit && set->emit->velocity[0])
        return error_at_key(error, text_format("%s.emit.velocity", key).text,
                            "tracers have no inertia, so they take the velocity of what carries them at once");
    if (!record_validate(&settings->record, source.fluid, text_format("%s.record", key).text, error))
        return false;
    plan->integrator = integrator_name(settings->integrator);
    plan->needs_fluid = needs_fluid(settings);
    // The id, the birth and what sorting needs; the position, its copy from before the step, and what is shown.
    plan->bytes = 48 + (3. * size->dim + 3. * settings->record.count) * sizeof(real);
    const Current current = current_of(source, settings);
    if (settings->velocity[0])
        plan->stable_step = fmin(current_survey(&current, 0), jump_limit(settings, source.scene));
    return true;
}

static bool create(ParticleCase source, int index, Team *team, Carrier *carrier, Model *model, Error *error) {
    (void)error;
    static const ModelOperations OPERATIONS = {population_seed, start,   population_resume, stable_step,
                                               advance,         measure, destroy,           .revise = start};
    const TracerSettings *settings = ((const SetSettings *)source.sets->items)[index].kind.own;
    Tracers *tracers = ALLOCATE(Tracers, 1);
    *tracers = (Tracers){.settings = settings,
                         .integrator = integrator_at(settings->integrator),
                         .carrier = settings->velocity[0] ? NULL : carrier,
                         .current = current_of(source, settings)};
    Population *population = &tracers->population;
    const Medium *medium = needs_fluid(settings) ? carrier_medium(carrier) : NULL;
    population_create(population, source, index, team, medium ? &medium->block->layout : NULL);
    columns_add(&population->store.rows, "position", population->store.dim, POSITION_FLAGS);
    columns_add(&population->store.rows, "velocity", population->store.dim, COLUMN_SHOWN);
    tracers->record = record_create(population, &settings->record, medium);
    tracers->flight = flight_create(population, AT_WALLS_BOUNCE, NULL);
    if (settings->diffusivity > 0)
        flight_mirror(tracers->flight);
    *model = population_declare(population, &OPERATIONS);
    population->state.particles.refresh = refresh;
    return true;
}

const ParticleKind TRACER_KIND = {
    {"tracer", TRACER_OPTIONS, sizeof(TracerSettings)}, .plan = plan, .create = create, .shown = {"stuck"}};
