#include "sim/coupling.h"

// What the sets ask between them.
static SetPlan demands_of(const SetPlan sets[], int set_count) {
    SetPlan all = {0};
    for (const SetPlan *set = sets; set < sets + set_count; set++) {
        all.needs_fluid |= set->needs_fluid;
        all.pushes_fluid |= set->pushes_fluid;
        all.fields += set->fields;
    }
    return all;
}

void coupling_plan(const SetPlan sets[], int set_count, FluidPlan *fluid) {
    const SetPlan all = demands_of(sets, set_count);
    const Layout *layout = &fluid->pressure.layout;
    if (all.needs_fluid) // the carrier has two fields for each axis
        fluid->bytes += carrier_bytes(layout) * (1 + all.fields / (2. * layout->lattice.dim));
    if (all.pushes_fluid)
        fluid_plan_for_impulse(fluid);
}

Carrier *coupling_create_carrier(const SetPlan sets[], int set_count, Team *team, const Scene *scene,
                                 const Model *fluid) {
    return demands_of(sets, set_count).needs_fluid ? carrier_create(team, scene, fluid_medium(fluid)) : NULL;
}

void coupling_pass_on(Carrier *carrier, Team *team, const Model *model, Step step) {
    if (!carrier || model != carrier_medium(carrier)->model)
        return;
    const Phase outer = timer_enter(&team->timer, PHASE_COUPLING);
    carrier_follow(carrier, step);
    timer_leave(&team->timer, outer);
}
