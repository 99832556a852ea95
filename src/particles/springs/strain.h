// What the springs carry at the end of a pass.
#pragma once

#include "particles/springs/net.h"

typedef struct {
    double elastic_energy;
    double pin_force[3]; // of the springs on all pinned nodes
    double squared_strain,
        squared_slack; // summed over the springs; slack is strain that their tension does not explain
    double spring_count;
} StrainSums;

typedef struct {
    StrainSums sums;
    double most_strain;
} Strain;

// Collective. Only xpbd leaves tensions in the strands.
Strain strain_measure(const Cloth *cloth, bool has_tensions);
