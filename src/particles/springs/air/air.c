// Drag and buoyancy. In each pass the nodes' owners find the wind, from formulas or by asking the fluid's ranks, one
// exchange gives all copies the same canvas, and each works out the same linear drag from it (see canvas.c).
//
// Nodes that push the fluid see it as it is at the end of the step, as grains do. How fast they slow it is known only
// afterwards, and limits the next step.
#include "particles/springs/air/air.h"

#include "core/gather.h"
#include "particles/carried/probes.h"
#include "particles/springs/canvas.h"
#include "particles/springs/outside.h"

// In spacings. With less, a fluid that is finer than the net would feel its nodes one by one.
static const double LEAST_SPREAD = 0.7;

// The air of one set.
typedef struct {
    DragSettings drag;
    bool is_rope, pushes, is_uniform;
    real along, across; // as in a canvas
    real weight;
    real area_per_mass; // 0 but for a sheet in 3D
    real wind[3];       // in this pass, if it is uniform
    Trend gusts;
} Climate;

struct Air {
    Climate *climates;
    double (*drags)[3]; // on each set, as means over the step
    Probes *probes;     // NULL without a fluid
    bool pushes;
    double spacing; // the widest of the nodes that have pushed in this step
    Canvas *canvases;
    Grip *grips;
    size_t capacity;
};

// A solid in 2D has an outline before it and one behind, and each bears half of the pressure.
static Climate climate_of(ParticleCase source, const Exposure *set, int dim) {
    const DragSettings drag = air_drag(source, set->settings);
    const bool is_round = set->is_rope && dim == 3, is_solid = !set->is_rope && dim == 2;
    const double front = is_round ? set->thickness : is_solid ? 0.5 : 1, surface = (is_round ? M_PI : 2) * front;
    const real pressure = (real)(drag.density / 2 * drag.coefficient * front),
               friction = (real)(drag.density / 2 * drag.friction * surface);
    unsigned variables = 0;
    for (int axis = 0; axis < dim && drag.wind[0]; axis++)
        variables |= expression_variables(drag.wind[axis]);
    return (Climate){drag,
                     set->is_rope,
                     .pushes = set->settings->coupling == COUPLING_TWO_WAY,
                     .is_uniform = !(variables & USES_SPACE),
                     .along = set->is_rope ? friction : pressure,
                     .across = set->is_rope ? pressure : friction,
                     .weight = (real)(1 - drag.density / set->density),
                     .area_per_mass = set->is_rope || is_solid ? 0 : (real)(1 / (set->density * set->thickness))};
}

Air *air_create(Cloth *cloth, const Carrier *carrier, const Exposure exposures[]) {
    Population *population = &cloth->population;
    const int count = population->set_count;
    bool is_needed = population->source.fluid;
    for (int i = 0; i < count; i++)
        is_needed |= exposures[i].settings->drag != NULL;
    if (!is_needed)
        return NULL;
    Air *air = ALLOCATE(Air, 1);
    *air = (Air){ALLOCATE(Climate, count), memory_allocate((size_t)count, sizeof *air->drags)};
    for (int i = 0; i < count; i++) {
        Climate *climate = &air->climates[i];
        *climate = climate_of(population->source, &exposures[i], cloth->dim);
        air->pushes |= climate->pushes;
        climate->gusts = trend_create(population, climate->drag.wind, drives_horizon(population));
        for (int axis = 0; axis < cloth->dim && climate->drag.density > 0; axis++)
            state_add_number(&population->state, &air->drags[i][axis], NUMBER_MONITORED | NUMBER_SAVED, "%s.drag_%s",
                             population->sets[i].name, axis_name(axis));
    }
    if (population->source.fluid) {
        probes_create(air->probes = ALLOCATE(Probes, 1), population, carrier);
        state_add_number(&population->state, &air->probes->drag_rate, NUMBER_SAVED, "drag_rate");
    }
    return air;
}

