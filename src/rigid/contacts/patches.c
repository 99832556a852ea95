// Contact and Coulomb friction at each point, as a complementarity problem for the impulse p and the slip u:
//     0 <= p_n,  0 <= u_n + gap / dt,  and one of them is zero;      |p_t| <= friction p_n,  against u_t
// It is solved by projected Gauss-Seidel, with a contact in each lane. Restitution is Newton's: an impact is the same
// problem, with a least speed of parting at the points that rebound (Moreau 1988).
#include "rigid/contacts/patches.h"

#include "rigid/contacts/patch.h"
#include "solvers/colouring.h"

typedef struct {
    Wide rebounds[MOST_POINTS]; // the least speeds of parting; 0 where there is none
    Wide impulses[MOST_POINTS][3];
} Impact;

// On a surface, in the patch's axes. The torque is about the place that `apart` leads to.
typedef struct {
    Wide force[3], torque[3];
} Tally;

struct Patches {
    int dim;
    ContactList *list;
    Colouring colouring;
    int64_t count, between_bodies; // the patches at surfaces come last, so that those have the last word
    Patch *items;
    Impact *impacts;
    Tally *tallies;
    int32_t *surface_contacts; // by contact, the index of its SurfaceContact
    size_t capacity, impact_capacity, tally_capacity, contact_capacity;
    double residual;
};

Patches *patches_create(int dim) {
    Patches *patches = ALLOCATE(Patches, 1);
    patches->dim = dim;
    return patches;
}

