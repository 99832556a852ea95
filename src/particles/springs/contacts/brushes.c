// Contacts are resolved after each substep by projected Gauss-Seidel, with one in each lane. A node is moved out along
// the normal, and back by what it has slipped since the last substep, up to Coulomb's limit (Macklin, Mueller,
// Chentanez and Kim 2014). Its velocity is projected in the same way but on its own. So a node that sticks neither
// creeps nor keeps a speed, whichever scheme moved it, and one that starts too deep is lifted rather than thrown.
#include "particles/springs/contacts/brushes.h"

#include "core/gather.h"
#include "particles/springs/outside.h"
#include "solvers/projected.h"

// A pass has at least this many sweeps, however few its substeps.
static const double SWEEPS_IN_PASS = 8;
// A push may leave the parting speed that gravity gives in this many substeps, which is how a pile passes its weight
// on.
static const double PARTING_SUBSTEPS = 8;
// Stands for an infinite coefficient, which no load could be multiplied by.
static const double STICKY = 1e9;

typedef struct Bristles {
    int32_t ends[2][LANES]; // the node and the other
    Wide normal[3], gap, friction;
    Wide overlap;   // that is taken away evenly over the pass, as a jump would shock the springs
    Wide anchor[3]; // the difference of the shifts after the last substep
    union {
        struct {
            Wide velocity[3], kicks[3]; // the latter is the velocity that the surface has given in this pass
            int32_t items[LANES];
        };
        struct {
            Wide distance, inverse_mass[2]; // times the ranks that share the node
        };
    };
} Bristles;

Brushes *brushes_create(Cloth *cloth, const Pelt pelts[]) {
    const Population *population = &cloth->population;
    const Scene *scene = population->source.scene;
    const int surfaces = scene_surface_count(scene), partners = surfaces + population->set_count;
    Brushes *brushes = ALLOCATE(Brushes, 1);
    *brushes = (Brushes){.radii = ALLOCATE(double, population->set_count),
                         .frictions = ALLOCATE(double, population->set_count *partners),
                         .partner_count = partners,
                         .airspace = airspace_create(scene, population->barriers)};
    for (int set = 0; set < population->set_count; set++) {
        const Material *material = pelts[set].material;
        brushes->radii[set] = larger(pelts[set].thickness / 2, 4 * brushes->airspace.skin);
        for (int i = 0; i < partners; i++) {
            const Pairing pairing = i < surfaces ? materials_pair_with_surface(scene, material, scene_surface(scene, i))
                                                 : materials_pair(scene, material, pelts[i - surfaces].material);
            brushes->frictions[set * partners + i] = smaller(pairing.friction, STICKY);
        }
    }
    return brushes;
}

