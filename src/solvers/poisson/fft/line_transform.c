// Every transform is one complex FFT of the line's own length, with a line in each lane of a register.
//
// FFTW's complex plans are vectorised even when chosen by estimate, which repeats exactly; its real and cosine plans
// are two to twenty times slower. So neighbouring lanes a and b enter as one complex line a + i b, whose spectrum Z
// separates by the symmetry of real data: with k' = n - k,
//
//     Z[k] + Z[k'] = 2 (Re A[k] + i Re B[k]),        -i (Z[k] - Z[k']) = 2 (Im A[k] + i Im B[k]).
//
// Those are the modes of a periodic axis. For walls (Makhoul 1980) the even samples are taken in order and the odd ones
// in reverse, and the pair (Re, Im) is turned through the angle pi k / 2n:
//
//     Neumann, Neumann        cosine transform II, as just described
//     Dirichlet, Dirichlet    the same after negating the odd samples, which reverses the order of the eigenvalues
//     one of each             cosine transform IV: negate the odd samples and twist slot m by exp(-i pi m / n). That
//                             shifts the spectrum by half a mode, so k' = n - 1 - k and the angle is pi (k + 1/2) / 2n.
#include "solvers/poisson/fft/line_transform.h"

#include "core/memory.h"
#include "core/simd.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

#ifdef SLURRY_SINGLE
#define FFTW(name) fftwf_##name
#else
#define FFTW(name) fftw_##name
#endif

typedef struct {
    real cos, sin;
} Rotation;

struct LineTransform {
    int64_t length;
    bool periodic;
    int dirichlet_ends;
    double coupling;
    int64_t *slot;   // of each sample in the FFT's input
    Rotation *twist; // of each sample; NULL if there is none
    Rotation *turn;  // of each mode
    Wide *lines, *samples, *spectrum;
    FFTW(plan) forward, backward;
};

const char *poisson_fftw_version(void) {
    return FFTW(version);
}

static Rotation rotation(double angle) {
    return (Rotation){(real)cos(angle), (real)sin(angle)};
}

