// The time step of springs. It is cut into passes in which no node moves further than the nodes are apart, if there is
// anything to meet. A pass finds the contacts and the air once, and a scheme takes as many substeps in it as it needs.
#include "particles/pushes.h"
#include "particles/springs/air/air.h"
#include "particles/springs/outside.h"
#include "particles/springs/schemes/schemes.h"
#include "particles/springs/strain.h"
#include "solvers/projected.h"

// A step that the model chooses is at most these shares of the time in which a node falls by its spacing, and of the
// run. A fluid, whose steps cost far more, is held to a larger share of the run, and the passes to the first.
static const double SHARE_OF_FALL = 0.1, SHARE_OF_RUN = 1e-3, FLUIDS_SHARE_OF_RUN = 1e-2;
// The drag's rate times a substep of xpbd. The sweeps do not feel the drag, which loses about this share of its force.
static const double MOST_DRAG = 0.02;
static const double MOST_PASSES = 1e5, MOST_SUBSTEPS = 1e9;

typedef struct Progression {
    Drives drives;
    Scratch scratch;
    Scratch start; // the velocities from which xpbd may take a pass again
    Backward *backward;
    Step step;
    double speed;   // of the fastest node
    double substep; // that xpbd needs
    double substeps;
    Strain strain;
    double rms_strain, slack;
} Progression;

static unsigned family_of(const Cloth *cloth) {
    return integrator_at(cloth->scheme->integrator)->family;
}

bool cloth_motion_create(Cloth *cloth, Error *error) {
    Progression *motion = cloth->motion = ALLOCATE(Progression, 1);
    State *state = &cloth->population.state;
    const unsigned shown = NUMBER_MONITORED | NUMBER_SAVED;
    cloth->sharing = sharing_create(&cloth->population.store);
    cloth->net = net_create(cloth);
    motion->drives = drives_create(&cloth->population);
    state_add_number(state, &motion->speed, NUMBER_SAVED, "speed");
    state_add_number(state, &motion->substep, NUMBER_SAVED, "substep");
    state_add_number(state, &cloth->net->breadth, NUMBER_SAVED, "breadth");
    state_add_number(state, &motion->substeps, shown, SPRINGS_NAME ".substeps");
    state_add_number(state, &motion->strain.sums.elastic_energy, shown, SPRINGS_NAME ".elastic_energy");
    state_add_number(state, &motion->strain.most_strain, shown, SPRINGS_NAME ".max_strain");
    state_add_number(state, &motion->rms_strain, shown, SPRINGS_NAME ".rms_strain");
    for (int axis = 0; axis < cloth->dim; axis++)
        state_add_number(state, &motion->strain.sums.pin_force[axis], shown, SPRINGS_NAME ".pin_force_%s",
                         axis_name(axis));
    if (family_of(cloth) == INTEGRATORS_POSITIONAL)
        state_add_number(state, &motion->slack, shown, SPRINGS_NAME ".residual");
    return family_of(cloth) != INTEGRATORS_IMPLICIT || (motion->backward = cloth_implicit_create(cloth, error));
}

void cloth_motion_destroy(Cloth *cloth) {
    sharing_destroy(cloth->sharing);
    net_destroy(cloth->net);
    cloth_implicit_destroy(cloth->motion->backward);
    free(cloth->nodes.shift);
    free(cloth->motion->scratch.quads);
    free(cloth->motion->start.quads);
    free(cloth->motion);
}

static void load_nodes(Cloth *cloth) {
    const Columns *rows = &cloth->population.store.rows;
    Nodes *nodes = &cloth->nodes;
    nodes->count = (int32_t)(rows->count + rows->ghost_count);
    const size_t room = (size_t)wide_round_up(nodes->count + 1);
    nodes->shift = registers_reserve(nodes->shift, &nodes->capacity, room, 2 * sizeof(Quad) + 2 * sizeof(real));
    nodes->velocity = nodes->shift + room;
    nodes->inverse_mass = (real *)(nodes->velocity + room);
    nodes->weight = nodes->inverse_mass + room;
    memset(nodes->shift, 0, room * (2 * sizeof(Quad) + 2 * sizeof(real)));
    for (int32_t node = 0; node < nodes->count; node++) {
        const Quad stored = *cloth_velocity(cloth, node);
        nodes->velocity[node] = stored * (Quad){1, 1, 1, 0};
        nodes->inverse_mass[node] = stored[3];
        nodes->weight[node] = stored[3] > 0;
    }
}

static void lay_out(Cloth *cloth) {
    Store *store = &cloth->population.store;
    store_refresh_ghosts(store, (const Column *[]){store->position, cloth->population.velocity, NULL});
    load_nodes(cloth);
    net_measure_spans(cloth);
}

