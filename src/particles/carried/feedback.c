#include "particles/carried/feedback.h"

const char *coupling_name(int index) {
    static const char *const NAMES[] = {"one_way", "two_way", NULL};
    return NAMES[index];
}

bool coupling_check_fluid(ParticleCase source, const char *key, Error *error) {
    if (!source.fluid)
        return error_at_key(error, key, "these particles need a `fluid`; without one, use `kind: point`");
    if (!source.fluid->states_density)
        return error_at_key(error, "fluid.density", "this is required, as %s has mass", key);
    return source.fluid->kinematic_viscosity > 0 ||
           error_at_key(error, "fluid.kinematic_viscosity", "the drag on %s needs a viscosity above 0", key);
}

static void give_to_faces(const Block *block, const real *momentum, const Medium *medium, int axis) {
    Box faces = block->box;
    faces.low[axis] += faces.low[axis] == 0 && !block->layout.lattice.periodic[axis];
    for (Row row = row_first(block, faces); row.valid; row_next(&row)) {
        const real *after = momentum + row.index, *before = after - block->stride[axis];
        real *pending = medium->impulse[axis] + block_index(medium->block, row.cell);
#pragma omp simd
        for (int64_t i = 0; i < row.length; i++)
            pending[i] += (before[i] + after[i]) / 2;
    }
}

void feedback_deliver(Deposit *deposit, const int passes[3], real *const momentum[3], const Medium *medium) {
    const Block *block = &deposit->block;
    deposit_collect(deposit, block->dim, momentum);
    deposit_smooth(deposit, passes, block->dim, momentum);
    deposit_share(deposit, block->dim, momentum);
    for (int axis = 0; axis < block->dim; axis++) {
        give_to_faces(block, momentum[axis], medium, axis);
        block_clear(block, momentum[axis], sizeof(real));
    }
}
