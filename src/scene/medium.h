// What the fluid lends to the models that lie in it. Models never call each other: the simulation hands this over.
#pragma once

#include "core/model.h"
#include "domain/block.h"

typedef struct {
    const Block *block;
    real *const *velocity; // on faces; between steps its halo and wall values are valid
    const Model *model;    // for its fields
    // The momentum that each face has been given and has yet to take up, which the fluid's next step does. It is part
    // of the fluid's state. NULL unless something pushes the fluid.
    real *const *impulse;
    const float *openness; // the share of each of the rank's cells that is not solid; NULL without obstacles
} Medium;