static void take_strain(Cloth *cloth, bool has_tensions) {
    Progression *motion = cloth->motion;
    motion->strain = strain_measure(cloth, has_tensions);
    const double count = larger(motion->strain.sums.spring_count, 1);
    motion->rms_strain = sqrt(motion->strain.sums.squared_strain / count);
    motion->slack = sqrt(motion->strain.sums.squared_slack / count);
}

// Finds the speed, agrees on any failure, and renews the net if a rank needs that.
static bool survey(Cloth *cloth, Error *error) {
    Population *population = &cloth->population;
    double most[3] = {0};
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        const double squared = quad_square(cloth_velocity(cloth, row));
        most[0] = larger(squared, most[0]);
        if (!isfinite(squared))
            population_fail(population, row, "has a velocity that is not finite");
    }
    most[1] = population->local_error.status != STATUS_OK;
    most[2] = net_is_stale(cloth);
    team_max(population->team, most, LENGTH(most));
    if (most[1])
        return population_agree(population, error);
    cloth->motion->speed = sqrt(most[0]);
    if (most[2])
        net_renew(cloth);
    return true;
}

bool cloth_start(void *self, Error *error) {
    Cloth *cloth = self;
    net_renew(cloth);
    net_measure_breadth(cloth);
    lay_out(cloth);
    take_strain(cloth, false);
    return survey(cloth, error);
}

bool cloth_revise(void *self, Error *error) {
    Cloth *cloth = self;
    net_renew(cloth);
    lay_out(cloth);
    take_strain(cloth, false);
    return survey(cloth, error);
}

bool cloth_resume(void *self, double time, Error *error) {
    Cloth *cloth = self;
    if (!population_resume(&cloth->population, time, error))
        return false;
    (cloth->population.state.particles.is_in_place ? net_restore : net_renew)(cloth);
    return true;
}

// In which no node goes further than the spacing, with the pins and surfaces.
static double longest_pass(Cloth *cloth, double dt) {
    Population *population = &cloth->population;
    const double spacing = cloth->net->spacing, speed = cloth->motion->speed;
    const double gravity = vector_length(population_present_gravity(population));
    dt = fmin(dt, time_to_cover(spacing, speed, gravity));
    return barriers_step_limit(population->barriers, population->time, pins_step_limit(cloth, dt, spacing), spacing,
                               cloth->motion->drives.horizon);
}

double cloth_stable_step(void *self) {
    Cloth *cloth = self;
    const Drives *drives = &cloth->motion->drives;
    if (!isnan(cloth->population.source.time->dt))
        return INFINITY;
    const double fall = sqrt(2 * cloth->net->spacing / vector_length(population_present_gravity(&cloth->population)));
    const double share = cloth->population.source.fluid ? FLUIDS_SHARE_OF_RUN : SHARE_OF_RUN;
    const double dt = integrator_round_step(longest_pass(cloth, fmin(SHARE_OF_FALL * fall, share * drives->horizon)));
    return drives_step_limit(drives, air_step_limit(cloth, dt), cloth->net->spacing);
}

// Pins take no notice.
static void find_pushes(Cloth *cloth, Step pass) {
    Population *population = &cloth->population;
    Quad *pushes = population_find_pushes(population, population->velocity, pass.start + pass.dt / 2, pass.dt / 2);
    for (int32_t row = 0; pushes && row < population->store.rows.count; row++)
        pushes[row] *= (real)(cloth->nodes.inverse_mass[row] > 0);
    if (pushes)
        sharing_add_up(cloth->sharing, (real *)pushes, 4);
    cloth->nodes.push = pushes;
}

static void prepare(Cloth *cloth, Step pass) {
    Timer *timer = &cloth->population.team->timer;
    lay_out(cloth);
    pins_move(cloth, pass);
    const Phase outer = timer_enter(timer, PHASE_COLLISIONS);
    if (cloth->collides_with_itself) {
        net_claim(cloth);
        brushes_find_pairs(cloth, pass);
        sharing_agree(cloth->sharing);
    }
    brushes_find_surfaces(cloth, pass);
    find_pushes(cloth, pass);
    timer_enter(timer, PHASE_COUPLING);
    air_begin(cloth, cloth->motion->step, pass);
    timer_leave(timer, outer);
}

static double fastest_drag(const Cloth *cloth) {
    const Nodes *nodes = &cloth->nodes;
    double rate = 0;
    if (!nodes->wind)
        return 0;
    for (int32_t node = 0; node < cloth->population.store.rows.count; node++)
        rate = larger(rate, nodes->wind[node][3] + larger(nodes->facing[node][3], 0));
    team_max(cloth->population.team, &rate, 1);
    return rate;
}