void brushes_destroy(Brushes *brushes) {
    if (!brushes)
        return;
    colouring_destroy(&brushes->colouring);
    void *const owned[] = {brushes->planes.items, brushes->planes.batches, brushes->pairs.items, brushes->pairs.batches,
                           brushes->radii,        brushes->frictions,      brushes->clearances,  brushes};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

static void fill_lane(const Cloth *cloth, const BrushList *list, Bristles *batch, int lane, int32_t item) {
    const int32_t zero = cloth->nodes.count;
    const Brush idle = {{{1}}, .node = zero, .other = zero, .gap = 1, .distance = 1};
    const Brush *brush = item < 0 ? &idle : &list->items[item];
    batch->ends[0][lane] = brush->node;
    batch->ends[1][lane] = brush->other;
    batch->gap[lane] = brush->gap;
    batch->overlap[lane] = (real)larger(-brush->gap - USUAL_OVERLAP * brush->distance, 0);
    batch->friction[lane] = brush->friction;
    for (int axis = 0; axis < 3; axis++)
        batch->normal[axis][lane] = (real)brush->normal.at[axis];
    if (list == &cloth->brushes->planes) {
        batch->items[lane] = item;
        for (int axis = 0; axis < 3; axis++)
            batch->velocity[axis][lane] = (real)brush->velocity.at[axis];
        return;
    }
    batch->distance[lane] = brush->distance;
    for (int end = 0; end < 2; end++) {
        const int32_t node = batch->ends[end][lane];
        batch->inverse_mass[end][lane] =
            item < 0 ? 0 : cloth->nodes.inverse_mass[node] * (real)sharing_holders(cloth->sharing)[node];
    }
}

static void fill_batches(const Cloth *cloth, BrushList *list) {
    const Colouring *colouring = &cloth->brushes->colouring;
    list->batch_count = colouring->count;
    list->batches = registers_reserve(list->batches, &list->batch_capacity, (size_t)colouring->count, sizeof(Bristles));
    for (int64_t i = 0; i < colouring->count; i++)
        for (int lane = 0; lane < LANES; lane++)
            fill_lane(cloth, list, &list->batches[i], lane, colouring->batches[i].items[lane]);
}

// Every node's first plane comes before any second one, so that all its copies meet them in the same order.
static void arrange_planes(const Cloth *cloth) {
    Colouring *colouring = &cloth->brushes->colouring;
    BrushList *planes = &cloth->brushes->planes;
    colouring_begin(colouring, cloth->nodes.count, -1);
    for (int32_t layer = 0, left = planes->count; left; layer++) {
        for (int32_t i = 0, first = 0; i < planes->count; i++) {
            first = planes->items[i].node == planes->items[first].node ? first : i;
            if (i - first != layer)
                continue;
            colouring_add(colouring, i, planes->items[i].node, planes->items[i].other);
            left--;
        }
        colouring_close(colouring);
    }
    fill_batches(cloth, planes);
}

static void arrange_pairs(const Cloth *cloth) {
    Colouring *colouring = &cloth->brushes->colouring;
    BrushList *pairs = &cloth->brushes->pairs;
    colouring_begin(colouring, cloth->nodes.count, -1);
    for (int32_t i = 0; i < pairs->count; i++)
        colouring_add(colouring, i, pairs->items[i].node, pairs->items[i].other);
    colouring_close(colouring);
    fill_batches(cloth, pairs);
}

void brushes_arrange(Cloth *cloth, Step pass) {
    Brushes *brushes = cloth->brushes;
    double pair_count = brushes->pairs.count;
    if (cloth->collides_with_itself)
        team_max(cloth->population.team, &pair_count, 1);
    brushes->has_pairs = pair_count > 0;
    brushes->pass = pass;
    arrange_planes(cloth);
    arrange_pairs(cloth);
}

void brushes_begin(Cloth *cloth) {
    const BrushList *planes = &cloth->brushes->planes, *pairs = &cloth->brushes->pairs;
    for (Brush *plane = planes->items; plane < planes->items + planes->count; plane++)
        plane->impulse = (Vector){0};
    for (Bristles *batch = planes->batches; batch < planes->batches + planes->batch_count; batch++)
        for (int axis = 0; axis < 3; axis++)
            batch->anchor[axis] = batch->kicks[axis] = (Wide){0};
    for (Bristles *batch = pairs->batches; batch < pairs->batches + pairs->batch_count; batch++)
        memset(batch->anchor, 0, sizeof batch->anchor);
}

void brushes_collect_impulses(const Cloth *cloth) {
    const BrushList *planes = &cloth->brushes->planes;
    for (const Bristles *batch = planes->batches; batch < planes->batches + planes->batch_count; batch++)
        for (int lane = 0; lane < LANES && batch->items[lane] >= 0; lane++)
            for (int axis = 0; axis < 3; axis++)
                planes->items[batch->items[lane]].impulse.at[axis] +=
                    batch->kicks[axis][lane] / cloth->nodes.inverse_mass[batch->ends[0][lane]];
}

typedef struct {
    Quad *shift, *velocity;
    real elapsed, share;  // of the pass, at the substep's end
    real rate, pass_rate; // one over the substep, and over the pass
    real parting_speed;   // the most that a push may leave
    bool is_last;         // in its substep
} Sweep;

// The change of a relative shift or velocity: a push along the normal, and the friction that it allows.
KERNEL void rub(const Wide normal[3], Wide push, Wide friction, const Wide relative[3], Wide change[3]) {
    const Wide along = wide_dot(normal, relative);
    Wide held[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        change[axis] = along * normal[axis] - relative[axis];
    projected_within(held, change, 3, friction * push);
    for (int axis = 0; axis < 3; axis++)
        change[axis] += push * normal[axis];
}

// The part of a push that only takes away an old overlap leaves no speed.
KERNEL void find_kick(const Sweep *sweep, const Bristles *batch, const Wide normal[3], Wide depth,
                      const Wide velocity[3], Wide kick[3]) {
    const Wide zero = {0}, parting = wide_dot(normal, velocity);
    const Wide pushed = parting + depth * sweep->rate - batch->overlap * sweep->pass_rate;
    const Wide wanted = wide_min(wide_max(pushed, zero), zero + sweep->parting_speed);
    rub(normal, wide_keep(wide_max(wanted - parting, zero), depth > 0), batch->friction, velocity, kick);
}

KERNEL void add_to_nodes(Quad values[], const int32_t nodes[LANES], Wide gathered[4], Wide factor,
                         const Wide change[3]) {
    for (int axis = 0; axis < 3; axis++)
        gathered[axis] += factor * change[axis];
    scatter_quads(values, nodes, gathered);
}

KERNEL Wide eased_gap(const Sweep *sweep, const Bristles *batch) {
    return batch->gap + batch->overlap * (1 - sweep->share);
}

KERNEL void press_on_planes(const Sweep *sweep, Bristles *batch) {
    const Wide zero = {0};
    Wide shift[4], velocity[4], relative[3], slip[3], move[3] = {0}, kick[3];
    gather_quads(sweep->shift, batch->ends[0], shift);
    for (int axis = 0; axis < 3; axis++) {
        relative[axis] = shift[axis] - sweep->elapsed * batch->velocity[axis];
        slip[axis] = relative[axis] - batch->anchor[axis];
    }
    const Wide gap = eased_gap(sweep, batch) + wide_dot(batch->normal, relative);
    if (wide_bits(gap < 0)) {
        const Wide depth = wide_max(-gap, zero);
        rub(batch->normal, depth, batch->friction, slip, move);
        add_to_nodes(sweep->shift, batch->ends[0], shift, 1 + zero, move);
        gather_quads(sweep->velocity, batch->ends[0], velocity);
        for (int axis = 0; axis < 3; axis++)
            slip[axis] = velocity[axis] - batch->velocity[axis];
        find_kick(sweep, batch, batch->normal, depth, slip, kick);
        add_to_nodes(sweep->velocity, batch->ends[0], velocity, 1 + zero, kick);
        for (int axis = 0; axis < 3; axis++)
            batch->kicks[axis] += kick[axis];
    }
    for (int axis = 0; axis < 3 && sweep->is_last; axis++)
        batch->anchor[axis] = relative[axis] + move[axis];
}

// Shares a relative change between the ends by their masses.
KERNEL void part_ends(Quad values[], const Bristles *batch, Wide gathered[2][4], const Wide change[3]) {
    const Wide sum = batch->inverse_mass[0] + batch->inverse_mass[1], mass = wide_keep(1 / sum, sum > 0);
    add_to_nodes(values, batch->ends[0], gathered[0], mass * batch->inverse_mass[0], change);
    add_to_nodes(values, batch->ends[1], gathered[1], -mass * batch->inverse_mass[1], change);
}

KERNEL void gather_ends(const Quad values[], const Bristles *batch, Wide gathered[2][4], Wide difference[3]) {
    gather_quads(values, batch->ends[0], gathered[0]);
    gather_quads(values, batch->ends[1], gathered[1]);
    for (int axis = 0; axis < 3; axis++)
        difference[axis] = gathered[0][axis] - gathered[1][axis];
}

// The normal is that from before the substep, so two nodes cannot swap sides within one.
KERNEL void press_on_pairs(const Sweep *sweep, Bristles *batch) {
    Wide ends[2][4], relative[3], slip[3], normal[3], move[3] = {0}, kick[3];
    gather_ends(sweep->shift, batch, ends, relative);
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] = batch->distance * batch->normal[axis] + batch->anchor[axis];
        slip[axis] = relative[axis] - batch->anchor[axis];
    }
    const Wide distance = wide_sqrt(wide_dot(normal, normal)), inverse = wide_keep(1 / distance, distance > 0);
    for (int axis = 0; axis < 3; axis++)
        normal[axis] *= inverse;
    const Wide gap = eased_gap(sweep, batch) + (distance - batch->distance) + wide_dot(normal, slip);
    if (wide_bits(gap < 0)) {
        const Wide depth = wide_max(-gap, (Wide){0});
        rub(normal, depth, batch->friction, slip, move);
        part_ends(sweep->shift, batch, ends, move);
        gather_ends(sweep->velocity, batch, ends, slip);
        find_kick(sweep, batch, normal, depth, slip, kick);
        part_ends(sweep->velocity, batch, ends, kick);
    }
    for (int axis = 0; axis < 3 && sweep->is_last; axis++)
        batch->anchor[axis] = relative[axis] + move[axis];
}

