// What a step of the fluid costs in messages and in memory traffic, worked out without running it.
#include "grid/flow.h"

bool fluid_traffic(FluidCase source, const FluidPlan *plan, int rank, TrafficPlan *traffic) {
    const Layout *layout = &plan->pressure.layout;
    const int dim = layout->lattice.dim;
    TrafficPlan stage;
    const bool known = poisson_traffic(&plan->pressure, rank, &stage);
    for (int axis = 0; axis < dim; axis++)
        traffic_add(&stage.fixed, exchange_traffic(layout, layout, reach_of_divergence(axis), rank, sizeof(real)), 1);
    traffic_add(&stage.fixed, exchange_traffic(layout, layout, reach_of_gradient(dim), rank, sizeof(real)), 1);
    traffic_add(&stage.fixed,
                exchange_traffic(layout, layout, reach_all_round(dim, plan->traits.halo, true), rank,
                                 (size_t)dim * sizeof(real)),
                1);
    stage.fixed.reductions += source.settings->bulk.enabled;
    for (int axis = 0; axis < dim; axis++)
        traffic_add(&stage.fixed, lines_traffic(layout, rank, axis), plan->implicit_axes & 1U << axis ? dim : 0);

    *traffic =
        (TrafficPlan){{.reductions = 3}, stage.per_iteration}; // two for the measures, and one to agree on failures
    const Integrator *integrator = integrator_at(source.settings->integrator);
    traffic->fixed.reductions += integrator->family == INTEGRATORS_ADAPTIVE;
    traffic_add(&traffic->fixed, stage.fixed, integrator->stage_count);
    // A scalar takes three forward steps in each half, at the usual Courant number.
    traffic_add(&traffic->fixed,
                exchange_traffic(layout, layout, reach_all_round(dim, plan->traits.halo, true), rank, sizeof(real)),
                6 * source.settings->scalars.count + source.settings->turbulence.enabled);
    return known;
}

// A register that is written counts twice, and one that is only read once.
static int momentum_passes(const Stage *stage) {
    int passes[REGISTER_COUNT] = {0}, total = 0;
    for (const Update *update = stage->updates; update < stage->updates + stage->update_count; update++) {
        passes[update->source] += passes[update->source] == 0;
        passes[update->target] = 2;
    }
    for (int r = 0; r < REGISTER_COUNT; r++)
        total += passes[r];
    return total;
}

double fluid_memory_traffic(FluidCase source, const FluidPlan *plan, double pressure_iterations) {
    if (plan->traits.may_be_implicit || plan->traits.has_obstacles || source.settings->scalars.count ||
        source.settings->turbulence.enabled ||
        integrator_at(source.settings->integrator)->family == INTEGRATORS_ADAPTIVE)
        return NAN;
    const Integrator *integrator = integrator_at(source.settings->integrator);
    const Lattice *lattice = &plan->pressure.layout.lattice;
    const int dim = lattice->dim, divergence = dim + 2, gradient = 2 * dim + 1,
              guess = plan->pressure.iterative ? 6 : 0;
    double passes = dim; // the measures
    for (int stage = 0; stage < integrator->stage_count; stage++)
        passes += dim * momentum_passes(&integrator->stages[stage]) + divergence + gradient + guess;
    return passes * sizeof(real) * lattice_cell_count(lattice) +
           poisson_memory_traffic(&plan->pressure, integrator->stage_count, pressure_iterations);
}
