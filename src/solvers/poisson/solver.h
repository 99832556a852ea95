// The inside of a Poisson solver. Private to this folder.
#pragma once

#include "solvers/poisson/method.h"

// The residual and the correction are never exchanged, so their halos stay zero unless a method fills them. A
// method that works in place has no need of them.
enum { RIGHT_HAND_SIDE, SOLUTION, RESIDUAL, CORRECTION, VECTOR_COUNT };

struct Poisson {
    const PoissonMethod *method;
    void *self;
    Laplacian matrix;
    PoissonSettings settings;
    double *vectors[VECTOR_COUNT];
    float *inlet; // see PoissonMethod
    Text note;
};

// Collective. Allocates b and x and sets the matrix's coefficients, once. The transform method does without.
void poisson_prepare_vectors(Poisson *poisson);
