// Extended position-based dynamics (Macklin, Mueller and Chentanez 2016), in small steps. A substep moves the nodes
// freely, and then sweeps the springs by Gauss-Seidel towards the implicit Euler step, in which the tension is
//     T = stiffness * (length - rest) + damping * (the change of the length) / dt
// and moves each end by dt^2 T / mass. So a spring keeps its stiffness at any step, once the sweeps have converged.
#include "particles/springs/outside.h"
#include "particles/springs/schemes/schemes.h"

// During the sweeps the last entry of a shift is the node's inverse mass, times the ranks that share it.
KERNEL void relax(Strand *strand, Quad shift[], const Quad before[], real dt, bool is_first, int dim) {
    Wide ends[2][4], parting[3] = {0}, lengthening = {0};
    strand_load_ends(strand, shift, ends);
    for (int axis = 0; axis < dim; axis++)
        parting[axis] = ends[1][axis] - ends[0][axis];
    const Lie lie = strand_lie(strand, parting, dim);
    if (before) {
        strand_difference(strand, before, parting, dim);
        lengthening = lie.length - strand_lie(strand, parting, dim).length;
    }
    const Wide tension = is_first ? (Wide){0} : strand->tension;
    const Wide wanted = strand->stiffness * (lie.length - strand->length) + strand->damping * (1 / dt) * lengthening;
    const Wide change =
        (wanted - tension) * (1 / (1 + dt * (dt * strand->stiffness + strand->damping) * (ends[0][3] + ends[1][3])));
    strand->tension = tension + change;
    for (int end = 0; end < 2; end++) {
        const Wide move = (end ? -dt : dt) * dt * change * ends[end][3];
        for (int axis = 0; axis < dim; axis++)
            ends[end][axis] += move * lie.direction[axis];
    }
    strand_store_ends(strand, shift, ends);
}

KERNEL void relax_all(const Cloth *cloth, const Quad before[], real dt, bool is_first, int dim) {
    const Net *net = cloth->net;
    for (Strand *strand = net->strands; strand < net->strands + net->count; strand++)
        relax(strand, cloth->nodes.shift, net->is_damped ? before : NULL, dt, is_first, dim);
}

// The air's drag is taken at the new velocity, across the node's facing and along it.
static void blow(const Nodes *nodes, real dt) {
    for (int32_t node = 0; node < nodes->count; node++) {
        const Quad wind = nodes->wind[node], facing = nodes->facing[node], slip = nodes->velocity[node] - wind;
        const real kept = 1 / (1 + dt * wind[3]), kept_along = 1 / (1 + dt * (wind[3] + facing[3]));
        const real along = QUAD_DOT(slip, facing);
        nodes->velocity[node] += (kept - 1) * slip + (kept_along - kept) * along * facing;
        nodes->velocity[node][3] = 0;
        nodes->path[node] += dt * nodes->velocity[node];
    }
}

// The nodes as arrays of reals, which go a register at a time.
typedef struct {
    real *shift, *velocity, *before;
    real *load; // each node's weight thrice, and then the last entry of its shift during the sweeps
    int64_t length;
} Flat;

static void move_freely(Cloth *cloth, Flat flat, Step substep) {
    const real dt = (real)substep.dt;
    Quad gravity;
    cloth_gravity(cloth, substep.end, &gravity);
    const Quad gain = dt * gravity, last = {0, 0, 0, 1};
    for (int64_t i = 0; i < flat.length; i += LANES)
        *(Wide *)(flat.velocity + i) += wide_repeat(&gain, (int)(i / LANES)) * wide_load(flat.load + i);
    for (int32_t node = 0; cloth->nodes.push && node < cloth->nodes.count; node++)
        cloth->nodes.velocity[node] += dt * cloth->nodes.push[node];
    if (cloth->nodes.wind)
        blow(&cloth->nodes, dt);
    for (int64_t i = 0; i < flat.length; i += LANES) {
        const Wide before = wide_load(flat.shift + i);
        wide_store(flat.before + i, before);
        wide_store(flat.shift + i, before + dt * wide_load(flat.velocity + i) +
                                       wide_repeat(&last, (int)(i / LANES)) * wide_load(flat.load + i));
    }
}

// The velocity changes by the correction alone, as the difference of two shifts would cost a free flight its digits.
static void take_velocities(Flat flat, real dt) {
    const Quad in_space = {1, 1, 1, 0};
    for (int64_t i = 0; i < flat.length; i += LANES) {
        const Wide shift = wide_load(flat.shift + i) * wide_repeat(&in_space, (int)(i / LANES)),
                   velocity = wide_load(flat.velocity + i);
        wide_store(flat.velocity + i, velocity + (shift - (wide_load(flat.before + i) + dt * velocity)) * (1 / dt));
        wide_store(flat.shift + i, shift);
    }
}

static Flat flatten(Cloth *cloth, Scratch *scratch) {
    Nodes *nodes = &cloth->nodes;
    const size_t room = (size_t)wide_round_up(nodes->count + 1);
    Quad *load = scratch_reserve(scratch, 3 * room);
    memset(load, 0, 3 * room * sizeof(Quad));
    for (int32_t node = 0; node < nodes->count; node++) {
        const real weight = nodes->weight[node];
        load[node] =
            (Quad){weight, weight, weight, nodes->inverse_mass[node] * (real)sharing_holders(cloth->sharing)[node]};
    }
    if (nodes->wind)
        nodes->path = load + 2 * room;
    return (Flat){(real *)nodes->shift, (real *)nodes->velocity, (real *)(load + room), (real *)load,
                  4 * (int64_t)room};
}

void xpbd_advance(Cloth *cloth, Scratch *scratch, Step pass, int64_t substeps) {
    const Flat flat = flatten(cloth, scratch);
    const Quad *before = (const Quad *)flat.before;
    for (int64_t i = 0; i < substeps; i++) {
        const Step substep = step_part(pass, i, substeps);
        const real dt = (real)substep.dt;
        move_freely(cloth, flat, substep);
        for (int64_t sweep = 0; sweep < cloth->scheme->iterations; sweep++) {
            cloth->dim == 3 ? relax_all(cloth, before, dt, sweep == 0, 3) : relax_all(cloth, before, dt, sweep == 0, 2);
            sharing_average(cloth->sharing, (real *)cloth->nodes.shift, 4);
        }
        take_velocities(flat, dt);
        brushes_resolve(cloth, substep);
    }
}
