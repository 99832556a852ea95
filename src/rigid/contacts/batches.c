// The contacts of a pass, as batches. Restitution is Poisson's: an impact is the problem of sweep.c twice, first to
// stop the approach, and then with at least a share of that impulse at each point (Glocker and Pfeiffer 1995). Newton's
// law of speeds would let friction add energy.
#include "rigid/contacts/batches.h"

#include "particles/store/bins.h"
#include "rigid/contacts/batch.h"
#include "solvers/colouring.h"

struct Batches {
    int dim;
    ContactList *list;
    Colouring colouring;
    int64_t count, between_bodies; // the batches at surfaces come last, so that those have the last word
    Batch *items;
    BatchPoint *points;
    Impact *impacts;
    Six *tallies;              // for each batch at surfaces, all that its bodies have been given
    int32_t *surface_contacts; // by contact, the index of its SurfaceContact
    int32_t *scratch;          // for sorting and grouping
    size_t capacity, point_capacity, impact_capacity, tally_capacity, contact_capacity, scratch_capacity;
    double residual;
};

Batches *batches_create(int dim) {
    Batches *batches = ALLOCATE(Batches, 1);
    batches->dim = dim;
    return batches;
}

void batches_destroy(Batches *batches) {
    colouring_destroy(&batches->colouring);
    void *const owned[] = {batches->items,   batches->points,           batches->impacts,
                           batches->tallies, batches->surface_contacts, batches->scratch,
                           batches};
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

static void form_groups(Batches *batches, int32_t ground) {
    int32_t *latest = batches->scratch = // for each body, the last batch that has it
        memory_reserve(batches->scratch, &batches->scratch_capacity, ground + 1U, sizeof(int32_t));
    memset(latest, -1, (size_t)ground * sizeof *latest);
    for (int32_t i = 0, first = -GROUP_SIZE; i < batches->count; i++) {
        Batch *batch = &batches->items[i];
        bool shares = false;
        for (int side = 0; side < 2; side++)
            for (int lane = 0; lane < LANES; lane++) {
                const int32_t slot = batch->slots[side][lane] < ground ? batch->slots[side][lane] : ground;
                shares |= (slot < ground) & (latest[slot] >= first);
                latest[slot] = i;
            }
        batch->starts_group = shares || i == first + GROUP_SIZE;
        first = batch->starts_group ? i : first;
    }
}

static void reserve(Batches *batches) {
    const size_t count = (size_t)batches->count, at_surfaces = count - (size_t)batches->between_bodies;
    batches->items = registers_reserve(batches->items, &batches->capacity, count, sizeof(Batch));
    batches->points =
        registers_reserve(batches->points, &batches->point_capacity, MOST_POINTS * count, sizeof(BatchPoint));
    batches->tallies = registers_reserve(batches->tallies, &batches->tally_capacity, at_surfaces, sizeof(Six));
    memset(batches->tallies, 0, at_surfaces * sizeof(Six));
}

void batches_prepare(Batches *batches, ContactList *list, Slots *slots, const Substep *substep) {
    batches->list = list;
    colour(batches, slots->ground);
    index_surfaces(batches);
    move_surfaces(list, slots);
    reserve(batches);
    BatchPoint *points = batches->points;
    for (int64_t i = 0; i < batches->count; i++) {
        batches->items[i].points = points;
        batch_load(&batches->items[i], list->items, batches->colouring.batches[i].items, slots, substep, batches->dim);
        points += batches->items[i].point_count;
    }
    form_groups(batches, slots->ground);
}

void batches_weigh(Batches *batches, const Oct mobilities[]) {
    for (int64_t i = 0; i < batches->count; i++)
        batch_weigh(&batches->items[i], mobilities, batches->dim);
}

void batches_sweep(Batches *batches, Slots *slots, const Substep *substep, SweepKind kind) {
    batches->residual =
        batch_sweep_all(batches->items, batches->impacts, batches->count, slots, substep, kind, batches->dim);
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
    const Six velocity = batch_gather(batch, slots->velocity, 3);
    Wide pull = {0};
    for (int axis = 0; axis < 3; axis++)
        pull -= wide_keep((real)substep->gravity.at[axis] * batch->axes[NORMAL][axis],
                          batch->mobilities[1][INVERSE_MASS] == 0);
    const real dt = (real)substep->dt;
    unsigned is_hit = 0;
    for (int point = 0; point < batch->point_count; point++) {
        const BatchPoint *own = &batch->points[point];
        const Wide speed = -point_slip(own, &velocity, NORMAL, 3), gain = 2 * pull * wide_max((Wide){0}, own->gap);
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
        for (int point = 0; point < batch->point_count; point++) {
            const BatchPoint *own = &batch->points[point];
            point_push_all(own, &batches->tallies[i - batches->between_bodies],
                           kind == SWEEP_IMPACT ? batches->impacts[i].impulses[point] : own->impulse, 3);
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
            strain = wide_max(strain, wide_min(depth, point_give(own, substep)) / batch->thickness);
        }
    findings->residual = larger(findings->residual, batches->residual);
    findings->penetration = larger(findings->penetration, wide_largest(penetration));
    findings->strain = larger(findings->strain, wide_largest(strain));
}

static Vector lane_of(const Wide vector[3], int lane) {
    return (Vector){{vector[0][lane], vector[1][lane], vector[2][lane]}};
}

// A surface has its centre at the place that its contact's `apart` leads to.
static void load_surfaces(const Batches *batches, int64_t index, Barriers *barriers, double duration) {
    const Six given =
        batch_wrench_at_centre(&batches->items[index], &batches->tallies[index - batches->between_bodies], 1, 3);
    const int32_t *listed = batches->colouring.batches[index].items;
    for (int lane = 0; lane < LANES && listed[lane] < batches->list->count; lane++) {
        const Touch *touch = &batches->list->at_surfaces[batches->surface_contacts[listed[lane]]].motion.touch;
        barriers_add_load(barriers, touch, vector_scale(-1 / duration, lane_of(given.at + LINEAR, lane)));
        barriers_add_torque(barriers, touch, vector_scale(-1 / duration, lane_of(given.at + ANGULAR, lane)));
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