// The surfaces have the last word.
static void sweep_all(const Cloth *cloth, const Sweep *sweep) {
    const BrushList *planes = &cloth->brushes->planes, *pairs = &cloth->brushes->pairs;
    if (cloth->brushes->has_pairs) {
        for (Bristles *batch = pairs->batches; batch < pairs->batches + pairs->batch_count; batch++)
            press_on_pairs(sweep, batch);
        sharing_average(cloth->sharing, (real *)sweep->shift, 4);
        sharing_average(cloth->sharing, (real *)sweep->velocity, 4);
    }
    for (Bristles *batch = planes->batches; batch < planes->batches + planes->batch_count; batch++)
        press_on_planes(sweep, batch);
}

void brushes_resolve(Cloth *cloth, Step substep) {
    const Brushes *brushes = cloth->brushes;
    if (!brushes->has_pairs && !brushes->planes.count)
        return;
    Timer *timer = &cloth->population.team->timer;
    const Phase outer = timer_enter(timer, PHASE_COLLISIONS);
    const double elapsed = substep.end - brushes->pass.start;
    Sweep sweep = {cloth->nodes.shift,
                   cloth->nodes.velocity,
                   (real)elapsed,
                   (real)(elapsed / brushes->pass.dt),
                   (real)(1 / substep.dt),
                   (real)(1 / brushes->pass.dt),
                   (real)(PARTING_SUBSTEPS * brushes->gravity * substep.dt)};
    for (int left = (int)ceil(SWEEPS_IN_PASS * substep.dt / brushes->pass.dt - 1e-9); !sweep.is_last; left--) {
        sweep.is_last = left <= 1;
        sweep_all(cloth, &sweep);
    }
    timer_leave(timer, outer);
}
