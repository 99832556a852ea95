#include "particles/carried/feedback.h"

const char *coupling_name(int index) {
    static const char *const NAMES[] = {"one_way", "two_way", NULL};
    return NAMES[index];
}

bool coupling_check_push(ParticleCase source, int coupling, const char *key, Error *error) {
    return source.fluid || coupling == COUPLING_ONE_WAY ||
           error_at_key(error, text_format("%s.coupling", key).text, "there is no `fluid` to push");
}

bool coupling_check_density(ParticleCase source, const char *key, Error *error) {
    return source.fluid->states_density ||
           error_at_key(error, "fluid.density", "this is required, as %s has mass", key);
}

bool coupling_check_fluid(ParticleCase source, const char *key, Error *error) {
    if (!source.fluid)
        return error_at_key(error, key, "these particles need a `fluid`; without one, use `kind: point`");
    if (!coupling_check_density(source, key, error))
        return false;
    return source.fluid->kinematic_viscosity > 0 ||
           error_at_key(error, "fluid.kinematic_viscosity", "the drag on %s needs a viscosity above 0", key);
}

static void give_to_faces(const Block *block, const Row *row, const Quad *momentum, const Medium *medium, int axis) {
    const bool starts_on_face = row->cell[axis] == 0 && !block->layout.lattice.periodic[axis];
    if (starts_on_face && axis > 0)
        return;
    const Quad *after = momentum + row->index, *before = after - block->stride[axis];
    real *pending = medium->impulse[axis] + block_index(medium->block, row->cell);
    for (int64_t i = starts_on_face; i < row->length; i++)
        pending[i] += (before[i][axis] + after[i][axis]) / 2;
}

void feedback_give(Deposit *deposit, Quad *momentum, const Medium *medium) {
    const Block *block = &deposit->block;
    deposit_share(deposit, momentum, sizeof(Quad));
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (int axis = 0; axis < block->dim; axis++)
            give_to_faces(block, &row, momentum, medium, axis);
    block_clear(block, momentum, sizeof(Quad));
}

void feedback_deliver(Deposit *deposit, const int passes[3], Quad *momentum, const Medium *medium) {
    deposit_collect(deposit, momentum, sizeof(Quad));
    deposit_smooth(deposit, passes, momentum);
    feedback_give(deposit, momentum, medium);
}
