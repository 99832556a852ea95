// Each rank holds a chain of rows   -c[k] x[k-1] + d[k] x[k] - c[k+1] x[k+1] = f[k],   k = 0 .. m-1,
// whose x[-1] is the last unknown of the rank before. Gaussian elimination of all rows but the last carries that
// unknown along in a spike g:
//
//     g[0] = c[0],    g[k] = c[k] g[k-1] / p[k-1],    p[k] = d[k] - c[k]^2 / p[k-1],
//     y[k] = (f[k] + c[k] y[k-1]) / p[k],             x[k] = y[k] + (g[k] x[-1] + c[k+1] x[k+1]) / p[k].
//
// By symmetry, what the chain puts into the last row of the rank before is
//
//     c[0] x[0] = sum g[k] y[k] + x[-1] sum g[k]^2 / p[k] + g[m-1] x[m-1]        (sums over k < m-1).
//
// So the ranks' last unknowns form a chain of the same kind, closed into a ring, with the couplings g[m-1]. Its modes
// are shared out among the ranks and it is eliminated in the same way, which leaves one equation per mode. A wall is
// c[0] = 0 on the first rank. The ranks exchange two layers each way, however many they hold.
#include "solvers/poisson/fft/tridiagonal.h"

#include "core/memory.h"
#include "core/simd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef SLURRY_SINGLE
#define MPI_REAL_TYPE MPI_FLOAT
#else
#define MPI_REAL_TYPE MPI_DOUBLE
#endif

typedef struct {
    int64_t layers, modes;
    real *inverse, *spike; // 1/p and g by layer and mode; the last layer's 1/p is left at 1
    real *coupling;        // c by layer and mode; NULL if it is `uniform` within the chain
    real uniform;
    real *pull;           // sum g y
    real *before, *above; // x[-1], and x of the layer above the one being substituted
} Chain;

// For each mode, how a chain looks from outside.
typedef struct {
    double pivot, spike, feedback; // p[m-1], g[m-1] and sum g^2 / p
} Ends;

struct Tridiagonal {
    Team *team;
    MPI_Comm column;
    int ranks;
    ptrdiff_t layer_stride;
    Chain own, ring;
    real *closure;     // by ring mode: the inverse of the one coefficient that is left
    real *ring_values; // by rank and ring mode
    real *outbox, *inbox;
};

static Chain chain_create(int64_t layers, int64_t modes, int64_t padded_modes) {
    return (Chain){.layers = layers,
                   .modes = modes,
                   .inverse = ALLOCATE(real, layers * modes),
                   .spike = ALLOCATE(real, layers * modes),
                   .pull = ALLOCATE(real, padded_modes),
                   .before = ALLOCATE(real, padded_modes),
                   .above = ALLOCATE(real, padded_modes)};
}

