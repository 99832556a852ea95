// Contact and Coulomb friction at each point, as a complementarity problem for the impulse p and the slip u:
//     0 <= p_n,  0 <= u_n + gap / dt,  and one of them is zero;      |p_t| <= friction p_n,  against u_t
// It is solved by projected Gauss-Seidel, with a contact in each lane. Restitution is Poisson's: an impact is the same
// problem twice, first to stop the approach, and then with at least a share of that impulse at each point (Glocker and
// Pfeiffer 1995). Newton's law of speeds would let friction add energy.
#include "rigid/contacts/batches.h"

#include "particles/store/bins.h"
#include "rigid/contacts/batch.h"
#include "solvers/colouring.h"

typedef struct {
    Wide allowances[MOST_POINTS]; // the speed of approach that may remain
    Wide shares[MOST_POINTS];     // of the impulse that stops a point, that which makes it rebound
    Wide least[MOST_POINTS];      // normal impulses
    Wide impulses[MOST_POINTS][3];
} Impact;

// On a surface, in the batch's axes. The torque is about the place that `apart` leads to.
typedef struct {
    Wide force[3], torque[3];
} Tally;

struct Batches {
    int dim;
    ContactList *list;
    Colouring colouring;
    int64_t count, between_bodies; // the batches at surfaces come last, so that those have the last word
    Batch *items;
    Impact *impacts;
    Tally *tallies;
    int32_t *surface_contacts; // by contact, the index of its SurfaceContact
    int32_t *scratch;          // for sorting the contacts
    size_t capacity, impact_capacity, tally_capacity, contact_capacity, scratch_capacity;
    double residual;
};

Batches *batches_create(int dim) {
    Batches *batches = ALLOCATE(Batches, 1);
    batches->dim = dim;
    return batches;
}

