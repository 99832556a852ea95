// Grains live on ranks of their own, so once in each step of the fluid they ask its ranks about their surroundings (see
// bed.h), and afterwards send them their impulse. In between, each leap takes the drag at its end, so that it is stable
// however long, and a steady slip is exact.
//
// Grains that push the fluid see it as it is at the end of the step.
#include "particles/grains/immersion.h"

#include "particles/drives.h"
#include "particles/grains/bed.h"

#include <stdlib.h>

// In cells.
static const double LONGEST_MOVE = 0.5;

struct Immersion {
    Grains *grains;
    Strip *flow;    // the fluid's velocity; the resistance
    Strip *impulse; // of the drag so far in this step; the mass of the fluid that is displaced
    bool pushes;
    Bed bed;
    double gravity;     // its size, less buoyancy, for the grains that it moves most
    double (*drags)[3]; // on each set in the last step
};

bool immersion_plan(ParticleCase source, const GrainSettings *own, const char *key, SetPlan *plan, Error *error) {
    if (!source.fluid)
        return coupling_check_push(source, own->coupling, key, error);
    plan->needs_fluid = true;
    plan->pushes_fluid = own->coupling == COUPLING_TWO_WAY;
    plan->fields = 12;
    plan->bytes += 2 * sizeof(Quad) + 2 * sizeof(Probe);
    plan->stable_step = INFINITY; // they take substeps
    return coupling_check_fluid(source, key, error) &&
           (!own->diameter || bed_check_cells(&source.fluid->layout->lattice, sizes_largest(own->diameter), error));
}

static bool set_pushes(const Set *set) {
    return grain_settings(set->settings)->coupling == COUPLING_TWO_WAY;
}

Immersion *immersion_create(Grains *grains, const Carrier *carrier) {
    Population *population = &grains->population;
    if (!population->source.fluid)
        return NULL;
    Immersion *immersion = ALLOCATE(Immersion, 1);
    *immersion = (Immersion){grains, .drags = memory_allocate((size_t)population->set_count, sizeof *immersion->drags)};
    immersion->flow = columns_add_strip(&population->store.rows, sizeof(Quad), false);
    immersion->impulse = columns_add_strip(&population->store.rows, sizeof(Quad), false);
    state_add_number(&population->state, &immersion->bed.probes.drag_rate, NUMBER_SAVED, "immersion.drag_rate");
    state_add_number(&population->state, &immersion->gravity, NUMBER_SAVED, "immersion.gravity");
    for (int i = 0; i < population->set_count; i++) {
        immersion->pushes |= set_pushes(&population->sets[i]);
        for (int axis = 0; axis < population->store.dim; axis++)
            state_add_number(&population->state, &immersion->drags[i][axis], NUMBER_MONITORED | NUMBER_SAVED,
                             "%s.drag_%c", population->sets[i].name, "xyz"[axis]);
    }
    bed_create(&immersion->bed, population, carrier);
    return immersion;
}

void immersion_destroy(Immersion *immersion) {
    if (!immersion)
        return;
    bed_destroy(&immersion->bed);
    free(immersion->drags);
    free(immersion);
}

double immersion_step_limit(const Immersion *immersion) {
    const Lattice *lattice = &immersion->bed.probes.fluid->layout->lattice;
    const double *spacing = lattice->spacing, speed = sqrt(immersion->grains->extremes.speed_squared);
    const double move = LONGEST_MOVE * fmin(fmin(spacing[0], spacing[1]), spacing[lattice->dim - 1]);
    return fmin(probes_step_limit(&immersion->bed.probes), time_to_cover(move, speed, immersion->gravity));
}

static void send(Immersion *immersion, int64_t row, Quad place, Quad vector, bool pushes) {
    vector[3] = pushes;
    probes_send(&immersion->bed.probes, row, &place, &vector);
}

// Each grain asks about the place that it will reach halfway through the step.
static void ask(Immersion *immersion, Step step) {
    Population *population = &immersion->grains->population;
    const Quad *body = immersion->grains->body->rows;
    const Stride *stride = immersion->grains->stride->rows;
    const real half = (real)(step.dt / 2 - population->store.rows.lead);
    const Quad ahead = {half, half, half, 0};
    post_clear(&immersion->bed.probes.post);
    for (int64_t row = 0; row < population->store.rows.count; row++)
        send(immersion, row, body[row] + ahead * stride[row].velocity, stride[row].velocity,
             set_pushes(population_set(population, row)));
    bed_answer(&immersion->bed, immersion->grains->largest, immersion->pushes ? step.end : step.start + step.dt / 2);
}

static real displaced_mass(const Immersion *immersion, real diameter) {
    return (real)(immersion->bed.probes.fluid->density *
                  particle_volume(immersion->bed.probes.deposit.block.dim, diameter));
}

static void take_answers(const Immersion *immersion, real share_of_drag) {
    const Parcels *parcels = &immersion->bed.probes.post.out;
    Quad *flow = immersion->flow->rows, *impulse = immersion->impulse->rows;
    for (const Parcel *parcel = parcels->items; parcel < parcels->items + parcels->count; parcel++)
        for (size_t i = 0; i < parcel->length / sizeof(Probe); i++) {
            const Probe *probe = (const Probe *)parcel->bytes + i;
            flow[probe->row] =
                (Quad){probe->vector[0], probe->vector[1], probe->vector[2], share_of_drag * probe->resistance};
            impulse[probe->row] = (Quad){0, 0, 0, displaced_mass(immersion, probe->diameter)};
        }
}