static void chain_destroy(Chain *chain) {
    real *arrays[] = {chain->inverse, chain->spike, chain->coupling, chain->pull, chain->before, chain->above};
    for (int i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
}

// Takes the next row of one mode into the factorisation.
static void chain_factor(Chain *chain, Ends *ends, int64_t layer, int64_t mode, double diagonal, double coupling) {
    if (layer == 0) {
        *ends = (Ends){diagonal, coupling, 0};
    } else {
        const double ratio = coupling / ends->pivot, spike = ratio * ends->spike;
        ends->feedback += ends->spike * ends->spike / ends->pivot;
        ends->pivot = diagonal - ratio * coupling;
        // A spike decays geometrically. It is dropped long after it stops mattering, but before it turns subnormal.
        ends->spike = spike > (double)REAL_EPSILON * REAL_EPSILON * coupling ? spike : 0;
    }
    chain->inverse[layer * chain->modes + mode] = layer + 1 < chain->layers ? (real)(1 / ends->pivot) : 1;
    chain->spike[layer * chain->modes + mode] = (real)ends->spike;
}

KERNEL void chain_eliminate(const Chain *chain, real *y, ptrdiff_t stride, int64_t layer, bool uniform) {
    const int64_t modes = chain->modes, at = layer * modes;
    const real *inverse = chain->inverse + at, *spike = chain->spike + at;
    const real *coupling = uniform ? NULL : chain->coupling + at, common = chain->uniform;
    const real *below = layer ? y - stride : y;
    const real has_below = layer > 0, is_inner = layer + 1 < chain->layers;
    real *pull = chain->pull;
    if (layer == 0)
        memset(pull, 0, (size_t)modes * sizeof(real));
#pragma omp simd
    for (int64_t i = 0; i < modes; i++) {
        y[i] = inverse[i] * (y[i] + has_below * (uniform ? common : coupling[i]) * below[i]);
        pull[i] += is_inner * spike[i] * y[i];
    }
}

// Before the last layer, `above` holds that layer's own solution.
KERNEL void chain_substitute(const Chain *chain, real *x, int64_t layer, bool uniform) {
    const int64_t modes = chain->modes, at = layer * modes;
    const real *inverse = chain->inverse + at, *spike = chain->spike + at, *before = chain->before;
    const real *coupling = uniform ? NULL : chain->coupling + at + modes, common = chain->uniform;
    real *above = chain->above;
    if (layer + 1 == chain->layers) {
        memcpy(x, above, (size_t)modes * sizeof(real));
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < modes; i++)
        above[i] = x[i] += inverse[i] * (spike[i] * before[i] + (uniform ? common : coupling[i]) * above[i]);
}

static void factor_own(Tridiagonal *tridiagonal, const TridiagonalProblem *problem, Ends *ends) {
    Chain *own = &tridiagonal->own;
    const Block *block = problem->block;
    const int axis = block->dim - 1;
    const double coupling = problem->scale * problem->matrix->coupling[axis];
    own->uniform = (real)coupling;
    for (int64_t layer = 0; layer < own->layers; layer++) {
        const int64_t index = block->box.low[axis] + layer;
        const double diagonal = laplacian_diagonal(problem->matrix, axis, index);
        const bool at_wall = index == 0 && !block->layout.lattice.periodic[axis];
        for (int64_t mode = 0; mode < own->modes; mode++)
            chain_factor(own, &ends[mode], layer, mode, problem->scale * (problem->eigenvalues[mode] + diagonal),
                         at_wall ? 0 : coupling);
    }
}

// `ends` has the chains' ends by rank and ring mode.
static void factor_ring(Tridiagonal *tridiagonal, const Ends *ends, int64_t null_mode) {
    Chain *ring = &tridiagonal->ring;
    ring->coupling = ALLOCATE(real, ring->layers * ring->modes);
    for (int64_t mode = 0; mode < ring->modes; mode++) {
        Ends whole = {0};
        for (int64_t rank = 0; rank < ring->layers; rank++) {
            const Ends *here = &ends[rank * ring->modes + mode];
            const Ends *next = &ends[(rank + 1) % ring->layers * ring->modes + mode];
            ring->coupling[rank * ring->modes + mode] = (real)here->spike;
            chain_factor(ring, &whole, rank, mode, here->pivot - next->feedback, here->spike);
        }
        // The null space leaves 0 x = 0, where any x will do.
        tridiagonal->closure[mode] =
            mode == null_mode ? 0 : (real)(1 / (whole.pivot - whole.feedback - 2 * whole.spike));
    }
}

// Of the ring's modes, on each rank.
static int64_t share_of(int64_t modes, int64_t ranks) {
    return wide_round_up((modes + ranks - 1) / ranks);
}

Traffic tridiagonal_traffic(int64_t modes, int64_t ranks) {
    const double messages = 2 * (double)(ranks - 1);
    return (Traffic){messages, messages * 2 * (double)share_of(modes, ranks) * sizeof(real)};
}

Tridiagonal *tridiagonal_create(const TridiagonalProblem *problem) {
    int rank, ranks;
    MPI_Comm_rank(problem->column, &rank);
    MPI_Comm_size(problem->column, &ranks);
    const int axis = problem->block->dim - 1;
    const int64_t share = share_of(problem->modes, ranks), padded = share * ranks;
    Tridiagonal *tridiagonal = ALLOCATE(Tridiagonal, 1);
    *tridiagonal = (Tridiagonal){.team = problem->matrix->team,
                                 .column = problem->column,
                                 .ranks = ranks,
                                 .layer_stride = problem->block->stride[axis],
                                 .own = chain_create(problem->block->size[axis], problem->modes, padded),
                                 .ring = chain_create(ranks, share, share),
                                 .closure = ALLOCATE(real, share),
                                 .ring_values = ALLOCATE(real, padded),
                                 .outbox = ALLOCATE(real, 2 * padded),
                                 .inbox = ALLOCATE(real, 2 * padded)};

    Ends *ends = ALLOCATE(Ends, padded);
    for (int64_t mode = problem->modes; mode < padded; mode++)
        ends[mode].pivot = INFINITY;
    factor_own(tridiagonal, problem, ends);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ends, team_count(3 * share), MPI_DOUBLE, problem->column);
    const bool has_null_space = !problem->matrix->has_dirichlet_face && problem->eigenvalues[0] == 0 && rank == 0;
    factor_ring(tridiagonal, ends, has_null_space ? 0 : -1);
    free(ends);
    return tridiagonal;
}