void batches_destroy(Batches *batches) {
    colouring_destroy(&batches->colouring);
    void *const owned[] = {batches->items, batches->impacts, batches->tallies, batches->surface_contacts, batches->scratch, batches};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

enum { COST_CLASSES = (MOST_POINTS + 1) * MOST_POINTS };

// The costliest first. A batch costs as much as its contact with the most loaded points, and a little for each other.
static int cost_class(const Contact *contact) {
    return COST_CLASSES - __builtin_popcount(contact_loaded_points(contact)) * MOST_POINTS - (int)contact->count;
}

static void colour_some(Batches *batches, const int32_t *first, const int32_t *end) {
    for (const Contact *contacts = batches->list->items; first < end; first++)
        colouring_add(&batches->colouring, *first, contacts[*first].slots[0], contacts[*first].slots[1]);
    colouring_close(&batches->colouring);
}

// Contacts of like cost go together.
static void colour(Batches *batches, int32_t ground) {
    const ContactList *list = batches->list;
    int32_t *classes = batches->scratch =
        memory_reserve(batches->scratch, &batches->scratch_capacity, 2 * (size_t)list->count, sizeof(int32_t));
    int32_t *order = classes + list->count, starts[2 * COST_CLASSES + 2];
    for (int32_t i = 0; i < list->count; i++)
        classes[i] = cost_class(&list->items[i]) + (list->items[i].slots[1] >= ground) * COST_CLASSES;
    bins_sort(classes, list->count, starts, LENGTH(starts) - 2, order);
    colouring_begin(&batches->colouring, ground, list->count);
    colour_some(batches, order, order + starts[COST_CLASSES]);
    batches->between_bodies = batches->colouring.count;
    colour_some(batches, order + starts[COST_CLASSES], order + list->count);
    batches->count = batches->colouring.count;
}

static void index_surfaces(Batches *batches) {
    const ContactList *list = batches->list;
    batches->surface_contacts =
        memory_reserve(batches->surface_contacts, &batches->contact_capacity, (size_t)list->count, sizeof(int32_t));
    for (int32_t i = 0; i < list->surface_count; i++)
        batches->surface_contacts[list->at_surfaces[i].contact] = i;
}

static void move_surfaces(const ContactList *list, Slots *slots) {
    for (const SurfaceContact *at = list->at_surfaces; at < list->at_surfaces + list->surface_count; at++) {
        const int32_t slot = list->items[at->contact].slots[1];
        for (int axis = 0; axis < 3 && slot != slots->ground; axis++) {
            slots->velocity[slot][LINEAR + axis] = (real)at->motion.touch.velocity.at[axis];
            slots->velocity[slot][ANGULAR + axis] = (real)at->motion.touch.spin.at[axis];
            slots->acceleration[slot][axis] = (real)at->motion.acceleration.at[axis];
        }
    }
}

void batches_prepare(Batches *batches, ContactList *list, Slots *slots, const Substep *substep) {
    batches->list = list;
    colour(batches, slots->ground);
    index_surfaces(batches);
    move_surfaces(list, slots);
    const size_t at_surfaces = (size_t)(batches->count - batches->between_bodies);
    batches->items = registers_reserve(batches->items, &batches->capacity, (size_t)batches->count, sizeof(Batch));
    batches->tallies = registers_reserve(batches->tallies, &batches->tally_capacity, at_surfaces, sizeof(Tally));
    memset(batches->tallies, 0, at_surfaces * sizeof(Tally));
    for (int64_t i = 0; i < batches->count; i++)
        batch_load(&batches->items[i], list->items, batches->colouring.batches[i].items, slots, substep, batches->dim);
}

// One sweep over one batch.
typedef struct {
    const Batch *batch;
    Wide (*impulses)[3];
    const Impact *impact;
    real inverse_dt;
    Softness softness;
    Twists velocity;
    unsigned awake;
    Wide residual;
} Relaxation;

// An open gap may close within the substep, and no more.
KERNEL void press(Relaxation *work, int point, SweepKind kind, int dim) {
    const BatchPoint *own = &work->batch->points[point];
    Wide *impulse = &work->impulses[point][NORMAL];
    const WideMask is_open = own->gap > 0;
    Wide allowance = wide_keep(own->gap * work->inverse_dt, is_open), leak = {0};
    if (kind == SWEEP_SOFT) {
        allowance += wide_min((Wide){0}, own->gap + own->slack) * work->softness.rate;
        leak = wide_keep(work->softness.leak - leak, ~is_open);
    } else if (kind == SWEEP_IMPACT) {
        allowance = work->impact->allowances[point];
    }
    const Wide error = batch_slip(work->batch, point, &work->velocity, NORMAL, dim) + allowance;
    const Wide wanted =
        kind == SWEEP_SOFT ? (leak - 1) * own->normal_mass * error - leak * *impulse : -own->normal_mass * error;
    if (!(work->awake >> point & 1) && !wide_bits(wanted > 0))
        return;
    work->awake |= 1U << point;
    // The rigid sweep leaves it to the next substep to slow down what is coming, as that may rebound.
    const Wide change =
        projected_above(impulse, kind == SWEEP_RIGID ? wide_keep(wanted, ~is_open | (*impulse > 0)) : wanted,
                        kind == SWEEP_IMPACT ? work->impact->least[point] : (Wide){0});
    batch_push(work->batch, point, &work->velocity, NORMAL, change, dim);
    if (kind == SWEEP_RIGID)
        work->residual = wide_max(work->residual, wide_abs(change) / own->normal_mass);
}

KERNEL void rub(Relaxation *work, int point, int dim) {
    const Batch *batch = work->batch;
    Wide change[2];
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        change[axis - 1] = -batch->points[point].sliding_mass * batch_slip(batch, point, &work->velocity, axis, dim);
    projected_within(work->impulses[point] + 1, change, dim - 1, batch->friction * work->impulses[point][NORMAL]);
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        batch_push(batch, point, &work->velocity, axis, change[axis - 1], dim);
}

KERNEL bool has_closed(const Batch *batch) {
    WideMask is_closed = wide_first(0);
    for (const BatchPoint *own = batch->points; own < batch->points + batch->point_count; own++)
        is_closed |= (own->gap <= 0) & (own->normal_mass > 0);
    return wide_bits(is_closed);
}

KERNEL void sweep(Batches *batches, Slots *slots, const Substep *substep, SweepKind kind, int dim) {
    Relaxation work = {.inverse_dt = (real)(1 / substep->dt), .softness = substep->softness};
    for (int64_t i = 0; i < batches->count; i++) {
        Batch *batch = &batches->items[i];
        if (kind == SWEEP_RIGID)
            batch_follow(batch, slots, dim);
        if (kind == SWEEP_RIGID && !batch->awake && !has_closed(batch))
            continue;
        Wide gathered[2][8];
        const Twists before = work.velocity = batch_gather(batch, slots->velocity, gathered, dim);
        work.batch = batch;
        work.awake = batch->awake;
        work.impulses = kind == SWEEP_IMPACT ? batches->impacts[i].impulses : batch->impulses;
        work.impact = kind == SWEEP_IMPACT ? &batches->impacts[i] : NULL;
        for (int point = 0; point < batch->point_count; point++)
            press(&work, point, kind, dim);
        if (!(batch->awake = work.awake))
            continue;
        for (unsigned points = work.awake; points; points &= points - 1)
            rub(&work, __builtin_ctz(points), dim);
        batch_scatter(batch, slots->velocity, gathered, &before, &work.velocity, dim);
    }
    batches->residual = wide_largest(work.residual);
}

KERNEL void sweep_in(Batches *batches, Slots *slots, const Substep *substep, SweepKind kind, int dim) {
    kind == SWEEP_SOFT    ? sweep(batches, slots, substep, SWEEP_SOFT, dim)
    : kind == SWEEP_RIGID ? sweep(batches, slots, substep, SWEEP_RIGID, dim)
                          : sweep(batches, slots, substep, SWEEP_IMPACT, dim);
}

void batches_sweep(Batches *batches, Slots *slots, const Substep *substep, SweepKind kind) {
    batches->dim == 3 ? sweep_in(batches, slots, substep, kind, 3) : sweep_in(batches, slots, substep, kind, 2);
}

static void expect_no_impact(const Batch *batch, real dt, Impact *impact) {
    for (int point = 0; point < batch->point_count; point++) {
        impact->allowances[point] = wide_max((Wide){0}, batch->points[point].gap) * (1 / dt);
        impact->shares[point] = batch->restitution;
        impact->least[point] = (Wide){0};
        memset(impact->impulses[point], 0, sizeof impact->impulses[point]);
    }
}

// A body rebounds while there is still a gap, at the speed which it would have there after falling on to the surface
// and coming back. The kernels for space serve the plane too, as this is rare.
static bool foresee(const Batch *batch, const Slots *slots, const Substep *substep, real least_speed, Impact *impact) {
    Wide gathered[2][8], pull = {0};
    const Twists velocity = batch_gather(batch, slots->velocity, gathered, 3);
    for (int axis = 0; axis < 3; axis++)
        pull -= wide_keep((real)substep->gravity.at[axis] * batch->axes[NORMAL][axis], batch->inverse_mass[1] == 0);
    const real dt = (real)substep->dt;
    unsigned is_hit = 0;
    for (int point = 0; point < batch->point_count; point++) {
        const BatchPoint *own = &batch->points[point];
        const Wide speed = -batch_slip(batch, point, &velocity, NORMAL, 3),
                   gain = 2 * pull * wide_max((Wide){0}, own->gap);
        const Wide squared = batch->restitution * batch->restitution * (speed * speed + gain) - gain;
        const WideMask hits = (own->normal_mass > 0) & (speed > least_speed) & (squared > 0) &
                              (batch->restitution > 0) & (own->gap < dt * (speed + dt * pull));
        impact->allowances[point] = wide_keep(impact->allowances[point], ~hits);
        impact->shares[point] = wide_select(hits, wide_sqrt(wide_abs(squared)) / speed, impact->shares[point]);
        is_hit |= wide_bits(hits);
    }
    return is_hit;
}

bool batches_foresee_impacts(Batches *batches, const Slots *slots, const Substep *substep, double least_speed) {
    bool is_hit = false;
    batches->impacts =
        registers_reserve(batches->impacts, &batches->impact_capacity, (size_t)batches->count, sizeof(Impact));
    for (int64_t i = 0; i < batches->count; i++) {
        expect_no_impact(&batches->items[i], (real)substep->dt, &batches->impacts[i]);
        if (batches->items[i].rebounds)
            is_hit |= foresee(&batches->items[i], slots, substep, (real)least_speed, &batches->impacts[i]);
    }
    return is_hit;
}

void batches_expand(Batches *batches) {
    for (int64_t i = 0; i < batches->count; i++)
        for (int point = 0; point < batches->items[i].point_count; point++) {
            Impact *impact = &batches->impacts[i];
            impact->least[point] = impact->shares[point] * impact->impulses[point][NORMAL];
            memset(impact->impulses[point], 0, sizeof impact->impulses[point]);
        }
}

void batches_tally(Batches *batches, SweepKind kind) {
    for (int64_t i = batches->between_bodies; i < batches->count; i++) {
        const Batch *batch = &batches->items[i];
        Tally *tally = &batches->tallies[i - batches->between_bodies];
        for (int point = 0; point < batch->point_count; point++) {
            const Wide *impulse = kind == SWEEP_IMPACT ? batches->impacts[i].impulses[point] : batch->impulses[point];
            Wide arm[3], moment[3];
            for (int axis = 0; axis < 3; axis++)
                arm[axis] = batch_arm(batch, point, 1, axis);
            wide_cross(arm, impulse, moment);
            for (int axis = 0; axis < 3; axis++) {
                tally->force[axis] -= impulse[axis];
                tally->torque[axis] -= moment[axis];
            }
        }
    }
}

// An overlap counts as strain only as far as a load explains it, since more substeps are no cure for any other.
void batches_review(const Batches *batches, const Substep *substep, Findings *findings) {
    Wide penetration = {0}, strain = {0};
    for (const Batch *batch = batches->items; batch < batches->items + batches->count; batch++)
        for (int point = 0; point < batch->point_count; point++) {
            const BatchPoint *own = &batch->points[point];
            const Wide depth = wide_keep(-own->gap, own->normal_mass > 0);
            penetration = wide_max(penetration, depth);
            strain = wide_max(strain, wide_min(depth, batch_give(batch, point, substep)) / batch->thickness);
        }
    findings->residual = larger(findings->residual, batches->residual);
    findings->penetration = larger(findings->penetration, wide_largest(penetration));
    findings->strain = larger(findings->strain, wide_largest(strain));
}

static void load_surfaces(const Batches *batches, int64_t index, Barriers *barriers, double duration) {
    const Tally *tally = &batches->tallies[index - batches->between_bodies];
    const int32_t *listed = batches->colouring.batches[index].items;
    Wide force[3] = {0}, torque[3] = {0};
    batch_add_outward(&batches->items[index], tally->force, force, 3);
    batch_add_outward(&batches->items[index], tally->torque, torque, 3);
    for (int lane = 0; lane < LANES && listed[lane] < batches->list->count; lane++) {
        const Touch *touch = &batches->list->at_surfaces[batches->surface_contacts[listed[lane]]].motion.touch;
        barriers_add_load(barriers, touch,
                          vector_scale(1 / duration, (Vector){{force[0][lane], force[1][lane], force[2][lane]}}));
        barriers_add_torque(barriers, touch,
                            vector_scale(1 / duration, (Vector){{torque[0][lane], torque[1][lane], torque[2][lane]}}));
    }
}

int64_t batches_commit(const Batches *batches, const Substep *substep, Barriers *barriers, double duration) {
    int64_t loaded = 0;
    for (int64_t i = 0; i < batches->count; i++) {
        loaded += batch_store(&batches->items[i], batches->list->items, batches->colouring.batches[i].items,
                              (real)substep->dt);
        if (i >= batches->between_bodies)
            load_surfaces(batches, i, barriers, duration);
    }
    return loaded;
}
