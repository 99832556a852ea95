#include "particles/springs/strain.h"

// Sums in single precision are emptied after this many terms in each lane.
enum { RUN = 64 };

typedef struct {
    Wide energy, pin_force[3], squared_strain, squared_slack, count, most_strain;
} Running;

static WideMask find_pinned(const Nodes *nodes, const int32_t ends[LANES]) {
    Wide inverse_mass;
    for (int lane = 0; lane < LANES; lane++)
        inverse_mass[lane] = nodes->inverse_mass[ends[lane]];
    return inverse_mass == 0;
}

static void add_strand(Running *running, const Cloth *cloth, const Strand *strand, bool has_tensions) {
    const Nodes *nodes = &cloth->nodes;
    Lie lie;
    const Wide law = strand_tension(strand, nodes->shift, cloth->net->is_damped ? nodes->velocity : NULL, &lie, 3);
    const Wide tension = has_tensions ? strand->tension : law, stretch = lie.length - strand->length;
    const WideMask is_spring = strand->stiffness > 0, first_is_pinned = find_pinned(nodes, strand->ends[0]),
                   second_is_pinned = find_pinned(nodes, strand->ends[1]);
    const Wide strain = wide_keep(stretch / strand->length, is_spring);
    const Wide slack = wide_keep((law - tension) / (strand->stiffness * strand->length),
                                 is_spring & ~(first_is_pinned & second_is_pinned));
    running->energy += strand->stiffness * stretch * stretch / 2;
    running->squared_strain += strain * strain;
    running->squared_slack += slack * slack;
    running->count += wide_keep(wide_fill(1), is_spring);
    running->most_strain = wide_max(running->most_strain, strain);
    for (int axis = 0; axis < 3; axis++)
        running->pin_force[axis] +=
            lie.direction[axis] * (wide_keep(tension, first_is_pinned) - wide_keep(tension, second_is_pinned));
}

Strain strain_measure(const Cloth *cloth, bool has_tensions) {
    const Net *net = cloth->net;
    Strain strain = {0};
    StrainSums *sums = &strain.sums;
    for (int64_t first = 0; first < net->count; first += RUN) {
        Running running = {0};
        for (int64_t i = first; i < first + RUN && i < net->count; i++)
            add_strand(&running, cloth, &net->strands[i], has_tensions);
        sums->elastic_energy += wide_sum(running.energy);
        sums->squared_strain += wide_sum(running.squared_strain);
        sums->squared_slack += wide_sum(running.squared_slack);
        sums->spring_count += wide_sum(running.count);
        for (int axis = 0; axis < 3; axis++)
            sums->pin_force[axis] += wide_sum(running.pin_force[axis]);
        strain.most_strain = larger(strain.most_strain, wide_largest(running.most_strain));
    }
    team_sum(cloth->population.team, (double *)sums, sizeof *sums / sizeof(double));
    team_max(cloth->population.team, &strain.most_strain, 1);
    return strain;
}