static bool solve_explicitly(Cloth *cloth, Step pass, Error *error) {
    const double longest =
        explicit_longest_substep(cloth, fastest_drag(cloth), isnan(cloth->population.source.time->dt));
    const double count = larger(ceil(pass.dt / longest), 1);
    if (count > MOST_SUBSTEPS)
        return error_set(error, STATUS_NUMERICAL,
                         "the springs need %.2g substeps in a step; implicit_euler and xpbd suit such stiff ones",
                         count);
    cloth->motion->substeps += count;
    return explicit_advance(cloth, &cloth->motion->scratch, pass, (int64_t)count, error);
}

// What the sweeps leave unsolved grows as the square of the substep, and makes the springs too soft.
static void solve_by_positions(Cloth *cloth, Step pass) {
    Progression *motion = cloth->motion;
    const SchemeSettings *scheme = cloth->scheme;
    const double shortest = motion->step.dt / (double)scheme->max_substeps,
                 longest =
                     fmax(fmin(motion->step.dt / (double)scheme->substeps, MOST_DRAG / fastest_drag(cloth)), shortest);
    Nodes *nodes = &cloth->nodes;
    Quad *start = memcpy(scratch_reserve(&motion->start, nodes->count), nodes->velocity, nodes->count * sizeof(Quad));
    for (bool repeats = true; repeats;) {
        const double planned = motion->substep > 0 ? fmax(fmin(motion->substep, longest), shortest) : longest;
        const double count = ceil(pass.dt / planned - 1e-6);
        memset(nodes->shift, 0, nodes->count * sizeof(Quad));
        memcpy(nodes->velocity, start, nodes->count * sizeof(Quad));
        brushes_begin(cloth);
        xpbd_advance(cloth, &motion->scratch, pass, (int64_t)count);
        take_strain(cloth, true);
        const double excess = motion->slack / scheme->tolerance;
        motion->substeps += count;
        motion->substep = fmax((excess > 1 ? pass.dt / count : planned) / projected_refinement(excess), shortest);
        repeats = projected_is_worth_repeating(excess, planned / motion->substep);
    }
}

static bool solve(Cloth *cloth, Step pass, Error *error) {
    if (family_of(cloth) == INTEGRATORS_POSITIONAL) {
        solve_by_positions(cloth, pass);
        return true;
    }
    brushes_begin(cloth);
    cloth->motion->substeps += cloth->motion->backward != NULL;
    if (!(cloth->motion->backward ? cloth_implicit_advance(cloth->motion->backward, pass, error)
                                  : solve_explicitly(cloth, pass, error)))
        return false;
    if (pass.end == cloth->motion->step.end)
        take_strain(cloth, false);
    return true;
}

static void commit(Cloth *cloth, Step pass) {
    const Nodes *nodes = &cloth->nodes;
    air_end(cloth, cloth->motion->step, pass);
    brushes_end(cloth, cloth->motion->step, pass);
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        *cloth_position(cloth, row) += nodes->shift[row];
        *cloth_velocity(cloth, row) = nodes->velocity[row] + (Quad){0, 0, 0, nodes->inverse_mass[row]};
    }
    cloth->population.time = pass.end;
}

static double passes_needed(Cloth *cloth, double dt) {
    const ParticleCase source = cloth->population.source;
    const bool may_meet = cloth->collides_with_itself || source.scene->obstacles.count;
    const bool shares_run = source.fluid && isnan(source.time->dt);
    const double longest =
        fmin(may_meet ? longest_pass(cloth, dt) : dt, shares_run ? SHARE_OF_RUN * cloth->motion->drives.horizon : dt);
    return ceil(dt / longest - 1e-6);
}

static bool take_pass(Cloth *cloth, Error *error) {
    const Population *population = &cloth->population;
    const Step step = cloth->motion->step;
    const Step rest = step_after(step, population->time);
    const double count = passes_needed(cloth, rest.dt);
    if (count > MOST_PASSES)
        return error_set(error, STATUS_NUMERICAL, "a node, pin or obstacle moves more than %g spacings in a step",
                         MOST_PASSES);
    const Step pass = step_part(rest, 0, (int64_t)count);
    prepare(cloth, pass);
    if (!solve(cloth, pass, error))
        return false;
    commit(cloth, pass);
    return survey(cloth, error);
}

bool cloth_advance(void *self, Step step, Error *error) {
    Cloth *cloth = self;
    Population *population = &cloth->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    cloth->motion->step = step;
    cloth->motion->substeps = 0;
    if (cloth->motion->backward)
        cloth_implicit_clear_counts(cloth->motion->backward);
    population->time = step.start;
    population->steps++;
    barriers_clear_loads(population->barriers);
    bool is_sound = true;
    while (is_sound && population->time < step.end)
        is_sound = take_pass(cloth, error);
    timer_leave(&population->team->timer, outer);
    return is_sound;
}
