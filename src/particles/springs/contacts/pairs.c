// Nodes meet each other as balls as wide as they are apart, which leaves no hole in a sheet that another could pass
// through. Those that are close at rest are smaller to each other, so that they neither fight their springs nor
// start with an overlap.
#include "particles/springs/contacts/brushes.h"

#include "particles/springs/net.h"
#include "particles/springs/outside.h"

// Of their distance at rest: the most at which two nodes of a set touch, and the least at which the cloth between them
// counts as smooth.
static const real TOUCHING_SHARE = (real)0.5, SMOOTH_SHARE = (real)0.8;
// Neighbours may close in this many times as fast as they now move past each other.
static const real LEEWAY = 2;
// In spacings: how much two nodes may close in beyond what their speeds foretell, and how much at most by those.
static const double MARGIN = 0.25, MOST_CLOSING = 2;

typedef struct {
    const Cloth *cloth;
    real dt, margin;
    real swept; // by any surface, which may hand that on to a node
} Sieve;

// How far any two nodes here may close in, also if one of them is stopped.
static double most_closing(const Sieve *sieve) {
    const Nodes *nodes = &sieve->cloth->nodes;
    Quad low = {0}, high = {0};
    for (int32_t node = 0; node < nodes->count; node++)
        for (int i = 0; i < 4; i++) {
            const real speed = nodes->velocity[node][i];
            low[i] = speed < low[i] ? speed : low[i];
            high[i] = speed > high[i] ? speed : high[i];
        }
    const Quad spread = high - low;
    const double closing = vector_length(vector_from_quad(&spread)) * sieve->dt + sieve->swept;
    return smaller(closing, MOST_CLOSING * sieve->cloth->net->spacing) + sieve->margin;
}

// A register of candidates.
typedef struct {
    const int32_t *ends[2];
    Wide span[3]; // from the second to the first
    Wide distance, gap;
} Candidates;

KERNEL void gather_both(const Candidates *candidates, const void *quads, Wide ends[2][4], Wide difference[3]) {
    for (int end = 0; end < 2; end++)
        gather_quads(quads, candidates->ends[end], ends[end]);
    for (int axis = 0; axis < 3; axis++)
        difference[axis] = ends[0][axis] - ends[1][axis];
}

KERNEL Wide distance_at_rest(const Cloth *cloth, const Candidates *candidates) {
    const double *periods = cloth->population.store.rows.period;
    Wide ends[2][4], span[3];
    gather_both(candidates, cloth->rest->rows, ends, span);
    for (int axis = 0; axis < 3; axis++)
        for (int lane = 0; lane < LANES && periods[axis] > 0; lane++)
            span[axis][lane] = (real)remainder(span[axis][lane], periods[axis]);
    return wide_sqrt(wide_dot(span, span));
}

KERNEL WideMask are_of_one_set(const Cloth *cloth, const Candidates *candidates) {
    Wide differences = {0};
    for (int lane = 0; lane < LANES && cloth->population.membership; lane++)
        differences[lane] = (real)(population_set_index(&cloth->population, candidates->ends[0][lane]) -
                                   population_set_index(&cloth->population, candidates->ends[1][lane]));
    return differences == 0;
}

// Those that may close their gaps. Where the cloth is smooth, neighbours move alike. Elsewhere either node may be
// stopped or struck in the pass, and the other run into it.
KERNEL WideMask sift(const Sieve *sieve, Candidates *candidates) {
    const Cloth *cloth = sieve->cloth;
    const Wide at_rest = distance_at_rest(cloth, candidates);
    const WideMask are_joined = are_of_one_set(cloth, candidates);
    const Wide widest = wide_select(are_joined, TOUCHING_SHARE * at_rest, at_rest);
    Wide ends[2][4], relative[3];
    gather_both(candidates, cloth->position->rows, ends, candidates->span);
    const Wide distance = candidates->distance = wide_sqrt(wide_dot(candidates->span, candidates->span));
    const Wide gap = candidates->gap = distance - wide_min((ends[0][3] + ends[1][3]) / 2, widest);
    gather_both(candidates, cloth->nodes.velocity, ends, relative);
    const WideMask closes = gap < LEEWAY * sieve->dt * wide_sqrt(wide_dot(relative, relative));
    const Wide fastest =
        wide_max(wide_dot(relative, relative), wide_max(wide_dot(ends[0], ends[0]), wide_dot(ends[1], ends[1])));
    const WideMask is_near = gap < sieve->dt * wide_sqrt(fastest) + sieve->swept + sieve->margin;
    const WideMask is_smooth = are_joined & (distance >= SMOOTH_SHARE * at_rest);
    return (closes | (is_near & ~is_smooth)) & (distance > 0);
}

// A pair with a ghost is also a candidate at that ghost's home, and the node with the lower key gets it.
static void keep(const Cloth *cloth, const Candidates *candidates, int lane) {
    const Population *population = &cloth->population;
    Brushes *brushes = cloth->brushes;
    const int32_t node = candidates->ends[0][lane], other = candidates->ends[1][lane];
    if (other >= population->store.rows.count && population_key(population, node) >= population_key(population, other))
        return;
    if (cloth->nodes.inverse_mass[node] + cloth->nodes.inverse_mass[other] == 0)
        return;
    const int partner =
        brushes->partner_count - population->set_count + population_set_index(&cloth->population, other);
    const Vector span = {{candidates->span[0][lane], candidates->span[1][lane], candidates->span[2][lane]}};
    *brush_list_append(&brushes->pairs) =
        (Brush){vector_scale(1 / (double)candidates->distance[lane], span),
                .node = node,
                .other = sharing_use(cloth->sharing, other),
                .gap = candidates->gap[lane],
                .friction = (real)brushes_friction(brushes, population_set_index(&cloth->population, node), partner),
                .distance = candidates->distance[lane]};
}

void brushes_find_pairs(Cloth *cloth, Step pass) {
    Population *population = &cloth->population;
    const Sieve sieve = {cloth, (real)pass.dt, (real)(MARGIN * cloth->net->spacing),
                         (real)(barriers_sweeping_speed(population->barriers) * pass.dt)};
    cloth->brushes->pairs.count = 0;
    if (!population->store.rows.count)
        return;
    const Pairs pairs = store_find_pairs(&population->store, most_closing(&sieve));
    for (int64_t i = 0; i < pairs.count; i += LANES) {
        Candidates candidates;
        candidates.ends[0] = pairs.first + i;
        candidates.ends[1] = pairs.second + i;
        for (unsigned lanes = wide_bits(sift(&sieve, &candidates) & wide_first(pairs.count - i)); lanes;
             lanes &= lanes - 1)
            keep(cloth, &candidates, __builtin_ctz(lanes));
    }
}