void air_destroy(Air *air) {
    if (!air)
        return;
    if (air->probes)
        probes_destroy(air->probes);
    void *const owned[] = {air->climates, air->drags, air->probes, air->canvases, air};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

double air_step_limit(const Cloth *cloth, double dt) {
    const Air *air = cloth->air;
    if (!air)
        return dt;
    for (int i = 0; i < cloth->population.set_count; i++)
        dt = trend_step_limit(&air->climates[i].gusts, cloth->population.time, dt);
    return air->probes ? fmin(dt, probes_step_limit(air->probes)) : dt;
}

static void make_room(Air *air, Nodes *nodes) {
    const size_t room = (size_t)wide_round_up(nodes->count + 1);
    air->canvases =
        registers_reserve(air->canvases, &air->capacity, room, sizeof(Canvas) + 2 * sizeof(Quad) + sizeof(Grip));
    memset(air->canvases, 0, room * sizeof(Canvas));
    nodes->wind = (Quad *)(air->canvases + room);
    nodes->facing = nodes->wind + room;
    nodes->path = nodes->shift;
    air->grips = (Grip *)(nodes->facing + room);
}

// Where a node will be halfway through the pass.
static void look_ahead(const Cloth *cloth, int32_t row, Step pass, Quad *place) {
    *place = *cloth_position(cloth, row) + (real)(pass.dt / 2) * cloth->nodes.velocity[row];
}

static void ask_fluid(const Cloth *cloth, Step step, Step pass) {
    const Air *air = cloth->air;
    Post *post = &air->probes->post;
    post_clear(post);
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        Quad place;
        look_ahead(cloth, row, pass, &place);
        probes_send(air->probes, row, &place, &(Quad){0});
    }
    post_deliver(post);
    Wide flow[3];
    for (ProbeLanes lanes = {0}; probes_next(air->probes, &lanes);)
        probes_answer(air->probes, &lanes, air->pushes ? step.end : pass.start + pass.dt / 2, flow);
    post_return(post);
    for (const Parcel *parcel = post->out.items; parcel < post->out.items + post->out.count; parcel++)
        for (size_t i = 0; i < parcel->length / sizeof(Probe); i++) {
            const Probe *probe = (const Probe *)parcel->bytes + i;
            memcpy(air->canvases[probe->row].wind, probe->vector, sizeof probe->vector);
        }
}

// A failure waits in the population's `local_error`, and the air is still until then.
static void evaluate_wind(Cloth *cloth, Expression *const formulas[3], const Quad *place, double time, real wind[3]) {
    const Vector point = store_case_point(&cloth->population.store, vector_from_quad(place));
    for (int axis = 0; axis < cloth->dim && formulas[0]; axis++) {
        const real value = (real)expression_evaluate(formulas[axis], point.at, time);
        wind[axis] = isfinite(value) ? value : 0;
        if (!isfinite(value) && cloth->population.local_error.status == STATUS_OK)
            error_at_key(&cloth->population.local_error, expression_key(formulas[axis]), "not finite at t = %g", time);
    }
}

static void prescribe_wind(Cloth *cloth, Step pass) {
    const Air *air = cloth->air;
    const double time = pass.start + pass.dt / 2;
    for (Climate *climate = air->climates; climate < air->climates + cloth->population.set_count; climate++)
        if (climate->is_uniform)
            evaluate_wind(cloth, climate->drag.wind, &(Quad){0}, time, climate->wind);
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        const Climate *climate = &air->climates[population_set_index(&cloth->population, row)];
        memcpy(air->canvases[row].wind, climate->wind, sizeof climate->wind);
        if (climate->is_uniform)
            continue;
        Quad place;
        look_ahead(cloth, row, pass, &place);
        evaluate_wind(cloth, climate->drag.wind, &place, time, air->canvases[row].wind);
    }
}

