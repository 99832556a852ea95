// The free surface. At the depth d under a flat surface, in cells, the liquid fills the share
//
//     F(d) = 1/2 + 3 d / 4 - d^3 / 3    up to |d| = 1/2,       1 - F(d) = F(-d) = (3/2 - d)^3 / 6    from there to 3/2
//
// of a quadratic B-spline. So the inverse of F turns what the particles have deposited into a signed distance.
#include "mpm/liquid/liquid.h"

// A centre that is no deeper is dry. Round-off must not decide that where a level surface runs through the centres.
static const double LEAST_DEPTH = 1e-3;
static const double DEEPEST = 1.5;
// As a share of a full cell's. A face with less passes no value on.
static const double LEAST_MASS = 1e-6;

// Past the first layer above a surface, a face has less than this share of the mass of those under it. Any more is
// spray, which the pressure must not hold up.
static const real THINNING = 0.25F;

enum { EXTENDED_LAYERS = 3 };

static double depth_for(double share) {
    const double excess = fabs(share - 0.5), root = sqrt(3);
    const double depth = excess >= 0.5     ? DEEPEST
                         : excess > 1. / 3 ? DEEPEST - cbrt(3 - 6 * excess)
                                           : root * sin(asin(4 * excess / root) / 3);
    return copysign(depth, share - 0.5);
}

static real level_for(double depth) {
    return (real)(depth > LEAST_DEPTH ? depth : smaller(depth, 0));
}

// The depth of the middle of the room round a cell.
static double depth_in(const Basin *basin, ptrdiff_t index) {
    return basin->fill[index] > 0 && basin->room[index] > 0 ? depth_for(basin->fill[index] / basin->room[index])
                                                            : -DEEPEST;
}

// Whether one of the cells round this one that are mostly outside the solids is wet, or dry.
static bool borders(const Basin *basin, ptrdiff_t index, bool wet) {
    const ptrdiff_t *stride = basin->block.stride, planes = basin->dim == 3;
    for (ptrdiff_t k = -planes; k <= planes; k++)
        for (ptrdiff_t j = -1; j <= 1; j++) {
            const ptrdiff_t middle = index + j * stride[1] + k * stride[2];
            for (ptrdiff_t i = middle - 1; i <= middle + 1; i++)
                if ((basin->level[i] > 0) == wet && basin->room[i] > 0.45F)
                    return true;
        }
    return false;
}

bool surface_is_near(const Basin *basin, ptrdiff_t index) {
    return borders(basin, index, false);
}

// Beside an obstacle a kernel is lopsided, and a sliver of it holds too few particles to be trusted with a bubble.
static void mend_rim(const Liquid *liquid) {
    const Basin *basin = liquid->basin;
    const RimCell *first = liquid->shore.rim, *end = first + liquid->shore.rim_count;
    real *mended = basin->scratch[0];
    for (const RimCell *cell = first; cell < end; cell++) {
        const bool is_sunk = !surface_is_near(basin, cell->index) && borders(basin, cell->index, true);
        mended[cell->index] = level_for(is_sunk ? DEEPEST : depth_in(basin, cell->index) + cell->lift);
    }
    for (const RimCell *cell = first; cell < end; cell++)
        basin->level[cell->index] = mended[cell->index];
    basin_fill_halos(basin, &basin->level, 1);
}

void surface_find(const Liquid *liquid) {
    const Basin *basin = liquid->basin;
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            basin->level[i] = level_for(depth_in(basin, i));
    basin_fill_halos(basin, &basin->level, 1);
    if (basin->scene->obstacles.count)
        mend_rim(liquid);
    window_copy(basin, &basin->level, &basin->window.level, 1);
}

static void list_fringe(const Liquid *liquid, int c, Fringe *fringe) {
    const Basin *basin = liquid->basin;
    const real least = (real)(LEAST_MASS * liquid->density * basin->cell_volume);
    fringe->count = 0;
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row)) {
        fringe->faces =
            memory_reserve(fringe->faces, &fringe->capacity, fringe->count + (size_t)row.length, sizeof *fringe->faces);
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Wide push = wide_load(basin->push[c] + row.index + i);
            const WideMask has_mass = wide_load(basin->mass[c] + row.index + i) > least;
            for (unsigned lanes = wide_bits(~(wide_abs(push) >= 0) & has_mass & wide_first(row.length - i)); lanes;
                 lanes &= lanes - 1)
                fringe->faces[fringe->count++].index = row.index + i + __builtin_ctz(lanes);
        }
    }
}

// By mass. NaN if none has a value.
static real mean_of_neighbours(const Basin *basin, int c, ptrdiff_t index, bool is_first) {
    Sum sum = {0};
    for (int face = 0; face < 2 * basin->dim; face++) {
        const ptrdiff_t neighbour = index + (face % 2 ? 1 : -1) * basin->block.stride[face / 2];
        const real push = basin->push[c][neighbour], mass = basin->mass[c][neighbour];
        sum.amount += isnan(push) ? 0 : mass * push;
        sum.weight += isnan(push) ? 0 : mass;
    }
    const real borne = is_first ? 0 : basin->mass[c][index] / THINNING;
    return sum.weight > 0 ? sum.amount / (borne > sum.weight ? borne : sum.weight) : NAN;
}

static void extend_layer(const Basin *basin, int c, Fringe *fringe, bool is_first) {
    struct Waiting *const end = fringe->faces + fringe->count;
    for (struct Waiting *face = fringe->faces; face < end; face++)
        face->value = mean_of_neighbours(basin, c, face->index, is_first);
    fringe->count = 0;
    for (const struct Waiting *face = fringe->faces; face < end; face++) {
        basin->push[c][face->index] = face->value;
        fringe->faces[fringe->count] = *face;
        fringe->count += isnan(face->value) != 0;
    }
}

// Faces in the air keep the velocity that their particles gave them, so a linear flow stays linear through the surface.
void surface_extend_push(Liquid *liquid) {
    const Basin *basin = liquid->basin;
    for (int c = 0; c < basin->dim; c++)
        list_fringe(liquid, c, &liquid->fringes[c]);
    basin_fill_halos(basin, basin->push, basin->dim);
    for (int layer = 0; layer < EXTENDED_LAYERS; layer++) {
        for (int c = 0; c < basin->dim; c++)
            extend_layer(basin, c, &liquid->fringes[c], layer == 0);
        basin_fill_halos(basin, basin->push, basin->dim);
    }
}
