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

typedef struct {
    int64_t layers, modes;
    int64_t row_length;                 // the values of a layer lie in rows of this many modes
    ptrdiff_t row_stride, layer_stride; // of the values
    real *inverse, *spike;              // 1/p and g by layer and mode; the last layer's 1/p is left at 1
    real *coupling;                     // c by layer, and in the ring by mode too
    real *pull;                         // sum g y
    real *before, *above;               // x[-1], and x of the layer above the one being substituted
} Chain;

// For each mode, how a chain looks from outside.
typedef struct {
    double pivot, spike, feedback; // p[m-1], g[m-1] and sum g^2 / p
} Ends;

struct Tridiagonal {
    RankLine column;
    Chain own, ring;
    real *closure;     // by ring mode: the inverse of the one coefficient that is left
    real *ring_values; // by rank and ring mode
    real *outbox, *inbox;
};

static Chain chain_create(int64_t layers, int64_t modes, int64_t padded_modes) {
    return (Chain){.layers = layers,
                   .modes = modes,
                   .row_length = modes,
                   .layer_stride = modes,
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

KERNEL void chain_eliminate(const Chain *chain, real *values, int64_t layer, bool is_ring) {
    const int64_t modes = chain->modes, length = chain->row_length;
    const ptrdiff_t row_stride = chain->row_stride, down = layer ? -chain->layer_stride : 0;
    const real *inverse = chain->inverse + layer * modes, *spike = chain->spike + layer * modes;
    const real *coupling = chain->coupling + layer * (is_ring ? modes : 1), common = *coupling;
    const real has_below = layer > 0, is_inner = layer + 1 < chain->layers;
    real *pull = chain->pull, *row = values + layer * chain->layer_stride;
    if (layer == 0)
        memset(pull, 0, (size_t)modes * sizeof(real));
    for (int64_t first = 0; first < modes; first += length, row += row_stride)
        for (int64_t i = 0, mode = first; i < length; i += LANES, mode += LANES) {
            const Wide below = has_below * wide_load(row + i + down);
            const Wide y = wide_load(inverse + mode) *
                           (wide_load(row + i) + (is_ring ? wide_load(coupling + mode) * below : common * below));
            wide_store(row + i, y);
            wide_store(pull + mode, wide_load(pull + mode) + is_inner * wide_load(spike + mode) * y);
        }
}

// Copies the last layer to `above`, or back.
static void chain_copy_last(const Chain *chain, real *values, bool back) {
    real *row = values + (chain->layers - 1) * chain->layer_stride;
    for (real *kept = chain->above; kept < chain->above + chain->modes;
         kept += chain->row_length, row += chain->row_stride)
        memcpy(back ? row : kept, back ? kept : row, (size_t)chain->row_length * sizeof(real));
}

// Before the last layer, `above` holds that layer's own solution.
KERNEL void chain_substitute(const Chain *chain, real *values, int64_t layer, bool is_ring) {
    if (layer + 1 == chain->layers) {
        chain_copy_last(chain, values, true);
        return;
    }
    const int64_t modes = chain->modes, length = chain->row_length;
    const ptrdiff_t row_stride = chain->row_stride;
    const real *inverse = chain->inverse + layer * modes, *spike = chain->spike + layer * modes,
               *before = chain->before;
    const real *coupling = chain->coupling + (layer + 1) * (is_ring ? modes : 1), common = *coupling;
    real *above = chain->above, *row = values + layer * chain->layer_stride;
    for (int64_t first = 0; first < modes; first += length, row += row_stride)
        for (int64_t i = 0, mode = first; i < length; i += LANES, mode += LANES) {
            const Wide next = wide_load(above + mode);
            const Wide x = wide_load(row + i) +
                           wide_load(inverse + mode) * (wide_load(spike + mode) * wide_load(before + mode) +
                                                        (is_ring ? wide_load(coupling + mode) * next : common * next));
            wide_store(row + i, x);
            wide_store(above + mode, x);
        }
}

static void factor_own(Tridiagonal *tridiagonal, const TridiagonalProblem *problem, Ends *ends) {
    Chain *own = &tridiagonal->own;
    const Block *block = problem->block;
    own->row_length = wide_round_up(block->size[0]);
    own->row_stride = block->stride[3 - problem->axis];
    own->layer_stride = block->stride[problem->axis];
    own->coupling = ALLOCATE(real, own->layers);
    for (int64_t layer = 0; layer < own->layers; layer++) {
        const int64_t index = block->box.low[problem->axis] + layer;
        const double width = laplacian_width(problem->matrix, problem->matrix_axis, index);
        const double diagonal = laplacian_diagonal(problem->matrix, problem->matrix_axis, index);
        const double coupling = problem->scale * laplacian_link(problem->matrix, problem->matrix_axis, index);
        own->coupling[layer] = (real)coupling;
        for (int64_t mode = 0; mode < own->modes; mode++)
            chain_factor(own, &ends[mode], layer, mode,
                         problem->scale * (width * problem->eigenvalues[mode] + diagonal), coupling);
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

int64_t tridiagonal_modes(const Block *block, int axis) {
    return wide_round_up(block->size[0]) * block->size[3 - axis];
}

Traffic tridiagonal_traffic(int64_t modes, int64_t ranks) {
    Traffic traffic = {0};
    traffic_add(&traffic, rank_line_traffic(ranks, 2 * share_of(modes, ranks)), 2);
    return traffic;
}

Tridiagonal *tridiagonal_create(const TridiagonalProblem *problem) {
    const int rank = problem->column.rank, ranks = problem->column.ranks;
    const int64_t modes = tridiagonal_modes(problem->block, problem->axis);
    const int64_t share = share_of(modes, ranks), padded = share * ranks;
    Tridiagonal *tridiagonal = ALLOCATE(Tridiagonal, 1);
    *tridiagonal = (Tridiagonal){.column = problem->column,
                                 .own = chain_create(problem->block->size[problem->axis], modes, padded),
                                 .ring = chain_create(ranks, share, share),
                                 .closure = ALLOCATE(real, share),
                                 .ring_values = ALLOCATE(real, padded),
                                 .outbox = ALLOCATE(real, 2 * padded),
                                 .inbox = ALLOCATE(real, 2 * padded)};

    Ends *ends = ALLOCATE(Ends, padded);
    for (int64_t mode = modes; mode < padded; mode++)
        ends[mode].pivot = INFINITY;
    factor_own(tridiagonal, problem, ends);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ends, team_count(3 * share), MPI_DOUBLE, problem->column.comm);
    const bool has_null_space = !problem->matrix->has_dirichlet_face && problem->eigenvalues[0] == 0 && rank == 0;
    factor_ring(tridiagonal, ends, has_null_space ? 0 : -1);
    free(ends);
    return tridiagonal;
}

void tridiagonal_destroy(Tridiagonal *tridiagonal) {
    if (!tridiagonal)
        return;
    rank_line_destroy(&tridiagonal->column);
    chain_destroy(&tridiagonal->own);
    chain_destroy(&tridiagonal->ring);
    free(tridiagonal->closure);
    free(tridiagonal->ring_values);
    free(tridiagonal->outbox);
    free(tridiagonal->inbox);
    free(tridiagonal);
}

void tridiagonal_eliminate(Tridiagonal *tridiagonal, real *values, int64_t layer) {
    chain_eliminate(&tridiagonal->own, values, layer, false);
}

void tridiagonal_substitute(Tridiagonal *tridiagonal, real *values, int64_t layer) {
    chain_substitute(&tridiagonal->own, values, layer, false);
}

// A box holds two rows of ring modes for each rank.
static real *letter(const Tridiagonal *tridiagonal, real *box, int64_t rank, int row) {
    return box + (2 * (rank % tridiagonal->column.ranks) + row) * tridiagonal->ring.modes;
}

static void post(Tridiagonal *tridiagonal) {
    rank_line_swap(&tridiagonal->column, tridiagonal->outbox, tridiagonal->inbox, 2 * tridiagonal->ring.modes);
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
        chain_eliminate(ring, values, rank, true);
    }
    const real *last = values + (ring->layers - 1) * share;
    for (int64_t i = 0; i < share; i++)
        ring->before[i] = ring->above[i] = tridiagonal->closure[i] * (last[i] + ring->pull[i]);
    for (int64_t rank = ring->layers - 1; rank >= 0; rank--) {
        chain_substitute(ring, values, rank, true);
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank, 0), ring->above, (size_t)share * sizeof(real));
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank + 1, 1), ring->above, (size_t)share * sizeof(real));
    }
}

void tridiagonal_connect(Tridiagonal *tridiagonal, real *values) {
    const Chain *own = &tridiagonal->own;
    const int64_t share = tridiagonal->ring.modes;
    const size_t bytes = (size_t)share * sizeof(real);
    chain_copy_last(own, values, false);
    for (int rank = 0; rank < tridiagonal->column.ranks; rank++) {
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank, 0), own->above + rank * share, bytes);
        memcpy(letter(tridiagonal, tridiagonal->outbox, rank, 1), own->pull + rank * share, bytes);
    }
    post(tridiagonal);
    solve_ring(tridiagonal);
    post(tridiagonal);
    for (int rank = 0; rank < tridiagonal->column.ranks; rank++) {
        memcpy(own->above + rank * share, letter(tridiagonal, tridiagonal->inbox, rank, 0), bytes);
        memcpy(own->before + rank * share, letter(tridiagonal, tridiagonal->inbox, rank, 1), bytes);
    }
}
