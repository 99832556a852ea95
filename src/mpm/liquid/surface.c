// The free surface. At the depth d under a flat surface, in cells, the liquid fills the share
//
//     F(d) = 1/2 + 3 d / 4 - d^3 / 3    up to |d| = 1/2,       1 - F(d) = F(-d) = (3/2 - d)^3 / 6    from there to 3/2
//
// of a quadratic B-spline. So the inverse of F turns what the particles have deposited into a signed distance.
#include "core/wide_math.h"
#include "mpm/liquid/liquid.h"

// A centre that is no deeper is dry. Round-off must not decide that where a level surface runs through the centres.
static const real LEAST_DEPTH = (real)1e-3;
static const real DEEPEST = 1.5F;
// As a share of a full cell's. A face with less passes no value on.
static const double LEAST_MASS = 1e-6;

// Past the first layer above a surface, a face has less than this share of the mass of those under it. Any more is
// spray, which the pressure must not hold up.
static const real THINNING = 0.25F;

enum { EXTENDED_LAYERS = 3, NEWTON_ROUNDS = 3 };

// Near the surface by Newton's method, which starts within 0.005 of the answer.
KERNEL Wide depth_for(Wide share) {
    const Wide excess = wide_abs(share - 0.5F), inner = wide_min(excess, wide_fill(1 / (real)3));
    Wide near = inner * (4 / (real)3 + 1.5F * inner * inner);
    for (int i = 0; i < NEWTON_ROUNDS; i++)
        near -= (near * (0.75F - near * near * (1 / (real)3)) - inner) / (0.75F - near * near);
    const Wide root = wide_power(wide_max((Wide){0}, 3 - 6 * excess), wide_fill(1 / (real)3));
    const Wide depth = wide_select(excess > inner, DEEPEST - wide_keep(root, excess < 0.5F), near);
    return wide_select(share < 0.5F, -depth, depth);
}

KERNEL Wide level_for(Wide depth) {
    return wide_keep(depth, (depth > LEAST_DEPTH) | (depth < 0));
}

// The depth of the middle of the room round each of a register of cells.
KERNEL Wide depth_in(const Basin *basin, ptrdiff_t index) {
    const Wide fill = wide_load_unaligned(basin->fill + index), room = wide_load_unaligned(basin->room + index);
    const WideMask has_liquid = (fill > 0) & (room > 0);
    return wide_bits(has_liquid) ? depth_for(wide_keep(fill / room, has_liquid)) : wide_fill(-DEEPEST);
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
        mended[cell->index] = is_sunk ? DEEPEST : level_for(depth_in(basin, cell->index) + cell->lift)[0];
    }
    for (const RimCell *cell = first; cell < end; cell++)
        basin->level[cell->index] = mended[cell->index];
    basin_fill_halos(basin, &basin->level, 1);
}

void surface_find(const Liquid *liquid) {
    const Basin *basin = liquid->basin;
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i += LANES)
            wide_store(basin->level + row.index + i,
                       wide_keep(level_for(depth_in(basin, row.index + i)), wide_first(row.length - i)));
    basin_fill_halos(basin, &basin->level, 1);
    if (basin->scene->obstacles.count)
        mend_rim(liquid);
    window_copy(basin, &basin->level, &basin->window.level, 1);
}

KERNEL WideMask is_known(Wide push) {
    return wide_abs(push) >= 0;
}

KERNEL WideMask waiting_lanes(const Liquid *liquid, int c, const struct Waiting *faces) {
    const Basin *basin = liquid->basin;
    const real least = (real)(LEAST_MASS * liquid->density * basin->cell_volume);
    return ~is_known(wide_load(basin->push[c] + faces->index)) & (wide_load(basin->mass[c] + faces->index) > least) &
           wide_first(faces->rest);
}

static void list_fringe(const Liquid *liquid, int c, Fringe *fringe) {
    const Block *block = &liquid->basin->block;
    fringe->faces =
        memory_reserve(fringe->faces, &fringe->capacity, (size_t)block->length / LANES, sizeof *fringe->faces);
    struct Waiting *next = fringe->faces;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i += LANES) {
            next->index = row.index + i;
            next->rest = row.length - i;
            next += wide_bits(waiting_lanes(liquid, c, next)) != 0;
        }
    fringe->count = (size_t)(next - fringe->faces);
}

// By mass. NaN if none has a value.
KERNEL Wide mean_of_neighbours(const Basin *basin, int c, ptrdiff_t index, bool is_first) {
    Wide amount = {0}, weight = {0};
    for (int axis = 0; axis < basin->dim; axis++)
        for (int side = -1; side <= 1; side += 2) {
            const ptrdiff_t neighbour = index + side * basin->block.stride[axis];
            const Wide push = wide_load_unaligned(basin->push[c] + neighbour);
            const Wide mass = wide_load_unaligned(basin->mass[c] + neighbour);
            amount += wide_keep(mass * push, is_known(push));
            weight += wide_keep(mass, is_known(push));
        }
    const Wide borne = is_first ? (Wide){0} : wide_load(basin->mass[c] + index) / THINNING;
    return wide_select(weight > 0, amount / wide_max(weight, borne), wide_fill(NAN));
}

static void extend_layer(const Liquid *liquid, int c, Fringe *fringe, bool is_first) {
    real *push = liquid->basin->push[c];
    struct Waiting *const end = fringe->faces + fringe->count, *kept = fringe->faces;
    for (struct Waiting *faces = fringe->faces; faces < end; faces++)
        faces->values =
            wide_select(waiting_lanes(liquid, c, faces), mean_of_neighbours(liquid->basin, c, faces->index, is_first),
                        wide_load(push + faces->index));
    for (const struct Waiting *faces = fringe->faces; faces < end; faces++) {
        wide_store(push + faces->index, faces->values);
        kept->index = faces->index;
        kept->rest = faces->rest;
        kept += wide_bits(waiting_lanes(liquid, c, kept)) != 0;
    }
    fringe->count = (size_t)(kept - fringe->faces);
}

// Faces in the air keep the velocity that their particles gave them, so a linear flow stays linear through the surface.
void surface_extend_push(Liquid *liquid) {
    const Basin *basin = liquid->basin;
    for (int c = 0; c < basin->dim; c++)
        list_fringe(liquid, c, &liquid->fringes[c]);
    basin_fill_halos(basin, basin->push, basin->dim);
    for (int layer = 0; layer < EXTENDED_LAYERS; layer++) {
        for (int c = 0; c < basin->dim; c++)
            extend_layer(liquid, c, &liquid->fringes[c], layer == 0);
        basin_fill_halos(basin, basin->push, basin->dim);
    }
}
