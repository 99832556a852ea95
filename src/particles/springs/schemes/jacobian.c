// In a step of h, a spring of length l and direction n has the tension
//     T = stiffness * (l - rest) + damping * (l - its length before) / h,
// which rigid motion leaves alone, and resists a difference of its ends' velocities with
//     h (h stiffness + damping) n n' + h^2 max(T, 0) / l (I - n n').
// Without the second term under compression the matrix stays positive (Choi and Ko 2002). That term takes the tension
// which the last linear solve foretold (Tournier, Nesme, Gilles and Faure 2015). The present one is no guide, since a
// stiff spring that is turned along a tangent gets far too long, and would lock.
#include "particles/springs/schemes/jacobian.h"

// A strand as it lay when it was linearised.
typedef struct Slope {
    Wide direction[3], inverse_length;
} Slope;

typedef double Doubles __attribute__((vector_size(4 * sizeof(double))));

void jacobian_destroy(Jacobian *jacobian) {
    lacing_destroy(&jacobian->lacing);
    void *const owned[] = {jacobian->blocks, jacobian->couplings, jacobian->slopes, jacobian->vectors};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

static int32_t own_count(const Jacobian *jacobian) {
    return (int32_t)jacobian->cloth->population.store.rows.count;
}

// The vectors end with the node that stays zero, and the rest of its register.
static int32_t entry_count(const Jacobian *jacobian) {
    return (int32_t)jacobian->lacing.room;
}

// These follow the slopes.
static Wide *lengths_before(const Jacobian *jacobian) {
    return (Wide *)(jacobian->slopes + jacobian->cloth->net->count);
}

void jacobian_begin(Jacobian *jacobian, double dt, int32_t most_couplings) {
    const Nodes *nodes = &jacobian->cloth->nodes;
    const Net *net = jacobian->cloth->net;
    lacing_arrange(&jacobian->lacing, net, nodes->count);
    const size_t room = (size_t)entry_count(jacobian);
    jacobian->dt = (real)dt;
    jacobian->blocks =
        registers_reserve(jacobian->blocks, &jacobian->node_capacity, room, 2 * (sizeof(Symmetric) + sizeof(Quad)));
    jacobian->inertia = jacobian->blocks + room;
    jacobian->imbalance = (Quad *)(jacobian->inertia + room);
    jacobian->change = jacobian->imbalance + room;
    jacobian->vectors = registers_reserve(jacobian->vectors, &jacobian->vector_capacity, room, 2 * sizeof(Doubles));
    jacobian->couplings =
        registers_reserve(jacobian->couplings, &jacobian->coupling_capacity, (size_t)most_couplings, sizeof(Coupling));
    jacobian->slopes = registers_reserve(jacobian->slopes, &jacobian->slope_capacity, (size_t)net->count,
                                         sizeof(Slope) + sizeof(Wide));
    for (int64_t i = 0; i < net->count; i++) {
        Lie lie;
        net->strands[i].tension = strand_tension(&net->strands[i], nodes->shift, NULL, &lie, 3);
        lengths_before(jacobian)[i] = lie.length;
    }
}

// A spring's resistance along itself.
KERNEL Wide full_resistance(const Strand *strand, real dt) {
    return dt * (dt * strand->stiffness + strand->damping);
}

static void linearise_strand(Jacobian *jacobian, int64_t index) {
    Strand *strand = &jacobian->cloth->net->strands[index];
    const real dt = jacobian->dt;
    Lie lie;
    const Wide elastic = strand_tension(strand, jacobian->cloth->nodes.shift, NULL, &lie, 3), *n = lie.direction;
    const Wide impulse = dt * elastic + strand->damping * (lie.length - lengths_before(jacobian)[index]);
    const Wide full = full_resistance(strand, dt);
    const Wide across = wide_min(full, dt * dt * wide_max(strand->tension, (Wide){0}) * lie.inverse_length);
    const Wide root = wide_sqrt(full - across);
    jacobian->slopes[index] = (Slope){{n[0], n[1], n[2]}, lie.inverse_length};
    strand->tension = impulse * (1 / dt);
    strand_pull(strand, (Wide[]){impulse * n[0], impulse * n[1], impulse * n[2]}, jacobian->imbalance);
    lacing_set(&jacobian->lacing, index, (Wide[]){root * n[0], root * n[1], root * n[2], across});
}

void jacobian_linearise(Jacobian *jacobian) {
    memset(jacobian->imbalance, 0, (size_t)entry_count(jacobian) * sizeof(Quad));
    memset(jacobian->inertia, 0, (size_t)entry_count(jacobian) * sizeof(Symmetric));
    jacobian->coupling_count = 0;
    for (int64_t i = 0; i < jacobian->cloth->net->count; i++)
        linearise_strand(jacobian, i);
    lacing_find_blocks(&jacobian->lacing, jacobian->blocks);
}

void jacobian_couple(Jacobian *jacobian, const int32_t ends[2], const Symmetric *resistance) {
    jacobian->couplings[jacobian->coupling_count++] = (Coupling){*resistance, {ends[0], ends[1]}};
    for (int end = 0; end < 2; end++)
        symmetric_add(&jacobian->blocks[ends[end]], resistance);
}

static void resist_by_couplings(const Jacobian *jacobian, const Quad change[], Quad sums[]) {
    for (size_t i = 0; i < jacobian->coupling_count; i++) {
        const Coupling *coupling = &jacobian->couplings[i];
        const Quad parting = change[coupling->ends[0]] - change[coupling->ends[1]];
        Quad push = {0};
        symmetric_apply(&coupling->resistance, &parting, &push);
        sums[coupling->ends[0]] += push;
        sums[coupling->ends[1]] -= push;
    }
}

static void narrow(Quad quads[], const double values[], int32_t count) {
#pragma omp simd
    for (int64_t i = 0; i < 4 * (int64_t)count; i++)
        ((real *)quads)[i] = (real)values[i];
}

static void widen(double values[], const Quad quads[], int32_t count) {
#pragma omp simd
    for (int64_t i = 0; i < 4 * (int64_t)count; i++)
        values[i] = ((const real *)quads)[i];
}

static void resist(const Jacobian *jacobian, const Quad change[], Quad sums[]) {
    lacing_multiply(&jacobian->lacing, jacobian->inertia, change, sums);
    resist_by_couplings(jacobian, change, sums);
    sharing_add_up(jacobian->cloth->sharing, (real *)sums, 4);
}

static void multiply(void *context, const double x[], double product[]) {
    const Jacobian *jacobian = context;
    if (REAL_BYTES == sizeof(double)) {
        resist(jacobian, (const Quad *)x, (Quad *)product);
        return;
    }
    narrow(jacobian->change, x, entry_count(jacobian));
    resist(jacobian, jacobian->change, jacobian->imbalance);
    widen(product, jacobian->imbalance, entry_count(jacobian));
}

static void precondition(void *context, const double residual[], double result[]) {
    const Jacobian *jacobian = context;
    const Symmetric *inverses = jacobian->blocks;
    for (int32_t node = 0, count = entry_count(jacobian); node < count; node++) {
        const Quad given = __builtin_convertvector(((const Doubles *)residual)[node], Quad);
        Quad change = {0};
        symmetric_apply(&inverses[node], &given, &change);
        ((Doubles *)result)[node] = __builtin_convertvector(change, Doubles);
    }
}

// By cofactors, in double. A little more on the diagonal keeps the inverse positive once it is rounded.
static void invert(Symmetric *block) {
    const double trace = block->diagonal[0] + block->diagonal[1] + block->diagonal[2];
    if (!(trace > 0))
        return;
    const Doubles diagonal = __builtin_convertvector(block->diagonal, Doubles) * (1 / trace) + 8 * REAL_EPSILON,
                  beside = __builtin_convertvector(block->beside, Doubles) * (1 / trace);
    const Doubles on = QUAD_NEXT(diagonal) * QUAD_PREVIOUS(diagonal) - QUAD_NEXT(beside) * QUAD_NEXT(beside),
                  off = QUAD_NEXT(beside) * QUAD_PREVIOUS(beside) - beside * QUAD_PREVIOUS(diagonal);
    const double scale = 1 / (trace * (diagonal[0] * on[0] + beside[0] * off[0] + beside[2] * off[2]));
    *block = (Symmetric){__builtin_convertvector(scale * on, Quad), __builtin_convertvector(scale * off, Quad)};
    block->diagonal[3] = 0;
}

// The matrix is at least the inertia, so this over each node's mass bounds how much the preconditioner exceeds it.
static real largest_row_sum(const Symmetric *block) {
    real largest = 0;
    for (int axis = 0; axis < 3; axis++)
        largest = (real)larger(largest, block->diagonal[axis] + fabs((double)block->beside[axis]) +
                                            fabs((double)block->beside[(axis + 2) % 3]));
    return largest;
}

// Returns a bound on the least eigenvalue of the preconditioned matrix.
static double invert_blocks(Jacobian *jacobian) {
    const Cloth *cloth = jacobian->cloth;
    const Nodes *nodes = &cloth->nodes;
    const int32_t *holders = sharing_holders(cloth->sharing);
    double stiffest = 0;
    // The spare entry adds up the bound, which leaves out the inertia.
    for (int32_t node = 0; node < nodes->count; node++) {
        jacobian->blocks[node].diagonal[3] = largest_row_sum(&jacobian->blocks[node]);
        symmetric_add(&jacobian->blocks[node], &jacobian->inertia[node]);
    }
    sharing_add_up(cloth->sharing, (real *)jacobian->blocks, 8);
    for (int32_t node = 0; node < nodes->count; node++) {
        stiffest = larger(stiffest, jacobian->blocks[node].diagonal[3] * nodes->inverse_mass[node]);
        if (nodes->inverse_mass[node] > 0 && (node < own_count(jacobian) || holders[node]))
            invert(&jacobian->blocks[node]);
        else
            jacobian->blocks[node] = (Symmetric){0};
    }
    team_max(cloth->population.team, &stiffest, 1);
    return 1 / (1 + stiffest * (1 + 32 * REAL_EPSILON));
}

PcgSystem jacobian_pose(Jacobian *jacobian) {
    const int64_t count = entry_count(jacobian), own = own_count(jacobian);
    double *b = jacobian->vectors;
    sharing_add_up(jacobian->cloth->sharing, (real *)jacobian->imbalance, 4);
    widen(b, jacobian->imbalance, (int32_t)count);
    return (PcgSystem){.length = 4 * own,
                       .copies = 4 * (count - own),
                       .multiply = multiply,
                       .precondition = precondition,
                       .context = jacobian,
                       .b = b,
                       .x = b + 4 * count,
                       .least_eigenvalue = invert_blocks(jacobian)};
}

// Unless something is pinned, adds the uniform change after which the residual sums to zero. So however early the
// iteration ends, the momentum follows the outer forces exactly.
static void balance_momentum(Jacobian *jacobian, const Doubles b[]) {
    const Nodes *nodes = &jacobian->cloth->nodes;
    Doubles sums[3] = {0}; // of the residual, with the number of pinned nodes, and of the inertia
    for (int32_t row = 0; row < own_count(jacobian); row++) {
        Quad taken = {0};
        symmetric_apply(&jacobian->inertia[row], &jacobian->change[row], &taken);
        sums[0] += b[row] - __builtin_convertvector(taken, Doubles) + (Doubles){0, 0, 0, nodes->inverse_mass[row] == 0};
        sums[1] += __builtin_convertvector(jacobian->inertia[row].diagonal, Doubles);
        sums[2] += __builtin_convertvector(jacobian->inertia[row].beside, Doubles);
    }
    team_sum(jacobian->cloth->population.team, (double *)sums, 4 * LENGTH(sums));
    if (sums[0][3] > 0)
        return;
    Symmetric whole = {__builtin_convertvector(sums[1], Quad), __builtin_convertvector(sums[2], Quad)};
    const Quad lacking = __builtin_convertvector(sums[0], Quad);
    Quad uniform = {0};
    invert(&whole);
    symmetric_apply(&whole, &lacking, &uniform);
    for (int32_t node = 0; node < nodes->count; node++)
        jacobian->change[node] += uniform;
}

// A change u across a spring turns it, and makes it longer than foretold by what a speed of h u^2 / 2l would.
double jacobian_take(Jacobian *jacobian, const PcgSystem *system) {
    const Net *net = jacobian->cloth->net;
    const real dt = jacobian->dt;
    narrow(jacobian->change, system->x, entry_count(jacobian));
    balance_momentum(jacobian, (const Doubles *)system->b);
    Wide error = {0};
    for (int64_t i = 0; i < net->count; i++) {
        Strand *strand = &net->strands[i];
        const Slope *slope = &jacobian->slopes[i];
        Wide parting[3];
        strand_difference(strand, jacobian->change, parting, 3);
        const Wide along = wide_dot(slope->direction, parting);
        const Wide unforeseen = dt / 2 * (wide_dot(parting, parting) - along * along) * slope->inverse_length;
        strand->tension += (dt * strand->stiffness + strand->damping) * along;
        error += full_resistance(strand, dt) * unforeseen * unforeseen;
    }
    return wide_sum(error);
}