void tridiagonal_destroy(Tridiagonal *tridiagonal) {
    if (!tridiagonal)
        return;
    MPI_Comm_free(&tridiagonal->column);
    chain_destroy(&tridiagonal->own);
    chain_destroy(&tridiagonal->ring);
    free(tridiagonal->closure);
    free(tridiagonal->ring_values);
    free(tridiagonal->outbox);
    free(tridiagonal->inbox);
    free(tridiagonal);
}

void tridiagonal_eliminate(Tridiagonal *tridiagonal, real *values, int64_t layer) {
    const ptrdiff_t stride = tridiagonal->layer_stride;
    chain_eliminate(&tridiagonal->own, values + layer * stride, stride, layer, true);
}

void tridiagonal_substitute(Tridiagonal *tridiagonal, real *values, int64_t layer) {
    chain_substitute(&tridiagonal->own, values + layer * tridiagonal->layer_stride, layer, true);
}

// A box holds two rows of ring modes for each rank.
static real *letter(const Tridiagonal *tridiagonal, real *box, int64_t rank, int row) {
    return box + (2 * (rank % tridiagonal->ranks) + row) * tridiagonal->ring.modes;
}

static void post(Tridiagonal *tridiagonal) {
    const Phase outer = timer_enter(&tridiagonal->team->timer, PHASE_COMMUNICATION);
    const int count = team_count(2 * tridiagonal->ring.modes);
    const double others = tridiagonal->ranks - 1;
    team_count_traffic(tridiagonal->team, (Traffic){others, others * count * sizeof(real)});
    MPI_Alltoall(tridiagonal->outbox, count, MPI_REAL_TYPE, tridiagonal->inbox, count, MPI_REAL_TYPE,
                 tridiagonal->column);
    timer_leave(&tridiagonal->team->timer, outer);
}

// From each rank's last y and pull in the inbox to its last x, and the next rank's x[-1], in the outbox.
static void solve_ring(Tridiagonal *tridiagonal) {
    const Chain *ring = &tridiagonal->ring;
    const int64_t share = ring->modes;
    real *values = tridiagonal->ring_values;
    for (int64_t rank = 0; rank < ring->layers; rank++) {
        const real *last = letter(tridiagonal, tridiagonal->inbox, rank, 0);
        const real *pull = letter(tridiagonal, tridiagonal->inbox, rank + 1, 1);
        for (int64_t i = 0; i < share; i++)
            values[rank * share + i] = last[i] + pull[i];
        chain_eliminate(ring, values + rank * share, share, rank, false);
    }
    const real *last = values + (ring->layers - 1) * share;
    for (int64_t i = 0; i < share; i++)
        ring->before[i] = ring->above[i] = tridiagonal->closure[i] * (last[i] + ring->pull[i]);
    for (int64_t rank = ring->layers - 1; rank >= 0; rank--) {
        chain_substitute(ring, values + rank * share, rank, false);
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank, 0), ring->above, (size_t)share * sizeof(real));
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank + 1, 1), ring->above, (size_t)share * sizeof(real));
    }
}

void tridiagonal_connect(Tridiagonal *tridiagonal, const real *values) {
    const Chain *own = &tridiagonal->own;
    const int64_t share = tridiagonal->ring.modes;
    const size_t bytes = (size_t)share * sizeof(real);
    memcpy(own->above, values + (own->layers - 1) * tridiagonal->layer_stride, (size_t)own->modes * sizeof(real));
    for (int rank = 0; rank < tridiagonal->ranks; rank++) {
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank, 0), own->above + rank * share, bytes);
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank, 1), own->pull + rank * share, bytes);
    }
    post(tridiagonal);
    solve_ring(tridiagonal);
    post(tridiagonal);
    for (int rank = 0; rank < tridiagonal->ranks; rank++) {
        memcpy(own->above + rank * share, letter(tridiagonal, tridiagonal->inbox, rank, 0), bytes);
        memcpy(own->before + rank * share, letter(tridiagonal, tridiagonal->inbox, rank, 1), bytes);
    }
}