static FFTW(plan) plan_transform(int64_t length, Wide *from, Wide *to, int sign) {
    const FFTW(iodim64) line = {length, LANES / 2, LANES / 2}, batch = {LANES / 2, 1, 1};
    return FFTW(plan_guru64_dft)(1, &line, 1, &batch, (FFTW(complex) *)from, (FFTW(complex) *)to, sign,
                                 FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
}

LineTransform *line_transform_create(const Laplacian *matrix, int axis) {
    const Lattice *lattice = &matrix->block->layout.lattice;
    const int64_t n = lattice->cells[axis];
    const bool periodic = lattice->periodic[axis];
    const bool low = !periodic && matrix->problem.boundaries[axis][0] == POISSON_DIRICHLET;
    const bool high = !periodic && matrix->problem.boundaries[axis][1] == POISSON_DIRICHLET;

    LineTransform *transform = ALLOCATE(LineTransform, 1);
    *transform = (LineTransform){.length = n,
                                 .periodic = periodic,
                                 .dirichlet_ends = low + high,
                                 .coupling = matrix->coupling[axis],
                                 .slot = ALLOCATE(int64_t, n),
                                 .twist = low || high ? ALLOCATE(Rotation, n) : NULL,
                                 .turn = ALLOCATE(Rotation, n),
                                 .lines = ALLOCATE(Wide, wide_round_up(n)),
                                 .samples = ALLOCATE(Wide, n),
                                 .spectrum = ALLOCATE(Wide, n)};
    const double shift = low != high ? 0.5 : 0;
    for (int64_t i = 0; i < n; i++) {
        const int64_t from_neumann_end = low && !high ? n - 1 - i : i;
        const bool odd = from_neumann_end % 2;
        transform->slot[i] = periodic ? i : odd ? n - 1 - from_neumann_end / 2 : from_neumann_end / 2;
        transform->turn[i] = rotation(periodic ? 0 : M_PI * ((double)i + shift) / (2 * (double)n));
        if (transform->twist)
            transform->twist[i] = rotation(M_PI * (odd - 2 * shift * (double)transform->slot[i] / (double)n));
    }
    transform->forward = plan_transform(n, transform->samples, transform->spectrum, FFTW_FORWARD);
    transform->backward = plan_transform(n, transform->spectrum, transform->samples, FFTW_BACKWARD);
    return transform;
}

void line_transform_destroy(LineTransform *transform) {
    if (!transform)
        return;
    FFTW(destroy_plan)(transform->forward);
    FFTW(destroy_plan)(transform->backward);
    free(transform->slot);
    free(transform->twist);
    free(transform->turn);
    free(transform->lines);
    free(transform->samples);
    free(transform->spectrum);
    free(transform);
}

double line_transform_eigenvalue(const LineTransform *transform, int64_t index) {
    const double n = (double)transform->length, k = (double)index;
    const double half_waves = transform->periodic              ? 2 * fmin(k, n - k)
                              : transform->dirichlet_ends == 2 ? n - k
                                                               : k + transform->dirichlet_ends / 2.0;
    const double root = 2 * sin(M_PI * half_waves / (2 * n));
    return transform->coupling * root * root;
}

double line_transform_gain(const LineTransform *transform) {
    return 2 * (double)transform->length;
}

// k + k' for the modes that separate together.
static int64_t pair_sum(const LineTransform *transform) {
    return transform->length - (transform->dirichlet_ends == 1);
}

// Transforms one register's worth of lines, whose successive values are `stride` apart.
KERNEL void to_modes(const LineTransform *transform, real *line, ptrdiff_t stride, WideMask mask) {
    const int64_t n = transform->length, sum = pair_sum(transform), *slot = transform->slot;
    const Rotation *twist = transform->twist, *turn = transform->turn;
    Wide *samples = transform->samples;
    const Wide *spectrum = transform->spectrum;
    for (int64_t i = 0; i < n; i++) {
        const Wide value = wide_keep(wide_load(line + i * stride), mask);
        samples[slot[i]] = twist ? twist[i].cos * value + twist[i].sin * wide_times_i(value) : value;
    }
    FFTW(execute)(transform->forward);

    // A mode without a partner is real already.
    if (sum == n)
        wide_store(line, spectrum[0]);
    if (sum % 2 == 0)
        wide_store(line + sum / 2 * stride, spectrum[sum / 2]);
    for (int64_t k = sum - n + 1, partner = n - 1; k < partner; k++, partner--) {
        const Wide re = spectrum[k] + spectrum[partner], im = wide_times_i(spectrum[partner] - spectrum[k]);
        const Rotation by = turn[k];
        wide_store(line + k * stride, by.cos * re + by.sin * im);
        wide_store(line + partner * stride, by.sin * re - by.cos * im);
    }
}

KERNEL void from_modes(const LineTransform *transform, real *line, ptrdiff_t stride, WideMask mask) {
    const int64_t n = transform->length, sum = pair_sum(transform), *slot = transform->slot;
    const Rotation *twist = transform->twist, *turn = transform->turn;
    const Wide *samples = transform->samples;
    Wide *spectrum = transform->spectrum;
    if (sum == n)
        spectrum[0] = 2 * wide_keep(wide_load(line), mask);
    if (sum % 2 == 0)
        spectrum[sum / 2] = 2 * wide_keep(wide_load(line + sum / 2 * stride), mask);
    for (int64_t k = sum - n + 1, partner = n - 1; k < partner; k++, partner--) {
        const Wide first = wide_keep(wide_load(line + k * stride), mask);
        const Wide second = wide_keep(wide_load(line + partner * stride), mask);
        const Rotation by = turn[k];
        const Wide re = by.cos * first + by.sin * second, i_im = wide_times_i(by.sin * first - by.cos * second);
        spectrum[k] = re + i_im;
        spectrum[partner] = re - i_im;
    }
    FFTW(execute)(transform->backward);

    for (int64_t i = 0; i < n; i++) {
        const Wide value = samples[slot[i]];
        wide_store(line + i * stride, twist ? twist[i].cos * value - twist[i].sin * wide_times_i(value) : value);
    }
}

static void transform_lines(const LineTransform *transform, Direction direction, real *line, ptrdiff_t stride,
                            int64_t count) {
    if (direction == TO_MODES)
        to_modes(transform, line, stride, wide_first(count));
    else
        from_modes(transform, line, stride, wide_first(count));
}

void line_transform_columns(const LineTransform *transform, Direction direction, real *values, ptrdiff_t stride,
                            int64_t count) {
    for (int64_t first = 0; first < count; first += LANES)
        transform_lines(transform, direction, values + first, stride, count - first);
}

// Turns up to LANES rows into lines with a row in each lane, transforms them, and turns them back.
KERNEL void transform_band(const LineTransform *transform, Direction direction, real *rows, ptrdiff_t stride,
                           int64_t count) {
    const int64_t n = transform->length;
    Wide *lines = transform->lines, square[LANES];
    for (int64_t i = 0; i < n; i += LANES) {
        wide_load_transposed(square, rows + i, stride, count);
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            lines[i + lane] = square[lane];
    }
    transform_lines(transform, direction, (real *)lines, LANES, LANES);
    for (int64_t i = 0; i < n; i += LANES) {
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            square[lane] = lines[i + lane];
        wide_transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            if (lane < count)
                wide_store(rows + lane * stride + i, square[lane]);
    }
}

void line_transform_rows(const LineTransform *transform, Direction direction, real *values, ptrdiff_t stride,
                         int64_t count) {
    for (; count >= LANES; count -= LANES, values += LANES * stride)
        transform_band(transform, direction, values, stride, LANES);
    if (count > 0)
        transform_band(transform, direction, values, stride, count);
}