static void spread_canvases(const Cloth *cloth) {
    const Air *air = cloth->air;
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        const Climate *climate = &air->climates[population_set_index(&cloth->population, row)];
        air->canvases[row].area = climate->area_per_mass * (real)population_mass(&cloth->population, row);
        air->canvases[row].along = climate->along;
        air->canvases[row].across = climate->across;
        canvas_add_pieces(cloth, row, climate->is_rope, air->canvases);
    }
    sharing_add_up(cloth->sharing, (real *)air->canvases, sizeof(Canvas) / sizeof(real));
}

static double share_of_drag(const Air *air, Step step) {
    return air->pushes ? probes_share_of_drag(air->probes, step) : 1;
}

void air_begin(Cloth *cloth, Step step, Step pass) {
    Air *air = cloth->air;
    Nodes *nodes = &cloth->nodes;
    if (!air)
        return;
    if (pass.start == step.start) {
        memset(air->drags, 0, (size_t)cloth->population.set_count * sizeof *air->drags);
        air->spacing = 0;
    }
    make_room(air, nodes);
    air->probes ? ask_fluid(cloth, step, pass) : prescribe_wind(cloth, pass);
    spread_canvases(cloth);
    for (int32_t node = 0; node < nodes->count; node++)
        nodes->weight[node] *= air->climates[population_set_index(&cloth->population, node)].weight;
    canvas_linearise(nodes, air->canvases, vector_length(population_present_gravity(&cloth->population)), pass.dt,
                     share_of_drag(air, step), air->grips);
}

// The drag is linear, so its impulse follows from the node's path through the wind. The last entry is its steepest
// slope.
static void find_impulse(const Cloth *cloth, int32_t row, real dt, Quad *impulse) {
    const Nodes *nodes = &cloth->nodes;
    const Grip grip = cloth->air->grips[row];
    const Quad facing = nodes->facing[row], passed = dt * nodes->wind[row] - nodes->path[row];
    const real along = QUAD_DOT(passed, facing);
    *impulse = grip.all_round * passed + grip.facing * along * facing;
    (*impulse)[3] = grip.all_round + (real)larger(grip.facing, 0);
}

static void count_impulses(const Cloth *cloth, Step step, Step pass) {
    Air *air = cloth->air;
    const Quad reaction = {-1, -1, -1, (real)(pass.dt / step.dt / share_of_drag(air, step))};
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        const int set = population_set_index(&cloth->population, row);
        Quad impulse;
        find_impulse(cloth, row, (real)pass.dt, &impulse);
        for (int axis = 0; axis < 3; axis++)
            air->drags[set][axis] += impulse[axis] * (1 / step.dt);
        if (!air->climates[set].pushes)
            continue;
        const Quad middle = *cloth_position(cloth, row) + cloth->nodes.shift[row] / 2;
        impulse *= reaction;
        probes_send(air->probes, row, &middle, &impulse);
        air->spacing = larger(air->spacing, middle[3]);
    }
}

static void push_fluid(Air *air, Population *population) {
    team_max(population->team, &air->spacing, 1);
    probes_spread(air->probes, LEAST_SPREAD * air->spacing);
    probes_collect(air->probes);
    probes_find_drag_rate(air->probes);
    probes_push_fluid(air->probes);
    if (population->local_error.status == STATUS_OK)
        probes_check_step(air->probes, "sheets and ropes", &population->local_error);
}

void air_end(Cloth *cloth, Step step, Step pass) {
    Air *air = cloth->air;
    Population *population = &cloth->population;
    if (!air)
        return;
    const Phase outer = timer_enter(&population->team->timer, PHASE_COUPLING);
    if (air->pushes)
        post_clear(&air->probes->post);
    count_impulses(cloth, step, pass);
    if (air->pushes)
        probes_deposit(air->probes);
    if (pass.end == step.end) {
        team_sum(population->team, *air->drags, 3 * population->set_count);
        if (air->pushes)
            push_fluid(air, population);
    }
    timer_leave(&population->team->timer, outer);
}