static double unbuoyed_gravity(Population *population, double time) {
    double share = 0;
    for (const Set *set = population->sets; set < population->sets + population->set_count; set++)
        share = fmax(share, set->is_fixed ? 0 : fabs(1 - population->source.fluid->density / set->density));
    return share * vector_length(population_gravity(population, time));
}

static bool survey(Immersion *immersion, Step step, Error *error) {
    Population *population = &immersion->grains->population;
    if (!bed_check_cells(&immersion->bed.probes.fluid->layout->lattice, immersion->grains->largest, error))
        return false;
    const Phase outer = timer_enter(&population->team->timer, PHASE_COUPLING);
    ask(immersion, step);
    immersion->gravity = unbuoyed_gravity(population, step.end);
    take_answers(immersion, (real)probes_share_of_drag(&immersion->bed.probes, step));
    timer_leave(&population->team->timer, outer);
    return probes_check_step(&immersion->bed.probes, "grains", error);
}

bool immersion_start(Immersion *immersion, Error *error) {
    return survey(immersion, (Step){0}, error);
}

bool immersion_begin(Immersion *immersion, Step step, Error *error) {
    if (survey(immersion, step, error))
        return true;
    error->status = STATUS_NUMERICAL;
    return false;
}

void immersion_welcome(const Immersion *immersion) {
    const Quad *body = immersion->grains->body->rows;
    const Stride *stride = immersion->grains->stride->rows;
    Quad *flow = immersion->flow->rows, *impulse = immersion->impulse->rows;
    for (int64_t row = 0; row < immersion->grains->population.store.rows.count; row++) {
        if (impulse[row][3] > 0)
            continue;
        impulse[row][3] = displaced_mass(immersion, body[row][3]);
        flow[row] = stride[row].velocity;
        flow[row][3] = (real)BED_LONE_RESISTANCE * impulse[row][3] / body[row][3];
    }
}

void immersion_leap(const Immersion *immersion, const Sweep *sweep, const Load *loads, int64_t begin, int64_t end) {
    Quad *bodies = immersion->grains->body->rows;
    Stride *strides = immersion->grains->stride->rows;
    Quad *flows = immersion->flow->rows, *impulses = immersion->impulse->rows;
    for (int64_t row = begin; row < end; row += LANES) {
        Wide body[4], velocity[8], flow[4], impulse[4], force[8], earlier_slip[3];
        wide_load_records(loads + row, 8, force);
        wide_load_quads(bodies + row, body);
        wide_load_records(strides + row, 8, velocity);
        wide_load_quads(flows + row, flow);
        wide_load_quads(impulses + row, impulse);
        const WideMask is_own = wide_first(end - row);
        const Wide inverse_mass = velocity[3];
        for (int axis = 0; axis < 3; axis++)
            earlier_slip[axis] =
                flow[axis] - velocity[axis] +
                sweep->kick * wide_keep(inverse_mass * force[axis] + sweep->gravity[axis], inverse_mass > 0);
        const Wide bracket = bed_inertial_term(earlier_slip) +
                             bed_viscous_term(body[3], immersion->bed.probes.fluid->kinematic_viscosity);
        const Wide explicit_grip = sweep->kick * flow[3] * bracket * bracket;
        const Wide grip = explicit_grip / (1 + explicit_grip * inverse_mass);
        for (int axis = 0; axis < 3; axis++) {
            const Wide lift = -sweep->kick * sweep->gravity[axis] * impulse[3] * inverse_mass;
            const Wide drag = grip * (flow[axis] - velocity[axis] - lift);
            const Wide change = wide_keep(lift + inverse_mass * drag, is_own);
            impulse[axis] += drag;
            velocity[axis] += change;
            body[axis] += sweep->after * change;
        }
        wide_store_quads(bodies + row, body);
        wide_store_records(strides + row, 8, velocity);
        wide_store_quads(impulses + row, impulse);
    }
}

void immersion_end(Immersion *immersion, Step step) {
    Population *population = &immersion->grains->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_COUPLING);
    const Quad *body = immersion->grains->body->rows, *impulse = immersion->impulse->rows;
    memset(immersion->drags, 0, (size_t)population->set_count * sizeof *immersion->drags);
    post_clear(&immersion->bed.probes.post);
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        const Set *set = population_set(population, row);
        for (int axis = 0; axis < 3; axis++)
            immersion->drags[set - population->sets][axis] += impulse[row][axis] / step.dt;
        if (set_pushes(set))
            send(immersion, row, body[row], -impulse[row], true);
    }
    team_sum(population->team, *immersion->drags, 3 * population->set_count);
    if (immersion->pushes) {
        probes_deposit(&immersion->bed.probes);
        probes_collect(&immersion->bed.probes);
        probes_push_fluid(&immersion->bed.probes);
    }
    timer_leave(&population->team->timer, outer);
}