void patches_destroy(Patches *patches) {
    colouring_destroy(&patches->colouring);
    void *const owned[] = {patches->items, patches->impacts, patches->tallies, patches->surface_contacts, patches};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

static void colour(Patches *patches, int32_t ground) {
    const ContactList *list = patches->list;
    Colouring *colouring = &patches->colouring;
    colouring_begin(colouring, ground, list->count);
    for (int32_t i = 0; i < list->count; i++)
        if (list->items[i].slots[1] < ground)
            colouring_add(colouring, i, list->items[i].slots[0], list->items[i].slots[1]);
    colouring_close(colouring);
    patches->between_bodies = colouring->count;
    patches->surface_contacts =
        memory_reserve(patches->surface_contacts, &patches->contact_capacity, (size_t)list->count, sizeof(int32_t));
    for (int32_t i = 0; i < list->surface_count; i++) {
        const int32_t contact = list->at_surfaces[i].contact;
        colouring_add(colouring, contact, list->items[contact].slots[0], ground);
        patches->surface_contacts[contact] = i;
    }
    colouring_close(colouring);
    patches->count = colouring->count;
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

void patches_prepare(Patches *patches, ContactList *list, Slots *slots, const Substep *substep) {
    patches->list = list;
    colour(patches, slots->ground);
    move_surfaces(list, slots);
    const size_t at_surfaces = (size_t)(patches->count - patches->between_bodies);
    patches->items = registers_reserve(patches->items, &patches->capacity, (size_t)patches->count, sizeof(Patch));
    patches->tallies = registers_reserve(patches->tallies, &patches->tally_capacity, at_surfaces, sizeof(Tally));
    memset(patches->tallies, 0, at_surfaces * sizeof(Tally));
    for (int64_t i = 0; i < patches->count; i++)
        patch_load(&patches->items[i], list->items, patches->colouring.batches[i].items, slots, (real)substep->dt,
                   patches->dim);
}

// One sweep over one patch.
typedef struct {
    const Patch *patch;
    Wide (*impulses)[3];
    const Wide *rebounds;
    real inverse_dt;
    Softness softness;
    Twists velocity;
    Wide residual;
} Relaxation;

// An open gap may close within the substep, and no more.
KERNEL void press(Relaxation *work, int point, SweepKind kind, int dim) {
    const PatchPoint *own = &work->patch->points[point];
    Wide *impulse = &work->impulses[point][NORMAL];
    const WideMask is_open = own->gap > 0;
    Wide allowance = wide_keep(own->gap * work->inverse_dt, is_open), leak = {0};
    if (kind == SWEEP_SOFT) {
        allowance += wide_keep(own->gap * work->softness.rate, ~is_open);
        leak = wide_keep(work->softness.leak - leak, ~is_open);
    } else if (kind == SWEEP_IMPACT) {
        allowance = wide_select(work->rebounds[point] > 0, -work->rebounds[point], allowance);
    }
    const Wide error = patch_slip(work->patch, point, &work->velocity, NORMAL, dim) + allowance;
    const Wide wanted =
        kind == SWEEP_SOFT ? (leak - 1) * own->normal_mass * error - leak * *impulse : -own->normal_mass * error;
    const Wide change = projected_above(impulse, wanted, (Wide){0});
    patch_push(work->patch, point, &work->velocity, NORMAL, change, dim);
    if (kind == SWEEP_RIGID)
        work->residual = wide_max(work->residual, wide_abs(change) / own->normal_mass);
}

KERNEL void rub(Relaxation *work, int point, int dim) {
    const Patch *patch = work->patch;
    Wide change[2];
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        change[axis - 1] = -patch->points[point].sliding_mass * patch_slip(patch, point, &work->velocity, axis, dim);
    projected_within(work->impulses[point] + 1, change, dim - 1, patch->friction * work->impulses[point][NORMAL]);
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        patch_push(patch, point, &work->velocity, axis, change[axis - 1], dim);
}

KERNEL void sweep(Patches *patches, Slots *slots, const Substep *substep, SweepKind kind, int dim) {
    Relaxation work = {.inverse_dt = (real)(1 / substep->dt), .softness = substep->softness};
    for (int64_t i = 0; i < patches->count; i++) {
        Patch *patch = &patches->items[i];
        if (kind != SWEEP_SOFT)
            patch_follow(patch, slots, dim);
        Wide gathered[2][8];
        const Twists before = work.velocity = patch_gather(patch, slots->velocity, gathered, dim);
        work.patch = patch;
        work.impulses = kind == SWEEP_IMPACT ? patches->impacts[i].impulses : patch->impulses;
        work.rebounds = kind == SWEEP_IMPACT ? patches->impacts[i].rebounds : NULL;
        for (int point = 0; point < patch->point_count; point++)
            press(&work, point, kind, dim);
        for (int point = 0; point < patch->point_count; point++)
            rub(&work, point, dim);
        patch_scatter(patch, slots->velocity, gathered, &before, &work.velocity, dim);
    }
    patches->residual = wide_largest(work.residual);
}

KERNEL void sweep_in(Patches *patches, Slots *slots, const Substep *substep, SweepKind kind, int dim) {
    kind == SWEEP_SOFT    ? sweep(patches, slots, substep, SWEEP_SOFT, dim)
    : kind == SWEEP_RIGID ? sweep(patches, slots, substep, SWEEP_RIGID, dim)
                          : sweep(patches, slots, substep, SWEEP_IMPACT, dim);
}

void patches_sweep(Patches *patches, Slots *slots, const Substep *substep, SweepKind kind) {
    patches->dim == 3 ? sweep_in(patches, slots, substep, kind, 3) : sweep_in(patches, slots, substep, kind, 2);
}

// A body rebounds while there is still a gap, at the speed which it would have there after falling on to the surface
// and coming back. The kernels for space serve the plane too, as this is rare.
static bool foresee(Patch *patch, const Slots *slots, const Substep *substep, real least_speed, Wide rebounds[]) {
    Wide gathered[2][8], pull = {0};
    patch_follow(patch, slots, 3);
    const Twists velocity = patch_gather(patch, slots->velocity, gathered, 3);
    for (int axis = 0; axis < 3; axis++)
        pull -= wide_keep((real)substep->gravity.at[axis] * patch->axes[NORMAL][axis], patch->inverse_mass[1] == 0);
    const real dt = (real)substep->dt;
    unsigned is_hit = 0;
    for (int point = 0; point < patch->point_count; point++) {
        const PatchPoint *own = &patch->points[point];
        const Wide speed = -patch_slip(patch, point, &velocity, NORMAL, 3),
                   gain = 2 * pull * wide_max((Wide){0}, own->gap);
        const Wide squared = patch->restitution * patch->restitution * (speed * speed + gain) - gain;
        const WideMask hits = (own->normal_mass > 0) & (speed > least_speed) & (squared > 0) &
                              (patch->restitution > 0) & (own->gap < dt * (speed + dt * pull));
        rebounds[point] = wide_keep(wide_sqrt(wide_abs(squared)), hits);
        is_hit |= wide_bits(hits);
    }
    return is_hit;
}

bool patches_foresee_impacts(Patches *patches, const Slots *slots, const Substep *substep, double least_speed) {
    bool is_hit = false;
    patches->impacts =
        registers_reserve(patches->impacts, &patches->impact_capacity, (size_t)patches->count, sizeof(Impact));
    memset(patches->impacts, 0, (size_t)patches->count * sizeof(Impact));
    for (int64_t i = 0; i < patches->count; i++)
        if (patches->items[i].rebounds)
            is_hit |= foresee(&patches->items[i], slots, substep, (real)least_speed, patches->impacts[i].rebounds);
    return is_hit;
}

void patches_tally(Patches *patches, SweepKind kind) {
    for (int64_t i = patches->between_bodies; i < patches->count; i++) {
        const Patch *patch = &patches->items[i];
        Tally *tally = &patches->tallies[i - patches->between_bodies];
        for (int point = 0; point < patch->point_count; point++) {
            const Wide *impulse = kind == SWEEP_IMPACT ? patches->impacts[i].impulses[point] : patch->impulses[point];
            Wide arm[3], moment[3];
            for (int axis = 0; axis < 3; axis++)
                arm[axis] = patch_arm(patch, point, 1, axis);
            wide_cross(arm, impulse, moment);
            for (int axis = 0; axis < 3; axis++) {
                tally->force[axis] -= impulse[axis];
                tally->torque[axis] -= moment[axis];
            }
        }
    }
}

// An overlap counts as strain only as far as a load explains it, since more substeps are no cure for any other.
void patches_review(const Patches *patches, const Substep *substep, Findings *findings) {
    const real give = (real)(1 / (substep->frequency * substep->frequency * substep->dt));
    Wide penetration = {0}, strain = {0};
    for (const Patch *patch = patches->items; patch < patches->items + patches->count; patch++)
        for (int point = 0; point < patch->point_count; point++) {
            const PatchPoint *own = &patch->points[point];
            const Wide depth = wide_keep(-own->gap, own->normal_mass > 0);
            penetration = wide_max(penetration, depth);
            strain = wide_max(strain, wide_min(depth, give * patch->impulses[point][NORMAL] / own->normal_mass) /
                                          patch->thickness);
        }
    findings->residual = larger(findings->residual, patches->residual);
    findings->penetration = larger(findings->penetration, wide_largest(penetration));
    findings->strain = larger(findings->strain, wide_largest(strain));
}

static void load_surfaces(const Patches *patches, int64_t index, Barriers *barriers, double duration) {
    const Tally *tally = &patches->tallies[index - patches->between_bodies];
    const int32_t *listed = patches->colouring.batches[index].items;
    Wide force[3] = {0}, torque[3] = {0};
    patch_add_outward(&patches->items[index], tally->force, force, 3);
    patch_add_outward(&patches->items[index], tally->torque, torque, 3);
    for (int lane = 0; lane < LANES && listed[lane] < patches->list->count; lane++) {
        const Touch *touch = &patches->list->at_surfaces[patches->surface_contacts[listed[lane]]].motion.touch;
        barriers_add_load(barriers, touch,
                          vector_scale(1 / duration, (Vector){{force[0][lane], force[1][lane], force[2][lane]}}));
        barriers_add_torque(barriers, touch,
                            vector_scale(1 / duration, (Vector){{torque[0][lane], torque[1][lane], torque[2][lane]}}));
    }
}

int64_t patches_commit(const Patches *patches, const Substep *substep, Barriers *barriers, double duration) {
    int64_t loaded = 0;
    for (int64_t i = 0; i < patches->count; i++) {
        loaded += patch_store(&patches->items[i], patches->list->items, patches->colouring.batches[i].items,
                              (real)substep->dt);
        if (i >= patches->between_bodies)
            load_surfaces(patches, i, barriers, duration);
    }
    return loaded;
}
